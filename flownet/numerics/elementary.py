"""exp, log, tanh and sine from +, −, × and ÷ alone.

IEEE 754 fixes the result of those four, whereas every platform's libm rounds in its own way.
The same source runs as Python and, compiled, as vector code, so branches only select values.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Real = Any  # a float, or an array of floats where a function says that it takes one

ROUNDER = 1.5 * 2.0**52  # (x + ROUNDER) - ROUNDER is the whole number nearest to x
ROOT_OF_HALF = 0.7071067811865476
_LN2 = 0.6931471805599453
_LN2_HEAD = 0.6931471803691238  # 32 bits, so that its multiples are exact
_LN2_TAIL = 1.9082149292705877e-10
_PER_LN2 = 1 / _LN2
_HALF_LN2 = _LN2 / 2
_PER_HALF_LN2 = 2 / _LN2

# The series of 2·atanh(s)/s − 2 in s², highest power first.
_ATANH = tuple(2 / (2 * power + 1) for power in range(10, 0, -1))
# The series of (sin(πu/2)/u − 1) / (1 − u²) in u², highest power first.
_SINE = (
    -2.5589352813162245e-16,
    4.35147611450058e-14,
    -6.02342096996119e-12,
    6.627800900111855e-10,
    -5.625894912966808e-08,
    3.5425842860824173e-06,
    -0.0001568986005012774,
    0.00452485553481741,
    -0.07516777071134964,
    0.5707963267948967,
)

# Three exact operations, which the compiled engine does with a few instructions.
power_of_two: Callable[[float], float] = (2.0).__pow__


def split(x: Real) -> tuple[Real, Real]:
    """The fraction in [√½, √2) and the exponent of a positive normal number, or of an array."""
    fraction, exponent = math.frexp(x) if isinstance(x, float) else np.frexp(x)
    is_small = fraction < ROOT_OF_HALF
    return fraction + fraction * is_small, exponent - is_small


def square_root(x: Real) -> Real:
    """The square root of a number or an array."""
    return math.sqrt(x) if isinstance(x, float) else np.sqrt(x)


def polynomial(z: Real, coefficients: tuple[float, ...]) -> Real:
    """Horner's rule on the odd and the even powers side by side, which halves the waiting."""
    square, odd, even = z * z, coefficients[0], coefficients[1]
    for k in range(2, len(coefficients), 2):
        odd, even = odd * square + coefficients[k], even * square + coefficients[k + 1]
    return odd * z + even


def tanh_ratio(r: float) -> tuple[float, float]:
    """p and q with p/q = tanh(r) for |r| ≤ ln(2)/4: a minimax fit, within 6e-18."""
    z = r * r
    return (
        r + r * z * (0.11109937869096564 + z * 0.0010574194601378852),
        1.0 + z * (0.44443271202429324 + z * 0.015868323470101035),
    )


def tanh(x: float) -> float:
    """The hyperbolic tangent, within 4 units in the last place.

    >>> round(tanh(0.5), 12), tanh(-40.0)
    (0.46211715726, -1.0)
    """
    size = abs(x)
    size = 20.0 if size > 20.0 else size
    k = (size * _PER_HALF_LN2 + ROUNDER) - ROUNDER
    p, q = tanh_ratio(size - k * _HALF_LN2)
    # The addition formula, with tanh(k·ln(2)/2) = (2^k − 1) / (2^k + 1).
    shared = (power_of_two(k - 1.0) - 0.5) * (q + p)
    return math.copysign((shared + p) / (shared + q), x)


def exp_parts(x: float) -> tuple[float, float, float]:
    """A whole k, and p and q with exp(x) = 2^k · (q + p) / (q − p)."""
    k = (x * _PER_LN2 + ROUNDER) - ROUNDER
    p, q = tanh_ratio(0.5 * ((x - k * _LN2_HEAD) - k * _LN2_TAIL))
    return k, p, q


def exp(x: float) -> float:
    """e to the power x, within 2 units in the last place. It overflows to infinity.

    >>> exp(0.0), exp(1000.0), exp(-1000.0)
    (1.0, inf, 0.0)
    """
    x = 710.0 if x > 710.0 else x
    x = -746.0 if x < -746.0 else x
    k, p, q = exp_parts(x)
    half = (0.5 * k + ROUNDER) - ROUNDER  # 2^k itself may be out of range
    return (1.0 + (p + p) / (q - p)) * power_of_two(half) * power_of_two(k - half)


def exp_of_array(x: Real) -> Real:
    """`exp` for an array too. On one number it is slower."""
    x = np.minimum(np.maximum(x, -746.0), 710.0)
    k = (x * _PER_LN2 + ROUNDER) - ROUNDER
    p, q = tanh_ratio(0.5 * ((x - k * _LN2_HEAD) - k * _LN2_TAIL))
    return np.ldexp(1.0 + (p + p) / (q - p), np.int32(k))


def log_of_normal(x: Real, shift: float) -> Real:
    """ln(x · 2^shift) for a positive normal number, or an array of them."""
    fraction, exponent = split(x)
    k, f = exponent + shift, fraction - 1.0
    s = f / (2.0 + f)
    z = s * s
    return k * _LN2_HEAD + (f - (s * (f - z * polynomial(z, _ATANH)) - k * _LN2_TAIL))


def log(x: float) -> float:
    """The natural logarithm, within 2 units in the last place. It is NaN below zero.

    >>> log(1.0), log(0.0)
    (0.0, -inf)
    """
    tiny = x < 1e-300
    y: float = log_of_normal(abs(x) * (2.0**64 if tiny else 1.0), -64.0 if tiny else 0.0)
    y = y if x < math.inf else x
    otherwise = -math.inf if x == 0.0 else math.nan
    return y if x > 0.0 else otherwise


def sine(turns: Real) -> Real:
    """sin(2π·turns) of a number or an array: exact at quarter turns, else within 3 units.

    >>> [sine(quarter / 4) for quarter in range(4)]
    [0.0, 1.0, 0.0, -1.0]
    """
    angle = turns - ((turns + ROUNDER) - ROUNDER)
    half = (2.0 * angle + ROUNDER) - ROUNDER
    u = (4.0 * angle - 2.0 * half) * (1.0 - 2.0 * half * half)
    z = u * u
    return u + u * (1.0 - z) * polynomial(z, _SINE) + 0.0
