"""The encodings of a `TurnResult`, and their spaces. The batch's kernels write the same values."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from crossing_env import _validation as check
from crossing_env.levels import Level
from crossing_env.observations.planes import BoardEncoder, LocalEncoder
from crossing_env.observations.rgb import RgbEncoder
from crossing_env.observations.state import StateEncoder

__all__ = ["BoardEncoder", "LocalEncoder", "RgbEncoder", "StateEncoder"]

OBSERVATION_OPTIONS = ("obs_type", "view_radius", "lookahead", "flatten", "dtype")
OBS_TYPES = ("local", "board", "state", "rgb")
MAX_VIEW = 31

Encoder = LocalEncoder | BoardEncoder | StateEncoder | RgbEncoder


def board_shape(shapes: Collection[tuple[int, int]]) -> tuple[int, int]:
    """The (rows, width) that all levels share, as a `board` observation needs."""
    if len(shapes) > 1:
        sizes = ", ".join(f"{rows}x{width}" for rows, width in sorted(shapes))
        raise ValueError(
            f'obs_type="board" needs levels of one size, not {sizes}; "local" takes any mix'
        )
    return next(iter(shapes))


def markov_lookahead(levels: Collection[Level] | None) -> int:
    """The lookahead that makes `board` Markov on these levels; None stands for any preset."""
    if levels is None:
        return 4
    # Two cycles of 12 speeds or fewer that agree for 22 turns agree for ever.
    return min(math.lcm(*{len(lane.speeds) for level in levels for lane in level.lanes}), 22)


def checked_dtype(value: Any) -> str:
    """The name of a dtype that planes can have, given as a name or as NumPy's own."""
    is_numpy = isinstance(value, np.dtype) or value is np.float32 or value is np.int8
    return check.choice("dtype", np.dtype(value).name if is_numpy else value, ("int8", "float32"))


def checked_view(name: str, value: object) -> int:
    """A view_radius or a lookahead."""
    return check.integer(name, value, 0, MAX_VIEW)
