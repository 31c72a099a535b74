"""Building SB3's model and its environment from a run's settings."""

import math
from dataclasses import replace
from typing import Any

import torch
from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.networks.blueprint import policy_keywords
from crossing_agents.policy import observation_part
from crossing_agents.saved.networks import SavedNetwork
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from crossing_env import CrossingEnv
from crossing_env.batch.capacity import check_capacity
from crossing_training.learners.curriculum.callback import replayable_levels
from crossing_training.learners.sb3.building import build_model
from crossing_training.learners.sb3.vec_env import CrossingVecEnv
from crossing_training.runs.settings import TEST_EPISODES, RunSettings
from crossing_training.scoring.environments import without_observation


def check_settings(settings: RunSettings) -> None:
    """Raise ValueError for anything that would stop the run later, curriculum included."""
    recipe = settings.recipe
    options = settings.training_settings().warn_of_unwinnable_levels()
    keywords = policy_keywords(recipe.algorithm, recipe.network, options.as_keywords())
    if score := recipe.hyperparameters.get("level_replay"):
        on_policy = ALGORITHMS[recipe.algorithm].family != "dqn"
        replayable_levels(options.as_keywords(), score, on_policy)
        if recipe.curriculum:
            raise ValueError("level replay weighs one set of levels, so set curriculum=[]")
    if recipe.network["kind"] in ("planner", "board-cnn"):  # Each checks the observation's shape.
        with torch.random.fork_rng(devices=[]):
            extractor = keywords["features_extractor_class"]
            extractor(options.encoder.space(), **keywords["features_extractor_kwargs"])
    if recipe.curriculum and options.playlist.fixed_levels:
        raise ValueError("a curriculum goes through presets, so it cannot lead to fixed levels")
    for stage in recipe.curriculum:
        try:
            options.with_levels({"preset": stage["preset"]})
        except ValueError as error:
            raise ValueError(f"the curriculum's stage {stage['preset']!r}: {error}") from None
    # A preset may fill the training split, and not these.
    settings.held_out("validation", recipe.validation_episodes).check_scorable()
    settings.held_out("test", TEST_EPISODES).check_scorable()
    space: Any = options.encoder.space()
    size, hyper = math.prod(space.shape) * space.dtype.itemsize, recipe.hyperparameters
    held = hyper.get("buffer_size") or recipe.n_envs * hyper.get("n_steps", 1)
    check_capacity(held, 2 * size + 64, "stored steps")


def build_algorithm(settings: RunSettings, times_resumed: int) -> Any:
    """A fresh model on a fresh environment."""
    recipe, venv = settings.recipe, _environment(settings)
    options = venv.get_attr("options", 0)[0]
    keywords = dict(recipe.hyperparameters, stats_window_size=1000)
    keywords["policy_kwargs"] = policy_keywords(recipe.algorithm, recipe.network, options)
    keywords.pop("level_replay", None)
    return build_model(recipe.algorithm, venv, settings.seeds(times_resumed), **keywords)


def policy_of(model: Any, settings: RunSettings) -> SavedNetwork:
    """The model's live network, with the description that lets it be saved."""
    recipe, observation = settings.recipe, observation_part(model.env.get_attr("options", 0)[0])
    trained_on = {"options": without_observation(settings.env_options), "gamma": model.gamma}
    return SavedNetwork(model.policy, recipe.algorithm, recipe.network, observation, trained_on)


def _environment(settings: RunSettings) -> VecEnv:
    count, parsed = settings.recipe.n_envs, settings.training_settings()
    if settings.engine == "compiled":
        return CrossingVecEnv(count, _parsed=parsed)
    on_the_model = replace(parsed, engine="model")
    return DummyVecEnv([lambda: Monitor(CrossingEnv(_parsed=on_the_model))] * count)
