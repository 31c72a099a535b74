"""The ids that `crossing probe` trains on: tiny levels, with rewards that expose one fault each."""

from typing import Any

from crossing_env.registration.ids import register

_LONG = 25
"""A step limit that so few steps reach that it cannot matter how they are handled."""


def _corridor(goal_row: int) -> list[str]:
    """An empty board two columns wide, with a start in each, so that both columns are learned.

    The player can wait by going from side to side, which action masks allow.
    """
    return ["..\n" * goal_row + start for start in ("@.", ".@")]


def _probe(name: str, board: dict[str, Any], max_steps: int, **rewards: float) -> str:
    return register(
        f"Crossing/Probe-{name}-v0",
        **board,
        lookahead=0,
        dtype="float32",
        max_steps=max_steps,
        rewards={"win": 0.0, "crash": 0.0, "step": 0.0, "progress": 0.0, **rewards},
    )


# The window is mostly off the board, so a network values the goal much as it values the start.
# Otherwise a learner that bootstraps from a terminal observation would get away with it.
_ONE_ROW = {"levels": _corridor(1), "view_radius": 2}
_TWO_ROWS = {"levels": _corridor(2), "obs_type": "board"}
_THREE_ROWS = {"levels": _corridor(3), "obs_type": "board"}
_FOUR_ROWS = {"levels": _corridor(4), "obs_type": "board"}
_MANY_ROWS = {"levels": _corridor(40), "view_radius": 1}
_ONE_ROAD = {
    "levels": [f"...\n{road} +1\n.@." for road in ("X..", ".X.", "X.X", ".XX")],
    "view_radius": 1,
}
_PARKED = {"levels": ["..\n.X 0\n@."], "obs_type": "board"}
_PARKED_REWARDS = {"step": -0.3, "progress": 3.0, "crash": 0.3, "win": -1.8}

PROBE_IDS = (
    _probe("Rewards", _ONE_ROW, _LONG, step=-0.5, win=0.5),
    _probe("Rewards-Mirror", _ONE_ROW, _LONG, step=0.5, win=-0.5),
    _probe("Observations", _ONE_ROAD, 3, step=-0.2, progress=1.4, crash=-0.8, win=-0.7),
    _probe("Credit", _THREE_ROWS, _LONG, step=-0.1, progress=-0.6, win=2.0),
    _probe("Endings", _ONE_ROW, _LONG, step=-0.5, win=-0.4),
    _probe("Endings-Mirror", _TWO_ROWS, _LONG, step=0.3, progress=4.0, win=-2.3),
    _probe("Discount", _ONE_ROW, _LONG, step=0.45, win=0.55),
    _probe("Discount-Mirror", _ONE_ROW, _LONG, step=-0.65, win=-0.35),
    _probe("Timeouts", _ONE_ROW, 1, step=-0.5, win=-0.4),
    _probe("Final-Observation", _PARKED, 2, **_PARKED_REWARDS),
    _probe("Final-Observation-Control", _PARKED, _LONG, **_PARKED_REWARDS),
    _probe("Autoreset", _TWO_ROWS, 2, step=-0.15, progress=3.0, win=-1.35),
    _probe("Autoreset-Control", _TWO_ROWS, _LONG, step=-0.15, progress=3.0, win=-1.35),
    _probe("Values-Chain", _FOUR_ROWS, _LONG, step=-1.0, progress=3.0, win=1.25),
    # At a gamma of 0.8 the distant goal is worth just what it cuts off, so no move is better.
    _probe("Values-Stream", _MANY_ROWS, 100, step=0.5, win=2.0),
    _probe("Values-Slip", {**_ONE_ROW, "slip": 1.0}, _LONG, win=-4.0),
)
"""Every id that a probe uses, controls included."""
