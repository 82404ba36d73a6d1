"""A start from which backprop can learn: weights that differ, and data of a usual size."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from flownet.errors import quoted
from flownet.learning.gradients import Graph, Pass, Stage
from flownet.learning.lesson import Lesson
from flownet.models.neurons import BUILT_IN
from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.names import Indices

_SAMPLE_ROWS = 256
_USUAL = 10.0  # a spread within this factor of 1, about a mean below it, is left alone


def prepare_start(
    graph: Graph,
    lesson: Lesson,
    scaling: Scaling,
    given: Floats,
    values: Floats,
    rng: np.random.Generator,
) -> list[str]:
    """Mend ``values``, the ``given`` ones in the scaling's units. Gives a note if any are drawn."""
    count = len(graph.edges)
    # A bias that does not learn must come back as it was.
    fresh = given.copy() if lesson.learn_bias else np.r_[given[:count], values[count:]]
    if _is_out_of_scale(graph, lesson, scaling, given, values):
        values[:] = fresh
    drawn = _break_symmetry(graph, given, values, rng)
    for neurons in drawn:
        values[count:][neurons] = fresh[count:][neurons]
    if not drawn:
        return []
    names = ", ".join(quoted(lesson.network.names[graph.neurons[own.start]]) for own in drawn[:3])
    return [f"The layers of {names} had weights all alike, so they started from random ones."]


def _is_out_of_scale(
    graph: Graph, lesson: Lesson, scaling: Scaling, given: Floats, values: Floats
) -> bool:
    """Whether the weights were meant for data of a usual size, and so saturate on this."""
    if np.abs(values).max() <= max(_USUAL, np.abs(given).max()):
        return False
    sample = slice(None, None, 1 + len(scaling.wanted) // _SAMPLE_ROWS)
    features, wanted = scaling.features[sample], scaling.wanted[sample]
    trial = Pass(graph, lesson.targets.nodes, len(wanted), values, np.zeros(len(values)))
    with np.errstate(over="ignore", invalid="ignore"):
        return not np.square(trial(features, wanted)).mean() < wanted.var(axis=0).mean() / 2


def _break_symmetry(
    graph: Graph, given: Floats, values: Floats, rng: np.random.Generator
) -> list[slice]:
    """Draw the weights of stages in which they are all alike, and give those stages' neurons.

    Hidden neurons that start alike get the same gradients, and so stay alike for ever. Weights of
    0 pass no gradient back, and leave a relu without a slope.
    """
    is_hidden = np.zeros(len(graph.neurons), bool)
    is_hidden[graph.source[graph.source >= graph.tap_count] - graph.tap_count] = True
    is_last_relu = _have_model(graph.network, graph.neurons, "relu") & ~is_hidden
    drawn: list[slice] = []
    for stage in graph.stages:
        weights, own = given[stage.edges], stage.neurons
        if not len(weights) or not _are_alike(stage, weights, is_hidden[own]):
            continue
        is_stuck = not weights.any() and (is_hidden[own] | is_last_relu[own]).any()
        if drawn or is_stuck or is_hidden[own].sum() > 1:
            target = graph.target[stage.edges]
            fans = np.diff(graph.starts)[target] + own.stop - own.start
            draws = rng.uniform(-1, 1, len(weights)) * np.sqrt(6 / fans)
            # No other neuron can stand in for an output that starts dead.
            values[stage.edges] = np.where(is_last_relu[target], np.abs(draws), draws)
            drawn.append(own)
    return drawn


def _are_alike(stage: Stage, weights: Floats, is_hidden: NDArray[np.bool_]) -> bool:
    """Whether all weights are equal, or several hidden neurons are copies of one."""
    may_be_copies = stage.is_full and len(is_hidden) > 1 and is_hidden.all()
    return not np.ptp(
        weights.reshape(len(is_hidden) if may_be_copies else len(weights), -1), 0
    ).any()


def _have_model(network: Network, nodes: Indices, name: str) -> NDArray[np.bool_]:
    has_it = np.zeros(network.size, bool)
    for population in network.populations:
        has_it[population.nodes] = population.model is BUILT_IN[name]
    return has_it[nodes]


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
        is_linear = _have_model(network, nodes, "linear")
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
