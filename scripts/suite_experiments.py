"""Measure what the suite ships and its page shows: `python -m scripts.suite_experiments PART...`.

The parts are anchors, tuning, published and remedies, and the default is all. A part that was
stopped carries on from the runs that it had made.
"""

import json
import sys
from statistics import mean

from crossing_training import run_suite
from crossing_training.speed.report import processor
from crossing_training.suite import scoring
from crossing_training.suite.results import PUBLISHED_FILE, task_settings
from crossing_training.suite.tasks import TASKS

from crossing_env._support.writing import write_json, write_text
from crossing_env.registration.suite import CORE
from scripts.provenance import ROOT, made_by
from scripts.references import CEILINGS, reference_policy
from scripts.suite_remedies import REMEDIES

COMMAND = "python -m scripts.suite_experiments"
EXAMPLE = "examples/ppo.py:learn"
FIRST_RATES = {
    "pqn": 0.002,
    "dqn": 0.004,
    "ppo": 0.008,
    "a2c": 0.004,
    EXAMPLE: 0.006,
    "recurrent-ppo": 0.008,
}
# None of these is among the published seeds. recurrent-ppo is published on the memory tasks alone.
TUNING_SEEDS = {"Basic": (100, 101), "Planning": (102, 103), "Board": (104, 105)}
MEMORY_SEEDS = {"Memory": (100, 101, 102)}


def runs(learner, task, seeds, **options):
    report = run_suite(learner, ROOT / "runs/suite-experiments", tasks=task, seeds=seeds, **options)
    if report.failures:
        sys.exit(f"runs failed, and none may be dropped: {report.failures}")
    return report.scores


def scores(learner, task, seeds, **options):
    return [run["score"] for run in runs(learner, task, seeds, split="validation", **options)]


def anchors():
    found = {
        task.env_id: {split: scoring.exact_anchors(task, split) for split in scoring.LEVELS}
        for task in TASKS.values()
    }
    record = made_by(f"{COMMAND} anchors")
    write_json(scoring.ANCHORS_FILE, {"format": 1, "made_by": record, "anchors": found})


def ladder(learner, guess):
    """Try a rate, half of it and twice it, and go on while the best is the lowest or highest."""
    seeds = MEMORY_SEEDS if learner == "recurrent-ppo" else TUNING_SEEDS
    rates = [guess / 2, guess, guess * 2]
    while True:
        tried = {
            rate: {
                task: scores(learner, task, seeds[task], settings={"learning_rate": rate})
                for task in seeds
            }
            for rate in rates
        }
        best = max(rates, key=lambda rate: mean(map(mean, tried[rate].values())))
        if best in rates[1:-1]:
            return tried, best
        rates = sorted([*rates, best / 2 if best == rates[0] else best * 2])


def tuning():
    rows = []
    for learner, guess in FIRST_RATES.items():
        tried, best = ladder(learner, guess)
        rows += [
            {"learner": learner, "learning_rate": rate, "best": rate == best, "scores": found}
            for rate, found in tried.items()
        ]
    head = {"format": 2, "made_by": made_by(f"{COMMAND} tuning"), "split": "validation"}
    found = head | {"seeds": TUNING_SEEDS | MEMORY_SEEDS, "tried": rows}
    write_json(ROOT / "results" / "suite_tuning.json", found)


def references(task):
    return [
        {"name": name, "ceiling": name in CEILINGS}
        | scoring.score(reference_policy(name, task), task, "test")._asdict()
        for name in task.references
    ]


def published():
    rows = []
    for learner in FIRST_RATES:
        for name, task in TASKS.items():
            # SB3's learners are the slowest, so they have fewer seeds on the advanced tasks.
            seeds = range(10 if task.task_set == CORE or learner in ("pqn", EXAMPLE) else 3)
            if learner != "recurrent-ppo" or "Memory" in name:
                # Wall-clock time depends on what else the machine is doing.
                rows += [run | {"seconds": None} for run in runs(learner, name, seeds)]
    head = {
        "format": 1,
        "made_by": made_by(f"{COMMAND} published"),
        "processor": processor(),
        "tasks": {name: task_settings(task) for name, task in TASKS.items()},
        "references": {name: references(task) for name, task in TASKS.items()},
    }
    # A line for each run keeps the file small, and its changes readable.
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(PUBLISHED_FILE, f'{json.dumps(head, indent=1)[:-2]},\n "runs": [\n{lines}\n]}}\n')


def remedies():
    rows = []
    for task, (description, learn) in REMEDIES.items():
        # A curve is of validation levels.
        plain = [run["curve"][-1][1] for run in runs("pqn", task, range(10))]
        remedied = scores({f"remedy for {task}": learn}, task, range(3))
        rows.append({"task": task, "remedy": description, "plain": plain, "remedied": remedied})
    head = {"format": 1, "made_by": made_by(f"{COMMAND} remedies")}
    found = head | {"split": "validation", "learner": "pqn", "remedies": rows}
    write_json(ROOT / "results" / "suite_remedies.json", found)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (anchors, tuning, published, remedies)}
    for name in sys.argv[1:] or parts:
        parts[name]()
