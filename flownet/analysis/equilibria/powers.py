"""The leading eigenvalues of a large matrix with few entries, by way of a power of it.

Long delays and short ticks crowd the eigenvalues around 1, where Arnoldi's method cannot tell them
apart. Those of many ticks together lie far apart, and have the same eigenvectors.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from flownet.models.parameters import Floats

if TYPE_CHECKING:
    from scipy import sparse

_MOST_TICKS = 100
_MOST_GROWTH = 1e4  # over those ticks, beyond which the leading mode's rounding would hide others
_MOST_MODES, _RESTARTS = 200, 20
_ERROR = 1e-9


def modes_by_powers(matrix: sparse.csr_array, count: int) -> tuple[Any, Any] | None:
    """At least ``count`` leading eigenvalues and all from magnitude 1 on, and their eigenvectors.

    One search sees only one of several equal eigenvalues, such as copies of a circuit have. So each
    further search leaves out what has been found, until it meets none that is wanted.

    Returns
    -------
    tuple or None
        The eigenvalues, and the eigenvectors as columns. None if they are too many or too crowded.

    Examples
    --------
    >>> from scipy import sparse
    >>> values, _ = modes_by_powers(sparse.diags_array([1.01, 1.01, *np.arange(200) / 200]), 3)
    >>> np.sort(values.real)[::-1][:3].round(3)
    array([1.01 , 1.01 , 0.995])
    """
    rng = np.random.default_rng(0)
    ticks = _ticks_for(matrix, rng)
    basis, values = np.empty((matrix.shape[0], 0)), np.empty(0)
    while len(values) < _MOST_MODES:
        further = _search(matrix, ticks, basis, max(count, len(values) // 2), rng)
        if further is None:
            return None
        largest, vectors = further
        is_complete = largest < 1 - _ERROR and (np.abs(values) >= largest - _ERROR).sum() >= count
        basis = _joined(basis, vectors)
        values, weights = np.linalg.eig(basis.T @ (matrix @ basis))
        if is_complete:
            is_sure = np.abs(values) >= largest - _ERROR
            values, columns = values[is_sure], basis @ weights[:, is_sure]
            misses = np.linalg.norm(matrix @ columns - values * columns, axis=0)
            return (values, columns) if len(values) and misses.max() < _ERROR else None
    return None


def _ticks_for(matrix: sparse.csr_array, rng: np.random.Generator) -> int:
    """How many ticks to take together, by how a random change grows or shrinks."""
    change, growths = rng.standard_normal(matrix.shape[0]), []
    for _ in range(2 * _MOST_TICKS):
        change = matrix @ change
        length = float(np.linalg.norm(change))
        if not 0 < length < math.inf:
            return 1
        change /= length
        growths.append(math.log(length))
    rate = abs(sum(growths[_MOST_TICKS:])) / _MOST_TICKS
    return int(np.clip(math.log(_MOST_GROWTH) / (rate + _ERROR), 1, _MOST_TICKS))


def _search(
    matrix: sparse.csr_array, ticks: int, known: Floats, count: int, rng: np.random.Generator
) -> tuple[float, Any] | None:
    """The largest magnitude of an eigenvalue outside the ``known`` space, and leading vectors."""
    from scipy.sparse import linalg

    def advance(change: Floats) -> Floats:
        for _ in range(ticks):
            change = matrix @ change
        return np.asarray(change - known @ (known.T @ change))

    power = linalg.LinearOperator(matrix.shape, advance, dtype=float)
    start = advance(rng.standard_normal(matrix.shape[0]))
    try:
        values, vectors = linalg.eigs(
            power, count, v0=start, ncv=3 * count + 40, maxiter=_RESTARTS, tol=1e-12
        )
    except linalg.ArpackError:
        return None
    return float(np.abs(values).max() ** (1 / ticks)), vectors


def _joined(basis: Floats, vectors: Any) -> Floats:
    """An orthonormal basis that also spans some complex vectors and their conjugates."""
    from scipy import linalg

    parts = np.hstack([vectors.real, vectors.imag])
    return np.hstack([basis, linalg.orth(parts - basis @ (basis.T @ parts), rcond=1e-7)])
