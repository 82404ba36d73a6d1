"""Numbers that a scenario takes from tables: input series, patterns and matrices."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flownet.errors import InputError
from flownet.models.parameters import Floats
from flownet.tables import decimal, read_table


def read_series(path: Path, columns: Sequence[str]) -> Floats:
    """Some columns of a table with a header, as ``[tick, column]``."""
    table = read_table(path).with_header()
    chosen = [table.require(name) for name in columns]
    if not table.rows:
        raise InputError("the series has no rows", remedy="Give it one per tick.", place=str(path))
    if len(table.header) == 1:
        # Here an empty line may be a missing value, and passing over it would shift time.
        for gap in np.flatnonzero(np.diff(table.lines) > 1)[:1]:
            raise InputError(
                "this line of the series is empty",
                remedy="Give it a value, or remove it.",
                place=f"{path}:{table.lines[gap] + 1}",
            )
    return table.numbers(chosen)


def read_patterns(path: Path, names: Sequence[str]) -> Floats:
    """Rows with a value for each of ``names``, as ``[row, node]``.

    Columns are matched by name if the header names any of these nodes, and otherwise by order.
    """
    table = read_table(path)
    first = table.rows[0]
    is_text = any(decimal(cell) is None for cell in first)
    mentioned = {cell.casefold() for cell in first} & {name.casefold() for name in names}
    if mentioned and (is_text or len(mentioned) == len(names) > 2):
        table = table.with_header()
        return table.numbers([table.require(name) for name in names])
    if len(first) > 2 and first == tuple(map(str, range(len(first)))):
        raise InputError(
            "this row may be a pattern, or may number the columns",
            remedy="Start the file with a row of the nodes' names.",
            place=table.place(0),
        )
    if all(decimal(cell) is None for cell in first):
        table = table.with_header()
    if len(first) != len(names):
        raise InputError(
            f"the patterns have {len(first):,} columns for {len(names):,} nodes",
            remedy="Give each node one column, or name the columns like the nodes.",
            place=str(path),
        )
    return table.numbers()


def read_matrix(path: Path) -> Floats:
    """A table of numbers alone."""
    table = read_table(path)
    if all(decimal(cell) is None for cell in table.rows[0]):
        raise InputError(
            "a matrix holds numbers alone, and this row has none",
            remedy="Remove its title and labels, and order it like 'from' and 'to'.",
            place=table.place(0),
        )
    return table.numbers()
