"""Many states advanced at once by an engine, so that no caller writes the tick rule again."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence

import numpy as np

from flownet.engine import compiled, work
from flownet.engine.choice import ENGINES, best_engine, start_engine
from flownet.engine.edge_state import starting_state
from flownet.engine.failure import KEPT
from flownet.engine.interface import Buffer, Probe
from flownet.engine.state import Setup, State
from flownet.errors import RunError
from flownet.limits import require_memory
from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.names import Indices
from flownet.progress import deferred_interrupt


def state_of(network: Network, history: Floats, tick: int = 0) -> State:
    """The state with these past outputs, ``[trial, tick, node]``, and fresh hidden variables."""
    hidden = network.starting_state(network.seed, len(history))
    shape = (len(history), network.edges.depth, network.size)
    edges = tuple(starting_state(edge_set, len(history)) for edge_set in network.edges.sets)
    return State(tick, np.broadcast_to(history, shape), hidden, edges)


def require_room(network: Network, trials: int) -> None:
    """Refuse more trials at once than memory holds."""
    size = 8.0 * 6 * State.size_for(network, trials)
    require_memory(size, f"{trials:,} copies of the network's state", "Ask for fewer.")


class Batch:
    """An engine that starts from a given state, for about ``ticks`` ticks in all.

    No single batch of a search may be worth loading Numba, though all of them together are. So it
    is loaded as soon as batches have taken as long as that does.
    """

    _seconds_so_far = 0.0

    def __init__(
        self,
        network: Network,
        state: State,
        ticks: int,
        seed: int | None = None,
        among: Collection[str] = ENGINES,
    ) -> None:
        self.trials = len(state.history)
        setup = Setup.of(network, network.seed if seed is None else seed, self.trials)
        if compiled.pays_to_compile(Batch._seconds_so_far):
            compiled.load_kernels()
        self.engine = start_engine(best_engine(setup, ticks, among), setup, state, None)

    def advance(self, ticks: int, recorded: Sequence[tuple[str, Indices]] = ()) -> list[Floats]:
        """Compute ticks, and give each variable of its nodes as the values of a `Probe`."""
        probes = []
        for variable, nodes in recorded:
            columns = len(nodes) * len(variable.split(","))
            probes.append(Probe(variable, nodes, np.empty((self.trials, ticks, columns))))
        span = range(self.engine.tick, self.engine.tick + ticks)
        self.engine.record_in(Buffer(span, [probe for probe in probes if len(probe.nodes)]))
        started = time.perf_counter()
        try:
            with deferred_interrupt():
                self.engine.advance(ticks)
        except RunError as error:
            error.remedy = error.remedy.removesuffix(KEPT)
            raise
        Batch._seconds_so_far += time.perf_counter() - started
        return [probe.values for probe in probes]


def ticks_at_once(network: Network, trials: int, values: int = 2**19) -> int:
    """How many ticks of a batch take a moment, and have a record of at most so many values."""
    by_time = 3e8 / (trials * work.of_a_tick(network))
    return max(1, int(min(by_time, values / (trials * network.size))))
