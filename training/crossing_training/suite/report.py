"""What the suite found, and the forms that it can be written in."""

import io
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any

import crossing_env
from crossing_env._support.writing import json_text
from crossing_training._support.console import print_grid
from crossing_training._support.outputs import PathLike, write_output
from crossing_training.benchmark.reporters.pages import figure_format
from crossing_training.suite.results import FORMAT, Run, published, task_settings
from crossing_training.suite.tasks import TASKS

if TYPE_CHECKING:
    from crossing_training.suite.findings import Findings


class SuiteReport:
    """A folder's runs, beside the published ones. `run_suite` makes it, and `print` shows it.

    Each writer takes a path, where `-` is standard output, and replaces a file only with
    `overwrite=True`.
    """

    def __init__(self, runs: Sequence[Run], tasks: Sequence[str]) -> None:
        shown = {*tasks, *(run.task for run in runs)}
        self._runs, self._tasks = list(runs), [name for name in TASKS if name in shown]

    @property
    def scores(self) -> list[dict[str, Any]]:
        """A row for each finished run, as in the JSON. The published runs are not among them."""
        return [run.to_row() for run in self._runs if run.measured]

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The `learner`, `task`, `seed` and `error` of each run that failed."""
        return [run.to_row() for run in self._runs if not run.measured]

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as docs/suite.md describes it."""
        found = self._findings
        return {
            "format": FORMAT,
            "version": crossing_env.__version__,
            "tasks": [
                {"task": name, **task_settings(TASKS[name]), "references": found.references[name]}
                for name in self._tasks
            ],
            "scores": self.scores,
            "failures": self.failures,
            "published": [run.to_row() for run in published()["runs"] if run.task in self._tasks],
            "learners": [asdict(learner) for learner in found.learners],
        }

    def write_json(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `to_dict` as JSON."""
        write_output(path, json_text(self.to_dict()), overwrite)

    def write_html(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one page that needs no network."""
        from crossing_training.suite.html import page

        write_output(path, page(self._findings), overwrite)

    def write_figure(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a figure for a paper, as PNG, PDF or SVG by the file's name."""
        from crossing_training.suite.plots import paper_figure

        write_output(path, paper_figure(self._findings, figure_format(path)), overwrite)

    def __str__(self) -> str:
        text = io.StringIO()
        print_report(self, text)
        return text.getvalue().rstrip()

    @cached_property
    def _findings(self) -> "Findings":
        from crossing_training.suite.findings import findings

        return findings(self._runs, self._tasks)


def print_report(report: SuiteReport, file: IO[str] | None = None) -> None:
    """Print the tables, to standard output unless `file` is given."""
    from crossing_training.suite.tables import terminal_tables

    for table in terminal_tables(report._findings):
        print_grid(table.title, table.headings, table.rows, table.notes, file=file)
