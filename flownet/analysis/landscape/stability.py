"""The stability of a continuous network's attractors, and the fixed points that attract nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from flownet.analysis.conditions import free_populations
from flownet.analysis.equilibria.nearby import Sides
from flownet.analysis.equilibria.result import FixedPoint
from flownet.analysis.equilibria.search import fixed_points
from flownet.analysis.equilibria.sizes import small_sizes
from flownet.analysis.equilibria.tick_map import TickMap, why_not_smooth
from flownet.analysis.landscape.attractor import Attractor
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.landscape.sampling import Arrival, are_alike
from flownet.engine.state import State
from flownet.models.jacobians import jacobian_of
from flownet.models.parameters import Floats
from flownet.network import Network

if TYPE_CHECKING:
    from scipy import sparse

    from flownet.numerics.spectrum import Bounds

_MOST_SEARCHED = 400  # numbers in a state up to which other fixed points are searched for
_MOST_RATED = 100  # attractors that get a multiplier
_PROBED_STARTS = 8
_SURE = 1e-5  # the error up to which a multiplier is given, relative if that is over 1
_MOST_STARTS, _STARTS_TIMES_SIZE, _TICKS = 200, 6000, 200  # of that search
_FLAT = 1e-3  # where a multiplier is this near 1, a fixed point's place is no surer than this
_MOST_ENTRIES, _MOST_WORK = 3_000_000, 1e8  # beyond which a Jacobian is applied, and not formed


def is_smooth(network: Network) -> bool:
    """Whether the network has free neurons, and derivatives for them all."""
    models = [population.model for population in free_populations(network)]
    return bool(models) and all(map(jacobian_of, models)) and not why_not_smooth(network)


def sides_of(network: Network) -> Sides:
    """A smooth network's map, with the size of its smallest variable at the start as the unit."""
    tick_map = TickMap(network, 1)
    starts = State.before_tick_zero(network, network.seed, network.initial.trials or _PROBED_STARTS)
    sizes = small_sizes(tick_map.points_of(starts)[:, : tick_map.present], tick_map)
    return Sides(tick_map, 1.0 if sizes is None else float(sizes.min()))


def with_stability(found: Attractors, sides: Sides, arrivals: Sequence[Arrival]) -> Attractors:
    """Add multipliers, and in a small network the fixed points that no sample has ended in."""
    tick_map, unit, doubts = sides.tick_map, sides.unit, list["Bounds"]()

    def rated(attractor: Attractor, point: Floats, returned: int = 1) -> Attractor:
        bounds = _multiplier(sides, point, len(attractor.states), returned)
        if bounds is None:
            return attractor
        low, best, high = (replace(attractor, multiplier=each) for each in bounds)
        is_sharp = bounds.high - bounds.low <= _SURE * max(1, bounds.low) or bounds.low == np.inf
        if is_sharp and low.stability == high.stability:
            return best
        doubts.append(bounds)
        return attractor

    attractors = list(found.attractors)
    for place, (state, returned) in enumerate(arrivals[:_MOST_RATED]):
        attractors[place] = rated(attractors[place], tick_map.points_of(state)[0], returned)
    known, others = [a.states[0] for a in attractors if a.period == 1], []
    points, has_continuum = _fixed_points(tick_map, found.seed or 0)
    for point in points:
        if any(are_alike(point.outputs, other, unit) for other in known):
            continue
        fixed = rated(Attractor(1, point.outputs[None], names=found.names), point.state)
        is_flat = fixed.multiplier is not None and abs(fixed.multiplier - 1) < _FLAT
        gaps = [np.abs(point.outputs - other).max() for other in known]
        if not (is_flat and any(gap < _FLAT * unit for gap in gaps)):
            others.append(fixed)
    others.sort(key=lambda attractor: attractor.states.tolist())
    lines = "fixed points lie side by side on a line, ring or surface, which fixed-points shows"
    note = "; ".join(filter(None, [found.note, _undecided(doubts), has_continuum * lines]))
    return replace(found, attractors=attractors, other_fixed_points=others, note=note)


def _fixed_points(tick_map: TickMap, seed: int) -> tuple[Sequence[FixedPoint], bool]:
    """Those that stand alone, and whether there are others that do not."""
    if not 0 < tick_map.size <= _MOST_SEARCHED:
        return [], False
    samples = min(_MOST_STARTS, _STARTS_TIMES_SIZE // tick_map.present)
    found = fixed_points(tick_map.network, samples=samples, ticks=_TICKS, seed=seed)
    return found.points, bool(found.continua)


def _undecided(doubts: list[Bounds]) -> str:
    """What is known of the multipliers that could not be found."""
    if not doubts:
        return ""
    low, high = min(each.low for each in doubts), max(each.high for each in doubts)
    which = "one multiplier is" if len(doubts) == 1 else f"{len(doubts):,} multipliers are"
    return f"{which} undecided, and known only to lie between {low:.7g} and {high:.7g}"


def _multiplier(sides: Sides, point: Floats, period: int, returned: int) -> Bounds | None:
    """The growth in one period, unless the cycle lies on a kink whose two sides disagree.

    The whole state has come back after ``returned`` ticks. It may take longer than the outputs.
    """
    ticks, later = 0, point[None]
    while ticks < returned and period < returned:
        later, ticks = sides.tick_map.step(later).points, ticks + 1
        if ticks % period == 0 and are_alike(point, later[0], sides.unit):
            break
    ticks = max(ticks, period)
    one, *others = (_radius(sides.tick_map, side, period) for side in sides.along(point, ticks))
    return one if all(np.isclose(one.value, other.value) for other in others) else None


def _radius(tick_map: TickMap, along: list[list[Floats]], period: int) -> Bounds:
    """The growth in ``period`` ticks, from the series of each tick of a cycle."""
    from flownet.numerics import spectrum

    if not tick_map.size:
        return spectrum.Bounds(0.0, 0.0, 0.0)
    matrix = _cycle_matrix(tick_map, along)
    if matrix is not None:
        return spectrum.spectral_radius(matrix).power(period)

    def after_a_cycle(change: Floats) -> Floats:
        for series in along:
            change = tick_map.jacobian_times(series, change.ravel())
        return change

    found = spectrum.radius_by_arnoldi(after_a_cycle, tick_map.size, power=1)
    return found.power(period / len(along)) if found else spectrum.UNKNOWN


def _cycle_matrix(tick_map: TickMap, along: list[list[Floats]]) -> sparse.csr_array | None:
    """One tick's Jacobian for all phases of a cycle at once, or None if that is too large.

    Its eigenvalues, to the power of the cycle's length, are the multipliers. The product of the
    Jacobians has them too, but would lose them to rounding.
    """
    from scipy import sparse

    jacobians = []
    for series in along:
        jacobian = tick_map.jacobian_from(series, _MOST_WORK)
        if jacobian is None or (len(along) - 1) * (jacobian.nnz + tick_map.size) > _MOST_ENTRIES:
            return None
        jacobians.append(jacobian)
    rows = np.roll(np.arange(len(along) * tick_map.size), tick_map.size)
    return sparse.block_diag(jacobians, format="csr")[rows]
