"""Themes: the colours of every view, as data."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.reading import parse_toml, read_text

Color = tuple[int, int, int]


@dataclass(frozen=True)
class Theme:
    """Colours, each written `#rrggbb`.

    Attributes:
        verge: The rows that have no lane.
        road: A road's surface.
        marking: The lines on a road.
        shelter: A shelter row.
        ballast: The ground under a railway.
        rail: A railway's rails.
        vehicles: One for each speed from 1, and then they repeat.
        train: A railway's train.
        light: Text and highlights.
        dark: Outlines and backgrounds.
        player: The player.
        bad: The mark of a bad move or ending.
        good: The mark of a good move or ending.
    """

    verge: str
    road: str
    marking: str
    shelter: str
    ballast: str
    rail: str
    vehicles: tuple[str, ...]
    train: str
    light: str
    dark: str
    player: str
    bad: str
    good: str

    def __post_init__(self) -> None:
        if not isinstance(self.vehicles, list | tuple) or not self.vehicles:
            raise ValueError(f"a theme's vehicles must be a list of colours, not {self.vehicles!r}")
        vars(self)["vehicles"] = tuple(self.vehicles)
        for name, value in vars(self).items():
            for color in value if name == "vehicles" else [value]:
                if not (isinstance(color, str) and re.fullmatch("#[0-9a-fA-F]{6}", color)):
                    raise ValueError(f"a theme's {name} must be written '#rrggbb', not {color!r}")

    def vehicle(self, speed: int) -> str:
        """The colour of a vehicle with this speed."""
        return self.vehicles[(max(abs(speed), 1) - 1) % len(self.vehicles)]


ThemeLike = str | os.PathLike[str] | Mapping[str, Any] | Theme

_SHIPPED = parse_toml(Path(__file__).with_name("themes.toml").read_text(encoding="utf-8"))
THEMES: Mapping[str, Theme] = {name: Theme(**colors) for name, colors in _SHIPPED.items()}
"""The themes that come with the package."""


def resolve_theme(value: ThemeLike) -> Theme:
    """A theme from its name, or from a mapping or TOML file of colours that override `color`."""
    if isinstance(value, Theme):
        return value
    if isinstance(value, Mapping):
        check.known_keys("theme colour", value, [field.name for field in fields(Theme)])
        return replace(THEMES["color"], **value)
    if isinstance(value, os.PathLike) or str(value).lower().endswith(".toml"):
        try:
            return resolve_theme(parse_toml(read_text(Path(value).expanduser())))
        except ValueError as error:
            raise ValueError(f"{os.fspath(value)}: {error}") from None
    return THEMES[check.choice("theme", value, THEMES)]


def rgb(color: str) -> Color:
    """A colour's red, green and blue."""
    red, green, blue = bytes.fromhex(color[1:])
    return red, green, blue


def blend(first: str, second: str, share: float) -> str:
    """The colour `share` of the way from the first to the second."""
    pairs = zip(rgb(first), rgb(second), strict=True)
    return "#" + bytes(round(start + (other - start) * share) for start, other in pairs).hex()
