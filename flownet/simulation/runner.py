"""Driving an engine from tick to tick, with the interventions and recording in between."""

from __future__ import annotations

import copy
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from flownet.engine.choice import ENGINES, best_engine, start_engine
from flownet.engine.interface import Engine
from flownet.engine.interrupts import deferred_interrupt
from flownet.engine.state import Controls, Setup, State
from flownet.errors import FlownetError, InputError, RunError, did_you_mean, quoted
from flownet.limits import MOST_TICKS
from flownet.models.parameters import whole_number
from flownet.network import Network
from flownet.progress import TickProgress
from flownet.simulation.agenda import Agenda
from flownet.simulation.interventions import Intervention
from flownet.simulation.journal import Journal
from flownet.simulation.recorder import Recorder, Reel
from flownet.simulation.run import Run, RunInMemory
from flownet.simulation.script import Script
from flownet.simulation.waiters import Waiters
from flownet.store.memory import Recording
from flownet.store.record import Selection

_SLICE_SECONDS = 0.05  # how soon Ctrl-C and progress bars get their turn
_MOST_LOGGED = 10_000  # interventions that are kept although no trace needs them


class Answerer(Protocol):
    """Gives an engine the outputs of generator neurons."""

    def tick(self, engine: Engine) -> Iterator[None]:
        """Compute one tick. After each step of this, ordinary SimPy events must get to run."""

    def stop(self) -> None:
        """End every generator."""


class _OwnPast(NamedTuple):
    """What a snapshot brings back only to the simulation that took it, known by its agenda."""

    agenda: Agenda
    reel: Reel
    journal: Journal
    logged: int


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A simulation at one moment: its state, parameters and interventions."""

    state: State
    network: Network
    controls: Controls
    events_done: int
    own: _OwnPast | None = None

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
    waiters, generators, compute
        Set when the ticks are driven by a SimPy clock. ``compute`` then replaces `advance`.
    as_trace
        Makes the trace that a `RunError` carries.
    """

    def __init__(
        self,
        setup: Setup,
        state: State,
        selection: Selection,
        agenda: Agenda,
        engine: str,
        threads: int | None,
    ) -> None:
        if engine not in ENGINES:
            remedy = did_you_mean(str(engine), ENGINES)
            raise InputError(f"there is no engine {quoted(engine)}", remedy=remedy, key="engine")
        threads = None if threads is None else whole_number("threads", threads, 1, 2**20)
        self.setup, self.agenda = setup, agenda
        self.origin = Snapshot(state, setup.network, copy.deepcopy(setup.controls), 0)
        self.recorder = Recorder(selection, setup, state)
        self.slice = 1
        self.waiters: Waiters | None = None
        self.generators: Answerer | None = None
        self.compute: Callable[[int, Sequence[int]], None] | None = None
        self.as_trace: Callable[[Run], Any] = lambda run: None
        self._journal, self._planned = Journal(setup, state), 0
        self._most_logged = _MOST_LOGGED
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
        self._journal.log.append((engine.tick, intervention))
        if is_news:
            engine.touch(nodes)
            self.recorder.review(engine)
        if kind == "pulse":
            self._pulsed.append(intervention)
        self._next_stop = 0

    def hold_again(self, node: int, value: float) -> None:
        """Give an input that is being held another value, between ticks, at little cost."""
        self.setup.controls.held[node] = value
        self._journal.log.append((self.engine.tick, node, value))

    @property
    def event_count(self) -> int:
        """The interventions so far and to come. Only one that was not planned changes it."""
        return len(self._journal.log) + len(self.agenda) - self.agenda.done

    @contextmanager
    def keeping_journal(self) -> Iterator[None]:
        """Meanwhile forget no intervention, since pieces are being joined to one trace."""
        self._most_logged = MOST_TICKS
        try:
            yield
        finally:
            self._most_logged = _MOST_LOGGED

    def require_data(self, stop: int) -> None:
        """Refuse now a run up to ``stop`` for which an input is sure to lack values."""
        if stop > self.engine.tick and self.compute is None:
            self.agenda.foresee_data(self.setup, stop - 1)

    def record_until(self, stop: int, progress: TickProgress | None = None) -> None:
        """Start a new trace, and compute up to ``stop``. Ctrl-C waits for a tick to end."""
        with deferred_interrupt() as interrupts:
            self.recorder.begin(self.engine, stop)
            self._planned = stop
            self._forget_old_interventions()
            compute = self.compute or self.advance
            while progress and self.engine.tick + self.slice < stop and not interrupts:
                compute(self.engine.tick + self.slice, interrupts)
                progress(self.engine.tick)
            compute(stop, interrupts)

    def pieces(self, stop: int) -> Iterator[Run]:
        """Consecutive short runs up to ``stop``. The finished ticks come before an error does."""
        while (start := self.engine.tick) < stop:
            try:
                self.record_until(
                    start + min(stop - start, self.slice, self.recorder.ticks_within())
                )
            except (KeyboardInterrupt, FlownetError):
                if self.engine.tick > start:
                    yield self.run()
                raise
            yield self.run()

    def run(self) -> RunInMemory:
        """The present trace's ticks so far."""
        setup, tick, journal = self.setup, self.engine.tick, self._journal
        start, initial, tapes = self.recorder.reel(tick)
        return RunInMemory(
            network=setup.network,
            seed=setup.seed,
            span=range(start, tick),
            planned=max(tick, self._planned),
            initial=initial,
            final=self.engine.outputs(),
            selection=self.recorder.selection,
            recording=Recording(tapes, setup.trials, setup.network.size),
            make_script=partial(
                _script, journal, len(journal.log), tick, self.agenda, self.agenda.done
            ),
        )

    def advance(self, stop: int, interrupts: Sequence[int]) -> None:
        """Compute up to the tick ``stop`` in slices, or until there is an interrupt."""
        engine = self.engine
        while (tick := engine.tick) < stop and not interrupts:
            if self.generators:  # a playback, which needs no clock
                deque(self.tick() or (), 0)
                continue
            self._prepare(tick)
            count = 1 if self._pulsed else min(self.slice, stop - tick, self._next_stop - tick)
            started = time.perf_counter()
            self._advance_engine(engine, count)
            seconds = time.perf_counter() - started
            self.pace(count, seconds)
            self._end_pulses()
            self._consider_checkpoint(seconds)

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
            self._advance_engine(engine, 1)
        self._finish(engine)
        return None

    def snapshot(self) -> Snapshot:
        """The present moment."""
        state, setup, journal = self.engine.state(), self.setup, self._journal
        own = _OwnPast(self.agenda, self.recorder.reel(state.tick), journal, len(journal.log))
        return Snapshot(state, setup.network, copy.deepcopy(setup.controls), self.agenda.done, own)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a moment. The record goes back too if the snapshot was taken here."""
        engine, state, own = self.engine, snapshot.state, snapshot.own
        self.setup.network = snapshot.network
        self.setup.controls.overwrite(snapshot.controls)
        engine.load(state)
        if own and own.agenda is self.agenda:
            self.recorder.rewind(own.reel)
            self._journal = own.journal.branch(own.logged, state.tick)
        else:
            self.recorder.rewind(Reel(state.tick, state.history[:, -1], ()))
            self._journal = Journal(self.setup, state)
        self._planned = 0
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
            self._consider_checkpoint(math.inf)
        if len(self._journal.log) > self._most_logged and not len(self.recorder.selection.nodes):
            self._forget_old_interventions()

    def _advance_engine(self, engine: Engine, ticks: int) -> None:
        try:
            engine.advance(ticks)
        except RunError as error:
            error.trace = self.as_trace(self.run())
            raise

    def _consider_checkpoint(self, seconds: float) -> None:
        """With nothing recorded there are none, so that memory does not grow with the ticks."""
        if len(self.recorder.selection.nodes) and self._journal.wants_checkpoint(seconds):
            self._journal.keep(self.engine.state())

    def _forget_old_interventions(self) -> None:
        if len(self._journal.log) > self._most_logged:
            self._journal = Journal(self.setup, self.engine.state())

    def _converse(self, generators: Answerer, engine: Engine) -> Iterator[None]:
        postponed = self._postponed = []
        try:
            yield from generators.tick(engine)
            self._finish(engine)
        except RunError as error:
            error.trace = self.as_trace(self.run())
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


def _script(journal: Journal, logged: int, tick: int, agenda: Agenda, done: int) -> Script:
    return journal.script(logged, tick, agenda.coming(done))
