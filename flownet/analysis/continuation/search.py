"""Finding the branches: from fixed points at a few values, and then from their bifurcations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from flownet.analysis.continuation.curve import Curve, Solution, unit
from flownet.analysis.continuation.events import Event
from flownet.analysis.continuation.family import Family, Span
from flownet.analysis.continuation.following import Path, follow
from flownet.analysis.continuation.result import Bifurcation, Bifurcations, Branch
from flownet.analysis.equilibria.search import fixed_points
from flownet.analysis.equilibria.starts import MOST_USUAL_TICKS
from flownet.models.parameters import Floats, whole_number
from flownet.numerics.products import one_blas_thread
from flownet.progress import Progress, no_progress, share_between

MOST_PERIOD, MOST_BRANCHES = 1024, 10_000

_SEARCHED_SHARES = (0.0, 0.2371, 0.5173, 0.7639, 1.0)  # inside, none is a round value
_TICKS = 2000  # of the run around which fixed points are sought, unless the scenario's is longer
_SIDE_STEPS = (0.02, 0.002, 0.0002)
_MOST_DIRECTIONS = 6
_NEUTRAL = 1e-10
_SAME_EVENT = 1e-3
_MORE = "there are more branches than {}; to follow them, raise --branches, or branches in Python"
_CONTINUA = (
    "lines or surfaces of fixed points were not followed; to single a point out, clamp a neuron, "
    "or write one variable as a conserved total less the others"
)


class Start(NamedTuple):
    """A solution from which a branch may be followed, and roughly where it leads."""

    curve: Curve
    solution: Solution
    heading: Floats


@one_blas_thread()  # its matrices are small, and threads that wait for a busy core cost far more
def bifurcations(
    source: Any,
    vary: Mapping[str, Any],
    *,
    period: int = 1,
    branches: int = 12,
    samples: int = 20,
    at: int | str | None = None,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Bifurcations:
    """Follow the fixed points of a smooth network along a param, and name their bifurcations.

    Fixed points are sought at five values of the param. Each is followed in both directions,
    whether it is stable or not, and so is each branch that crosses one of theirs. As in
    `fixed_points`, noise is left out, and inputs that change with time are held.

    Parameters
    ----------
    source : Scenario or callable
        A scenario, or a function from the param's value to a network, a graph or a scenario. The
        nodes, edges, delays and random draws must be the same for all values.
    vary : dict
        The param's name with its range, as ``{"g": (0, 2)}`` or as `flownet.sweep` takes it. With
        more than 41 values, as in ``{"g": "0:2:200"}``, no step is longer than their spacing.
    period : int
        Also follow the cycles that period doublings lead to, up to so many ticks long.
    branches : int
        The most branches to follow.
    samples : int
        From how many states to seek fixed points at each of the five values.
    at : int or str, optional
        The tick or time whose parameters, clamps and inputs are taken. A scenario with events
        needs it.
    seed : int, optional
        Builds a scenario or graph. The default is the scenario's.
    progress : callable, optional
        Is called now and then with the share of the work that is done.

    Returns
    -------
    Bifurcations
        The branches with their stability, and the bifurcations on them.

    Raises
    ------
    InputError
        If the network is not smooth, or its wiring depends on the param.

    Examples
    --------
    >>> def neuron(w):
    ...     return flownet.Network.from_arrays(1, [0], [0], weight=w, model="tanh")
    >>> bifurcations(neuron, {"w": (0, 2)})
    2 branches and 1 bifurcation for w from 0 to 2, from sampled starts
    w = 1: branch point on branch 0
    branch 0: fixed points from 0 to 2, stable from 0 to 1
    branch 1: fixed points from 1 to 2, stable
    """
    period = whole_number("period", period, 1, MOST_PERIOD)
    most = whole_number("branches", branches, 1, MOST_BRANCHES)
    family = Family(source, Span.of(vary), at, seed)
    found, sizes, has_continua = [], [], False
    ticks = min(max(getattr(source, "ticks", None) or 0, _TICKS), MOST_USUAL_TICKS)
    for number, share in enumerate(_SEARCHED_SHARES):
        searching = share_between(progress, 0.02 * number, 0.02 * (number + 1))
        network = family.map_at(share).network
        there = fixed_points(network, samples=samples, ticks=ticks, seed=0, progress=searching)
        found += [(point.state, share) for point in there.points]
        sizes.append(there.scale.max())
        has_continua |= bool(there.continua) and 0 < share < 1  # an end may be a bifurcation
    curve = Curve(family, _typical_distance([point for point, _ in found], min(1.0, *sizes)))
    search = _Search(period, most, share_between(progress, 0.1, 1))
    left_out = [] if search.run(_starts(curve, found)) else [_MORE.format(most)]
    if has_continua:
        left_out.append(_CONTINUA)
    elif not search.paths:
        left_out.append("no fixed point was found; more samples may find one")
    return _result(family, search.paths, left_out)


def _starts(curve: Curve, found: list[tuple[Floats, float]]) -> Iterator[Start]:
    """The starts at some fixed points, but for those that lie right on a bifurcation."""
    for point, share in found:
        solution = curve.solution_at(curve.place_of(point, share))
        if np.isfinite(solution.miss).all() and solution.clearance > _NEUTRAL:
            yield Start(curve, solution, curve.along_param)


def _typical_distance(points: list[Floats], size: float) -> float:
    """The median distance between different points, which a few far ones do not sway.

    ``size`` is that of the state, if it is below 1.
    """
    from scipy.spatial.distance import pdist

    distances = pdist(points[:: 1 + len(points) // 100]) if points else np.zeros(0)
    largest = float(np.abs(points).max(initial=0))
    least = max(1e-3 * min(1, largest + 1e-3 * size), 1e-6 * largest)
    distances = distances[distances > least]
    return float(np.median(distances)) if len(distances) else max(size, 0.1 * largest)


class _Search:
    """Follows each start that is on no known path."""

    def __init__(self, period: int, most: int, progress: Progress) -> None:
        self._period, self._most, self._progress = period, most, progress
        self.paths: list[Path] = []

    def run(self, starts: Iterable[Start]) -> bool:
        """Follow the starts, and say whether all could be taken within the limit."""
        waiting: list[Iterator[Start]] = [iter(starts)]
        while waiting:
            start = next(waiting[-1], None)
            if start is None:
                waiting.pop()
                continue
            curve, solution, heading = start
            known = (path for path in self.paths if path.curve.period == curve.period)
            if any(path.passes(solution) for path in known):
                continue
            if len(self.paths) == self._most:
                return False
            share = len(self.paths) / min(self._most, len(self.paths) + 2)
            path = follow(curve, solution, heading, partial(self._progress, share))
            self.paths.append(path)
            # The branches that meet this one go next, which keeps a partial diagram connected.
            waiting += [self._beside(curve, event) for event in reversed(path.events)]
        return True

    def _beside(self, curve: Curve, event: Event) -> Iterator[Start]:
        """Starts on the other branches that meet at a bifurcation."""
        directions = event.directions[:_MOST_DIRECTIONS]
        if len(directions) > 1:  # as when like neurons change together
            directions = np.vstack([directions, directions.sum(axis=0)])
        headings = [np.append(unit(direction), 0.0) for direction in directions]
        if event.kind == "period doubling" and 2 * curve.period <= self._period:
            curve = Curve(curve.family, curve.scale, 2 * curve.period)
        elif event.kind == "branch point" or (event.kind == "fold" and len(headings) > 1):
            # In a plane parallel to the known branch, Newton's method cannot fall back on to it.
            tangent = event.station.tangent
            across = [h - (h @ tangent) * tangent for h in (*headings, curve.along_param)]
            across.sort(key=lambda heading: -np.linalg.norm(heading))
            headings = [unit(heading) for heading in across[:-1]]
        else:
            return
        for heading in headings:
            start = _step_aside(curve, event, heading) or _step_aside(curve, event, -heading)
            if start:
                yield start


def _step_aside(curve: Curve, event: Event, heading: Floats) -> Start | None:
    for length in _SIDE_STEPS:
        solution = curve.corrected(event.station.place + length * heading, heading, 10 * length)
        if solution is not None:
            return None if solution.clearance < _NEUTRAL else Start(curve, solution, heading)
    return None


def _result(family: Family, paths: list[Path], left_out: list[str]) -> Bifurcations:
    span, first = family.span, family.first
    branches = tuple(_branch(family, path) for path in paths)
    points = [_bifurcation(family, number, event) for number, event in _distinct_events(paths)]
    notes = list(family.notes)
    if branches and all(map(_is_flat, branches)):
        notes.append(f"{span.name} changes neither these points nor their largest eigenvalue")
    return Bifurcations(
        span.name,
        span.low,
        span.high,
        span.is_log,
        first.names[: first.present],
        branches,
        tuple(sorted(points, key=lambda point: point.value)),
        (*notes, *left_out),
        not left_out and all(branch.is_complete for branch in branches),
        first.network.dt,
        first.network.seed if first.network.was_drawn else None,
    )


def _is_flat(branch: Branch) -> bool:
    return bool(
        np.ptp(branch.radius) < 1e-12 and np.allclose(branch.states, branch.states[0], 1e-12, 1e-20)
    )


def _branch(family: Family, path: Path) -> Branch:
    stations = path.stations
    return Branch(
        path.curve.period,
        (path.ends[0], path.ends[1]),
        np.array([family.span.value(station.place[-1]) for station in stations]),
        np.array([station.cycle[:, : family.first.present] for station in stations]),
        np.array([station.unstable for station in stations]),
        np.array([station.radius for station in stations]),
    )


def _distinct_events(paths: list[Path]) -> list[tuple[int, Event]]:
    """Each bifurcation once, with its path. A branch point is met on every branch through it."""
    events = [(number, event) for number, path in enumerate(paths) for event in path.events]
    # It is best located, and named, from the branch that goes straight through.
    events.sort(key=lambda pair: -abs(pair[1].station.tangent[-1]))
    kept: list[tuple[int, Event]] = []
    meetings: list[tuple[int, Event]] = []
    for number, event in events:
        is_met_again = event.eigenvalue == 1 and any(
            other != number and _is_same(paths[number].curve, event, met) for other, met in meetings
        )
        if not is_met_again:
            kept.append((number, event))
            if event.eigenvalue == 1:
                meetings.append((number, event))
    return kept


def _is_same(curve: Curve, a: Event, b: Event) -> bool:
    places = np.array([curve.place_of(point, a.station.place[-1]) for point in a.station.cycle])
    return bool(np.linalg.norm(places - b.station.place, axis=1).min() < _SAME_EVENT)


def _bifurcation(family: Family, branch: int, event: Event) -> Bifurcation:
    share, cycle = event.station.place[-1], event.station.cycle
    period = frequency = None
    if event.kind in ("period doubling", "Hopf point"):
        period = float(len(cycle) * 2 * np.pi / np.angle(event.eigenvalue))
        frequency = 1 / (period * (family.map_at(share).dt or 1))
    return Bifurcation(
        event.kind,
        family.span.value(share),
        branch,
        cycle[0, : family.first.present],
        event.eigenvalue,
        max(1, len(event.directions)),
        period,
        frequency,
    )
