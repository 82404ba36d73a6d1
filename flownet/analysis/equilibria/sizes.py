"""The usual size of each variable, in which a search measures its steps and tells points apart."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from flownet.analysis.equilibria.tick_map import TickMap
from flownet.models.parameters import Floats

_SMALL = 0.005
_MOST_GROWTH = 1e3  # beyond its first value, that counts for a variable which explodes
_PROBED_STATES = 16
_CLEAR_BEND, _ROUNDING = 0.05, 1e-12


def usual_sizes(states: Floats) -> Floats:
    """How large each value of ``[trial, moment, value]`` gets, but at least 1.

    One that still doubles in the last tenth of the run explodes, and counts as not very large.
    """
    sizes = np.abs(states).max(axis=0)
    earlier = sizes[: max(1, len(sizes) * 9 // 10)].max(axis=0)
    largest = np.maximum(sizes.max(axis=0), 1)
    bounded = np.minimum(largest, _MOST_GROWTH * np.maximum(sizes[0], 1))
    return np.asarray(np.where(largest > 2 * earlier, bounded, largest), float)


def small_sizes(states: Floats, tick_map: TickMap) -> Floats | None:
    """The `usual_sizes`, but with small values as they are, if the rule bends among those.

    They may then be the model's own measure, as with concentrations in mol/l. Where the rule is
    linear in them, they only lie near a rest at 0, and say nothing of where other points are.
    """
    sizes, states = usual_sizes(states if states.ndim > 2 else states[None]), _rows(states)
    largest = np.abs(states).max(axis=0)
    is_small = largest < _SMALL
    if not (largest[is_small].any() and _bends(states, is_small, sizes, tick_map)):
        return None
    # One that has stayed at 0 is taken to be like the other small ones.
    sizes[is_small] = np.where(largest > 0, largest, largest[is_small].max())[is_small]
    return sizes


def _rows(states: Floats) -> Floats:
    return np.concatenate(states) if states.ndim > 2 else states


def _bends(states: Floats, is_small: NDArray[np.bool_], sizes: Floats, tick_map: TickMap) -> bool:
    """Whether some value's miss is far from linear in the small values, as these grow together.

    Growing together, they cross no kink at 0, which has no size of its own.
    """
    states = states[np.linspace(0, len(states) - 1, min(len(states), _PROBED_STATES)).astype(int)]
    probes = [np.where(is_small, factor * states, states) for factor in (0.1, 1.1, 2.1)]
    probes.append(np.where(is_small, states, states + 0.1 * sizes))  # what the others do to a miss
    points = np.concatenate(probes)
    with np.errstate(all="ignore"):
        misses = tick_map.step(tick_map.steady(points)).points[:, : tick_map.present] - points
        misses = np.where(np.isfinite(misses), misses, np.nan)
        near, middle, far, _ = np.split(misses, len(probes))
        bends = np.nan_to_num(np.abs(near - 2 * middle + far)).max(axis=0)
    usual = np.nan_to_num(np.abs(misses)).max(axis=0)
    return bool((bends > _CLEAR_BEND * usual + _ROUNDING * np.abs(points).max(axis=0)).any())
