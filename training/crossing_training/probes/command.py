"""The work of `crossing probe`."""

from collections.abc import Sequence

from crossing_env._support.writing import json_text
from crossing_training._support.outputs import (
    check_outputs,
    standard_output_reserved,
    write_output,
    write_reports,
)
from crossing_training.probes.probing import probe
from crossing_training.probes.results import ProbeReport


def run_probes(
    learner: str,
    only: Sequence[str] | None,
    seeds: Sequence[int],
    steps_scale: float,
    json_file: str | None,
    overwrite: bool,
) -> bool:
    """Probe a learner, print and write the report, and say whether it passed."""
    check_outputs(json_file, overwrite=overwrite, inputs=learner)
    with standard_output_reserved(json_file):
        report = probe(learner, only=only, seeds=seeds, steps_scale=steps_scale, progress=True)
    write_reports({_write_json: json_file}, report, print, overwrite)
    return report.passed


def _write_json(report: ProbeReport, path: str, *, overwrite: bool) -> None:
    write_output(path, json_text(report.to_dict()), overwrite)
