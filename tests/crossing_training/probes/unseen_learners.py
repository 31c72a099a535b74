"""Learners and bugs that were first run after the probes were fixed, for the benchmark."""

from collections import defaultdict, deque
from functools import partial

import gymnasium
import numpy as np
from crossing_training import make_vec_env

from tests.crossing_training.probes import small_learners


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


def _shortened(env_id, steps, gamma, seed):
    return small_learners.ppo(env_id, steps // 20, gamma, seed)


BUGS = {
    "sarsa": {
        "reward-one-step-late": "observations",
        "stale-after-reset": "observations",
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

WEAK = {
    "ppo, a twentieth of the steps": _shortened,
    "ppo, learning rate / 50": partial(small_learners.ppo, rate=0.0004),
    "ppo, learning rate x 10, no entropy": partial(small_learners.ppo, rate=0.2, entropy=0),
    "dqn, learning rate / 50": partial(small_learners.dqn, rate=0.0004),
    "dqn, epsilon 0.01": partial(small_learners.dqn, epsilon=0.01),
    "dqn, target updated every 10,000 steps": partial(small_learners.dqn, sync=312),
}
"""Right learners with poor settings."""
