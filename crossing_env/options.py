"""The options that the single environment and both batches share, checked once."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from crossing_env import _validation as check
from crossing_env import observations
from crossing_env.generation.playlist import Playlist
from crossing_env.generation.sources import FixedLevels
from crossing_env.kernels import layout
from crossing_env.levels import Level
from crossing_env.observations import BoardEncoder, Encoder, LocalEncoder, RgbEncoder, StateEncoder
from crossing_env.observations.state import state_count
from crossing_env.registration import id_options, short_name
from crossing_env.rewards import STEPS_PER_ROW, Rewards, parse_rewards
from crossing_env.views.renderer import RENDER_MODES, Renderer
from crossing_env.views.themes import Theme, resolve_theme
from crossing_env.views.thumbnail import draw_thumbnail

DEFAULTS: Mapping[str, Any] = {
    "preset": None,
    "split": "train",
    "start_level": 0,
    "num_levels": None,
    "level_order": "random",
    "levels": None,
    "obs_type": "local",
    "view_radius": 3,
    "lookahead": None,
    "flatten": True,
    "dtype": "int8",
    "rewards": "progress",
    "slip": 0.0,
    "max_steps": None,
    "render_mode": None,
    "theme": "color",
    "base_preset": "medium",
}


class UnknownOptionError(TypeError, ValueError):
    """A TypeError, as any unknown keyword is, and a ValueError, as every other bad option is."""


@dataclass(frozen=True)
class Options:
    """Clean options. `lookahead` is as it was given, so None if it follows from the levels."""

    playlist: Playlist
    encoder: Encoder
    lookahead: int | None
    rewards: Rewards
    slip: float
    max_steps: int | None
    render_mode: str | None
    theme: Theme

    @classmethod
    def parse(cls, given: Mapping[str, Any], *, warn: bool = True) -> "Options":
        """Check the options that a user gave, and fill in the rest."""
        for name in given:
            if name not in DEFAULTS:
                # TorchRL looks for Python's own words, and then tries again without its options.
                raise UnknownOptionError(
                    f"got an unexpected keyword argument {name!r}: "
                    + check.unknown("option", name, list(DEFAULTS)[:-1])
                )
        values = {**DEFAULTS, **given}
        for name, checker in (
            ("lookahead", observations.checked_view),
            ("max_steps", partial(check.integer, low=1, high=check.LARGEST_INTEGER)),
            ("render_mode", partial(check.choice, choices=RENDER_MODES)),
        ):
            if values[name] is not None:
                values[name] = checker(name, values[name])
        values["base_preset"] = short_name(values["base_preset"])
        playlist, theme = Playlist.from_options(values), resolve_theme(values["theme"])
        own = id_options(values["base_preset"])
        options = cls(
            playlist=playlist,
            encoder=_encoder(values, playlist, theme),
            lookahead=values["lookahead"],
            rewards=parse_rewards(values["rewards"], own.get("rewards", "progress")),
            slip=check.number("slip", values["slip"], 0, 1),
            max_steps=values["max_steps"],
            render_mode=values["render_mode"],
            theme=theme,
        )
        if warn and values["levels"] is not None:
            options._warn_of_hopeless_levels()
        return options

    def __deepcopy__(self, memo: dict[int, Any]) -> "Options":
        return self

    def with_levels(self, changes: Mapping[str, Any]) -> "Options":
        """The options after `set_levels(**changes)`. Refuses a change of observation space."""
        playlist, encoder = self.playlist.changed(changes), self.encoder
        needed = encoder
        if isinstance(encoder, StateEncoder):
            needed = _state_encoder(playlist)
        elif isinstance(encoder, BoardEncoder):
            needed = _board_encoder(playlist, self.lookahead, encoder.flatten)
            lookahead = max(needed.lookahead, encoder.lookahead)
            needed = replace(needed, lookahead=lookahead, dtype=encoder.dtype)
        if needed != encoder:
            raise ValueError(
                "set_levels would change the observation space "
                f"from {encoder.space()} to {needed.space()}"
            )
        options = replace(self, playlist=playlist)
        if changes.get("levels") is not None:
            options._warn_of_hopeless_levels()
        return options

    def as_keywords(self) -> dict[str, Any]:
        """Options that `parse` reads back as these."""
        playlist, encoder = self.playlist, self.encoder
        sizes = ("view_radius", "lookahead", "flatten", "dtype")
        return {
            "preset": getattr(playlist.source, "preset", None),
            "levels": playlist.fixed_levels,
            "split": playlist.split,
            "start_level": playlist.start_level,
            "num_levels": playlist.num_levels,
            "level_order": "sequential" if playlist.sequential else "random",
            "obs_type": encoder.obs_type,
            **{name: getattr(encoder, name) for name in sizes if hasattr(encoder, name)},
            "rewards": asdict(self.rewards),
            "slip": self.slip,
            "max_steps": self.max_steps,
            "theme": self.theme,
            "base_preset": playlist.base_preset,
        }

    def renderer(self) -> Renderer:
        """A renderer with room for every level of these options."""
        return Renderer(self.render_mode, self.theme, self.playlist.source.shapes)

    def step_limit(self, level: Level) -> int:
        """The steps after which an episode on this level is truncated."""
        return self.max_steps or STEPS_PER_ROW * level.goal_row

    @property
    def longest_episode(self) -> int:
        """The largest step limit of any level."""
        return self.max_steps or STEPS_PER_ROW * (max(self.playlist.source.shapes)[0] - 1)

    def warn_of_idle_time_limit(self, max_episode_steps: Any) -> None:
        """Warn of a `max_episode_steps` that `max_steps` cuts short."""
        # Just one more is the usual way to keep TimeLimit from ever firing.
        if isinstance(max_episode_steps, int) and max_episode_steps > self.longest_episode + 1:
            warnings.warn(
                f"max_episode_steps={max_episode_steps} has no effect, since max_steps ends "
                f"episodes after {self.longest_episode} steps: pass max_steps={max_episode_steps}",
                stacklevel=4,
            )

    def checked_number(self, number: Any) -> int:
        """A level number that `reset(options={"level": number})` can play."""
        checked = check.integer("the level number", number, 0, self.playlist.source.last_number)
        if isinstance(self.encoder, StateEncoder) and checked != self.playlist.start_level:
            raise ValueError(
                f'obs_type="state" numbers the states of level {self.playlist.start_level} alone, '
                f"so it cannot play level {checked}"
            )
        return checked

    def check_fits(self, level: Level) -> None:
        """Refuse a level whose observations would not lie in the space."""
        encoder = self.encoder
        if isinstance(encoder, BoardEncoder):
            observations.board_shape({(encoder.rows, encoder.width), level.state_shape[1:]})
        elif isinstance(encoder, StateEncoder) and level != self.playlist.only_level:
            raise ValueError(
                'obs_type="state" numbers the states of one level, and this is another'
            )

    def kernel_settings(self) -> layout.Records:
        """The one record that tells the kernels of these options."""
        encoder, playlist, rewards = self.encoder, self.playlist, self.rewards
        kinds = {LocalEncoder: layout.LOCAL, BoardEncoder: layout.BOARD, StateEncoder: layout.STATE}
        values = {
            "first_number": playlist.start_level,
            "last_offset": playlist.count - 1,
            "sequential": playlist.sequential,
            "max_steps": self.max_steps or 0,
            "steps_per_row": STEPS_PER_ROW,
            "observation": kinds.get(type(encoder), layout.NO_OBSERVATION),
            "view_radius": getattr(encoder, "view_radius", 0),
            "lookahead": getattr(encoder, "lookahead", 0),
            "slip": self.slip,
            "bonuses": (0, rewards.win, rewards.crash),
            "step": np.nan if rewards.step is None else rewards.step,
            "progress": rewards.progress,
        }
        settings = np.zeros(1, layout.SETTINGS)
        for name, value in values.items():
            settings[name] = value
        return settings

    def _warn_of_hopeless_levels(self) -> None:
        source, first = self.playlist.source, self.playlist.start_level
        assert isinstance(source, FixedLevels)
        faults = []
        for number in range(first, first + self.playlist.count):
            level, par = source.solved(number)
            if par == layout.NO_CROSSING:
                faults.append(f"level {number} has no crossing")
            elif par > (limit := self.step_limit(level)):
                faults.append(f"level {number} has par {par}, above max_steps of {limit}")
        if faults:
            more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
            warnings.warn(f"some levels cannot be won: {'; '.join(faults[:5])}{more}", stacklevel=4)


def _encoder(values: Mapping[str, Any], playlist: Playlist, theme: Theme) -> Encoder:
    obs_type = check.choice("obs_type", values["obs_type"], observations.OBS_TYPES)
    radius = observations.checked_view("view_radius", values["view_radius"])
    flatten, lookahead = check.boolean("flatten", values["flatten"]), values["lookahead"]
    dtype = observations.checked_dtype(values["dtype"])
    if obs_type == "local":
        return LocalEncoder(3 if lookahead is None else lookahead, flatten, radius, dtype=dtype)
    if obs_type == "board":
        return replace(_board_encoder(playlist, lookahead, flatten), dtype=dtype)
    if dtype != "int8":
        raise ValueError(
            f'dtype="{dtype}" is for local and board planes, not obs_type="{obs_type}"'
        )
    if obs_type == "state":
        return _state_encoder(playlist)
    return RgbEncoder(partial(draw_thumbnail, theme=theme))


def _board_encoder(playlist: Playlist, lookahead: int | None, flatten: bool) -> BoardEncoder:
    if lookahead is None:
        lookahead = observations.markov_lookahead(playlist.fixed_levels)
    return BoardEncoder(lookahead, flatten, *observations.board_shape(playlist.source.shapes))


def _state_encoder(playlist: Playlist) -> StateEncoder:
    level = playlist.only_level
    if level is None:
        raise ValueError(
            'obs_type="state" needs exactly one level: set num_levels=1, or give one in levels'
        )
    return StateEncoder(state_count(level))
