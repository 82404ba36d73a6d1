"""Numbers that a scenario takes from tables: input series and matrices."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from flownet.errors import InputError
from flownet.models.parameters import Floats
from flownet.tables import decimal, read_table


def read_series(path: Path, columns: Sequence[str]) -> Floats:
    """Some columns of a table with a header, as ``[tick, column]``."""
    table = read_table(path).with_header()
    chosen = [table.require(name) for name in columns]
    if not table.rows:
        raise InputError("the series has no rows", remedy="Give it one per tick.", place=str(path))
    table.refuse_gaps()
    return table.numbers(chosen)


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
