"""The compiled engine, as a simulation sees it."""

from __future__ import annotations

import math
import time
from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numba
import numpy as np

from flownet.engine import work
from flownet.engine.compiled import (
    assembly,
    drawing,
    kernel,
    parallel_ticks,
    probes,
    program,
    steps,
)
from flownet.engine.compiled.governor import Governor
from flownet.engine.compiled.memory import NO_FAULT, Memory
from flownet.engine.compiled.placement import Placement
from flownet.engine.compiled.planner import Plan, choose_lanes, choose_ticks_apart
from flownet.engine.compiled.probes import ProbeCalls
from flownet.engine.compiled.routines import Routines
from flownet.engine.compiled.single_turns import SingleTurns, fewest_ticks
from flownet.engine.compiled.synapses import Synapses
from flownet.engine.compiled.team import Team
from flownet.engine.failure import NonFinite, edge_failure, first_failure
from flownet.engine.interface import Buffer, Engine, GeneratorTurn
from flownet.engine.state import Setup, State
from flownet.engine.tick import single_turns
from flownet.errors import RunError
from flownet.limits import MOST_TICKS, return_freed_memory
from flownet.models.parameters import Floats
from flownet.network.edges import Edges
from flownet.network.names import Indices
from flownet.numerics.random import LAWS, Purpose

_MANY_EDGES = 2_000_000
_FIRST_REVIEW_TICKS = 4
_WORK_FOR_A_COPY = 32  # ten times what it takes to copy one value
_REVIEW_WORK = 2 * 10**9  # edges between two looks at the activity, once it has settled


class CompiledEngine(Engine):
    """An `Engine` that advances all neurons but generators in Numba kernels."""

    def __init__(self, setup: Setup, state: State, threads: int | None) -> None:
        super().__init__(setup)
        cores = numba.config.NUMBA_NUM_THREADS
        self._threads = min(threads or cores, cores)
        self._is_real_time = False
        self._saved: list[Floats] = []
        self._plan_for(state, Buffer())
        self.load(state)
        self._assembled()

    def _plan_for(self, state: State, buffer: Buffer) -> None:
        """Make all that depends on the network's edges."""
        setup, network = self.setup, self.setup.network
        kinds = setup.output_kinds(state.history)
        lanes = choose_lanes(network, setup.trials, kinds)
        apart = choose_ticks_apart(network, setup.trials) if self._threads > 1 else 1
        self._placement = Placement(network, lanes, apart)
        self._memory = Memory(self._placement, setup.trials)
        self._plan = Plan(self._memory, self._threads, kinds)
        self._routines = Routines(setup, self._memory, draws_ahead=self._plan.parts > 1)
        groups = [group for task in self._plan.tasks for group in task.groups]
        self._synapses = Synapses(self._memory, groups, setup.seed)
        self._probes = self._probe_calls_for(buffer)
        self._work = setup.trials * work.of_a_tick(network) + 200
        self._governor = Governor(2e-10 * self._work)
        self._team: Team | None = None
        self._edges = network.edges  # those of the placement, or a copy with other parameters
        self._network, self._touched = network, setup.controls.touched.copy()
        self._fault = self._memory.fault.data
        self._review_gap = self._next_review = self._ticks_run = 0
        self._parallel: parallel_ticks.ParallelTicks | None = None
        self._may_be_parallel, self._ticks_alike = parallel_ticks.suits_wiring(setup), 0

    def load(self, state: State) -> None:
        if not self._take_up(self.setup.network.edges):
            self._plan_for(state, self._probes.buffer)
        self.tick = state.tick
        self._memory.load(state)
        if self._synapses.load(state.edges):
            self._team = None
        self._routines.refresh_slack()
        self._follow_setup(state.history)

    def follow_edges(self, setup: Setup) -> None:
        if self._take_up(setup.network.edges):
            self.setup.network = setup.network
        else:
            super().follow_edges(setup)

    def _take_up(self, edges: Edges) -> bool:
        """Go on with these edges under the present plan, or say that they need another."""
        if edges is not self._edges:
            if not (edges.is_copy_of(self._edges) and self._synapses.take_parameters(edges.sets)):
                return False
            self._edges = edges
        return True

    def state(self) -> State:
        return replace(self._memory.state(self.tick), edges=self._synapses.state())

    def edge_values(self, number: int, variable: str, places: Indices) -> Floats:
        return self._synapses.read(number, variable, places)

    def outputs(self) -> Floats:
        return self._memory.outputs_of(self.tick - 1)

    def output(self, node: int) -> float:
        ring, placement = self._memory.outputs, self._placement
        element = placement.slot_of.item(node) * placement.lanes
        value: float = ring.values.item(0, (self.tick - 1) % ring.period, element)
        return value

    def reconfigure(self, nodes: Indices) -> None:
        self._follow_setup(np.zeros((1, self.setup.network.size)))
        self._assembled()

    def prepare_for_real_time(self) -> None:
        self._is_real_time = True
        kernels = [call.kernel for call in self._plan.build_every_layout()]
        kernels += [*steps.KERNELS, assembly.fetch, drawing.draw_kernel(LAWS[Purpose.NOISE])]
        kernels += [probes.record_kernel(np.dtype(kind)) for kind in (np.int8, np.float64)]
        for each in kernels:
            assert each.address
        self._team = None  # a layout may have asked for the bit planes
        self._assembled()

    def overwrite_outputs(self, nodes: Indices, values: Floats) -> None:
        """Change these nodes' latest outputs, ``[trial, node]``, which no edge may read."""
        self._memory.overwrite_outputs(self.tick - 1, nodes, values)

    def record_in(self, buffer: Buffer) -> None:
        if self._probes.fits(buffer.probes):
            self._probes.switch_to(buffer)
        else:
            self._probes, self._team = self._probe_calls_for(buffer), None

    def advance(self, ticks: int) -> None:
        stop = self.tick + ticks
        if self._may_be_parallel and ticks > 1:
            self._compute_in_parallel(stop)
        while self.tick < stop:
            team = self._assembled()
            count = min(stop, self._next_review) - self.tick
            if team.size == 1:
                self._run(team, count, 1)
                continue
            proposed, threads = self._governor.next_slice(count, team.size)
            fewest = 1 if self._governor.is_sampling else self.fewest_ticks
            count = min(count, max(proposed, fewest))
            started = time.perf_counter()
            self._run(team, count, threads)
            self._governor.report(count, threads, time.perf_counter() - started)

    def tick_with_generators(self) -> Generator[GeneratorTurn, float, None]:
        if not self._synapses.is_journalled:
            self._save()
        try:
            yield from self._tick_with_pauses()
        except BaseException:  # a generator neuron can raise anything, and so end the tick halfway
            self._take_back()
            raise

    def _tick_with_pauses(self) -> Generator[GeneratorTurn, float, None]:
        worker, memory = self._assembled().alone, self._memory
        registers, row = worker.registers, self.tick % memory.outputs.period
        worker.aim(self.tick, self.tick + 1)
        registers[program.SEGMENT] = registers[program.RESUME] = 0
        self._fault[0] = NO_FAULT
        while worker.drive():
            block, slot = registers[program.BLOCK], registers[kernel.START]
            output = net_input = memory.sums.values.item(block, 0, slot)
            if math.isfinite(net_input):
                output = yield GeneratorTurn(block, self._placement.node_at.item(slot), net_input)
            memory.outputs.values[block, row, slot] = output + 0.0
            worker.counter[0] = block
        if self._fault[0] != NO_FAULT:
            raise self._failure()
        self.tick += 1

    def _compute_in_parallel(self, stop: int) -> None:
        """Compute ticks side by side. The last of them is left to be done again, for its state."""
        if self._parallel and not self._parallel.is_current(self.setup):
            self._parallel, self._ticks_alike = None, 0
        if not 0 < parallel_ticks.ticks_at_once(self.setup) <= stop - self.tick:
            return
        self._ticks_alike += stop - self.tick
        if self._ticks_alike >= parallel_ticks.fewest_ticks(self._network):
            start = partial(CompiledEngine, threads=self._threads)
            self._parallel = self._parallel or parallel_ticks.ParallelTicks(self.setup, start)
            reached = self._parallel.compute(self.setup, self.tick, stop, self._probes.buffer)
            self.tick = max(self.tick, reached - 1)

    def _run(self, team: Team, ticks: int, threads: int) -> None:
        first, fault = self.tick, self._fault
        self._ticks_run += ticks
        # An input that is fed by a node reads it a tick later, whatever the edges' delays are.
        may_part = threads > 1 and (self.setup.controls.fed < 0).all()
        apart = self._plan.ticks_apart(ticks) if may_part else 1
        # One block or thread can be past the tick at which another fails, so keep a way back.
        may_overrun = ticks > 1 and (self._memory.blocks > 1 or apart > 1)
        is_saved = may_overrun or not self._synapses.is_journalled
        if is_saved:
            self._save()
        fault[0] = NO_FAULT
        try:
            team.run(first, first + ticks, threads, apart)
        finally:  # Ctrl-C is noticed just as the kernels return
            self.tick = min(first + ticks, fault[0])
        if fault[0] == NO_FAULT:
            return
        if is_saved:
            self._return_to_saved()
            team.run(first, self.tick, threads)
            self._save()
            team.run(self.tick, self.tick + 1, threads)
        raise self._failure()

    def _state_arrays(self) -> list[Floats]:
        rings = (self._memory.outputs, self._memory.hidden, *self._synapses.rings)
        return [ring.values for ring in rings]

    def _save(self) -> None:
        arrays = self._state_arrays()
        if [each.shape for each in self._saved] != [each.shape for each in arrays]:
            self._saved = list(map(np.empty_like, arrays))
        for saved, array in zip(self._saved, arrays, strict=True):
            saved[:] = array

    def _return_to_saved(self) -> None:
        for saved, array in zip(self._saved, self._state_arrays(), strict=True):
            array[:] = saved
        self._memory.refresh()

    def _take_back(self) -> None:
        """Undo a tick that is not committed. Only the edges' state is changed in place."""
        if self._synapses.is_journalled:
            self._synapses.undo(self.tick)
        else:
            self._return_to_saved()

    def _assembled(self) -> Team:
        """The team for the next tick, after a look at the activity if one is due."""
        if self.tick >= self._next_review:
            self._review_gap = min(4 * self._review_gap, 64 + _REVIEW_WORK // self._work)
            self._next_review = self.tick + self._review_gap
            if self._plan.choose_layouts(self.outputs()[0], self._ticks_run):
                self._team = None
        if self._team is None:
            self._plan.choose_layouts(self.outputs()[0], self._ticks_run)
            self._routines.is_general = self._is_real_time
            parts = (self._plan, self._routines, self._synapses, self._probes)
            tick = assembly.Assembly(self._memory, *parts, self._single_turns())
            self._memory.refresh_planes()
            self._team = Team(self._memory, tick, self._threads)
            self.fewest_ticks = self._ticks_worth_a_slice()
            if len(self._network.edges) >= _MANY_EDGES:
                return_freed_memory()
        return self._team

    def _single_turns(self) -> SingleTurns | None:
        if self._network.update != "asynchronous":
            return None
        summed = _summed_nodes(self._probes.buffer)
        return SingleTurns(self.setup, self._memory, self._routines, summed)

    def _follow_setup(self, history: Floats) -> None:
        """Discard what the setup's changes have made wrong, and soon look at the activity."""
        setup, plan = self.setup, self._plan
        kinds = np.maximum(plan.kinds, setup.output_kinds(history))
        if (kinds != plan.kinds).any():
            plan.offer_layouts(kinds)
            self._team = None
        if (setup.controls.touched != self._touched).any():
            self._touched, self._team = setup.controls.touched.copy(), None
        if self._team and setup.network is not self._network and not self._routines.refill():
            self._team = None
        self._network = setup.network
        self._review_gap = _FIRST_REVIEW_TICKS
        self._next_review = self.tick + self._review_gap if plan.is_sensitive else MOST_TICKS

    def _probe_calls_for(self, buffer: Buffer) -> ProbeCalls:
        return ProbeCalls(buffer, self._memory, self._plan.owners, self._plan.parts)

    def _ticks_worth_a_slice(self) -> int:
        """How many ticks take ten times as long as what is copied before them."""
        ticks = 1
        if self._memory.blocks > 1 or not self._synapses.is_journalled:
            copied = sum(each.size for each in self._state_arrays())
            ticks += _WORK_FOR_A_COPY * copied // self._work
        if self._network.update == "asynchronous":
            ticks = max(ticks, fewest_ticks(self.setup, _summed_nodes(self._probes.buffer)))
        return ticks

    def _failure(self) -> RunError:
        """The error of the tick that has just failed in every block that it fails in."""
        memory, network = self._memory, self.setup.network
        sums = memory.by_node(memory.sums.values, self._placement.slot_of)
        sums[..., network.is_input] = 0.0
        if network.update == "asynchronous":  # the sums of those that wait do no harm
            clamp, trials = self.setup.controls.clamp, np.arange(self.setup.trials)
            chosen = single_turns(network, clamp, self.setup.seed, trials, self.tick)
            is_computed = network.takes_no_turn | (np.arange(network.size) == chosen[:, None])
            sums = np.where(is_computed[:, None], sums, 0.0)
        outputs, hidden = memory.outputs_of(self.tick), memory.hidden_after(self.tick)
        is_bad = ~np.isfinite(sums).all(axis=1) | ~np.isfinite(outputs)
        for population, values in zip(network.populations, hidden, strict=True):
            is_bad[:, population.nodes] |= ~np.isfinite(values).all(axis=1)
        trial = int(is_bad.any(axis=1).argmax()) if is_bad.any() else self.setup.trials
        of_edges = edge_failure(self.setup, self.tick, self._synapses.state(), trial)
        self._take_back()
        if of_edges:
            return of_edges
        failed = []
        for node in np.flatnonzero(is_bad[trial]).tolist():
            number, place = network.locate(node)
            values = hidden[number][trial, :, place].tolist()
            failed.append(
                NonFinite(node, sums[trial, :, node].tolist(), outputs[trial, node], values)
            )
        error = first_failure(self.setup, self.state(), trial, failed)
        error.trials = tuple(np.flatnonzero(is_bad.any(axis=1)).tolist())
        return error


def _summed_nodes(buffer: Buffer) -> Indices:
    """The nodes whose net inputs are recorded."""
    wanted = [probe.nodes for probe in buffer.probes if probe.variable == "net_input"]
    return np.concatenate([np.empty(0, np.intp), *wanted])
