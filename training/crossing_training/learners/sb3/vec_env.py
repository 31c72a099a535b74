"""The compiled batch as a native Stable-Baselines3 `VecEnv`."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor, ResultsWriter
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from crossing_env import CrossingEnv
from crossing_env._support import validation as check
from crossing_env.batch.engine import Engine
from crossing_env.batch.methods import BatchMethods
from crossing_env.batch.report import Info
from crossing_env.settings import Settings


class CrossingVecEnv(BatchMethods, VecEnv):
    """Gives the steps of a `DummyVecEnv` over `Monitor`ed single environments.

    Build it with `make_vec_env`.
    """

    def __init__(
        self,
        n_envs: int,
        *,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
        monitor_dir: str | os.PathLike[str] | None = None,
        _parsed: Settings | None = None,
        **options: Any,
    ) -> None:
        parsed = (_parsed or Settings.parse(options)).with_time_limit(max_episode_steps)
        if _parsed is None:
            parsed.warn_of_unwinnable_levels()
        engine = Engine(parsed, n_envs, num_threads=num_threads)
        self._attach(engine)
        self.render_mode = parsed.render_mode
        super().__init__(engine.num_envs, parsed.encoder.space(), gymnasium.spaces.Discrete(4))
        self.metadata = dict(CrossingEnv.metadata)
        self._actions: Any = None
        self._started = time.time()
        self._log = None
        if monitor_dir is not None:
            Path(monitor_dir).mkdir(parents=True, exist_ok=True)
            self._log = ResultsWriter(str(Path(monitor_dir, "0")), {"t_start": self._started})

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Give environment i the seed `seed + i` at the next `reset`."""
        # SB3 would draw a missing seed from NumPy's global stream.
        first = np.random.default_rng().integers(2**32) if seed is None else seed
        return super().seed(check.integer("seed", first, 0))

    def reset(self) -> NDArray[Any]:
        """Begin episodes, using up what `seed` and `set_options` stored."""
        seeds, options = self._seeds, self._options
        self._reset_options()
        for given in options:
            check.known_keys("reset option", given, ["level"])
        numbers: list[Any] = [given.get("level") for given in options]
        # set_options({"level": array}) gives every environment the whole array.
        report = self._engine.reset(seeds, numbers[0] if np.ndim(numbers[0]) else numbers)
        self._reset_seeds()  # Only now, so that refused options do not cost the seed.
        self.reset_infos = report.infos()
        self._show()
        return report.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        """Hold the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[np.float32], NDArray[np.bool_], list[Info]]:
        """Play the actions, and begin the next episode wherever one ends."""
        report = self._engine.step(self._actions)
        self._show()
        terminated, truncated = report.endings()
        dones, infos, observations = terminated | truncated, report.infos(), report.observations
        for info, cut_short in zip(infos, truncated.tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        finished = np.flatnonzero(dones)
        if len(finished):
            self._close_episodes(finished, observations[finished], infos)
            restarted = self._engine.restart(dones, observations)
            observations = restarted.observations
            for index, info in zip(finished.tolist(), restarted.infos(finished), strict=True):
                self.reset_infos[index] = info
        return observations, report.rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        """Close the episode log, the window and the threads."""
        if self._log is not None:
            self._log.close()
        self._release()

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        """Each environment's picture, with `render_mode="rgb_array"`."""
        drawn = self.render_mode in ("rgb_array", None)  # With no mode, this warns.
        return self._frames() if drawn else [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        """All the pictures as one, as in SB3. For `ansi`, all the boards as one string."""
        return "\n".join(self._frames()) if self.render_mode == "ansi" else super().render(mode)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute for each of these environments."""
        return self._attribute_of(attr_name, self._chosen(indices))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """A method's result for each of these environments."""
        return self._call_on(method_name, self._chosen(indices), *args, **kwargs)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """True only for `Monitor`, whose `episode` statistics this batch gives."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def _chosen(self, indices: VecEnvIndices) -> Sequence[int]:
        count = self.num_envs
        if indices is None:
            return range(count)
        listed = np.atleast_1d(indices if np.isscalar(indices) else list(indices))  # type: ignore[arg-type]
        return [check.integer("an index", index, -count, count - 1) % count for index in listed]

    def _show(self) -> None:
        if self.render_mode == "human":
            self._frames()

    def _close_episodes(
        self, finished: NDArray[np.intp], last: NDArray[Any], infos: list[Info]
    ) -> None:
        elapsed = round(time.time() - self._started, 6)
        returns, lengths = self._engine.episode_totals(finished)
        rows = zip(
            finished.tolist(), returns.round(6).tolist(), lengths.tolist(), last, strict=True
        )
        for index, episode_return, length, observation in rows:
            info = infos[index]
            info["episode"] = {"r": episode_return, "l": length, "t": elapsed}
            info["terminal_observation"] = observation
            if self._log is not None:
                self._log.write_row(info["episode"])
