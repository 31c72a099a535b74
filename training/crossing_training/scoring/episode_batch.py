"""Dealing a task's episodes out to the slots of a batch, and keeping their score."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import options_of
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.typing import NDArray

from crossing_training.scoring.episodes import CRASH, TIMEOUT, WIN, Integers, blank_episodes
from crossing_training.scoring.task import AnyTask

Mask = NDArray[np.bool_]


def single_environments(
    make: Callable[[], gymnasium.Env[Any, Any]], count: int, wrapper: Callable[[Any], Any] | None
) -> SyncVectorEnv:
    """A batch of single environments, each inside the user's Gymnasium wrapper."""

    def wrapped() -> gymnasium.Env[Any, Any]:
        env = make()
        try:
            outer = env if wrapper is None else wrapper(env)
        except (AssertionError, TypeError) as error:
            raise ValueError(f"env_wrapper must take one Gymnasium environment: {error}") from error
        if not isinstance(outer, gymnasium.Env) or outer.action_space != env.action_space:
            raise ValueError(
                "env_wrapper must return a Gymnasium environment with the four actions"
            )
        return outer

    return SyncVectorEnv([wrapped] * count, autoreset_mode=AutoresetMode.DISABLED)


class EpisodeBatch:
    """Plays each of a task's episodes exactly once, and to its end, so no length is favoured.

    A slot that finishes takes the next episode. Once none is left it is no longer `live`, and
    replays its last level unscored. A policy is bound to the batch, and is asked about `rows`.
    """

    def __init__(self, task: AnyTask, envs: Any) -> None:
        self.task, self.envs, self.slots = task, envs, envs.num_envs
        self.observation_space = envs.single_observation_space
        self.episodes = blank_episodes(task.episodes)
        self.finished = 0
        self.rows: Integers = np.arange(self.slots)
        self.live = np.ones(self.slots, np.bool_)
        self.episode_of_slot = np.arange(self.slots)
        self.observations: NDArray[Any] = envs.reset()[0]
        self.action_masks = np.zeros((self.slots, 4), np.bool_)
        self._dealt = self.slots
        self._steps, self._rejected = np.zeros((2, self.slots), np.int64)
        self._returns = np.zeros(self.slots)
        self._deal(self.live)

    @property
    def options(self) -> dict[str, Any]:
        """The options that the policy plays under."""
        return options_of(self.envs)

    def level_of(self, slot: int) -> int:
        """The number of the level in a slot."""
        return int(self.task.numbers(self.episode_of_slot)[slot])

    def step(self, actions: Integers) -> tuple[NDArray[np.float64], Mask, NDArray[Any]]:
        """Play a move in every slot. Returns the rewards, the endings and the last observations."""
        last, rewards, terminated, truncated, info = self.envs.step(actions)
        self._steps += 1
        self._rejected += info["rejected"]
        self._returns += rewards
        ended = terminated | truncated
        self.observations, self.action_masks = last, info["action_mask"].astype(np.bool_)
        if len(scored := np.flatnonzero(ended & self.live)):
            lost = np.where(terminated[scored], CRASH, TIMEOUT)
            self._score(scored, np.where(info["is_success"][scored], WIN, lost), info)
            fresh = scored[: self.task.episodes - self._dealt]
            self.episode_of_slot[fresh] = self._dealt + np.arange(len(fresh))
            self.live[scored[len(fresh) :]] = False
            self._dealt += len(fresh)
        self._deal(ended)
        return rewards, ended, last

    def _deal(self, slots: Mask) -> None:
        if slots.any():
            self._reset(slots)
        self._steps[slots] = self._rejected[slots] = self._returns[slots] = 0

    def _reset(self, slots: Mask, **options: Any) -> None:
        seeds = self.task.seeds(self.episode_of_slot)
        seed = seeds.tolist() if isinstance(self.envs, SyncVectorEnv) else seeds
        self.observations, info = self.envs.reset(
            seed=seed, options={**options, "reset_mask": slots}
        )
        self.action_masks[slots] = info["action_mask"][slots]

    def _score(self, slots: Integers, outcomes: Integers, info: dict[str, Any]) -> None:
        episodes, places = self.episodes, self.episode_of_slot[slots]
        episodes.level[places], episodes.outcome[places] = self.task.numbers(places), outcomes
        episodes.steps[places] = self._steps[slots]
        episodes.rejected_moves[places] = self._rejected[slots]
        episodes.returns[places] = self._returns[slots]
        episodes.par[places], episodes.regret[places] = -1, np.nan
        self.finished += len(slots)
