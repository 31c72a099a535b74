"""From a learner's name to the learner, and from a learner to its policies."""

import inspect
import os
import pkgutil
import reprlib
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.blueprints import WITH_NETWORKS
from crossing_agents.names import imported, load_policy
from crossing_agents.policy import Policy

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env.registration import resolve_id
from crossing_training.learners.environment import TrainingEnv
from crossing_training.learners.recipes import plain_recipe
from crossing_training.learners.recipes.recipe import spelling
from crossing_training.scoring.environments import is_own_id

Learner = Callable[[str, int, float, int], Any]
"""Takes (env_id, steps, gamma, seed). Returns a policy, or yields (steps_done, policy) pairs."""


class BuiltIn(NamedTuple):
    """A learner that has a name."""

    target: str
    """`module:name` in this folder: a learner function, or a RecipeTrainer if it has a network."""
    version: int = 1
    """Raise it when the learner's results change, so that its earlier runs are not reused."""

    def load(self) -> Any:
        """The function or the class."""
        return pkgutil.resolve_name(f"{__package__}.{self.target}")


BUILT_IN: Mapping[str, BuiltIn] = {
    "pqn": BuiltIn("pqn_trainer:PqnTrainer"),
    **dict.fromkeys(ALGORITHMS, BuiltIn("sb3.trainer:Sb3Trainer")),
    "q-learning": BuiltIn("tabular:learn_table"),
}

_PACKAGES = ("crossing_env", "crossing_agents", "crossing_training")
_ARGUMENTS = ("env_id", "steps", "gamma", "seed")
_SIGNATURE = "def learn(env_id: str, steps: int, gamma: float, seed: int)"


class LearnerError(Exception):
    """A learner or its policy failed. The message names the cause, and where it was raised."""

    @classmethod
    def of(cls, what: str, cause: BaseException) -> "LearnerError":
        """The innermost line that is not this project's own is the one to look at."""
        where = ""
        for frame, line in traceback.walk_tb(cause.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _PACKAGES:
                where = f" ({frame.f_code.co_filename}, line {line})"
        return cls(f"{what}: {type(cause).__name__}: {cause}{where}")


def built_in_name(learner: Any) -> str | None:
    """`maskable-ppo` for `MaskablePPO`, and so on. None for a learner that is not built in."""
    names = {spelling(name): name for name in BUILT_IN}
    name = names.get(spelling(learner)) if isinstance(learner, str) else None
    if name in WITH_NETWORKS:
        require_extra("train", f"the learner {name}")
    return name


def load_learner(learner: str | os.PathLike[str] | Learner) -> Learner:
    """The learner for a built-in name, `file.py:name`, `module:name` or a callable.

    Raises ValueError if there is none, or if it does not take a learner's four arguments.
    """
    if word := built_in_name(learner):
        return partial(_learn_plainly, word) if word in WITH_NETWORKS else BUILT_IN[word].load()
    if not isinstance(learner, str | os.PathLike):
        return _checked(learner, learner_name(learner))
    name = os.fspath(learner)
    if name.endswith(".py"):
        raise ValueError(f"name the learner inside the file too, as in {name}:learn")
    if ":" not in name:
        raise ValueError(check.unknown("learner", name, [*BUILT_IN, "file.py:name", "module:name"]))
    return _checked(imported(name), name)


def _learn_plainly(
    name: str, env_id: str, steps: int, gamma: float, seed: int, **settings: Any
) -> Iterator[tuple[int, Policy]]:
    """A RecipeTrainer as a learner function, with the plain network of the suite and the probes."""
    recipe = plain_recipe(name, env_id, steps, gamma, settings)
    # Environment i gets seed + i, so different runs' seeds are kept far apart.
    env, seeds = (
        TrainingEnv(env_id if is_own_id(env_id) else resolve_id(env_id), {}),
        (seed % 2**32, seed * 2**20),
    )
    with closing(BUILT_IN[name].load()(recipe, env, seeds, plain=True)) as trainer:
        yield from trainer


def check_keywords(learner: Learner, settings: Mapping[str, Any], name: str) -> None:
    """Raise ValueError unless the learner takes these keyword arguments."""
    try:
        inspect.signature(learner).bind(*_ARGUMENTS, **settings)
    except TypeError as error:
        raise ValueError(f"{name} cannot take these settings: {error}") from None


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
    result = learner(
        f"crossing_env:{env_id}" if env_id.startswith("Crossing/") else env_id, steps, gamma, seed
    )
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
