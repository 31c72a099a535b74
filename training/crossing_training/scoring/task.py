"""What a benchmark asks of every policy: which levels, under which settings."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from crossing_agents.policy import Policy, observation_part
from numpy.typing import NDArray

from crossing_env import CrossingEnv, Level
from crossing_env._support import validation as check
from crossing_env.levels.files import level_sources
from crossing_env.registration import id_options
from crossing_env.rewards import STEPS_PER_ROW, Rewards
from crossing_env.settings import Dynamics, Settings
from crossing_env.views.themes import Theme
from crossing_training import migrations
from crossing_training.scoring.environments import (
    full_options,
    is_own_id,
    merge_options,
    named_environment,
    played_preset,
    portable,
    without_observation,
)
from crossing_training.scoring.episodes import MOST_EPISODES, Floats, Integers
from crossing_training.scoring.game_task import GameTask


class Task:
    """Episode i plays level start_level + i, cycling a fixed list or a range of `num_levels`.

    With `even`, the episodes are rounded up so that every level of a list counts equally. A longer
    range of generated levels is not played whole, since its first levels are a fair sample.
    """

    has_answer_key = True

    def __init__(
        self,
        env: str | os.PathLike[str] | Level,
        options: Mapping[str, Any] | None = None,
        *,
        episodes: int = 1000,
        split: str | None = None,
        seed: int = 0,
        even: bool = False,
    ) -> None:
        self.env_id, given = named_environment(env, options)
        self.episodes = check.integer("episodes", episodes, 1, MOST_EPISODES)
        self.seed = check.integer("seed", seed, 0)
        self.given = {"split": "test", **merge_options(given, split=split)}
        """The options as the user gave them, with the split and its range of levels."""
        if self.given["split"] != "train" and "num_levels" in id_options(self.env_id):
            self.given.setdefault("num_levels", None)  # An id limits only its training levels.
        game = without_observation(full_options(self.env_id, self.given))
        self.settings = Settings.parse(game)
        playlist = self.settings.playlist
        self.name = self.env_id
        if (levels := self.given.get("levels")) is not None:
            is_path = isinstance(levels, str | os.PathLike) and "\n" not in os.fspath(levels)
            self.name = os.fspath(levels) if is_path else "own levels"
        self.split = None if playlist.fixed_levels else playlist.split
        """None for a fixed list, which is the same in every split."""
        if even and (playlist.fixed_levels or playlist.count < self.episodes):
            self.episodes += -self.episodes % playlist.count
        self.level_count = min(playlist.count, self.episodes)
        self._first_seed = np.random.SeedSequence(self.seed).generate_state(1, np.uint64)[0]
        self._exact_bests: dict[int, float] = {}

    __setstate__ = migrations.upgrade

    def settings_for(self, observation: Mapping[str, Any]) -> Settings:
        """The settings for a policy that declares these observation options."""
        return self.settings.with_observation(full_options(self.env_id, self.given, observation))

    def observation_for(self, policy: Policy) -> dict[str, Any]:
        """The observation options that a policy plays with. Raises ValueError if it cannot."""
        return observation_part(self.settings_for(policy.observation_options).encoder.options)

    def environment(self, observation: Mapping[str, Any], engine: str = "model") -> CrossingEnv:
        """A new single environment with these observation options."""
        return CrossingEnv(_parsed=replace(self.settings_for(observation), engine=engine))

    @property
    def preset(self) -> str:
        """Whose pretrained agent plays it."""
        return played_preset(self.env_id, self.given)

    @property
    def theme(self) -> Theme:
        """What it is drawn in."""
        return self.settings.theme

    @property
    def shapes(self) -> Collection[tuple[int, int]]:
        """The (rows, width) of its boards."""
        return self.settings.playlist.source.shapes

    @property
    def title(self) -> str:
        """The environment, and which of its levels are played."""
        playlist, count = self.settings.playlist, self.level_count
        parts = [f"{count:,} {self.split or 'fixed'} {'level' if count == 1 else 'levels'}"]
        if self.split is None and count < playlist.count:
            parts[0] += f" of {playlist.count:,}"
        if playlist.start_level:
            parts[0] += f" from {playlist.start_level}"
        if self.episodes != count:
            parts.append(f"{self.episodes:,} episodes")
        changed = filter(self.given.get, self.settings.dynamics.as_keywords())
        parts += [f"{name} {self.given[name]}" for name in changed]
        preset = f" with preset {self.given['preset']}" if self.given.get("preset") else ""
        return f"{self.name}{preset}: {', '.join(parts)}"

    def to_dict(self) -> dict[str, Any]:
        """What was played, as in a result's JSON."""
        options = self.settings.as_keywords()
        settings = {"preset": options["preset"], **self.settings.dynamics.as_keywords()}
        played = {"split": self.split, "first_level": options["start_level"]}
        return played | {"levels": self.level_count, "settings": portable(settings)}

    def numbers(self, episodes: Integers) -> Integers:
        """The level number of each of these episodes."""
        return self.settings.playlist.start_level + episodes % self.level_count

    def seeds(self, episodes: Integers) -> NDArray[np.uint64]:
        """Each episode's own seed, so that its slips depend on neither batch size nor policy."""
        return np.asarray(episodes.astype(np.uint64) + self._first_seed)

    def level(self, number: int) -> Level:
        """The level with this number."""
        return self.settings.playlist.source.solved(number)[0]

    def check_scorable(self) -> None:
        """Refuse, before any play, a level whose best return is too much work to find."""
        self.settings.warn_of_unwinnable_levels()
        first, levels = self.settings.playlist.start_level, self.given.get("levels")
        scored = replace(self.settings, dynamics=self._regret_dynamics)
        if found := scored.hard_to_solve(range(first, first + self.level_count)):
            number, cause = found
            source = None if levels is None else level_sources(levels)[number]
            is_file = isinstance(source, str | os.PathLike)
            name = source if is_file else f"level {number} of {self.name}"
            raise ValueError(f"{name} has no exact regret: {cause}")

    @property
    def _regret_dynamics(self) -> Dynamics:
        return replace(self.settings.dynamics, rewards=Rewards())

    def goal_rows(self, numbers: Integers) -> Integers:
        """Each level's goal row."""
        return self._goal_rows[numbers if self.split is None else np.zeros_like(numbers)]

    def best_returns(self, numbers: Integers, pars: Integers) -> Floats:
        """The best expected return on each level within the step limit, under default rewards."""
        goal_rows = self.goal_rows(numbers)
        best: Floats = Rewards().total(goal_rows, pars, goal_rows, won=True)
        # Within the usual limit a win beats every other ending, so the shortest win is best.
        limit = np.minimum(STEPS_PER_ROW * goal_rows, self.settings.longest_episode)
        unsure = (pars < 0) | (pars > limit) | (self.settings.dynamics.slip > 0)
        if unsure.any():
            distinct, places = np.unique(numbers[unsure], return_inverse=True)
            best[unsure] = np.array([self._exact_best(int(number)) for number in distinct])[places]
        return best

    @cached_property
    def _goal_rows(self) -> Integers:
        levels = self.settings.playlist.fixed_levels or [self.level(0)]
        return np.array([level.goal_row for level in levels])

    def _exact_best(self, number: int) -> float:
        if number not in self._exact_bests:
            level, par = self.settings.playlist.source.solved(number)
            limit = self.settings.dynamics.step_limit(level.goal_row)
            self._exact_bests[number] = self._regret_dynamics.best_return(level, par, limit)
        return self._exact_bests[number]


AnyTask = Task | GameTask


def make_task(
    env: Any, options: Mapping[str, Any] | None = None, *, even: bool = False, **how: Any
) -> AnyTask:
    """The task for any environment that a command may name. The arguments are as for `Task`."""
    return GameTask(env, options, **how) if is_own_id(env) else Task(env, options, even=even, **how)
