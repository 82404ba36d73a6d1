"""What kernels need from LLVM and Numba does not offer: vectors, atomics and raw calls.

LLVM lowers a vector of any length for any CPU. It never reorders or fuses float operations here,
so each lane has the bits of the scalar code.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

BYTE, INT, WORD, DOUBLE = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType()

_INTERLEAVE = 4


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


def typed(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """An intrinsic's signature, and its lowering as ``emit(context, builder, *arguments)``."""
    return result(*arguments), lambda context, builder, _, values: emit(context, builder, *values)


def _literal(function: Any) -> Any:
    return intrinsic(prefer_literal=True)(function)


def _vector_at(builder: Any, pointer: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), vector.as_pointer())


@_literal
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


@_literal
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector with one value in every lane."""
    kind = Vector(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, value: Any, _: Any) -> Any:
        empty = context.get_value_type(kind)(ir.Undefined)
        first = builder.insert_element(empty, value, INT(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(INT, kind.lanes)(None))

    return typed(kind, (kind.dtype, lanes), emit)


@_literal
def gather(_: Any, pointer: Any, indices: Any, index: Any, lanes: Any) -> Any:
    """``pointer[indices[index : index + lanes]]``, by plain loads, which beat a gather."""
    kind, bits = Vector(pointer.dtype, lanes.literal_value), indices.dtype.bitwidth

    def emit(context: Any, builder: Any, pointer: Any, indices: Any, index: Any, _: Any) -> Any:
        vector = context.get_value_type(kind)(ir.Undefined)
        for lane in range(kind.lanes):
            if lane % (64 // bits) == 0:  # loads are what limits this, so one fetches several indices
                at = _vector_at(builder, indices, builder.add(index, WORD(lane)), WORD)
                word = builder.load(at, align=1, typ=WORD)
            place = builder.and_(builder.lshr(word, WORD(lane * bits % 64)), WORD(2**bits - 1))
            value = builder.load(builder.gep(pointer, [place]))
            vector = builder.insert_element(vector, value, INT(lane))
        return vector

    return typed(kind, (pointer, indices, types.int64, lanes), emit)


@intrinsic
def nonzero_mask(_: Any, vector: Any) -> Any:
    """A bit for each lane of an integer vector that is not 0."""

    def emit(context: Any, builder: Any, vector: Any) -> Any:
        lanes = builder.icmp_unsigned("!=", vector, vector.type(None))
        return builder.zext(builder.bitcast(lanes, ir.IntType(vector.type.count)), WORD)

    return typed(types.int64, (vector,), emit)


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set."""
    return typed(types.int64, (types.int64,), lambda _, b, mask: b.cttz(mask, cgutils.true_bit))


@intrinsic
def without_lowest_bit(_: Any, mask: Any) -> Any:
    """``mask & (mask - 1)``, where the subtraction may wrap."""
    return typed(types.int64, (types.int64,), lambda _, b, mask: b.and_(mask, b.sub(mask, WORD(1))))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def prefetch(_: Any, pointer: Any, index: Any) -> Any:
    """Start to fetch ``pointer[index]`` into the cache. The place need not exist."""

    def emit(context: Any, builder: Any, pointer: Any, index: Any) -> None:
        place = builder.bitcast(builder.gep(pointer, [index]), BYTE.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, INT(0), INT(3), INT(1))

    return typed(types.void, (pointer, types.int64), emit)


def callee(typing: Any, function: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """A jitted function's return type, and a way to emit a call that gives status and result."""
    signature = typing.resolve_function_type(function, arguments, {})
    compiled = function.dispatcher.overloads[signature.args]

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        context.add_linking_libs([compiled.library])
        return context.call_internal_no_propagate(builder, compiled.fndesc, signature, values)

    return signature.return_type, emit


@intrinsic
def each(typing: Any, count: Any, function: Any, arguments: Any) -> Any:
    """``function(i, *arguments)`` for each i below ``count``. Gives their results ORed.

    A long formula keeps the CPU waiting on its own chain of results, so LLVM is asked to
    interleave several vectors, which it does by itself only for short ones.
    """
    arguments = types.Tuple([types.unliteral(kind) for kind in arguments])
    result, call = callee(typing, function, (types.int64, *arguments))

    def emit(context: Any, builder: Any, count: Any, _: Any, values: Any) -> Any:
        flags = cgutils.alloca_once_value(builder, WORD(0))
        with cgutils.for_range(builder, count) as loop:
            _, flag = call(context, builder, loop.index, *cgutils.unpack_tuple(builder, values))
            if result != types.void:
                flag = context.cast(builder, flag, result, types.int64)
                builder.store(builder.or_(builder.load(flags), flag), flags)
            latch = builder.block
        module = builder.module
        hint = module.add_metadata(["llvm.loop.interleave.count", INT(_INTERLEAVE)])
        name = ir.values.MDValue(module, [], str(len(module.metadata)))
        name.operands = (name, hint)  # a loop's metadata starts with itself
        name.__class__ = _Distinct
        latch.terminator.set_metadata("llvm.loop", name)
        return builder.load(flags)

    return typed(types.int64, (types.int64, function, arguments), emit)


class _Distinct(ir.values.MDValue):  # type: ignore[misc]
    __eq__, __hash__ = object.__eq__, object.__hash__


@intrinsic
def no_aliases(_: Any) -> Any:
    """Promise that what the caller writes through one pointer, it reads through no other."""

    def emit(context: Any, builder: Any) -> None:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return typed(types.void, (), emit)


@intrinsic
def bits_of(_: Any, x: Any) -> Any:
    """A float's bits. Those of floats without a sign are ordered like the floats, with NaN last."""
    return typed(types.int64, (types.float64,), lambda _, builder, x: builder.bitcast(x, WORD))


@intrinsic
def float_of(_: Any, bits: Any) -> Any:
    """The float with these bits."""
    return typed(types.float64, (types.int64,), lambda _, b, bits: b.bitcast(bits, DOUBLE))


@intrinsic
def wrapping_product(_: Any, a: Any, b: Any) -> Any:
    """The low 64 bits of a product."""
    return typed(types.int64, (types.int64, types.int64), lambda _, ir, a, b: ir.mul(a, b))


@_literal
def atomic(_: Any, operation: Any, pointer: Any, value: Any) -> Any:
    """Apply "add", "min" or "max" to ``pointer[0]`` as one step, and give its old value."""

    def emit(context: Any, builder: Any, _: Any, pointer: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation.literal_value, pointer, value, "acq_rel")

    return typed(types.int64, (operation, pointer, types.int64), emit)


@intrinsic
def acquire(_: Any, pointer: Any) -> Any:
    """``pointer[0]`` as other threads have left it."""
    return typed(types.int64, (pointer,), lambda _, b, at: b.load_atomic(at, "acquire", 8))


@intrinsic
def relax(_: Any) -> Any:
    """Tell the CPU that this is a waiting loop."""

    def emit(context: Any, builder: Any) -> None:
        if platform.machine().lower() in ("x86_64", "amd64"):
            _call(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return typed(types.void, (), emit)


@intrinsic
def call_address(_: Any, address: Any, operands: Any, registers: Any) -> Any:
    """Call the kernel at an address."""

    def emit(context: Any, builder: Any, address: Any, operands: Any, registers: Any) -> Any:
        kind = ir.FunctionType(WORD, [WORD, registers.type]).as_pointer()
        return builder.call(builder.inttoptr(address, kind), [operands, registers])

    return typed(types.int64, (types.int64, types.int64, registers), emit)


@intrinsic
def call_without_arguments(_: Any, address: Any) -> Any:
    """Call a C function such as ``sched_yield``."""

    def emit(context: Any, builder: Any, address: Any) -> None:
        builder.call(builder.inttoptr(address, ir.FunctionType(INT, []).as_pointer()), [])

    return typed(types.void, (types.int64,), emit)


@intrinsic
def pointer_like(_: Any, pointer: Any, address: Any) -> Any:
    """An address as a pointer of the same type as another."""
    return typed(pointer, (pointer, types.int64), lambda _, b, like, at: b.inttoptr(at, like.type))
