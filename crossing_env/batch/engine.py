"""A batch's episodes: beginning, stepping, saving and restoring them, with arguments checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.actions import checked_actions
from crossing_env.batch.arrays import BatchArrays
from crossing_env.batch.report import Report
from crossing_env.batch.resets import own_levels, requested_numbers, seed_keys, without_placeholders
from crossing_env.batch.threads import locked
from crossing_env.kernels.packing import PackedLevels
from crossing_env.levels.state import NoEpisodeError, ResetNeededError, State, checked_state
from crossing_env.observations import Boards

_NO_ACTIONS = np.zeros(0, np.int64)
_INT64 = np.dtype(np.int64)


class Engine(BatchArrays):
    """With `autoreset`, a step after an ending is a reset."""

    def require_episodes(self) -> None:
        """Raise unless every environment has begun an episode."""
        if not self.begun:
            raise NoEpisodeError

    def seeds(self) -> list[int]:
        """The seed that would start each environment's sequence of levels again."""
        self.require_episodes()
        return [self._long_seeds.get(key, key % 2**64) for key in self.envs["key"].tolist()]

    @locked
    def reset(
        self, seeds: Any = None, numbers: Any = None, chosen: NDArray[np.bool_] | None = None
    ) -> Report:
        """Begin episodes, in all environments or the chosen ones. None keeps a seed, or draws."""
        if chosen is None:
            chosen = np.ones(self.num_envs, np.bool_)
        elif not chosen.all():
            self.require_episodes()
            seeds, numbers = (without_placeholders(given, chosen) for given in (seeds, numbers))
        seeded, keys = seed_keys(seeds, self.num_envs, self._long_seeds)
        starts, numbers = own_levels(numbers, self.num_envs, self.settings)
        requested = requested_numbers(numbers, self.num_envs, self.settings)
        self._key_at_first()
        envs, keyed, places = self.envs, np.flatnonzero(seeded & chosen), np.flatnonzero(chosen)
        envs["key"][keyed] = keys[keyed]
        envs["draws"][keyed] = envs["slips"][keyed] = 0
        envs["requested"][places] = requested[places]
        envs["due"] = chosen
        if starts := {index: state for index, state in starts.items() if chosen[index]}:
            self._set_down(list(starts), list(starts.values()))
        self.begun = True
        return self.report()

    @locked
    def restart(self, finished: NDArray[np.bool_], observations: NDArray[Any]) -> Report:
        """Begin the next episode in these environments, and update the last step's observations."""
        self.envs["due"] = finished
        if self.direct:
            return self._run(_NO_ACTIONS, observations)
        report = self._run(_NO_ACTIONS, np.empty((self.num_envs, self._cells), self._dtype))
        cells = report.observations[finished]
        boards = Boards(self.envs[finished], self.lanes[finished], self.motions, cells)
        observations[finished] = self.settings.encoder.encode_batch(boards)
        return report._replace(observations=observations)

    @locked
    def report(self) -> Report:
        """Begin the episodes that are due, and describe every environment."""
        return self.observed(self._run(_NO_ACTIONS))

    def step(self, actions: Any) -> Report:
        """Play one action in each environment. Bad actions change nothing."""
        if not self.begun:
            raise NoEpisodeError
        ready = (
            type(actions) is np.ndarray
            and actions.dtype is _INT64
            and actions.shape == (self.num_envs,)
            and actions.flags.carray
        )
        # The kernel checks the values of a ready array, for far less than NumPy would take.
        actions = actions if ready else checked_actions(actions, self.num_envs)
        if not self._autoreset and (statuses := self.envs["status"]).any():
            raise ResetNeededError(
                f"the episode of environment {np.flatnonzero(statuses)[0]} is over: "
                "reset it before the next step()"
            )
        with self.lock:
            report = self._run(actions)
            return report if self.direct else self.observed(report)

    def episode_totals(self, rows: Any) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The return and the steps so far in these environments."""
        return self.envs["episode_return"][rows], self.envs["steps"][rows]

    def levels(self) -> PackedLevels:
        """The level in play in each environment, as a view of the batch's own arrays."""
        self.require_episodes()
        return PackedLevels(self.envs["header"], self.lanes, self.motions)

    @locked
    def states(self, indices: Sequence[int], include_rng: bool = False) -> list[State]:
        """The states of these environments."""
        levels = self.levels()
        counts = ("turn", "row", "column", "steps")
        return [
            State(
                levels.level(at),
                env["number"],
                env["header"]["par"],
                **{name: env[name] for name in counts},
                rng=(env["key"], env["draws"], env["slips"]) if include_rng else None,
                rewards=self.settings.dynamics.rewards,
                slip=self.settings.dynamics.slip,
            )
            for at, env in zip(indices, self.envs[list(indices)], strict=True)
        ]

    @locked
    def restore(self, indices: Sequence[int], states: Sequence[State]) -> Report:
        """Put these environments in these states, and describe every environment."""
        if len(set(indices)) < self.num_envs:
            self.require_episodes()
        for state in states:
            self.settings.encoder.check_level(checked_state(state).level)
        self._key_at_first()
        self._set_down(indices, states)
        self.begun = True
        return self.report()

    def _set_down(self, indices: Sequence[int], states: Sequence[State]) -> None:
        self.load_levels(indices, [state.level for state in states])
        for index, state in zip(indices, states, strict=True):
            self.place(index, state)
            if state.rng is not None:
                self.envs[["key", "draws", "slips"]][index] = state.rng

    def _key_at_first(self) -> None:
        # Not when the batch is made, or its unseeded copies would all play the same levels.
        if not self.begun:
            self.envs["key"] = np.random.default_rng().integers(2**63, size=self.num_envs)
