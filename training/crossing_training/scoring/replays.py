"""One episode on the single environment, kept turn by turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from crossing_agents import Policy
from crossing_agents.adapters import FAULTS
from crossing_agents.policy import marked

from crossing_env import Action, CrossingEnv, Level
from crossing_env.exact.moves import shortest
from crossing_env.model import TurnResult
from crossing_training.scoring.rollout import PolicyError, cause_of
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.task import Task


@dataclass
class Replay:
    """`results[i]` is the game before `actions[i]`.

    `deciding_move` is the index of the move after which no crossing was left within the step limit.
    """

    name: str
    level: Level
    par: int
    view_radius: int | None
    results: list[TurnResult]
    actions: list[int] = field(default_factory=list)
    deciding_move: int | None = None
    better_action: int = 0

    @property
    def ending(self) -> str:
        """won, crash or time-out."""
        return {"won": "won", "lost": "crash"}.get(self.results[-1].status, "time-out")

    @property
    def story(self) -> str:
        """How it went, in a few words. Its turns are those that the pictures show."""
        par = f"par {self.par}" if self.par >= 0 else "no crossing exists"
        steps = len(self.actions)
        words = f"{self.ending} after {steps} {'step' if steps == 1 else 'steps'}"
        if (turn := self.results[-1].turn) != steps:  # A rejected move takes a step, but no turn.
            words += f" ({steps - turn} rejected, so at turn {turn})"
        if self.deciding_move is None:
            return f"{words}, {par}"
        made, better = Action(self.actions[self.deciding_move]), Action(self.better_action)
        return (
            f"{words}, {par}; the deciding move was at turn {self.results[self.deciding_move].turn}"
            f": {made.direction}, where {better.direction} was best"
        )


def replay_actions(task: Task, number: int, seed: int, actions: Sequence[int]) -> Replay:
    """The episode in which these actions were played."""
    upcoming = iter(actions)
    return _record("", _environment(task, {}), number, seed, lambda _: next(upcoming))


def replay_policy(
    policy: Policy, name: str, task: Task, episode: int, stochastic: bool = False
) -> Replay:
    """The policy playing one of the task's episodes."""
    env, places = _environment(task, policy.observation_options), np.array([episode])
    number, seed = int(task.numbers(places)[0]), int(task.seeds(places)[0])
    try:
        stepper = Stepper(policy, env, seed, stochastic=stochastic)
        name = marked(name, policy.privileged)
        with seeded_globals(seed):
            replay = _record(name, env, number, seed, stepper.action)
    except FAULTS as error:
        raise PolicyError(f"{name} failed on level {number}: {cause_of(error)}") from error
    replay.view_radius = None if policy.privileged else replay.view_radius
    return replay


def _environment(task: Task, observation: Any) -> CrossingEnv:
    return CrossingEnv(_parsed=task.settings_for(observation))


def _record(
    name: str, env: CrossingEnv, number: int, seed: int, choose: Callable[[Any], int]
) -> Replay:
    observation, info = env.reset(seed=seed, options={"level": number})
    radius = env.options.get("view_radius")
    replay, over = Replay(name, env.level, info["par"], radius, [env.game.snapshot()]), False
    while not over:
        action, steps = choose(observation), env.steps_to_goal()
        in_time = (steps > 0) & (steps <= env.max_steps - len(replay.actions))
        if in_time.any() and not in_time[action]:  # Slip can give several, and the last counts.
            replay.deciding_move = len(replay.actions)
            replay.better_action = int(shortest(steps).argmax())
        observation, _, terminated, truncated, _ = env.step(action)
        replay.actions.append(action)
        replay.results.append(env.game.snapshot())
        over = terminated or truncated
    if replay.ending == "won":
        replay.deciding_move = None
    return replay
