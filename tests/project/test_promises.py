"""What is released stays. These records may be added to, and never changed."""

import dataclasses
import importlib
import inspect
import json
import shutil

import gymnasium
import pytest
import typer
from crossing_agents import load_policy
from crossing_training import evaluate, resume
from crossing_training.cli import app
from crossing_training.recipes import load_recipe

from crossing_env import ENV_IDS, Level, solve
from crossing_env.options import DEFAULTS
from tests.helpers import DATA

STORED = DATA / "format_1"
PUBLIC = (
    *("crossing_env", "crossing_env.model", "crossing_env.checks", "crossing_env.views"),
    *("crossing_agents", "crossing_agents.networks"),
    *("crossing_training", "crossing_training.benchmark.reporters"),
)


def parameters(function):
    """`name=default` for each parameter, with a star before those that are keyword-only."""
    return [
        "*" * (one.kind is one.KEYWORD_ONLY) + str(one.replace(annotation=one.empty))
        for one in inspect.signature(function).parameters.values()
    ]


def members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("crossing_")]
    if any("__init__" in vars(base) for base in own):
        yield "", parameters(kind)
    fields = (
        [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    for name in {*fields, *(name for base in own for name in vars(base))}:
        if not name.startswith("_"):
            value = getattr(kind, name, None)
            yield (
                f".{name}",
                parameters(value) if inspect.isroutine(value) and callable(value) else [],
            )


def surface():
    from crossing_training.vec_env import CrossingVecEnv

    found = {f"id {env_id}": [] for env_id in ENV_IDS}
    found |= {f"option {name}": [repr(value)] for name, value in DEFAULTS.items()}
    found |= {f"make_vec_env(){name}": one for name, one in members(CrossingVecEnv) if name}
    for path in PUBLIC:
        module = importlib.import_module(path)
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{path}.{name}"] = parameters(value) if inspect.isfunction(value) else []
            if inspect.isclass(value):
                found |= {f"{path}.{name}{member}": one for member, one in members(value)}
    for name, command in typer.main.get_command(app).commands.items():
        for flag in command.params:
            found |= {
                f"crossing {name} {word}": [repr(flag.default)]
                for word in flag.opts + flag.secondary_opts
            }
    return dict(sorted(found.items()))


def test_the_public_names_options_and_flags():
    assert surface() == json.loads((DATA / "public_surface.json").read_text())


def test_a_stored_level_and_recipe():
    level = Level.from_file(STORED / "level.txt")
    assert (solve(level).par, level.to_text()) == (8, (STORED / "level.txt").read_text())
    recipe = load_recipe("easy", path=STORED / "sweep/easy/dqn/seed-0/recipe.toml")
    assert (
        dataclasses.asdict(recipe)
        == json.loads((STORED / "sweep/easy/dqn/seed-0/run.json").read_text())["recipe"]
    )


@pytest.mark.parametrize("folder", ["sweep/easy/dqn/seed-0", "run"])
def test_a_stored_run_plays_as_it_did_and_resumes(folder, tmp_path):
    run = shutil.copytree(STORED / folder, tmp_path / "run")
    stored = json.loads((run / "result.json").read_text())
    found = evaluate(run, "easy").results[0].figures
    assert found["win_rate"] == pytest.approx(stored["results"][0]["win_rate"], abs=0.003)
    assert found["win_rate"] > 0.3
    steps = stored["training"]["steps"] + 512
    assert (
        json.loads((resume(run, steps=steps) / "result.json").read_text())["training"]["steps"]
        == steps
    )


def test_a_stored_sweep_and_tabular_policy():
    assert evaluate(STORED / "sweep", "easy", episodes=3).results[0].policy == "sweep/dqn"
    policy = load_policy(STORED / "tabular")
    policy.bind(gymnasium.make("Crossing/Tabular-v0"))
    assert evaluate(policy, "tabular", episodes=1).results[0].figures["par_rate"] == 1


def test_a_stored_result_is_still_what_the_benchmark_writes():
    stored = json.loads((STORED / "result.json").read_text())
    fresh = evaluate(
        "oracle", "medium", baselines="forward", episodes=50, env_options={"slip": 0.1}
    ).to_dict()
    assert stored.keys() <= fresh.keys()
    for old, new in zip(stored["results"], fresh["results"], strict=True):
        for name in old.keys() - {"seconds_per_decision"}:
            assert new[name] == (pytest.approx(old[name]) if "mean" in name else old[name])
