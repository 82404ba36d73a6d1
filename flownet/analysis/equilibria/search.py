"""The search for fixed and slow points, from its starts to the sorted result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from flownet.analysis.conditions import bare_network_of, held_outputs
from flownet.analysis.equilibria import starts as starting
from flownet.analysis.equilibria.continua import first_alike, joined
from flownet.analysis.equilibria.descent import Descent, Ends
from flownet.analysis.equilibria.nearby import Sides
from flownet.analysis.equilibria.result import Continuum, FixedPoint, FixedPoints
from flownet.analysis.equilibria.rounds import ALIKE, ALIKE_IF_FLAT, ALIKE_IF_SLOW, descend_around
from flownet.analysis.equilibria.rule import are_artefacts, require_smooth, with_fixed_rule
from flownet.analysis.equilibria.sizes import small_sizes, usual_sizes
from flownet.analysis.equilibria.tick_map import Step, TickMap
from flownet.analysis.moment import moment_of
from flownet.errors import InputError, TooLargeError
from flownet.limits import MOST_TICKS, require_memory
from flownet.models.parameters import NUMBER, Floats, whole_number
from flownet.models.time import tick_count
from flownet.numerics.products import one_blas_thread
from flownet.progress import Progress, no_progress, share_between
from flownet.stepping.settings import regrouped
from flownet.traces import Trace

MOST_STARTS = 10_000

_FAR = 30  # usual sizes
_SLOW = 0.1  # the share of the usual size of a state by which a tick may move a slow point
_STABILITIES = ["stable", "marginal", None, "unstable"]


@one_blas_thread()  # its matrices are small, and threads that wait for a busy core cost far more
def fixed_points(
    source: Any,
    starts: Any = None,
    *,
    inputs: Mapping[Any, Any] | None = None,
    at: int | str | None = None,
    samples: int = 200,
    ticks: int | str | None = None,
    tolerance: float = 0,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> FixedPoints:
    """The states that a tick leaves as they are, stable or not, and those that it moves least.

    From each start, the search lowers the distance by which a tick moves the state, as in Sussillo
    and Barak (2013), "Opening the black box". It ends in a fixed point, or in a slow point if the
    distance has a minimum above 0. Noise is left out.

    Parameters
    ----------
    source : Network, networkx graph, Scenario, Trace or Simulation
        Its models must be smooth. They may have state, ports, delays and edge models.
    starts : array, mapping or Trace, optional
        An array ``[start, variable]``, or a mapping from some variables' names or globs to their
        values. By default the starts are on and around the source's own run, or that of a trace
        that is given here, and between the fixed points that those lead to.
    inputs : mapping, optional
        The values at which to hold some inputs. Any other that changes with time is held at 0 or,
        if ``at`` is given, at its value in that tick.
    at : int or str, optional
        The tick or time whose weights, parameters and clamps are taken. A scenario with events
        needs it. For a trace it is by default the end.
    samples : int
        About how many starts to take. Up to half as many again follow while new points turn up.
    ticks : int or str, optional
        The length of that run. By default it is the scenario's, up to 100,000, or else 1,000.
    tolerance : float
        A start stops as soon as its residual is this small. That maps out a slow region, such as
        a trained network's approximate line attractor, in place of its few slowest points.
    seed : int, optional
        Draws the run and the starts, and builds the network if a graph is given.
    progress : callable, optional
        Is called now and then with the share of the work that is done.

    Returns
    -------
    FixedPoints
        The points that were found. There may be others.

    Raises
    ------
    InputError
        If a model spikes, has only a few outputs, draws random numbers or depends on the tick.

    Examples
    --------
    >>> from flownet import Network
    >>> fixed_points(Network.from_arrays(1, [0], [0], weight=2, model="tanh"), [[-1], [0.2], [3]])
    3 fixed points (2 stable, 1 unstable), found from 3 starts
    stable node; 0 = -0.957504
    stable node; 0 = 0.957504
    unstable node with 1 unstable direction; 0 = 0
    """
    samples = _checked_count(whole_number("samples", samples, 1, MOST_TICKS))
    if (tolerance := NUMBER.one("tolerance", tolerance)) < 0:
        raise InputError("the tolerance is below 0", remedy="Give 0 or more.", key="tolerance")
    source = source if hasattr(source, "network") else bare_network_of(source, seed)
    moment = moment_of(source, at, seed)
    require_smooth(moment.network)
    ticks = None if ticks is None else tick_count("ticks", ticks, moment.network.dt, 1)
    network, notes = with_fixed_rule(moment, inputs, keeps_inputs=at is not None)
    tick_map = TickMap(network)
    if not tick_map.size:
        cause = "the network has no state, since no tick depends on the one before"
        raise InputError(cause, remedy="Run it for one tick to see where it rests.")
    require_memory(80.0 * samples * tick_map.size, f"{samples:,} starts", "Ask for fewer samples.")

    running, descending = share_between(progress, 0, 0.1), share_between(progress, 0.1, 0.8)
    is_drawn = starts is None or isinstance(starts, Trace)
    if is_drawn:
        followed = source if starts is None else starts
        run = starting.run_of(followed, tick_map, ticks, samples, moment.seed, running)
        states, sizes = run, usual_sizes(run)
        search = partial(
            descend_around, run, samples=samples, tolerance=tolerance, seed=moment.seed
        )
    else:
        usual = tick_map.points_of(regrouped(moment.state, network))[0, : tick_map.present]
        given, run = starting.given_starts(starts, tick_map, usual), np.empty((0, 0, len(usual)))
        _checked_count(len(given))
        states, sizes = given, np.maximum(np.abs(given).max(axis=0), 1)
        search = partial(Descent.from_starts, starts=given, tolerance=tolerance)
    descent = Descent(tick_map.shortened, sizes)
    ends = search(descent, progress=descending)
    if (small := small_sizes(states, tick_map.shortened)) is not None:
        closer = Descent(tick_map.shortened, small)
        near = search(closer, progress=no_progress)
        if _has_small_point(near, tick_map, small):
            descent, ends = closer, _with_far_points(near, closer, ends, sizes)

    scale = descent.scale
    sides = Sides(tick_map, unit=min(1.0, scale.min()))
    is_artefact = are_artefacts(tick_map.shortened, ends.points, scale)
    if (is_artefact & ends.is_fixed).any():
        notes.append("points that only the integration's step makes stand still were left out")
    fixed = _distinct(ends, ends.is_fixed & ~is_artefact, scale, ALIKE, sides)
    is_slow = ends.is_slow & (ends.residuals <= max(tolerance, _SLOW * np.linalg.norm(scale)))
    is_listed = is_slow & ~is_artefact & ~_are_beside_fixed(ends, scale)
    alone, continua = _grouped(fixed, descent, share_between(progress, 0.8, 1))
    diverged, held = int(np.isnan(ends.residuals).sum()), held_outputs(network)
    return FixedPoints(
        points=alone,
        continua=continua,
        slow=_distinct(ends, is_listed, scale, ALIKE_IF_SLOW, sides),
        inputs={network.names[k]: held.item(k) for k in np.flatnonzero(network.is_input)},
        trajectories=run,
        scale=scale,
        starts=len(ends.points),
        unsettled=int((~ends.is_fixed & ~is_slow).sum()) - diverged,
        diverged=diverged,
        seed=moment.seed if is_drawn or network.is_random else None,
        notes=notes,
        tick_map=tick_map,
    )


def _checked_count(starts: int) -> int:
    if starts > MOST_STARTS:
        raise TooLargeError(
            f"{starts:,} starts are more than the limit of {MOST_STARTS:,}",
            remedy="Take fewer, or search several times with other seeds.",
        )
    return starts


def _has_small_point(ends: Ends, tick_map: TickMap, scale: Floats) -> bool:
    """Whether a fixed point shows that the small sizes are the model's own.

    A product or power bends at any size, so it takes a lone point whose small values are not all 0.
    """
    shares = np.abs(ends.points / scale)[:, scale < 1].max(axis=1)
    is_small = ends.is_fixed & (shares > ALIKE_IF_FLAT) & (shares < _FAR)
    points = _distinct(ends, is_small, scale, ALIKE, Sides(tick_map, scale.min()))
    return not all(map(_is_flat, points))


def _with_far_points(near: Ends, closer: Descent, wide: Ends, sizes: Floats) -> Ends:
    """Add the fixed points that only a wider search has reached. Its slow points are plateaus."""
    is_far = (np.abs(wide.points) > _FAR * closer.scale).any(axis=1)
    is_in_reach = (np.abs(wide.points) < _FAR * sizes).all(axis=1)
    starts = wide.points[wide.is_fixed & is_far & is_in_reach]
    if not len(starts):
        return near
    far = closer.from_starts(starts)
    return Ends.joined([near, Ends._make(column[far.is_fixed] for column in far)])


def _is_flat(point: FixedPoint) -> bool:
    """Whether other fixed points may lie right beside it."""
    return point.is_on_kink or bool(np.abs(point.eigenvalues - 1).min() < 1e-5)


def _are_beside_fixed(ends: Ends, scale: Floats) -> np.ndarray:
    """Which ends have only stopped short of a fixed point."""
    from scipy.spatial import KDTree

    points, is_beside = ends.points / scale, np.zeros(len(ends.points), bool)
    distances = KDTree(points[ends.is_fixed]).query(points[ends.is_slow], p=np.inf)[0]
    is_beside[ends.is_slow] = distances < ALIKE_IF_SLOW
    return is_beside


def _distinct(
    ends: Ends, is_chosen: np.ndarray, scale: Floats, apart: float, sides: Sides
) -> list[FixedPoint]:
    """The best of each cluster of the chosen ends, with the smallest residual first."""
    chosen = np.flatnonzero(is_chosen)
    if not len(chosen):
        return []
    chosen = chosen[np.argsort(ends.residuals[chosen], kind="stable")]
    places = ends.points[chosen] / scale
    places = np.where(scale < 1, np.arcsinh(places), places)  # far points are less sure
    firsts, counts = np.unique(first_alike(places, apart), return_counts=True)
    tick_map, present = sides.tick_map, ends.points[chosen[firsts]]
    states = tick_map.steady(np.where(np.abs(present) < 1e-13 * sides.unit, 0.0, present))
    step = tick_map.step(states)
    if not step.have_values.all():
        # A root has no derivative at 0 itself, so a point there stays as near as it has come.
        states = np.where(step.have_values[:, None], states, tick_map.steady(present))
        step = tick_map.step(states)
    below, above, is_on_kink = sides.beside(states, step)
    residuals = np.linalg.norm(step.points - states, axis=1)
    return [
        FixedPoint(
            state=states[k],
            outputs=step.outputs[k],
            residual=residuals.item(k),
            is_fixed=bool(ends.is_fixed[chosen[0]]),
            starts=counts.item(k),
            _map=tick_map,
            _step=_one(step, k),
            _sides=(_one(below, k), _one(above, k)) if is_on_kink[k] else (),
        )
        for k in range(len(states))
    ]


def _one(step: Step, number: int) -> Step:
    one = slice(number, number + 1)
    return Step(step.points[one], step.outputs[one], [each[one] for each in step.series])


def _grouped(
    points: Sequence[FixedPoint], descent: Descent, progress: Progress
) -> tuple[list[FixedPoint], list[Continuum]]:
    """The fixed points that stand alone, and the continua that the others lie on, in order."""
    alone: list[FixedPoint] = []
    flat: list[FixedPoint] = []
    for done, point in enumerate(points):
        progress(done / len(points))
        (flat if _is_flat(point) else alone).append(point)
    states = np.array([point.state[: len(descent.scale)] for point in flat])
    continua: list[Continuum] = []
    is_left = np.ones(len(flat), np.bool_)
    for members, is_closed in joined(descent, states):
        is_left[members] = False
        group = [flat[k] for k in members]
        if np.ptp(states[members] / descent.scale, axis=0).max() < ALIKE_IF_FLAT:
            best = flat[members.min()]
            alone.append(replace(best, starts=sum(point.starts for point in group)))
            continue
        dimension = max(1, int(np.median([point.neutral_count for point in group])))
        continua.append(Continuum(group, dimension, is_closed and dimension == 1))
    alone += [point for point, is_alone in zip(flat, is_left, strict=True) if is_alone]
    alone.sort(key=lambda point: _place_in_list(point, descent.scale))
    continua.sort(key=lambda each: _place_in_list(each.typical, descent.scale))
    return alone, continua


def _place_in_list(point: FixedPoint, scale: Floats) -> tuple[int, int, list[float]]:
    state = (point.state[: len(scale)] / scale).round(6).tolist()
    return _STABILITIES.index(point.stability), point.unstable_count, state
