"""Dense panels: some rows at once take each output that any of them reads, with 0 for no edge.

A panel's sums stay in registers, as one long vector, for as many trials at once as there is room.
"""

import functools
import math

import numpy as np

from flownet.engine.compiled.kernel import Call, FloatPtr, Int64Ptr, Kernel, UInt32Ptr, cpu_has
from flownet.engine.compiled.layouts.base import Band, Layout, repeats
from flownet.engine.compiled.placement import VECTOR
from flownet.engine.compiled.program import SCRATCH, TICK, Operand, aligned
from flownet.engine.compiled.vectors import load, outer, splat, store, store_first
from flownet.network.edges import Ints

# By lanes, so many rows fill half the registers of AVX-512.
_HEIGHTS = {1: 32, 4: 16, 8: 16, 16: 8, 32: 4, 64: 2}
_SUMS_IN_SMALL_REGISTERS = 32
_TALLEST = 64
_SPARSEST = 0.08


@functools.cache
def _kernel(height: int, lanes: int, together: int) -> Kernel:
    size = height * together
    stretch = size if together == lanes else together  # of sums that lie side by side

    def panels(
        tick: int,
        count: int,
        elements: int,
        sums: FloatPtr,
        window: FloatPtr,
        starts: Int64Ptr,
        offsets: UInt32Ptr,
        weights: FloatPtr,
        scratch: FloatPtr,
    ) -> None:
        for turn in range(count):
            # To and fro, so that a tick starts with the weights that are still in the cache.
            panel = count - 1 - turn if tick & 1 else turn
            for lane in range(0, lanes, together):
                total = splat(0.0, size)
                for column in range(starts[panel], starts[panel + 1]):
                    outputs = load(window, offsets[column] * lanes + lane, together)
                    total += outer(load(weights, column * height, height), outputs)
                if stretch == size:
                    store_first(sums, panel * size, total, elements - panel * size)
                    continue
                store(scratch, 0, total)
                for k in range(size // stretch):
                    at = (panel * height + k) * lanes + lane
                    if at < elements:
                        store_first(sums, at, load(scratch, k * stretch, stretch), elements - at)

    return Kernel(panels)


class Panels(Layout):
    @classmethod
    def suits(cls, band: Band) -> bool:
        # The first panel tells cheaply whether the rows have enough sources in common.
        height = _height(band)
        edges = int(band.degrees[:height].sum())
        sparsest = _SPARSEST if band.lanes == 1 else 0.6
        return edges >= sparsest * height * len(np.unique(band.offsets[:edges]))

    def cost(self, activity: float) -> float:
        band, vectors = self.band, _height(self.band) * self.band.lanes / VECTOR
        each_vector = 0.3 if band.rows < 300 else 0.6  # by whether the weights stay in the cache
        each_column = max(0.6, vectors * (0.2 if band.lanes > 1 else each_vector))
        return 3.0 + 0.1 * band.rows * band.lanes + each_column * self._column_count

    def build(self) -> list[Call]:
        band, height, (column, panels) = self.band, _height(self.band), self._columns()
        offsets, weights = np.empty(len(panels), np.uint32), aligned((len(panels), height))
        offsets[column], weights[column, band.targets % height] = band.offsets, band.weights
        count, window = math.ceil(band.rows / height), band.memory.window(band.memory.outputs)
        starts = panels.searchsorted(np.arange(count + 1)).astype(np.int64)
        operands = (count, band.rows * band.lanes, band.sums, window, starts, offsets, weights)
        return [_kernel(height, band.lanes, _together(band))(TICK, *operands, Operand(SCRATCH))]

    @functools.cached_property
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
        keys += targets // _height(band) * np.int64(width)
        distinct, column = np.unique(keys, return_inverse=True)
        return column, distinct // width


def _height(band: Band) -> int:
    if band.lanes == 1 and band.rows <= _TALLEST:
        return max(VECTOR, 1 << (band.rows - 1).bit_length())  # LLVM wants a power of two
    if cpu_has("avx512f"):
        return _HEIGHTS[band.lanes]
    return _SUMS_IN_SMALL_REGISTERS // _together(band)


def _together(band: Band) -> int:
    """How many lanes are summed at once. It changes the speed, and no bit."""
    return band.lanes if cpu_has("avx512f") else min(band.lanes, VECTOR)
