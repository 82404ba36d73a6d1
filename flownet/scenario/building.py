"""Building the network and the other parts of a scenario from its keys."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from flownet.errors import InputError, did_you_mean, quoted
from flownet.models.parameters import NUMBER
from flownet.models.registry import preferring
from flownet.models.time import Duration, checked_dt
from flownet.network import Network
from flownet.network.arithmetic import Arithmetic
from flownet.network.builder import NetworkBuilder
from flownet.network.circuits import CircuitGroup, Copy, refuse_other_clock, require_room
from flownet.network.copying import CircuitCopier
from flownet.network.prediction import Prediction
from flownet.network.rule_edges import RuleError
from flownet.network.rule_outputs import refuse_other_outputs
from flownet.network.schedule import InstantEdgeError
from flownet.scenario import kinds
from flownet.scenario.circuits import Circuits, Nesting, Scope, region_of_copies
from flownet.scenario.document import (
    Entries,
    Text,
    as_node,
    errors_at,
    is_null,
    refuse_unknown_keys,
)
from flownet.scenario.edges import EdgeEntries
from flownet.scenario.graph import GraphFiles
from flownet.scenario.keys import refuse_stored
from flownet.scenario.kinds import Context
from flownet.scenario.models import read_edge_models, read_models
from flownet.scenario.nodes import add_nodes, declared_sizes
from flownet.scenario.redrawing import (
    MOST_EDGES_REDRAWN,
    Redrawing,
    can_be_redrawn,
    random_parameters,
    without_draws,
)
from flownet.scenario.spec.circuits import noted_copies
from flownet.scenario.spec.edges import GraphSection
from flownet.scenario.spec.file import PredictSection, ScenarioFile
from flownet.store.record import Record, Selection

# The keys that say how a scenario is run, which mean nothing for a circuit.
_OF_A_RUN = ("ticks", "trials", "record", "plot", "fates", "expect", "predict")


class ScenarioReader:
    """A scenario's keys, checked, with its params evaluated and its graph and circuits read.

    ``params`` override the file's, and ``locate`` finds a file that the scenario names. With
    ``nesting``, it is a circuit in another scenario.

    Attributes
    ----------
    node_count, depth
        How many nodes it has at least, and how many circuits lie within each other in it.
    """

    def __init__(
        self,
        root: Entries,
        params: Mapping[str, Any],
        locate: Callable[[str], Path],
        nesting: Nesting | None = None,
    ) -> None:
        outer = nesting.scope if nesting else None
        context = Context(Arithmetic(), locate)
        if outer:
            context = replace(outer.context, arithmetic=outer.context.arithmetic.branch())
        if nesting:
            root = _keys_of_circuit(root, nesting, context)
        self.params, dt = _define_params(root, params, context)
        context = replace(context, dt=dt or (nesting.dt if nesting else None))
        self.file = ScenarioFile.read(root, context)
        visible = {**outer.params, **self.params} if outer else self.params
        self.models = read_models(self.file.models, visible, context)
        own = read_edge_models(self.file.edge_models, visible, context)
        mark, edge_models = self.file.decimal or context.mark, {**context.edge_models, **own}
        self.context = replace(context, mark=mark, edge_models=edge_models)
        if outer:
            self.models = [*outer.models, *self.models]
        with preferring(self.models):
            self.graph = self._read_graph(self.file.graph) if self.file.graph else None
        if nesting:
            self._follow(nesting, dt)
        else:
            nesting = Nesting(self.file.update, dt, None, (), Circuits(ScenarioReader))
        scope = Scope(self.context, visible, self.models, self.file.circuits, outer)
        self._groups = self._read_circuits(scope, nesting)
        self._quick_copy: Callable[[int], Copy] | None = None
        self._has_been_copied = False

    def _follow(self, nesting: Nesting, dt: Duration | None) -> None:
        """A circuit takes the update of the scenario around it, unless it asks for another."""
        file = self.file
        update = file.update if "update" in file.model_fields_set else None
        with errors_at(file.written):
            refuse_other_clock(nesting.around[-1][0], update, dt, nesting.update, nesting.dt)
        self.file = file.model_copy(update={"update": nesting.update})

    def _read_circuits(self, scope: Scope, nesting: Nesting) -> dict[str, CircuitGroup]:
        for written in self.file.circuits.values():  # even those that are not used
            if isinstance(written, Entries):
                refuse_unknown_keys(written, ScenarioFile.keys())
        declared = sum(declared_sizes(self.file).values())
        # Entries may declare the graph's nodes again.
        self.node_count = max(declared, len(self.graph.names) if self.graph else 0)
        self.depth, groups = 0, {}
        for name, entry in self.file.copies.items():
            group = groups[name] = nesting.circuits.group(name, entry, scope, nesting)
            self.node_count += group.node_count
            self.depth = max(self.depth, group.depth)
            with errors_at(name):
                require_room(self.node_count)
        return groups

    def _read_graph(self, section: GraphSection) -> GraphFiles:
        refuse_stored(section.file, "graph")
        models = [entry.model for entry in (section.neuron, *self.file.neurons.values()) if entry]
        graph = GraphFiles.read(section, self.context, models)
        # A graph's file can hold keys of a scenario, such as `update`. The scenario's come first.
        own = {k: value for k, value in graph.file.settings.items() if k not in self.file.written}
        checked = ScenarioFile.read(as_node(own, str(graph.file.path)), self.context)
        self.file = self.file.model_copy(update={key: getattr(checked, key) for key in own})
        return graph

    def as_circuit(self, seed: int, times: int, clamp: Mapping[Any, Any] | None = None) -> Copy:
        """One of the ``times`` copies that will be made in all, trained."""
        if self._quick_copy:
            return self._quick_copy(seed)
        network = self.network(seed, clamp or {}, times)
        if lesson := self.lesson():
            network = lesson(network, False, None)
        if not network.was_drawn:
            self._quick_copy = lambda _: Copy(network)
        elif not (lesson or self._has_been_copied) and len(network.edges) <= MOST_EDGES_REDRAWN:
            self._quick_copy = self._redrawing(seed, clamp or {})
        self._has_been_copied = True
        return self._quick_copy(seed) if self._quick_copy else Copy(network)

    def _redrawing(self, seed: int, clamp: Mapping[Any, Any]) -> Callable[[int], Copy] | None:
        """A function from a seed to a copy, if all that is drawn can be drawn by itself."""
        edges = [entry for entry in self.file.edges if can_be_redrawn(entry)]
        with preferring(self.models):
            parameters = random_parameters(self.file, self.context)
        if not (edges or parameters):
            return None
        shared = self._network(without_draws(self.file, parameters, seed), seed, clamp, 1)
        return None if shared.was_drawn else Redrawing(shared, edges, parameters, self.context).copy

    def network(self, seed: int | None, clamp: Mapping[Any, Any], times: int = 1) -> Network:
        """The network, with a seed and clamps that override the file's.

        It is refused if there is no room for its circuits so many ``times``.
        """
        return self._network(self.file, self.file.seed if seed is None else seed, clamp, times)

    def _network(
        self, file: ScenarioFile, seed: int | None, clamp: Mapping[Any, Any], times: int
    ) -> Network:
        graph = self.graph
        builder = NetworkBuilder(seed=seed, update=file.update, dt=self.context.dt)
        builder.names.circuits += noted_copies(file.from_circuits)
        edges = EdgeEntries(file.edges, builder, self.context)
        edges.require_room_for(declared_sizes(file))
        # A circuit from a file must not see this scenario's models.
        built = {}
        for name, group in self._groups.items():
            with errors_at(name):
                built[name] = group.build(builder.seed, times)
        copier = CircuitCopier(builder)
        with errors_at(file.written), preferring(self.models):
            copies = add_nodes(builder, file, graph, built, self.context)
            copier.add((built[name], nodes) for name, nodes in copies.items())
            for name, nodes in copies.items():
                if region := region_of_copies(file.copies[name], name, builder, self.context):
                    builder.place(built[name].placed_at(region, nodes))
            if graph:
                graph.add_edges(builder)
            edges.add()
            if file.predict:
                builder.prediction = _prediction(file.predict, builder)
            try:
                # Entries that are drawn for each copy address their targets too.
                is_part = file is not self.file
                everything = (
                    EdgeEntries(self.file.edges, builder, self.context) if is_part else edges
                )
                network = copier.network(everything.targets())
            except InstantEdgeError as error:
                error.place = edges.place_of_instant_edge(*error.ends)
                if graph and not error.place:
                    error.place = graph.place_of_instant_edge(*error.ends)
                raise
            except RuleError as error:
                error.place = _place_of_neuron(error.node, file, graph) or error.place
                raise
        return self._clamped(network, clamp) if clamp else network

    def _clamped(self, network: Network, clamp: Mapping[Any, Any]) -> Network:
        outputs = np.full(network.size, np.nan)
        for choice, value in clamp.items():
            place = f"clamp {choice}"
            output = _given_number(value, place, self.context) if isinstance(value, str) else value
            try:
                nodes = network.select(choice)
                outputs[nodes] = NUMBER.column("clamp", output, len(nodes))
            except InputError as error:
                error.place = place
                raise
        changes = []
        for number, population in enumerate(network.populations):
            own = outputs[population.nodes]
            places = np.flatnonzero(~np.isnan(own))
            if places.size:
                changes.append((number, places, {"clamp": own[places]}))
        network = network.with_parameters(changes)
        refuse_other_outputs(network.populations, network.initial, network.edges, network.names)
        return network

    def record(self, network: Network) -> Record:
        """What a run keeps."""
        section = self.file.record
        if section is None:
            return Record()
        nodes = None if section.nodes is None else [str(part) for part in section.nodes]
        kinds.selected(section.nodes or (), network.select)
        variables = tuple(map(str, section.variables or ["output"]))
        edge_variables = tuple(map(str, section.edge_variables or ["weight"]))
        of_edges = (section.edges, section.edge_every, edge_variables)
        record = Record(nodes, section.every, section.start, variables, *of_edges)
        with errors_at(section.written):
            Selection(record, network)  # checks it here, where its lines are known
        return record

    def lesson(self) -> Callable[..., Any] | None:
        """A function that trains a network as ``train`` says, or None without that key."""
        section = self.file.train
        if section is None:
            return None
        from flownet.scenario.training import train_as_written

        if isinstance(section.data, Text):
            kinds.file(section.data, "data", self.context)  # a sweep notes each file located
        return partial(train_as_written, section, self.context)


def _keys_of_circuit(root: Entries, nesting: Nesting, context: Context) -> Entries:
    """The keys that count in a circuit. Unless it gives a dt, its arithmetic has the outer one."""
    if root.get("events") and not is_null(root["events"]):
        raise InputError(
            f"the circuit {quoted(nesting.around[-1][0])} has events, which a circuit cannot have",
            remedy="Move them to the outer scenario, with the nodes' full names.",
            place=root.place_of("events"),
        )
    if nesting.dt:
        context.arithmetic.define("dt", nesting.dt.value)
    for key in _OF_A_RUN:
        root = root.without(key)
    return root


def _define_params(
    root: Entries, overrides: Mapping[str, Any], context: Context
) -> tuple[dict[str, float], Duration | None]:
    """Evaluate the params from the top down, so that an override reaches those below it.

    ``dt`` takes its place among them as soon as it can, so it may both use params and be used.
    """
    written = root.get("params", Entries())
    if is_null(written):
        written = Entries()
    if not isinstance(written, Entries):
        raise kinds.wrong_shape(written, "params", "a mapping of names and numbers")
    for name in overrides:
        if name not in written:
            raise InputError(
                f"the scenario has no param {quoted(name)}",
                remedy=did_you_mean(str(name), written)
                or "Only a name under 'params' can be set, and the file has none.",
                place=written.place or root.place,
            )
    values, dt = {}, None
    for name, expression in written.items():
        dt = dt or _define_dt(root, context, is_due=False)
        if name in overrides:
            value = _given_number(overrides[name], f"param {name}", context)
        else:
            value = kinds.number(expression, name, context)
        context.arithmetic.define(name, value)
        values[str(name)] = value
    dt = dt or _define_dt(root, context, is_due=True)
    if dt and values.get("dt", dt.value) != dt.value:
        cause = f"the param dt is {values['dt']:g}, but the scenario's dt is {dt}"
        remedy = f"Rename the param, or write 'dt: {f'dt {dt.unit}'.strip()}'."
        raise InputError(cause, remedy=remedy, place=root.place_of("dt"))
    return values, dt


def _define_dt(root: Entries, context: Context, *, is_due: bool) -> Duration | None:
    """The scenario's dt, if it has one. Until it is due, it waits for the params that it uses."""
    written = root.get("dt")
    if written is None or is_null(written):
        return None
    amount, unit = kinds.time_parts(written) or (written, "")
    if not is_due and not context.arithmetic.knows(str(amount)):
        return None
    with errors_at(written):
        dt = checked_dt(Duration(kinds.number(amount, "dt", context), unit))
    assert dt is not None
    context.arithmetic.define("dt", dt.value)
    return dt


def _given_number(value: object, place: str, context: Context) -> float:
    """A number from outside the file: one of Python's, or text as typed in a command."""
    text = Text(value if isinstance(value, str) else "")
    text.place = place
    with errors_at(text):
        if isinstance(value, str):
            return kinds.number(text, "it", context)
        if not isinstance(value, numbers.Real):
            raise InputError(f"{quoted(value)} is not a number", remedy="Give one number.")
        return float(NUMBER.numbers("it", value))


def _prediction(section: PredictSection, builder: NetworkBuilder) -> Prediction:
    names = builder.names.names
    outputs = [names[node] for node in kinds.selected(section.outputs or (), builder.select)]
    kinds.selected(list(section.inputs), builder.select)
    refuse_unknown_keys(section.classes, outputs)
    return Prediction(
        outputs,
        {str(name): str(title) for name, title in section.inputs.items()},
        section.series,
        {str(name): kinds.as_python(label) for name, label in section.classes.items()},
        [kinds.as_python(label) for label in section.other_classes],
        None if section.sequence is None else str(section.sequence),
        section.per_sequence,
    )


def _place_of_neuron(name: str, file: ScenarioFile, graph: GraphFiles | None) -> str:
    """The line that declares a node or its group, or "" if none can be told."""
    for entries in (file.neurons, file.inputs):
        for key in (name, name.rpartition(".")[0]):
            if key in entries:
                return str(entries[key].written.place)
    return graph.rows[name].place if graph and name in graph.rows else ""
