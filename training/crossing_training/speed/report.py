"""The work of `crossing speed`: measure, print the table, and write the JSON."""

import gc
import math
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from crossing_env._support import validation as check
from crossing_env._support.extras import is_installed
from crossing_env._support.writing import json_text
from crossing_training._support.console import print_grid
from crossing_training._support.outputs import check_outputs, write_output, write_reports
from crossing_training._support.progress import progress
from crossing_training.speed.groups import GROUPS, obstacle
from crossing_training.speed.timing import Row

HEADINGS = ("work", "beside", "ours", "theirs", "ratio", "target", "met")
_PEERS = ("minatar", "minigrid", "pgx", "gymnax")
_PACKAGES = ("crossing-env", "gymnasium", "numba", "numpy", "torch", "jax", *_PEERS)


def measure_speed(
    groups: Sequence[str], seconds: float, json_file: str | None, overwrite: bool
) -> None:
    """Measure these groups, or all, and print the table."""
    check.known_keys("group", groups, GROUPS)
    check_outputs(json_file, overwrite=overwrite)
    seconds = check.number("seconds", seconds, 0.001, 600)
    obstacles = {name: why for name in groups or GROUPS if (why := obstacle(name))}
    if groups and obstacles:
        raise ValueError("; ".join(obstacles.values()))
    chosen, rows = [name for name in groups or GROUPS if name not in obstacles], list[Row]()
    with progress("Measuring", len(chosen)) as advance:
        for done, name in enumerate(chosen):
            advance(done, name)
            gc.collect()
            rows += (replace(row, group=name) for row in GROUPS[name](seconds))
    absent = [name for name in _PEERS if not is_installed(name)]
    notes = [f"Not installed, so not measured: {', '.join(absent)}"] if absent else []
    notes += [f"Not measured: {why}" for why in obstacles.values()]
    title = f"Speed on {processor()}"
    show = partial(print_grid, title, HEADINGS, notes=notes, text_columns=2)
    write_reports({_write: json_file}, rows, lambda _: show(list(map(cells, rows))), overwrite)


def _write(rows: list[Row], path: str, overwrite: bool) -> None:
    stored = {"format": 1, "processor": processor(), "versions": _versions()}
    write_output(path, json_text(stored | {"rows": list(map(asdict, rows))}), overwrite)


def cells(row: Row) -> list[str]:
    """A row, under HEADINGS."""
    ours = f"{_short(row.value)} {row.unit}" if math.isfinite(row.value) else _short(row.value)
    theirs = "" if row.peer_value is None else _short(row.peer_value)
    ratio = (
        "" if row.ratio is None else f"{row.ratio:.2f}x" if row.ratio < 10 else f"{row.ratio:,.0f}x"
    )
    met = {True: "yes", False: "NO", None: ""}[row.met]
    return [row.work, row.peer, ours, theirs, ratio, row.target, met]


def _short(value: float) -> str:
    if math.isinf(value):
        return "never"  # The time to a goal that was not reached.
    scale, suffix = (1e6, "M") if value >= 999_500 else (1e3, "k") if value >= 999.5 else (1, "")
    return f"{value / scale:.3g}{suffix}"


def processor() -> str:
    """The name of this machine's processor, with its widest vectors."""
    with suppress(OSError, StopIteration):
        text = Path("/proc/cpuinfo").read_text()
        name = next(line for line in text.splitlines() if line.startswith("model name"))
        simd = " (AVX-512)" if "avx512bw" in text else " (AVX2)" * ("avx2" in text)
        return name.partition(":")[2].strip() + simd
    return platform.processor() or platform.machine()


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
