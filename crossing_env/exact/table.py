"""A level as a finite Markov decision process."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossing_env._support import validation as check
from crossing_env.exact.values import optimal_q, tabulate
from crossing_env.kernels import layout, tables
from crossing_env.kernels.packing import pack_levels
from crossing_env.kernels.tables import Floats
from crossing_env.levels import Level
from crossing_env.levels.numbering import state_count, state_index
from crossing_env.rewards import STEPS_PER_ROW, RewardsLike, parse_rewards

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]

_MOST_DENSE_STATES = 8192
MOST_STATE_STEPS = 10**10


@dataclass(frozen=True)
class Outcome:
    """The chances of a `win`, a `crash` and a `timeout`, and the undiscounted `expected_return`."""

    win: float
    crash: float
    timeout: float
    expected_return: float


def check_exact_within(level: Level, max_steps: int) -> int:
    """The step limit, if an exact answer within it is not too much work on this level."""
    count = state_count(level)
    name = f"max_steps for an exact answer over {count:,} states"
    return check.integer(name, max_steps, 1, MOST_STATE_STEPS // count)


class LevelTable:
    """Every state and move of one level, under some rewards and slip.

    State ((turn mod period) x (goal_row + 1) + row) x width + column is numbered as the `state`
    observation numbers it. Won and crashed states lead to themselves with reward 0.

    >>> table = LevelTable(Level.from_text("...\\nX.. +1\\n@.."), rewards="sparse")
    >>> table.state_shape, float(table.values(gamma=0.5)[table.start_state])
    ((3, 3, 3), 0.5)
    """

    nA = 4  # noqa: N815
    """The number of actions."""

    def __init__(self, level: Level, rewards: RewardsLike = "progress", slip: float = 0.0) -> None:
        if not isinstance(level, Level):
            raise ValueError(f"a table needs a Level, not {type(level).__name__}")
        self.level = level
        self.slip = check.number("slip", slip, 0, 1)
        self.nS = state_count(level)
        """The number of states."""
        self.state_shape = level.state_shape
        """(period, goal_row + 1, width)."""
        self.start_state = level.start_column
        """The state at turn 0."""
        worth = parse_rewards(rewards)
        self._step_reward = worth.per_step(level.goal_row)
        self._statuses, next_states, move_rewards = tabulate(
            pack_levels([level], solve=False), worth
        )
        self.next_states = next_states
        """`next_states[s, move]`: where a move leads when it is really made, after any slip."""
        self.move_rewards = move_rewards
        """`move_rewards[s, move]`: its reward."""
        # The kernels index with these, so nobody may edit them.
        self.next_states.flags.writeable = self.move_rewards.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.next_states.flags.writeable = self.move_rewards.flags.writeable = False

    @property
    def move_chances(self) -> Floats:
        """`move_chances[action, move]`: the chance that the action comes out as that move."""
        return (1 - self.slip) * np.eye(4) + self.slip / 4

    @property
    def terminal(self) -> NDArray[np.bool_]:
        """Which states are won or crashed."""
        return np.not_equal(self._statuses, layout.RUNNING)

    @property
    def reachable(self) -> NDArray[np.bool_]:
        """Which states some play from the start comes to."""
        marks, queue = np.zeros(self.nS, np.bool_), np.empty(self.nS, np.uint32)
        tables.mark_reachable(self.next_states, self.start_state, marks, queue)
        return marks

    @property
    def initial_state_distrib(self) -> Floats:
        """The chance of starting in each state."""
        chances = np.zeros(self.nS)
        chances[self.start_state] = 1
        return chances

    @cached_property
    def P(self) -> Transitions:  # noqa: N802
        """`P[state][action]` lists (probability, next state, reward, terminated), as toy-text does.

        Each next state appears once in a list.
        """
        terminal, chances = self.terminal.tolist(), self.move_chances.tolist()
        transitions: Transitions = {}
        rows = zip(self.next_states.tolist(), self.move_rewards.tolist(), strict=True)
        for state, (targets, rewards) in enumerate(rows):
            transitions[state], results = {}, list(zip(targets, rewards, strict=True))
            for action in range(4):
                merged: dict[tuple[int, float], float] = {}
                for chance, result in zip(chances[action], results, strict=True):
                    if chance:
                        merged[result] = merged.get(result, 0) + chance
                transitions[state][action] = [
                    (chance if len(merged) > 1 else 1.0, target, reward, terminal[target])
                    for (target, reward), chance in merged.items()
                ]
        return transitions

    def dense(self) -> tuple[Floats, Floats]:
        """`T[s, action, next]`, the transition chances, and `R[s, action]`, the mean rewards."""
        if self.nS > _MOST_DENSE_STATES:
            raise ValueError(
                f"a dense table takes {_MOST_DENSE_STATES:,} states at most, not {self.nS:,}: "
                "use next_states, move_rewards and move_chances"
            )
        transitions, every = np.zeros((self.nS, 4, self.nS)), np.arange(self.nS)
        for move in range(4):
            transitions[every, :, self.next_states[:, move]] += self.move_chances[:, move]
        return transitions, self.move_rewards @ self.move_chances.T

    def encode(self, turn: int, row: int, column: int) -> int:
        """The number of a state. The turn is taken modulo the period."""
        number: int = state_index(
            self.state_shape,
            check.integer("turn", turn, 0),
            check.integer("row", row, 0, self.level.goal_row),
            check.integer("column", column, 0, self.level.width - 1),
        )

        return number

    def decode(self, state: int) -> tuple[int, int, int]:
        """A state's (turn modulo the period, row, column)."""
        rest, column = divmod(check.integer("state", state, 0, self.nS - 1), self.level.width)
        return (*divmod(rest, self.level.goal_row + 1), column)

    def q_values(self, gamma: float = 1.0) -> Floats:
        """Q*, with shape (nS, 4) and no step limit. Raises ValueError where it is infinite."""
        arrays = (self._statuses, self.next_states, self.move_rewards)
        gamma = check.number("gamma", gamma, 0, 1)
        return optimal_q(self.state_shape, *arrays, self._step_reward, gamma, self.slip)

    def values(self, gamma: float = 1.0) -> Floats:
        """V*, with shape (nS,) and no step limit."""
        best: Floats = self.q_values(gamma).max(axis=1)
        return best

    def best_return(self, max_steps: int | None = None) -> float:
        """The best expected undiscounted return within the step limit (8 x goal_row if None)."""
        values, spare, steps = np.zeros(self.nS), np.empty(self.nS), self._step_limit(max_steps)
        tables.best_within(self.next_states, self.move_rewards, values, spare, self.slip, steps)
        return float(values[self.start_state])

    def outcome(self, probabilities: ArrayLike, max_steps: int | None = None) -> Outcome:
        """The exact outcome of a policy, given its action probabilities as (nS, 4) or (4,)."""
        policy = np.asarray(probabilities, np.float64)
        if policy.shape not in ((4,), (self.nS, 4)):
            raise ValueError(f"probabilities must have shape ({self.nS}, 4), not {policy.shape}")
        policy = np.where(self.terminal[:, None], 0.25, policy)
        totals = policy.sum(axis=1, keepdims=True)
        if not ((policy >= 0).all() and np.allclose(totals, 1, atol=1e-4)):
            raise ValueError("each state's probabilities must be at least 0 and sum to 1")
        moves, chances = policy / totals @ self.move_chances, self.initial_state_distrib
        arrays = (self._statuses, self.next_states, self.move_rewards)
        steps = self._step_limit(max_steps)
        expected = tables.spread_chances(*arrays, moves, chances, np.empty(self.nS), steps)
        running, won, crashed = np.bincount(self._statuses, chances, minlength=3).tolist()
        return Outcome(won, crashed, running, expected)

    def _step_limit(self, max_steps: int | None) -> int:
        steps = STEPS_PER_ROW * self.level.goal_row if max_steps is None else max_steps
        return check_exact_within(self.level, steps)
