"""What a search for fixed and slow points finds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from flownet.analysis import contrast
from flownet.analysis.equilibria import nearby
from flownet.analysis.equilibria.modes import Complexes
from flownet.analysis.equilibria.tick_map import Step, TickMap
from flownet.models.parameters import Floats
from flownet.models.time import Duration
from flownet.results import Result
from flownet.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

_MOST_LISTED, _MOST_NAMED = 12, 4
_VANISHED = 1e-9  # an eigenvalue this small belongs to a variable that only repeats others


@dataclass(frozen=True, eq=False, repr=False)
class FixedPoint:
    """A state that a tick leaves as it is or, for a slow point, moves less than those around it.

    Its Jacobian and all that follows from it are worked out when they are first asked for.

    Attributes
    ----------
    state : ndarray
        The value of each variable in the result's ``names``.
    outputs : ndarray
        The output of each node of the network.
    residual : float
        How far a tick moves the state.
    is_fixed : bool
        Whether that is only rounding. It is False for a slow point.
    starts : int
        How many starts have led here.

    Examples
    --------
    >>> from flownet import Network, analysis
    >>> switch = Network.from_arrays(1, [0], [0], weight=2, model="tanh")
    >>> middle = analysis.fixed_points(switch, [[0.1]])[0]
    >>> middle.state, middle.eigenvalues, middle.stability
    (array([0.]), array([2.+0.j]), 'unstable')
    """

    state: Floats
    outputs: Floats
    residual: float
    is_fixed: bool
    starts: int
    _map: TickMap
    _step: Step
    _sides: Sequence[Step] = ()

    @property
    def jacobian(self) -> sparse.csr_array:
        """The derivatives of the state after a tick by that before it, as ``[after, before]``."""
        return self._map.jacobian_in(self._step, 0)

    @cached_property
    def eigenvalues(self) -> Complexes:
        """The factors by which small changes grow in a tick, with the largest magnitude first.

        Beyond 300 variables they may be only the largest few, and all that are 1 or more.
        """
        return nearby.eigenvalues_of(self.jacobian)

    @property
    def rates(self) -> Complexes | None:
        """The eigenvalues per unit of time, log(eigenvalue) / dt, or None if there is no dt."""
        if self._map.dt is None:
            return None
        with np.errstate(divide="ignore"):
            growth = np.log(np.abs(self.eigenvalues)) / self._map.dt
        return np.asarray(growth + 1j * np.angle(self.eigenvalues) / self._map.dt, complex)

    @property
    def is_on_kink(self) -> bool:
        """Whether a model has a kink here, so that the Jacobian holds on only one side."""
        return bool(self._sides)

    @cached_property
    def stability(self) -> str | None:
        """``"stable"``, ``"unstable"`` or ``"marginal"``; None on a kink whose sides disagree."""
        sides = (nearby.eigenvalues_of(self._map.jacobian_in(side, 0)) for side in self._sides)
        verdicts = {nearby.stability_of(values) for values in (self.eigenvalues, *sides)}
        return verdicts.pop() if len(verdicts) == 1 else None

    @property
    def unstable_count(self) -> int:
        """The number of directions in which small changes grow."""
        return nearby.growing(self.eigenvalues)

    @property
    def neutral_count(self) -> int:
        """The number of eigenvalues that are 1, as along a line of fixed points."""
        return int((np.abs(self.eigenvalues - 1) <= nearby.NEUTRAL).sum())

    @cached_property
    def unstable_directions(self) -> Floats:
        """A unit vector for each eigenvalue beyond 1 in magnitude, as ``[direction, variable]``.

        It is the eigenvector. The two of a complex pair span the plane in which changes spiral out.
        """
        return nearby.growing_directions(self.jacobian, self.unstable_count)

    @property
    def kind(self) -> str:
        """What it is, in words, such as ``"stable node"``, ``"unstable focus"`` or ``"saddle"``."""
        if not self.is_fixed:
            return "slow point"
        if self.stability in (None, "marginal"):
            return "marginal point" if self.stability else "point on a kink"
        sizes = np.abs(self.eigenvalues)
        if self.unstable_count and ((sizes > _VANISHED) & (sizes < 1 - nearby.NEUTRAL)).any():
            return "saddle"
        is_turning = abs(self.eigenvalues[0].imag) > nearby.NEUTRAL
        return f"{self.stability} {'focus' if is_turning else 'node'}"

    def __repr__(self) -> str:
        return f"<{self.kind} with the residual {self.residual:.2g}>"


@dataclass(frozen=True, eq=False, repr=False)
class Continuum:
    """Fixed points with more fixed points all the way between them, as in a line attractor.

    Attributes
    ----------
    points : sequence of FixedPoint
        Those that were found. On a line or ring, they are in their order along it.
    dimension : int
        1 for a line or ring, 2 for a surface, and so on.
    is_closed : bool
        Whether the points go all the way round a ring.

    Examples
    --------
    >>> from flownet import Network, analysis
    >>> integrator = Network.from_arrays(1, [0], [0], model="linear")
    >>> analysis.fixed_points(integrator, [[-1], [0], [2]]).continua
    [<attracting line of fixed points, with 3 found>]
    """

    points: Sequence[FixedPoint]
    dimension: int
    is_closed: bool

    @cached_property
    def typical(self) -> FixedPoint:
        """A point from its middle, and off any kink if there is one."""
        smooth = [point for point in self.points if not point.is_on_kink] or self.points
        return smooth[len(smooth) // 2]

    @property
    def kind(self) -> str:
        """What it is, in words, such as ``"attracting ring"``."""
        shapes = {1: "ring" if self.is_closed else "line", 2: "surface"}
        shape = shapes.get(self.dimension, f"{self.dimension}-dimensional set")
        smooth = [point for point in self.points if not point.is_on_kink] or self.points
        unstable = sum(point.unstable_count > 0 for point in smooth)
        if unstable:
            return f"{'unstable' if unstable == len(smooth) else 'partly unstable'} {shape}"
        on_circle = (np.abs(self.typical.eigenvalues) >= 1 - nearby.NEUTRAL).sum()
        return f"{'attracting' if on_circle <= self.dimension else 'marginal'} {shape}"

    def __repr__(self) -> str:
        return f"<{self.kind} of fixed points, with {len(self.points):,} found>"


@dataclass(frozen=True, eq=False, repr=False)
class FixedPoints(Result):
    """What `fixed_points` finds: a sequence of `FixedPoint`, with the stable ones first.

    Attributes
    ----------
    points : sequence of FixedPoint
        The fixed points that stand alone, which indexing and iteration also give.
    continua : sequence of Continuum
        The lines, rings and surfaces of fixed points.
    slow : sequence of FixedPoint
        The slow points, with the slowest first.
    names : sequence of str
        The variables of a state: ``a`` for an output, ``a.v`` for a state variable, ``a->b.weight``
        for one of an edge, and ``a[-2]`` for a value of two ticks before, on a delayed edge.
    inputs : mapping
        The value at which each input was held.
    trajectories : ndarray
        States along the run that gave the starts, as ``[trial, moment, variable]``, without the
        variables of earlier ticks. It is empty if the starts were given as numbers.
    scale : ndarray
        The usual size of each present value, in which the search measured its steps.
    starts, unsettled, diverged : int
        The number of starts, how many led to no point, and how many overflowed.
    seed : int or None
        The seed that drew the run and the starts.
    notes : sequence of str
        What was changed to give the network a fixed rule, as sentences.
    tick_map
        The tick as a function of the state, from which the figures are drawn.

    Examples
    --------
    >>> from flownet import Network, analysis
    >>> found = analysis.fixed_points(Network.from_arrays(1, [0], [0], weight=2, model="tanh"))
    >>> [point.kind for point in found]
    ['stable node', 'stable node', 'unstable node']
    """

    points: Sequence[FixedPoint]
    continua: Sequence[Continuum]
    slow: Sequence[FixedPoint]
    inputs: Mapping[str, float]
    trajectories: Floats
    scale: Floats
    starts: int
    unsettled: int
    diverged: int
    seed: int | None
    notes: Sequence[str]
    tick_map: TickMap = field(repr=False)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: int) -> FixedPoint:
        return self.points[index]

    @property
    def is_exact(self) -> bool:
        """False, since there may be points that no start has led to."""
        return False

    @property
    def names(self) -> tuple[str, ...]:
        """The variables of a state, in its order."""
        return self.tick_map.names

    @property
    def dt(self) -> Duration | None:
        """The time that a tick stands for, in whose unit the rates are."""
        return self.tick_map.network.dt

    def labelled(self) -> list[tuple[str, FixedPoint]]:
        """All points with their labels: 1, 2 … if alone, C1 … on a continuum, and S1 … if slow.

        Returns
        -------
        list of (str, FixedPoint)
            The points of one continuum share a label.
        """
        pairs = [(str(number), point) for number, point in enumerate(self.points, 1)]
        for number, continuum in enumerate(self.continua, 1):
            pairs += [(f"C{number}", point) for point in continuum.points]
        return pairs + [(f"S{number}", point) for number, point in enumerate(self.slow, 1)]

    def entries(self) -> list[tuple[str, str, FixedPoint]]:
        """The rows of a list, in which a continuum has one.

        Returns
        -------
        list of (str, str, FixedPoint)
            The label, the kind and the point, which for a continuum is a typical one.
        """
        rows = [(str(k), point.kind, point) for k, point in enumerate(self.points, 1)]
        rows += [(f"C{k}", each.kind, each.typical) for k, each in enumerate(self.continua, 1)]
        return rows + [(f"S{k}", point.kind, point) for k, point in enumerate(self.slow, 1)]

    def to_pandas(self) -> pd.DataFrame:
        """A table with a row for each point, those of continua and the slow ones included.

        Returns
        -------
        pandas.DataFrame
            Its index is the label. Its columns are ``kind``, ``stability``, ``residual``,
            ``unstable_count``, the largest magnitude among the eigenvalues as ``radius``,
            ``starts``, and the variables of the present tick.

        Examples
        --------
        >>> from flownet import Network, analysis
        >>> switch = Network.from_arrays(1, [0], [0], weight=2, model="tanh")
        >>> analysis.fixed_points(switch, [[0], [1]]).to_pandas()["radius"].round(2).tolist()
        [0.17, 2.0]
        """
        import pandas as pd

        pairs, present = self.labelled(), self.tick_map.present
        facts = [
            (p.kind, p.stability, p.residual, p.unstable_count, abs(p.eigenvalues[0]), p.starts)
            for _, p in pairs
        ]
        titles = ["kind", "stability", "residual", "unstable_count", "radius", "starts"]
        rows = [(*own, *p.state[:present]) for own, (_, p) in zip(facts, pairs, strict=True)]
        labels = pd.Index([label for label, _ in pairs], name="point")
        return pd.DataFrame(rows, labels, [*titles, *self.names[:present]])

    def headline(self) -> str:
        """One line on what was found.

        Returns
        -------
        str
            The line with which the result prints.
        """
        parts = []
        if self.points:
            tally = Counter(point.stability or "on a kink" for point in self.points)
            kinds = ", ".join(f"{count:,} {stability}" for stability, count in tally.items())
            parts.append(f"{counted(len(self), 'fixed point')} ({kinds})")
        for kind, count in Counter(each.kind for each in self.continua).items():
            parts.append(f"{counted(count, kind)} of fixed points")
        parts = parts or ["No fixed point"]
        if self.slow:
            parts.append(counted(len(self.slow), "slow point"))
        found = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
        return f"{found}, found from {counted(self.starts, 'start')}"

    def remarks(self) -> list[str]:
        """A sentence on each thing that was assumed or is left out.

        Returns
        -------
        list[str]
            The sentences, of which there may be none.
        """
        remarks = list(self.notes)
        if self.unsettled:
            remarks.append(f"{counted(self.unsettled, 'start')} led to no fixed or slow point")
        if self.diverged:
            remarks.append(f"{counted(self.diverged, 'start')} overflowed")
        return remarks

    def lines(self) -> list[str]:
        entries, present = self.entries(), self.tick_map.present
        states = np.array([point.state[:present] for _, _, point in entries])
        lines = [self.headline()]
        for state, (_, kind, point) in zip(states, entries[:_MOST_LISTED], strict=False):
            if not point.is_fixed:
                kind += f" with the residual {point.residual:.3g}"
            elif point.unstable_count:
                kind += f" with {counted(point.unstable_count, 'unstable direction')}"
            lines.append(f"{kind}; {contrast.listed(self.names, state, states, _MOST_NAMED)}")
        if len(entries) > _MOST_LISTED:
            lines.append(f"… and {len(entries) - _MOST_LISTED:,} more")
        return lines + self.remarks()
