"""A training script in NumPy alone, with bugs to plant: what the audit is measured on.

`python numpy_learner.py algorithm=ppo loop=next-step bug=filler`. Settings lists the rest.
It runs on Python 3.9 and on Gymnasium 0.29 too.
"""

# ruff: noqa: B905 - Python 3.9 has no zip(strict=)
import importlib
import sys
from dataclasses import dataclass

import numpy as np


@dataclass
class Settings:
    algorithm: str = "ppo"  # ppo, a2c, dqn, soft-q or q-table
    loop: str = "same-step"  # single, autoreset, same-step, next-step or workers
    library: str = "gymnasium"
    bug: str = ""
    seed: int = 0
    steps: int = 1_000_000
    episodes: int = 1_000_000
    gamma: float = 0.99
    rate: float = 1.0  # Multiplies the learning rate.
    critic_rate: float = 1.0
    scale: float = 1.0  # Multiplies the first weights.
    target_period: int = 500
    warm_up: int = 500
    exploration: int = 5000
    entropy: float = 0.0  # The weight of an entropy bonus in the return.
    normalise: int = 0
    evaluation: int = 0  # Episodes on an environment of its own, after each 500 steps.
    actions: int = 2  # 2 or 3
    counts_steps: int = 0  # It tells a time-out by `steps >= env._max_episode_steps`.
    cut_off: int = 0  # It ends episodes itself after this many steps.
    penalty: int = 0  # It turns a last reward of 0 into -1.


class Network:
    """One hidden layer, trained by Adam."""

    def __init__(self, rng, inputs, outputs, rate, scale, last_scale=1.0, hidden=32):
        self.flat = np.zeros((inputs + 1) * hidden + (hidden + 1) * outputs)
        first, last = np.split(self.flat, [(inputs + 1) * hidden])
        self.first, self.last = first.reshape(-1, hidden), last.reshape(-1, outputs)
        self.first[:-1] = rng.normal(0, scale / inputs**0.5, (inputs, hidden))
        self.last[:-1] = rng.normal(0, scale * last_scale / hidden**0.5, (hidden, outputs))
        self.rate, self.mean, self.square, self.updates = rate, 0, 0, 0

    def __call__(self, x):
        self.x, self.h = x, np.tanh(x @ self.first[:-1] + self.first[-1])
        return self.h @ self.last[:-1] + self.last[-1]

    def descend(self, slope):
        """One step, given the loss's slope at the last call's outputs."""
        inner = slope @ self.last[:-1].T * (1 - self.h**2)
        parts = self.x.T @ inner, inner.sum(0), self.h.T @ slope, slope.sum(0)
        gradient = np.concatenate([part.ravel() for part in parts]) / len(slope)
        self.updates += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + 0.001 * gradient**2
        spread = np.sqrt(self.square / (1 - 0.999**self.updates)) + 1e-8
        self.flat -= self.rate * self.mean / (1 - 0.9**self.updates) / spread


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def sample(rng, logits):
    return (logits + rng.gumbel(size=logits.shape)).argmax(-1)


class ActorCritic:
    """PPO, or A2C: one short rollout, one epoch, and lambda 1."""

    def __init__(self, s, rng, inputs):
        self.s, self.rng, self.rollout = s, rng, []
        ppo = s.algorithm == "ppo"
        self.size, self.batches, self.epochs, self.lam = (512, 4, 4, 0.95) if ppo else (40, 1, 1, 1)
        rate = 1e-3 * s.rate
        self.actor = Network(rng, inputs, s.actions, rate, s.scale, 0.01)
        self.critic = Network(rng, inputs, 1, rate * s.critic_rate, s.scale)

    def act(self, x, step, greedy=False):
        return self.actor(x).argmax(-1) if greedy else sample(self.rng, self.actor(x))

    def learn(self, step, *transition):
        self.rollout.append(transition)
        if len(self.rollout) * len(transition[0]) < self.size:
            return
        s, parts, self.rollout = self.s, zip(*self.rollout), []
        x, action, reward, after, ended, cut, kept = map(np.array, parts)
        chosen = np.eye(s.actions)[action]
        old = (log_softmax(self.actor(x)) * chosen).sum(-1)
        value, future = self.critic(x)[..., 0], self.critic(after)[..., 0]
        delta = reward - s.entropy * old + s.gamma * ~ended * future - value
        advantage, running = np.zeros_like(delta), 0
        for t in reversed(range(len(delta))):
            running = advantage[t] = delta[t] + s.gamma * self.lam * ~cut[t] * running
        x, chosen, old, target = x[kept], chosen[kept], old[kept], (advantage + value)[kept]
        advantage = advantage[kept] * (-1 if s.bug == "sign" else 1)
        if s.algorithm == "ppo":
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        for _ in range(self.epochs):
            for rows in np.array_split(self.rng.permutation(len(x)), self.batches):
                logs = log_softmax(self.actor(x[rows]))
                chances = np.exp(logs)
                ratio = np.exp((logs * chosen[rows]).sum(-1) - old[rows])
                free = (ratio - 1) * np.sign(advantage[rows]) < 0.2
                slope = (free * ratio * advantage[rows])[:, None] * (chances - chosen[rows])
                slope += 0.01 * chances * (logs - (chances * logs).sum(-1, keepdims=True))
                self.actor.descend(slope)
                self.critic.descend(self.critic(x[rows]) - target[rows, None])


class DeepQ:
    """DQN, or soft Q-learning if there is an entropy bonus."""

    def __init__(self, s, rng, inputs):
        self.s, self.rng, self.stored, self.updates, self.copies = s, rng, 0, 0, 0
        self.q = Network(rng, inputs, s.actions, 1e-3 * s.rate, s.scale)
        self.target = Network(rng, inputs, s.actions, 0, s.scale)
        self.target.flat[:] = self.q.flat
        self.buffer = np.zeros((20_000, 2 * inputs + 3))

    def act(self, x, step, greedy=False):
        s, best = self.s, self.q(x)
        if greedy:
            return best.argmax(-1)
        epsilon = max(1 - (step - s.warm_up) / s.exploration, 0 if s.entropy else 0.05)
        best = sample(self.rng, best / s.entropy) if s.entropy else best.argmax(-1)
        explores = self.rng.random(len(x)) < epsilon
        return np.where(explores, self.rng.integers(s.actions, size=len(x)), best)

    def learn(self, step, x, action, reward, after, ended, cut, kept):
        s, inputs = self.s, x.shape[1]
        rows = np.column_stack([x, after, action, reward, ended])[kept]
        self.buffer[(self.stored + np.arange(len(rows))) % len(self.buffer)] = rows
        self.stored += len(rows)
        if step // s.target_period > self.copies and s.bug != "frozen-target":
            self.target.flat[:], self.copies = self.q.flat, step // s.target_period
        if step < s.warm_up or step // 8 == self.updates:
            return
        self.updates = step // 8
        batch = self.buffer[self.rng.integers(min(self.stored, len(self.buffer)), size=64)]
        action, reward, ended = batch[:, -3:].T
        future = self.target(batch[:, inputs:-3])
        if s.entropy:
            future = s.entropy * np.logaddexp.reduce(future / s.entropy, axis=-1)
        else:
            future = future.max(-1)
        target = reward * (-1 if s.bug == "sign" else 1) + s.gamma * (1 - ended) * future
        chosen = np.eye(s.actions)[action.astype(int)]
        self.q.descend(chosen * np.clip(self.q(batch[:, :inputs]) - target[:, None], -1, 1))


class QTable:
    def __init__(self, s, rng, states):
        self.s, self.rng, self.q = s, rng, np.zeros((states, s.actions))

    def act(self, x, step, greedy=False):
        if not greedy and self.rng.random() < max(1 - step / self.s.exploration, 0.1):
            return self.rng.integers(self.s.actions, size=len(x))
        return self.q[x].argmax(-1)

    def learn(self, step, *transition):
        for x, action, reward, after, ended, _, kept in zip(*transition):
            target = reward + self.s.gamma * (not ended) * self.q[after].max()
            self.q[x, action] += kept * 0.1 * self.s.rate * (target - self.q[x, action])


def single_steps(s, env, act):
    """Yields observation, action, reward, final observation, next, terminated, truncated, real."""
    (x, _), steps = env.reset(seed=s.seed), 0
    while True:
        action = act(np.array([x]))[0]
        final, reward, terminated, truncated, _ = env.step(action + (s.bug == "action-range"))
        after, steps = final, steps + 1
        if s.penalty and terminated and reward == 0:
            reward = -1
        if s.counts_steps:
            done, truncated = terminated or truncated, steps >= env._max_episode_steps
            terminated = done and not truncated
        if steps == s.cut_off:
            terminated, truncated = terminated or s.bug == "cut-off-ends", True
        if s.loop == "autoreset" and (terminated or truncated):
            after = env.step(action)[0]
        elif terminated or (truncated and s.bug != "no-reset"):
            (after, _), steps = env.reset(seed=s.seed if s.bug == "reseed" else None), 0
        values = x, action, reward, final, after, terminated, truncated, True
        yield [np.array([value]) for value in values]
        x = after


def vector_steps(s, gym, env_id, act):
    count = 2 if s.loop == "workers" else 8
    kind = gym.vector.AsyncVectorEnv if s.loop == "workers" else gym.vector.SyncVectorEnv
    mode = "NextStep" if s.loop == "next-step" else "SameStep"
    options = {} if gym.__version__.startswith("0.") else {"autoreset_mode": mode}
    envs = kind([lambda: make(s, gym, env_id)] * count, **options)
    x, _ = envs.reset(seed=[s.seed] * count if s.bug == "shared-seed" else s.seed * count)
    real = np.ones(count, bool)
    while True:
        action = act(x)
        after, reward, terminated, truncated, info = envs.step(action)
        final = after.copy()
        for at, last in enumerate(info.get("final_obs", info.get("final_observation", ()))):
            if last is not None:
                final[at] = last
        yield x, action, reward, final, after, terminated, truncated, real
        x = after
        if s.loop == "next-step" and s.bug != "filler":
            real = ~(terminated | truncated)


def make(s, gym, env_id):
    env = gym.make(env_id)
    if s.loop == "autoreset":  # As `make(autoreset=True)` did before Gymnasium 1.0.
        env = gym.wrappers.Autoreset(env).spec.make()
    if s.normalise:
        env = gym.wrappers.NormalizeReward(gym.wrappers.NormalizeObservation(env), s.gamma)
    return env


def evaluate(s, env, agent):
    for _ in range(s.evaluation):
        (x, _), over = env.reset(seed=s.seed), False
        while not over:
            x, _, terminated, truncated, _ = env.step(agent.act(np.array([x]), 0, greedy=True)[0])
            over = terminated or truncated


def train(s):
    gym, rng = importlib.import_module(s.library), np.random.default_rng(s.seed)
    tabular = s.algorithm == "q-table"
    env_id = "FrozenLake-v1" if tabular else {2: "CartPole-v1", 3: "Acrobot-v1"}[s.actions]
    test_env, env = gym.make(env_id), make(s, gym, env_id)
    s.actions, space = int(env.action_space.n), env.observation_space
    kind = {"ppo": ActorCritic, "a2c": ActorCritic, "q-table": QTable}.get(s.algorithm, DeepQ)
    agent = kind(s, rng, space.n if tabular else space.shape[0])
    step = episodes = evaluations = was_done = 0

    def act(x):
        return agent.act(x, step)

    single = s.loop in ("single", "autoreset")
    steps = single_steps(s, env, act) if single else vector_steps(s, gym, env_id, act)
    for x, action, reward, final, after, terminated, truncated, real in steps:
        done = terminated | truncated
        never = np.zeros_like(done)
        was_done = was_done if step else never
        # Where the next value is dropped, and where a sum of advantages stops.
        masks = {
            "timeout-ends": (done, done),
            "no-mask": (never, done),
            "no-dones": (never, never),
            "late-mask": (was_done, was_done),
            "inverted-mask": (~terminated, done),
            "myopic": (~never, ~never),
            "advantages-leak": (terminated, never),
            "only-terminated": (terminated, terminated),
        }.get(s.bug, (terminated, done))
        blind = s.bug in ("reset-observation", "no-dones", "late-mask", "only-terminated")
        future, was_done = after if blind else final, done
        agent.learn(step, x, action, reward, future, *masks, real)
        step, episodes = step + len(x), episodes + done.sum()
        if step // 500 >= evaluations:
            evaluations += 1
            evaluate(s, test_env, agent)
        if step >= s.steps or episodes >= s.episodes:
            return


if __name__ == "__main__":
    pairs = [word.split("=") for word in sys.argv[1:]]
    train(Settings(**{name: type(getattr(Settings, name))(value) for name, value in pairs}))
