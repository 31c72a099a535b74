"""A fast PPO in one file, for any Gymnasium id with flat observations and discrete actions.

Run it as `python examples/ppo.py [STEPS]`, or test it with `crossing probe examples/ppo.py:learn`.
To change the batch, or to act on each rollout, write your own `learn` around `train`.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import torch
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from torch import Tensor, nn


@dataclass
class Settings:
    steps: int = 1_000_000
    gamma: float = 0.97
    seed: int = 0
    rollout_steps: int = 4
    minibatches: int = 2
    learning_rate: float = 6e-3  # It falls to 0 over the budget.
    gae_lambda: float = 0.6
    clip: float = 0.2
    log_barrier: float = 0.03
    num_envs: int = 0  # 0 lets it grow with the budget, so a small budget still gets many updates.

    def __post_init__(self) -> None:
        self.num_envs = self.num_envs or min(max(self.steps // 1500, 16), 1024)


class Rollout(NamedTuple):
    """Each tensor's first two axes are (step, environment)."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    advantages: Tensor
    real: Tensor  # False on the autoreset step that follows the end of an episode.
    ended: Tensor
    infos: list[dict[str, Any]]


class Agent(nn.Module):
    """One network, whose outputs are a logit for each action and then the value."""

    def __init__(self, envs: VectorEnv[Any, Any, Any], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        inputs = gymnasium.spaces.flatdim(envs.single_observation_space)
        outputs = gymnasium.spaces.flatdim(envs.single_action_space) + 1
        self.layers = nn.Sequential(
            nn.Linear(inputs, 64), nn.LayerNorm(64), nn.ReLU(True),
            nn.Linear(64, 64), nn.LayerNorm(64), nn.ReLU(True),
            nn.Linear(64, outputs),
        )  # fmt: skip
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)  # The first policy is uniform, and the first values are 0.

    def forward(self, observations: Tensor | NDArray[Any]) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value."""
        outputs = self.layers(torch.as_tensor(observations).float())
        return outputs[..., :-1].log_softmax(-1), outputs[..., -1]

    @torch.no_grad()
    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:  # fmt: skip
        """SB3's signature, which is all that the benchmark asks for."""
        log_probs, _ = self(observation)
        return (log_probs.argmax(-1) if deterministic else sample(log_probs)).numpy(), None

    @torch.no_grad()
    def values(self, observations: NDArray[Any]) -> Any:
        """The critic's values, which probes and diagnostics compare with the exact ones."""
        return self(observations)[1].numpy()


def sample(log_probs: Tensor) -> Tensor:
    totals = log_probs.exp().cumsum(-1)
    return (totals[..., :-1] < torch.rand_like(totals[..., :1])).sum(-1)


@torch.no_grad()
def collect(envs: VectorEnv[Any, Any, Any], agent: Agent, settings: Settings) -> Iterator[Rollout]:
    """Rollouts without end, from a batch with next-step autoreset, which is Gymnasium's default."""
    # Environment i gets seed + i, so keep different runs' seeds far apart.
    observations = torch.as_tensor(envs.reset(seed=settings.seed * 2**20)[0])
    ended = torch.zeros(envs.num_envs, dtype=torch.bool)
    while True:
        steps, infos = [], []
        for _ in range(settings.rollout_steps):
            log_probs, values = agent(observations)
            actions = sample(log_probs)
            taken = log_probs.gather(1, actions[:, None])[:, 0]
            *arrays, info = envs.step(actions.numpy())
            following, rewards, terminated, truncated = map(torch.as_tensor, arrays)
            real, ended = ~ended, terminated | truncated
            steps.append((observations, actions, taken, values, rewards, terminated, real, ended))
            infos.append(info)
            observations = following
        seen, actions, taken, values, rewards, terminated, real, ends = map(
            torch.stack, zip(*steps, strict=True)
        )
        # The autoreset step sees an episode's last observation, which a truncation bootstraps from.
        next_values = torch.cat([values[1:], agent(observations)[1][None]])
        advantages = rewards.float() + settings.gamma * ~terminated * next_values - values
        decay = settings.gamma * settings.gae_lambda * ~ends
        for step in reversed(range(settings.rollout_steps - 1)):
            advantages[step] += decay[step] * advantages[step + 1]
        yield Rollout(seen, actions, taken, values, advantages, real, ends, infos)


def update(agent: Agent, optimiser: torch.optim.Adam, rollout: Rollout, settings: Settings) -> None:
    """One pass over the rollout's real steps."""
    seen, actions, taken, old_values, advantages = (part.flatten(0, 1) for part in rollout[:5])
    real = rollout.real.flatten().nonzero()[:, 0]
    returns = old_values + advantages
    # Until a reward is found the advantages are only noise, which the 0.03 keeps small.
    advantages = (advantages - advantages[real].mean()) / (advantages[real].std() + 0.03)
    for rows in real[torch.randperm(len(real))].tensor_split(settings.minibatches):
        log_probs, values = agent(seen.index_select(0, rows))
        ratio = (log_probs.gather(1, actions[rows, None])[:, 0] - taken[rows]).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = torch.minimum(ratio * advantages[rows], clipped * advantages[rows])
        # An entropy bonus has no gradient once the softmax saturates, and a log barrier has.
        barrier = -settings.log_barrier * log_probs.mean(-1)
        loss = 0.5 * (values - returns[rows]).square() - gain + barrier
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()


def train(
    envs: VectorEnv[Any, Any, Any], agent: Agent, settings: Settings
) -> Iterator[tuple[int, Rollout]]:
    """Train within the budget. After each update, yield the steps so far and their last rollout."""
    optimiser = torch.optim.Adam(agent.parameters(), betas=(0.8, 0.98), fused=True)
    done, rollouts = 0, collect(envs, agent, settings)
    while done == 0 or done + envs.num_envs * settings.rollout_steps <= settings.steps:
        rollout = next(rollouts)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - done / settings.steps)
        update(agent, optimiser, rollout, settings)
        done += int(rollout.real.sum())
        yield done, rollout


def learn(
    env_id: str, steps: int, gamma: float, seed: int, **settings: Any
) -> Iterator[tuple[int, Agent]]:
    """The learner: it yields the steps so far and the agent, after each tenth of the budget."""
    chosen = Settings(steps, gamma, seed, **settings)
    envs = gymnasium.make_vec(env_id, chosen.num_envs)
    agent, tenths, reported = Agent(envs, seed), 1, 0
    for done, _ in train(envs, agent, chosen):
        if tenths < 10 and done >= steps * tenths / 10:
            tenths, reported = tenths + 1, done
            yield done, agent
    envs.close()
    if done > reported:
        yield done, agent


if __name__ == "__main__":
    from crossing_training import evaluate

    torch.set_num_threads(1)
    medium = "crossing_env:Crossing/Medium-v0"
    budget = int(sys.argv[1]) if len(sys.argv) > 1 else Settings.steps
    trained = list(learn(medium, budget, Settings.gamma, Settings.seed))[-1][1]
    print(evaluate({"ppo": trained}, medium, baselines=["random", "oracle"]))
