"""Push: each output that is not zero is sent along its edges, so silence costs nothing.

Sources are visited in the order of summation, and skipping a zero changes no bit.
"""

import functools
from functools import cached_property

import numpy as np

from flownet.engine.compiled.activity import ActiveSlots
from flownet.engine.compiled.intrinsics import prefetch
from flownet.engine.compiled.kernel import (
    Call,
    FloatPtr,
    Int32Ptr,
    Kernel,
    UInt16Ptr,
)
from flownet.engine.compiled.layouts.base import Band, Layout, repeats
from flownet.engine.compiled.program import aligned
from flownet.engine.state import REAL
from flownet.network.edges import stable_order

_BUNDLE = 8  # each source's edges are filled up to a multiple of this with zeros
_FEW_EDGES = 4  # for a source, below which the zeros would cost more than they save
_AHEAD = 3  # sources whose edges are fetched before their turn


@functools.cache
def _kernel(bundle: int) -> Kernel:
    def push(
        rows: int,
        sums: FloatPtr,
        active: Int32Ptr,
        outputs: FloatPtr,
        starts: Int32Ptr,
        targets: UInt16Ptr,
        weights: FloatPtr,
    ) -> None:
        for row in range(rows):
            sums[row] = 0.0
        found = active[0]
        for turn in range(1, found + 1):
            coming = active[min(turn + _AHEAD, found)]
            slot, y = active[turn], outputs[turn]
            prefetch(starts, active[min(turn + 2 * _AHEAD, found)], 0)
            first, later = bundle * starts[slot], bundle * starts[coming]
            for step in range(0, bundle * starts[slot + 1] - first, bundle):
                prefetch(weights, later + step, 0)
                prefetch(targets, later + step, 0)
                for edge in range(first + step, first + step + bundle):
                    sums[targets[edge]] += weights[edge] * y

    return Kernel(push)


class Push(Layout):
    is_sensitive = reads_planes = True

    @classmethod
    def suits(cls, band: Band) -> bool:
        is_small = band.rows <= 2**16 and len(band.reach) <= min(4 * band.edge_count, 2**31 - 1)
        is_in_order = band.placement.network.update == "synchronous"
        if band.lanes > 1 or not (is_small and is_in_order):
            return False
        return bool((band.kinds[band.sources] < REAL).mean() > 0.5)

    def cost(self, activity: float) -> float:
        band, slots = self.band, int(self._active.runs[:, 2].sum())
        scanning = 0.05 * slots + 3.0 * len(self._active.runs) + 0.06 * band.rows
        return 30.0 + scanning + activity * (0.5 * band.edge_count + 8.0 * slots)

    def build(self) -> list[Call]:
        band, reach, active = self.band, self.band.reach, self._active
        slots = band.offsets - reach.start
        order, counts = stable_order(slots), np.bincount(slots)
        is_few = band.edge_count < _FEW_EDGES * np.count_nonzero(counts)
        bundle = 1 if is_few else _BUNDLE
        starts = np.cumsum(np.r_[0, -(-counts // bundle)], dtype=np.int32)
        slots = slots[order]
        at = bundle * starts[slots] + repeats(slots)
        targets, weights = (aligned(bundle * starts[-1], kind) for kind in (np.uint16, np.float64))
        # Zeros go to different rows, so that none waits for another.
        targets.reshape(-1, bundle)[:] = np.arange(bundle) % band.rows
        targets[at], weights[at] = band.targets[order], band.weights[order]
        lists = (active.slots, active.values, starts, targets, weights)
        return [active.finding(), _kernel(bundle)(band.rows, band.sums, *lists)]

    @cached_property
    def _active(self) -> ActiveSlots:
        band = self.band
        is_read = np.zeros(len(band.reach), bool)
        is_read[band.offsets - band.reach.start] = True
        return ActiveSlots(band.memory, band.reach, is_read, band.kinds)
