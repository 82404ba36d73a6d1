"""Deciding from a network's properties how trials are packed, who sums what, and how.

A *block* is the trials that are computed together, one in each *lane* of a vector. A *band* is a
range of slots of one level whose sums one layout makes. A *part* is one thread's share of a tick.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from flownet.engine import work
from flownet.engine.compiled.kernel import Call
from flownet.engine.compiled.layouts import LAYOUTS, Band, Layout
from flownet.engine.compiled.layouts.rows import sum_rows
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.placement import Group, Wiring
from flownet.engine.state import REAL, Kinds
from flownet.models.model import INPUT_PORT, Model
from flownet.models.parameters import compact
from flownet.network import Network
from flownet.network.schedule import DRAWN_UPDATES

SHARED_WORK = 40_000  # edges, or their worth in nodes, that pay for a thread and its meetings
FEWEST_BAND_EDGES = 64
TICKS_FOR_A_COPY = 32  # ticks apart that pay for copying one row of the window

_FEWEST_TRIALS = {64: 384, 32: 48, 16: 12, 8: 5, 4: 3, 1: 1}  # for each number of lanes
_FEWEST_NODES_ALONE, _FEWEST_EDGES_ALONE = 1000, 10_000
_MOST_BAND_EDGES = 2**22
_MOST_BAND_ROWS = 2**16
_MOST_BANDS = 4096
_BAND_ALIGNMENT = 64
_MOST_HELPERS = 3  # that only draw; more would wait for the one that computes
_MOST_APART = 8  # ticks; `Ahead` sums up to as many at once, and needs a meeting just before
_MOST_SAVED = 2**18  # outputs of a window, which are copied for each slice of ticks apart
_WORTH_A_CHANGE = 0.8


def choose_lanes(network: Network, trials: int, kinds: Kinds) -> int:
    """How many trials make a block."""
    if network.update in DRAWN_UPDATES or network.has_generators or network.edges.sets:
        return 1
    is_alone = trials > 1 and _is_quicker_alone(network, kinds)
    return 1 if is_alone else lanes_for(trials)


def _is_quicker_alone(network: Network, kinds: Kinds) -> bool:
    """One trial at a time is quicker if spikes are rare, or if sums can be made of bits."""
    sample = slice(None, None, 1 + len(network.edges) // 1000)
    sources, weights = network.edges.source[sample], network.edges.weight[sample]
    if len(network.edges) < _FEWEST_EDGES_ALONE or (kinds[sources] < REAL).mean() < 0.9:
        return False
    has_state = np.zeros(network.size, bool)
    for population in network.populations:
        has_state[population.nodes] = bool(population.model.state)
    if has_state[sources].mean() > 0.5:
        return True
    return network.size >= _FEWEST_NODES_ALONE and bool((weights == np.floor(weights)).all())


def choose_ticks_apart(network: Network, trials: int) -> int:
    """How many ticks threads may compute without meeting: no more than the shortest delay."""
    edges = network.edges
    is_shared = trials * work.of_a_tick(network) >= SHARED_WORK
    # Threads run on past a failed tick, so they need a copy to go back to. Plastic edges make that
    # costly, as does a large window, and their ticks are too long for a meeting to matter.
    is_plastic = any(each.model.state for each in edges.sets)
    is_large = trials * network.size * edges.depth > _MOST_SAVED
    if is_plastic or is_large or not is_shared or network.update != "synchronous":
        return 1
    shortest = int(compact(edges.delay).min(initial=_MOST_APART))
    return 1 << (max(shortest, 1).bit_length() - 1)


def lanes_for(trials: int) -> int:
    """The width of a block that so many trials fill well enough."""
    return next(lanes for lanes, fewest in _FEWEST_TRIALS.items() if trials >= fewest)


@dataclass(eq=False)
class Summation:
    """How the sums of one port are made for one task: by which ``routine``, of which layouts."""

    wiring: Wiring
    routine: list[Call] = field(default_factory=list)
    options: Sequence[Layout] = ()
    chosen: Layout | None = None
    built: dict[Layout, list[Call]] = field(default_factory=dict)

    def calls_of(self, layout: Layout) -> list[Call]:
        """The calls of one of its options, which are built when they are first wanted."""
        if layout not in self.built:
            self.built[layout] = layout.build()
        return self.built[layout]

    def choose(self, activity: float, ticks: int) -> bool:
        """Take the cheapest layout after so many ticks, if worth a change. Says whether it was."""
        ready = [each for each in self.options if ticks >= each.ticks_to_pay or each in self.built]
        if not ready:
            return False
        costs = {layout: layout.cost(activity) for layout in ready}
        best = min(costs, key=costs.__getitem__)
        if self.chosen is None or costs[best] < _WORTH_A_CHANGE * costs[self.chosen]:
            self.chosen, self.routine = best, self.calls_of(best)
            return True
        return False


@dataclass(eq=False)
class Task:
    """Slots of one level that one part of the team sums and then applies the models to."""

    part: int
    start: int
    stop: int
    groups: Sequence[Group]
    summations: Sequence[Summation] = ()


class Plan:
    """A tick as stages of tasks. The tasks of one stage are independent of each other.

    With many blocks, threads take whole blocks and there is one part. Otherwise each large level
    is split among ``parts`` threads. If none is large enough, other parts may still draw the random
    numbers of the next tick.

    Attributes
    ----------
    has_helpers
        Whether all parts but the first only draw.
    """

    def __init__(self, memory: Memory, threads: int, kinds: Kinds) -> None:
        self._memory, placement = memory, memory.placement
        self._edges = np.cumsum(np.r_[0, placement.degrees])
        by_slot = np.append(work.by_node(placement.network), work.OF_A_NODE)[placement.node_at]
        self._work = np.cumsum(np.r_[0, by_slot])
        self._most_parts = threads if memory.blocks < 4 * threads else 1
        if placement.network.update in DRAWN_UPDATES:
            self._most_parts = 1
        levels = groupby(placement.groups, key=lambda group: group.level)
        self.stages = [list(self._split(list(groups))) for _, groups in levels]
        self.tasks = [task for stage in self.stages for task in stage]
        self.parts = 1 + max(task.part for task in self.tasks)
        self.has_helpers = False
        if self.parts == 1 and memory.blocks == 1:
            wanted = work.of_draws(placement.network) // SHARED_WORK
            self.parts += min(self._most_parts - 1, wanted, _MOST_HELPERS)
            self.has_helpers = self.parts > 1
        self._sum_rows = [[sum_rows(memory, wiring)] for wiring in placement.wirings]
        ports = [_ports_read(population.model) for population in placement.network.populations]
        for task in self.tasks:
            read = sorted({port for group in task.groups for port in ports[group.population]})
            task.summations = [Summation(placement.wirings[port]) for port in read]
        self.summations = [each for task in self.tasks for each in task.summations]
        fan_out = np.bincount(
            placement.network.edges.source[:: 1 + int(self._edges[-1]) // 2**20],
            minlength=placement.network.size,
        )
        self._fan_out = fan_out / max(1, fan_out.sum())
        self._activity: float | None = None
        self.kinds = kinds
        self.offer_layouts(kinds)

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """The part that computes each slot."""
        owners = np.zeros(self._memory.placement.width, np.int64)
        for task in self.tasks:
            if task.part:
                owners[task.start : task.stop] = task.part
        return owners

    def ticks_apart(self, ticks: int) -> int:
        """How many ticks there are from one meeting of the parts to the next, in so long a run."""
        placement = self._memory.placement
        if self.parts == 1 or self.has_helpers or ticks < TICKS_FOR_A_COPY * placement.depth:
            return 1
        return placement.ticks_apart

    def offer_layouts(self, kinds: Kinds) -> None:
        """Find the layouts that suit each task. Small tasks share the one that needs no plan."""
        has_widened, self.kinds = kinds != self.kinds, kinds
        sizes = [int(self._edges[task.stop] - self._edges[task.start]) for task in self.tasks]
        fewest = FEWEST_BAND_EDGES
        if len(sizes) > _MOST_BANDS:  # planning each would take too long
            fewest = max(fewest, sorted(sizes, reverse=True)[_MOST_BANDS])
        is_drawn = self._memory.placement.network.update in DRAWN_UPDATES
        for task, size in zip(self.tasks, sizes, strict=True):
            for summation in task.summations:
                summation.routine = summation.routine or self._sum_rows[summation.wiring.port]
                if size < fewest or task.stop - task.start < 4 or is_drawn:
                    continue
                band = Band(self._memory, summation.wiring, task.start, task.stop, kinds)
                if band.edge_count and (not summation.options or has_widened[band.sources].any()):
                    _offer(summation, band)
        layouts = [layout for summation in self.summations for layout in summation.options]
        self.is_sensitive = any(layout.is_sensitive for layout in layouts)

    def choose_layouts(self, outputs: NDArray[np.float64], ticks: int = 0) -> bool:
        """Choose by the activity in these outputs and earlier ones, and by the ticks run so far.

        Says whether that is a change.
        """
        activity = float(self._fan_out[outputs != 0].sum())
        self._activity = activity if self._activity is None else (self._activity + activity) / 2
        changes = [
            each.choose(self._activity, ticks * self._memory.blocks) for each in self.summations
        ]
        return any(changes)

    def build_every_layout(self) -> list[Call]:
        """Build all that `choose_layouts` could come to choose, and give their calls."""
        calls = [call for routine in self._sum_rows for call in routine]
        for summation in self.summations:
            for layout in summation.options:
                calls += summation.calls_of(layout)
        return calls

    def _split(self, groups: list[Group]) -> Iterator[Task]:
        start, stop = groups[0].start, groups[-1].stop
        load = int(self._work[stop] - self._work[start])
        lanes = self._memory.placement.lanes
        parts = max(1, min(self._most_parts, load * max(1, lanes // 4) // SHARED_WORK))
        if parts == 1 and load <= min(_MOST_BAND_EDGES, work.OF_A_NODE * _MOST_BAND_ROWS):
            yield Task(0, start, stop, groups)
            return
        bands = max(load / _MOST_BAND_EDGES, (stop - start) / (_MOST_BAND_ROWS - _BAND_ALIGNMENT))
        each = math.ceil(math.ceil(bands) / parts)  # for each part
        shares = self._work[start] + load * np.arange(1, parts * each) / (parts * each)
        # No two parts may share a byte of the bit planes.
        cuts = np.round(self._work.searchsorted(shares) / _BAND_ALIGNMENT) * _BAND_ALIGNMENT
        ends = [start, *np.clip(cuts.astype(int), start, stop).tolist(), stop]
        for number, (first, last) in enumerate(pairwise(ends)):
            inside = [g._replace(start=max(g.start, first), stop=min(g.stop, last)) for g in groups]
            if first < last:
                yield Task(number // each, first, last, [g for g in inside if g.start < g.stop])


def _ports_read(model: Model) -> list[int]:
    """The numbers of a model's ports, as in `Wiring`."""
    named = list(range(1, 1 + len(model.named_ports)))
    return [0, *named] if INPUT_PORT in model.ports else named


def _offer(summation: Summation, band: Band) -> None:
    """What a layout has built stays right unless it relies on the kinds of output."""
    kept = {type(layout): layout for layout in summation.options if not layout.reads_planes}
    able = [kind for kind in LAYOUTS if kind.reads_any_ring or not band.carries_state]
    options = summation.options = [
        kept.get(kind) or kind(band) for kind in able if kind.suits(band)
    ]
    summation.built = {key: calls for key, calls in summation.built.items() if key in options}
    if summation.chosen not in options:
        summation.chosen = None
