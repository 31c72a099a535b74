"""The tables of docs/audit-evidence.md, from results/audit.json and results/audit_public.json."""

from collections import defaultdict

from crossing_training.reports.tables import markdown_table

from scripts.probe_tables import count, named
from scripts.provenance import stored


def outcome(script):
    verdicts = script["verdicts"]
    faults = [name for name in verdicts if verdicts[name] == "fault"]
    undecided = "inconclusive" in verdicts.values()
    return ", ".join(faults) or (
        "crashed" if script["crashed"] else "undecided" if undecided else "pass"
    )


def public_table(group):
    rows = [
        [
            name,
            ", ".join(script["bugs"]) or "none",
            outcome(script),
            f"{sum(script['cpu_seconds'].values()):.0f}",
        ]
        for name, script in stored("audit_public")["scripts"].items()
        if script["group"] == group
    ]
    return markdown_table(["script", "bugs", "verdict", "CPU seconds"], rows)


def tables():
    """Each table, by its mark in the page."""
    groups = defaultdict(list)
    for run in stored("audit")["runs"]:
        groups[run["group"]].append(run)
    planted = groups.pop("planted")
    right = [run for runs in groups.values() for run in runs]
    exact = count(planted, lambda run: run["suspects"] == run["expected"])
    missed = [f"`{run['settings']}`" for run in planted if run["suspects"] != run["expected"]]
    return {
        "unseen": public_table("unseen"),
        "design": public_table("design"),
        "right": f"Runs of right learners that passed: {count(right, lambda run: run['passed'])}. "
        f"False faults: {named(right, 'suspects') or 'none'}.",
        "planted": f"Planted bugs named exactly: {exact}. The rest: {', '.join(missed) or 'none'}.",
    }
