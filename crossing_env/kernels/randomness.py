"""Counter-based randomness: every draw is a hash of a key and a count, the same on any machine.

Every constant is a uint64, since numba turns a mix of signed and unsigned integers into floats.
"""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import inlined, kernel, opaque

STRIDE = np.uint64(0x9E3779B97F4A7C15)
_LEVEL_STREAM = np.uint64(0x6C6576656C730001)
_SLIP_STREAM = np.uint64(0x736C697073000002)


@inlined
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one, with the constants of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def halves(value: np.uint64) -> tuple[int, int]:
    """Two independent fractions of 2**32."""
    high, low = np.int64(value >> np.uint64(32)), np.int64(value & np.uint64(0xFFFFFFFF))
    return high, low  # type: ignore[return-value]


@inlined
def take(fraction: int, choices: int) -> tuple[int, int]:
    """Choose from range(choices) with a fraction of 2**32, and give back what is left of it."""
    scaled = fraction * choices
    return scaled >> 32, scaled & 0xFFFFFFFF


@inlined
def _draw(key: int, stream: np.uint64, count: int) -> np.uint64:
    return mix(mix(np.uint64(key) ^ stream) + np.uint64(count) * STRIDE)


@kernel
def level_offset(key: int, draws: int, last_offset: int) -> np.int64:
    """The place, from 0 to last_offset, of an environment's next random level in its range."""
    return np.int64(_draw(key, _LEVEL_STREAM, draws) % (np.uint64(last_offset) + np.uint64(1)))


@kernel
def weighted_offset(key: int, draws: int, totals: NDArray[np.float64]) -> np.int64:
    """`level_offset`, given the running totals of the levels' weights, which end at 1."""
    chance = (_draw(key, _LEVEL_STREAM, draws) >> np.uint64(11)) * 2.0**-53
    # A binary search for the first total above it, with no branch for the processor to guess.
    first, count = 0, len(totals)
    while count > 1:
        half = count >> 1
        first += half * opaque(totals[np.uint64(first + half - 1)] <= chance)
        count -= half
    return np.int64(first)


@kernel
def slipped(key: int, slips: int, slip: float, action: int) -> np.int64:
    """The action, or with chance `slip` one drawn uniformly from all four."""
    bits = _draw(key, _SLIP_STREAM, slips)
    if (bits >> np.uint64(11)) * 2.0**-53 < slip:
        return np.int64(bits & np.uint64(3))
    return np.int64(action)
