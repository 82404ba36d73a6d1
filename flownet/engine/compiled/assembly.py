"""Putting a tick together, in the order of `flownet.engine.tick`.

A *routine* is a list of kernel calls. A *segment* is a routine with the elements that it is to work
on, and a thread's *schedule* is its segments of one tick: draws, sums and models, then recording.

Between arriving at the end of a tick and waiting there, a thread does what needs no other thread:
it records, and draws for the next tick. So it seldom stands idle.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled import driver
from flownet.engine.compiled.drawing import Drawing
from flownet.engine.compiled.intrinsics import prefetch
from flownet.engine.compiled.kernel import Call, FloatPtr, Kernel, UInt32Ptr
from flownet.engine.compiled.layouts import Band
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.planner import Plan, Task
from flownet.engine.compiled.probes import ProbeCalls
from flownet.engine.compiled.program import (
    FIRST_TICK,
    REGISTERS,
    STOP_TICK,
    TICK,
    TILE,
    Operand,
    Program,
    Segment,
    aligned,
    aligned_copy,
)
from flownet.engine.compiled.random_turns import segments_of_turns
from flownet.engine.compiled.single_turns import SingleTurns
from flownet.engine.compiled.synapses import Synapses
from flownet.numerics.random import Purpose

_EVERYONE = -1


class ModelCalls(Protocol):
    """What is done with the sums: an engine's `Routines`, or an analysis's own."""

    drawing: Drawing

    def build(self) -> list[list[Call]]:
        """The routine of each population."""


class Assembly:
    """One tick as machine words.

    Attributes
    ----------
    code
        The routines.
    arrivals, claims
        What the threads count their arrivals in, and note what they have taken on. Both must be
        0 at the start of a run.
    """

    def __init__(
        self,
        memory: Memory,
        plan: Plan,
        routines: ModelCalls,
        synapses: Synapses | None = None,
        probes: ProbeCalls | None = None,
        single_turns: SingleTurns | None = None,
    ) -> None:
        self._memory, self._routines, self.parts = memory, routines, plan.parts
        self._program = program = Program()
        # These come first, since the models keep up what they ask for.
        self._synapses = {} if synapses is None else synapses.calls()
        self._models, self._single_turns = routines.build(), single_turns
        self.arrivals, self.claims = aligned(1, np.int64), aligned((0, 1), np.int64)
        self._steps: list[tuple[int, ...]] = []
        self._arriving = [driver.arrive(Operand(REGISTERS), self.arrivals)]
        self._waiting = [driver.wait(Operand(REGISTERS), self.arrivals, driver.YIELD_ADDRESS)]
        self._add_draws(plan)
        self._add_stages(plan)
        if plan.has_helpers:
            self._add_shared_draws()
        self._add_for_everyone(self._arriving)
        for part, routine in enumerate(probes.routines if probes else ()):
            if routine:
                self._add(part, [(program.add(routine), 0, 0)])
        if routines.drawing.is_ahead and not plan.has_helpers:
            self._add_draws(plan, later=1)
        self._add_for_everyone(self._waiting)
        self.code = program.link()
        self._table = np.array(self._steps, np.int64)
        del self._steps

    def schedule(self, thread: int, threads: int) -> NDArray[np.int64]:
        """The segments of one of the threads that share each block."""
        part, needs_company = self._table[:, 3], self._table[:, 4]
        is_own = (part % threads == thread) | (part == _EVERYONE)
        return aligned_copy(self._table[is_own & (needs_company < threads), :3])

    def _add_draws(self, plan: Plan, later: int = 0) -> None:
        """Each part draws for its own neurons."""
        drawn_by: list[list[Group]] = [[] for _ in range(plan.parts)]
        for stage in plan.stages:
            if self._single_turns and self._takes_turns(stage):
                continue  # a neuron draws when it has its turn
            for task in stage:
                drawn_by[task.part] += task.groups
        for part, groups in enumerate(drawn_by):
            self._add(part, self._draws(groups, later))

    def _add_shared_draws(self) -> None:
        """While part 0 computes a tick, whoever is free draws the next tile for the next tick."""
        tiles = [
            (call, start, min(TILE, last - start))
            for call, first, last in self._routines.drawing.ranges(self._memory.placement.groups, 1)
            for start in range(first, last, TILE)
        ]
        self.claims = aligned((len(tiles), 1), np.int64)
        guard = driver.only_before(TICK, Operand(STOP_TICK, -1), 2)  # the claim and the draw
        for (call, start, count), claim in zip(tiles, self.claims, strict=True):
            routine = self._program.add([guard, driver.claim(claim, TICK), call])
            self._add(_EVERYONE, [(routine, start, count)])

    def _draws(self, groups: Sequence[Group], later: int) -> list[Segment]:
        """Drawing ahead stays within one call of the driver, so its first tick draws for itself."""
        drawing, segments = self._routines.drawing, []
        stop = Operand(STOP_TICK, -1) if later else Operand(FIRST_TICK, 1)
        guard = [driver.only_before(TICK, stop, 1)] if drawing.is_ahead else []
        for call, first, last in drawing.ranges(groups, later):
            segments += self._tiles([*guard, call], first, last)
        return segments

    def _add_stages(self, plan: Plan) -> None:
        """Threads meet before and after each stage that they share."""
        was_split, meeting = False, [*self._arriving, *self._waiting]
        for number, stage in enumerate(plan.stages):
            is_split = any(task.part for task in stage)
            if number and (was_split or is_split):
                self._add_for_everyone(meeting)
            was_split = is_split
            if self._single_turns and self._takes_turns(stage):
                groups = [group for task in stage for group in task.groups]
                at = len(self._steps)
                self._add(0, self._single_turns.segments(self._program, groups, self._models, at))
                continue
            if self._memory.placement.network.update == "random" and self._takes_turns(stage):
                self._add(0, self._random_turns(stage))
                continue
            for task in stage:
                for layout in (summation.chosen for summation in task.summations):
                    if is_split and layout and not layout.reads_planes:
                        fetching = _fetching(layout.band, plan.owners != task.part)
                        self._add_for_threads(task.part, fetching)
                self._add(task.part, self._segments(task))

    def _takes_turns(self, stage: Sequence[Task]) -> bool:
        placement = self._memory.placement
        return not placement.network.takes_no_turn[placement.node_at[stage[0].start]]

    def _add(self, part: int, segments: Sequence[Segment]) -> None:
        self._steps += [(*segment, part, False) for segment in segments]

    def _add_for_threads(self, part: int, routine: Sequence[Call]) -> None:
        self._steps.append((self._program.add(routine), 0, 0, part, True))

    def _add_for_everyone(self, routine: Sequence[Call]) -> None:
        if self.parts > 1:
            self._add_for_threads(_EVERYONE, routine)

    def _segments(self, task: Task) -> list[Segment]:
        lanes = self._memory.placement.lanes
        start, count = task.start * lanes, (task.stop - task.start) * lanes
        routines = [summation.routine for summation in task.summations]
        is_planned = any(summation.chosen for summation in task.summations)
        is_one_tile = len(task.groups) == 1 and count <= TILE
        if is_planned and is_one_tile and task.groups[0] not in self._synapses:
            whole = [*itertools.chain(*routines), *self._models[task.groups[0].population]]
            return [(self._program.add(whole), start, count)]
        segments = [(self._program.add(routine), start, count) for routine in routines]
        for group in task.groups:
            segments += self._segments_of(group)
        return segments

    def _segments_of(self, group: Group) -> list[Segment]:
        """A group's model tile by tile, between the sending and update of edges with a model."""
        routine, lanes = self._models[group.population], self._memory.placement.lanes
        start, stop = group.start * lanes, group.stop * lanes
        if group not in self._synapses:
            return self._tiles(routine, start, stop)
        before, sending, updating, after, rows = self._synapses[group]
        return [
            (self._program.add(before), start, stop - start),
            *self._tiles([*sending, *routine, *updating], start, stop, rows),
            (self._program.add(after), start, stop - start),
        ]

    def _tiles(
        self, routine: Sequence[Call], start: int, stop: int, size: int = TILE
    ) -> list[Segment]:
        at = self._program.add(routine)
        return [(at, first, min(size, stop - first)) for first in range(start, stop, size)]

    def _random_turns(self, stage: Sequence[Task]) -> list[Segment]:
        models = {}
        for group in (group for task in stage for group in task.groups):
            routine = self._models[group.population]
            if edges := self._synapses.get(group):
                routine = [*edges.before, *edges.sending, *routine, *edges.updating]
            models[group] = routine
        draws = self._routines.drawing.drawn(Purpose.TURN)
        return segments_of_turns(self._memory, self._program, models, draws, len(self._steps))


@Kernel
def fetch(window: FloatPtr, lines: UInt32Ptr, count: int, out: FloatPtr, elements: int) -> None:
    for line in range(count):
        prefetch(window, 8 * lines[line], 0)
    for element in range(0, elements, 8):
        prefetch(out, element, 1)


def _fetching(band: Band, is_foreign: NDArray[np.bool_]) -> list[Call]:
    """Fetch the new outputs that a band reads from other cores, and take over those it writes.

    One sweep is much quicker than fetching each cache line when it is needed.
    """
    memory, placement, lanes = band.memory, band.placement, band.lanes
    row, slot = np.divmod(band.lines * 8 // lanes, placement.width)
    row %= 2 * placement.period  # the rings of carried variables follow that of the outputs
    is_new = row >= placement.depth - placement.ticks_apart
    firsts = band.lines[is_new & is_foreign[slot]]
    lines = (firsts[:, None] + np.arange(max(1, lanes // 8))).astype(np.uint32)
    window, out = memory.window(memory.outputs), memory.outputs.at(band.start * lanes)
    return [fetch(window, lines, lines.size, out, band.rows * lanes)]
