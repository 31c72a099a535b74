"""One run of the suite, in a process of its own."""

import importlib
import re
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from crossing_agents import RandomPolicy
from crossing_agents.adapters import FAULTS

from crossing_env import q_values
from crossing_env._support.writing import write_text
from crossing_training.learners.protocol import with_settings
from crossing_training.runs.jobs.child import printed
from crossing_training.scoring.rollout import PolicyError, cause_of, play
from crossing_training.scoring.task import Task
from crossing_training.suite.entries import check_unedited, revive
from crossing_training.suite.folder import TRACEBACK_FILE
from crossing_training.suite.results import RESULT_FILE, Run
from crossing_training.suite.tasks import TASKS
from crossing_training.suite.training import train_and_score


def prepare(job: Mapping[str, Any]) -> None:
    """Load what is slow to load and the same for every run, which then need not pay for it."""
    _load_kernels()
    for module in job["source"]["preload"]:
        importlib.import_module(module)
    if "torch" in sys.modules:
        importlib.import_module("torch._dynamo")  # Every optimiser does, when it is made.


@cache
def _load_kernels() -> None:
    task = Task("easy", episodes=2)
    play(RandomPolicy(), task)
    q_values([task.settings.start_of(task.level(0))])


def suite_job(folder: Path, job: Mapping[str, Any]) -> None:
    """Train and score, and write the result or the failure."""
    run, source = Run.from_row(job["run"], job["settings"]), job["source"]
    try:
        learner = with_settings(revive(source), run.keywords, run.learner)
        loaded = {
            getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.values()
        }
        measured = train_and_score(learner, TASKS[run.task], run.seed, run.split)
        # What the learner imports only as it runs may have been edited by then.
        check_unedited({file: one for file, one in source["files"].items() if file not in loaded})
    except FAULTS as error:
        write_text(folder / TRACEBACK_FILE, printed() + traceback.format_exc())
        record_failure(folder, run, _cause(error))
    else:
        replace(run, measured=measured, error=None).write(folder)


def record_failure(folder: Path, run: Run, cause: str) -> None:
    """Write why a run failed, unless it has a result, which another suite may have written."""
    if not (folder / RESULT_FILE).exists():
        replace(run, error=cause).write(folder)


def _cause(error: BaseException) -> str:
    if isinstance(error, PolicyError):
        return f"its policy failed {error}"
    # A vector environment learns only that a worker has gone. The worker printed why.
    raised = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", printed(), re.MULTILINE)
    if isinstance(error, ConnectionError | EOFError) and raised:
        return f"a worker process failed with {raised[-1]}"
    return cause_of(error)
