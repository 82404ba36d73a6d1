"""Branches of fixed points and cycles, and the bifurcations on them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from flownet.analysis.equilibria.nearby import NEUTRAL
from flownet.models.parameters import Floats
from flownet.models.time import Duration
from flownet.network.edges import Ints
from flownet.results import Result
from flownet.wording import counted

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["fold", "branch point", "period doubling", "Hopf point", "border collision"]
End = Literal["range", "closed", "halved", "unbounded", "stuck", "too long"]

_UNFINISHED = {
    "stuck": "was not followed beyond {}, where no step succeeds",
    "too long": "was not followed beyond {}, since it takes too many steps",
}
_REMARKS = {"unbounded": "grows without bound near {}", **_UNFINISHED}
_MOST_LISTED, _MOST_STRETCHES = 40, 4


@dataclass(frozen=True, eq=False)
class Bifurcation:
    """A place on a branch at which eigenvalues cross the unit circle.

    Attributes
    ----------
    kind : str
        ``"fold"``, ``"branch point"``, ``"period doubling"``, ``"Hopf point"`` or
        ``"border collision"``.
    value : float
        The param's value.
    branch : int
        The place of its branch in `Bifurcations.branches`.
    state : ndarray
        The fixed point, or one tick of the cycle, with a number for each of `Bifurcations.names`.
    eigenvalue : complex
        The one that crosses, or NaN at a border collision, where eigenvalues jump.
    multiplicity : int
        How many such eigenvalues, or pairs of them, cross at once.
    period : float or None
        At a period doubling or a Hopf point, the period in ticks of the oscillation that begins.
    frequency : float or None
        That oscillation's cycles in a unit of time, which is that of ``dt``, or else a tick.

    Examples
    --------
    >>> found = flownet.analysis.bifurcations(flownet.load("feedback"), {"w": (-1.5, 0)})
    >>> [(each.kind, round(each.value, 6), each.period) for each in found.points]
    [('period doubling', -1.0, 2.0)]
    """

    kind: Kind
    value: float
    branch: int
    state: Floats = field(repr=False)
    eigenvalue: complex = field(repr=False)
    multiplicity: int = field(repr=False)
    period: float | None
    frequency: float | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class Branch:
    """A curve of fixed points or of cycles, as the steps along it. Its bifurcations are among them.

    Attributes
    ----------
    period : int
        The length of its cycles in ticks, which is 1 for fixed points.
    ends : tuple of str
        Why it ends before its first step and after its last. It reaches an end of the ``"range"``,
        is a ``"closed"`` loop, has ``"halved"`` its period, or is ``"unbounded"``. Where it is
        ``"stuck"`` or ``"too long"``, it was not followed to its end.
    values : ndarray
        The param's value at each step.
    states : ndarray
        The states, as ``[step, tick of the cycle, variable]``.
    unstable : ndarray
        How many eigenvalues lie outside the unit circle. A step with none is stable.
    radius : ndarray
        The largest magnitude of an eigenvalue. For a cycle, they are those of all its ticks in one.

    Examples
    --------
    >>> found = flownet.analysis.bifurcations(flownet.load("feedback"), {"w": (0, 0.5)})
    >>> found.branches[0], found.branches[0].stable_ranges
    (Branch(period=1, ends=('range', 'range')), [(0.0, 0.5)])
    """

    period: int
    ends: tuple[End, End]
    values: Floats = field(repr=False)
    states: Floats = field(repr=False)
    unstable: Ints = field(repr=False)
    radius: Floats = field(repr=False)

    @property
    def is_complete(self) -> bool:
        """Whether it was followed to both its ends."""
        return not any(end in _UNFINISHED for end in self.ends)

    @property
    def stretches(self) -> list[tuple[slice, str]]:
        """The steps of each part between changes of stability, and how stable that part is.

        It is ``"stable"``, ``"unstable"``, or ``"marginal"`` where the largest eigenvalue stays on
        the unit circle.
        """
        is_unstable = self.unstable > 0
        if len(self.values) > 1:  # a part is what lies between steps
            is_unstable = is_unstable[:-1] | is_unstable[1:]
        borders = [0, *(1 + np.flatnonzero(np.diff(is_unstable))).tolist(), len(is_unstable)]
        stretches = []
        for first, last in pairwise(borders):
            radii = self.radius[first : last + 1]
            kind = "stable"
            if is_unstable[first]:
                kind = "unstable"
            # Two steps alone may be two bifurcations, which are on the circle in any case.
            elif len(radii) != 2 and (radii > 1 - NEUTRAL).all():
                kind = "marginal"
            stretches.append((slice(first, last + 1), kind))
        return stretches

    @property
    def stable_ranges(self) -> list[tuple[float, float]]:
        """The lowest and highest value of the param on each of its stable parts."""
        stretches = self.stretches
        parts = [self.values[steps] for steps, kind in stretches if kind == "stable"]
        has_stable_ends = stretches[0][1] == stretches[-1][1] == "stable"
        if "closed" in self.ends and len(parts) > 1 and has_stable_ends:
            parts = [*parts[1:-1], np.r_[parts[-1], parts[0]]]  # the loop began within this part
        return sorted((float(part.min()), float(part.max())) for part in parts)


@dataclass(frozen=True, eq=False, repr=False)
class Bifurcations(Result):
    """What `bifurcations` finds. Its ``plot`` is the bifurcation diagram of one ``variable``.

    Attributes
    ----------
    param : str
        The name of the param.
    low, high : float
        The ends of its range.
    is_log : bool
        Whether the range was walked in equal ratios.
    names : tuple of str
        The state variables, as ``a`` for a neuron's output, ``a.v`` and ``a->b.weight``.
    branches : tuple of Branch
        The branches, in the order in which they were found.
    points : tuple of Bifurcation
        The bifurcations, by rising value of the param.
    notes : tuple of str
        What was left out or held, and what was found but not followed.
    is_complete : bool
        Whether every branch that was found was followed to both its ends.
    dt : Duration or None
        The length of a tick at the low end of the range.
    seed : int or None
        The seed, if the network depends on it.

    Examples
    --------
    >>> flownet.analysis.bifurcations(flownet.load("bifurcation"), {"b": (-8, -7)}, samples=1)
    1 branch and 1 bifurcation for b from -8 to -7, from sampled starts
    b = -7.1566: period doubling on branch 0, period 2 ticks
    branch 0: fixed points from -8 to -7, stable from -8 to -7.1566
    """

    param: str
    low: float
    high: float
    is_log: bool
    names: tuple[str, ...]
    branches: tuple[Branch, ...]
    points: tuple[Bifurcation, ...]
    notes: tuple[str, ...]
    is_complete: bool
    dt: Duration | None
    seed: int | None

    @property
    def is_exact(self) -> bool:
        """False, since a branch that no start leads to stays unknown."""
        return False

    @property
    def most_varied(self) -> int:
        """The place in ``names`` of the variable that differs most along the branches."""
        if not self.branches:
            return 0
        states = np.concatenate([b.states.reshape(-1, len(self.names)) for b in self.branches])
        spread = np.ptp(states, axis=0)
        return int(np.argmax(spread >= 0.999 * spread.max()))

    def to_pandas(self) -> pd.DataFrame:
        """The branches as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each step, and for each ``phase``, or tick, of a cycle. The columns are
            ``branch``, ``period``, ``phase``, ``unstable``, ``radius``, ``bifurcation``, the param
            and the state variables.

        Examples
        --------
        >>> found = flownet.analysis.bifurcations(flownet.load("feedback"), {"w": (0, 0.5)})
        >>> float(found.to_pandas()["radius"].max().round(6))
        0.5
        """
        import pandas as pd

        columns = ["branch", "period", "phase", "unstable", "radius", "bifurcation"]
        kinds = {(point.branch, point.value): point.kind for point in self.points}
        rows = []
        for number, branch in enumerate(self.branches):
            for step, phase in np.ndindex(len(branch.values), branch.period):
                value, state = branch.values.item(step), branch.states[step, phase]
                facts = branch.unstable[step], branch.radius[step], kinds.get((number, value), "")
                rows.append([number, branch.period, phase, *facts, value, *state.tolist()])
        return pd.DataFrame(rows, columns=[*columns, self.param, *self.names])

    def lines(self) -> list[str]:
        count = len(self.branches)
        lines = [
            f"{count:,} {'branch' if count == 1 else 'branches'} and "
            f"{counted(len(self.points), 'bifurcation')} for {self.param} from "
            f"{value_text(self, self.low)} to {value_text(self, self.high)}, from sampled starts"
        ]
        # A symmetry gives several bifurcations that differ only in their states.
        alike = Counter(map(self._point_line, self.points))
        listed = [line + (f", at {n} states" if n > 1 else "") for line, n in alike.items()]
        lines += listed[:_MOST_LISTED]
        if len(listed) > _MOST_LISTED:
            lines.append(f"… and {sum(list(alike.values())[_MOST_LISTED:]):,} more")
        lines += [self._branch_line(number) for number in range(count)]
        return [*lines, *self.remarks()]

    def remarks(self) -> list[str]:
        """Lines on the branches that end early, and then the ``notes``.

        Returns
        -------
        list of str
            The lines, with which the printed result ends.

        Examples
        --------
        >>> flownet.analysis.bifurcations(flownet.load("feedback"), {"w": (0, 0.5)}).remarks()
        ['inputs that change with time were held: x = 0']
        """
        remarks = []
        for number, branch in enumerate(self.branches):
            for end, value in zip(branch.ends, branch.values[[0, -1]], strict=True):
                if end in _REMARKS:
                    digits = 4 if end == "unbounded" else 6
                    where = f"{self.param} = {value_text(self, value, digits)}"
                    remarks.append(f"branch {number} {_REMARKS[end].format(where)}")
        return [*remarks, *self.notes]

    def _point_line(self, point: Bifurcation) -> str:
        value = value_text(self, point.value)
        line = f"{self.param} = {value}: {point.kind} on branch {point.branch}"
        if point.multiplicity > 1:
            line += f", of multiplicity {point.multiplicity}"
        if point.period is not None and point.frequency is not None:
            line += f", period {point.period:,.6g} ticks"
            if self.dt is not None:
                line += f" or {1 / point.frequency:.6g} {self.dt.unit or 'units of time'}"
        return line

    def _branch_line(self, number: int) -> str:
        branch = self.branches[number]
        what = "fixed points" if branch.period == 1 else f"cycles of {branch.period} ticks"
        ranges = [(branch.values.min(), branch.values.max()), *branch.stable_ranges]
        whole, *stable = (f"from {value_text(self, a)} to {value_text(self, b)}" for a, b in ranges)
        stable = list(dict.fromkeys(stable))
        kinds = {kind for _, kind in branch.stretches}
        how = f"stable {' and '.join(stable)}"
        if len(kinds) == 1 or not stable:
            how = " or ".join(sorted(kinds))
        elif len(stable) > _MOST_STRETCHES:
            how = f"stable in {len(stable)} parts"
        loop = " in a loop" if "closed" in branch.ends else ""
        return f"branch {number}: {what}{loop} {whole}, {how}"


def value_text(result: Bifurcations, value: float, digits: int = 6) -> str:
    """A value of the param, with enough digits for a narrow range and none that are noise."""
    width = result.high - result.low
    more = max(0, int(np.log10(max(abs(result.low), abs(result.high)) / width)) - 1)
    if not result.is_log and abs(value) < 5e-7 * width:
        value = 0
    return f"{value:.{digits + more}g}"
