"""The method ``symbolic``: what `analysis.symbolic` finds in variables, told in nodes' outputs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from flownet.analysis.finite import ages_of
from flownet.analysis.landscape.attractor import Attractor
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.symbolic.diagrams import Diagrams, require_libraries
from flownet.analysis.symbolic.dynamics import Dynamics
from flownet.analysis.symbolic.effort import Effort
from flownet.analysis.symbolic.form import Bits, BooleanForm
from flownet.analysis.symbolic.search import MOST_LISTED, Cyclic, Search
from flownet.analysis.symbolic.sets import StateSet
from flownet.errors import InputError
from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.results import Interrupted
from flownet.wording import counted

_EXAMPLES = 100  # of fixed points that are too many to list
_MOST_STATES, _MOST_VALUES = 1000, 1_000_000  # that are listed: of one set, and of all together
_SAMPLING = "Use the method sampling."


def start(network: Network, effort: Effort, remedy: str, *, at_rest: bool) -> Search:
    """A search of the network that has not yet begun."""
    require_libraries("this search")
    form = BooleanForm(network, remedy, at_rest=at_rest, progress=lambda _: effort.show())
    return Search(Dynamics.of(Diagrams(form)), effort)


def all_attractors(network: Network, effort: Effort) -> Attractors:
    """Those under ``update: asynchronous``. Ctrl-C gives what has been established."""
    search = start(network, effort, _SAMPLING, at_rest=False)
    try:
        search.find()
        search.count_states()
    except KeyboardInterrupt:
        raise Interrupted(_result(search, "the search was interrupted")) from None
    return _result(search, _why_unfinished(search, effort))


def fixed_points(network: Network, effort: Effort) -> Attractors:
    """Only those, which are the same under all updates and delays."""
    search = start(network, effort, _SAMPLING, at_rest=True)
    search.find_fixed_points()
    found, form = _result(search, _why_unfinished(search, effort)), search.dynamics.diagrams.form
    ages = ages_of(network, np.flatnonzero(np.isnan(form.held)))
    counts = (len(levels) ** int(ages[node]) for node, levels in form.levels.items())
    return replace(found, state_count=math.prod(counts))


def _why_unfinished(search: Search, effort: Effort) -> str:
    if not search.obstacle:
        return ""
    advice = "clamping some inputs makes it easier"
    if effort.work < math.inf:
        advice += ", and the method symbolic tries for longer"
    return f"the search gave up, since {search.obstacle}; {advice}"


def _result(search: Search, why_unfinished: str) -> Attractors:
    form, notes = search.dynamics.diagrams.form, [why_unfinished]
    points, sets, crowd = search.fixed_points, [], None
    count = len(points) + search.cyclic_count
    if search.crowd and search.fixed_crowd and search.crowd.size >= count:
        crowd, count = _Crowd(search.crowd, search.fixed_crowd, search.dynamics), search.crowd.size
        points = search.fixed_crowd.listed(_EXAMPLES)
        points[:, list(search.dynamics.fixed)] = list(search.dynamics.fixed.values())
    else:
        cyclic = list(itertools.islice(search.cyclic(), MOST_LISTED))
        most = min(_MOST_STATES, _MOST_VALUES // (1 + len(cyclic) * form.network.size))
        sets = [_attractor(_Region(form, each), most) for each in cyclic]
        sets.sort(key=lambda each: (-(each.state_count or math.inf), each.outline.tobytes()))
        notes += _on_uncounted(cyclic)
    outputs = form.outputs_of(points)
    outputs = outputs[np.lexsort(outputs.T[::-1])]
    listed = sets + [Attractor(1, row[None], names=form.network.names) for row in outputs]
    return Attractors(
        listed,
        form.network.names,
        "symbolic",
        complete=search.is_complete,
        state_count=math.prod(map(len, form.levels.values())),
        has_all_fixed_points=search.has_all_fixed_points,
        note="; ".join(filter(None, notes)),
        trap_space_count=len(search.traps) if search.has_all_traps else None,
        unlisted=count - len(listed),
        inputs={form.network.names[node]: form.levels[node].tolist() for node in _inputs(search)},
        crowd=crowd,
    )


def _inputs(search: Search) -> list[int]:
    dynamics = search.dynamics
    return [node for node, own in dynamics.neurons.items() if set(own) <= set(dynamics.inputs)]


def _on_uncounted(cyclic: list[Cyclic]) -> list[str]:
    notes = []
    if uncounted := sum(each.factors is None for each in cyclic):
        notes.append(f"the states of {counted(uncounted, 'attractor')} have not been counted")
    if unsure := sum(not each.has_all_constants for each in cyclic):
        notes.append(f"in {unsure:,} of them, more nodes may be constant than are shown")
    return notes


def _attractor(region: _Region, most_states: int) -> Attractor:
    """With all its states if they are few, with one if they are many, and else with none."""
    cyclic, form = region.cyclic, region.form
    states = np.zeros((0 if cyclic.size is None else 1, form.size), bool)
    states[:, list(cyclic.constants)] = list(cyclic.constants.values())
    for factor in cyclic.factors or ():
        own = factor.listed(None if (cyclic.size or 0) <= most_states else 1)
        states = (states[:, None] | own).reshape(-1, form.size)
    outputs = form.outputs_of(states)
    outputs = outputs[np.lexsort(outputs.T[::-1])]
    return Attractor(None, outputs, names=form.network.names, region=region)


@dataclass(frozen=True)
class _Region:
    """See `result.Region`."""

    form: BooleanForm
    cyclic: Cyclic

    @property
    def size(self) -> int | None:
        return self.cyclic.size

    @property
    def has_all_constants(self) -> bool:
        return self.cyclic.has_all_constants

    @cached_property
    def outline(self) -> Floats:
        return self.form.outline(self.cyclic.constants)

    def holds(self, outputs: Floats) -> Bits:
        form, bits = self.form, self.form.bits_of(outputs)
        nodes = [*form.levels, *np.flatnonzero(~np.isnan(form.held))]
        is_state = (form.outputs_of(bits) == outputs)[:, nodes].all(axis=1)
        is_member: Bits = is_state & self.cyclic.holds(bits)
        if self.size is None and is_member.any():
            raise InputError(
                "the states of this attractor have not been worked out",
                remedy="Compare with its constants, or search with the method symbolic.",
            )
        return is_member


@dataclass(frozen=True)
class _Crowd:
    """See `result.Crowd`."""

    everyone: StateSet
    fixed: StateSet
    dynamics: Dynamics

    @property
    def fixed_point_count(self) -> int:
        return self.fixed.size

    def count_with(self, outputs: Mapping[int, float]) -> int:
        return self._count_among(self.everyone, outputs)

    def outputs_at_rest(self, node: int) -> dict[float, int]:
        form = self.dynamics.diagrams.form
        if not np.isnan(form.held[node]):
            return {form.held.item(node): self.fixed.size}
        levels = form.levels[node].tolist() if node in form.levels else []
        counts = {level: self._count_among(self.fixed, {node: level}) for level in levels}
        return {level: count for level, count in counts.items() if count}

    def _count_among(self, states: StateSet, outputs: Mapping[int, float]) -> int:
        diagrams = self.dynamics.diagrams
        subspace = diagrams.form.subspace(outputs)
        if any(subspace.pop(k, value) != value for k, value in self.dynamics.fixed.items()):
            return 0
        return states._replace(diagram=states.diagram.l_and(diagrams.states(subspace))).size
