"""Refusing a batch that cannot fit, before the system kills the process for it."""

import os
from contextlib import suppress
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_WHERE_UNKNOWN = 2**38


def check_capacity(count: int, bytes_each: int, things: str = "environments") -> None:
    """Raise ValueError if that many need more memory than the machine has."""
    needed, memory = count * bytes_each, _memory()
    if needed > memory:
        raise ValueError(
            f"{count:,} {things} need about {needed / 2**30:,.0f} GiB of "
            f"memory, and there are {memory / 2**30:,.0f} GiB: use fewer, or a smaller observation"
        )


def _memory() -> int:
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=_ASSUMED_WHERE_UNKNOWN)
