"""The work of `crossing suite`."""

from typing import Any

from crossing_training.reports.files import figure_format, table_format
from crossing_training.reports.outputs import (
    check_outputs,
    standard_output_reserved,
    write_reports,
)
from crossing_training.reports.tables import print_tables
from crossing_training.suite.folder import SuiteFolder
from crossing_training.suite.report import SuiteReport, terminal_tables
from crossing_training.suite.running import run_suite


def run_and_report(
    learners: list[Any], out: str, files: dict[str, str | None], overwrite: bool, **options: Any
) -> bool:
    """Run the suite, and write these kinds of file. Returns False if a run of this call failed."""
    for kind, check_name in (("figure", figure_format), ("table", table_format)):
        if (name := files[kind]) is not None:
            check_name(name)
    outputs = [path for path in files.values() if path is not None]
    for path in outputs:
        SuiteFolder(out).check_report(path)
    try:
        check_outputs(*outputs, overwrite=overwrite, inputs=[learners, out])
    except ValueError as error:
        also = ", which also sets aside the runs of a learner that has changed"
        raise ValueError(f"{error}{also * ('overwrite=True' in str(error))}") from None
    with standard_output_reserved(*outputs):
        report = run_suite(learners, out, overwrite=overwrite, progress=True, **options)
    writers = {getattr(SuiteReport, f"write_{kind}"): path for kind, path in files.items()}
    write_reports(writers, report, lambda found: print_tables(terminal_tables(found)), overwrite)
    return not (learners and report.failures)
