"""Finding out by the clock whether threads pay. That depends on what else the machine is doing."""

from __future__ import annotations

SHORTEST_SHARED_SECONDS = 0.0015  # starting threads takes a tenth of this

_SLICE_SECONDS = 0.025
_TRIAL_SECONDS = 0.004
_FIRST_WAIT, _LONGEST_WAIT = 0.2, 3.2


class Governor:
    """Cuts a run into slices, each run alone or together, whichever was quicker when last tried.

    The slower way gets a short trial now and then, ever more rarely while it stays slower.
    """

    def __init__(self, guess: float) -> None:
        self._seconds = {False: guess, True: guess / 2}  # per tick, alone and together
        self._is_guess = True
        self._together = True
        self._wait, self._waited = _FIRST_WAIT, 0.0

    def next_slice(self, ticks: int) -> tuple[int, bool]:
        """How many of these ticks to compute next, and whether on several threads."""
        if ticks * self._seconds[False] < SHORTEST_SHARED_SECONDS:
            return ticks, False
        is_trial = self._is_guess or self._waited >= self._wait
        together = self._together != is_trial
        count = int((_TRIAL_SECONDS if is_trial else _SLICE_SECONDS) / self._seconds[together]) + 1
        return ticks if ticks < 1.5 * count else count, together

    def report(self, ticks: int, together: bool, seconds: float) -> None:
        """Learn from a slice."""
        self._seconds[together] = max(seconds, 1e-9) / ticks
        if self._is_guess:
            self._seconds[True], self._is_guess = self._seconds[False] / 2, False
        elif together == self._together:
            self._waited += seconds
        else:
            self._wait, self._waited = min(2 * self._wait, _LONGEST_WAIT), 0.0
        self._together = self._seconds[True] < 0.95 * self._seconds[False]
