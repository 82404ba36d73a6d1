"""The nodes of a networkx graph that stand for copies of a circuit."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import numpy as np

from flownet.errors import InputError, quoted
from flownet.formats.file_kinds import SCENARIO_SUFFIXES
from flownet.limits import MOST_NODES, require_memory
from flownet.models.parameters import whole_number
from flownet.models.registry import preferring
from flownet.models.time import Duration, checked_dt
from flownet.network import Network, graphs
from flownet.network.builder import NetworkBuilder
from flownet.network.circuits import (
    CircuitGroup,
    Copy,
    Variant,
    refuse_nesting,
    refuse_other_clock,
    require_room,
)
from flownet.network.copying import CircuitCopier
from flownet.network.defaults import edge_params_given, route_given
from flownet.network.graph_edges import read_edges
from flownet.network.names import Copies
from flownet.network.placing import as_point
from flownet.network.space import SPACE_KEYS, Region, checked_shape
from flownet.network.wiring import OneToOne
from flownet.scenario.building import ScenarioReader
from flownet.scenario.circuits import Circuits, Nesting, params_by_copy
from flownet.scenario.document import Entries, as_node
from flownet.scenario.library import find_scenario
from flownet.scenario.loading import read_recipe
from flownet.scenario.scenario import Recipe, Scenario

_KEYS = ("circuit", "size", "params", "shape", "periodic")
_FOR_DRAWING = ("pos", "label")
_BYTES_PER_EDGE = 500  # in a networkx graph


def graph_network(
    graph: nx.Graph, update: str | None, seed: int | None, defaults: dict[str, Any]
) -> Network:
    """See `Network.from_graph`."""
    circuits = _circuit_nodes(graph, _named_in(graph), has_model="model" in defaults)
    if not circuits:
        return Network.from_builder(graphs.read_graph(graph, update, seed, defaults))
    return _Graph(graph, circuits, _Surroundings(), update, seed, defaults).network(seed, 1)


@dataclass(frozen=True)
class _Surroundings:
    """What a circuit is told by the graphs around it.

    Attributes
    ----------
    named
        What they have under ``circuits``.
    around
        The names and graphs of the circuits that contain it.
    recipes, variants
        Every file and circuit that has been read, so that each is read once.
    """

    update: str = ""
    dt: Duration | None = None
    named: Mapping[str, Any] = field(default_factory=dict)
    around: Sequence[tuple[str, Any]] = ()
    recipes: dict[str, Recipe] = field(default_factory=dict)
    variants: dict[Hashable, Variant] = field(default_factory=dict)


class _Graph:
    """A graph as a circuit, or as the network that holds circuits."""

    def __init__(
        self,
        graph: nx.Graph,
        circuits: Sequence[Hashable],
        outer: _Surroundings,
        update: str | None,
        seed: int | None,
        defaults: Mapping[str, Any],
    ) -> None:
        self._graph, self._update, self._defaults = graph, update, defaults
        self._plain = _plain_part(graph, circuits)
        clock = graphs.read_graph(self._plain, update, seed, dict(defaults))
        named = {**outer.named, **_named_in(graph)}
        inner = replace(outer, update=clock.update, dt=clock.dt, named=named)
        self._groups: dict[Hashable, CircuitGroup] = {}
        self.node_count, self.depth = len(self._plain), 0
        for node in circuits:
            with _errors_at(node):
                group = self._groups[node] = _group(node, graph.nodes[node], inner)
                self.node_count += group.node_count
                self.depth = max(self.depth, group.depth)
                require_room(self.node_count)
        self._undrawn: Network | None = None

    def as_circuit(self, seed: int, times: int) -> Copy:
        """One of the ``times`` copies that will be made in all."""
        network = self._undrawn or self.network(seed, times)
        if not network.was_drawn:
            self._undrawn = network
        return Copy(network)

    def network(self, seed: int | None, times: int) -> Network:
        """The network, with each circuit's nodes in the place of the node that stands for them."""
        own = graphs.read_graph(self._plain, self._update, seed, dict(self._defaults))
        builder = NetworkBuilder(seed=own.seed, update=own.update, dt=own.dt)
        builder.prediction, copier = own.prediction, CircuitCopier(builder)
        copies, places = [], []
        for node in self._graph:
            if node in self._groups:
                with _errors_at(node):
                    built = self._groups[node].build(builder.seed, times)
                    copies.append((built, builder.declare(built.names)))
            elif node in self._plain:
                places += builder.declare([node]).tolist()
        if places:
            own.wires_rules = False
            copier.copy(Network.from_builder(own), np.array([places]), has_relays=False)
        copier.add(copies)
        for node, (built, nodes) in zip(self._groups, copies, strict=True):
            with _errors_at(node):
                if region := _region_of_copies(self._graph.nodes[node], len(built.each)):
                    builder.place(built.placed_at(region, nodes))
        defaults = {key: self._defaults.get(key, 1) for key in ("weight", "delay")}
        route, params = route_given(self._defaults), edge_params_given(self._defaults)
        read_edges(builder, self._wiring(builder), defaults, route, params)
        return copier.network()

    def _wiring(self, builder: NetworkBuilder) -> nx.Graph:
        """The graph's edges among the builder's nodes. An end in a circuit is a choice of nodes."""
        nodes, ends = builder.names.nodes, {}
        for node in self._graph:
            if node in self._plain:
                ends[node] = [node]
            elif self._graph.degree[node]:
                with _errors_at(node):
                    ends[node] = [nodes[k] for k in builder.select(str(node)).tolist()]
        wiring = nx.MultiDiGraph() if self._graph.is_directed() else nx.MultiGraph()
        wiring.graph.update(self._graph.graph)
        wiring.add_nodes_from(nodes)
        count = 0
        for source, target, own in self._graph.edges(data=True):
            sources, targets, connect = ends[source], ends[target], "all"
            if source not in self._plain or target not in self._plain:
                connect, own = own.get("connect", "all"), dict(own)
                own.pop("connect", None)
            with _errors_at(source, target):
                pairs = _pairs(sources, targets, connect, is_directed=wiring.is_directed())
                count += len(sources) * (len(targets) if connect == "all" else 1)
                require_memory(count * _BYTES_PER_EDGE, f"{count:,} edges", "Use a scenario file.")
            wiring.add_edges_from((*pair, own) for pair in pairs)
        return wiring


@dataclass(eq=False)
class _Built:
    """A network as a circuit. Its wiring has been drawn, so its copies are alike."""

    network: Network
    node_count: int
    depth: int

    def as_circuit(self, seed: int, times: int) -> Copy:
        return Copy(self.network)


@dataclass(eq=False)
class _Loaded:
    """A scenario as a circuit, with the clamps and models that it was loaded with."""

    recipe: Recipe
    reader: ScenarioReader
    node_count: int
    depth: int

    def as_circuit(self, seed: int, times: int) -> Copy:
        with preferring(self.recipe.models):
            return self.reader.as_circuit(seed, times, self.recipe.clamp)


def _named_in(graph: nx.Graph) -> Mapping[str, Any]:
    named = graph.graph.get("circuits")
    return named if isinstance(named, Mapping) else {}


def _circuit_nodes(graph: nx.Graph, named: Mapping[str, Any], *, has_model: bool) -> list[Hashable]:
    """The nodes whose ``circuit`` can mean one. On a neuron, a word such as "motor" rides along."""
    nodes = []
    for node, own in graph.nodes(data=True):
        circuit = own.get("circuit")
        if circuit is None or own.get("model") or "signal" in own:
            continue
        is_object = isinstance(circuit, nx.Graph | Network | Scenario | os.PathLike)
        is_name = isinstance(circuit, str) and (
            circuit in named or circuit.lower().endswith(tuple(SCENARIO_SUFFIXES))
        )
        if is_object or is_name or not has_model:
            nodes.append(node)
    return nodes


def _plain_part(graph: nx.Graph, circuits: Sequence[Hashable]) -> nx.Graph:
    """The nodes that are neither circuits nor ends of edges within one, without their edges."""
    names, plain = set(map(str, circuits)), nx.DiGraph()
    plain.graph.update(graph.graph)
    for node, own in graph.nodes(data=True):
        name = str(node)
        prefixes = (name[:at] for at, letter in enumerate(f"{name}.") if letter == ".")
        if names.isdisjoint(prefixes) or own.get("model") or "signal" in own:
            plain.add_nodes_from([(node, own)])
            continue
        for key in own:
            if key not in _FOR_DRAWING and not (name in names and key in _KEYS):
                raise InputError(
                    f"the attribute {quoted(key)} would be ignored",
                    remedy="A circuit's node takes circuit, size, params, shape, pos and periodic, "
                    "and the nodes within it have what the circuit gives them.",
                    place=f"node {quoted(node)}",
                )
    return plain


def _region_of_copies(attributes: Mapping[str, Any], count: int) -> Region | None:
    """Where the copies are. One point for several is only where their node is drawn."""
    shape, pos, periodic = map(attributes.get, SPACE_KEYS)
    if (
        not isinstance(pos, Mapping)
        and np.asarray(pos).ndim != 2
        and not (count == 1 and as_point(pos))
    ):
        pos = None
    if shape is None and pos is None:
        return None
    return Region.checked(np.arange(count), shape, pos, periodic)


def _group(node: Hashable, attributes: Mapping[str, Any], outer: _Surroundings) -> CircuitGroup:
    circuit, size, params, shape, _ = map(attributes.get, _KEYS)
    size = math.prod(checked_shape(shape)) if size is None and shape is not None else size
    size = None if size is None else whole_number("size", size, 1, MOST_NODES)
    require_room(size or 1)
    name = _name_of(circuit) or str(node)
    if isinstance(circuit, str):
        circuit = outer.named.get(circuit, circuit)
    copies = Copies(str(node), name, size)
    if isinstance(circuit, str | os.PathLike):
        file = os.fspath(circuit)
        if file not in outer.recipes:
            outer.recipes[file] = read_recipe(find_scenario(file), {}, {})
        return CircuitGroup(copies, _of_recipe(copies, outer.recipes[file], params, outer))
    if isinstance(circuit, Scenario):
        return CircuitGroup(copies, _of_recipe(copies, circuit.recipe, params, outer))
    if not isinstance(circuit, nx.Graph | Network):
        remedy = "Give a graph, a Network, a scenario, or a scenario's file or name."
        raise InputError(f"{quoted(circuit)} is no circuit", remedy=remedy)
    if params:
        remedy = "Give a scenario as the circuit, or make a graph for each value."
        raise InputError("only a scenario has params", remedy=remedy)
    around = [*outer.around, (name, circuit)]
    refuse_nesting([each for each, _ in around], any(circuit is each for _, each in outer.around))
    key = id(circuit), tuple(map(id, outer.named.values()))
    if key not in outer.variants:
        outer.variants[key] = _variant(name, circuit, replace(outer, around=around))
    return CircuitGroup(copies, [outer.variants[key]])


def _name_of(circuit: Any) -> str:
    if isinstance(circuit, Scenario):
        return circuit.path.name
    if isinstance(circuit, str | os.PathLike):
        return str(circuit)
    return str(getattr(circuit, "name", ""))


def _variant(name: str, circuit: nx.Graph | Network, outer: _Surroundings) -> Variant:
    if isinstance(circuit, Network):
        refuse_other_clock(name, circuit.update, circuit.dt, outer.update, outer.dt)
        return _Built(circuit, circuit.size, _depth(circuit.circuits))
    update, dt = circuit.graph.get("update"), checked_dt(circuit.graph.get("dt"))
    refuse_other_clock(name, update, dt, outer.update, outer.dt)
    circuits = _circuit_nodes(circuit, {**outer.named, **_named_in(circuit)}, has_model=False)
    return _Graph(circuit, circuits, outer, outer.update, 0, {"dt": outer.dt})


def _depth(circuits: Sequence[Copies]) -> int:
    return max((1 + _depth(copies.within) for copies in circuits), default=0)


def _of_recipe(copies: Copies, recipe: Recipe, params: Any, outer: _Surroundings) -> list[Variant]:
    """A scenario's variant for each copy, or one for them all."""
    given = as_node({} if params is None else params, f"node {quoted(copies.name)}")
    if not isinstance(given, Entries):
        raise InputError(f"params cannot be {quoted(params)}", remedy="Write it like {'gain': 2}.")
    locate, variants = recipe.locate or recipe.path.parent.joinpath, []
    around = [(copies.circuit, recipe.root)]
    for own in params_by_copy(copies, given, recipe.root):
        key = id(recipe), own
        if key not in outer.variants:
            nesting = Nesting(outer.update, outer.dt, None, around, Circuits(ScenarioReader))
            with preferring(recipe.models):
                reader = ScenarioReader(
                    recipe.root, {**recipe.params, **dict(own)}, locate, nesting
                )
            outer.variants[key] = _Loaded(recipe, reader, reader.node_count, reader.depth)
        variants.append(outer.variants[key])
    return variants


def _pairs(
    sources: Sequence[Hashable], targets: Sequence[Hashable], connect: Any, *, is_directed: bool
) -> Iterator[tuple[Hashable, Hashable]]:
    if connect == "one_to_one":
        OneToOne().count(len(sources), len(targets))
        return zip(sources, targets, strict=True)
    if connect != "all":
        remedy = "Give 'all' or 'one_to_one', or write a scenario for the other rules."
        raise InputError(f"on a graph's edge, connect cannot be {quoted(connect)}", remedy=remedy)
    if sources is targets and not is_directed:  # each pair runs both ways by itself
        return itertools.combinations_with_replacement(sources, 2)
    return itertools.product(sources, targets)


@contextmanager
def _errors_at(*ends: Hashable) -> Iterator[None]:
    """Let an error name a node or an edge, before any place within it."""
    try:
        yield
    except InputError as error:
        place = f"{'node' if len(ends) == 1 else 'edge'} {' → '.join(map(quoted, ends))}"
        if error.place != place:
            error.place = f"{place}, {error.place}" if error.place else place
        raise
