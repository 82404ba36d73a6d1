"""Computing part of a run again, from the nearest checkpoint."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from flownet.engine.interface import Engine
from flownet.engine.state import State
from flownet.errors import InputError, quoted
from flownet.network.nodes import generator_nodes
from flownet.simulation.agenda import Agenda
from flownet.simulation.run import Run, recorded_ticks
from flownet.simulation.runner import Runner
from flownet.store.record import Record, Selection


def runner_at(
    run: Run, tick: int, ticks: int, engine: str = "auto", threads: int | None = None
) -> Runner:
    """A runner just before ``tick`` that is ready for more ``ticks``, and records nothing."""
    script = run.script
    place = bisect.bisect_right(script.checkpoint_ticks, tick) - 1
    if place < 0:
        raise InputError(
            f"tick {tick:,} cannot be replayed: only the interventions and states from tick "
            f"{script.checkpoint_ticks[0]:,} on are kept",
            remedy="Record at least one node, and they are kept for the whole run.",
        )
    for model in (population.model for population in script.network.populations):
        if model.is_missing and not model.is_process:
            raise InputError(
                f"the run cannot be replayed without its model {quoted(model.name)}",
                remedy="Define it as it was before opening the trace, or pass --plugin models.py.",
            )
    state = script.checkpoint(place)
    setup = script.setup_at(state.tick - 1)
    setup.controls.pulse[:] = 0.0
    coming = (event for event in script.events if event[0] >= state.tick)
    nothing = Selection(Record([]), setup.network)
    runner = Runner(setup, state, nothing, Agenda(coming, setup.network), engine, threads)
    if setup.network.has_generators:
        runner.generators = _Playback(run, range(state.tick, tick + ticks))
    runner.expect(tick + ticks - state.tick)
    runner.record_until(tick)
    return runner


def replay(run: Run, record: Record, stop: int) -> tuple[State, Run]:
    """The ticks from ``record.start`` up to ``stop`` with another record, and the state before."""
    selection = Selection(record, run.network)
    start = replayed_span(run, selection, stop).start
    runner = runner_at(run, start, stop - start)
    before = runner.engine.state()
    runner.recorder.selection = selection
    runner.record_until(stop)
    again = runner.run()
    again.script = run.script
    return before, again


def replayed_span(run: Run, selection: Selection, stop: int) -> range:
    """The ticks that a replay for that record covers."""
    return range(min(max(selection.start, run.span.start), stop), stop)


def refuse(disagreement: str, place: str = "") -> None:
    """Raise `InputError` if there is a disagreement, since the replay is then another run."""
    if disagreement:
        remedy = "Use the models that the run was made with."
        raise InputError(disagreement, remedy=remedy, place=place)


def first_disagreement(run: Run, again: Run) -> str:
    """Where a replay's outputs differ from the record, in words, or nothing if they do not."""
    has_output = "output" in run.selection.holders and "output" in again.selection.holders
    nodes = np.intersect1d(run.selection.nodes, again.selection.nodes)
    ticks = common_ticks(recorded_ticks(run), recorded_ticks(again))
    compared: list[tuple[Any, ...]] = []
    if has_output and ticks:
        pair = (source.read("output", nodes, ticks, slice(None)) for source in (run, again))
        compared.append((ticks, nodes, *pair))
    # The last outputs are known for all nodes, so they tell even if the records share none.
    last = range(again.span.stop - 1, again.span.stop)
    if again.span.stop == run.span.stop:
        everyone = np.arange(run.network.size)
        compared.append((last, everyone, run.final[:, None], again.final[:, None]))
    elif "output" in run.selection.holders and last.start in recorded_ticks(run):
        kept = run.selection.nodes
        recorded = run.read("output", kept, last, slice(None))
        compared.append((last, kept, recorded, again.final[:, None, kept]))
    for ticks, nodes, recorded, replayed in compared:
        for row, column, trial in np.argwhere((recorded != replayed).transpose(1, 2, 0))[:1]:
            was, now = recorded.item(trial, row, column), replayed.item(trial, row, column)
            return (
                f"the replay disagrees with the record: {quoted(run.network.names[nodes[column]])} "
                f"at tick {ticks[row]}, trial {trial}, was {was!r} and is now {now!r}"
            )
    return ""


def common_ticks(one: range, other: range) -> range:
    """The ticks that are in both.

    >>> common_ticks(range(1, 100, 4), range(10, 50, 3))
    range(13, 50, 12)
    """
    step, stop = math.lcm(one.step, other.step), min(one.stop, other.stop)
    sparse, dense = (one, other) if one.step >= other.step else (other, one)
    later = sparse[bisect.bisect_left(sparse, dense.start) :][: step // sparse.step]
    first = next((tick for tick in later if tick in dense), stop)
    return range(first, max(first, stop), step)


class _Playback:
    """Stands in for generator neurons, which cannot be run again, with their recorded outputs."""

    def __init__(self, run: Run, ticks: range) -> None:
        nodes, recorded = generator_nodes(run.network.populations), recorded_ticks(run)
        kept = run.selection.holders.get("output", nodes[:0])
        is_covered = (
            recorded.step == 1 and recorded.start <= ticks.start <= ticks.stop <= recorded.stop
        )
        if not (is_covered and np.isin(nodes, kept).all()):
            raise InputError(
                "generator neurons can be replayed only where their outputs are recorded",
                remedy="Record them at every tick, in one run from tick 0.",
            )
        self._first, self._column = ticks.start, {k: at for at, k in enumerate(nodes.tolist())}
        self._outputs = run.read("output", nodes, ticks, slice(None))

    def tick(self, engine: Engine) -> Iterator[None]:
        row, conversation = engine.tick - self._first, engine.converse()
        try:
            question = next(conversation)
            while True:
                output = self._outputs.item(question.trial, row, self._column[question.node])
                question = conversation.send(output)
        except StopIteration:
            return iter(())

    def stop(self) -> None:
        """There is nothing to end."""
