"""Finding the table among a file's rows: below any title, and within empty columns."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from flownet.errors import InputError
from flownet.tables.numbers import is_number

MOST_TITLE_ROWS = 50


class Rows(NamedTuple):
    """The rows that are not empty, and the line on which each begins."""

    cells: list[tuple[str, ...]]
    lines: list[int]


class Titles:
    """The names of columns that a reader looks for."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name.casefold() for name in names if not is_number(name)}

    def count_in(self, row: Sequence[str]) -> int:
        """How many of them a row has."""
        return len(self._names.intersection(_uncommented(cell).casefold() for cell in row))


def same_everywhere(text: str) -> str:
    """Names that look alike must be one node, however a space or an accent was typed."""
    text = text.replace("\0", "")  # which fixed-width exports pad with
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    return text.replace("\N{ZERO WIDTH SPACE}", "").replace("\N{ZERO WIDTH NO-BREAK SPACE}", "")


def body(rows: Rows, titles: Titles, path: Path) -> Rows:
    """The header, if there is one, and the rows below it."""
    if not rows.cells:
        raise InputError("the table is empty", remedy="Give it rows.", place=str(path))
    start = _start(rows.cells[: 2 * MOST_TITLE_ROWS], titles)
    cells, lines = rows.cells[start:], rows.lines[start:]
    if titles.count_in(cells[0]):
        cells[0] = _without_comment_sign(cells[0], len(cells[-1]))
    width = len(cells[0])
    if set(map(len, cells)) != {width}:
        width = _filled_width(cells[0]) or width
        cells = [row[:width] if not any(row[width:]) else row for row in cells]
    for row, line in zip(cells, lines, strict=True) if set(map(len, cells)) != {width} else ():
        if len(row) != width:
            raise InputError(
                f"this row has {len(row)} cell{'s' * (len(row) != 1)}, "
                f"but line {lines[0]} has {width}",
                remedy="Give every row the same cells. Remove any note, and quote a cell that "
                "holds the separator.",
                place=f"{path}:{line}",
            )
    filled = [at for at in range(width) if any(row[at] for row in cells)]
    if len(filled) < width:
        cells = [row[filled[0] : filled[-1] + 1] for row in cells]
    return Rows(cells, lines)


def _start(rows: Sequence[tuple[str, ...]], titles: Titles) -> int:
    """The row with most of the titles or, if none has any, the first that is no title itself."""
    usual = Counter(map(_filled_width, reversed(rows))).most_common(1)[0][0]
    heads = rows[:MOST_TITLE_ROWS]
    merits = [(titles.count_in(row), _filled_width(row) >= usual) for row in heads]
    best = max(merits)
    # Further down, a title may be a name in the data, as in a matrix's first column.
    if best[0] and not any(map(_holds_data, heads[: merits.index(best)], [usual] * len(heads))):
        return merits.index(best)
    return next((at for at, row in enumerate(heads) if not _is_title(row, usual)), 0)


def _is_title(row: Sequence[str], width: int) -> bool:
    filled = list(filter(None, row))
    if all(map(is_number, filled)):
        return False
    is_comment = filled[0].startswith("#") and _filled_width(row) != width
    return is_comment or (len(filled) <= 2 and _filled_width(row) < width)


def _holds_data(row: Sequence[str], width: int) -> bool:
    return _filled_width(row) == width and sum(map(is_number, row)) > width / 2


def _filled_width(row: Sequence[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _uncommented(cell: str) -> str:
    return cell.strip().removeprefix("#").lstrip()


def _without_comment_sign(header: tuple[str, ...], width: int) -> tuple[str, ...]:
    """NumPy writes "# " before a header."""
    is_apart = header[0] == "#" and len(header) > width
    return header[1:] if is_apart else (header[0].removeprefix("# "), *header[1:])
