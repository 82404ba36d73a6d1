"""Programs: routines of kernel calls, and the memory that their operands point into."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled import kernel
from flownet.engine.compiled.kernel import Call

# The registers after those of `kernel`: each thread's own, then the rings' cursors.
FIRST_TICK, STOP_TICK, BLOCK, STOP_BLOCK, SEGMENT, RESUME = range(4, 10)
REGISTERS, SCRATCH, SCHEDULE, THREADS, ARRIVALS, TICKS_APART, CURSORS = range(10, 17)

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)

LINE = 64  # bytes in a cache line, and in the widest vector
TILE = 512  # elements that go through a routine together, so that they stay in the first cache


#: The place of a routine, with the START and COUNT of the elements that it is to work on.
Segment = tuple[int, int, int]
BYTES_PER_SEGMENT = 3 * 8


class Operand(NamedTuple):
    """``register + offset + step × START``. ``owner`` keeps the memory alive."""

    register: int
    offset: int = 0
    step: int = 0
    owner: Any = None


TICK, COUNT, START = Operand(kernel.TICK), Operand(kernel.COUNT), Operand(kernel.START)


def aligned(shape: int | tuple[int, ...], dtype: Any = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, and may be read two lines past their end."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 3 * LINE, np.uint8)
    skip = -memory.ctypes.data % LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def aligned_copy(values: NDArray[Any], dtype: Any = None) -> NDArray[Any]:
    """The values in `aligned` memory."""
    copy = aligned(values.shape, dtype or values.dtype)
    copy[...] = values
    return copy


def per_element(values: NDArray[Any]) -> Operand:
    """An operand that points at ``values[START]``."""
    return Operand(kernel.ZERO, values.ctypes.data, values.strides[0], values)


def for_all(value: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """One value in the form of a tile's worth, so that one kernel serves both cases."""
    return aligned_copy(np.broadcast_to(np.asarray(value, dtype), (TILE, *np.shape(value))))


class Ring:
    """``values[block, row, element]``, of which tick t uses row ``t % period``.

    A block is a group of trials that are computed together.
    """

    def __init__(
        self, values: NDArray[Any], period: int, cursors: dict[tuple[int, ...], int]
    ) -> None:
        self.values, self.period, self._cursors = values, period, cursors

    def at(self, element: int = 0, *, age: int = 0, row: int = 0) -> Operand:
        """One element in the row of ``age`` ticks ago, or that many rows further on."""
        block_bytes, row_bytes, size = self.values.strides
        cursor = (self.values.ctypes.data, block_bytes, row_bytes, self.period, -age % self.period)
        register = self._cursors.setdefault(cursor, CURSORS + len(self._cursors))
        return Operand(register, element * size + row * row_bytes, 0, self.values)

    def tile(self, element: int = 0, *, age: int = 0, row: int = 0) -> Operand:
        """Like `at`, but START elements further on."""
        return self.at(element, age=age, row=row)._replace(step=self.values.itemsize)


class Program:
    """Routines as machine words: pairs of a kernel's and its operands' address, ended by 0."""

    def __init__(self) -> None:
        self._code = [0, 0]  # no routine starts at 0
        self._operands: list[int] = []
        self._calls: list[Call] = []
        self._starts: dict[int, int] = {}

    def add(self, routine: Sequence[Call]) -> int:
        """The place at which a routine starts. The same list is added only once."""
        if id(routine) not in self._starts:
            self._starts[id(routine)] = len(self._code)
            for call in routine:
                self._code += [call.kernel.address, len(self._operands)]
                self._operands += encode(call.operands)
            self._code += [0, 0]
            self._calls.append(routine)  # type: ignore[arg-type]
        return self._starts[id(routine)]

    def link(self) -> NDArray[np.int64]:
        """The code. It is valid as long as this program is kept."""
        self._linked = np.array(self._operands, np.int64)
        code = np.array(self._code, np.int64)
        code[1::2] = self._linked.ctypes.data + 8 * code[1::2]
        return code


def encode(operands: Iterable[Any]) -> Iterator[int]:
    """Three words for each integer, array or `Operand`, also within tuples."""
    for operand in operands:
        if isinstance(operand, Operand):
            yield from operand[:3]
        elif isinstance(operand, tuple):
            yield from encode(operand)
        elif isinstance(operand, np.ndarray):
            assert operand.flags.c_contiguous
            yield from (kernel.ZERO, operand.ctypes.data, 0)
        else:
            yield from (kernel.ZERO, int(operand), 0)


def bound(call: Call) -> Callable[[], int]:
    """A function that runs a call without the GIL. Its operands must be integers and arrays."""
    operands, registers = np.fromiter(encode(call.operands), np.int64), np.zeros(CURSORS, np.int64)
    run = partial(ENTRY(call.kernel.address), operands.ctypes.data, registers.ctypes.data)
    vars(run)["kept"] = (call, operands, registers)
    return run


def run_once(call: Call) -> int:
    """Run a call by itself."""
    return bound(call)()
