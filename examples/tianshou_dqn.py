"""Tianshou's DQN as a learner: `crossing probe examples/tianshou_dqn.py:learn`.

It needs `pip install tianshou`, version 2.
"""

from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

NUM_ENVS = 32


def learn(env_id: str, steps: int, gamma: float, seed: int) -> Any:
    torch.manual_seed(seed)
    np.random.seed(seed)
    # Tianshou's collector takes its own vector environments, and not Gymnasium's.
    envs = DummyVectorEnv([lambda: gymnasium.make(env_id)] * NUM_ENVS)
    envs.seed(seed * NUM_ENVS)
    observation_space, action_space = envs.observation_space[0], envs.action_space[0]
    network = Net(state_shape=observation_space.shape, action_shape=4, hidden_sizes=[32])
    algorithm = DQN(
        policy=DiscreteQLearningPolicy(model=network, action_space=action_space, eps_training=0.5),
        optim=AdamOptimizerFactory(lr=0.01),
        gamma=gamma,
        target_update_freq=4,
    )
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(
                algorithm, envs, VectorReplayBuffer(steps, NUM_ENVS), exploration_noise=True
            ),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=NUM_ENVS,
            update_step_num_gradient_steps_per_sample=1 / NUM_ENVS,
            batch_size=128,
            verbose=False,
            show_progress=False,
        )
    )
    return lambda observation: int(network(observation[None])[0].argmax())
