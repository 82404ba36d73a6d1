"""Choosing the reader for a graph file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from flownet.errors import InputError, quoted
from flownet.formats import arrays, edge_list, matrices, node_link
from flownet.formats.gml import read_gml
from flownet.formats.graph_file import Choices, GraphFile
from flownet.tables import Table, is_number, read_table, suffix_of
from flownet.tables.body import Titles

_NAMING_MODELS = (".bnet", ".graphml", ".gexf", ".gml", ".cyjs")
_UNREAD = (
    ".dot",
    ".gv",
    ".net",
    ".sif",
    ".xgmml",
    ".gephi",
    ".cys",
    ".sbml",
    ".mat",
    ".pkl",
    ".gpickle",
)


def is_graph_file(path: Path) -> bool:
    """Whether a file is a graph that may name its nodes' models, and so stand for a scenario."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in _NAMING_MODELS
    try:
        return node_link.holds_graph(node_link.read_json(path))
    except InputError:
        return False  # a scenario may be YAML under that name


def read_graph_file(path: Path, choices: Choices) -> GraphFile:
    """Read a graph in the format of its ending. Any unknown ending is that of a table."""
    suffix = suffix_of(path)
    if suffix in _UNREAD:
        remedy = (
            "Export the graph as GraphML, or as CSV with the columns source, target and weight."
        )
        raise InputError(f"flownet does not read {suffix} files", remedy=remedy, key="file")
    if suffix in arrays.SUFFIXES:
        return arrays.read_arrays(path, choices)
    if suffix == ".bnet":
        from flownet.formats.bnet import read_bnet

        return read_bnet(path, choices)
    if suffix in (".graphml", ".xml", ".gexf"):
        from flownet.formats import markup

        return (markup.read_gexf if suffix == ".gexf" else markup.read_graphml)(path).graph(choices)
    if suffix in (".gml", ".json", ".cyjs"):
        return (read_gml if suffix == ".gml" else node_link.read_node_link)(path).graph(choices)
    return _read_table(path, choices)


def _read_table(path: Path, choices: Choices) -> GraphFile:
    named = (choices.source, choices.target, choices.weight, choices.delay, "weight", "delay")
    titles = [*chain(*edge_list.ENDS), *(name for name in named if isinstance(name, str))]
    if choices.columns:
        table = read_table(path, (), choices.decimal, is_bare=True)
        _refuse_unfit_columns(table, choices.columns, titles)
    else:
        table = read_table(path, () if choices.rows else titles, choices.decimal)
    headed = replace(table, header=choices.columns or table.rows[0], header_line=table.lines[0])
    ends = edge_list.end_columns(headed, choices)
    if ends and (choices.columns or not matrices.has_same_names_on_both_sides(table)):
        choices.allow_only(
            "an edge list",
            "weight",
            "delay",
            "sign",
            "source",
            "target",
            "columns",
            "ignore",
            "undirected",
        )
        graph = edge_list.read_edge_list(
            headed if choices.columns else table.with_header(), ends, choices
        )
        return replace(graph, facts={"format": "an edge list", **graph.facts})
    if choices.rows or matrices.is_matrix(table):
        return matrices.read_matrix_table(table, choices)
    raise InputError(
        f"an edge list needs the columns 'source' and 'target', not {quoted(list(headed.header))}",
        remedy="Choose them with 'source:' and 'target:'. Without a header, write "
        "'columns: [source, target, weight]'. For a matrix, give 'rows:'.",
        place=headed.place(),
    )


def _refuse_unfit_columns(table: Table, columns: Sequence[str], titles: Sequence[str]) -> None:
    first, name = table.rows[0], table.path.name
    if len(columns) != len(first):
        cause = f"the first row of {name} has {len(first)} cells, not {len(columns)}"
        raise InputError(cause, remedy="Name each column.", place=table.place(0))
    is_above_numbers = not any(map(is_number, first)) and len(table.rows) > 1
    is_above_numbers &= all(is_number(cell) for row in table.rows[1:] for cell in row)
    if is_above_numbers or Titles([*titles, *columns]).count_in(first) == len(first):
        raise InputError(
            "this row is a header, and 'columns' is for a table without one",
            remedy="Remove 'columns', and choose with 'source:', 'target:' and 'weight:'.",
            place=table.place(0),
        )
