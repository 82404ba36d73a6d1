"""Edges as arrays, kept in the order in which a neuron adds them up."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.errors import InputError, quoted
from flownet.formulas.edge import WEIGHT
from flownet.models.edges import EdgeModel
from flownet.models.model import INPUT_PORT
from flownet.models.parameters import Column, Floats, compact
from flownet.network.routes import Route, Routes, Values, taken

Ints = NDArray[Any]

_CHUNK = 2**22  # edges handled at once, which bounds the temporary arrays


@dataclass(frozen=True, eq=False)
class EdgeSet:
    """The edges that share a model, as a `Population` is the nodes that do.

    They also share their port, and what they carry. Those into one node are neighbours in `Edges`,
    so no list of them is kept.

    Attributes
    ----------
    starts
        The members that lead into node ``k`` have the places ``starts[k]:starts[k + 1]``.
    shifts
        For each node, what must be added to such a place to give the index in `Edges`.
    """

    edges: Edges
    starts: Ints
    shifts: Ints
    model: EdgeModel
    port: str
    carries: str

    @staticmethod
    def of(edges: Edges, members: Ints, route: Route) -> EdgeSet:
        """The set of the edges with these increasing indices, which take this route."""
        assert route.model is not None
        starts = members.searchsorted(edges.starts)
        targets, shifts = np.flatnonzero(np.diff(starts)), np.zeros(len(starts) - 1, np.int64)
        shifts[targets] = members[starts[targets]] - starts[targets]
        return EdgeSet(edges, starts, shifts, route.model, route.port, route.carries)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def members(self, places: Ints | None = None) -> Ints:
        """The indices in `Edges` of all members, or of those at some places."""
        indices: Ints
        if places is None:
            indices = np.repeat(self.shifts, np.diff(self.starts))
            indices += np.arange(len(indices))
        else:
            indices = places + self.shifts[self.targets(places)]
        return indices

    def find(self, indices: Ints) -> tuple[Ints, Ints]:
        """Where among some indices in `Edges` its members are, and their places in the set."""
        if len(indices) == len(self) and np.array_equal(indices, self.members()):
            return np.arange(len(self)), np.arange(len(self))
        targets = self.edges.starts.searchsorted(indices, side="right") - 1
        places = indices - self.shifts[targets]
        own = np.flatnonzero((self.starts[targets] <= places) & (places < self.starts[targets + 1]))
        return own, places[own]

    def columns(self, places: Ints | None = None) -> dict[str, Column]:
        """The weight, parameters and given starts of all members, or of those at some places."""
        edges, members = self.edges, self.members(places)
        own = {name: c for (model, name), c in edges.routes.values.items() if model is self.model}
        return {name: taken(c, members) for name, c in {WEIGHT: edges.weight, **own}.items()}

    def targets(self, places: Ints) -> Ints:
        """The target of the members at some places."""
        return self.starts.searchsorted(places, side="right") - 1

    @cached_property
    def delays(self) -> Ints:
        """The delays that occur, in increasing order."""
        return np.unique(compact(taken(self.edges.delay, self.members())))


@dataclass(frozen=True, eq=False)
class Edges:
    """A network's edges by target, then longest delay first, then by source, then as declared.

    The edges into node ``k`` are ``starts[k]:starts[k + 1]``. Among them, those with a model come
    last, set by set, and each set is in that order again.

    Attributes
    ----------
    weight
        For an edge whose model changes its weight, this is only where that starts.
    routes
        Each edge's port, what it carries, its model with the parameters, and its name.
    """

    starts: Ints
    source: Ints
    weight: Floats
    delay: Ints
    routes: Routes

    def __post_init__(self) -> None:
        for array in (self.starts, self.source, self.weight, self.delay):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def target(self) -> Ints:
        """Each edge's target."""
        target = np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))
        target.flags.writeable = False
        return target

    @cached_property
    def sets(self) -> tuple[EdgeSet, ...]:
        """The sets of those edges that have a model, in the order in which they are added up."""
        unnamed = [kind._replace(name="") for kind in self.routes.kinds]
        sets = []
        for route in dict.fromkeys(unnamed):
            if route.model:
                is_member = np.array([kind == route for kind in unnamed])[self.routes.numbers]
                # It gets a copy that does not refer back to it, so that memory is freed at once.
                sets.append(EdgeSet.of(replace(self), np.flatnonzero(is_member), route))
        return tuple(sets)

    @property
    def are_plain(self) -> bool:
        """Whether no edge has a port, a model or a name, and all carry outputs."""
        return len(self.routes.kinds) == 1

    def target_of(self, edge: Any) -> int:
        """One edge's target, without making `target` for all."""
        return int(self.starts.searchsorted(edge, side="right")) - 1

    def route_of(self, edge: int) -> Route:
        """One edge's route."""
        return self.routes.kinds[int(self.routes.numbers[edge])]

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """All that any edge carries: the output, and then state variables."""
        return tuple(dict.fromkeys(route.carries for route in self.routes.kinds))

    @cached_property
    def channel(self) -> Ints:
        """What each edge reads, among a block of all nodes for each of `carried`.

        Unless it carries a state variable, that is just its source.
        """
        if len(self.carried) == 1:
            return self.source
        kinds, numbers, _ = self.routes
        blocks = np.array([self.carried.index(route.carries) for route in kinds])
        channel: Ints = self.source + blocks[numbers] * (len(self.starts) - 1)
        return channel

    @cached_property
    def net_input_degrees(self) -> Ints:
        """How many edges lead into each node's net input."""
        if self.are_plain:
            return np.diff(self.starts)
        into_input = np.flatnonzero(self.routes.having(port=INPUT_PORT))
        return np.diff(into_input.searchsorted(self.starts))

    def with_values(self, weight: Floats, values: Values) -> Edges:
        """The same edges with these weights and parameters. Their `sets` are not sought anew."""
        changed = replace(self, weight=weight, routes=self.routes._replace(values=values))
        # This fills the cached property. As there, the sets get a copy that does not refer back.
        vars(changed)["sets"] = tuple(replace(each, edges=replace(changed)) for each in self.sets)
        return changed

    def is_copy_of(self, other: Edges) -> bool:
        """Whether it shares all of its arrays with other edges, but for the models' parameters."""
        own, others = (
            (
                each.starts,
                each.source,
                each.weight,
                each.delay,
                each.routes.kinds,
                each.routes.numbers,
            )
            for each in (self, other)
        )
        return all(map(operator.is_, own, others))

    def only(self, is_kept: NDArray[np.bool_]) -> Edges:
        """Some of the edges."""
        kept = np.flatnonzero(is_kept)
        weight, delay = (taken(column, kept) for column in (self.weight, self.delay))
        routes = self.routes.take(kept).in_order()
        return Edges(kept.searchsorted(self.starts), self.source[kept], weight, delay, routes)

    def refuse_models(self, names: Sequence[str], destination: str, remedy: str) -> None:
        """Refuse edges with a model, which ``destination`` would not keep."""
        for edge_set in self.sets:
            first = edge_set.members()[0]
            source, target = self.source[first], self.target_of(first)
            raise InputError(
                f"the edge {quoted(names[source])} → {quoted(names[target])} has the model "
                f"{quoted(edge_set.model.name)}, which {destination} cannot keep",
                remedy=remedy,
            )

    def without_models(self) -> tuple[Edges, Ints | None]:
        """The same as plain edges, and the permutation that sorted them, if that took one."""
        for model in self.routes.models:
            if not model.program.sends_plainly:
                raise InputError(
                    f"the model {quoted(model.name)} does not send weight * pre, so a fixed weight "
                    "cannot stand for it",
                    remedy="Run the network with this model, and look at its trace.",
                )
        kinds = [kind._replace(model=None) for kind in self.routes.kinds]
        columns = [self.source, self.target, self.weight, self.delay]
        return sorted_edges(len(self.starts) - 1, columns, Routes(kinds, self.routes.numbers))

    @cached_property
    def depth(self) -> int:
        """How many ticks back an output can still matter: the longest delay, and at least 1."""
        return int(compact(self.delay).max(initial=1))


def sorted_edges(size: int, columns: list[Column], routes: Routes) -> tuple[Edges, Ints | None]:
    """Edges among ``size`` nodes, and the permutation that sorted them, if that took one.

    ``columns`` has the sources, targets, weights and delays. It is emptied, to free their memory.
    """
    source, target, weight, delay = columns
    columns.clear()
    starts = row_starts(target, size)
    routes = routes.in_order()
    order = summing_order(starts, source, target, delay, routes)
    if order is not None:
        del target
        source, routes = source[order], routes.take(order)
        weight, delay = taken(weight, order), taken(delay, order)
    return Edges(starts, np.ascontiguousarray(source), weight, delay, routes), order


def spans(starts: Ints, rows: Ints) -> Ints:
    """The indices ``starts[k]:starts[k + 1]`` of each ``k`` in ``rows``, joined."""
    counts = starts[rows + 1] - starts[rows]
    ends = np.cumsum(counts)
    indices: Ints = np.repeat(starts[rows] - (ends - counts), counts)
    indices += np.arange(len(indices))
    return indices


def row_starts(rows: Ints, count: int) -> Ints:
    """Where each of ``count`` rows would start if ``rows`` were sorted."""
    starts = np.zeros(count + 1, np.int64)
    for at in range(0, len(rows), 4 * _CHUNK):
        starts[1:] += np.bincount(rows[at : at + 4 * _CHUNK], minlength=count)
    return np.cumsum(starts, out=starts)


def row_chunks(starts: Ints, size: int = _CHUNK) -> Iterator[tuple[int, int]]:
    """Consecutive ranges of rows with about ``size`` entries each."""
    cuts = np.searchsorted(starts, np.arange(starts[0] + size, starts[-1], size))
    return pairwise(np.unique([0, *cuts, len(starts) - 1]).tolist())


def summing_order(
    starts: Ints, source: Ints, target: Ints, delay: Ints, routes: Routes
) -> Ints | None:
    """The permutation that puts edges in the order of `Edges`, or None if they are in it."""
    sets = dict.fromkeys((kind.precedence, kind.port) for kind in routes.kinds if kind.model)
    tier_of = {key: tier for tier, key in enumerate(sets, 1)}
    tiers = np.array([tier_of.get((kind.precedence, kind.port), 0) for kind in routes.kinds])
    delays = int(compact(delay).max(initial=0)) + 1
    if (len(sets) + 1) * delays >= 2**31:
        cause = f"{len(sets):,} sets of edges with models are too many for delays of {delays - 1:,}"
        raise InputError(cause, remedy="Use fewer edge models, or shorter delays.")
    order = None
    if (target[1:] < target[:-1]).any():
        order = stable_order(target).astype(np.int32)
    for first, last in row_chunks(starts):
        part = slice(starts[first], starts[last])
        picked = part if order is None else order[part]
        # One number that sorts by set, then by longest delay, and then by source.
        lateness = -delay[picked].astype(np.int64)
        if sets:
            lateness += tiers[routes.numbers[picked]] * delays
        rank = source[picked] + (lateness << 31)
        targets = target[picked]
        if ((rank[1:] < rank[:-1]) & (targets[1:] == targets[:-1])).any():
            order = np.arange(len(source), dtype=np.int32) if order is None else order
            order[part] = order[part][_order_within(targets - first, rank)]
    return order


def stable_order(keys: Ints) -> Ints:
    """As a stable ``argsort`` of numbers from 0 to 2³² − 1, by a plain sort, which is far quicker.

    >>> stable_order(np.array([7, 2, 7, 2]))
    array([1, 3, 0, 2])
    """
    pairs = keys.astype(np.uint64)
    pairs <<= np.uint64(32)
    pairs |= np.arange(len(keys), dtype=np.uint32)
    pairs.sort()
    pairs &= np.uint64(2**32 - 1)
    return pairs.view(np.int64)


def _order_within(rows: Ints, rank: Ints) -> Ints:
    """The order by row and then by rank. Sorting by one key is quicker, where the two fit it."""
    rank = rank - rank.min()
    width = int(rank.max()) + 1
    if width * (int(rows[-1]) + 1) >= 2**63:
        return np.lexsort((rank, rows))
    return np.argsort(rows.astype(np.int64) * width + rank, kind="stable")
