"""A recipe: every setting of a training run but its environment and seed."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from crossing_agents.algorithms import ALGORITHMS

from crossing_env._support import validation as check

Check = Callable[[str, Any], Any]

FRACTION: Check = partial(check.number, low=0, high=1)
_AMOUNT: Check = partial(check.number, low=0, high=1e6)


def whole_count(name: str, value: Any, low: int = 1, high: int = 10**12) -> int:
    """A whole number, which people also write as 1e6."""
    whole = isinstance(value, float) and value.is_integer()
    return check.integer(name, int(value) if whole else value, low, high)


LEVEL_REPLAY_SCORES = ("regret", "learnability", "value-loss")
FUNCTION = "function"
"""The algorithm of a recipe for a learner function, whose keywords are its hyperparameters."""

_COMMON: dict[str, Check] = {
    "level_replay": partial(check.choice, choices=LEVEL_REPLAY_SCORES),
    "learning_rate": FRACTION,
    "gamma": FRACTION,
}
_SHARED: dict[str, Check] = {**_COMMON, "final_learning_rate": FRACTION, "max_grad_norm": _AMOUNT}
_ACTOR_CRITIC: dict[str, Check] = {
    **_SHARED,
    "n_steps": partial(whole_count, high=10**6),
    "gae_lambda": FRACTION,
    "ent_coef": _AMOUNT,
    "vf_coef": _AMOUNT,
    "normalize_advantage": check.boolean,
}
_PPO: dict[str, Check] = {
    **_ACTOR_CRITIC,
    "batch_size": partial(whole_count, low=2),
    "n_epochs": whole_count,
    "clip_range": _AMOUNT,
    "clip_range_vf": _AMOUNT,
    "target_kl": _AMOUNT,
}
_FAMILIES: Mapping[str, Mapping[str, Check]] = {
    "ppo": _PPO,
    "a2c": {**_ACTOR_CRITIC, "use_rms_prop": check.boolean, "rms_prop_eps": _AMOUNT},
    "dqn": {
        **_SHARED,
        "buffer_size": whole_count,
        "learning_starts": partial(whole_count, low=0),
        "batch_size": whole_count,
        "tau": FRACTION,
        "train_freq": whole_count,
        "gradient_steps": partial(whole_count, low=-1),
        "n_steps": whole_count,
        "target_update_interval": whole_count,
        "exploration_fraction": partial(check.number, low=1e-9, high=1),
        "exploration_initial_eps": FRACTION,
        "exploration_final_eps": FRACTION,
    },
}
HYPERPARAMETERS: Mapping[str, Mapping[str, Check]] = {
    **{name: _FAMILIES[algorithm.family] for name, algorithm in ALGORITHMS.items()},
    "pqn": {
        **_COMMON,
        "rollout_steps": partial(whole_count, high=10**6),
        "minibatches": partial(whole_count, high=10**6),
        "adam_beta1": partial(check.number, low=0, high=0.999999),
        "adam_beta2": partial(check.number, low=0, high=0.999999),
        "weight_decay": _AMOUNT,
        "q_lambda": FRACTION,
        "exploration_fraction": FRACTION,
        "final_epsilon": FRACTION,
    },
    "q-learning": {"learning_rate": FRACTION, "gamma": FRACTION, "final_epsilon": FRACTION},
    FUNCTION: {"gamma": FRACTION},
}


def algorithm_name(value: Any) -> str:
    """`maskable-ppo` for `MaskablePPO` or `maskable_ppo`, and so on."""
    names = {spelling(name): name for name in HYPERPARAMETERS}
    return names.get(spelling(value)) or check.choice("algorithm", value, HYPERPARAMETERS)


def spelling(name: Any) -> str:
    """A name without the case, hyphens and underscores that people write differently."""
    return str(name).strip().lower().replace("_", "").replace("-", "")


@dataclass(frozen=True)
class Recipe:
    """A recipe's settings, checked."""

    algorithm: str
    steps: int
    n_envs: int
    validations: int = 20
    validation_episodes: int = 500
    threads: int = 1
    env: dict[str, Any] = field(default_factory=dict)
    network: dict[str, Any] = field(default_factory=dict)
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    curriculum: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        values = vars(self)
        values["algorithm"] = algorithm_name(self.algorithm)
        for name in ("steps", "n_envs", "validations"):
            values[name] = whole_count(name, values[name])
        values["validation_episodes"] = whole_count(
            "validation_episodes", self.validation_episodes, high=10**7
        )
        values["threads"] = whole_count("threads", self.threads, high=1024)
        for name in ("env", "network", "hyperparameters"):
            values[name] = dict(check.mapping(name, values[name]))
        checks = HYPERPARAMETERS[self.algorithm]
        if self.algorithm != FUNCTION:
            check.known_keys(f"{self.algorithm} hyperparameter", self.hyperparameters, checks)
        elif self.network or self.curriculum or self.n_envs > 1:
            raise ValueError("a learner function sets its own network, n_envs and curriculum")
        else:
            values["hyperparameters"] = _as_stored(self.hyperparameters)
        for name in self.hyperparameters.keys() & checks.keys():
            self.hyperparameters[name] = checks[name](name, self.hyperparameters[name])
        self._check_curriculum()

    @classmethod
    def from_mapping(cls, settings: Mapping[str, Any]) -> "Recipe":
        """A recipe from its TOML or JSON form."""
        check.known_keys("recipe key", check.mapping("a recipe", settings), RECIPE_KEYS)
        for name in ("algorithm", "steps", "n_envs"):
            if name not in settings:
                raise ValueError(f"the recipe has no {name}")
        return cls(**settings)

    def preset_at(self, steps: int) -> Any:
        """The curriculum's preset after this many steps, or None once it is over."""
        stages = (stage for stage in self.curriculum if steps < stage["until"] * self.steps)
        return next(stages, {}).get("preset")

    def _check_curriculum(self) -> None:
        if not isinstance(self.curriculum, list):
            raise ValueError("curriculum must be a list of stages, each written [[curriculum]]")
        begins = 0.0
        for stage in self.curriculum:
            check.known_keys("curriculum key", check.mapping("a stage", stage), ("preset", "until"))
            if len(stage) < 2:
                raise ValueError("each curriculum stage needs both preset and until")
            begins = check.number(
                "a stage's until, a fraction of steps,", stage["until"], begins, 1
            )


def _as_stored(keywords: dict[str, Any]) -> Any:
    """A function's keywords as they will be read back, so that a later call finds them equal."""
    try:
        check.shallow([[[keywords]]])  # This is how deep they lie in a run's files.
        return json.loads(json.dumps(keywords, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ValueError(f"settings must be plain values that JSON can hold: {error}") from None


RECIPE_KEYS = tuple(one.name for one in fields(Recipe))
