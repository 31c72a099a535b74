"""One policy playing one task. Training's validation and closing test come from here too."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from crossing_agents.adapters import FAULTS, RowError
from crossing_agents.policy import Policy
from gymnasium.vector import AutoresetMode

from crossing_env import Action, CrossingVectorEnv
from crossing_env._support import validation as check
from crossing_env.settings import ENGINES
from crossing_training.scoring.episode_batch import EpisodeBatch, single_environments
from crossing_training.scoring.episodes import Episodes
from crossing_training.scoring.graded_batch import GradedBatch
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.task import AnyTask, Task

_SLOTS = 4096
_SLOTS_WITH_TABLES = 256
_SINGLE_SLOTS = 64
_OBSERVATION_BYTES = 2**22


class PolicyError(Exception):
    """A policy raised, or gave a bad action. The message names the level."""


def observation_of(policy: Policy, task: AnyTask, name: str = "the policy") -> dict[str, Any]:
    """The observation options that the policy plays this task with, defaults filled in."""
    try:
        return task.observation_for(policy)
    except ValueError as error:
        raise ValueError(f"{name} cannot play {task.name}: {error}") from None


def overruled_options(observation: Mapping[str, Any], task: AnyTask) -> list[str]:
    """The view that the user asked for, as `name=value`, where this observation differs from it."""
    asked = {name: task.given.get(name) for name in ("obs_type", "view_radius", "lookahead")}
    return [
        f"{name}={value}"
        for name, value in asked.items()
        if value is not None and observation.get(name) != value
    ]


def check_view(policies: Mapping[str, Policy], task: AnyTask) -> None:
    """Refuse a view that a policy overrules, unless it is there for one that declares none."""
    if all(policy.observation_options or policy.any_dtype for policy in policies.values()):
        for name, policy in policies.items():
            own = observation_of(policy, task, name)
            if policy.observation_options and (overruled := overruled_options(own, task)):
                raise ValueError(
                    f"{name} cannot play with {', '.join(overruled)}, since it needs the "
                    f"observation {dict(policy.observation_options)}: leave the option out"
                )


def play(
    policy: Policy,
    task: AnyTask,
    *,
    stochastic: bool = False,
    batch_size: int | None = None,
    engine: str = "compiled",
    wrapper: Callable[[Any], Any] | None = None,
    env_wrapper: Callable[[Any], Any] | None = None,
    advance: Callable[[int], None] = lambda finished: None,
) -> Episodes:
    """Every episode of the task. `engine="model"` plays them on the single environment."""
    check.choice("engine", engine, ENGINES)
    with seeded_globals(task.seed):
        observation = observation_of(policy, task)
        if policy.any_dtype and task.has_answer_key and not (wrapper or env_wrapper):
            observation["dtype"] = "int8"
        batch = _batch(task, observation, batch_size, engine, env_wrapper)
        venv: Any = None
        if wrapper is not None:
            from crossing_training.scoring.wrapped import wrap

            venv, policy = wrap(batch, wrapper, policy)
        observations = batch.observations if venv is None else venv.reset()
        ended = np.zeros(batch.slots, np.bool_)
        player = _Player(policy, batch, stochastic)
        while batch.finished < task.episodes:
            actions = player.choose(observations, ended)
            if venv is None:
                ended, observations = batch.step(actions)[1], batch.observations
            else:
                observations, _, ended, _ = venv.step(actions)
            advance(batch.finished)
    batch.episodes.seconds_per_decision = player.seconds / player.decisions
    return batch.episodes


def _batch(
    task: AnyTask, observation: dict[str, Any], size: int | None, engine: str, env_wrapper: Any
) -> EpisodeBatch:
    def slots(usual: int) -> int:
        return min(usual if size is None else check.integer("batch_size", size, 1), task.episodes)

    if not isinstance(task, Task):
        make = partial(task.environment, observation)
        return EpisodeBatch(task, single_environments(make, slots(_SINGLE_SLOTS), env_wrapper))
    settings = task.settings_for(observation)
    most = max(16, _OBSERVATION_BYTES // math.prod(settings.encoder.space().shape or ()))
    envs: Any
    if engine == "model" or env_wrapper:
        single = partial(task.environment, observation, engine)
        envs = single_environments(single, slots(min(most, _SINGLE_SLOTS)), env_wrapper)
    else:
        most = min(most, _SLOTS_WITH_TABLES if settings.dynamics.slip and task.split else _SLOTS)
        envs = CrossingVectorEnv(
            slots(most), autoreset_mode=AutoresetMode.DISABLED, _parsed=settings
        )
    return GradedBatch(task, envs, wrapped=env_wrapper is not None)


class _Player:
    """Times a policy's moves on a batch, and finds the level on which it fails."""

    def __init__(self, policy: Policy, batch: EpisodeBatch, stochastic: bool) -> None:
        self._memoryless, self._batch = policy.memoryless, batch
        self.seconds, self.decisions = 0.0, 0
        try:
            self._stepper = Stepper(policy, batch, batch.task.seed, stochastic=stochastic)
        except FAULTS as error:
            raise PolicyError(f"before level {batch.level_of(0)}: {cause_of(error)}") from error

    def choose(self, observations: Any, ended: Any) -> Any:
        batch = self._batch
        # A policy with memory keeps it by row, so it is always shown every row.
        narrow = self._memoryless and not batch.live.all()
        rows = np.flatnonzero(batch.live) if narrow else slice(None)
        # An idle slot waits on the start row. Walking up, it would crash and rebuild its level.
        actions = np.full(batch.slots, Action.DOWN, np.int64)
        began = time.perf_counter()
        try:
            actions[rows] = self._ask(observations, ended, rows)
        except FAULTS as error:
            level = batch.level_of(self._culprit(error, observations, ended))
            raise PolicyError(f"on level {level}: {cause_of(error)}") from error
        self.seconds += time.perf_counter() - began
        self.decisions += len(batch.rows)
        return actions

    def _ask(self, observations: Any, ended: Any, rows: Any) -> Any:
        batch = self._batch
        batch.rows = np.arange(batch.slots)[rows]
        return self._stepper.actions(observations[rows], batch.action_masks[rows], ended[rows])

    def _culprit(self, error: BaseException, observations: Any, ended: Any) -> int:
        rows = self._batch.rows
        if isinstance(error, RowError):
            return int(rows[error.row])
        for row in rows:
            self._stepper.restart()
            try:
                self._ask(observations, ended, [row])
            except FAULTS:
                return int(row)
        return int(rows[0])


def cause_of(error: BaseException) -> str:
    """What a policy raised, on one line."""
    text = str(error) if isinstance(error, RowError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
