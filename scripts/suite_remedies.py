"""For each task of the suite, `pqn` with the one change that should help on it.

If a task measures what its name says, its remedy beats the plain learner. Most of these break the
task's rules on purpose, so they are checks on the tasks, and no entries for the suite.
"""

from functools import partial

import gymnasium
import numpy as np
from crossing_agents.networks import Planner
from crossing_training.learners import pqn
from torch import nn


def trained(env_id, steps, gamma, seed, *, wrapper=None, change_agent=None, **options):
    settings = pqn.Settings(steps, gamma, seed)
    envs = gymnasium.make_vec(env_id, settings.num_envs, **options)
    envs = wrapper(envs) if wrapper else envs
    agent = pqn.Agent(envs, settings)
    if change_agent:
        change_agent(agent, envs)
    for _ in pqn.train(envs, agent, settings):
        pass
    return agent


def longer(env_id, steps, gamma, seed):
    return trained(env_id, 4 * steps, gamma, seed)


def add_planner(agent, envs):
    planner = Planner(envs.single_observation_space, depth=3)
    first = nn.Linear(planner.features_dim, agent.layers[0].out_features)
    agent.layers = nn.Sequential(planner, first, *agent.layers[1:])


def with_history(observations, before, actions, starts):
    """Each observation, followed by the one before and the action between, or zeros at a start."""
    past = np.hstack([before, np.eye(4, dtype=np.float32)[actions]]) * ~starts[:, None]
    return np.hstack([observations, past])


class History(gymnasium.vector.VectorWrapper):
    def __init__(self, envs):
        super().__init__(envs)
        size = 2 * envs.single_observation_space.shape[0] + 4
        self.single_observation_space = gymnasium.spaces.Box(0, 1, (size,))

    def reset(self, **options):
        self.last, info = self.env.reset(**options)
        self.ended, every = np.zeros(self.num_envs, bool), np.ones(self.num_envs, bool)
        return with_history(self.last, self.last, np.zeros(self.num_envs, int), every), info

    def step(self, actions):
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        seen = with_history(observations, self.last, actions, self.ended)
        self.last, self.ended = observations, terminated | truncated
        return seen, rewards, terminated, truncated, info


class HistoryPolicy:
    def __init__(self, agent):
        self.agent = agent

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        before, actions = state or (observation, np.zeros(len(observation), int))
        actions, _ = self.agent.predict(with_history(observation, before, actions, episode_start))
        return actions, (observation.copy(), actions)


def remembering(*arguments):
    return HistoryPolicy(trained(*arguments, wrapper=History))


def centred(boards, shape):
    """The traffic planes and the board's outline, in a 7x7 window around the player."""
    planes = boards.reshape(len(boards), *shape).copy()
    row, column = np.divmod(planes[:, 0].reshape(len(boards), -1).argmax(axis=1), shape[-1])
    planes[:, 1] = 1  # These tasks have no shelter, so its plane is free to mark the board.
    padded = np.pad(planes[:, 1:], ((0, 0), (0, 0), (3, 3), (3, 3)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (7, 7), axis=(2, 3))
    return windows[np.arange(len(boards)), :, row, column].reshape(len(boards), -1)


class Centred(gymnasium.vector.VectorObservationWrapper):
    def __init__(self, envs, shape):
        super().__init__(envs)
        self.shape = shape
        size = centred(envs.observation_space.low, shape).shape[1]
        self.single_observation_space = gymnasium.spaces.Box(0, 1, (size,))

    def observations(self, observations):
        return centred(observations, self.shape)


class CentredPolicy:
    def __init__(self, agent, shape):
        self.agent, self.shape = agent, shape

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.agent.predict(centred(observation, self.shape))


def centring(env_id, *arguments):
    shape = gymnasium.make(env_id, flatten=False).observation_space.shape
    return CentredPolicy(trained(env_id, *arguments, wrapper=partial(Centred, shape=shape)), shape)


MORE_LEVELS = "unlimited training levels", partial(trained, num_levels=None)
HISTORY = "the last observation and action too", remembering
PROGRESS = "progress rewards in training", partial(trained, rewards="progress")
CENTRING = "the same planes, centred on the player", centring

REMEDIES = {
    "Basic": ("four times the steps", longer),
    "Planning": (
        "the planner network, on the same view",
        partial(trained, change_agent=add_planner),
    ),
    "Generalisation": MORE_LEVELS,
    "Memory": HISTORY,
    "Exploration": PROGRESS,
    "Board": CENTRING,
}
