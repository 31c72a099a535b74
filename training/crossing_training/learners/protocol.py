"""From a learner's name to the learner, and from a learner to its policies."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.names import imported, load_policy
from crossing_agents.policy import Policy

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_training.learners.tabular import learn_table

Learner = Callable[[str, int, float, int], Any]
"""Takes (env_id, steps, gamma, seed). Returns a policy, or yields (steps_done, policy) pairs."""

BUILT_IN = ("pqn", *ALGORITHMS, "q-learning")
"""The learners that have a name."""

_ARGUMENTS = ("env_id", "steps", "gamma", "seed")
_SIGNATURE = "def learn(env_id: str, steps: int, gamma: float, seed: int)"


def load_learner(learner: str | os.PathLike[str] | Learner) -> Learner:
    """The learner for a built-in name, `file.py:name`, `module:name` or a callable.

    Raises ValueError if there is none, or if it does not take a learner's four arguments.
    """
    if not isinstance(learner, str | os.PathLike):
        return _checked(learner, learner_name(learner))
    name = os.fspath(learner)
    word = name.strip().lower()
    if word == "q-learning":
        return learn_table
    if word in BUILT_IN:
        require_extra("train", f"the learner {word}")
        if word == "pqn":
            from crossing_training.learners.pqn import learn

            return learn
        from crossing_training.learners.sb3.learner import learn_sb3

        return partial(learn_sb3, word)
    if name.endswith(".py"):
        raise ValueError(f"name the learner inside the file too, as in {name}:learn")
    if ":" not in name:
        raise ValueError(check.unknown("learner", name, [*BUILT_IN, "file.py:name", "module:name"]))
    return _checked(imported(name), name)


def with_settings(learner: Learner, settings: Mapping[str, Any], name: str) -> Learner:
    """The learner with these keyword arguments. Raises ValueError if it does not take them."""
    try:
        inspect.signature(learner).bind(*_ARGUMENTS, **settings)
    except TypeError as error:
        raise ValueError(f"{name} cannot take these settings: {error}") from None
    return partial(learner, **settings) if settings else learner


def learner_name(learner: Any) -> str:
    """What to call a learner in a report."""
    if isinstance(learner, str | os.PathLike):
        return os.fspath(learner)
    if isinstance(learner, partial):
        return learner_name(learner.func)
    return str(getattr(learner, "__name__", type(learner).__name__))


def checkpoints(
    learner: Learner, env_id: str, steps: int, gamma: float, seed: int
) -> Iterator[tuple[int, Policy]]:
    """Run a learner, and yield (steps done, policy) at least once. The last policy is its result.

    A learner that returns its policy is taken to have used `steps`. Training goes on in the same
    object, so use each policy before asking for the next. Raises ValueError if the learner gives no
    policy. What the learner itself raises passes through.
    """
    result = learner(f"crossing_env:{env_id.removeprefix('crossing_env:')}", steps, gamma, seed)
    if not isinstance(result, Iterator):
        yield steps, _policy(result)
        return
    done = None
    for pair in result:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ValueError(f"a learner must yield (steps_done, policy), not {reprlib.repr(pair)}")
        done = check.integer("the steps_done that a learner yields", pair[0], 0)
        yield done, _policy(pair[1])
    if done is None:
        raise ValueError("the learner yielded nothing: it must yield (steps_done, policy)")


def _policy(value: Any) -> Policy:
    if value is None:
        raise ValueError("the learner returned nothing: it must return its policy")
    return load_policy(value)


def _checked(learner: Any, name: str) -> Learner:
    if not callable(learner):
        raise ValueError(f"{name} is not a function; a learner is {_SIGNATURE}")
    signature = inspect.signature(learner)
    try:
        given = signature.bind(*_ARGUMENTS).arguments
    except TypeError:
        given = None
    # The arguments go by position, so the right names in another order would silently be swapped.
    if given is None or any(given.get(argument, argument) != argument for argument in _ARGUMENTS):
        taken = ", ".join(signature.parameters)
        raise ValueError(f"{name} takes ({taken}), but a learner is {_SIGNATURE}")
    checked: Learner = learner
    return checked
