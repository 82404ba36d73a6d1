"""Recorded arrays in memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flownet.engine.interface import Tape
from flownet.limits import require_memory
from flownet.models.parameters import Floats
from flownet.network.names import Indices


def finished_part(tape: Tape, stop: int) -> Tape:
    """The rows of a tape before the tick ``stop``, read-only."""
    ticks = range(tape.ticks.start, min(tape.ticks.stop, stop), tape.ticks.step)
    tracks = [track._replace(values=track.values[:, : len(ticks)]) for track in tape.tracks]
    for track in tracks:
        track.values.flags.writeable = False
    return Tape(ticks, tracks)


class Recording:
    """Consecutive tapes, read as one."""

    def __init__(self, tapes: Sequence[Tape], trials: int, size: int) -> None:
        self._tapes = [tape for tape in tapes if tape.ticks]
        self._trials, self._size = trials, size

    @property
    def ticks(self) -> NDArray[np.int64]:
        """The recorded ticks."""
        spans = [range(0), *(tape.ticks for tape in self._tapes)]
        return np.concatenate([np.arange(span.start, span.stop, span.step) for span in spans])

    @property
    def nbytes(self) -> int:
        """The memory that the recorded values take."""
        return sum(track.values.nbytes for tape in self._tapes for track in tape.tracks)

    def read(self, variable: str, nodes: Indices) -> Floats:
        """``[trial, tick, node]`` as float64, with NaN where a node has no such variable."""
        for track in self._tapes[0].tracks if len(self._tapes) == 1 else ():
            is_whole = track.variable == variable and np.array_equal(track.nodes, nodes)
            if is_whole and track.values.dtype == np.float64:
                return track.values
        shape = (self._trials, sum(len(tape.ticks) for tape in self._tapes), len(nodes))
        require_memory(
            8.0 * shape[0] * shape[1] * shape[2],
            f"the whole of {variable} as floats",
            'Take some nodes at a time, as in trace["a"].',
        )
        values = np.full(shape, np.nan)
        column = np.full(self._size, -1)
        column[nodes] = np.arange(len(nodes))
        row = 0
        for tape in self._tapes:
            rows = values[:, row : row + len(tape.ticks)]
            for track in tape.tracks:
                if track.variable == variable:
                    wanted = np.flatnonzero(column[track.nodes] >= 0)
                    places = _as_slice(column[track.nodes[wanted]])
                    rows[..., places] = track.values[..., _as_slice(wanted)]
            row += len(tape.ticks)
        return values


def _as_slice(indices: Indices) -> Indices | slice:
    """Consecutive indices as a slice, which NumPy copies several times as fast."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(indices[0], indices[-1] + 1)
    return indices
