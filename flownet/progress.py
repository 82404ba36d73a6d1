"""How long work tells its caller how far it has come."""

from collections.abc import Callable

#: A function that is called now and then with the share of the work that is done.
Progress = Callable[[float], object]
#: The same for a run, which gives the tick up to which all is done.
TickProgress = Callable[[int], object]


def no_progress(_: float) -> None:
    """The `Progress` that tells nobody."""


def share_between(progress: Progress, first: float, last: float) -> Progress:
    """The `Progress` of a stage that takes the whole work from one share to another."""
    return lambda share: progress(first + share * (last - first))
