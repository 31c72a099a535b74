"""What the suite found, and the forms that it can be written in."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import crossing_env
from crossing_env._support.writing import json_text
from crossing_training import migrations
from crossing_training.reports.files import figure_format, table_format, write_table
from crossing_training.reports.outputs import PathLike, write_output
from crossing_training.reports.tables import Table, plain_text
from crossing_training.suite.results import FORMAT, Run, published, task_settings
from crossing_training.suite.tasks import TASKS

if TYPE_CHECKING:
    from crossing_training.suite.findings import Findings


class SuiteReport:
    """A folder's runs, beside the published ones. `run_suite` makes it, and `print` shows it.

    Each writer takes a path, where `-` is standard output, and replaces a file only with
    `overwrite=True`.

    Args:
        runs: The runs, as a suite folder holds them.
        tasks: The names of tasks to show, besides those that have a run.
        split: The levels that the runs were scored on. Only `test` has published results.
        baseline: The name of the learner that the others are compared with.
        asked: The runs that `scores` and `failures` hold. None is all of them.
    """

    __setstate__ = migrations.upgrade

    def __init__(
        self,
        runs: Sequence[Run],
        tasks: Sequence[str],
        *,
        split: str = "test",
        baseline: str | None = None,
        asked: Sequence[Run] | None = None,
    ) -> None:
        self._asked = list(runs if asked is None else asked)
        self._split, self._baseline = split, baseline
        shown = {*tasks, *(run.task for run in runs)}
        self._runs, self._tasks = list(runs), [name for name in TASKS if name in shown]

    @property
    def scores(self) -> list[dict[str, Any]]:
        """A row for each finished run that was asked for, as in the JSON."""
        return [run.to_row() for run in self._asked if run.measured]

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The `learner`, `task`, `seed` and `error` of each run that was asked for, and failed."""
        return [run.to_row() for run in self._asked if not run.measured]

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as docs/suite.md describes it."""
        return {
            "format": FORMAT,
            "version": crossing_env.__version__,
            "split": self._split,
            "tasks": [
                {"task": name, "set": found.task_set, **task_settings(TASKS[name])}
                | {"references": found.references[name]}
                for found in self._sets
                for name in found.tasks
            ],
            "scores": [run.to_row() for run in self._runs if run.measured],
            "failures": [run.to_row() for run in self._runs if not run.measured],
            "published": [
                run.to_row()
                for run in published()["runs"]
                if run.task in self._tasks and run.split == self._split
            ],
            "learners": [
                {"set": found.task_set, **asdict(learner)}
                for found in self._sets
                for learner in found.learners
            ],
            "differences": [
                {"set": found.task_set, "learner": one.learner, "baseline": found.baseline.learner}
                | gaps
                for found in self._sets
                for one, gaps in found.differences
                if found.baseline
            ],
        }

    def write_table(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the learners' scores by task, as CSV, Markdown or LaTeX by the file's name."""
        from crossing_training.suite.tables import number_table, score_table

        if table_format(path) == "csv":
            write_table(number_table(self._sets), path, overwrite=overwrite)
        else:
            write_table(list(map(score_table, self._sets)), path, overwrite=overwrite)

    def write_json(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `to_dict` as JSON."""
        write_output(path, json_text(self.to_dict()), overwrite)

    def write_html(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one page that needs no network."""
        from crossing_training.suite.html import page

        write_output(path, page(self._sets), overwrite)

    def write_figure(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a figure for a paper, as PNG, PDF or SVG by the file's name."""
        from crossing_training.suite.plots import paper_figure

        write_output(path, paper_figure(self._sets, figure_format(path)), overwrite)

    def __str__(self) -> str:
        return plain_text(terminal_tables(self))

    @cached_property
    def _sets(self) -> list["Findings"]:
        from crossing_training.suite.findings import findings

        return findings(self._runs, self._tasks, self._split, self._baseline)


def terminal_tables(report: SuiteReport) -> Iterator[Table]:
    """For each set, a table for each task and then those over tasks."""
    from crossing_training.suite import tables

    for found in report._sets:
        yield from (tables.task_table(found, task) for task in found.tasks)
        yield from tables.summary_tables(found)
