"""The one file that goes into the script's processes. It replaces what `make` returns.

It must run on Python 3.9, with only NumPy and the script's own Gymnasium or gym. It reads its
orders from the folder that it is copied to, and writes each event to a pipe there, as one line:
the environment's number, the kind of event, and a value.
"""

# ruff: noqa: B905 - Python 3.9 has no zip(strict=)
from __future__ import annotations

import copy
import functools
import importlib
import importlib.util
import inspect
import json
import math
import os
import random
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent.parent
_BRIGHTNESS = 3.0  # One-hot vectors are learned sooner at this size than at 1.
_RADIUS = 6.0
_SEEDED_RESETS = 20  # Enough for `check_env`. After that, a constant seed would hide the table.
_making: list[None] = []


@functools.cache
def _orders() -> Any:
    return json.loads((_FOLDER / "orders.json").read_text(encoding="utf-8"))


@functools.cache
def _pipe() -> int:
    return os.open(_FOLDER / "events", os.O_WRONLY)


def _tell(who: object, kind: str, value: object = "") -> None:
    # A write of up to 512 bytes is atomic. It fails once the audit is gone, which ends the script.
    line = f"{os.getpid()}.{id(who)} {kind} {value}".replace("\n", " ")
    os.write(_pipe(), line.encode(errors="replace")[:511] + b"\n")


def _refuse(reason: str) -> Exception:
    _tell(None, "refused", reason)
    return RuntimeError(f"crossing audit: {reason}")


def _observations(library: Any, space: Any, count: int) -> tuple[Any, Any]:
    """An observation space of the same kind as this one, and each state's observation in it."""
    import numpy as np

    spaces, keep = library.spaces, _orders()["keep_shape"]
    if isinstance(space, spaces.Discrete):
        if space.n >= count:
            return space, range(int(space.start), int(space.start) + count)
        if keep:
            raise _refuse(f"Its {space} has no room for {count} states. Try without --keep-shape.")
        return spaces.Discrete(count), range(count)
    if isinstance(space, spaces.Tuple) and all(isinstance(one, spaces.Discrete) for one in space):
        sizes = [int(one.n) for one in space]
        if math.prod(sizes) >= count:
            return space, [tuple(map(int, np.unravel_index(at, sizes))) for at in range(count)]
    if not isinstance(space, (spaces.Box, spaces.MultiBinary)):
        raise _refuse(f"Observations must be a Box or Discrete, and its are {space}.")
    whole = space.dtype.kind != "f"
    if not keep:
        dtype = np.float32 if whole else space.dtype
        return spaces.Box(0, _BRIGHTNESS, (count,), dtype), _BRIGHTNESS * np.eye(count, dtype=dtype)
    size = math.prod(space.shape)
    if size >= count:
        codes = np.equal.outer(range(count), np.arange(size) * count // size).astype(float)
    else:  # Points far apart. On a sphere, one unit of a network can tell each from the rest.
        rng = np.random.RandomState(0)
        points = rng.uniform(-1, 1, (2000, size))
        if size > 2:
            points /= np.linalg.norm(points, axis=1, keepdims=True)
        chosen, nearest = [0], np.full(len(points), np.inf)
        while len(chosen) < count:
            nearest = np.minimum(nearest, np.linalg.norm(points - points[chosen[-1]], axis=1))
            chosen.append(int(nearest.argmax()))
        codes = (points[rng.permutation(chosen)] + 1) / 2
    codes = codes.reshape(count, *space.shape)
    if whole:
        codes = (getattr(space, "high", 1) * codes).round().astype(space.dtype)
        if len(np.unique(codes, axis=0)) < count:
            raise _refuse(f"Its {space} has no room for {count} states. Try without --keep-shape.")
        return space, codes
    low, high = (0, _BRIGHTNESS) if size >= count else (-_RADIUS, _RADIUS)
    codes = (low + (high - low) * codes).astype(space.dtype)
    return spaces.Box(low, high, space.shape, space.dtype), codes


class _StandIn:
    """The table, as an environment with the original's actions."""

    def __init__(self, library: Any, original: Any) -> None:
        import numpy as np

        spaces, space = library.spaces, original.action_space
        self._library, self._middle = library.__name__, None
        if isinstance(space, spaces.Box):
            self._low, self._high = space.low.ravel(), space.high.ravel()
            low, high = float(self._low[0]), float(self._high[0])
            self._middle = (low + high) / 2 if math.isfinite(high - low) else 0.0
        elif isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
            sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
            self._low = np.ravel(getattr(space, "start", 0 * sizes)).tolist()
            self._sizes, self._axis = sizes.tolist(), int(sizes.argmax())
        else:
            raise _refuse(f"Actions must be Discrete, Box or MultiDiscrete, and its are {space}.")
        self.action_space, count = space, len(_orders()["moves"])
        self.observation_space, self._codes = _observations(
            library, original.observation_space, count
        )
        self.metadata, self.render_mode = dict(original.metadata), original.render_mode
        self.spec = copy.copy(original.spec)
        self._max_episode_steps = getattr(self.spec, "max_episode_steps", None)
        if getattr(self.spec, "reward_threshold", None) is not None:
            self.spec.reward_threshold = math.inf  # Many scripts stop when they reach it.
        self._random, self._resets = random.Random(), 0
        self._state, self._start, self._ending = _orders()["idle"], None, ""
        _tell(self, "made", getattr(self.spec, "id", "an environment"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._library,), vars(self)

    @property
    def env(self) -> Any:
        """Scripts take off the time limit with `make(...).env`."""
        return self

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)  # type: ignore[misc]
        _tell(self, "reset", seed)
        self._resets += 1
        if seed is not None and self._resets <= _SEEDED_RESETS:
            self._random, self._start = random.Random(f"not the script's own {seed}"), None
        start = self._random.choice(_orders()["starts"]) if self._start is None else self._start
        self._state, self._start, self._ending = start, None, ""
        return copy.copy(self._codes[start]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        orders, arm = _orders(), self._arm(action)
        if self._ending:
            _tell(self, "overrun", self._ending)
        _tell(self, "step", 2 * self._state + arm)
        reward, state, ending, self._start = self._random.choice(orders["moves"][self._state][arm])
        if state is None:
            idle = self._random.random() < orders["waiting"]
            state = orders["idle"] if idle else self._random.choice(orders["questions"])
        self._state, self._ending = state, ending or self._ending
        flags = self._ending == "terminated", self._ending == "truncated"
        return copy.copy(self._codes[state]), reward, *flags, {}

    def render(self) -> Any:
        import numpy as np

        frame = np.zeros((16, 16, 3), np.uint8)
        return {"rgb_array": frame, "rgb_array_list": [frame], "ansi": ""}.get(self.render_mode)

    def _arm(self, action: Any) -> int:
        """A discrete action's parity, or the side of the middle that a continuous one is on."""
        import numpy as np

        values = np.asarray(action).ravel()
        if self._middle is None:
            places = [value - low for value, low in zip(values.tolist(), self._low)]
            inside = all(0 <= at < size and at % 1 == 0 for at, size in zip(places, self._sizes))
            if inside and values.size == len(self._sizes):
                return int(places[self._axis]) % 2
        elif np.isfinite(values).all():
            if (
                values.size == self._low.size
                and ((values < self._low) | (values > self._high)).any()
            ):
                _tell(self, "outside")
            return int(values[0] > self._middle)
        _tell(self, "invalid", f"{values.tolist()} for {self.action_space}")
        return 0


@functools.cache
def _class_for(library: str) -> Any:
    return type("StandIn", (_StandIn, importlib.import_module(library).Env), {})


def _blank(library: str) -> Any:
    return object.__new__(_class_for(library))


def _replace(library: str, original: Any) -> Any:
    if isinstance(original.unwrapped, _StandIn):
        return original
    module = sys.modules[library]
    if library == "gym" and not module.__version__.startswith("0.26"):
        raise _refuse(f"It uses gym {module.__version__}, which has no `truncated`.")
    stand_in = _class_for(library)(module, original)
    original.close()
    return stand_in


def _patch(registration: Any) -> None:
    library = registration.__name__.partition(".")[0]
    real_make, real_make_vec = registration.make, getattr(registration, "make_vec", None)

    @functools.wraps(real_make)
    def make(*arguments: Any, **options: Any) -> Any:
        _making.append(None)  # An environment may be built on another, which must stay real.
        try:
            original = real_make(*arguments, **options)
        finally:
            _making.pop()
        return original if _making else _replace(library, original)

    registration.make = make
    if real_make_vec is None:
        return

    @functools.wraps(real_make_vec)
    def make_vec(*arguments: Any, **options: Any) -> Any:
        call = inspect.signature(real_make_vec).bind(*arguments, **options)
        call.apply_defaults()
        given = call.arguments
        mode = getattr(given["vectorization_mode"], "value", given["vectorization_mode"])
        if mode in (None, "vector_entry_point", "custom"):  # These have no single environments.
            given["vectorization_mode"] = "sync"
            if "autoreset_mode" in given["kwargs"]:
                given["vector_kwargs"] = {"autoreset_mode": given["kwargs"].pop("autoreset_mode")}
        # Before Gymnasium 1.0, `make_vec` did not call `make`.
        given["wrappers"] = [functools.partial(_replace, library), *(given["wrappers"] or ())]
        return real_make_vec(*call.args, **call.kwargs)

    registration.make_vec = make_vec


class _Patcher:
    """Patches `make` as it is defined, before any other module can take a reference to it."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in ("gymnasium.envs.registration", "gym.envs.registration"):
            return None
        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            _patch(module)

        spec.loader.exec_module = exec_module
        return spec


class _Originals:
    """Imports what was not copied to the scratch folder from where it really is."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        mirror = _orders()["mirror"]
        places = [str(Path(place).resolve()) for place in path or sys.path]
        real = [place[len(mirror) :] for place in places if place.startswith(mirror)]
        return PathFinder.find_spec(name, real)


def install() -> None:
    """Put the hooks in place, and then run the `sitecustomize` that ours has hidden."""
    _tell(None, "python")
    sys.meta_path[:] = [_Patcher(), *sys.meta_path, _Originals()]
    sys.path.remove(str(_FOLDER))
    ours = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", ours)
