"""What is released stays. These records may be added to, and never changed."""

import dataclasses
import importlib
import inspect
import json
import pickle
import shutil

import crossing_agents
import gymnasium
import numpy as np
import pytest
import typer
from crossing_agents import load_policy
from crossing_training import evaluate, probe, resume, run_suite
from crossing_training.cli import app
from crossing_training.learners.recipes import load_recipe

from crossing_env import (
    ENV_IDS,
    PROBE_IDS,
    SUITE_IDS,
    CrossingEnv,
    CrossingVectorEnv,
    Level,
    LevelTable,
    model,
    q_values,
    solve,
)
from crossing_env.settings import DEFAULTS
from tests.crossing_env.generation.test_fingerprints import trajectory_fingerprint
from tests.helpers import DATA, python
from tests.project.pickles import behaviour
from tests.project.signatures import members, parameters, still_takes

STORED, RELEASE = DATA / "format_1", DATA / "8724b45"
JAX = "crossing_env.jax_env"  # tests/jax_env/test_surface.py holds these to their record.
PUBLIC = (
    *("crossing_env", "crossing_env.model", "crossing_env.checks", "crossing_env.views"),
    *("crossing_agents", "crossing_agents.networks"),
    *("crossing_training", "crossing_training.benchmark.reporters"),
)


def instances():
    """An object of each public class that sets attributes of its own."""
    level, agents = Level.from_file(STORED / "level.txt"), crossing_agents
    game = level.new_game()
    return [
        *(game, game.player, game.lanes[0], model.FixedSpeed(1), model.AlternatingSpeed(1, 2)),
        *(LevelTable(level), CrossingEnv(), CrossingVectorEnv(2)),
        *(agents.LookaheadPolicy(1), agents.BlindPolicy([0]), agents.RandomPolicy()),
        *(
            load_policy(STORED / "tabular"),
            agents.NetworkPolicy(load_policy(STORED / "run").network),
        ),
    ]


def surface():
    from crossing_training.learners.sb3.vec_env import CrossingVecEnv

    found = {f"id {env_id}": [] for env_id in (*ENV_IDS, *PROBE_IDS, *SUITE_IDS)}
    found |= {f"option {name}": [repr(value)] for name, value in DEFAULTS.items()}
    found |= {f"make_vec_env(){name}": one for name, one in members(CrossingVecEnv) if name}
    for path in PUBLIC:
        module = importlib.import_module(path)
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{path}.{name}"] = parameters(value) if inspect.isfunction(value) else []
            if inspect.isclass(value):
                found |= {f"{path}.{name}{member}": one for member, one in members(value)}
    for one in instances():
        kind = next(name for name in found if name.endswith(f".{type(one).__name__}"))
        found |= {f"{kind}.{name}": [] for name in vars(one) if not name.startswith("_")}
    for name, command in typer.main.get_command(app).commands.items():
        for flag in command.params:
            found |= {
                f"crossing {name} {word}": [repr(flag.default)]
                for word in flag.opts + flag.secondary_opts
            }
    return dict(sorted(found.items()))


def test_every_recorded_name_option_and_flag_is_still_compatible():
    recorded, found = json.loads((DATA / "public_surface.json").read_text()), surface()
    broken = [
        name
        for name, entry in recorded.items()
        if not name.startswith(JAX) and (name not in found or not still_takes(entry, found[name]))
    ]
    assert broken == []


def test_everything_public_is_recorded():
    recorded = json.loads((DATA / "public_surface.json").read_text())
    missing = {name: entry for name, entry in surface().items() if name not in recorded}
    assert not missing, f"add these to public_surface.json: {json.dumps(missing)}"


@pytest.mark.parametrize(
    "path", sorted(DATA.glob("*/pickles/*.pickle")), ids=lambda p: f"{p.parts[-3]}-{p.stem}"
)
def test_a_stored_pickle_goes_on_as_it_did(path):
    recorded = json.loads(path.with_name("expected.json").read_text())
    assert behaviour(pickle.loads(path.read_bytes())) == recorded[path.stem]


@pytest.mark.parametrize(
    "name",
    [
        "reports/audit",
        "reports/probe",
        "reports/level_replay",
        "pickles/benchmark",
        "pickles/vec_env",
    ],
)
def test_a_pickle_whose_package_has_moved_opens_before_anything_is_imported(name):
    code = f"import pickle; print(type(pickle.load(open('{name}.pickle', 'rb'))).__module__)"
    assert python(code, cwd=RELEASE).startswith("crossing_training.")


def test_a_stored_sb3_zip_names_our_networks():
    from stable_baselines3 import PPO

    observations = CrossingVectorEnv(50, **load_policy(STORED / "run").observation_options)
    observations = observations.reset(seed=0)[0]
    found, expected = (
        policy.predict(observations, deterministic=True)[0].tolist()
        for policy in (PPO.load(STORED / "run" / "model.zip"), load_policy(STORED / "run"))
    )
    assert found == expected


def test_a_stored_level_and_recipe():
    level = Level.from_file(STORED / "level.txt")
    assert (solve(level).par, level.to_text()) == (8, (STORED / "level.txt").read_text())
    recipe = load_recipe("easy", path=STORED / "sweep/easy/dqn/seed-0/recipe.toml")
    assert (
        dataclasses.asdict(recipe)
        == json.loads((STORED / "sweep/easy/dqn/seed-0/run.json").read_text())["recipe"]
    )


@pytest.mark.parametrize(
    "folder", [STORED / "sweep/easy/dqn/seed-0", STORED / "run", RELEASE / "dqn_run"]
)
def test_a_stored_run_plays_as_it_did_and_resumes(folder, tmp_path):
    run = shutil.copytree(folder, tmp_path / "run")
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
            assert holds(new[name], old[name])


def test_the_probes_ids_play_as_they_did():
    recorded = json.loads((DATA / "probe_fingerprints.json").read_text())
    assert {env_id: trajectory_fingerprint(env_id) for env_id in PROBE_IDS} == recorded


def holds(new, old):
    """Whether `new` has all that `old` has, with numbers that agree."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], part) for name, part in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def test_a_stored_probe_report_is_still_what_the_probes_write():
    stored = json.loads((STORED / "probe.json").read_text())
    assert holds(probe("q-learning", only=["rewards", "timeouts"]).to_dict(), stored)
    assert holds(pickle.loads((STORED / "probe_report.pickle").read_bytes()).to_dict(), stored)


def test_a_stored_suite_opens_whole_and_its_finished_runs_are_skipped(tmp_path):
    folder = shutil.copytree(STORED / "suite", tmp_path / "suite")
    stored = json.loads((STORED / "suite_scores.json").read_text())
    learner = {"mine": f"{STORED / 'learners.py'}:learn"}
    for report in (
        run_suite(out=folder),
        run_suite(learner, folder, tasks="basic", seeds=[0, 1], resume=True),
        pickle.loads((STORED / "suite_report.pickle").read_bytes()),
    ):
        for name, rows in stored.items():
            found = report.to_dict()[name]
            assert all(any(holds(one, row) for one in found) for row in rows)
        assert "diverged" in str(report)


def test_a_stored_grid_sweep_chooses_as_it_did():
    (result,) = evaluate(STORED / "grid", "easy", episodes=3).results
    assert result.policy == "grid/a2c tuned"


def test_stored_states_have_the_labels_that_they_had():
    with np.load(STORED / "states.npz") as stored:
        assert q_values(stored["states"], gamma=0.9) == pytest.approx(stored["q_values"])


def released(name):
    return pickle.loads((RELEASE / "reports" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["audit", "probe"])
def test_a_released_report_says_what_it_did(name):
    (file,) = RELEASE.rglob(f"{name}.json")
    assert holds(released(name).to_dict(), json.loads(file.read_text()))
    assert "timeouts" in str(released(name))


def test_a_released_suite_with_settings_opens_whole():
    stored = json.loads((RELEASE / "reports/suite.json").read_text())
    for report in (run_suite(out=RELEASE / "suite"), released("suite")):
        for name in ("scores", "failures", "learners", "differences"):
            assert holds(json.loads(json.dumps(report.to_dict()[name])), stored[name])
        assert "learners.py:learn depth=3" in str(report)
    (row,) = run_suite(out=RELEASE / "suite", split="validation").scores
    assert row["keywords"] == {"learning_rate": 0.25}


def test_released_samplers_and_check_results_open():
    assert released("level_replay").weights() == pytest.approx([0.21667, 0.30417, 0.47917], 1e-4)
    assert type(released("level_replay_callback")).__name__ == "LevelReplayCallback"
    assert {result.passed for result in released("checks")} == {True}
