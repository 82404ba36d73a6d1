"""Ticks as events in a SimPy environment.

At one time, ordinary events come first, then every simulation's tick, then the processes that
waited for a tick. So no result depends on the order in which these were created.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import simpy
from simpy.events import NORMAL, EventPriority

TICK = EventPriority(NORMAL + 1)
AFTER_TICKS = EventPriority(NORMAL + 2)

_LATE = 1e-6  # of dt
_DUE: WeakKeyDictionary[simpy.Environment, WeakValueDictionary[float, _Beat]] = WeakKeyDictionary()


def trigger(event: simpy.Event, priority: EventPriority, delay: float, value: Any = None) -> None:
    """Let an event succeed at a priority below the ordinary one."""
    event._ok, event._value = True, value
    event.env.schedule(event, priority, delay)


def _call_later(env: simpy.Environment, delay: float, callback: Callable[[Any], None]) -> None:
    event = simpy.Event(env)
    event.callbacks.append(callback)
    trigger(event, TICK, delay)


class Clock:
    """Calls ``tick`` every ``dt``, starting now.

    ``tick`` may return an iterator. Ordinary events then get to run after each of its steps,
    which is how generator neurons answer within the tick.
    """

    def __init__(
        self, env: simpy.Environment, dt: float, tick: Callable[[], Iterator[None] | None]
    ) -> None:
        self.env, self._tick = env, tick
        self._is_whole = dt == math.floor(dt)
        self._dt = int(dt) if self._is_whole else dt
        self._start, self._beats = env.now, 0
        self._steps: Iterator[None] | None = None
        self._schedule(0)

    def _schedule(self, delay: float) -> None:
        if self._is_whole:
            _call_later(self.env, delay, self._beat)
        else:
            time = self._start + (self._beats + _LATE) * self._dt
            _Beat.at(self.env, time, _LATE * self._dt / 2).clocks.append(self._beat)

    def _beat(self, _: object = None) -> None:
        is_done = False
        try:
            steps, self._steps = self._steps or self._tick(), None
            is_done = steps is None or next(steps, True) is not None
            self._steps = None if is_done else steps
        finally:  # after an error or Ctrl-C the same tick is tried again
            if is_done:
                self._beats += 1
                self._schedule(self._dt)
            else:
                _call_later(self.env, 0, self._beat)


class _Beat:
    """The ticks that are due at one fractional time.

    A process that waits for a tick and then for a multiple of dt wakes at a later tick's time,
    give or take rounding. So a beat makes way for any event that is that close behind it.
    """

    def __init__(self, env: simpy.Environment, time: float, slack: float) -> None:
        self.clocks: list[Callable[[], None]] = []
        self._env, self._deadline = env, time + slack
        self._wait(time)

    @classmethod
    def at(cls, env: simpy.Environment, time: float, slack: float) -> _Beat:
        due = _DUE.setdefault(env, WeakValueDictionary())
        if (beat := due.get(time)) is None or not beat.clocks:
            beat = due[time] = cls(env, time, slack)
        return beat

    def _wait(self, time: float) -> None:
        _call_later(self._env, max(0.0, time - self._env.now), self._arrive)

    def _arrive(self, _: simpy.Event) -> None:
        if self._env.now < self._env.peek() < self._deadline:
            self._wait(self._env.peek())
            return
        clock = self.clocks.pop(0)
        if self.clocks:
            self._wait(self._env.now)
        clock()
