"""One attractor: its states, its basin and its stability."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Protocol

import numpy as np

from flownet.errors import InputError
from flownet.models.parameters import Floats
from flownet.wording import counted


class Region(Protocol):
    """The states of an attractor where they are too many to list."""

    @property
    def size(self) -> int | None:
        """Their number, if they have been counted."""

    @property
    def outline(self) -> Floats:
        """The output of each node that is constant among them, and NaN for the others."""

    @property
    def has_all_constants(self) -> bool:
        """Whether those others certainly change."""

    def holds(self, outputs: Floats) -> Any:
        """Whether each of some states, as ``[state, node]``, is one of them."""


@dataclass(frozen=True, eq=False)
class Attractor:
    """A fixed point, a cycle or, where turns are drawn, a set of states that is never left.

    Attributes that the method does not find are None.

    Attributes
    ----------
    period : int or None
        1 for a fixed point. None for a set that is wandered through at random.
    states : ndarray
        All nodes' outputs as ``[tick, node]``, from the lowest state on. Of a large set, the
        method ``symbolic`` lists only one, and none if `state_count` is None.
    basin : int or None
        How many states are sure to end here, its own included.
    share : float or None
        The part of all states, or of all samples, that ends here.
    interval : (float, float) or None
        The 95% interval of a sampled share.
    mean_transient, longest_transient : number or None
        The ticks that the states of its basin take to reach it.
    multiplier : float or None
        The factor by which a small change grows in one period, at worst. None on a kink of a
        model, if it depends on the side, and where its error is too large to vouch for it.
    names : sequence of str
        The nodes, in the order of the columns of ``states``.
    region
        What stands for the states of a set that the method ``symbolic`` has found.

    Examples
    --------
    >>> from flownet import analysis, load
    >>> rest = analysis.attractors(load("yeast"))[0]
    >>> rest.kind, rest.basin, rest.longest_transient
    ('fixed point', 1764, 16)
    """

    period: int | None
    states: Floats
    basin: int | None = None
    share: float | None = None
    interval: tuple[float, float] | None = None
    mean_transient: float | None = None
    longest_transient: int | None = None
    multiplier: float | None = None
    names: Sequence[str] = field(kw_only=True, repr=False)
    region: Region | None = field(default=None, kw_only=True, repr=False)

    @property
    def state_count(self) -> int | None:
        """The number of its states, or None if it was too hard to count them."""
        return self.region.size if self.region else len(self.states)

    @property
    def outline(self) -> Floats:
        """The output of each node that has only one in it, and NaN for each other node."""
        if self.region:
            return self.region.outline
        return np.where((self.states == self.states[0]).all(axis=0), self.states[0], np.nan)

    @property
    def constants(self) -> dict[str, float]:
        """The nodes that have only one output in it, with that output."""
        outputs = zip(self.names, self.outline.tolist(), strict=True)
        return {name: value for name, value in outputs if not math.isnan(value)}

    @property
    def shown_states(self) -> Floats:
        """The `states` of a cycle. A set has no order, and is shown by one row: its `outline`."""
        return self.outline[None] if self.period is None else self.states

    def contains(self, outputs: Any) -> Any:
        """Whether it has some states.

        Parameters
        ----------
        outputs : array_like
            All nodes' outputs in one state, or in several as ``[..., node]``.

        Returns
        -------
        bool or ndarray
            Whether each is exactly one of its states.

        Raises
        ------
        InputError
            If that cannot be told, which can happen where `state_count` is None.

        Examples
        --------
        >>> yeast = flownet.load("yeast")
        >>> flownet.analysis.attractors(yeast)[0].contains(flownet.run(yeast).final)
        True
        """
        outputs = np.asarray(outputs, np.float64)
        if outputs.shape[-1:] != (len(self.names),):
            cause = (
                f"a state has {counted(len(self.names), 'output')}, and these are {outputs.shape}"
            )
            raise InputError(cause, remedy="Give one for each of its names.", key="outputs")
        rows = outputs.reshape(-1, len(self.names))
        if self.region:
            is_member = self.region.holds(rows)
        else:
            own = {state.tobytes() for state in self.states + 0.0}
            is_member = np.array([row.tobytes() in own for row in rows + 0.0], bool)
        return is_member.reshape(outputs.shape[:-1]) if outputs.ndim > 1 else bool(is_member[0])

    @property
    def stability(self) -> str | None:
        """``"stable"``, ``"unstable"`` or ``"marginal"``, if there is a `multiplier`."""
        if self.multiplier is None:
            return None
        if abs(self.multiplier - 1) < 1e-6:
            return "marginal"
        return "stable" if self.multiplier < 1 else "unstable"

    @property
    def kind(self) -> str:
        """What it is, in words."""
        if self.period is None:
            count = self.state_count
            return "set of states" if count is None else f"set of {size_text(count)} states"
        return "fixed point" if self.period == 1 else f"{self.period:,}-cycle"


def basin_text(attractor: Attractor) -> str:
    """What is known of its basin, as the rest of a line."""
    if attractor.interval:
        low, high = attractor.interval
        return f", basin {attractor.share:.1%} ({low:.1%} to {high:.1%})"
    return "" if attractor.basin is None else f", basin {attractor.basin:,} ({attractor.share:.1%})"


def size_text(count: int) -> str:
    """A number of states, which is rounded if it is too long to read.

    >>> size_text(237_600), size_text(3 * 10**400)
    ('237,600', '3.00e+400')
    """
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"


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
