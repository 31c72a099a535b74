"""How one policy did on one task, and the JSON that benchmarks and runs keep it in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crossing_agents.policy import Policy, marked

import crossing_env
from crossing_training.reports.estimates import ENOUGH_SEEDS
from crossing_training.scoring.episodes import Episodes
from crossing_training.scoring.metrics import metrics_of
from crossing_training.scoring.rollout import observation_of, overruled_options, play
from crossing_training.scoring.task import AnyTask

FORMAT = 1


@dataclass
class Result:
    """One policy on one environment.

    Attributes:
        policy: The policy's name.
        baseline: Whether it was given as a baseline, which no gate applies to.
        trained: Whether it says what it was trained on.
        error: Why it failed, if it did.
        exact: Its true chances of each outcome, where `exact` was asked for.
        diagnostics: Its generalisation gap and value errors, where `diagnose` was asked for.
    """

    policy: str
    task: AnyTask
    """Private. `to_dict` gives what was played."""
    observation: dict[str, Any]
    """The observation options that it played with."""
    baseline: bool = False
    privileged: bool = False
    """Whether it read more than its observation."""
    trained: bool = False
    runs: list[Episodes] = field(default_factory=list)
    """The finished episodes of each training seed. Empty if the policy failed."""
    error: str | None = None
    exact: dict[str, float] | None = None
    diagnostics: dict[str, Any] | None = None
    curves: list[list[tuple[int, float]]] = field(default_factory=list)
    """For each run folder, (steps, validation win rate) through its training."""

    wrapped: bool = False
    """Whether it played inside a wrapper."""
    trained_on_split: bool = False
    """Whether it is known to have trained on the held-out split that it played."""
    exact_regret: bool = True
    """False on a `GameEnv`, and inside a Gymnasium wrapper. Its regrets are then NaN."""

    @property
    def env(self) -> str:
        """The environment's id, or the name of the user's levels."""
        return self.task.name

    @property
    def label(self) -> str:
        """The policy's name, marked if it is privileged, wrapped or trained on these levels."""
        return marked(self.policy, self.privileged, *self.marks)

    @property
    def marks(self) -> list[str]:
        """What sets this result apart from plain play on unseen levels."""
        overruled = overruled_options(self.observation, self.task)
        marks = {
            f"ignores {' and '.join(overruled)}": bool(overruled),
            "wrapped": self.wrapped,
            "no exact regret": self.task.has_answer_key and not self.exact_regret,
            f"trained on {self.task.split}": self.trained_on_split,
        }
        return [mark for mark, holds in marks.items() if holds]

    @property
    def provisional(self) -> bool:
        """Whether this is a trained method with fewer than 10 seeds."""
        return (self.trained or len(self.runs) > 1) and len(self.runs) < ENOUGH_SEEDS

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Rates, means and intervals, by their names in the JSON."""
        return metrics_of(self.runs, self.task.has_answer_key)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in the JSON."""
        return {
            "policy": self.policy,
            "env": self.env,
            "episodes": self.task.episodes,
            **self.figures,
            "seeds": len(self.runs),
            "provisional": self.provisional,
            "baseline": self.baseline,
            "privileged": self.privileged,
            "wrapped": self.wrapped,
            "trained_on_split": self.trained_on_split,
            "exact_regret": self.exact_regret,
            "observation": self.observation,
            **self.task.to_dict(),
            "exact": self.exact,
            "diagnostics": self.diagnostics,
            "error": self.error,
        }


def results_json(results: Sequence[Result], seed: int, stochastic: bool = False) -> dict[str, Any]:
    """The JSON of docs/benchmarking.md, without comparisons between the results."""
    return {
        "format": FORMAT,
        "version": crossing_env.__version__,
        "seed": seed,
        "stochastic": stochastic,
        "results": [result.to_dict() for result in results],
        "comparisons": [],
        "across_seeds": None,
    }


def closing_test(
    policy: Policy,
    name: str,
    task: AnyTask,
    *,
    trained_on_split: bool = False,
    engine: str = "compiled",
) -> dict[str, Any]:
    """Play a trained policy greedily on a task, and give the JSON of a run's `result.json`."""
    result = Result(name, task, observation_of(policy, task), trained=True)
    result.privileged, result.trained_on_split = policy.privileged, trained_on_split
    result.exact_regret = task.has_answer_key
    result.runs.append(play(policy, task, engine=engine))
    return results_json([result], task.seed)
