"""Noting interventions and checkpoints as a simulation goes, so that it can be replayed."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from flownet.engine.state import Setup, State
from flownet.simulation.agenda import Event
from flownet.simulation.interventions import Intervention
from flownet.simulation.script import Script

_SECONDS_BETWEEN_CHECKPOINTS = 0.5
_MOST_CHECKPOINTS, _MOST_CHECKPOINT_BYTES = 32, 2**26


class Journal:
    """Starts from a state under the setup's present controls.

    Attributes
    ----------
    log
        Events, and for the cheap form of ``set_input`` a tick, a node and a value. It only grows,
        so a trace need only remember its length.
    """

    def __init__(self, setup: Setup, state: State) -> None:
        self._network, self._seed, self._trials = setup.network, setup.seed, setup.trials
        self.log: list[Event | tuple[int, int, float]] = [
            (state.tick, intervention) for intervention in _restating(setup)
        ]
        self._checkpoints = [state]
        self._most = min(_MOST_CHECKPOINTS, _MOST_CHECKPOINT_BYTES // state.nbytes)
        self._gap, self._seconds = _SECONDS_BETWEEN_CHECKPOINTS, 0.0

    def wants_checkpoint(self, seconds: float) -> bool:
        """Whether one is due after that much more computing."""
        self._seconds += seconds
        return self._seconds > self._gap and self._most > 1

    def keep(self, state: State) -> None:
        """Add a checkpoint. When there are too many, every other one goes."""
        self._checkpoints, self._seconds = [*self._checkpoints, state], 0.0
        if len(self._checkpoints) > self._most:
            self._checkpoints, self._gap = self._checkpoints[::2], 2 * self._gap

    def branch(self, length: int, tick: int) -> Journal:
        """A journal that goes on from an earlier moment of this one."""
        journal = copy.copy(self)
        journal.log = self.log[:length]
        journal._checkpoints = [state for state in self._checkpoints if state.tick <= tick]
        return journal

    def script(self, length: int, tick: int, coming: Sequence[Event]) -> Script:
        """The script as it stood at a tick, when the log had that length."""
        past = self.branch(length, tick)
        events = [
            entry
            if len(entry) == 2
            else (entry[0], Intervention("hold", np.array([entry[1]]), np.array([entry[2] + 0.0])))
            for entry in past.log
        ]
        ticks, load = [state.tick for state in past._checkpoints], past._checkpoints.__getitem__
        return Script(self._network, self._seed, self._trials, [*events, *coming], ticks, load)


def _restating(setup: Setup) -> list[Intervention]:
    """The interventions that lead from the network's own knock-outs to the present controls."""
    controls = setup.controls
    if not controls.touched.any():
        return []
    knock_outs = setup.network.parameter("clamp")
    is_as_built = (controls.clamp == knock_outs) | np.isnan(controls.clamp) & np.isnan(knock_outs)
    changes = [
        ("release", ~is_as_built, None),
        ("clamp", ~is_as_built & ~np.isnan(controls.clamp), controls.clamp),
        ("hold", ~np.isnan(controls.held), controls.held),
        ("feed", controls.fed >= 0, controls.fed),
        ("pulse", controls.pulse != 0, controls.pulse),
    ]
    return [
        Intervention(kind, np.flatnonzero(chosen), None if values is None else values[chosen])
        for kind, chosen, values in changes
        if chosen.any()
    ]
