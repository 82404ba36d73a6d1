"""A tick's random numbers. They depend on no output, so they are drawn first, in long runs."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.intrinsics import each, no_aliases
from flownet.engine.compiled.kernel import Call, FloatPtr, Int64Ptr, Kernel
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import VECTOR, Group
from flownet.engine.compiled.program import COUNT, TICK, Ring, aligned_copy, per_element
from flownet.engine.state import Setup
from flownet.network.nodes import Population
from flownet.numerics.random import Purpose, fractions, law_of, stream_key


@functools.cache
def draw_kernel(law: Callable[..., float]) -> Kernel:
    def draw(i: int, out: Any, key: int, names: Any, trials: Any, tick: int) -> None:
        out[i] = law(*fractions(key, names[i], trials[i], tick))

    def draws(
        count: int, out: FloatPtr, key: int, names: Int64Ptr, trials: Int64Ptr, tick: int
    ) -> None:
        no_aliases()
        each(count, draw, (out, key, names, trials, tick), 8)

    return Kernel(draws)


class Drawing:
    """Keeps a row of draws for each purpose, and makes the calls that fill them.

    With ``is_ahead`` there is a second row, in which threads draw for the next tick.
    """

    def __init__(self, setup: Setup, memory: Memory, is_ahead: bool = False) -> None:
        self._setup, self._memory, self.is_ahead = setup, memory, is_ahead
        self._rings: dict[str, Ring] = {}

    def drawn(self, purpose: str) -> Ring:
        """This tick's draws, by element."""
        if purpose not in self._rings:
            self._rings[purpose] = self._memory.ring(1 + self.is_ahead, self._memory.elements)
        return self._rings[purpose]

    def ranges(self, groups: Sequence[Group], later: int = 0) -> Iterator[tuple[Call, int, int]]:
        """Calls and their ranges of elements, which draw for these groups so many ticks later."""
        needs = [self._needs(population) for population in self._setup.network.populations]
        lanes = self._memory.placement.lanes
        for purpose in dict.fromkeys(purpose for need in needs for purpose in need):
            runs: list[list[int]] = []
            for group in (group for group in groups if purpose in needs[group.population]):
                if runs and group.start - runs[-1][1] < VECTOR:
                    runs[-1][1] = group.stop
                else:
                    runs.append([group.start, group.stop])
            out, key = self.drawn(purpose).tile(age=-later), stream_key(self._setup.seed, purpose)
            tick = TICK._replace(offset=later)
            counter = (per_element(self._names), self._memory.trials.at(), tick)
            call = draw_kernel(law_of(purpose))(COUNT, out, key, *counter)
            for start, stop in runs:
                yield call, start * lanes, stop * lanes

    def _needs(self, population: Population) -> list[str]:
        purposes = list(population.model.draws)
        if population.differs("noise"):
            purposes.append(Purpose.NOISE)
        if self._setup.network.update == "random" and not population.model.is_input:
            purposes.append(Purpose.TURN)
        return purposes

    @functools.cached_property
    def _names(self) -> NDArray[np.int64]:
        network, placement = self._setup.network, self._memory.placement
        names = network.fingerprints(np.arange(network.size))[placement.node_at]
        return aligned_copy(np.repeat(names, placement.lanes), np.int64)
