"""What a layout is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.kernel import Call
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.program import Operand
from flownet.models.parameters import Floats
from flownet.network.edges import Ints, spans


class Band:
    """Consecutive slots of one level, its *rows*, whose sums one layout makes.

    The edge arrays are by row, and within a row in the order of summation. ``is_unit`` tells
    for each node whether its outputs are only −1, 0 or 1.
    """

    def __init__(self, memory: Memory, start: int, stop: int, is_unit: NDArray[np.bool_]) -> None:
        self.memory, self.placement = memory, memory.placement
        self.start, self.rows, self.lanes = start, stop - start, memory.placement.lanes
        self.is_unit = is_unit
        self.degrees: Ints = memory.placement.degrees[start:stop]
        self.edge_count = int(self.degrees.sum())

    @property
    def sums(self) -> Operand:
        """Where the first row's sum goes."""
        return self.memory.net_inputs.at(self.start * self.lanes)

    @property
    def offsets(self) -> Ints:
        """The slot in the window that each edge reads."""
        return self.placement.offsets[self._edges]

    @property
    def weights(self) -> Floats:
        """Each edge's weight."""
        return self.placement.network.edges.weight[self._edges]

    @property
    def sources(self) -> Ints:
        """Each edge's source node."""
        return self.placement.network.edges.source[self._edges]

    @property
    def targets(self) -> Ints:
        """Each edge's row."""
        return np.repeat(np.arange(self.rows, dtype=np.int32), self.degrees)

    @property
    def ranks(self) -> Ints:
        """A number that orders each row's edges, and is equal only for parallel ones."""
        network = self.placement.network
        earliness = self.placement.depth - network.edges.delay[self._edges].astype(np.int64)
        ranks: Ints = earliness * network.size + self.sources
        return ranks

    @cached_property
    def reach(self) -> range:
        """The part of the window that the edges read."""
        offsets = self.offsets
        return range(int(offsets.min()), int(offsets.max()) + 1)

    @property
    def _edges(self) -> Any:
        starts = self.placement.network.edges.starts
        nodes = self.placement.node_at[self.start : self.start + self.rows]
        if (nodes[1:] == nodes[:-1] + 1).all() and nodes[0] >= 0:
            return slice(starts[nodes[0]], starts[nodes[-1] + 1])
        return spans(starts, nodes[nodes >= 0])


class Layout(ABC):
    """One way to make a band's sums."""

    #: Whether the cost depends on the activity, so that the choice has to be reviewed.
    is_sensitive = False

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
