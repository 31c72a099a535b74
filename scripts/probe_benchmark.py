"""Run the probes on right, weak and faulty learners, and record it in results/probes.json.

`python -m scripts.probe_benchmark [GROUP]...` runs what that file lacks, so it can be stopped and
run again. Delete the file to start afresh. `make pages` then
rewrites the docs' tables. `libraries` needs tianshou and skrl.
"""

import json
import os
import sys
import time
from functools import partial
from importlib.metadata import version

os.environ["OMP_NUM_THREADS"] = "1"

from crossing_training import probe
from crossing_training.learners.protocol import BUILT_IN, load_learner
from joblib import Parallel, delayed

from scripts.provenance import ROOT, made_by
from tests.crossing_training.probes import small_learners, unseen_learners

RESULTS = ROOT / "results" / "probes.json"
FIRST_SEED = 500
"""The probes were designed on seeds below this."""
SEEDS = {
    "value-bugs": 10,
    "variants": 10,
    "weak": 10,
    "planted": 3,
    "built-in": 3,
    "unseen-value-bugs": 3,
    "unseen": 1,
    "libraries": 3,
}
PACKAGES = {"libraries": ("tianshou", "skrl")}


def learners(group):
    """(name, planted bug, the probe that should be named, learner) for each of a group."""
    planted = {
        "planted": small_learners.BUGS,
        "value-bugs": small_learners.VALUE_BUGS,
        "unseen": {name: {None: None} | bugs for name, bugs in unseen_learners.BUGS.items()},
        "unseen-value-bugs": unseen_learners.VALUE_BUGS,
    }
    for name, bugs in planted.get(group, {}).items():
        for bug, expected in bugs.items():
            if group.startswith("unseen"):
                yield name, bug, expected, partial(getattr(unseen_learners, name), bug=bug)
            else:
                yield name, bug, expected, getattr(small_learners, name).planted(bug)
    right = {
        "variants": {"ppo": small_learners.ppo, "dqn": small_learners.dqn}
        | small_learners.VARIANTS,
        "weak": small_learners.WEAK,
        "built-in": {name: name for name in BUILT_IN} | examples("ppo"),
        "libraries": examples("tianshou_dqn", "skrl_ppo"),
    }
    for name, learner in right.get(group, {}).items():
        yield name, None, None, learner


def examples(*names):
    return {f"examples/{name}.py": f"{ROOT}/examples/{name}.py:learn" for name in names}


def measure(run, learner):
    learner, started = load_learner(learner), time.process_time()
    report = probe(learner, seeds=run["seed"])
    run |= {"cpu_seconds": round(time.process_time() - started, 1), "suspects": report.suspects}
    for verdict in ("fault", "inconclusive", "skipped"):
        run[verdict] = [one.name for one in report.probes if one.verdict == verdict]
    run["stated"] = [one.reason for one in report.probes if one.verdict == "fault"]
    return run | {"error": report.error}


def main(groups):
    record, jobs = made_by("python -m scripts.probe_benchmark"), []
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    runs, versions = stored.get("runs", []), stored.get("versions", {})
    done = {(run["group"], run["learner"], run["bug"], run["seed"]) for run in runs}
    for group in groups:
        versions |= {name: version(name) for name in PACKAGES.get(group, ())}
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS[group]):
            for name, bug, expected, learner in learners(group):
                if (group, name, bug, seed) not in done:
                    run = {"group": group, "learner": name, "bug": bug, "expected": expected}
                    jobs.append(delayed(measure)(run | {"seed": seed}, learner))
    for run in Parallel(n_jobs=-1, batch_size=1, return_as="generator")(jobs):
        runs.append(run)
        print(json.dumps(run), flush=True)
        # A line for each run keeps the file readable, and its diffs small.
        head = json.dumps({"format": 1, "made_by": record, "versions": versions})[:-1]
        lines = ",\n".join(map(json.dumps, runs))
        RESULTS.write_text(f'{head}, "runs": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main(sys.argv[1:] or list(SEEDS))
