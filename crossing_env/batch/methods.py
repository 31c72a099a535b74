"""The single environment's methods with a row for each environment, shared by both batches."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.batch.engine import Engine
from crossing_env.common.level_choice import LevelChoice
from crossing_env.common.specs import PlainSpec
from crossing_env.common.state_arrays import StateArray, to_array
from crossing_env.common.toy_text import ToyTextAttributes
from crossing_env.exact import moves
from crossing_env.exact.cache import TablesInPlay
from crossing_env.kernels import layout
from crossing_env.levels import Level
from crossing_env.levels.state import State
from crossing_env.model import Game
from crossing_env.rewards import Rewards
from crossing_env.views.renderer import MOST_BOARDS_SHOWN
from crossing_env.views.scene import Scene

_ROW_ATTRIBUTES = ("game", "level", "max_steps", "s")
_ROW_METHODS = (
    *("action_masks", "optimal_actions", "steps_to_goal", "q_values"),
    *("get_state", "get_state_array"),
)
_BATCH_METHODS = ("set_levels", "set_level_weights", "replace_level")


class BatchMethods(LevelChoice, PlainSpec, ToyTextAttributes):
    """What `CrossingEnv` offers beyond `reset` and `step`, for a whole batch."""

    _engine: Engine

    def _attach(self, engine: Engine) -> None:
        self._engine, self._settings = engine, engine.settings
        self._renderer = engine.settings.renderer()
        self._tables_in_play = {"optimal": TablesInPlay(), "q": TablesInPlay()}

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, as `CrossingEnv` takes them."""
        return self._settings.as_keywords()

    @property
    def level(self) -> tuple[Level, ...]:
        """The level in play in each environment."""
        with self._engine.lock:
            return tuple(map(self._engine.levels().level, range(self._engine.num_envs)))

    @property
    def game(self) -> tuple[Game, ...]:
        """A copy of each game as it stands. Playing on a copy does not move the batch."""
        return tuple(state.game() for state in self.get_state())

    @property
    def max_steps(self) -> NDArray[np.int64]:
        """The steps after which each episode is truncated."""
        self._engine.require_episodes()
        return self._engine.envs["max_steps"].copy()

    @property
    def s(self) -> NDArray[np.int64]:
        """The number of each environment's state, for `obs_type="state"`."""
        self._numbered_level()
        self._engine.require_episodes()
        return self._engine.report().observations

    def action_masks(self) -> NDArray[np.bool_]:
        """The moves that stay on the board, with shape (n, 4)."""
        self._engine.require_episodes()
        bits = self._engine.envs["on_board"][:, None]
        return np.unpackbits(bits, axis=1, count=4, bitorder="little").view(np.bool_)

    def optimal_actions(self) -> NDArray[np.bool_]:
        """The best moves, as `CrossingEnv.optimal_actions` defines them, with shape (n, 4)."""
        engine = self._engine
        engine.require_episodes()
        if self._settings.dynamics.slip:
            over = np.isin(engine.envs["status"], (layout.WON, layout.CRASHED))
            return moves.near_best(self._values("optimal", Rewards(), 1.0)) & ~over[:, None]
        return moves.shortest(self.steps_to_goal())

    def steps_to_goal(self) -> NDArray[np.int64]:
        """The counts of `CrossingEnv.steps_to_goal`, with shape (n, 4)."""
        with self._engine.lock:
            return moves.steps_to_goal(self._engine.envs, self._engine.levels())

    def q_values(self, gamma: float = 1.0) -> NDArray[np.float64]:
        """Each move's exact value, as `CrossingEnv.q_values` defines it, with shape (n, 4)."""
        return self._values("q", self._settings.dynamics.rewards, gamma)

    def get_state(self, include_rng: bool = False) -> tuple[State, ...]:
        """Each environment's state."""
        return tuple(self._engine.states(range(self._engine.num_envs), include_rng))

    def set_state(self, states: State | Sequence[State]) -> NDArray[Any]:
        """Go to a state for each environment, or all to one. Returns the observations there."""
        count = self._engine.num_envs
        states = states if isinstance(states, Sequence) else [states] * count
        if len(states) != count:
            raise ValueError(f"expected one state, or a list of {count}, not {len(states)}")
        return self._engine.restore(range(count), states).observations

    def get_state_array(self) -> StateArray:
        """The states as compact NumPy records, for a replay buffer and `crossing_env.q_values`."""
        with self._engine.lock:
            return to_array(self._engine.envs, self._engine.levels(), self._settings)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Refused: there are no single environments to set it on."""
        raise AttributeError(
            f"a compiled batch cannot set {attr_name!r}: call set_levels or set_state"
        )

    def _values(self, purpose: str, rewards: Rewards, gamma: float) -> NDArray[np.float64]:
        engine, tables = self._engine, self._tables_in_play[purpose]
        terms = rewards, self._settings.dynamics.slip, check.number("gamma", gamma, 0, 1)
        with engine.lock:
            places: Any = engine.envs[["turn", "row", "column"]].tolist()
            found = tables.q_tables(engine.levels(), terms)
        pairs = zip(found, places, strict=True)
        return np.array(
            [table[turn % len(table), row, column] for table, (turn, row, column) in pairs]
        )

    def _player_row(self) -> NDArray[np.int16]:
        return self._engine.envs["row"].copy()

    def _frames(self) -> list[Any]:
        count = self._engine.num_envs
        shown = min(count, MOST_BOARDS_SHOWN) if self._settings.render_mode == "human" else count
        states = self._engine.states(range(shown))
        scenes = [Scene(state.level, state.game().snapshot(), state.par) for state in states]
        return self._renderer.render(scenes) + [None] * (count - shown)

    def _release(self) -> None:
        self._renderer.close()
        self._engine.threads.close()

    def _attribute_of(self, name: str, indices: Sequence[int]) -> list[Any]:
        """An attribute as each of these environments would have it, were it a single one."""
        if name in (*_ROW_METHODS, "render", "set_state"):
            return [partial(self._call_on_one, name, index) for index in indices]
        if name == "np_random_seed":
            seeds = self._seeds_in_use()
            return [seeds[index] for index in indices]
        value = getattr(self, name)
        if name in _ROW_ATTRIBUTES:
            rows = value.tolist() if isinstance(value, np.ndarray) else value
            return [rows[index] for index in indices]
        if name in ("observation_space", "action_space"):
            value = getattr(self, f"single_{name}", value)
        return [value] * len(indices)

    def _seeds_in_use(self) -> Sequence[int]:
        return self._engine.seeds()

    def _reset_some(
        self, indices: Sequence[int], seed: Any = None, options: Any = None
    ) -> list[Any]:
        check.known_keys("reset option", check.mapping("reset's options", options or {}), ["level"])
        count, rows = self._engine.num_envs, list(indices)
        chosen = np.isin(np.arange(count), rows)
        report = self._engine.reset([seed] * count, (options or {}).get("level"), chosen)
        return list(zip(report.observations[rows], report.infos(rows), strict=True))

    def _call_on_one(self, name: str, index: int, /, *args: Any, **kwargs: Any) -> Any:
        return self._call_on(name, [index], *args, **kwargs)[0]

    def _call_on(
        self, name: str, indices: Sequence[int], /, *args: Any, **kwargs: Any
    ) -> list[Any]:
        """A method's result for each of these environments, were each a single one."""
        if not indices:
            return []
        everyone = list(indices) == list(range(self._engine.num_envs))
        if name in _ROW_METHODS or name == "render":
            rows = self._frames() if name == "render" else getattr(self, name)(*args, **kwargs)
            return list(rows) if everyone else [rows[index] for index in indices]
        if name == "set_state":
            (state,) = (*args, *kwargs.values())
            report = self._engine.restore(indices, [state] * len(indices))
            return list(report.observations[list(indices)])
        if name == "get_wrapper_attr":
            (attribute,) = (*args, *kwargs.values())
            return self._attribute_of(attribute, indices)
        if name == "reset":
            return self._reset_some(indices, *args, **kwargs)
        if name in _BATCH_METHODS and not everyone:
            raise ValueError(f"{name} applies to the whole of a compiled batch: drop `indices`")
        if name not in (*_BATCH_METHODS, "encode", "decode"):
            methods = [
                *_ROW_METHODS,
                *_BATCH_METHODS,
                "reset",
                "set_state",
                "render",
                "encode",
                "decode",
            ]
            raise AttributeError(check.unknown("method", name, methods))
        return [getattr(self, name)(*args, **kwargs)] * len(indices)
