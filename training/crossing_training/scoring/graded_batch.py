"""A batch of episodes whose every move is held against the answer key."""

from typing import Any

import numpy as np
from crossing_agents.policy import ask
from gymnasium.vector import SyncVectorEnv
from numpy.typing import NDArray

from crossing_env.exact.moves import shortest
from crossing_env.rewards import Rewards
from crossing_training.scoring.episode_batch import EpisodeBatch, Mask
from crossing_training.scoring.episodes import CRASH, TIMEOUT, WIN, WORST_KEPT, Failure, Integers
from crossing_training.scoring.task import Task

_LONGEST_REPLAY = 1024


class GradedBatch(EpisodeBatch):
    """Adds par, regret, optimal moves, blunders and the worst failures.

    A Gymnasium wrapper may change moves, steps or rewards, so `wrapped` play has no regret.
    """

    task: Task

    def __init__(self, task: Task, envs: Any, wrapped: bool) -> None:
        self._wrapped, self._every = wrapped, np.arange(envs.num_envs)
        self._optimal_moves, self._blunders = np.zeros((2, envs.num_envs), np.int64)
        moves_kept = min(task.settings.longest_episode, _LONGEST_REPLAY)
        self._actions = np.zeros((envs.num_envs, moves_kept), np.int8)
        self._worst: dict[int, list[Failure]] = {CRASH: [], TIMEOUT: []}
        super().__init__(task, envs)

    def optimal_actions(self) -> Mask:
        """The best moves in each of `rows`."""
        return self._optimal[self.rows]

    def steps_to_goal(self) -> Integers:
        """The fewest steps to the goal after each move, in each of `rows`."""
        return self._steps_to_goal[self.rows]

    def get_state(self) -> list[Any]:
        """The state of each of `rows`."""
        states = ask(self.envs, "get_state")
        return [states[row] for row in self.rows]

    def step(self, actions: Integers) -> tuple[NDArray[np.float64], Mask, NDArray[Any]]:
        """Grade the moves, and then play them."""
        chosen = self._every * 4 + actions
        self._optimal_moves += self._optimal.ravel()[chosen]
        self._blunders += self._winnable & (self._steps_to_goal.ravel()[chosen] < 0)
        self._actions[self._every, np.minimum(self._steps, self._actions.shape[1] - 1)] = actions
        return super().step(actions)

    def _deal(self, slots: Mask) -> None:
        super()._deal(slots)
        self._optimal_moves[slots] = self._blunders[slots] = 0
        self._rows_before = np.asarray(ask(self.envs, "_player_row"))
        self._steps_to_goal = np.asarray(ask(self.envs, "steps_to_goal"))
        self._optimal = shortest(self._steps_to_goal)
        self._winnable = self._optimal.view(np.uint32).ravel() != 0
        if self.task.settings.dynamics.slip:
            self._optimal = np.asarray(ask(self.envs, "optimal_actions"))

    def _reset(self, slots: Mask, **options: Any) -> None:
        numbers = self.task.numbers(self.episode_of_slot)
        if isinstance(self.envs, SyncVectorEnv):  # It gives every environment the same options.
            for slot in np.flatnonzero(slots):
                super()._reset(self._every == slot, level=numbers[slot])
        else:
            super()._reset(slots, level=numbers)

    def _score(self, slots: Integers, outcomes: Integers, info: dict[str, Any]) -> None:
        super()._score(slots, outcomes, info)
        task, episodes, places = self.task, self.episodes, self.episode_of_slot[slots]
        episodes.par[places] = pars = info["par"][slots]
        episodes.optimal_moves[places] = self._optimal_moves[slots]
        episodes.blunders[places] = self._blunders[slots]
        if self._wrapped:
            return
        numbers, steps, crashed = task.numbers(places), self._steps[slots], outcomes == CRASH
        rows = np.asarray(ask(self.envs, "_player_row"))[slots]
        survived = np.where(crashed, self._rows_before[slots], rows)
        play = (task.goal_rows(numbers), steps, survived, outcomes == WIN, crashed)
        episodes.regret[places] = task.best_returns(numbers, pars) - Rewards().total(*play)
        episodes.returns[places] = task.settings.dynamics.rewards.total(*play)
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
            actions = tuple(self._actions[slot, : self._steps[slot]].tolist())
            level, seed = int(self.task.numbers(place)[0]), int(self.task.seeds(place)[0])
            worst.append(Failure(int(place[0]), level, seed, actions))
        worst[:] = sorted(worst, key=self._rank)[:WORST_KEPT]

    def _rank(self, failure: Failure) -> tuple[float, int]:
        return -self.episodes.regret[failure.episode], failure.episode
