"""The shape of a network's wiring."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from flownet.errors import InputError
from flownet.network.edges import Edges, Ints

if TYPE_CHECKING:
    from flownet.network.network import Network

Architecture = Literal["single-layer", "multilayer", "recurrent"]

_ALWAYS_DENSE = 400
_MOST_DENSE = 4000
_RADIUS_BITS = 24


def architecture(network: Network) -> Architecture:
    """Classify a network by its edges, whatever their weights and delays.

    Returns
    -------
    str
        ``"recurrent"`` if the edges form a cycle, which may be a self-loop; otherwise
        ``"multilayer"`` if some node both receives and sends; otherwise ``"single-layer"``.
    """
    edges = network.edges
    receives = np.diff(edges.starts) > 0
    if not receives[edges.source].any():
        return "single-layer"
    if (edges.source < edges.target).all():
        return "multilayer"
    if (edges.source == edges.target).any():
        return "recurrent"
    return "recurrent" if strong_components(edges).max() + 1 < network.size else "multilayer"


def strong_components(edges: Edges) -> Ints:
    """A label for each node, shared by those that can reach each other."""
    from scipy.sparse import csgraph, csr_array

    size = len(edges.starts) - 1
    present = np.ones(len(edges), bool)
    graph = csr_array((present, edges.source, edges.starts), (size, size), copy=True)
    graph.sum_duplicates()  # SciPy's search can loop for ever on parallel edges
    labels: Ints = csgraph.connected_components(graph, connection="strong")[1]
    return labels


def spectral_radius(
    source: NDArray[np.int32], target: NDArray[np.int32], weight: NDArray[np.float64]
) -> float:
    """The largest magnitude among the eigenvalues of some edges' weight matrix.

    It is rounded to 24 bits, since the last ones depend on the machine's linear algebra.

    >>> spectral_radius(np.array([0, 1]), np.array([1, 0]), np.array([2.0, -8.0]))
    4.0
    """
    from scipy.sparse import csgraph, csr_array

    if not weight.any():
        return 0.0
    size = int(max(source.max(), target.max())) + 1
    largest = float(np.abs(weight).max())
    matrix = csr_array((weight / largest, (target, source)), (size, size))
    matrix.eliminate_zeros()

    # The eigenvalues are those of the strongly connected components, and an iterative
    # solver does not converge on the acyclic rest.
    _, labels = csgraph.connected_components(matrix, connection="strong")
    sizes = np.bincount(labels)
    radius = np.abs(matrix.diagonal()[sizes[labels] == 1]).max(initial=0.0)
    order = np.argsort(labels, kind="stable")
    matrix = matrix[order][:, order]
    ends = np.cumsum(sizes)
    for label in np.flatnonzero(sizes > 1):
        members = slice(ends[label] - sizes[label], ends[label])
        radius = max(radius, _connected_radius(matrix[members, members]))

    fraction, exponent = math.frexp(float(radius) * largest)
    return float(np.ldexp(np.rint(fraction * 2**_RADIUS_BITS), exponent - _RADIUS_BITS))


def scaled_to_radius(
    source: NDArray[np.int32], target: NDArray[np.int32], weight: NDArray[np.float64], radius: float
) -> NDArray[np.float64]:
    """The weights, multiplied by the factor that gives them the spectral radius ``radius``."""
    if radius < 0:
        raise InputError(
            f"a spectral radius cannot be {radius:g}",
            remedy="Give 0 or more.",
            key="spectral_radius",
        )
    present = spectral_radius(source, target, weight)
    if present == 0:
        raise InputError(
            f"these edges have spectral radius 0, which no factor turns into {radius:g}",
            remedy="Only edges that form a cycle have a radius. Set their weights instead.",
            key="spectral_radius",
        )
    with np.errstate(over="ignore", invalid="ignore"):  # the builder refuses such weights
        return weight * (radius / present)


def _connected_radius(matrix: Any) -> float:
    from scipy.sparse.linalg import ArpackError, eigs

    size = matrix.shape[0]
    if matrix.nnz == size:  # a ring, whose eigenvalues are all equally large
        return math.exp(np.log(np.abs(matrix.data)).mean())
    if size > _ALWAYS_DENSE:
        start = np.random.default_rng(0).standard_normal(size)
        try:
            # A random matrix has many eigenvalues near the rim; asked for one, ARPACK may
            # settle on the wrong one.
            found = eigs(
                matrix, 12, v0=start, ncv=64, maxiter=500, tol=1e-11, return_eigenvectors=False
            )
            return float(np.abs(found).max())
        except ArpackError:
            if size > _MOST_DENSE:
                raise InputError(
                    f"the spectral radius of these {size:,} neurons does not converge",
                    remedy="Set their weights instead.",
                    key="spectral_radius",
                ) from None
    return float(np.abs(np.linalg.eigvals(matrix.toarray())).max())
