"""Loads and stores that numba has no words for, each as a few LLVM instructions.

A *view* is a vector that holds the default `local` window: item 4 x line + k is that line of the
window, k turns from now. Like numba, this code takes the machine to be little-endian.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from crossing_env.kernels.layout import LANE, MAX_ROWS, MOTION
from crossing_env.kernels.vectors import LLVM_VECTOR, VECTOR, repeated, shuffled

VIEW_RADIUS = 3
VIEW_LOOKAHEAD = 3
_SIDE, _TURNS = 2 * VIEW_RADIUS + 1, VIEW_LOOKAHEAD + 1
_BYTE, _WORD, _QUAD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_LANE_ITEMS = ir.VectorType(ir.IntType(16), LANE.itemsize // 2)


def _offset(record: np.dtype[np.void], name: str) -> int:
    assert record.fields is not None
    return record.fields[name][1]


def _start(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, _BYTE.as_pointer())


def _at(builder: Any, start: Any, offset: Any, target: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), target.as_pointer())


def _store_nonzero(
    context: Any, builder: Any, kind: Any, cells: Any, offset: Any, vector: Any
) -> None:
    """From cell `offset` on, store 1 for each of the vector's items that is not 0, and else 0."""
    filled = builder.icmp_unsigned("!=", vector, ir.Constant(vector.type, None))
    stored = ir.VectorType(context.get_data_type(kind.dtype), vector.type.count)
    ones, zeros = (ir.Constant(stored, [value] * stored.count) for value in (1, 0))
    target = builder.gep(context.make_array(kind)(context, builder, cells).data, [offset])
    target = builder.bitcast(target, stored.as_pointer())
    builder.store(builder.select(filled, ones, zeros), target, align=1)


@intrinsic
def stack_rows(typing_context: Any) -> Any:
    """MAX_ROWS uninitialised int64s on the caller's stack."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(64), size=MAX_ROWS)

    return types.CPointer(types.int64)(), emit


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Start to bring the byte at `offset` into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(_start(context, builder, array, values[0]), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _WORD(0), _WORD(2), _WORD(1)])  # To read, into L2, as data.

    return types.void(array, types.intp), emit


@intrinsic
def store_four_cells(typing_context: Any, cells: Any, offset: Any, bits: Any) -> Any:
    """Write the lowest four bits as four cells, int8 or float32, from `offset` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if cells.dtype == types.float32:
            four = ir.VectorType(_WORD, 4)
            bits = repeated(builder, builder.zext(values[2], _QUAD), four)
            picked = builder.and_(bits, ir.Constant(four, [1, 2, 4, 8]))
            _store_nonzero(context, builder, cells, values[0], values[1], picked)
            return
        # The product holds four copies of the bits, placed so that bit k of copy k starts byte k.
        copies = builder.mul(builder.and_(values[2], _WORD(15)), _WORD(0x00204081))
        target = _at(builder, _start(context, builder, cells, values[0]), values[1], _WORD)
        builder.store(builder.and_(copies, _WORD(0x01010101)), target, align=1)

    return types.void(cells, types.intp, types.uint32), emit


def _load(builder: Any, record: Any, offset: int, kind: Any) -> Any:
    """The unsigned field at `offset`, as 64 bits."""
    return builder.zext(builder.load(_at(builder, record, _QUAD(offset), kind), align=1), _QUAD)


def _field_view(builder: Any, records: list[Any], offset: int) -> Any:
    """A view of the 16 bits at `offset` in each line's record."""
    parts = [*records, records[0]]  # The eighth line is never used.
    while len(parts) > 1:
        joined = [*range(2 * parts[0].type.count)]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [shuffled(builder, low, joined, high) for low, high in pairs]
    order = [item // _TURNS * _LANE_ITEMS.count + offset // 2 for item in range(32)]
    return shuffled(builder, parts[0], order)


@intrinsic
def load_view(
    typing_context: Any, lanes: Any, motions: Any, lowest: Any, goal_row: Any, turn: Any
) -> Any:
    """Views of the rows from `lowest` up: (`hazards`, powers, all ones if on the board)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, last, now = values[2:]
        rows = _start(context, builder, lanes, values[0])
        table = builder.gep(_start(context, builder, motions, values[1]), [builder.add(now, now)])
        powers, records = ir.Constant(ir.VectorType(_QUAD, 8), None), []
        for line in range(_SIDE):
            row = builder.add(first, _QUAD(line))
            # The start row is empty, so it stands in for those off the board.
            row = builder.select(builder.icmp_unsigned("<=", row, last), row, _QUAD(0))
            lane = builder.gep(rows, [builder.mul(row, _QUAD(LANE.itemsize))])
            records.append(builder.load(_at(builder, lane, _QUAD(0), _LANE_ITEMS), align=1))
            number = _load(builder, lane, _offset(LANE, "motion"), _WORD)
            motion = builder.gep(table, [builder.mul(number, _QUAD(MOTION.itemsize))])
            four_turns = _load(builder, motion, _offset(MOTION, "powers"), _QUAD)
            powers = builder.insert_element(powers, four_turns, _WORD(line))
        vehicles, shelters = (
            _field_view(builder, records, _offset(LANE, name)) for name in ("vehicles", "shelter")
        )
        ones = ir.Constant(LLVM_VECTOR, [1] * 32)
        vehicles = builder.and_(vehicles, builder.sub(builder.and_(shelters, ones), ones))
        lines = ir.Constant(LLVM_VECTOR, [item // _TURNS for item in range(32)])
        each = builder.add(repeated(builder, first, LLVM_VECTOR), lines)
        on_board = builder.icmp_unsigned("<=", each, repeated(builder, last, LLVM_VECTOR))
        parts = [builder.bitcast(part, LLVM_VECTOR) for part in (vehicles, powers)]
        parts.append(builder.sext(on_board, LLVM_VECTOR))
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(VECTOR, 3)(lanes, motions, *[types.intp] * 3), emit


@intrinsic
def store_view(typing_context: Any, cells: Any, off_board: Any, traffic: Any) -> Any:
    """Write two views as the 245 cells of an observation: one plane, then four."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first, second = (builder.trunc(view, ir.VectorType(_BYTE, 32)) for view in values[1:])
        planes = [0, *range(32, 32 + _TURNS)]  # Each plane's item on line 0, counting both views.
        sources = [
            (plane + _TURNS * line, 1 << column)
            for plane in planes
            for line in range(_SIDE)
            for column in range(_SIDE)
        ]
        # Four stores of 64 cells. The last overlaps the third, so that it ends at the end.
        for offset in (0, 64, 128, len(sources) - 64):
            places, bits = map(list, zip(*sources[offset : offset + 64], strict=True))
            lines = shuffled(builder, first, places, second)
            picked = builder.and_(lines, ir.Constant(lines.type, bits))
            _store_nonzero(context, builder, cells, values[0], _QUAD(offset), picked)

    return types.void(cells, VECTOR, VECTOR), emit
