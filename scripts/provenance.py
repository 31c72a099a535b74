"""Reading results files, and recording what made them."""

import json
import subprocess
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = ("gymnasium", "numba", "numpy", "stable_baselines3", "torch")


def stored(name):
    """What results/NAME.json holds."""
    return json.loads((ROOT / "results" / f"{name}.json").read_bytes())


def made_by(command):
    """The command that measures again, with the commit and the libraries that it runs on."""
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.check_output(describe, cwd=ROOT, text=True).strip()
    versions = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return {"command": command, "commit": commit, "versions": versions}
