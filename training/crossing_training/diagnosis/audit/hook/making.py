"""Puts a stand-in at the bottom of whatever `make` builds, under all its usual wrappers."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from typing import Any

from .events import orders, refuse
from .stand_in import StandIn, class_for

_SHORTEST_LIMIT = 20  # The tape's short episodes must fit.
_making: list[None] = []


class _EntryPoint:
    """Makes the original environment, and returns a stand-in for it."""

    def __init__(self, library: str, real: Any) -> None:
        self._library, self._real = library, real

    def __repr__(self) -> str:
        return str(self._real)

    @property
    def metadata(self) -> Any:
        found = self._load().metadata
        return found if isinstance(found, dict) else {"render_modes": []}

    def _load(self) -> Any:
        if callable(self._real):
            return self._real
        module, name = self._real.split(":")
        return getattr(importlib.import_module(module), name)

    def __call__(self, **options: Any) -> Any:
        library = importlib.import_module(self._library)
        if self._library == "gym" and not library.__version__.startswith("0.26"):
            raise refuse(f"It uses gym {library.__version__}, which has no `truncated`.")
        _making.append(None)  # An environment may be built on another, which must stay real.
        try:
            original = self._load()(**options)
        finally:
            _making.pop()
        if _making or isinstance(original.unwrapped, StandIn):
            return original
        return class_for(self._library)(library, original)


def patch_registration(registration: Any) -> None:
    library = registration.__name__.partition(".")[0]
    real_init = registration.EnvSpec.__init__

    @functools.wraps(real_init)
    def init(spec: Any, *arguments: Any, **options: Any) -> None:
        real_init(spec, *arguments, **options)
        if spec.entry_point and not isinstance(spec.entry_point, _EntryPoint):
            spec.entry_point = _EntryPoint(library, spec.entry_point)
        if getattr(spec, "reward_threshold", None) is not None:
            spec.reward_threshold = 1e9  # Many scripts stop when they reach it.

    registration.EnvSpec.__init__ = init
    if hasattr(registration, "make_vec"):
        registration.make_vec = _one_by_one(registration.make_vec, library)


def _one_by_one(real_make_vec: Any, library: str) -> Any:
    """A `make_vec` that builds single environments, where the real one would build a batch."""

    @functools.wraps(real_make_vec)
    def make_vec(*arguments: Any, **options: Any) -> Any:
        envs = real_make_vec(*arguments, **options)
        vector = sys.modules[library].vector
        if _making or isinstance(envs.unwrapped, (vector.SyncVectorEnv, vector.AsyncVectorEnv)):
            return envs
        call = inspect.signature(real_make_vec).bind(*arguments, **options)
        given = call.arguments
        given["vectorization_mode"], single = "sync", given.setdefault("kwargs", {})
        single.pop("autoreset_mode", None)
        if "autoreset_mode" in envs.metadata:
            given["vector_kwargs"] = {"autoreset_mode": envs.metadata["autoreset_mode"]}
        envs.close()
        while True:
            try:
                return real_make_vec(*call.args, **call.kwargs)
            except (TypeError, ValueError) as error:  # It names an option of the batch's alone.
                complaint = str(error).partition(" was raised from")[0]
                named = [name for name in single if name in complaint]
                if not named:
                    raise
                del single[min(named, key=complaint.index)]  # Valid options may be listed after it.

    return make_vec


def patch_time_limit(module: Any) -> None:
    """The limit that a script can read must be the one at which the stand-in truncates."""
    real_init = module.TimeLimit.__init__

    @functools.wraps(real_init)
    def init(wrapper: Any, env: Any, max_episode_steps: int | None = None) -> None:
        stand_in, limit = env.unwrapped, orders()["limit"]
        if isinstance(stand_in, StandIn) and limit:
            stand_in.time_limit = wrapper
            real = max_episode_steps or env.spec.max_episode_steps
            on_tape = min(max(real, _SHORTEST_LIMIT), limit)
            max_episode_steps = limit if "moves" in orders() else on_tape
        real_init(wrapper, env, max_episode_steps)

    module.TimeLimit.__init__ = init


def freeze_normalisers(module: Any) -> None:
    """With a mean of 0 and a variance of 1 for ever, a normaliser changes nothing."""
    if hasattr(module, "RunningMeanStd"):
        module.RunningMeanStd.update = lambda self, batch: None
