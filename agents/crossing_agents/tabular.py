"""Value iteration, Q-learning and SARSA, written to be read. They need `obs_type="state"`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossing_agents.policy import DIVERGED, Actions, Policy, options_of
from crossing_env import Level
from crossing_env._support import validation as check
from crossing_env.levels.numbering import state_count
from crossing_env.settings import Settings


class TabularPolicy(Policy):
    """Acts greedily on a table of action values. It records its level and refuses any other.

    Args:
        level: The level whose states it numbers.
        q: The action values, with shape (states, 4).
        gamma: The discount that they assume, if it is known.
    """

    def __init__(self, level: Level, q: ArrayLike, gamma: float | None = None) -> None:
        super().__init__()
        self.level, self.gamma = level, gamma
        self.q = np.array(q, np.float64)
        """The action values, with shape (states, 4)."""
        self.observation_options = {"obs_type": "state"}
        if self.q.shape != (state_count(level), 4):
            raise ValueError(f"q must have shape ({state_count(level)}, 4), not {self.q.shape}")

        if np.isnan(self.q).any():
            raise ValueError(f"q holds NaN, so {DIVERGED}")

    def bind(self, env: Any) -> None:
        """Refuse an environment that does not play this policy's level."""
        check_same_level(env, self.level)

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each state number in a batch."""
        states = np.asarray(observations)
        if states.ndim != 1 or states.min() < 0 or states.max() >= len(self.q):
            raise ValueError(f"a tabular policy needs state numbers from 0 to {len(self.q) - 1}")
        return np.asarray(self.q[states].argmax(axis=1), np.int64)

    def action_probabilities(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The chance of each action, with shape (n, 4)."""
        return np.eye(4)[self.act(observations)]

    def q_values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The table's row for each state number in a batch."""
        return np.asarray(self.q[observations])


def check_same_level(env: Any, level: Level | None) -> None:
    """Raise ValueError unless the environment numbers the states of this very level."""
    options = options_of(env)
    if options["obs_type"] != "state":
        raise ValueError('this policy needs obs_type="state"')
    if Settings.parse(options).playlist.only_level != level:
        raise ValueError("this policy sees state numbers, and learned them on another level")


def value_iteration(
    env: gymnasium.Env[Any, Any],
    gamma: float = 0.95,
    tolerance: float = 1e-12,
    sweeps: int = 10_000,
) -> TabularPolicy:
    """Plan with the model `P`: back every state up until no value changes.

    >>> env = gymnasium.make("crossing_env:Crossing/Tabular-v0")
    >>> policy = value_iteration(env)
    >>> bool(np.allclose(policy.q, env.unwrapped.table.q_values(0.95)))
    True

    Args:
        env: An environment with `obs_type="state"`.
        gamma: The discount.
        tolerance: The largest change in a sweep that counts as none.
        sweeps: After this many without settling, it raises ValueError.
    """
    table = _table_of(env, gamma=gamma)
    q = [[0.0] * table.nA for _ in range(table.nS)]
    values = [0.0] * table.nS
    for _ in range(sweeps):
        largest_change = 0.0
        for state, by_action in table.P.items():
            for action, outcomes in by_action.items():
                q[state][action] = sum(
                    chance * (reward + (0 if terminated else gamma * values[next_state]))
                    for chance, next_state, reward, terminated in outcomes
                )
            largest_change = max(largest_change, abs(max(q[state]) - values[state]))
            values[state] = max(q[state])
        if largest_change <= tolerance:
            return TabularPolicy(table.level, q, gamma)
    raise ValueError(f"values did not settle in {sweeps:,} sweeps: try a lower gamma")


def q_learning(
    env: gymnasium.Env[Any, Any],
    episodes: int = 3000,
    *,
    gamma: float = 0.95,
    learning_rate: float = 0.5,
    epsilon: float = 0.1,
    initial_value: float = 1.0,
    seed: int = 0,
) -> TabularPolicy:
    """Learn off-policy: move each value toward the reward plus the *best* next value.

    Args:
        env: An environment with `obs_type="state"`.
        episodes: How many to learn from.
        gamma: The discount.
        learning_rate: The share of each error that is corrected.
        epsilon: The chance of a random move.
        initial_value: Every value at first. One above the true values makes it try every move.
        seed: Fixes its exploring and the slips.
    """
    table = _table_of(env, gamma=gamma, learning_rate=learning_rate, epsilon=epsilon)
    q, rng = _blank_values(table, initial_value), np.random.default_rng(seed)
    for episode in range(check.integer("episodes", episodes, 0)):
        state, _ = env.reset(seed=seed if episode == 0 else None)
        terminated = truncated = False
        while not (terminated or truncated):
            action = _epsilon_greedy(q[state], epsilon, rng)
            next_state, reward, terminated, truncated, _ = env.step(action)
            # A time-out is no ending of the game, so its next state still counts.
            target = float(reward) + (0 if terminated else gamma * q[next_state].max())
            q[state, action] += learning_rate * (target - q[state, action])
            state = next_state
    return TabularPolicy(table.level, q, gamma)


def sarsa(
    env: gymnasium.Env[Any, Any],
    episodes: int = 3000,
    *,
    gamma: float = 0.95,
    learning_rate: float = 0.2,
    epsilon: float = 0.1,
    initial_value: float = 1.0,
    seed: int = 0,
) -> TabularPolicy:
    """Learn on-policy: move each value toward the reward plus that of the move *really* made next.

    It learns the worth of its own exploring, so `epsilon` falls to 0 over the `episodes`. `env`,
    `gamma`, `learning_rate`, `initial_value` and `seed` are as for `q_learning`.
    """
    table = _table_of(env, gamma=gamma, learning_rate=learning_rate, epsilon=epsilon)
    q, rng = _blank_values(table, initial_value), np.random.default_rng(seed)
    for episode in range(check.integer("episodes", episodes, 0)):
        exploring = epsilon * (1 - episode / episodes)
        state, _ = env.reset(seed=seed if episode == 0 else None)
        action = _epsilon_greedy(q[state], exploring, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_action = _epsilon_greedy(q[next_state], exploring, rng)
            target = float(reward) + (0 if terminated else gamma * q[next_state, next_action])
            q[state, action] += learning_rate * (target - q[state, action])
            state, action = next_state, next_action
    return TabularPolicy(table.level, q, gamma)


def _epsilon_greedy(values: NDArray[np.float64], epsilon: float, rng: np.random.Generator) -> int:
    choices = (
        range(len(values)) if rng.random() < epsilon else np.flatnonzero(values == values.max())
    )
    return int(choices[int(rng.random() * len(choices))])


def _blank_values(table: Any, value: float) -> NDArray[np.float64]:
    return np.full((table.nS, table.nA), check.number("initial_value", value, -np.inf, np.inf))


def _table_of(env: Any, **fractions: float) -> Any:
    for name, value in fractions.items():
        check.number(name, value, 0, 1)
    if not hasattr(env.unwrapped, "table"):
        raise ValueError('tabular learning needs one level and obs_type="state"')
    return env.unwrapped.table
