"""The parameters and constants of neurons, in the arrays that kernels read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.program import aligned, for_all, per_element
from flownet.models import Model
from flownet.models.parameters import Column, compact
from flownet.network.nodes import Population


def alike_in(population: Population, names: Iterable[str]) -> frozenset[str]:
    """Those of some parameters and constants that are the same for all of a population."""
    return frozenset(name for name in names if _are_alike(_words(population, name)))


class Columns:
    """Makes the arrays, and keeps them in their places when their values change.

    A value that all neurons share takes one tile's worth. Other values lie by element, in an array
    for each name, of which each population has its own slots.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._shared: dict[tuple[Model, str], NDArray[Any]] = {}
        self._by_element: dict[tuple[str, np.dtype[Any]], NDArray[Any]] = {}
        self._wanted: defaultdict[Model, set[str]] = defaultdict(set)

    def operand(self, population: Population, name: str) -> Any:
        """Where a kernel finds a parameter or constant, which is written there now."""
        self._wanted[population.model].add(name)
        values = _words(population, name)
        placement, shape = self._memory.placement, values.shape[1:]
        if _are_alike(values):
            if (population.model, name) not in self._shared:
                self._shared[population.model, name] = for_all(values[0], values.dtype)
            self._shared[population.model, name][:] = values[0]
            return self._shared[population.model, name]
        if (name, values.dtype) not in self._by_element:
            size = (self._memory.elements, *shape)
            self._by_element[name, values.dtype] = aligned(size, values.dtype)
        column, slots = self._by_element[name, values.dtype], placement.slots_of(population.nodes)
        places = placement.members_in(population.nodes, slots)
        column.reshape(placement.width, placement.lanes, *shape)[slots] = values[places, None]
        return per_element(column)

    def refill(self, population: Population) -> None:
        """Write a population's new values, of which the same names are alike as before."""
        for name in self._wanted[population.model]:
            self.operand(population, name)


def _words(population: Population, name: str) -> Column:
    """One value for all neurons or one for each. For a table, that is its address and length."""
    constants = population.rule_columns
    values = compact(constants[name] if name in constants else population.columns[name])
    if values.dtype == object:
        return np.array([(table.ctypes.data, len(table)) for table in values], np.int64)
    return values


def _are_alike(values: Column) -> bool:
    return bool((values == values[0]).all())
