"""The single environment: Gymnasium's interface and the answer key, over either engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.actions import checked_action, moves_on_board
from crossing_env.common.level_choice import LevelChoice
from crossing_env.common.specs import PlainSpec
from crossing_env.common.state_arrays import StateArray, to_array
from crossing_env.common.toy_text import ToyTextAttributes
from crossing_env.env.compiled_engine import CompiledEngine
from crossing_env.env.model_engine import ModelEngine
from crossing_env.exact import moves
from crossing_env.kernels.packing import place_players
from crossing_env.levels import Level
from crossing_env.levels.numbering import state_index
from crossing_env.levels.state import (
    NoEpisodeError,
    State,
    checked_state,
    seed_key,
)
from crossing_env.model import Game
from crossing_env.registration.ids import is_built_in
from crossing_env.settings import EnvOptions, Settings, spells_out_options
from crossing_env.views.renderer import RENDER_FPS, RENDER_MODES
from crossing_env.views.scene import Scene


@spells_out_options
class CrossingEnv(LevelChoice, PlainSpec, ToyTextAttributes, gymnasium.Env[Any, Any]):
    """Cross from the start row to the goal row without sharing a cell with a vehicle.

    Make one with `gymnasium.make("Crossing/Medium-v0")`. For your own rules, see `GameEnv`.

    The action space is `Discrete(4)`: 0 is up, 1 down, 2 left and 3 right. A move off the board is
    rejected: nothing moves, but it still counts as a step.

    The default observation space is `Box(0, 1, (245,), float32)`: five flattened 7 x 7 planes
    centred on the player. They mark the cells off the board, the vehicles now, and the vehicles
    on each of the next three turns.

    By default every step gives -1 / (8 x goal_row). A move that the player survives adds its change
    of row / goal_row, a win adds 1, and a crash adds nothing.

    A win or a crash terminates the episode, and `max_steps` truncates it. The info holds `level`,
    `par` (the fewest steps that cross the level), `turn`, `rejected`, `is_success` and
    `action_mask`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        render_mode: str | None = None,
        *,
        _parsed: Settings | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        given = {**options, "render_mode": render_mode}
        self.metadata = dict(self.metadata)
        self.action_space = gymnasium.spaces.Discrete(4)
        self._keyed_from: np.random.Generator | None = None
        self._use(_parsed or Settings.parse(given).warn_of_unwinnable_levels())
        self.render_mode = self._settings.render_mode
        self._renderer = self._settings.renderer()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and return its observation and info.

        Args:
            seed: Fixes the sequence of levels, and the slips.
            options: `{"level": ...}` plays that number or `Level`, and does not change which
                level comes next.
        """
        chosen = self._requested_level(options)
        if seed is not None:
            seed = check.integer("seed", seed, 0)
            super().reset(seed=seed)
            self._rekey(seed_key(seed))
        else:
            self._follow_np_random()
        engine = self._engine
        outputs = engine.restore(chosen) if isinstance(chosen, State) else engine.reset(chosen)
        if self.render_mode == "human":
            self.render()
        return outputs

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action. A move off the board is rejected, but it is still a step."""
        outputs = self._engine.step(checked_action(action))
        if self.render_mode == "human":
            self.render()
        return outputs

    def render(self) -> Any:
        """A string for `ansi`, a uint8 (height, width, 3) array for `rgb_array`, else None."""
        state = self.get_state()
        return self._renderer.render([Scene(state.level, self.game.snapshot(), state.par)])[0]

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, with every default filled in, as the constructor takes them."""
        return self._settings.as_keywords()

    @property
    def game(self) -> Game:
        """The game in progress; under the compiled engine, a copy of it."""
        return self._episode().game

    @property
    def level(self) -> Level:
        """The level in play."""
        return self._episode().level

    @property
    def max_steps(self) -> int:
        """The steps after which this episode is truncated."""
        return self._episode().max_steps

    @property
    def s(self) -> int:
        """The current state's number. Setting it moves the game there, as in toy-text."""
        self._numbered_level()
        return int(state_index(self.level.state_shape, *self._engine.place))

    @s.setter
    def s(self, index: int) -> None:
        turn, row, column = self.table.decode(index)
        number = self._settings.playlist.start_level
        level, par = self._settings.playlist.source.solved(number)
        self.set_state(State(level, number, par, turn, row, column, steps=0))

    def action_masks(self) -> NDArray[np.bool_]:
        """The moves that stay on the board."""
        level, (_, row, column) = self.level, self._engine.place
        return np.array(moves_on_board(row, column, level.goal_row, level.width))

    def optimal_actions(self) -> NDArray[np.bool_]:
        """The best moves from here, as a mask; none once the game is won or lost.

        Without slip they are the moves on a shortest crossing, whatever the rewards. With slip
        they are the moves within 1e-9 of the best value under default rewards.
        """
        return moves.optimal_actions(self.level, self._engine.place, self._settings.dynamics.slip)

    def steps_to_goal(self) -> NDArray[np.int64]:
        """For each move, the fewest steps to the goal that begin with it, ignoring slip.

        It is -1 for a move after which no crossing is left.
        """
        return moves.steps_from(self.level, self._engine.place)

    def q_values(self, gamma: float = 1.0) -> NDArray[np.float64]:
        """Each move's exact value at the discount `gamma`, with no step limit.

        The rewards and the slip are this environment's.
        """
        dynamics = self._settings.dynamics
        table = moves.q_table(self.level, dynamics.rewards, dynamics.slip, gamma)
        return moves.values_at(table, self._engine.place)

    def get_state(self, include_rng: bool = False) -> State:
        """Where the episode stands. Only with `include_rng` does it replay slips and levels."""
        return self._episode().state(include_rng)

    def set_state(self, state: State) -> Any:
        """Go to a state from any environment's `get_state`. Returns the observation there."""
        self._settings.encoder.check_level(checked_state(state).level)
        if state.rng is None:
            self._follow_np_random()
        else:
            self._engine.set_random_state(*state.rng)
            self._keyed_from = self._np_random
        return self._engine.restore(state)[0]

    def get_state_array(self) -> StateArray:
        """The state as a compact NumPy record, for a replay buffer and `crossing_env.q_values`."""
        packed = moves.packed_level(self.level)
        envs = place_players(packed, [self._engine.place])
        return to_array(envs, packed, self._settings).reshape(())

    def _use(self, settings: Settings) -> None:
        self._settings, self.observation_space = settings, settings.encoder.space()
        kind = CompiledEngine if settings.engine == "compiled" else ModelEngine
        self._engine: ModelEngine | CompiledEngine = kind(settings)

    def _follow(self, spec: EnvSpec, limit_is_stored: bool) -> None:
        settings, limit = self._settings, spec.max_episode_steps
        if is_built_in(spec.id):
            if "dtype" not in spec.kwargs and "dtype" in settings.encoder.options:
                settings = replace(settings, encoder=replace(settings.encoder, dtype="int8"))  # type: ignore[call-arg]
            # A dataset stores the limit plus one, so that its TimeLimit never fires.
            if limit == settings.longest_episode + 1:
                if limit_is_stored:
                    limit = None
                else:
                    spec.kwargs["max_steps"] = settings.dynamics.max_steps or limit
        if (settings := settings.with_time_limit(limit)) is not self._settings:
            self._use(settings)

    def _episode(self) -> ModelEngine | CompiledEngine:
        if not self._engine.begun:
            raise NoEpisodeError
        return self._engine

    def _requested_level(self, options: Mapping[str, Any] | None) -> State | int | None:
        if options is None:
            return None
        check.known_keys("reset option", check.mapping("reset's options", options), ["level"])
        if isinstance(options.get("level"), Level):
            return self._settings.start_of(options["level"])
        return self._settings.checked_number(options["level"]) if "level" in options else None

    def _follow_np_random(self) -> None:
        """With no seed given, Gymnasium's own decides, or a generator that the user assigned."""
        if self._np_random_seed == -1 and self._np_random is not self._keyed_from:
            self._rekey(int(self.np_random.integers(2**63)))
        elif not self._engine.begun:
            self._rekey(seed_key(self.np_random_seed))

    def _rekey(self, key: int) -> None:
        self._engine.set_random_state(key)
        self._keyed_from = self._np_random

    def _player_row(self) -> int:
        return self._engine.place[1]
