"""Poisson counts and gamma numbers from one uniform draw, with the same bits everywhere."""

import math

import numpy as np

from flownet.numerics import functions
from flownet.numerics.elementary import Real, exp_of_array, log_of_normal, square_root
from flownet.numerics.random import Word, fractions, gaussian

_SMALL_MEAN = 30
_UNBRANCHED = 8  # counts that are tried between two looks at whether one has been found
_INVERSES = tuple(1 / count for count in range(1, 65))
_AT_ONCE = 2**14  # so that the generator's many small steps stay in the processor's cache


def poisson(mean: float, chance_of_none: float, draw: float) -> float:
    """The count that a uniform draw stands for. ``chance_of_none`` is exp(−mean)."""
    count = small_poisson(mean, chance_of_none, draw, len(_INVERSES))
    return functions.poisson(mean, draw) if math.isnan(count) else count


def small_poisson(mean: float, chance_of_none: float, draw: float, tried: int) -> float:
    """The same for a small mean and a count of at most ``tried``, a multiple of 8. Otherwise NaN.

    It has few branches, since the processor cannot predict these.
    """
    if 0.0 <= mean < _SMALL_MEAN:
        count, chance = 0, chance_of_none
        rest = draw - chance
        for block in range(tried // _UNBRANCHED):
            for k in range(_UNBRANCHED):
                count += rest > 0.0
                chance *= mean * _INVERSES[block * _UNBRANCHED + k]
                rest -= chance
            if rest <= 0.0:
                return float(count)
    return math.nan


def gamma(shape: float, draw: float) -> float:
    """A gamma number of scale 1, by Marsaglia and Tsang's (2000) method of rejection.

    That takes any number of draws, so the one that is given only names a stream of them.
    """
    name, attempt = int(draw * 2.0**52), 0
    while True:
        value, is_accepted = _gamma_attempt(shape, name, attempt)
        if is_accepted:
            return float(value)
        attempt += 1


def gammas(shape: float, draws: Real) -> Real:
    """The same for an array of draws."""
    names = (np.ravel(draws) * 2.0**52).astype(np.uint64)
    values = np.empty(len(names))
    for first in range(0, len(names), _AT_ONCE):
        waiting, attempt = np.arange(first, min(first + _AT_ONCE, len(names))), 0
        while len(waiting):
            values[waiting], is_accepted = _gamma_attempt(shape, names[waiting], attempt)
            waiting, attempt = waiting[~is_accepted], attempt + 1
    return values.reshape(np.shape(draws))


def _gamma_attempt(shape: float, name: Word, attempt: int) -> tuple[Real, Real]:
    """A candidate, and whether it counts. A shape below 1 is drawn one higher, and scaled down."""
    u, angle = fractions(0, name, 0, attempt)
    test, shrink = fractions(0, name, 1, attempt)
    x = gaussian(u, angle)
    d = shape + 2 / 3 if shape < 1.0 else shape - 1 / 3
    root = 1.0 + x / square_root(9.0 * d)
    cube = abs(root * root * root) + 1e-300
    bound = 0.5 * x * x + d * (1.0 - cube + log_of_normal(cube, 0.0))
    is_accepted = (root > 0.0) & (log_of_normal(test, 0.0) < bound)
    if shape < 1.0:
        return d * cube * exp_of_array(log_of_normal(shrink, 0.0) / shape), is_accepted
    return d * cube, is_accepted
