"""Fetching outputs from another core's cache in one sweep, instead of line by line when needed."""

import numpy as np

from flownet.engine.compiled.intrinsics import prefetch
from flownet.engine.compiled.kernel import Call, Floats, Kernel, UInt32s
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.planner import Plan, Task


@Kernel
def _fetch(window: Floats, lines: UInt32s, count: int, out: Floats, elements: int) -> None:
    for line in range(count):
        prefetch(window, 8 * lines[line], 0)
    for element in range(0, elements, 8):
        prefetch(out, element, 1)


def fetching(memory: Memory, plan: Plan, task: Task) -> list[Call]:
    """Fetch the recent outputs of other parts that a task reads, and take over those it writes."""
    placement = memory.placement
    lanes = placement.lanes
    offsets = task.chosen.band.offsets
    is_read = np.zeros((placement.depth + 1) * placement.width, bool)
    is_read[offsets] = True
    is_read = is_read.reshape(-1, placement.width) & (plan.owners != task.part)
    is_read[:-2] = False
    lines = np.flatnonzero(np.repeat(is_read.ravel(), lanes).reshape(-1, 8).any(axis=1)).astype(np.uint32)
    out = memory.outputs.at(task.start * lanes)
    return [_fetch(memory.window(memory.outputs), lines, len(lines), out, (task.stop - task.start) * lanes)]
