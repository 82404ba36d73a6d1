"""NumPy's ``.npy`` and ``.npz`` files: a matrix, dense or SciPy's sparse, or flownet's edges."""

from __future__ import annotations

import io
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from flownet.errors import InputError
from flownet.files import read_archive
from flownet.formats.graph_file import Choices, GraphFile
from flownet.formats.matrices import from_entries
from flownet.limits import MOST_NODES, require_memory
from flownet.network import Network

SUFFIXES = (".npy", ".npz")
_EDGE_KINDS = {"names": "U", "source": "iu", "target": "iu", "weight": "iuf", "delay": "iu"}
_BYTES_PER_NODE = 600


def edge_arrays(network: Network) -> bytes:
    """An ``.npz`` file with a network's ``names``, and each edge's ends as places in them."""
    stream = io.BytesIO()
    arrays = {key: getattr(network.edges, key) for key in list(_EDGE_KINDS)[1:]}
    np.savez(stream, names=np.array(network.names), **arrays)
    return stream.getvalue()


def read_arrays(path: Path, choices: Choices) -> GraphFile:
    """The graph of a matrix, or of what `edge_arrays` wrote."""
    found = _load(path)
    if isinstance(found, dict):
        choices.allow_only("a file of edge arrays")
        return _edges(path, found)
    size = max(found.shape, default=0)
    if size > MOST_NODES:
        raise InputError(f"a network can have at most {MOST_NODES:,} nodes", place=str(path))
    require_memory(size * _BYTES_PER_NODE, f"the {size:,} nodes of {path}", "Use a smaller matrix.")
    row, column = found.coords
    is_edge = found.data != 0
    return from_entries(
        path, found.shape, row[is_edge], column[is_edge], found.data[is_edge], choices
    )


def read_matrix_array(path: Path) -> Any:
    """A matrix of any shape."""
    if isinstance(found := _load(path), dict):
        raise InputError(
            "these arrays are no matrix", remedy="Give the file as 'graph'.", place=str(path)
        )
    require_memory(
        8.0 * found.shape[0] * found.shape[1], f"the matrix in {path}", "Give it as 'graph'."
    )
    return found.toarray()


def _load(path: Path) -> Any:
    """A sparse matrix of floats, or the arrays of edges."""
    from scipy import sparse

    stream = read_archive(path, memory_per_byte=3)
    with _explaining(path):
        found = np.load(stream, allow_pickle=False)
        if not isinstance(found, np.ndarray):
            if "names" in found:
                return dict(found)
            if "format" in found:
                stream.seek(0)
                found = sparse.load_npz(stream)
                getattr(found, "check_format", bool)(True)  # or bad indices could crash SciPy
            elif len(found.files) == 1:
                found = found[found.files[0]]
            else:
                raise ValueError(f"it holds the arrays {found.files[:8]}")
        if found.ndim != 2 or found.dtype.kind not in "biuf":
            raise ValueError(f"it holds {found.dtype} in the shape {found.shape}")
        matrix = sparse.coo_array(found.astype(np.float64))
    if not np.isfinite(matrix.data).all():
        at = int(np.isfinite(matrix.data).argmin())
        cause = f"the entry [{matrix.row[at]}, {matrix.col[at]}] is {matrix.data[at]}"
        raise InputError(cause, remedy="Write 0 for no edge.", place=str(path))
    return matrix


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    broken = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, RuntimeError, EOFError)
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, MemoryError, *broken) as error:
        reason = "it holds Python objects" if "pickle" in str(error) else str(error)
        raise InputError(
            f"this is not one matrix of numbers: {reason}",
            remedy="Write it with numpy.save or scipy.sparse.save_npz.",
            place=str(path),
        ) from None


def _edges(path: Path, arrays: dict[str, Any]) -> GraphFile:
    names, source, target, weight, delay = (np.asarray(arrays.get(key)) for key in _EDGE_KINDS)
    columns = zip((names, source, target, weight, delay), _EDGE_KINDS.values(), strict=True)
    if not (
        all(array.ndim == 1 and array.dtype.kind in kinds for array, kinds in columns)
        and len(source) == len(target) == len(weight) == len(delay)
        and all(((ends >= 0) & (ends < len(names))).all() for ends in (source, target))
    ):
        raise InputError(
            "these arrays are no edge list",
            remedy="It needs names, and for each edge a source, a target, a weight and a delay.",
            place=str(path),
        )
    one_way, facts = np.zeros(len(source), bool), {"format": "arrays of edges"}
    return GraphFile(
        path, names.tolist(), source, target, weight.astype(float), delay, one_way, facts
    )
