"""Whether one threshold unit computes a function. Either answer is checked in whole numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.errors import FlownetError, InputError
from flownet.formats.boolean import unpacked, variable_rows
from flownet.logic.functions import Names, truth_table
from flownet.logic.table import TruthTable
from flownet.models.parameters import Floats

Whole = NDArray[np.int64]

_ROWS_AT_ONCE = 64
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Unit:
    """The answer for one output, which is true if the function fits one unit.

    Attributes
    ----------
    weights, threshold
        The function is 1 where Σ weight · variable ≥ threshold. None if it does not fit.
    conflict
        Otherwise, rows that no unit gets all right: a weighted mean of those that give 1 is
        also one of those that give 0.
    """

    weights: dict[str, int] | None = None
    threshold: int | None = None
    conflict: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return self.weights is not None

    def __str__(self) -> str:
        if self.weights is None:
            return f"no threshold unit gives all of the rows {', '.join(map(str, self.conflict))}"
        terms = " ".join(
            f"{'+' if weight > 0 else '-'} {f'{abs(weight)} ' * (abs(weight) > 1)}{name}"
            for name, weight in self.weights.items()
            if weight
        )
        return f"{terms.removeprefix('+ ') or 0} ≥ {self.threshold}"


def threshold_unit(function: Any, *, variables: Names = None, output: str | None = None) -> Unit:
    """Decide by linear programming whether a function is linearly separable.

    ``function`` and ``variables`` are as for `truth_table`. ``output`` chooses one of several.

    >>> print(threshold_unit("a and (b or not c)"))
    2 a + b - c ≥ 2
    >>> threshold_unit("a xor b").conflict
    (0, 1, 2, 3)
    """
    table = truth_table(function, variables=variables)
    table = table if output is None else table.only([output])
    if len(table.outputs) > 1:
        remedy = f"Choose one, as in output={table.outputs[0]!r}."
        raise InputError(f"this function has {len(table.outputs)} outputs", remedy=remedy)
    if conflict := _rises_and_falls(table):
        return Unit(conflict=conflict)
    count = len(table.variables)
    rows = np.flatnonzero(unpacked(table.ones[0] | table.zeros[0], count))
    inputs, is_one = table.inputs[rows].astype(np.int64), unpacked(table.ones[0], count)[rows]
    if is_one.all() or not is_one.any():
        return Unit(dict.fromkeys(table.variables, 0), int(not is_one.any()))
    # With the threshold as a last weight, each row asks for: signed · weights ≥ 0 or 1.
    signed = np.column_stack([inputs, np.full(len(rows), -1)]) * np.where(is_one, 1, -1)[:, None]
    weights, used = _lightest(signed, ~is_one)
    if weights is None:
        return Unit(conflict=tuple(rows[used[_contradiction(signed[used])]].tolist()))
    whole, threshold = _rounded(weights, inputs, is_one)
    return Unit(dict(zip(table.variables, whole.tolist(), strict=True)), threshold)


def _rises_and_falls(table: TruthTable) -> tuple[int, ...]:
    """Rows in which one variable turns the output both on and off, as no weight can."""
    (ones,), (zeros,) = table.ones, table.zeros
    for at, is_true in enumerate(variable_rows(table.variables).values(), 1):
        step = len(table) >> at
        rises, falls = is_true & ones & zeros << step, is_true & zeros & ones << step
        if rises and falls:
            after = [rows.bit_length() - 1 for rows in (rises, falls)]
            return tuple(sorted([*after, *(row - step for row in after)]))
    return ()


def _lightest(signed: Whole, least: NDArray[np.bool_]) -> tuple[Floats | None, NDArray[np.intp]]:
    """The real weights with the least Σ|weight|, if there are any, and the rows that decided it.

    Few rows bind, so they are added as they are found to be wrong.
    """
    from scipy.optimize import milp

    width, matrix = signed.shape[1], signed.astype(float)
    costs = np.tile([*[1] * (width - 1), 0], 2)  # each weight is a difference of two parts ≥ 0
    used = np.arange(0, len(signed), -(-len(signed) // _ROWS_AT_ONCE))
    while True:
        both = np.hstack([matrix[used], -matrix[used]])
        parts = milp(costs, constraints=(both, least[used], np.inf)).x
        if parts is None:
            return None, used
        weights = parts[:width] - parts[width:]
        slack = matrix @ weights - least
        slack[used] = 0
        wrong = np.flatnonzero(slack < -_TOLERANCE)
        if not len(wrong):
            return weights[:-1], used
        used = np.union1d(used, wrong[slack[wrong].argsort(kind="stable")[:_ROWS_AT_ONCE]])


def _rounded(weights: Floats, inputs: Whole, is_one: NDArray[np.bool_]) -> tuple[Whole, int]:
    """The first multiple that separates the rows when rounded, and its threshold.

    Rounding narrows the gap by at most ½ for each weight, so one of these must.
    """
    for factor in range(1, len(weights) + 2):
        whole = np.rint(factor * weights).astype(np.int64)
        whole //= max(1, np.gcd.reduce(whole))
        sums = inputs @ whole
        if sums[is_one].min() > sums[~is_one].max():
            return whole, int(sums[is_one].min())
    raise _unproved()


def _contradiction(signed: Whole) -> NDArray[np.intp]:
    """Rows of which positive multiples sum to 0, which by Farkas's lemma rules out all weights."""
    from flint import fmpz_mat
    from scipy.optimize import milp

    totals = [*[0] * signed.shape[1], 1]
    equations = np.vstack([signed.T, np.ones(len(signed))])
    shares = milp(np.zeros(len(signed)), constraints=(equations, totals, totals)).x
    if shares is not None:
        rows = np.flatnonzero(shares > _TOLERANCE**2)
        basis, nullity = fmpz_mat(signed[rows].T.tolist()).nullspace()
        multiples = np.array([int(basis[at, 0]) for at in range(len(rows))], object)
        if nullity and ((multiples >= 0).all() or (multiples <= 0).all()):
            return rows[np.flatnonzero(multiples)]
    raise _unproved()


def _unproved() -> FlownetError:
    return FlownetError(
        "the linear program's answer does not hold in whole numbers",
        remedy="Give the variables in another order.",
    )
