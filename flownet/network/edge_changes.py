"""A network with other weights, parameters or starts on some of its edges."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from flownet.errors import InputError, blaming_key, quoted
from flownet.formulas.edge import WEIGHT
from flownet.models.distributions import Distribution, is_distribution
from flownet.models.parameters import NUMBER, Column, Floats, Parameter, compact
from flownet.network import seeds
from flownet.network.edge_parameters import (
    refuse_impossible_values,
    refuse_time,
    shared_if_alike,
    unknown_setting,
)
from flownet.network.edges import Ints
from flownet.network.network import Network
from flownet.network.routes import Route, taken
from flownet.network.rule_edges import code_weights
from flownet.wording import counted


def with_edge_values(
    network: Network, chosen: Ints, values: Mapping[str, Any], tick: int = 0
) -> Network:
    """A copy in which some edges have other values. Every edge keeps its index.

    Parameters
    ----------
    chosen
        Indices in ``network.edges``, as `Network.select_edges` gives them.
    values
        For ``weight``, a parameter or the start of a state variable: one value, one for each of
        ``chosen``, or a distribution.
    tick
        The tick of the change. A distribution gives other draws at each tick.

    Raises
    ------
    InputError
        If a value is wrong, or if a chosen edge has no such name.

    Examples
    --------
    >>> pair = Network.from_arrays(2, [0, 1], [1, 0], model="tanh")
    >>> with_edge_values(pair, pair.select_edges("0 -> 1"), {"weight": 3}).edges.weight
    array([1., 3.])
    """
    if not len(chosen):
        return network
    edges = network.edges
    weight, columns = edges.weight, dict(edges.routes.values)
    of_chosen = edges.routes._replace(values={}).take(chosen).in_order()
    for name, value in values.items():
        if is_distribution(value):
            stream = seeds.stream(network.seed, "set edges", int(chosen[0]), name, tick)
            with blaming_key(name):
                value = Distribution.parse(value).sample(stream, len(chosen))
        if name == WEIGHT:
            new = _checked(name, NUMBER, value, len(chosen))
            new = code_weights(network.populations, edges, network.names, chosen, new)
            weight = _changed(weight, chosen, new)
            continue
        _require_setting(network, chosen, name)
        for model in of_chosen.models:
            new = _checked(name, model.settings[name], value, len(chosen))
            old = columns.get((model, name), np.broadcast_to(np.nan, len(edges)))
            column = _changed(old, chosen, new)
            columns[model, name] = shared_if_alike(column, edges.routes.having(model=model))
    changed = edges.with_values(weight, columns)
    if of_chosen.models:
        refuse_impossible_values(changed.routes.take(chosen), taken(weight, chosen))
    return replace(network, edges=changed)


def _require_setting(network: Network, chosen: Ints, name: str) -> None:
    if name in ("delay", "from", "to", *Route._fields):
        cause = f"an edge's {name} cannot be changed"
        raise InputError(cause, remedy="Set its weight, or a parameter of its model.", key=name)
    edges = network.edges
    has_setting = edges.routes.taking(name)[chosen]
    if not has_setting.all():
        edge = int(chosen[has_setting.argmin()])
        model = edges.route_of(edge).model
        error = unknown_setting(name, [model] if model else [])
        source, target = network.names[edges.source[edge]], network.names[edges.target_of(edge)]
        error.cause = f"the edge {quoted(source)} → {quoted(target)}: {error.cause}"
        if model is None:
            error.remedy = "Choose only edges whose model has it, or set their weight."
        raise error


def _checked(name: str, parameter: Parameter, value: Any, count: int) -> Floats:
    refuse_time(name, value)
    numbers = parameter.numbers(name, value)
    if numbers.shape not in ((), (count,)):
        raise InputError(
            f"{name} has {counted(numbers.size, 'value')} for {counted(count, 'edge')}",
            remedy="Give one value, or one for each edge.",
            key=name,
        )
    return compact(numbers) + 0.0


def _changed(column: Column, chosen: Ints, values: Floats) -> Column:
    changed = np.array(column, np.float64)
    changed[chosen] = values
    return changed
