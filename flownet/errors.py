"""The errors that flownet raises on purpose."""

from __future__ import annotations

import difflib
import itertools
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flownet.simulation.trace import Trace

_MOST_CANDIDATES = 20_000  # keeps a suggestion quick among a million names
_MOST_LISTED = 16


class FlownetError(Exception):
    """A cause, with the place where it arose and a remedy where one is known.

    Only the cause is in ``args``, since SimPy rebuilds an exception from ``args`` when it
    crosses a process.
    """

    def __init__(self, cause: str, *, remedy: str = "", place: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        told = f"{self.place}: {self.cause}" if self.place else self.cause
        return f"{told}\n{self.remedy}" if self.remedy else told


class InputError(FlownetError, ValueError):
    """A network, file or argument that flownet cannot accept.

    ``key`` names the parameter at fault, so that a file's reader can point at its line.
    """

    def __init__(self, cause: str, *, remedy: str = "", place: str = "", key: str = "") -> None:
        super().__init__(cause, remedy=remedy, place=place)
        self.key = key


class UnknownNameError(InputError, KeyError):
    """A name that matches no node or recorded variable."""


class TooLargeError(InputError):
    """Work that would not fit in the memory that is free."""


class RunError(FlownetError, ArithmeticError):
    """A run stopped at ``tick``: a value overflowed, or a user's model failed.

    ``trace`` holds the ticks before it.
    """

    node: str = ""
    tick: int = 0
    trial: int = 0
    trace: Trace | None = None


@contextmanager
def blaming_key(key: str) -> Iterator[None]:
    """Let any `InputError` name this parameter as the one at fault."""
    try:
        yield
    except InputError as error:
        error.key = key
        raise


def quoted(value: object) -> str:
    """Show a user's value in a message: short, and with control characters escaped."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    return short.repr(value.tolist() if getattr(value, "shape", None) == () else value)  # type: ignore[attr-defined]


def close_match(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word most like ``word``, whatever the letter case, if one is close."""
    spelled = {name.lower(): name for name in itertools.islice(known, _MOST_CANDIDATES)}
    close = difflib.get_close_matches(word.lower()[:200], spelled, n=1, cutoff=cutoff)
    return spelled[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown word: the nearest known one, or else a few to choose from.

    >>> did_you_mean("wieght", ["weight", "delay"])
    "Did you mean 'weight'?"
    >>> did_you_mean("size", ["weight", "delay"])
    "Choose from 'weight', 'delay'."
    """
    names = list(itertools.islice(known, _MOST_CANDIDATES))
    if (close := close_match(word, names)) is not None:
        return f"Did you mean {quoted(close)}?"
    listed = ", ".join(quoted(name) for name in names[:_MOST_LISTED])
    return f"Choose from {listed}{' …' if len(names) > _MOST_LISTED else '.'}" if names else ""
