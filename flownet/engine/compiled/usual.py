"""The functions that need a loop, in forms that need none and serve only their usual arguments.

A rule with a loop in it is not vectorised, and so takes several times as long. These forms give the
same bits or raise an error, upon which the rule itself is applied to that tile.
"""

import math
from collections.abc import Callable
from typing import Any

from flownet.engine.compiled.intrinsics import fused_multiply_add
from flownet.engine.compiled.translate import Translation
from flownet.numerics import functions, variates

_LARGEST_QUOTIENT = 2.0**50  # below this, Python's // is the exact floor too
_COUNTS_TRIED = 16  # which is nearly always enough for a mean of up to 5


def _poisson(mean: float, chance_of_none: float, draw: float) -> float:
    count = variates.small_poisson(mean, chance_of_none, draw, _COUNTS_TRIED)
    if math.isnan(count):
        raise ArithmeticError
    return count


def _floor_divide(a: float, b: float) -> float:
    quotient = a / b
    if not (abs(quotient) < _LARGEST_QUOTIENT) & (abs(b) < math.inf):
        raise ArithmeticError
    whole = functions.floor(quotient)
    # The division may have rounded up to a whole number. The exact rest tells.
    rest = fused_multiply_add(-whole, b, a)
    return whole - 1.0 if math.copysign(1.0, b) * rest < 0.0 else whole


def _remainder(a: float, b: float) -> float:
    """Like Python's, this is the exact remainder, rounded once."""
    return math.copysign(fused_multiply_add(-_floor_divide(a, b), b, a), b)


class UsualTranslation(Translation):
    """A translation with the forms for usual arguments."""

    replaced = Translation.replaced | {
        id(variates.poisson): _poisson,
        id(functions.floor_divide): _floor_divide,
        id(functions.remainder): _remainder,
    }


def has_usual_form(function: Callable[..., Any]) -> bool:
    """Whether a function calls any of those that have such a form."""
    return UsualTranslation(function).digest != Translation(function).digest
