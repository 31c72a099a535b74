"""From what a user asks for to a run's settings, all checked before any folder is touched."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossing_agents.blueprints import WITH_NETWORKS, checked_network
from crossing_agents.policy import parameters_of
from gymnasium import spaces

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env.batch.capacity import check_capacity
from crossing_env.settings import DEFAULTS
from crossing_training.learners.curriculum.level_replay import level_replay_for
from crossing_training.learners.environment import TrainingEnv
from crossing_training.learners.protocol import check_keywords, load_learner
from crossing_training.learners.recipes import load_recipe, plain_recipe
from crossing_training.learners.recipes.recipe import FUNCTION, HYPERPARAMETERS
from crossing_training.reports.outputs import PathLike
from crossing_training.runs.learner import RunLearner
from crossing_training.runs.settings import TEST_EPISODES, RunSettings
from crossing_training.runs.usage import Usage
from crossing_training.scoring.environments import is_own_id, named_environment

_RUN_SETTINGS = ("steps", "gamma", "validations", "validation_episodes", "threads", "env")


def plan_run(
    env: PathLike,
    learner: RunLearner | None = None,
    seed: int = 0,
    engine: str = "compiled",
    recipe_file: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
) -> RunSettings:
    """Raises ValueError for anything that would stop the run later. It loads no torch."""
    require_extra("train", "training")
    require_extra("report", "a run's learning curve")  # It is drawn only once training is over.
    observation, game = None, {}
    if is_own_id(env):
        env_id, options = str(env), dict(env_options or {})
        with (usage := Usage(Path.cwd())).recording():
            observation = TrainingEnv(env_id, options).observation
        game = {"used": usage.record()}
    else:
        env_id, options = named_environment(env, env_options)
    algorithm, changes = learner.built_in if learner else None, settings or {}
    if learner and algorithm not in WITH_NETWORKS:
        algorithm, changes = FUNCTION, _sorted_for(learner, changes)
    recipe = load_recipe(env_id, algorithm, recipe_file, changes, options, observation)
    if learner is None and recipe.algorithm not in WITH_NETWORKS:
        raise ValueError("this recipe is for a learner function: name that with --algo")
    learner = learner or RunLearner.of(recipe.algorithm)
    if learner.built_in:  # Its runs on a user's game are alike only while that game's code is.
        learner = replace(learner, identity={**learner.identity, **game})
    plan = RunSettings(env_id, seed, engine, recipe, learner)
    check_learner(plan)
    _check_environment(plan)
    return plan


def _sorted_for(learner: RunLearner, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings of the run, and under `hyperparameters` the keywords of its function."""
    taken = parameters_of(learner.function or load_learner(learner.target)) - {"steps", "gamma"}
    own = {
        name: value
        for name, value in settings.items()
        if name not in taken and name.partition(".")[0] in (*_RUN_SETTINGS, *DEFAULTS)
    }
    return own | {"hyperparameters": {name: settings[name] for name in settings if name not in own}}


def check_learner(plan: RunSettings) -> None:
    """Raise ValueError unless the learner can take its settings."""
    recipe, learner = plan.recipe, plan.learner
    if plan.is_function:
        if not learner.built_in or learner.built_in not in HYPERPARAMETERS:
            function = learner.function or load_learner(learner.target)
            check_keywords(function, plan.keywords, learner.name)
            return
        recipe = plain_recipe(learner.built_in, plan.env_id, recipe.steps, 1, plan.keywords)
    space, hyper = plan.env.space, recipe.hyperparameters
    if recipe.network:
        is_picture = len(space.shape or ()) == 3 and space.dtype == "uint8"
        is_array = isinstance(space, spaces.Box | spaces.MultiBinary) and not is_picture
        if not (plan.env.observation or is_array or isinstance(space, spaces.Discrete)):
            raise ValueError(f"{learner.name} has no network for {space}: write a learner function")
        checked_network(
            recipe.algorithm, recipe.network, plan.env.observation, (spaces.flatdim(space),)
        )
    rollout = recipe.n_envs * hyper.get("n_steps", hyper.get("rollout_steps", 8))
    size = math.prod(space.shape or ()) * getattr(space.dtype, "itemsize", 1)
    check_capacity(hyper.get("buffer_size", rollout), 2 * size + 64, "stored steps")
    check.integer("minibatches", hyper.get("minibatches", 1), 1, rollout)


def _check_environment(plan: RunSettings) -> None:
    recipe, parsed = plan.recipe, plan.env.settings
    score = None if plan.is_function else recipe.hyperparameters.get("level_replay")
    if parsed is None:
        if score or recipe.curriculum:
            raise ValueError("a GameEnv has no presets or levels for a curriculum or level replay")
        plan.env.single().reset(seed=0)
        return
    parsed.warn_of_unwinnable_levels()
    if score:
        options = plan.env.reporting_regret(score == "regret").settings.as_keywords()
        level_replay_for(options, score, recipe.algorithm not in ("dqn", "pqn"))
        if recipe.curriculum:
            raise ValueError("level replay weighs one set of levels, so set curriculum=[]")
    if recipe.curriculum and parsed.playlist.fixed_levels:
        raise ValueError("a curriculum goes through presets, so it cannot lead to fixed levels")
    for stage in recipe.curriculum:
        try:
            parsed.with_levels({"preset": stage["preset"]})
        except ValueError as error:
            raise ValueError(f"the curriculum's stage {stage['preset']!r}: {error}") from None
    # A preset may fill the training split, and not these.
    for split, episodes in (("validation", recipe.validation_episodes), ("test", TEST_EPISODES)):
        task: Any = plan.held_out(split, episodes)
        task.check_scorable()
