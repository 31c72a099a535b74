"""The policies that frame every result: chance, no thought, and the answer key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_agents.policy import Actions, Policy, ask


class RandomPolicy(Policy):
    """Uniform over the four actions, even when asked to be deterministic."""

    any_dtype = True

    def act(self, observations: NDArray[Any]) -> Actions:
        return self.rng.integers(4, size=len(observations))

    def action_probabilities(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The chance of each action, with shape (n, 4)."""
        return np.full((len(observations), 4), 0.25)


class ForwardPolicy(Policy):
    """Always up."""

    any_dtype = True

    def act(self, observations: NDArray[Any]) -> Actions:
        return np.zeros(len(observations), np.int64)

    def action_probabilities(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The chance of each action, with shape (n, 4)."""
        return np.eye(4)[self.act(observations)]


class PrivilegedPolicy(Policy):
    """A policy that reads the environment itself, and so must be bound to it."""

    privileged = True

    def __init__(self, env: Any = None, seed: int | None = None) -> None:
        super().__init__(seed)
        self._env = None
        if env is not None:
            self.bind(env)

    def bind(self, env: Any) -> None:
        super().bind(env)
        self._env = env

    def _ask(self, method: str, count: int) -> Any:
        if self._env is None:
            raise ValueError("this policy reads the environment: call policy.bind(env) first")
        rows = ask(self._env, method)
        if len(rows) != count:
            raise ValueError(
                f"it is bound to {len(rows)} environments, but got {count} observations"
            )
        return rows


class OraclePolicy(PrivilegedPolicy):
    """The first optimal move, or UP where there is none. Give it the environment that it plays."""

    any_dtype = True

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each environment."""
        best = self._ask("optimal_actions", len(observations))
        return np.asarray(np.argmax(best, axis=1), np.int64)
