"""What ``set_edges`` does: other weights, parameters or state on some edges."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from flownet.engine.edge_state import (
    BY_EDGE,
    BY_SET,
    EdgeStates,
    EdgeValues,
    SetState,
    in_sets,
    read_at,
    read_state,
)
from flownet.errors import InputError
from flownet.formulas.edge_program import assigned_at
from flownet.models.parameters import NUMBER, Floats, compact
from flownet.network import Network
from flownet.network.edge_changes import with_edge_values
from flownet.network.edge_parameters import shared_if_alike
from flownet.network.edges import EdgeSet, Ints, spans


@dataclass(frozen=True, eq=False)
class EdgeSetting:
    """Values by name, with one for each of its `edges`.

    It changes the network, the state, or both. Making it twice before one tick is the same as
    making it once, so a checkpoint may have been taken on either side of it.

    Attributes
    ----------
    runs
        The first index and the one past the last of each stretch of neighbours among its edges. A
        run keeps every setting, and the indices themselves could fill the memory.
    sources, remake
        The sources of all edges of the network that it was made for, and a function that makes it
        for another from the user's choice, since training can renumber the edges.
    """

    runs: Ints
    columns: Mapping[str, Floats]
    sources: Ints
    remake: Callable[[Network], EdgeSetting]

    @staticmethod
    def checked(
        network: Network, choice: Any, values: Mapping[str, Any], tick: int = 0
    ) -> EdgeSetting:
        """From a choice and values as a user gives them, with any distribution drawn."""
        edges = network.select_edges(choice)
        if not values:
            raise InputError("no value is given for these edges", remedy="Give their weight, say.")
        changed = with_edge_values(network, edges, values, tick).edges
        # Only the weight can be given to an edge without a model.
        columns = {name: np.array(changed.weight[edges]) for name in values}
        for _, edge_set, own, places in in_sets(changed, edges):
            given = edge_set.columns(places)
            for name in values:
                columns[name][own] = given[name]
                if name in edge_set.model.state:  # a start may be left open, and a value may not
                    NUMBER.numbers(name, compact(given[name]))
        columns = {name: shared_if_alike(column) for name, column in columns.items()}
        remake = partial(EdgeSetting.checked, choice=choice, values=values, tick=tick)
        return EdgeSetting(_runs_in(edges), columns, network.edges.source, remake)

    @property
    def edges(self) -> Ints:
        """The indices of its edges."""
        return spans(self.runs.ravel(), np.arange(0, self.runs.size, 2))

    def fitted_to(self, network: Network) -> EdgeSetting:
        """The same choice and values for a network, which may be wired otherwise."""
        return self if network.edges.source is self.sources else self.remake(network)

    @staticmethod
    def read(entry: Mapping[str, Any], network: Network) -> EdgeSetting:
        """From what `written` gave, checked again."""
        runs = [
            np.arange(start, min(stop, len(network.edges) + 1)) for start, stop in entry["edges"]
        ]
        edges = np.concatenate([np.empty(0, np.intp), *runs])
        return EdgeSetting.checked(network, edges, entry["values"])

    def written(self) -> dict[str, Any]:
        """As plain data, with the edges as runs of consecutive indices."""
        values = {name: compact(column).squeeze().tolist() for name, column in self.columns.items()}
        return {"kind": "edges", "edges": self.runs.tolist(), "values": values}

    def applied_to(self, network: Network) -> Network:
        """The network with those of the values that are not state. If all are, it is the same."""
        edges = self.edges
        if not self.may_change_state(network):
            return with_edge_values(network, edges, self.columns)
        is_fixed = {name: np.ones(len(edges), bool) for name in self.columns}
        for _, edge_set, own, _ in in_sets(network.edges, edges):
            for name in is_fixed.keys() & edge_set.model.state:
                is_fixed[name][own] = False
        for name, some in is_fixed.items():
            network = with_edge_values(network, edges[some], {name: self.columns[name][some]})
        return network

    def may_change_state(self, network: Network) -> bool:
        """Whether it names a state variable of any edge model, or a param of a time constant."""
        return any(
            self.columns.keys() & {*model.state, *model.program.fading_params}
            for model in network.edges.routes.models
        )

    def state_after(self, before: Network, states: EdgeStates, tick: int) -> EdgeStates:
        """The state of the edges once this has acted on a network, just before a tick."""
        changed = list(states)
        for number, edge_set, own, places in in_sets(before.edges, self.edges):
            new = {n: c[own] for n, c in self.columns.items() if n in edge_set.model.state}
            # What has faded so far has done so at the old rate.
            for name in self._with_other_rates(edge_set, own, places):
                new.setdefault(name, read_state(edge_set, states[number], name, places, tick))
            changed[number] = _assigned(edge_set, states[number], places, new, tick)
        return tuple(changed)

    def _with_other_rates(self, edge_set: EdgeSet, own: Ints, places: Ints) -> list[str]:
        """The fading variables whose time constants this changes."""
        model, columns = edge_set.model, edge_set.columns(places)
        given = {name: shared_if_alike(column[own]) for name, column in self.columns.items()}
        old, new = (model.rule_columns(each, len(own)) for each in (columns, columns | given))
        return [
            name for name, rate in model.program.rates.items() if (old[rate] != new[rate]).any()
        ]


def _runs_in(edges: Ints) -> Ints:
    if not len(edges):
        return np.empty((0, 2), np.intp)
    lasts = np.flatnonzero(np.diff(edges) != 1)
    return np.stack([edges[np.r_[0, lasts + 1]], edges[np.r_[lasts, -1]] + 1], axis=1)


def as_starts(network: Network, states: EdgeStates, tick: int) -> EdgeStates:
    """The state before a tick as one before tick 0, in which what fades reads as it did."""
    starts = []
    for edge_set, state in zip(network.edges.sets, states, strict=True):
        start = dict(state)
        for name in edge_set.model.program.rates:
            start[name] = faded = _faded(edge_set, state, name, tick)
            start[assigned_at(name)] = EdgeValues(BY_SET, np.zeros((len(faded.values), 1)))
        starts.append(start)
    return tuple(starts)


def _faded(edge_set: EdgeSet, state: SetState, name: str, tick: int) -> EdgeValues:
    """What a fading variable reads as. Edges that share it and its time constant still do."""
    model, by = edge_set.model, state[name].by
    rates = model.rule_columns(edge_set.columns(), len(edge_set))[model.program.rates[name]]
    if state[assigned_at(name)].by == by and len(compact(rates)) == 1:
        first = np.zeros(1, np.intp)  # whose parameters stand for those of all
        return EdgeValues(by, read_at(edge_set, name, first, tick, lambda n: state[n].values))
    return EdgeValues(BY_EDGE, read_state(edge_set, state, name, np.arange(len(edge_set)), tick))


def _assigned(
    edge_set: EdgeSet, state: SetState, places: Ints, values: Mapping[str, Floats], tick: int
) -> SetState:
    """A set's state in which some members have been assigned these values at a tick."""
    fading = (name for name in values if name in edge_set.model.program.rates)
    ticks = {assigned_at(name): np.full(1, float(tick)) for name in fading}
    changed = dict(state)
    for name, new in {**values, **ticks}.items():
        by_edge = np.array(state[name].of_members(edge_set))
        by_edge[:, places] = new
        changed[name] = EdgeValues(BY_EDGE, by_edge)
    return changed
