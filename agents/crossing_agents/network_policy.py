"""An SB3 model or network as a policy, with its action probabilities and its critic."""

import copy
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy

from crossing_agents.policy import (
    DIVERGED,
    Actions,
    Policy,
    observation_part,
    options_of,
    takes_masks,
)
from crossing_agents.tabular import check_same_level
from crossing_env.settings import Settings


def is_sb3(value: Any) -> bool:
    """Whether this is an SB3 model or one of its policy networks."""
    return isinstance(value, BaseAlgorithm | BasePolicy)


class NetworkPolicy(Policy):
    """Wraps an SB3 model, or its `policy`. It takes masks if the network does.

    `observation_options` default to those of the environment that the model was built on.
    `action_probabilities` are those of greedy play unless `stochastic`. If the model's environment
    is a `VecNormalize`, its statistics are applied, and never updated: give it raw observations.
    """

    _observation_statistics: Any = None
    _return_statistics: Any = None
    _scale_is_lost = False

    def __init__(
        self,
        model: Any,
        observation_options: Mapping[str, Any] | None = None,
        *,
        stochastic: bool = False,
    ) -> None:
        if not is_sb3(model):
            raise ValueError(f"expected an SB3 model or policy, not {type(model).__name__}")
        self.network: Any = model.policy if isinstance(model, BaseAlgorithm) else model
        """SB3's policy network."""
        self.stochastic = stochastic
        self.memoryless = not hasattr(self.network, "lstm_actor")
        self._takes_masks = takes_masks(self.network.predict)
        if observation_options is None:
            observation_options = getattr(model, "observation_options", None)
        known: dict[str, Any] = {}
        # A loaded model has no environment, and a closed SubprocVecEnv no longer answers.
        with suppress(AttributeError, EOFError, OSError):
            known = options_of(model.env)
        self.observation_options = observation_options or observation_part(known)
        gamma = getattr(model, "gamma", None)
        self.trained_on: Mapping[str, Any] = {"options": known, "gamma": gamma}
        self._read_history(vars(model))
        normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
        if normaliser is not None:
            self._take_statistics(normaliser)
        super().__init__()

    def _read_history(self, stored: Mapping[str, Any]) -> None:
        """Find the signs of a `VecNormalize` among the attributes that SB3 saves with a model."""
        last = stored.get("_last_obs")
        lowest = float(last.min()) if isinstance(last, np.ndarray) else math.inf
        # Off-policy algorithms always keep original observations, and others only in VecNormalize.
        inside = stored.get("_last_original_obs") is not None and "buffer_size" not in stored
        self.lowest_input = -math.inf if inside and (last is None or lowest < 0) else lowest
        self._scale_is_lost = inside

    def _take_statistics(self, normaliser: Any) -> None:
        self._scale_is_lost = False
        self._epsilon, self._clip = normaliser.epsilon, normaliser.clip_obs
        self._return_statistics = normaliser.ret_rms if normaliser.norm_reward else None
        if not normaliser.norm_obs:
            self.lowest_input = math.inf
        elif normaliser.observation_space.shape == self.network.observation_space.shape:
            self._observation_statistics, self.lowest_input = normaliser.obs_rms, math.inf
        else:  # Frames were stacked after it, so only the whole stack of wrappers will do.
            self.lowest_input = -math.inf

    @property
    def gives_probabilities(self) -> bool:
        """All but a recurrent network do."""
        return self.memoryless

    @property
    def gives_values(self) -> bool:
        """All do but a recurrent network, and one loaded without its `VecNormalize`'s scale."""
        return self.memoryless and not self._scale_is_lost

    @property
    def gives_q_values(self) -> bool:
        """Whether it is a Q-network."""
        return hasattr(self.network, "q_net") or hasattr(self.network, "quantile_net")

    def sampling(self, stochastic: bool) -> "NetworkPolicy":
        """The same network, with `stochastic` set so."""
        twin = copy.copy(self)
        twin.stochastic = stochastic
        return twin

    def on_normalised(self) -> "NetworkPolicy":
        """The same network, which takes its observations as they come."""
        twin = copy.copy(self)
        twin._observation_statistics, twin.lowest_input = None, math.inf
        return twin

    def bind(self, env: Any) -> None:
        """Refuse to play if it diverged, or on another level if it sees state numbers."""
        if not all(weights.isfinite().all() for weights in self.network.parameters()):
            raise ValueError(DIVERGED)
        if self.observation_options.get("obs_type") == "state" and self.trained_on.get("options"):
            own = {**self.trained_on["options"], **self.observation_options}
            check_same_level(env, Settings.parse(own).playlist.only_level)

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each observation in a batch, greedy unless `stochastic`."""
        return self.predict(observations, deterministic=not self.stochastic)[0]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Actions, Any]:
        """The network's actions, as in SB3. A Q-network is always greedy."""
        self._check_shape(np.shape(observation))
        masks = {"action_masks": action_masks} if self._takes_masks else {}
        if self.gives_q_values:  # Not SB3's own argmax, which takes NaN for a value like any other.
            single = np.ndim(observation) == len(self.network.observation_space.shape)
            actions = self.q_values(observation).argmax(axis=1)
            return (actions.reshape(()) if single else actions), state
        # Sampling draws on this policy's own seed, and leaves torch's generators as they were.
        gpus = [self.network.device] if self.network.device.type == "cuda" else []
        with torch.random.fork_rng(devices=gpus, enabled=not deterministic):
            if not deterministic:
                seed = int(self.rng.integers(2**63))
                cuda = [torch.cuda.default_generators[gpu.index] for gpu in gpus]
                for generator in (torch.default_generator, *cuda):
                    generator.manual_seed(seed)
            actions, state = self.network.predict(
                self._normalised(observation), state, episode_start, deterministic, **masks
            )
        return actions, state

    def action_probabilities(
        self, observations: NDArray[Any], action_masks: Any = None
    ) -> NDArray[np.float64]:
        """The chance of each action, with shape (n, 4)."""
        if not self.memoryless:
            raise ValueError("a recurrent network's actions do not follow from one observation")
        if not (self.stochastic and hasattr(self.network, "get_distribution")):
            greedy, _ = self.predict(observations, deterministic=True, action_masks=action_masks)
            return np.eye(4)[greedy]
        masks = {"action_masks": action_masks} if self._takes_masks else {}
        with torch.no_grad():
            chances = self.network.get_distribution(self._tensor(observations), **masks)
        return np.array(chances.distribution.probs.cpu().numpy(), np.float64)

    def values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The critic's value of each observation; for a Q-network, its best action's."""
        if self.gives_q_values:
            return np.asarray(self.q_values(observations).max(axis=1))
        with torch.no_grad():
            values = self.network.predict_values(self._tensor(observations))
        return self._in_rewards(values).ravel()

    def q_values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """A Q-network's value of each action, with shape (n, 4)."""
        if not self.gives_q_values:
            raise ValueError("only a Q-network has a value for each action")
        tensor = self._tensor(observations)
        with torch.no_grad():
            if hasattr(self.network, "q_net"):
                values = self.network.q_net(tensor)
            else:
                values = self.network.quantile_net(tensor).mean(dim=1)
        if not values.isfinite().all():
            raise ValueError(DIVERGED)
        return self._in_rewards(values)

    def _tensor(self, observations: NDArray[Any]) -> Any:
        self.network.set_training_mode(False)
        return self.network.obs_to_tensor(self._normalised(observations))[0]

    def _normalised(self, observations: Any) -> Any:
        if (seen := self._observation_statistics) is None:
            return observations
        scaled = (observations - seen.mean) / np.sqrt(seen.var + self._epsilon)
        return np.clip(scaled, -self._clip, self._clip).astype(np.float32)

    def _in_rewards(self, values: Any) -> NDArray[np.float64]:
        """The network's values, in the environment's own rewards."""
        seen = self._return_statistics
        scale = 1.0 if seen is None else np.sqrt(seen.var + self._epsilon)
        return np.array(values.cpu().numpy(), np.float64) * scale

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        wanted = self.network.observation_space.shape
        # SB3 keeps images with their channels first, and takes them either way round.
        accepted = (wanted, (*wanted[1:], *wanted[:1]))
        if shape not in accepted and shape[1:] not in accepted:
            raise ValueError(
                f"the network takes observations of shape {wanted}, but was given {shape}: "
                "it needs the obs_type, view_radius, lookahead and flatten options, the board size "
                "and any wrapper= that it was trained with"
            )
