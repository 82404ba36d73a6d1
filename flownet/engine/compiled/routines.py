"""The calls that take one population from its sums to its outputs.

They work on one *tile* at a time: as many elements as stay in the processor's first cache. Their
order is that of `flownet.engine.tick`: bias, noise, model, leak, controls, check.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from flownet.engine.compiled import driver, spike_trains, steps
from flownet.engine.compiled.columns import Columns, alike_in
from flownet.engine.compiled.drawing import Drawing
from flownet.engine.compiled.kernel import Call
from flownet.engine.compiled.memory import Memory
from flownet.engine.compiled.models import USUAL_OUTPUT, argument_names, model_kernel, usual_kernel
from flownet.engine.compiled.program import (
    COUNT,
    SCRATCH,
    START,
    TICK,
    Operand,
    aligned_copy,
    for_all,
    per_element,
)
from flownet.engine.state import Setup
from flownet.models import FormulaModel, Model
from flownet.models.model import NumbaRule
from flownet.network.edges import row_chunks
from flownet.network.nodes import Population
from flownet.network.schedule import DRAWN_UPDATES
from flownet.numerics.random import Purpose

SOME_ELEMENTS, MANY_ELEMENTS = 256, 4096

_TIE_SCALES = Operand(SCRATCH)


class _Form(NamedTuple):
    """All about a population's parameters on which its calls depend."""

    differing: frozenset[str]
    alike: frozenset[str]


def _form_of(population: Population) -> _Form:
    own = population.model.parameters.keys() & {"bias", "noise", "leak"}
    differing = frozenset(filter(population.differs, own))
    constants = () if population.model.is_generator else population.rule_columns
    return _Form(differing, alike_in(population, [*differing, *constants]))


class Routines:
    """Makes each population's routine from the setup as it is at that time.

    Attributes
    ----------
    is_general
        Whether to use only kernels that still fit after any change of parameters.
    """

    def __init__(self, setup: Setup, memory: Memory, draws_ahead: bool = False) -> None:
        self._setup, self._memory, self._placement = setup, memory, memory.placement
        self.drawing = Drawing(setup, memory, draws_ahead)
        self._zeros = for_all(0.0)
        self._columns = Columns(memory)
        self._emitted = WeakKeyDictionary[Population, Call]()
        self._built_for: list[tuple[Population, _Form]] = []
        self._reach = np.zeros(2)
        self._kernels = {
            p.model: model_kernel(p.model)
            for p in setup.network.populations
            if isinstance(p.model.rule, NumbaRule)
        }
        self.is_general = False

    def build(self) -> list[list[Call]]:
        """A routine for each population."""
        network, memory = self._setup.network, self._memory
        self._bound_ties()
        self._built_for = [(each, _form_of(each)) for each in network.populations]
        is_touched = np.append(self._setup.controls.touched, False)[memory.placement.node_at]
        self._is_touched = aligned_copy(np.repeat(is_touched, memory.placement.lanes), np.int8)
        return [self._routine(population) for population in network.populations]

    def refill(self) -> bool:
        """Put the present parameters into the routines last built. Says whether they fit these."""
        for number, population in enumerate(self._setup.network.populations):
            earlier, form = self._built_for[number]
            if population is not earlier:
                if _form_of(population) != form or spike_trains.has_own_trains(population):
                    return False
                self._columns.refill(population)
                self._built_for[number] = population, form
        self._bound_ties()
        return True

    def refresh_slack(self) -> None:
        """Make the slack fit outputs that no kernel has checked."""
        if self._reach.any():
            outputs = self._memory.outputs.values
            largest = np.max(np.abs(outputs), where=np.isfinite(outputs), initial=USUAL_OUTPUT)
            with np.errstate(over="ignore"):
                self._memory.slack.values[:] = largest * self._reach[0] + self._reach[1]

    def bias_and_noise(self, population: Population) -> list[Call]:
        """The calls that make net inputs of the sums."""
        v, calls = self._memory.sums.tile(), []
        if population.differs("bias"):
            calls.append(steps.add_bias(COUNT, v, self._column(population, "bias")))
        if population.differs("noise"):
            gauss = self.drawing.drawn(Purpose.NOISE).tile()
            calls.append(steps.add_noise(COUNT, v, self._column(population, "noise"), gauss))
        return calls

    def waiting(self, population: Population) -> list[Call]:
        """A routine for neurons without a turn, however many. They keep all but for a clamp."""
        memory, variables = self._memory, len(population.model.state)
        out = memory.outputs.tile()
        calls = [steps.copy(COUNT, out, memory.outputs.tile(age=1))]
        for place in range(0, variables * memory.elements, memory.elements):
            calls.append(
                steps.copy(COUNT, memory.hidden.tile(place), memory.hidden.tile(place, age=1))
            )
        if self._setup.controls.touched[population.nodes].any():
            calls.append(self._override(variables))
            calls.append(
                steps.check(COUNT, out, out, TICK, memory.fault, self._reach, memory.slack.at())
            )
        return [*calls, *self._copies(), *self._carrying(population)]

    def _bound_ties(self) -> None:
        network = self._setup.network
        if any("tie_scale" in p.model.arguments for p in network.populations):
            largest_bias = float(np.abs(network.parameter("bias", 0)).max())
            self._reach[:] = 2 * self._largest_weight_sum, 2 * largest_bias
            self.refresh_slack()

    def _routine(self, population: Population) -> list[Call]:
        memory, model = self._memory, population.model
        out, last = memory.outputs.tile(), memory.outputs.tile(age=1)
        before, after = self.bias_and_noise(population), []
        if model.has_leak and population.differs("leak"):
            after.append(steps.mix_leak(COUNT, out, last, self._column(population, "leak")))
        if self._setup.controls.touched[population.nodes].any():
            after.append(self._override(len(model.state)))
        checks = self._checks(model)
        # The model's kernel can vouch for its outputs only if nothing changes them afterwards.
        skippable = 0 if after else len(checks)
        if model.is_generator:
            applying = [driver.pause(0)]
        elif spike_trains.has_own_trains(population):
            applying = [self._emitting(population)]
        else:
            applying = self._model(population, skippable)
        return [*before, *applying, *after, *checks, *self._copies(), *self._carrying(population)]

    def _emitting(self, population: Population) -> Call:
        """Sorting all spikes is slow, so the call is kept as long as its population is."""
        if population not in self._emitted:
            self._emitted[population] = spike_trains.emitting(self._memory, population)
        return self._emitted[population]

    def _model(self, population: Population, skippable: int) -> list[Call]:
        memory, model, placement = self._memory, population.model, self._placement
        places = {name: k * memory.elements for k, name in enumerate(model.state)}
        v = memory.sums.tile()
        known: dict[str, Any] = {
            "net_input": v,
            "last": memory.outputs.tile(age=1),
            "tick": TICK,
            "tie_scale": _TIE_SCALES,
            **self._named_sums(model),
            **{stream: self.drawing.drawn(stream).tile() for stream in model.draws},
            **{name: memory.hidden.tile(place, age=1) for name, place in places.items()},
        }
        names = argument_names(model)
        columns = tuple(known.get(name) or self._column(population, name) for name in names)
        results = (memory.outputs.tile(), *map(memory.hidden.tile, places.values()))
        alike = self._alike(population)
        apply = self._kernels.get(model) or model_kernel(model, alike)
        if "tie_scale" not in names:
            operands = (COUNT, v, columns, results, self._zeros)
            calls = [apply(*operands, skippable)]
            if self._fills_vectors(population) and (attempt := usual_kernel(model, alike)):
                calls.insert(0, attempt(*operands, len(calls) + skippable))
            return calls
        apply_again = self._kernels.get(model) or model_kernel(model)
        of_models = memory.edge_scales.tile() if placement.network.edges.sets else self._zeros
        unknown = tuple(of_models if column is _TIE_SCALES else column for column in columns)
        tile = (
            COUNT,
            START,
            placement.lanes,
            _TIE_SCALES,
            results[0],
            self._column(population, "bias"),
            of_models,
        )
        return [
            apply(COUNT, v, unknown, results, memory.slack.at(), 2 + skippable),
            steps.find_tie_scales(
                *tile, *placement.wirings[0].operands, memory.window(memory.outputs)
            ),
            apply_again(COUNT, v, columns, results, self._zeros, 0),
        ]

    def _fills_vectors(self, population: Population) -> bool:
        """Whether so many neurons are computed at once that a second kernel pays for compiling."""
        if self.is_general or self._placement.network.update in DRAWN_UPDATES:
            return False
        return len(population.nodes) * self._memory.trial_count >= SOME_ELEMENTS

    def _alike(self, population: Population) -> frozenset[str]:
        """The arguments that are the same for all neurons, if they are worth a kernel of their own.

        A formula has to be compiled in any case. A built-in model is likely to be in the cache.
        """
        elements = len(population.nodes) * self._memory.trial_count
        is_worth_it = isinstance(population.model, FormulaModel) or elements >= MANY_ELEMENTS
        if self.is_general or not is_worth_it:
            return frozenset()
        numbers = [
            name for name in population.rule_columns if not population.model.takes_table(name)
        ]
        alike = alike_in(population, numbers)
        if not self._placement.network.edges.sets:
            alike |= {"tie_scale"}
        return alike.intersection(population.model.arguments)

    def _named_sums(self, model: Model) -> dict[str, Operand]:
        memory, ports = self._memory, enumerate(model.named_ports, 1)
        return {port: memory.sums.tile(number * memory.elements) for number, port in ports}

    def _checks(self, model: Model) -> list[Call]:
        memory = self._memory
        v, slack = memory.sums.tile(), memory.slack.at()
        others = [memory.hidden.tile(k * memory.elements) for k in range(len(model.state))]
        others += self._named_sums(model).values()
        watched = [(memory.outputs.tile(), self._reach), *((x, self._zeros) for x in others)]
        return [steps.check(COUNT, v, x, TICK, memory.fault, reach, slack) for x, reach in watched]

    def _copies(self) -> list[Call]:
        """Keep up the second copy of the ring, and the bit planes."""
        memory, outputs = self._memory, self._memory.outputs
        calls = [
            steps.copy(COUNT, outputs.tile(row=row), outputs.tile()) for row in memory.copies[1:]
        ]
        if memory.planes is None:
            return calls
        for row in memory.copies:
            planes = (memory.bit_planes().at(byte, row=row) for byte in (0, memory.elements // 8))
            calls.append(steps.pack_planes(COUNT, START, *planes, outputs.at()))
        return calls

    def _carrying(self, population: Population) -> list[Call]:
        """Put the state variables that edges carry into their rings."""
        memory, controls, calls = self._memory, self._setup.controls, []
        for place, variable in enumerate(population.model.state):
            if variable in memory.carried:
                first, *copies = (memory.outputs.tile(row=row) for row in memory.rows_of(variable))
                calls.append(steps.copy(COUNT, first, memory.hidden.tile(place * memory.elements)))
                if controls.touched[population.nodes].any():
                    nodes = (self._placement.lanes, self._placement.node_at, controls.clamp)
                    calls.append(steps.send_clamps(COUNT, START, first, *nodes))
                calls += [steps.copy(COUNT, row, first) for row in copies]
        return calls

    def _override(self, variables: int) -> Call:
        memory, placement, controls = self._memory, self._placement, self._setup.controls
        tile = (COUNT, START, placement.lanes, per_element(self._is_touched), memory.outputs.tile())
        sources = (memory.outputs.at(age=1), placement.node_at, placement.slot_of)
        values = (controls.clamp, controls.held, controls.fed, controls.pulse)
        hidden = (memory.hidden.tile(), memory.hidden.tile(age=1), variables, memory.elements)
        return steps.override(*tile, *sources, *values, *hidden)

    def _column(self, population: Population, name: str) -> Any:
        return self._columns.operand(population, name)

    @cached_property
    def _largest_weight_sum(self) -> float:
        edges, largest = self._setup.network.edges, 0.0
        for first, last in row_chunks(edges.starts):
            starts = edges.starts[first : last + 1]
            sizes = np.append(np.abs(edges.weight[starts[0] : starts[-1]]), 0.0)
            with np.errstate(over="ignore"):
                largest = max(largest, float(np.add.reduceat(sizes, starts - starts[0]).max()))
        return largest
