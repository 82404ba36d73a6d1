"""What a search for attractors finds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from flownet.errors import InputError
from flownet.models.parameters import Floats
from flownet.network.edges import Ints
from flownet.results import Result
from flownet.wording import counted

if TYPE_CHECKING:
    import networkx as nx

_MOST_LISTED = 12
_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Attractor:
    """A fixed point, a cycle or, under ``update: random``, a set of states that is never left.

    Attributes that the method does not find are None.

    Attributes
    ----------
    period
        1 for a fixed point. None for a set that is wandered through at random.
    states
        All nodes' outputs as ``[tick, node]``, from the lowest state on.
    basin
        How many states are sure to end here, its own included.
    share, interval
        The part of all states or samples that ends here; for samples, with a 95% interval.
    mean_transient, longest_transient
        The ticks that the states of its basin take to reach it.
    multiplier
        The factor by which a small change grows in one period, at worst. None on a kink of a
        model, if it depends on the side.
    """

    period: int | None
    states: Floats
    basin: int | None = None
    share: float | None = None
    interval: tuple[float, float] | None = None
    mean_transient: float | None = None
    longest_transient: int | None = None
    multiplier: float | None = None

    @property
    def stability(self) -> str | None:
        """``"stable"``, ``"unstable"`` or ``"marginal"``, if there is a `multiplier`."""
        if self.multiplier is None:
            return None
        is_marginal = abs(self.multiplier - 1) < 1e-6
        return "marginal" if is_marginal else "stable" if self.multiplier < 1 else "unstable"

    @property
    def kind(self) -> str:
        """What it is, in words."""
        if self.period is None:
            return f"set of {len(self.states):,} states"
        return "fixed point" if self.period == 1 else f"{self.period:,}-cycle"


@dataclass(frozen=True, eq=False, repr=False)
class Attractors(Result):
    """A network's attractors, largest basin first. It is a sequence of `Attractor`.

    Attributes
    ----------
    method
        ``"exhaustive"``, ``"sat"`` or ``"sampling"``.
    complete
        Whether there are certainly no others.
    state_count
        The number of states of the free neurons and their delayed edges, if it is finite.
    transients
        From an exhaustive search: how many states are 0, 1, 2 … ticks from their attractor.
    samples, ticks, unsettled, diverged
        From sampling: the starts, the most ticks that each was given, and how many of them had not
        come round by then, or overflowed.
    other_fixed_points
        Fixed points of a continuous network that no sample ended in, such as unstable ones.
    note
        Why the search is not complete, if that is not plain from the method.
    """

    attractors: Sequence[Attractor]
    names: Sequence[str]
    method: str
    complete: bool
    state_count: int | None = None
    transients: Ints | None = None
    samples: int = 0
    ticks: int = 0
    unsettled: int = 0
    diverged: int = 0
    seed: int | None = None
    other_fixed_points: Sequence[Attractor] = ()
    note: str = ""
    transitions: Callable[[], nx.DiGraph] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.attractors)

    def __getitem__(self, index: int) -> Attractor:
        return self.attractors[index]

    @property
    def is_exact(self) -> bool:
        return self.method != "sampling"

    @property
    def basin_entropy(self) -> float | None:
        """−Σ p · log₂ p over the basins' shares, if each state or sample has one basin."""
        shares = [attractor.share or 0.0 for attractor in self.attractors]
        if abs(sum(shares) - 1) > 1e-9:
            return None
        return -sum(share * math.log2(share) for share in shares) + 0.0

    def to_graph(self) -> nx.DiGraph:
        """The state-transition graph of an exhaustive search.

        A node is a tuple of the free neurons' outputs, followed by older ones that are still on
        delayed edges; ``graph.graph["digits"]`` lists the neuron and the age of each. Its attribute
        ``attractor`` is the place of its attractor in this result, or None if it can reach several.
        """
        if self.transitions is None:
            raise InputError("only an exhaustive search has the state-transition graph")
        return self.transitions()

    def describe(self, attractor: Attractor) -> str:
        """An attractor's first state in a few words."""
        state = attractor.states[0]
        is_boolean = self.state_count and np.isin(attractor.states, (0, 1)).all()
        parts = [
            name if is_boolean else f"{name} = {value:.6g}"
            for name, value in zip(self.names, state.tolist(), strict=True)
            if value or not is_boolean
        ]
        more = f" and {len(parts) - _MOST_NAMED:,} more" * (len(parts) > _MOST_NAMED)
        listed = ", ".join(parts[:_MOST_NAMED]) + more
        return f"on: {listed or 'none'}" if is_boolean else listed

    def headline(self) -> str:
        """How many were found, and how."""
        count = counted(len(self), "attractor")
        if self.method == "sampling":
            found = count if self.attractors else f"No attractor found in {self.ticks:,} ticks"
            return f"{found}, sampled from {self.samples:,} random states"
        states = self.state_count or 0
        size = f"{states:,}" if states < 10**13 else f"about 10^{math.log10(states):.0f}"
        scope = "" if self.complete else " (there may be more)"
        method = self.method.replace("sat", "SAT")
        return f"{count}{scope}, exact, by {method} search of {size} state{'s' * (states != 1)}"

    def lines(self) -> list[str]:
        lines = [self.headline()]
        for attractor in [*self.attractors, *self.other_fixed_points][:_MOST_LISTED]:
            facts = filter(None, [attractor.stability, attractor.kind])
            lines.append(f"{' '.join(facts)}{_basin(attractor)}; {self.describe(attractor)}")
        rest = len(self) + len(self.other_fixed_points) - _MOST_LISTED
        return lines + [f"… and {rest:,} more"] * (rest > 0) + self.remarks()

    def remarks(self) -> list[str]:
        """What the list of attractors leaves out."""
        unsettled = f"{self.unsettled:,} samples had not come round in {self.ticks:,} ticks"
        diverged = f"{self.diverged:,} samples overflowed"
        remarks = {unsettled: self.unsettled, diverged: self.diverged, self.note: self.note}
        return [remark for remark, applies in remarks.items() if applies]


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """The attractors of a network as it is, and with each of some neurons clamped in turn."""

    baseline: Attractors
    knockouts: Mapping[str, Attractors]
    values: Mapping[str, float]

    def __getitem__(self, name: str) -> Attractors:
        return self.knockouts[name]

    @property
    def is_exact(self) -> bool:
        return all(found.is_exact for found in (self.baseline, *self.knockouts.values()))

    def lines(self) -> list[str]:
        def summary(found: Attractors) -> str:
            first = "".join(
                f"; first: {a.kind}{_basin(a)}; {found.describe(a)}" for a in found.attractors[:1]
            )
            return f"{counted(len(found), 'attractor')}{first}"

        method, count = "exact" if self.is_exact else "sampled", len(self.knockouts)
        return [
            f"Knock-out screen of {counted(count, 'neuron')}, {method}",
            f"as it is: {summary(self.baseline)}",
            *(
                f"{name} = {self.values[name]:g}: {summary(found)}"
                for name, found in self.knockouts.items()
            ),
        ]


def _basin(attractor: Attractor) -> str:
    if attractor.interval:
        low, high = attractor.interval
        return f", basin {attractor.share:.1%} ({low:.1%} to {high:.1%})"
    return "" if attractor.basin is None else f", basin {attractor.basin:,} ({attractor.share:.1%})"


def from_lowest(states: Floats) -> Floats:
    """A cycle, turned so that it has one form wherever it was entered."""
    ranks = np.unique(states, axis=0, return_inverse=True)[1].ravel()
    starts = np.flatnonzero(ranks == 0)
    for ahead in range(1, len(states)):  # with delays, a cycle can pass the same outputs twice
        if len(starts) == 1:
            break
        next_ranks = ranks[(starts + ahead) % len(states)]
        starts = starts[next_ranks == next_ranks.min()]
    return np.roll(states, -starts[0], axis=0)


def in_order(attractors: Sequence[Attractor]) -> list[int]:
    """The places of attractors by share, then by period, then by their first state."""
    keys = [(-(a.share or 0), len(a.states), a.states[:2].tolist()) for a in attractors]
    return sorted(range(len(keys)), key=keys.__getitem__)
