"""Everything that decides a run, in the form that `run.json` stores."""

import platform
import reprlib
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import distributions
from typing import Any

import numpy as np

from crossing_env._support import validation as check
from crossing_env.registration import id_options, resolve_id
from crossing_env.settings import ENGINES
from crossing_training.learners.environment import TrainingEnv, folder_name, is_own_game
from crossing_training.learners.recipes import Recipe
from crossing_training.learners.recipes.recipe import FUNCTION
from crossing_training.runs.learner import RunLearner, disagreements
from crossing_training.scoring.environments import portable, without_observation
from crossing_training.scoring.task import AnyTask, Task, make_task

FORMAT = 1
OWN_LEVELS = "levels"
TEST_EPISODES = 1000
_PACKAGES = (
    *("crossing-env", "gymnasium", "numba", "numpy"),
    *("sb3-contrib", "stable-baselines3", "torch"),
)


@dataclass(frozen=True)
class RunSettings:
    """An environment id, a seed, an engine, a recipe and a learner."""

    env_id: str
    seed: int
    engine: str
    recipe: Recipe
    learner: RunLearner

    def __post_init__(self) -> None:
        env_id = self.env_id if is_own_game(self.env_id) else resolve_id(self.env_id)
        vars(self).update(env_id=env_id, seed=check.integer("seed", self.seed, 0))
        check.choice("engine", self.engine, ENGINES)
        vars(self.recipe)["env"] = options = portable(self.recipe.env)
        if not (self.is_function or is_own_game(env_id)):
            # The built-in learners are fastest on int8, and runs that stored no dtype had it.
            options.setdefault("dtype", id_options(env_id).get("dtype", "int8"))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RunSettings":
        """The settings that `to_json` wrote."""
        recipe = Recipe.from_mapping(stored["recipe"])
        built_in = {"name": recipe.algorithm, "source": recipe.algorithm, "version": 1}
        identity = dict(stored.get("learner", built_in))
        learner = RunLearner(str(identity.pop("name")), identity)
        return cls(stored["env"], stored["seed"], stored["engine"], recipe, learner)

    def to_json(self) -> dict[str, Any]:
        """The settings, with the versions of what they are run on."""
        versions = {name: found.version for name in _PACKAGES for found in distributions(name=name)}
        return {
            "format": FORMAT,
            "env": self.env_id,
            "seed": self.seed,
            "engine": self.engine,
            "recipe": asdict(self.recipe),
            "observation": self.env.observation,
            "learner": {"name": self.learner.name, **self.learner.identity},
            "versions": {"python": platform.python_version(), **versions},
        }

    @cached_property
    def env(self) -> TrainingEnv:
        """What it trains on."""
        return TrainingEnv(self.env_id, self.recipe.env, self.engine)

    @property
    def is_function(self) -> bool:
        """Whether its learner is a function, which follows no recipe of ours and cannot resume."""
        return self.recipe.algorithm == FUNCTION

    @property
    def keywords(self) -> dict[str, Any]:
        """The keyword arguments of a learner function."""
        return {
            name: value for name, value in self.recipe.hyperparameters.items() if name != "gamma"
        }

    @property
    def subject(self) -> str:
        """What it trains on, as a folder's name: `medium`, or `levels` for the user's own."""
        return OWN_LEVELS if "levels" in self.recipe.env else folder_name(self.env_id)

    def differences(self, other: "RunSettings") -> list[str]:
        """`name=value` for each setting, but the seed and the engine, that the other lacks."""
        own, others = self.flattened(), other.flattened()
        unlike = {name: own.get(name) for name in own | others if own.get(name) != others.get(name)}
        unlike |= disagreements(self.learner.identity, other.learner.identity)
        return [f"{name}={reprlib.repr(value)}" for name, value in unlike.items()]

    def flattened(self) -> dict[str, Any]:
        """The settings that decide what is learned, by their bare names."""
        recipe = self.recipe
        whole = {"id": self.env_id, "algorithm": recipe.algorithm, "steps": recipe.steps}
        whole |= {"n_envs": recipe.n_envs, "curriculum": recipe.curriculum}
        settings = whole | recipe.env | recipe.network
        # A function's keyword may have the name of one of the others.
        return settings | {
            f"hyperparameters.{name}" if name in settings else name: value
            for name, value in recipe.hyperparameters.items()
        }

    def seeds(self, times_resumed: int) -> tuple[int, int]:
        """The network's seed and the environment's, hashed so that no two runs share levels."""
        words = np.random.SeedSequence([self.seed, times_resumed]).generate_state(2, np.uint64)
        return int(words[0] >> np.uint64(32)), int(words[1])

    def validation_game(self) -> dict[str, Any]:
        """What it is validated on. Only runs that agree in this compare."""
        episodes = {"episodes": self.recipe.validation_episodes}
        if not isinstance(task := self.held_out("validation", 1), Task):
            return without_observation(self.recipe.env) | episodes
        return task.settings.as_keywords() | {"rewards": None} | episodes

    def held_out(self, split: str, episodes: int) -> AnyTask:
        """The first levels of another split, under the run's own preset, slip and step limit."""
        options, parsed = dict(self.recipe.env), self.env.settings
        # A `state` policy knows one level only, and a fixed list is the same in every split.
        if parsed and parsed.encoder.numbered_level:
            options.setdefault("split", "train")
        elif parsed and not parsed.playlist.fixed_levels:
            for name in ("split", "start_level", "num_levels"):
                options.pop(name, None)
        split = options.pop("split", split)
        return make_task(self.env_id, options, episodes=episodes, split=split, even=True)
