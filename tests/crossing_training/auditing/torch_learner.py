"""A torch script with variants that are right, and bugs to plant.

`python torch_learner.py algorithm=dqn target=n-step bug=discounted-once`. Settings lists the rest.
Both algorithms share one loop and one way to make targets, so a bug can be planted in either.
"""

import copy
import sys
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.nn import functional


@dataclass
class Settings:
    algorithm: str = "ppo"  # ppo or dqn
    target: str = "gae"  # gae, or n-step
    n: int = 3
    bug: str = ""
    seed: int = 0
    env: str = "CartPole-v1"
    envs: int = 4
    workers: int = 0
    rollout: int = 64
    gamma: float = 0.99
    lam: float = 0.95
    critic_rate: float = 1.0
    warm_up: int = 0
    loss: str = "mse"  # mse, huber or clipped
    dueling: int = 0
    prioritised: int = 0
    normalise: str = ""  # gymnasium, or by-hand
    log_prob: str = "distribution"  # or by-hand
    clip: int = 1
    counts_steps: int = 0  # It tells a time-out by `steps >= env._max_episode_steps`.
    cut_off: int = 0  # It ends episodes itself after this many steps.


def mlp(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, outputs))


class Dueling(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.value, self.advantage = mlp(inputs, 1), mlp(inputs, outputs)

    def forward(self, x):
        advantage = self.advantage(x)
        return self.value(x) + advantage - advantage.mean(-1, keepdim=True)


class Running:
    """A mean and a spread, updated by hand."""

    def __init__(self):
        self.count, self.mean, self.squares = 0, 0, 0

    def spread(self, x):
        self.count += 1
        before, self.mean = self.mean, self.mean + (x - self.mean) / self.count
        self.squares = self.squares + (x - before) * (x - self.mean)
        return np.sqrt(self.squares / self.count) + 1e-8 if self.count > 1 else 1


class Episodes(gym.Wrapper):
    """What many scripts do inside their loop."""

    def __init__(self, s):
        env = gym.make(s.env)
        self.s, self.limit, self.seen, self.paid = s, env._max_episode_steps, Running(), Running()
        if s.normalise == "gymnasium":
            env = gym.wrappers.NormalizeReward(gym.wrappers.NormalizeObservation(env))
        super().__init__(env)

    def scaled(self, x):
        if self.s.normalise != "by-hand":
            return x
        spread = self.seen.spread(x)
        return ((x - self.seen.mean) / spread).astype(np.float32)

    def reset(self, **options):
        x, info = self.env.reset(**options)
        self.steps = self.total = 0
        return self.scaled(x), info

    def step(self, action):
        s, (x, reward, terminated, truncated, info) = self.s, self.env.step(action)
        self.steps, self.total = self.steps + 1, s.gamma * self.total + reward
        if s.normalise == "by-hand":
            reward /= max(self.paid.spread(self.total), 0.01)
        if s.counts_steps:
            done, truncated = terminated or truncated, self.steps >= self.limit
            terminated = done and not truncated
        if self.steps == s.cut_off:
            terminated, truncated = terminated or s.bug == "cut-off-ends", True
        return self.scaled(x), reward, terminated, truncated, info


def targets(s, reward, value, future, terminated, done):
    """`future` is the value of the observation that each step really led to."""
    future = future * ~(done if s.bug == "timeout-ends" else terminated)
    if s.bug == "zero-after-rollout":
        future = torch.cat([future[:-1], 0 * future[-1:]])
    goes_on = ~done | (s.bug == "trace-runs-on")
    if s.target == "gae":
        running, advantages = 0, []
        for t in reversed(range(len(reward))):
            error = reward[t] + s.gamma * future[t] - value[t]
            running = error + s.gamma * s.lam * goes_on[t] * running
            advantages.append(running)
        return torch.stack(advantages[::-1]) + value
    paid, later = reward, s.gamma * future
    for _ in range(s.n - 1):
        longer = torch.cat([goes_on[:-1], torch.zeros_like(done[-1:])])
        again = 1 if s.bug == "discounted-once" else s.gamma
        paid = reward + s.gamma * longer * paid.roll(-1, 0)
        later = torch.where(longer, again * later.roll(-1, 0), s.gamma * future)
    return paid + later


def value_loss(s, value, target, old, weights=1):
    if s.bug == "broadcast":
        value = value[:, None]
    if s.loss == "huber":
        return (weights * functional.smooth_l1_loss(value, target, reduction="none")).mean()
    squares = (value - target) ** 2
    if s.loss == "clipped":
        squares = torch.max(squares, (old + (value - old).clamp(-0.2, 0.2) - target) ** 2)
    return (weights * squares).mean()


def descend(s, optimiser, loss):
    if s.bug != "never-cleared":
        optimiser.zero_grad()
    loss.backward()
    optimiser.step()


class PPO:
    def __init__(self, s, inputs, actions):
        self.s, self.actor, self.critic = s, mlp(inputs, actions), mlp(inputs, 1)
        groups = [{"params": self.actor.parameters()}]
        if s.bug != "critic-left-out":
            groups.append({"params": self.critic.parameters(), "lr": 1e-3 * s.critic_rate})
        self.optimiser = torch.optim.Adam(groups, 1e-3)

    def act(self, x):
        return torch.distributions.Categorical(logits=self.actor(x)).sample()

    def log_prob(self, x, action):
        policy = torch.distributions.Categorical(logits=self.actor(x))
        if self.s.log_prob == "by-hand":
            return policy.probs.gather(-1, action[..., None])[..., 0].log(), policy.entropy()
        return policy.log_prob(action), policy.entropy()

    def learn(self, x, action, reward, after, terminated, done):
        s = self.s

        def made():
            value, future = self.critic(x)[..., 0], self.critic(after)[..., 0]
            return value, targets(s, reward, value.detach(), future, terminated, done)

        with torch.no_grad():
            old, (value, target) = self.log_prob(x, action)[0], made()
        advantage = (target - value) * (-1 if s.bug == "sign" else 1)
        advantage = (advantage - advantage.mean()) / advantage.std()
        for _ in range(4):
            for steps in torch.randperm(len(x)).chunk(2):
                if s.bug == "undetached":
                    target = made()[1]
                parts = x, action, old, value, target, advantage
                seen, taken, before, was, wanted, better = (p[steps].flatten(0, 1) for p in parts)
                log_prob, entropy = self.log_prob(seen, taken)
                ratio = (log_prob - before).exp()
                if s.bug == "policy-broadcast":
                    ratio = ratio[:, None]
                bound = torch.max if s.bug == "wrong-clip" else torch.min
                gain = bound(ratio * better, (ratio.clamp(0.8, 1.2) if s.clip else ratio) * better)
                loss = value_loss(s, self.critic(seen)[:, 0], wanted, was) / 2 - gain.mean()
                descend(s, self.optimiser, loss - 0.01 * entropy.mean())


class DQN:
    """It replays whole rollouts, so that its targets can span several steps."""

    def __init__(self, s, inputs, actions):
        self.s, self.actions, self.rollouts = s, actions, []
        self.q = (Dueling if s.dueling else mlp)(inputs, actions)
        self.frozen = copy.deepcopy(self.q)
        trained = self.frozen if s.bug == "critic-left-out" else self.q
        self.optimiser = torch.optim.Adam(trained.parameters(), 1e-3 * s.critic_rate)

    def act(self, x):
        best = (self.q(x) * (-1 if self.s.bug == "sign" else 1)).argmax(-1)
        return torch.where(torch.rand(len(x)) < 0.3, torch.randint_like(best, self.actions), best)

    def learn(self, *rollout):
        s = self.s
        self.rollouts.append(rollout)
        if len(self.rollouts) * s.rollout * s.envs < s.warm_up:
            return
        for at in torch.randint(len(self.rollouts), (4,)):
            x, action, reward, after, terminated, done = self.rollouts[at]
            with torch.set_grad_enabled(s.bug == "undetached"):
                future = (self.q if s.bug == "undetached" else self.frozen)(after).max(-1)[0]
            with torch.no_grad():
                old = self.frozen(x).max(-1)[0]
            target = targets(s, reward, old, future, terminated, done).flatten()
            value = self.q(x).gather(-1, action[..., None]).flatten()
            weights = (target - value).detach().abs().add(0.01) ** -0.24 if s.prioritised else 1
            descend(s, self.optimiser, value_loss(s, value, target, old.flatten(), weights))
        if s.dueling:
            self.frozen = copy.deepcopy(self.q)
        elif s.bug != "frozen-target":
            self.frozen.load_state_dict(self.q.state_dict())


def train(s):
    torch.manual_seed(s.seed)
    kind = gym.vector.AsyncVectorEnv if s.workers else gym.vector.SyncVectorEnv
    envs = kind([lambda: Episodes(s)] * s.envs, autoreset_mode="SameStep")
    sizes = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    agent = (PPO if s.algorithm == "ppo" else DQN)(s, *sizes)
    (x, _), previous = envs.reset(seed=s.seed), np.zeros(s.envs)
    while True:
        rollout = []
        for _ in range(s.rollout):
            with torch.no_grad():
                action = agent.act(torch.tensor(x)).numpy()
            after, reward, terminated, truncated, info = envs.step(action)
            finals = info.get("final_obs", [None] * s.envs)
            final = [a if last is None else last for a, last in zip(after, finals, strict=True)]
            stored, previous = previous if s.bug == "late-reward" else reward, reward
            done = terminated | truncated
            rollout.append((x, action, stored.astype(np.float32), final, terminated, done))
            x = after
        agent.learn(*(torch.tensor(np.array(part)) for part in zip(*rollout, strict=True)))


if __name__ == "__main__":
    pairs = [word.split("=") for word in sys.argv[1:]]
    train(Settings(**{name: type(getattr(Settings, name))(value) for name, value in pairs}))
