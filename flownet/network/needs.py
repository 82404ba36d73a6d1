"""What a network needs beyond weighted sums, so that an engine or analysis honours it or refuses.

Each of those lists the features that it honours. A new feature is therefore refused by name
wherever nobody has yet thought of it.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flownet.errors import InputError, quoted
from flownet.models.boolean import BITS_PER_PORT, PORTS, WIDE_BOOLEAN
from flownet.models.model import INPUT_PORT, Model
from flownet.models.registry import namesakes_error
from flownet.network.network import Network
from flownet.network.nodes import Population
from flownet.network.routes import OUTPUT, Route


class Feature(enum.Enum):
    """Something that a neuron can need. The value says so in an error."""

    EVENTS = "is changed by the scenario's events"
    GENERATORS = "is a generator"
    SINGLE_TURNS = "waits for its turn under update: asynchronous"
    WIDE_RULES = f"is in a network where some rule has more than {BITS_PER_PORT} regulators"
    PORTS = "has ports other than just its net input"
    CARRIES = "hears an edge that carries a state variable"
    EDGE_MODELS = "hears an edge with a model"
    CHANCE = "fires at random"
    NOISE = "has noise"
    TIME = "depends on the tick"
    STATE = "has hidden state"


_OF_EDGES: dict[Feature, Callable[[Route], bool]] = {
    Feature.PORTS: lambda route: route.port not in PORTS,
    Feature.CARRIES: lambda route: route.carries != OUTPUT,
    Feature.EDGE_MODELS: lambda route: route.model is not None,
}


class Need(NamedTuple):
    """A feature, and a node that needs it."""

    feature: Feature
    node: int


def needs_of(
    network: Network, events: Sequence[tuple[int, Any]] = (), *, with_clamped: bool = False
) -> list[Need]:
    """What a network needs, in the order of `Feature`.

    Parameters
    ----------
    events
        The interventions that are planned for it, each with its tick.
    with_clamped
        Whether to count what a clamped neuron would need once it is released.

    Examples
    --------
    >>> noisy = Network.from_arrays(2, [], [], model="lif", noise=[0, 1])
    >>> [(need.feature.name, need.node) for need in needs_of(noisy)]
    [('NOISE', 1), ('STATE', 0)]
    """
    needs = [
        Need(Feature.EVENTS, change.nodes.item(0)) for _, change in events if change.nodes.size
    ]
    if network.update == "asynchronous" and not network.takes_no_turn.all():
        needs.append(Need(Feature.SINGLE_TURNS, int(network.takes_no_turn.argmin())))
    for population in network.populations:
        if not population.model.is_input:
            needs += _needs_of_neurons(population, with_clamped)
    for feature, holds in _OF_EDGES.items():
        if any(map(holds, network.edges.routes.kinds)):
            first = network.edges.routes.first(holds)
            needs.append(Need(feature, network.edges.target_of(first)))
    order = list(Feature)
    return sorted(needs, key=lambda need: order.index(need.feature))


def _needs_of_neurons(population: Population, with_clamped: bool) -> Iterator[Need]:
    model, nodes, noise = population.model, population.nodes, population.columns["noise"]
    if model.is_generator:  # it lives on under a clamp
        yield Need(Feature.GENERATORS, nodes.item(0))
    if not with_clamped:
        is_free = np.isnan(population.columns["clamp"])
        nodes, noise = nodes[is_free], noise[is_free]
    if not len(nodes):
        return
    if model is WIDE_BOOLEAN:
        yield Need(Feature.WIDE_RULES, nodes.item(0))
    elif model.ports != (INPUT_PORT,):
        yield Need(Feature.PORTS, nodes.item(0))
    if model.draws:
        yield Need(Feature.CHANCE, nodes.item(0))
    if noise.any():
        yield Need(Feature.NOISE, nodes.item(np.flatnonzero(noise)[0]))
    if "tick" in model.arguments:
        yield Need(Feature.TIME, nodes.item(0))
    if model.state:
        yield Need(Feature.STATE, nodes.item(0))


def refuse_unless(
    network: Network,
    honoured: Collection[Feature],
    remedy: str | Mapping[Feature, str],
    *,
    events: Sequence[tuple[int, Any]] = (),
    with_clamped: bool = False,
) -> None:
    """Raise `InputError` for the first need that is not honoured, with the neuron that has it.

    ``remedy`` is one for all features, or one for each of some.
    """
    for feature, node in needs_of(network, events, with_clamped=with_clamped):
        if feature not in honoured:
            advice = remedy if isinstance(remedy, str) else remedy.get(feature, "")
            why = feature.value
            if feature is Feature.EDGE_MODELS:
                first = network.edges.routes.first(_OF_EDGES[feature])
                model = network.edges.route_of(first).model
                why += f", {quoted(model and model.name)}"
            raise unsuitable(network, node, why, advice)


def unsuitable(network: Network, node: int, why: str, remedy: str) -> InputError:
    """The error for a node that an engine or analysis cannot take."""
    model = network.population_of(node)[0].model
    kind = "input" if model.is_input else f"{model.name} neuron"
    return InputError(f"the {kind} {quoted(network.names[node])} {why}", remedy=remedy)


def refuse_namesakes(network: Network) -> None:
    """Refuse to write a network in which one name would stand for two models."""
    by_name: dict[str, Model] = {}
    for model in network.own_models:
        first = by_name.setdefault(model.name, model)
        if first is not model:
            raise namesakes_error(first, model)
