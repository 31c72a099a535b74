"""The published learners, and their runs on the suite's tasks, which are kept in runs/.

Runs are made one after another in this process, since starting a process and importing torch takes
as long as most of them do. A kept run is used again only while its learner, its settings, its task
and the scoring are as they were.
"""

import hashlib
import json
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from crossing_training.learners.protocol import load_learner
from crossing_training.learners.settings import settings_for
from crossing_training.suite.training import train_and_score

from crossing_env._support.writing import write_json
from crossing_env.registration import id_options
from scripts.provenance import ROOT, made_by

KEPT = ROOT / "runs" / "suite-experiments"
PACKAGE = "training/crossing_training"
EXAMPLE = "examples/ppo.py:learn"
SINGLE_FILES = {"pqn": f"{PACKAGE}/learners/pqn.py", EXAMPLE: "examples/ppo.py"}
SB3_FILES = (f"{PACKAGE}/learners/sb3.py", f"{PACKAGE}/sb3/building.py")
SCORING_FILES = (f"{PACKAGE}/suite/training.py", f"{PACKAGE}/suite/scoring.py")


@dataclass(frozen=True)
class Candidate:
    """A learner, with all that decides what it does."""

    name: str
    learn: Callable
    files: tuple[str, ...]
    settings: dict


def candidate(name, **changes):
    """A published learner, with these changes to its settings."""
    if file := SINGLE_FILES.get(name):
        learn = load_learner(f"{ROOT / file}:learn")
        return Candidate(name, partial(learn, **changes), (file,), changes)
    settings = settings_for(name, changes=changes)
    return Candidate(name, partial(load_learner(name), **changes), SB3_FILES, settings)


def without_curve(learner):
    """The same learner, which is scored at its end alone."""

    def learn(*arguments):
        return deque(learner.learn(*arguments), maxlen=1)[0][1]

    return replace(learner, name=f"{learner.name} without a curve", learn=learn)


def measured(learner, task, seed, split):
    """One run's measurements, from runs/ if the same run was made before."""
    code = made_by("")
    given = [task.env_id, id_options(task.env_id), task.steps, task.gamma]
    identity = json.dumps([learner.name, learner.settings, code, given], sort_keys=True)
    folder = KEPT / task.name / hashlib.sha256(identity.encode()).hexdigest()[:16]
    path = folder / f"{split}-{seed}.json"
    if not path.exists():
        # Wall-clock time depends on what else the machine is doing.
        found = replace(train_and_score(learner.learn, task, seed, split), seconds=None)
        write_json(path, asdict(found))
        what = f"{learner.name}, {task.name}, seed {seed}"
        print(f"{what}: {found.score:.3f} in {found.cpu_seconds} s", flush=True)
    return json.loads(path.read_bytes())


def warm_up():
    """Load the kernels and torch's lazy parts, which are no run's cost."""
    for name in ("pqn", "ppo"):
        list(candidate(name).learn("crossing_env:Crossing/Suite-Basic-v0", 500, 0.9, 0))
