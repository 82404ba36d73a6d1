"""Long delays, summed ahead with time along the vector.

What an edge of delay 8 or more will carry is known for 8 ticks, so it is read once for them all.
The edges of delay 4 to 7 make a second such *tier*. The longest delays come first in every sum, so
each tier goes on from the one before, and the shortest delays go on from the last as `Slices`.
"""

from __future__ import annotations

import functools
from functools import cached_property
from typing import NamedTuple

import numpy as np

from flownet.engine.compiled.intrinsics import no_aliases, prefetch
from flownet.engine.compiled.kernel import Call, FloatPtr, Int32Ptr, Int64Ptr, Kernel, UInt32Ptr
from flownet.engine.compiled.layouts.base import Band, Layout, read_cost
from flownet.engine.compiled.layouts.slices import Slices
from flownet.engine.compiled.program import TICK, Operand, aligned_copy
from flownet.engine.compiled.vectors import load, splat, store

_CHOICES = ((8, 4), (8,), (4,))  # of tiers, by their ticks
_FETCHED_EDGES = 24  # how far before its turn an edge's outputs are fetched
_MOST_SLID = 1024  # ticks
# The words of a tier's memo: the ticks at which its sums run out, its table was last brought up to
# date, and its table started.
_DUE, _MADE, _STARTED = range(3)


def _slide(
    tick: int, memo: Int64Ptr, window: FloatPtr, width: int, ages: int, by_time: FloatPtr
) -> int:
    """Bring a table by slot and tick up to date with the window, and give the place of its start.

    The table slides on by a place a tick. So only the new outputs are written, and they take the
    places of the next slot's oldest.
    """
    fresh = min(tick - memo[_MADE], ages)
    if memo[_DUE] == 0 or tick - memo[_STARTED] > _MOST_SLID:
        memo[_STARTED], fresh = tick, ages
    memo[_MADE], start = tick, tick - memo[_STARTED]
    for first in range(0, width, 8):
        for age in range(ages - fresh, ages):
            for slot in range(first, first + 8):
                by_time[start + slot * ages + age] = window[age * width + slot]
    return int(start)


@functools.cache
def _kernel(ticks: int, earlier_ticks: int) -> Kernel:
    def sum_ahead(
        tick: int,
        memo: Int64Ptr,
        rows: int,
        ahead: FloatPtr,
        earlier: FloatPtr,
        window: FloatPtr,
        width: int,
        ages: int,
        by_time: FloatPtr,
        starts: Int32Ptr,
        places: UInt32Ptr,
        weights: FloatPtr,
    ) -> None:
        """``ahead`` gets the sums by row and tick, going on from those of an ``earlier`` tier."""
        no_aliases()
        if tick < memo[_DUE]:
            return
        start = _slide(tick, memo, window, width, ages, by_time)
        now = tick % ticks
        memo[_DUE] = tick - now + ticks  # threads that read each other's outputs meet just then
        for row in range(rows):
            total = splat(0.0, ticks)
            if earlier_ticks:
                total = load(earlier, row * earlier_ticks + tick % earlier_ticks, ticks)
            for edge in range(starts[row], starts[row + 1]):
                coming = start + places[edge + _FETCHED_EDGES]
                prefetch(by_time, coming, 0)
                prefetch(by_time, coming + ticks - 1, 0)
                total += splat(weights[edge], ticks) * load(by_time, start + places[edge], ticks)
            store(ahead, row * ticks + now, total)  # any too many land on the next row's past

    return Kernel(sum_ahead)


@Kernel
def _take(tick: int, rows: int, sums: FloatPtr, ahead: FloatPtr, ticks: int) -> None:
    no_aliases()
    now = tick & (ticks - 1)
    for row in range(rows):
        sums[row] = ahead[row * ticks + now]


class _Tier(NamedTuple):
    """Edges that are summed for so many ticks at once."""

    band: Band
    ticks: int

    @property
    def ages(self) -> range:
        """The rows of the window that they read in those ticks."""
        reach, width = self.band.reach, self.band.placement.width
        return range(reach.start // width, (reach.stop - 1) // width + self.ticks)

    def cost(self) -> float:
        """As `Layout.cost`."""
        band, width = self.band, self.band.placement.width
        each_edge = (1.0 + self.ticks / 4) * read_cost(8 * len(self.ages) * width)
        return 5.0 + 0.4 * width + (6.0 * band.rows + each_edge * band.edge_count) / self.ticks

    def summing(self, ahead: Operand, earlier: Operand, earlier_ticks: int) -> Call:
        """The call that fills ``ahead`` whenever its sums have run out."""
        band, memory, width = self.band, self.band.memory, self.band.placement.width
        first, ages = self.ages.start, len(self.ages)
        age, slot = np.divmod(band.offsets, width)
        return _kernel(self.ticks, earlier_ticks)(
            TICK,
            memory.memo().at(),
            band.rows,
            ahead,
            earlier,
            memory.window(memory.outputs, first * width),
            width,
            ages,
            memory.ring(1, width * ages + _MOST_SLID).at(),
            np.cumsum(np.r_[0, band.degrees], dtype=np.int32),
            aligned_copy(slot * ages + age - first, np.uint32),
            aligned_copy(band.weights),
        )


class Ahead(Layout):
    @classmethod
    def suits(cls, band: Band) -> bool:
        fewest = min(map(min, _CHOICES))
        if band.lanes > 1 or band.placement.depth < fewest:
            return False
        return bool(_is_known_for(band, fewest).sum() > band.edge_count / 4)

    def cost(self, activity: float) -> float:
        return min(self._costs.values())

    def build(self) -> list[Call]:
        band, calls = self.band, []
        tiers, rest = _divided(band, min(self._costs, key=self._costs.__getitem__))
        earlier, earlier_ticks = band.sums, 0
        for tier in tiers:
            ahead = band.memory.ring(1, tier.ticks * (band.rows + 1)).at()
            calls.append(tier.summing(ahead, earlier, earlier_ticks))
            earlier, earlier_ticks = ahead, tier.ticks
        calls.append(_take(TICK, band.rows, band.sums, earlier, earlier_ticks))
        return [*calls, *Slices(rest).build(has_sums=True)] if rest.edge_count else calls

    @cached_property
    def _costs(self) -> dict[tuple[int, ...], float]:
        costs: dict[tuple[int, ...], float] = {}
        for choice in _CHOICES:
            tiers, rest = _divided(self.band, choice)
            if len(tiers) == len(choice):
                of_rest = Slices(rest).cost(1.0) if rest.edge_count else 0.0
                costs[choice] = 0.3 * self.band.rows + sum(map(_Tier.cost, tiers)) + of_rest
        return costs


def _divided(band: Band, choice: tuple[int, ...]) -> tuple[list[_Tier], Band]:
    """Those of these tiers that have edges, and the edges that are left."""
    tiers = []
    for ticks in choice:
        is_known = _is_known_for(band, ticks)
        if is_known.any():
            tiers.append(_Tier(band.only(is_known), ticks))
            band = band.only(~is_known)
    return tiers, band


def _is_known_for(band: Band, ticks: int) -> np.ndarray:
    return band.offsets < (band.placement.depth + 1 - ticks) * band.placement.width
