"""skrl's PPO as a learner: `crossing probe examples/skrl_ppo.py:learn`.

It needs `pip install skrl`, version 2.
"""

from typing import Any

import gymnasium
import torch
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from torch import nn

NUM_ENVS, ROLLOUT_STEPS = 32, 4


class Network(Model):
    def __init__(self, envs: Any, outputs: int) -> None:
        super().__init__(
            observation_space=envs.observation_space, action_space=envs.action_space, device="cpu"
        )
        self.layers = nn.Sequential(
            nn.Linear(self.num_observations, 32), nn.ReLU(), nn.Linear(32, outputs)
        )

    def compute(self, inputs: dict[str, Any], role: str = "") -> Any:
        return self.layers(inputs["observations"]), {}


class Actor(CategoricalMixin, Network):
    def __init__(self, envs: Any) -> None:
        Network.__init__(self, envs, 4)
        CategoricalMixin.__init__(self)


class Critic(DeterministicMixin, Network):
    def __init__(self, envs: Any) -> None:
        Network.__init__(self, envs, 1)
        DeterministicMixin.__init__(self)


def learn(env_id: str, steps: int, gamma: float, seed: int) -> Any:
    set_seed(seed)
    envs = wrap_env(gymnasium.make_vec(env_id, NUM_ENVS), wrapper="gymnasium", verbose=False)
    actor = Actor(envs)
    settings = PPO_CFG(
        rollouts=ROLLOUT_STEPS,
        learning_epochs=2,
        mini_batches=1,
        discount_factor=gamma,
        gae_lambda=0.8,
        learning_rate=0.01,
        entropy_loss_scale=0.1,
        time_limit_bootstrap=True,
        experiment={"write_interval": 0, "checkpoint_interval": 0},
    )
    agent = PPO(
        models={"policy": actor, "value": Critic(envs)},
        memory=RandomMemory(memory_size=ROLLOUT_STEPS, num_envs=NUM_ENVS, device="cpu"),
        observation_space=envs.observation_space,
        action_space=envs.action_space,
        device="cpu",
        cfg=settings,
    )
    schedule = {"timesteps": steps // NUM_ENVS, "headless": True, "disable_progressbar": True}
    schedule["close_environment_at_exit"] = False
    SequentialTrainer(env=envs, agents=agent, cfg=schedule).train()
    return lambda observation: int(actor.layers(torch.as_tensor(observation)).argmax())
