"""Copying all that some networks hold into a larger one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from flownet.errors import quoted
from flownet.models import FormulaModel, Model
from flownet.models.boolean import BooleanModel, BooleanRule
from flownet.models.edges import EdgeModel, edge_model
from flownet.models.formula import formula_model
from flownet.models.neurons import input_relay
from flownet.models.parameters import Column, compact
from flownet.network.builder import NetworkBuilder
from flownet.network.circuits import BuiltCopies, DrawnEdges, DrawnValues
from flownet.network.names import Indices
from flownet.network.network import Network
from flownet.network.nodes import Initial, Population, merged
from flownet.network.routes import Routes
from flownet.network.schedule import InstantEdgeError


class CircuitCopier:
    """Copies networks into a builder. Add the builder's other edges, and then call `network`.

    Until then each copy's inputs are relays, so that edges can lead into them.
    """

    def __init__(self, builder: NetworkBuilder) -> None:
        self._builder = builder
        # Each network, with the index here of each of its nodes as [copy, node].
        self._placed: list[tuple[Network, Indices]] = []
        self._drawn: list[tuple[DrawnEdges, Indices]] = []
        self._signals: list[Population] = []
        self._alike: dict[tuple[str, Any], Model] = {}
        self._edge_models: dict[tuple[str, Any], EdgeModel] = {}

    def add(self, groups: Iterable[tuple[BuiltCopies, Indices]]) -> None:
        """Make declared nodes, which have the ``names`` of their group, into its copies."""
        places: dict[Network, list[Indices]] = {}
        values: dict[Network, list[Sequence[DrawnValues]]] = {}
        for built, nodes in groups:
            self._builder.names.circuits += built.described()
            for copy, own in zip(built.each, built.split(nodes), strict=True):
                places.setdefault(copy.network, []).append(own)
                values.setdefault(copy.network, []).append(copy.values)
                self._drawn += [(edges, own) for edges in copy.drawn]
        for network, rows in places.items():
            self.copy(network, np.array(rows), values=values[network])

    def copy(
        self,
        network: Network,
        places: Indices,
        *,
        has_relays: bool = True,
        values: Sequence[Sequence[DrawnValues]] = (),
    ) -> None:
        """Copy a network once for each row of ``places``, which has an index for each node.

        ``values`` has those that each copy has drawn.
        """
        builder = self._builder
        self._placed.append((network, places))
        builder.was_drawn |= network.was_drawn or any(values)
        for population in network.populations:
            columns = _columns_of_copies(population, len(places), values)
            if isinstance(population.model, BooleanModel):
                columns["rule"] = self._rules_of_copies(network, population, places)
            nodes = places[:, population.nodes].ravel()
            copied = Population(self._shared(population.model), nodes, columns)
            if copied.model.is_input and has_relays:
                self._signals.append(copied)
                zeros = np.zeros(len(nodes))
                columns = {"bias": zeros, "noise": zeros, "clamp": columns["clamp"]}
                copied = Population(input_relay, nodes, columns)
            builder.assign_population(copied)
        for variable, start in {"initial": network.initial, **network.initial_state}.items():
            self._copy_start(variable, start, places)
        for region in network.space.regions:
            builder.place(*map(region.renumbered, places))
        for node, attributes in network.node_attributes.items():
            builder.node_attributes |= {k: dict(attributes) for k in places[:, node].tolist()}

    def network(self, addressed: Iterable[Indices] = ()) -> Network:
        """The finished network, in which the inputs that no edge leads into keep their signals.

        An input that is ``addressed`` by a rule is a relay, even if its draw has given it no edge.
        """
        if not self._placed:
            return Network.from_builder(self._builder)
        self._add_edges()
        self._add_drawn_edges()
        network = _with_signals(Network.from_builder(self._builder), self._signals, addressed)
        if network.update == "random":
            _refuse_relays_on_loops(network)
        return replace(network, populations=_with_distinct_names(network.populations))

    def _rules_of_copies(self, network: Network, population: Population, places: Indices) -> Column:
        """Each copy's rules name that copy's nodes."""
        rules: list[BooleanRule] = []
        for own in places.tolist():
            here = map(self._builder.names.names.__getitem__, own)
            new_names = dict(zip(network.names, here, strict=True))
            rules += (rule.renamed(new_names) for rule in population.columns["rule"])
        return np.fromiter(rules, object, len(rules))

    def _shared(self, model: Model) -> Model:
        """Models that differ only in their defaults are one, since the columns have the values."""
        if model.is_input or not isinstance(model, FormulaModel):
            return model
        return self._alike.setdefault((model.name, model.rule), model)

    def _shared_edge_model(self, model: EdgeModel) -> EdgeModel:
        """As `_shared`. One whose name another has is numbered, so that a file can hold both."""
        key = model.name, model.program
        if key not in self._edge_models:
            in_use = {other.name for other in self._edge_models.values()}
            if model.name in in_use:
                model = edge_model(_numbered(model.name, in_use), model.definition)
            self._edge_models[key] = model
        return self._edge_models[key]

    def _copy_start(self, variable: str, start: Initial, places: Indices) -> None:
        is_given = np.ones(places.shape[1], bool)
        is_given[start.derived] = False
        values = np.tile(start.values[..., is_given], len(places))
        self._builder.set_start(variable, places[:, is_given].ravel(), values)
        for nodes, distribution in start.drawn:
            members = np.tile(np.arange(len(nodes)), len(places))
            self._builder.set_start(
                variable, places[:, nodes].ravel(), distribution.of_members(members)
            )

    def _add_edges(self) -> None:
        builder, parts, routes = self._builder, [], []
        first = builder.edge_count
        self._edge_models = {(model.name, model.program): model for model in builder.edge_models}
        for network, places in self._placed:
            edges, count = network.edges, len(places)
            places = places.astype(np.int32)
            ends = places[:, edges.source].ravel(), places[:, edges.target].ravel()
            parts.append((*ends, _tiled(edges.weight, count), _tiled(edges.delay, count)))
            kinds, numbers, values = edges.routes.with_models(self._shared_edge_model)
            values = {key: _tiled(column, count) for key, column in values.items()}
            routes.append(Routes(kinds, _tiled(numbers, count), values))
            for edge, attributes in network.edge_attributes.items():
                copied = range(first + edge, first + count * len(edges), len(edges))
                builder.edge_attributes |= {k: dict(attributes) for k in copied}
            first += count * len(edges)
        source, target, weight, delay = map(np.concatenate, zip(*parts, strict=True))
        builder.add_edges(source, target, weight, delay, Routes.joined(routes))

    def _add_drawn_edges(self) -> None:
        if not self._drawn:
            return
        counts = [len(edges.source) for edges, _ in self._drawn]
        weight, delay = np.empty((2, sum(counts)))
        for (edges, _), count, stop in zip(self._drawn, counts, accumulate(counts), strict=True):
            weight[stop - count : stop], delay[stop - count : stop] = edges.weight, edges.delay
        source = np.concatenate([nodes[edges.source] for edges, nodes in self._drawn])
        target = np.concatenate([nodes[edges.target] for edges, nodes in self._drawn])
        kinds, numbers, _ = Routes.of(edges.route for edges, _ in self._drawn)
        self._builder.was_drawn = True
        self._builder.add_edges(
            source, target, weight, delay, Routes(kinds, numbers.repeat(counts))
        )


def _tiled(column: Column, count: int) -> Column:
    """A column for so many copies. One value for all stays one value."""
    if count == 1:
        return column
    if len(compact(column)) == 1:
        return np.broadcast_to(column[:1], len(column) * count)
    return np.tile(column, count)


def _columns_of_copies(
    population: Population, count: int, values: Sequence[Sequence[DrawnValues]]
) -> dict[str, Column]:
    columns = {name: _tiled(column, count) for name, column in population.columns.items()}
    for by_copy in zip(*values, strict=True):  # all copies of a network draw the same parameters
        if (first := by_copy[0]).population is population:
            rows = columns[first.name].reshape(count, -1).copy()
            rows[:, first.members] = [drawn.values for drawn in by_copy]
            columns[first.name] = rows.ravel()
    if any(values):
        population.model.check_together(columns)
    return columns


def _with_signals(
    network: Network, signals: Sequence[Population], addressed: Iterable[Indices]
) -> Network:
    """Give relays without edges their signals back. Neither takes a turn, so the levels stay."""
    has_edges, is_input = np.diff(network.edges.starts) > 0, network.is_input.copy()
    for nodes in addressed:
        has_edges[nodes] = True
    parts: dict[Model, list[tuple[Indices, Mapping[str, Column]]]] = {}

    def keep(population: Population, is_kept: Any) -> None:
        columns = population.columns
        if not is_kept.all():
            columns = {name: column[is_kept] for name, column in columns.items()}
        if is_kept.any():
            parts.setdefault(population.model, []).append((population.nodes[is_kept], columns))

    for population in signals:
        is_input[population.nodes] = ~has_edges[population.nodes]
    for population in network.populations:
        keep(population, is_input[population.nodes] == population.model.is_input)
    for population in signals:
        keep(population, is_input[population.nodes])
    populations = tuple(merged(model, own) for model, own in parts.items())
    return replace(network, populations=populations, is_input=is_input)


def _refuse_relays_on_loops(network: Network) -> None:
    """Relays go before all random turns, so a loop through one would in effect be synchronous."""
    edges, size = network.edges, network.size
    is_relay = network.takes_no_turn & ~network.is_input
    # The edges that stand for hearing a neuron's newest output.
    is_live = edges.delay == np.where(is_relay[edges.source], 0, 1)
    into_relays = is_live & is_relay[edges.target] & ~is_relay[edges.source]
    if not into_relays.any():
        return
    from scipy.sparse import csgraph, csr_array

    ends = edges.source[is_live], edges.target[is_live]
    live = csr_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
    loop_of = csgraph.connected_components(live, connection="strong")[1]
    has_several = np.bincount(loop_of, ~is_relay)[loop_of] > 1  # neurons, whose order matters
    is_on_loop = into_relays & (loop_of[edges.source] == loop_of[edges.target])
    is_on_loop &= has_several[edges.source]
    if is_on_loop.any():
        edge = is_on_loop.argmax()
        source, relay = network.names[edges.source[edge]], network.names[edges.target[edge]]
        raise InstantEdgeError(
            f"under update: random, the loop through {quoted(source)} → {quoted(relay)} would run "
            "as if it were synchronous, since a relay is computed before all turns",
            remedy=f"Lead that edge straight to the neurons that hear {quoted(relay)}. "
            "If they are to hear an earlier tick, give it a delay of 2 or more.",
            ends=(source, relay),
        )


def _with_distinct_names(populations: Sequence[Population]) -> tuple[Population, ...]:
    """Number the formula models whose name another model has, so that a file can hold them all."""
    neurons = [population.model for population in populations if not population.model.is_input]
    in_use = {model.name for model in neurons}
    taken = {model.name for model in neurons if not isinstance(model, FormulaModel)}
    renamed = []
    for population in populations:
        model = population.model
        if isinstance(model, FormulaModel) and not model.is_input:
            if model.name in taken:
                model = formula_model(_numbered(model.name, in_use), model.definition)
                in_use.add(model.name)
            taken.add(model.name)
        renamed.append(replace(population, model=model))
    return tuple(renamed)


def _numbered(name: str, in_use: Collection[str]) -> str:
    number = 2
    while f"{name}_{number}" in in_use:
        number += 1
    return f"{name}_{number}"
