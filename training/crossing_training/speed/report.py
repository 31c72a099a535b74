"""The work of `crossing speed`: measure, print the table, and write the JSON."""

import gc
import math
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from crossing_env._support import validation as check
from crossing_env._support.extras import is_installed
from crossing_env._support.writing import json_text
from crossing_training.reports.console import print_grid
from crossing_training.reports.outputs import check_outputs, write_output, write_reports
from crossing_training.reports.progress import progress
from crossing_training.speed.groups import GROUPS, obstacle
from crossing_training.speed.timing import Row

COMPARISON_HEADINGS = ("work", "beside", "ours", "theirs", "times better", "target", "met")
COST_HEADINGS = ("work", "cost", "target", "met")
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
    write_reports({_write: json_file}, rows, lambda _: _show(rows, notes), overwrite)


def _show(rows: list[Row], notes: list[str]) -> None:
    comparisons = [cells(row) for row in rows if row.peer]
    costs = [cells(row) for row in rows if not row.peer]
    if costs:
        print_grid(f"Costs on {processor()}", COST_HEADINGS, costs)
    if comparisons:
        title = f"Speed on {processor()}"
        print_grid(title, COMPARISON_HEADINGS, comparisons, notes, text_columns=2)


def _write(rows: list[Row], path: str, overwrite: bool) -> None:
    stored = {"format": 1, "processor": processor(), "versions": _versions()}
    write_output(path, json_text(stored | {"rows": list(map(asdict, rows))}), overwrite)


def cells(row: Row) -> list[str]:
    """A row under COMPARISON_HEADINGS if it has a peer, and under COST_HEADINGS if not."""
    aim = [row.target, {True: "yes", False: "NO", None: ""}[row.met]]
    ours = _amount(row.value, row.unit)
    if row.peer_value is None:
        return [row.work, ours, *aim]
    return [row.work, row.peer, ours, _amount(row.peer_value, row.unit), _times(row.ratio), *aim]


def _amount(value: float, unit: str) -> str:
    if math.isinf(value):
        return "never"  # The time to a goal that was not reached.
    scale, suffix = (1e6, "M") if value >= 999_500 else (1e3, "k") if value >= 999.5 else (1, "")
    return f"{value / scale:.3g}{suffix} {unit}".replace(" %", "%")


def _times(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:,.0f}x"


def processor() -> str:
    """The name of this machine's processor, with its widest vectors."""
    with suppress(OSError, StopIteration):
        text = Path("/proc/cpuinfo").read_text()
        name = next(line for line in text.splitlines() if line.startswith("model name"))
        simd = " (AVX-512)" if "avx512bw" in text else " (AVX2)" if "avx2" in text else ""
        return name.partition(":")[2].strip() + simd
    return platform.processor() or platform.machine()


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
