"""``update: asynchronous``, in which a tick costs the work of one neuron.

All other neurons *wait*, and keep their values. A tick's row of each ring still holds an older
tick, so it must first catch up. That takes only the few neurons that have had a turn since then.
Clamps and the state can change between two calls of the driver, so its first ticks copy all.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from flownet.engine import tick as tick_rule
from flownet.engine import work
from flownet.engine.compiled.driver import only_before
from flownet.engine.compiled.kernel import Call, FloatPtr, Int32Ptr, Int64Ptr, Kernel
from flownet.engine.compiled.layouts.rows import sum_rows
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.program import (
    BYTES_PER_SEGMENT,
    FIRST_TICK,
    SCHEDULE,
    TICK,
    TILE,
    Operand,
    Program,
    Segment,
)
from flownet.engine.compiled.routines import Routines
from flownet.engine.state import Setup
from flownet.network.names import Indices
from flownet.numerics.random import Purpose, stream_key

#: Copying so many neurons together takes as long as copying one by itself.
COPIED_FOR_ONE = 40

_FIRST_TICK = Operand(FIRST_TICK)
# In the units of `work`: four times what a call of the driver costs a trial, and each neuron.
_WORK_TO_BEGIN, _WORK_TO_COPY = 4000, 24


def fewest_ticks(setup: Setup, summed: Indices) -> int:
    """How many ticks are worth a call of the driver, which begins by copying all neurons."""
    network = setup.network
    sums = np.diff(network.edges.starts)[summed].sum() + work.OF_A_NODE * len(summed)
    beginning = _WORK_TO_BEGIN + _WORK_TO_COPY * network.size
    return 1 + beginning // (work.of_a_tick(network) + int(sums))


@Kernel
def choose_turn(
    tick: int,
    first_tick: int,
    key: int,
    trial: Int64Ptr,
    neurons: Int32Ptr,
    count: int,
    slot_of: Int32Ptr,
    clamp: FloatPtr,
    free: Int64Ptr,
    turn_at: Int64Ptr,
    waiting_at: Int64Ptr,
    recalled: int,
    segments: Int64Ptr,
) -> None:
    """Fill in the next segments: ``recalled`` for the latest turns' neurons, and this turn's.

    ``free`` keeps the number of neurons without a clamp, and then their slots.
    """
    if tick == first_tick:
        free[0] = 0
        for k in range(count):
            if math.isnan(clamp[neurons[k]]):
                free[0] += 1
                free[free[0]] = slot_of[neurons[k]]
    for at in range(0, 3 * recalled, 3):
        slot = segments[at + 4]
        segments[at], segments[at + 1] = waiting_at[slot], slot
    segments[3 * recalled] = 0
    if free[0]:
        slot = free[1 + int(tick_rule.turn_fraction(key, trial[0], tick) * free[0])]
        segments[3 * recalled], segments[3 * recalled + 1] = turn_at[slot], slot


class SingleTurns:
    """The segments of the neurons that take turns.

    Parameters
    ----------
    summed
        The nodes whose net inputs are wanted, even while they wait.
    """

    def __init__(self, setup: Setup, memory: Memory, routines: Routines, summed: Indices) -> None:
        self._setup, self._memory, self._routines = setup, memory, routines
        self._summed_slots = np.unique(memory.placement.slot_of[summed])
        self._summing = [sum_rows(memory, wiring) for wiring in memory.placement.wirings]

    def segments(
        self, program: Program, groups: Sequence[Group], models: Sequence[Sequence[Call]], at: int
    ) -> list[Segment]:
        """The segments of these groups, which are to stand in the schedule from place ``at`` on."""
        memory, placement, network = self._memory, self._memory.placement, self._setup.network
        neurons = np.flatnonzero(~network.takes_no_turn).astype(np.int32)
        catches_up = COPIED_FOR_ONE * placement.depth < len(neurons)
        turn_at, waiting_at = np.zeros((2, memory.elements), np.int64)
        segments = []
        for group in groups:
            waiting = self._routines.waiting(network.populations[group.population])
            turn = [*self._drawing(group), *self._summing, *models[group.population]]
            turn_at[group.start : group.stop] = program.add(turn)
            waiting_at[group.start : group.stop] = program.add(waiting)
            if catches_up:
                caught_up = Operand(FIRST_TICK, memory.outputs.period)
                waiting = [only_before(TICK, caught_up, len(waiting)), *waiting]
            segments.append((program.add(waiting), group.start, group.stop - group.start))
            segments += self._net_inputs(program, group)

        recalled = placement.depth if catches_up else 0
        choice = choose_turn(
            TICK,
            _FIRST_TICK,
            stream_key(self._setup.seed, Purpose.TURN),
            memory.trials.at(),
            neurons,
            len(neurons),
            placement.slot_of,
            self._setup.controls.clamp,
            memory.ring(1, 1 + len(neurons), np.int64).at(),
            turn_at,
            waiting_at,
            recalled,
            Operand(SCHEDULE, BYTES_PER_SEGMENT * (at + len(segments) + 1)),
        )
        segments.append((program.add([choice]), 0, 0))
        return segments + [(0, groups[0].start, 1)] * (recalled + 1)

    def _drawing(self, group: Group) -> list[Call]:
        return [call for call, _, _ in self._routines.drawing.ranges([group])]

    def _net_inputs(self, program: Program, group: Group) -> Iterator[Segment]:
        slots = self._summed_slots
        slots = slots[(group.start <= slots) & (slots < group.stop)]
        if not len(slots):
            return
        adding = self._routines.bias_and_noise(self._setup.network.populations[group.population])
        routine = program.add([*self._drawing(group), self._summing[0], *adding])
        firsts = np.flatnonzero((np.diff(slots, prepend=-2) > 1) | (slots % TILE == 0))
        lengths = np.diff(firsts, append=len(slots))
        for start, length in zip(slots[firsts].tolist(), lengths.tolist(), strict=True):
            yield routine, start, length
