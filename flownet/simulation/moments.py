"""Some nodes' values around a tick, for `why` and `graph_at`."""

from __future__ import annotations

import numpy as np

from flownet.engine.state import Setup
from flownet.models.parameters import Floats
from flownet.network.edges import Ints
from flownet.simulation.replay import first_disagreement, replay
from flownet.simulation.run import Run
from flownet.store.record import Record


class Moments:
    """Some nodes' variables in the ticks ``start … stop-1`` of one trial, found by replaying.

    Attributes
    ----------
    disagreement
        How the replay differs from the record, if it does.
    """

    def __init__(self, run: Run, nodes: Ints, start: int, stop: int, trial: int) -> None:
        self._run, self._trial, self._start = run, trial, start
        network = run.network
        hidden = (name for population in network.populations for name in population.model.state)
        variables = list(dict.fromkeys(["output", "net_input", *hidden]))
        names = [network.names[node] for node in nodes.tolist()]
        self._before, again = replay(run, Record(names, 1, start, variables), stop)
        self.disagreement = first_disagreement(run, again)
        self._column = np.full(network.size, -1)
        self._column[nodes] = np.arange(len(nodes))
        chosen = (nodes, range(start, stop), slice(trial, trial + 1))
        self._values = {name: again.read(name, *chosen)[0] for name in variables}
        self._setups: dict[int, Setup] = {}

    def outputs(self, nodes: Ints, ticks: Ints) -> Floats:
        """Each node's output at its tick, which may be up to the longest delay before ``start``."""
        rows = ticks - self._start
        earlier = self._before.history[self._trial, np.minimum(rows, -1), nodes]
        later = self._values["output"][rows.clip(0), self._column[nodes]]
        outputs: Floats = np.where(rows < 0, earlier, later)
        return outputs

    def value(self, variable: str, node: int, tick: int) -> float:
        """A variable at a tick. Hidden state is also known for the tick before ``start``."""
        if tick >= self._start:
            return float(self._values[variable][tick - self._start, self._column[node]])
        number, place = self._run.network.locate(node)
        row = list(self._run.network.populations[number].model.state).index(variable)
        return float(self._before.hidden[number][self._trial, row, place])

    def setup(self, tick: int) -> Setup:
        """The parameters and controls of a tick."""
        if tick not in self._setups:
            self._setups[tick] = self._run.script.setup_at(tick)
        return self._setups[tick]
