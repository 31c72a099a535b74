"""A batch seen as an SB3 `VecEnv`, so that SB3's wrappers can change its observations."""

from typing import Any

from crossing_agents import Policy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from crossing_training.scoring.episode_batch import EpisodeBatch


class EpisodeVecEnv(VecEnv):
    """Only what observation wrappers use. The batch has begun already, so `reset` only reports."""

    def __init__(self, batch: EpisodeBatch) -> None:
        self._batch = batch
        super().__init__(batch.slots, batch.observation_space, batch.envs.single_action_space)

    def reset(self) -> Any:
        return self._batch.observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        rewards, ended, last = self._batch.step(self._actions)
        infos = [
            {"terminal_observation": observation} if over else {}
            for observation, over in zip(last, ended, strict=True)
        ]
        return self._batch.observations, rewards, ended, infos

    def close(self) -> None:
        """There is nothing to close."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return list(self._batch.envs.get_attr(attr_name))

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def _refuse(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        raise AttributeError(f"a wrapper may not change the benchmark, so it cannot use {name!r}")

    set_attr = env_method = _refuse  # type: ignore[assignment]


def wrap(batch: EpisodeBatch, wrapper: Any, policy: Policy) -> tuple[VecEnv, Policy]:
    """The batch inside the user's wrappers, with any statistics frozen; and the policy for it."""
    try:
        venv = layer = wrapper(EpisodeVecEnv(batch))
    except (AssertionError, TypeError) as error:
        raise ValueError(f"wrapper must take an SB3 VecEnv and return one: {error}") from error
    if not isinstance(venv, VecEnv):
        raise ValueError(f"wrapper must return an SB3 VecEnv, not {type(venv).__name__}")
    while isinstance(layer, VecEnvWrapper):
        if isinstance(layer, VecNormalize):
            layer.training = False  # Else one level's result would depend on the others.
            policy = policy.on_normalised() if layer.norm_obs else policy
        layer = layer.venv
    batch.observation_space = venv.observation_space
    return venv, policy
