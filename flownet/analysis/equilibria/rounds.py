"""Descending in rounds, each from starts that follow from the fixed points found so far."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from flownet.analysis.equilibria import starts as starting
from flownet.analysis.equilibria.continua import first_alike
from flownet.analysis.equilibria.descent import MOST_DIRECT, Descent, Ends
from flownet.models.parameters import Floats
from flownet.network import seeds
from flownet.progress import Progress, share_between

# Points this near, in parts of each variable's usual size, are one. The place of a slow point is
# less sure, and so is that of a lone fixed point with the eigenvalue 1.
ALIKE, ALIKE_IF_SLOW, ALIKE_IF_FLAT = 1e-6, 2e-3, 1e-2

_MOST_ROUNDS = 3  # of starts between the fixed points that are known


def descend_around(
    run: Floats, descent: Descent, samples: int, tolerance: float, seed: int, progress: Progress
) -> Ends:
    """Descend from around a run, then from further out, and then from between fixed points."""
    rng, tick_map, scale = seeds.stream(seed, "fixed points"), descent.tick_map, descent.scale
    starts = starting.starts_around(run, tick_map, scale, samples - samples // 4, rng)
    ends = descent.from_starts(starts, tolerance, share_between(progress, 0, 0.6))
    if tick_map.present <= MOST_DIRECT and not tolerance:
        ends = _with_further_attractors(ends, descent, seed)
    known, tried = 1, starts[:0]
    for low, high in pairwise(np.linspace(0.6, 1, _MOST_ROUNDS + 1)):
        found = _fixed_among(ends, scale)
        if len(found) <= known:
            break
        between = starting.starts_between(found, tried, tick_map, scale, samples // 4, rng)
        if not len(between):
            break
        more = descent.from_starts(between, tolerance, share_between(progress, low, high))
        ends, known, tried = Ends.joined([ends, more]), len(found), np.vstack([tried, between])
    return ends


def _with_further_attractors(ends: Ends, descent: Descent, seed: int) -> Ends:
    """Add the fixed points at which runs end from beside the known ones, or from far away.

    A line of fixed points has far ones anywhere, so two runs must meet in such a point.
    """
    scale, rng = descent.scale, seeds.stream(seed, "further fixed points")
    known = _fixed_among(ends, scale)
    beside, far = starting.starts_beyond(known, descent.tick_map, scale, rng)
    alike = first_alike(np.arcsinh(far / scale), ALIKE_IF_SLOW)
    firsts, counts = np.unique(alike, return_counts=True)
    ends = _with_new_points(ends, descent, np.concatenate([beside, far[firsts[counts > 1]]]))
    # What parts a far point from the others is seldom halfway, where the later rounds look.
    new = _fixed_among(ends, scale)[len(known) :]
    return _with_new_points(ends, descent, starting.starts_towards(known, new))


def _with_new_points(ends: Ends, descent: Descent, starts: Floats) -> Ends:
    """Add only those ends of some starts that are fixed points, and are not known."""
    if not len(starts):
        return ends
    known, more = _fixed_among(ends, descent.scale), descent.from_starts(starts)
    fixed = np.flatnonzero(more.is_fixed)
    together = np.concatenate([known, more.points[fixed]]) / descent.scale
    is_new = first_alike(together, ALIKE_IF_FLAT)[len(known) :] >= len(known)
    return Ends.joined([ends, Ends._make(column[fixed[is_new]] for column in more)])


def _fixed_among(ends: Ends, scale: Floats) -> Floats:
    """The clearly different fixed points, in the order in which they were found."""
    found: Floats = ends.points[ends.is_fixed]
    return found.take(np.unique(first_alike(found / scale, ALIKE_IF_FLAT)), axis=0)
