"""What each state of a stand-in looks like, and how a network's input is traced back to states."""

from __future__ import annotations

import copy
import math
import os
from typing import Any

import numpy as np

from .events import FOLDER, orders, refuse
from .tape import LONG_START, STATES

_BRIGHTNESS = 3.0  # One-hot vectors are learned sooner at this size than at 1.
_RADIUS = 6.0
_KEY_SIZE = 32  # This many numbers tell the tape's observations apart. The rest are constant.
_SHARED = FOLDER / "observations.npz"


class TapeObservations:
    """A random observation in the script's own space for each state of the tape."""

    def __init__(self, spaces: Any, space: Any) -> None:
        self._space, self._keys = copy.deepcopy(space), None
        if isinstance(space, (spaces.Box, spaces.MultiBinary)):
            low = np.broadcast_to(getattr(space, "low", 0), space.shape).astype(float).ravel()
            high = np.broadcast_to(getattr(space, "high", 1), space.shape).astype(float).ravel()
            whole = space.dtype.kind != "f"
            reach = 255 if whole else 1
            middle = np.clip(0, low, high)
            low = np.maximum(low, middle - reach)[:_KEY_SIZE]
            high = np.minimum(high, middle + reach)[:_KEY_SIZE]
            keys = np.random.RandomState(1).uniform(low, high, (STATES, len(low)))
            self._keys = (keys.round() if whole else keys).astype(np.float32)
            self._blank = middle.astype(space.dtype)

    def __getitem__(self, state: int) -> Any:
        if self._keys is None:
            self._space.seed(state)
            return self._space.sample()
        observation = self._blank.copy()
        observation[:_KEY_SIZE] = self._keys[state]
        return observation.reshape(self._space.shape)

    def share(self, action_space: Any, limit: int) -> bool:
        """Leave them for `Decoder`, which may be in another process. False if none can use them."""
        if self._keys is not None and not _SHARED.exists():
            draft = FOLDER / f"{os.getpid()}.npz"
            choices, size = getattr(action_space, "n", 0), math.prod(action_space.shape)
            sizes = [choices or 0, choices or size, limit]
            np.savez(draft, keys=self._keys, shape=self._space.shape, sizes=sizes)
            draft.replace(_SHARED)
        return self._keys is not None


class Decoder:
    """Finds the tape's states in a batch of observations, which may have actions joined on."""

    def __init__(self) -> None:
        with np.load(_SHARED) as shared:
            keys, self._shape = shared["keys"], tuple(shared["shape"].tolist())
            self.choices, action_size, limit = shared["sizes"].tolist()
        size = math.prod(self._shape)
        self._widths, self._key_size = ((size,), (size + action_size,)), keys.shape[1]
        self._exact = {
            key.tobytes(): state for form in (keys / 255, keys) for state, key in enumerate(form)
        }
        played = keys[: LONG_START + limit + 1]
        self._standard = (played - played.mean(0)) / (played.std(0) + 1e-8)

    def rows(self, batch: Any) -> Any:
        """The telling part of each observation in a tensor, or None if its shape holds none."""
        for shape in (self._shape, *self._widths):
            if batch.shape[-len(shape) :] == shape:
                return batch.detach().reshape(-1, math.prod(shape))[:, : self._key_size]
        return None

    def states(self, rows: Any) -> tuple[Any, bool]:
        """Each row's state, and whether that is certain."""
        states = [self._exact.get(row.tobytes(), -1) for row in rows]
        if max(states) >= 0:
            return np.array(states), True
        # The script may keep running statistics of its own, which tend to these.
        distances = (self._standard**2).sum(1) - 2 * rows @ self._standard.T
        return distances.argmin(1), False


def table_observations(spaces: Any, space: Any, count: int) -> tuple[Any, Any]:
    """An observation space of the same kind as this one, and each state's observation in it."""
    keep = orders()["keep_shape"]
    if isinstance(space, spaces.Discrete):
        if space.n >= count:
            return space, range(int(space.start), int(space.start) + count)
        if keep:
            raise refuse(f"Its {space} has no room for {count} states.")
        return spaces.Discrete(count), range(count)
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        sizes = [int(part.n) for part in space]
        if math.prod(sizes) >= count:
            return space, [tuple(map(int, np.unravel_index(at, sizes))) for at in range(count)]
    if not isinstance(space, (spaces.Box, spaces.MultiBinary)):
        raise refuse(f"Observations must be a Box or Discrete, and its are {space}.")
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
            raise refuse(f"Its {space} has no room for {count} states.")
        return space, codes
    low, high = (0, _BRIGHTNESS) if size >= count else (-_RADIUS, _RADIUS)
    codes = (low + (high - low) * codes).astype(space.dtype)
    return spaces.Box(low, high, space.shape, space.dtype), codes
