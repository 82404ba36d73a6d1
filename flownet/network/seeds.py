"""Seeds, and the separate streams that building a network draws from."""

import numbers
import secrets

import numpy as np

from flownet.errors import InputError, quoted
from flownet.numerics.random import fingerprints


def checked_seed(seed: object) -> int:
    """The seed as an integer, or a fresh one for None."""
    if seed is None:
        return secrets.randbelow(10**9)
    if not isinstance(seed, numbers.Integral) or isinstance(seed, bool) or int(seed) < 0:
        raise InputError(
            f"the seed must be a whole number of at least 0, not {quoted(seed)}", key="seed"
        )
    return int(seed)


def stream(seed: int, *labels: object) -> np.random.Generator:
    """A generator that depends only on the seed and the labels."""
    key = fingerprints(map(str, labels)).tolist()
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))
