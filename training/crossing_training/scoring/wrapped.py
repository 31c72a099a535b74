"""A batch seen as an SB3 `VecEnv`, so that SB3's wrappers can change its observations."""

from typing import Any

from crossing_agents import Policy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from crossing_training.scoring.episode_batch import EpisodeBatch


class EpisodeVecEnv(VecEnv):
    """Only what observation wrappers use."""

    def __init__(self, batch: EpisodeBatch) -> None:
        self._batch = batch
        envs = batch.envs
        super().__init__(batch.slots, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        """The batch has begun already, so this only reports."""
        return self._batch.observations

    def step_async(self, actions: Any) -> None:
        """Hold the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> Any:
        """Play the actions."""
        rewards, ended, last = self._batch.step(self._actions)
        infos = [
            {"terminal_observation": observation} if over else {}
            for observation, over in zip(last, ended, strict=True)
        ]
        return self._batch.observations, rewards, ended, infos

    def close(self) -> None:
        """There is nothing to close."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """An attribute of the batch's environments."""
        return list(self._batch.envs.get_attr(attr_name))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Refused: a wrapper may not change the benchmark."""
        raise AttributeError(f"a benchmark's wrapper cannot set {attr_name!r}")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Refused: a wrapper may not change the benchmark."""
        raise AttributeError(f"a benchmark's wrapper cannot call {method_name!r}")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """No."""
        return [False] * self.num_envs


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
