"""The loop over blocks of trials, ticks, segments and calls.

A segment is a routine with the START and COUNT of the elements that it is to work on.

Threads that share a block *meet*: each says that it has arrived, and later waits for all others.
They do so every TICKS_APART ticks, which is a power of two.
"""

import ctypes
import sys

from flownet.engine.compiled.intrinsics import (
    acquire,
    atomic,
    call_address,
    call_without_arguments,
    relax,
)
from flownet.engine.compiled.kernel import COUNT, START, TICK, Int64Ptr, Kernel
from flownet.engine.compiled.program import (
    ARRIVALS,
    BLOCK,
    FIRST_TICK,
    RESUME,
    SEGMENT,
    STOP_BLOCK,
    STOP_TICK,
    THREADS,
    TICKS_APART,
)

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
YIELD_ADDRESS = ctypes.cast(_YIELD, ctypes.c_void_p).value

_SPINS_BEFORE_YIELDING = 2000


def _is_meeting(registers: Int64Ptr) -> bool:
    return bool((registers[TICK] + 1) & (registers[TICKS_APART] - 1) == 0)


@Kernel
def drive(
    registers: Int64Ptr,
    code: Int64Ptr,
    schedule: Int64Ptr,
    segments: int,
    cursors: Int64Ptr,
    rings: int,
    next_block: Int64Ptr,
    fault: Int64Ptr,
) -> int:
    """Run ticks on each block that this thread can claim. Gives 1 if a kernel has paused it.

    ``fault`` has the first tick that any block has failed in. Each stops at its next meeting from
    then on, where all its threads are sure to know.
    """
    while True:
        block = atomic("add", next_block, 1)
        if block >= registers[STOP_BLOCK]:
            return 0
        registers[BLOCK] = block
        for k in range(0, 8 * rings, 8):
            address, block_bytes, row_bytes = cursors[k], cursors[k + 1], cursors[k + 2]
            period, lead, register = cursors[k + 3], cursors[k + 4], cursors[k + 5]
            first_row = cursors[k + 6] = address + block * block_bytes
            cursors[k + 7] = first_row + period * row_bytes
            registers[register] = first_row + (registers[FIRST_TICK] + lead) % period * row_bytes

        for tick in range(registers[FIRST_TICK], registers[STOP_TICK]):
            registers[TICK] = tick
            for segment in range(registers[SEGMENT], segments):
                at = registers[RESUME] or schedule[3 * segment]
                registers[RESUME] = 0
                registers[START] = schedule[3 * segment + 1]
                registers[COUNT] = schedule[3 * segment + 2]
                while code[at]:
                    skip = call_address(code[at], code[at + 1], registers)
                    if skip < 0:
                        registers[SEGMENT], registers[RESUME] = segment, at + 2
                        return 1
                    at += 2 + 2 * skip
            registers[SEGMENT] = 0
            if acquire(fault) <= tick and _is_meeting(registers):
                break
            k = 0
            while cursors[k + 3] > 1:  # rings of one row come last
                row = registers[cursors[k + 5]] + cursors[k + 2]
                registers[cursors[k + 5]] = cursors[k + 6] if row == cursors[k + 7] else row
                k += 8


@Kernel
def arrive(registers: Int64Ptr, arrivals: Int64Ptr) -> None:
    """If a meeting is due, tell the other threads that this one has done all that they need."""
    if _is_meeting(registers):
        registers[ARRIVALS] += registers[THREADS]
        atomic("add", arrivals, 1)


@Kernel
def wait(registers: Int64Ptr, arrivals: Int64Ptr, yield_address: int) -> None:
    """Wait until every thread has arrived as often as this one."""
    spins = 0
    while acquire(arrivals) < registers[ARRIVALS]:
        relax()
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:  # the other thread may be waiting for this core
            call_without_arguments(yield_address)


@Kernel
def only_before(tick: int, stop: int, calls: int) -> int:
    """Skip the next calls from the tick ``stop`` on."""
    return 0 if tick < stop else calls


@Kernel
def claim(claimed_until: Int64Ptr, tick: int) -> int:
    """Skip the next call if another thread has taken it on in this tick."""
    return 1 if atomic("max", claimed_until, tick + 1) > tick else 0


@Kernel
def pause(_: int) -> int:
    """Return to Python, which can make the driver go on after this call."""
    return -1
