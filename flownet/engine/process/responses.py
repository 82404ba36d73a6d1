"""Each neuron's output as a function of its net input, with only the parts that it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from types import MethodType
from typing import Any

import simpy

from flownet.engine import rules
from flownet.engine.cell import Draw, Draws, argument_picker, own_parameters, with_defaults
from flownet.engine.interface import Question
from flownet.engine.process.circuit import Circuit
from flownet.engine.state import Controls
from flownet.models import Model
from flownet.numerics.random import Purpose

Response = Callable[[float], Any]


class Responses:
    """Makes the responses of one trial's neurons, and holds their hidden state.

    Neurons share objects wherever they can: in a large network, time goes to fetching them.

    Attributes
    ----------
    last
        The outputs of the tick before.
    """

    def __init__(
        self, circuit: Circuit, trial: int, draws: Draws, controls: Controls, last: list[float]
    ) -> None:
        self.circuit, self.trial, self.draws, self.controls = circuit, trial, draws, controls
        self.last = last
        self.hidden: list[Sequence[float]] = [()] * len(last)
        self.tick = 0
        self.grants_leeway = True
        self._drawing: dict[int, list[Draw]] = {}
        self._is_timed = [False] * len(last)
        self._shared: dict[Any, Any] = {}

    def make(self, k: int, model: Model, rule: Any, values: dict[str, Any]) -> Response:
        """The response of node ``k``, whose parameters are ``values``."""
        noise, leak = values.get("noise", 0.0), values["leak"] if model.has_leak else 1.0
        is_touched = bool(self.controls.touched[k])
        is_timed = bool(model.draws) or model.is_process or "tick" in model.arguments
        self.circuit.restless[k] = self._is_timed[k] = is_timed or noise > 0.0 or is_touched
        respond = self._asking(k) if model.is_process else self._applying(k, model, rule, values)
        if leak != 1.0:
            respond = self._leaking(k, respond, leak)
        if is_touched and not model.is_process:
            respond = self._controlled(k, respond)
        return self._noisy(k, respond, noise) if noise else respond

    def controlled_output(self, k: int, y: float) -> float:
        """The output of node ``k`` under its controls."""
        controls = self.controls
        source = controls.fed.item(k)
        fed = self.last[source] if source >= 0 else math.nan
        clamp, held, pulse = controls.clamp.item(k), controls.held.item(k), controls.pulse.item(k)
        return rules.overridden(y, clamp, held, fed, pulse)

    def _applying(self, k: int, model: Model, rule: Any, values: dict[str, Any]) -> Response:
        parameters = tuple(values[name] for name in own_parameters(model))
        key = (model, *(value if isinstance(value, float) else id(value) for value in parameters))
        is_plain = model.is_portable and not model.state and len(parameters) == len(model.arguments)
        if key not in self._shared:
            make = with_defaults if is_plain else partial(self._supplying, model)
            self._shared[key] = make(rule, parameters)
        if model.draws:
            self._drawing[k] = [self.draws.of(k, purpose) for purpose in model.draws]
        respond: Response = self._shared[key] if is_plain else MethodType(self._shared[key], k)
        return respond

    def _supplying(self, model: Model, rule: Any, parameters: Sequence[Any]) -> Any:
        """A function of a node and its net input that also gives the rule all else it asks for."""
        circuit, hidden, pick = self.circuit, self.hidden, argument_picker(model)
        has_ties, has_state, has_draws = "spread" in model.arguments, model.state, model.draws

        threshold = (
            parameters[own_parameters(model).index("threshold")] if model.is_switch else None
        )

        def respond(k: int, v: float) -> float:
            spread, rest = 0.0, parameters
            if has_ties:
                for term in filter(None, circuit.inboxes[k]):
                    spread += abs(term)
            if threshold is not None and self.grants_leeway:
                # The margins dwarf both rounding and the tie band.
                size = abs(threshold) + spread
                circuit.leeway[k] = 0.9 * abs(v - threshold) - 1e-8 * size if size < 1e300 else 0.0
            if has_draws:
                rest = (*self._drawn(k), *rest)
            try:
                result = rule(*pick((v, self.tick, spread, circuit.outputs[k], *hidden[k], *rest)))
            except Exception:  # as in a compiled loop; the engine then asks the model why
                return math.nan
            if not has_state:
                return float(result)
            circuit.restless[k] = self._is_timed[k] or result[1:] != hidden[k]
            hidden[k] = result[1:]
            return float(result[0])

        return respond

    def _drawn(self, k: int) -> list[float]:
        return [draw(self.tick) for draw in self._drawing[k]]

    def _asking(self, k: int) -> Response:
        def respond(v: float) -> float | simpy.Event:
            if not math.isfinite(v):
                return math.nan
            answer = self.circuit.env.event()
            self.circuit.questions.append((Question(self.trial, k, v), answer))
            return answer

        return respond

    def _leaking(self, k: int, respond: Response, leak: float) -> Response:
        outputs = self.circuit.outputs
        return lambda v: rules.with_leak(respond(v), outputs[k], leak)

    def _controlled(self, k: int, respond: Response) -> Response:
        def controlled(v: float) -> float:
            is_free = math.isnan(self.controls.clamp.item(k))
            return self.controlled_output(k, respond(v) if is_free else 0.0)

        return controlled

    def _noisy(self, k: int, respond: Response, noise: float) -> Response:
        gauss, net_inputs = self.draws.of(k, Purpose.NOISE), self.circuit.net_inputs

        def noisy(v: float) -> Any:
            net_inputs[k] = v = rules.with_noise(v, noise, gauss(self.tick))
            return respond(v)

        return noisy
