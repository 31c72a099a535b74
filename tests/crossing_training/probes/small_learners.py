"""A small PPO and a small DQN in NumPy, with a switch for each planted bug."""

import copy
from typing import NamedTuple

import gymnasium
import numpy as np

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


class Network:
    """One hidden layer, trained by Adam. Its parameters are views of one array."""

    def __init__(self, inputs, outputs, rng, hidden=24):
        self.shapes = [(inputs, hidden), (hidden,), (hidden, outputs), (outputs,)]
        scales = [inputs**-0.5, 0.1, 0.02, 0]
        parts = zip(scales, self.shapes, strict=True)
        self.flat = np.concatenate([rng.normal(0, s, shape).ravel() for s, shape in parts])
        self.mean, self.square, self.updates = 0.0, 0.0, 0
        self._view()

    def _view(self):
        parts = np.split(self.flat, np.cumsum([np.prod(shape) for shape in self.shapes])[:-1])
        self.w1, self.b1, self.w2, self.b2 = map(np.reshape, parts, self.shapes)

    def frozen(self):
        twin = copy.copy(self)
        twin.w1, twin.b1, twin.w2, twin.b2 = map(np.copy, (self.w1, self.b1, self.w2, self.b2))
        return twin

    def __call__(self, inputs):
        self.inputs, self.hidden = inputs, np.tanh(inputs @ self.w1 + self.b1)
        return self.hidden @ self.w2 + self.b2

    def descend(self, slope, rate):
        """One step, given the loss's slope at the outputs of the last call."""
        back = slope @ self.w2.T * (1 - self.hidden**2)
        parts = self.inputs.T @ back, back.sum(0), self.hidden.T @ slope, slope.sum(0)
        gradient = np.concatenate([part.ravel() for part in parts]) / len(slope)
        self.updates += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.99 * self.square + 0.01 * gradient**2
        size = np.sqrt(self.square / (1 - 0.99**self.updates)) + 1e-6
        self.flat -= rate * self.mean / (1 - 0.9**self.updates) / size


class Greedy:
    """The policy that both learners return."""

    def __init__(self, scores, values):
        self.scores, self.values = scores, values

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.scores(observation).argmax(-1), None


class Step(NamedTuple):
    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    following: np.ndarray  # What to bootstrap from.
    terminal: np.ndarray  # Where not to bootstrap.
    ended: np.ndarray


def experience(envs, act, seed, bug):
    """Steps without end, as the learner stores them."""
    observations, _ = envs.reset(seed=seed * 2**20)
    before = (np.zeros(envs.num_envs, bool),) * 2
    while True:
        actions = act(observations)
        shown, rewards, terminated, truncated, info = envs.step(actions)
        following, ended = shown.copy(), terminated | truncated
        restored = terminated if bug == "reset-observation" else ended
        if bug in ("done-ignored", "done-one-step-late"):
            restored = truncated
        if "final_obs" in info and restored.any():
            following[restored] = np.stack(info["final_obs"][restored])
        stored, flags = observations, (terminated, ended)
        if bug == "next-observation-stored":
            stored = shown
        elif bug == "observations-shuffled":
            stored = np.roll(observations, 1, axis=0)
        elif bug == "timeout-as-termination":
            flags = ended, ended
        elif bug in ("done-ignored", "terminal-bootstrapped"):
            flags = np.zeros_like(ended), truncated
        elif bug == "done-one-step-late":
            flags, before = before, flags
        yield Step(stored, actions, -rewards if bug == "wrong-sign" else rewards, following, *flags)
        observations = shown


def make_batch(env_id, count, bug):
    # Code that was written for same-step autoreset takes next-step's filler for a real step.
    mode = "NextStep" if bug == "filler-steps" else "SameStep"
    return gymnasium.make_vec(env_id, count, autoreset_mode=mode)


def discount(gamma, bug):
    return {"gamma-ignored": 0.99, "gamma-twice": gamma**2, "no-bootstrap": 0}.get(bug, gamma)


def softmax(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def ppo(env_id, steps, gamma, seed, bug=None, rate=0.02, entropy=0.1, count=32, length=4):
    rng, envs = np.random.default_rng(seed), make_batch(env_id, count, bug)
    gamma, inputs = discount(gamma, bug), envs.single_observation_space.shape[0]
    actor, critic = Network(inputs, 4, rng), Network(inputs, 1, rng)

    def act(observations):
        return (actor(observations) + rng.gumbel(size=(count, 4))).argmax(1)

    stream, rollouts = experience(envs, act, seed, bug), max(steps // (count * length), 1)
    for index in range(rollouts):
        step = Step(*map(np.array, zip(*(next(stream) for _ in range(length)), strict=True)))
        values, later = critic(step.observations)[..., 0], critic(step.following)[..., 0]
        advantages = step.rewards + gamma * ~step.terminal * later - values
        for time in reversed(range(length - 1)):
            advantages[time] += gamma * 0.8 * ~step.ended[time] * advantages[time + 1]
        returns = (advantages + values).reshape(-1, 1)
        advantages = advantages.ravel() - advantages.mean()
        seen, chosen = step.observations.reshape(-1, inputs), np.eye(4)[step.actions.ravel()]
        old = (softmax(actor(seen)) * chosen).sum(1) + 1e-12
        now = 0 if bug == "no-update" else rate * (1 - index / rollouts)
        for _ in range(2):
            chances = softmax(actor(seen))
            ratio, logs = (chances * chosen).sum(1) / old, np.log(chances + 1e-12)
            unclipped = np.where(advantages > 0, ratio < 1.2, ratio > 0.8)
            gain = (unclipped * ratio * advantages)[:, None] * (chosen - chances)
            spread = -chances * (logs - (chances * logs).sum(1, keepdims=True))
            actor.descend(-gain - entropy * spread, now / 2)
            critic.descend(critic(seen) - returns, now)
    return Greedy(actor, lambda observations: critic(observations)[:, 0])


def dqn(env_id, steps, gamma, seed, bug=None, rate=0.02, epsilon=0.5, count=32, sync=4):
    rng, envs = np.random.default_rng(seed), make_batch(env_id, count, bug)
    gamma, rounds = discount(gamma, bug), max(steps // count, 1)
    network = Network(envs.single_observation_space.shape[0], 4, rng)
    target, memory = network.frozen(), None

    def act(observations):
        greedy = network(observations).argmax(1)
        return np.where(rng.random(count) < epsilon, rng.integers(4, size=count), greedy)

    for index, step in zip(range(rounds), experience(envs, act, seed, bug), strict=False):
        memory = memory or [np.zeros((rounds, *part.shape), part.dtype) for part in step]
        for store, part in zip(memory, step, strict=True):
            store[index] = part
        rows = np.divmod(rng.integers((index + 1) * count, size=128), count)
        batch = Step(*(store[rows] for store in memory))
        wanted = batch.rewards + gamma * ~batch.terminal * target(batch.following).max(1)
        errors = (network(batch.observations) - wanted[:, None]) * np.eye(4)[batch.actions]
        network.descend(errors, rate * (1 - index / rounds))
        if index % sync == 0 and bug != "frozen-target":
            target = network.frozen()
    return Greedy(network, lambda observations: network(observations).max(1))
