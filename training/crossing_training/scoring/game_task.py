"""A task on a user's own `GameEnv`, which has seeded episodes in place of levels."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from crossing_agents import BlindPolicy, Policy
from crossing_agents.names import imported
from crossing_agents.policy import observation_part, options_of
from crossing_agents.scripted import PrivilegedPolicy
from numpy.typing import NDArray

from crossing_env import GameEnv
from crossing_env._support import validation as check
from crossing_env.generation.presets import SPLITS
from crossing_env.views.themes import resolve_theme
from crossing_training.scoring.environments import merge_options, portable
from crossing_training.scoring.episodes import MOST_EPISODES, Integers


class GameTask:
    """Level i is the game that one seed gives, and each split has seeds of its own.

    The options `split`, `start_level` and `theme` are the task's, and the rest go to the game.
    """

    has_answer_key = False
    preset = "medium"
    """Whose pretrained agent plays it."""

    def __init__(
        self,
        env_id: str,
        options: Mapping[str, Any] | None = None,
        *,
        episodes: int = 1000,
        split: str | None = None,
        seed: int = 0,
    ) -> None:
        self.name = self.env_id = env_id
        self.episodes = self.level_count = check.integer("episodes", episodes, 1, MOST_EPISODES)
        self.seed = check.integer("seed", seed, 0)
        self.given = merge_options(options, split=split)
        self.split = check.choice("split", self.given.pop("split", "test"), SPLITS)
        self.theme = resolve_theme(self.given.pop("theme", "color"))
        self._first = check.integer("start_level", self.given.pop("start_level", 0), 0, 2**62)
        entropy = np.random.SeedSequence([self.seed, SPLITS.index(self.split)])
        self._first_seed = entropy.generate_state(1, np.uint64)[0]
        self._options: dict[str, Any] = {}
        self._options = options_of(self.environment({}))

    def observation_for(self, policy: Policy) -> dict[str, Any]:
        """The observation options that a policy plays with. Raises ValueError if it cannot."""
        if isinstance(policy, PrivilegedPolicy | BlindPolicy):
            raise ValueError(
                "it needs the answer key or the levels, and a GameEnv has neither: "
                "choose a policy that plays from its observation"
            )
        if policy.observation_options and "obs_type" not in self._options:
            raise ValueError(
                f"it needs the observation {dict(policy.observation_options)}, "
                "and this game's `observe` gives another"
            )
        observation = observation_part(options_of(self.environment(policy.observation_options)))
        # A forecast would show this policy the random draws that the game's author has hidden.
        if observation.get("lookahead") and not self._options["lookahead"]:
            raise ValueError(
                "it needs a forecast, and this game has none (lookahead=0). "
                f"To show it one all the same, pass the option lookahead={observation['lookahead']}"
            )
        return observation

    def environment(self, observation: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
        """A new environment with these observation options."""
        module, _, name = self.env_id.rpartition(":")
        if module:
            imported(f"{module}:__name__")
        # A user's entry point may take no keywords, so it is given only what differs.
        changes = {key: part for key, part in observation.items() if self._options.get(key) != part}
        try:
            env = gymnasium.make(name, disable_env_checker=True, **self.given | changes)
        except (gymnasium.error.Error, TypeError) as error:
            cause = str(error).partition(" was raised from the environment creator")[0]
            raise ValueError(f"cannot make {self.env_id}: {cause}") from error
        if not isinstance(env.unwrapped, GameEnv):
            raise ValueError(
                f"{self.env_id} is a {type(env.unwrapped).__name__}, and only a registered "
                "crossing_env.GameEnv can be played here"
            )
        if env.observation_space.shape is None:
            raise ValueError(
                f"{self.env_id} observes a {type(env.observation_space).__name__}, and policies "
                "take arrays: have `observe` return one, as gymnasium.spaces.flatten does"
            )
        return env

    def numbers(self, episodes: Integers) -> Integers:
        """The level number of each of these episodes."""
        return self._first + episodes

    def seeds(self, episodes: Integers) -> NDArray[np.uint64]:
        """The seed that each of these episodes is reset with."""
        return np.asarray(self.numbers(episodes).astype(np.uint64) + self._first_seed)

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """The first game's (rows, width)."""
        env: Any = self.environment({}).unwrapped
        env.reset(seed=int(self.seeds(np.arange(1))[0]))
        return [env.scene().level.state_shape[1:]]

    @property
    def title(self) -> str:
        """The environment, and what is played on it."""
        options = (f", {name} {value}" for name, value in self.given.items())
        return f"{self.name}: {self.episodes:,} {self.split} episodes{''.join(options)}"

    def to_dict(self) -> dict[str, Any]:
        """What was played, as in a result's JSON."""
        played = {"split": self.split, "first_level": self._first, "levels": self.level_count}
        return played | {"settings": portable(self.given)}
