"""What kernels need from LLVM and Numba does not offer: bits, atomics, hints and raw calls."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BYTE, INT, WORD, DOUBLE = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType()


def typed(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """An intrinsic's signature, and its lowering as ``emit(context, builder, *arguments)``."""
    return result(*arguments), lambda context, builder, _, values: emit(context, builder, *values)


def with_literals(function: Any) -> Any:
    """An intrinsic that needs the values of some constant arguments."""
    return intrinsic(prefer_literal=True)(function)


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set."""
    return typed(types.int64, (types.int64,), lambda _, b, mask: b.cttz(mask, cgutils.true_bit))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@with_literals
def prefetch(_: Any, pointer: Any, index: Any, to_write: Any) -> Any:
    """Start to fetch ``pointer[index]`` into the cache. The place need not exist."""

    def emit(context: Any, builder: Any, pointer: Any, index: Any, _: Any) -> None:
        place = builder.bitcast(builder.gep(pointer, [index]), BYTE.as_pointer())
        hints = (INT(to_write.literal_value), INT(3), INT(1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), place, *hints)

    return typed(types.void, (pointer, types.int64, to_write), emit)


@intrinsic
def word_at(_: Any, pointer: Any, index: Any) -> Any:
    """The eight bytes from ``pointer[index]`` on."""

    def emit(context: Any, builder: Any, pointer: Any, index: Any) -> Any:
        place = builder.bitcast(builder.gep(pointer, [index]), WORD.as_pointer())
        return builder.load(place, align=1, typ=WORD)

    return typed(types.int64, (pointer, types.int64), emit)


def callee(typing: Any, function: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """A jitted function's return type, and a way to emit a call that gives status and result."""
    signature = typing.resolve_function_type(function, arguments, {})
    compiled = function.dispatcher.overloads[signature.args]

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        context.add_linking_libs([compiled.library])
        return context.call_internal_no_propagate(builder, compiled.fndesc, signature, values)

    return signature.return_type, emit


@with_literals
def each(typing: Any, count: Any, function: Any, arguments: Any, vectors: Any) -> Any:
    """``function(i, *arguments)`` for each i below ``count``. Gives their results ORed.

    A long formula keeps the CPU waiting on its own chain of results, so LLVM is asked to
    interleave that many ``vectors``, which it does by itself only for short ones.
    """
    if not isinstance(vectors, types.IntegerLiteral):
        return None
    arguments = types.Tuple([types.unliteral(kind) for kind in arguments])
    result, call = callee(typing, function, (types.int64, *arguments))

    def emit(context: Any, builder: Any, count: Any, _: Any, values: Any, __: Any) -> Any:
        flags = cgutils.alloca_once_value(builder, WORD(0))
        with cgutils.for_range(builder, count) as loop:
            _, flag = call(context, builder, loop.index, *cgutils.unpack_tuple(builder, values))
            if result != types.void:
                flag = context.cast(builder, flag, result, types.int64)
                builder.store(builder.or_(builder.load(flags), flag), flags)
            latch = builder.block
        module = builder.module
        hint = module.add_metadata(["llvm.loop.interleave.count", INT(vectors.literal_value)])
        name = ir.values.MDValue(module, [], str(len(module.metadata)))
        name.operands = (name, hint)  # a loop's metadata starts with itself
        name.__class__ = _Distinct
        latch.terminator.set_metadata("llvm.loop", name)
        return builder.load(flags)

    return typed(types.int64, (types.int64, function, arguments, vectors), emit)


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
def fused_multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded only once on any CPU. Python has no such thing, so rules do without."""

    def emit(context: Any, builder: Any, *operands: Any) -> Any:
        return builder.fma(*operands)

    return typed(types.float64, (types.float64,) * 3, emit)


@intrinsic
def wrapping_product(_: Any, a: Any, b: Any) -> Any:
    """The low 64 bits of a product."""
    return typed(types.int64, (types.int64, types.int64), lambda _, ir, a, b: ir.mul(a, b))


@with_literals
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
            call_llvm(builder, "llvm.x86.sse2.pause", ir.VoidType())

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
