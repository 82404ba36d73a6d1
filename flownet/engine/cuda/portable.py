"""Making sure that a user's function gives the same bits on the card as on the CPU."""

from __future__ import annotations

import dis
import math
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from flownet.engine.compiled.translate import Translation
from flownet.errors import InputError, quoted
from flownet.models.model import Model, NumbaRule
from flownet.numerics import elementary

_EXACT = ("copysign", "fabs", "floor", "ceil", "isfinite", "isinf", "isnan", "sqrt")
_BUILT_IN = {"abs", "bool", "float", "int", "len", "max", "min", "range"}


class PortableTranslation(Translation):
    """A translation in which exp, log and tanh are flownet's own for any argument."""

    portable = {}  # noqa: RUF012
    shares_helpers = False

    def meaning(self, value: Any) -> Any:
        for name in ("exp", "log", "tanh"):
            if value is getattr(math, name) or value is getattr(np, name):
                return getattr(elementary, name)
        return super().meaning(value)


def refuse_unportable(models: Sequence[Model]) -> None:
    """Refuse a user's model that the card would round otherwise, or whose errors it would miss."""
    for model in models:
        if isinstance(model.rule, NumbaRule):
            for function, used in PortableTranslation(model.rule.function).users_functions():
                for fault in _faults(function, used):
                    raise InputError(
                        f"the cuda engine cannot run the model {quoted(model.name)}: it {fault}",
                        remedy="Write it as formulas or with the functions in flownet.numerics, "
                        "or use the compiled engine.",
                        place=model.origin,
                    )


def _faults(function: FunctionType, used: Sequence[Any]) -> Iterator[str]:
    if vars(function).get("jitted"):
        yield "is compiled with numba.njit"
    for value in used:
        name = getattr(value, "__name__", "")
        is_exact = name in _EXACT and value in (getattr(math, name), getattr(np, name))
        if callable(value) and not is_exact:
            yield f"calls {name}, which the card may round otherwise"
    before = None
    for step in dis.get_instructions(function):
        sign = step.argrepr.rstrip("=") if step.opname == "BINARY_OP" else ""
        is_square = sign == "**" and before and before.argval == 2
        is_built_in = step.opname == "LOAD_GLOBAL" and step.argval not in function.__globals__
        if sign in ("**", "//", "%") and not is_square:
            yield f"uses {sign}, which the card may round otherwise"
        elif is_built_in and step.argval not in _BUILT_IN:
            yield f"uses {step.argval}, which the card does not have"
        elif step.opname in ("RAISE_VARARGS", "BINARY_SUBSCR") or sign == "[]":
            yield "has an index or raises an error, which the card cannot check"
        before = step
