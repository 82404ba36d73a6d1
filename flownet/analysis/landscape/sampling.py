"""Attractors by running many random starts until each comes round, exactly or within rounding."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.analysis.conditions import free_members, require_time
from flownet.analysis.holding import widened_levels
from flownet.analysis.landscape.attractor import Attractor, from_lowest, in_order
from flownet.analysis.landscape.result import Attractors
from flownet.engine.batch import Batch, require_room, ticks_at_once
from flownet.engine.state import State
from flownet.errors import RunError
from flownet.models.parameters import Floats
from flownet.network import Network, seeds
from flownet.network.edges import Ints
from flownet.network.needs import unsuitable
from flownet.network.schedule import DRAWN_UPDATES
from flownet.network.variants import with_update
from flownet.progress import Progress, no_progress, share_between

MOST_SAMPLES = 10_000_000  # which tell a share to within 0.03%

_RETURNED = 1e-10  # a state has come round if it is this near, in parts of its size
_ALIKE = 1e-6  # and cycles this near are one
_VALUES_AT_ONCE = 2**21
_FIRST_ROUND = 16  # ticks
_HUGE = 1e30
_RANGES = {"logistic": (0, 1), "piecewise": (0, 1), "relu": (0, 1)}


class Arrival(NamedTuple):
    """The state of a sample that has come round, and after how many ticks it did."""

    state: State
    ticks: int


def random_history(
    network: Network,
    held: Floats,
    rng: np.random.Generator,
    count: int,
    widened: Mapping[int, Floats],
) -> Floats:
    """Past outputs drawn evenly from each neuron's levels or range, or else from −1 … 1.

    ``widened`` has the levels of the neurons that can hold their initial.
    """
    history = np.empty((count, network.edges.depth, network.size))
    history[:] = held
    for population in network.populations:
        nodes = free_members(population)
        if population.model.levels is None:
            low, high = _RANGES.get(population.model.name, (-1, 1))
            history[..., nodes] = rng.uniform(low, high, history[..., nodes].shape)
            continue
        for node in nodes.tolist():
            levels = widened.get(node, population.levels_of(node))
            assert levels is not None
            history[..., node] = rng.choice(levels, history.shape[:2])
    return history


def search(
    network: Network,
    held: Floats,
    samples: int,
    ticks: int,
    seed: int,
    progress: Progress,
    unit: float,
) -> tuple[Attractors, list[Arrival]]:
    """The attractors that so many random starts reach within ``ticks`` ticks, each with a state.

    ``unit`` is the usual size of the smallest variable, or 1. Values far below it are as good as 0.
    """
    _require_drawn_state(network)
    rng, counts = seeds.stream(seed, "attractors"), _CycleCounts(unit)
    at_once = _trials_at_once(network, samples)
    require_time(network, samples, ticks, "Ask for fewer samples or ticks.")
    widened = widened_levels(network, held) if network.update in DRAWN_UPDATES else {}
    for done in range(0, samples, at_once):
        count = min(at_once, samples - done)
        start = State.before_tick_zero(network, network.seed, count)
        history = start.history.copy()
        history[..., : network.size] = random_history(network, held, rng, count, widened)
        start = replace(start, history=history)
        stage = share_between(progress, done / samples, (done + count) / samples)
        _settle(network, start, ticks, counts, stage)
    found = [
        Attractor(
            len(cycle), cycle, None, hits / samples, _wilson(hits, samples), names=network.names
        )
        for cycle, hits in zip(counts.cycles, counts.hits, strict=True)
    ]
    order = in_order(found)
    result = Attractors(
        [found[k] for k in order],
        network.names,
        "sampling",
        complete=False,
        samples=samples,
        ticks=ticks,
        unsettled=samples - sum(counts.hits) - counts.diverged,
        diverged=counts.diverged,
        seed=seed,
    )
    return result, [counts.arrivals[k] for k in order]


def _require_drawn_state(network: Network) -> None:
    """Where an output only follows from the state, random outputs are no random starts."""
    drawn = [nodes for start in network.initial_state.values() for nodes, _ in start.drawn]
    for population in network.populations:
        model = population.model
        fixed = np.setdiff1d(free_members(population), np.concatenate([np.empty(0, int), *drawn]))
        if model.starts_its_output and model.state and len(fixed):
            why = "starts from one state, so all samples would be alike"
            first = next(iter(model.state))
            remedy = f"Give it a range of starts, as in '{first}: {{uniform: [-1, 1]}}'."
            remedy += " If its model is smooth, fixed-points works without one."
            raise unsuitable(network, fixed.item(0), why, remedy)


def own_cycles(network: Network, trials: int, ticks: int) -> tuple[list[Floats], int, bool]:
    """Follow the first trials of a run from the network's own initial outputs.

    Returns the cycles that they reach, how many different starts they had, and whether all of them
    reached a cycle.
    """
    require_room(network, trials)
    state, counts = State.before_tick_zero(network, network.seed, trials), _CycleCounts(unit=1.0)
    starts = np.hstack([values.reshape(trials, -1) for values in state.arrays])
    distinct = np.sort(np.unique(starts, axis=0, return_index=True)[1])
    at_once = _trials_at_once(network, len(distinct))
    for done in range(0, len(distinct), at_once):
        _settle(network, _some(state, distinct[done : done + at_once]), ticks, counts, no_progress)
    return counts.cycles, len(distinct), sum(counts.hits) == len(distinct)


def _trials_at_once(network: Network, trials: int) -> int:
    values = State.size_for(network, 1) + (_FIRST_ROUND - 1) * network.size
    at_once = max(1, min(trials, _VALUES_AT_ONCE // values))
    require_room(network, at_once)
    return at_once


def are_alike(a: Floats, b: Floats, unit: float) -> bool:
    """Whether two arrays of outputs differ only by what is left of a transient."""
    return bool(_is_near(a, b, _ALIKE, unit).all())


def _is_near(a: Floats, b: Floats, tolerance: float, unit: float) -> NDArray[np.bool_]:
    is_near: NDArray[np.bool_] = np.abs(a - b) <= tolerance * (unit + np.abs(a))
    return is_near


class _CycleCounts:
    """The distinct cycles, and how many samples have ended in each."""

    def __init__(self, unit: float) -> None:
        self.unit = unit
        self.cycles: list[Floats] = []
        self.hits: list[int] = []
        self.arrivals: list[Arrival] = []
        self.diverged = 0
        self._places: dict[tuple[int, int], list[int]] = {}

    def add(self, cycle: Floats, state: State, trial: int) -> None:
        period = returned = len(cycle)
        unit = self.unit
        # A transient that dies away in oscillations comes round before it comes to rest.
        divisors = (p for p in range(1, period + 1) if period % p == 0)
        period = next(p for p in divisors if are_alike(cycle, np.roll(cycle, p, axis=0), unit))
        cycle = cycle[:period]
        # Alike cycles have nearly the same weighted mean, so only a few need comparing.
        weights = np.sqrt(np.arange(2.0, cycle.shape[1] + 2))
        mark = round(np.arcsinh(cycle / unit).mean(axis=0) @ weights / weights.sum() / (4 * _ALIKE))
        for near in (mark, mark - 1, mark + 1):
            for place in self._places.get((period, near), ()):
                known = self.cycles[place]
                turns = np.flatnonzero(_is_near(cycle, known[0], _ALIKE, unit).all(axis=1))
                if any(are_alike(known, np.roll(cycle, -turn, axis=0), unit) for turn in turns):
                    self.hits[place] += 1
                    return
        self._places.setdefault((period, mark), []).append(len(self.cycles))
        self.cycles.append(from_lowest(np.where(np.abs(cycle) < 10 * _RETURNED * unit, 0.0, cycle)))
        self.hits.append(1)
        self.arrivals.append(Arrival(_some(state, np.array([trial])), returned))


def _settle(
    network: Network, state: State, ticks: int, counts: _CycleCounts, progress: Progress
) -> None:
    """Brent's method: in rounds that double in length, watch for the state at the round's start."""
    length = max(_FIRST_ROUND, network.edges.depth) // 2
    while len(state.history) and state.tick < ticks:
        length = min(2 * length, ticks - state.tick)
        try:
            batch = Batch(network, state, length)
            periods: Ints = np.zeros(batch.trials, np.int64)
            watch = {"asynchronous": _resting, "random": _unmoved}.get(network.update, _periods)
            for periods in watch(network, batch, state, length, counts.unit):
                progress(batch.engine.tick / ticks)
                if periods.all():
                    break
            state = batch.engine.state()
            settled = _some(state, periods > 0)
            for trial, cycle in enumerate(_cycles(network, settled, periods[periods > 0])):
                counts.add(cycle, settled, trial)
            state = _some(state, periods == 0)
        except RunError as error:
            state = batch.engine.state()
            is_lost = np.abs(state.history).max(axis=(1, 2)) > _HUGE
            is_lost[error.trial] = True
            counts.diverged += int(is_lost.sum())
            state = _some(state, ~is_lost)


def _stretches(network: Network, batch: Batch, ticks: int) -> Iterator[list[Floats]]:
    """Run, and give each stretch's outputs and then its state variables, as `_starts` has them."""
    hidden = [(name, p.nodes) for p in network.populations for name in p.model.state]
    step = max(2 * network.edges.depth, ticks_at_once(network, batch.trials))
    for done in range(0, ticks, step):
        yield batch.advance(min(step, ticks - done), [("output", np.arange(network.size)), *hidden])


def _starts(network: Network, start: State) -> list[Floats]:
    """The past outputs and then each state variable, all as ``[trial, tick, node]``."""
    hidden = [values[:, None, k] for values in start.hidden for k in range(values.shape[1])]
    return [start.history[..., : network.size], *hidden]


def _periods(
    network: Network, batch: Batch, start: State, ticks: int, unit: float
) -> Iterator[Ints]:
    """After each stretch of ticks, when each trial was first back at its start, or else 0."""
    starts, periods, done = _starts(network, start), np.zeros(batch.trials, np.int64), 0
    before, last_row = starts[0], starts[0][:, -1:]
    for outputs, *variables in _stretches(network, batch, ticks):
        is_back = np.repeat(periods[:, None] == 0, outputs.shape[1], axis=1)
        # The last row alone is quickly compared, and seldom leaves anything to compare.
        while _rule_out(is_back, outputs, last_row, unit):
            pass
        if is_back.any():
            earlier = before[:, before.shape[1] - network.edges.depth + 1 :]
            records = [np.concatenate([earlier, outputs], axis=1), *variables]
            pairs = [(outputs, last_row), *zip(records, starts, strict=True)]
            while any(_rule_out(is_back, values, first, unit) for values, first in pairs):
                pass
            periods = np.where(is_back.any(axis=1), done + 1 + is_back.argmax(axis=1), periods)
        before, done = outputs, done + outputs.shape[1]
        yield periods


def _unmoved(
    network: Network, batch: Batch, start: State, ticks: int, unit: float
) -> Iterator[Ints]:
    """The same under ``random``, where a return is chance unless nothing has moved at all."""
    starts, has_moved = _starts(network, start), np.zeros(batch.trials, bool)
    for records in itertools.chain([starts], _stretches(network, batch, ticks)):
        for values, first in zip(records, starts, strict=True):
            has_moved |= ~_is_near(first[:, :1], values, _RETURNED, unit).all(axis=(1, 2))
        yield np.zeros(batch.trials, np.int64)
    yield np.where(has_moved, 0, 1)


def _rule_out(is_back: NDArray[np.bool_], values: Floats, start: Floats, unit: float) -> bool:
    """Test each trial's first tick at which ``values`` may repeat the rows of ``start``.

    If they do not, the one number that is furthest off is likely to rule out most other ticks too,
    at far less cost than whole states. Says whether any tick was ruled out.
    """
    trials = np.flatnonzero(is_back.any(axis=1))
    if not len(trials) or not start.size:
        return False
    rows = is_back[trials].argmax(axis=1)[:, None] + np.arange(start.shape[1])
    wanted = start[trials]
    excess = np.abs(wanted - values[trials[:, None], rows]) - _RETURNED * (unit + np.abs(wanted))
    excess = excess.reshape(len(trials), -1)
    is_off = ~(excess <= 0).all(axis=1)
    trials = trials[is_off, None]
    row, column = np.divmod(excess[is_off].argmax(axis=1)[:, None], start.shape[2])
    along = values[trials, row + np.arange(is_back.shape[1]), column]
    is_back[trials[:, 0]] &= _is_near(start[trials, row, column], along, _RETURNED, unit)
    return bool(is_off.any())


def _resting(
    network: Network, batch: Batch, start: State, ticks: int, unit: float
) -> Iterator[Ints]:
    """The same under ``asynchronous``, where only a fixed point can be told, and has the period 1.

    A neuron may have had no turn for long. So the test is that synchronous ticks change nothing.
    """
    step, depth = ticks_at_once(network, batch.trials, 2**62), network.edges.depth
    for done in range(0, ticks, step):
        yield np.zeros(batch.trials, np.int64)
        batch.advance(min(step, ticks - done))
    together, state = with_update(network, "synchronous"), batch.engine.state()
    *_, periods = _periods(together, Batch(together, state, depth), state, depth, unit)
    yield np.where(periods == 1, 1, 0)


def _cycles(network: Network, state: State, periods: Ints) -> Iterator[Floats]:
    """The outputs through one period of each trial."""
    longest = int(periods.max(initial=0))
    at_once = max(1, _VALUES_AT_ONCE // max(1, longest * network.size))
    for first in range(0, len(periods), at_once):
        part = slice(first, first + at_once)
        ticks = int(periods[part].max())
        batch = Batch(network, _some(state, part), ticks)
        [outputs] = batch.advance(ticks, [("output", np.arange(network.size))])
        yield from (rows[:period] for rows, period in zip(outputs, periods[part], strict=True))


def _some(state: State, trials: Ints | slice) -> State:
    hidden = tuple(values[trials] for values in state.hidden)
    return replace(state, history=state.history[trials], hidden=hidden)  # no edge has state here


def _wilson(hits: int, samples: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    z = 1.959963984540054
    middle = (hits + z * z / 2) / (samples + z * z)
    half = z * math.sqrt(hits * (samples - hits) / samples + z * z / 4) / (samples + z * z)
    return max(0.0, middle - half), min(1.0, middle + half)
