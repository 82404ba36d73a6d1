"""Push: each output that is not zero is sent along its edges, so silence costs nothing.

Sources are visited in the order of summation, and skipping a zero changes no bit.
"""

from functools import cached_property

import numpy as np

from flownet.engine.compiled.intrinsics import (
    load,
    lowest_bit,
    nonzero_mask,
    prefetch,
    without_lowest_bit,
)
from flownet.engine.compiled.kernel import Bytes, Call, Floats, Int32s, Kernel, UInt16s, Words
from flownet.engine.compiled.layouts.base import Band, Layout
from flownet.engine.compiled.program import aligned_copy
from flownet.network.edges import Ints, row_starts

_AHEAD = 4  # sources whose edges are fetched before their turn


@Kernel
def _push(
    rows: int,
    sums: Floats,
    window: Floats,
    signs: Bytes,
    runs: Words,
    count: int,
    active: Int32s,
    starts: Int32s,
    targets: UInt16s,
    weights: Floats,
) -> None:
    """``runs`` has pairs: a first slot and a number of slots. ``starts`` is by slot."""
    found = 0
    for run in range(0, 2 * count, 2):
        stop = runs[run] + runs[run + 1]
        for line in range(runs[run], stop, 64):
            mask = nonzero_mask(load(signs, line, 64))
            if stop - line < 64:
                mask &= ~(-1 << (stop - line))
            while mask:
                active[found] = line + lowest_bit(mask)
                found += 1
                mask = without_lowest_bit(mask)

    for row in range(rows):
        sums[row] = 0.0
    for turn in range(found):
        coming = active[min(turn + _AHEAD, found - 1)]
        for edge in range(starts[coming], starts[coming + 1], 8):
            prefetch(weights, edge)
            prefetch(targets, edge)
        slot = active[turn]
        y = window[slot]
        for edge in range(starts[slot], starts[slot + 1]):
            sums[targets[edge]] += weights[edge] * y


class Push(Layout):
    is_sensitive = True

    @classmethod
    def suits(cls, band: Band) -> bool:
        is_small = band.rows <= 2**16 and len(band.reach) <= min(4 * band.edge_count, 2**31 - 1)
        is_in_order = band.placement.network.update == "synchronous"
        return (
            band.lanes == 1 and is_small and is_in_order and band.is_unit[band.sources].mean() > 0.5
        )

    def cost(self, activity: float) -> float:
        band, slots = self.band, len(self.band.reach)
        scanning = 0.03 * slots + 2.0 * len(self._runs) + 0.06 * band.rows
        return 20.0 + scanning + activity * (0.5 * band.edge_count + 6.0 * slots)

    def build(self) -> list[Call]:
        band, memory = self.band, self.band.memory
        slots = band.offsets - band.reach.start
        order = np.argsort(slots.astype(np.min_scalar_type(len(band.reach))), kind="stable")
        windows = (
            memory.window(ring, band.reach.start) for ring in (memory.outputs, memory.sign_ring())
        )
        return [
            _push(
                *(band.rows, band.sums, *windows, self._runs, len(self._runs)),
                memory.ring(1, len(band.reach), np.int32).at(),
                row_starts(slots, len(band.reach)).astype(np.int32),
                aligned_copy(band.targets[order], np.uint16),
                aligned_copy(band.weights[order]),
            )
        ]

    @cached_property
    def _runs(self) -> Ints:
        """The slots in reach, oldest row first and then by node, as runs of neighbours."""
        placement, reach = self.band.placement, self.band.reach
        rows = np.arange(reach.start // placement.width, (reach.stop - 1) // placement.width + 1)
        slots = (rows[:, None] * placement.width + placement.slot_of).ravel() - reach.start
        slots = slots[(slots >= 0) & (slots < len(reach))]
        firsts = np.flatnonzero(np.r_[True, np.diff(slots) != 1])
        return np.stack([slots[firsts], np.diff(firsts, append=len(slots))], axis=1)
