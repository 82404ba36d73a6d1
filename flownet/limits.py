"""Refusing work that cannot fit, before anything is allocated."""

from flownet.errors import TooLargeError

MOST_NODES = 100_000_000
MOST_EDGES = 2**31 - 1
MOST_DELAY = 100_000_000
MOST_TRIALS = 2**31 - 1
MOST_TICKS = 2**53  # ticks stay exact as floats

_ALWAYS_FITS = 64 * 2**20


def require_memory(size: float, what: str, remedy: str) -> None:
    """Raise `TooLargeError` if ``size`` more bytes exceed the memory that is free."""
    if size <= _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise TooLargeError(
            f"{what} would need {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free",
            remedy=remedy,
        )
