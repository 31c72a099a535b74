"""The tables of docs/results.md, from what scripts/experiments.py stored."""

from crossing_agents.policy import marked
from crossing_training.reports.tables import markdown_table

from crossing_env.generation.presets import FIXED_LISTS, PRESETS
from scripts.provenance import stored


def results_on(name):
    return stored(f"pqn-{name}")["results"] + stored(name)["results"]


def trained_rows(preset):
    results = results_on(preset)
    oracle = next(one for one in results if one["policy"] == "oracle")
    searches = stored("searches")[preset] | {"all": oracle["win_rate"]}
    for result in (one for one in results if "training" in one):
        runs, wins, seen = result["training"], result["win_rate_by_seed"], result["observation"]
        view = "all" if seen["obs_type"] == "board" else str(seen["view_radius"])
        yield [
            f"{preset}: {result['policy']}",
            view,
            f"{runs[0]['steps']:,}",
            f"{result['win_rate']:.1%} ({min(wins):.1%}\N{EN DASH}{max(wins):.1%})",
            f"{searches[view]:.1%}",
            f"{result['mean_regret']:.3f}",
        ]


def trained():
    headings = ["run", "view radius", "steps", "wins (range)", "search wins"]
    rows = [row for preset in PRESETS for row in trained_rows(preset)]
    return markdown_table([*headings, "regret"], rows)


def by_policy(names, keep):
    """A row for each policy that `keep` accepts, with its wins on each environment."""
    columns = [[one for one in results_on(name) if keep(one)] for name in names]
    return [
        [
            marked(results[0]["policy"], results[0]["privileged"]),
            *(f"{one['win_rate']:.1%}" for one in results),
        ]
        for results in zip(*columns, strict=True)
    ]


def baselines():
    rows = by_policy(PRESETS, lambda result: "training" not in result)
    return markdown_table(["policy", *(name.capitalize() for name in PRESETS)], rows)


def fixed_lists():
    rows = by_policy(FIXED_LISTS, bool)
    return markdown_table(["policy", *(name.capitalize() for name in FIXED_LISTS)], rows)


def generalisation():
    rows = []
    for result in stored("generalisation")["results"]:
        found = result["diagnostics"]["generalisation"]
        rates = (found["training_win_rate"], result["win_rate"])
        row = [*result["policy"].split(), *(f"{rate:.1%}" for rate in rates)]
        rows.append([*row, f"{100 * found['gap']:+.1f}"])
    headings = ["network", "training levels", "wins on them", "wins on test", "gap (points)"]
    return markdown_table(headings, rows)


def tables():
    return {
        "trained": trained(),
        "baselines": baselines(),
        "fixed": fixed_lists(),
        "generalisation": generalisation(),
    }
