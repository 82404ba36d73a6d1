"""Handing runs to an executor in batches, until each has an outcome."""

from __future__ import annotations

import secrets
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from typing import NamedTuple

from flownet.errors import FlownetError
from flownet.sweeps.pools import Pool, is_death
from flownet.sweeps.runs import Outcome
from flownet.sweeps.worker import Report, work

_BATCH_SECONDS = 0.25  # the most work that an interruption loses, unless one run takes longer
_LARGEST_BATCH = 2048
_ALWAYS_SENT = 100_000  # bytes; a larger job goes only to workers that ask for it
_SUSPECT, _GUILTY = 2, 4  # deaths of its worker, from which a batch runs alone, and a run fails
_RECOUNT_SECONDS = 2.0


class _Batch(NamedTuple):
    runs: Sequence[int]
    deaths: int = 0
    needs_job: bool = False


class Dispatcher:
    """Iterating gives outcomes as they arrive. The runs of a worker that dies are done again."""

    def __init__(self, pool: Pool, payload: bytes, runs: Sequence[int]) -> None:
        self._pool, self._payload, self._fresh = pool, payload, runs
        self._key = secrets.token_hex(8)
        self._again: deque[_Batch] = deque()
        self._pending: dict[Future[Report | None], _Batch] = {}
        self._batch_size, self._workers, self._counted_at = 1, 1, -_RECOUNT_SECONDS

    def __iter__(self) -> Iterator[list[Outcome]]:
        try:
            while len(self._fresh) or self._again or self._pending:
                self._hand_out()
                done, _ = wait(self._pending, _RECOUNT_SECONDS, FIRST_COMPLETED)
                for future in done:
                    if outcomes := self._receive(future, self._pending.pop(future)):
                        yield outcomes
        finally:
            for future in self._pending if self._pool.replacement is None else ():
                future.cancel()  # a pool of our own is ended as a whole

    def _hand_out(self) -> None:
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._workers, self._counted_at = self._pool.size(), time.monotonic()
        while len(self._pending) < 2 * self._workers and (batch := self._next_batch()):
            is_sent = batch.needs_job or len(self._payload) < _ALWAYS_SENT
            arguments = self._key, self._payload if is_sent else None, batch.runs
            try:
                future = self._pool.executor.submit(work, *arguments)
            except BrokenExecutor:
                self._pool.renew()
                self._again.appendleft(batch)
            else:
                self._pending[future] = batch

    def _next_batch(self) -> _Batch | None:
        """One death breaks a whole local pool, so a suspect must have it to itself."""
        if any(batch.deaths >= _SUSPECT for batch in self._pending.values()):
            return None
        if self._again:
            must_wait = self._pending and self._again[0].deaths >= _SUSPECT
            return None if must_wait else self._again.popleft()
        # Batches shrink towards the end, so that all workers finish together.
        size = min(self._batch_size, 1 + len(self._fresh) // (3 * self._workers))
        runs, self._fresh = self._fresh[:size], self._fresh[size:]
        return _Batch(runs) if len(runs) else None

    def _receive(self, future: Future[Report | None], batch: _Batch) -> list[Outcome]:
        try:
            report = future.result()
        except (Exception, CancelledError) as error:
            if is_death(error):
                return self._after_death(batch)
            raise FlownetError(
                f"the workers cannot do the sweep: {type(error).__name__}: {error}",
                remedy="Check that they are running, with this Python, flownet and your packages.",
            ) from error
        if report is None:
            self._again.appendleft(batch._replace(needs_job=True))
            return []
        fitting = int(_BATCH_SECONDS * len(batch.runs) / max(report.seconds, 1e-6))
        self._batch_size = max(1, min(fitting, 8 * len(batch.runs), _LARGEST_BATCH))
        return report.outcomes

    def _after_death(self, batch: _Batch) -> list[Outcome]:
        runs, deaths = batch.runs, batch.deaths + 1
        if len(runs) == 1 and deaths >= _GUILTY:
            return [Outcome(runs[0], error="its worker died on every try, perhaps out of memory")]
        halves = (runs[: len(runs) // 2], runs[len(runs) // 2 :])
        self._again += (
            _Batch(half, deaths if len(runs) == 1 else min(deaths, _SUSPECT), True)
            for half in halves
            if len(half)
        )
        return []
