"""An edge's formulas as the steps of one tick: its term, and then its update."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from flownet.formulas.code import Value, constant_name
from flownet.formulas.edge import POST, PRE, WEIGHT, EdgeFormulas
from flownet.formulas.expressions import FormulaError, Position, written
from flownet.formulas.jacobian import FormulaJacobian, Jacobian
from flownet.formulas.program import Equation, Listing, Program
from flownet.formulas.statements import Assignment, Derivatives, Statement
from flownet.formulas.translation import Scope, Translator

ON_PRE, ON_POST = "on_pre", "on_post"


def assigned_at(variable: str) -> str:
    """The name under which the tick is kept at which a fading variable was last assigned."""
    return f"{variable}.assigned"


def faded_now(variable: str) -> str:
    """The name of what a fading variable reads as in the present tick."""
    return f"{variable}.now"


class EdgeRule(NamedTuple):
    """A function of ``arguments``, of which it ``reads`` some.

    It gives the term, or a tuple with the new values of the variables in ``results``.
    """

    function: FunctionType
    arguments: tuple[str, ...]
    reads: tuple[str, ...]
    results: tuple[str, ...]


class EdgeProgram(Program):
    """All that follows from an edge's formulas.

    Attributes
    ----------
    state
        Its state variables, with the weight first if that changes.
    variables
        All that is kept of an edge: `state`, and `assigned_at` of each variable that fades.
    posts, draws
        The names ``post`` and ``post.v`` that it reads, and the streams of its random numbers.
    sends, update
        The whole rule. Both take ``pre``, ``tick``, `posts`, `variables`, `draws` and constants.
    events
        For an event-driven model, the same piece by piece: ``sends`` for an edge on which
        something arrives, ``on_pre`` and ``on_post``. They take `faded_now` of what fades.
    sources
        For each of these events, the arguments on which each of its results depends.
    rates
        For each fading variable, the constant r in value × exp(r × ticks since it was assigned).
    fading_params
        The params on which those depend.
    has_derivatives
        Whether it has d/dt lines, and so cannot do without ``dt``.
    reads_post
        Whether it reads its target's output.
    sends_plainly
        Whether it sends ``weight * pre``, as an edge without a model does.
    """

    def __init__(self, formulas: EdgeFormulas) -> None:
        self._formulas, self.state = formulas, formulas.state
        self.variables = [*self.state, *map(assigned_at, formulas.fades)]
        self.posts = [POST, *(f"{POST}.{name}" for name in formulas.post_variables)]
        self.is_event_driven = formulas.is_event_driven
        self.has_derivatives = any(isinstance(each, Derivatives) for each in formulas.equations)
        params = [*formulas.params, "dt", *([] if WEIGHT in self.state else [WEIGHT])]
        super().__init__(params, [PRE, "tick", *self.posts, *self.variables])
        translator = Translator(self._code, formulas.definitions, self.state)
        scope = self._start_of_tick(translator)

        apply, arrives = self._code.apply, self._is_not_zero(scope[PRE])
        arriving_term = translator.line("sends", formulas.sends, scope)
        term = apply("if", arrives, arriving_term, 0.0) if self.is_event_driven else arriving_term
        self._term, kept = term, self._update(translator, dict(scope))
        self._new_state = {name: kept[name] for name in self.state}
        self._lines, self.methods = list(translator.lines), translator.methods
        handled = {}
        if self.is_event_driven:
            handled[ON_PRE] = self._handle(translator, formulas.on_pre, dict(scope))
            handled[ON_POST] = self._handle(translator, formulas.on_post, dict(scope))
        self.draws = list(translator.draws)
        self._given |= translator.draws
        known: Scope = {name: self._given[name] for name in (*formulas.params, "dt", WEIGHT)}
        self._starts = self._state_starts(translator, formulas.starts, known)

        results = [term, *kept.values(), *self._rates.values()]
        self._take_constants([*results, *(v for each in handled.values() for v in each.values())])
        self.rates = {name: constant_name(rate) for name, rate in self._rates.items()}
        self.fading_params = self.read_by(self._rates.values())
        self.needs_dt = "dt" in self.read_by([*results, *self._starts.values()])
        self.reads_post = POST in self.read_by(results)
        self.effort = self._code.effort(self._code.sources(results))
        everything = self._arguments()
        self.sends = self._rule(everything, [term])
        self.update = self._rule(everything, [*kept.values()], (*kept,))
        self.events: dict[str, EdgeRule] = {}
        self.sources: dict[str, dict[str, tuple[str, ...]]] = {}
        if self.is_event_driven:
            self._split_into_events(scope, arriving_term, handled)
        weight, pre = scope[WEIGHT], scope[PRE]
        self.sends_plainly = arriving_term in (apply("*", weight, pre), apply("*", pre, weight))
        if self.is_event_driven:
            self._refuse_lasting_current()

    def current(self, variable: str, known: Mapping[str, Any]) -> Any:
        """What a state variable reads as, from the parameters, the `variables` and the tick."""
        return self._evaluate([self._current[variable]], known)[0]

    def terms(self, known: Mapping[str, Any]) -> Any:
        """What edges send, from a number or array for each parameter and argument of `sends`."""
        return self._evaluate([self._term], known)[0]

    def jacobians(
        self, parameters: Sequence[str] = (), surrogate: float | None = None
    ) -> tuple[Jacobian, Jacobian]:
        """The derivatives of the ``term`` that it sends, and those of its `state` after the update.

        Both are by ``pre``, the `posts`, the state as it is kept, and some ``parameters``, among
        which a weight that never changes may be.
        """
        by = list(dict.fromkeys([PRE, *self.posts, *self.state, *parameters]))
        sends = FormulaJacobian(self._code, self._given, {"term": self._term}, by, surrogate)
        return sends, FormulaJacobian(self._code, self._given, self._new_state, by, surrogate)

    def working(self, known: Mapping[str, float]) -> list[Equation]:
        """The line ``sends`` with the numbers that it is given in a tick."""
        return self._shown(self._lines[:1], known)

    def equations(self, known: Mapping[str, float]) -> list[Equation]:
        """The lines of the update that count in a tick, from the parameters and its arguments."""
        return self._shown(self._lines[1:], known)

    def listing(self) -> Listing:
        """The line ``sends``, for a program that knows the tick, ``pre`` and the `posts`."""
        results = {"term": self._term, WEIGHT: self._current.get(WEIGHT, self._given[WEIGHT])}
        return self._listing(self._lines[:1], results, (PRE, "tick", *self.posts))

    def _refuse_lasting_current(self) -> None:
        """Refuse a term that is meant to outlast a spike, as ``sends: g`` with a fading g is.

        Its mark is that it does not read ``pre``, and is 0 once what on_pre raises has faded.
        """
        formulas = self._formulas
        read = formulas.reads(formulas.sends)
        raised = {target.name for statement in formulas.on_pre for target in statement.targets}
        lasting = [name for name in formulas.fades if name in read & raised and name != WEIGHT]
        if PRE in read or not lasting:
            return
        # Unlike values, so that no difference such as reversal - post.v is 0 by chance.
        known = {name: 1 / math.sqrt(2 + at) for at, name in enumerate(self._given)}
        if self.terms(known) != 0 and self.terms(known | dict.fromkeys(lasting, 0.0)) == 0:
            name = lasting[0]
            cause = f"without equations, the edge would send only on a spike, not as {name} fades"
            decay = f"d{name}/dt = -{name} / ({written(formulas.fades[name])})"
            remedy = (
                f"To send in every tick, write '{decay}' under equations in place of fade, and "
                "give the network a dt. To send only on a spike, multiply by pre."
            )
            raise FormulaError(cause, Position("sends"), remedy)

    def _start_of_tick(self, translator: Translator) -> Scope:
        """What each name stands for before the update, with the variables faded."""
        formulas, apply, given = self._formulas, self._code.apply, self._given
        scope: Scope = {name: value for name, value in given.items() if name not in self.variables}
        scope["tick"] = apply("float", given["tick"])
        scope["t"] = apply("*", scope["tick"], scope["dt"])
        scope |= {name: given[name] for name in self.state}
        self._rates: dict[str, str] = {}
        for name, expression in formulas.fades.items():
            constant = translator.value(expression, scope)
            if not self._code.is_constant(constant):
                cause = f"the time constant of {name} can depend only on params"
                remedy = f"For one that varies, write 'd{name}/dt = …' under equations."
                raise FormulaError(cause, Position(f"fade.{name}"), remedy)
            self._rates[name] = str(apply("/", apply("negative", scope["dt"]), constant))
        for name, rate in self._rates.items():
            age = apply("-", scope["tick"], given[assigned_at(name)])
            scope[name] = apply("*", given[name], apply("exp", apply("*", age, rate)))
        self._current = {name: scope[name] for name in self.state}
        return scope

    def _update(self, translator: Translator, scope: Scope) -> dict[str, Value]:
        """Each of `variables` after the equations, on_pre and on_post."""
        formulas, apply = self._formulas, self._code.apply
        kept: dict[str, Value] = {name: self._given[name] for name in self.variables}
        phases = [
            (formulas.equations, 1.0),
            (formulas.on_pre, self._is_not_zero(scope[PRE])),
            (formulas.on_post, self._is_not_zero(scope[POST])),
        ]
        for statements, happens in phases:
            # What the equations name lasts for the tick, and what an event names for that event.
            after = scope if happens == 1.0 else dict(scope)
            for name, value in self._handle(translator, statements, after, happens).items():
                kept[name] = apply("if", happens, value, kept[name])
                if name in self.state:
                    scope[name] = apply("if", happens, value, scope[name])
        return kept

    def _handle(
        self,
        translator: Translator,
        statements: Sequence[Statement],
        scope: Scope,
        happens: Value = 1.0,
    ) -> dict[str, Value]:
        """The `variables` that some lines change, with their values if the lines take place."""
        first_line = len(translator.lines)
        for statement in statements:
            if isinstance(statement, Derivatives):
                translator.integrate(statement, scope, self._formulas.method, (), 0.0)
            else:
                translator.assign(Assignment(*statement), scope, [1.0 for _ in statement.targets])
        lines = translator.lines[first_line:]
        translator.lines[first_line:] = [line._replace(condition=happens) for line in lines]
        assigned = {target.name for statement in statements for target in statement.targets}
        changed: dict[str, Value] = {}
        for name in (name for name in self.state if name in assigned):
            changed[name] = self._code.apply("+", scope[name], 0.0)  # no negative zero
            if name in self._rates:
                changed[assigned_at(name)] = scope["tick"]
        return changed

    def _split_into_events(
        self, scope: Scope, term: Value, handled: Mapping[str, dict[str, Value]]
    ) -> None:
        arguments = self._arguments() | {faded_now(name): str(scope[name]) for name in self._rates}
        self.events["sends"] = self._rule(arguments, [term])
        for event, changed in handled.items():
            if changed:
                self.events[event] = self._rule(arguments, [*changed.values()], (*changed,))
                self.sources[event] = {
                    name: self._read_among(self._arguments(), [value])
                    for name, value in changed.items()
                }

    def _arguments(self) -> dict[str, str]:
        names = [PRE, "tick", *self.posts, *self.variables, *self.draws]
        constants = {constant_name(value): value for value in self.constants}
        return {name: self._given[name] for name in names} | constants

    def _read_among(self, arguments: Mapping[str, str], values: Sequence[Value]) -> tuple[str, ...]:
        sources = self._code.sources(values, past_constants=False, known=[*arguments.values()])
        return tuple(name for name, argument in arguments.items() if argument in sources)

    def _rule(
        self, arguments: Mapping[str, str], values: Sequence[Value], results: tuple[str, ...] = ()
    ) -> EdgeRule:
        function = self._code.function([*arguments.values()], values, as_tuple=bool(results))
        return EdgeRule(function, (*arguments,), self._read_among(arguments, values), results)

    def _is_not_zero(self, value: Value) -> Value:
        return self._code.apply("!=", value, 0.0)
