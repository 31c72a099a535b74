"""The `crossing` command. It only parses arguments, and loads each command's work when it runs."""

import atexit
import gc
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NoReturn

import typer

from crossing_training.cli import audit, bench, dataset, inspect, look, probe, suite, train

MISTAKE, FAILURE, INTERRUPTED = 2, 1, 130

app = typer.Typer(
    name="crossing",
    help="Train, benchmark and play a road-crossing game with an exact answer key.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# What follows the program is the script's own, even without a `--`.
app.command(context_settings={"allow_interspersed_args": False})(audit.audit)
for _command in (
    *(train.train, bench.bench, train.sweep, probe.probe, suite.suite, look.watch, look.play),
    *(inspect.solve, dataset.dataset, inspect.check, inspect.speed),
):
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit: 2 for a user's mistake, and 1 for a failed check, gate or learner."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if hasattr(sys.stdout, "reconfigure"):  # A name that the terminal cannot show is no error.
        sys.stdout.reconfigure(errors="backslashreplace")
    # These networks are small: more threads gain nothing, and stall badly on a busy machine.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Loading torch makes a million objects, and none is garbage, either then or at the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        with warnings.catch_warnings():
            warn = cache(partial(_say, "warning"))  # Each environment that is made may repeat one.
            warnings.showwarning = lambda message, *where, **more: warn(str(message))
            command = typer.main.get_command(app)
            status = command.main(words or ["--help"], "crossing", standalone_mode=False)
        sys.stdout.flush()
    except typer.Abort as abort:  # Typer raises this for an EOFError too, which is no interrupt.
        status = INTERRUPTED
        if isinstance(cause := abort.__cause__ or abort.__context__, EOFError):
            status = _explain(OSError(f"a file ended too soon: {cause}"))
    except KeyboardInterrupt:
        status = INTERRUPTED
    except _Terminated:
        status = 128 + signal.SIGTERM
    except BrokenPipeError:  # As under `| head`. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = FAILURE
    except Exception as error:
        status = _explain(error)
    finally:
        signal.signal(signal.SIGTERM, before)
    sys.exit(status or 0)


class _Terminated(BaseException):
    """SIGTERM, as an exception, so that scratch files and child processes are cleared away."""


def _terminate(number: int, frame: Any) -> NoReturn:
    raise _Terminated


def _explain(error: Exception) -> int:
    from crossing_env._support.extras import MissingExtraError
    from crossing_training.learners.protocol import LearnerError
    from crossing_training.scoring.rollout import PolicyError

    if hasattr(error, "format_message"):  # A usage error, from whichever click Typer uses.
        _say("error", error.format_message())
        return MISTAKE
    failed = LearnerError | PolicyError | OSError | MemoryError
    if not isinstance(error, ValueError | MissingExtraError | failed):
        raise error
    _say("error", str(error) or "out of memory")
    bad_path = FileExistsError | FileNotFoundError | NotADirectoryError | PermissionError
    mistaken = isinstance(error, ValueError | MissingExtraError | bad_path)
    return MISTAKE if mistaken and not isinstance(error, ArithmeticError) else FAILURE


def _say(kind: str, message: str) -> None:
    from crossing_training.reports.outputs import printable

    line = " ".join(message.split())
    line = re.sub(r"\b(overwrite|resume)=True", r"--\1", line)
    print(f"{kind}: {printable(line)}", file=sys.stderr)
