"""The function that an executor is given, and what a worker keeps between its calls."""

from __future__ import annotations

import pickle
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from flownet.engine.choice import pays_to_compile
from flownet.sweeps.job import Job, Written
from flownet.sweeps.runs import Outcome, do_runs

_JOBS_KEPT = 4


class Report(NamedTuple):
    """Some runs' outcomes, and the seconds that they took."""

    outcomes: list[Outcome]
    seconds: float


class _Unpacked:
    """A job whose files last as long as this does."""

    def __init__(self, payload: bytes) -> None:
        self.job: Job = pickle.loads(payload)  # from the program that started the sweep
        self.seconds = 0.0
        if isinstance(self.job.make, Written):
            self._folder = tempfile.TemporaryDirectory(prefix="flownet-")
            self.job = replace(self.job, make=self.job.make.unpacked(Path(self._folder.name)))


_unpacked: dict[str, _Unpacked] = {}
_unpacking = threading.Lock()


def work(key: str, payload: bytes | None, runs: Sequence[int]) -> Report | None:
    """Do some runs of the job called ``key``, or give None if its ``payload`` is needed first."""
    with _unpacking:
        if key not in _unpacked:
            if payload is None:
                return None
            for old in list(_unpacked)[: 1 - _JOBS_KEPT]:
                del _unpacked[old]
            _unpacked[key] = _Unpacked(payload)
        kept = _unpacked[key]
    # Each run alone may be too short to pay for loading Numba, but not all of them together.
    expected = max(kept.seconds, 0.002 * kept.job.grid.size)
    started = time.perf_counter()
    outcomes = do_runs(kept.job, runs, "compiled" if pays_to_compile(expected) else "auto")
    seconds = time.perf_counter() - started
    kept.seconds += seconds
    return Report(outcomes, seconds)
