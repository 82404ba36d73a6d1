"""Groups of copies of a circuit, each of which is built as a `Network` of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle
from typing import Any, NamedTuple, Protocol

import numpy as np

from flownet.errors import InputError, quoted
from flownet.limits import MOST_EDGES, MOST_NODES, require_memory
from flownet.models.parameters import Column
from flownet.models.time import Duration
from flownet.network.names import Copies, Indices
from flownet.network.network import Network
from flownet.network.nodes import Population
from flownet.network.routes import Route
from flownet.network.space import Region
from flownet.numerics.random import fingerprints

MOST_NESTING = 32

_BYTES_PER_NODE = 400  # mostly its name, and the index of names
_BYTES_PER_EDGE = 60
_FEWER_COPIES = "Use fewer copies, or smaller circuits."


class DrawnEdges(NamedTuple):
    """Edges that one copy has drawn, among its own nodes. A weight or delay may be one for all."""

    source: Indices
    target: Indices
    weight: Any
    delay: Any
    route: Route


class DrawnValues(NamedTuple):
    """A parameter that one copy has drawn, for some members of one of its populations."""

    population: Population
    members: Indices
    name: str
    values: Column


class Copy(NamedTuple):
    """One copy of a circuit: a network, which other copies may share, and what it has drawn.

    The edges are added to the network's, and the values take the place of its own.
    """

    network: Network
    drawn: Sequence[DrawnEdges] = ()
    values: Sequence[DrawnValues] = ()

    @property
    def edge_count(self) -> int:
        """How many edges it has in all."""
        return len(self.network.edges) + sum(len(edges.source) for edges in self.drawn)


class Variant(Protocol):
    """A circuit with values for its params, read but not built.

    Attributes
    ----------
    node_count, depth
        How many nodes it has at least, and how many circuits lie within each other in it.
    """

    node_count: int
    depth: int

    def as_circuit(self, seed: int, times: int) -> Copy:
        """One of the ``times`` copies that will be made in all."""


@dataclass(frozen=True)
class CircuitGroup:
    """Copies that are yet to be built, with the variant of each or one for them all."""

    copies: Copies
    variants: Sequence[Variant]

    def __post_init__(self) -> None:
        if self.depth > MOST_NESTING:
            raise _too_deep()
        require_room(self.node_count)

    @property
    def node_count(self) -> int:
        """How many nodes the copies have together."""
        return self._repeats * sum(variant.node_count for variant in self.variants)

    @property
    def depth(self) -> int:
        """How many circuits lie within each other in it."""
        return 1 + max(variant.depth for variant in self.variants)

    @property
    def _repeats(self) -> int:
        return (self.copies.size or 1) // len(self.variants)

    def build(self, seed: int, times: int) -> BuiltCopies:
        """The copies, in a network that will itself be copied so many times.

        Each has a seed of its own, which follows from its name. One that draws nothing serves all.
        """
        built: list[Copy] = []
        undrawn: dict[Variant, Copy] = {}
        for prefix, variant in zip(self.copies.prefixes, cycle(self.variants)):
            copy = undrawn.get(variant)
            if copy is None:
                own_seed, count = int(fingerprints([f"{seed}/{prefix}"])[0]), times * self._repeats
                copy = variant.as_circuit(own_seed, count)
                if not built:  # the first tells about how many edges all will have
                    require_room(count * copy.network.size, count * copy.edge_count)
                if not (copy.drawn or copy.values or copy.network.was_drawn):
                    undrawn[variant] = copy
            built.append(copy)
        require_room(self.node_count, sum(copy.edge_count for copy in built))
        return BuiltCopies(self.copies, built)


@dataclass(frozen=True, eq=False)
class BuiltCopies:
    """A group, and each copy in it."""

    copies: Copies
    each: Sequence[Copy]

    @property
    def names(self) -> list[str]:
        """The full name of each node, copy by copy."""
        copies = zip(self.copies.prefixes, self.each, strict=True)
        return [f"{prefix}.{name}" for prefix, copy in copies for name in copy.network.names]

    def split(self, nodes: Indices) -> list[Indices]:
        """Something for each of `names`, copy by copy."""
        stops = accumulate(copy.network.size for copy in self.each)
        return [
            nodes[stop - c.network.size : stop] for c, stop in zip(self.each, stops, strict=True)
        ]

    def placed_at(self, copies: Region, nodes: Indices) -> Region:
        """Its nodes, each at its copy's position plus any that it has within the circuit."""
        inner = [np.nan_to_num(copy.network.space.positions) for copy in self.each]
        axes = max(copies.dimensions, *(each.shape[1] for each in inner))
        pos = np.zeros((len(nodes), axes))
        places = self.split(np.arange(len(nodes)))
        for own, origin, offsets in zip(places, copies.coordinates(), inner, strict=True):
            pos[own, : len(origin)] = origin
            pos[own, : offsets.shape[1]] += offsets
        return Region(nodes, (), pos, copies.periods)

    def described(self) -> list[Copies]:
        """The group with the circuits within it, or each copy alone if they differ in those."""
        withins = [tuple(copy.network.circuits) for copy in self.each]
        if all(within == withins[0] for within in withins):
            return [self.copies._replace(within=withins[0])]
        each = zip(self.copies.prefixes, withins, strict=True)
        return [Copies(prefix, self.copies.circuit, None, within) for prefix, within in each]


def relays_before_hearers(
    order: Indices, listed: Indices, groups: Sequence[tuple[BuiltCopies, Indices]]
) -> Indices:
    """An order of all nodes, with each circuit's inputs that are not ``listed`` moved forwards.

    They go just before the first node that hears them, so that ordering the neurons is enough.
    """
    ranks, is_free = np.argsort(order).astype(np.float64), np.ones(len(order), bool)
    is_free[listed] = False
    for built, nodes in groups:
        for (network, drawn, _), own in zip(built.each, built.split(nodes), strict=True):
            source = np.concatenate([network.edges.source, *(each.source for each in drawn)])
            target = np.concatenate([network.edges.target, *(each.target for each in drawn)])
            may_move = network.takes_no_turn[source] & is_free[own[source]]
            source, target = own[source[may_move]], own[target[may_move]]
            for _ in range(MOST_NESTING):  # a relay may be heard through others
                if (ranks[source] < ranks[target]).all():
                    break
                np.minimum.at(ranks, source, ranks[target] - 0.01)
    return np.argsort(ranks, kind="stable")


def require_room(nodes: int, edges: int = 0) -> None:
    """Refuse circuits that would expand to so many nodes and edges."""
    for count, most, what in ((nodes, MOST_NODES, "nodes"), (edges, MOST_EDGES, "edges")):
        if count > most:
            cause = f"the circuits would have {count:,} {what}, and a network can have {most:,}"
            raise InputError(cause, remedy=_FEWER_COPIES)
    what = f"circuits of {nodes:,} nodes" + (f" and {edges:,} edges" if edges else "")
    require_memory(nodes * _BYTES_PER_NODE + edges * _BYTES_PER_EDGE, what, _FEWER_COPIES)


def refuse_nesting(names: Sequence[str], is_within_itself: bool) -> None:
    """Refuse the last of some circuits, each of which contains the next."""
    if is_within_itself:
        raise InputError(
            f"the circuit {quoted(names[-1])} contains itself: {' → '.join(map(quoted, names))}",
            remedy="Let it use only other circuits. For a chain of copies, give it a 'size'.",
        )
    if len(names) > MOST_NESTING:
        raise _too_deep()


def _too_deep() -> InputError:
    cause = f"circuits can nest at most {MOST_NESTING} deep"
    return InputError(cause, remedy="For a chain of copies, give one circuit a 'size'.")


def refuse_other_clock(
    name: str, update: str | None, dt: Duration | None, outer_update: str, outer_dt: Duration | None
) -> None:
    """Refuse a circuit that asks for another ``update`` or ``dt`` than the network around it."""
    for key, own, outer in (("update", update, outer_update), ("dt", dt, outer_dt)):
        if own and own != outer:
            raise InputError(
                f"the circuit {quoted(name)} has {key}: {own}, "
                f"but the network around it has {outer or 'none'}",
                remedy=f"A network has one {key}. Give the outer one '{key}: {own}' too.",
                key=key,
            )
