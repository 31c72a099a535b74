"""The tables of docs/audit-evidence.md, from results/audit.json and results/audit_public.json."""

from collections import defaultdict

from crossing_training.reports.tables import markdown_table

from scripts.probe_tables import count, named
from scripts.provenance import stored


def outcome(script):
    verdicts = script["verdicts"]
    faults = [name for name in verdicts if verdicts[name] == "fault"]
    undecided = [name for name in verdicts if verdicts[name] == "inconclusive"]
    if script["crashed"]:
        return "crashed"
    if faults:
        return ", ".join(faults)
    if undecided:
        return f"undecided: {', '.join(undecided) if len(undecided) < 3 else len(undecided)}"
    return "pass"


def public_table():
    rows = [
        [
            name,
            script["commit"],
            ", ".join(script["bugs"]) or "none",
            outcome(script),
            "{script:.0f}+{audit:.1f}".format(**script["cpu_seconds"]),
        ]
        for name, script in stored("audit_public")["scripts"].items()
    ]
    return markdown_table(["script", "commit", "true bugs", "verdicts", "CPU seconds"], rows)


def right_table(groups):
    rows = [
        [group, count(runs, lambda run: run["passed"]), named(runs, "suspects") or "none"]
        for group, runs in groups.items()
    ]
    return markdown_table(["learner", "passes all", "false faults"], rows)


def planted_table(bugs):
    rows = [
        [
            bug,
            runs[0]["expected"],
            count(runs, lambda run: run["suspects"][:1] == [run["expected"]]),
        ]
        for bug, runs in bugs.items()
    ]
    return markdown_table(["learner and bug", "its check", "named first"], rows)


def tables():
    """Each table, by its mark in the page."""
    right, planted = defaultdict(list), defaultdict(list)
    for run in stored("audit")["runs"]:
        if run["expected"]:
            settings = dict(word.split("=") for word in run["settings"].split())
            planted["{algorithm}, {bug}".format(**settings)].append(run)
        else:
            right[run["group"]].append(run)
    return {
        "public": public_table(),
        "right": right_table(right),
        "planted": planted_table(planted),
    }
