"""Run the checker on every id of other packages, which must be installed beside this one."""

import importlib
import json
import sys
from collections import Counter
from importlib.metadata import version

import gymnasium

from crossing_env.checks import run_checks
from scripts.provenance import ROOT, made_by, stored

TIME_LIMIT = 6
RESULTS = ROOT / "results" / "check_survey.json"


def ids_of(package):
    """The ids that a package registers."""
    if package == "gymnasium":
        return [name for name in gymnasium.registry if not name.startswith("Crossing")]
    before = set(gymnasium.registry)
    importlib.import_module(package)
    if package == "minatar":
        importlib.import_module("minatar.gym").register_envs()
    return [name for name in gymnasium.registry if name not in before]


def row(env_id):
    try:
        results = run_checks(env_id, time_limit=TIME_LIMIT)
    except ValueError as error:
        return {"not_made": str(error).partition(":")[0]}
    faults = {result.name: result.fault.splitlines()[0] for result in results if result.fault}
    skipped = [result.name for result in results if result.skipped]
    return {"steps": results[0].steps, "faults": faults, "skipped": skipped}


def tables():
    """The table of docs/check.md."""
    lines = [
        "| Package | Ids run | Failed by `check_env` | Failed by our checks |",
        "|---" * 4 + "|",
    ]
    for name, package in stored("check_survey").items():
        runs = [run["faults"] for run in package["ids"].values() if "faults" in run]
        counts = Counter(check for faults in runs for check in faults)
        theirs = counts.pop("gymnasium", 0)
        ours = ", ".join(f"`{check}` {count}" for check, count in counts.items()) or 0
        lines.append(f"| {name} {package['version']} | {len(runs)} | {theirs} | {ours} |")
    return {"survey": "\n".join(lines)}


if __name__ == "__main__":
    record = made_by("python -m scripts.check_survey PACKAGE")
    for package in sys.argv[1:]:  # Gymnasium goes first, before the others register their ids.
        entry = {"version": version(package)} | record
        entry["ids"] = {env_id: row(env_id) for env_id in ids_of(package)}
        earlier = stored("check_survey") if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(earlier | {package: entry}, indent=1) + "\n")
