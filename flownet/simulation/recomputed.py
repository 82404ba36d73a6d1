"""A replay as a run of its own. A large one is computed piece by piece, as it is read."""

from __future__ import annotations

import bisect
from collections import deque

import numpy as np

from flownet.limits import require_memory
from flownet.models.parameters import Floats
from flownet.network.names import Indices
from flownet.simulation import replay
from flownet.simulation.run import Run
from flownet.simulation.runner import Runner
from flownet.store.record import Record, Selection

_MOST_HELD_BYTES = 2**27
_PIECE_BYTES = 2**24
_PIECES_KEPT = 3  # so that reading a second variable of the same ticks needs no rewinding


def is_large(selection: Selection, span: range, trials: int) -> bool:
    """Whether that record is better computed when it is read than held in memory."""
    return _bytes(selection, span, trials) > _MOST_HELD_BYTES


def again(run: Run, record: Record, stop: int) -> Run:
    """See `Trace.replay`."""
    selection = Selection(record, run.network)
    span = replay.replayed_span(run, selection, stop)
    if is_large(selection, span, len(run.final)):
        return RecomputedRun(run, selection, span)
    whole = replay.replay(run, record, stop)[1]
    replay.refuse(replay.first_disagreement(run, whole))
    return whole


class RecomputedRun:
    """A `Run` that holds only the pieces that were read last."""

    def __init__(self, run: Run, selection: Selection, span: range) -> None:
        self._original, self.selection, self.script = run, selection, run.script
        self.seed, self.span, self.planned = run.seed, span, span.stop
        self._pieces: deque[Run] = deque(maxlen=_PIECES_KEPT)
        self._runner = self._runner_at(span.start)
        self.initial = self._runner.engine.outputs()
        end = run if span.stop == run.span.stop else replay.runner_at(run, span.stop, 0).run()
        self.final, self.network = end.final, self.script.setup_at(span.stop - 1).network
        self.nbytes = _bytes(selection, span, len(self.final))

    def read(self, variable: str, nodes: Indices, ticks: range, trials: slice) -> Floats:
        shape = (len(self.final[trials]), len(ticks), len(nodes))
        size = 8.0 * np.prod(shape, dtype=float)
        require_memory(size, "that part of the trace", "Select less of it.")
        values, done = np.empty(shape), 0
        while done < len(ticks):
            piece = self._piece_with(ticks[done])
            end = bisect.bisect_left(ticks, piece.span.stop)
            values[:, done:end], done = piece.read(variable, nodes, ticks[done:end], trials), end
        return values

    def _piece_with(self, tick: int) -> Run:
        for piece in self._pieces:
            if tick in piece.span:
                return piece
        checkpoints = self.script.checkpoint_ticks
        nearest = checkpoints[bisect.bisect_right(checkpoints, tick) - 1]
        if not nearest <= self._runner.engine.tick <= tick:
            self._runner = self._runner_at(tick)
        recorder = self._runner.recorder
        recorder.selection = Selection(Record([]), self.network)
        self._runner.record_until(tick)
        recorder.selection = self.selection
        self._runner.record_until(min(self.span.stop, tick + recorder.ticks_within(_PIECE_BYTES)))
        piece = self._runner.run()
        replay.refuse(replay.first_disagreement(self._original, piece))
        self._pieces.append(piece)
        return piece

    def _runner_at(self, tick: int) -> Runner:
        return replay.runner_at(self._original, tick, self.span.stop - tick)


def _bytes(selection: Selection, span: range, trials: int) -> int:
    return int(selection.bytes_per_tick(trials) * len(span))
