"""A network's outputs for rows of input, computed by an engine, a piece at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flownet.analysis.batch import Batch
from flownet.analysis.conditions import constant_signal, refuse_generators
from flownet.engine.state import State
from flownet.errors import InputError, RunError, quoted
from flownet.learning.data import Data, as_data
from flownet.models import signals
from flownet.models.parameters import Floats
from flownet.network import Network, variants
from flownet.network.edges import Ints
from flownet.network.names import Indices
from flownet.network.structure import architecture

MOST_SETTLING_TICKS = 10_000
_SETTLED = 1e-12
_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Feed:
    """The inputs that have a column, with ``values[row, input]``.

    In a series row t is tick t. Otherwise each row is held until the outputs settle.
    """

    inputs: Indices
    values: Floats
    columns: Any
    is_series: bool
    seed: int

    @staticmethod
    def read(
        network: Network, given: Any, needed: Indices, columns: Any, is_series: bool, seed: int
    ) -> tuple[Feed, Data]:
        """The feed for all that affects some nodes. ``columns`` maps inputs to other titles."""
        inputs = np.flatnonzero(network.is_input).tolist()
        titles = {node: network.names[node] for node in inputs} | _renamed(network, columns or {})
        is_own = {node: _has_own_signal(network, node) for node in inputs}
        data = as_data(given, [titles[node] for node in inputs if not is_own[node]])
        is_free, fed = np.isnan(network.parameter("clamp")), []
        for node in variants.upstream(network, needed).tolist():
            if node in titles and is_free[node] and (data.has(titles[node]) or not is_own[node]):
                data.require(titles[node], f"the input {quoted(network.names[node])}")
                fed.append(node)
        if is_series:
            data.refuse_gaps()
        values = data.numbers([titles[node] for node in fed])
        return Feed(np.array(fed, np.intp), values, columns, is_series, seed), data

    def carried(
        self, network: Network, sources: Ints, delays: Ints, rows: Ints
    ) -> Iterator[Floats]:
        """What edges with these sources and delays carry in some rows, as ``[row, edge]``.

        The rows of a series must be consecutive.
        """
        if np.isin(sources, self.inputs).all() and not (self.is_series and delays.any()):
            columns, step = (
                self.inputs.searchsorted(sources),
                1 + _VALUES_AT_ONCE // (1 + len(sources)),
            )
            for first in range(0, len(rows), step):
                yield self.values[rows[first : first + step]].take(columns, axis=1)
            return
        nodes = variants.upstream(network, sources)
        is_heard = np.isin(self.inputs, nodes)
        part, inputs = variants.part_of(network, nodes), nodes.searchsorted(self.inputs[is_heard])
        refuse_generators(part)
        values, sources = self.values[:, is_heard], nodes.searchsorted(sources)
        if self.is_series:
            part = (
                variants.with_signals(part, inputs, signals.SERIES, values=values.T)
                if len(inputs)
                else part
            )
            yield from _in_series(part, sources, delays, range(rows[0], rows[-1] + 1), self.seed)
        else:
            part = variants.with_signals(part, inputs, signals.KEPT)
            yield from _settled(part, inputs, values, sources, rows, self.seed)

    def outputs(self, network: Network, nodes: Indices, rows: Ints) -> Floats:
        """Some nodes' outputs, as ``[row, node]``."""
        return np.concatenate([*self.carried(network, nodes, np.zeros_like(nodes), rows)])


def without_delays(network: Network) -> Network:
    """A feedforward network that gives in one tick what ``network`` settles to."""
    edges, leak = network.edges, network.parameter("leak")
    for population in (p for p in network.populations if p.model.has_leak):
        leak[population.nodes] = np.sign(leak[population.nodes])
    network = replace(variants.with_parameter(network, "leak", leak), update="synchronous")
    return variants.with_edges(network, edges.source, edges.target, edges.weight, 0 * edges.delay)


def _renamed(network: Network, columns: Mapping[Any, Any]) -> dict[int, str]:
    titles: dict[int, str] = {}
    for choice, given in columns.items():
        nodes, listed = network.select(choice), [given] if isinstance(given, str) else list(given)
        if not network.is_input[nodes].all() or len(nodes) != len(listed):
            raise InputError(
                f"{quoted(choice)} cannot take the columns {quoted(listed)}",
                remedy="Give each input one column, as in {x: [height, width]}.",
                key="inputs",
            )
        titles |= zip(nodes.tolist(), map(str, listed), strict=True)
    return titles


def _has_own_signal(network: Network, node: int) -> bool:
    """Whether an input needs no column: it is clamped, or constant like a bias input."""
    number, place = network.locate(node)
    population = network.populations[number]
    is_constant = (
        population.model is signals.CONSTANT and abs(constant_signal(population, place)) > 0
    )
    return is_constant or not np.isnan(population.columns["clamp"][place])


def _in_series(
    network: Network, sources: Ints, delays: Ints, ticks: range, seed: int
) -> Iterator[Floats]:
    state = State.before_tick_zero(network, seed, 1)
    batch, depth = Batch(network, state, ticks.stop, seed), int(delays.max())
    recorded, columns = np.unique(sources, return_inverse=True) if depth else (sources, None)
    past = np.tile(state.history[0, -1, recorded], (depth, 1))
    step = max(64, _VALUES_AT_ONCE // network.size)
    for first in range(0, ticks.stop, step):
        count = min(step, ticks.stop - first)
        outputs = batch.advance(count, [("output", recorded)])[0][0]
        if depth:
            joined = np.concatenate([past, outputs])
            outputs, past = (
                joined[np.arange(count)[:, None] + depth - delays, columns],
                joined[count:],
            )
        if first + count > ticks.start:
            yield outputs[max(0, ticks.start - first) :]


def _settled(
    network: Network, inputs: Ints, values: Floats, nodes: Ints, rows: Ints, seed: int
) -> Iterator[Floats]:
    """Rows are the trials of a batch."""
    instant = None if architecture(network) == "recurrent" else without_delays(network)
    is_instant = instant is not None and not any(p.remembers for p in instant.populations)
    network = instant if instant is not None and is_instant else network
    step = min(len(rows), 4096, 1 + _VALUES_AT_ONCE // State.size_for(network, 1))
    start = State.before_tick_zero(
        replace(network, initial=network.initial.of_first_trial()), seed, step
    )
    batch = Batch(network, start, (1 if is_instant else 100) * -(-len(rows) // step), seed)
    history = start.history.copy()
    for number, first in enumerate(range(0, len(rows), step)):
        chosen = rows[first : first + step]
        history[:, :, inputs] = values[np.resize(chosen, step), None]
        batch.engine.load(State(number, history, start.hidden))  # each tick has its own draws
        try:
            unsettled = None if is_instant else _settle(batch)
            outputs = batch.advance(1, [("output", nodes)])[0][: len(chosen), 0]
        except RunError as error:
            error.place = f"row {chosen[error.trial % len(chosen)]} of the data"
            raise
        if unsettled is not None:
            raise InputError(
                f"with row {chosen[unsettled % len(chosen)]} held, counting from 0, the network "
                f"has not settled after {MOST_SETTLING_TICKS:,} ticks",
                remedy="If the rows are steps in time, say 'series: true'.",
                key="data",
            )
        yield outputs


def _settle(batch: Batch) -> int | None:
    """Go on until no trial's state changes in a tick, or else give one that still does."""
    ticks = 1
    while True:
        batch.advance(ticks)
        before = batch.engine.state()
        batch.advance(1)
        after = batch.engine.state()
        is_still = np.ones(batch.trials, bool)
        for old, new in zip(
            (before.history, *before.hidden), (after.history, *after.hidden), strict=True
        ):
            is_still &= np.isclose(old, new, _SETTLED, _SETTLED).all(axis=(1, 2))
        if is_still.all():
            return None
        if 2 * ticks > MOST_SETTLING_TICKS:
            return int(is_still.argmin())
        ticks *= 2
