"""Learners and bugs that were first run after the probes were fixed, for the benchmark."""

from collections import defaultdict, deque

import gymnasium
import numpy as np
from crossing_training import make_vec_env

from tests.crossing_training.probes import small_learners
from tests.crossing_training.probes.small_parts import Greedy, softmax


def sarsa(env_id, steps, gamma, seed, bug=None):
    """Tabular two-step expected SARSA, on a single environment."""
    env, rng = gymnasium.make(env_id), np.random.default_rng(seed)
    q, pending = defaultdict(lambda: np.zeros(4)), deque()
    observation, previous_reward = env.reset(seed=seed)[0], 0.0
    for step in range(steps):
        epsilon, row = 1 - step / steps, q[observation.tobytes()]
        action = int(rng.integers(4) if rng.random() < epsilon else row.argmax())
        observation, reward, terminated, truncated, _ = env.step(action)
        if bug == "reward-one-step-late":
            reward, previous_reward = previous_reward, reward
        pending.append((row, action, np.sign(reward) if bug == "reward-clipped" else reward))
        last, ended = observation, terminated or truncated
        if ended:
            first = env.reset()[0]
            observation = last if bug == "stale-after-reset" else first
            last = first if bug == "reset-before-update" else last
        stop = {"mask-inverted": not terminated, "done-is-either": ended}.get(bug, terminated)
        following = q[last.tobytes()]
        later = 0 if stop else epsilon * following.mean() + (1 - epsilon) * following.max()
        while len(pending) > (0 if ended else 1):
            power = 1 if bug == "gamma-not-raised" else len(pending)
            target = sum(gamma**k * part[2] for k, part in enumerate(pending))
            row, action, _ = pending.popleft()
            row[action] += 0.1 * (target + gamma**power * later - row[action])
    return lambda observation: int(q[observation.tobytes()].argmax())


def a2c(env_id, steps, gamma, seed, bug=None):
    """SB3's A2C, behind a wrapper that has the bug."""
    from stable_baselines3 import A2C
    from stable_baselines3.common.vec_env import VecEnvWrapper

    class Wrapper(VecEnvWrapper):
        def reset(self):
            self.buffer = self.venv.reset()
            return self.buffer

        def step_wait(self):
            observations, rewards, dones, infos = self.venv.step_wait()
            for index in np.flatnonzero(dones):
                if bug == "infos-dropped":
                    infos[index] = {}
                elif bug == "terminal-observation-overwritten":
                    infos[index]["terminal_observation"] = observations[index]
            if bug == "buffer-reused":
                self.buffer[:] = observations
                observations = self.buffer
            return observations, rewards, dones, infos

    discounts = {"gamma": gamma, "gae_lambda": 0.95}
    if bug == "gamma-and-lambda-swapped":
        discounts = {"gamma": 0.95, "gae_lambda": gamma}
    venv = Wrapper(make_vec_env(env_id, 16))
    settings = {"learning_rate": 0.002, "ent_coef": 0.02, "policy_kwargs": {"net_arch": [32]}}
    return A2C("MlpPolicy", venv, seed=seed, **discounts, **settings).learn(steps)


class _PPO(small_learners.PPO):
    def targets(self, step, critic, gamma):
        if self.bug == "rewards-reversed-in-time":
            step = step._replace(rewards=step.rewards[::-1])
        elif self.bug == "next-value-is-own":
            step = step._replace(following=step.observations)
        gamma *= 0.8 if self.bug == "lambda-in-td-error" else 1
        advantages, returns = super().targets(step, critic, gamma)
        values = critic(step.observations).reshape(-1, 1)
        if self.bug == "advantages-as-returns":
            returns = returns - values
        elif self.bug == "returns-from-normalised-advantages":
            returns = values + advantages[:, None] / (advantages.std() + 1e-8)
        elif self.bug == "returns-flattened-the-other-way":
            returns = returns.reshape(self.length, -1).T.reshape(-1, 1)
        return advantages, returns


class _DQN(small_learners.DQN):
    def train(self, *arguments):
        policy = super().train(*arguments)
        if self.bug == "softmax-over-batch":
            return Greedy(lambda seen: softmax(policy.scores(seen).T).T, policy.values)
        return policy

    def targets(self, memory, times, columns, target, gamma):
        rewards, going = memory.rewards[times, columns], ~memory.terminal[times, columns]
        scores = target(memory.following[times, columns])
        if self.bug == "mean-for-max":
            return rewards + gamma * going * scores.mean(1)
        if self.bug == "max-over-batch":
            return rewards + gamma * going * scores.max()
        if self.bug == "reward-discounted-too":
            return gamma * (rewards + going * scores.max(1))
        if self.bug == "reward-masked-too":
            return going * (rewards + gamma * scores.max(1))
        return rewards + gamma * going * scores.max(1)


def ppo(env_id, steps, gamma, seed, bug=None):
    return _PPO(bug)(env_id, steps, gamma, seed)


def dqn(env_id, steps, gamma, seed, bug=None):
    return _DQN(bug)(env_id, steps, gamma, seed)


VALUE_BUGS = {
    "ppo": {
        "rewards-reversed-in-time": "observations",
        "next-value-is-own": "credit",
        "lambda-in-td-error": "values",
        "advantages-as-returns": "values",
        "returns-from-normalised-advantages": "values",
        "returns-flattened-the-other-way": "values",
    },
    "dqn": {
        "mean-for-max": "values",
        "max-over-batch": "values",
        "reward-discounted-too": "values",
        "reward-masked-too": "values",
        "softmax-over-batch": "consistency",
    },
}

BUGS = {
    "sarsa": {
        "reward-one-step-late": "observations",
        "stale-after-reset": "autoreset",
        "mask-inverted": "credit",
        "gamma-not-raised": "discount",
        "done-is-either": "timeouts",
        "reset-before-update": "final-observation",
        "reward-clipped": None,
    },
    "a2c": {
        "buffer-reused": "observations",
        "gamma-and-lambda-swapped": "discount",
        "infos-dropped": "timeouts",
        "terminal-observation-overwritten": "final-observation",
    },
}
"""For each learner, its bugs and the probe that should be named. None if no probe is for it."""
