"""A small PPO and a small DQN in NumPy, with a switch for each planted bug."""

from dataclasses import dataclass, replace

import gymnasium
import numpy as np
from gymnasium.wrappers.vector import ClipReward, NormalizeReward, TransformReward

from tests.crossing_training.probes.small_parts import (
    Dueling,
    Greedy,
    Network,
    Remembering,
    Step,
    Traces,
    experience,
    softmax,
)


@dataclass(frozen=True)
class Small:
    """The settings that both learners have. Calling one trains it."""

    bug: str | None = None
    rate: float = 0.02
    anneals: bool = True
    count: int = 32
    rewards: str | float | None = None  # "normalised", "clipped" or a factor
    remembers: bool = False
    share: float = 1  # The part of its budget that it uses.

    def __call__(self, env_id, steps, gamma, seed):
        # Code that was written for same-step autoreset takes next-step's filler for a real step.
        mode = "NextStep" if self.bug == "filler-steps" else "SameStep"
        envs = gymnasium.make_vec(env_id, self.count, autoreset_mode=mode)
        if self.rewards == "normalised":
            envs = ClipReward(NormalizeReward(envs, gamma), -10, 10)
        elif self.rewards == "clipped":
            envs = ClipReward(envs, -1, 1)
        elif self.rewards:
            envs = TransformReward(envs, lambda rewards: rewards * self.rewards)
        clears = self.bug != "memory-not-cleared"
        envs = Traces(envs, clears) if self.remembers else envs
        gammas = {"gamma-ignored": 0.99, "gamma-twice": gamma**2, "no-bootstrap": 0}
        policy = self.train(envs, int(steps * self.share), gammas.get(self.bug, gamma), seed)
        return Remembering(policy, clears) if self.remembers else policy

    def rate_at(self, progress):
        return self.rate * (1 - progress) if self.anneals else self.rate

    def planted(self, bug):
        """The same learner with this bug, and with the part that the bug is in."""
        return replace(self, bug=bug, **_PARTS.get(bug, {}))


@dataclass(frozen=True)
class PPO(Small):
    entropy: float = 0.1
    length: int = 4
    critic_rate: float = 1  # As a share of the actor's.
    samples: bool = False  # Whether the returned policy samples, though it is asked not to.

    def train(self, envs, steps, gamma, seed):
        rng, bug = np.random.default_rng(seed), self.bug
        inputs, rollouts = (
            envs.single_observation_space.shape[0],
            steps // self.count // self.length,
        )
        actor, critic = Network(inputs, 4, rng, bug), Network(inputs, 1, rng, bug)

        def logits(observations):
            return softmax(actor(observations)) if bug == "softmax-twice" else actor(observations)

        def noisy(observations):
            return logits(observations) + rng.gumbel(size=(len(observations), 4))

        stream = experience(envs, lambda observations: noisy(observations).argmax(1), seed, bug)
        for index in range(max(rollouts, 1)):
            steps = zip(*(next(stream) for _ in range(self.length)), strict=True)
            step = Step(*map(np.array, steps))
            advantages, returns = self.targets(step, critic, gamma)
            seen, chosen = step.observations.reshape(-1, inputs), np.eye(4)[step.actions.ravel()]
            old = (softmax(logits(seen)) * chosen).sum(1) + 1e-12
            rate = 0 if bug == "no-update" else self.rate_at(index / max(rollouts, 1))
            for _ in range(2):
                scores = logits(seen)
                slope = self.policy_slope(softmax(scores), chosen, old, advantages)
                if bug == "softmax-twice":
                    slope = scores * (slope - (scores * slope).sum(1, keepdims=True))
                actor.descend(slope, rate / 2)
                if bug != "critic-not-in-optimiser":
                    critic.descend(critic(seen) - returns, rate * self.critic_rate)
        return Greedy(noisy if self.samples else actor, lambda seen: critic(seen)[:, 0])

    def targets(self, step, critic, gamma):
        values, later = critic(step.observations)[..., 0], critic(step.following)[..., 0]
        if self.bug == "last-value-zero":
            later[-1] = 0
        advantages = step.rewards + gamma * ~step.terminal * later - values
        for time in reversed(range(self.length - 1)):
            advantages[time] += gamma * 0.8 * ~step.ended[time] * advantages[time + 1]
        returns = (advantages + values).reshape(-1, 1)
        if self.bug == "value-loss-broadcast":  # Each value then meets every return.
            returns = returns.mean()
        return advantages.ravel() - advantages.mean(), returns

    def policy_slope(self, chances, chosen, old, advantages):
        ratio, logs = (chances * chosen).sum(1) / old, np.log(chances + 1e-12)
        unclipped = np.where(advantages > 0, ratio < 1.2, ratio > 0.8)
        gain = (unclipped * ratio * advantages)[:, None] * (chosen - chances)
        spread = -chances * (logs - (chances * logs).sum(1, keepdims=True))
        return -gain - self.entropy * spread


@dataclass(frozen=True)
class DQN(Small):
    epsilon: float = 0.5
    sync: int = 4  # Rounds between copies to the target network.
    warm_up: int = 0
    span: int = 1  # The steps in a target.
    temperature: float = 0  # Above 0, the return includes an entropy bonus.
    huber: bool = False
    prioritised: bool = False
    dueling: bool = False
    dropout: float = 0

    def train(self, envs, steps, gamma, seed):
        rng, bug, count = np.random.default_rng(seed), self.bug, self.count
        inputs, rounds = envs.single_observation_space.shape[0], max(steps // count, 1)
        network = (Dueling if self.dueling else Network)(inputs, 4, rng, bug, self.dropout)
        target, memory, priorities = network.frozen(), None, np.ones(rounds * count)

        def act(observations):
            greedy = network(observations).argmax(1)
            return np.where(rng.random(count) < self.epsilon, rng.integers(4, size=count), greedy)

        for index, step in zip(range(rounds), experience(envs, act, seed, bug), strict=False):
            memory = memory or Step(*(np.zeros((rounds, *one.shape), one.dtype) for one in step))
            for store, part in zip(memory, step, strict=True):
                store[index] = part
            if (ready := (index + 2 - self.span) * count) <= self.warm_up:
                continue
            drawn, weights = self.draw(priorities[:ready], rng, index / rounds)
            rows = np.divmod(drawn, count)
            wanted = self.targets(memory, *rows, target, gamma)
            errors = network(memory.observations[rows]) - wanted[:, None]
            errors *= np.eye(4)[memory.actions[rows]]
            priorities[drawn] = (np.abs(errors).sum(1) + 1e-3) ** 0.6
            errors = errors.clip(-1, 1) if self.huber else errors
            network.descend(errors * weights, self.rate_at(index / rounds))
            if index % self.sync == 0 and bug != "frozen-target":
                target = network.frozen()
        network = network if bug == "dropout-left-on" else network.frozen()
        return Greedy(network, lambda observations: network(observations).max(1))

    def draw(self, priorities, rng, progress):
        """Which stored steps to learn from, and their importance weights."""
        if not self.prioritised:
            return rng.integers(len(priorities), size=128), 1
        totals = priorities.cumsum()
        drawn = totals.searchsorted(rng.random(128) * totals[-1])
        if self.bug == "priorities-without-weights":
            return drawn, 1
        weights = priorities[drawn, None] ** -(0.4 + 0.6 * progress)
        return drawn, weights / weights.max()

    def targets(self, memory, times, columns, target, gamma):
        total, lengths, going = 0, 0, True
        for ahead in range(self.span):
            total = total + going * gamma**ahead * memory.rewards[times + ahead, columns]
            lengths, going = lengths + going, going & ~memory.ended[times + ahead, columns]
        last = times + lengths - 1, columns
        scores = target(memory.following[last])
        later = scores.max(1)
        if self.temperature:
            later = self.temperature * np.logaddexp.reduce(scores / self.temperature, axis=1)
        if self.bug == "discount-added":
            return total + ~memory.terminal[last] * (gamma + later)
        power = 1 if self.bug == "three-steps-discounted-once" else lengths
        return total + gamma**power * ~memory.terminal[last] * later


_PARTS = {
    "memory-not-cleared": {"remembers": True},
    "three-steps-discounted-once": {"span": 3},
    "priorities-without-weights": {"prioritised": True},
    "dueling-mean-over-batch": {"dueling": True},
    "dropout-left-on": {"dropout": 0.1},
}

ppo, dqn = PPO(), DQN()

SHARED_BUGS = {
    "wrong-sign": "rewards",
    "next-observation-stored": "observations",
    "observations-shuffled": "observations",
    "gamma-ignored": "discount",
    "gamma-twice": "discount",
    "done-ignored": "endings",
    "done-one-step-late": "endings",
    "timeout-as-termination": "timeouts",
    "reset-observation": "final-observation",
    "filler-steps": "autoreset",
}
BUGS = {
    "ppo": {**SHARED_BUGS, "no-bootstrap": "credit", "no-update": "rewards"},
    "dqn": {**SHARED_BUGS, "frozen-target": "credit", "terminal-bootstrapped": "endings"},
}
"""For each learner, its bugs and the probe that should be named for each."""


VALUE_BUGS = {
    "ppo": {
        "reward-one-step-late": "values",
        "critic-not-in-optimiser": "values",
        "value-loss-broadcast": "values",
        "last-value-zero": "values",
        "softmax-twice": "values",
        "memory-not-cleared": "consistency",
    },
    "dqn": {
        "observation-never-advanced": "values",
        "discount-added": "discount",
        "three-steps-discounted-once": "values",
        "gradients-never-cleared": "values",
        "priorities-without-weights": "values",
        "dueling-mean-over-batch": "consistency",
        "dropout-left-on": "consistency",
    },
}
"""The same, for the bugs that show best in a policy's values."""

VARIANTS = {
    "ppo, normalised rewards": PPO(rewards="normalised"),
    "ppo, clipped rewards": PPO(rewards="clipped"),
    "ppo, critic's learning rate / 10": PPO(critic_rate=0.1),
    "ppo, entropy bonus x 3": PPO(entropy=0.3),
    "ppo, constant learning rate": PPO(anneals=False),
    "ppo, with memory": PPO(remembers=True),
    "ppo, returned policy samples": PPO(samples=True),
    "dqn, rewards x 5": DQN(rewards=5),
    "dqn, entropy bonus in the return": DQN(temperature=0.1),
    "dqn, Huber loss, constant learning rate": DQN(huber=True, anneals=False),
    "dqn, 3-step targets": DQN(span=3),
    "dqn, prioritised replay": DQN(prioritised=True),
    "dqn, dueling head and dropout": DQN(dueling=True, dropout=0.1),
}
"""Right learners that a careless check of values would blame."""

WEAK = {
    "ppo, a twentieth of the steps": PPO(share=0.05),
    "ppo, learning rate / 50": PPO(rate=0.0004),
    "ppo, learning rate x 10, no entropy": PPO(rate=0.2, entropy=0),
    "dqn, learning rate / 50": DQN(rate=0.0004),
    "dqn, epsilon 0.01": DQN(epsilon=0.01),
    "dqn, target updated every 10,000 steps": DQN(sync=312),
    "dqn, warm-up of 10,000 steps": DQN(warm_up=10_000),
}
"""Right learners with poor settings."""
