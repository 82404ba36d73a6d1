"""The threads that run the driver.

They are plain Python threads that hold no lock while they work. Starting one takes as long as many
ticks, so they are kept for later calls. Simulations in several threads each get their own.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled import program
from flownet.engine.compiled.assembly import Assembly
from flownet.engine.compiled.driver import drive
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.program import aligned, encode
from flownet.progress import deferred_interrupt


@cache
def _idle_helpers(_process: int) -> list[ThreadPoolExecutor]:
    """A forked child has none of its parent's threads, so it needs a list of its own."""
    return []


def _take_helper() -> ThreadPoolExecutor:
    """One thread. A larger pool might queue a worker, for which the others would wait for ever."""
    try:
        return _idle_helpers(os.getpid()).pop()
    except IndexError:
        return ThreadPoolExecutor(1, "flownet")


class Worker:
    """One thread's registers and schedule. It takes its next block from a counter."""

    def __init__(
        self,
        memory: Memory,
        code: NDArray[np.int64],
        schedule: NDArray[np.int64],
        counter: NDArray[np.int64],
    ) -> None:
        rings = len(memory.cursors)
        cursors = aligned((rings + 1, 8), np.int64)
        numbered = [(*cursor, at) for cursor, at in memory.cursors.items()]
        cursors[:rings, :6] = sorted(numbered, key=lambda cursor: -cursor[3])
        registers, scratch = aligned(program.CURSORS + rings, np.int64), aligned(program.TILE)
        addresses = [array.ctypes.data for array in (registers, scratch, schedule)]
        registers[[program.REGISTERS, program.SCRATCH, program.SCHEDULE]] = addresses
        registers[program.STOP_BLOCK], registers[program.TICKS_APART] = memory.blocks, 1
        call = drive(
            registers, code, schedule, len(schedule), cursors, rings, counter, memory.fault
        )
        self.operands = operands = np.fromiter(encode(call.operands), np.int64)
        self._kept = (call, scratch)
        self.registers, self.counter = registers.data, counter.data
        self.drive = partial(program.ENTRY(drive.address), operands.ctypes.data, addresses[0])

    def aim(self, first: int, stop: int) -> None:
        """Get ready to compute these ticks in every block."""
        registers = self.registers
        registers[program.FIRST_TICK], registers[program.STOP_TICK] = first, stop
        self.counter[0] = 0


class Team:
    """Runs an assembly on one thread or on several.

    Attributes
    ----------
    size
        The most threads that there is work for.
    alone
        The worker that does everything, when there is one thread.
    """

    def __init__(self, memory: Memory, assembly: Assembly, threads: int) -> None:
        self._memory, self._assembly = memory, assembly
        self.size = assembly.parts if assembly.parts > 1 else min(threads, memory.blocks)
        self._workers: dict[int, list[Worker]] = {}
        self.alone = self._workers_for(1)[0]

    def run(self, first: int, stop: int, threads: int, apart: int = 1) -> None:
        """Compute these ticks, or up to a fault. The threads meet every ``apart`` ticks."""
        self._assembly.arrivals[:] = self._assembly.claims[:] = 0
        if threads == 1 or not self._run_together(self._workers_for(threads), first, stop, apart):
            self.alone.aim(first, stop)
            self.alone.drive()

    def _workers_for(self, threads: int) -> list[Worker]:
        """Threads either share each block by parts, or take whole blocks from one counter."""
        if threads not in self._workers:
            assembly, common_counter, workers = self._assembly, aligned(1, np.int64), []
            for thread in range(threads):
                if assembly.parts > 1:
                    schedule, counter = assembly.schedule(thread, threads), aligned(1, np.int64)
                else:
                    schedule, counter = assembly.schedule(0, 1), common_counter
                workers.append(Worker(self._memory, assembly.code, schedule, counter))
            self._workers[threads] = workers
        return self._workers[threads]

    def _run_together(self, workers: Sequence[Worker], first: int, stop: int, apart: int) -> bool:
        for worker in workers:
            worker.aim(first, stop)
            worker.registers[program.THREADS], worker.registers[program.ARRIVALS] = len(workers), 0
            worker.registers[program.TICKS_APART] = apart
        # None may start unless all can, or it would wait for ever.
        may_start: SimpleQueue[bool] = SimpleQueue()

        def work(worker: Worker) -> None:
            if may_start.get():
                worker.drive()

        helpers, is_complete = [_take_helper() for _ in workers[1:]], False
        with deferred_interrupt():
            try:
                pairs = zip(helpers, workers[1:], strict=True)
                futures = [helper.submit(work, worker) for helper, worker in pairs]
                is_complete = True
            except RuntimeError:  # the system has no more threads
                return False
            finally:
                for _ in helpers:
                    may_start.put(is_complete)
            workers[0].drive()
            for future in futures:
                future.result()
        _idle_helpers(os.getpid()).extend(helpers)
        return True
