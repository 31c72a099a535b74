"""The published results of the recipes are still those of the shipped recipes."""

import dataclasses
import tomllib

import pytest
from crossing_agents.names import PRETRAINED_FOLDER
from crossing_training.learners.recipes import load_recipe

from scripts import recipe_tables
from scripts.experiments import BOARD_CNN, EVERY_ID, MLP
from tests.helpers import PRESETS, ROOT

EXAMPLES = {"ppo, mlp": MLP, "ppo, board-cnn": BOARD_CNN}


@pytest.mark.parametrize("name", PRESETS)
def test_ppos_recipe_is_the_one_that_its_published_runs_had(name):
    had = tomllib.loads((PRETRAINED_FOLDER / name / "recipe.toml").read_text())
    assert dataclasses.asdict(load_recipe(name)) == had


@pytest.mark.parametrize("name", EVERY_ID)
def test_each_recipe_has_the_budget_and_the_view_of_its_published_runs(name):
    results = [one for one in recipe_tables.results_on(name) if "training" in one]
    assert len(results) >= 4
    for result in results:
        if file := EXAMPLES.get(result["policy"]):
            recipe = load_recipe(name, path=ROOT / file)
        else:
            recipe = load_recipe(name, result["policy"])
        given = recipe.hyperparameters
        rollout = recipe.n_envs * (
            given.get("rollout_steps") or given.get("train_freq", given.get("n_steps"))
        )
        assert 0 <= result["training"][0]["steps"] - recipe.steps < rollout
        assert recipe.env.items() <= result["observation"].items()


def test_the_jax_page_gives_the_stored_figures():
    stored = recipe_tables.stored("rejax")
    wins, page = stored["win_rate_by_seed"], (ROOT / "docs/jax.md").read_text(encoding="utf-8")
    assert f"wins {stored['median_win_rate']:.1%} of" in page
    assert f"from {min(wins):.1%} to {max(wins):.1%}" in page
