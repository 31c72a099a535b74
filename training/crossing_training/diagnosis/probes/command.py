"""The work of `crossing probe`. A learner runs in a child process, so it cannot spoil a report."""

import math
import pickle
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import MissingExtraError
from crossing_env._support.writing import json_text, replacing
from crossing_training.diagnosis.probes.catalog import PROBES
from crossing_training.diagnosis.probes.probing import Request
from crossing_training.diagnosis.probes.results import ProbeReport, ProbeResult
from crossing_training.learners.protocol import load_learner
from crossing_training.reports.files import table_format, write_table
from crossing_training.reports.outputs import check_outputs, printable, write_output, write_reports
from crossing_training.reports.progress import progress
from crossing_training.reports.tables import Table
from crossing_training.runs.jobs.launch import Launch, run_jobs

_STATE = "state.pickle"
_LOADING, _REFUSED, _DONE = "it loaded", "refused", "done"


def run_probes(
    learners: Sequence[str],
    request: Request,
    time_limit: float | None,
    json_file: str | None,
    table_file: str | None,
    overwrite: bool,
) -> bool:
    """Probe each learner, print and write the reports, and say whether they all passed."""
    names = [f"{name}:learn" if name.endswith(".py") else name for name in learners]
    if time_limit is not None:
        check.number("the time limit", time_limit, 0.001, math.inf)
    if table_file is not None:
        table_format(table_file)
    check_outputs(json_file, table_file, overwrite=overwrite, inputs=names)
    reports, interrupted = [], False
    for name, given in zip(names, learners, strict=True):
        results, stage, error = {}, _DONE, "It did not run: the command was interrupted."
        if not interrupted:
            results, stage, error, interrupted = _in_a_child(name, request, time_limit)
        if stage == _REFUSED and len(names) == 1:  # Among several, it must not stop the others.
            raise ValueError(error if name == given else f"{error} (a file is read as in {name})")
        reports.append(request.report(name, results, error))
    writers = {_write_json: json_file, _write_table: table_file}
    write_reports(writers, reports, lambda found: print(*found, sep="\n\n\n"), overwrite)
    if interrupted:
        raise KeyboardInterrupt
    return all(report.passed for report in reports)


def _in_a_child(name: str, request: Request, time_limit: float | None) -> tuple[Any, ...]:
    """Its results, the stage that it came to, any error, and whether Ctrl-C was pressed."""
    job = pickle.dumps(partial(_examine, name, request))
    launch, interrupted = Launch(time_limit=time_limit, quiet=False), False
    with tempfile.TemporaryDirectory(prefix="crossing-") as scratch:
        _save(folder := Path(scratch), {}, _LOADING)
        try:
            [(_, ending)] = run_jobs({folder: job}, launch, folder)
        except KeyboardInterrupt:
            ending, interrupted = "it was interrupted", True
        results, stage, error = pickle.loads((folder / _STATE).read_bytes())
    if stage not in (_REFUSED, _DONE):
        if sys.stderr.isatty():
            print(file=sys.stderr)  # The child's progress bar is still on this line.
        error = f"The learner did not finish: {ending or 'it exited'} while {stage}."
    return results, stage, error, interrupted


def _examine(name: str, request: Request, folder: Path) -> None:
    """The child's job. Before each run it saves what it has, as that run may be its last."""
    sys.stdout = sys.stderr  # Or what a learner prints would wait in a buffer.
    told = set[str]()
    try:
        learner = load_learner(name)
    except (ValueError, MissingExtraError) as refusal:
        _save(folder, {}, _REFUSED, str(refusal))
        return

    def keep(results: dict[str, ProbeResult], stage: str, error: str | None = None) -> None:
        _save(folder, results, stage, error)
        for probe in request.names:
            if probe in results and probe not in told:
                print(f"{printable(name)}  {probe}: {results[probe].verdict}", file=sys.stderr)
                told.add(probe)
        advance(len(told), stage)

    with progress("Probes", len(request.names)) as advance:
        results, error = request.examine(learner, lambda found, note: keep(found, f"on {note}"))
        keep(results, _DONE, error)


def _save(folder: Path, results: Any, stage: str, error: str | None = None) -> None:
    with replacing(folder / _STATE) as file:
        pickle.dump((results, stage, error), file)


def _write_json(reports: list[ProbeReport], path: str, *, overwrite: bool) -> None:
    plain = [report.to_dict() for report in reports]
    write_output(path, json_text(plain if len(plain) > 1 else plain[0]), overwrite)


def _write_table(reports: list[ProbeReport], path: str, *, overwrite: bool) -> None:
    verdicts = [{probe.name: probe.verdict for probe in report.probes} for report in reports]
    names = [name for name in PROBES if any(name in row for row in verdicts)]
    rows = [
        [
            report.learner,
            *(row.get(name, "") for name in names),
            " ".join(report.suspects),
            report.error or "",
        ]
        for report, row in zip(reports, verdicts, strict=True)
    ]
    table = Table("Probes", ["learner", *names, "suspects", "error"], rows)
    write_table(table, path, overwrite=overwrite)
