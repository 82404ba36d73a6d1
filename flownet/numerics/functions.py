"""The further functions of formulas, with the same bits on every engine and CPU.

Like `elementary`, they are made of operations whose results IEEE 754 fixes. None of them raises an
exception: as in NumPy, what has no value gives NaN, and what overflows gives infinity.
"""

import math

from flownet.numerics.elementary import (
    ROUNDER,
    exp,
    exp_parts,
    log,
    polynomial,
    power_of_two,
    sine,
    square_root,
)

# π in three parts, of which the first two have 33 bits, so that their multiples are exact.
_PI_HEAD, _PI_MIDDLE, _PI_TAIL = 3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21
_PER_PI = 1 / math.pi
# The series of (atan(z)/z − 1) / z² in z², highest power first.
_ATAN = tuple((-1) ** power / (2 * power + 1) for power in range(22, 0, -1))
_SMALL_MEAN = 30.0


def divide(a: float, b: float) -> float:
    """a / b, which is infinite or NaN where b is 0."""
    return a / b if b != 0.0 else a * math.copysign(math.inf, b)


def remainder(a: float, b: float) -> float:
    """Python's a % b, which has the sign of b."""
    return a % b if b != 0.0 else math.nan


def floor_divide(a: float, b: float) -> float:
    """Python's a // b."""
    return a // b if b != 0.0 else divide(a, b)


def nearest(x: float) -> float:
    """The nearest whole number, or the even one of two."""
    size = abs(x)
    return math.copysign((size + 2.0**52) - 2.0**52, x) if size < 2.0**52 else x


def floor(x: float) -> float:
    """The greatest whole number that is not above x."""
    whole = nearest(x)
    return whole - 1.0 if whole > x else whole


def ceil(x: float) -> float:
    """The least whole number that is not below x."""
    return -floor(-x)


def sign(x: float) -> float:
    """−1, 0 or 1."""
    return math.copysign(1.0, x) if abs(x) > 0.0 else x


def maximum(a: float, b: float) -> float:
    """The greater of two numbers, or NaN if one is."""
    return a if (a > b) | (a != a) else b


def minimum(a: float, b: float) -> float:
    """The lesser of two numbers, or NaN if one is."""
    return a if (a < b) | (a != a) else b


def clip(x: float, low: float, high: float) -> float:
    """x, or the end of the range from low to high that it lies beyond."""
    return minimum(maximum(x, low), high)


def sqrt(x: float) -> float:
    """The square root."""
    root: float = square_root(abs(x))
    return root if x >= 0.0 else math.nan


def logistic(x: float) -> float:
    """The sigmoid 1 / (1 + exp(−x))."""
    return 1.0 / (1.0 + exp(-x))


def _expm1_ratio(x: float) -> tuple[float, float]:
    """A numerator and a denominator of exp(x) − 1, which stay accurate near 0."""
    bounded = -40.0 if x < -40.0 else x
    k, p, q = exp_parts(710.0 if bounded > 710.0 else bounded)
    # This is 2^k · (q + p) / (q − p) − 1, halved above and below, since 2^k may be out of range.
    half = power_of_two(k - 1.0)
    return (half - 0.5) * (q - p) + half * (p + p), 0.5 * (q - p)


def expm1(x: float) -> float:
    """exp(x) − 1, which stays accurate near 0."""
    above, below = _expm1_ratio(x)
    return above / below


def exprel(x: float) -> float:
    """(exp(x) − 1) / x, which is 1 at 0.

    >>> exprel(0.0), round(exprel(1.0), 12)
    (1.0, 1.718281828459)
    """
    above, below = _expm1_ratio(x)
    # Where exp(x) overflows, so does this.
    return 1.0 if abs(x) < 1e-17 else above / (below * (1e-9 if x > 709.8 else x))


def sinh(x: float) -> float:
    """The hyperbolic sine."""
    rise = expm1(abs(x))
    share = rise / (rise + 1.0) if rise < 1e17 else 1.0
    return math.copysign(0.5 * (rise + share), x)


def cosh(x: float) -> float:
    """The hyperbolic cosine."""
    large = exp(abs(x))
    return 0.5 * (large + 1.0 / large)


def _sine_past(x: float, half_turns: float) -> float:
    """sin(x − half_turns · π), for a multiple of ½ that leaves an angle near 0."""
    angle = ((x - half_turns * _PI_HEAD) - half_turns * _PI_MIDDLE) - half_turns * _PI_TAIL
    value: float = sine(angle * (0.5 * _PER_PI))
    return value


def _is_odd(whole: float) -> bool:
    return abs(whole - 2.0 * nearest(0.5 * whole)) == 1.0


def sin(x: float) -> float:
    """The sine of an angle in radians. Beyond a million, it is only as accurate as x itself."""
    half_turns = (x * _PER_PI + ROUNDER) - ROUNDER
    value = _sine_past(x, half_turns)
    return -value if _is_odd(half_turns) else value


def cos(x: float) -> float:
    """The cosine, likewise."""
    half_turns = ((x * _PER_PI - 0.5) + ROUNDER) - ROUNDER
    value = _sine_past(x, half_turns + 0.5)
    return value if _is_odd(half_turns) else -value


def tan(x: float) -> float:
    """The tangent, likewise."""
    return divide(sin(x), cos(x))


def atan2(y: float, x: float) -> float:
    """The angle of the point (x, y), from −π to π."""
    small, large = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
    ratio = small / large if large != 0.0 else 0.0
    is_steep = ratio > 0.41421356237309503  # tan(π/8), beyond which the series is slow
    z = (ratio - 1.0) / (ratio + 1.0) if is_steep else ratio
    angle: float = z + z * (z * z) * polynomial(z * z, _ATAN)
    angle = angle + 0.25 * math.pi if is_steep else angle
    angle = 0.5 * math.pi - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0.0 else angle, y)


def power(base: float, exponent: float) -> float:
    """base ** exponent. A whole exponent up to 1,023 multiplies, so that 2 ** 10 is 1024 exactly.

    >>> power(2.0, 10.0), power(-2.0, -3.0), power(-2.0, 0.5)
    (1024.0, -0.125, nan)
    """
    is_whole = exponent == nearest(exponent)
    if is_whole and abs(exponent) < 1024.0:
        result, bits = 1.0, int(abs(exponent))
        for place in range(10):  # a loop of fixed length is unrolled, and so vectorises
            if bits >> place & 1:
                result *= base
            base *= base
        return result if exponent >= 0.0 else divide(1.0, result)
    if base < 0.0 and not is_whole:
        return math.nan
    size = exp(exponent * log(abs(base)))
    return -size if base < 0.0 and _is_odd(exponent) else size


def poisson(mean: float, draw: float) -> float:
    """The Poisson count that a uniform draw stands for. The mean may be from 0 to 10¹²."""
    if not 0.0 <= mean <= 1e12:
        return math.nan
    # Give each count its share of 0 … 1: upwards from 0 or, for a large mean, outwards from it.
    if mean < _SMALL_MEAN:
        low, chance = 0.0, exp(-mean)
    else:
        low = floor(mean)
        chance = _chance_of_mode(mean, low)
    high, chance_of_low, chance_of_high = low, chance, chance
    draw -= chance
    while draw > 0.0 and chance_of_high > 1e-20:
        if low > 0.0:
            chance_of_low *= low / mean
            low -= 1.0
            draw -= chance_of_low
            if draw <= 0.0:
                return low
        high += 1.0
        chance_of_high *= mean / high
        draw -= chance_of_high
    return high


def _chance_of_mode(mean: float, mode: float) -> float:
    """mean^mode · exp(−mean) / mode!, by Stirling's series, with no terms that nearly cancel."""
    inverse, excess = 1.0 / mode, mean - mode
    square = inverse * inverse
    stirling = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680)))
    # mode · log(mean / mode) = 2 · mode · atanh(s)
    s = excess / (mean + mode)
    z = s * s
    logarithm = 2.0 * mode * s * (1.0 + z * (1 / 3 + z * (1 / 5 + z / 7)))
    return exp(logarithm - excess - stirling) / sqrt(2.0 * math.pi * mode)
