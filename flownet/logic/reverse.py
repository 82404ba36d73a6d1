"""The truth table of a feedforward threshold network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from flownet.analysis.conditions import is_fixed_input, network_of, refuse_chance, unsuitable
from flownet.errors import InputError, quoted
from flownet.learning import predict
from flownet.learning.targets import last_neurons
from flownet.logic.table import TruthTable, check_names, input_rows
from flownet.network import Network, variants
from flownet.network.names import Indices
from flownet.network.structure import architecture


def table_of_network(
    source: Any, variables: Sequence[str] | None, outputs: Sequence[str] | None
) -> TruthTable:
    """What the outputs settle to, with each combination of 0 and 1 held on the inputs."""
    network = network_of(source, None)
    nodes = last_neurons(network) if outputs is None else network.select(outputs)
    _require_combinational(network, nodes)
    inputs = np.flatnonzero(network.is_input).tolist()
    chosen = [node for node in inputs if not is_fixed_input(network, node)]
    if variables is not None:
        free, chosen = chosen, network.select(variables).tolist()
        needed = set(free).intersection(variants.upstream(network, nodes).tolist())
        for node in sorted(needed.difference(chosen)):
            remedy = "List it, or clamp it."
            raise InputError(f"{quoted(network.names[node])} is also a variable", remedy=remedy)
        for node in sorted(set(chosen).difference(inputs)):
            remedy = "Only inputs can be variables."
            raise InputError(f"{quoted(network.names[node])} is a neuron", remedy=remedy)
    if not chosen:
        remedy = "Give it an input that is neither clamped nor constant."
        raise InputError("this network has no variables", remedy=remedy)
    variables, outputs = ([network.names[node] for node in each] for each in (chosen, nodes))
    check_names(variables, outputs)
    rows = dict(zip(variables, input_rows(len(variables)).T, strict=True))
    values = predict(network, rows, outputs, inputs={}, series=False).reshape(-1, len(outputs))
    for name, column in zip(outputs, values.T, strict=True):
        levels = np.unique(column).tolist()
        if not (set(levels) <= {0, 1} or set(levels) <= {-1, 1}):
            raise InputError(
                f"{quoted(name)} gives {quoted(levels)}, which are not truth values",
                remedy="Choose step or sign neurons with --outputs.",
            )
    return TruthTable.of(dict(zip(outputs, values.T > 0, strict=True)), variables)


def _require_combinational(network: Network, nodes: Indices) -> None:
    part = variants.part_of(network, variants.upstream(network, nodes)) if len(nodes) else network
    if architecture(part) == "recurrent":
        raise InputError(
            "this network has feedback, so its outputs depend on more than its inputs",
            remedy="'flownet check' names the loops, and 'flownet attractors' follows them.",
        )
    remedy = "A truth table needs step or sign neurons, without noise or 'tie: hold'."
    refuse_chance(part, remedy)
    for population in (each for each in part.populations if each.remembers):
        for place, node in enumerate(population.nodes.tolist()):
            if population.remembers_at(place) and np.isnan(population.columns["clamp"][place]):
                raise unsuitable(part, node, "remembers earlier ticks", remedy)
