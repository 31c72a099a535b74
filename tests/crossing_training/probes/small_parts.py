"""What the small learners are made of: a network, policies, and a stream of steps."""

import copy
from typing import NamedTuple

import gymnasium
import numpy as np


class Network:
    """One hidden layer, trained by Adam. Its parameters are views of one array."""

    def __init__(self, inputs, outputs, rng, bug=None, dropout=0, hidden=24):
        self.shapes = [(inputs, hidden), (hidden,), (hidden, outputs), (outputs,)]
        scales = [inputs**-0.5, 0.1, 0.02, 0]
        parts = zip(scales, self.shapes, strict=True)
        self.flat = np.concatenate([rng.normal(0, s, shape).ravel() for s, shape in parts])
        self.rng, self.bug, self.dropout = rng, bug, dropout
        self.gradient, self.mean, self.square, self.updates = 0.0, 0.0, 0.0, 0
        parts = np.split(self.flat, np.cumsum([np.prod(shape) for shape in self.shapes])[:-1])
        self.w1, self.b1, self.w2, self.b2 = map(np.reshape, parts, self.shapes)

    def frozen(self):
        twin = copy.copy(self)
        twin.w1, twin.b1, twin.w2, twin.b2 = map(np.copy, (self.w1, self.b1, self.w2, self.b2))
        twin.dropout = 0
        return twin

    def __call__(self, inputs):
        self.inputs, self.hidden, self.kept = inputs, np.tanh(inputs @ self.w1 + self.b1), 1
        if self.dropout:
            self.kept = (self.rng.random(self.hidden.shape) > self.dropout) / (1 - self.dropout)
        return self.hidden * self.kept @ self.w2 + self.b2

    def descend(self, slope, rate):
        """One step, given the loss's slope at the outputs of the last call."""
        back = slope @ self.w2.T * self.kept * (1 - self.hidden**2)
        parts = self.inputs.T @ back, back.sum(0), (self.hidden * self.kept).T @ slope, slope.sum(0)
        if self.bug != "gradients-never-cleared":
            self.gradient = 0.0
        self.gradient += np.concatenate([part.ravel() for part in parts]) / len(slope)
        self.updates += 1
        self.mean = 0.9 * self.mean + 0.1 * self.gradient
        self.square = 0.99 * self.square + 0.01 * self.gradient**2
        size = np.sqrt(self.square / (1 - 0.99**self.updates)) + 1e-6
        self.flat -= rate * self.mean / (1 - 0.9**self.updates) / size


class Dueling(Network):
    """Its outputs are a state's value plus each action's advantage, less their mean."""

    def __init__(self, inputs, outputs, *arguments):
        super().__init__(inputs, outputs + 1, *arguments)
        self.axis = 0 if self.bug == "dueling-mean-over-batch" else 1

    def __call__(self, inputs):
        value, advantages = np.split(super().__call__(inputs), [1], axis=1)
        return value + advantages - advantages.mean(self.axis, keepdims=True)

    def descend(self, slope, rate):
        parts = slope.sum(1, keepdims=True), slope - slope.mean(self.axis, keepdims=True)
        super().descend(np.hstack(parts), rate)


class Greedy:
    """The policy that the learners return."""

    def __init__(self, scores, values):
        self.scores, self.values = scores, values

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.scores(observation).argmax(-1), None


class Remembering:
    """A policy that was trained inside `Traces`. Its values take the trace to be empty."""

    def __init__(self, inner, clears):
        self.inner, self.clears = inner, clears

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        trace = np.zeros_like(observation) if state is None else state
        if self.clears and episode_start is not None:
            trace = trace * ~episode_start[:, None]
        return self.inner.predict(np.hstack([observation, trace]))[0], (trace + observation) / 2

    def values(self, observations):
        return self.inner.values(np.hstack([observations, 0 * observations]))


class Traces(gymnasium.vector.VectorWrapper):
    """Gives a learner memory: a fading trace of earlier observations, beside each new one."""

    def __init__(self, envs, clears):
        super().__init__(envs)
        self.clears, size = clears, 2 * envs.single_observation_space.shape[0]
        self.single_observation_space = gymnasium.spaces.Box(0, 1, (size,))

    def reset(self, **arguments):
        observations, info = self.env.reset(**arguments)
        self.trace = observations / 2
        return np.hstack([observations, 0 * observations]), info

    def step(self, actions):
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for index in np.flatnonzero(terminated | truncated):
            info["final_obs"][index] = np.hstack([info["final_obs"][index], self.trace[index]])
            if self.clears:
                self.trace[index] = 0
        shown, self.trace = np.hstack([observations, self.trace]), (self.trace + observations) / 2
        return shown, rewards, terminated, truncated, info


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
    before, earlier_rewards = (np.zeros(envs.num_envs, bool),) * 2, np.zeros(envs.num_envs)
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
        elif bug == "reward-one-step-late":
            rewards, earlier_rewards = earlier_rewards, rewards
        yield Step(stored, actions, -rewards if bug == "wrong-sign" else rewards, following, *flags)
        if bug == "observation-never-advanced":
            shown = np.where(ended[:, None], shown, observations)
        observations = shown


def softmax(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
