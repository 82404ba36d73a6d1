"""Advancing an engine, and stopping it wherever something is due between two ticks."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from flownet.engine.choice import EngineChoice
from flownet.engine.edge_state import likely_bytes
from flownet.engine.interface import Engine
from flownet.engine.state import Setup, State
from flownet.errors import FlownetError
from flownet.network import Network
from flownet.network.names import Indices
from flownet.progress import TickProgress, deferred_interrupt
from flownet.stepping.edge_settings import EdgeSetting
from flownet.stepping.events import EventQueue
from flownet.stepping.interventions import Intervention
from flownet.stepping.provenance import LogPosition, Provenance, ProvenanceLog
from flownet.stepping.recorder import Recorder, RecordSoFar
from flownet.stepping.recording import LatestState, MemoryRecording, Origin
from flownet.stepping.settings import is_grouped_alike, regrouped
from flownet.store.memory import Buffers
from flownet.store.record import Selection

_SLICE_SECONDS = 0.05  # how soon Ctrl-C and progress bars get their turn
# Several pieces are under way at once, so they are no larger than it takes to pay for making one.
_PIECE_BYTES, _PIECE_TICKS = 2**22, 512
_FEW_EDGE_BYTES = 2**18  # a trace copies that much at once, and so need not hold on to the engine


class _OwnPast(NamedTuple):
    """What a snapshot brings back only to the simulation that took it, known by its events."""

    events: EventQueue
    record: RecordSoFar
    log: LogPosition


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A simulation at one moment: its state, parameters and interventions.

    `Simulation.snapshot` takes one, and `Simulation.restore` returns to it. It can be pickled.

    Attributes
    ----------
    state, setup, events_done, own, built
        What `Simulation.restore` needs. Programs should read only `tick` and `network`.

    Examples
    --------
    >>> sim = flownet.load("feedback").simulation()
    >>> _ = sim.run(3)
    >>> sim.snapshot().tick
    3
    """

    state: State
    setup: Setup
    events_done: int = 0
    own: _OwnPast | None = None
    built: Network | None = None  # as it was before any intervention

    @property
    def tick(self) -> int:
        """The tick that is computed next."""
        return self.state.tick

    @property
    def network(self) -> Network:
        """The network, with the parameters that it had."""
        return self.setup.network


class Pacer:
    """Learns by the clock how many ticks make a *slice*: the work of about 50 ms."""

    def __init__(self) -> None:
        self.ticks = 1

    def learn(self, ticks: int, seconds: float, fewest: int = 1) -> None:
        """Take note of how long some ticks took, and of `Engine.fewest_ticks`."""
        fitting = int(ticks * _SLICE_SECONDS / max(seconds, 1e-9))
        if ticks >= self.ticks or fitting > self.ticks:
            self.ticks = max(fewest, min(fitting, 16 * self.ticks))


class Stepper:
    """Computes ticks in slices, with the events and interventions in between.

    Each of its parts has one job. `choice` starts the engine, `events` knows what is due, `pacer`
    sizes the slices, `recorder` keeps what is put out, and `log` what a replay needs. A subclass
    that has to compute ticks in another way overrides `advance`.

    Attributes
    ----------
    setup
        The network and controls as they are now.
    start
        The moment at which it began.
    """

    def __init__(
        self,
        setup: Setup,
        state: State,
        selection: Selection,
        events: EventQueue,
        choice: EngineChoice,
        origin: Origin,
    ) -> None:
        self.setup, self.events, self.choice, self.origin = setup, events, choice, origin
        self.start = Snapshot(state, setup.copy())
        self.pacer = Pacer()
        self.recorder = Recorder(selection, setup, state)
        self.log = ProvenanceLog(setup, state)
        self._engine: Engine | None = None
        self._planned = 0  # the tick at which the present trace is meant to stop
        self._next_stop = 0  # the first tick before which something may be due
        self._pulsed: list[Indices] = []
        self._edge_bytes = likely_bytes(setup.network, setup.trials)
        self._latest_state: LatestState | None = None

    @property
    def engine(self) -> Engine:
        """The engine, started if need be. An intervention may replace it."""
        return self._engine or self.expect(0)

    def expect(self, ticks: int) -> Engine:
        """The engine for that many more ticks, which under ``auto`` may be another one."""
        engine = self.choice.engine_for(ticks, self.setup, self._engine or self.start.state)
        if engine is not self._engine:
            self._engine = engine
            self.recorder.hand_over(engine)
        return engine

    def intervene(self, intervention: Intervention) -> None:
        """Make a change that holds from the next tick on."""
        engine, kind, nodes = self.engine, intervention.kind, intervention.nodes
        may_widen = kind in ("set", "clamp") or not self.setup.controls.touched[nodes].all()
        if kind == "set":
            network = intervention.applied_to(self.setup.network)
            self.choice.require_features(network)
            self.setup.network = network
            if not is_grouped_alike(network, engine.setup.network):
                engine = self._start_anew(regrouped(engine.state(), network))
        elif kind == "edges":
            self._set_edges(intervention.values)
        else:
            intervention.apply(self.setup)
        self.log.entries.append((engine.tick, intervention))
        if kind == "pulse" and not may_widen:
            engine.set_control("pulse", nodes, self.setup.controls.pulse[nodes])
        else:
            engine.follow(self.setup, nodes)
        if may_widen:
            self.recorder.review(engine)
        if kind == "pulse":
            self._pulsed.append(nodes)
        self._next_stop = 0

    def hold_again(self, node: int, value: float) -> None:
        """Give an input that is being held another value, between ticks, at little cost."""
        engine = self.engine
        self.setup.controls.held[node] = value
        self.log.entries.append((engine.tick, node, value))
        engine.set_control("held", node, value)

    @property
    def event_count(self) -> int:
        """The interventions so far and to come. Only one that was not planned changes it."""
        return len(self.log.entries) + len(self.events) - self.events.done

    def require_data(self, stop: int) -> None:
        """Refuse now a run up to ``stop`` for which an input is sure to lack values."""
        if stop > self.engine.tick:
            self.events.foresee_data(self.setup, stop - 1)

    def record_until(self, stop: int, progress: TickProgress | None = None) -> None:
        """Start a new trace, and compute up to ``stop``. Ctrl-C waits for a tick to end."""
        engine = self.engine
        with deferred_interrupt() as interrupts:
            self.recorder.begin(engine, stop)
            self._planned = stop
            self.log.forget_if_long(self.setup, engine)
            while progress and self.engine.tick + self.pacer.ticks < stop and not interrupts:
                self.advance(self.engine.tick + self.pacer.ticks, interrupts)
                progress(self.engine.tick)
            self.advance(stop, interrupts)

    def pieces(self, stop: int) -> Iterator[MemoryRecording]:
        """Consecutive short recordings up to ``stop``. The finished ticks come before any error."""
        recorder = self.recorder
        most = min(recorder.ticks_within(), max(_PIECE_TICKS, recorder.ticks_within(_PIECE_BYTES)))
        while (start := self.engine.tick) < stop:
            count = min(stop - start, self.pacer.ticks, most)
            try:
                self.record_until(start + count)
            except (KeyboardInterrupt, FlownetError):
                if self.engine.tick > start:
                    yield self.recording()
                raise
            yield self.recording()

    def advance(self, stop: int, interrupts: Sequence[int]) -> None:
        """Compute up to the tick ``stop``, or until ``interrupts`` is no longer empty."""
        while (tick := self.engine.tick) < stop and not interrupts:
            self.before_tick(tick)
            pause = min(stop, self._next_stop, self.recorder.next_stop(tick))
            count = min(self.pacer.ticks, pause - tick)
            if self._pulsed:
                count = 1
            started = time.perf_counter()
            self.engine.advance(count)
            self.after_tick()
            seconds = time.perf_counter() - started
            self.pacer.learn(count, seconds, self.engine.fewest_ticks)
            self._consider_checkpoint(seconds)

    def before_tick(self, tick: int) -> None:
        """Let the events act that are due, and see that the engine has room to record."""
        if self._latest_state:
            self._leave_state()
        if tick >= self._next_stop:
            for intervention in self.events.due(tick):
                self.intervene(intervention)
            self.events.require_data(self.setup, tick)
            self._next_stop = self.events.next_stop(self.setup)
        if tick >= self.recorder.stop:
            self.recorder.extend(self.engine)
            if tick >= self._planned:  # a planned run takes its checkpoints by the time spent
                self._consider_checkpoint(math.inf)
        if self.recorder.selection.is_empty:
            self.log.forget_if_long(self.setup, self.engine)

    def after_tick(self) -> None:
        """Record the edges if that is due, and take away the pulses of the tick just computed."""
        self.recorder.take_edges(self.engine)
        while self._pulsed:
            nodes = self._pulsed.pop()
            self.setup.controls.pulse[nodes] = 0.0
            self.engine.set_control("pulse", nodes, 0.0)

    def recording(self) -> MemoryRecording:
        """The present trace's ticks so far."""
        setup, engine, events = self.setup, self.engine, self.events
        start, initial, buffers, edge_buffers = self.recorder.so_far(engine.tick)
        position, done = self.log.position(), events.done
        edges = self.recorder.selection.edges
        return MemoryRecording(
            network=setup.network,
            seed=setup.seed,
            origin=self.origin,
            span=range(start, engine.tick),
            planned=max(engine.tick, self._planned),
            initial=initial,
            final=engine.outputs(),
            selection=self.recorder.selection,
            buffers=Buffers(buffers, setup.trials, setup.network.size),
            edge_buffers=Buffers(edge_buffers, setup.trials, len(edges.edges) if edges else 0),
            latest_state=self.latest_state(),
            find_provenance=partial(_provenance, position, setup.seed, setup.trials, events, done),
        )

    def latest_state(self) -> LatestState:
        """The state as it is now, for a trace that ends here. Only plastic edges need it."""
        if not self._edge_bytes:
            return LatestState()
        if self._latest_state is None:
            self._latest_state = LatestState(self.engine)
        if self._edge_bytes <= _FEW_EDGE_BYTES:
            self._latest_state.read()
        return self._latest_state

    def snapshot(self) -> Snapshot:
        """The present moment."""
        state = self.engine.state()
        own = _OwnPast(self.events, self.recorder.so_far(state.tick), self.log.position())
        return Snapshot(state, self.setup.copy(), self.events.done, own, self.start.network)

    def can_restore(self, snapshot: Snapshot) -> bool:
        """Whether a snapshot is of this network, as that is now or as it was built."""
        if snapshot.network.is_wired_like(self.setup.network):
            return True
        return (snapshot.built or snapshot.network).is_wired_like(self.start.network)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a moment. The record goes back too if the snapshot was taken here."""
        engine, setup, state, own = self.engine, self.setup, snapshot.state, snapshot.own
        self._leave_state()
        setup.follow(snapshot.setup, np.arange(setup.network.size))
        if is_grouped_alike(setup.network, engine.setup.network):
            engine.restore(setup, state)
        else:
            self._start_anew(state)
        if own and own.events is self.events:
            self.recorder.return_to(own.record)
            self.log.return_to(own.log)
        else:
            self.recorder.return_to(RecordSoFar.starting_at(state, self.setup.network))
            self.log.start_at(setup, state)
        self.events.done = snapshot.events_done
        self._planned = self._next_stop = 0
        self._pulsed = [np.flatnonzero(setup.controls.pulse)] if setup.controls.pulse.any() else []

    def _set_edges(self, setting: EdgeSetting) -> None:
        self._leave_state()
        before = self.setup.network
        self.setup.network = setting.applied_to(before)
        if not setting.may_change_state(before):
            self.engine.follow_edges(self.setup)
            return
        state = self.engine.state()
        edges = setting.state_after(before, state.edges, state.tick)
        self.engine.restore(self.setup, replace(state, edges=edges))

    def _leave_state(self) -> None:
        """The state is about to change, so traces that end here must replay it."""
        if self._latest_state:
            self._latest_state.expire()
            self._latest_state = None

    def _start_anew(self, state: State) -> Engine:
        """An engine is laid out for its populations, so other ones take another engine."""
        self._engine = self.choice.engine_for(0, self.setup, state)
        self.recorder.hand_over(self._engine)
        return self._engine

    def _consider_checkpoint(self, seconds: float) -> None:
        """With nothing recorded there are none, so that memory does not grow with the ticks."""
        if not self.recorder.selection.is_empty:
            self.log.consider_checkpoint(self.engine, seconds)


def _provenance(
    position: LogPosition, seed: int, trials: int, events: EventQueue, done: int
) -> Provenance:
    return position.provenance(seed, trials, events.coming(done))
