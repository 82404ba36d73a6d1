"""A table with one edge to a row."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flownet.errors import InputError, close_match, quoted
from flownet.limits import MOST_DELAY
from flownet.tables import Table, read_table

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("pre", "post"),
    ("presynaptic", "postsynaptic"),
    ("src", "dst"),
    ("sender", "receiver"),
    ("regulator", "target"),
    ("node1", "node2"),
)
_OTHER_FORMATS = {".bnet", ".gexf", ".gml", ".graphml", ".json", ".npy", ".npz", ".xls", ".xlsx"}


@dataclass(frozen=True)
class EdgeList:
    """Directed edges between named nodes.

    Attributes
    ----------
    names
        The nodes, in the order of their first mention.
    source, target
        Each edge's ends, as positions in ``names``.
    weight, delay
        One per edge.
    lines
        The line of the file that gave each edge.
    columns
        The names of all the file's columns.
    """

    names: list[str]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    delay: NDArray[np.int64]
    lines: NDArray[np.int64]
    columns: Sequence[str]


def read_edge_list(
    path: Path,
    *,
    weight: str | float | None = None,
    delay: str | float | None = None,
    undirected: bool | None = None,
) -> EdgeList:
    """Read an edge list in CSV.

    Parameters
    ----------
    path
        A table whose first row names its columns: ``source`` and ``target``, or a synonym.
    weight, delay
        A column's name, or one number for all edges. By default the column of that name, or 1.
    undirected
        Whether every edge runs both ways. By default those do that say ``Undirected`` in a
        ``Type`` column, as Gephi writes them.

    Raises
    ------
    InputError
        If a cell is wrong, or the table has numbers that may or may not be its weights.
    """
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"flownet does not read {path.suffix} files",
            remedy="Save the graph as CSV, with the columns source, target and weight.",
            key="file",
        )
    table = read_table(path).with_header()
    ends = _end_columns(table)
    delay_column = table.require(delay) if isinstance(delay, str) else table.find("delay")
    if weight is None and table.find("weight") is None:
        _refuse_other_numbers(table, "weight", {*ends, delay_column, table.find("id")})
    if delay is None and delay_column is None:
        unlike = {at for at, title in enumerate(table.header) if not _resembles_delay(title)}
        _refuse_other_numbers(table, "delay", unlike)

    index: dict[str, int] = {}
    pairs = zip(table.cells(ends[0]), table.cells(ends[1]), strict=True)
    mentions = [index.setdefault(name, len(index)) for pair in pairs for name in pair]
    source, target = np.array(mentions, np.int32).reshape(-1, 2).T

    mirrored = np.flatnonzero(_undirected_rows(table, undirected) & (source != target))
    rows = np.concatenate([np.arange(len(source)), mirrored])
    return EdgeList(
        names=list(index),
        source=np.concatenate([source, target[mirrored]]),
        target=np.concatenate([target, source[mirrored]]),
        weight=_edge_numbers(table, "weight", weight)[rows],
        delay=_whole_delays(table, _edge_numbers(table, "delay", delay))[rows],
        lines=np.array(table.lines, np.int64)[rows],
        columns=table.header,
    )


def _end_columns(table: Table) -> tuple[int, int]:
    for source_title, target_title in _ENDS:
        source, target = table.find(source_title), table.find(target_title)
        if source is not None and target is not None:
            return source, target
    raise InputError(
        f"an edge list needs the columns 'source' and 'target', not {quoted(list(table.header))}",
        remedy="Name the columns in the first row, with no title above it. "
        "'from' and 'to', or 'pre' and 'post', also do.",
        place=table.place(),
    )


def _resembles_delay(title: str) -> bool:
    return title.casefold().startswith("delay") or bool(close_match(title, ["delay"], 0.75))


def _refuse_other_numbers(table: Table, key: str, explained: Container[int | None]) -> None:
    titles = [
        title
        for column, title in enumerate(table.header)
        if column not in explained and table.has_numbers(column)
    ]
    if titles:
        raise InputError(
            f"{table.path.name} has no column {key!r}, but has numbers under "
            + ", ".join(map(quoted, titles)),
            remedy=f"Choose with '{key}: {titles[-1]}', or write '{key}: 1' to ignore them.",
            key="file",
        )


def _edge_numbers(table: Table, key: str, given: str | float | None) -> NDArray[np.float64]:
    if given is not None and not isinstance(given, str):
        return np.full(len(table.rows), given, np.float64)
    column = table.find(key) if given is None else table.require(given)
    return np.ones(len(table.rows)) if column is None else table.numbers([column])[:, 0]


def _whole_delays(table: Table, delays: NDArray[np.float64]) -> NDArray[np.int64]:
    wrong = np.flatnonzero((delays != np.floor(delays)) | (delays < 0) | (delays > MOST_DELAY))
    if wrong.size:
        raise InputError(
            f"a delay is a whole number from 0 to {MOST_DELAY:,}, not {delays[wrong[0]]:g}",
            remedy="Count delays in ticks.",
            place=table.place(wrong[0]),
        )
    return delays.astype(np.int64)


def _undirected_rows(table: Table, undirected: bool | None) -> NDArray[np.bool_]:
    if undirected is None and (kind := table.find("type")) is not None:
        return np.array([row[kind].casefold() == "undirected" for row in table.rows], bool)
    return np.full(len(table.rows), bool(undirected))
