"""All of a network's edges with a model, cut into bundles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from flownet.engine.compiled import steps
from flownet.engine.compiled.kernel import Call
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.program import COUNT, TILE, Ring
from flownet.engine.compiled.synapses.bundle import Bundle
from flownet.engine.compiled.synapses.every_tick import EveryTick
from flownet.engine.compiled.synapses.on_events import OnEvents
from flownet.engine.edge_state import (
    BY_AXON,
    BY_EDGE,
    BY_TARGET,
    EdgeValues,
    SetState,
    key_count,
)
from flownet.formulas.edge import PRE
from flownet.formulas.edge_program import ON_POST, ON_PRE
from flownet.limits import require_memory
from flownet.models.parameters import Floats, compact
from flownet.network.edges import EdgeSet, Ints
from flownet.network.routes import OUTPUT

_TILE_EDGES = 2**15  # what arrives on so many stays in the second cache until their update
_ROW_UNIT = 32  # rows that four of the widest vectors hold
_MOST_REMEMBERED = 2**20  # edges whose locations are kept from one read to the next

#: A bundle, which of some edges it has, and their entries in it.
_Location = tuple[Bundle, Ints, Ints]


class GroupCalls(NamedTuple):
    """The calls for the edges into a group: around all its tiles, and around each tile's model."""

    before: list[Call]
    sending: list[Call]
    updating: list[Call]
    after: list[Call]
    tile_rows: int


class Synapses:
    """A bundle for each set of edges and each of the groups that it leads into."""

    def __init__(self, memory: Memory, groups: Sequence[Group], seed: int) -> None:
        self._memory, self._sets = memory, memory.placement.network.edges.sets
        self._bundles: list[list[Bundle]] = [[] for _ in self._sets]
        self._tile_rows: dict[Group, int] = {}
        self._last_located: dict[int, tuple[Ints, list[_Location]]] = {}
        factors: dict[float, Any] = {}
        for group in groups if self._sets else ():
            nodes = memory.placement.node_at[group.start : group.stop]
            counts = [
                int((each.starts[nodes + 1] - each.starts[nodes]).sum()) for each in self._sets
            ]
            of_every_tick = [
                n for n, s in zip(counts, self._sets, strict=True) if not self._waits(s)
            ]
            rows = self._tile_rows[group] = self._rows_in_a_tile(sum(of_every_tick) / len(nodes))
            for edge_set, bundles, count in zip(self._sets, self._bundles, counts, strict=True):
                if count and self._waits(edge_set):
                    bundles.append(OnEvents(memory, edge_set, group, seed, factors))
                elif count:
                    bundles.append(EveryTick(memory, edge_set, group, seed, rows))

    @property
    def rings(self) -> list[Ring]:
        """All that holds state."""
        return [bundle.state for bundle in self._all()]

    @cached_property
    def is_journalled(self) -> bool:
        """Whether `undo` takes back all of a tick. If not, only a copy of the `rings` does."""
        return all(self._waits(each) or not each.model.state for each in self._sets)

    def calls(self) -> dict[Group, GroupCalls]:
        """The calls for each group that has such edges."""
        into: defaultdict[Group, list[Bundle]] = defaultdict(list)
        for bundle in self._all():
            into[bundle.group].append(bundle)
        found = {}
        for group, bundles in into.items():
            calls = found[group] = GroupCalls([], [], [], [], self._tile_rows[group])
            if any(bundle.has_ties for bundle in bundles):
                calls.before.append(steps.clear(COUNT, self._memory.edge_scales.tile()))
            # Those that wait for events come first in the order of summation.
            for bundle in bundles:
                waits = isinstance(bundle, OnEvents)
                (calls.before if waits else calls.sending).extend(bundle.sending())
                (calls.after if waits else calls.updating).extend(bundle.updating())
        return found

    def load(self, states: Sequence[SetState]) -> bool:
        """Take over a state. Says whether the `calls` must be made anew."""
        is_new = False
        for edge_set, bundles, state in zip(self._sets, self._bundles, states, strict=True):
            shared = _shared(edge_set, state) if self._waits(edge_set) else {}
            kept = {name: shared.get(name) or _by_edge(edge_set, state[name]) for name in state}
            size = sum(values.nbytes for _, values in kept.values()) * 2  # with a way back
            require_memory(size, "the state of the edges", "Use fewer trials, or fewer edges.")
            for bundle in bundles:
                is_new |= bundle.load(kept)
        return is_new

    def take_parameters(self, sets: tuple[EdgeSet, ...]) -> bool:
        """Take over these versions of the sets, if that needs no other calls. Says whether so."""
        pairs = zip(self._sets, sets, strict=True)
        changes = [_changed_constants(old, new) for old, new in pairs]
        if None in changes:
            return False
        self._sets = sets
        for edge_set, bundles, constants in zip(sets, self._bundles, changes, strict=True):
            for bundle in bundles:
                bundle.take_constants(edge_set, constants or {})
        return True

    def state(self) -> tuple[SetState, ...]:
        """A copy of the state."""
        states = []
        for edge_set, bundles in zip(self._sets, self._bundles, strict=True):
            state = {}
            for name, by in (bundles[0].kept_by or {}).items():
                shape = (self._memory.trial_count, key_count(edge_set, by))
                state[name] = EdgeValues(by, np.zeros(shape))
            for bundle in bundles:
                bundle.copy_to(state)
            states.append(state)
        return tuple(states)

    def read(self, number: int, variable: str, places: Ints) -> Floats:
        """A variable of some members of one set, as ``[trial, member]``."""
        values = np.empty((self._memory.trial_count, len(places)))
        for bundle, own, entries in self._located(number, places):
            values[:, own] = bundle.read(variable, entries)
        return values

    def _located(self, number: int, places: Ints) -> list[_Location]:
        """Where some members of a set are. A record or a page asks for the same in every tick."""
        if number in self._last_located and np.array_equal(self._last_located[number][0], places):
            return self._last_located[number][1]
        edge_set, locations = self._sets[number], []
        targets = edge_set.targets(places)
        slots, ranks = self._memory.placement.slot_of[targets], places - edge_set.starts[targets]
        for bundle in self._bundles[number]:
            start, stop = bundle.group.start, bundle.group.stop
            own = np.flatnonzero((slots >= start) & (slots < stop))
            locations.append((bundle, own, bundle.starts[slots[own] - start] + ranks[own]))
        if len(places) <= _MOST_REMEMBERED:
            self._last_located[number] = places.copy(), locations
        return locations

    def undo(self, tick: int) -> None:
        """Take back what a tick that is not committed has done, where that `is_journalled`."""
        for bundle in self._all():
            if isinstance(bundle, OnEvents):
                bundle.undo(tick)

    def _all(self) -> Iterator[Bundle]:
        return (bundle for bundles in self._bundles for bundle in bundles)

    def _waits(self, edge_set: EdgeSet) -> bool:
        """Whether a set's events can be told from the bit planes, before any neuron's turn."""
        is_synchronous = self._memory.placement.network.update == "synchronous"
        is_event_driven = edge_set.model.program.is_event_driven
        return is_event_driven and is_synchronous and edge_set.carries == OUTPUT

    def _rows_in_a_tile(self, edges_per_row: float) -> int:
        if self._memory.placement.network.update == "random":
            return 1
        fitting = int(_TILE_EDGES / max(edges_per_row, 1.0))
        return min(TILE, max(_ROW_UNIT, fitting - fitting % _ROW_UNIT))


def _changed_constants(old: EdgeSet, new: EdgeSet) -> dict[str, float] | None:
    """The constants that differ, or None unless each is one for all edges and no fading rate."""
    program, changed = new.model.program, {}
    before, after = (each.model.rule_columns(each.columns(), len(each)) for each in (old, new))
    for name in after:
        was, now = compact(before[name]), compact(after[name])
        if was.tobytes() != now.tobytes():
            if len(was) > 1 or len(now) > 1 or name in program.rates.values():
                return None
            changed[name] = now.item()
    return changed


def _by_edge(edge_set: EdgeSet, values: EdgeValues) -> EdgeValues:
    return EdgeValues(BY_EDGE, values.of_members(edge_set))


def _shared(edge_set: EdgeSet, state: SetState) -> dict[str, EdgeValues]:
    """The variables of an event-driven set that can be kept once for an axon or for a target.

    Such a variable is changed only by the events of that end, from nothing but that end's values.
    """
    program, shared = edge_set.model.program, dict[str, EdgeValues]()
    constants = edge_set.model.rule_columns(edge_set.columns(), len(edge_set)).items()
    alike = [name for name, column in constants if (compact(column) == column[0]).all()]
    sides = [(BY_AXON, ON_PRE, ON_POST, [PRE]), (BY_TARGET, ON_POST, ON_PRE, program.posts)]
    for by, event, other, of_that_end in sides:
        sources, changed_by_other = (program.sources.get(each, {}) for each in (event, other))
        known, candidates = {"tick", *of_that_end, *alike}, {}
        for name, values in state.items():
            may_be = name not in changed_by_other and name not in shared
            if may_be and (known | state.keys()).issuperset(sources.get(name, ())):
                candidates[name] = values.kept_by(edge_set, by)
        fit = {name: values for name, values in candidates.items() if values is not None}
        while unfit := [n for n in fit if not (known | fit.keys()).issuperset(sources.get(n, ()))]:
            del fit[unfit[0]]
        shared |= fit
    return shared
