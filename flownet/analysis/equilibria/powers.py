"""The leading eigenvalues of a large matrix with few entries, by way of a power of it.

Long delays and short ticks crowd the eigenvalues around 1, where Arnoldi's method cannot tell them
apart. Those of many ticks together lie far apart, and have the same eigenvectors.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from flownet.models.parameters import Floats

if TYPE_CHECKING:
    from scipy import sparse

_MOST_PRODUCTS, _LONGEST_STRIDE = 100, 16
_MOST_GROWTH = 1e4  # in all, beyond which the leading mode's rounding would hide others
_MOST_MODES, _RESTARTS = 200, 10
_ERROR = 1e-9
_MOST_CONDITION = 1e5  # of the eigenvectors; where they nearly coincide, rounding moves the values


class _Power(NamedTuple):
    """So many ``products`` with a ``matrix`` that stands for a ``stride`` of ticks."""

    matrix: sparse.csr_array
    stride: int
    products: int


def modes_by_powers(matrix: sparse.csr_array, count: int) -> tuple[Any, Any] | None:
    """At least ``count`` leading eigenvalues and all from magnitude 1 on, and their eigenvectors.

    One search sees only one of several equal eigenvalues, such as copies of a circuit have. So each
    further search leaves out what has been found, until it meets none that is wanted.

    Returns
    -------
    tuple or None
        The eigenvalues, and the eigenvectors as columns. None if they are too many or too unsure.

    Examples
    --------
    >>> from scipy import sparse
    >>> matrix = sparse.diags_array([1.01, 1.01, *np.arange(200) / 200], format="csr")
    >>> values, _ = modes_by_powers(matrix, 3)
    >>> np.sort(values.real)[::-1][:3].round(3)
    array([1.01 , 1.01 , 0.995])
    """
    rng = np.random.default_rng(0)
    power = _power_of(matrix, rng)
    basis, values, weights = np.empty((matrix.shape[0], 0)), np.empty(0), np.empty((0, 0))
    while len(values) < _MOST_MODES:
        further = _search(power, basis, max(count, len(values) // 2), rng)
        if further is None:
            return None
        largest, vectors = further
        is_sure = np.abs(values) >= largest - _ERROR
        if largest < 1 - _ERROR and is_sure.sum() >= count:
            values, columns = values[is_sure], basis @ weights[:, is_sure]
            misses = np.linalg.norm(matrix @ columns - values * columns, axis=0)
            return (values, columns) if misses.max() < _ERROR else None
        basis = _joined(basis, vectors)
        values, weights = np.linalg.eig(basis.T @ (matrix @ basis))
        if np.linalg.cond(weights) > _MOST_CONDITION:
            return None
    return None


def _power_of(matrix: sparse.csr_array, rng: np.random.Generator) -> _Power:
    """As many ticks as cost and rounding allow. Values under way can skip some at no cost."""
    longer, stride = matrix, 1
    while stride < _LONGEST_STRIDE and _entries_of_square(longer) < 1.5 * longer.nnz:
        longer, stride = longer @ longer, 2 * stride
    if stride > 1 and (products := _products_allowed(longer, rng)):
        return _Power(longer, stride, products)
    return _Power(matrix, 1, max(1, _products_allowed(matrix, rng)))


def _entries_of_square(matrix: sparse.csr_array) -> int:
    """At most so many, without making it."""
    return int(np.diff(matrix.indptr)[matrix.indices].sum())


def _products_allowed(matrix: sparse.csr_array, rng: np.random.Generator) -> int:
    """After how many products a random change has grown or shrunk as much as it may."""
    change, growths = rng.standard_normal(matrix.shape[0]), []
    for _ in range(2 * _MOST_PRODUCTS):
        change = matrix @ change
        length = float(np.linalg.norm(change))
        if not 0 < length < math.inf:
            return 0
        change /= length
        growths.append(math.log(length))
    rate = abs(sum(growths[_MOST_PRODUCTS:])) / _MOST_PRODUCTS
    return min(int(math.log(_MOST_GROWTH) / (rate + _ERROR)), _MOST_PRODUCTS)


def _search(
    power: _Power, known: Floats, count: int, rng: np.random.Generator
) -> tuple[float, Any] | None:
    """The largest magnitude of an eigenvalue outside the ``known`` space, and leading vectors."""
    from scipy.sparse import linalg

    def advance(change: Floats) -> Floats:
        for _ in range(power.products):
            change = power.matrix @ change
        return np.asarray(change - known @ (known.T @ change))

    operator = linalg.LinearOperator(power.matrix.shape, advance, dtype=float)
    start = advance(rng.standard_normal(len(known)))
    try:
        values, vectors = linalg.eigs(
            operator, count, v0=start, ncv=3 * count + 40, maxiter=_RESTARTS, tol=1e-12
        )
    except linalg.ArpackError:
        return None
    return float(np.abs(values).max() ** (1 / (power.stride * power.products))), vectors


def _joined(basis: Floats, vectors: Any) -> Floats:
    """An orthonormal basis that also spans some complex vectors and their conjugates."""
    from scipy import linalg

    parts = np.hstack([vectors.real, vectors.imag])
    return np.hstack([basis, linalg.orth(parts - basis @ (basis.T @ parts), rcond=1e-7)])
