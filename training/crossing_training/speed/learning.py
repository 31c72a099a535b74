"""What a trained agent costs: the whole of `crossing train`, with `pqn` beside `ppo`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crossing_training.speed.timing import Row, limited

# How many times less CPU time `pqn` should take on each preset.
_TARGETS = {"medium": 3, "hard": 5, "expert": 4}


class Cost(NamedTuple):
    """What one command took, and what its agent won."""

    cpu_seconds: float
    megabytes: float
    wins: float


def learning_rows(seconds: float) -> Iterator[Row]:
    """Each preset's shipped recipes, with seed 0. Under a second, a short run on Medium alone."""
    short = ["--steps", "512", "--set", "validation_episodes=5"]
    if seconds >= 1:
        command_cost("medium", "--algo", "pqn", *short)  # The kernels are compiled only once.
    for preset in _TARGETS if seconds >= 1 else ["medium"]:
        words = [] if seconds >= 1 else short
        pqn, ppo = (command_cost(preset, "--algo", name, *words) for name in ("pqn", "ppo"))
        work, peer = f"crossing train {preset} --algo pqn", "--algo ppo"
        ratio, target = ppo.cpu_seconds / pqn.cpu_seconds, _TARGETS[preset]
        aim = f"{target}x", ratio >= target
        yield Row(f"{work}, CPU time", pqn.cpu_seconds, "s", peer, ppo.cpu_seconds, ratio, *aim)
        yield Row(f"{work}, test wins", 100 * pqn.wins, "%", peer, 100 * ppo.wins)
        if preset == "hard":
            yield limited(f"{work}, peak memory", pqn.megabytes, "MB", 1000)


def command_cost(*words: str) -> Cost:
    """Run `crossing train` in a fresh process, from its imports to its GIF."""
    with tempfile.TemporaryDirectory(prefix="crossing-") as folder:
        command = [sys.executable, "-P", "-m", "crossing_training", "train", *words]
        with subprocess.Popen([*command, "--out", folder], stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        wins = json.loads(Path(folder, "result.json").read_bytes())["results"][0]["win_rate"]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, wins)
