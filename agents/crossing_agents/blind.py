"""A baseline that never looks: what memorising one list of actions is worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crossing_agents.policy import Actions, Policy, options_of
from crossing_env import Action, CrossingVectorEnv, solve
from crossing_env._support import validation as check
from crossing_env.actions import checked_action
from crossing_env.settings import Settings


class BlindPolicy(Policy):
    """Replays a fixed list of actions, then walks up. SB3's `state` counts its steps.

    Made without a list, it finds one when it is bound: it solves `training_levels` levels of the
    environment's `train` split, and keeps the plan that wins the most of them.
    """

    memoryless = False
    any_dtype = True

    def __init__(self, actions: Sequence[int] | None = None, training_levels: int = 500) -> None:
        super().__init__()
        self._fits_itself = actions is None
        self._training_levels = check.integer("training_levels", training_levels, 1)
        self.actions = None if actions is None else tuple(map(checked_action, actions))

    def bind(self, env: Any) -> None:
        """Find the best list for this environment's training levels, unless it was given one."""
        super().bind(env)
        if self._fits_itself:
            self.actions = _best_plan(options_of(env), self._training_levels)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Actions, Any]:
        """The next action of the list. Pass back `state`, and mark where episodes start."""
        if self.actions is None:
            raise ValueError("this policy has no actions yet: call policy.bind(env) first")
        observations, single = self._as_batch(observation)
        steps = np.zeros(len(observations), np.int64) if state is None else state[0]
        if episode_start is not None:
            steps = np.where(episode_start, 0, steps)
        actions = np.array([*self.actions, Action.UP])[np.minimum(steps, len(self.actions))]
        return (actions.reshape(()) if single else actions), (steps + 1,)


def _best_plan(options: dict[str, Any], most_levels: int) -> tuple[int, ...]:
    fixed, first = options["levels"], options["start_level"]
    count = min(
        most_levels, options["num_levels"] or (len(fixed) - first if fixed else most_levels)
    )
    # It never looks, so the smallest observation will do.
    changes: dict[str, Any] = {"split": "train", "num_levels": count, "slip": 0.0}
    changes |= {"obs_type": "local", "view_radius": 0, "lookahead": 0}
    envs = CrossingVectorEnv(count, _parsed=Settings.parse(options | changes))
    numbers = {"level": first + np.arange(count)}
    envs.reset(options=numbers)
    plans = dict.fromkeys(solve(level).plan or () for level in envs.level)

    def wins(plan: Sequence[int]) -> int:
        envs.reset(options=numbers)
        playing, won = np.ones(count, np.bool_), 0
        upcoming = iter(plan)
        while playing.any():
            _, _, terminated, truncated, info = envs.step(np.full(count, next(upcoming, Action.UP)))
            won += int((info["is_success"] & playing).sum())
            playing &= ~(terminated | truncated)
        return won

    best = max(plans, key=wins)
    return tuple(map(int, best))
