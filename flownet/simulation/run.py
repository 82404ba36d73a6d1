"""What a `Trace` is a view of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.names import Indices
from flownet.simulation.script import Script
from flownet.store.memory import Recording
from flownet.store.record import Selection


class Run(Protocol):
    """Finished ticks, in memory or on disk. See `Trace` for what the attributes mean."""

    seed: int
    span: range
    planned: int
    initial: Floats
    final: Floats

    @property
    def network(self) -> Network: ...

    @property
    def selection(self) -> Selection: ...

    @property
    def script(self) -> Script: ...

    @property
    def nbytes(self) -> int: ...

    def read(self, variable: str, nodes: Indices, ticks: range, trials: slice) -> Floats:
        """Recorded values as ``[trial, tick, node]``, and NaN where a node has none."""


@dataclass(eq=False)
class RunInMemory:
    """A `Run` as a simulation leaves it."""

    network: Network
    seed: int
    span: range
    planned: int
    initial: Floats
    final: Floats
    selection: Selection
    recording: Recording
    make_script: Callable[[], Script]

    @cached_property
    def script(self) -> Script:
        return self.make_script()

    @property
    def nbytes(self) -> int:
        return self.recording.nbytes

    def read(self, variable: str, nodes: Indices, ticks: range, trials: slice) -> Floats:
        return self.recording.read(variable, nodes, ticks, trials)


def recorded_ticks(run: Run) -> range:
    """The ticks of a run that are in its record."""
    return run.selection.ticks_in(run.span.start, run.span.stop)
