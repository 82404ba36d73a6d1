"""Whole weights on outputs of −1, 0 or 1: such sums are exact in any order, and outputs are bits.

Fetching each edge's bit would take a load for each. Instead the bits are moved in bulk:

1. The window's bits are sorted by how many edges read them, with the most read first.
2. So those that have a k-th edge come first, and one copy of that stretch for each k makes a bit
   for every edge.
3. These are sorted by *team* of 64 rows, so that a word has a bit for one edge into each row.
4. Each team adds up the weights whose bits are set.
"""

import functools
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from flownet.engine.compiled.intrinsics import no_aliases
from flownet.engine.compiled.kernel import (
    Call,
    FloatPtr,
    Int8Ptr,
    Int32Ptr,
    Int64Ptr,
    Kernel,
    pointer_to,
)
from flownet.engine.compiled.layouts.base import Band, Layout, longest_rows, repeats
from flownet.engine.compiled.permutation import permuting, room_for
from flownet.engine.compiled.program import LINE, Operand, aligned
from flownet.engine.compiled.vectors import as_floats, load, masked, splat, store, store_first
from flownet.engine.state import BINARY, REAL
from flownet.models.parameters import Floats
from flownet.network.edges import Ints, stable_order

_TEAM = 64
_LARGEST_SUM = 2**31 - 1
_SPARSEST = 16  # bits moved for each edge, beyond which fetching them one by one is quicker


@Kernel
def _copy_stretches(out: Int8Ptr, cells: Int8Ptr, starts: Int32Ptr, count: int) -> None:
    """Fill the bytes between each two ``starts`` with the first ``cells``, and spoil some more."""
    no_aliases()
    for stretch in range(count):
        for at in range(0, starts[stretch + 1] - starts[stretch], LINE):
            store(out, starts[stretch] + at, load(cells, at, LINE))


@functools.cache
def _adding_kernel(dtype: np.dtype[Any]) -> Kernel:
    Weights = Annotated[Any, pointer_to(dtype)]
    zero = dtype.type(0)

    def add_up(
        rows: int, sums: FloatPtr, words: Int64Ptr, starts: Int32Ptr, weights: Weights
    ) -> None:
        no_aliases()
        for first in range(0, rows, _TEAM):
            total = splat(zero, _TEAM)
            for word in range(starts[first // _TEAM], starts[first // _TEAM + 1]):
                total += masked(load(weights, word * _TEAM, _TEAM), words[word])
            store_first(sums, first, as_floats(total), rows - first)

    return Kernel(add_up)


class Bits(Layout):
    is_sensitive = reads_planes = True
    # Setting the switches takes as long as a thousand ticks of `Slices`. A run that has had a third
    # of these is likely to have the rest.
    ticks_to_pay = 300

    @classmethod
    def suits(cls, band: Band) -> bool:
        if band.lanes > 1 or band.kinds[band.sources].max() == REAL:
            return False
        moved = len(band.reach) + _TEAM * longest_rows(band.degrees, _TEAM).sum()
        if moved > _SPARSEST * band.edge_count:
            return False
        weights = band.weights
        return bool((weights == np.floor(weights)).all() and _largest_sum(band) <= _LARGEST_SUM)

    def cost(self, activity: float) -> float:
        return self._cost

    def build(self) -> list[Call]:
        band, memory = self.band, self.band.memory
        bits, rows, weights = self._bit_edges()
        first_byte = int(bits.min()) // 8
        bits -= 8 * first_byte

        readers = np.bincount(bits)
        by_readers = stable_order(readers.max() - readers)
        rank = np.argsort(by_readers)
        window = memory.window(memory.bit_planes(), first_byte)
        stretch = _byte_starts(np.array([len(rank)]))
        sources, sorting = self._moving(window, stretch, np.arange(len(rank)), rank)

        by_bit = stable_order(bits)
        turn = np.empty_like(bits)  # how many earlier edges read the same bit
        turn[by_bit] = repeats(bits[by_bit])
        stretches = _byte_starts(np.bincount(turn))
        starts = np.cumsum(np.r_[0, longest_rows(np.bincount(rows, minlength=band.rows), _TEAM)])
        places = _TEAM * (starts[rows // _TEAM] + repeats(rows)) + rows % _TEAM
        words, spreading = self._moving(
            sources, stretches, 8 * stretches[turn] + rank[bits], places
        )

        # The shorter the numbers, the more of them an instruction adds.
        dtype = np.min_scalar_type(-1 - int(_largest_sum(band)))
        placed = aligned(_TEAM * int(starts[-1]), dtype)
        placed[places] = weights
        adding = _adding_kernel(dtype)(band.rows, band.sums, words, starts.astype(np.int32), placed)
        return [*sorting, *spreading, adding]

    def _moving(
        self, cells: Operand, stretches: Ints, origins: Ints, goals: Ints
    ) -> tuple[Operand, list[Call]]:
        """New memory, and the calls that copy stretches of bits there and put them in order."""
        size = room_for(max(8 * int(stretches[-1]), int(goals.max()) + 1))
        words = self.band.memory.ring(1, size // 8 + LINE, np.int8).at()
        copying = _copy_stretches(words, cells, stretches, len(stretches) - 1)
        return words, [copying, permuting(words, origins, goals, size)]

    def _bit_edges(self) -> tuple[Ints, Ints, Floats]:
        """Bits, rows and weights. A source that can be −1 has a second edge, in the other plane."""
        band, width = self.band, self.band.placement.width
        planes = 1 + (band.kinds[band.sources] != BINARY)
        edge = np.repeat(np.arange(band.edge_count), planes)
        offsets, is_negative = band.offsets[edge].astype(np.int64), repeats(edge)
        bits = offsets + (offsets // width + is_negative) * width
        return bits, band.targets[edge], band.weights[edge] * (1 - 2 * is_negative)

    @cached_property
    def _cost(self) -> float:
        band = self.band
        is_signed = band.kinds[band.sources] != BINARY
        edges = (1.0 + is_signed.mean()) * _TEAM * longest_rows(band.degrees, _TEAM).sum()
        has_both_planes = is_signed.any() or len(band.reach) > band.placement.width
        sources = len(band.reach) * (2 if has_both_planes else 1)
        return float(100.0 + 0.1 * band.rows + 0.06 * sources + 0.08 * edges)


def _largest_sum(band: Band) -> float:
    return float(np.bincount(band.targets, np.abs(band.weights)).max())


def _byte_starts(lengths: Ints) -> Ints:
    """Where stretches of so many bits start and the last ends, if each starts on a new byte."""
    return np.cumsum(np.r_[0, (lengths + 7) // 8], dtype=np.int32)
