"""Declaring a scenario's nodes: its inputs, then its graph's nodes, then its other neurons."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from flownet.errors import InputError, close_match, quoted
from flownet.formats import NodeRow
from flownet.limits import MOST_NODES, require_memory
from flownet.models import Flip, Model, find_model
from flownet.models.parameters import CLAMP, NUMBER, Floats
from flownet.network.builder import NetworkBuilder
from flownet.network.names import Indices
from flownet.scenario import kinds
from flownet.scenario.document import blaming, place_of, refuse_unknown_keys
from flownet.scenario.graph import GraphFiles
from flownet.scenario.kinds import Context
from flownet.scenario.settings import Settings
from flownet.scenario.spec import Neurons, Nodes, ScenarioFile

_BYTES_PER_NODE = 300  # mostly its name, and the index of names
_BYTES_PER_VALUE = 8
_UNLISTED = NodeRow({}, "")


def declared_sizes(file: ScenarioFile) -> dict[str, int]:
    """The number of nodes in each entry, once it is certain that they fit in memory."""
    sizes: dict[str, int] = {}
    count = memory = 0
    for section in ("inputs", "neurons"):
        for name, entry in getattr(file, section).items():
            sizes[name] = size = entry.size or 1
            count += size
            memory += size * (
                _BYTES_PER_NODE + _BYTES_PER_VALUE * (len(entry.written) + len(entry.draw))
            )
            with blaming(entry.written, "size"):
                if count > MOST_NODES:
                    raise InputError(
                        f"a network can have at most {MOST_NODES:,} nodes",
                        remedy="Use smaller groups.",
                    )
                require_memory(memory, f"{count:,} nodes", "Use smaller groups.")
    return sizes


def add_nodes(
    builder: NetworkBuilder,
    file: ScenarioFile,
    graph: GraphFiles | None,
    clamp: Mapping[Any, Any],
    context: Context,
) -> None:
    """Declare every node and give it its model. ``clamp`` overrides the file's clamps."""
    inputs, from_graph, neurons = _declare_all(builder, file, graph)
    assigner = _Assigner(builder, _forced_outputs(builder, clamp), context)
    for name, nodes in inputs.items():
        entry = file.inputs[name]
        with blaming(entry.written):
            values = assigner.settings(entry, name, nodes).of_inputs()
            listed = _listed_for_inputs(graph, builder, nodes) if graph else {}
            assigner.assign(nodes, "input", listed | values)
    if graph:
        _assign_graph(assigner, graph, from_graph, file.neurons)
    for name, nodes in neurons.items():
        neuron = file.neurons[name]
        if neuron.model is None:
            if typo := close_match("model", neuron.written):
                refuse_unknown_keys([typo], ["model"])
            close = close_match(name, from_graph)
            raise InputError(
                f"{quoted(name)} has no model",
                remedy=f"Did you mean the graph's node {quoted(close)}?"
                if close
                else "Give it one, such as 'model: tanh'.",
                place=place_of(name),
            )
        with blaming(neuron.written):
            model = _neuron_model(neuron.model)
            assigner.assign(
                nodes, model, assigner.settings(neuron, name, nodes).of_neurons([model])
            )


def _declare_all(
    builder: NetworkBuilder, file: ScenarioFile, graph: GraphFiles | None
) -> tuple[dict[str, Indices], list[str], dict[str, Indices]]:
    """The nodes of each input, the names that only the graph declares, and those of each neuron."""
    draft = NetworkBuilder() if file.order else builder
    inputs = _declare(draft, file, "inputs", skipping={})
    from_graph = [
        name
        for name in (graph.names if graph else ())
        if name not in draft.names.index and (name in graph.rows or not _is_member(name, file))  # type: ignore[union-attr]
    ]
    draft.declare(from_graph)
    neurons = _declare(draft, file, "neurons", skipping=dict.fromkeys(from_graph))
    if file.order:
        names, first = draft.names.names, kinds.selected(file.order, draft.select)
        order = np.r_[first, np.setdiff1d(np.arange(len(names)), first)]
        builder.declare(names[node] for node in order.tolist())
        place = np.argsort(order)
        inputs, neurons = ({k: place[nodes] for k, nodes in d.items()} for d in (inputs, neurons))
    return inputs, from_graph, neurons


def _is_member(name: str, file: ScenarioFile) -> bool:
    """Whether a group under ``neurons`` declares this node."""
    group, _, number = name.rpartition(".")
    size = file.neurons[group].size if group in file.neurons else None
    is_number = size and number.isdecimal() and len(number) < 10 and str(int(number)) == number
    return bool(is_number and size and int(number) < size)


def _declare(
    builder: NetworkBuilder, file: ScenarioFile, section: str, skipping: Mapping[str, None]
) -> dict[str, Indices]:
    declared: dict[str, Indices] = {}
    entries: Mapping[str, Nodes] = getattr(file, section)
    for name in file.written[section] if entries else ():
        size = entries[name].size
        if size is None and name in skipping:
            continue
        with blaming(name):
            if not name:
                raise InputError("a node's name cannot be empty", remedy="Give it a name.")
            if name in builder.names.index or (section == "neurons" and name in file.inputs):
                raise InputError(
                    f"the name {quoted(name)} is taken by another node or group",
                    remedy="Give each a name of its own.",
                )
            members = [str(name)] if size is None else [f"{name}.{k}" for k in range(size)]
            declared[name] = builder.declare(members)
    return declared


def _listed_for_inputs(
    graph: GraphFiles, builder: NetworkBuilder, nodes: Indices
) -> dict[str, Any]:
    """What the node table says of inputs, as far as an input can take it."""
    rows = [graph.rows.get(builder.names.names[node], _UNLISTED).values for node in nodes.tolist()]
    return {
        key: [row.get(key, default) for row in rows]
        for key, default in (("initial", 0.0), ("clamp", np.nan))
        if any(key in row for row in rows)
    }


def _forced_outputs(builder: NetworkBuilder, clamp: Mapping[Any, Any]) -> Floats | None:
    if not clamp:
        return None
    forced = np.full(len(builder.names.names), np.nan)
    for choice, value in clamp.items():
        try:
            nodes = builder.select(choice)
            forced[nodes] = NUMBER.column("clamp", value, len(nodes))
        except InputError as error:
            error.place = f"clamp {choice}"
            raise
    return forced


def _neuron_model(name: str) -> Model:
    if name == "input":
        raise InputError("an input is no neuron", remedy="Declare it under 'inputs'.", key="model")
    return find_model(str(name))


class _Assigner:
    """Hands declared nodes to the builder, with the clamps that were given from outside."""

    def __init__(self, builder: NetworkBuilder, forced: Floats | None, context: Context) -> None:
        self.builder, self._forced, self._context = builder, forced, context

    def settings(self, entry: Nodes, label: str, nodes: Indices) -> Settings:
        names = [self.builder.names.names[node] for node in nodes.tolist()]
        return Settings(entry, label, names, self.builder, self._context)

    def assign(self, nodes: Indices, model: str | Model, values: dict[str, Any]) -> None:
        if self._forced is not None and not np.isnan(forced := self._forced[nodes]).all():
            own = values.get("clamp")
            own = CLAMP.column("clamp", np.nan if own is None else own, len(nodes))
            values = {**values, "clamp": np.where(np.isnan(forced), own, forced)}
        self.builder.assign(nodes, model, values)


def _assign_graph(
    assigner: _Assigner, graph: GraphFiles, names: Sequence[str], overrides: Mapping[str, Neurons]
) -> None:
    """Each key comes from the node's entry, or else its row, or else the graph's ``neuron``."""
    names = [name for name in names if not _assigned_as_input(assigner, graph, name, overrides)]
    if not names:
        return
    nodes = np.fromiter(map(assigner.builder.names.index.__getitem__, names), np.intp)
    rows = [graph.rows.get(name, _UNLISTED) for name in names]
    models = [
        _model_of(name, graph, row, overrides.get(name))
        for name, row in zip(names, rows, strict=True)
    ]
    defaults = _Defaults(assigner, graph.section.neuron, nodes, models)

    alike: dict[tuple[Any, ...], list[int]] = {}
    for at, (name, model, row) in enumerate(zip(names, models, rows, strict=True)):
        is_plain = name not in overrides and all(
            isinstance(v, float | str) for v in row.values.values()
        )
        alike.setdefault((model, None if is_plain else name, *row.values), []).append(at)

    def assign(members: list[int]) -> None:
        model, first = models[members[0]], rows[members[0]]
        values = defaults.of(model, members)
        override = overrides.get(names[members[0]])
        for key in first.values.keys() - {"model"}:
            if key in (*model.parameters, "initial") or not (override and override.model):
                values[key] = (
                    [rows[at].values[key] for at in members]
                    if members[1:]
                    else _of_one(first.values, key)
                )
        given: dict[str, Any] = {}
        try:
            if override:
                with blaming(override.written):
                    settings = assigner.settings(override, names[members[0]], nodes[members])
                    given = settings.of_neurons([model])
            assigner.assign(nodes[members], model, values | given)
        except InputError as error:
            if override and error.key in given:
                error.place = error.place or override.written.place_of(error.key)
            elif error.key in first.values:
                for at in members if len(members) > 1 else ():
                    assign([at])  # finds the row at fault
                error.place = error.place or first.place
            with blaming((graph.section.neuron or graph.section).written):
                raise

    for members in alike.values():
        assign(members)


def _assigned_as_input(
    assigner: _Assigner, graph: GraphFiles, name: str, overrides: Mapping[str, Neurons]
) -> bool:
    """Make a node an input if its row says so, and no entry under ``neurons`` says otherwise."""
    row = graph.rows.get(name, _UNLISTED)
    model = row.values.get("model", "input" if "signal" in row.values else None)
    if model != "input" or name in overrides:
        return False
    values = {key: _of_one(row.values, key) for key in row.values if key != "model"}
    with blaming(row):
        assigner.assign(assigner.builder.select([name]), "input", values)
    return True


def _of_one(values: Mapping[str, Any], key: str) -> Any:
    """One node's value. A list of initial outputs has one for each trial."""
    is_by_trial = key == "initial" and isinstance(values[key], list)
    return [[value] for value in values[key]] if is_by_trial else values[key]


def _model_of(name: str, graph: GraphFiles, row: NodeRow, override: Neurons | None) -> Model:
    default = graph.section.neuron
    for model, source in (
        (override and override.model, override and override.model),
        (row.values.get("model"), row),
        (default and default.model, default and default.model),
    ):
        if model:
            with blaming(source):
                return _neuron_model(str(model))
    raise InputError(
        f"the graph's node {quoted(name)} has no model",
        remedy="Give all its nodes one in a scenario: "
        f"'graph: {{file: {graph.section.file.name}, neuron: tanh}}'.",
        place=graph.section.written.place,
    )


class _Defaults:
    """The graph's ``neuron``, drawn for all its nodes so that an override changes no other."""

    def __init__(
        self, assigner: _Assigner, entry: Neurons | None, nodes: Indices, models: Sequence[Model]
    ) -> None:
        self._values: dict[str, Any] = {}
        self._count = len(nodes)
        self._entry = entry
        if entry is None:
            return
        with blaming(entry.written):
            if entry.size is not None:
                raise InputError("a graph's files give its size", remedy="Remove it.", key="size")
            own = [_neuron_model(entry.model)] if entry.model else []
            settings = assigner.settings(entry, "graph", nodes)
            self._values = settings.of_neurons(list(dict.fromkeys([*own, *models])))

    def of(self, model: Model, members: list[int]) -> dict[str, Any]:
        """The values that ``model`` takes, for some of the graph's nodes."""
        values: dict[str, Any] = {}
        for key, value in self._values.items():
            parameter = NUMBER if key == "initial" else model.parameters.get(key)
            if parameter is None or value is None:
                continue
            if isinstance(value, Flip):
                pattern, flipped, probability = value.arguments
                values[key] = Flip(pattern[members], flipped[members], probability)
            elif parameter.is_object or not isinstance(value, list | np.ndarray):
                values[key] = value
            else:
                with blaming(self._entry and self._entry.written):
                    column = parameter.column(key, value, self._count)
                values[key] = [parameter.written(each) for each in column[members]]
        return values
