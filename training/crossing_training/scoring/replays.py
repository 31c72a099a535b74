"""One episode on the single environment, kept turn by turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from crossing_agents import Policy, load_policy
from crossing_agents.adapters import FAULTS
from crossing_agents.policy import marked

from crossing_env import Action, CrossingEnv
from crossing_env.exact.moves import shortest
from crossing_env.views.scene import Scene
from crossing_training.scoring.rollout import PolicyError, cause_of, observation_of
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.task import AnyTask
from crossing_training.scoring.working_folder import WorkingFolder


@dataclass
class Replay:
    """`scenes[i]` is the game before `actions[i]`.

    `deciding_move` is the index of the move after which no crossing was left within the step limit.
    """

    name: str
    scenes: list[Scene]
    view_radius: int | None = None
    total_reward: float = 0.0
    actions: list[int] = field(default_factory=list)
    deciding_move: int | None = None
    better_action: int = 0

    @property
    def ending(self) -> str:
        """won, crash or time-out."""
        return {"won": "won", "lost": "crash"}.get(self.scenes[-1].status, "time-out")

    @property
    def story(self) -> str:
        """How it went, in a few words. Its turns are those that the pictures show."""
        steps, par = len(self.actions), self.scenes[0].par
        words = f"{self.ending} after {steps} {'step' if steps == 1 else 'steps'}"
        if turnless := steps - self.scenes[-1].result.turn:  # A rejected move takes no turn.
            words += f" ({turnless} rejected, so at turn {steps - turnless})"
        if par is None:
            return f"{words}, return {self.total_reward:.3f}; a GameEnv has no par or exact regret"
        words += f", par {par}" if par >= 0 else ", no crossing exists"
        if self.deciding_move is None:
            return words
        made, better = Action(self.actions[self.deciding_move]), Action(self.better_action)
        turn = self.scenes[self.deciding_move].result.turn
        return (
            f"{words}; the deciding move was at turn {turn}: "
            f"{made.direction}, where {better.direction} was best"
        )


def replay_actions(task: AnyTask, number: int, seed: int, actions: Sequence[int]) -> Replay:
    """The episode in which these actions were played."""
    upcoming = iter(actions)
    return _record("", task.environment({}), number, seed, lambda _: next(upcoming))


def replay_policy(
    policy: Policy, name: str, task: AnyTask, episode: int, stochastic: bool = False
) -> Replay:
    """The policy playing one of the task's episodes."""
    observation, places = observation_of(policy, task, name), np.array([episode])
    number, seed = int(task.numbers(places)[0]), int(task.seeds(places)[0])
    env, name = task.environment(observation), marked(name, policy.privileged)
    try:
        stepper = Stepper(policy, env, seed, stochastic=stochastic)
        with seeded_globals(seed):
            replay = _record(name, env, number, seed, stepper.action)
    except FAULTS as error:
        raise PolicyError(f"{name} failed on level {number}: {cause_of(error)}") from error
    replay.view_radius = None if policy.privileged else observation.get("view_radius")
    return replay


class Performer:
    """A policy that is loaded by name to be shown. Its `os.chdir` moves no file of the command."""

    def __init__(self, source: str, name: str, preset: str, allow_pickle: bool) -> None:
        self.name, self._folder = name, WorkingFolder()
        with self._folder.entered():
            self.policy = load_policy(source, preset, allow_pickle=allow_pickle)

    def replay(self, task: AnyTask, episode: int, stochastic: bool = False) -> Replay:
        """Its play of one of the task's episodes."""
        with self._folder.entered():
            return replay_policy(self.policy, self.name, task, episode, stochastic)


def _record(name: str, env: Any, number: int, seed: int, choose: Callable[[Any], int]) -> Replay:
    inner = env.unwrapped
    graded = isinstance(inner, CrossingEnv)
    observation, info = env.reset(seed=seed, options={"level": number} if graded else None)

    def scene() -> Scene:
        return Scene(inner.level, inner.game.snapshot(), info["par"]) if graded else inner.scene()

    replay, over = Replay(name, [scene()]), False
    while not over:
        action = choose(observation)
        if graded:
            steps = inner.steps_to_goal()
            in_time = (steps > 0) & (steps <= inner.max_steps - len(replay.actions))
            if in_time.any() and not in_time[action]:  # Slip can give several; the last counts.
                replay.deciding_move = len(replay.actions)
                replay.better_action = int(shortest(steps).argmax())
        observation, reward, terminated, truncated, _ = env.step(action)
        replay.actions.append(action)
        replay.scenes.append(scene())
        replay.total_reward += reward
        over = terminated or truncated
    if replay.ending == "won":
        replay.deciding_move = None
    return replay
