"""Each neuron's output as a function of its net input, with only the parts that it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import simpy

from flownet.engine import rules
from flownet.engine.cell import Draws, bind, with_defaults
from flownet.engine.interface import Question
from flownet.engine.process.circuit import Circuit
from flownet.engine.state import Controls
from flownet.models import Model
from flownet.numerics.random import Purpose

Response = Callable[[float], Any]


class Responses:
    """Makes the responses of one trial's neurons, and holds their hidden state.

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

    def make(
        self, k: int, model: Model, rule: Any, values: dict[str, Any], inbox: list[float]
    ) -> Response:
        """The response of node ``k``, whose parameters are ``values``."""
        noise, leak = values.get("noise", 0.0), values["leak"] if model.has_leak else 1.0
        is_touched = bool(self.controls.touched[k])
        is_timed = bool(model.draws) or model.is_process or "tick" in model.arguments
        self.circuit.restless[k] = is_restless = is_timed or noise > 0.0 or is_touched
        if model.is_process:
            respond = self._asking(k)
        elif model.is_portable and all(name in values for name in model.arguments):
            respond = with_defaults(rule, [values[name] for name in model.arguments])
        else:
            call = bind(model, rule, values, self.draws, k)
            respond = self._supplying(k, model, call, inbox, is_restless)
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

    def _supplying(
        self, k: int, model: Model, call: Callable[..., Any], inbox: list[float], is_restless: bool
    ) -> Response:
        outputs, restless, hidden = self.circuit.outputs, self.circuit.restless, self.hidden
        has_ties, has_state = "spread" in model.arguments, bool(model.state)

        def respond(v: float) -> float:
            spread = 0.0
            if has_ties:
                for term in filter(None, inbox):
                    spread += abs(term)
            try:
                result = call(v, self.tick, spread, outputs[k], hidden[k])
            except Exception:  # as in a compiled loop; the engine then asks the model why
                return math.nan
            if not has_state:
                return float(result)
            restless[k] = is_restless or result[1:] != hidden[k]
            hidden[k] = result[1:]
            return float(result[0])

        return respond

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
