"""The equation of the points that come back after some ticks, and single steps along its curves.

A *place* is a point of the tick's map, divided by a typical distance, with the param's share of its
range as a last number. So distances between places weigh the state and the param alike.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flownet.analysis.continuation.family import Family
from flownet.analysis.equilibria import newton
from flownet.analysis.equilibria.modes import ALWAYS_DENSE, Modes, leading_modes
from flownet.models.parameters import Floats

if TYPE_CHECKING:
    from scipy import sparse

#: How far beyond 1 an eigenvalue's magnitude must be to count as unstable.
MARGIN = 1e-11

_NUDGE = 1e-7  # of the share, for the derivative by the param
_MOST_CORRECTIONS = 8
_SETTLED, _NEARLY_SETTLED = 1e-10, 1e-4
_MOST_DENSE = 4000


@dataclass(frozen=True, eq=False)
class Solution:
    """A place on a curve, with the points of all ticks of its cycle and their joint Jacobian.

    ``miss`` is how far from its first point the cycle ends.
    """

    place: Floats
    cycle: Floats
    miss: Floats
    jacobian: sparse.csr_array

    @cached_property
    def modes(self) -> Modes:
        """The leading eigenvalues and their directions."""
        return leading_modes(self.jacobian)

    @property
    def unstable(self) -> int:
        """How many eigenvalues lie outside the unit circle."""
        return int((np.abs(self.modes.values) > 1 + MARGIN).sum())

    @property
    def clearance(self) -> float:
        """How far the nearest eigenvalue is from 1, where branches turn or meet."""
        return float(np.abs(self.modes.values - 1).min())

    def gap(self, rank: int) -> float:
        """How far outside the unit circle the eigenvalue of a rank is. The largest has rank 0."""
        values = self.modes.values
        if rank >= len(values):
            values = leading_modes(self.jacobian, rank + 2).values
        return float(abs(values[rank]) - 1 - MARGIN)


@dataclass(frozen=True, eq=False)
class Station:
    """What a branch keeps of a solution: no matrix, but the unit vector along which it goes on."""

    place: Floats
    tangent: Floats
    cycle: Floats
    unstable: int
    radius: float

    @staticmethod
    def at(solution: Solution, tangent: Floats, unstable: int | None = None) -> Station:
        """At a bifurcation, ``unstable`` says how many eigenvalues are truly outside."""
        count = solution.unstable if unstable is None else unstable
        radius = float(abs(solution.modes.values[0]))
        return Station(solution.place, tangent, solution.cycle, count, radius)


def between(a: Station, b: Station, part: float) -> Floats:
    """A place on the cubic that leaves one station and reaches the next along their tangents."""
    chord = b.place - a.place
    length = np.linalg.norm(chord)
    bend = (1 - part) * (length * a.tangent - chord) - part * (length * b.tangent - chord)
    place: Floats = a.place + part * chord + part * (1 - part) * bend
    place[-1] = np.clip(place[-1], 0, 1)
    return place


def unit(vector: Floats) -> Floats:
    """The vector of length 1 in the same direction."""
    return np.asarray(vector / np.linalg.norm(vector))


class Curve:
    """Solves F(F(… F(x))) = x for ``period`` ticks F of a family, with ``scale`` as the distance 1.

    Attributes
    ----------
    along_param
        The direction in which only the param changes.
    """

    def __init__(self, family: Family, scale: float, period: int = 1) -> None:
        self.family, self.scale, self.period = family, scale, period
        self.along_param = np.r_[np.zeros(family.first.size), 1.0]

    def place_of(self, point: Floats, share: float) -> Floats:
        """The place of a point of the map at a share."""
        return np.append(point / self.scale, share)

    def normal_for(self, tangent: Floats) -> Floats:
        """The normal of the plane in which to correct a guess that was made along a tangent.

        Each value of the param means building a network, so it is held wherever that is safe.
        """
        return self.along_param if abs(tangent[-1]) > 0.3 else tangent

    def solution_at(self, place: Floats) -> Solution:
        """A place taken as a solution, whether it is one or not."""
        tick_map, points = self.family.map_at(place[-1]), [place[:-1] * self.scale]
        jacobian = None
        for _ in range(self.period):
            step = tick_map.step(points[-1][None])
            latest = tick_map.jacobian_in(step, 0)
            jacobian = latest if jacobian is None else latest @ jacobian
            points.append(step.points[0])
        return Solution(place, np.array(points[:-1]), points[-1] - points[0], jacobian)

    def corrected(self, guess: Floats, normal: Floats, reach: float) -> Solution | None:
        """By Newton's method, the solution in a plane through a guess, if one is within reach."""
        place, change, by_param = guess, np.inf, np.zeros(len(guess) - 1)
        size = min(1.0, self.scale)
        for _ in range(_MOST_CORRECTIONS):
            if not (0 <= place[-1] <= 1 and np.linalg.norm(place - guess) <= reach):
                return None
            solution = self.solution_at(place)
            miss = solution.miss
            if not (np.isfinite(miss).all() and np.isfinite(solution.jacobian.data).all()):
                return None
            slopes = _less_identity(solution.jacobian)
            sensitivity = np.sqrt((slopes * slopes).sum(axis=1))
            is_fixed = newton.are_fixed(solution.cycle[0] / size, miss / size, sensitivity)
            if change < _SETTLED or is_fixed:
                return solution
            if normal is self.along_param:
                step = np.append(_solve(slopes, -miss / self.scale), 0.0)
            else:
                if change > _NEARLY_SETTLED:
                    by_param = self._by_param(solution)
                step = _solve(_bordered(slopes, by_param, normal), np.append(-miss / self.scale, 0))
            place, change = place + step, float(np.linalg.norm(step))
        return None

    def tangent(self, solution: Solution, heading: Floats) -> Floats:
        """The curve's direction at a solution, within a right angle of a heading."""
        slopes, by_param = _less_identity(solution.jacobian), self._by_param(solution)
        direction = _solve(_bordered(slopes, by_param, heading), self.along_param)
        return unit(direction) if direction.any() else heading

    def _by_param(self, solution: Solution) -> Floats:
        """The derivative by the share. A param may act in any way, so it takes a difference."""
        share, points = solution.place[-1], solution.cycle[:1]
        nudge = _NUDGE if share < 0.5 else -_NUDGE
        for _ in range(self.period):
            points = self.family.map_at(share + nudge).step(points).points
        change = points[0] - solution.cycle[0] - solution.miss
        return np.asarray(np.nan_to_num(change / (nudge * self.scale)))


def _less_identity(jacobian: sparse.csr_array) -> Any:
    """J − I, as a plain array wherever that is quicker to solve with."""
    from scipy import sparse

    size = jacobian.shape[0]
    if size <= ALWAYS_DENSE or (size <= _MOST_DENSE and jacobian.nnz > size**2 / 10):
        return jacobian.toarray() - np.eye(size)
    return jacobian - sparse.eye_array(size, format="csr")


def _bordered(matrix: Any, column: Floats, row: Floats) -> Any:
    """A matrix with one more column, and then one more row."""
    from scipy import sparse

    if isinstance(matrix, np.ndarray):
        return np.vstack([np.column_stack([matrix, column]), row])
    return sparse.vstack([sparse.hstack([matrix, column[:, None]]), row[None]], format="csr")


def _solve(matrix: Any, column: Floats) -> Floats:
    if not isinstance(matrix, np.ndarray):
        return newton.solve(matrix, column)
    try:
        return np.asarray(np.linalg.solve(matrix, column), float)
    except np.linalg.LinAlgError:  # exactly on a branch point
        return np.asarray(np.linalg.lstsq(matrix, column)[0], float)
