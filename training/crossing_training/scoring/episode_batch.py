"""Dealing a task's episodes out to the slots of a batch, and keeping their score."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import ask
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.typing import NDArray

from crossing_env import CrossingEnv, CrossingVectorEnv
from crossing_env.exact.moves import shortest
from crossing_env.rewards import Rewards
from crossing_training.scoring.episodes import (
    CRASH,
    TIMEOUT,
    WIN,
    WORST_KEPT,
    Failure,
    blank_episodes,
)
from crossing_training.scoring.task import Integers, Task

_LONGEST_REPLAY = 1024


class EpisodeBatch:
    """Plays each of a task's episodes exactly once, and to its end, so no length is favoured.

    A slot that finishes takes the next episode. Once none is left it is no longer `live`, and
    replays its last level unscored. A privileged policy is bound to the batch, and sees `rows`.
    """

    def __init__(
        self,
        task: Task,
        observation: Mapping[str, Any],
        slots: int,
        engine: str,
        env_wrapper: Callable[[Any], Any] | None = None,
    ) -> None:
        self._wrapper = env_wrapper
        self.task, self.slots = task, min(slots, task.episodes)
        self.settings, manual = task.settings_for(observation), AutoresetMode.DISABLED
        self.envs: Any
        if engine == "compiled" and env_wrapper is None:
            self.envs = CrossingVectorEnv(self.slots, autoreset_mode=manual, _parsed=self.settings)
        else:
            makers = [partial(self._single, engine)] * self.slots
            self.envs = SyncVectorEnv(makers, autoreset_mode=manual)
        self.episodes = blank_episodes(task.episodes, task.longest_episode)
        self.finished = 0
        self.rows: Integers = np.arange(self.slots)
        self.live = np.ones(self.slots, np.bool_)
        self.episode_of_slot = np.arange(self.slots)
        self.observations: NDArray[Any] = self.envs.reset()[0]
        self.action_masks = np.zeros((self.slots, 4), np.bool_)
        self._dealt = self.slots
        self._every = np.arange(self.slots)
        # Steps, optimal moves, rejected moves and blunders.
        self._tallies = np.zeros((4, self.slots), np.int64)
        self._returns = np.zeros(self.slots)
        self._actions = np.zeros((self.slots, min(task.longest_episode, _LONGEST_REPLAY)), np.int8)
        self._worst: dict[int, list[Failure]] = {CRASH: [], TIMEOUT: []}
        self._deal(self.live)

    @property
    def options(self) -> dict[str, Any]:
        """The options that the policy plays under."""
        return self.settings.as_keywords()

    def optimal_actions(self) -> NDArray[np.bool_]:
        """The best moves in each of `rows`."""
        return self._optimal[self.rows]

    def steps_to_goal(self) -> Integers:
        """The fewest steps to the goal after each move, in each of `rows`."""
        return self._steps_to_goal[self.rows]

    def get_state(self) -> list[Any]:
        """The state of each of `rows`."""
        states = ask(self.envs, "get_state")
        return [states[row] for row in self.rows]

    def level_of(self, slot: int) -> int:
        """The number of the level in a slot."""
        return int(self.task.numbers(self.episode_of_slot)[slot])

    def step(
        self, actions: Integers
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[Any]]:
        """Play a move in every slot. Returns the rewards, the endings and the last observations."""
        steps, optimal, rejected, blunders = self._tallies
        chosen = self._every * 4 + actions
        optimal += self._optimal.ravel()[chosen]
        blunders += self._winnable & (self._steps_to_goal.ravel()[chosen] < 0)
        self._actions[self._every, np.minimum(steps, self._actions.shape[1] - 1)] = actions
        last, rewards, terminated, truncated, info = self.envs.step(actions)
        steps += 1
        rejected += info["rejected"]
        self._returns += rewards
        ended = terminated | truncated
        self.observations, self.action_masks = last, info["action_mask"].astype(np.bool_)
        if len(scored := np.flatnonzero(ended & self.live)):
            lost = np.where(truncated[scored], TIMEOUT, CRASH)
            self._score(
                scored, np.where(info["is_success"][scored], WIN, lost), info["par"][scored]
            )
            fresh = scored[: self.task.episodes - self._dealt]
            self.episode_of_slot[fresh] = self._dealt + np.arange(len(fresh))
            self.live[scored[len(fresh) :]] = False
            self._dealt += len(fresh)
        self._deal(ended)
        return rewards, ended, last

    def _single(self, engine: str) -> gymnasium.Env[Any, Any]:
        env = CrossingEnv(_parsed=replace(self.settings, engine=engine))
        try:
            wrapped = env if self._wrapper is None else self._wrapper(env)
        except (AssertionError, TypeError) as error:
            raise ValueError(f"env_wrapper must take one Gymnasium environment: {error}") from error
        if not isinstance(wrapped, gymnasium.Env) or wrapped.action_space != env.action_space:
            raise ValueError(
                "env_wrapper must return a Gymnasium environment with the four actions"
            )
        return wrapped

    def _deal(self, slots: NDArray[np.bool_]) -> None:
        seeds, numbers = (
            self.task.seeds(self.episode_of_slot),
            self.task.numbers(self.episode_of_slot),
        )
        if isinstance(self.envs, SyncVectorEnv):  # It gives every environment the same options.
            resets = [
                (self._every == slot, seeds.tolist(), numbers[slot])
                for slot in np.flatnonzero(slots)
            ]
        else:
            resets = [(slots, seeds, numbers)] if slots.any() else []
        for mask, seed, level in resets:
            options = {"level": level, "reset_mask": mask}
            self.observations, info = self.envs.reset(seed=seed, options=options)
            self.action_masks[mask] = info["action_mask"][mask]
        self._tallies *= ~slots
        self._returns[slots] = 0
        self._rows_before = np.asarray(ask(self.envs, "_player_row"))
        self._steps_to_goal = np.asarray(ask(self.envs, "steps_to_goal"))
        self._optimal = shortest(self._steps_to_goal)
        self._winnable = self._optimal.view(np.uint32).ravel() != 0
        if self.task.settings.dynamics.slip:
            self._optimal = np.asarray(ask(self.envs, "optimal_actions"))

    def _score(self, slots: Integers, outcomes: Integers, pars: Integers) -> None:
        task, episodes, places = self.task, self.episodes, self.episode_of_slot[slots]
        numbers, won, steps = task.numbers(places), outcomes == WIN, self._tallies[0, slots]
        crashed, rows = outcomes == CRASH, np.asarray(ask(self.envs, "_player_row"))[slots]
        survived = np.where(crashed, self._rows_before[slots], rows)
        play = (task.goal_rows(numbers), steps, survived, won, crashed)
        regret = task.best_returns(numbers, pars) - Rewards().total(*play)
        episodes.level[places], episodes.par[places] = numbers, pars
        episodes.outcome[places], episodes.regret[places] = outcomes, regret
        episodes.returns[places] = task.settings.dynamics.rewards.total(*play)
        counters = (
            episodes.steps,
            episodes.optimal_moves,
            episodes.rejected_moves,
            episodes.blunders,
        )
        for counter, tally in zip(counters, self._tallies, strict=True):
            counter[places] = tally[slots]
        self.finished += len(slots)
        if self._wrapper is not None:  # It may have changed moves, steps or rewards.
            episodes.regret[places], episodes.returns[places] = np.nan, self._returns[slots]
            return
        replayable = (pars > 0) & (steps <= _LONGEST_REPLAY)
        for kind, worst in self._worst.items():
            self._keep_worst(worst, slots[replayable & (outcomes == kind)])
        episodes.worst = sorted([*self._worst[CRASH], *self._worst[TIMEOUT]], key=self._rank)

    def _keep_worst(self, worst: list[Failure], slots: Integers) -> None:
        regret = self.episodes.regret
        if len(worst) == WORST_KEPT:
            slots = slots[regret[self.episode_of_slot[slots]] >= regret[worst[-1].episode]]
        if not len(slots):
            return
        places = self.episode_of_slot[slots]
        for index in np.lexsort((places, -regret[places]))[:WORST_KEPT]:
            slot, place = slots[index], places[index : index + 1]
            actions = tuple(self._actions[slot, : self._tallies[0, slot]].tolist())
            level, seed = int(self.task.numbers(place)[0]), int(self.task.seeds(place)[0])
            worst.append(Failure(int(place[0]), level, seed, actions))
        worst[:] = sorted(worst, key=self._rank)[:WORST_KEPT]

    def _rank(self, failure: Failure) -> tuple[float, int]:
        return -self.episodes.regret[failure.episode], failure.episode
