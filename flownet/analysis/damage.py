"""Chaos in discrete networks: how a few flipped outputs spread between twin runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from flownet.analysis.batch import Batch, require_room, state_of, ticks_at_once
from flownet.analysis.conditions import (
    Progress,
    free_members,
    network_of,
    no_progress,
    refuse_generators,
    unsuitable,
)
from flownet.analysis.results import Result
from flownet.engine.state import Controls, Setup, State
from flownet.errors import InputError
from flownet.limits import MOST_TICKS, MOST_TRIALS, require_memory
from flownet.models.parameters import Floats, whole_number
from flownet.network import Network, seeds
from flownet.network.nodes import Population
from flownet.simulation.agenda import Agenda


@dataclass(frozen=True, eq=False, repr=False)
class Damage(Result):
    """The share of the free neurons that differ between twin runs. It is sampled.

    Attributes
    ----------
    distance, errors
        The mean over the pairs and its standard error: just after the flip, then after each tick.
    healed
        The share of the pairs in which no output differs at the end.
    """

    distance: Floats
    errors: Floats
    healed: float
    pairs: int
    seed: int
    is_exact = False

    def lines(self) -> list[str]:
        return [
            f"Damage spreading, sampled in {self.pairs:,} pairs of runs",
            f"differing neurons: {self.distance[0]:.2%} at the start, "
            f"{self.distance[-1]:.2%} ± {self.errors[-1]:.2%} "
            f"after {len(self.distance) - 1:,} ticks",
            f"healed: {self.healed:.0%} of the pairs",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Derrida(Result):
    """The distance of two random states after a tick, by their distance before. It is sampled.

    Attributes
    ----------
    before, after, errors
        Shares of the free neurons that differ, and the standard errors of ``after``.
    slope, slope_error
        How many neurons one flip changes. Below 1 the network is ordered, and above 1 chaotic.
    """

    before: Floats
    after: Floats
    errors: Floats
    pairs: int
    seed: int
    is_exact = False

    @property
    def slope(self) -> float:
        return float(self.after[0] / self.before[0])

    @property
    def slope_error(self) -> float:
        return float(self.errors[0] / self.before[0])

    def lines(self) -> list[str]:
        is_clear = abs(self.slope - 1) > 2 * self.slope_error
        regime = ("chaotic" if self.slope > 1 else "ordered") if is_clear else "near critical"
        return [
            f"Derrida curve, sampled in {self.pairs:,} pairs of states at each distance",
            f"one flip changes {self.slope:.3g} ± {self.slope_error:.2g} neurons: {regime}",
        ]


def damage(
    network: Any,
    flips: int = 1,
    *,
    ticks: int = 100,
    transient: int = 0,
    pairs: int = 200,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Damage:
    """Run pairs from random states, with some outputs flipped in one twin of each.

    Twins share their inputs, noise and order of turns, so only the flips part them. The flips come
    after ``transient`` ticks.

    >>> ring = Network.from_arrays(4, range(4), [1, 2, 3, 0], model="sign")
    >>> damage(ring, ticks=3).distance
    array([0.25, 0.25, 0.25, 0.25])
    """
    ticks = whole_number("ticks", ticks, 1, MOST_TICKS // 2)
    transient = whole_number("transient", transient, 0, MOST_TICKS // 2)
    require_memory(16.0 * ticks, f"the damage at {ticks:,} ticks", "Ask for fewer.")
    twins = _Twins(network, pairs, seed, transient + ticks)
    flips = whole_number("flips", flips, 1, len(twins.free))
    twins.start(transient, flips)
    means, errors = [np.array([flips / len(twins.free)])], [np.zeros(1)]
    for distances in twins.distances(ticks):
        means.append(distances.mean(axis=0))
        errors.append(_standard_error(distances))
        progress(sum(map(len, means[1:])) / ticks)
    healed = float((distances[:, -1] == 0).mean())
    return Damage(np.concatenate(means), np.concatenate(errors), healed, len(distances), twins.seed)


def derrida(
    network: Any,
    *,
    points: int = 20,
    pairs: int = 1000,
    seed: int | None = None,
    progress: Progress = no_progress,
) -> Derrida:
    """The Derrida curve at up to ``points`` distances, from one flip to all."""
    points = whole_number("points", points, 1, 10_000)
    twins = _Twins(network, pairs, seed, points)
    counts = np.unique(np.linspace(1, len(twins.free), points).round().astype(int))
    after = []
    for flips in counts.tolist():
        twins.start(0, flips)
        after.append(next(twins.distances(1))[:, 0])
        progress(len(after) / len(counts))
    distances = np.transpose(after)
    before = counts / len(twins.free)
    return Derrida(
        before, distances.mean(axis=0), _standard_error(distances), len(distances), twins.seed
    )


def _standard_error(samples: Floats) -> Floats:
    errors: Floats = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    return errors


class _Twins:
    """Two batches with the same seed, so that trial k of each has the same draws."""

    def __init__(self, source: Any, pairs: int, seed: int | None, ticks: int) -> None:
        self._network = network = network_of(source, seed)
        self.seed = network.seed if seed is None else seeds.checked_seed(seed)
        self._pairs, self._rng = (
            whole_number("pairs", pairs, 2, MOST_TRIALS),
            seeds.stream(self.seed, "damage"),
        )
        refuse_generators(network)
        require_room(network, 2 * self._pairs)
        Agenda((), network).require_data(
            Setup(network, self.seed, 1, Controls.of(network)), ticks - 1
        )
        self._groups = [group for p in network.populations for group in _by_levels(network, p)]
        if not self._groups:
            raise InputError("no neuron is free to change", remedy="Release a clamp.")
        self.free = np.sort(np.concatenate([nodes for nodes, _ in self._groups]))
        self._batches = [Batch(network, self._random_state(), ticks, self.seed) for _ in range(2)]

    def start(self, transient: int, flips: int) -> None:
        """Put the first batch in new random states, and the second that many flips away."""
        first, second = self._batches
        first.engine.load(self._random_state())
        step = ticks_at_once(self._network, self._pairs)
        for done in range(0, transient, step):
            first.advance(min(step, transient - done))
        state = first.engine.state()
        history = state.history.copy()
        is_flipped = np.zeros(history[:, -1].shape, bool)
        chosen = np.tile(np.arange(len(self.free)) < flips, (self._pairs, 1))
        is_flipped[:, self.free] = self._rng.permuted(chosen, axis=1)
        for nodes, levels in self._groups:
            now = history[:, -1, nodes]
            shift = self._rng.integers(1, len(levels), now.shape) * is_flipped[:, nodes]
            history[:, -1, nodes] = levels[(levels.searchsorted(now) + shift) % len(levels)]
        second.engine.load(State(state.tick, history, state.hidden))

    def distances(self, ticks: int) -> Iterator[Floats]:
        """The share that differs, as ``[pair, tick]``, for consecutive stretches of ticks."""
        step = ticks_at_once(self._network, self._pairs)
        for done in range(0, ticks, step):
            count, recorded = min(step, ticks - done), [("output", self.free)]
            [one], [other] = (batch.advance(count, recorded) for batch in self._batches)
            yield (one != other).mean(axis=2)

    def _random_state(self) -> State:
        history = np.repeat(
            State.before_tick_zero(self._network, self.seed, 1).history, self._pairs, axis=0
        )
        for nodes, levels in self._groups:
            history[..., nodes] = self._rng.choice(levels, history[..., nodes].shape)
        return state_of(self._network, history)


def _by_levels(network: Network, population: Population) -> list[tuple[Any, Floats]]:
    """A population's free neurons, grouped by the outputs that they can have."""
    groups: dict[tuple[float, ...], list[int]] = {}
    for node in free_members(network, population).tolist():
        if (levels := population.levels_of(node)) is None or len(levels) < 2:
            raise unsuitable(network, node, "has no other output to flip to", "Use lyapunov.")
        groups.setdefault(tuple(levels.tolist()), []).append(node)
    return [(np.array(nodes), np.array(levels)) for levels, nodes in groups.items()]
