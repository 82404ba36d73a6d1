"""Inputs with spikes at given times. One list has them all by tick, so silence costs little."""

import numpy as np

from flownet.engine.compiled.columns import alike_in
from flownet.engine.compiled.kernel import Call, FloatPtr, Int32Ptr, Kernel
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.program import COUNT, START, TICK
from flownet.models.spikes import SPIKE_COUNTS, SPIKES
from flownet.network.nodes import Population


@Kernel
def count_spikes(
    count: int,
    start: int,
    lanes: int,
    tick: int,
    out: FloatPtr,
    ticks: FloatPtr,
    slots: Int32Ptr,
    length: int,
) -> None:
    """``ticks`` and ``slots`` have ``length`` spikes, sorted by tick and then by slot."""
    for i in range(count):
        out[i] = 0.0
    first, stop = 0, length
    while first < stop:
        middle = (first + stop) // 2
        if ticks[middle] < tick or (ticks[middle] == tick and slots[middle] * lanes < start):
            first = middle + 1
        else:
            stop = middle
    for spike in range(first, length):
        place = slots[spike] * lanes - start
        if ticks[spike] != tick or place >= count:
            break
        for lane in range(lanes):
            out[place + lane] += 1.0


def has_own_trains(population: Population) -> bool:
    """Whether it has inputs with spikes at given times, and not the same for all."""
    return population.model in (SPIKES, SPIKE_COUNTS) and not alike_in(population, ["spikes"])


def emitting(memory: Memory, population: Population) -> Call:
    """The call that writes a tile of such inputs' outputs, in place of their model."""
    placement = memory.placement
    slots = placement.slots_of(population.nodes)
    trains = population.columns["spikes"][placement.members_in(population.nodes, slots)]
    ticks = np.concatenate(trains)
    order = np.argsort(ticks, kind="stable")
    slots = np.repeat(slots.astype(np.int32), list(map(len, trains)))
    spikes = (ticks[order], slots[order], len(order))
    return count_spikes(COUNT, START, placement.lanes, TICK, memory.outputs.tile(), *spikes)
