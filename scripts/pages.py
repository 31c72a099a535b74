"""Rewrite the docs' tables from the files in results/: `make pages`."""

import json
import re
from pathlib import Path
from statistics import median

import numpy as np
from crossing_agents.policy import marked
from crossing_training.reporting.tables import markdown_table
from crossing_training.speed.report import cells
from crossing_training.speed.timing import Row
from scipy import stats

from crossing_env.generation.presets import FIXED_LISTS, PRESETS
from scripts import probe_tables, suite_tables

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


def stored(name):
    return json.loads((ROOT / "results" / f"{name}.json").read_text(encoding="utf-8"))


def label(result):
    return marked(result["policy"], result["privileged"])


def seeds(result):
    if "training" not in result:
        return ""
    return f"{result['seeds']}, provisional" if result["provisional"] else str(result["seeds"])


def view(result):
    """Its view radius, where that says what it sees."""
    if result["privileged"] or result["observation"]["obs_type"] == "board":
        return "all"
    sees = "training" in result or result["policy"].startswith("lookahead")
    return str(result["observation"]["view_radius"]) if sees else ""


def preset_table(preset):
    benchmark, rows = stored(preset), []
    scores = {
        one["policy"]: one["interquartile_mean"] for one in benchmark["across_seeds"]["methods"]
    }
    oracle = next(one for one in benchmark["results"] if one["policy"] == "oracle")
    searches = stored("searches")[preset] | {"all": oracle["win_rate"]}
    for result in benchmark["results"]:
        (low, high), score = result["win_rate_interval"], scores[result["policy"]]
        ends = " [{:.3f}, {:.3f}]".format(*score["interval"]) if score["interval"] else ""
        row = [label(result), seeds(result), view(result)]
        row.append(f"{result['win_rate']:.1%} [{low:.1%}, {high:.1%}]")
        row.append(f"{searches[view(result)]:.1%}" if "training" in result else "")
        row += [
            f"{result['par_rate']:.1%}",
            f"{result['mean_regret']:.3f}",
            f"{score['value']:.3f}{ends}",
        ]
        rows.append(row)
    headings = ["policy", "seeds", "view radius", "win [95%]", "search wins"]
    return markdown_table([*headings, "at par", "regret", "score [95%]"], rows)


def fixed_lists():
    by_list = [stored(name)["results"] for name in FIXED_LISTS]
    rows = [
        [
            label(results[0]),
            seeds(results[0]),
            *(f"{one[rate]:.1%}" for one in results for rate in ("win_rate", "par_rate")),
        ]
        for results in zip(*by_list, strict=True)
    ]
    columns = (f"{name.capitalize()}: {what}" for name in FIXED_LISTS for what in ("win", "at par"))
    return markdown_table(["policy", "seeds", *columns], rows)


def training_table():
    rows = []
    for preset in PRESETS:
        for result in stored(preset)["results"]:
            if runs := result.get("training"):
                wins = result["win_rate_by_seed"]
                row = [f"{preset}: {result['policy']}", view(result), f"{runs[0]['steps']:,}"]
                row.append(f"{median(run['seconds'] for run in runs):.0f}")
                rows.append(row + [f"{pick(wins):.1%}" for pick in (min, median, max)])
    headings = ["run", "view radius", "steps", "seconds", "worst seed", "median", "best"]
    return markdown_table(headings, rows)


def generalisation():
    rows = []
    for result in stored("generalisation")["results"]:
        found = result["diagnostics"]["generalisation"]
        rates = (found["training_win_rate"], result["win_rate"])
        row = [*result["policy"].split(), *(f"{rate:.1%}" for rate in rates)]
        rows.append([*row, f"{100 * found['gap']:+.1f}"])
    return markdown_table(
        ["network", "training levels", "wins on them", "wins on test", "gap"], rows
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
    results = {preset: preset_table(preset) for preset in PRESETS}
    tables = {
        "README.md": {"results": suite_tables.headline(), "speed": speed_headline()},
        "docs/curricula.md": {"study": study()},
        "docs/probes.md": probe_tables.tables(),
        "docs/suite.md": suite_tables.tables(),
        "docs/results.md": results
        | {
            "fixed": fixed_lists(),
            "training": training_table(),
            "generalisation": generalisation(),
        },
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
