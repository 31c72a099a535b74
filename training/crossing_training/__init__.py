"""Training and benchmarking for crossing-env, and its command line.

>>> from crossing_training import evaluate
>>> evaluate("oracle", "easy", episodes=100).results[0].figures["win_rate"]
1.0
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossing_training.benchmark.episodes import Episodes
    from crossing_training.benchmark.evaluation import evaluate
    from crossing_training.benchmark.results import Benchmark, Result
    from crossing_training.conformance import check_sb3
    from crossing_training.datasets.recording import record_dataset
    from crossing_training.runs.sweeps import sweep
    from crossing_training.runs.training import resume, train
    from crossing_training.vec_env_factory import make_vec_env

__all__ = [
    "Benchmark",
    "Episodes",
    "Result",
    "check_sb3",
    "evaluate",
    "make_vec_env",
    "record_dataset",
    "resume",
    "sweep",
    "train",
]

_EXPORTS = {
    "benchmark.episodes": ["Episodes"],
    "benchmark.evaluation": ["evaluate"],
    "benchmark.results": ["Benchmark", "Result"],
    "conformance": ["check_sb3"],
    "datasets.recording": ["record_dataset"],
    "runs.sweeps": ["sweep"],
    "runs.training": ["resume", "train"],
    "vec_env_factory": ["make_vec_env"],
}


def __getattr__(name: str) -> Any:
    # Even this helper waits, since crossing_env loads Gymnasium and `crossing --help` needs none.
    from crossing_env._lazy import lazy_exports

    return lazy_exports(__name__, _EXPORTS)(name)
