"""The errors that flownet raises on purpose."""

from __future__ import annotations

import difflib
import itertools
import math
import reprlib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_MOST_CANDIDATES = 20_000  # keeps a suggestion quick among a million names
_MOST_LISTED = 16
# Terms that are one letter from a name of flownet's, but mean something else.
_NO_TYPOS = {"decay", "delay", "rest", "sign", "sinc", "sine", "size", "step", "stop"}


class FlownetError(Exception):
    """The base of every error that flownet raises on purpose.

    Parameters
    ----------
    cause
        What is wrong.
    remedy
        What to do about it, if that is known.
    place
        The file and line, or the node, at which it arose, if that is known.

    Examples
    --------
    >>> print(flownet.FlownetError("it is empty", remedy="Fill it.", place="a.csv:2"))
    a.csv:2: it is empty
    Fill it.
    """

    def __init__(self, cause: str, *, remedy: str = "", place: str = "") -> None:
        # Only the cause is in `args`, from which SimPy rebuilds an error that crosses a process.
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        told = f"{self.place}: {self.cause}" if self.place else self.cause
        return f"{told}\n{self.remedy}" if self.remedy else told

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show: the message, without flownet's own frames."""
        return f"{type(self).__name__}: {self}".splitlines()


class InputError(FlownetError, ValueError):
    """A network, file or argument that flownet cannot accept. Nothing has changed.

    Parameters
    ----------
    cause, remedy, place
        As for `FlownetError`.
    key
        The parameter at fault, so that a file's reader can point at its line.
    member
        Where that has a value for each of several nodes or edges, the place of the first wrong one.

    Examples
    --------
    >>> try:
    ...     flownet.Network.from_arrays(1, [], [], model="tnah")
    ... except flownet.InputError as error:
    ...     print(error.remedy)
    Did you mean 'tanh'?
    """

    def __init__(
        self,
        cause: str,
        *,
        remedy: str = "",
        place: str = "",
        key: str = "",
        member: int | None = None,
    ) -> None:
        super().__init__(cause, remedy=remedy, place=place)
        self.key, self.member = key, member


class UnknownNameError(InputError, KeyError):
    """A name that matches no node or recorded variable."""


class TooLargeError(InputError):
    """Work that would not fit in the memory that is free."""


class RunError(FlownetError, ArithmeticError):
    """A run has stopped, since a value overflowed or a user's model failed.

    Attributes
    ----------
    node, tick, trial
        Where it happened.
    trials
        Other trials may have failed in the same tick. These are all that are known to have.
    trace
        The `Trace` of the ticks before.

    Examples
    --------
    >>> try:
    ...     flownet.run("feedback", params={"w": 1e200})
    ... except flownet.RunError as error:
    ...     print(error.node, error.tick, error.trace["y"])
    y 1 [1.e+200]
    """

    node: str = ""
    tick: int = 0
    trial: int = 0
    trials: tuple[int, ...] = ()
    trace: Any = None

    def _render_traceback_(self) -> list[str]:
        """The message, below the traceback of any exception that the user's own code raised."""
        raised = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*"".join(raised).splitlines(), *super()._render_traceback_()]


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


def misspelt(word: str, known: Iterable[str]) -> str | None:
    """The known word of which ``word`` is a slip in typing or an abbreviation, if there is one.

    A word that differs at its start, or in a number, has another meaning and is no slip.

    >>> misspelt("Tnah", ["tanh"]), misspelt("temp", ["temperature"])
    ('tanh', 'temperature')
    >>> misspelt("asynchronous", ["synchronous"]), misspelt("layer3", ["layer2"])
    (None, None)
    """
    typed = word.lower()[:200]
    names = itertools.islice(known, _MOST_CANDIDATES)
    return close_match(typed, [name for name in names if _is_slip(typed, name.lower())], cutoff=0)


def _is_slip(typed: str, name: str) -> bool:
    if typed == name:
        return True
    is_term = typed in _NO_TYPOS or hasattr(math, typed)  # such as atan, sinh and log
    is_same_start = typed[:1] == name[:1] or typed[:2] == name[1::-1]
    if is_term or not is_same_start or _digits(typed) != _digits(name):
        return False
    if len(typed) >= 3 and name.startswith(typed):
        return True
    if min(len(typed), len(name)) >= 7:
        return difflib.SequenceMatcher(None, typed, name).ratio() >= 0.8
    # Between a common start and a common end there must be one letter, or two that are swapped.
    while typed and typed[:1] == name[:1]:
        typed, name = typed[1:], name[1:]
    while typed and typed[-1:] == name[-1:]:
        typed, name = typed[:-1], name[:-1]
    return max(len(typed), len(name)) == 1 or (len(typed) == 2 and typed == name[::-1])


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown word: the known one that it misspells, or a few to choose from.

    >>> did_you_mean("wieght", ["weight", "delay"])
    "Did you mean 'weight'?"
    >>> did_you_mean("size", ["weight", "delay"])
    "Choose from 'weight', 'delay'."
    """
    names = list(itertools.islice(known, _MOST_CANDIDATES))
    if (meant := misspelt(word, names)) is not None:
        return f"Did you mean {quoted(meant)}?"
    listed = ", ".join(quoted(name) for name in names[:_MOST_LISTED])
    return f"Choose from {listed}{' …' if len(names) > _MOST_LISTED else '.'}" if names else ""
