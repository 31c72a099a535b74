"""The two decorators that every compiled function uses."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates, so reference counting (_nrt) is off: its atomic operations would cost more
# than the rules do. Divisors are never zero, so the NumPy error model drops that check too.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

if numba.config.DISABLE_JIT:
    raise ImportError("crossing-env's kernels only run compiled: unset NUMBA_DISABLE_JIT")


def _cache_key() -> str:
    # numba numbers the files of unlike processors alike, so two that start at once mix them up.
    chosen = (numba.config.CPU_NAME, numba.config.CPU_FEATURES)
    processor = (*chosen, get_host_cpu_name(), get_host_cpu_features(), numba.__version__)
    digest = hashlib.sha256(repr(processor).encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _cache_key()
_entry_points: dict[tuple[Any, Any], Any] = {}


class _ForgivingCache(FunctionCache):
    """A file that cannot be read or written is a miss, and costs only the time to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first load all that it can compile, which cached kernels do not need.
            loaded = self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()  # An empty index, so that the next save mends the cache.
            return None
        # Processes that compile for other types at once can overwrite each other's file.
        return loaded if loaded and loaded.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached where possible."""
    # numba names its cache after __qualname__, and does not see changes to callees in other files.
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable.
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a function that only compiled code calls, into each of its callers."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


@inlined
def indices(first: int, last: int) -> Any:
    """`range`, unsigned, so that numba does not test each index for a negative one."""
    return range(np.uint64(first), np.uint64(last))


@intrinsic
def opaque(typing_context: Any, value: Any) -> Any:
    """The same int64, but LLVM cannot see that it is a flag, and so cannot branch on it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        return builder.asm(kind, "", "=r,0", values, side_effect=False)

    return numba.int64(numba.int64), emit


def without_dispatch(function: Any, arguments: tuple[Any, ...], dtype: Any = None) -> Any:
    """A kernel's code for the types of these arguments, less numba's type test on every call.

    That test takes longer than stepping 64 environments. A kernel's callers must all keep to the
    same types, but for the `dtype` of the planes that it writes.
    """
    key = function, dtype
    if key not in _entry_points:
        _entry_points[key] = function.compile(tuple(map(numba.typeof, arguments)))
    return _entry_points[key]
