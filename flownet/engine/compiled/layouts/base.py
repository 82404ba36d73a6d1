"""What a layout is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.kernel import Call
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Wiring
from flownet.engine.compiled.program import Operand
from flownet.engine.state import Kinds
from flownet.models.parameters import Floats
from flownet.network.edges import Ints, spans

_MOST_KEPT = 2**12  # indices of edges worth keeping: many small bands are slow to plan


class Band:
    """Consecutive slots of one level, its *rows*, whose sums on one port one layout makes.

    The edge arrays are by row, and within a row in the order of summation. ``kinds`` has
    the kind of every node's outputs.
    """

    def __init__(self, memory: Memory, wiring: Wiring, start: int, stop: int, kinds: Kinds) -> None:
        self.memory, self.placement, self.wiring = memory, memory.placement, wiring
        self.start, self.rows, self.lanes = start, stop - start, memory.placement.lanes
        self.kinds = kinds
        self.degrees: Ints = wiring.degrees[start:stop]
        self.edge_count = int(self.degrees.sum())
        self._kept: Ints | None = None

    def only(self, is_kept: NDArray[np.bool_]) -> Band:
        """The same rows with some of the edges."""
        band = Band(self.memory, self.wiring, self.start, self.start + self.rows, self.kinds)
        band.degrees = np.bincount(self.targets[is_kept], minlength=self.rows)
        band.edge_count = int(band.degrees.sum())
        edges = self._edges
        band._kept = (np.r_[edges] if isinstance(edges, slice) else edges)[is_kept]
        return band

    @property
    def sums(self) -> Operand:
        """Where the first row's sum goes."""
        return self.memory.sums.at(
            self.wiring.port * self.memory.elements + self.start * self.lanes
        )

    @property
    def offsets(self) -> Ints:
        """The slot in the window that each edge reads."""
        return self.wiring.offsets[self._edges]

    @property
    def weights(self) -> Floats:
        """Each edge's weight."""
        return self.wiring.edges.weight[self._edges]

    @property
    def sources(self) -> Ints:
        """Each edge's source node."""
        return self.wiring.edges.source[self._edges]

    @property
    def targets(self) -> Ints:
        """Each edge's row."""
        return np.repeat(np.arange(self.rows, dtype=np.int32), self.degrees)

    @property
    def ranks(self) -> Ints:
        """A number that orders each row's edges, and is equal only for parallel ones."""
        network = self.placement.network
        earliness = self.placement.depth - self.wiring.edges.delay[self._edges].astype(np.int64)
        ranks: Ints = earliness * network.size + self.sources
        return ranks

    @cached_property
    def reach(self) -> range:
        """The part of the window that the edges read."""
        offsets = self.offsets
        return range(int(offsets.min()), int(offsets.max()) + 1)

    @property
    def carries_state(self) -> bool:
        """Whether any edge reads beyond the outputs."""
        return self.reach.stop > (self.placement.depth + 1) * self.placement.width

    @cached_property
    def lines(self) -> Ints:
        """The cache lines of the window that the edges read: the first, if a slot has several."""
        per_line = max(1, 8 // self.lanes)
        first = self.reach.start // per_line
        is_read = np.zeros(len(self.reach) // per_line + 2, bool)
        is_read[self.offsets // per_line - first] = True
        return (np.flatnonzero(is_read) + first) * max(1, self.lanes // 8)

    @property
    def _edges(self) -> Any:
        if self._kept is not None:
            return self._kept
        starts = self.wiring.edges.starts
        nodes = self.placement.node_at[self.start : self.start + self.rows]
        if (nodes[1:] == nodes[:-1] + 1).all() and nodes[0] >= 0:
            return slice(starts[nodes[0]], starts[nodes[-1] + 1])
        edges = spans(starts, nodes[nodes >= 0])
        self._kept = edges if len(edges) <= _MOST_KEPT else None
        return edges


class Layout(ABC):
    """One way to make a band's sums."""

    #: Whether the activity or the length of the run matter, so that the choice has to be reviewed.
    is_sensitive = False
    #: Whether it reads the bit planes instead of the outputs, as far as their kinds allow.
    reads_planes = False
    #: Whether it follows any offsets, and so can read the state variables that edges carry.
    reads_any_ring = False
    #: The ticks of all blocks after which a run is likely to be long enough to pay for building it.
    ticks_to_pay = 0

    def __init__(self, band: Band) -> None:
        self.band = band

    @classmethod
    def suits(cls, band: Band) -> bool:
        """Whether this layout gives the right sums for the band, and is worth costing."""
        return True

    @abstractmethod
    def cost(self, activity: float) -> float:
        """Nanoseconds per tick and block, if that share of the edges carries anything but 0."""

    @abstractmethod
    def build(self) -> list[Call]:
        """The calls that write the band's sums."""


def repeats(keys: Ints) -> Ints:
    """For each key, how many equal ones stand just before it.

    >>> repeats(np.array([4, 4, 4, 2, 7, 7]))
    array([0, 1, 2, 0, 0, 1])
    """
    places = np.arange(len(keys))
    return places - np.maximum.accumulate(places * np.r_[True, keys[1:] != keys[:-1]])


def longest_rows(degrees: Ints, height: int) -> Ints:
    """The most edges that a row has, among each ``height`` rows.

    >>> longest_rows(np.array([1, 4, 2, 0, 3]), 2)
    array([4, 2, 3])
    """
    return np.maximum.reduceat(degrees, np.arange(0, len(degrees), height))


def read_cost(size: int) -> float:
    """Nanoseconds for an edge that reads at random in that many bytes, by the caches they fit."""
    for cache_bytes, nanoseconds in ((40_000, 0.22), (2**20, 0.45), (2**24, 0.6)):
        if size < cache_bytes:
            return nanoseconds
    return 2.0
