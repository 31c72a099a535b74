"""Loads and stores that numba has no words for, each as a few LLVM instructions.

A *view* is a vector that holds the default `local` window: item 4 x line + k is that line of the
window, k turns from now. Like numba, this code takes the machine to be little-endian.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from crossing_env.kernels.layout import LANE, MAX_ROWS, MOTION
from crossing_env.kernels.vectors import LLVM_VECTOR, VECTOR, repeated, shuffled

VIEW_RADIUS = 3
VIEW_LOOKAHEAD = 3
_SIDE, _TURNS = 2 * VIEW_RADIUS + 1, VIEW_LOOKAHEAD + 1
_BYTE, _WORD = ir.IntType(8), ir.IntType(32)


def _start(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, _BYTE.as_pointer())


def _at(builder: Any, start: Any, offset: Any, target: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), target.as_pointer())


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
    """Write the lowest four bits as four bytes from `offset` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # The product holds four copies of the bits, placed so that bit k of copy k starts byte k.
        copies = builder.mul(builder.and_(values[2], _WORD(15)), _WORD(0x00204081))
        target = _at(builder, _start(context, builder, cells, values[0]), values[1], _WORD)
        builder.store(builder.and_(copies, _WORD(0x01010101)), target, align=1)

    return types.void(cells, types.intp, types.uint32), emit


def _load_lanes(builder: Any, lanes: Any, lowest: Any, goal_row: Any) -> tuple[Any, Any]:
    """Eight LANEs as 32 words, and which words are on the board. The rest are 0, and not read."""
    words = ir.VectorType(_WORD, 32)
    lines = ir.Constant(words, [word // 4 for word in range(32)])
    rows = builder.add(repeated(builder, lowest, words), lines)
    wanted = builder.icmp_unsigned("<=", rows, repeated(builder, goal_row, words))
    first = _at(builder, lanes, builder.mul(lowest, lowest.type(LANE.itemsize)), words)
    arguments = [first, _WORD(4), wanted, ir.Constant(words, None)]
    kind = ir.FunctionType(words, [argument.type for argument in arguments])
    load = cgutils.get_or_insert_function(builder.module, kind, "llvm.masked.load.v32i32.p0")
    return builder.call(load, arguments), wanted


def _load_shifts(builder: Any, motions: Any, numbers: Any, turn: Any) -> Any:
    """Each numbered motion's four shifts from `turn` on, as a view."""
    offsets = builder.mul(numbers, ir.Constant(numbers.type, [MOTION.itemsize] * 8))
    now = builder.gep(motions, [turn])  # A MOTION begins with its shifts.
    shifts = ir.Constant(numbers.type, None)
    for line in map(_WORD, range(_SIDE)):
        offset = builder.zext(builder.extract_element(offsets, line), turn.type)
        four = builder.load(_at(builder, now, offset, _WORD), align=1)
        shifts = builder.insert_element(shifts, four, line)
    return builder.zext(builder.bitcast(shifts, ir.VectorType(_BYTE, 32)), LLVM_VECTOR)


@intrinsic
def load_view(
    typing_context: Any, lanes: Any, motions: Any, lowest: Any, goal_row: Any, turn: Any
) -> Any:
    """Views of the rows from `lowest` up: (vehicles at turn 0, shifts, shelter, on the board).

    `shelter` is 1 or 0, and `on the board` is all ones or 0.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words, wanted = _load_lanes(
            builder, _start(context, builder, lanes, values[0]), *values[2:4]
        )
        offsets = {name: field[1] for name, field in (LANE.fields or {}).items()}
        halves = builder.bitcast(words, ir.VectorType(ir.IntType(16), 64))
        vehicles, flags = (
            shuffled(builder, halves, [item // 4 * 8 + offsets[name] // 2 for item in range(32)])
            for name in ("vehicles", "shelter")
        )
        numbers = shuffled(builder, words, list(range(offsets["motion"] // 4, 32, 4)))
        shifts = _load_shifts(
            builder, _start(context, builder, motions, values[1]), numbers, values[4]
        )
        shelters = builder.and_(flags, ir.Constant(LLVM_VECTOR, [1] * 32))
        parts = [vehicles, shifts, shelters, builder.sext(wanted, LLVM_VECTOR)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(VECTOR, 4)(lanes, motions, *[types.intp] * 3), emit


@intrinsic
def store_view(typing_context: Any, cells: Any, off_board: Any, traffic: Any) -> Any:
    """Write two views as the 245 bytes of an observation: one plane, then four."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first, second = (builder.bitcast(view, ir.VectorType(_BYTE, 64)) for view in values[1:])
        planes = [0, *range(32, 32 + _TURNS)]  # Each plane's item on line 0, counting both views.
        sources = [
            (2 * (plane + _TURNS * line), 1 << column)
            for plane in planes
            for line in range(_SIDE)
            for column in range(_SIDE)
        ]
        start = _start(context, builder, cells, values[0])
        # Four stores of 64 bytes. The last overlaps the third, so that it ends at the end.
        for offset in (0, 64, 128, len(sources) - 64):
            places, bits = map(list, zip(*sources[offset : offset + 64], strict=True))
            lines = shuffled(builder, first, places, second)
            picked = builder.and_(lines, ir.Constant(lines.type, bits))
            filled = builder.icmp_unsigned("!=", picked, ir.Constant(lines.type, None))
            target = _at(builder, start, _WORD(offset), lines.type)
            builder.store(builder.zext(filled, lines.type), target, align=1)

    return types.void(cells, VECTOR, VECTOR), emit
