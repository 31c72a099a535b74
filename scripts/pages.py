"""Rewrite the docs' tables from the files in results/: `make pages`."""

import json
import re
from pathlib import Path
from statistics import median

from crossing_agents.policy import marked
from crossing_training.benchmark.reporters.markdown import markdown_table
from crossing_training.speed.suite import HEADINGS, cells
from crossing_training.speed.timing import Row

from crossing_env.generation.presets import FIXED_LISTS, PRESETS

ROOT = Path(__file__).parent.parent
HEADLINE_POLICIES = ("random", "lookahead-1", "lookahead-6", "ppo, mlp", "dqn", "ppo", "oracle")
HEADLINE_PEERS = ("pgx MinAtar Freeway", "MinAtar Freeway", "Minigrid Dynamic-Obstacles")


def stored(name):
    return json.loads((ROOT / "results" / f"{name}.json").read_text(encoding="utf-8"))


def label(result):
    return marked(result["policy"], result["privileged"])


def seeds(result):
    return (
        f"{result['seeds']}{', provisional' * result['provisional']}"
        if "training" in result
        else ""
    )


def headline():
    by_preset = [{one["policy"]: one for one in stored(preset)["results"]} for preset in PRESETS]

    def cell(result):
        return "" if result is None else f"{result['win_rate']:.1%}" + " †" * result["provisional"]

    rows = [
        [label(by_preset[1][name]), *(cell(results.get(name)) for results in by_preset)]
        for name in HEADLINE_POLICIES
    ]
    table = markdown_table(["policy", *map(str.capitalize, PRESETS)], rows)
    return f"{table}\n\nTrained agents are means over 10 seeds, or over 3 where marked †."


def preset_table(preset):
    benchmark, rows = stored(preset), []
    scores = {
        one["policy"]: one["interquartile_mean"] for one in benchmark["across_seeds"]["methods"]
    }
    for result in benchmark["results"]:
        (low, high), score = result["win_rate_interval"], scores[result["policy"]]
        ends = " [{:.3f}, {:.3f}]".format(*score["interval"]) if score["interval"] else ""
        row = [label(result), seeds(result), f"{result['win_rate']:.1%} [{low:.1%}, {high:.1%}]"]
        row += [
            f"{result['par_rate']:.1%}",
            f"{result['mean_regret']:.3f}",
            f"{score['value']:.3f}{ends}",
        ]
        rows.append(row)
    return markdown_table(["policy", "seeds", "win [95%]", "at par", "regret", "score [95%]"], rows)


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
                wins, view = (
                    result["win_rate_by_seed"],
                    result["observation"].get("view_radius", "all"),
                )
                row = [f"{preset}: {result['policy']}", str(view), f"{runs[0]['steps']:,}"]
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
    return [Row(**row) for row in stored("speed")["rows"]]


def speed_headline():
    def wanted(row):
        fresh = row.work == "Medium, fresh levels"
        return fresh and (row.peer in HEADLINE_PEERS or row.peer == "vector CartPole")

    rows = [cells(row)[1:5] for row in speed_rows() if wanted(row)]
    return markdown_table(["1,024 environments of", "Medium", "theirs", "ratio"], rows)


def speed_table():
    measured = stored("speed")
    versions = ", ".join(f"{name} {version}" for name, version in measured["versions"].items())
    table = markdown_table(HEADINGS, list(map(cells, speed_rows())))
    return f"{table}\n\nMeasured on {measured['processor']}, with {versions}."


def rewritten_pages():
    """Each page's text, with a fresh table between each `<!-- name -->` and `<!-- /name -->`."""
    results = {preset: preset_table(preset) for preset in PRESETS}
    tables = {
        "README.md": {"results": headline(), "speed": speed_headline()},
        "docs/results.md": results
        | {
            "fixed": fixed_lists(),
            "training": training_table(),
            "generalisation": generalisation(),
        },
        "docs/performance.md": {"speed": speed_table()},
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
