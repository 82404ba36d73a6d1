"""Finding out by the clock whether threads pay. That depends on what else the machine is doing."""

from __future__ import annotations

import os
from pathlib import Path

_WORTH_THREADS = 0.002  # seconds of work; starting them takes a tenth of this
_SAMPLE = 0.0005  # seconds that give a fair time per tick
_SHORTEST_SLICE, _LONGEST_SLICE = 0.008, 0.064
_SHORTEST_BAN, _LONGEST_BAN = 0.002, 4.0
_SAMPLE_AGE = 1.0


class Governor:
    """Cuts a run into slices on one thread or on several.

    Only idle cores are used. Threads are also banned for a while whenever they are no quicker
    than one: for four times as long each time that this repeats, so that trying costs ever less.
    """

    def __init__(self, guess: float) -> None:
        self._alone = guess  # seconds per tick
        self._is_cold = True
        self._slice, self._next_ban = _SHORTEST_SLICE, _SHORTEST_BAN
        self._ban, self._since_alone = 2 * _SAMPLE, 0.0

    @property
    def is_sampling(self) -> bool:
        """Whether the next slice is on one thread only to time that, and so should be short."""
        return 0.0 < self._ban <= 2 * _SAMPLE

    def next_slice(self, ticks: int, most_threads: int) -> tuple[int, int]:
        """How many of these ticks to compute next, and on how many threads."""
        if ticks * self._alone < _WORTH_THREADS:
            return ticks, 1
        if self._ban > 0.0:
            threads, seconds = 1, max(self._ban, _SAMPLE)
        else:
            threads = min(most_threads, 1 + _idle_cores())
            seconds = threads * self._slice if threads > 1 else _WORTH_THREADS
        count = 1 + int(seconds / self._alone)
        return ticks if ticks < 1.25 * count else count, threads

    def report(self, ticks: int, threads: int, seconds: float) -> None:
        """Learn from a slice."""
        if self._is_cold and seconds < _LONGEST_SLICE:  # the first ticks fill the caches
            self._is_cold = False
        elif threads == 1:
            self._ban -= seconds
            if seconds > _SAMPLE / 4:
                self._alone, self._since_alone = seconds / ticks, 0.0
        elif seconds > 0.97 * ticks * self._alone:
            self._ban, self._slice = self._next_ban, _SHORTEST_SLICE
            self._next_ban = min(4 * self._next_ban, _LONGEST_BAN)
        else:
            self._alone = min(self._alone, threads * seconds / ticks)
            self._slice = min(2 * self._slice, _LONGEST_SLICE)
            self._next_ban = max(_SHORTEST_BAN, self._next_ban - 4 * seconds)
            self._since_alone += seconds
            self._ban = _SAMPLE if self._since_alone > _SAMPLE_AGE + 50 * self._alone else 0.0


def _idle_cores() -> int:
    """How many cores have nothing to run just now, where the system tells."""
    cores = os.cpu_count() or 1
    try:
        return max(0, cores - int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0]))
    except OSError:
        return cores
