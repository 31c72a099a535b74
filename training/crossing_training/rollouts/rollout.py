"""One policy playing one task. Training's validation and closing figure come from here too."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from crossing_agents.adapters import FAULTS, RowError
from crossing_agents.policy import Policy, observation_part, takes_masks

from crossing_env._support import validation as check
from crossing_env.actions import checked_actions
from crossing_env.settings import ENGINES
from crossing_training._support.seeding import seeded_globals
from crossing_training.rollouts.episode_batch import EpisodeBatch
from crossing_training.rollouts.episodes import Episodes
from crossing_training.rollouts.task import Task

_MOST_SLOTS = {"compiled": 4096, "model": 64}
_MOST_SLOTS_WITH_TABLES = 256
_OBSERVATION_BYTES = 2**22


class PolicyError(Exception):
    """A policy raised, or gave a bad action. The message names the level."""


def observation_of(policy: Policy, task: Task) -> dict[str, Any]:
    """The observation options that the policy plays this task with, defaults filled in."""
    return observation_part(task.settings_for(policy.observation_options).encoder.options)


def play(
    policy: Policy,
    task: Task,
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
    if batch_size is None:
        batch_size = _slots(policy, task, "model" if env_wrapper else engine)
    slots = check.integer("batch_size", batch_size, 1)
    batch = EpisodeBatch(task, policy.observation_options, slots, engine, env_wrapper)
    venv: Any = None
    if wrapper is not None:
        from crossing_training.rollouts.wrapped import wrap

        venv = wrap(batch, wrapper)
    observations = batch.observations if venv is None else venv.reset()
    starts = np.ones(batch.slots, np.bool_)
    with seeded_globals(task.seed):
        player = _Player(policy, batch, stochastic)
        while batch.finished < task.episodes:
            actions = player.choose(observations, starts)
            if venv is None:
                starts, observations = batch.step(actions)[1], batch.observations
            else:
                observations, _, starts, _ = venv.step(actions)
            advance(batch.finished)
    batch.episodes.seconds_per_decision = player.seconds / player.decisions
    return batch.episodes


def _slots(policy: Policy, task: Task, engine: str) -> int:
    settings = task.settings_for(policy.observation_options)
    by_memory = max(16, _OBSERVATION_BYTES // math.prod(settings.encoder.space().shape or ()))
    most = min(_MOST_SLOTS[engine], by_memory)
    return min(most, _MOST_SLOTS_WITH_TABLES) if settings.dynamics.slip and task.split else most


class _Player:
    """Asks a policy for its moves, times it, and finds the level on which it fails."""

    def __init__(self, policy: Policy, batch: EpisodeBatch, stochastic: bool) -> None:
        self._policy, self._batch, self._greedy = policy, batch, not stochastic
        self._takes_masks = takes_masks(policy.predict)
        self._memory: Any = None
        self.seconds, self.decisions = 0.0, 0
        try:
            policy.seed(batch.task.seed)
            policy.bind(batch)
        except FAULTS as error:
            raise PolicyError(f"before level {batch.level_of(0)}: {cause_of(error)}") from error

    def choose(self, observations: Any, starts: Any) -> Any:
        batch = self._batch
        # A policy with memory keeps it by row, so it is always shown every row.
        narrow = self._policy.memoryless and not batch.live.all()
        rows = np.flatnonzero(batch.live) if narrow else slice(None)
        began, actions = time.perf_counter(), np.zeros(batch.slots, np.int64)
        try:
            actions[rows], self._memory = self._ask(observations, starts, rows, self._memory)
        except FAULTS as error:
            level = batch.level_of(self._culprit(error, observations, starts))
            raise PolicyError(f"on level {level}: {cause_of(error)}") from error
        self.seconds += time.perf_counter() - began
        self.decisions += len(batch.rows)
        return actions

    def _ask(self, observations: Any, starts: Any, rows: Any, memory: Any) -> tuple[Any, Any]:
        batch = self._batch
        batch.rows = np.arange(batch.slots)[rows]
        masks = {"action_masks": batch.action_masks[rows].copy()} if self._takes_masks else {}
        actions, memory = self._policy.predict(
            observations[rows], memory, starts[rows], self._greedy, **masks
        )
        array = np.asarray(actions)
        if array.shape == batch.rows.shape and array.dtype.kind in "iu":
            for row in np.flatnonzero((array < 0) | (array > 3))[:1]:
                raise RowError(int(row), ValueError(f"{array[row]} is not an action, 0 to 3"))
        return checked_actions(actions, len(batch.rows)), memory

    def _culprit(self, error: BaseException, observations: Any, starts: Any) -> int:
        rows = self._batch.rows
        if isinstance(error, RowError):
            return int(rows[error.row])
        for row in rows:
            try:
                self._ask(observations, starts, [row], None)
            except FAULTS:
                return int(row)
        return int(rows[0])


def cause_of(error: BaseException) -> str:
    """What a policy raised, on one line."""
    text = str(error) if isinstance(error, RowError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
