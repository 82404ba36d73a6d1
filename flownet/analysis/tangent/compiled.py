"""Changes advanced by the compiled engine's driver, as if they were trials. This loads Numba."""

from __future__ import annotations

import time
from typing import Any

import numba
import numpy as np

from flownet.analysis.linearised import Linearised
from flownet.analysis.tangent.changes import Changes, entries_of
from flownet.analysis.tangent.links import LinkKernel
from flownet.analysis.tangent.orthonormal import KEPT, REACHED, WIDTH, reviewer, starts_stride
from flownet.engine import work
from flownet.engine.compiled import program
from flownet.engine.compiled.assembly import Assembly
from flownet.engine.compiled.drawing import Drawing
from flownet.engine.compiled.driver import drive
from flownet.engine.compiled.governor import Governor
from flownet.engine.compiled.intrinsics import call_address, pointer_like
from flownet.engine.compiled.kernel import FloatPtr, Int64Ptr, Kernel
from flownet.engine.compiled.memory import NO_FAULT, Memory
from flownet.engine.compiled.placement import Placement
from flownet.engine.compiled.planner import SHARED_WORK, Plan, lanes_for
from flownet.engine.compiled.program import FIRST_TICK, STOP_TICK, Ring
from flownet.engine.compiled.team import Team
from flownet.engine.compiled.vectors import lane, load, splat
from flownet.engine.state import REAL, Setup
from flownet.models.parameters import Floats
from flownet.network import variants
from flownet.network.edges import Ints


class CompiledChanges(Changes):
    """``seed`` is that of the run, whose order of turns they keep."""

    def __init__(self, linearised: Linearised, count: int, tick: int, seed: int) -> None:
        super().__init__(linearised, count, tick)
        network = linearised.network
        quiet = variants.with_parameter(network, "noise", np.zeros(network.size))
        setup = Setup.of(quiet, seed, count)
        each_tick = count * work.of_a_tick(quiet)
        threads = numba.config.NUMBA_NUM_THREADS if each_tick >= 2 * SHARED_WORK else 1
        # The shortest vector has room for 4, and even 2 changes are quicker in it than apart.
        lanes = 1 if count == 1 or network.update == "random" else lanes_for(max(count, 4))
        self._memory = memory = Memory(Placement(network, lanes), count)
        memory.trials.values[:] = 0  # all take their turns in the order of the run
        memory.fault[0] = NO_FAULT
        self._links = LinkKernel(linearised, memory, Drawing(setup, memory))
        plan = Plan(memory, threads, np.full(network.size, REAL, np.int8))
        plan.choose_layouts(np.ones(network.size))
        self._team = Team(memory, Assembly(memory, plan, self._links), threads)
        self._governor = Governor(2e-10 * each_tick)
        self._stop = np.zeros(1, np.int64)
        self._bind(linearised)

    def _follow(self, slopes: Floats) -> None:
        self._links.read(slopes, self.tick)
        self._stop[0] = stop = self.tick + len(slopes)
        if self._team.size == 1:
            self._take_strides()
        while starts_stride(self._clock, stop):
            self._advance_in_threads(self.tick, int(self._clock[REACHED]))
            self._review()

    def _review(self) -> None:
        self._review_rings()

    def _advance_in_threads(self, tick: int, stop: int) -> None:
        while tick < stop:
            ticks, threads = self._governor.next_slice(stop - tick, self._team.size)
            started = time.perf_counter()
            self._team.run(tick, tick + ticks, threads)
            self._governor.report(ticks, threads, time.perf_counter() - started)
            tick += ticks

    def _bind(self, linearised: Linearised) -> None:
        """Make the calls of the two kernels below."""
        memory, links, worker = self._memory, self._links, self._team.alone
        lanes, to_copy = memory.placement.lanes, memory.copies[-1] * memory.elements
        window = _described(linearised, memory.outputs, to_copy, lanes, *links.in_window)
        unsent = _described(linearised, links.unsent, 0, lanes, *links.in_unsent)
        memos = [block.ctypes.data for memo in memory.memos for block in memo.values]
        arrays = (self._kept, self._vectors, self._is_alive, self._growths, self._totals)
        rings = (lanes, window, unsent, np.array([len(memos), *memos], np.int64))
        call = _review_rings(self._clock, *self._kept.shape, *arrays, *rings)
        self._review_rings = program.bound(call)

        self._operands = np.fromiter(program.encode(call.operands), np.int64)
        calls = [drive.address, worker.operands.ctypes.data]
        calls += [_review_rings.address, self._operands.ctypes.data]
        own = (np.asarray(worker.registers), np.asarray(worker.counter))
        self._take_strides = program.bound(_strides(self._clock, self._stop, *own, np.array(calls)))


def _described(
    linearised: Linearised, ring: Ring, to_copy: int, lanes: int, variables: Ints, offsets: Ints
) -> Ints:
    """A ring for a kernel: six words on its shape, and then three for each entry that it holds.

    These are the entry, its age in ticks, and its element in a row.
    """
    entries, ages, places = entries_of(linearised, variables)
    block_size, row_size, _ = (stride // 8 for stride in ring.values.strides)
    shape = [ring.values.ctypes.data, ring.period, row_size, block_size, to_copy, len(entries)]
    triples = np.stack([entries, ages, offsets[places] * lanes], axis=1)
    return np.concatenate([shape, triples.ravel()]).astype(np.int64)


def _exchange(
    vectors: Any, count: int, size: int, ring: Any, tick: int, lanes: int, is_written: bool
) -> None:
    """Read the vectors from a `_described` ring as it is before a tick, or write them into it."""
    if ring[5] == 0:
        return
    values, period, row_size = pointer_like(vectors, ring[0]), ring[1], ring[2]
    block_size, to_copy, now = ring[3], ring[4], tick % period
    first, place_in_block = 0, 0
    for change in range(count):
        for at in range(6, 6 + 3 * ring[5], 3):
            entry, row = change * size + ring[at], now - ring[at + 1]
            row += period if row < 0 else 0
            element = first + row * row_size + ring[at + 2] + place_in_block
            if is_written:
                values[element] = values[element + to_copy] = vectors[entry]
            else:
                vectors[entry] = values[element]
        place_in_block += 1
        if place_in_block == lanes:
            first, place_in_block = first + block_size, 0


def _dot(vectors: Any, one: int, other: int, size: int) -> float:
    """`orthonormal.dot`, with the partial sums side by side."""
    total, whole = 0.0, size - size % WIDTH
    if whole:
        totals = splat(0.0, WIDTH)
        for at in range(0, whole, WIDTH):
            totals += load(vectors, one + at, WIDTH) * load(vectors, other + at, WIDTH)
        for place in range(WIDTH):
            total += lane(totals, place)
    for at in range(whole, size):
        total += vectors[one + at] * vectors[other + at]
    return total


_review = reviewer(_dot)


@Kernel
def _review_rings(
    clock: Int64Ptr,
    count: int,
    size: int,
    kept: FloatPtr,
    vectors: FloatPtr,
    is_alive: Int64Ptr,
    growths: FloatPtr,
    totals: FloatPtr,
    lanes: int,
    window: Int64Ptr,
    unsent: Int64Ptr,
    memos: Int64Ptr,
) -> None:
    """Take the changes from the rings, review them, and put the kept ones back."""
    if clock[REACHED] > clock[KEPT]:
        for ring in (window, unsent):
            _exchange(vectors, count, size, ring, clock[REACHED], lanes, False)
    _review(clock, count, size, kept, vectors, is_alive, growths, totals)
    for ring in (window, unsent):
        _exchange(kept, count, size, ring, clock[KEPT], lanes, True)
    for at in range(1, 1 + memos[0]):  # sums that a layout has made ahead are out of date
        pointer_like(memos, memos[at])[0] = 0


@Kernel
def _strides(
    clock: Int64Ptr, stop: Int64Ptr, registers: Int64Ptr, next_block: Int64Ptr, calls: Int64Ptr
) -> None:
    """Drive and review in turn on one thread, whose strides are too short to return to Python."""
    while starts_stride(clock, stop[0]):
        registers[FIRST_TICK], registers[STOP_TICK] = clock[KEPT], clock[REACHED]
        next_block[0] = 0
        call_address(calls[0], calls[1], registers)
        call_address(calls[2], calls[3], registers)
