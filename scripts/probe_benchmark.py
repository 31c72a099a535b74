"""Run the probes on right, weak and faulty learners, and record it in results/probes.json.

`python -m scripts.probe_benchmark [GROUP]...` runs what that file lacks, so it can be stopped and
run again. `make pages` then rewrites the docs' tables. `libraries` needs tianshou and skrl.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"

from crossing_training import probe
from crossing_training.learners.protocol import BUILT_IN, load_learner

from scripts.probe_tables import RESULTS, ROOT
from tests.crossing_training.probes import small_learners, unseen_learners

FIRST_SEED = 200
"""The probes were designed on seeds below this."""
SEEDS = {"planted": 10, "built-in": 10, "sb3-defaults": 10, "libraries": 3, "unseen": 3, "weak": 3}
PACKAGES = {"libraries": ("tianshou", "skrl"), "sb3-defaults": ("stable-baselines3",)}


def sb3_default(name: str, env_id: str, steps: int, gamma: float, seed: int) -> Any:
    import stable_baselines3

    algorithm = getattr(stable_baselines3, name)
    return algorithm("MlpPolicy", env_id, gamma=gamma, seed=seed).learn(steps)


def learners(group: str) -> Iterator[tuple[str, str | None, str | None, Any]]:
    """(name, planted bug, the probe that should be named, learner) for each of a group."""
    if group in ("planted", "unseen"):
        module = small_learners if group == "planted" else unseen_learners
        for name, bugs in module.BUGS.items():
            for bug in (None, *bugs):
                yield name, bug, bugs.get(bug), partial(getattr(module, name), bug=bug)
        return
    examples = {
        "built-in": ["examples/ppo.py"],
        "libraries": ["examples/tianshou_dqn.py", "examples/skrl_ppo.py"],
    }
    named = {
        "built-in": {name: name for name in BUILT_IN},
        "sb3-defaults": {name: partial(sb3_default, name) for name in ("PPO", "DQN")},
        "weak": unseen_learners.WEAK,
    }.get(group, {}) | {name: f"{ROOT / name}:learn" for name in examples.get(group, ())}
    for name, learner in named.items():
        yield name, None, None, load_learner(learner)


def main(groups: list[str]) -> None:
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {"versions": {}, "runs": []}
    runs, versions = stored["runs"], stored["versions"]
    done = {(run["group"], run["learner"], run["bug"], run["seed"]) for run in runs}
    for group in groups:
        versions |= {name: version(name) for name in PACKAGES.get(group, ())}
    for index in range(max(SEEDS.values())):
        seed = FIRST_SEED + index
        for group in (group for group in groups if index < SEEDS[group]):
            for name, bug, expected, learner in learners(group):
                if (group, name, bug, seed) in done:
                    continue
                started = time.process_time()
                report = probe(learner, seeds=seed)
                run = {"group": group, "learner": name, "bug": bug, "expected": expected}
                run |= {"seed": seed, "cpu_seconds": round(time.process_time() - started, 1)}
                run |= {"suspects": report.suspects}
                for verdict in ("fault", "inconclusive"):
                    run[verdict] = [one.name for one in report.probes if one.verdict == verdict]
                run["errors"] = [one.error for one in report.probes if one.error]
                runs.append(run)
                print(json.dumps(run), flush=True)
                # A line for each run keeps the file readable, and its diffs small.
                lines = ",\n".join(map(json.dumps, runs))
                head = f'"format": 1, "versions": {json.dumps(versions)}'
                RESULTS.write_text(f'{{{head}, "runs": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main(sys.argv[1:] or list(SEEDS))
