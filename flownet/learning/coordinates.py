"""The units in which the optimizer takes its steps.

Adam moves each number by about its rate, whatever that number's size. So it moves a *point*, from
which the weights, biases and parameters follow, and in which one step is about as large for all.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.program import aligned
from flownet.learning.learnable import Learnable, Range
from flownet.learning.problem import Problem
from flownet.models.model import INPUT_PORT
from flownet.models.neurons import BUILT_IN
from flownet.models.parameters import Floats
from flownet.network import Network

USUAL = 10.0  # a deviation within this factor of 1, about a mean below it, is left alone
_LEAST = 1e-9  # of its start, to which a parameter that keeps its sign may shrink
_TINY = 0.01  # targets that all stay below this, as in mol/l, are measured in a smaller unit
_STANDARDISED = (
    "Columns of unusual size were standardised to learn; the weights take them as they are."
)


class Coordinates:
    """Ties a point to the ``values`` of all that learns, and its slope to their ``gradient``.

    Weights and biases are those that the network would have if each unusual column had mean 0 and
    standard deviation 1. A model's parameter changes by factors. Unless ``is_scaled``, the point is
    just the values. Either way they are kept within their ranges.

    Attributes
    ----------
    weights, biases
        Those parts of the ``point``.
    wanted_deviation
        The unit of each target.
    """

    def __init__(
        self,
        problem: Problem,
        learnable: Learnable,
        input_rows: Floats,
        values: Floats,
        gradient: Floats,
        *,
        is_scaled: bool,
    ) -> None:
        network, edges, nodes = problem.network, learnable.edges, problem.targets.nodes
        self._values, self._gradient = values, gradient
        source, target = network.edges.source[edges], network.edges.target[edges]
        into_input = network.edges.routes.where(
            lambda route: route.port == INPUT_PORT and route.model is None
        )
        # A bias that learns can take over the mean of a column.
        may_shift = np.ones(network.size, bool)
        has_bias = np.zeros(network.size, bool)
        has_bias[learnable.biases] = True
        may_shift[source[~(into_input[edges] & has_bias[target])]] = False
        inputs = problem.inputs.nodes
        mean, deviation = np.zeros(network.size), np.ones(network.size)
        mean[inputs], deviation[inputs] = _standard(input_rows, is_scaled, may_shift[inputs])
        # Only a linear neuron that nobody hears can change its units by changing its weights.
        is_scalable = (have_model(network, "linear") & ~are_heard(network))[nodes] & is_scaled
        shift, stretch = np.zeros(network.size), np.ones(network.size)
        wanted = problem.wanted(problem.train_rows)
        shift[nodes], stretch[nodes] = _standard(wanted, is_scalable, has_bias[nodes])

        self.wanted_deviation = stretch[nodes]
        largest = float(np.nanmax(np.abs(wanted / stretch[nodes]), initial=0))
        if is_scaled and 0 < largest < _TINY:  # Adam would take their gradients for rounding
            self.wanted_deviation *= largest / _TINY
        self._units = np.concatenate(
            [stretch[target] / deviation[source], stretch[learnable.biases]]
        )
        self._shift = shift[learnable.biases]
        self._shifted = np.flatnonzero(mean[source])
        self._mean = mean[source[self._shifted]]
        self._bias_of_shifted = learnable.biases.searchsorted(target[self._shifted])
        self._parameters = [
            _Parameter(
                place, values[place], learnable.range_of(name, are_edges, members), is_scaled
            )
            for name, are_edges, members, place in learnable.parameters()
        ]
        is_standardised = (self._units != 1).any() or self._shift.any() or len(self._shifted)
        self.notes = [_STANDARDISED] if is_standardised else []
        self._is_plain = not (is_standardised or self._parameters)
        self.point = values if self._is_plain else aligned(len(values))
        self.slope = gradient if self._is_plain else aligned(len(values))
        self._linear, self._biases = slice(len(self._units)), slice(len(edges), len(self._units))
        self.weights, self.biases = self.point[: len(edges)], self.point[self._biases]
        self.point[self._linear] = values[self._linear]
        self.biases += self._offsets() - self._shift
        self.point[self._linear] /= self._units
        for parameter in self._parameters:
            self.point[parameter.place] = parameter.start

    def set_values(self) -> None:
        """Work out the values from the point."""
        if self._is_plain:
            return
        np.multiply(self.point[self._linear], self._units, out=self._values[self._linear])
        self._values[self._biases] += self._shift - self._offsets()
        for parameter in self._parameters:
            self._values[parameter.place] = parameter.value(self.point[parameter.place])

    def set_slope(self) -> None:
        """Work out the gradient by the point from that by the values."""
        if self._is_plain:
            return
        self.slope[:] = self._gradient
        self.slope[self._shifted] -= self._mean * self.slope[self._biases][self._bias_of_shifted]
        self.slope[self._linear] *= self._units
        for parameter in self._parameters:
            self.slope[parameter.place] *= parameter.rise(self.point[parameter.place])

    def _offsets(self) -> Floats:
        """What each bias takes over when the means leave its columns."""
        lost = self._values[self._shifted] * self._mean
        return np.asarray(np.bincount(self._bias_of_shifted, lost, len(self._shift)), np.float64)


class _Parameter:
    """A parameter of a model. It is size · exp(x) if it keeps its sign, and else size · sinh(x).

    The second is linear up to the size of the starting values, and goes by factors beyond.
    """

    def __init__(self, place: slice, given: Floats, valid: Range, is_scaled: bool) -> None:
        self.place, self._is_scaled = place, is_scaled
        self._keeps_sign = valid.keeps_sign & (given != 0)
        self._size = np.where(self._keeps_sign, given, np.abs(given).mean() or 1.0)
        low = np.where(self._keeps_sign & (given > 0), _LEAST * given, valid.low)
        high = np.where(self._keeps_sign & (given < 0), _LEAST * given, valid.high)
        self._range = low, high
        self.start = self._point_of(given)
        self._bounds = np.sort([self._point_of(low), self._point_of(high)], axis=0)

    def _point_of(self, values: Floats) -> Floats:
        if not self._is_scaled:
            return values
        ratio = values / self._size
        return np.log(ratio, out=np.arcsinh(ratio), where=self._keeps_sign)

    def value(self, point: Floats) -> Floats:
        """The values at a point, which is first moved back within its bounds."""
        np.clip(point, *self._bounds, out=point)
        if not self._is_scaled:
            return point
        values = self._size * np.where(self._keeps_sign, np.exp(point), np.sinh(point))
        return np.asarray(np.clip(values, *self._range))

    def rise(self, point: Floats) -> Floats | float:
        """The derivative of `value`."""
        if not self._is_scaled:
            return 1.0
        return self._size * np.where(self._keeps_sign, np.exp(point), np.cosh(point))


def _standard(
    columns: Floats, may_change: NDArray[np.bool_] | bool, may_shift: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """The shift and the divisor of each column, which are 0 and 1 unless it is unusual."""
    shift, divisor = np.zeros(columns.shape[1]), np.ones(columns.shape[1])
    low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)  # which pass over NaN
    is_in_doubt = (np.maximum(high, -low) > USUAL) | (high / 2 - low / 2 < 1 / USUAL)
    doubted = np.flatnonzero(may_change & is_in_doubt)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.where(may_shift[doubted], np.nanmean(columns[:, doubted], axis=0), 0.0)
        offsets = np.abs(columns[:, doubted] - mean)
        deviation = np.sqrt(np.nanmean(np.square(offsets), axis=0))
    largest = np.fmax.reduce(offsets)
    is_large = (deviation > USUAL) | (np.abs(mean) > USUAL)
    # A column that is nearly always 0, like a pixel at an image's rim, is not small.
    is_small = (largest < 1 / USUAL) & (largest > 0)
    is_unusual = (is_large | is_small) & np.isfinite(deviation)
    shift[doubted] = np.where(is_unusual, mean, 0.0)
    divisor[doubted] = np.where(is_unusual & (deviation > 1e-9 * np.abs(mean)), deviation, 1.0)
    return shift, divisor


def are_heard(network: Network) -> NDArray[np.bool_]:
    """For each node, whether an edge leaves it."""
    return np.bincount(network.edges.source, minlength=network.size) > 0


def have_model(network: Network, name: str) -> NDArray[np.bool_]:
    """For each node, whether it has this built-in model."""
    has_it = np.zeros(network.size, bool)
    for population in network.populations:
        has_it[population.nodes] = population.model is BUILT_IN[name]
    return has_it
