"""Driving an engine from tick to tick, with the interventions and recording in between."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from flownet.engine.choice import best_engine, start_engine
from flownet.engine.interface import Engine
from flownet.engine.state import Controls, Setup, State
from flownet.errors import RunError
from flownet.network import Network
from flownet.simulation.agenda import Agenda
from flownet.simulation.generators import Generators
from flownet.simulation.interventions import Intervention
from flownet.simulation.recorder import Recorder, Reel
from flownet.simulation.waiters import Waiters
from flownet.store.record import Selection

_SLICE_SECONDS = 0.05  # how soon Ctrl-C and progress bars get their turn


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A simulation at one moment: its state, parameters and interventions."""

    state: State
    network: Network
    controls: Controls
    events_done: int
    reel: Reel | None = None
    owner: object = None

    @property
    def tick(self) -> int:
        """The tick that is computed next."""
        return self.state.tick


class Runner:
    """Owns the engine, and starts or changes it when that pays.

    Attributes
    ----------
    slice
        How many ticks take about `_SLICE_SECONDS`.
    waiters, generators
        Set when the ticks are driven by a SimPy clock.
    """

    def __init__(
        self, setup: Setup, selection: Selection, agenda: Agenda, engine: str, threads: int | None
    ) -> None:
        self.setup, self.agenda = setup, agenda
        state = State.before_tick_zero(setup.network, setup.seed, setup.trials)
        self.origin = Snapshot(state, setup.network, Controls.of(setup.network), 0)
        self.recorder = Recorder(selection, setup, state.history[:, -1])
        self.slice = 1
        self.waiters: Waiters | None = None
        self.generators: Generators | None = None
        self._wanted, self._threads = engine, threads
        self._engine: Engine | None = None
        self._ticks_asked = 0
        self._next_stop = 0
        self._pulsed: list[Intervention] = []
        self._computing: int | None = None
        self._postponed: list[Intervention] | None = None

    @property
    def engine(self) -> Engine:
        """The engine, started if need be."""
        return self._engine or self.expect(0)

    def expect(self, ticks: int) -> Engine:
        """The engine for that many more ticks. ``auto`` moves on to the compiled one in time."""
        self._ticks_asked += ticks
        if self._engine and (self._wanted != "auto" or self._engine.name == "compiled"):
            return self._engine
        name = self._wanted
        name = best_engine(self.setup, self._ticks_asked) if name == "auto" else name
        if self._engine is None or self._engine.name != name:
            state = self._engine.state() if self._engine else self.origin.state
            self._engine = start_engine(name, self.setup, state, self._threads)
            self.recorder.hand_over(self._engine)
        return self._engine

    @property
    def is_between_ticks(self) -> bool:
        """False while generator neurons are being asked for their outputs."""
        return self._postponed is None

    def intervene(self, intervention: Intervention) -> None:
        """Make a change that holds from the next tick on."""
        if self._postponed is not None:
            self._postponed.append(intervention)
            return
        engine, kind, nodes = self.engine, intervention.kind, intervention.nodes
        is_news = kind in ("set", "clamp") or not self.setup.controls.touched[nodes].all()
        intervention.apply(self.setup)
        if is_news:
            engine.touch(nodes)
            self.recorder.review(engine)
        if kind == "pulse":
            self._pulsed.append(intervention)
        self._next_stop = 0

    def advance(self, stop: int, interrupts: Sequence[int]) -> None:
        """Compute up to the tick ``stop`` in slices, or until there is an interrupt."""
        engine = self.engine
        while (tick := engine.tick) < stop and not interrupts:
            self._prepare(tick)
            count = 1 if self._pulsed else min(self.slice, stop - tick, self._next_stop - tick)
            started = time.perf_counter()
            try:
                engine.advance(count)
            except RunError as error:
                error.trace = self.recorder.trace(engine)
                raise
            self.pace(count, time.perf_counter() - started)
            self._end_pulses()

    def pace(self, ticks: int, seconds: float) -> None:
        """Learn how many ticks make a slice."""
        fitting = int(ticks * _SLICE_SECONDS / max(seconds, 1e-9))
        if ticks >= self.slice or fitting > self.slice:
            self.slice = max(1, min(fitting, 16 * self.slice))

    def tick(self) -> Iterator[None] | None:
        """One beat of a `Clock`. After an interruption it finishes what was begun."""
        engine = self.engine
        tick = engine.tick
        if self._computing is None:
            self._computing = tick
        if tick == self._computing:
            self._prepare(tick)
            if self.generators:
                return self._converse(self.generators, engine)
            try:
                engine.advance(1)
            except RunError as error:
                error.trace = self.recorder.trace(engine)
                raise
        self._finish(engine)
        return None

    def snapshot(self, owner: object) -> Snapshot:
        """The present moment."""
        state, setup = self.engine.state(), self.setup
        controls, reel = copy.deepcopy(setup.controls), self.recorder.reel(state.tick)
        return Snapshot(state, setup.network, controls, self.agenda.done, reel, owner)

    def restore(self, snapshot: Snapshot, owner: object) -> None:
        """Go back to a moment. The record goes back too if the snapshot is the owner's."""
        engine, state = self.engine, snapshot.state
        self.setup.network = snapshot.network
        self.setup.controls.overwrite(snapshot.controls)
        engine.load(state)
        reel = snapshot.reel if snapshot.owner is owner else None
        self.recorder.rewind(reel or Reel(state.tick, state.history[:, -1], ()))
        self.agenda.done, self._next_stop, self._computing = snapshot.events_done, 0, None
        pulsed = np.flatnonzero(snapshot.controls.pulse)
        self._pulsed = [Intervention("pulse", pulsed)] if pulsed.size else []

    def _prepare(self, tick: int) -> None:
        if tick >= self._next_stop:
            for intervention in self.agenda.due(tick):
                self.intervene(intervention)
            self.agenda.require_data(self.setup, tick)
            self._next_stop = self.agenda.next_stop(self.setup)
        if tick >= self.recorder.stop:
            self.recorder.extend(self.engine)

    def _converse(self, generators: Generators, engine: Engine) -> Iterator[None]:
        postponed = self._postponed = []
        try:
            yield from generators.tick(engine)
            self._finish(engine)
        except RunError as error:
            error.trace = self.recorder.trace(engine)
            raise
        finally:
            self._postponed = None
            for intervention in postponed:
                self.intervene(intervention)

    def _finish(self, engine: Engine) -> None:
        self._end_pulses()
        if self.waiters and self._computing is not None:
            self.waiters.notify(engine, self._computing)
        self._computing = None

    def _end_pulses(self) -> None:
        while self._pulsed:
            self.setup.controls.pulse[self._pulsed.pop().nodes] = 0.0
