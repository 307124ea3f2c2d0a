"""Ways to keep hot loops vectorised, and free of unpredictable branches."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import types
from numba.extending import intrinsic

from heatprint.kernels.jit import leaf

INDEX = 2**15 - 1  # the bits of a key that hold its index
DOUBLING = 2**23  # what doubling a value adds to its key
LANES = 16  # of 32 bits, in the widest vectors
TOGGLED_WORDS = 8  # of 32 bits, which `toggle` takes at once


@leaf
def key(value: Any, index: Any) -> Any:
    """An int32 that sorts like a positive value, to 2 digits, and carries an index along.

    One vectorised minimum then finds both. It works because such floats sort like their bits.
    """
    return np.int32(np.float32(value).view(np.int32) & ~INDEX | index)


@intrinsic  # type: ignore[untyped-decorator]
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression that the compiler will not turn into a branch."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(condition, if_true, if_true), build


@intrinsic  # type: ignore[untyped-decorator]
def add(_: Any, total: Any, term: Any) -> Any:
    """For a running sum of floats whose terms the compiler may take in any order."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc"])

    return total(total, total), build


@intrinsic  # type: ignore[untyped-decorator]
def add_bytes(_: Any, byte: Any, other: Any) -> Any:
    """Their sum, or 255 if that is less."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte = ir.IntType(8)
        kind = ir.FunctionType(byte, [byte, byte])
        function = builder.module.declare_intrinsic("llvm.uadd.sat", [byte], kind)
        return builder.call(function, arguments)

    return types.uint8(types.uint8, types.uint8), build


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, address: Any) -> Any:
    """Start to bring the memory at an address into the cache. Any address is safe."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        read, keep, data = word(0), word(2), word(1)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), read, keep, data])

    return types.void(types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def toggle(_: Any, words: Any, start: Any, other: Any) -> Any:
    """XOR the words from one start with those from another."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, *starts = arguments
        rows = [_vector(context, builder, words, array, at, TOGGLED_WORDS) for at in starts]
        builder.store(builder.xor(*(builder.load(at, align=4) for at in rows)), rows[0], align=4)

    return types.void(words, types.intp, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def add_where(_: Any, array: Any, start: Any, bits: Any, term: Any) -> Any:
    """Of the 32 integers from the start, add the term to each whose bit is set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _vector(context, builder, array, arguments[0], arguments[1], 32)
        old, word = builder.load(target, align=4), ir.IntType(32)
        zeros = old.type(None)
        first = builder.insert_element(zeros, arguments[3], word(0))
        terms = builder.shuffle_vector(first, zeros, ir.VectorType(word, 32)(None))
        chosen = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 32))
        builder.store(builder.add(old, builder.select(chosen, terms, zeros)), target, align=4)

    return types.void(array, types.intp, types.uint32, array.dtype), build


def _vector(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    """The address of that many elements as one vector. LLVM cuts it to the processor's width."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(first, vector.as_pointer())
