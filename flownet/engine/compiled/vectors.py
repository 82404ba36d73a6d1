"""Vectors for kernels, of any length and on any CPU, since LLVM cuts them to size.

It never reorders or fuses float operations here, so each lane has the bits of the scalar code.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from flownet.engine.compiled.intrinsics import INT, WORD, call_llvm, typed, with_literals


class Vector(types.Type):  # type: ignore[misc]
    """``lanes`` numbers that are added or multiplied at once."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _define_operator(function: Any, on_floats: str, on_integers: str) -> None:
    @type_callable(function)
    def typing(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(function, Vector, Vector)
    def lowering(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_float = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, on_floats if is_float else on_integers)(*arguments)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.iadd, "fadd", "add")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.truediv, "fdiv", "sdiv")
_define_operator(operator.and_, "and_", "and_")
_define_operator(operator.xor, "xor", "xor")


def _vector_at(builder: Any, pointer: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), vector.as_pointer())


@with_literals
def load(_: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    """``pointer[index : index + lanes]`` as a vector."""
    kind = Vector(pointer.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, pointer: Any, index: Any, _: Any) -> Any:
        vector = context.get_value_type(kind)
        return builder.load(_vector_at(builder, pointer, index, vector), align=1, typ=vector)

    return typed(kind, (pointer, types.int64, lanes), emit)


@intrinsic
def store(_: Any, pointer: Any, index: Any, vector: Any) -> Any:
    """Write a vector at ``pointer[index]``."""

    def emit(context: Any, builder: Any, pointer: Any, index: Any, vector: Any) -> Any:
        builder.store(vector, _vector_at(builder, pointer, index, vector.type), align=1)

    return typed(types.void, (pointer, types.int64, vector), emit)


@intrinsic
def store_first(_: Any, pointer: Any, index: Any, vector: Any, count: Any) -> Any:
    """Write at most the first ``count`` lanes of a vector."""

    def emit(context: Any, builder: Any, pointer: Any, index: Any, values: Any, count: Any) -> None:
        with builder.if_else(builder.icmp_signed(">=", count, WORD(vector.lanes))) as (whole, part):
            with whole:
                builder.store(values, _vector_at(builder, pointer, index, values.type), align=1)
            with part:
                spare = cgutils.alloca_once_value(builder, values)
                first = builder.bitcast(spare, pointer.type)
                cgutils.memcpy(builder, builder.gep(pointer, [index]), first, count)

    return typed(types.void, (pointer, types.int64, vector, types.int64), emit)


@with_literals
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector with one value in every lane."""
    kind = Vector(types.unliteral(value), lanes.literal_value)

    return typed(kind, (kind.dtype, lanes), lambda _, b, value, __: _splat(b, value, kind.lanes))


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    first = builder.insert_element(empty, value, INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT, lanes)(None))


@with_literals
def gather(_: Any, pointer: Any, indices: Any, index: Any, lanes: Any) -> Any:
    """``pointer[indices[index : index + lanes]]``, by plain loads, which beat a gather."""
    kind, bits = Vector(pointer.dtype, lanes.literal_value), indices.dtype.bitwidth

    def emit(context: Any, builder: Any, pointer: Any, indices: Any, index: Any, _: Any) -> Any:
        vector = context.get_value_type(kind)(ir.Undefined)
        for lane in range(kind.lanes):
            # Loads are what limits this, so one fetches several indices.
            if lane % (64 // bits) == 0:
                at = _vector_at(builder, indices, builder.add(index, WORD(lane)), WORD)
                word = builder.load(at, align=1, typ=WORD)
            place = builder.and_(builder.lshr(word, WORD(lane * bits % 64)), WORD(2**bits - 1))
            value = builder.load(builder.gep(pointer, [place]))
            vector = builder.insert_element(vector, value, INT(lane))
        return vector

    return typed(kind, (pointer, indices, types.int64, lanes), emit)


@intrinsic
def outer(_: Any, left: Any, right: Any) -> Any:
    """Each of ``left`` times all of ``right``, one after another."""
    kind = Vector(types.float64, left.lanes * right.lanes)

    def emit(context: Any, builder: Any, lefts: Any, rights: Any) -> Any:
        def pick(values: Any, places: list[int]) -> Any:
            return builder.shuffle_vector(values, values, ir.VectorType(INT, kind.lanes)(places))

        of_left = [place // right.lanes for place in range(kind.lanes)]
        of_right = [place % right.lanes for place in range(kind.lanes)]
        return builder.fmul(pick(lefts, of_left), pick(rights, of_right))

    return typed(kind, (left, right), emit)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """One of a vector's numbers."""
    return typed(vector.dtype, (vector, types.int64), lambda _, b, v, at: b.extract_element(v, at))


@intrinsic
def sum_of_lanes(_: Any, vector: Any) -> Any:
    """The sum of 2ⁿ floats, by adding the upper half to the lower one again and again."""

    def emit(context: Any, builder: Any, values: Any) -> Any:
        while half := values.type.count // 2:
            halves = (ir.VectorType(INT, half)([*range(k, k + half)]) for k in (0, half))
            values = builder.fadd(*[builder.shuffle_vector(values, values, h) for h in halves])
        return builder.extract_element(values, INT(0))

    return typed(vector.dtype, (vector,), emit)


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    """A vector of integers as floats."""
    kind = Vector(types.float64, vector.lanes)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        return builder.sitofp(values, context.get_value_type(kind))

    return typed(kind, (vector,), emit)


@with_literals
def lanes_where(_: Any, vector: Any, relation: Any) -> Any:
    """A bit for each lane that is ">", "<" or "!=" zero."""

    def emit(context: Any, builder: Any, values: Any, _: Any) -> Any:
        is_float = isinstance(vector.dtype, types.Float)
        compare = builder.fcmp_ordered if is_float else builder.icmp_signed
        bits = compare(relation.literal_value, values, values.type(None))
        return builder.zext(builder.bitcast(bits, ir.IntType(vector.lanes)), WORD)

    return typed(types.int64, (vector, relation), emit)


@intrinsic
def masked(_: Any, vector: Any, bits: Any) -> Any:
    """A vector of at most 64 with zeros in the lanes whose bit is not set."""

    def emit(context: Any, builder: Any, values: Any, bits: Any) -> Any:
        own = builder.trunc(bits, ir.IntType(vector.lanes))
        chosen = builder.bitcast(own, ir.VectorType(ir.IntType(1), vector.lanes))
        return builder.select(chosen, values, values.type(None))

    return typed(vector, (vector, types.int64), emit)


@intrinsic
def rotated(_: Any, vector: Any, bits: Any, lanes: Any) -> Any:
    """2ⁿ words with the bits of each moved up by some places in a circle, and the words likewise.

    It is quick where the compiler knows the two distances.
    """
    count = vector.lanes

    def emit(context: Any, builder: Any, words: Any, bits: Any, lanes: Any) -> Any:
        name, distances = f"llvm.fshl.v{count}i64", _splat(builder, bits, count)
        words = call_llvm(builder, name, words.type, words, words, distances)
        for power in range(count.bit_length() - 1):
            places = ir.VectorType(INT, count)([(k - 2**power) % count for k in range(count)])
            is_moved = builder.trunc(builder.lshr(lanes, WORD(power)), ir.IntType(1))
            words = builder.select(is_moved, builder.shuffle_vector(words, words, places), words)
        return words

    return typed(vector, (vector, types.int64, types.int64), emit)
