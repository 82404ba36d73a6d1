"""What a simulation asks of an engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.engine.state import Setup, State
from flownet.models.parameters import Floats
from flownet.network.names import Indices


class Probe(NamedTuple):
    """One variable of some nodes, as ``values[trial, row, node]``: float64, or int8 outputs.

    On the CPU it may list state variables with commas. The nodes' columns then come once for each.
    """

    variable: str
    nodes: Indices
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Buffer:
    """Arrays for an engine to record in. Row ``r`` of each probe is tick ``ticks[r]``."""

    ticks: range = range(0)
    probes: Sequence[Probe] = ()


class GeneratorTurn(NamedTuple):
    """The turn of a generator neuron, whose output only the simulation knows."""

    trial: int
    node: int
    net_input: float


class Engine(ABC):
    """Computes ticks by the rule in `flownet.engine.tick`.

    An engine has its own copy of the setup and is told of every change, so its memory may be on
    another device. A tick that fails raises `RunError`, and leaves the state as it was before.

    Attributes
    ----------
    tick
        The tick that is computed next.
    """

    #: With fewer ticks than these at once, the cost of beginning would outweigh theirs.
    fewest_ticks = 1

    tick: int

    def __init__(self, setup: Setup) -> None:
        self.setup = setup.copy()

    @abstractmethod
    def load(self, state: State) -> None:
        """Go on from this state."""

    @abstractmethod
    def state(self) -> State:
        """A copy of the state."""

    @abstractmethod
    def record_in(self, buffer: Buffer) -> None:
        """From now on, fill in the buffer's rows by the time that their ticks are computed."""

    @abstractmethod
    def advance(self, ticks: int) -> None:
        """Compute that many ticks of a network without generator neurons."""

    @abstractmethod
    def reconfigure(self, nodes: Indices) -> None:
        """Take up the parameters and controls that these nodes now have in `setup`."""

    def tick_with_generators(self) -> Generator[GeneratorTurn, float, None]:
        """Compute one tick. Yield each generator neuron's turn, and be sent its output.

        An engine that does not list generators among its features is never asked for this.
        """
        raise TypeError(f"{type(self).__name__} runs no generator neurons")

    def outputs(self) -> Floats:
        """A copy of the latest outputs, as ``[trial, node]``."""
        return self.state().history[:, -1, : self.setup.network.size]

    def output(self, node: int) -> float:
        """One node's latest output in the first trial."""
        return self.outputs().item(0, node)

    def edge_values(self, number: int, variable: str, places: Indices) -> Floats:
        """A variable, as it is kept, of some members of one of the sets, as ``[trial, member]``."""
        edge_set = self.setup.network.edges.sets[number]
        return self.state().edges[number][variable].of_members(edge_set, places)

    def follow(self, setup: Setup, nodes: Indices) -> None:
        """Take over a change that was made to these nodes' parameters or controls."""
        if self.setup.follow(setup, nodes):
            self.reconfigure(nodes)

    def set_control(self, control: str, nodes: Indices | int, values: Floats | float) -> None:
        """Change ``"held"`` or ``"pulse"`` of inputs that are already under control.

        A controller does so on every tick, so this is all that `follow` would do, but quicker.
        """
        getattr(self.setup.controls, control)[nodes] = values

    def restore(self, setup: Setup, state: State) -> None:
        """Go on from this state, under this setup, whose edges may have other values too."""
        self.setup.follow(setup, np.arange(setup.network.size))
        self.load(state)

    def follow_edges(self, setup: Setup) -> None:
        """Take over other weights or parameters of edges, under which the state stays as it is."""
        self.restore(setup, self.state())

    def prepare_for_real_time(self) -> None:  # noqa: B027
        """Do now whatever slow work a later tick or intervention could call for."""
