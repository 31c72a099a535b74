"""Measure the Rejax example for docs/jax.md. It needs the venv that `make test-jax` builds."""

import json
from importlib.metadata import version
from statistics import median

from crossing_training import evaluate

from examples.rejax_ppo import train
from scripts.provenance import ROOT, made_by

STEPS, SEEDS = 500_000, range(5)

if __name__ == "__main__":
    results = [evaluate(train("easy", STEPS, seed), "easy").results[0] for seed in SEEDS]
    wins = [result.figures["win_rate"] for result in results]
    stored = {
        "made_by": made_by("python -m scripts.rejax_experiment"),
        "versions": {name: version(name) for name in ("gymnax", "jax", "rejax")},
        "steps": STEPS,
        "win_rate_by_seed": wins,
        "median_win_rate": median(wins),
    }
    (ROOT / "results" / "rejax.json").write_text(json.dumps(stored, indent=1) + "\n")
