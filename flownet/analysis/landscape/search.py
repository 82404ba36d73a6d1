"""Choosing the method of a search for attractors, and the knock-out screen."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from flownet.analysis import conditions
from flownet.analysis.finite import StateSpace, is_finite
from flownet.analysis.landscape import gates, sampling, sat, stability
from flownet.analysis.landscape.result import Attractors, Screen
from flownet.analysis.linearisation import is_differentiable
from flownet.errors import InputError, TooLargeError, did_you_mean, quoted
from flownet.limits import MOST_TICKS, MOST_TRIALS
from flownet.models.parameters import NUMBER, whole_number
from flownet.network import Network, seeds
from flownet.progress import Progress, no_progress

METHODS = ("auto", "exhaustive", "sat", "sampling")

# What `auto` takes on: bits of a state, by table and through the engine, and the solver's effort.
_EXHAUSTIVE_BITS, _EXHAUSTIVE_ENGINE_BITS = 28, 22
_SAT_BITS, _SAT_CONFLICTS = 400, 1_000_000


def attractors(
    network: Any,
    method: str = "auto",
    *,
    samples: int = 1000,
    ticks: int = 10_000,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Attractors:
    """The fixed points and cycles that a network settles in, under its clamps and constant inputs.

    A state is the outputs of the free neurons, with the signals under way on delayed edges.

    Parameters
    ----------
    method
        ``"exhaustive"`` visits up to 2³⁰ states and counts the basins. ``"sat"`` finds all
        attractors among far more, but no basins. ``"sampling"`` runs random starts, and is the one
        for continuous networks. ``"auto"`` takes the first of these that is quick enough.
    samples, ticks, seed
        For sampling: the number of starts, the most ticks for each, and what draws them.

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
    network = conditions.network_of(network, seed)
    samples = whole_number("samples", samples, 1, MOST_TRIALS)
    ticks = whole_number("ticks", ticks, 1, MOST_TICKS)
    seed = network.seed if seed is None else seeds.checked_seed(seed)
    conditions.refuse_generators(network)
    conditions.refuse_chance(network, "Its long run is a distribution: use stationary, or damage.")
    note = ""
    if method in ("exhaustive", "sat") or (method == "auto" and is_finite(network)):
        space = StateSpace(network, "Use the method sampling.")
        found = _search_finite(space, method, progress)
        if isinstance(found, Attractors):
            return found
        note = found
    return replace(_sample(network, samples, ticks, seed, progress), note=note)


def knockouts(
    network: Any,
    nodes: Any = None,
    value: float | None = None,
    *,
    progress: Progress = no_progress,
    **options: Any,
) -> Screen:
    """The `attractors` with each of the chosen neurons (default: all free ones) clamped in turn.

    ``value`` is the clamp. By default it is a neuron's lowest output, or 0 if it is continuous.
    ``options`` are those of `attractors`.
    """
    network = conditions.network_of(network, options.get("seed"))
    is_free = ~network.is_clamped & ~network.is_input
    chosen = (np.flatnonzero(is_free) if nodes is None else network.select(nodes)).tolist()
    given = None if value is None else NUMBER.one("value", value)

    def search(network: Network, done: int) -> Attractors:
        return attractors(
            network, progress=lambda share: progress((done + share) / (len(chosen) + 1)), **options
        )

    baseline, found, values = search(network, 0), {}, {}
    for done, node in enumerate(chosen, 1):
        number, place = network.locate(node)
        levels, name = network.populations[number].levels_of(node), network.names[node]
        is_continuous = levels is None or network.is_input[node]
        values[name] = given if given is not None else 0.0 if is_continuous else levels[0].item()
        clamped = network.with_parameters([(number, np.array([place]), {"clamp": values[name]})])
        found[name] = search(clamped, done)
    return Screen(baseline, found, values)


def _search_finite(space: StateSpace, method: str, progress: Progress) -> Attractors | str:
    """The result, or why ``auto`` must sample."""
    from flownet.analysis.landscape import exhaustive, shuffled

    is_random = space.network.update == "random"
    search_all = shuffled.search if is_random else exhaustive.search
    if method == "exhaustive":
        return search_all(space, progress)
    if method == "auto" and space.bits > _SAT_BITS and not is_random:
        return ""
    has_gates = gates.has_small_tables(space)
    most_bits = _EXHAUSTIVE_BITS if has_gates else _EXHAUSTIVE_ENGINE_BITS
    if method == "auto" and (shuffled.is_small(space) if is_random else space.bits <= most_bits):
        try:
            return search_all(space, progress)
        except TooLargeError as error:
            return error.cause
    if not has_gates:
        if method == "auto":
            return ""
        node = max(space.levels, key=space.rows)
        most = gates.MOST_ROWS.bit_length() - 1
        why = f"reads {len(space.readings(node))} outputs, and a SAT search takes {most}"
        raise conditions.unsuitable(
            space.network, node, why, "Use the method exhaustive or sampling."
        )
    found = sat.search(space, _SAT_CONFLICTS if method == "auto" else math.inf, progress)
    return found if found.complete or method == "sat" or is_random else found.note


def _sample(
    network: Network, samples: int, ticks: int, seed: int, progress: Progress
) -> Attractors:
    held, is_random = conditions.held_outputs(network), network.update == "random"
    found = sampling.search(network, held, samples, ticks, seed, progress)
    is_smooth = all(
        is_differentiable(p) or not len(conditions.free_members(network, p))
        for p in network.populations
    )
    if is_smooth and not is_random:
        return stability.with_stability(found, network, held)
    return replace(found, state_count=StateSpace(network, "").count if is_finite(network) else None)
