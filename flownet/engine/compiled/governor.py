"""Finding out by the clock whether threads pay. That depends on what else the machine is doing."""

from __future__ import annotations

_WORTH_THREADS = 0.002  # seconds of work; starting them takes a tenth of this
_SAMPLE = 0.0005  # seconds that give a fair time per tick
_SHORTEST_SLICE, _LONGEST_SLICE = 0.008, 0.064
_SHORTEST_BAN, _LONGEST_BAN = 0.002, 4.0
_SAMPLE_AGE = 1.0


class Governor:
    """Cuts a run into slices on one thread or on several.

    Threads are banned for a while whenever they are no quicker than one: for four times as long
    each time that this repeats, so that a busy core costs ever less.
    """

    def __init__(self, guess: float) -> None:
        self._alone = guess  # seconds per tick
        self._slice, self._next_ban = _SHORTEST_SLICE, _SHORTEST_BAN
        self._ban, self._since_alone = 2 * _SAMPLE, 0.0

    def next_slice(self, ticks: int) -> tuple[int, bool]:
        """How many of these ticks to compute next, and whether on several threads."""
        if ticks * self._alone < _WORTH_THREADS:
            return ticks, False
        together = self._ban <= 0.0
        count = 1 + int((2 * self._slice if together else max(self._ban, _SAMPLE)) / self._alone)
        return ticks if ticks < 1.25 * count else count, together

    def report(self, ticks: int, together: bool, seconds: float) -> None:
        """Learn from a slice."""
        if not together:
            self._ban -= seconds
            if seconds > _SAMPLE / 4:
                self._alone, self._since_alone = seconds / ticks, 0.0
        elif seconds > 0.97 * ticks * self._alone:
            self._ban, self._slice = self._next_ban, _SHORTEST_SLICE
            self._next_ban = min(4 * self._next_ban, _LONGEST_BAN)
        else:
            self._slice = min(2 * self._slice, _LONGEST_SLICE)
            self._next_ban = max(_SHORTEST_BAN, self._next_ban - 4 * seconds)
            self._since_alone += seconds
            self._ban = _SAMPLE if self._since_alone > _SAMPLE_AGE + 50 * self._alone else 0.0
