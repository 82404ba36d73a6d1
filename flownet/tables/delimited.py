"""Rows of cells from text."""

from __future__ import annotations

import contextlib
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from flownet.errors import InputError
from flownet.files import read_text
from flownet.tables.body import Cells, Rows, Titles, same_everywhere

_LONE = "\x1f"  # separates nothing, for a table of one column
# By preference: a comma may also be a decimal mark, and a space a part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_LINES = 100
# What a row counts for. Any text is one column, and much has spaces, so these prove less.
_EVIDENCE = {_LONE: 0.3, " ": 0.5}
_MEMORY_PER_BYTE = 25  # every cell becomes a Python string


def read_delimited(path: Path, titles: Titles) -> tuple[Rows, str, bool]:
    """A text file's rows, its separator, and whether a cell may hold a comma."""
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
    _add_corner(rows.cells, text, separator)
    return rows, separator, "," in text and (separator != "," or '"' in text)


def _reader(text: str, separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    lines = io.StringIO(text)
    spaced = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(
        spaced if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )


def _add_corner(cells: Cells, text: str, separator: str) -> None:
    """R's write.table starts each row with its name, and gives that column no title."""
    if len(cells) < 2 or any(len(row) != len(cells[0]) + 1 for row in islice(cells, 1, None)):
        return
    names = [row[0] for row in cells[1:]]
    # A comma or a space may stand within a number, unless R's quotes show otherwise.
    is_apart = separator not in ", " or f'\n"1"{separator}' in text
    is_counted = is_apart and names == list(map(str, range(1, len(cells))))
    if is_counted or names == list(cells[0]):
        cells[0] = ("", *cells[0])


def _separator(text: str, titles: Titles) -> str:
    sample = "\n".join(text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
    return max((*_SEPARATORS, _LONE), key=lambda separator: _merit(sample, separator, titles))


def _merit(sample: str, separator: str, titles: Titles) -> tuple[int, float]:
    """How many titles a separator brings out in one row, and then how many rows are as wide."""
    rows: Cells = []
    with contextlib.suppress(csv.Error):
        for row in _reader(sample, separator, strict=False):
            if any(map(str.strip, row)):
                rows.append(tuple(row))
    _add_corner(rows, sample, separator)
    widths = Counter(map(len, rows))
    if not rows or (separator == " " and 2 * widths[1] >= len(rows)):
        return 0, 0
    found, alike, width = max((titles.count_in(row), widths[len(row)], len(row)) for row in rows)
    if width == 1 and separator != _LONE:
        return found, 0
    return found, alike * _EVIDENCE.get(separator, 1)
