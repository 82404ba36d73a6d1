"""Lyapunov exponents: a run gives each tick's derivatives, and small changes follow them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from flownet.analysis.conditions import free_members, require_time
from flownet.analysis.jumps import refuse_jumps
from flownet.analysis.linearised import Linearised, LinearisedRun
from flownet.analysis.moment import Moment, moment_of
from flownet.analysis.tangent import first_columns, start_changes
from flownet.engine import work
from flownet.engine.batch import require_room, ticks_at_once
from flownet.engine.state import Setup
from flownet.errors import InputError
from flownet.limits import MOST_TICKS, require_memory
from flownet.models.parameters import Floats, whole_number
from flownet.models.time import Duration, tick_count
from flownet.network import seeds
from flownet.network.edges import Ints
from flownet.network.needs import Feature, refuse_unless
from flownet.progress import Progress, no_progress
from flownet.results import Result
from flownet.stepping.events import EventQueue

_NUDGE, _LARGEST_SHARE = 1e-3, 0.1
_BLOCKS = 20  # stretches of the run, whose scatter gives the standard error
_RENEWALS = 4  # times in the transient at which changes that have vanished are drawn anew
_SLOPES_AT_ONCE = 2**20
_THREADED_ANYWAY = 80_000  # edges, or their worth in nodes, from which an engine uses threads
_WORK_OF_A_TICK = 200  # in the same unit
_WORTH_A_THREAD = 10**8  # the same, times ticks

_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False, repr=False)
class Exponents(Result):
    """What `lyapunov` finds: the rates at which small changes grow, estimated along one run.

    Attributes
    ----------
    exponents : ndarray
        The exponents per tick, in natural logarithms, largest first.
    errors : ndarray
        Their standard errors, from the scatter among 20 stretches of the run.
    ticks, transient : int
        How many ticks were measured, and how many passed before.
    seed : int
        The seed that repeats the result.
    history_ticks : ndarray
        The tick at which each stretch ends.
    history : ndarray
        The estimates at those ticks, by stretch and exponent.
    at : int
        The tick at which the transient began.
    dt : Duration or None
        The time that a tick stands for.
    variables : int
        How many numbers the state has, and so how many exponents there are.

    Examples
    --------
    >>> from flownet import Network
    >>> doubling = Network.from_arrays(1, [0], [0], weight=2, model="linear")
    >>> lyapunov(doubling, ticks=100, transient=0).exponents.round(4)
    array([0.6931])
    """

    exponents: Floats
    errors: Floats
    ticks: int
    transient: int
    seed: int
    history_ticks: Ints
    history: Floats
    at: int
    dt: Duration | None
    variables: int
    is_exact = False

    @property
    def largest(self) -> float:
        """The largest exponent. Above 0, the network is chaotic."""
        return float(self.exponents[0])

    @property
    def per_time(self) -> Floats | None:
        """The exponents per unit of time, which is that of `dt`. Without a `dt` it is None."""
        return None if self.dt is None else self.exponents / self.dt.value

    @property
    def dimension(self) -> float | None:
        """The Kaplan–Yorke dimension of the attractor, or None if that takes more exponents.

        It is the number of exponents whose sum is 0, with a share of the last one. A sum that is
        within two standard errors of 0 is not taken for negative, so a cycle of a flow has 1.
        """
        sums = np.cumsum(self.exponents)
        is_negative = sums < -2 * np.sqrt(np.cumsum(self.errors**2))
        if not is_negative.any():
            return float(self.variables) if len(sums) >= self.variables else None
        whole = int(is_negative.argmax())
        left = max(0.0, sums[whole - 1]) if whole else 0.0
        return float(whole + left / abs(self.exponents[whole]))

    def lines(self) -> list[str]:
        begun = f"{self.transient:,}" + (f" from tick {self.at:,}" if self.at else "")
        lines = [f"Lyapunov exponents per tick, sampled over {self.ticks:,} ticks after {begun}"]
        for k, (value, error) in enumerate(zip(self.exponents, self.errors, strict=True), 1):
            lines.append(f"λ{k} = {value:.4g} ± {error:.2g}")
            if self.dt:
                dt, unit = self.dt.value, self.dt.unit or "unit of time"
                lines[-1] += f", which is {value / dt:.4g} ± {error / dt:.2g} per {unit}"
        if self.dimension is None:
            return [*lines, "The Kaplan–Yorke dimension takes a larger count of exponents."]
        return [*lines, f"Kaplan–Yorke dimension {self.dimension:.4g}"]


def lyapunov(
    network: Any,
    count: int = 1,
    *,
    ticks: int | str = 10_000,
    transient: int | str = 1000,
    at: int | str | None = None,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Exponents:
    """The rates at which small changes of the state grow or shrink, along one run.

    The state is all that a later tick reads: outputs, the signals under way on delayed edges, and
    the variables of neurons and edges. The changed run has the same inputs, noise and order of
    turns. The start is nudged by about 0.001, so that it cannot sit on an unstable fixed point. An
    exponent is −inf if changes vanish altogether, as they do in a feedforward network.

    Parameters
    ----------
    network : Network, networkx graph, Scenario, Trace or Simulation
        Its free neurons must be smooth. `damage` takes those that spike or are discrete.
    count : int
        How many exponents, from the largest down.
    ticks, transient : int or str
        How many ticks are measured, and how many pass before. With a ``dt``, they may be times.
    at : int or str, optional
        Start from the network and the state before this tick, and leave later events out. A
        scenario with events needs it. By default a trace or simulation goes on from its end.
    seed : int, optional
        Draws the run and the changes, and builds the network if a graph is given. By default it is
        the network's own.
    progress : callable, optional
        Is called now and then with the share of the work that is done.

    Returns
    -------
    Exponents
        The exponents, with their standard errors and the Kaplan–Yorke dimension.

    Raises
    ------
    InputError
        If a free neuron is not smooth, a scenario with events has no ``at``, or the work would take
        days.

    Examples
    --------
    >>> from flownet import Network
    >>> echo = Network.from_arrays(1, [0], [0], weight=0.25, delay=2, model="linear")
    >>> import math
    >>> round(math.exp(lyapunov(echo, ticks=200).largest), 6)
    0.5
    """
    moment = moment_of(network, at, seed)
    network, first = moment.network, moment.state.tick
    refuse_jumps(network)
    remedy = "Use another update, such as 'update: random', in which each neuron has a turn a tick."
    refuse_unless(network, set(Feature) - {Feature.SINGLE_TURNS}, remedy)
    linearised = Linearised(network)
    if not linearised.size:
        raise InputError("no neuron is free to change", remedy="Release a clamp.")
    variables, free = int(linearised.memory.sum()), sum(map(len, _free_nodes(moment)))
    count = whole_number("count", count, 1, max(variables, free * network.edges.depth))
    ticks = tick_count("ticks", ticks, network.dt, _BLOCKS, MOST_TICKS // 4)
    transient = tick_count("transient", transient, network.dt, 0, MOST_TICKS // 4)
    require_room(network, count)
    require_memory(32.0 * count * variables, f"{count:,} changes of the state", "Ask for fewer.")
    require_time(network, 1 + count, transient + ticks, "Ask for fewer ticks or exponents.")
    ends = first + transient + ticks * np.arange(_BLOCKS + 1) // _BLOCKS
    EventQueue((), network).require_data(Setup.of(network, moment.seed), int(ends[-1]) - 1)

    growths = np.full((_BLOCKS, count), -np.inf)
    if followed := min(count, variables):  # any other direction is forgotten within a tick
        growths[:, :followed] = _growths(linearised, moment, followed, ends.tolist(), progress)
    history = np.cumsum(growths, axis=0) / (ends[1:, None] - ends[0])
    order = np.argsort(-history[-1], kind="stable")
    rates = np.where(np.isfinite(history[-1]), growths, 0.0) / np.diff(ends)[:, None]
    errors = rates.std(axis=0, ddof=1) / math.sqrt(_BLOCKS)
    return Exponents(
        exponents=history[-1, order],
        errors=errors[order],
        ticks=ticks,
        transient=transient,
        seed=moment.seed,
        history_ticks=ends[1:],
        history=history[:, order],
        at=first,
        dt=network.dt,
        variables=variables,
    )


def _growths(
    linearised: Linearised, moment: Moment, count: int, ends: list[int], progress: Progress
) -> Floats:
    """The logarithm of each change's growth between one end and the next, ``[stretch, change]``."""
    first, begun, rng = moment.state.tick, ends[0], seeds.stream(moment.seed, "lyapunov")
    # Neurons that are saturated at first may respond later, so the transient has several tries.
    renewals = [first + (begun - first) * k // _RENEWALS for k in range(_RENEWALS)]
    run = _nudged_run(linearised, moment, ends[-1] - first, rng) if linearised.series else None
    changes = start_changes(linearised, count, range(first, ends[-1]), moment.seed)
    pieces = _slopes(linearised, run, count, [*renewals, *ends])
    each_tick = work.of_a_tick(moment.network) + _WORK_OF_A_TICK
    if count * each_tick < _THREADED_ANYWAY and each_tick * (ends[-1] - first) > _WORTH_A_THREAD:
        pieces = _one_ahead(pieces)
    growths = np.zeros((len(renewals) + _BLOCKS, count))
    for stretch, slopes in pieces:
        if changes.tick <= begun:
            changes.renew(rng)
        elif changes.have_vanished:
            growths[stretch:] = -np.inf
            break
        growths[stretch] += changes.follow(slopes)
        progress((changes.tick - first) / (ends[-1] - first))
    return growths[len(renewals) :]


def _slopes(
    linearised: Linearised, run: LinearisedRun | None, count: int, ends: list[int]
) -> Iterator[tuple[int, Floats]]:
    """The derivatives that vary, as ``[tick, column]``, in pieces with the number of their stretch.

    If none varies there is no run, which in a linear network might overflow.
    """
    columns = int(first_columns(linearised)[-1])
    room = ticks_at_once(linearised.network, count, count * _SLOPES_AT_ONCE)
    room = max(1, min(room, _SLOPES_AT_ONCE // max(1, columns)))
    for stretch, (begin, end) in enumerate(pairwise(ends)):
        for tick in range(begin, end, room):
            ticks = min(room, end - tick)
            yield stretch, run.table(ticks)[0] if run else np.zeros((ticks, 0))


def _free_nodes(moment: Moment) -> list[Ints]:
    return [free_members(population) for population in moment.network.populations]


def _nudged_run(
    linearised: Linearised, moment: Moment, ticks: int, rng: np.random.Generator
) -> LinearisedRun:
    """The run from a start that is moved a little, since it may be an unstable fixed point.

    What edges carry is moved. So is a neuron's own state if it would otherwise stand still, but
    not in general, because it may hold a counter.
    """
    network, start, free = moment.network, moment.state, _free_nodes(moment)
    is_free = np.isin(np.arange(network.size), np.concatenate(free))
    nudges = _nudge_for(start.history) * rng.standard_normal(start.history.shape)
    nudges = np.where(start.history == 0, np.abs(nudges), nudges)  # x ** 2.5 has no value below
    start = replace(
        start, history=start.history + nudges * np.tile(is_free, len(network.edges.carried))
    )
    run = LinearisedRun(linearised, start, ticks, moment.seed)
    if any(rows.size for rows in start.hidden):
        run.advance(1)
        hidden = []
        for population, rows, later in zip(
            network.populations, start.hidden, run.state().hidden, strict=True
        ):
            is_still = (rows == later).all(axis=1, keepdims=True) & is_free[population.nodes]
            hidden.append(rows + _nudge_for(rows) * rng.random(rows.shape) * is_still)
        run.load(replace(start, hidden=tuple(hidden)))
    return run


def _nudge_for(values: Floats) -> Floats:
    """Less for a small value, such as a concentration, which must stay within its range."""
    return np.where(values == 0, _NUDGE, np.minimum(_NUDGE, _LARGEST_SHARE * np.abs(values)))


def _one_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Work the next item out in another thread while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
