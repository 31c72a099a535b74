"""The one place that asks a policy for its moves, with its masks, memory and episode starts."""

from typing import Any

import numpy as np
from crossing_agents.adapters import RowError
from crossing_agents.policy import Actions, Policy, takes_masks

from crossing_env.actions import checked_action, checked_actions


class Stepper:
    """Seeds a policy, binds it to an environment or a batch, and carries its memory.

    The caller steps the environment. What the policy raises passes through.
    """

    def __init__(self, policy: Policy, env: Any, seed: int, *, stochastic: bool = False) -> None:
        self._policy, self._env, self._greedy = policy, env, not stochastic
        self._takes_masks = takes_masks(policy.predict)
        self.restart()
        policy.check_unwrapped(getattr(env, "observation_space", None))
        policy.seed(seed)
        policy.bind(env)

    def restart(self) -> None:
        """Drop the policy's memory. The next call begins an episode in every row."""
        self.memory: Any = None
        self._started = False

    def actions(self, observations: Any, masks: Any, ended: Any = False) -> Actions:
        """An action for each row. `ended` marks the rows that were reset since the last call."""
        actions = self._predict(observations, masks, ended)
        array = np.asarray(actions)
        if array.shape == (len(masks),) and array.dtype.kind in "iu":
            for row in np.flatnonzero((array < 0) | (array > 3))[:1]:
                raise RowError(int(row), ValueError(f"{array[row]} is not an action, 0 to 3"))
        return checked_actions(actions, len(masks))

    def action(self, observation: Any) -> int:
        """The action for the single environment. Call `restart` between its episodes."""
        # A copy, since the policy may edit what it is given.
        batch, masks = np.array(observation)[None], self._env.unwrapped.action_masks()[None]
        return checked_action(np.squeeze(self._predict(batch, masks, False)))

    def _predict(self, observations: Any, masks: Any, ended: Any) -> Any:
        starts = np.full(len(masks), not self._started) | ended
        offered = {"action_masks": np.array(masks, np.bool_)} if self._takes_masks else {}
        actions, self.memory = self._policy.predict(
            observations, self.memory, starts, self._greedy, **offered
        )
        self._started = True
        return actions
