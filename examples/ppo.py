"""PPO in one file, on the Gymnasium batch, without Stable-Baselines3.

Run it as `python examples/ppo.py [STEPS]`. It needs torch.
"""

import sys
from dataclasses import dataclass

import gymnasium
import numpy as np
import torch
from crossing_training import evaluate
from torch import nn
from torch.distributions import Categorical


@dataclass(frozen=True)
class Settings:
    env_id: str = "crossing_env:Crossing/Easy-v0"
    seed: int = 0
    steps: int = 300_000
    num_envs: int = 256
    rollout: int = 16
    epochs: int = 2
    batch_size: int = 512
    learning_rate: float = 2e-3
    gamma: float = 0.99
    gae_lambda: float = 0.8
    clip: float = 0.2
    entropy_bonus: float = 0.01


class Agent(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.actor, self.critic = (
            nn.Sequential(
                nn.Linear(inputs, 128),
                nn.ReLU(),
                nn.Linear(128, 64),
                nn.ReLU(),
                nn.Linear(64, size),
            )
            for size in (4, 1)
        )

    def choices(self, observations):
        return Categorical(logits=self.actor(torch.as_tensor(observations).float()))

    def value(self, observations):
        return self.critic(torch.as_tensor(observations).float()).squeeze(-1)

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        """SB3's signature, which is all that the benchmark asks for."""
        choices = self.choices(observation)
        return (choices.mode if deterministic else choices.sample()).numpy(), None


@torch.no_grad()
def collect(envs, agent, observations, settings):
    """One rollout, with its advantages, and the observations to go on from."""
    steps = []
    for _ in range(settings.rollout):
        choices = agent.choices(observations)
        actions = choices.sample()
        following, rewards, terminated, truncated, info = envs.step(actions.numpy())
        # With same-step autoreset, `following` already shows the next level where an episode
        # ended. A truncated episode was not over, so its worth is that of its real last state.
        later = agent.value(following)
        if truncated.any():
            later[truncated] = agent.value(np.stack(info["final_obs"][truncated]))
        later[terminated] = 0
        values = agent.value(observations)
        surprise = torch.as_tensor(rewards).float() + settings.gamma * later - values
        goes_on = torch.as_tensor(~(terminated | truncated))
        seen = torch.as_tensor(observations)
        steps.append((seen, actions, choices.log_prob(actions), values, surprise, goes_on))
        observations = following

    seen, actions, log_chances, values, advantages, goes_on = map(
        torch.stack, zip(*steps, strict=True)
    )
    for step in reversed(range(settings.rollout - 1)):
        advantages[step] += (
            settings.gamma * settings.gae_lambda * goes_on[step] * advantages[step + 1]
        )
    rollout = (seen, actions, log_chances, advantages, advantages + values)
    return [part.flatten(0, 1) for part in rollout], observations


def update(agent, optimiser, rollout, settings):
    for _ in range(settings.epochs):
        for rows in torch.randperm(len(rollout[0])).split(settings.batch_size):
            seen, actions, log_chances, advantages, returns = (part[rows] for part in rollout)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            choices = agent.choices(seen)
            ratio = (choices.log_prob(actions) - log_chances).exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            gain = torch.minimum(ratio * advantages, clipped * advantages)
            error = (agent.value(seen) - returns).square()
            loss = (0.5 * error - gain - settings.entropy_bonus * choices.entropy()).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimiser.step()


def train(settings):
    torch.manual_seed(settings.seed)
    envs = gymnasium.make_vec(settings.env_id, settings.num_envs, autoreset_mode="SameStep")
    # Environment i gets seed + i, so keep different runs' seeds far apart.
    observations, _ = envs.reset(seed=settings.seed * 2**32)
    agent = Agent(observations.shape[1])
    optimiser = torch.optim.Adam(agent.parameters(), settings.learning_rate)
    for _ in range(0, settings.steps, settings.num_envs * settings.rollout):
        rollout, observations = collect(envs, agent, observations, settings)
        update(agent, optimiser, rollout, settings)
    return agent


if __name__ == "__main__":
    torch.set_num_threads(1)
    chosen = Settings(steps=int(sys.argv[1])) if len(sys.argv) > 1 else Settings()
    print(evaluate({"ppo": train(chosen)}, chosen.env_id, baselines=["random", "oracle"]))
