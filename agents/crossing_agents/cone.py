"""The cells of a `local` window that the player can stand on, turn by turn.

The player must move, so after t turns it is on one of (t + 1)**2 cells: a diamond, which is a
square turned by 45 degrees. From square cell (i, j), the moves lead to the 2x2 block at (i, j) of
the next turn's square. So a search over the window is a stack of 2x2 maxima.
"""

import numpy as np
from numpy.typing import NDArray

ACTION_CORNERS = (3, 0, 1, 2)
"""Where UP, DOWN, LEFT and RIGHT lie in a flattened 2x2 block."""


def cone_offsets(turn: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The row and column offsets from the player of that turn's square."""
    first, second = np.indices((turn + 1, turn + 1))
    return first + second - turn, first - second
