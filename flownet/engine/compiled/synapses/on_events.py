"""Event-driven edges, of which a tick visits only those that something has happened to.

They are stored by *axon*, which is a source with a delay, so what arrives is read in one piece.
The edges into a target that fires are found through a list. State is changed in place, and a
*journal* of the old values lets a tick that fails be undone.
"""

import functools
import mmap
from typing import Annotated, Any

import numpy as np

from flownet.engine.compiled.activity import ActiveSlots, find_active
from flownet.engine.compiled.intrinsics import atomic, bits_of, prefetch
from flownet.engine.compiled.kernel import (
    Call,
    FloatPtr,
    Int32Ptr,
    Int64Ptr,
    Kernel,
    UInt32Ptr,
    pointer_to,
)
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group
from flownet.engine.compiled.program import TICK, Ring, aligned, aligned_copy, run_once
from flownet.engine.compiled.synapses.bundle import Bundle
from flownet.engine.compiled.synapses.reading import Argument, Operands, Reading
from flownet.engine.edge_state import BY_AXON, BY_EDGE, BY_SET, BY_TARGET, SetState, keys_of
from flownet.formulas.edge import PRE
from flownet.formulas.edge_program import ON_POST, ON_PRE, EdgeRule, assigned_at, faded_now
from flownet.network.edges import EdgeSet, Ints, stable_order
from flownet.numerics.elementary import exp

_KNOWN_AGES = 2**15  # ticks for which the fading factor is looked up
_AHEAD = 96  # edges whose values are fetched before their turn
# The words of the log: the journal's length, whether it has a value that is not finite, its tick.
_LENGTH, _SUSPECT, _LOGGED_TICK = range(3)


@Kernel
def _fill_factors(count: int, factors: FloatPtr, rate: FloatPtr) -> None:
    for age in range(count):
        factors[age] = exp(float(age) * rate[0])


@Kernel
def _begin(active: Int32Ptr, axon_at: Int32Ptr, log: Int64Ptr, tick: int) -> None:
    """Turn the list of active slots into one of axons, and start a new journal."""
    found = 0
    for turn in range(1, active[0] + 1):
        active[found + 1] = axon = axon_at[active[turn]]
        found += axon >= 0
    active[0] = found
    log[_LENGTH], log[_SUSPECT], log[_LOGGED_TICK] = 0, 0, tick


@Kernel
def _check(log: Int64Ptr, places: UInt32Ptr, state: FloatPtr, fault: Int64Ptr, tick: int) -> None:
    """Only what is left at the end counts: on_post may mend what on_pre has done."""
    for entry in range(log[_LENGTH] if log[_SUSPECT] else 0):
        if bits_of(state[places[entry]] - state[places[entry]]):
            atomic("min", fault, tick)
            return


@functools.cache
def _sending(reading: Reading, index: np.dtype[Any], has_ties: bool) -> Kernel:
    prepare, apply, fetch = reading.prepare(), reading.apply(), reading.fetch()
    Columns = Annotated[Any, reading.kind]
    Indices = Annotated[Any, pointer_to(index)]

    def send(
        active: Int32Ptr,
        starts: Int64Ptr,
        rows: Indices,
        c: Columns,
        sums: FloatPtr,
        scales: FloatPtr,
        tick: int,
        trial: Int64Ptr,
    ) -> None:
        for turn in range(1, active[0] + 1):
            axon, coming = active[turn], active[min(turn + 1, active[0])]
            for edge in range(starts[coming], starts[coming + 1], 8):
                fetch(c, edge)
                prefetch(rows, edge, 0)
            early = prepare(c, 0, axon, 0, tick, trial[0])
            for edge in range(starts[axon], starts[axon + 1]):
                row = int(rows[edge])
                term = apply(c, early, edge, axon, row, tick, trial[0])
                sums[row] += term
                if has_ties:
                    scales[row] += abs(term)

    return Kernel(send)


@functools.cache
def _handling(
    reading: Reading, index: np.dtype[Any], is_post: bool, are_shared: tuple[bool, ...]
) -> Kernel:
    prepare, apply, fetch = reading.prepare(), reading.apply(), reading.fetch()
    Columns = Annotated[Any, reading.kind]
    Indices = Annotated[Any, pointer_to(index)]
    count = len(are_shared)
    blank = tuple(0.0 for _ in are_shared)

    def handle(
        active: Int32Ptr,
        starts: Int64Ptr,
        others: Indices,
        places: UInt32Ptr,
        c: Columns,
        state: FloatPtr,
        firsts: Int64Ptr,
        log: Int64Ptr,
        old_places: UInt32Ptr,
        old_values: FloatPtr,
        tick: int,
        trial: Int64Ptr,
    ) -> None:
        """``active`` lists axons or rows, and ``others`` has the other end of each of their edges.

        ``firsts`` has where each result starts in the state.
        """
        length, failed, number = log[_LENGTH], 0, trial[0]
        for turn in range(1, active[0] + 1):
            own, values = int(active[turn]), blank
            first, stop = starts[own], starts[own + 1]
            early = prepare(c, 0, 0 if is_post else own, own if is_post else 0, tick, number)
            if is_post:
                for entry in range(first, min(first + _AHEAD, stop)):
                    fetch(c, places[entry])
            for entry in range(first, stop):
                if is_post:
                    fetch(c, places[min(entry + _AHEAD, stop - 1)])
                    edge, axon, row = int(places[entry]), int(others[entry]), own
                else:
                    edge, axon, row = entry, own, int(others[entry])
                values = apply(c, early, edge, axon, row, tick, number)
                for k in range(count):
                    if not are_shared[k]:
                        place = firsts[k] + edge
                        old_places[length], old_values[length] = place, state[place]
                        state[place], length = values[k], length + 1
                        failed |= bits_of(values[k] - values[k])
            for k in range(count):  # every edge has come to the same value for these
                if are_shared[k] and first < stop:
                    place = firsts[k] + own
                    old_places[length], old_values[length] = place, state[place]
                    state[place], length = values[k], length + 1
                    failed |= bits_of(values[k] - values[k])
        log[_LENGTH] = length
        log[_SUSPECT] |= failed

    return Kernel(handle)


class OnEvents(Bundle):
    """Its calls work on the whole group, before and after its tiles.

    ``factors`` has a table of fading factors for each rate, which bundles share.
    """

    def __init__(
        self,
        memory: Memory,
        edge_set: EdgeSet,
        group: Group,
        seed: int,
        factors: dict[float, Any],
    ) -> None:
        super().__init__(memory, edge_set, group, seed)
        offsets, self._factors = self.offsets(), factors
        reach = range(int(offsets.min()), int(offsets.max()) + 1)
        slots = (offsets - reach.start).astype(np.min_scalar_type(len(reach)))
        fan_out = np.bincount(slots)
        self._axon_slots = np.flatnonzero(fan_out).astype(np.uint32)
        self._axon_at = np.full(len(reach), -1, np.int32)
        self._axon_at[self._axon_slots] = np.arange(len(self._axon_slots))
        self._axon_starts = np.cumsum(np.r_[0, fan_out[self._axon_slots]], dtype=np.int64)
        order = stable_order(slots)
        self.places = np.empty(self.count, np.uint32)
        self.places[order] = np.arange(self.count, dtype=np.uint32)
        first_members = self.members[order[self._axon_starts[:-1]]]
        self._axon_keys = keys_of(edge_set, BY_AXON, first_members)
        self._axons = self._axon_at[slots].astype(_index_type(len(self._axon_slots)))
        rows = np.arange(self.rows, dtype=_index_type(self.rows))
        self._rows = aligned_copy(np.repeat(rows, self.degrees)[order])
        self._arriving = ActiveSlots(memory, reach, fan_out > 0)
        self._firing = [memory.ring(1, self.rows + 1, kind) for kind in (np.int32, np.float64)]
        self._log = memory.ring(1, 8, np.int64)

    def load(self, state: SetState) -> bool:
        if is_new := super().load(state):
            most = 2 * self.state.values.shape[-1]  # each value is written at most twice in a tick
            self._journal = [self._seldom_filled(most, kind) for kind in (np.uint32, np.float64)]
        self._log.values[:] = 0
        return is_new

    def undo(self, tick: int) -> None:
        """Take back what a tick that is not committed has done to the state."""
        journal = (ring.values[:, 0] for ring in (self._log, self.state, *self._journal))
        for log, state, places, values in zip(*journal, strict=True):
            if log[_LOGGED_TICK] == tick:
                written, earliest = np.unique(places[: log[_LENGTH]], return_index=True)
                state[written], log[_LENGTH] = values[earliest], 0

    def sending(self) -> list[Call]:
        reading, columns = self._reading(self.program.events["sends"], (BY_SET, BY_AXON))
        send, active = _sending(reading, self._rows.dtype, self.has_ties), self._arriving.slots
        lists = (active, self._axon_starts, self._rows)
        return [
            self._arriving.finding(),
            _begin(active, self._axon_at, self._log.at(), TICK),
            send(*lists, columns, *self._sums(), TICK, self.memory.trials.at()),
        ]

    def updating(self) -> list[Call]:
        memory, calls = self.memory, []
        if ON_PRE in self.program.events:
            lists = (self._arriving.slots, self._axon_starts, self._rows)
            calls.append(self._handling(ON_PRE, BY_AXON, *lists))
        if ON_POST in self.program.events:
            planes = [memory.bit_planes().at(byte) for byte in (0, memory.elements // 8)]
            run = np.array([[0, self.group.start, self.rows, False]], np.int64)
            rows, signs = (ring.at() for ring in self._firing)
            calls.append(find_active(signs, *planes, run, 1, rows, signs))
            calls.append(self._handling(ON_POST, BY_TARGET, rows, self.starts, self._axons))
        places = self._journal[0].at()
        return [*calls, _check(self._log.at(), places, self.state.at(), memory.fault, TICK)]

    def _seldom_filled(self, size: int, dtype: Any) -> Ring:
        """A ring straight from the system, which gives memory only to the pages that are used."""
        blocks = self.memory.blocks
        values = np.frombuffer(
            mmap.mmap(-1, blocks * size * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype
        )
        return Ring(values.reshape(blocks, 1, size), 1, self.memory.cursors)

    def _handling(self, event: str, side: str, active: Any, starts: Ints, others: Ints) -> Call:
        rule, kept_by = self.program.events[event], self.kept_by
        assert kept_by is not None
        reading, columns = self._reading(rule, (BY_SET, side))
        are_shared = tuple(kept_by[name] == side for name in rule.results)
        handle = _handling(reading, others.dtype, event == ON_POST, are_shared)
        firsts = np.array([self._first[name] for name in rule.results], np.int64)
        lists = (active, starts, others, self.places, columns, self.state.at(), firsts)
        journal = (ring.at() for ring in (self._log, *self._journal))
        return handle(*lists, *journal, TICK, self.memory.trials.at())

    def _argument(self, name: str, rule: EdgeRule, operands: Operands) -> Argument:
        if name == PRE:
            slot = operands.column(self._axon_slots, BY_AXON, UInt32Ptr).text
            return Argument(f"{operands.add(self._arriving.window)}[{slot}]", BY_AXON)
        if name in self.program.posts:
            return operands.column(self._post(name, rule), BY_TARGET)
        for variable in self.program.rates:
            if name == faded_now(variable):
                return self._faded(variable, rule, operands)
        return super()._argument(name, rule, operands)

    def _faded(self, variable: str, rule: EdgeRule, operands: Operands) -> Argument:
        names = (variable, assigned_at(variable), self.program.rates[variable])
        value, assigned, rate = (self._argument(name, rule, operands) for name in names)
        rates = self._constants[names[-1]]
        if len(rates) == 1 and rates.item() not in self._factors:
            self._factors[rates.item()] = aligned(_KNOWN_AGES)
            run_once(_fill_factors(_KNOWN_AGES, self._factors[rates.item()], rates))
        table, known = (self._factors[rates.item()], _KNOWN_AGES) if len(rates) == 1 else (rates, 0)
        text = f"faded({value.text}, tick - {assigned.text}, {rate.text}, "
        keys = {value.by, assigned.by, rate.by} - {BY_SET}
        return Argument(
            f"{text}{operands.add(table)}, {known})", keys.pop() if len(keys) == 1 else BY_EDGE
        )

    def _size(self, by: str) -> int:
        return {BY_EDGE: self.count, BY_AXON: len(self._axon_slots), BY_TARGET: self.rows}[by]

    def _mapping(self, by: str) -> tuple[Ints | slice, Ints]:
        if by == BY_EDGE:
            return super()._mapping(by)
        return slice(None), self._axon_keys if by == BY_AXON else self.nodes

    def _places_of(self, by: str, entries: Ints) -> Ints:
        if by == BY_EDGE:
            return super()._places_of(by, entries)
        return (
            self._axons[entries]
            if by == BY_AXON
            else self.starts.searchsorted(entries, "right") - 1
        )


def _index_type(count: int) -> Any:
    return np.uint16 if count <= 2**16 else np.uint32
