"""``update: random``, in which each tick has a new order of turns, with a segment for each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from flownet.engine.compiled import steps
from flownet.engine.compiled.intrinsics import prefetch
from flownet.engine.compiled.kernel import Call, FloatPtr, Int32Ptr, Int64Ptr, Kernel, UInt32Ptr
from flownet.engine.compiled.layouts.rows import sum_rows
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.program import (
    BYTES_PER_SEGMENT,
    SCHEDULE,
    Operand,
    Program,
    Ring,
    Segment,
)

CACHED_EDGES = 2**18  # beyond these, a turn would wait for its edges unless they are fetched early

_AHEAD = 3  # turns
_MOST_FETCHED = 64  # edges of a neuron; the processor finds the others by itself


@Kernel
def shuffle_turns(
    count: int,
    first: int,
    draws: FloatPtr,
    node_at: Int32Ptr,
    routines: Int64Ptr,
    buckets: Int64Ptr,
    segments: Int64Ptr,
) -> None:
    """For ``update: random``, write this tick's schedule, with a segment for each neuron.

    The slots from ``first`` on go by their draws, and those with equal draws by node.
    The draws are uniform, so a bucket sort leaves each about one place from its own.
    """
    for bucket in range(count + 1):
        buckets[bucket] = 0
    for slot in range(first, first + count):
        buckets[min(int(draws[slot] * count), count - 1) + 1] += 1
    for bucket in range(count):
        buckets[bucket + 1] += buckets[bucket]
    for slot in range(first, first + count):
        bucket = min(int(draws[slot] * count), count - 1)
        segments[3 * buckets[bucket] + 1] = slot
        buckets[bucket] += 1

    for turn in range(1, count):
        slot, place = segments[3 * turn + 1], turn
        while place > 0:
            other = segments[3 * place - 2]
            if (draws[other], node_at[other]) < (draws[slot], node_at[slot]):
                break
            segments[3 * place + 1] = other
            place -= 1
        segments[3 * place + 1] = slot
    for turn in range(count):
        segments[3 * turn] = routines[segments[3 * turn + 1]]


@Kernel
def fetch_for_later_turns(
    turn: Int64Ptr,
    count: int,
    segments: Int64Ptr,
    node_at: Int32Ptr,
    starts: Int64Ptr,
    offsets: UInt32Ptr,
    weights: FloatPtr,
) -> None:
    """A slot leads to a node, that to its start, and that to its edges, each for a nearer turn."""
    now, last = turn[0], count - 1
    turn[0] += 1
    prefetch(node_at, segments[3 * min(now + 3 * _AHEAD, last) + 1], 0)
    prefetch(starts, node_at[segments[3 * min(now + 2 * _AHEAD, last) + 1]], 0)
    node = node_at[segments[3 * min(now + _AHEAD, last) + 1]]
    for edge in range(starts[node], min(starts[node + 1] + 7, starts[node] + _MOST_FETCHED), 8):
        prefetch(offsets, edge, 0)
        prefetch(weights, edge, 0)


def segments_of_turns(
    memory: Memory,
    program: Program,
    models: Mapping[Group, Sequence[Call]],
    draws: Ring,
    at: int,
) -> list[Segment]:
    """Segments that sort the turns, then one for each neuron, which those fill in.

    ``models`` has what follows the sums in each group's turns. The segments are to stand in the
    schedule from place ``at`` on.
    """
    placement, groups = memory.placement, list(models)
    start, count = groups[0].start, groups[-1].stop - groups[0].start
    turns = Operand(SCHEDULE, BYTES_PER_SEGMENT * (at + 1))
    routine_at, turn = np.zeros(memory.elements, np.int64), memory.ring(1, 1, np.int64).at()
    buckets = memory.ring(1, count + 1, np.int64).at()
    preparing = [
        *_copies_of_last_row(memory, start, count),
        shuffle_turns(count, start, draws.at(), placement.node_at, routine_at, buckets, turns),
        steps.clear(1, turn),
    ]
    summing = [sum_rows(memory, wiring) for wiring in placement.wirings]
    largest = max(placement.wirings, key=lambda wiring: len(wiring.edges))
    if len(largest.edges) > CACHED_EDGES:
        summing.insert(0, fetch_for_later_turns(turn, count, turns, *largest.operands))
    for group, routine in models.items():
        routine_at[group.start : group.stop] = program.add([*summing, *routine])
    return [(program.add(preparing), 0, 0), *[(0, 0, 1)] * count]


def _copies_of_last_row(memory: Memory, start: int, count: int) -> list[Call]:
    """The new row starts as a copy of the last, so that edges read each neuron's latest output."""
    outputs, calls = memory.outputs, []
    for rows in map(memory.rows_of, memory.carried):
        last = outputs.at(start, age=1, row=rows[0])
        calls += [steps.copy(count, outputs.at(start, row=row), last) for row in rows]
    return calls
