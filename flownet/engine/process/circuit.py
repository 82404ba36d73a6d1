"""One trial as a SimPy model: neurons are processes, and signals are events on edges.

A neuron has an *inbox* with one term, weight × output, for each edge into it, in the order of
summation. When its output changes it sends a signal along its *axons*, one for each delay, and
the signal replaces those terms on arrival. A neuron whose output stays the same sleeps until
signals arrive that could change it.

Tick t is time t. Signals arrive first, then neurons take their turns by rank.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple

import simpy
from simpy.events import NORMAL, EventPriority

from flownet.engine.interface import Question


class Axon(NamedTuple):
    """The edges that leave one neuron with one delay."""

    delay: int
    synapses: list[tuple[list[float], int, float]]  # an inbox, a place in it, and the weight
    targets: list[int]


Signal = tuple[Axon, float]


class Turn(simpy.Event):
    """The moment in a tick at which the neurons of one rank compute."""

    def __init__(self, env: simpy.Environment, rank: int, delay: int) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, EventPriority(NORMAL + 1 + rank), delay)


class OnDemand(dict[int, Any]):
    """A dictionary that makes each value when it is first asked for."""

    def __init__(self, make: Callable[[int], Any]) -> None:
        self.make = make

    def __missing__(self, key: int) -> Any:
        value = self[key] = self.make(key)
        return value


class Circuit:
    """The processes of one trial.

    Attributes
    ----------
    respond
        For each neuron, its output as a function of its net input. It may also return an event
        whose value will be the output.
    restless
        Neurons that must not sleep yet: they draw random numbers, or their state is changing.
    leeway
        How far each neuron's net input is sure to be able to move without changing its output.
    ranks_at
        Every neuron's rank in a given tick.
    """

    def __init__(
        self, tick: int, outputs: list[float], ranks_at: Callable[[int], Sequence[int]]
    ) -> None:
        self.env = simpy.Environment(tick - 1)
        self.outputs = outputs
        self.net_inputs = [0.0] * len(outputs)
        self.inboxes: list[list[float]] = []
        self.respond: list[Callable[[float], Any]] = []
        self.restless = [False] * len(outputs)
        self.leeway = [0.0] * len(outputs)
        self.asleep: dict[int, simpy.Event] = {}
        self.questions: list[tuple[Question, simpy.Event]] = []
        self.ranks_at = ranks_at
        self.next_ranks = ranks_at(tick)
        self.next_turns = OnDemand(lambda rank: Turn(self.env, rank, 1))
        self.volleys = OnDemand(self.launch)

    def neuron(self, k: int, axons: Sequence[Axon]) -> Generator[simpy.Event, Any, None]:
        """The life of neuron ``k``."""
        outputs, net_inputs, respond = self.outputs, self.net_inputs, self.respond
        inbox, alarm = self.inboxes[k], self.env.event()
        is_long = len(inbox) > 24  # then skipping zeros saves more than it costs
        yield self.next_turns[self.next_ranks[k]]
        while True:
            v = 0.0
            for term in filter(None, inbox) if is_long else inbox:
                v += term
            net_inputs[k] = v
            y = respond[k](v)
            if type(y) is not float:
                y = yield y

            if y != outputs[k]:
                outputs[k] = y + 0.0  # there is no negative zero
                for axon in axons:
                    if axon.delay:
                        self.volleys[axon.delay].append((axon, y))
                    else:
                        self.deliver([(axon, y)], self.ranks[k])
            elif not self.restless[k]:
                self.asleep[k] = alarm
                yield alarm
                continue
            yield self.next_turns[self.next_ranks[k]]

    def launch(self, delay: int) -> list[Signal]:
        """An event for all signals that set out now with this delay, since they arrive together."""
        signals: list[Signal] = []
        self.env.timeout(delay).callbacks.append(lambda _: self.deliver(signals))
        return signals

    def deliver(self, signals: Iterable[Signal], rank: int = -1) -> None:
        """Put signals into their targets' inboxes. ``rank`` is the turn that is under way."""
        for axon, y in signals:
            if self.asleep:
                self.disturb(axon, y, rank)
            for inbox, place, weight in axon.synapses:
                inbox[place] = y and weight * y

    def disturb(self, axon: Axon, y: float, rank: int) -> None:
        """Wake the targets of a signal whose net input may have moved by more than their leeway."""
        asleep, leeway = self.asleep, self.leeway
        for k, (inbox, place, weight) in zip(axon.targets, axon.synapses, strict=True):
            if k in asleep:
                leeway[k] -= abs(weight * y - inbox[place])
                if not leeway[k] > 0.0:
                    self.wake(k, rank)

    def wake(self, k: int, rank: float = math.inf) -> None:
        """Let a sleeper wait for its turn instead: in this tick, unless that has passed."""
        is_ahead = self.ranks[k] > rank
        turn = self.turns[self.ranks[k]] if is_ahead else self.next_turns[self.next_ranks[k]]
        turn.callbacks.append(self.asleep.pop(k).callbacks.pop())

    def tick(self, tick: int) -> Generator[Question, float, None]:
        """Run the events of one tick, passing on the questions of generator neurons."""
        env = self.env
        while env.peek() < tick:  # new processes start
            env.step()
        self.ranks, self.next_ranks = self.next_ranks, self.ranks_at(tick + 1)
        self.turns, self.next_turns = self.next_turns, OnDemand(self.next_turns.make)
        self.turns.make = lambda rank: Turn(env, rank, 0)
        self.volleys.clear()
        env.timeout(tick - env.now)  # time moves on even if all are asleep
        while env.peek() == tick:
            env.step()
            if self.questions:
                self.questions.sort(reverse=True)
                while self.questions:
                    question, answer = self.questions.pop()
                    answer.succeed((yield question))
