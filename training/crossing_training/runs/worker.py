"""One of the scheduler's runs, in a process of its own."""

import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from crossing_agents import RandomPolicy
from crossing_agents.adapters import FAULTS

from crossing_env import q_values
from crossing_env._support.writing import write_text
from crossing_training.learners.protocol import BUILT_IN, LearnerError
from crossing_training.runs.folder import RunFolder, locked
from crossing_training.runs.jobs.launch import printed
from crossing_training.runs.learner import RunLearner
from crossing_training.runs.loop import Run
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.usage import distributions_of
from crossing_training.scoring.rollout import PolicyError, cause_of, play
from crossing_training.scoring.task import Task

_SLOW_TO_IMPORT = ("torch", "stable_baselines3", "sb3_contrib")


def do_run(plan: RunSettings, assessment: Any, path: Path) -> str | None:
    """Train a run, from its checkpoint if it has one. Returns None, or why it failed."""
    folder = RunFolder(path)
    try:
        with locked(path):
            if folder.result_file.exists():  # Another command has finished it meanwhile.
                return None
            folder.traceback_file.unlink(missing_ok=True)
            resuming = folder.checkpoint.exists() and not folder.settings().differences(plan)
            with closing(Run(folder, plan, resuming=resuming)) as run:
                if not resuming:
                    folder.begin(plan, overwrite=True, among_others=True)
                folder.remove_partial_files()
                run.train(assessment)
    except FAULTS as error:
        if path.is_dir():
            write_text(folder.traceback_file, printed() + traceback.format_exc())
        return _cause(error.__cause__ or error if isinstance(error, LearnerError) else error)
    return None


def _cause(error: BaseException) -> str:
    if isinstance(error, PolicyError):
        return f"its policy failed {error}"
    # A vector environment learns only that a worker has gone. The worker printed why.
    raised = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", printed(), re.MULTILINE)
    if isinstance(error, ConnectionError | EOFError) and raised:
        return f"a worker process failed with {raised[-1]}"
    return cause_of(error)


def preparation(learners: Iterable[RunLearner]) -> Callable[[], None]:
    """What loads the things that are slow to load, once for all these learners' runs."""
    built_in, libraries = set(), set()
    for learner in learners:
        built_in.add(learner.built_in)
        # A guess that is too small costs time, and nothing else.
        names = getattr(getattr(learner.function, "func", learner.function), "__globals__", {})
        libraries |= {getattr(inspect.getmodule(value), "__name__", "") for value in names.values()}
    packages = {library.partition(".")[0] for library in libraries}
    return partial(_prepare, built_in, [name for name in _SLOW_TO_IMPORT if name in packages])


def _prepare(built_in: set[str | None], modules: list[str]) -> None:
    task = Task("easy", episodes=2)
    play(RandomPolicy(), task)
    q_values([task.settings.start_of(task.level(0))])
    for name in built_in:
        BUILT_IN[name].load() if name else distributions_of()
    for module in modules:
        importlib.import_module(module)
    if modules or "stable_baselines3" in sys.modules:
        importlib.import_module("torch._dynamo")  # Every optimiser does, when it is made.
