"""What a benchmark found. Reporters are given this."""

from dataclasses import dataclass, field
from typing import Any

from crossing_training.benchmark.tables import environment_tables, seed_tables
from crossing_training.reports.tables import Table, plain_text
from crossing_training.scoring.results import Result, results_json


@dataclass
class Benchmark:
    """Every result, in the order asked: environment by environment, policies before baselines.

    Attributes:
        results: One for each policy on each environment.
        seed: The seed of the slips and of the policies' own randomness.
        stochastic: Whether networks sampled their moves.
    """

    results: list[Result]
    seed: int = 0
    stochastic: bool = False
    comparisons: list[dict[str, Any]] = field(default_factory=list)
    """Paired differences between policies. Empty without the `report` extra."""
    across_seeds: dict[str, Any] | None = None
    """Normalised scores, where some method has several seeds."""

    @property
    def by_environment(self) -> list[list[Result]]:
        """The results, in one list for each environment."""
        tasks = dict.fromkeys(result.task for result in self.results)
        return [[result for result in self.results if result.task is task] for task in tasks]

    def failures(self, min_win_rate: float | None = None) -> list[str]:
        """A line for each policy that broke, and for each non-baseline below `min_win_rate`."""
        lines = []
        for result in self.results:
            subject, rate = f"{result.policy} on {result.env}", result.figures["win_rate"]
            if result.error is not None:
                lines.append(f"{subject} failed {result.error}")
            elif min_win_rate is not None and not result.baseline and rate < min_win_rate:
                lines.append(f"{subject} won {rate:.2%}, below the gate of {min_win_rate:.2%}")
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as docs/benchmarking.md describes it."""
        compared = {"comparisons": self.comparisons, "across_seeds": self.across_seeds}
        return results_json(self.results, self.seed, self.stochastic) | compared

    def __str__(self) -> str:
        return plain_text(tables_of(self, brief=True))


def tables_of(benchmark: Benchmark, *, brief: bool = False) -> list[Table]:
    """Every table that has rows. If `brief`, differences are from the first policy alone."""
    tables = []
    for results in benchmark.by_environment:
        tables += environment_tables(results, benchmark.comparisons, brief=brief)
    return tables + seed_tables(benchmark.results, benchmark.across_seeds)
