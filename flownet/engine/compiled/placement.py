"""Where each node lies in a row of outputs, and which row and place each edge reads."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from flownet.errors import InputError
from flownet.models.parameters import Floats, compact
from flownet.network import Network
from flownet.network.edges import Edges, Ints, row_chunks
from flownet.network.schedule import DRAWN_UPDATES, edge_lags

VECTOR = 8  # float64 values in the widest vector


class Group(NamedTuple):
    """The slots of one population on one level."""

    level: int
    population: int
    start: int
    stop: int


class Placement:
    """Nodes in *slots*, by level and then by population, so that kernels work on ranges.

    A slot has one *element* for each trial of a block: element = slot × lanes + lane. A wide
    group is filled up to whole vectors with copies of its last node, which behave just like it.
    The *window* is the rows of all ticks that an edge can read, oldest first and this tick last.

    Attributes
    ----------
    ticks_apart
        How many ticks threads may compute without meeting.
    period
        The rows in a ring of outputs: the window, and one for each tick that a thread may be ahead.
    node_at
        Each slot's node, or −1 in the gaps that align a group.
    slot_of
        Each node's slot.
    """

    def __init__(self, network: Network, lanes: int, ticks_apart: int = 1) -> None:
        self.network, self.lanes, self.depth = network, lanes, network.edges.depth
        self.ticks_apart, self.period = ticks_apart, self.depth + ticks_apart
        kind = np.empty(network.size, np.int64)
        for number, population in enumerate(network.populations):
            kind[population.nodes] = number
        is_generator = np.array([p.model.is_generator for p in network.populations])[kind]
        order = np.lexsort((np.where(is_generator, len(network.populations), kind), network.levels))
        levels, kinds = network.levels[order], kind[order]
        differs = (levels[1:] != levels[:-1]) | (kinds[1:] != kinds[:-1]) | is_generator[order[1:]]
        firsts = np.flatnonzero(np.r_[True, differs])
        sizes = np.diff(firsts, append=network.size)

        unit = 1 if network.update in DRAWN_UPDATES else max(1, VECTOR // lanes)
        self.groups: list[Group] = []
        stop = 0
        columns = (array.tolist() for array in (levels[firsts], kinds[firsts], sizes))
        for level, number, size in zip(*columns, strict=True):
            fill = unit if 2 * size > max(unit, 2) else 1
            start = stop + -stop % fill
            stop = start + size + -size % fill
            self.groups.append(Group(level, number, start, stop))
        self.width = stop + -stop % VECTOR

        starts = np.array([group.start for group in self.groups])
        self.slot_of = np.empty(network.size, np.int32)
        self.slot_of[order] = np.arange(network.size) + np.repeat(starts - firsts, sizes)
        self.node_at = np.full(self.width, -1, np.int32)
        self.node_at[self.slot_of] = np.arange(network.size)
        for group, size in zip(self.groups, sizes.tolist(), strict=True):
            if group.start + size < group.stop:
                self.node_at[group.start + size : group.stop] = self.node_at[group.start + size - 1]
        rings = 2 * len(network.edges.carried) - 1  # that an offset may have to reach across
        if rings * self.period * self.width >= 2**32:
            raise InputError(
                f"{network.size:,} nodes with delays up to {self.depth:,} are too many to index",
                remedy="Keep nodes × longest delay under 4 billion.",
            )

    @cached_property
    def wirings(self) -> list[Wiring]:
        """The edges without a model: into net inputs, into each first named port, and so on."""
        network, edges = self.network, self.network.edges
        count = 1 + max(len(population.model.named_ports) for population in network.populations)
        if count == 1 and not edges.sets:
            return [Wiring(self, 0, edges)]
        is_plain = edges.routes.having(model=None)
        plain = edges.only(is_plain) if edges.sets else edges
        if count == 1:
            return [Wiring(self, 0, plain)]
        names = sorted({route.port for route in plain.routes.kinds})
        ports = np.zeros((len(names), network.size), np.int32)
        for population in network.populations:
            for number, port in enumerate(population.model.named_ports, 1):
                if port in names:
                    ports[names.index(port), population.nodes] = number
        name_of = np.array([names.index(route.port) for route in plain.routes.kinds])
        port_of = ports[name_of[plain.routes.numbers], plain.target]
        return [Wiring(self, port, plain.only(port_of == port)) for port in range(count)]

    @cached_property
    def degrees(self) -> Ints:
        """The number of edges into each slot."""
        return np.append(np.diff(self.network.edges.starts), 0)[self.node_at]

    @cached_property
    def reads_one_row(self) -> bool:
        """Whether every edge reads the last tick, so that the window need not be in one piece."""
        network, edges = self.network, self.network.edges
        if self.depth > 1 or len(edges.carried) > 1:
            return False
        if network.update == "synchronous":
            return bool(compact(edges.delay).all())
        ends = (edges.source, edges.target)
        return bool(edge_lags(network.update, network.takes_no_turn, *ends, edges.delay).all())

    def offsets_of(self, edges: Edges, chosen: Ints | slice, target: Ints) -> Ints:
        """For some edges with these targets, the slot in the window that each reads.

        The rings of carried variables follow that of the outputs, and each is stored twice.
        """
        network, source = self.network, edges.source[chosen]
        lags = edge_lags(network.update, network.takes_no_turn, source, target, edges.delay[chosen])
        rows = self.depth - lags.astype(np.int64)
        if len(network.edges.carried) > 1:
            rings = [network.edges.carried.index(route.carries) for route in edges.routes.kinds]
            rows += np.array(rings)[edges.routes.numbers[chosen]] * 2 * self.period
        offsets: Ints = (rows * self.width + self.slot_of[source]).astype(np.uint32)
        return offsets

    def slots_of(self, nodes: Ints) -> Ints:
        """Every slot that holds one of these nodes, copies too."""
        chosen = np.zeros(self.network.size + 1, bool)
        chosen[nodes] = True
        return np.flatnonzero(chosen[self.node_at])

    def members_in(self, nodes: Ints, slots: Ints) -> Ints:
        """For each of the `slots_of` some sorted nodes, the place of its node among those."""
        return nodes.searchsorted(self.node_at[slots])


class Wiring:
    """The edges into one port of each neuron.

    Attributes
    ----------
    port
        0 for the net input, and otherwise the number of a named port in its model.
    """

    def __init__(self, placement: Placement, port: int, edges: Edges) -> None:
        self._placement, self.port, self.edges = placement, port, edges

    @cached_property
    def offsets(self) -> Ints:
        """For each edge, the slot in the window that it reads."""
        edges = self.edges
        offsets = np.empty(len(edges), np.uint32)
        for first, last in row_chunks(edges.starts):
            part = slice(edges.starts[first], edges.starts[last])
            degrees = np.diff(edges.starts[first : last + 1])
            target = np.repeat(np.arange(first, last, dtype=np.int32), degrees)
            offsets[part] = self._placement.offsets_of(edges, part, target)
        return offsets

    @cached_property
    def operands(self) -> tuple[Ints, Ints, Ints, Floats]:
        """What a kernel needs to walk a slot's edges: its node, starts, `offsets` and weights."""
        edges = self.edges
        return (
            self._placement.node_at,
            edges.starts,
            self.offsets,
            np.ascontiguousarray(edges.weight),
        )

    @cached_property
    def degrees(self) -> Ints:
        """The number of edges into each slot."""
        return np.append(np.diff(self.edges.starts), 0)[self._placement.node_at]
