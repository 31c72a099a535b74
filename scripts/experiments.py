"""Train and benchmark everything behind docs/results.md: `python -m scripts.experiments PART...`.

The parts are sb3, pqn and searches, and the default is all. Finished runs in runs/experiments are
skipped. Each preset's PPO run with seed 0 becomes its pretrained agent.
"""

import json
import shutil
import sys
from pathlib import Path

from crossing_training import evaluate, sweep

from crossing_env.generation.presets import FIXED_LISTS, PRESETS
from scripts.provenance import made_by
from scripts.recipe_tables import results_on

MLP, BOARD_CNN = "examples/mlp.toml", "examples/board-cnn.toml"
MADE_BY = made_by("python -m scripts.experiments")
RUNS = Path("runs/experiments")
RESULTS = Path("results")
PRETRAINED = Path("agents/crossing_agents/pretrained")
EVERY_ID = [*PRESETS, *FIXED_LISTS]
BASELINES = ["random", "forward", "blind", "lookahead-1", "lookahead-3", "lookahead-6", "oracle"]
OTHER_ALGORITHMS = ["maskable-ppo", "a2c", "dqn"]
LEVEL_COUNTS = [10, 100, 1000]

# Each is a sweep's folder, its environments, and its other arguments. Seeds default to 0-2.
SWEEPS = [
    ("ppo", list(PRESETS), {"seeds": range(10)}),
    ("ppo", list(FIXED_LISTS), {}),
    ("others", EVERY_ID, {"algos": OTHER_ALGORITHMS}),
    *(
        (f"planner-{count}", ["medium"], {"env_options": {"num_levels": count}})
        for count in LEVEL_COUNTS
    ),
    ("mlp", ["medium", "hard"], {"recipe": MLP}),
    *(
        (f"mlp-{count}", ["medium"], {"recipe": MLP, "env_options": {"num_levels": count}})
        for count in LEVEL_COUNTS
    ),
    ("board-cnn", ["medium"], {"recipe": BOARD_CNN}),
]


def train(name, envs, **arguments):
    outcomes = sweep(envs, RUNS / name, progress=True, **arguments)
    if failures := {str(run): cause for run, cause in outcomes.items() if cause}:
        sys.exit(f"runs failed, and none may be dropped: {failures}")


def seeds_of(name, preset, algorithm="ppo"):
    return sorted((RUNS / name / preset / algorithm).glob("seed-*"))


def write(file, stored):
    (RESULTS / file).write_text(json.dumps({"made_by": MADE_BY, **stored}, indent=1) + "\n")


def bench(file, groups, envs, **options):
    """Write one benchmark, with how long each of its runs trained."""
    stored = evaluate(groups, envs, progress=True, **options).to_dict()
    for result in stored["results"]:
        runs = groups[result["policy"]]
        if isinstance(runs, list):
            result["training"] = [
                json.loads((run / "result.json").read_text())["training"] for run in runs
            ]
        # What only the plots use would make these files five times as long.
        del result["win_rate_by_par"]
        if result["diagnostics"]:
            del result["diagnostics"]["critic"]["points"]
    for method in (stored["across_seeds"] or {"methods": []})["methods"]:
        del method["profile"]
    stored["comparisons"] = [pair for pair in stored["comparisons"] if pair["first"] == "ppo"]
    write(file, stored)


def sb3():
    for name, envs, arguments in SWEEPS:
        train(name, envs, **arguments)
    for preset in PRESETS:
        for name in ("policy.json", "weights.npz", "recipe.toml"):
            shutil.copy(seeds_of("ppo", preset)[0] / name, PRETRAINED / preset)
    for preset in EVERY_ID:
        groups = {"ppo": seeds_of("ppo", preset)}
        groups |= {
            algorithm: seeds_of("others", preset, algorithm) for algorithm in OTHER_ALGORITHMS
        }
        groups |= {f"ppo, {network}": seeds_of(network, preset) for network in ("mlp", "board-cnn")}
        trained = {name: runs for name, runs in groups.items() if runs}
        baselines = BASELINES if preset in PRESETS else ["random"]
        bench(f"{preset}.json", trained | {name: name for name in baselines}, preset)
    groups = {}
    for network, unlimited in (("planner", "ppo"), ("mlp", "mlp")):
        groups |= {
            f"{network} {count}": seeds_of(f"{network}-{count}", "medium") for count in LEVEL_COUNTS
        }
        groups[f"{network} unlimited"] = seeds_of(unlimited, "medium")[:3]
    bench("generalisation.json", groups, "medium", diagnose=True)


def pqn(names=EVERY_ID):
    """The recipes were tuned on seeds from 100, and no choice was made on these."""
    for name in names:
        seeds = {"easy": range(10), "medium": range(10, 20), "hard": range(10)}.get(name, range(3))
        train("pqn", [name], algos=["pqn"], seeds=seeds)
        bench(f"pqn-{name}.json", {"pqn": seeds_of("pqn", name, "pqn")}, name)


def searches():
    """The search that sees what each trained agent does."""
    wins = {}
    for preset in PRESETS:
        results = results_on(preset)
        radii = {one["observation"].get("view_radius") for one in results if "training" in one}
        wins[preset] = {
            radius: evaluate(f"lookahead-{radius}", preset).results[0].figures["win_rate"]
            for radius in sorted(radii - {None})
        }
    write("searches.json", wins)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sb3, pqn, searches)}
    for name in sys.argv[1:] or parts:
        parts[name]()
