"""Keeping an engine supplied with tape."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.engine.interface import Engine, Tape
from flownet.engine.state import UNIT, Setup, State
from flownet.limits import MOST_TICKS
from flownet.models.parameters import Floats
from flownet.store.memory import finished_part
from flownet.store.record import Selection

_FIRST_TAPE_BYTES = 2**18
_LARGEST_TAPE_BYTES = 2**25


class Reel(NamedTuple):
    """The finished tapes since the tick ``start``, and the outputs just before it."""

    start: int
    initial: Floats
    tapes: tuple[Tape, ...]


class Recorder:
    """Records one trace at a time.

    Attributes
    ----------
    stop
        The first tick for which the engine has no tape.
    """

    def __init__(self, selection: Selection, setup: Setup, state: State) -> None:
        self.selection, self._setup = selection, setup
        self._tape: Tape | None = None
        self._is_unit: NDArray[np.bool_] | None = None
        self._next_bytes = _FIRST_TAPE_BYTES
        self.rewind(Reel(state.tick, state.history[:, -1], ()))

    def rewind(self, reel: Reel) -> None:
        """Go on from the end of another reel."""
        self._reel, self._tape, self._is_unit, self.stop = reel, None, None, 0

    def begin(self, engine: Engine, stop: int) -> None:
        """Start a new trace, with room up to the tick ``stop``."""
        tape = self._new_tape(engine, stop)  # a refusal must not cost the last trace
        self._reel, self._tape = Reel(engine.tick, engine.outputs(), ()), None
        self._attach(engine, tape, stop)

    def extend(self, engine: Engine) -> None:
        """Make room for more ticks of a run whose length is not known."""
        stop = engine.tick + self.ticks_within(self._next_bytes)
        self._next_bytes = min(2 * self._next_bytes, _LARGEST_TAPE_BYTES)
        self._attach(engine, self._new_tape(engine, stop), stop)

    def ticks_within(self, size: int = _LARGEST_TAPE_BYTES) -> int:
        """How many ticks surely fit in that many bytes; at least one."""
        each = self.selection.bytes_per_tick(self._setup.trials)
        return max(1, int(size / each)) if each else MOST_TICKS

    def review(self, engine: Engine) -> None:
        """Change tapes if an output that is recorded in a byte may no longer fit one."""
        was_unit, self._is_unit = self._is_unit, self._setup.output_kinds(engine.outputs()) <= UNIT
        if self._tape and was_unit is not None and (was_unit & ~self._is_unit).any():
            self._attach(engine, self._new_tape(engine, self.stop), self.stop)

    def reel(self, tick: int) -> Reel:
        """What has been recorded before ``tick``."""
        if self._tape is None:
            return self._reel
        return self._reel._replace(tapes=(*self._reel.tapes, finished_part(self._tape, tick)))

    def hand_over(self, engine: Engine) -> None:
        """Let another engine go on with the present tape."""
        if self._tape is not None:
            engine.attach(self._tape)

    def _new_tape(self, engine: Engine, stop: int) -> Tape:
        if self._is_unit is None:
            self._is_unit = self._setup.output_kinds(engine.outputs()) <= UNIT
        return self.selection.tape(engine.tick, stop, self._setup.trials, self._is_unit)

    def _attach(self, engine: Engine, tape: Tape, stop: int) -> None:
        self._reel, self._tape, self.stop = self.reel(engine.tick), tape, stop
        engine.attach(tape)
