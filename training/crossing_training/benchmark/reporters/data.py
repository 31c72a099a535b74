"""JSON and CSV, for other programs."""

import csv
import io

import numpy as np

from crossing_env._support.writing import json_text
from crossing_training._support.outputs import PathLike, opened, printable, write_output
from crossing_training.benchmark.results import Benchmark
from crossing_training.rollouts.episodes import OUTCOMES

_ARRAYS = {
    "level": "level",
    "par": "par",
    "outcome": "outcome",
    "steps": "steps",
    "return": "returns",
    "regret": "regret",
    "optimal_moves": "optimal_moves",
    "blunders": "blunders",
    "rejected_moves": "rejected_moves",
}
_ROWS_AT_ONCE = 50_000


def write_json(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write `benchmark.to_dict()`."""
    write_output(path, json_text(benchmark.to_dict()), overwrite)


def write_csv(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a row for each episode. `run` counts a method's seeds from 0."""
    with opened(path, overwrite) as file:
        file.write(_lines([("policy", "env", "privileged", "run", "episode", *_ARRAYS)]))
        for result in benchmark.results:
            names = (_as_text(result.policy), _as_text(result.env), int(result.privileged))
            for index, run in enumerate(result.runs):
                for start in range(0, len(run), _ROWS_AT_ONCE):
                    part = slice(start, start + _ROWS_AT_ONCE)
                    arrays = {name: getattr(run, field)[part] for name, field in _ARRAYS.items()}
                    if not result.exact_regret:
                        arrays["regret"] = np.full(len(arrays["regret"]), "")
                    arrays["outcome"] = np.array(OUTCOMES)[arrays["outcome"]]
                    rows = enumerate(
                        zip(*(one.tolist() for one in arrays.values()), strict=True), start
                    )
                    file.write(_lines([(*names, index, episode, *row) for episode, row in rows]))


def _lines(rows: list[tuple[object, ...]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _as_text(name: str) -> str:
    """A name that no spreadsheet will run as a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
