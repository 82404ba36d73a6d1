"""The events that a caller's processes wait on: the next tick, or a neuron's firing."""

from __future__ import annotations

from dataclasses import dataclass

import simpy

from flownet.engine.interface import Engine
from flownet.simulation.clock import AFTER_TICKS, trigger


@dataclass(eq=False)
class _Watch:
    event: simpy.Event
    was_above: set[tuple[int, int]]


class Waiters:
    """Those who wait for the same thing share one event, so abandoned waits do not pile up."""

    def __init__(self, env: simpy.Environment, trials: int) -> None:
        self._env, self._trials = env, trials
        self._next_tick: simpy.Event | None = None
        self._watches: dict[tuple[tuple[int, ...], float, bool], _Watch] = {}

    def next_tick(self) -> simpy.Event:
        """The event that follows the next tick."""
        self._next_tick = self._next_tick or simpy.Event(self._env)
        return self._next_tick

    def fires(
        self, engine: Engine, nodes: tuple[int, ...], above: float, rising: bool
    ) -> simpy.Event:
        """The event that follows the next tick at which one of the nodes is above a level."""
        if (watch := self._watches.get((nodes, above, rising))) is None:
            watch = _Watch(
                self._env.event(), self._above(engine, nodes, above) if rising else set()
            )
            self._watches[nodes, above, rising] = watch
        return watch.event

    def notify(self, engine: Engine, tick: int) -> None:
        """Trigger the events that this finished tick brings about."""
        if self._next_tick is not None:
            event, self._next_tick = self._next_tick, None
            trigger(event, AFTER_TICKS, 0, tick)
        for key in list(self._watches) if self._watches else ():
            nodes, above, rising = key
            watch, now_above = self._watches[key], self._above(engine, nodes, above)
            if now_above - watch.was_above:
                trigger(self._watches.pop(key).event, AFTER_TICKS, 0, tick)
            elif rising:
                watch.was_above = now_above

    def _above(self, engine: Engine, nodes: tuple[int, ...], level: float) -> set[tuple[int, int]]:
        if self._trials == 1 and len(nodes) == 1:
            return {(0, 0)} if engine.output(nodes[0]) > level else set()
        trials, members = (engine.outputs()[:, nodes] > level).nonzero()
        return set(zip(trials.tolist(), members.tolist(), strict=True))
