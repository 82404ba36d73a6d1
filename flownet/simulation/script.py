"""All that it takes to compute a run again: a network, a seed, interventions and checkpoints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flownet.engine.state import Setup, State
from flownet.network import Network
from flownet.simulation.agenda import Event


@dataclass(frozen=True, eq=False)
class Script:
    """The controls and parameters at any tick follow from the events, so a checkpoint is a State.

    Attributes
    ----------
    network
        With its parameters as they were before the first event.
    events
        By tick, including those that were still to come when the run stopped.
    checkpoint_ticks, checkpoint
        The ticks before which the state is known, in order, and the state at a place in that list.
    """

    network: Network
    seed: int
    trials: int
    events: Sequence[Event]
    checkpoint_ticks: Sequence[int]
    checkpoint: Callable[[int], State]

    def setup_at(self, tick: int) -> Setup:
        """The parameters and controls under which a tick is computed."""
        setup = Setup.of(self.network, self.seed, self.trials)
        for at, intervention in self.events:
            if at > tick:
                break
            if at == tick or intervention.kind != "pulse":
                intervention.apply(setup)
        return setup
