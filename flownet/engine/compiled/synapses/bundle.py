"""The edges of one set into one group of slots, with their state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from flownet.engine.compiled.kernel import Call, Int64Ptr
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.program import Operand, Ring, aligned
from flownet.engine.compiled.synapses.reading import TICK, Argument, Operands, Reading
from flownet.engine.edge_state import BY_EDGE, BY_SET, SetState, draw_key, draw_names
from flownet.formulas.edge import target_variable
from flownet.formulas.edge_program import EdgeRule
from flownet.models.model import INPUT_PORT
from flownet.models.parameters import Column, Floats, compact
from flownet.network.edges import EdgeSet, Ints, spans
from flownet.numerics.random import law_of


class Bundle(ABC):
    """A group's slots are its *rows*, and its edges in the order of summation are its *entries*.

    A subclass stores the edges in an order of its own, and has the kernels. These change the state
    in place, which is what keeps it in the processor's caches.

    Attributes
    ----------
    starts
        Where each row's entries start.
    places
        Where each entry is stored.
    state
        The ring with all variables, one after another.
    """

    places: Ints
    state: Ring

    def __init__(self, memory: Memory, edge_set: EdgeSet, group: Group, seed: int) -> None:
        self.memory, self.edge_set, self.group, self._seed = memory, edge_set, group, seed
        self.program, self.rows = edge_set.model.program, group.stop - group.start
        self.nodes = memory.placement.node_at[group.start : group.stop]
        self.degrees = edge_set.starts[self.nodes + 1] - edge_set.starts[self.nodes]
        self.starts = np.cumsum(np.r_[0, self.degrees], dtype=np.int64)
        self.count = int(self.starts[-1])
        self._target = memory.placement.network.populations[group.population].model
        self.has_ties = "tie_scale" in self._target.arguments and edge_set.port == INPUT_PORT
        self.kept_by: Mapping[str, str] | None = None
        self._first: dict[str, int] = {}

    @abstractmethod
    def sending(self) -> list[Call]:
        """The calls that add the edges' terms to their targets' sums."""

    @abstractmethod
    def updating(self) -> list[Call]:
        """The calls that update the edges, once their targets have their new outputs."""

    @property
    def members(self) -> Ints:
        """Each entry's place in the set."""
        return spans(self.edge_set.starts, self.nodes)

    def offsets(self) -> Ints:
        """The slot in the window that each entry reads."""
        targets = np.repeat(self.nodes, self.degrees)
        edges = self.members + self.edge_set.shifts[targets]
        return self.memory.placement.offsets_of(self.edge_set.edges, edges, targets)

    def load(self, state: SetState) -> bool:
        """Take over a state. Says whether the calls must be made anew."""
        kept_by = {variable: values.by for variable, values in state.items()}
        if is_new := kept_by != self.kept_by:
            self.kept_by, size = kept_by, 0
            for variable, by in kept_by.items():
                self._first[variable] = size
                size += self._size(by) + -self._size(by) % 8
            self.state = self.memory.ring(1, size)
        for variable, (by, values) in state.items():
            own, keys = self._mapping(by)
            # One value for all is spread without looking it up.
            taken = values[:, :1] if values.strides[1] == 0 else values[:, keys]
            self._values(variable)[:, own] = taken
        return is_new

    def take_constants(self, edge_set: EdgeSet, values: Mapping[str, float]) -> None:
        """Go on with a version of its set, in which some constants for all edges have changed."""
        for name, value in values.items():
            self._constants[name][:] = value
        self.edge_set = edge_set

    def copy_to(self, state: SetState) -> None:
        """Fill in its share of a state."""
        for variable, (by, values) in state.items():
            own, keys = self._mapping(by)
            values[:, keys] = self._values(variable)[:, own]

    def read(self, variable: str, entries: Ints) -> Floats:
        """A variable of some entries, as ``[trial, entry]``."""
        assert self.kept_by is not None
        return self._values(variable)[:, self._places_of(self.kept_by[variable], entries)]

    def _size(self, by: str) -> int:
        """How many values a variable has here."""
        return self.count

    def _mapping(self, by: str) -> tuple[Ints | slice, Ints]:
        """Places among a variable's values, and their keys in the state of the whole set."""
        return self.places, self.members

    def _places_of(self, by: str, entries: Ints) -> Ints:
        """Where some entries have their value of a variable."""
        places: Ints = self.places[entries]
        return places

    def _values(self, variable: str) -> Floats:
        assert self.kept_by is not None
        first, size = self._first[variable], self._size(self.kept_by[variable])
        return self.state.values[:, 0, first : first + size]

    def _reading(
        self, rule: EdgeRule, steady: Collection[str] = (BY_SET,)
    ) -> tuple[Reading, tuple[Any, ...]]:
        """How a kernel calls a rule, and the operands through which it does."""
        operands = Operands()
        names = dict.fromkeys((*rule.reads, *rule.results))
        arguments = {name: self._argument(name, rule, operands) for name in names}
        return operands.reading(rule, arguments, steady), tuple(operands.values)

    def _argument(self, name: str, rule: EdgeRule, operands: Operands) -> Argument:
        """Any of a rule's arguments but ``pre``, ``post`` and ``post.v``."""
        assert self.kept_by is not None
        if name == "tick":
            return TICK
        if name in self.kept_by:
            return operands.column(self.state.at(self._first[name]), self.kept_by[name])
        if name in self.program.draws:
            key = operands.add(draw_key(self.edge_set, self._seed, name), int)
            own = operands.column(self._names, BY_EDGE, Int64Ptr).text
            return Argument(
                f"{law_of(name).__name__}(*fractions({key}, {own}, trial, tick))", BY_EDGE
            )
        values = self._constants[name]
        return operands.column(values, BY_SET if len(values) == 1 else BY_EDGE)

    def _post(self, name: str, rule: EdgeRule) -> Operand:
        """The row of elements with ``post`` or ``post.v``: of the last tick for what is sent."""
        age, variable = 0 if rule.results else 1, target_variable(name, self.edge_set.carries)
        if not variable:
            return self.memory.outputs.tile(age=age)
        place = list(self._target.state).index(variable)
        return self.memory.hidden.tile(place * self.memory.elements, age=age)

    def _sums(self) -> tuple[Operand, Operand]:
        """The rows of elements with the sums on its port, and with their tie scales."""
        memory, port = self.memory, self.edge_set.port
        number = 0 if port == INPUT_PORT else 1 + self._target.named_ports.index(port)
        sums = memory.sums.tile(number * memory.elements)
        return sums, memory.edge_scales.tile() if self.has_ties else sums

    def _stored(self, by_entry: Column, dtype: Any = np.float64) -> Column:
        stored = aligned(self.count, dtype)
        stored[self.places] = by_entry
        return stored

    @cached_property
    def _constants(self) -> dict[str, Floats]:
        """Each as one value for all edges if that will do, or else as they are stored."""
        columns = self.edge_set.model.rule_columns(self.edge_set.columns(self.members), self.count)
        constants = {}
        for name, column in columns.items():
            is_alike = (compact(column) == column[0]).all()
            constants[name] = column[:1].copy() if is_alike else self._stored(column)
        return constants

    @cached_property
    def _names(self) -> Ints:
        network = self.memory.placement.network
        return self._stored(draw_names(network, self.edge_set, self.members), np.int64)
