"""Kernels: compiled functions that a program calls by address, each cached on disk by itself.

Numba's cache misses when a jitted function is an argument, and an address is only a number. So
one driver serves every model and layout, and nothing is compiled until a network needs it.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, NamedTuple, cast

import llvmlite
import numba
from numba import types
from numba.core.ccallback import CFunc
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from flownet.engine.compiled.cache import KernelCache
from flownet.engine.compiled.intrinsics import WORD, typed
from flownet.engine.compiled.translate import Translation

# Bare pointers, which a kernel indexes like arrays. They have no length, and no check of bounds.
FloatPtr = Annotated[Any, types.CPointer(types.float64)]
Int64Ptr = Annotated[Any, types.CPointer(types.int64)]
Int32Ptr = Annotated[Any, types.CPointer(types.int32)]
UInt32Ptr = Annotated[Any, types.CPointer(types.uint32)]
UInt16Ptr = Annotated[Any, types.CPointer(types.uint16)]
Int8Ptr = Annotated[Any, types.CPointer(types.int8)]

#: Registers that every program has. An operand is a register, plus an offset, plus a step × START.
ZERO, TICK, START, COUNT = range(4)

_WORDS = types.CPointer(types.int64)
_LOADED: dict[str, CFunc] = {}


def pointer_to(dtype: Any) -> Any:
    """Numba's type for a pointer to numbers of one of NumPy's types."""
    return types.CPointer(numba.from_dtype(dtype))


class Call(NamedTuple):
    """A kernel with its operands."""

    kernel: "Kernel"
    operands: tuple[Any, ...]


class Kernel:
    """A function of integers and pointers, as its annotations say. Calling it makes a `Call`.

    If it returns a number, the driver skips that many calls, or pauses if it is negative.
    """

    def __init__(
        self, function: Callable[..., Any], translation: type[Translation] = Translation
    ) -> None:
        self._function, self._translation = function, translation

    def __call__(self, *operands: Any) -> Call:
        return Call(self, operands)

    @functools.cached_property
    def address(self) -> int:
        """Where the machine code is: from memory, from disk or from the compiler."""
        signature = inspect.signature(self._function, eval_str=True)
        kinds = tuple(
            types.int64 if parameter.annotation is int else parameter.annotation.__metadata__[0]
            for parameter in signature.parameters.values()
        )
        translation = self._translation(self._function)
        facts = repr((translation.digest, kinds, _platform())).encode()
        name = f"{self._function.__name__}_{hashlib.blake2b(facts, digest_size=10).hexdigest()}"
        if name not in _LOADED:
            template = _telling if signature.return_annotation is int else _silent
            scope = {"__name__": __name__, "body": translation.compiled(), "read": _reader(kinds)}
            entry = FunctionType(template.__code__, scope)
            entry.__qualname__ = name  # which names its file in the cache
            native = CFunc(entry, ((_WORDS, _WORDS), types.int64), {}, {"error_model": "numpy"})
            if translation.is_stable:
                with contextlib.suppress(RuntimeError):  # no folder can be written to
                    native._cache = KernelCache(entry)  # type: ignore[attr-defined]
            native.compile()
            _LOADED.setdefault(name, native)  # another thread may already be using its own
        return cast(int, _LOADED[name].address)


# The templates of a kernel's entry point. Each copy has its own `body` and `read`.
body: Any = None
read: Any = None


def _silent(operands: Any, registers: Any) -> int:
    body(*read(operands, registers))
    return 0


def _telling(operands: Any, registers: Any) -> Any:
    return body(*read(operands, registers))


def _reader(kinds: tuple[Any, ...]) -> Any:
    """An intrinsic that works out a kernel's arguments from its operands."""
    arguments = types.Tuple(kinds)

    def emit(context: Any, builder: Any, operands: Any, registers: Any) -> Any:
        def word(array: Any, index: Any) -> Any:
            return builder.load(builder.gep(array, [index]))

        places = (WORD(place) for place in range(3 * 2**10))
        start = word(registers, WORD(START))

        def argument(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [argument(part) for part in kind])
            register, offset, step = (word(operands, next(places)) for _ in range(3))
            value = builder.add(word(registers, register), offset)
            if kind == types.int64:
                return value
            value = builder.add(value, builder.mul(step, start))
            return builder.inttoptr(value, context.get_value_type(kind))

        return argument(arguments)

    def read(_: Any, operands: Any, registers: Any) -> Any:
        announce_compiling()  # Numba gets here first, and only if the cache has nothing
        return typed(arguments, (operands, registers), emit)

    return intrinsic(read)


def cache_folder() -> Path | None:
    """Where kernels are kept, or None if no folder can be written to."""
    try:
        return Path(KernelCache(_silent).cache_path)
    except RuntimeError:
        return None


@functools.cache
def cpu_has(feature: str) -> bool:
    """Whether the CPU that Numba compiles for has a feature, by LLVM's name for it."""
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


@functools.cache
def _platform() -> tuple[Any, ...]:
    """What machine code depends on besides Python functions: the intrinsics, Numba and the CPU."""
    folder = Path(__file__).parent
    files = ("intrinsics.py", "kernel.py", "models.py", "translate.py", "vectors.py")
    sources = [(folder / name).read_bytes() for name in files]
    sources.append((folder.parents[1] / "numerics" / "elementary.py").read_bytes())
    target = cpu_target.target_context.codegen().magic_tuple()
    versions = numba.__version__, llvmlite.__version__
    return hashlib.blake2b(b"".join(sources)).hexdigest(), versions, target


@functools.cache
def announce_compiling() -> None:
    """Tell the user, once, why the start takes a while."""
    logging.getLogger("flownet").info("Compiling. This takes some seconds, and is done only once.")
