"""Moving many points at once to where a tick moves them least, by Levenberg and Marquardt's method.

Newton's method would leap to far fixed points and pass the slow ones by. This one goes downhill.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.analysis.equilibria.newton import are_fixed
from flownet.analysis.equilibria.tick_map import TickMap
from flownet.models.parameters import Floats
from flownet.progress import Progress, no_progress, share_between

MOST_STEPS = 150
MOST_DIRECT = 128  # present values up to which each point's equations are solved by elimination

_VALUES_AT_ONCE = 2**21
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-14, 1e6
_PROBES = 4
# The share by which a step must lower the squares: to go on to a fixed point, and to a slow one.
_HOPEFUL, _STILL_FALLING = 1e-3, 1e-8
_ROUNDING = 4 * np.finfo(float).eps


class Ends(NamedTuple):
    """Where the descent from each start has ended.

    Attributes
    ----------
    points, residuals
        The present values as ``[start, value]``, and the length of their misses, or NaN.
    is_fixed, is_slow
        Whether it is a fixed point, and whether it is another point that no step improves on or
        that is within the tolerance. It is neither if it has overflowed or run out of steps.
    """

    points: Floats
    residuals: Floats
    is_fixed: NDArray[np.bool_]
    is_slow: NDArray[np.bool_]

    @staticmethod
    def joined(parts: Sequence[Ends]) -> Ends:
        """Those of several descents as one."""
        return Ends._make(map(np.concatenate, zip(*parts, strict=True)))


@dataclass
class _Points:
    """Present values with their misses and series, all with a column for each point."""

    values: Floats
    misses: Floats
    series: Floats

    def some(self, chosen: NDArray[np.intp]) -> _Points:
        return _Points(self.values[:, chosen], self.misses[:, chosen], self.series[:, chosen])

    def put(self, places: NDArray[np.intp], new: _Points) -> None:
        self.values[:, places], self.misses[:, places] = new.values, new.misses
        self.series[:, places] = new.series


class Descent:
    """Finds the fixed or slow point that is downhill from each start.

    Parameters
    ----------
    scale
        The usual size of each present value, in which steps are measured.

    Examples
    --------
    >>> from flownet import Network
    >>> switch = TickMap(Network.from_arrays(1, [0], [0], weight=2, bias=0.6, model="tanh"))
    >>> ends = Descent(switch, np.ones(1)).from_starts(np.array([[1.0], [-0.5]]))
    >>> ends.points.round(3).ravel(), ends.is_fixed, ends.is_slow
    (array([ 0.989, -0.741]), array([ True, False]), array([False,  True]))
    """

    def __init__(self, tick_map: TickMap, scale: Floats) -> None:
        from flownet.analysis.equilibria.misses import MissSlopes  # which loads Numba

        self.tick_map, self.scale = tick_map, scale
        self._slopes, self._scale = MissSlopes(tick_map), scale[:, None]
        self._units = np.minimum(self._scale, 1)  # below which a difference is as good as none

    def from_starts(
        self, starts: Floats, tolerance: float = 0, progress: Progress = no_progress
    ) -> Ends:
        """Descend from ``[start, value]``, but no further than to a residual of ``tolerance``."""
        direct = self.tick_map.present**2 if self.tick_map.present <= MOST_DIRECT else 0
        width = self._slopes.width + self.tick_map.size + direct
        parts = np.array_split(starts, min(len(starts), 1 + len(starts) * width // _VALUES_AT_ONCE))
        ends = []
        for done, part in enumerate(parts):
            stage = share_between(progress, done / len(parts), (done + 1) / len(parts))
            with np.errstate(all="ignore"):  # a step that overflows is just not taken
                ends.append(self._together(part, tolerance, stage))
        return Ends.joined(ends)

    def _together(self, starts: Floats, tolerance: float, progress: Progress) -> Ends:
        points = self._at(starts.T.copy())
        is_open = np.asarray(np.isfinite(points.misses).all(axis=0))
        usual = np.ones_like(self._scale)
        if is_open.any():
            slopes = self._sensitivity(points.series[:, is_open], self._scale)
            usual = np.median(np.nan_to_num(slopes), axis=1, keepdims=True)
            usual[usual == 0] = usual.max() or 1.0
        # At first each equation counts alike, or the fastest variables would hide the others.
        halves = share_between(progress, 0, 0.5), share_between(progress, 0.5, 1)
        self._descend(points, is_open, 1 / usual, _HOPEFUL, tolerance, halves[0])
        is_open &= ~self._are_fixed(points)
        plain = np.full_like(usual, 1 / usual.max())
        is_moving = self._descend(points, is_open, plain, _STILL_FALLING, tolerance, halves[1])
        is_fixed = self._are_fixed(points)
        residuals = np.linalg.norm(points.misses, axis=0)
        return Ends(points.values.T, residuals, is_fixed, is_open & ~is_moving & ~is_fixed)

    def _at(self, values: Floats) -> _Points:
        step = self.tick_map.step(self.tick_map.steady(values.T))
        misses = step.points[:, : len(values)].T - values
        return _Points(values, misses, self._slopes.stacked(step.series, values.shape[1]))

    def _sensitivity(self, series: Floats, scale: Floats | float) -> Floats:
        """About the length of each row of each point's derivatives, from a few random changes."""
        shape = _PROBES, self.tick_map.present, series.shape[1]
        probes = np.random.default_rng(0).standard_normal((*shape[:2], 1)) * scale
        changes = [self._slopes.times(series, probe) for probe in np.broadcast_to(probes, shape)]
        lengths: Floats = np.sqrt(np.square(changes).mean(axis=0))
        return lengths

    def _are_fixed(self, points: _Points) -> NDArray[np.bool_]:
        sensitivity = np.nan_to_num(self._sensitivity(points.series, self._units), posinf=0)
        parts = (points.values, points.misses, sensitivity)
        return are_fixed(*((part / self._units).T for part in parts))

    def _descend(
        self,
        points: _Points,
        is_open: NDArray[np.bool_],
        weights: Floats,
        least_gain: float,
        tolerance: float,
        progress: Progress,
    ) -> NDArray[np.bool_]:
        """Lower the weighted squares of the open points' misses, and tell which are not done."""
        damping, is_moving = np.full(len(is_open), _FIRST_DAMPING), is_open.copy()
        steepest = (weights * self._sensitivity(points.series, self._scale)).max(axis=0)
        all_weights = weights / np.fmax(steepest, 1)  # so that one range of damping suits all
        for done in range(MOST_STEPS):
            rounding = _ROUNDING * (self._units + np.abs(points.values))
            is_moving &= (np.abs(points.misses) > rounding).any(axis=0)
            is_moving &= np.linalg.norm(points.misses, axis=0) > tolerance
            progress(max(done / MOST_STEPS, 1 - is_moving.mean()))
            moving = np.flatnonzero(is_moving)
            if not len(moving):
                break
            old, weights = points.some(moving), all_weights[:, moving]
            change = self._step(old, weights, damping[moving])
            new = self._at(old.values + change * self._scale)
            before, after = (np.square(each.misses * weights).sum(axis=0) for each in (old, new))
            heading = self._slopes.times(old.series, change * self._scale)
            promised = before - np.square((old.misses + heading) * weights).sum(axis=0)
            is_better = after < before
            points.put(moving[is_better], new.some(np.flatnonzero(is_better)))
            kept = (before - after) / promised
            factor = np.select([kept > 0.75, kept > 0.25, is_better], [0.1, 1, 2], 5)
            # Small gains mean the bottom only where less damping would not bring larger ones.
            is_flat = (promised < least_gain * before) & ((factor >= 1) | (promised <= 0))
            is_flat |= (damping[moving] <= _LEAST_DAMPING) & (promised < least_gain * before)
            damping[moving] = np.maximum(damping[moving] * factor, _LEAST_DAMPING)
            is_moving[moving[is_flat | (damping[moving] > _MOST_DAMPING)]] = False
        return is_moving

    def _step(self, points: _Points, weights: Floats, damping: Floats) -> Floats:
        """The change x, in units of the scale, that minimises |A x + misses|² + damping · |x|²."""
        pull = self._slopes.transposed_times(points.series, points.misses * weights * weights)
        downhill = -self._scale * pull
        if len(downhill) > MOST_DIRECT:
            return self._slopes.solve_roughly(points.series, weights, self.scale, damping, downhill)
        transposed = self._slopes.transposed(points.series) * self._scale * weights.T[:, None]
        transposed = np.nan_to_num(transposed, copy=False, posinf=0, neginf=0)
        normal = transposed @ transposed.transpose(0, 2, 1)
        # Damping that rounding would swallow could leave the matrix singular.
        least = _LEAST_DAMPING * normal.max(axis=(1, 2))
        normal += np.maximum(damping, least)[:, None, None] * np.eye(len(downhill))
        return np.asarray(np.linalg.solve(normal, downhill.T[..., None])[..., 0].T, float)
