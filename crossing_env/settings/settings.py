"""The options that the single environment and both batches share, checked once."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crossing_env._support import validation as check
from crossing_env.exact.plans import solve
from crossing_env.exact.table import MOST_STATE_STEPS
from crossing_env.generation.playlist import Playlist
from crossing_env.generation.presets import FIXED_LISTS
from crossing_env.kernels import layout
from crossing_env.levels import Level
from crossing_env.levels.state import UNNUMBERED, State
from crossing_env.model import Game
from crossing_env.observations import Encoder, make_encoder
from crossing_env.settings.dynamics import Dynamics
from crossing_env.settings.keywords import DEFAULTS
from crossing_env.views.renderer import RENDER_MODES, Renderer
from crossing_env.views.themes import Theme, resolve_theme

ENGINES = ("compiled", "model")
_MOST_LEVELS_CHECKED = 1000


@dataclass(frozen=True)
class Settings:
    """Which levels, how they are observed, what a step does, and how it is drawn."""

    playlist: Playlist
    encoder: Encoder
    dynamics: Dynamics
    render_mode: str | None
    theme: Theme
    engine: str = "model"
    """What plays a single environment. A batch is always compiled."""
    report_regret: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Settings":
        """Check the options that a user gave, and fill in the rest. It never warns."""
        check.known_options(given, DEFAULTS, f"; {check.USE_GAME_ENV}")
        for name in ("preset", "levels", "obs_type", "rewards", "render_mode"):
            if callable(value := given.get(name)) or isinstance(value, Game):
                raise ValueError(f"{name} cannot be a {type(value).__name__}; {check.USE_GAME_ENV}")
        options = {**DEFAULTS, **given}
        if options["render_mode"] is not None:
            check.choice("render_mode", options["render_mode"], RENDER_MODES)
        dynamics, theme = Dynamics.from_options(options), resolve_theme(options["theme"])
        playlist = Playlist.from_options(options)
        encoder = make_encoder(options | {"theme": theme}, playlist)
        if options["dtype"] not in (None, "int8", np.int8) and "dtype" not in encoder.options:
            raise ValueError(f'dtype="float32" is for planes, not obs_type="{encoder.obs_type}"')
        engine = check.choice("engine", options["engine"], ENGINES)
        regret = check.boolean("report_regret", options["report_regret"])
        settings = cls(playlist, encoder, dynamics, options["render_mode"], theme, engine, regret)
        settings._check_regret()
        return settings

    def __deepcopy__(self, memo: dict[int, Any]) -> "Settings":
        return self

    def with_levels(self, changes: Mapping[str, Any]) -> "Settings":
        """The settings after `set_levels(**changes)`. Refuses a change of observation space."""
        settings = self._with_playlist(self.playlist.changed(changes))
        settings._check_regret()
        return settings if changes.get("levels") is None else settings.warn_of_unwinnable_levels()

    def with_weights(self, weights: Any) -> "Settings":
        """The settings after `set_level_weights(weights)`."""
        return replace(self, playlist=self.playlist.weighted(weights))

    def with_level_replaced(self, number: Any, level: Any) -> "Settings":
        """The settings after `replace_level(number, level)`."""
        settings = self._with_playlist(self.playlist.replaced(number, level))
        settings._check_regret(range(number, number + 1))
        return settings

    def with_time_limit(self, max_episode_steps: Any) -> "Settings":
        """The settings under Gymnasium's `max_episode_steps`."""
        if (dynamics := self.dynamics.with_time_limit(max_episode_steps)) is self.dynamics:
            return self
        settings = replace(self, dynamics=dynamics)
        settings._check_regret()
        return settings

    def hard_to_solve(self, numbers: range) -> tuple[int, ValueError] | None:
        """The first of these levels whose best return is too much work to find, and why."""
        source = self.playlist.source
        if self.playlist.fixed_levels is None:
            ((rows, width),) = source.shapes
            most_states = 4 * width * rows * width  # Generated traffic repeats within 4 x width.
            if most_states * self.longest_episode <= MOST_STATE_STEPS:
                return None
            numbers = numbers[:_MOST_LEVELS_CHECKED]
        for number in numbers:
            try:
                self.dynamics.check_best_return(*source.solved(number))
            except ValueError as error:
                return number, error
        return None

    def start_of(self, level: Level) -> State:
        """The state in which `reset(options={"level": level})` begins."""
        self.encoder.check_level(level)
        par = solve(level).par or layout.NO_CROSSING
        if self.report_regret:
            self.dynamics.check_best_return(level, par)
        return State(level, UNNUMBERED, par, 0, 0, level.start_column, 0)

    def _check_regret(self, numbers: range | None = None) -> None:
        first = self.playlist.start_level
        numbers = range(first, first + self.playlist.count) if numbers is None else numbers
        if self.report_regret and (found := self.hard_to_solve(numbers)):
            raise ValueError(f"level {found[0]} has no exact regret: {found[1]}")

    def _with_playlist(self, playlist: Playlist) -> "Settings":
        encoder = self.encoder.for_levels(playlist)
        # One level's state numbers may stand in for another's, if there are as many.
        if (
            encoder.shape != self.encoder.shape
            if encoder.numbered_level
            else encoder != self.encoder
        ):
            raise ValueError(
                "these levels would change the observation space "
                f"from {self.encoder.space()} to {encoder.space()}"
            )
        return replace(self, playlist=playlist, encoder=encoder)

    def with_observation(self, options: Mapping[str, Any]) -> "Settings":
        """The same game, unrendered, under these observation options and no others."""
        encoder = make_encoder({**DEFAULTS, **options, "theme": self.theme}, self.playlist)
        return replace(self, encoder=encoder, render_mode=None)

    def as_keywords(self) -> dict[str, Any]:
        """Options that `parse` reads back as these."""
        parts = self.playlist.as_keywords() | self.encoder.options | self.dynamics.as_keywords()
        return parts | {name: getattr(self, name) for name in ("report_regret", "engine", "theme")}

    def renderer(self) -> Renderer:
        """A renderer with room for every level of these settings."""
        return Renderer(self.render_mode, self.theme, self.playlist.source.shapes)

    @property
    def longest_episode(self) -> int:
        """The largest step limit of any level."""
        return self.dynamics.step_limit(max(self.playlist.source.shapes)[0] - 1)

    def checked_number(self, number: Any) -> int:
        """A level number that `reset(options={"level": number})` can play."""
        checked = check.integer("the level number", number, 0, self.playlist.source.last_number)
        if self.encoder.numbered_level and checked != self.playlist.start_level:
            raise ValueError(
                f'obs_type="state" numbers the states of level {self.playlist.start_level} alone, '
                f"so it cannot play level {checked}"
            )
        return checked

    def warn_of_unwinnable_levels(self) -> "Settings":
        """Warn of a user's levels that cannot be won. Call it where they are first handed over."""
        playlist, faults = self.playlist, []
        first = playlist.start_level
        for number in range(first, first + playlist.count) if playlist.fixed_levels else ():
            level, par = playlist.source.solved(number)
            if par == layout.NO_CROSSING:
                faults.append(f"level {number} has no crossing")
            elif par > (limit := self.dynamics.step_limit(level.goal_row)):
                faults.append(f"level {number} has par {par}, above max_steps of {limit}")
        if faults and playlist.fixed_levels not in FIXED_LISTS.values():
            more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
            warnings.warn(f"some levels cannot be won: {'; '.join(faults[:5])}{more}", stacklevel=3)
        return self
