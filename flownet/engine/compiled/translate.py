"""Turning a plain Python function, and all that it calls, into Numba functions.

Numba's disk cache goes stale when a helper in another file changes, so a translation also has a
digest of everything that its machine code depends on.
"""

import dis
import functools
import math
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from flownet.digests import digest, parts_of
from flownet.engine.compiled.intrinsics import bits_of, float_of, wrapping_product
from flownet.errors import InputError
from flownet.numerics import elementary, functions, random

OPTIONS = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy"} - {"__main__"}
_FRACTION = (1 << 52) - 1
_HELPERS: dict[str, Any] = {}  # so that exp, say, is compiled once for all kernels


def _power_of_two(k: float) -> float:
    return float_of(bits_of(k + (1.5 * 2.0**52 + 1023.0)) << 52)


def _split(x: float) -> tuple[float, float]:
    lowest = bits_of(elementary.ROOT_OF_HALF)
    above = bits_of(x) - lowest  # its top 12 bits are the exponent, with a sign
    exponent = float_of((above >> 52 & 0xFFF) ^ bits_of(2.0**52 + 2048.0)) - (2.0**52 + 2048.0)
    return float_of(lowest + (above & _FRACTION)), exponent


def _fraction(high: int, low: int) -> float:
    # AVX2 cannot convert words to floats. These bits are a number from 1 to 2.
    return float_of(high << 20 | low >> 12 | bits_of(1.0)) - (1.0 - 2.0**-53)


def _divide(a: float, b: float) -> float:
    return a / b  # under NumPy's error model, a division by 0 raises nothing


def _for_numbers(library: Callable[..., Any], ours: FunctionType) -> Callable[..., Any]:
    """A stand-in for a library's function that uses ours on a number, since ours vectorises."""

    def either(x: Any) -> Any:
        return library(x)

    @overload(either, jit_options=OPTIONS, strict=False)
    def choose(x: Any) -> Any:
        if not isinstance(x, types.Float | types.Integer):
            return lambda x: library(x)
        compiled = Translation(ours).compiled()
        return lambda x: compiled(float(x))

    return either


#: Functions that are compiled as another, by the identity of the original.
_REPLACED: dict[int, Any] = {
    id(elementary.power_of_two): _power_of_two,
    id(elementary.split): _split,
    id(elementary.square_root): math.sqrt,
    id(functions.divide): _divide,
    id(random.fraction): _fraction,
    id(random.wide_product): wrapping_product,
}
_PORTABLE = {
    id(getattr(library, name)): _for_numbers(getattr(library, name), getattr(elementary, name))
    for library in (math, np)
    for name in ("exp", "log", "tanh")
}


class _DeclaredTypes(NamedTuple):
    """The types that a user gave to ``numba.njit``. They change results, so a copy keeps them."""

    signatures: list[Any]
    variables: dict[str, Any]


def _declared_types(function: Any) -> _DeclaredTypes:
    jitted: Any = vars(function).get("jitted") if isinstance(function, FunctionType) else function
    if not is_jitted(jitted):
        return _DeclaredTypes([], {})
    # If none were declared, these are only the types that it happens to have been called with.
    signatures = [] if jitted._can_compile else jitted.nopython_signatures
    return _DeclaredTypes(signatures, dict(jitted.locals))


@dataclass(eq=False)
class _Function:
    """A function that is compiled as a copy. ``globals`` and ``closure`` are what it refers to."""

    original: FunctionType
    declared: _DeclaredTypes
    number: int
    globals: dict[str, "_Reference"] = field(default_factory=dict)
    closure: list["_Reference"] = field(default_factory=list)
    jitted: Any = None


class _Module(NamedTuple):
    """A module, with those of its members that a function may use."""

    module: ModuleType
    members: dict[str, "_Reference"]


class _Constant(NamedTuple):
    """A value that Numba takes as it is, with what stands for it in the digest."""

    value: Any
    facts: list[Any]


_Reference = _Function | _Module | _Constant


class Translation:
    """A function with its helpers, as they are now.

    Attributes
    ----------
    digest
        Equal for equal machine code, given the same flownet, Numba and CPU.
    is_stable
        Whether another process would find the same digest.
    replaced, portable, libraries, shares_helpers
        What a subclass for another processor may change, beside `meaning` and `jitted`.
    """

    replaced, portable, libraries = _REPLACED, _PORTABLE, _LIBRARIES
    shares_helpers = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.is_stable = function, True
        self._functions: dict[Hashable, _Function] = {}
        self._root = self._reference(function, ())
        self.digest = digest(self._root, self._contents)

    def compiled(self) -> Any:
        """The Numba function. It compiles when it is first used."""
        return self._translated(self._root)

    def meaning(self, value: Any) -> Any:
        """What is compiled in the place of a value."""
        return self.replaced.get(id(value), value)

    def jitted(self, function: FunctionType, original: FunctionType, declared: Any) -> Any:
        """What the compiler makes of the copy of a function."""
        options = {"boundscheck": _is_users(original), "no_cpython_wrapper": True, **OPTIONS}
        return numba.njit(function, locals=declared.variables, **options)

    def users_functions(self) -> Iterator[tuple[FunctionType, list[Any]]]:
        """Each function that is not flownet's, with the constants and library names in it."""
        for function in self._functions.values():
            if _is_users(function.original):
                used = [*function.globals.values(), *function.closure]
                for module in [each for each in used if isinstance(each, _Module)]:
                    used += module.members.values()
                yield (
                    function.original,
                    [each.value for each in used if isinstance(each, _Constant)],
                )

    def _is_library(self, module: object) -> bool:
        return str(module).partition(".")[0] in self.libraries

    def _reference(self, value: Any, names: Sequence[str]) -> _Reference:
        """What a value is to a function whose code has these names in it."""
        if id(value) in self.portable:
            return _Constant(self.portable[id(value)], ["portable", value.__name__])
        value = self.meaning(value)
        declared = _declared_types(value)
        value = value.py_func if is_jitted(value) else value
        _refuse_global_randomness(value)
        if isinstance(value, ModuleType):
            return _Module(value, self._members(value, names))
        if isinstance(value, FunctionType) and not self._is_library(value.__module__):
            new = _Function(value, declared, len(self._functions))
            return self._functions.setdefault((id(value), repr(declared)), new)
        return _Constant(value, self._facts(value))

    def _members(self, module: ModuleType, names: Sequence[str]) -> dict[str, _Reference]:
        if module is np and "random" in names:
            _refuse_global_randomness(np.random)
        members = {}
        for name in dict.fromkeys(name for name in names if name in vars(module)):
            member = vars(module)[name]
            if not (isinstance(member, ModuleType) and self._is_library(module.__name__)):
                # Without its own name, so that modules which import each other come to an end.
                members[name] = self._reference(member, [each for each in names if each != name])
        return members

    def _facts(self, value: Any) -> list[Any]:
        """A constant with its exact type, on which Numba's arithmetic depends."""
        if isinstance(value, tuple):
            return [getattr(value, "_fields", None), *map(self._facts, value)]
        if isinstance(value, np.ndarray):
            return [repr((value.dtype, value.shape, value.strides)), value.tobytes()]
        if isinstance(value, int | float | complex | str | np.generic | types.Type | None):
            return [repr(value)]
        home = str(getattr(value, "__module__", None))
        if hasattr(value, "__name__") and (self._is_library(home) or home.startswith("flownet.")):
            return [home, value.__name__]
        self.is_stable = False
        return [id(value)]

    def _contents(self, value: Any) -> list[Any]:
        """What the digest goes on with. It meets each function once, which is then read."""
        if isinstance(value, _Constant):
            return ["constant", *value.facts]
        if isinstance(value, _Module):
            return ["module", value.module.__name__, *value.members.items()]
        if not isinstance(value, _Function):
            return [repr(value)]  # a constant in the code, such as 1j
        function, parts = value.original, parts_of(value.original)
        # A global that only shares its name with an attribute may be anything, so it is left alone.
        for name, used in dict(parts.globals).items():
            if any(name in _loaded_globals(code) for code in parts.codes):
                value.globals[name] = self._reference(used, parts.names)
        value.closure = [self._reference(used, parts.names) for used in parts.closure]
        arities = [code.co_argcount for code in parts.codes]
        signature = arities, self._facts(function.__defaults__), repr(value.declared)
        return [function.__code__, signature, *value.closure, *value.globals.items()]

    def _translated(self, reference: _Reference) -> Any:
        """What compiled code sees in the place of a reference."""
        if isinstance(reference, _Constant):
            return reference.value
        if isinstance(reference, _Function):
            if reference.jitted is None and self.shares_helpers:
                reference.jitted = self._shared(reference)
            if reference.jitted is None:
                self._jit(reference)
            return reference.jitted
        module = reference.module
        members = {name: self._translated(member) for name, member in reference.members.items()}
        if all(member is vars(module)[name] for name, member in members.items()):
            return module
        stand_in = ModuleType(module.__name__)
        vars(stand_in).update(vars(module) | members)
        return stand_in

    def _shared(self, function: _Function) -> Any:
        """For one of flownet's own helpers, the translation that all kernels share, or None."""
        original = function.original
        if function is self._root or _is_users(original) or original.__closure__:
            return None
        alone = type(self)(original)
        if not alone.is_stable:
            return None
        if alone.digest not in _HELPERS:
            _HELPERS[alone.digest] = alone.compiled()
        return _HELPERS[alone.digest]

    def _jit(self, function: _Function) -> None:
        """Give Numba a copy of a function, which sees the translations of what it refers to."""
        original, declared = function.original, function.declared
        namespace: dict[str, Any] = {"__name__": __name__}
        cells = tuple(CellType() for _ in function.closure)
        copy = FunctionType(original.__code__, namespace, None, original.__defaults__, cells)
        # Machine code is linked by name, also with code cached by other processes.
        copy.__qualname__ = f"{original.__name__}_{self.digest}_{function.number}"
        # This comes first, since the function may refer to itself.
        function.jitted = self.jitted(copy, original, declared)
        for name, reference in function.globals.items():
            namespace[name] = self._translated(reference)
        for cell, reference in zip(cells, function.closure, strict=True):
            cell.cell_contents = self._translated(reference)
        for signature in declared.signatures:
            function.jitted.compile(signature)
        if declared.signatures:
            function.jitted.disable_compile()


@functools.lru_cache(maxsize=1024)  # reading bytecode is slow, and kernels share their helpers
def _loaded_globals(code: CodeType) -> frozenset[str]:
    return frozenset(op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")


def _is_users(function: FunctionType) -> bool:
    return not str(function.__module__).startswith("flownet.")


def _refuse_global_randomness(value: Any) -> None:
    owner = getattr(value, "__self__", value)
    home = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    if home == "random" or home.startswith("numpy.random"):
        raise InputError(
            f"it draws from {home.removesuffix('.mtrand')}, which the seed does not govern",
            remedy="Take an argument named draw (uniform in 0 … 1) or gauss (standard normal).",
        )
