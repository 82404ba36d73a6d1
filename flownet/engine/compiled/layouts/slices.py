"""Sliced ELLPACK: eight rows side by side in a vector, the shorter ones filled up with zeros."""

import functools
from functools import cached_property
from typing import Annotated, Any

import numba
import numpy as np
from numba import types

from flownet.engine.compiled.intrinsics import gather, load, splat, store
from flownet.engine.compiled.kernel import Call, Floats, Int32s, Kernel
from flownet.engine.compiled.layouts.base import Band, Layout
from flownet.engine.compiled.placement import VECTOR
from flownet.engine.compiled.program import aligned
from flownet.network.edges import Ints

_CACHED_SLOTS = 2048  # of the window: with the streamed edges, this many stay in the first cache
_SHORTEST_PASS = 12


@functools.cache
def _kernel(index: np.dtype[Any]) -> Kernel:
    Indices = Annotated[Any, types.CPointer(numba.from_dtype(index))]

    def slices(
        sums: Floats, window: Floats, runs: Int32s, count: int, offsets: Indices, weights: Floats
    ) -> None:
        """``runs`` has triples: a first row, a number of columns, and whether it has a sum yet."""
        at = 0
        for run in range(0, 3 * count, 3):
            row = runs[run]
            total = load(sums, row, VECTOR) if runs[run + 2] else splat(0.0, VECTOR)
            for _ in range(runs[run + 1]):
                total += load(weights, at, VECTOR) * gather(window, offsets, at, VECTOR)
                at += VECTOR
            store(sums, row, total)

    return Kernel(slices)


@Kernel
def _unsort(count: int, sums: Floats, sorted_sums: Floats, places: Int32s) -> None:
    for row in range(count):
        sums[row] = sorted_sums[places[row]]


class Slices(Layout):
    """Rows of unlike length are sorted first. Long rows are cut into passes: edges are in the
    order of their sources, so one pass over all slices reads only a part of the window.
    """

    @classmethod
    def suits(cls, band: Band) -> bool:
        return band.lanes == 1

    def cost(self, activity: float) -> float:
        each_row = 0.25 if self._order is None else 0.6
        return 5.0 + each_row * self.band.rows + 0.22 * VECTOR * int(self._lengths.sum())

    def build(self) -> list[Call]:
        band, lengths, order = self.band, self._lengths, self._order
        passes = min(len(band.reach) // _CACHED_SLOTS, int(lengths.mean()) // _SHORTEST_PASS) or 1
        cuts = lengths * np.arange(passes + 1)[:, None] // passes  # [pass, slice]
        columns = np.diff(cuts, axis=0)
        firsts = (np.cumsum(columns) - columns.ravel()).reshape(columns.shape)
        # The place in memory of each slice's each column.
        counts = columns.T.ravel()
        column_at = np.repeat(firsts.T.ravel() - (np.cumsum(counts) - counts), counts)
        column_at += np.arange(len(column_at))

        place = np.arange(band.rows) if order is None else np.argsort(order)
        row_shift = (
            (np.cumsum(lengths) - lengths)[place // VECTOR] - np.cumsum(band.degrees) + band.degrees
        )
        column = column_at[np.arange(band.edge_count) + np.repeat(row_shift, band.degrees)]
        at = column * VECTOR + np.repeat(place % VECTOR, band.degrees)
        index = np.dtype(np.uint16 if len(band.reach) <= 2**16 else np.uint32)
        offsets, weights = aligned(len(column_at) * VECTOR, index), aligned(len(column_at) * VECTOR)
        offsets[at], weights[at] = band.offsets - band.reach.start, band.weights

        rows, has_sum = np.meshgrid(VECTOR * np.arange(len(lengths)), np.arange(passes) > 0)
        runs = np.stack([rows, columns, has_sum], axis=-1)[(columns > 0) | ~has_sum].astype(
            np.int32
        )
        memory = band.memory
        wiring = (
            memory.window(memory.outputs, band.reach.start),
            runs,
            len(runs),
            offsets,
            weights,
        )
        if order is None:
            return [_kernel(index)(band.sums, *wiring)]
        sums = memory.ring(1, VECTOR * len(lengths)).at()
        return [
            _kernel(index)(sums, *wiring),
            _unsort(band.rows, band.sums, sums, place.astype(np.int32)),
        ]

    @cached_property
    def _order(self) -> Ints | None:
        """The rows by length, unless they make whole slices that are full enough as they are."""
        band = self.band
        filled = VECTOR * _longest(band.degrees).sum()
        if band.rows % VECTOR == 0 and filled <= 1.02 * band.edge_count + 1.5 * band.rows:
            return None
        return np.argsort(-band.degrees, kind="stable")

    @cached_property
    def _lengths(self) -> Ints:
        degrees = self.band.degrees
        return _longest(degrees if self._order is None else degrees[self._order])


def _longest(degrees: Ints) -> Ints:
    return np.maximum.reduceat(degrees, np.arange(0, len(degrees), VECTOR))
