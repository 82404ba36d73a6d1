"""Edges as arrays in a NumPy ``.npz`` file, which keeps every bit and loads at once."""

from __future__ import annotations

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from flownet.errors import InputError
from flownet.formats.edge_list import EdgeList
from flownet.limits import require_memory
from flownet.network import Network
from flownet.tables import read_bytes

_KINDS = {"names": "U", "source": "iu", "target": "iu", "weight": "iuf", "delay": "iu"}


def edge_arrays(network: Network) -> bytes:
    """The file for a network: its ``names``, and each edge's ends as places in them."""
    stream = io.BytesIO()
    arrays = {key: getattr(network.edges, key) for key in list(_KINDS)[1:]}
    np.savez(stream, names=np.array(network.names), **arrays)
    return stream.getvalue()


def read_edge_arrays(path: Path) -> EdgeList:
    """Read what `edge_arrays` wrote."""
    arrays = _arrays(path)
    is_right = all(
        key in arrays and arrays[key].dtype.kind in kinds and arrays[key].ndim == 1
        for key, kinds in _KINDS.items()
    )
    if is_right:
        names, source, target, weight, delay = map(arrays.__getitem__, _KINDS)
        is_right = len(source) == len(target) == len(weight) == len(delay) and all(
            ((ends >= 0) & (ends < len(names))).all() for ends in (source, target)
        )
    if not is_right:
        raise InputError(
            "these arrays are no edge list",
            remedy="It needs names, and for each edge a source, a target, a weight and a delay.",
            place=str(path),
        )
    lines = np.zeros(len(source), np.int64)
    return EdgeList(names.tolist(), source, target, weight.astype(float), delay, lines, ())


def _arrays(path: Path) -> dict[str, Any]:
    stream = io.BytesIO(read_bytes(path, memory_per_byte=1))
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        require_memory(3 * size, f"reading {path}", "Use a smaller network.")
        stream.seek(0)
        return dict(np.load(stream, allow_pickle=False))
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"this is no .npz file of plain arrays: {error}"
        raise InputError(cause, remedy="Write it again.", place=str(path)) from None
