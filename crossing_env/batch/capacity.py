"""A batch's memory: refusing one that cannot fit, and keeping its outputs cheap to allocate."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_WHERE_UNKNOWN = 2**38
_LARGEST_THRESHOLD = 31 * 2**20


def check_capacity(count: int, bytes_each: int, things: str = "environments") -> None:
    """Raise ValueError if that many need more memory than the machine has."""
    needed, memory = count * bytes_each, _memory()
    if needed > memory:
        raise ValueError(
            f"{count:,} {things} need about {needed / 2**30:,.0f} GiB of "
            f"memory, and there are {memory / 2**30:,.0f} GiB: use fewer, or a smaller observation"
        )


def keep_freed_memory(step_bytes: int) -> None:
    """Have the C library reuse the memory of many steps' outputs.

    glibc gives back whatever is free beyond twice the largest block yet freed, and fetching those
    pages again takes longer than a step. So free one large block, which is never touched.
    """
    np.empty(min(16 * step_bytes, _LARGEST_THRESHOLD), np.uint8)


def _memory() -> int:
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=_ASSUMED_WHERE_UNKNOWN)
