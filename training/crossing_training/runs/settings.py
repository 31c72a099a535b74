"""Everything that decides a run, in the form that `run.json` stores."""

import platform
import reprlib
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from crossing_agents.blueprints import checked_network

from crossing_env._support import validation as check
from crossing_env.registration import resolve_id, short_name
from crossing_env.settings import ENGINES, Settings
from crossing_training.learners.recipes import Recipe
from crossing_training.scoring.environments import full_options, portable
from crossing_training.scoring.task import Task

FORMAT = 1
OWN_LEVELS = "levels"
TEST_EPISODES = 1000
_MOST_LEVELS_WITH_TABLES = 1000
_PACKAGES = (
    *("crossing-env", "gymnasium", "numba", "numpy"),
    *("sb3-contrib", "stable-baselines3", "torch"),
)


@dataclass(frozen=True)
class RunSettings:
    """An environment id, a seed, an engine and a recipe."""

    env_id: str
    seed: int
    engine: str
    recipe: Recipe

    def __post_init__(self) -> None:
        vars(self).update(env_id=resolve_id(self.env_id), seed=check.integer("seed", self.seed, 0))
        check.choice("engine", self.engine, ENGINES)
        vars(self.recipe)["env"] = portable(self.recipe.env)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RunSettings":
        """The settings that `to_json` wrote."""
        recipe = Recipe.from_mapping(stored["recipe"])
        return cls(stored["env"], stored["seed"], stored["engine"], recipe)

    def to_json(self) -> dict[str, Any]:
        """The settings, with the versions of what they are run on."""
        versions = {"python": platform.python_version()}
        return {
            "format": FORMAT,
            "env": self.env_id,
            "seed": self.seed,
            "engine": self.engine,
            "recipe": asdict(self.recipe),
            "versions": versions | {name: version(name) for name in _PACKAGES},
        }

    @property
    def env_options(self) -> dict[str, Any]:
        """The constructor's keywords for the training environment."""
        return full_options(self.env_id, self.recipe.env)

    def training_settings(self) -> Settings:
        """The training environment. It reports regret wherever that costs little or is needed."""
        parsed = Settings.parse(self.env_options)
        playlist, replay = parsed.playlist, self.recipe.hyperparameters.get("level_replay")
        # With slip each new level takes a table, which would slow training by half.
        cheap = not parsed.dynamics.slip or playlist.count <= _MOST_LEVELS_WITH_TABLES
        numbers = range(playlist.start_level, playlist.start_level + playlist.count)
        if replay == "regret" or (cheap and not parsed.hard_to_solve(numbers)):
            return Settings.parse({"report_regret": True, **self.env_options})
        return parsed

    @property
    def subject(self) -> str:
        """What it trains on, as a folder's name: `medium`, or `levels` for the user's own."""
        return OWN_LEVELS if "levels" in self.recipe.env else short_name(self.env_id)

    def check_network(self) -> None:
        """Refuse a network that does not suit the observation, or is past the limit of size."""
        encoder = Settings.parse(self.env_options).encoder
        checked_network(self.recipe.algorithm, self.recipe.network, encoder.obs_type, encoder.shape)

    def differences(self, other: "RunSettings") -> list[str]:
        """`name=value` for each setting, but the seed and the engine, that the other lacks."""
        own, others = self._flattened(), other._flattened()
        names = [name for name in own | others if own.get(name) != others.get(name)]
        return [f"{name}={reprlib.repr(own.get(name))}" for name in names]

    def _flattened(self) -> dict[str, Any]:
        recipe = self.recipe
        whole = {"id": self.env_id, "algorithm": recipe.algorithm, "steps": recipe.steps}
        whole |= {"n_envs": recipe.n_envs, "curriculum": recipe.curriculum}
        return whole | recipe.env | recipe.network | recipe.hyperparameters

    def seeds(self, times_resumed: int) -> tuple[int, int]:
        """SB3's seed and the environment's, hashed so that neighbouring runs share no levels."""
        words = np.random.SeedSequence([self.seed, times_resumed]).generate_state(2, np.uint64)
        return int(words[0] >> np.uint64(32)), int(words[1])

    def validation_game(self) -> dict[str, Any]:
        """What its validation regret is measured on. Only runs that agree in this compare."""
        options = self.held_out("validation", 1).settings.as_keywords()
        return options | {"rewards": None, "episodes": self.recipe.validation_episodes}

    def held_out(self, split: str, episodes: int) -> Task:
        """The first levels of another split, under the run's own preset, slip and step limit."""
        options = dict(self.recipe.env)
        # A `state` policy knows one level only, and a fixed list is the same in every split.
        probe = Task(self.env_id, options, episodes=1)
        if self.env_options.get("obs_type") == "state":
            options.setdefault("split", "train")
        elif probe.split is not None:
            for name in ("split", "start_level", "num_levels"):
                options.pop(name, None)
        return Task(self.env_id, {"split": split, **options}, episodes=episodes)
