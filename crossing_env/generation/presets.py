"""The presets that levels are generated from, and the two fixed lists."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from crossing_env._support import validation as check
from crossing_env.levels.level import MAX_GOAL_ROW, MAX_WIDTH, MIN_WIDTH, LaneSpec, Level

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Preset:
    """A family of generated levels, `width` wide. Every row between 0 and `goal_row` is a lane.

    A lane holds `vehicles` (fewest, most) and runs either way at a speed from 1 to `top_speed`.
    With chance `alternating` it has a second, different speed from 0 to the top. `railways` rows
    hold one train of `train_length` cells. With `shelter`, row goal_row // 2 is safe.
    """

    width: int
    goal_row: int
    vehicles: tuple[int, int]
    top_speed: int
    alternating: float = 0.0
    railways: int = 0
    train_length: int = 4
    shelter: bool = False

    def __post_init__(self) -> None:
        width = check.integer("width", self.width, MIN_WIDTH, MAX_WIDTH)
        goal_row = check.integer("goal_row of a preset", self.goal_row, 2, MAX_GOAL_ROW)
        shelter = check.boolean("shelter", self.shelter)
        railways = check.integer("railways", self.railways, 0, goal_row - 1 - shelter)
        pair = self.vehicles if isinstance(self.vehicles, list | tuple) else (self.vehicles,) * 2
        if len(pair) != 2:
            raise ValueError(f"vehicles must be a number or [fewest, most], not {self.vehicles!r}")
        fewest = check.integer(f"vehicles at width {width}", pair[0], 0, width - 1)
        most = check.integer(f"the most vehicles at width {width}", pair[1], fewest, width - 1)
        longest_train = width - 1 if railways else MAX_WIDTH
        vars(self).update(
            width=width,
            goal_row=goal_row,
            vehicles=(fewest, most),
            top_speed=check.integer("top_speed", self.top_speed, 1, MAX_WIDTH),
            alternating=check.number("alternating", self.alternating, 0, 1),
            railways=railways,
            train_length=check.integer("train_length", self.train_length, 1, longest_train),
            shelter=shelter,
        )


PRESETS: Mapping[str, Preset] = {
    "easy": Preset(7, 5, (2, 3), top_speed=1),
    "medium": Preset(9, 9, (3, 5), top_speed=2, alternating=0.3, shelter=True),
    "hard": Preset(13, 13, (6, 8), 3, alternating=0.5, railways=1, train_length=7, shelter=True),
    "expert": Preset(15, 17, (8, 10), 3, alternating=0.6, railways=3, train_length=10),
}
"""The four generated presets, by name."""

_TABULAR = """
.....
.X.X.  +1
.....
X..X.  +1 +2
X.X..  -1
..@..
"""

FIXED_LISTS: Mapping[str, tuple[Level, ...]] = {
    "classic": tuple(Level(5, 3, 2, (LaneSpec(1, (column,), (1,)),)) for column in range(5)),
    "tabular": (Level.from_text(_TABULAR),),
}

PresetLike = str | Mapping[str, Any] | Preset


def resolve_preset(value: PresetLike, base: str) -> Preset | tuple[Level, ...]:
    """What a `preset` option stands for. A mapping overrides fields of the preset named `base`."""
    if isinstance(value, Preset):
        return value
    if isinstance(value, Mapping):
        check.known_keys("preset field", value, [field.name for field in fields(Preset)])
        if len(value) == len(fields(Preset)):
            return Preset(**value)
        if base not in PRESETS:
            raise ValueError(f"{base} has fixed levels, so there are no preset fields to override")
        return replace(PRESETS[base], **value)
    name = value.lower() if isinstance(value, str) else value
    check.choice("preset", name, [*PRESETS, *FIXED_LISTS])
    return PRESETS.get(name) or FIXED_LISTS[name]
