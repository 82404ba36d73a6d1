"""Long delays, summed ahead with time along the vector.

What an edge of delay 8 or more will carry is known for 8 ticks, so it is read once for them all.
Such edges come first in every sum, and the shorter ones then go on from there as `Slices`.
"""

from functools import cached_property

import numpy as np

from flownet.engine.compiled.intrinsics import no_aliases, prefetch
from flownet.engine.compiled.kernel import Call, FloatPtr, Int32Ptr, Int64Ptr, Kernel, UInt32Ptr
from flownet.engine.compiled.layouts.base import Band, Layout, read_cost
from flownet.engine.compiled.layouts.slices import Slices
from flownet.engine.compiled.program import TICK, aligned_copy
from flownet.engine.compiled.vectors import lane, load, splat

_TICKS = 8
_FETCHED_EDGES = 24  # how far before its turn an edge's outputs are fetched


@Kernel
def _sum_ahead(
    tick: int,
    known_until: Int64Ptr,
    rows: int,
    sums: FloatPtr,
    ahead: FloatPtr,
    window: FloatPtr,
    width: int,
    depth: int,
    by_time: FloatPtr,
    starts: Int32Ptr,
    places: UInt32Ptr,
    weights: FloatPtr,
) -> None:
    """``by_time`` becomes the window by slot and tick, and ``ahead`` the sums by tick and row."""
    no_aliases()
    now = tick % _TICKS
    if tick >= known_until[0]:
        known_until[0] = tick - now + _TICKS  # where threads have just met
        for first in range(0, width, 8):
            for age in range(depth):
                for slot in range(first, first + 8):
                    by_time[slot * depth + age] = window[age * width + slot]
        for row in range(rows):
            total = splat(0.0, _TICKS)
            for edge in range(starts[row], starts[row + 1]):
                prefetch(by_time, places[edge + _FETCHED_EDGES], 0)
                prefetch(by_time, places[edge + _FETCHED_EDGES] + _TICKS - 1, 0)
                total += splat(weights[edge], _TICKS) * load(by_time, places[edge], _TICKS)
            for later in range(_TICKS):
                ahead[(now + later) % _TICKS * rows + row] = lane(total, later)
    for row in range(rows):
        sums[row] = ahead[now * rows + row]


class Ahead(Layout):
    @classmethod
    def suits(cls, band: Band) -> bool:
        if band.lanes > 1 or band.placement.depth < _TICKS:
            return False
        return bool(_is_long(band).sum() > band.edge_count / 4)

    def cost(self, activity: float) -> float:
        long_edges, short_cost = self._shares
        cells = self.band.placement.depth * self.band.placement.width
        each_time = 0.5 * cells + 6.0 * self.band.rows + 3.0 * read_cost(8 * cells) * long_edges
        return 10.0 + each_time / _TICKS + short_cost

    def build(self) -> list[Call]:
        band, memory, is_long = self.band, self.band.memory, _is_long(self.band)
        width, depth = band.placement.width, band.placement.depth
        long, short = band.only(is_long), band.only(~is_long)
        age, slot = np.divmod(long.offsets, width)
        ahead, by_time = memory.ring(1, _TICKS * band.rows), memory.ring(1, width * depth)
        summing = _sum_ahead(
            TICK,
            memory.memo().at(),
            band.rows,
            band.sums,
            ahead.at(),
            memory.window(memory.outputs),
            width,
            depth,
            by_time.at(),
            np.cumsum(np.r_[0, long.degrees], dtype=np.int32),
            aligned_copy(slot * depth + age, np.uint32),
            aligned_copy(long.weights),
        )
        return [summing, *Slices(short).build(has_sums=True)] if short.edge_count else [summing]

    @cached_property
    def _shares(self) -> tuple[int, float]:
        """The number of long edges, and the cost of the others."""
        short = self.band.only(~_is_long(self.band))
        cost = Slices(short).cost(1.0) if short.edge_count else 0.0
        return self.band.edge_count - short.edge_count, cost


def _is_long(band: Band) -> np.ndarray:
    return band.offsets < (band.placement.depth + 1 - _TICKS) * band.placement.width
