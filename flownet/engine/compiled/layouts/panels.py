"""Dense panels: 32 rows at once take each output that any of them reads, with zeros for no edge."""

from functools import cached_property

import numpy as np

from flownet.engine.compiled.vectors import load, splat, store_first
from flownet.engine.compiled.kernel import Call, Floats, Kernel, UInt32s, Words
from flownet.engine.compiled.layouts.base import Band, Layout, repeats
from flownet.engine.compiled.program import TICK, aligned
from flownet.network.edges import Ints

_HEIGHT = 32  # four vectors of sums hide the latency of an addition
_SPARSEST = 0.08


@Kernel
def _panels(
    tick: int,
    rows: int,
    sums: Floats,
    window: Floats,
    starts: Words,
    offsets: UInt32s,
    weights: Floats,
) -> None:
    count = (rows + _HEIGHT - 1) // _HEIGHT
    for turn in range(count):
        # To and fro, so that a tick starts with the weights that are still in the cache.
        panel = count - 1 - turn if tick & 1 else turn
        total = splat(0.0, _HEIGHT)
        for column in range(starts[panel], starts[panel + 1]):
            total += load(weights, column * _HEIGHT, _HEIGHT) * splat(
                window[offsets[column]], _HEIGHT
            )
        store_first(sums, panel * _HEIGHT, total, rows - panel * _HEIGHT)


class Panels(Layout):
    @classmethod
    def suits(cls, band: Band) -> bool:
        if band.lanes > 1:
            return False
        # The first panel tells cheaply whether the rows have enough sources in common.
        edges = int(band.degrees[:_HEIGHT].sum())
        return edges >= _SPARSEST * _HEIGHT * len(np.unique(band.offsets[:edges]))

    def cost(self, activity: float) -> float:
        return 3.0 + 0.1 * self.band.rows + 0.06 * _HEIGHT * int(self._column_count)

    def build(self) -> list[Call]:
        band, (column, panels) = self.band, self._columns()
        offsets, weights = np.empty(len(panels), np.uint32), aligned((len(panels), _HEIGHT))
        offsets[column], weights[column, band.targets % _HEIGHT] = band.offsets, band.weights
        starts = panels.searchsorted(np.arange(-(-band.rows // _HEIGHT) + 1)).astype(np.int64)
        window = band.memory.window(band.memory.outputs)
        return [_panels(TICK, band.rows, band.sums, window, starts, offsets, weights)]

    @cached_property
    def _column_count(self) -> int:
        return len(self._columns()[1])

    def _columns(self) -> tuple[Ints, Ints]:
        """Each edge's column, and each column's panel. Parallel edges get a column each."""
        band = self.band
        ranks, targets = band.ranks, band.targets
        repeat = np.minimum(repeats(ranks), repeats(targets))
        # Under turn-taking, rows may read one source at different ticks.
        is_new = band.offsets >= band.placement.depth * band.placement.width
        keys = ((ranks - ranks.min()) * 2 + is_new) * (int(repeat.max()) + 1) + repeat
        width = int(keys.max()) + 1
        keys += targets // _HEIGHT * np.int64(width)
        distinct, column = np.unique(keys, return_inverse=True)
        return column, distinct // width
