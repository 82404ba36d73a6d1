"""A table with one node to a row, and a column for each parameter."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from flownet.errors import InputError, close_match, quoted
from flownet.models import neuron_models
from flownet.tables import Table, read_table

_NAME_COLUMNS = ("name", "id", "node", "neuron")
_LIKENESS = 0.75


@dataclass(frozen=True)
class NodeRow:
    """What one row says of its node: ``model`` and parameters, without its empty cells."""

    values: dict[str, float | str]
    place: str


def read_node_table(path: Path) -> dict[str, NodeRow]:
    """Read each node's row, by name.

    Columns that name no parameter of any model, such as labels and positions, are passed over.

    Raises
    ------
    InputError
        If a name is repeated, a cell is wrong, or a column is nearly named like a parameter.
    """
    table = read_table(path).with_header()
    name_column = table.require(*_NAME_COLUMNS)
    takes_words = {"model": True, "initial": False}
    for model in neuron_models().values():
        for key, parameter in model.parameters.items():
            takes_words[key] = takes_words.get(key, False) or bool(parameter.words)
    columns = {key: at for key in takes_words if (at := table.find(key)) is not None}
    _refuse_near_misses(
        table, {name_column, *columns.values()}, [key for key in takes_words if key not in columns]
    )

    nodes: dict[str, NodeRow] = {}
    for at, (name, cells) in enumerate(zip(table.cells(name_column), table.rows, strict=True)):
        if name in nodes:
            raise InputError(
                f"{quoted(name)} is repeated; it first stands at {nodes[name].place}",
                remedy="Give each node one row.",
                place=table.place(at),
            )
        values = {
            key: cells[column] if takes_words[key] else table.number(at, column)
            for key, column in columns.items()
            if cells[column]
        }
        nodes[name] = NodeRow(values, table.place(at))
    return nodes


def _refuse_near_misses(table: Table, used: set[int], missing: list[str]) -> None:
    for column, title in enumerate(table.header):
        word = title.partition("(")[0].partition("[")[0].strip()  # without a unit
        if column not in used and (meant := close_match(word, missing, _LIKENESS)):
            raise InputError(
                f"the column {quoted(title)} would be ignored",
                remedy=f"Did you mean {quoted(meant)}? If not, give it a less similar name.",
                place=table.place(),
            )
