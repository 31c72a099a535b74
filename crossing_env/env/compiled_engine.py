"""`engine="compiled"`: a batch of one, less the cost of fresh arrays and checks on each call."""

from typing import Any

import numpy as np

from crossing_env.batch.engine import Engine
from crossing_env.batch.report import Info
from crossing_env.kernels import layout
from crossing_env.kernels.packing import unchecked
from crossing_env.levels import Level
from crossing_env.levels.state import NoEpisodeError, ResetNeededError, State
from crossing_env.model import Game
from crossing_env.settings import Settings


class CompiledEngine:
    """It offers what `ModelEngine` does, and plays the same episodes."""

    def __init__(self, settings: Settings) -> None:
        self.__setstate__({"_batch": Engine(settings, 1), "_over": False})

    def __getstate__(self) -> dict[str, Any]:
        return {"_batch": self._batch, "_over": self._over}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._batch: Engine = state["_batch"]
        self._over: bool = state["_over"]
        self._level: Level | None = None
        envs = self._batch.envs
        self._random, self._request = envs[["key", "draws", "slips"]], envs[["requested", "due"]]
        self._where = envs[["number", "turn", "row", "column", "steps"]]
        self._par = envs["header"]["par"]
        self._bind()

    def use(self, settings: Settings, from_the_start: bool) -> None:
        with self._batch.lock:
            self._batch.use(settings, from_the_start)
            self._bind()

    def set_random_state(self, key: int, draws: int = 0, slips: int = 0) -> None:
        self._random[0] = key, draws, slips

    def reset(self, number: int | None) -> tuple[Any, Info]:
        with self._batch.lock:
            self._request[0] = layout.DRAW if number is None else number, True
            self._batch.check_outcome(self._report())
            self._batch.begun, self._level = True, None
            outputs = self._outputs()
        return outputs[0], outputs[4]

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        batch = self._batch
        if self._over or not batch.begun:
            raise ResetNeededError if batch.begun else NoEpisodeError
        with batch.lock:
            self._action[0] = action
            self._advance()
            return self._outputs()

    def state(self, include_rng: bool) -> State:
        number, turn, row, column, steps = self._where.item()
        return unchecked(
            State,
            level=self.level,
            number=number,
            par=self._par.item(),
            turn=turn,
            row=row,
            column=column,
            steps=steps,
            rng=self._random.item() if include_rng else None,
            rewards=self._batch.settings.dynamics.rewards,
            slip=self._batch.settings.dynamics.slip,
        )

    def restore(self, state: State) -> tuple[Any, Info]:
        with self._batch.lock:
            if state.level is not self._level and state.level != self._level:
                self._batch.load_levels([0], [state.level])
                self._bind()
            self._batch.place(0, state)
            self._batch.begun, self._level = True, state.level
            self._report()
            outputs = self._outputs()
        return outputs[0], outputs[4]

    @property
    def begun(self) -> bool:
        return self._batch.begun

    @property
    def level(self) -> Level:
        if self._level is None:
            with self._batch.lock:
                self._level = self._batch.levels().level(0)
        return self._level

    @property
    def game(self) -> Game:
        return self.level.game_at(*self.place)

    @property
    def max_steps(self) -> int:
        return int(self._batch.envs["max_steps"][0])

    @property
    def place(self) -> tuple[int, int, int]:
        place: tuple[int, int, int] = self._where.item()[1:4]
        return place

    def _bind(self) -> None:
        """Fix the kernel's arguments, which the batch replaces when its levels change."""
        self._action, self._buffers = np.zeros(1, np.int64), self._batch.blank_report()
        self._advance = self._batch.bound_kernel(self._action, self._buffers)
        self._report = self._batch.bound_kernel(self._action[:0], self._buffers)
        self._cells, self._reward, self._counts, self._flags, self._mask = self._buffers.first()

    def _outputs(self) -> tuple[Any, float, bool, bool, Info]:
        level, par, turn = self._counts.tolist()
        terminated, truncated, rejected, success = self._flags.tolist()
        self._over = terminated or truncated
        info = {
            "level": level,
            "par": par,
            "turn": turn,
            "rejected": rejected,
            "is_success": success,
            "action_mask": self._mask.copy(),
        }
        if self._batch.settings.report_regret:
            info["best_return"], info["regret"] = self._batch.regrets()[:, 0].tolist()
        if self._batch.direct:
            observation = self._cells.copy()
        else:
            found = self._batch.observed(self._buffers).observations
            observation = found.item() if found.ndim == 1 else found[0].copy()
        return observation, self._reward.item(), terminated, truncated, info
