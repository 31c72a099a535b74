"""`probe` and `assert_learns`."""

import os
from collections.abc import Iterable

from crossing_env._support import validation as check
from crossing_training._support.progress import progress as showing_progress
from crossing_training.learners.protocol import Learner, learner_name, load_learner
from crossing_training.probes.catalog import PROBES
from crossing_training.probes.results import PASS, ProbeReport
from crossing_training.probes.verdicts import Examiner

# Further runs add to a seed, and many libraries take none above 2**32.
_LARGEST_SEED = 2**31 - 1


def probe(
    learner: str | os.PathLike[str] | Learner,
    *,
    only: str | Iterable[str] | None = None,
    seeds: int | Iterable[int] = 0,
    steps_scale: float = 1.0,
    progress: bool = False,
) -> ProbeReport:
    """Train a learner on each probe, or on `only` these, and say what is wrong with it.

    The learner is a callable, `file.py:name`, `module:name` or a built-in name. It runs from each
    of the `seeds`, and `steps_scale` multiplies every budget. What it raises goes into the report.

    >>> probe("q-learning", only="timeouts").passed
    True
    """
    names = PROBES if only is None else [only] if isinstance(only, str) else list(only)
    check.known_keys("probe", names, PROBES)
    listed = seeds if isinstance(seeds, Iterable) else [seeds]
    seeds = list(dict.fromkeys(check.integer("a seed", seed, 0, _LARGEST_SEED) for seed in listed))
    if not names or not seeds:
        raise ValueError(f"{'seeds' if names else 'only'} must not be empty")
    steps_scale = check.number("steps_scale", steps_scale, 0.001, 1000)
    learn, asked = load_learner(learner), [name for name in PROBES if name in names]
    done = 0
    with showing_progress("Probes", len(asked), shown=progress) as advance:
        examiner = Examiner(learn, seeds, steps_scale, lambda note: advance(done, note))
        for name in asked:
            examiner.result(name)
            done += 1
    results = [examiner.results[name] for name in PROBES if name in examiner.results]
    kept = (result for result in results if result.name in asked or result.verdict != PASS)
    return ProbeReport(learner_name(learner), tuple(kept))


def assert_learns(
    learner: str | os.PathLike[str] | Learner,
    name: str,
    *,
    seeds: int | Iterable[int] = 0,
    steps_scale: float = 1.0,
) -> None:
    """Raise AssertionError, with the whole explanation, unless the learner passes this probe."""
    __tracebackhide__ = True  # pytest then shows the user's test, not this function.
    report = probe(learner, only=[name], seeds=seeds, steps_scale=steps_scale)
    if next(result for result in report.probes if result.name == name).verdict != PASS:
        raise AssertionError(str(report))
