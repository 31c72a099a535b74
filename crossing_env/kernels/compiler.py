"""The two decorators that every compiled function uses."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates, so reference counting (_nrt) is off: its atomic operations would cost more
# than the rules do. Divisors are never zero, so the NumPy error model drops that check too.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

if numba.config.DISABLE_JIT:
    raise ImportError("crossing-env's kernels only run compiled: unset NUMBA_DISABLE_JIT")


def _digest_of_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _digest_of_sources()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached where possible."""
    # numba names its cache after __qualname__, and does not see changes to callees in other files.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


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


def without_dispatch(function: Function, *arguments: Any) -> Function:
    """A kernel's code for the types of these arguments, less numba's type test on every call.

    That test takes longer than stepping 64 environments. The caller must keep to the types.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, arguments))))
