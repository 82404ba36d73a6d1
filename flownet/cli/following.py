"""Following a run piece by piece, with a progress bar and a clean Ctrl-C."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass

from flownet.cli import console
from flownet.engine.interrupts import deferred_interrupt
from flownet.errors import FlownetError
from flownet.simulation import Simulation, Trace

Taker = Callable[[Trace], object]

_SECONDS_WITHOUT_BAR = 0.3


@dataclass
class Outcome:
    """The last piece of a run, and what ended the run early."""

    last: Trace
    stop: KeyboardInterrupt | FlownetError | None = None

    @property
    def ticks(self) -> int:
        """How many ticks were finished."""
        return self.last.span.stop


def follow(simulation: Simulation, ticks: int, takers: Sequence[Taker]) -> Outcome:
    """Run, and hand every piece to each taker. The first piece has no ticks."""
    # What a user's model prints must not end up inside JSON or CSV.
    with redirect_stdout(sys.stderr), _progress(ticks) as show_progress:
        pieces = simulation.stream(ticks)
        outcome = Outcome(simulation.trace)
        try:
            for piece in itertools.chain([outcome.last], pieces):
                with deferred_interrupt():  # so that no row is half written
                    for take in takers:
                        take(piece)
                    outcome.last = piece
                show_progress(outcome.ticks)
        except (KeyboardInterrupt, FlownetError) as stop:
            outcome.stop = stop
    return outcome


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    """A function of the ticks done, which shows a bar once the run turns out to take a while."""
    start, bar = time.monotonic(), None
    with ExitStack() as stack:

        def show(done: int) -> None:
            nonlocal bar
            if bar is None and done < total and time.monotonic() > start + _SECONDS_WITHOUT_BAR:
                bar = stack.enter_context(_bar(total))
            if bar is not None:
                bar(done)

        yield show if console.messages().is_terminal else lambda done: None


@contextmanager
def _bar(total: int) -> Iterator[Callable[[int], None]]:
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    count = "tick {task.completed:,} of {task.total:,}"
    parts = BarColumn(), count, TimeRemainingColumn(), "left"
    with Progress(*parts, console=console.messages(), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)
