"""The leading eigenvalues of a tick's Jacobian, and the directions that belong to them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.analysis.equilibria.powers import modes_by_powers
from flownet.errors import TooLargeError

if TYPE_CHECKING:
    from scipy import sparse

Complexes = NDArray[np.complex128]

ALWAYS_DENSE = 300  # variables up to which all eigenvalues are found
_SLOW_IF_DENSE, _MOST_DENSE = 1500, 5000
_THIN = 10  # entries in a row, up to which many products cost no more than a step of Arnoldi's
_USUAL_COUNT, _RESTARTS = 12, 60
_ROUGHLY, _CLEAR = 0.02, 1.2  # an estimate's error, and the ratio by which a mode stands out


class Modes(NamedTuple):
    """Eigenvalues, largest in magnitude first, and eigenvectors as ``[mode, variable]``."""

    values: Complexes
    vectors: Complexes


def leading_modes(jacobian: sparse.csr_array, count: int = _USUAL_COUNT) -> Modes:
    """At least the ``count`` largest eigenvalues, and all whose magnitude is 1 or more.

    A small matrix gets all of them. Of a complex pair, the one above the real axis comes first.

    Raises
    ------
    TooLargeError
        If the matrix is too large to take whole, and its largest eigenvalues are too crowded.

    Examples
    --------
    >>> from scipy import sparse
    >>> leading_modes(sparse.csr_array([[0.5, 1.0], [0.0, -2.0]])).values
    array([-2. +0.j,  0.5+0.j])
    """
    return _by_powers(jacobian, count) or _one_tick_at_a_time(jacobian, count)


def outer_modes(jacobian: sparse.csr_array) -> Modes:
    """The `leading_modes` or, of a very large matrix, those that stand out from a stable bulk.

    The eigenvalues on the rim of a random matrix's bulk take very long to tell apart.
    """
    modes = _by_powers(jacobian, _USUAL_COUNT) or _standing_out(jacobian)
    return modes or _one_tick_at_a_time(jacobian, _USUAL_COUNT)


def largest_first(values: Complexes) -> NDArray[np.intp]:
    """The order of eigenvalues by magnitude, with the upper one of a complex pair first."""
    return np.asarray(np.lexsort((-values.imag, -values.real, -np.abs(values))))


def _by_powers(jacobian: sparse.csr_array, count: int) -> Modes | None:
    size = jacobian.shape[0]
    is_thin = size > _SLOW_IF_DENSE and jacobian.nnz <= _THIN * size
    found = modes_by_powers(jacobian, count) if is_thin else None
    return _in_order(*found) if found else None


def _standing_out(jacobian: sparse.csr_array) -> Modes | None:
    if jacobian.shape[0] > _MOST_DENSE and (rough := _by_arnoldi(jacobian, _USUAL_COUNT, _ROUGHLY)):
        sizes = np.abs(rough.values)
        beyond = _CLEAR * sizes[-1]
        count = int((sizes > beyond).sum())
        if count and beyond < 1:
            return _by_arnoldi(jacobian, count)
    return None


def _one_tick_at_a_time(jacobian: sparse.csr_array, count: int) -> Modes:
    size = jacobian.shape[0]
    while size > ALWAYS_DENSE and count <= size // 20:
        modes = _by_arnoldi(jacobian, count)
        if modes is None:
            break
        if abs(modes.values[-1]) < 1 - 1e-9:
            return modes
        count *= 3
    if size > _MOST_DENSE:
        raise TooLargeError(
            f"the leading eigenvalues of {size:,} variables are too many or too crowded to find; "
            f"the limit for finding all of them is {_MOST_DENSE:,} variables",
            remedy="Take a smaller network, shorter delays or a longer dt.",
        )
    return _in_order(*np.linalg.eig(jacobian.toarray()))


def _by_arnoldi(jacobian: sparse.csr_array, count: int, error: float = 1e-12) -> Modes | None:
    from scipy.sparse import linalg

    size = jacobian.shape[0]
    matrix = jacobian.toarray() if jacobian.nnz > size**2 / 4 else jacobian
    start = np.random.default_rng(0).standard_normal(size)
    try:
        # With few vectors, ARPACK may settle on the wrong ones of a crowded rim.
        found = linalg.eigs(
            matrix, count, v0=start, ncv=3 * count + 40, maxiter=_RESTARTS, tol=error
        )
    except linalg.ArpackError:
        return None
    return _in_order(*found)


def _in_order(values: Any, columns: Any) -> Modes:
    order = largest_first(values)
    return Modes(values[order].astype(complex), columns.T[order].astype(complex))
