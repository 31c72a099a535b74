"""What every policy offers."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from crossing_env.observations import OBSERVATION_OPTIONS

Actions = NDArray[np.int64]

DIVERGED = "its weights or outputs are not all finite numbers: its training diverged"


class Policy:
    """The base of every policy here. A subclass writes `act`, for a batch of observations.

    It may also write `action_probabilities`, `values` and `q_values`, each of such a batch. The
    three `gives_...` properties say which it has. `seed` fixes its own randomness, `rng`.
    """

    observation_options: Mapping[str, Any] = {}
    """The environment options that it must be given. Where it is silent, any will do."""

    privileged = False
    """Whether it reads more than its observation."""

    memoryless = True
    """Whether each row of a batch is decided alone, with nothing carried between calls."""

    any_dtype = False
    """Whether it plays alike on planes of any dtype, so that scoring may give it the smallest."""

    trained_on: Mapping[str, Any] | None = None
    """For a trained policy, the environment `options` and the `gamma`, where they are known."""

    lowest_input = math.inf
    """The least value in the observations that it last learned from, where that is known."""

    action_probabilities: Callable[..., NDArray[Any]]
    values: Callable[..., NDArray[Any]]
    q_values: Callable[..., NDArray[Any]]

    _observation_shape: tuple[int, ...] | None = None
    _gamma: float | None = None
    _never_samples = False

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    @property
    def gamma(self) -> float | None:
        """The discount that its values assume. Unless it is set, it is that of `trained_on`."""
        return (self.trained_on or {}).get("gamma") if self._gamma is None else self._gamma

    @gamma.setter
    def gamma(self, gamma: float | None) -> None:
        self._gamma = gamma

    @property
    def gives_probabilities(self) -> bool:
        """Whether `action_probabilities(observations)` gives its chances, with shape (n, 4)."""
        return callable(getattr(self, "action_probabilities", None))

    @property
    def gives_values(self) -> bool:
        """Whether `values(observations)` gives its estimate of each state's value."""
        return callable(getattr(self, "values", None))

    @property
    def gives_q_values(self) -> bool:
        """Whether `q_values(observations)` gives its value of each action, with shape (n, 4)."""
        return callable(getattr(self, "q_values", None))

    def sampling(self, stochastic: bool) -> "Policy":
        """The policy whose probabilities are those of sampled play, or of greedy play."""
        return self

    @property
    def needs_wrapper(self) -> bool:
        """Whether it learned from normalised planes, and lacks the statistics to make them."""
        return self.lowest_input < 0

    def on_normalised(self) -> "Policy":
        """The policy to give observations that its `VecNormalize` has already been applied to."""
        return self

    def check_unwrapped(self, space: Any = None, name: str = "this network") -> None:
        """Raise ValueError if it learned from values below any in this space, or in planes."""
        if self.lowest_input < np.nan_to_num(np.min(getattr(space, "low", 0))):
            raise ValueError(
                f"{name} learned from normalised observations, and its statistics are not saved "
                "with it: load it with env=VecNormalize.load(file, venv), or give the benchmark "
                "that wrapper with --wrapper (wrapper=)"
            )

    def seed(self, seed: int | None) -> None:
        """Restart its own randomness."""
        self.rng = np.random.default_rng(seed)

    def bind(self, env: Any) -> None:
        """Tell it the environment or batch that it will play. Raises ValueError if it cannot."""
        space = getattr(env, "single_observation_space", None)
        space = getattr(env, "observation_space", None) if space is None else space
        self._observation_shape = getattr(space, "shape", None)

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each observation in a batch."""
        raise NotImplementedError

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Actions, Any]:
        """(action, state) for one observation, or (actions, state) for a batch, as in SB3."""
        observations, single = self._as_batch(observation)
        actions = self.act(observations)
        return (actions.reshape(()) if single else actions), None

    def _as_batch(self, observation: Any) -> tuple[NDArray[Any], bool]:
        """The observation with a batch axis, and whether it came without one."""
        array, declared = np.asarray(observation), self.observation_options.get("obs_type")
        if self._observation_shape in (array.shape, array.shape[1:]):
            single = array.shape == self._observation_shape
        elif array.ndim == 1 and declared is None:
            # Wide integers are a batch of `state` numbers, and anything else is flat planes.
            single = array.dtype.kind not in "iu" or array.dtype.itemsize == 1
        else:
            single = array.ndim in (0, 3) or (array.ndim == 1 and declared != "state")
        return (array[None] if single else array), single


def marked(name: str, privileged: bool, *marks: str) -> str:
    """A policy's name, with what a reader must know of it in brackets."""
    words = ", ".join(("privileged", *marks) if privileged else marks)
    return f"{name} ({words})" if words else name


def sample(probabilities: NDArray[Any], rng: np.random.Generator) -> Actions:
    """An action drawn from each row of (n, 4) weights."""
    totals = np.cumsum(probabilities, axis=1)
    draws = rng.random((len(totals), 1)) * totals[:, -1:]
    return np.asarray(np.minimum((draws >= totals).sum(axis=1), 3), np.int64)


def parameters_of(function: Callable[..., Any]) -> set[str]:
    """The names of a function's parameters, with `**` if it takes any keyword or will not say."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {"**"}
    return {
        "**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        for parameter in parameters
    }


def takes_masks(function: Callable[..., Any]) -> bool:
    """Whether a function has an `action_masks` parameter."""
    return "action_masks" in parameters_of(function)


def ask(env: Any, method: str) -> Any:
    """A method's result for each environment in a single one, or in any kind of batch."""
    if isinstance(env, gymnasium.Env):
        return [getattr(env.unwrapped, method)()]
    batch = getattr(env, "unwrapped", env)
    if hasattr(type(batch), method):
        return getattr(batch, method)()
    return batch.call(method) if hasattr(batch, "call") else batch.env_method(method)


def options_of(env: Any) -> dict[str, Any]:
    """The options of a single environment, or of any kind of batch."""
    inner = getattr(env, "unwrapped", env)
    options = inner.options if hasattr(type(inner), "options") else inner.get_attr("options")[0]
    return dict(options)


def observation_part(options: Mapping[str, Any]) -> dict[str, Any]:
    """The observation options among an environment's."""
    return {name: options[name] for name in OBSERVATION_OPTIONS if name in options}
