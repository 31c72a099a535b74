"""The default engine: a thin adapter in which every step is a real `Game.step`."""

from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from crossing_env.actions import moves_on_board
from crossing_env.env.game_env import play_turn
from crossing_env.exact.moves import packed_level
from crossing_env.kernels.packing import PackedLevels
from crossing_env.kernels.randomness import slipped
from crossing_env.levels import Level
from crossing_env.levels.state import NoEpisodeError, ResetNeededError, State
from crossing_env.model import Game, TurnResult
from crossing_env.observations.encoder import Observer
from crossing_env.rewards import ROUNDING
from crossing_env.settings import Settings

Info = dict[str, Any]

_REBUILT = ("_observer", "_arrays")
_MASKS = {allowed: np.array(allowed, np.int8) for allowed in product((False, True), repeat=4)}


class ModelEngine:
    """Plays one episode at a time. `CrossingEnv` has checked every argument."""

    _result: TurnResult
    _return: float
    game: Game
    level: Level
    max_steps: int

    def __init__(self, settings: Settings) -> None:
        self._settings, self.begun = settings, False
        self._key = self._draws = self._slips = 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _REBUILT}

    def use(self, settings: Settings, from_the_start: bool) -> None:
        """Play by these settings from the next episode, and maybe from their first level."""
        self._settings = settings
        if from_the_start:
            self._draws = 0

    def set_random_state(self, key: int, draws: int = 0, slips: int = 0) -> None:
        """Set the key that levels and slips are drawn with, and how many have been."""
        self._key, self._draws, self._slips = key, draws, slips

    def reset(self, number: int | None) -> tuple[Any, Info]:
        """Begin an episode on this level, or on the next one drawn."""
        playlist = self._settings.playlist
        if number is None:
            number = playlist.number_for(self._key, self._draws)
            self._draws += 1
        level, par, self._arrays = playlist.source.playable(number)
        self._begin(level, number, par, level.new_game(), steps=0)
        return self._observer(level, self._arrays, self._result), self._info(rejected=False)

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        """Play one action."""
        if not self.begun:
            raise NoEpisodeError
        game, dynamics = self.game, self._settings.dynamics
        if game.status != "running" or self._steps >= self.max_steps:
            raise ResetNeededError
        if dynamics.slip:
            action = int(slipped(self._key, self._slips, dynamics.slip, action))
            self._slips += 1
        before = self._result
        result, rejected = play_turn(game, action, before)
        self._result = result
        self._steps += 1
        row_change = result.player.row - before.player.row
        reward = dynamics.rewards.for_step(game.goal_row, row_change, result.status)
        self._return += reward
        terminated = result.status != "running"
        truncated = not terminated and self._steps >= self.max_steps
        observation = self._observer(self.level, self._arrays, result)
        return observation, reward, terminated, truncated, self._info(rejected)

    def state(self, include_rng: bool) -> State:
        """Where the episode stands."""
        rng = (self._key, self._draws, self._slips) if include_rng else None
        dynamics, counts = self._settings.dynamics, (self._number, self._par, *self.place)
        return State(self.level, *counts, self._steps, rng, dynamics.rewards, dynamics.slip)

    def restore(self, state: State) -> tuple[Any, Info]:
        """Go to a state, and leave the random state as it is."""
        self._arrays = packed_level(state.level)
        self._begin(state.level, state.number, state.par, state.game(), state.steps)
        return self._observer(state.level, self._arrays, self._result), self._info(rejected=False)

    @property
    def place(self) -> tuple[int, int, int]:
        """(turn, row, column)."""
        return self._result.turn, self._result.player.row, self._result.player.column

    @cached_property
    def _observer(self) -> Observer:
        return self._settings.encoder.observer()

    @cached_property
    def _arrays(self) -> PackedLevels:
        """The level as the kernels hold it. An episode's start sets it, and a copy finds it."""
        return packed_level(self.level)

    def _begin(self, level: Level, number: int, par: int, game: Game, steps: int) -> None:
        self.level, self._number, self._par, self.game = level, number, par, game
        self._result, self._steps, self.begun = game.snapshot(), steps, True
        dynamics, row = self._settings.dynamics, game.player.position.row
        self.max_steps = dynamics.step_limit(level.goal_row)
        self._return = dynamics.rewards.so_far(level.goal_row, steps, row)
        if self._settings.report_regret:
            self._best_return = dynamics.best_return(level, par, self.max_steps)

    def _info(self, rejected: bool) -> Info:
        player, level = self._result.player, self.level
        allowed = moves_on_board(player.row, player.column, level.goal_row, level.width)
        info = {
            "level": self._number,
            "par": self._par,
            "turn": self._result.turn,
            "rejected": rejected,
            "is_success": self._result.status == "won",
            "action_mask": _MASKS[allowed].copy(),
        }

        if self._settings.report_regret:
            over = self._result.status != "running" or self._steps >= self.max_steps
            regret = self._best_return - self._return
            info["best_return"] = self._best_return
            info["regret"] = regret if over and abs(regret) >= ROUNDING else 0.0
        return info
