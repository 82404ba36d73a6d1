"""Telling which neuron or edge stopped a run, and why, in the same words on every engine."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from flownet.engine.calling import RuleAtTick
from flownet.engine.edge_state import EdgeValues, SetState
from flownet.engine.state import Setup, State
from flownet.engine.tick import TurnOrder
from flownet.errors import RunError, quoted
from flownet.models import FormulaModel
from flownet.models.model import INPUT_PORT, NumbaRule

#: How a remedy ends. An analysis has no trace, and leaves it out.
KEPT = " The ticks before it are kept."

_TAME = "Lower the weights on its loops or use a bounded model." + KEPT
_OF_AN_INPUT = "Give it smaller values." + KEPT
_OF_OWN_MODEL = "Check its model for a division by 0 or the like." + KEPT
_OF_AN_EDGE = (
    "Let it learn more slowly, or bound it with clip, and check its model for a division by 0."
    + KEPT
)
_OF_AN_INTEGRATOR = (
    "Try a smaller dt. If that does not help, check its equations for a division by 0 or for "
    "growth without bound." + KEPT
)


class NonFinite(NamedTuple):
    """A node with a value that is not finite. That may be the fault of a node before it.

    ``sums`` has its net input, and then the sums of its named ports.
    """

    node: int
    sums: Sequence[float]
    output: float
    hidden: Sequence[float]


def run_error(setup: Setup, node: int, tick: int, trial: int, cause: str, remedy: str) -> RunError:
    """An error that names the node, tick and trial."""
    name = setup.network.names[node]
    kind = "input" if setup.network.is_input[node] else "neuron"
    error = RunError(f"{kind} {quoted(name)} at tick {tick}, trial {trial}: {cause}", remedy=remedy)
    error.node, error.tick, error.trial, error.trials = name, tick, trial, (trial,)
    return error


def first_failure(setup: Setup, before: State, trial: int, found: Iterable[NonFinite]) -> RunError:
    """The error of the node that was the first to fail, in the tick that followed ``before``."""
    network, failed = setup.network, sorted(found, key=lambda each: each.node)
    order = TurnOrder(network, setup.seed, trial, np.array([each.node for each in failed]))
    node, totals, output, hidden = failed[order.ranks([before.tick]).argmin()]
    number, place = network.locate(node)
    model = network.populations[number].model

    def error(cause: str, remedy: str) -> RunError:
        return run_error(setup, node, before.tick, trial, cause, remedy)

    sums = dict(zip((INPUT_PORT, *model.named_ports), totals, strict=False))
    for port, total in sums.items():
        if not math.isfinite(total):
            what = "net input" if port == INPUT_PORT else f"sum on the port {port}"
            return error(f"its {what} {_fate(total)}", _TAME)
    if isinstance(model.rule, NumbaRule):
        # Compiled loops turn an exception into NaN, so call the model again to see it.
        last, old = before.history[trial, -1, node], before.hidden[number][trial, :, place]
        try:
            RuleAtTick(setup, node, trial, before.tick, last, old.tolist()).output(sums, 0.0)
        except Exception as raised:
            failure = error(f"the model {quoted(model.name)} raised {raised!r}", "")
            failure.__cause__ = raised
            return failure
    if math.isnan(output) and model.no_output:
        return error(f"its net input is {totals[0]:.15g}, and {model.no_output}", "")
    values = {"output": output, **dict(zip(model.state, hidden, strict=True))}
    name = next(name for name, value in values.items() if not math.isfinite(value))
    cause = f"its {name} {_fate(values[name])}"
    if model.is_input:
        return error(cause, _OF_AN_INPUT)
    if isinstance(model, FormulaModel) and model.program.methods:
        return error(cause, _OF_AN_INTEGRATOR)
    return error(cause, _TAME if model.is_built_in else _OF_OWN_MODEL)


def edge_failure(
    setup: Setup, tick: int, after: Sequence[SetState], trials: int
) -> RunError | None:
    """The error of the first edge whose state is not finite after a tick, in the first trials."""
    network = setup.network
    for trial in range(trials):
        failed = []
        for edge_set, state in zip(network.edges.sets, after, strict=True):
            for number, variable in enumerate(edge_set.model.state):
                by, by_trial = state[variable]
                if not np.isfinite(by_trial[trial]).all():
                    (values,) = EdgeValues(by, by_trial[trial, None]).of_members(edge_set)
                    place = np.isfinite(values).argmin()
                    failed.append((edge_set.members()[place], number, variable, values[place]))
        if failed:
            edge, _, variable, value = min(failed)
            source, target = network.edges.source[edge], network.edges.target_of(edge)
            ends = " → ".join(quoted(network.names[node]) for node in (source, target))
            cause = f"edge {ends} at tick {tick}, trial {trial}: its {variable} {_fate(value)}"
            error = RunError(cause, remedy=_OF_AN_EDGE)
            error.node, error.tick, error.trial = network.names[target], tick, trial
            error.trials = (trial,)
            return error
    return None


def _fate(value: float) -> str:
    return "became NaN" if math.isnan(value) else "overflowed"
