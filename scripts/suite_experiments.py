"""Measure what the suite ships and its page shows: `python -m scripts.suite_experiments PART...`.

The parts are anchors, published and remedies, and the default is all. A part that was stopped
carries on from the runs that it had made.
"""

import json
import sys
from importlib.metadata import version

import torch
from crossing_training.speed.report import processor
from crossing_training.suite import scoring
from crossing_training.suite.entries import entries
from crossing_training.suite.results import PUBLISHED_FILE, task_settings
from crossing_training.suite.tasks import TASKS

from crossing_env._support.writing import write_json, write_text
from crossing_env.registration.suite import CORE
from scripts.provenance import ROOT, made_by
from scripts.references import CEILINGS, reference_policy
from scripts.suite_remedies import REMEDIES
from scripts.suite_runs import (
    EXAMPLE,
    SINGLE_FILES,
    Candidate,
    candidate,
    measured,
    warm_up,
)

COMMAND = "python -m scripts.suite_experiments"
LEARNERS = ("pqn", "dqn", "ppo", "a2c", EXAMPLE, "recurrent-ppo")
SEEDS, FEWER_SEEDS, REMEDY_SEEDS = 10, 3, 3


def seeds_of(learner, task):
    """SB3's learners are the slowest, so they have fewer seeds on the advanced tasks."""
    if learner == "recurrent-ppo" and "Memory" not in task.name:
        return range(0)
    return range(SEEDS if task.task_set == CORE or learner in SINGLE_FILES else FEWER_SEEDS)


def anchors():
    found = {
        task.env_id: {split: scoring.exact_anchors(task, split) for split in scoring.LEVELS}
        for task in TASKS.values()
    }
    record = made_by(f"{COMMAND} anchors")
    write_json(scoring.ANCHORS_FILE, {"format": 1, "made_by": record, "anchors": found})


def references(task):
    return [
        {"name": name, "ceiling": name in CEILINGS}
        | scoring.score(reference_policy(name, task), task, "test")._asdict()
        for name in task.references
    ]


def published():
    rows = [
        {"learner": learner, "task": task.name, "seed": seed}
        | measured(candidate(learner), task, seed, "test")
        for learner in LEARNERS
        for task in TASKS.values()
        for seed in seeds_of(learner, task)
    ]
    learners = {name: str(ROOT / name) if name == EXAMPLE else name for name in LEARNERS}
    head = {
        "format": 1,
        "made_by": made_by(f"{COMMAND} published"),
        "processor": processor(),
        "versions": {name: version(name) for name in ("numpy", "torch", "stable-baselines3")},
        "tasks": {name: task_settings(task) for name, task in TASKS.items()},
        "learners": {entry.name: entry.settings for entry in entries(learners)},
        "references": {name: references(task) for name, task in TASKS.items()},
    }
    # A line for each run keeps the file small, and its changes readable.
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(PUBLISHED_FILE, f'{json.dumps(head, indent=1)[:-2]},\n "runs": [\n{lines}\n]}}\n')


def remedies():
    rows, files = [], ("scripts/suite_remedies.py", SINGLE_FILES["pqn"])
    for name, (description, learn) in REMEDIES.items():
        task, remedied = TASKS[name], Candidate(f"pqn with {description}", learn, files, {})
        plain = [measured(candidate("pqn"), task, seed, "test") for seed in range(SEEDS)]
        mended = [measured(remedied, task, seed, "validation") for seed in range(REMEDY_SEEDS)]
        scores = {
            "plain": [run["curve"][-1][1] for run in plain],  # A curve is of validation levels.
            "remedied": [run["score"] for run in mended],
        }
        rows.append({"task": name, "remedy": description, **scores})
    head = {"format": 1, "made_by": made_by(f"{COMMAND} remedies")}
    found = head | {"split": "validation", "learner": "pqn", "remedies": rows}
    write_json(ROOT / "results" / "suite_remedies.json", found)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warm_up()
    parts = {part.__name__: part for part in (anchors, published, remedies)}
    for name in sys.argv[1:] or parts:
        parts[name]()
