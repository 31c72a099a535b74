"""`probe` and `assert_learns`."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crossing_env._support import validation as check
from crossing_env.levels.state import NoEpisodeError, ResetNeededError
from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.probes.catalog import PROBES
from crossing_training.diagnosis.probes.results import NOT_RUN, ProbeReport, ProbeResult
from crossing_training.diagnosis.probes.verdicts import Examiner
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE
from crossing_training.learners.protocol import Learner, LearnerError, learner_name, load_learner
from crossing_training.reports.progress import progress as showing_progress

# Further runs add to a seed, and many libraries take none above 2**32.
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Request:
    """Which probes to run, and how."""

    names: list[str]
    seeds: list[int]
    steps_scale: float

    @classmethod
    def checked(
        cls, only: str | Iterable[str] | None, seeds: int | Iterable[int], steps_scale: float
    ) -> "Request":
        """From the arguments of `probe`. Raises ValueError for a bad one."""
        names = PROBES if only is None else [only] if isinstance(only, str) else list(only)
        check.known_keys("probe", names, PROBES)
        listed = seeds if isinstance(seeds, Iterable) else [seeds]
        seeds = [check.integer("a seed", seed, 0, _LARGEST_SEED) for seed in listed]
        if not names or not seeds:
            raise ValueError(f"{'seeds' if names else 'only'} must not be empty")
        scale = check.number("steps_scale", steps_scale, 0.001, 1000)
        return cls([name for name in PROBES if name in names], list(dict.fromkeys(seeds)), scale)

    def examine(
        self, learner: Learner, on_run: Callable[[dict[str, ProbeResult], str], None]
    ) -> tuple[dict[str, ProbeResult], str | None]:
        """The results, and any error that ended them. `on_run` hears of each run as it starts."""
        examiner: Examiner = Examiner(
            learner, self.seeds, self.steps_scale, lambda note: on_run(examiner.results, note)
        )
        try:
            for name in self.names:
                examiner.result(name)
        except LearnerError as error:
            cause, resets = error.__cause__, FAULTS["resets"]
            if isinstance(cause, ResetNeededError) and not isinstance(cause, NoEpisodeError):
                found = ProbeResult("resets", FAULT, resets.observed, True, causes=resets.causes)
                examiner.results["resets"] = found
            return examiner.results, str(error)
        return examiner.results, None

    def report(self, name: str, results: dict[str, ProbeResult], error: str | None) -> ProbeReport:
        """The report on these results. The first probe that lacks one carries the error."""
        results = dict(results)
        for missing in (one for one in self.names if one not in results):
            results[missing], error = ProbeResult(missing, INCONCLUSIVE, NOT_RUN, error=error), None
        failing = any(results[one].failed for one in self.names)
        ordered = (results[one] for one in ("resets", *PROBES) if one in results)
        kept = (one for one in ordered if one.name in self.names or (failing and one.failed))
        return ProbeReport(name, tuple(kept))


def probe(
    learner: str | os.PathLike[str] | Learner,
    *,
    only: str | Iterable[str] | None = None,
    seeds: int | Iterable[int] = 0,
    steps_scale: float = 1.0,
    progress: bool = False,
) -> ProbeReport:
    """Train a learner on each probe, in this process, and say what is wrong with it.

    >>> probe("q-learning", only="timeouts").passed
    True

    Args:
        learner: A function, `file.py:name`, `module:name` or a built-in name. See docs/probes.md.
        only: The names of the probes to run, from `PROBES`. None runs them all.
        seeds: The seeds from which each probe starts.
        steps_scale: What every budget is multiplied by.
        progress: Whether to show progress on standard error.

    Returns:
        The report. If the learner raises, the probes stop, and the report has the `error`.

    Raises:
        ValueError: If an argument is bad, or the learner cannot be loaded.
    """
    request, learn = Request.checked(only, seeds, steps_scale), load_learner(learner)
    with showing_progress("Probes", len(request.names), shown=progress) as advance:
        found = request.examine(learn, lambda results, note: advance(len(results), note))
    return request.report(learner_name(learner), *found)


def assert_learns(
    learner: str | os.PathLike[str] | Learner,
    name: str,
    *,
    seeds: int | Iterable[int] = 0,
    steps_scale: float = 1.0,
) -> None:
    """Run the probe `name`. `learner`, `seeds` and `steps_scale` are as for `probe`.

    Raises:
        AssertionError: With the whole explanation, unless the probe passes or is skipped.
    """
    __tracebackhide__ = True  # pytest then shows the user's test, not this function.
    report = probe(learner, only=[name], seeds=seeds, steps_scale=steps_scale)
    if not report.passed:
        raise AssertionError(str(report))
