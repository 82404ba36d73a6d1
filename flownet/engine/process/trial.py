"""Wiring one trial's circuit from a network and a state."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import numpy as np

from flownet.engine.cell import Draws
from flownet.engine.failure import Suspect
from flownet.engine.interface import Question
from flownet.engine.process.circuit import Axon, Circuit
from flownet.engine.process.responses import Responses
from flownet.engine.state import Setup, State
from flownet.numerics.random import Purpose


class Trial:
    """A circuit with its neurons started and the signals of a state under way.

    ``rules`` has each population's rule, ready to call.
    """

    def __init__(self, setup: Setup, rules: Sequence[Any], state: State, trial: int) -> None:
        self._setup, self._rules = setup, rules
        network, draws = setup.network, Draws(setup, trial)
        history = state.history[trial]
        self.circuit = Circuit(state.tick, history[-1].tolist(), self._ranking(draws))
        self.responses = Responses(self.circuit, trial, draws, setup.controls, history[-1].tolist())
        self._stateful: list[int] = []
        for population, hidden in zip(network.populations, state.hidden, strict=True):
            if population.model.state:
                self._stateful += population.nodes.tolist()
                for k, values in zip(population.nodes, hidden[trial].T.tolist(), strict=True):
                    self.responses.hidden[k] = tuple(values)

        self.circuit.inboxes, axons = self._wire(history)
        self.circuit.respond += [float] * network.size
        self.configure(np.arange(network.size))
        for k in range(network.size):
            self.circuit.env.process(self.circuit.neuron(k, axons[k]))

    def configure(self, nodes: Any) -> None:
        """Give these nodes their present parameters and controls, and wake them."""
        same: dict[float, float] = {}
        degrees = np.diff(self._setup.network.edges.starts)
        for population, rule in zip(self._setup.network.populations, self._rules, strict=True):
            places = np.flatnonzero(np.isin(population.nodes, nodes))
            columns = {name: column[places].tolist() for name, column in population.columns.items()}
            for row, k in enumerate(population.nodes[places].tolist()):
                values = {name: column[row] for name, column in columns.items()}
                bias = values.get("bias")
                self.circuit.inboxes[k][degrees[k] :] = (
                    [same.setdefault(bias, bias)] if bias else []
                )
                self.circuit.leeway[k] = 0.0
                self.circuit.respond[k] = self.responses.make(k, population.model, rule, values)
                if k in self.circuit.asleep:
                    self.circuit.wake(k)

    def keep_net_inputs(self, is_wanted: bool) -> None:
        """Net inputs stay exact only if every signal wakes its target."""
        if is_wanted == self.responses.grants_leeway:
            self.responses.grants_leeway = not is_wanted
            self.circuit.leeway[:] = [0.0] * len(self.circuit.leeway)
            for k in list(self.circuit.asleep):
                self.circuit.wake(k)

    def tick(self, tick: int, last: list[float]) -> Generator[Question, float, None]:
        """The circuit's tick, which follows the outputs ``last``."""
        self.responses.tick, self.responses.last = tick, last
        return self.circuit.tick(tick)

    def suspects(self) -> Iterable[Suspect]:
        """The nodes with a value that is not finite."""
        net_inputs, outputs = self.circuit.net_inputs, self.circuit.outputs
        hidden = self.responses.hidden
        states = sum([sum(hidden[k]) for k in self._stateful]) if self._stateful else 0.0
        if math.isfinite(sum(net_inputs) + sum(outputs) + states):
            return []
        found = map(Suspect, range(len(outputs)), net_inputs, outputs, hidden)
        return [s for s in found if not np.isfinite([s.net_input, s.output, *s.hidden]).all()]

    def _ranking(self, draws: Draws) -> Callable[[int], Sequence[int]]:
        network = self._setup.network
        if network.update == "synchronous":
            ranks = network.levels.tolist()
        else:
            ranks = np.where(network.is_input, 0, 1 + np.arange(network.size)).tolist()
        if network.update != "random":
            return lambda tick: ranks
        turn = {k: draws.of(k, Purpose.TURN) for k, rank in enumerate(ranks) if rank}

        def shuffled(tick: int) -> list[int]:
            drawn = [0] * network.size
            for rank, k in enumerate(sorted(turn, key=lambda k: turn[k](tick)), 1):
                drawn[k] = rank
            return drawn

        return shuffled

    def _wire(self, history: Any) -> tuple[list[list[float]], list[list[Axon]]]:
        network = self._setup.network
        edges = network.edges
        delays = edges.delay
        if network.update != "synchronous":  # a neuron's new output is heard at once
            delays = delays - ((delays == 1) & ~network.is_input[edges.source])
        with np.errstate(over="ignore"):
            terms = (edges.weight * history[-np.maximum(delays, 1), edges.source]).tolist()
        starts, terms = edges.starts.tolist(), [term or 0.0 for term in terms]
        inboxes = [terms[starts[k] : starts[k + 1]] for k in range(network.size)]

        by_delay: list[dict[int, Axon]] = [{} for _ in inboxes]
        columns = (array.tolist() for array in (edges.source, edges.target, edges.weight, delays))
        for edge, (source, target, weight, delay) in enumerate(zip(*columns, strict=True)):
            if (axon := by_delay[source].get(delay)) is None:
                axon = by_delay[source][delay] = Axon(delay, [], [])
            axon.synapses.append((inboxes[target], edge - starts[target], weight))
            axon.targets.append(target)

        # An output that changed `age` ticks before the last one is still on its longer edges.
        for row, source in np.argwhere(history[1:] != history[:-1]).tolist():
            age = len(history) - 2 - row
            for axon in by_delay[source].values():
                if axon.delay > age + 1:
                    signal = (axon, history.item(row + 1, source))
                    self.circuit.volleys[axon.delay - age].append(signal)
        return inboxes, [list(axons.values()) for axons in by_delay]
