"""The four actions."""

import reprlib
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support.validation import unboxed
from crossing_env.model import DIRECTION_CHANGES, Player

DIRECTIONS = tuple(DIRECTION_CHANGES)
ACTION_HELP = "0 (up), 1 (down), 2 (left) or 3 (right)"


class Action(IntEnum):
    """A move. UP is toward the goal; there is no way to stand still."""

    UP = 0
    DOWN = 1
    LEFT = 2
    RIGHT = 3

    @property
    def direction(self) -> str:
        """The word that `Game.step` takes."""
        return DIRECTIONS[self]


def moves_on_board(row: int, column: int, goal_row: int, width: int) -> tuple[bool, ...]:
    """For each action, whether it stays on the board from this cell."""
    return row < goal_row, row > 0, column > 0, column < width - 1


def stays_on_board(player: Player, direction: str) -> bool:
    """Whether the rule model lets this player make that move."""
    try:
        player.preview(direction)
    except ValueError:
        return False
    return True


def checked_action(action: Any) -> int:
    """The action as an int. Takes ints, NumPy integers, and 0-d integer arrays and tensors."""
    value = action if type(action) is int else unboxed(action)
    if isinstance(value, int) and not isinstance(value, bool) and 0 <= value < 4:
        return int(value)
    raise ValueError(f"an action must be {ACTION_HELP}, not {reprlib.repr(action)}")


def checked_actions(actions: Any, count: int) -> NDArray[np.int64]:
    """A private int64 array of `count` valid actions."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise ValueError(f"expected {count} actions, not {reprlib.repr(actions)}") from None
    if array.shape != (count,):
        raise ValueError(f"expected {count} actions, with shape ({count},), not {array.shape}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"actions must be whole numbers, {ACTION_HELP}, not {array.dtype}")
    checked = array.astype(np.int64)
    # Read as unsigned, a negative action is a huge one, so one comparison finds both faults.
    if checked.view(np.uint64).max() > 3:
        index = int(np.argmax(checked.view(np.uint64) > 3))
        raise ValueError(f"the action at index {index} must be {ACTION_HELP}, not {array[index]}")
    return checked
