"""The tables of docs/audit-evidence.md, from results/audit.json and results/audit_public.json."""

import json
from collections import defaultdict
from pathlib import Path

from crossing_training.reporting.tables import markdown_table

RESULTS = Path(__file__).parent.parent / "results"


def stored(name):
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))


def outcome(script):
    verdicts = script["verdicts"]
    faults = [name for name in verdicts if verdicts[name] == "fault"]
    undecided = [name for name in verdicts if verdicts[name] == "inconclusive"]
    if script["crashed"]:
        return "crashed"
    if not faults and not undecided:
        return "pass"
    named = ", ".join(undecided) if len(undecided) < 2 else len(undecided)
    return "; ".join([*faults, f"undecided: {named}"] if undecided else faults)


def public_table():
    rows = [
        [
            name,
            script["commit"],
            ", ".join(script["bugs"]) or "none",
            outcome(script),
            "{script:.0f} + {audit:.1f}".format(**script["cpu_seconds"]).replace(" ", ""),
        ]
        for name, script in stored("audit_public")["scripts"].items()
    ]
    return markdown_table(["script", "commit", "true bugs", "verdicts", "CPU seconds"], rows)


def tables():
    """Each table, by its mark in the page."""
    right, planted = defaultdict(list), defaultdict(list)
    for run in stored("audit")["runs"]:
        if run["expected"]:
            planted[run["expected"]].append(run)
        else:
            right[run["group"]].append(run)
    right_rows = [
        [group, len(runs), sum(run["passed"] for run in runs), sum(bool(run["suspects"]) for run in runs)]
        for group, runs in right.items()
    ]
    return {"public": public_table(), "right": right_rows}
