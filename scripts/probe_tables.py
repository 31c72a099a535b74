"""The tables of docs/probes.md, from results/probes.json."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from crossing_training.reporting.tables import markdown_table

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "results" / "probes.json"

_PREFIXES = {"planted": "small ", "sb3-defaults": "SB3's default ", "weak": "small "}


def count(runs, test):
    return f"{sum(bool(test(run)) for run in runs)} of {len(runs)}"


def bug_table(rows, group):
    cells = [
        [
            f"{learner}, {bug}",
            runs[0]["expected"] or "none",
            count(runs, lambda run: run["fault"]),
            count(runs, lambda run: run["suspects"][:1] == [run["expected"]]),
            named(other for run in runs for other in run["suspects"] if other != run["expected"]),
        ]
        for (own_group, learner, bug), runs in rows.items()
        if own_group == group and bug
    ]
    return markdown_table(["learner and bug", "its probe", "fault", "named first", "others"], cells)


def learner_table(rows, groups):
    cells = [
        [
            _PREFIXES.get(group, "") + learner,
            count(runs, lambda run: not run["fault"] + run["inconclusive"]),
            named(name for run in runs for name in run["fault"]) or "none",
            f"{median(run['cpu_seconds'] for run in runs):.0f}",
        ]
        for wanted in groups
        for (group, learner, bug), runs in rows.items()
        if group == wanted and not bug
    ]
    return markdown_table(["learner", "passes all", "faults", "CPU seconds"], cells)


def named(names):
    return ", ".join(f"{name} ({times})" for name, times in Counter(names).items())


def tables():
    """Each table, by its mark in the page."""
    rows = defaultdict(list)
    for run in json.loads(RESULTS.read_text(encoding="utf-8"))["runs"]:
        rows[run["group"], run["learner"], run["bug"]].append(run)
    return {
        "right": learner_table(rows, ["planted", "built-in", "sb3-defaults"]),
        "planted": bug_table(rows, "planted"),
        "unseen-right": learner_table(rows, ["unseen", "weak"]),
        "unseen": bug_table(rows, "unseen"),
        "libraries": learner_table(rows, ["libraries"]),
    }
