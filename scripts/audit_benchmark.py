"""Audit right and faulty learners, and record it in results/audit.json.

`python -m scripts.audit_benchmark` runs what that file lacks, so it can be stopped and run again.
Delete the file to start afresh.
"""

import json
import os

from joblib import Parallel, delayed

from scripts.provenance import ROOT, made_by
from tests.crossing_training.auditing.cases import PLANTED, RIGHT, audit_learner

RESULTS = ROOT / "results" / "audit.json"
FIRST_SEED = 4000
"""The audit was designed on seeds below this."""


def cases():
    """(group, the learner's settings, the checks that should name its bug, seed) for each run."""
    for seed in range(FIRST_SEED, FIRST_SEED + 5):
        yield from ((group, words, [], seed) for group in RIGHT for words in RIGHT[group])
    yield from (("planted", words, named.split(), FIRST_SEED) for words, named in PLANTED.items())


def measure(group, words, expected, seed):
    report = audit_learner(f"{words} seed={seed}")
    if report.error:
        raise RuntimeError(report)
    run = {"group": group, "settings": words, "expected": expected, "seed": seed}
    return run | {"method": report.method, "passed": report.passed, "suspects": report.suspects}


def main():
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    record = made_by("python -m scripts.audit_benchmark")
    runs = json.loads(RESULTS.read_text())["runs"] if RESULTS.exists() else []
    done = {(run["settings"], run["seed"]) for run in runs}
    jobs = [
        delayed(measure)(group, words, expected, seed)
        for group, words, expected, seed in cases()
        if (words, seed) not in done
    ]
    for run in Parallel(n_jobs=-1, prefer="threads", return_as="generator")(jobs):
        runs.append(run)
        print(json.dumps(run), flush=True)
        # A line for each run keeps the file readable, and its diffs small.
        lines = ",\n".join(map(json.dumps, runs))
        head = f'"format": 1, "made_by": {json.dumps(record)}'
        RESULTS.write_text(f'{{{head}, "runs": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
