"""How long it takes to get going, each time in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from crossing_training.speed.timing import Row, limited

_TIMED = (
    "import time, gymnasium; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
)
_FIRST_STEP = "env = gymnasium.{}; env.reset(seed=0); env.step(env.action_space.sample())"
_SINGLE = _FIRST_STEP.format("make('crossing_env:Crossing/Medium-v0')")
_BATCH = _FIRST_STEP.format("make_vec('crossing_env:Crossing/Medium-v0', 1024)")


def startup_rows() -> list[Row]:
    """Times after Gymnasium's own import, as medians of three; the cold compile is timed once."""
    with tempfile.TemporaryDirectory() as empty:
        cold = _seconds(_BATCH, NUMBA_CACHE_DIR=empty)
    imports, single, batch = (
        statistics.median(_seconds(code) for _ in range(3))
        for code in ("import crossing_env", _SINGLE, _BATCH)
    )
    return [
        limited("import crossing_env", imports * 1000, "ms", 50),
        limited("make and first step, compiled before", single, "s", 1.5),
        limited("make_vec and first step, compiled before", batch, "s", 1.5),
        limited("make_vec and first step, the first time", cold, "s", 15),
        limited("crossing --help", statistics.median(_help_seconds() for _ in range(3)), "s", 0.5),
    ]


def _seconds(code: str, **variables: str) -> float:
    command = [sys.executable, "-P", "-c", _TIMED.format(code)]
    return float(subprocess.check_output(command, env=os.environ | variables))


def _help_seconds() -> float:
    began = time.perf_counter()
    subprocess.check_output([sys.executable, "-P", "-m", "crossing_training", "--help"])
    return time.perf_counter() - began
