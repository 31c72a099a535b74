"""What the kernel writes for a batch, and the infos that Gymnasium and SB3 expect of it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels import layout

Info = dict[str, Any]


class Report(NamedTuple):
    """Fresh arrays for every environment. Only this module knows the rows of the two blocks."""

    observations: NDArray[Any]
    rewards: NDArray[np.float64]
    counts: NDArray[np.int64]
    flags: NDArray[np.bool_]
    action_masks: NDArray[np.int8]
    regrets: NDArray[np.float64] | None = None
    """With `report_regret`, a row of best returns and a row of regrets."""

    def endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which episodes have terminated, and which are truncated."""
        return self.flags[layout.TERMINATED], self.flags[layout.TRUNCATED]

    def first(self) -> tuple[NDArray[Any], ...]:
        """Views of the first environment's cells, reward, counts, four flags and action mask."""
        flags = self.flags[: layout.FIRST_MASK, 0]
        return (
            self.observations[0],
            self.rewards[:1],
            self.counts[:, 0],
            flags,
            self.action_masks[0],
        )

    def info(self, chosen: NDArray[np.bool_] | None = None) -> Info:
        """Gymnasium's one info. Environments that are not chosen get zeros and a false mask."""
        _, _, counts, flags, action_masks, regrets = self
        if chosen is not None:
            counts, flags = counts * chosen, flags & chosen
            action_masks = action_masks * chosen[:, None]
        info = {
            "level": counts[layout.LEVEL],
            "_level": flags[layout.FIRST_MASK],
            "par": counts[layout.PAR],
            "_par": flags[layout.FIRST_MASK + 1],
            "turn": counts[layout.TURN],
            "_turn": flags[layout.FIRST_MASK + 2],
            "rejected": flags[layout.REJECTED],
            "_rejected": flags[layout.FIRST_MASK + 3],
            "is_success": flags[layout.SUCCESS],
            "_is_success": flags[layout.FIRST_MASK + 4],
            "action_mask": action_masks,
            "_action_mask": flags[layout.FIRST_MASK + 5],
        }

        if regrets is not None:
            info["best_return"], info["regret"] = regrets if chosen is None else regrets * chosen
            info["_best_return"], info["_regret"] = info["_level"].copy(), info["_level"].copy()
        return info

    def infos(self, rows: Any = slice(None)) -> list[Info]:
        """SB3's list, with an info for each of these environments."""
        counts = self.counts[:, rows].tolist()
        flags = self.flags[layout.REJECTED : layout.SUCCESS + 1, rows].tolist()
        infos = [
            {
                "level": level,
                "par": par,
                "turn": turn,
                "rejected": rejected,
                "is_success": success,
                "action_mask": mask,
            }
            for level, par, turn, rejected, success, mask in zip(
                *counts, *flags, self.action_masks[rows], strict=True
            )
        ]
        if self.regrets is not None:
            for info, pair in zip(infos, self.regrets[:, rows].T.tolist(), strict=True):
                info["best_return"], info["regret"] = pair
        return infos
