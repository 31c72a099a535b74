"""Learners that need no training, and end just where a test wants them."""

import gymnasium
import numpy as np
from crossing_training.diagnosis.probes.catalog import CASES
from crossing_training.diagnosis.probes.faults import q_values
from crossing_training.diagnosis.probes.outcomes import routes_of

from crossing_env import Action


def case_of(env_id, gamma):
    return next(
        case for case in CASES.values() if env_id.endswith(case.env_id) and case.gamma == gamma
    )


def converged(case, equation, valued=None):
    """The policy of a learner that has this fault and unlimited steps.

    `valued(value)` gives what it takes a state to be worth, where the equation gives `value`.
    """
    env, known = gymnasium.make(case.env_id, max_steps=99, slip=0), {}
    for number, route in enumerate(routes_of(case, equation)):
        observation, _ = env.reset(options={"level": number})
        for state, action in zip(route.states, route.actions, strict=True):
            value = q_values(case, equation)[number][state].max()
            known.setdefault(observation.tobytes(), (action, value))
            observation, *_ = env.step(action)

    def policy(observation):
        return known.get(observation.tobytes(), [Action.DOWN])[0]

    if valued:
        policy.values = lambda seen: np.array([valued(known[one.tobytes()][1]) for one in seen])
    return policy


def scripted(choose, valued=None):
    """A learner that ends where the equation `choose(case, steps, seed)` does.

    It offers values if there is a `valued(value, case, steps, seed)`.
    """

    def learn(env_id, steps, gamma, seed):
        run = case_of(env_id, gamma), steps, seed
        return converged(run[0], choose(*run), valued and (lambda value: valued(value, *run)))

    return learn


def verdicts(report):
    return {result.name: result.verdict for result in report.probes}
