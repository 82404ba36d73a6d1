"""Where a search for fixed points starts: along a run, beside it, or where the user says."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from flownet.analysis.conditions import bare_network_of, free_members, require_ticks, require_time
from flownet.analysis.equilibria.tick_map import TickMap
from flownet.engine.batch import Batch, ticks_at_once
from flownet.engine.choice import EngineChoice
from flownet.engine.state import Setup, State
from flownet.errors import InputError, RunError, UnknownNameError, did_you_mean, quoted
from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.routes import OUTPUT
from flownet.progress import Progress
from flownet.simulation import Simulation
from flownet.stepping.events import EventQueue
from flownet.stepping.recording import Origin
from flownet.stepping.settings import regrouped
from flownet.stepping.stepper import Stepper
from flownet.store.record import Record, Selection
from flownet.traces import Trace, replay

USUAL_TICKS, MOST_USUAL_TICKS = 1000, 100_000

_MOST_MOMENTS, _MOST_TRIALS, _MOST_VALUES = 2000, 32, 2**22
_MOMENTS_FOR_A_SAMPLE, _MOST_CANDIDATES, _MOST_COPIED = 10, 4000, 2**25
# A tick that stands for a short time does little, so equations get more ticks to settle in.
_SETTLING_TICKS, _SETTLING_TICKS_WITH_DT, _SETTLING_WORK = 300, 5000, 1e10
_MOST_OVERFLOWS = 12  # ticks in which some of the states that settle may fail
_LEAVING_NUDGE, _LEAST_NUDGE, _FAR_NUDGE = 0.05, 0.1, 5  # of a variable's usual size
_FAR_REACH, _FAR_COUNT = (30, 3000), 24
_MOST_LEFT, _MOST_JOINED = 12, 3  # points


def run_of(
    source: Any, tick_map: TickMap, ticks: int | None, samples: int, seed: int, progress: Progress
) -> Floats:
    """The present values along a run, as ``[trial, moment, value]``, to choose ``samples`` from.

    It is a trace's, or that of a scenario or network with its own inputs, noise and events.
    """
    most = min(_MOMENTS_FOR_A_SAMPLE * samples, _MOST_MOMENTS)
    if isinstance(source, Simulation):
        source = source.trace if source.trace.tick_range else source.network
    if isinstance(source, Trace):
        return _replayed(source, most, tick_map, progress)
    network = bare_network_of(source, seed)
    ticks = ticks or min(getattr(source, "ticks", None) or USUAL_TICKS, MOST_USUAL_TICKS)
    trials = network.initial.trials or min(getattr(source, "trials", 1), _MOST_TRIALS)
    require_time(network, trials, ticks, "Ask for fewer ticks.")
    stepper = Stepper(
        Setup.of(network, seed, trials),
        State.before_tick_zero(network, seed, trials),
        Selection(Record([]), network),
        EventQueue(getattr(source, "events", ()), network),
        EngineChoice(),
        Origin("", {}, {}),
    )
    stepper.expect(ticks)
    return _along(stepper, range(ticks), most, slice(_MOST_TRIALS), tick_map, progress)


def _replayed(trace: Trace, most: int, tick_map: TickMap, progress: Progress) -> Floats:
    """The states in a trace's ticks. They are replayed, since few records have all of a state."""
    ticks = require_ticks(trace, "fixed_points")
    if _layout(trace.network) != _layout(tick_map.network):
        raise InputError(
            "the trace is of another network",
            remedy="Pass a trace of this network, or give the starts as numbers.",
            key="starts",
        )
    span = range(ticks[0], ticks[-1] + 1)
    stepper = replay.stepper_at(trace._recording, span.start, len(span))
    trials = slice(_MOST_TRIALS) if trace.trial is None else slice(trace.trial, trace.trial + 1)
    run = _along(stepper, span, most, trials, tick_map, progress)
    replay.refuse(replay.first_disagreement(trace._recording, stepper.recording()))
    return run


def _layout(network: Network) -> list[Any]:
    """What decides where a state has its numbers."""
    with_state = [each for each in network.populations if each.model.state]
    hidden = [(tuple(each.model.state), each.nodes.tolist()) for each in with_state]
    sets = [(len(each), tuple(each.model.program.state)) for each in network.edges.sets]
    return [network.names, network.edges.depth, network.edges.carried, hidden, sets]


def _along(
    stepper: Stepper, span: range, most: int, trials: slice, tick_map: TickMap, progress: Progress
) -> Floats:
    def present_values() -> Floats:
        state = regrouped(stepper.engine.state(), tick_map.network)
        return tick_map.shortened.points_of(state)[trials, : tick_map.present]

    moments = [present_values()]
    # Each moment takes a copy of the whole state, with all that is under way.
    most = max(2, min(most, _MOST_VALUES // moments[0].size, _MOST_COPIED // tick_map.size))
    stride = -(-len(span) // most)
    with suppress(RunError):  # a run that overflows has been near unstable points too
        for stop in range(span.start + stride, span.stop + 1, stride):
            stepper.record_until(stop)
            moments.append(present_values())
            progress((stop - span.start) / len(span))
    return np.stack(moments, axis=1)


def starts_around(
    run: Floats, tick_map: TickMap, scale: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """A third each: states of the run, states beside those, and where random states settle."""
    visited = run.reshape(-1, tick_map.present)
    visited = visited[(np.abs(visited) <= scale).all(axis=1)]
    if len(visited) > _MOST_CANDIDATES:
        visited = rng.choice(visited, _MOST_CANDIDATES, replace=False)
    on_run = visited[_spread_out(visited / scale, 1 + count // 3)]
    nudges = scale * rng.uniform(-1, 1, (count - len(on_run), len(scale)))
    far, near = nudges[: count // 3], nudges[count // 3 :]
    reach = np.geomspace(1, _LEAST_NUDGE, len(near))[:, None]
    reach[: len(near) // 6] = _FAR_NUDGE  # a basin's rim may lie well beyond where the run goes
    beside = on_run[np.arange(len(near)) % len(on_run)] + reach * near
    beside[-1:] = 0  # many networks rest there, however unstable that is
    anywhere = _settled(tick_map, with_outputs(tick_map, run[0, 0] + far))
    return np.concatenate([on_run, with_outputs(tick_map, beside), anywhere])


def _spread_out(states: Floats, most: int) -> list[int]:
    """Each next state is the furthest from those before, since a run lingers in few places."""
    chosen, squares = [len(states) - 1], np.square(states).sum(axis=1)
    distances = np.full(len(states), np.inf)
    while len(chosen) < most:
        last = chosen[-1]
        distances = np.minimum(distances, squares + squares[last] - 2 * states @ states[last])
        if distances.max() < 1e-10 * states.shape[1]:
            break
        chosen.append(int(distances.argmax()))
    return chosen


def _settled(tick_map: TickMap, values: Floats) -> Floats:
    """The present values after a while, or the same if they run away."""
    if not len(values):
        return values
    network, most = tick_map.network, _SETTLING_TICKS_WITH_DT if tick_map.dt else _SETTLING_TICKS
    work = len(values) * (len(network.edges) + 10 * network.size)
    ticks = int(np.clip(_SETTLING_WORK / work, 50, most))
    at_once, done = ticks_at_once(network, len(values)), 0
    state, running = tick_map.state_of(tick_map.steady(values)), np.arange(len(values))
    for _ in range(_MOST_OVERFLOWS):
        batch = Batch(network, state, ticks - done)
        try:
            for first in range(done, ticks, at_once):
                batch.advance(min(at_once, ticks - first))
            break
        except RunError as error:  # the others go on without those trials
            running, done = np.delete(running, error.trials), done + error.tick
            if not len(running):
                return values
            points = np.delete(tick_map.points_of(batch.engine.state()), error.trials, axis=0)
            state = tick_map.state_of(points)
    else:
        return values
    after = values.copy()
    after[running] = tick_map.points_of(batch.engine.state())[:, : tick_map.present]
    has_run_away = np.abs(after).max(axis=1) > 1e3 * (1 + np.abs(values).max())
    return np.where(has_run_away[:, None], values, after)


def starts_beyond(
    points: Floats, tick_map: TickMap, scale: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Where states settle that leave some fixed points to either side, and those from far away.

    A switch's other stable state may lie far beyond all that a run has seen. Half of the far states
    are positive, since many models have no value elsewhere. Those that stay near where they start,
    as a phase does, are left out.
    """
    points = points[rng.permutation(len(points))[:_MOST_LEFT]]
    nudges = _LEAVING_NUDGE * np.minimum(scale, np.abs(points)) * rng.uniform(-1, 1, points.shape)
    far = scale * np.geomspace(*_FAR_REACH, _FAR_COUNT)[:, None]
    far *= rng.uniform(0, 1, far.shape) ** 3  # so that a few variables lead
    far[::2] *= rng.choice([-1, 1], far[::2].shape)
    sides = with_outputs(tick_map, np.concatenate([points + nudges, points - nudges]))
    after = _settled(tick_map, with_outputs(tick_map, far))
    distances, lengths = (np.abs(each / scale).max(axis=1) for each in (after - far, far))
    return _settled(tick_map, sides), after[distances > 0.5 * lengths]


def starts_towards(points: Floats, others: Floats) -> Floats:
    """States on the way from a few points to a few others, most of them near the first."""
    points, others = points[:_MOST_JOINED, None], others[None, :_MOST_JOINED]
    ways = [points + share * (others - points) for share in (0.003, 0.01, 0.03, 0.1, 0.2, 0.35)]
    return np.reshape(ways, (-1, points.shape[-1]))


def starts_between(
    points: Floats,
    tried: Floats,
    tick_map: TickMap,
    scale: Floats,
    most: int,
    rng: np.random.Generator,
) -> Floats:
    """The most promising middles between pairs of fixed points, where saddles tend to be.

    A middle is promising if a tick moves it little, for how far it is from the fixed points, from
    the starts that were ``tried``, and from the middles that are taken before it.
    """
    from scipy.spatial import distance

    pairs = np.transpose(np.triu_indices(len(points), 1))
    count = min(len(pairs), _MOST_CANDIDATES, max(most, _MOST_VALUES // 4 // tick_map.size))
    middles: Floats = points[rng.choice(pairs, count, replace=False)].mean(axis=1)
    after = tick_map.step(tick_map.steady(middles)).points[:, : tick_map.present]
    moves = np.nan_to_num(np.abs((after - middles) / scale).max(axis=1), nan=np.inf) + 1e-12
    scaled, chosen = middles / scale, list[int]()
    gaps = distance.cdist(scaled, np.concatenate([points, tried]) / scale).min(axis=1)
    while len(chosen) < most and (merits := np.where(gaps > 1e-6, gaps / moves, 0)).any():
        chosen.append(best := int(merits.argmax()))
        gaps = np.minimum(gaps, distance.cdist(scaled, scaled[[best]])[:, 0])
    return middles[chosen]


def given_starts(starts: Any, tick_map: TickMap, usual: Floats) -> Floats:
    """The user's starts as ``[start, value]``. What a mapping leaves out is as in ``usual``."""
    names = tick_map.names[: tick_map.present]
    if not isinstance(starts, Mapping):
        values = np.atleast_2d(_numbers(starts))
        if values.ndim > 2 or values.shape[1] not in (tick_map.present, tick_map.size):
            listed = ", ".join(names[:5]) + (" …" if len(names) > 5 else "")
            raise InputError(
                f"the starts have the shape {values.shape}, not (starts, {len(names):,})",
                remedy=f"Give a row for each start, with a column for each of {listed}. "
                "Or give a mapping from some of these names to values.",
                key="starts",
            )
        return values[:, : tick_map.present]
    columns = {str(name): _numbers(values).ravel() for name, values in starts.items()}
    count = max(map(len, columns.values()), default=1)
    values = np.tile(usual, (count, 1))
    for name, column in columns.items():
        if len(column) not in (1, count):
            raise InputError(
                f"{quoted(name)} has {len(column):,} values, but there are {count:,} starts",
                remedy="Give it one value for each start, or one for all.",
                key="starts",
            )
        values[:, _places_of(name, names)] = column[:, None]
    is_given = np.zeros(len(names), bool)
    for name in columns:
        is_given[_places_of(name, names)] = True
    return np.where(is_given, values, with_outputs(tick_map, values))


def _places_of(choice: str, names: tuple[str, ...]) -> list[int]:
    if choice in names:
        return [names.index(choice)]
    if places := [place for place, name in enumerate(names) if fnmatchcase(name, choice)]:
        return places
    cause = f"the state has no variable {quoted(choice)}"
    raise UnknownNameError(cause, remedy=did_you_mean(choice, names), key="starts")


def _numbers(given: Any) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.full(1, np.nan)
    if not values.size or not np.isfinite(values).all():
        cause = f"starts must be finite numbers, not {quoted(given)}"
        raise InputError(cause, remedy="Give at least one start.", key="starts")
    return values


def derived_outputs(tick_map: TickMap) -> np.ndarray:
    """Which present values are outputs that follow from their neuron's state."""
    is_derived = np.zeros(tick_map.present, bool)
    nodes, places = tick_map.of_nodes(OUTPUT)
    for population in tick_map.network.populations:
        if population.model.starts_its_output and population.model.state:
            is_derived[places[np.isin(nodes, free_members(population))]] = True
    for name in tick_map.linearised.of_nodes.keys() - {OUTPUT}:
        is_derived[tick_map.of_nodes(name)[1]] = False  # an output that is a state variable itself
    return is_derived


def with_outputs(tick_map: TickMap, values: Floats) -> Floats:
    """Present values ``[point, value]``, with the `derived_outputs` worked out anew."""
    state, network = tick_map.state_of(tick_map.steady(values)), tick_map.network
    outputs = state.history[:, -1, : network.size].copy()
    for population, rows in zip(network.populations, state.hidden, strict=True):
        model = population.model
        if model.starts_its_output and model.state:
            variables = dict(zip(model.state, rows.swapaxes(0, 1), strict=True))
            known = {**population.columns, **variables}
            outputs[:, population.nodes] = model.default_start(OUTPUT, known)
    nodes, places = tick_map.of_nodes(OUTPUT)
    is_derived, completed = derived_outputs(tick_map)[places], values.copy()
    completed[:, places[is_derived]] = outputs[:, nodes[is_derived]]
    return np.where(np.isfinite(completed), completed, values)
