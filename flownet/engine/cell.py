"""One node's model bound to its parameters and random draws, to be called from Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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


def bind(
    model: Model, rule: Callable[..., Any], values: dict[str, Any], draws: Draws, node: int
) -> Callable[[float, int, float, float, Sequence[float]], Any]:
    """The rule as a function of net input, tick, spread, last output and hidden state."""
    names = ("v", *model.arguments)[model.is_input :]
    # Each argument has a fixed place in (v, tick, spread, last, *hidden, *draws, *parameters).
    own = [name for name in model.arguments if name in model.parameters]
    supplied = ["tick", "spread", "last", *model.state, *model.draws, *own]
    places = [0] * (len(names) - len(model.arguments))
    places += [1 + supplied.index(name) for name in model.arguments]
    drawing = [draws.of(node, purpose) for purpose in model.draws]
    parameters = [values[name] for name in own]

    def call(v: float, tick: int, spread: float, last: float, hidden: Sequence[float]) -> Any:
        known = (v, tick, spread, last, *hidden, *[draw(tick) for draw in drawing], *parameters)
        return rule(*[known[place] for place in places])

    return call


def with_defaults(rule: FunctionType, values: Sequence[Any]) -> Callable[[float], Any]:
    """A copy of a rule that needs only the net input: the quickest call that Python has."""
    return FunctionType(rule.__code__, rule.__globals__, None, tuple(values), rule.__closure__)
