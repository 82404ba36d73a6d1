"""Recorded arrays in memory."""

from __future__ import annotations

import bisect
from collections.abc import Sequence

import numpy as np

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
    def nbytes(self) -> int:
        """The memory that the recorded values take."""
        return sum(track.values.nbytes for tape in self._tapes for track in tape.tracks)

    def read(self, variable: str, nodes: Indices, ticks: range, trials: slice) -> Floats:
        """``[trial, tick, node]`` as float64, with NaN where a node has no such variable."""
        parts = [
            (track, *rows)
            for tape in self._tapes
            if (rows := _rows(tape, ticks))
            for track in tape.tracks
            if track.variable == variable
        ]
        if len(parts) == 1:
            track, source, _ = parts[0]
            if track.values.dtype == np.float64 and np.array_equal(track.nodes, nodes):
                return track.values[trials, source]
        shape = (len(range(self._trials)[trials]), len(ticks), len(nodes))
        require_memory(
            8.0 * shape[0] * shape[1] * shape[2],
            f"the whole of {variable} as floats",
            'Take some nodes at a time, as in trace["a"], or go through trace.pieces().',
        )
        values = np.full(shape, np.nan)
        column = np.full(self._size, -1)
        column[nodes] = np.arange(len(nodes))
        for track, source, target in parts:
            wanted = np.flatnonzero(column[track.nodes] >= 0)
            places = as_slice(column[track.nodes[wanted]])
            values[:, target, places] = track.values[trials, source, as_slice(wanted)]
        return values


def _rows(tape: Tape, ticks: range) -> tuple[slice, slice] | None:
    """The rows of a tape that hold some of the recorded ``ticks``, and their places among those."""
    first, stop = (bisect.bisect_left(ticks, end) for end in (tape.ticks.start, tape.ticks.stop))
    if not (held := ticks[first:stop]):
        return None
    step = max(1, held.step // tape.ticks.step)
    rows = slice(tape.ticks.index(held[0]), tape.ticks.index(held[-1]) + 1, step)
    return rows, slice(first, stop)


def as_slice(indices: Indices) -> Indices | slice:
    """Consecutive indices as a slice, which NumPy copies several times as fast."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices
