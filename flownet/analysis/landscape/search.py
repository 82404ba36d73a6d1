"""Choosing the method of a search for attractors."""

from __future__ import annotations

import math
from collections.abc import Sized
from dataclasses import replace
from functools import cache, partial
from typing import Any

from flownet.analysis.conditions import bare_network_of, held_outputs, network_for, require_time
from flownet.analysis.equilibria.tick_map import FEATURES
from flownet.analysis.finite import StateSpace, is_finite
from flownet.analysis.holding import continuously_drawn, start_count, widened_levels
from flownet.analysis.landscape import asynchronous, gates, sampling, sat, stability, symbolic
from flownet.analysis.landscape.attractor import Attractor
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.symbolic.diagrams import has_libraries
from flownet.analysis.symbolic.effort import Effort
from flownet.errors import InputError, TooLargeError, did_you_mean, quoted
from flownet.limits import MOST_TICKS
from flownet.models.parameters import whole_number
from flownet.models.time import tick_count
from flownet.network import Network, seeds
from flownet.network.needs import Feature, unsuitable
from flownet.network.schedule import DRAWN_UPDATES
from flownet.progress import Progress, no_progress
from flownet.wording import counted

METHODS = ("auto", "exhaustive", "sat", "symbolic", "sampling")

_HONOURED = {Feature.STATE, Feature.WIDE_RULES, Feature.SINGLE_TURNS}
_REMEDIES = dict.fromkeys(
    [Feature.CHANCE, Feature.NOISE], "Its long run is a distribution: use stationary, or damage."
)

# What `auto` takes on: bits of a state, by table and through the engine, and the solver's effort.
_EXHAUSTIVE_BITS, _EXHAUSTIVE_ENGINE_BITS = 28, 22
_SAT_BITS, _SAT_CONFLICTS = 400, 1_000_000


def attractors(
    network: Any,
    method: str = "auto",
    *,
    samples: int = 1000,
    ticks: int | str = 10_000,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Attractors:
    """The fixed points and cycles that a network settles in, under its clamps and constant inputs.

    A state is the outputs of the free neurons, with the signals under way on delayed edges.

    Parameters
    ----------
    network : Network, networkx graph or Scenario
        It must have no noise, no stochastic neurons and no inputs that change.
    method : str
        ``"exhaustive"`` visits up to 2³⁰ states and counts the basins. ``"sat"`` finds all
        attractors among far more, but no basins. ``"sampling"`` runs random starts, and is the one
        for continuous networks. ``"auto"`` takes the first of these that is quick enough.
        Under ``update: asynchronous``, ``"symbolic"`` takes the place of ``"sat"``. It needs the
        extra ``boolean``, and under other updates it finds or counts the fixed points.
    samples, ticks : int
        The number of random starts, and the most ticks for each. They apply to sampling, and to
        the runs that are followed where a neuron with ``tie: hold`` can keep its initial output.
    seed : int, optional
        Draws the samples, and builds the network if a graph is given. By default it is the
        network's own.
    progress : callable, optional
        Is called now and then with the share of the work that is done.

    Returns
    -------
    Attractors
        The attractors that were found, and whether there can be others.

    Raises
    ------
    InputError
        If the network is not of that kind, the scenario has events, or the chosen method cannot
        take the network.

    Examples
    --------
    >>> attractors(Network.from_arrays(2, [0, 1], [1, 0], model="step", threshold=1))
    3 attractors, exact, by exhaustive search of 4 states
    2-cycle, basin 2 (50.0%); on: 1
    fixed point, basin 1 (25.0%); on: none
    fixed point, basin 1 (25.0%); on: 0, 1
    """
    if method not in METHODS:
        remedy = did_you_mean(str(method), METHODS)
        raise InputError(f"there is no method {quoted(method)}", remedy=remedy, key="method")
    network = searchable(network, seed)
    samples = whole_number("samples", samples, 1, MOST_TICKS)
    if samples > sampling.MOST_SAMPLES:
        raise TooLargeError(
            f"{samples:,} samples are more than the limit of {sampling.MOST_SAMPLES:,}",
            remedy="Ask for fewer: a million tell each share to within 0.1%.",
            key="samples",
        )
    ticks = tick_count("ticks", ticks, network.dt, 1)
    seed = network.seed if seed is None else seeds.checked_seed(seed)
    found, why_sampled = None, ""
    is_asynchronous = network.update == "asynchronous"
    if method == "symbolic":
        search = asynchronous.search_symbolically if is_asynchronous else symbolic.fixed_points
        found = search(network, Effort.unlimited(progress))
    elif method == "auto" and is_asynchronous:
        found, why_sampled = asynchronous.search_if_quick(network, progress)
    elif method == "auto" and is_finite(network):
        found, why_sampled = _search_if_quick(StateSpace(network, ""), progress)
    elif method in ("exhaustive", "sat"):
        space = StateSpace(network, "Use the method sampling.")
        found = _search_by_sat(space, progress) if method == "sat" else _visit_all(space, progress)
    if found is None:
        found = _sample(network, samples, ticks, seed, progress)
        found = replace(found, note="; ".join(filter(None, [why_sampled, found.note])))
    if network.update in DRAWN_UPDATES:
        return _with_scope_of_random_turns(found, network)
    return _with_held_initials(found, network, samples, ticks)


def searchable(source: Any, seed: int | None) -> Network:
    """The network. A smooth one may also have ports, and edges with a model but without state."""
    source = source if hasattr(source, "network") else bare_network_of(source, seed)
    network = bare_network_of(source)
    has_edge_state = any(edge_set.model.program.state for edge_set in network.edges.sets)
    is_smooth = not has_edge_state and stability.is_smooth(network)
    return network_for(source, _HONOURED | FEATURES if is_smooth else _HONOURED, _REMEDIES)


def _search_if_quick(space: StateSpace, progress: Progress) -> tuple[Attractors | None, str]:
    """The result of the first exact method that is quick enough; or None, and why one gave up."""
    from flownet.analysis.landscape import random_turns

    is_random = space.network.update == "random"
    if space.bits > _SAT_BITS and not is_random:
        return None, ""
    has_gates = not gates.too_wide(space)
    most_bits = _EXHAUSTIVE_BITS if has_gates else _EXHAUSTIVE_ENGINE_BITS
    is_small = random_turns.is_small(space) if is_random else space.bits <= most_bits
    crowd = cache(partial(_crowd_of_fixed_points, space.network, progress))
    if is_small:
        try:
            return _visit_all(space, progress), ""
        except TooLargeError as error:
            return crowd(), error.cause
    if not has_gates:
        return None, ""
    found = sat.search(space, _SAT_CONFLICTS, progress, crowd)
    if found.has_all_fixed_points:
        return found, ""
    return crowd() or (found if is_random else None), found.note


def _crowd_of_fixed_points(network: Network, progress: Progress) -> Attractors | None:
    """The fixed points, if they are too many to list and can be counted."""
    if not has_libraries():
        return None
    try:
        found = symbolic.fixed_points(network, Effort(progress))
    except TooLargeError:
        return None
    return found if found.unlisted else None


def _visit_all(space: StateSpace, progress: Progress) -> Attractors:
    from flownet.analysis.landscape import exhaustive, random_turns, single_turns  # and Numba

    searches = {"random": random_turns.search, "asynchronous": single_turns.search}
    return searches.get(space.network.update, exhaustive.search)(space, progress)


def _search_by_sat(space: StateSpace, progress: Progress) -> Attractors:
    if wide := gates.too_wide(space):
        node = max(wide, key=space.rows)
        most = gates.MOST_ROWS.bit_length() - 1
        why = f"reads {len(space.readings(node))} outputs, and a SAT search takes {most}"
        raise unsuitable(space.network, node, why, "Use the method exhaustive or sampling.")
    return sat.search(space, math.inf, progress)


def _sample(
    network: Network, samples: int, ticks: int, seed: int, progress: Progress
) -> Attractors:
    held = held_outputs(network)
    is_smooth = network.update != "asynchronous" and stability.is_smooth(network)
    sides = stability.sides_of(network) if is_smooth else None
    unit = sides.unit if sides else 1.0
    found, arrivals = sampling.search(network, held, samples, ticks, seed, progress, unit)
    if sides:
        return stability.with_stability(found, sides, arrivals)
    return replace(found, state_count=StateSpace(network, "").count if is_finite(network) else None)


def _with_scope_of_random_turns(found: Attractors, network: Network) -> Attractors:
    """Say what was searched for. The initials that neurons can hold were among the states."""
    holders, scope = widened_levels(network, held_outputs(network)), list(found.scope)
    is_asynchronous = network.update == "asynchronous"
    if found.method != "exhaustive" and not (found.method == "symbolic" and is_asynchronous):
        scope.append(f"under update: {network.update}, this method finds only fixed points")
    if found.unsettled and is_asynchronous:
        scope.append("only one neuron moves in each tick, so more ticks may settle more samples")
    if holders:
        scope.append(f"{_keeping(holders)}, so the states include it; with initial: 1 they do not")
    if continuously_drawn(network) & holders.keys():
        scope.append("a random initial has endlessly many values, of which one was searched")
        found = replace(found, complete=False, has_all_fixed_points=False, trap_space_count=None)
    return replace(found, scope=scope)


def _with_held_initials(
    found: Attractors, network: Network, samples: int, ticks: int
) -> Attractors:
    """Add the attractors in which a neuron keeps its initial, by following the network's runs."""
    holders = widened_levels(network, held_outputs(network))
    if not holders:
        return found
    is_drawn = bool(network.initial.drawn)
    trials = network.initial.trials or (samples if is_drawn else 1)
    require_time(network, trials, ticks, "Ask for fewer ticks.")
    cycles, starts, has_settled = sampling.own_cycles(network, trials, ticks)
    basin = 0 if found.method == "exhaustive" else None
    share = 0.0 if found.has_shares else None
    kept = [
        Attractor(len(cycle), cycle, basin, share, names=network.names)
        for cycle in cycles
        if not all(_is_level(network, node, cycle[0, node]) for node in holders)
    ]
    has_all_starts = not is_drawn or starts >= start_count(network)
    keeping, scope = _keeping(holders), []
    if kept:
        scope.append(f"{keeping}, so the list ends with where the network's own run stays")
    if not has_settled:
        scope.append(f"{keeping}, and the network's own run had not come round in {ticks:,} ticks")
    if not has_all_starts:
        followed = counted(trials, "trial")
        scope.append(f"{keeping}, and {followed} did not meet every random start")
    if not (has_settled and has_all_starts):
        found = replace(found, complete=False, has_all_fixed_points=False)
    return replace(found, attractors=[*found.attractors, *kept], scope=scope)


def _keeping(holders: Sized) -> str:
    return f"{counted(len(holders), 'neuron')} with tie: hold can keep the initial output"


def _is_level(network: Network, node: int, output: float) -> bool:
    levels = network.population_of(node)[0].levels_of(node)
    return levels is not None and output in levels
