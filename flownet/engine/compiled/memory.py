"""The state as the kernels see it, and the way from and to the engine-neutral `State`.

Values are kept in *rings*: arrays with a row for each of the last few ticks, used in rotation.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.placement import Placement
from flownet.engine.compiled.program import LINE, TILE, Operand, Ring, aligned
from flownet.engine.state import State
from flownet.models.parameters import Floats
from flownet.network.edges import Ints

NO_FAULT = np.iinfo(np.int64).max


class Memory:
    """A tick writes no row that it reads, so a failed tick destroys nothing.

    Attributes
    ----------
    outputs
        The ring of outputs. If edges read several rows it is stored twice over, so that the
        window is always in one piece. A ring like it follows for each variable that is carried.
    copies
        The row at which each copy of that ring starts.
    sums
        One row, with the net inputs and then the sums of each named port.
    hidden
        Two rows, each with every state variable one after another.
    trials
        The trial of each element in a tile. Spare lanes repeat the last trial.
    slack
        At least the largest Σ|weight · y| + |bias| of any neuron.
    fault
        The first tick in which a value was not finite.
    memos
        All that `memo` has given out.
    """

    def __init__(self, placement: Placement, trials: int) -> None:
        self.placement, lanes = placement, placement.lanes
        self.trial_count, self.blocks = trials, math.ceil(trials / lanes)
        self.elements = placement.width * lanes
        self.cursors: dict[tuple[int, ...], int] = {}  # the register of each
        self.copies = [0] if placement.reads_one_row else [0, placement.period]
        self.carried = placement.network.edges.carried
        rings = len(self.copies) * len(self.carried)
        self.outputs = self.ring(placement.period, self.elements, copies=rings)
        self.sums = self.ring(1, len(placement.wirings) * self.elements)
        variables = max(len(p.model.state) for p in placement.network.populations)
        self.hidden = self.ring(2, variables * self.elements)
        self.trials = self.ring(1, min(TILE, self.elements), np.int64)
        lane = np.arange(self.trials.values.shape[-1]) % lanes
        first = lanes * np.arange(self.blocks)
        self.trials.values[:, 0] = np.minimum(first[:, None] + lane, trials - 1)
        self.slack = self.ring(1, LINE // 8)
        self.fault = aligned(1, np.int64)
        self.planes: Ring | None = None
        self.memos: list[Ring] = []

    @cached_property
    def edge_scales(self) -> Ring:
        """One row, with the Σ|term| of the edges with a model into each net input."""
        return self.ring(1, self.elements)

    def ring(self, period: int, elements: int, dtype: Any = np.float64, copies: int = 1) -> Ring:
        """A new ring of zeros."""
        return Ring(aligned((self.blocks, copies * period, elements), dtype), period, self.cursors)

    def window(self, ring: Ring, element: int = 0) -> Operand:
        """An element of the window of `outputs` or `bit_planes`."""
        return ring.at(element, age=self.placement.depth)

    def rows_of(self, carried: str) -> list[int]:
        """The rows of `outputs` at which the copies of the ring of something carried start."""
        first = self.carried.index(carried) * len(self.copies) * self.outputs.period
        return [first + row for row in self.copies]

    def bit_planes(self) -> Ring:
        """A ring like `outputs` with, in each row, a bit for each positive output and then one for
        each negative one. Routines keep it up once a layout has asked for it.
        """
        shape = (self.outputs.period, self.elements // 4, np.uint8, len(self.copies))
        self.planes = self.planes or self.ring(*shape)
        return self.planes

    def refresh_planes(self) -> None:
        """Work the bit planes out anew from the outputs."""
        if self.planes:
            outputs = self.outputs.values[:, : self.planes.values.shape[1]]
            bits = np.concatenate([outputs > 0, outputs < 0], axis=2)
            self.planes.values[:] = np.packbits(bits, axis=2, bitorder="little")

    def refresh(self) -> None:
        """Bring up to date what is worked out from the outputs, after these were replaced."""
        self.refresh_planes()
        for memo in self.memos:
            memo.values[:] = 0

    def memo(self) -> Ring:
        """A few words for each block. The first is set to 0 whenever the outputs are replaced."""
        self.memos.append(self.ring(1, LINE // 8, np.int64))
        return self.memos[-1]

    def load(self, state: State) -> None:
        """Take over a state."""
        ring = self.outputs
        rows = np.arange(state.tick - self.placement.depth, state.tick) % ring.period
        blocks = np.split(state.history, len(self.carried), axis=2)
        for carried, history in zip(self.carried, blocks, strict=True):
            elements = self._to_elements(history, self.placement.node_at)
            for first in self.rows_of(carried):
                ring.values[:, first + state.tick % ring.period] = 0.0
                ring.values[:, first + rows] = elements
        self.refresh()
        hidden = self._by_slot(self.hidden.values[:, (state.tick - 1) % 2])
        for population, values in zip(
            self.placement.network.populations, state.hidden, strict=True
        ):
            if variables := len(population.model.state):
                slots = self.placement.slots_of(population.nodes)
                places = self.placement.members_in(population.nodes, slots)
                elements = self._to_elements(values, places)
                hidden[:, :variables, slots] = elements.reshape(
                    self.blocks, variables, len(slots), -1
                )

    def overwrite_outputs(self, tick: int, nodes: Ints, values: Floats) -> None:
        """Write ``values[trial, node]`` in the first copy of a tick's row. Blocks must be full."""
        row = self._by_slot(self.outputs.values[:, tick % self.outputs.period])[:, 0]
        by_block = values.reshape(self.blocks, self.placement.lanes, len(nodes))
        row[:, self.placement.slot_of[nodes]] = by_block.transpose(0, 2, 1)

    def state(self, tick: int) -> State:
        """The state before ``tick``, without that of the edges."""
        rows = np.arange(tick - self.placement.depth, tick) % self.outputs.period
        blocks = [self.outputs.values[:, self.rows_of(each)[0] + rows] for each in self.carried]
        history, *carried = (self.by_node(block, self.placement.slot_of) for block in blocks)
        if carried:
            history = np.concatenate([history, *carried], axis=2)
        return State(tick, history, self.hidden_after(tick - 1))

    def outputs_of(self, tick: int) -> Floats:
        """The outputs of a tick in the ring, as ``[trial, node]``."""
        row = self.outputs.values[:, tick % self.outputs.period]
        return self.by_node(row, self.placement.slot_of)[:, 0]

    def hidden_after(self, tick: int) -> tuple[Floats, ...]:
        """Each population's hidden state after a tick in the ring."""
        row, slot_of = self.hidden.values[:, tick % 2], self.placement.slot_of
        return tuple(
            self.by_node(row[:, : len(p.model.state) * self.elements], slot_of[p.nodes])
            for p in self.placement.network.populations
        )

    def by_node(self, rows: NDArray[Any], slots: Ints) -> Floats:
        """Rows of elements for each block, as ``[trial, row, slot]`` for some slots."""
        picked = self._by_slot(rows).take(slots, axis=2).transpose(0, 3, 1, 2)
        trials = self.blocks * self.placement.lanes
        return picked.reshape(trials, *picked.shape[2:])[: self.trial_count]

    def _by_slot(self, rows: NDArray[Any]) -> NDArray[Any]:
        """A view as ``[block, row, slot, lane]``."""
        count = rows[0].size // self.elements
        return rows.reshape(self.blocks, count, self.placement.width, self.placement.lanes)

    def _to_elements(self, values: Floats, places: Ints) -> Floats:
        """``values[trial, row, place]`` as ``[block, row, element]``, with 0 for the place −1."""
        lanes = self.placement.lanes
        trials = np.minimum(np.arange(self.blocks * lanes), self.trial_count - 1)
        picked = np.where(places >= 0, values.take(places, axis=2), 0.0)[trials]
        by_lane = picked.reshape(self.blocks, lanes, *picked.shape[1:]).transpose(0, 2, 3, 1)
        return by_lane.reshape(self.blocks, picked.shape[1], -1)
