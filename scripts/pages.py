"""Rewrite the docs' tables from the files in results/: `make pages`."""

import re
from pathlib import Path
from statistics import median

import numpy as np
from crossing_training.reporting.tables import markdown_table
from crossing_training.speed.report import cells
from crossing_training.speed.timing import Row
from scipy import stats

from scripts import probe_tables, recipe_tables, suite_tables
from scripts.recipe_tables import stored

ROOT = Path(__file__).parent.parent
SPEED_SECTIONS = {
    "learning": ("learning",),
    "single": ("single",),
    "batch": ("batch", "scaling", "peers", "jax", "sb3"),
    "answers": ("answer-key", "in-the-loop"),
    "startup": ("startup",),
}
HEADLINE_ROWS = (
    ("examples/ppo.py on Medium, time to 90% wins", "SB3's PPO, mlp.toml"),
    ('One Medium environment, engine="compiled"', "CartPole"),
    ("Medium, fresh levels", "vector CartPole"),
)


def speed_rows():
    return [Row(**row) for name in ("speed", "speed-jax") for row in stored(name)["rows"]]


def speed_table(rows):
    """Each figure beside its peer. Work that is timed beside several peers is given once."""
    lines, columns = {}, 5 if any(row.peer for row in rows) else 3
    for row in rows:
        work, peer, ours, *rest = cells(row)[:columns]
        shown = ["", ""] if work in lines else [work, ours]
        lines.setdefault(work, []).append([*shown, *([peer, *rest] if rest else [])])
    headings = ["work", "ours", "beside", "theirs", "ratio"] if columns == 5 else ["work", "time"]
    return markdown_table(headings, [line for group in lines.values() for line in group])


def speed_headline():
    rows = [row for row in speed_rows() if (row.work, row.peer) in HEADLINE_ROWS]
    return speed_table(rows).replace("Medium, fresh levels", "A batch of 1,024 on Medium")


def machine():
    def versions(name):
        return ", ".join(f"{package} {one}" for package, one in stored(name)["versions"].items())

    return (
        f"These were measured on {stored('speed')['processor']}, with {versions('speed')}. "
        f"The JAX row has an environment of its own, with {versions('speed-jax')}."
    )


def study():
    runs = stored("level_replay")["runs"]

    def column(method, name):
        return np.array([run[name] for run in runs if run["method"] == method])

    def estimate(values, form):
        reach = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
        return f"{values.mean():{form}} ±{reach:{form.lstrip('+')}}"

    rows, uniform = [], column("uniform", "mean_regret")
    for method in dict.fromkeys(run["method"] for run in runs):
        regret, wins = column(method, "mean_regret"), column(method, "win_rate")
        row = [method, f"{median(wins):.1%}", str((wins < 0.05).sum()), estimate(regret, ".3f")]
        if method == "uniform":
            rows.append([*row, "", ""])
        else:
            found = np.array([one[method] for one in column("uniform", "correlations")])
            rows.append([*row, estimate(regret - uniform, "+.3f"), estimate(found, "+.2f")])
    headings = ["levels drawn by", "median wins", "runs under 5%", "mean regret"]
    return markdown_table([*headings, "less uniform's", "correlation"], rows)


def rewritten_pages():
    """Each page's text, with a fresh table between each `<!-- name -->` and `<!-- /name -->`."""
    tables = {
        "README.md": {"results": suite_tables.headline(), "speed": speed_headline()},
        "docs/curricula.md": {"study": study()},
        "docs/probe-evidence.md": probe_tables.tables(),
        "docs/suite.md": suite_tables.tables(),
        "docs/results.md": recipe_tables.tables(),
        "docs/performance.md": {"machine": machine()}
        | {
            mark: speed_table(
                [row for group in groups for row in speed_rows() if row.group == group]
            )
            for mark, groups in SPEED_SECTIONS.items()
        },
    }
    pages = {}
    for name, by_mark in tables.items():
        text = (ROOT / name).read_text(encoding="utf-8")
        for mark, table in by_mark.items():
            before, after = re.split(f"(?s)(?<=<!-- {mark} -->).*(?=<!-- /{mark} -->)", text)
            text = f"{before}\n\n{table}\n\n{after}"
        pages[ROOT / name] = text
    return pages


if __name__ == "__main__":
    for path, text in rewritten_pages().items():
        path.write_text(text, encoding="utf-8")
    suite_tables.write_figure()
