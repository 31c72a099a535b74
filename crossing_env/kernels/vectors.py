"""A SIMD vector of 32 narrow bitboards, for boards of up to 15 columns.

numba vectorises long loops, but not the few rows of one board. This is one of LLVM's portable
vectors, so the same code compiles for AVX-512, AVX2 or NEON. `&`, `|`, `^`, `*`, `<<` and `>>` work
item by item, unsigned, and take a plain integer on either side.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

NARROW_ROWS = 32
NARROW_WIDTH = 15  # One bit short of an item, so that a shift by the whole width is defined.

LLVM_VECTOR = ir.VectorType(ir.IntType(16), NARROW_ROWS)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, LLVM_VECTOR)


VECTOR = _VectorType("NarrowRows")


def shuffled(builder: Any, vector: Any, order: list[int], second: Any = None) -> Any:
    """Emit a choice of the vector's items. Places past its end are in `second`, or give 0."""
    places = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, second or ir.Constant(vector.type, None), places)


def repeated(builder: Any, integer: Any, kind: Any) -> Any:
    """Emit a vector with the low bits of an int64 in every item."""
    item = builder.trunc(integer, kind.element)
    first = builder.insert_element(ir.Constant(kind, None), item, ir.IntType(32)(0))
    return shuffled(builder, first, [0] * kind.count)


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return VECTOR if VECTOR in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = [
            value
            if kind == VECTOR
            else repeated(builder, context.cast(builder, value, kind, types.int64), LLVM_VECTOR)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*sides)

    type_callable(symbol)(lambda context: result_type)
    for kinds in ((VECTOR, VECTOR), (VECTOR, types.Integer), (types.Integer, VECTOR)):
        lower_builtin(symbol, *kinds)(emit)


_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
_define_operator(operator.mul, "mul")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "lshr")


@intrinsic
def zeros(typing_context: Any) -> Any:
    """The vector of empty rows."""
    return VECTOR(), lambda *_: ir.Constant(LLVM_VECTOR, None)


@intrinsic
def high_product(typing_context: Any, first: Any, second: Any) -> Any:
    """The 16 bits of each item's product that `*` drops."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), NARROW_ROWS)
        product = builder.mul(*(builder.zext(value, wide) for value in values))
        high = builder.lshr(product, ir.Constant(wide, [16] * NARROW_ROWS))
        return builder.trunc(high, LLVM_VECTOR)

    return VECTOR(VECTOR, VECTOR), emit


@intrinsic
def with_row(typing_context: Any, vector: Any, row: Any, bits: Any) -> Any:
    """The vector with one row replaced."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Without AVX-512, inserting at a variable place would go through memory, and stall.
        place, item = (repeated(builder, value, LLVM_VECTOR) for value in values[1:])
        here = builder.icmp_unsigned("==", place, ir.Constant(LLVM_VECTOR, [*range(NARROW_ROWS)]))
        return builder.select(here, item, values[0])

    return VECTOR(VECTOR, types.intp, types.int64), emit


@intrinsic
def rows_beside(typing_context: Any, vector: Any) -> Any:
    """For each row, the row below it or the row above it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        below = shuffled(builder, values[0], [NARROW_ROWS, *range(NARROW_ROWS - 1)])
        return builder.or_(below, shuffled(builder, values[0], list(range(1, NARROW_ROWS + 1))))

    return VECTOR(VECTOR), emit


@intrinsic
def any_bit(typing_context: Any, vector: Any) -> Any:
    """Whether any row is not empty."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = builder.icmp_unsigned("!=", values[0], ir.Constant(LLVM_VECTOR, None))
        together = builder.bitcast(each, ir.IntType(NARROW_ROWS))
        return builder.icmp_unsigned("!=", together, together.type(0))

    return types.boolean(VECTOR), emit
