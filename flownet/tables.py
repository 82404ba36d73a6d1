"""The one reader of delimited text tables: wiring, input series and patterns."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flownet.errors import InputError, did_you_mean, quoted
from flownet.limits import require_memory

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 20_000
_MEMORY_PER_BYTE = 25  # every cell becomes a Python string
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SAVE_AS_CSV = "Save it as CSV in UTF-8."


def decimal(text: str) -> float | None:
    """The finite number that ``text`` spells, or None.

    >>> decimal("-1.5e3"), decimal("nan"), decimal("1,000")
    (-1500.0, None, None)
    """
    if _DECIMAL.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return None


@dataclass(frozen=True)
class Table:
    """Rows of text, all of one width, that remember their lines in the file.

    ``header`` is empty until `with_header` takes the first row for it.
    """

    path: Path
    rows: list[tuple[str, ...]]
    lines: list[int]
    header: Sequence[str] = ()
    header_line: int = 1

    def with_header(self) -> Table:
        """This table with its first row as the names of its columns."""
        return replace(
            self,
            header=self.rows[0],
            header_line=self.lines[0],
            rows=self.rows[1:],
            lines=self.lines[1:],
        )

    def place(self, row: int | None = None) -> str:
        """The file and line of a row, or of the header."""
        return f"{self.path}:{self.header_line if row is None else self.lines[row]}"

    def find(self, *names: str) -> int | None:
        """The column called by the first of ``names`` that is present, in any letter case."""
        for name in names:
            found = [at for at, title in enumerate(self.header) if title == name] or [
                at for at, title in enumerate(self.header) if title.casefold() == name.casefold()
            ]
            if len(found) > 1:
                raise InputError(
                    f"{len(found)} columns are called {quoted(name)}",
                    remedy="Give each column its own name.",
                    place=self.place(),
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> int:
        """Like `find`, but a missing column is an error."""
        column = self.find(*names)
        if column is None:
            raise InputError(
                f"no column is called {quoted(names[0])}",
                remedy="The first row, with no title above it, names the columns. "
                + did_you_mean(names[0], filter(None, self.header)),
                place=self.place(),
            )
        return column

    def cells(self, column: int) -> list[str]:
        """A column's text, of which no cell may be empty."""
        cells = [row[column] for row in self.rows]
        if "" in cells:
            raise InputError(
                f"the cell in {self._title(column)} is empty",
                remedy="Fill it in, or remove the row.",
                place=self.place(cells.index("")),
            )
        return cells

    def number(self, row: int, column: int) -> float:
        """The finite number in one cell."""
        cell = self.rows[row][column]
        number = decimal(cell)
        if number is None:
            raise InputError(
                f"{quoted(cell)} in {self._title(column)} is not a finite number",
                remedy="Write numbers like -1234.5: a decimal point, no units, no separators.",
                place=self.place(row),
            )
        return number

    def numbers(self, columns: Sequence[int] | None = None) -> NDArray[np.float64]:
        """The numbers in some columns, or in all, as ``[row, column]``."""
        if columns is None:
            columns = range(len(self.header or self.rows[0]))
        numbers = np.empty((len(self.rows), len(columns)))
        for at, column in enumerate(columns):
            cells = self.cells(column)
            are_spelled_right = all(map(_DECIMAL.fullmatch, cells))
            numbers[:, at] = list(map(float, cells)) if are_spelled_right else np.nan
            for row in np.flatnonzero(~np.isfinite(numbers[:, at])).tolist():
                self.number(row, column)  # raises at the cell that is wrong
        return numbers

    def has_numbers(self, column: int) -> bool:
        """Whether any cell of a column is meant as a number."""
        return any(decimal(row[column].replace(",", ".")) is not None for row in self.rows)

    def is_headed_by_any(self, names: Sequence[str]) -> bool:
        """Whether the first row is a header that mentions some of these names."""
        first = self.rows[0]
        mentioned = {cell.casefold() for cell in first} & {name.casefold() for name in names}
        is_text = any(decimal(cell) is None for cell in first)
        return bool(mentioned) and (is_text or len(mentioned) == len(names) > 2)

    def refuse_gaps(self) -> None:
        """In a lone column an empty line may be a missing value, which would shift a series."""
        for gap in np.flatnonzero(np.diff(self.lines) > 1)[: int(len(self.header) == 1)]:
            raise InputError(
                "this line of the series is empty",
                remedy="Give it a value, or remove it.",
                place=f"{self.path}:{self.lines[gap] + 1}",
            )

    def _title(self, column: int) -> str:
        return f"column {quoted(self.header[column]) if self.header else column + 1}"


def read_bytes(path: Path, *, memory_per_byte: float, most: float = math.inf) -> bytes:
    """The content of an ordinary file that is small enough to be read and parsed."""
    try:
        if path.is_dir():
            is_trace = path.suffix.lower() == ".zarr"
            remedy = "'flownet show' and 'flownet resume' take a trace." if is_trace else ""
            raise InputError(f"{path} is a folder, not a file", remedy=remedy)
        if not path.is_file():
            beside = [entry.name for entry in path.parent.glob(f"*{path.suffix}")]
            raise InputError(
                f"there is no file {str(path)!r}", remedy=did_you_mean(path.name, sorted(beside))
            )
        size = path.stat().st_size
        if size > most:
            raise InputError(
                f"{path} has {size:,} bytes, and the limit is {most:,}",
                remedy="Move its wiring and series to CSV files.",
            )
        require_memory(size * memory_per_byte, f"reading {path}", "Use a smaller file.")
        return path.read_bytes()
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {quoted(str(path))}: {reason}") from None


def read_table(path: Path) -> Table:
    """Read a table whose cells are separated by commas, semicolons, tabs or bars.

    Cells stay text, without their padding, and empty rows are passed over.

    Raises
    ------
    InputError
        If the file is missing, empty, not text, or has rows of different widths.
    """
    # Names that look alike must be one node, however a space or an accent was typed.
    text = unicodedata.normalize("NFC", _text(path)).replace("\N{NO-BREAK SPACE}", " ")
    reader = csv.reader(
        io.StringIO(text), delimiter=_separator(text), skipinitialspace=True, strict=True
    )
    rows: list[tuple[str, ...]] = []  # tuples, which the garbage collector soon stops visiting
    lines: list[int] = []
    line = 1
    try:
        for padded in reader:
            row = tuple(map(str.strip, padded))
            if any(row):
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"this row cannot be read: {error}",
            remedy="Check its quotation marks.",
            place=f"{path}:{line}",
        ) from None
    if not rows:
        raise InputError("the table is empty", remedy="Give it rows.", place=str(path))
    table = Table(path, rows, lines)
    _refuse_ragged(table)
    width = len(rows[0])
    while not any(row[width - 1] for row in rows):  # left by separators at the ends of lines
        width -= 1
    return table if width == len(rows[0]) else replace(table, rows=[row[:width] for row in rows])


def _text(path: Path) -> str:
    import chardet

    data = read_bytes(path, memory_per_byte=_MEMORY_PER_BYTE)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        if found["encoding"]:
            return io.TextIOWrapper(io.BytesIO(data), found["encoding"]).read()
    except UnicodeError:
        pass
    raise InputError("this is not a text table", remedy=_SAVE_AS_CSV, place=str(path))


def _separator(text: str) -> str:
    sample = text[:_SAMPLE_CHARACTERS].strip("\n")
    # Only what divides the first row can divide the others: a lone column may hold "0,5".
    candidates = [mark for mark in _SEPARATORS if mark in sample.partition("\n")[0]] or [","]
    if len(candidates) == 1:
        return candidates[0]

    import clevercsv

    dialect = clevercsv.Detector().detect(sample, candidates)
    return str(getattr(dialect, "delimiter", "") or candidates[0])


def _refuse_ragged(table: Table) -> None:
    width = len(table.rows[0])
    for at, row in enumerate(table.rows):
        if len(row) != width:
            raise InputError(
                f"this row has {len(row)} cell{'s' * (len(row) != 1)}, "
                f"but line {table.lines[0]} has {width}",
                remedy="Give every row the same cells. Remove any title or note, write numbers "
                "with a decimal point, and quote a cell that holds the separator.",
                place=table.place(at),
            )
