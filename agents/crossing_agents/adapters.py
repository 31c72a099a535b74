"""Users' own functions and objects, as policies."""

import copy
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crossing_agents.policy import Actions, Policy, options_of, parameters_of, takes_masks
from crossing_agents.scripted import PrivilegedPolicy
from crossing_env import CrossingEnv
from crossing_env._support import validation as check
from crossing_env.actions import checked_action
from crossing_env.observations import OBSERVATION_OPTIONS
from crossing_env.settings import Settings

Target = TypeVar("Target")

FAULTS = (Exception, SystemExit)
"""What a user's code may raise. One that calls sys.exit(0) must not pass a gate."""


def observes(**options: Any) -> Callable[[Target], Target]:
    """Declare the observation options that a function, class or object must be given.

    `obs_type` is `local` unless it is named.

    >>> @observes(view_radius=1, lookahead=1, flatten=False)
    ... def careful(observation):
    ...     return 2 if observation[2, 2, 1] else 0  # left if the cell ahead will be hit
    """
    check.known_keys("observation option", options, OBSERVATION_OPTIONS)

    def declare(target: Target) -> Target:
        target.observation_options = {"obs_type": "local", **options}  # type: ignore[attr-defined]
        return target

    return declare


def planner(function: Target) -> Target:
    """Mark a function that is handed a private copy of the environment, not an observation.

    It may step the copy as it likes. The copy's slips are not those of the real game.

    >>> @planner
    ... def greedy(env):
    ...     return int(env.q_values().argmax())
    """
    function.is_planner = True  # type: ignore[attr-defined]
    return function


class RowError(Exception):
    """A policy failed on one row of a batch. The cause is chained."""

    def __init__(self, row: int, cause: BaseException) -> None:
        super().__init__(f"{type(cause).__name__}: {cause}")
        self.row = row


def _each(function: Callable[[Any], Any], arguments: Any) -> Actions:
    actions: list[int] = []
    try:
        actions.extend(checked_action(function(argument)) for argument in arguments)
    except FAULTS as error:
        raise RowError(len(actions), error) from error
    return np.array(actions, np.int64)


def _take_over(policy: Policy, source: Any) -> None:
    """Give a policy what a user's function or object declares."""
    policy.observation_options = getattr(source, "observation_options", {})
    if isinstance(gamma := getattr(source, "gamma", None), int | float):
        policy.gamma = gamma
    for name in ("action_probabilities", "values", "q_values"):
        if callable(getattr(source, name, None)):
            setattr(policy, name, getattr(source, name))


class FunctionPolicy(Policy):
    """A function of one observation."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self._function = function
        _take_over(self, function)

    def act(self, observations: NDArray[Any]) -> Actions:
        rows = observations.tolist() if observations.ndim == 1 else observations
        return _each(self._function, rows)


class PlannerPolicy(PrivilegedPolicy):
    """A function of a private copy of the single environment."""

    def __init__(self, function: Callable[[CrossingEnv], Any]) -> None:
        super().__init__()
        self._function = function
        self.observation_options = getattr(function, "observation_options", {})

    def bind(self, env: Any) -> None:
        super().bind(env)
        self._blank = CrossingEnv(_parsed=Settings.parse(options_of(env)))

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each environment."""
        return _each(self._plan, self._ask("get_state", len(observations)))

    def _plan(self, state: Any) -> Any:
        env = copy.deepcopy(self._blank)
        env.set_state(replace(state, rng=(int(self.rng.integers(2**63)), 0, 0)))
        return self._function(env)


class ObjectPolicy(Policy):
    """Anything with SB3's `predict`, or with d3rlpy's, which maps a batch to its actions.

    Its own `seed` and `bind` are called, if it has them.
    """

    memoryless = False  # For a pickle that has no attribute of its own.

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self.memoryless = getattr(inner, "memoryless", False) is True
        _take_over(self, inner)
        self.privileged = hasattr(inner, "bind") or bool(getattr(inner, "privileged", False))
        self._takes_masks = takes_masks(inner.predict)
        self._takes_state = bool(parameters_of(inner.predict) & {"state", "**"})

    def seed(self, seed: int | None) -> None:
        """Restart its own randomness."""
        if callable(getattr(self._inner, "seed", None)):
            self._inner.seed(seed)

    def bind(self, env: Any) -> None:
        super().bind(env)
        if hasattr(self._inner, "bind"):
            self._inner.bind(env)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Actions, Any]:
        """What the object predicts. It gets the masks if it takes them."""
        masks = {"action_masks": action_masks} if self._takes_masks else {}
        if not self._takes_state:
            observations, single = self._as_batch(observation)
            if "deterministic" in parameters_of(self._inner.predict):
                masks["deterministic"] = deterministic
            answer = self._inner.predict(observations, **masks)
            actions = np.asarray(answer[0] if isinstance(answer, tuple) else answer)
            return (actions.reshape(()) if single else actions), None
        memory = {"state": state, "episode_start": episode_start}
        result = self._inner.predict(observation, **memory, deterministic=deterministic, **masks)
        if not isinstance(result, tuple) or len(result) != 2:
            raise ValueError("predict must return a pair, (actions, state), as in SB3")
        return result


def as_policy(value: Any) -> Policy:
    """A policy from an SB3 model, an object with `predict`, a class of such, or a function."""
    if isinstance(value, type):
        try:
            value = value()
        except FAULTS as error:
            raise ValueError(
                f"cannot make a {value.__name__} with no arguments: {error}"
            ) from error
    if isinstance(value, Policy):
        return value
    if "stable_baselines3" in sys.modules:  # Else it is no SB3 model, and torch stays unloaded.
        from crossing_agents.network_policy import NetworkPolicy, is_sb3

        if is_sb3(value):
            return NetworkPolicy(value)
    if hasattr(value, "predict"):
        return ObjectPolicy(value)
    if getattr(value, "is_planner", False):
        return PlannerPolicy(value)
    if callable(value):
        return FunctionPolicy(value)
    raise ValueError(f"{type(value).__name__} is no policy: it has no predict and is no function")
