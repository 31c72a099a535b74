"""Any `Game` as a Gymnasium environment: action, direction, turn, observation and reward."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.actions import DIRECTIONS, checked_action, stays_on_board
from crossing_env.common.specs import FollowsSpec
from crossing_env.levels.state import NoEpisodeError, ResetNeededError
from crossing_env.model import Game, TurnResult
from crossing_env.observations.game import game_observer
from crossing_env.rewards import Rewards
from crossing_env.settings import Dynamics
from crossing_env.views.renderer import RENDER_FPS, RENDER_MODES, Renderer
from crossing_env.views.scene import Scene, game_scene
from crossing_env.views.themes import resolve_theme

_PROGRESS = Rewards()


def play_turn(game: Game, action: int, before: TurnResult) -> tuple[TurnResult, bool]:
    """The game after an action, and whether the action was rejected for leaving the board."""
    direction, turn = DIRECTIONS[action], game.turn
    try:
        return game.step(direction), False
    except ValueError:
        if game.turn != turn or stays_on_board(game.player, direction):
            raise  # It is a mistake in the game's own code.
        return before, True


class GameEnv(FollowsSpec, gymnasium.Env[Any, Any]):
    """Your own rules, traffic, rewards and observations, as a Gymnasium environment.

    The actions are `Discrete(4)`: up, down, left and right. A win or a crash terminates the
    episode. The info holds `turn`, `rejected`, `is_success` and `action_mask`. On
    `level.new_game()` it equals `CrossingEnv`, but it has no answer key and no compiled batch.

    The default observation's forecast comes from a deep copy of the lanes. So it reveals what
    random traffic will draw, and shows what reacting traffic would do if the player stood still.
    Pass `lookahead=0` for no forecast.

    Args:
        make_game: `make_game(rng)` builds a new `Game`. Each reset calls it with `np_random`.
        observe: `observe(result, game)` gives the observation. None is the `local` planes.
        observation_space: The space that `observe` keeps to.
        reward: `reward(before, after)` gives a step's reward from two `TurnResult`s, which are
            the same after a rejected move. None is the `progress` rewards.
        max_steps: The steps after which an episode is truncated. None is 8 times the goal row.
        render_mode: `ansi`, `rgb_array`, `human` or None. It draws up to 60 x 128 cells.
        **planes: `view_radius`, `lookahead`, `flatten` and `dtype`, as in `CrossingEnv`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        make_game: Callable[[np.random.Generator], Game],
        *,
        observe: Callable[[TurnResult, Game], Any] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        reward: Callable[[TurnResult, TurnResult], float] | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
        **planes: Any,
    ) -> None:
        self._make_game = check.function("make_game(rng)", make_game)
        self._reward = None if reward is None else check.function("reward(before, after)", reward)
        self._observer = game_observer(observe, observation_space, planes)
        self._dynamics = Dynamics(max_steps=max_steps)
        self.observation_space = self._observer.space
        self.action_space = gymnasium.spaces.Discrete(len(DIRECTIONS))
        self.metadata = dict(self.metadata)
        self.render_mode = render_mode and check.choice("render_mode", render_mode, RENDER_MODES)
        self._renderer: Renderer | None = None
        self._game: Game | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode on a new game, and return its observation and info."""
        if options:
            raise ValueError(f"GameEnv has no reset options, but was given {options!r}")
        super().reset(seed=None if seed is None else check.integer("seed", seed, 0))
        self._game = _unused(self._make_game(self.np_random), self._game)
        self._result = self._earlier = self._game.snapshot()
        self._steps = 0
        return self._show(rejected=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action. A move off the board is rejected, but it is still a step."""
        game, before = self.game, self._result
        if before.status != "running" or self._steps >= self.max_steps:
            raise ResetNeededError
        after, rejected = play_turn(game, checked_action(action), before)
        if not rejected:
            self._earlier, self._result = before, after
        self._steps += 1
        observation, info = self._show(rejected)
        reward = self._reward_for(before, after)
        terminated = after.status != "running"
        truncated = not terminated and self._steps >= self.max_steps
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """A string for `ansi`, a uint8 (height, width, 3) array for `rgb_array`, else None."""
        scene = self.scene()
        if self._renderer is None:
            shape = scene.level.state_shape[1:]
            self._renderer = Renderer(self.render_mode, resolve_theme("color"), [shape])
        return self._renderer.render([scene])[0]

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._renderer is not None:
            self._renderer.close()

    @property
    def game(self) -> Game:
        """The game in progress."""
        if self._game is None:
            raise NoEpisodeError
        return self._game

    @property
    def max_steps(self) -> int:
        """The steps after which this episode is truncated."""
        return self._dynamics.max_steps or self._dynamics.step_limit(self.game.goal_row)

    @property
    def options(self) -> dict[str, Any]:
        """`max_steps`, and the options of the planes unless `observe` replaces them."""
        return {**self._observer.options, "max_steps": self._dynamics.max_steps}

    def action_masks(self) -> NDArray[np.bool_]:
        """The moves that stay on the board."""
        return np.array([stays_on_board(self.game.player, way) for way in DIRECTIONS])

    def scene(self) -> Scene:
        """What `render` draws. Each lane shows the speed at which it last moved."""
        return game_scene(self.game, self._earlier, self._result)

    def _show(self, rejected: bool) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {
            "turn": self._result.turn,
            "rejected": rejected,
            "is_success": self._result.status == "won",
            "action_mask": self.action_masks().astype(np.int8),
        }
        return self._observer.observe(self._result, self.game, self.np_random), info

    def _reward_for(self, before: TurnResult, after: TurnResult) -> float:
        if self._reward is not None:
            reward = check.unboxed(self._reward(before, after))
            reward = float(reward) if isinstance(reward, bool) else reward
            return check.number("the reward", reward, -math.inf, math.inf)
        row_change = after.player.row - before.player.row
        return _PROGRESS.for_step(self.game.goal_row, row_change, after.status)

    def _follow(self, spec: EnvSpec, limit_is_stored: bool) -> None:
        self._dynamics = self._dynamics.with_time_limit(spec.max_episode_steps)


def _unused(game: Game, last: Game | None) -> Game:
    if not isinstance(game, Game):
        raise ValueError(f"make_game must return a Game, not {type(game).__name__}")
    used = set() if last is None else set(map(id, [last.player, *last.lanes]))
    if game.turn or game.status != "running" or used & set(map(id, [game.player, *game.lanes])):
        raise ValueError(
            "make_game returned a used game. Playing changes a Game, its Player and its Lanes, "
            "so build them all anew in each call"
        )
    return game
