"""Explicit vector operations for kernels, on C-contiguous float32 matrices whose rows are whole vectors.

They are LLVM vector types, which LLVM splits to fit any CPU. Nothing here checks an index.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, intp, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from penchant.domain.arrays import Floats

WIDTH = 16  # lanes in a vector: one cache line
TILE = 4  # rows that `add_tile` holds in registers: 8 of the 16 that AVX2 has

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, WIDTH)
_FLAGS = ("reassoc", "contract", "nsz")
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Return a matrix with its columns rounded up to whole vectors, and every row on a cache line."""
    lanes = -(-columns // WIDTH) * WIDTH
    flat = np.zeros(rows * lanes + WIDTH, np.float32)
    skip = -(flat.ctypes.data // flat.itemsize) % WIDTH
    return flat[skip : skip + rows * lanes].reshape(rows, lanes)


def workspace(lanes: int, *rows: int) -> tuple[Floats, ...]:
    """Return aligned matrices with these numbers of rows. One allocation keeps short the time that holds the GIL."""
    block = aligned_zeros(sum(rows), lanes)
    return tuple(block[start:stop] for start, stop in pairwise(accumulate(rows, initial=0)))


class _VectorType(types.Type):  # type: ignore[misc]
    """WIDTH float32 lanes as one numba value."""


_vector = _VectorType(f"float32x{WIDTH}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, of: Any = _VECTOR) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), of.as_pointer())


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _multiply_add(builder: Any, x: Any, y: Any, z: Any) -> Any:
    return builder.fadd(builder.fmul(x, y, flags=_FLAGS), z, flags=_FLAGS)


@_operation
def splat(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    return _vector(float32), lambda context, builder, signature, args: _broadcast(builder, args[0])


@_operation
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + WIDTH]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *args), align=4)

    return _vector(matrix, intp, intp), emit


@_operation
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """matrix[row, column : column + WIDTH] = value"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, matrix, *args[:3]), align=4)

    return types.none(matrix, intp, intp, _vector), emit


@_operation
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring matrix[row, column : column + WIDTH] into the cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, word = _address(context, builder, matrix, *args), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])  # to read, into every level, as data

    return types.none(matrix, intp, intp), emit


@_operation
def multiply(_: Any, x: Any, y: Any) -> Any:
    """x * y, lane by lane."""
    return _vector(_vector, _vector), lambda context, builder, signature, args: builder.fmul(*args, flags=_FLAGS)


@_operation
def multiply_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z, lane by lane."""
    return _vector(_vector, _vector, _vector), lambda context, builder, signature, args: _multiply_add(builder, *args)


@_operation
def axpy(_: Any, a: Any, x: Any, y: Any) -> Any:
    """a * x + y, for a scalar a."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _multiply_add(builder, _broadcast(builder, args[0]), args[1], args[2])

    return _vector(float32, _vector, _vector), emit


@_operation
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(reduce, [_FLOAT(0), args[0]], fastmath=_FLAGS)

    return float32(_vector), emit


@_operation
def add_tile(_: Any, matrix: Any, row: Any, column: Any, left: Any, right: Any, count: Any) -> Any:
    """Add left[:count].T @ right[:count] to the matrix, in its TILE rows and WIDTH columns from (row, column)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, top, start, lefts, rights, depth = args
        rows = [builder.add(top, top.type(k)) for k in range(TILE)]
        cells = [_address(context, builder, matrix, target, each, start) for each in rows]
        sums = [cgutils.alloca_once_value(builder, builder.load(cell, align=4)) for cell in cells]
        with cgutils.for_range(builder, depth) as loop:
            vector = builder.load(_address(context, builder, right, rights, loop.index, start), align=4)
            for each, held in zip(rows, sums, strict=True):
                scalar = builder.load(_address(context, builder, left, lefts, loop.index, each, _FLOAT))
                builder.store(_multiply_add(builder, _broadcast(builder, scalar), vector, builder.load(held)), held)
        for cell, held in zip(cells, sums, strict=True):
            builder.store(builder.load(held), cell, align=4)

    return types.none(matrix, intp, intp, left, right, intp), emit
