"""A start from which backprop can learn: weights that differ, and data of a usual size."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from flownet.errors import quoted
from flownet.learning.gradients import Graph
from flownet.learning.lesson import Lesson
from flownet.models.neurons import BUILT_IN
from flownet.models.parameters import Floats

_USUAL = 10.0  # a spread within this factor of 1, about a mean below it, is left alone


def break_symmetry(
    graph: Graph, lesson: Lesson, given: Floats, values: Floats, rng: np.random.Generator
) -> list[str]:
    """Draw the weights of stages in which they are all alike, from the first hidden one on.

    Hidden neurons that start alike get the same gradients, and so stay alike for ever.
    """
    is_hidden = np.zeros(len(graph.neurons), bool)
    is_hidden[graph.source[graph.source >= graph.tap_count] - graph.tap_count] = True
    drawn: list[int] = []
    for stage in graph.stages:
        weights, hidden = given[stage.edges], int(is_hidden[stage.neurons].sum())
        if len(weights) and not np.ptp(weights) and (drawn or hidden > bool(weights[0])):
            fan_in = np.diff(graph.starts)[graph.target[stage.edges]]
            fan_out = stage.neurons.stop - stage.neurons.start
            values[stage.edges] = rng.uniform(-1, 1, len(weights)) * np.sqrt(6 / (fan_in + fan_out))
            values[len(graph.edges) :][stage.neurons] = given[len(graph.edges) :][stage.neurons]
            drawn.append(graph.neurons.item(stage.neurons.start))
    names = ", ".join(quoted(lesson.network.names[node]) for node in drawn[:3])
    return [
        f"The layers of {names} had weights all alike, so they started from random ones."
    ] * bool(drawn)


class Scaling:
    """Units in which unusually large or small columns have mean 0 and spread 1.

    Adam moves each weight by about its rate, whatever the data's size. The network computes the
    same function in either units. ``features`` and ``wanted`` are the data in these.
    """

    def __init__(
        self, graph: Graph, lesson: Lesson, features: Floats, wanted: Floats, *, is_wanted: bool
    ) -> None:
        network, nodes, self._graph = lesson.network, lesson.targets.nodes, graph
        places = graph.place[nodes]
        is_linear = [
            network.populations[network.locate(k)[0]].model is BUILT_IN["linear"]
            for k in nodes.tolist()
        ]
        is_free = is_linear & ~np.isin(graph.tap_count + places, graph.source) & is_wanted
        self.features, mean, spread = _standardised(
            features, np.full(graph.tap_count, is_wanted), lesson.learn_bias
        )
        self.wanted, mean_wanted, self.spread_wanted = _standardised(
            wanted, is_free, lesson.learn_bias
        )

        count = len(graph.neurons)
        self._shift, self._stretch = np.zeros(count), np.ones(count)
        self._shift[places], self._stretch[places] = mean_wanted, self.spread_wanted
        self._mean = np.r_[mean, np.zeros(count)][graph.source]
        self._gain = np.r_[spread, np.ones(count)][graph.source] / self._stretch[graph.target]
        has_changed = (spread != 1).any() or (self.spread_wanted != 1).any()
        self.notes = [
            "Columns of unusual size were standardised to learn; the weights take them as they are."
        ] * bool(has_changed)

    def apply(self, values: Floats) -> None:
        """Bring the weights and biases to these units."""
        weights, biases = np.split(values, [len(self._gain)])
        biases[:] = (biases + self._carried(weights) - self._shift) / self._stretch
        weights *= self._gain

    def undo(self, values: Floats) -> None:
        """Bring them back."""
        weights, biases = np.split(values, [len(self._gain)])
        weights /= self._gain
        biases[:] = biases * self._stretch + self._shift - self._carried(weights)

    def _carried(self, weights: Floats) -> Floats:
        return np.asarray(
            np.bincount(self._graph.target, weights * self._mean, len(self._shift)), np.float64
        )


def _standardised(
    columns: Floats, may_change: NDArray[np.bool_], may_shift: bool
) -> tuple[Floats, Floats, Floats]:
    """The columns with the unusual ones changed, and each column's shift and divisor."""
    shift, divisor = np.zeros(columns.shape[1]), np.ones(columns.shape[1])
    low, high = columns.min(axis=0), columns.max(axis=0)
    is_in_doubt = (np.maximum(high, -low) > _USUAL) | (high / 2 - low / 2 < 1 / _USUAL)
    doubted = np.flatnonzero(may_change & is_in_doubt)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = columns[:, doubted].mean(axis=0) * may_shift
        offsets = np.abs(columns[:, doubted] - mean)
        spread, reach = np.sqrt(np.square(offsets).mean(axis=0)), offsets.max(axis=0)
    # A column that is nearly always 0, like a pixel at an image's rim, is not small.
    is_unusual = (spread > _USUAL) | (np.abs(mean) > _USUAL) | ((reach < 1 / _USUAL) & (reach > 0))
    is_unusual &= np.isfinite(spread)
    if not is_unusual.any():
        return columns, shift, divisor
    shift[doubted] = np.where(is_unusual, mean, 0.0)
    divisor[doubted] = np.where(is_unusual & (spread > 1e-9 * np.abs(mean)), spread, 1.0)
    return (columns - shift) / divisor, shift, divisor
