"""The long-run law of a stochastic network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flownet.models.parameters import Floats
from flownet.results import Result
from flownet.wording import counted

_MOST_STATES_LISTED = 16
_MOST_CLASSES_LISTED = 8
_MOST_NAMED = 16


@dataclass(frozen=True, eq=False)
class ClosedClass:
    """States that all lead to each other, and to no others.

    Attributes
    ----------
    states, probabilities
        Its outputs as ``[state, node]``, and the share of the ticks that a run in it gives each.
    period
        A run in it can return to a state only after a multiple of so many ticks.
    reached
        The chance that a run from the network's initial outputs ends in it.
    """

    states: Floats
    probabilities: Floats
    period: int
    reached: float


@dataclass(frozen=True, eq=False, repr=False)
class Stationary(Result):
    """The share of its ticks that a long run spends in each state.

    Attributes
    ----------
    names, states
        All nodes, and every combination of their outputs as ``[state, node]``, in counting order.
    log_probabilities
        The natural logarithm of each state's share, which holds even those too small for a float.
        With several classes it is the mean over runs from the network's initial outputs.
    classes
        The closed classes, the likeliest first.
    state_count
        The states of the chain, which include the outputs that are under way on delayed edges.
    seed
        The seed that drew the initial outputs, if they are random and the law depends on them.
    """

    names: Sequence[str]
    states: Floats
    log_probabilities: Floats
    classes: Sequence[ClosedClass]
    state_count: int
    update: str
    seed: int | None = None

    @property
    def is_exact(self) -> bool:
        return True

    @property
    def probabilities(self) -> Floats:
        """Each state's share of the ticks."""
        return np.exp(self.log_probabilities)

    @property
    def is_unique(self) -> bool:
        """Whether every start has the same long-run law."""
        return len(self.classes) == 1

    @property
    def means(self) -> dict[str, float]:
        """Each node's mean output."""
        return dict(zip(self.names, (self.probabilities @ self.states).tolist(), strict=True))

    @property
    def entropy(self) -> float:
        """−Σ p · log₂ p over the states."""
        logs = self.log_probabilities[self.log_probabilities > -np.inf]
        return float(-np.exp(logs) @ logs / np.log(2) + 0.0)

    def likeliest(self, count: int) -> list[int]:
        """The places of the likeliest states that can occur, in counting order if all are there."""
        possible = np.flatnonzero(self.log_probabilities > -np.inf)
        if len(possible) > count:
            ranks = np.argsort(-self.log_probabilities[possible].round(10), kind="stable")
            possible = possible[ranks[:count]]
        return [int(place) for place in possible]

    def lines(self) -> list[str]:
        listed = self.likeliest(_MOST_STATES_LISTED)
        lines = [
            f"Stationary distribution, exact, over {counted(self.state_count, 'state')}; "
            f"update: {self.update}",
            *self.remarks(),
            *_table(self.names, self.states[listed], self.probabilities[listed]),
        ]
        if rest := int((self.log_probabilities > -np.inf).sum()) - len(listed):
            share = np.delete(self.probabilities, listed).sum()
            lines.append(f"… and {rest:,} more, with {share:.6g} in all")
        return lines + ([] if self.is_unique else self._class_lines())

    def remarks(self) -> list[str]:
        """How the law must be read, if there are several classes or a period."""
        remarks = []
        if not self.is_unique:
            drawn = "" if self.seed is None else f" that seed {self.seed} draws for trial 0"
            remarks.append(
                f"There are {len(self.classes):,} closed classes, so the law depends on the start. "
                f"This is from the initial outputs{drawn}."
            )
        if periods := sorted({c.period for c in self.classes if c.reached} - {1}):
            remarks.append(
                f"The chain is periodic, with period {' or '.join(map(str, periods))}: "
                "these are shares of time, which no single tick's law need approach."
            )
        return remarks

    def _class_lines(self) -> list[str]:
        lines = []
        for number, closed in enumerate(self.classes[:_MOST_CLASSES_LISTED]):
            top = int(closed.probabilities.round(12).argmax())
            outputs = " ".join(f"{y:g}" for y in closed.states[top, :_MOST_NAMED])
            lines.append(
                f"class {number}: {counted(len(closed.states), 'state')}, "
                f"period {closed.period:,}, reached with probability {closed.reached:.6g}; "
                f"likeliest: {outputs}{' …' * (len(self.names) > _MOST_NAMED)} "
                f"({closed.probabilities[top]:.6g})"
            )
        rest = len(self.classes) - _MOST_CLASSES_LISTED
        return lines + [f"… and {rest:,} more"] * (rest > 0)


def _table(names: Sequence[str], states: Floats, probabilities: Floats) -> list[str]:
    """A row for each state. Of many nodes, only those that differ between the rows are shown."""
    shown = np.flatnonzero(np.ptp(states, axis=0).astype(bool) | (len(names) <= _MOST_NAMED))
    columns = [[names[node], *(f"{y:g}" for y in states[:, node])] for node in shown.tolist()]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    shares = [f"{p:.6f}" if p >= 1e-4 else f"{p:.3e}" for p in probabilities]
    return [" ".join(row) for row in zip(*padded, ["probability", *shares], strict=True)]
