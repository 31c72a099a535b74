"""The compiled batch as a Gymnasium `VectorEnv`."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.batch.engine import Engine
from crossing_env.batch.methods import BatchMethods
from crossing_env.batch.report import Info, Report
from crossing_env.batch.resets import checked_mask
from crossing_env.settings import EnvOptions, Settings, spells_out_options
from crossing_env.views.renderer import RENDER_FPS, RENDER_MODES


@spells_out_options
class CrossingVectorEnv(BatchMethods, VectorEnv[Any, Any, Any]):
    """Many environments stepped by one compiled call, as `gymnasium.make_vec` returns it.

    It gives the episodes of a `SyncVectorEnv` over `CrossingEnv`, and never reuses an array that
    it has returned.

    Args:
        num_envs: How many environments there are.
        autoreset_mode: When an ended episode restarts, as Gymnasium's enum or its string.
        max_episode_steps: Gymnasium's name for `max_steps`. If both are set, the lower holds.
        num_threads: Threads that share a step. They help from several thousand environments up,
            give identical results, and are safe across `fork`.
    """

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
        render_mode: str | None = None,
        _parsed: Settings | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        given = {**options, "render_mode": render_mode}
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        settings = (_parsed or Settings.parse(given)).with_time_limit(max_episode_steps)
        engine = Engine(
            settings if _parsed else settings.warn_of_unwinnable_levels(),
            num_envs,
            num_threads=num_threads,
            autoreset=self.autoreset_mode is AutoresetMode.NEXT_STEP,
        )
        self._attach(engine)
        self._keyed_from: np.random.Generator | None = None
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self.num_envs = engine.num_envs
        self.render_mode = engine.settings.render_mode
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = engine.settings.encoder.space()
        self.single_action_space = gymnasium.spaces.Discrete(4)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        """Built when first read, since its bounds take more memory than the whole batch."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        """Begin episodes. An int seeds environment i with seed + i; a list gives a seed for each.

        `options["level"]` is a level number or a `Level`, or a list with one for each environment.
        `options["reset_mask"]`, a bool array, resets only those environments, and the others'
        entries in those lists are ignored.
        """
        given = check.mapping("reset's options", {} if options is None else options)
        check.known_keys("reset option", given, ["level", "reset_mask"])
        chosen = checked_mask(given["reset_mask"], self.num_envs) if "reset_mask" in given else None
        seeds = seed
        if seed is None and self._np_random_seed == -1 and self._np_random is not self._keyed_from:
            seeds = int(self.np_random.integers(2**63))  # The user has assigned `np_random`.
        elif seed is None and not self._engine.begun:
            # Gymnasium's own seeds have 128 bits, which would be hashed one by one in Python.
            unset = self._np_random_seed is None
            seeds = seed = secrets.randbits(63) if unset else self._np_random_seed
        report = self._engine.reset(seeds, given.get("level"), chosen)
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=int(seed))
        self._keyed_from = self._np_random
        if self.render_mode == "human":
            self._frames()
        return report.observations, report.info(chosen)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        """Play one action in each environment. Every array that it returns is fresh."""
        report = self._engine.step(actions)
        observations, info = report.observations, report.info()
        terminated, truncated = report.endings()
        if self.render_mode == "human":
            self._frames()
        if self._same_step and (finished := terminated | truncated).any():
            observations, info = self._restart(report, finished)
        return observations, report.rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...]:
        """A frame for each environment."""
        return tuple(self._frames())

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """A method's result, or an attribute, for each environment, as in `SyncVectorEnv`."""
        everyone = range(self.num_envs)
        if name == "get_wrapper_attr" or callable(getattr(type(self), name, None)):
            return tuple(self._call_on(name, everyone, *args, **kwargs))
        return tuple(self._attribute_of(name, everyone))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute for each environment, as in `SyncVectorEnv`."""
        return self.call(name)

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window and end the threads, if there are any."""
        if hasattr(self, "_renderer"):  # Gymnasium also closes a batch whose options were refused.
            self._release()

    def _seeds_in_use(self) -> Sequence[int]:
        if self._engine.begun:
            return super()._seeds_in_use()
        first = self.np_random_seed or 0
        return range(first, first + self.num_envs)  # As the first reset will deal them.

    def _restart(self, report: Report, finished: NDArray[np.bool_]) -> tuple[Any, Info]:
        last = report.observations[finished]
        final_obs = np.full(self.num_envs, None, object)
        rows = last.tolist() if last.ndim == 1 else last
        final_obs[finished] = np.fromiter(rows, object, len(last))
        restarted = self._engine.restart(finished, report.observations)
        return restarted.observations, {
            **restarted.info(),
            "final_obs": final_obs,
            "_final_obs": finished.copy(),
            "final_info": report.info(finished),
            "_final_info": finished.copy(),
        }


def _autoreset_mode(value: Any) -> AutoresetMode:
    if isinstance(value, AutoresetMode):
        return value
    modes = {mode.value: mode for mode in AutoresetMode}
    for name, mode in modes.items():
        if str(value).lower().replace("_", "").replace("-", "") == name.lower():
            return mode
    raise ValueError(check.unknown("autoreset_mode", value, modes))
