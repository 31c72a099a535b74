"""PQN in one file, for any Gymnasium id with flat observations and discrete actions.

PQN is Q(lambda) on a batch of environments. LayerNorm keeps it stable, so it needs no replay
buffer and no target network. To start a learner of your own, copy this file, and test the copy
with `crossing probe pqn.py:learn`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from torch import Tensor, nn

Array = NDArray[Any]
Envs = VectorEnv[Any, Any, Any]


@dataclass
class Settings:
    """Everything that decides a run. `learn` takes all but the first three as keywords."""

    steps: int = 200_000
    gamma: float = 0.97
    seed: int = 0
    num_envs: int = 0  # 0 lets it grow with the budget, so a small budget still gets many updates.
    rollout_steps: int = 8
    minibatches: int = 4
    hidden_layers: int = 2
    hidden_size: int = 128
    learning_rate: float = 2e-3  # It falls to 0 over the budget.
    adam_beta1: float = 0.8  # Adam's memory is kept short, since the targets keep moving.
    adam_beta2: float = 0.98
    weight_decay: float = 0.3
    q_lambda: float = 0.65
    exploration_fraction: float = 0.4  # Epsilon falls from 1 over this share of the budget.
    final_epsilon: float = 0.01

    def __post_init__(self) -> None:
        self.num_envs = self.num_envs or min(max(self.steps // 3000, 8), 256)
        for name in ("num_envs", "rollout_steps", "minibatches", "hidden_size"):
            if not isinstance(count := getattr(self, name), int) or count < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, not {count!r}")
        for name in ("gamma", "learning_rate", "q_lambda", "final_epsilon"):
            if not 0 <= (share := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {share!r}")


class Rollout(NamedTuple):
    """Each array's first two axes are (step, environment)."""

    observations: Array
    actions: Array
    targets: Array
    real: Array  # False on the autoreset step that follows the end of an episode.


class Agent(nn.Module):
    """A network with an output for each action's value. It acts greedily."""

    memoryless = True  # Scoring may then leave out the rows whose episodes are over.

    def __init__(self, envs: Envs, settings: Settings) -> None:
        super().__init__()
        torch.manual_seed(settings.seed)
        self.layers = nn.Sequential()
        size = gymnasium.spaces.flatdim(envs.single_observation_space)
        for _ in range(settings.hidden_layers):
            self.layers.append(nn.Linear(size, settings.hidden_size))
            self.layers.append(nn.LayerNorm(settings.hidden_size, elementwise_affine=False))
            self.layers.append(nn.ReLU(inplace=True))
            size = settings.hidden_size
        head = nn.Linear(size, gymnasium.spaces.flatdim(envs.single_action_space))
        for parameter in head.parameters():
            nn.init.zeros_(parameter)  # The maximum of random values would be too high.
        self.layers.append(head)

    def forward(self, observations: Array) -> Tensor:
        """The value of each action, with its gradient."""
        values: Tensor = self.layers(torch.as_tensor(observations).float())
        return values

    def q_values(self, observations: Array) -> Array:
        """The value of each action, which probes and diagnostics compare with the exact one."""
        with torch.inference_mode():
            return self.forward(observations).numpy()

    def predict(
        self,
        observation: Array,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """SB3's signature, which is all that the benchmark asks for."""
        return self.q_values(observation).argmax(-1), None


def collect(envs: Envs, agent: Any, settings: Settings, done: int = 0) -> Iterator[Rollout]:
    """Rollouts without end, from a batch with next-step autoreset, which is Gymnasium's default."""
    rng, count = np.random.default_rng(settings.seed), envs.num_envs
    # Environment i gets seed + i, so keep different runs' seeds far apart.
    observations, _ = envs.reset(seed=settings.seed * 2**20)
    q_values, ended = agent.q_values(observations), np.zeros(count, np.bool_)
    exploration_steps = settings.exploration_fraction * settings.steps
    while True:
        epsilon = np.interp(done, (0, exploration_steps), (1, settings.final_epsilon))
        steps = []
        for _ in range(settings.rollout_steps):
            at_random = rng.integers(q_values.shape[1], size=count)
            actions = np.where(rng.random(count) < epsilon, at_random, q_values.argmax(1))
            following, rewards, terminated, truncated, _ = envs.step(actions)
            real, ended = ~ended, terminated | truncated
            # At a truncation, `following` is the episode's last observation, so it bootstraps.
            q_values = agent.q_values(following)
            next_values = q_values.max(1) * ~terminated
            steps.append((observations, actions, rewards, next_values, real, ended))
            observations = following
        seen, actions, rewards, next_values, real, ends = map(np.array, zip(*steps, strict=True))
        targets = rewards + settings.gamma * next_values
        decay = settings.gamma * settings.q_lambda * ~ends
        for step in reversed(range(settings.rollout_steps - 1)):
            targets[step] += decay[step] * (targets[step + 1] - next_values[step])
        done += real.sum()
        yield Rollout(seen, actions, targets.astype(np.float32), real)


def update(agent: Any, optimiser: Any, rollout: Rollout, minibatches: int) -> None:
    """One pass over the rollout's real steps."""
    seen, actions, targets, real = (part.reshape(-1, *part.shape[2:]) for part in rollout)
    shuffled = np.flatnonzero(real)[torch.randperm(int(real.sum())).numpy()]
    for rows in np.array_split(shuffled, minibatches):
        taken = agent(seen[rows]).gather(1, torch.from_numpy(actions[rows, None]))
        loss = nn.functional.mse_loss(taken, torch.from_numpy(targets[rows, None]))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()


def train(envs: Envs, agent: Agent, settings: Settings) -> Iterator[int]:
    """Train within the budget, and yield the steps so far after each rollout's update."""
    optimiser = torch.optim.AdamW(
        agent.parameters(),
        betas=(settings.adam_beta1, settings.adam_beta2),
        weight_decay=settings.weight_decay,
        fused=True,
    )
    done, rollouts = 0, collect(envs, agent, settings)
    while done == 0 or done + envs.num_envs * settings.rollout_steps <= settings.steps:
        rollout = next(rollouts)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - done / settings.steps)
        update(agent, optimiser, rollout, settings.minibatches)
        done += int(rollout.real.sum())
        yield done


def learn(
    env_id: str, steps: int, gamma: float, seed: int, **settings: Any
) -> Iterator[tuple[int, Agent]]:
    """The learner: it yields the steps so far and the agent, after each tenth of the budget."""
    chosen = Settings(steps, gamma, seed, **settings)
    envs = gymnasium.make_vec(env_id, chosen.num_envs)
    agent, tenths, reported = Agent(envs, chosen), 1, 0
    for done in train(envs, agent, chosen):
        if tenths < 10 and done >= steps * tenths / 10:
            tenths, reported = tenths + 1, done
            yield done, agent
    envs.close()
    if done > reported:
        yield done, agent
