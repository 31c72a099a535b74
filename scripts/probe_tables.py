"""The tables of docs/probe-evidence.md, from results/probes.json."""

from collections import Counter, defaultdict
from statistics import median

from crossing_training.reports.tables import markdown_table

from scripts.provenance import stored


def count(runs, test):
    return f"{sum(bool(test(run)) for run in runs)}/{len(runs)}"


def named(runs, key):
    """The names under this key, each with the number of runs that have it."""
    names = Counter(name for run in runs for name in run[key])
    return ", ".join(f"{name} ({times})" for name, times in names.items())


def bug_table(rows, *groups):
    """A row for each bug, which learners share if it went alike for them."""
    alike = defaultdict(list)
    for group in groups:
        for (learner, bug), runs in rows[group].items():
            if bug:
                reported = count(runs, lambda run: run["suspects"])
                alike[bug, reported, named(runs, "fault") or "-"].append(learner)
    cells = [[f"{' and '.join(names)}, {bug}", *rest] for (bug, *rest), names in alike.items()]
    return markdown_table(["learner and bug", "reported", "faults"], cells)


def passed(run):
    return not (run["fault"] or run["inconclusive"] or run["error"])


def learner_table(rows, *groups):
    cells = [
        [
            learner,
            count(runs, passed),
            named(runs, "fault") or "-",
            f"{median(run['cpu_seconds'] for run in runs):.0f}",
        ]
        for group in groups
        for (learner, bug), runs in rows[group].items()
        if not bug
    ]
    return markdown_table(["learner", "passes", "faults", "CPU seconds"], cells)


def outcomes(rows, group):
    runs = [run for (_, bug), runs in rows[group].items() if not bug for run in runs]
    return f"{count(runs, passed)} passed and {count(runs, lambda run: run['fault'])} had a fault"


def tables():
    """Each table, by its mark in the page."""
    rows = defaultdict(lambda: defaultdict(list))
    for run in stored("probes")["runs"]:
        rows[run["group"]][run["learner"], run["bug"]].append(run)
    by_bug = [*rows["planted"].items(), *rows["value-bugs"].items()]
    planted = [run for (_, bug), runs in by_bug if bug for run in runs]
    return {
        "shipped": learner_table(rows, "built-in", "libraries"),
        "right": f"With sound but varied settings, {outcomes(rows, 'variants')}.\n"
        f"With poor hyperparameters, {outcomes(rows, 'weak')}.",
        "planted": f"It was reported in {count(planted, lambda run: run['suspects'])} runs.",
        "unseen": bug_table(rows, "unseen", "unseen-value-bugs"),
    }
