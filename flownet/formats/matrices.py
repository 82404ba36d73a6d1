"""A matrix of weights, in which 0 is no edge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from flownet.errors import InputError, quoted
from flownet.formats.graph_file import Choices, GraphFile
from flownet.models.parameters import Floats
from flownet.tables import Table, is_number


def is_matrix(table: Table) -> bool:
    """Whether a table without the columns of an edge list looks like a matrix."""
    top, last = table.rows[0], table.rows[-1]
    is_headed = not any(map(is_number, top))
    if not all(is_number(cell) or not cell for cell in last[1:]):
        return False
    if not top[0] or (is_headed and set(top[1:]).intersection(table.column(0)[1:])):
        return True
    return len(table.rows) - is_headed == len(top) and is_number(last[0])


def labelled(table: Table) -> tuple[Floats, Sequence[str] | None, Sequence[str] | None]:
    """A table's numbers, and the names of their rows and columns if it has any."""
    top = table.rows[0]
    has_top = not is_number(top[0]) if top[0] else all(top[1:]) and all(table.column(0)[1:])
    table = table.with_header() if has_top else table
    has_side = has_top and (not top[0] or len(table.rows) != len(top) or not table.has_numbers(0))
    if not table.rows or len(top) == has_side:
        raise InputError("the matrix has no numbers", remedy="Give it rows.", place=table.place())
    columns = top[has_side:] if has_top else None
    rows = table.cells(0) if has_side else columns
    for side, names in (("column", columns), ("row", rows)):
        for name, count in Counter(names or ()).items():
            if count > 1 or not name:
                raise InputError(
                    f"two {side}s are called {quoted(name)}" if name else "a column has no name",
                    remedy="Give each node a name of its own.",
                    place=table.place(None if side == "column" else list(names or ()).index(name)),
                )
    return _filled(table, has_side).numbers(range(has_side, len(top))), rows, columns


def read_matrix_table(table: Table, choices: Choices) -> GraphFile:
    """The graph of a table that `is_matrix`. Rows and columns are matched by their names."""
    numbers, rows, columns = labelled(table)
    if rows is None or columns is None:
        return from_entries(table.path, numbers.shape, *_entries(numbers), choices)
    columns = _spelled_like(rows, columns)
    names = list(dict.fromkeys([*rows, *columns]))
    index = {name: place for place, name in enumerate(names)}
    row, column, weight = _entries(numbers)
    column = np.array([index[name] for name in columns])[column]
    graph = from_entries(table.path, (len(names),) * 2, row, column, weight, choices)
    return replace(graph, names=names, facts={**graph.facts, "format": "a labelled matrix"})


def from_entries(
    path: Path, shape: tuple[int, ...], row: Any, column: Any, weight: Floats, choices: Choices
) -> GraphFile:
    """The graph of a square matrix's entries, whose nodes are called 0, 1, 2 …"""
    choices.allow_only("a matrix", "weight", "delay", "rows", "undirected")
    for key in (key for key in ("weight", "delay") if isinstance(getattr(choices, key), str)):
        raise InputError(f"a matrix has no columns to take the {key} from", key=key)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"the matrix is {' × '.join(map(str, shape)) or 'one number'}, not square",
            remedy="Name its rows and columns, or make it the weight of an entry under 'edges'.",
            place=str(path),
        )
    ahead, back = np.lexsort((column, row)), np.lexsort((row, column))
    is_symmetric = all(
        map(np.array_equal, (row[ahead], weight[ahead]), (column[back], weight[back]))
    )
    is_symmetric = is_symmetric and np.array_equal(column[ahead], row[back])
    is_half = bool(choices.undirected) and not is_symmetric
    if is_half and (row < column).any() and (row > column).any():
        cause = "an undirected matrix must be symmetric, or fill only one half"
        raise InputError(cause, remedy="Remove 'undirected', and give 'rows'.", key="undirected")
    if choices.rows is None and not (is_symmetric or is_half):
        raise needs_rows("file")
    source, target = (row, column) if choices.rows == "sources" else (column, row)
    facts = {
        "format": "a matrix",
        "rows": "either way, since it is symmetric" if is_symmetric else choices.rows or "",
    }
    return GraphFile(
        path,
        list(map(str, range(shape[0]))),
        source,
        target,
        weight if choices.weight is None else np.full(len(weight), choices.weight),
        np.full(len(weight), 1 if choices.delay is None else choices.delay),
        np.full(len(weight), is_half),
        facts,
    )


def needs_rows(key: str = "") -> InputError:
    """The error for a matrix whose orientation is not given."""
    return InputError(
        "a matrix needs 'rows', since textbooks and networkx disagree",
        remedy="Write 'rows: targets' if a row holds the weights into a node, "
        "or 'rows: sources' if it holds those out of one.",
        key=key,
    )


def _entries(numbers: Floats) -> tuple[Any, Any, Floats]:
    row, column = np.nonzero(numbers)
    return row, column, numbers[row, column]


def _filled(table: Table, has_side: bool) -> Table:
    """Where no 0 is written, an empty cell stands for it. Beside zeros, it is a missing value."""
    cells = {cell for row in table.rows for cell in row[has_side:]}
    if "" not in cells or any(cell and not cell.strip("0.,-") for cell in cells):
        return table
    return replace(table, rows=[tuple(cell or "0" for cell in row) for row in table.rows])


def _spelled_like(rows: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A column that no row is called like is the row that differs only in letter case."""
    known, only_rows = set(rows), set(rows) - set(columns)
    spellings = Counter(name.casefold() for name in only_rows.union(set(columns) - known))
    meant = {name.casefold(): name for name in only_rows if spellings[name.casefold()] == 2}
    return [name if name in known else meant.get(name.casefold(), name) for name in columns]
