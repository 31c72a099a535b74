"""The table of docs/curricula.md, from the stored study."""

import numpy as np
from crossing_training.reports.tables import markdown_table
from scipy import stats

from scripts.provenance import stored

HEADINGS = ("levels drawn by", "mean wins", "regret less uniform's", "spread", "correlation")


def estimate(values, form):
    reach = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):{form}} ±{reach:{form.lstrip('+')}}"


def tables():
    """The text for each mark in docs/curricula.md."""
    runs = stored("level_replay")["runs"]

    def column(method, name):
        return np.array([run[name] for run in runs if run["method"] == method])

    rows = []
    for method in dict.fromkeys(run["method"] for run in runs):
        wins = estimate(column(method, "win_rate"), ".1%")
        spread = f"{np.median(column(method, 'effective_levels')):,.0f}"
        if method == "uniform":
            rows.append([method, wins, "-", spread, "-"])
            continue
        extra = column(method, "mean_regret") - column("uniform", "mean_regret")
        found = [one[method] for one in column("uniform", "correlations")]
        rows.append([method, wins, estimate(extra, "+.3f"), spread, estimate(found, "+.2f")])
    return {"study": markdown_table(HEADINGS, rows)}
