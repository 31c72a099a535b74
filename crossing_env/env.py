"""The single environment: a thin adapter over the rule model."""

from collections.abc import Mapping
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.actions import DIRECTIONS, checked_action, moves_on_board
from crossing_env.common.specs import PlainSpec
from crossing_env.common.state import (
    NoEpisodeError,
    ResetNeededError,
    State,
    checked_state,
    seed_key,
)
from crossing_env.common.toy_text import ToyTextAttributes
from crossing_env.exact import moves
from crossing_env.kernels.randomness import slipped
from crossing_env.levels import Level
from crossing_env.model import Game, TurnResult
from crossing_env.settings import EnvOptions, Settings, spells_out_options
from crossing_env.views.renderer import RENDER_FPS, RENDER_MODES
from crossing_env.views.scene import Scene


class CrossingEnv(PlainSpec, ToyTextAttributes, gymnasium.Env[Any, Any]):
    """Cross from the start row to the goal row without sharing a cell with a vehicle.

    Every step is a real `Game.step`. Make one with `gymnasium.make("Crossing/Medium-v0")`. The
    options, observations, rewards and info are described in docs/environments.md.
    """

    _result: TurnResult

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    @spells_out_options
    def __init__(
        self,
        render_mode: str | None = None,
        *,
        _parsed: Settings | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        given = {**options, "render_mode": render_mode}
        self._settings = _parsed or Settings.parse(given).warn_of_unwinnable_levels()
        self.render_mode = self._settings.render_mode
        self.metadata = dict(self.metadata)
        self.observation_space = self._settings.encoder.space()
        self.action_space = gymnasium.spaces.Discrete(4)
        self._renderer = self._settings.renderer()
        self._begun = False
        self._key = self._draws = self._slips = 0
        self._keyed_from: np.random.Generator | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. `options={"level": n}` plays level n, and uses up no draw."""
        number = self._requested_level(options)
        if seed is not None:
            seed = check.integer("seed", seed, 0)
            super().reset(seed=seed)
            self._rekey(seed_key(seed))
        else:
            self._follow_np_random()
        playlist = self._settings.playlist
        if number is None:
            number = playlist.number_for(self._key, self._draws)
            self._draws += 1
        level, par = playlist.source.solved(number)
        self._begin(level, number, par, level.new_game(), steps=0)
        if self.render_mode == "human":
            self.render()
        return self._observation(), self._info(rejected=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action. A move off the board is rejected, but it is still a step."""
        action, game, dynamics = checked_action(action), self.game, self._settings.dynamics
        if game.status != "running" or self._steps >= self._max_steps:
            raise ResetNeededError("the episode is over: call reset() before the next step()")
        if dynamics.slip:
            action = int(slipped(self._key, self._slips, dynamics.slip, action))
            self._slips += 1
        row_before = game.player.position.row
        try:
            result, rejected = game.step(DIRECTIONS[action]), False
        except ValueError:
            result, rejected = self._result, True
        self._result = result
        self._steps += 1
        row_change = result.player.row - row_before
        reward = dynamics.rewards.for_step(game.goal_row, row_change, result.status)
        terminated = result.status != "running"
        truncated = not terminated and self._steps >= self._max_steps
        if self.render_mode == "human":
            self.render()
        return self._observation(), reward, terminated, truncated, self._info(rejected)

    def render(self) -> Any:
        """A string for `ansi`, a uint8 (height, width, 3) array for `rgb_array`, else None."""
        return self._renderer.render([Scene(self.level, self._result, self._par)])[0]

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, with every default filled in, as the constructor takes them."""
        return self._settings.as_keywords()

    @property
    def game(self) -> Game:
        """The game in progress."""
        self._require_episode()
        return self._game

    @property
    def level(self) -> Level:
        """The level in play."""
        self._require_episode()
        return self._level

    @property
    def max_steps(self) -> int:
        """The steps after which this episode is truncated."""
        self._require_episode()
        return self._max_steps

    @property
    def s(self) -> int:
        """The current state's number. Setting it moves the game there, as in toy-text."""
        self._numbered_level()
        return int(self._settings.encoder.encode(self.level, self._result))

    @s.setter
    def s(self, index: int) -> None:
        turn, row, column = self.table.decode(index)
        number = self._settings.playlist.start_level
        level, par = self._settings.playlist.source.solved(number)
        self.set_state(State(level, number, par, turn, row, column, steps=0))

    def action_masks(self) -> NDArray[np.bool_]:
        """The moves that stay on the board."""
        self._require_episode()
        return np.array(self._allowed_moves())

    def optimal_actions(self) -> NDArray[np.bool_]:
        """The best moves from here, as a mask; none once the game is won or lost.

        Without slip they are the moves on a shortest crossing, whatever the rewards. With slip
        they are the moves within 1e-9 of the best value under default rewards.
        """
        return moves.optimal_actions(self.level, self._place(), self._settings.dynamics.slip)

    def steps_to_goal(self) -> NDArray[np.int64]:
        """For each move, the fewest steps to the goal that begin with it, ignoring slip.

        It is -1 for a move after which no crossing is left.
        """
        return moves.steps_from(self.level, self._place())

    def q_values(self, gamma: float = 1.0) -> NDArray[np.float64]:
        """Each move's exact value under this environment's rewards and slip, with no step limit."""
        dynamics = self._settings.dynamics
        table = moves.q_table(self.level, dynamics.rewards, dynamics.slip, gamma)
        return moves.values_at(table, self._place())

    def get_state(self, include_rng: bool = False) -> State:
        """Where the episode stands. Only with `include_rng` does it replay slips and levels."""
        rng = (self._key, self._draws, self._slips) if include_rng else None
        return State(self.level, self._number, self._par, *self._place(), self._steps, rng)

    def set_state(self, state: State) -> Any:
        """Go to a state from any environment's `get_state`. Returns the observation there."""
        self._settings.encoder.check_level(checked_state(state).level)
        if state.rng is None:
            self._follow_np_random()
        else:
            self._key, self._draws, self._slips = state.rng
            self._keyed_from = self._np_random
        self._begin(state.level, state.number, state.par, state.game(), state.steps)
        return self._observation()

    def set_levels(self, **changes: Any) -> None:
        """Change `preset`, `split`, `start_level`, `num_levels` or `levels` from the next episode.

        Refused, with nothing changed, if the observation space would differ.
        """
        self._settings = self._settings.with_levels(changes)
        if changes.get("levels") is not None:
            self._settings.warn_of_unwinnable_levels()
        if self._settings.playlist.sequential:
            self._draws = 0

    def _require_episode(self) -> None:
        if not self._begun:
            raise NoEpisodeError

    def _requested_level(self, options: Mapping[str, Any] | None) -> int | None:
        if options is None:
            return None
        check.known_keys("reset option", check.mapping("reset's options", options), ["level"])
        return self._settings.checked_number(options["level"]) if "level" in options else None

    def _follow_np_random(self) -> None:
        """With no seed given, Gymnasium's own decides, or a generator that the user assigned."""
        if self._np_random_seed == -1 and self._np_random is not self._keyed_from:
            self._rekey(int(self.np_random.integers(2**63)))
        elif not self._begun:
            self._rekey(seed_key(self.np_random_seed))

    def _rekey(self, key: int) -> None:
        self._key, self._draws, self._slips = key, 0, 0
        self._keyed_from = self._np_random

    def _begin(self, level: Level, number: int, par: int, game: Game, steps: int) -> None:
        self._level: Level = level
        self._number, self._par = number, par
        self._game: Game = game
        self._steps, self._begun = steps, True
        self._result = game.snapshot()
        self._max_steps: int = self._settings.dynamics.step_limit(level.goal_row)

    def _place(self) -> tuple[int, int, int]:
        return self._result.turn, self._result.player.row, self._result.player.column

    def _player_row(self) -> int:
        return self._result.player.row

    def _allowed_moves(self) -> tuple[bool, ...]:
        player, level = self._result.player, self._level
        return moves_on_board(player.row, player.column, level.goal_row, level.width)

    def _observation(self) -> Any:
        return self._settings.encoder.encode(self._level, self._result)

    def _info(self, rejected: bool) -> dict[str, Any]:
        return {
            "level": self._number,
            "par": self._par,
            "turn": self._result.turn,
            "rejected": rejected,
            "is_success": self._result.status == "won",
            "action_mask": np.array(self._allowed_moves(), np.int8),
        }
