"""Measure what the suite ships and its page shows: `python scripts/suite_experiments.py PART...`.

The parts are anchors, tuning, remedies and published, and the default is all. Runs are made one
after another in this process, since starting a process and importing torch takes as long as most
of them do. Each is kept in runs/, so a part that was stopped carries on.
"""

import json
import sys
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import torch
from crossing_agents.names import imported
from crossing_training.learners.protocol import load_learner
from crossing_training.learners.sb3 import learn_sb3
from crossing_training.speed.report import processor
from crossing_training.suite import scoring
from crossing_training.suite.entries import entries
from crossing_training.suite.results import PUBLISHED_FILE, task_settings
from crossing_training.suite.tasks import REFERENCES, TASKS
from crossing_training.suite.training import train_and_score
from suite_remedies import REMEDIES

from crossing_env._support.writing import write_json, write_text

ROOT = Path(__file__).parent.parent
EXAMPLE = "examples/ppo.py:learn"
SEEDS = {"ppo": 10, "a2c": 10, "dqn": 5, EXAMPLE: 10, "recurrent-ppo": 5}
REMEDY_SEEDS = 5
TUNING_SEED = 100
TUNING_STEPS = {"Basic": 150_000, "Memory": 300_000, "Board": 250_000}
LEARNING_RATES = {
    "ppo": (0.002, 0.004, 0.008),
    "a2c": (0.002, 0.004, 0.008),
    "dqn": (0.001, 0.002, 0.004),
    "recurrent-ppo": (0.002, 0.004, 0.008),
    EXAMPLE: (0.003, 0.006, 0.012),
}


def tasks_of(learner):
    return [TASKS["Memory"]] if learner == "recurrent-ppo" else list(TASKS.values())


def measured(name, learner, task, seed, split):
    """One run's measurements, from runs/ if it was made before."""
    path = ROOT / "runs" / "suite-experiments" / name / task.name / f"{split}-{seed}.json"
    if not path.exists():
        # These runs share a busy machine, where wall-clock time says nothing.
        found = replace(train_and_score(learner, task, seed, split), seconds=None)
        write_json(path, asdict(found))
        print(f"{name} {task.name} {seed}: {found.score:.3f} in {found.cpu_seconds}s", flush=True)
    return json.loads(path.read_bytes())


def anchors():
    found = {
        task.env_id: {split: scoring.exact_anchors(task, split) for split in scoring.LEVELS}
        for task in TASKS.values()
    }
    write_json(scoring.ANCHORS_FILE, {"format": 1, "anchors": found})


def with_rate(learner, rate):
    if learner != EXAMPLE:
        return partial(learn_sb3, learner, learning_rate=rate)
    learn = imported(str(ROOT / EXAMPLE))  # A fresh copy of the file, so it is safe to change.
    learn.__globals__["Settings"] = partial(learn.__globals__["Settings"], learning_rate=rate)
    return learn


def tuning():
    rows = []
    for learner, rates in LEARNING_RATES.items():
        tasks = [
            task._replace(steps=TUNING_STEPS[task.name])
            for task in tasks_of(learner)
            if task.name in TUNING_STEPS
        ]
        for rate in rates:
            name, learn = f"tuning/{folder_name(learner)}-{rate}", with_rate(learner, rate)
            runs = {
                task.name: measured(name, learn, task, TUNING_SEED, "validation") for task in tasks
            }
            scores = {task: run["score"] for task, run in runs.items()}
            rows.append({"learner": learner, "learning_rate": rate, "scores": scores})
    how = {"split": "validation", "seed": TUNING_SEED, "steps": TUNING_STEPS}
    write_json(ROOT / "results" / "suite_tuning.json", {"format": 1, **how, "tried": rows})


def folder_name(learner):
    return Path(learner).parts[0]


def published_run(learner, task, seed):
    learn = load_learner(str(ROOT / learner) if learner == EXAMPLE else learner)
    return measured(f"published/{folder_name(learner)}", learn, task, seed, "test")


def published():
    rows = [
        {"learner": learner, "task": task.name, "seed": seed} | published_run(learner, task, seed)
        for seed in range(max(SEEDS.values()))
        for learner, count in SEEDS.items()
        for task in tasks_of(learner)
        if seed < count
    ]
    references = {
        name: [
            {"name": one.name, "ceiling": one.ceiling}
            | scoring.score(one.make(), task, "test")._asdict()
            for one in REFERENCES[name]
        ]
        for name, task in TASKS.items()
    }
    learners = {name: str(ROOT / name) if name == EXAMPLE else name for name in SEEDS}
    head = {
        "format": 1,
        "processor": processor(),
        "versions": {name: version(name) for name in ("numpy", "torch", "stable-baselines3")},
        "tasks": {name: task_settings(task) for name, task in TASKS.items()},
        "learners": {entry.name: entry.settings for entry in entries(learners)},
        "references": references,
    }
    # A line for each run keeps the file small, and its changes readable.
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(PUBLISHED_FILE, f'{json.dumps(head, indent=1)[:-2]},\n "runs": [\n{lines}\n]}}\n')


def remedies():
    rows = []
    for name, (description, learn) in REMEDIES.items():
        task = TASKS[name]
        plain = [published_run(EXAMPLE, task, seed) for seed in range(SEEDS[EXAMPLE])]
        seeds = range(REMEDY_SEEDS)
        mended = [measured("remedies", learn, task, seed, "validation") for seed in seeds]
        scores = {
            "plain": [run["curve"][-1][1] for run in plain],
            "remedied": [run["score"] for run in mended],
        }
        rows.append({"task": name, "remedy": description, **scores})
    found = {"format": 1, "split": "validation", "learner": EXAMPLE, "remedies": rows}
    write_json(ROOT / "results" / "suite_remedies.json", found)


if __name__ == "__main__":
    torch.set_num_threads(1)
    # Loading the kernels and torch's lazy parts is no run's cost.
    list(load_learner("ppo")(TASKS["Basic"].env_id, 500, 0.9, 0))
    parts = {part.__name__: part for part in (anchors, tuning, remedies, published)}
    for name in sys.argv[1:] or parts:
        parts[name]()
