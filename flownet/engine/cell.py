"""Calling a model from Python, for one node at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from types import FunctionType
from typing import Any

from flownet.engine.state import Setup
from flownet.models import Model
from flownet.numerics.random import LAWS, Purpose, fractions, stream_key

Draw = Callable[[int], float]


def callable_rule(model: Model) -> Callable[..., Any]:
    """A model's rule. A user's is compiled, since Python might round it otherwise than Numba."""
    if model.is_portable or model.is_process:
        return model.rule
    from flownet.engine.compiled.models import python_callable

    return python_callable(model)


class Draws:
    """The random numbers of one trial."""

    def __init__(self, setup: Setup, trial: int) -> None:
        self._fingerprints = setup.network.fingerprints
        self._keys = {purpose: stream_key(setup.seed, purpose) for purpose in Purpose}
        self._trial = trial

    def of(self, node: int, purpose: Purpose) -> Draw:
        """A node's draw as a function of the tick."""
        name = int(self._fingerprints([node])[0])
        law, key, trial = LAWS[purpose], self._keys[purpose], self._trial
        return lambda tick: law(*fractions(key, name, trial, tick))


def own_parameters(model: Model) -> list[str]:
    """The parameters that a model's rule takes."""
    return [name for name in model.arguments if name in model.parameters]


def argument_picker(model: Model) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A function that gives a rule's arguments, out of ``(v, tick, spread, last, *hidden state,
    *draws, *own parameters)``.
    """
    known = ["tick", "spread", "last", *model.state, *model.draws, *own_parameters(model)]
    places = [0] * (not model.is_input) + [1 + known.index(name) for name in model.arguments]
    # With one index, itemgetter would give the item itself.
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))


def apply_model(
    setup: Setup, node: int, trial: int, tick: int, last: float, hidden: Sequence[float]
) -> Callable[[float, float], float]:
    """A node's output at a tick, before any leak, as a function of net input and spread."""
    population, place = setup.network.population_of(node)
    model, columns = population.model, population.columns
    drawn = [Draws(setup, trial).of(node, purpose)(tick) for purpose in model.draws]
    rest = (*hidden, *drawn, *(columns[name].item(place) for name in own_parameters(model)))
    rule, pick = callable_rule(model), argument_picker(model)

    def output(v: float, spread: float) -> float:
        result = rule(*pick((v, tick, spread, last, *rest)))
        return float(result[0] if model.state else result)

    return output


def with_defaults(rule: FunctionType, values: Sequence[Any]) -> Callable[[float], Any]:
    """A copy of a rule that needs only the net input: the quickest call that Python has."""
    return FunctionType(rule.__code__, rule.__globals__, None, tuple(values), rule.__closure__)
