"""Rows of cells from text."""

from __future__ import annotations

import contextlib
import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from flownet.errors import InputError
from flownet.files import read_text
from flownet.tables.body import Rows, Titles, same_everywhere

_LONE = "\x1f"  # separates nothing, for a table of one column
# By preference: a comma may also be a decimal mark, and a space a part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_LINES = 100
_MEMORY_PER_BYTE = 25  # every cell becomes a Python string


def read_delimited(path: Path, titles: Titles) -> tuple[Rows, bool]:
    """A text file's rows, and whether a cell may hold a comma."""
    text = same_everywhere(read_text(path, memory_per_byte=_MEMORY_PER_BYTE))
    separator, rows, line = _separator(text, titles), Rows([], []), 1
    reader = _reader(text, separator)
    try:
        for padded in reader:
            row = tuple(map(str.strip, padded))  # tuples, which the garbage collector soon skips
            if any(row):
                rows.cells.append(row)
                rows.lines.append(line)
            line = reader.line_num + 1  # type: ignore[attr-defined]
    except csv.Error as error:
        raise InputError(
            f"this row cannot be read: {error}",
            remedy="Check its quotation marks.",
            place=f"{path}:{line}",
        ) from None
    return rows, "," in text and (separator != "," or '"' in text)


def _reader(text: str, separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    lines = io.StringIO(text)
    spaced = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(
        spaced if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )


def _separator(text: str, titles: Titles) -> str:
    """The one that brings out most of the titles looked for, and then most rows of one width."""
    sample = "\n".join(text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])

    def merit(separator: str) -> tuple[int, float]:
        rows = []
        with contextlib.suppress(csv.Error):
            for row in _reader(sample, separator, strict=False):
                rows += [row] * any(map(str.strip, row))
        widths = Counter(map(len, rows))
        heads = ((titles.count_in(row), widths[len(row)], len(row)) for row in rows)
        found, alike, width = max(heads, default=(0, 0, 1))
        if separator == _LONE:
            return found, 0.3 * len(rows)
        if separator == " " and 2 * widths[1] >= len(rows):
            return 0, 0
        return found, (width > 1) * alike * (0.5 if separator == " " else 1)

    return max((*_SEPARATORS, _LONE), key=merit)
