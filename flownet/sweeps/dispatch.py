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

_BATCH_SECONDS = 0.25  # long beside the cost of sending a batch, and little to lose
_LARGEST_BATCH = 2048
_ALWAYS_SENT = 100_000  # bytes; a larger job goes only to workers that ask for it
_SUSPECT, _GUILTY = 2, 4  # deaths of its worker, from which a batch runs alone, and a run fails
_RECOUNT_SECONDS = 2.0
_DIED = "its worker died on every try, perhaps out of memory"


class _Batch(NamedTuple):
    runs: Sequence[int]
    deaths: int = 0
    needs_job: bool = False
    blamed: int | None = None  # a run that has failed if a worker survives this empty batch

    @property
    def is_alone(self) -> bool:
        return self.deaths >= _SUSPECT


class Dispatcher:
    """Iterating gives outcomes as they arrive. The runs of a worker that dies are done again."""

    def __init__(self, pool: Pool, payload: bytes, runs: Sequence[int]) -> None:
        self._pool, self._payload, self._fresh = pool, payload, deque(runs)
        self._key = secrets.token_hex(8)
        self._again: deque[_Batch] = deque()
        self._pending: dict[Future[Report | None], _Batch] = {}
        self._batch_size, self._workers, self._counted_at = 1, 1, -_RECOUNT_SECONDS

    def __iter__(self) -> Iterator[list[Outcome]]:
        try:
            while self._fresh or self._again or self._pending:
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
            try:
                self._workers, self._counted_at = self._pool.size(), time.monotonic()
            except Exception as error:
                raise _failure(error) from error
        while len(self._pending) < 2 * self._workers and (batch := self._next_batch()):
            is_sent = batch.needs_job or len(self._payload) < _ALWAYS_SENT
            arguments = self._key, self._payload if is_sent else None, batch.runs
            try:
                future = self._pool.executor.submit(work, *arguments)
            except BrokenExecutor:
                self._pool.renew()
                self._again.appendleft(batch)
            except Exception as error:
                raise _failure(error) from error
            else:
                self._pending[future] = batch

    def _next_batch(self) -> _Batch | None:
        """One death breaks a whole local pool, so a suspect must have it to itself."""
        if any(batch.is_alone for batch in self._pending.values()):
            return None
        if self._again:
            must_wait = self._pending and self._again[0].is_alone
            return None if must_wait else self._again.popleft()
        # Batches shrink towards the end, so that all workers finish together.
        size = min(self._batch_size, 1 + len(self._fresh) // (3 * self._workers))
        runs = [self._fresh.popleft() for _ in range(min(size, len(self._fresh)))]
        return _Batch(runs) if runs else None

    def _receive(self, future: Future[Report | None], batch: _Batch) -> list[Outcome]:
        try:
            report = future.result()
        except (Exception, CancelledError) as error:
            if is_death(error):
                return self._after_death(batch)
            raise _failure(error) from error
        if report is None:
            self._again.appendleft(batch._replace(needs_job=True))
            return []
        if batch.blamed is not None:
            return [Outcome(batch.blamed, error=_DIED)]
        done = {outcome.run for outcome in report.outcomes}
        self._fresh.extendleft(run for run in reversed(batch.runs) if run not in done)
        fitting = int(_BATCH_SECONDS * len(done) / max(report.seconds, 1e-6))
        self._batch_size = max(1, min(fitting, 8 * len(done), _LARGEST_BATCH))
        if batch.is_alone:
            return report.outcomes
        # Other workers may have had the memory, so such a run gets a try with all of it.
        starved = [outcome.run for outcome in report.outcomes if outcome.lacked_memory]
        self._again += (_Batch([run], _SUSPECT) for run in starved)
        return [outcome for outcome in report.outcomes if not outcome.lacked_memory]

    def _after_death(self, batch: _Batch) -> list[Outcome]:
        runs, deaths = batch.runs, batch.deaths + 1
        if batch.blamed is not None:
            raise FlownetError(
                "the workers die even without a run to do",
                remedy="See what they print, and check that they have memory and your packages.",
            )
        if len(runs) > 1:
            halves = runs[: len(runs) // 2], runs[len(runs) // 2 :]
            self._again += (_Batch(half, min(deaths, _SUSPECT), True) for half in halves)
        elif deaths < _GUILTY:
            self._again.append(_Batch(runs, deaths, True))
        else:
            self._again.appendleft(_Batch([], deaths, True, blamed=runs[0]))
        return []


def _failure(error: BaseException) -> FlownetError:
    return FlownetError(
        f"the workers cannot do the sweep: {type(error).__name__}: {error}",
        remedy="Check that they and their scheduler are running, with this Python, flownet and "
        "your packages. With an output, the same sweep then goes on where it stopped.",
    )
