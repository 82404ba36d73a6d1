"""A feedforward graph in stages, and the passes forwards and backwards for a batch of rows.

Values are kept as ``[unit, row]``. The units are the taps, then the neurons by level and model.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from flownet.analysis.conditions import unsuitable
from flownet.analysis.linearisation import is_differentiable
from flownet.engine.compiled.program import aligned
from flownet.errors import InputError, quoted
from flownet.learning import kernels
from flownet.learning.evaluation import without_delays
from flownet.learning.lesson import Lesson
from flownet.models.parameters import Floats
from flownet.network import Network, variants
from flownet.network.edges import Ints, row_starts, spans
from flownet.network.names import Indices
from flownet.network.schedule import InstantEdgeError

_PRODUCTS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Stage:
    """The neurons of one level and the edges into them.

    ``heard`` has the units that they hear. If ``is_full``, each neuron hears each of those once.
    """

    neurons: slice
    edges: slice
    heard: Ints | slice
    is_full: bool


class Graph:
    """All that leads to a lesson's targets, which must be feedforward and differentiable.

    Attributes
    ----------
    edges, neurons
        Indices in the network, in the order of the parameters: all weights, then all biases.
    source, target
        Each edge's unit and neuron.
    """

    def __init__(self, lesson: Lesson) -> None:
        self.network = network = lesson.network
        is_free = ~network.is_clamped & ~network.is_input
        nodes = variants.upstream(network, lesson.targets.nodes)
        neurons = nodes[is_free[nodes]]
        levels = _levels(variants.part_of(network, neurons), lesson.feed.is_series)
        self._kinds = np.empty(network.size, np.intp)
        for number, population in enumerate(network.populations):
            self._kinds[population.nodes] = number
        order = np.lexsort((self._kinds[neurons], levels))
        self.neurons, levels = neurons[order], levels[order]

        edges = spans(network.edges.starts, self.neurons)
        is_tap = ~is_free[network.edges.source[edges]]
        self.taps = lesson.taps(edges[is_tap])
        self.tap_count = len(self.taps.sources)
        self.place = np.zeros(network.size, np.intp)
        self.place[self.neurons] = np.arange(len(neurons))
        source = self.tap_count + self.place[network.edges.source[edges]]
        source[is_tap] = self.taps.of_edge
        target = self.place[network.edges.target[edges]]
        order = np.lexsort((source, target))
        self.edges, self.source, self.target = edges[order], source[order], target[order]
        self.starts = row_starts(self.target, len(neurons))
        self.stages = [self._stage(*ends) for ends in _runs(levels)]

    def _stage(self, first: int, stop: int) -> Stage:
        edges = slice(self.starts[first], self.starts[stop])
        source = self.source[edges]
        heard = np.unique(source)
        is_full = len(source) == len(heard) * (stop - first)
        is_full = is_full and bool((source.reshape(stop - first, -1) == heard).all())
        is_range = len(heard) and heard[-1] - heard[0] == len(heard) - 1
        return Stage(
            slice(first, stop),
            edges,
            slice(heard[0], heard[-1] + 1) if is_range else heard,
            is_full,
        )

    def model_calls(
        self, stage: Stage, sums: Floats, out: Floats, *, is_slope: bool
    ) -> list[Callable[[], int]]:
        """The calls that apply each model of a stage, or its derivative, to its ``sums``."""
        nodes = self.neurons[stage.neurons]
        return [
            kernels.applying(
                self.network.populations[self._kinds[nodes[first]]],
                nodes[first:stop],
                sums[first:stop],
                out[first:stop],
                is_slope=is_slope,
            )
            for first, stop in _runs(self._kinds[nodes])
        ]


class Pass:
    """Works out the gradient of half the squared error, summed over targets and averaged over rows.

    Attributes
    ----------
    units, sums
        After a pass, each unit's output and each neuron's net input.
    """

    def __init__(
        self, graph: Graph, targets: Indices, rows: int, values: Floats, gradient: Floats
    ) -> None:
        taps, count = graph.tap_count, len(graph.neurons)
        self.units, self.sums = aligned((taps + count, rows)), aligned((count, rows))
        self._blame = aligned((taps + count, rows))
        self._taps, self._targets = taps, taps + graph.place[targets]
        arrays = self.units, self.sums, self._blame, values, gradient
        self._layers = [_Layer(graph, stage, *arrays) for stage in graph.stages]

    def __call__(self, features: Floats, wanted: Floats) -> Floats:
        """Write the gradient for ``[row, tap]`` and ``[row, target]``, and give the misses."""
        self.units[: self._taps] = features.T
        for layer in self._layers:
            layer.forwards()
        misses: Floats = self.units[self._targets] - wanted.T
        self._blame[self._taps :] = 0.0
        self._blame[self._targets] = misses / len(wanted)
        for layer in reversed(self._layers):
            layer.backwards()
        return misses


class _Layer:
    """A stage's part of a pass. ``blame`` is the error's slope by each unit's output."""

    def __init__(
        self,
        graph: Graph,
        stage: Stage,
        units: Floats,
        sums: Floats,
        blame: Floats,
        values: Floats,
        gradient: Floats,
    ) -> None:
        own, taps = stage.neurons, graph.tap_count
        weights, biases = np.split(values, [len(graph.edges)])
        by_weight, by_bias = np.split(gradient, [len(graph.edges)])
        self._wiring = (_Full if stage.is_full else _Sparse)(graph, stage, weights, by_weight)
        self._units, self._blame, self._heard = units, blame, stage.heard
        self._hears_neurons = own.start > 0
        self._sums, self._slopes, self._delta = (
            sums[own],
            aligned(sums[own].shape),
            blame[taps:][own],
        )
        self._biases, self._by_bias = biases[own, None], by_bias[own]
        self._models = graph.model_calls(stage, self._sums, units[taps:][own], is_slope=False)
        self._models += graph.model_calls(stage, self._sums, self._slopes, is_slope=True)

    def forwards(self) -> None:
        self._wiring.forwards(self._units[self._heard], self._sums)
        self._sums += self._biases
        for call in self._models:
            call()

    def backwards(self) -> None:
        self._delta *= self._slopes
        np.add.reduce(self._delta, axis=1, out=self._by_bias)
        self._wiring.find_gradient(self._units[self._heard], self._delta)
        if self._hears_neurons:
            self._blame[self._heard] += self._wiring.matrix_back @ self._delta


class _Full:
    """A stage's weights as a dense matrix that shares the parameters' memory."""

    def __init__(self, graph: Graph, stage: Stage, weights: Floats, gradient: Floats) -> None:
        shape = stage.neurons.stop - stage.neurons.start, -1
        self._matrix, self._gradient = (x[stage.edges].reshape(shape) for x in (weights, gradient))
        self.matrix_back = self._matrix.T

    def forwards(self, heard: Floats, sums: Floats) -> None:
        np.dot(self._matrix, heard, out=sums)

    def find_gradient(self, heard: Floats, delta: Floats) -> None:
        np.dot(delta, heard.T, out=self._gradient)


class _Sparse:
    """The same as a sparse matrix, in which parallel edges stay apart."""

    def __init__(self, graph: Graph, stage: Stage, weights: Floats, gradient: Floats) -> None:
        heard, self._source = np.unique(graph.source[stage.edges], return_inverse=True)
        self._target = graph.target[stage.edges] - stage.neurons.start
        starts = graph.starts[stage.neurons.start : stage.neurons.stop + 1] - stage.edges.start
        parts = weights[stage.edges], self._source, starts
        self._matrix = sparse.csr_array(parts, (len(starts) - 1, len(heard)))
        self.matrix_back, self._gradient = self._matrix.T, gradient[stage.edges]
        # SciPy copies a small part of a large array.
        self._matrix.data = self.matrix_back.data = weights[stage.edges]

    def forwards(self, heard: Floats, sums: Floats) -> None:
        sums[:] = self._matrix @ heard

    def find_gradient(self, heard: Floats, delta: Floats) -> None:
        step = 1 + _PRODUCTS_AT_ONCE // heard.shape[1]
        for part in (slice(at, at + step) for at in range(0, len(self._source), step)):
            np.vecdot(
                delta[self._target[part]], heard[self._source[part]], out=self._gradient[part]
            )


def _levels(neurons: Network, is_series: bool) -> Ints:
    """The level of each of a network's nodes, if gradients can pass through them all."""
    try:
        instant = without_delays(neurons)
    except InstantEdgeError as error:
        raise InputError(
            f"backprop cannot go through the cycle {error.cause.partition(': ')[2]}",
            remedy="Remove one of its edges, or train only the readout, with 'ridge' or 'lms'.",
            key="rule",
        ) from None
    for population in (neurons if is_series else instant).populations:
        node, model = population.nodes.item(0), population.model
        if not is_differentiable(population) or any(p.is_table for p in model.parameters.values()):
            remedy = "Use tanh, logistic, relu, piecewise or linear, or a model with a derivative."
            raise unsuitable(neurons, node, "has no slope for backprop to go through", remedy)
        if population.remembers or model.draws:
            why = "depends on more than its net input, so backprop cannot go through it"
            raise unsuitable(neurons, node, why, "Remove its leak, or use another model.")
    for edge in np.flatnonzero(neurons.edges.delay)[: int(is_series)].tolist():
        ends = (
            quoted(neurons.names[end[edge]]) for end in (neurons.edges.source, neurons.edges.target)
        )
        raise InputError(
            f"backprop cannot go back in time, through the delay of {' → '.join(ends)}",
            remedy="In a series only edges from inputs may have a delay. Give it 'delay: 0'.",
            key="rule",
        )
    return instant.levels


def _runs(values: Ints) -> list[tuple[int, int]]:
    """Where each run of equal values starts and stops."""
    return list(pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]))
