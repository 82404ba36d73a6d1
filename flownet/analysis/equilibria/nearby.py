"""What becomes of small changes near a point: eigenvalues, kinks and stability."""

from __future__ import annotations

import itertools
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from flownet.analysis.equilibria.modes import ALWAYS_DENSE, Complexes, largest_first, outer_modes
from flownet.analysis.equilibria.newton import stays_sparse
from flownet.analysis.equilibria.tick_map import Step, TickMap
from flownet.errors import RunError
from flownet.models.parameters import Floats
from flownet.network import variants

if TYPE_CHECKING:
    from scipy import sparse

NEUTRAL = 1e-7  # an eigenvalue this near to the unit circle is on it

# A net input or a state variable this near to a kink is on it. The first must outweigh what
# the second adds to a net input.
_BESIDE_INPUT, _BESIDE_STATE = 1e-8, 1e-11
_MOST_DELICATE = 3000


class Sides:
    """Tells the Jacobians on the two sides of a kink, such as that of ``relu`` at 0.

    Where one side has no value, as x ** 2.5 has none below 0, the point itself stands for it.
    ``unit`` is the usual size of the smallest variable, if that is below 1.
    """

    def __init__(self, tick_map: TickMap, unit: float = 1.0) -> None:
        self.tick_map, self.unit = tick_map, unit

    @cached_property
    def _shifted(self) -> list[TickMap]:
        network = self.tick_map.network
        bias = network.parameter("bias")
        shift = np.where(network.is_input, 0, _BESIDE_INPUT * self.unit)
        biases = (bias - shift, bias + shift)
        return [TickMap(variants.with_parameter(network, "bias", each), 1) for each in biases]

    def beside(self, points: Floats, own: Step) -> tuple[Step, Step, np.ndarray]:
        """The steps from just below and just above some points, and which points are on a kink.

        ``own`` is the step from the points themselves.
        """
        nudge = _BESIDE_STATE * (self.unit + np.abs(points))
        lower, upper = self._shifted
        below = _or_else(lower.step(points - nudge), own)
        above = _or_else(upper.step(points + nudge), own)
        is_on_kink = np.zeros(len(points), bool)
        for one, other in zip(below.series, above.series, strict=True):
            is_on_kink |= _differ(one, other).any(axis=1)
        return below, above, is_on_kink

    def along(self, point: Floats, ticks: int) -> list[list[list[Floats]]]:
        """`TickMap.series_along` from a point or, if that run meets a kink, on both its sides."""
        nudge, sides = _BESIDE_STATE * (self.unit + np.abs(point)), []
        for shifted, start in zip(self._shifted, (point - nudge, point + nudge), strict=True):
            try:
                sides.append(shifted.series_along(start, ticks))
            except RunError:
                sides.append(self.tick_map.series_along(point, ticks))
        pairs = zip(*(itertools.chain(*side) for side in sides), strict=True)
        if any(_differ(one, other).any() for one, other in pairs):
            return sides
        return [self.tick_map.series_along(point, ticks)]


def _or_else(step: Step, other: Step) -> Step:
    """A step, but the other for those points at which it has no values."""

    def chosen(own: Floats, others: Floats) -> Floats:
        return np.where(step.have_values[:, None], own, others)

    series = list(map(chosen, step.series, other.series))
    return Step(chosen(step.points, other.points), chosen(step.outputs, other.outputs), series)


def _differ(below: Floats, above: Floats) -> np.ndarray:
    """Which slopes differ by more than so small a shift explains."""
    return ~np.isclose(below, above, rtol=1e-3, atol=1e-7)


def eigenvalues_of(jacobian: sparse.csr_array) -> Complexes:
    """All eigenvalues of a small matrix, or the leading ones of a large one, largest first.

    Each part that lies on no loop with the others is taken alone. In a chain of like parts,
    rounding would move their equal eigenvalues far apart.
    """
    from flownet.numerics import spectrum

    if jacobian.shape[0] <= ALWAYS_DENSE:
        return _by_size(spectrum.eigenvalues(jacobian).values)
    alone, blocks = spectrum.components(jacobian)
    found, known_from = [alone.astype(complex)], 0.0
    for block in blocks:
        found.append(own := _of_one_block(block))
        if len(own) < block.shape[0]:
            known_from = max(known_from, float(np.abs(own).min()))
    values = _by_size(np.concatenate(found))
    return values[np.abs(values) >= known_from]


def _of_one_block(block: sparse.csr_array) -> Complexes:
    """NumPy's and ARPACK's eigenvalues can be far too large for a chain with unequal weights in its
    two directions. The package `spectrum` scales that away, at some cost.
    """
    from flownet.numerics import spectrum

    size = block.shape[0]
    if size > ALWAYS_DENSE:
        values = outer_modes(block).values
        largest = abs(values[0])
        is_delicate = largest > 1 + NEUTRAL and size <= _MOST_DELICATE and stays_sparse(block)
        if not is_delicate or spectrum.spectral_radius(block).high >= largest * (1 - NEUTRAL):
            return values
    return spectrum.eigenvalues(block).values


def _by_size(values: Complexes) -> Complexes:
    return values[largest_first(values)]


def growing(eigenvalues: Complexes) -> int:
    """How many of the eigenvalues are outside the unit circle."""
    return int((np.abs(eigenvalues) > 1 + NEUTRAL).sum())


def stability_of(eigenvalues: Complexes) -> str:
    """``"stable"``, ``"marginal"`` or ``"unstable"``."""
    if growing(eigenvalues):
        return "unstable"
    return "stable" if abs(eigenvalues[0]) < 1 - NEUTRAL else "marginal"


def growing_directions(jacobian: sparse.csr_array, count: int) -> Floats:
    """Real unit vectors, ``[direction, variable]``, that span the ``count`` leading modes."""
    if not count:
        return np.empty((0, jacobian.shape[0]))
    values, vectors = (each[:count] for each in outer_modes(jacobian))
    # Turned so that its real and imaginary parts are the long and short axes of its ellipse.
    vectors = vectors * np.exp(-0.5j * np.angle(np.square(vectors).sum(axis=1)))[:, None]
    directions = np.where(values.imag[:, None] < 0, vectors.imag, vectors.real)
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    lengths = np.linalg.norm(directions, axis=1) * np.sign(largest)
    return np.asarray(directions / lengths[:, None] + 0.0, float)
