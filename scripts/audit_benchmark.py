"""Audit right and faulty learners, and record it in results/audit.json.

`python -m scripts.audit_benchmark` runs what that file lacks, so it can be stopped and run again.
"""

import json
import os
import sys
import tempfile

from crossing_training import audit

from scripts.provenance import ROOT, made_by

RESULTS = ROOT / "results" / "audit.json"
LEARNER = ROOT / "scripts" / "audit_learner.py"
FIRST_SEED = 2000
"""The audit was designed on seeds below this."""

PPO, A2C, DQN = (f"algorithm={name}" for name in ("ppo", "a2c", "dqn"))
SOFT, TABLE = "algorithm=soft-q", "algorithm=q-table"
LOOPS = ("loop=single", "loop=same-step", "loop=next-step")
SLOW_CRITIC = "a fiftieth of the rate, for the critic only"
RIGHT = {
    "usual settings": [f"{one} {loop}" for one in (PPO, A2C, DQN, TABLE) for loop in LOOPS],
    "a fiftieth of the learning rate": [f"{one} rate=0.02" for one in (PPO, A2C, DQN, TABLE)],
    "eight times the learning rate": [f"{one} rate=8" for one in (PPO, A2C, DQN, TABLE)],
    "a target period of 10,000": [f"{DQN} target_period=10000 scale={scale}" for scale in (1, 3)],
    "a warm-up of 50,000 steps": [f"{DQN} warm_up=50000"],
    "normalised observations and rewards": [f"{one} normalise=1" for one in (PPO, A2C, DQN)],
    "an entropy bonus in the return": [
        *(f"{one} entropy=0.2" for one in (PPO, A2C)),
        *(f"{SOFT} entropy={weight}" for weight in (0.05, 0.5)),
    ],
    "a gamma of 0.75": [f"{one} gamma=0.75" for one in (PPO, A2C, DQN, TABLE)],
    "three actions": [f"{one} actions=3" for one in (PPO, DQN)],
    "more evaluation than training": [f"{one} evaluation=400" for one in (PPO, DQN)],
    "600 episodes only": [f"{DQN} loop=single episodes=600 exploration=2000"],
    "--keep-shape": [DQN],
    # Until its critic has learned, it acts as one with the time-out bug does.
    SLOW_CRITIC: [f"{PPO} critic_rate=0.02"],
}
# The check that should name each bug.
PLANTED = {
    f"{PPO} bug=sign": "rewards",
    f"{DQN} bug=sign": "rewards",
    f"{PPO} bug=myopic": "credit",
    f"{PPO} bug=no-dones": "endings",
    f"{PPO} bug=late-mask": "endings",
    f"{DQN} bug=no-mask": "endings",
    f"{DQN} bug=inverted-mask": "endings",
    f"{PPO} bug=timeout-ends": "timeouts",
    f"{DQN} bug=timeout-ends": "timeouts",
    f"{TABLE} bug=timeout-ends loop=single": "timeouts",
    f"{A2C} bug=only-terminated": "final-observation",
    f"{DQN} bug=reset-observation": "final-observation",
    f"{PPO} bug=filler loop=next-step": "autoreset",
    f"{DQN} bug=filler loop=next-step": "autoreset",
    f"{DQN} bug=no-reset loop=single": "resets",
    f"{TABLE} bug=reseed loop=single": "seeding",
    f"{PPO} bug=shared-seed": "seeding",
    f"{TABLE} bug=action-range loop=single": "actions",
    # The choices of these two need not be wrong, so the audit may well not see them.
    f"{PPO} bug=advantages-leak": "endings",
    f"{DQN} bug=frozen-target": "credit",
}


def cases():
    """(group, the learner's settings, the check that should name its bug, seed) for each run."""
    for seed in range(FIRST_SEED, FIRST_SEED + 10):
        yield from (("planted", words, expected, seed) for words, expected in PLANTED.items())
        if seed < FIRST_SEED + 5:
            yield from ((group, words, None, seed) for group in RIGHT for words in RIGHT[group])


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    record = made_by("python -m scripts.audit_benchmark")
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    runs = stored["runs"] if stored.get("made_by") == record else []
    done = {(run["group"], run["settings"], run["seed"]) for run in runs}
    for group, words, expected, seed in cases():
        if (group, words, seed) in done:
            continue
        command = [sys.executable, LEARNER, *words.split(), f"seed={seed}"]
        report = audit(command, keep_shape=group == "--keep-shape")
        if report.interrupted or report.error:
            sys.exit(str(report))
        run = {"group": group, "settings": words, "expected": expected, "seed": seed}
        run |= {"steps": report.steps, "passed": report.passed, "suspects": report.suspects}
        runs.append(run)
        print(json.dumps(run), flush=True)
        # A line for each run keeps the file readable, and its diffs small.
        lines = ",\n".join(map(json.dumps, runs))
        head = f'"format": 1, "made_by": {json.dumps(record)}'
        RESULTS.write_text(f'{{{head}, "runs": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.chdir(empty)
        main()
