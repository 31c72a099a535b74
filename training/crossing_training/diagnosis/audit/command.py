"""The work of `crossing audit`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crossing_env._support.writing import json_text
from crossing_training.diagnosis.audit.report import AuditReport
from crossing_training.diagnosis.audit.running import audit
from crossing_training.reports.outputs import check_outputs, write_output, write_reports


def run_audit(
    command: Sequence[str], json_file: str | None, overwrite: bool, **options: Any
) -> bool:
    """Audit a command, print and write the report, and say whether it passed."""
    check_outputs(json_file, overwrite=overwrite, inputs=list(command))
    report = audit(command, progress=True, **options)
    seconds = {**report.cpu_seconds, "audit": round(time.process_time(), 2)}  # With its start-up.
    report = replace(report, cpu_seconds=seconds)
    write_reports({_write_json: json_file}, report, print, overwrite)
    if report.interrupted:
        raise KeyboardInterrupt
    return report.passed


def _write_json(report: AuditReport, path: str, *, overwrite: bool) -> None:
    write_output(path, json_text(report.to_dict()), overwrite)
