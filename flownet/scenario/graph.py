"""The ``graph`` section: wiring and nodes from files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from flownet.errors import InputError, quoted
from flownet.formats import EdgeList, NodeRow, read_edge_list, read_node_table
from flownet.formats.edge_arrays import read_edge_arrays
from flownet.limits import MOST_DELAY
from flownet.network.builder import NetworkBuilder
from flownet.network.structure import scaled_to_radius
from flownet.scenario import kinds
from flownet.scenario.document import blaming, place_of
from flownet.scenario.kinds import Context
from flownet.scenario.spec import Graph


@dataclass(frozen=True)
class GraphFiles:
    """What the files of a ``graph`` section hold."""

    section: Graph
    edges: EdgeList
    rows: Mapping[str, NodeRow]

    @staticmethod
    def read(section: Graph, context: Context) -> GraphFiles:
        """Read the edge list, and the node table if there is one."""
        weight: str | float | None = section.weight
        delay: str | float | None = section.delay
        if section.weight and context.arithmetic.is_arithmetic(section.weight):
            weight = kinds.number(section.written["weight"], "weight", context)
        if section.delay and context.arithmetic.is_arithmetic(section.delay):
            delay = kinds.whole(section.written["delay"], "delay", context, high=MOST_DELAY)
        with blaming(section.written, "file"):
            if section.file.suffix.lower() == ".npz":
                edges = read_edge_arrays(section.file)
            else:
                edges = read_edge_list(
                    section.file, weight=weight, delay=delay, undirected=section.undirected
                )
        for name, value in ((section.weight, weight), (section.delay, delay)):
            if name and name in edges.columns and name.isidentifier() and name != value:
                raise InputError(
                    f"{quoted(name)} is both a param and a column of {section.file.name}",
                    remedy=f"Rename the param, or write '1 * {name}' to mean it.",
                    place=place_of(name),
                )
        with blaming(section.written, "nodes"):
            rows = read_node_table(section.nodes) if section.nodes else {}
        _refuse_other_case(rows, edges.names)
        return GraphFiles(section, edges, rows)

    @property
    def names(self) -> list[str]:
        """The nodes of the node table, then the others in the order of their first mention."""
        return list(dict.fromkeys([*self.rows, *self.edges.names]))

    def add_edges(self, builder: NetworkBuilder) -> None:
        """Add the edges, scaled, between nodes that are declared by now."""
        section, edges = self.section, self.edges
        nodes = np.array([builder.names.index[name] for name in edges.names], np.int32)
        source, target, weight = nodes[edges.source], nodes[edges.target], edges.weight
        with blaming(section.written):
            if section.scale is not None and section.spectral_radius is not None:
                raise InputError(
                    "'scale' and 'spectral_radius' both set the size of the weights",
                    remedy="Keep one of them.",
                    key="scale",
                )
            if section.scale is not None:
                with np.errstate(over="ignore"):  # the builder refuses such weights
                    weight = weight * section.scale
            if section.spectral_radius is not None:
                weight = scaled_to_radius(source, target, weight, section.spectral_radius)
            builder.add_edges(source, target, weight, edges.delay)

    def place_of_instant_edge(self, source: str, target: str) -> str:
        """The line of an edge with delay 0 between two nodes, if the file has one."""
        names = np.array(self.edges.names, object)
        found = (names[self.edges.source] == source) & (names[self.edges.target] == target)
        lines = self.edges.lines[found & (self.edges.delay == 0)]
        return f"{self.section.file}:{lines[0]}" if lines.size else ""


def _refuse_other_case(rows: Mapping[str, NodeRow], wired: Sequence[str]) -> None:
    """A row for CDC20 would make a lone node, and leave the wired Cdc20 without its values."""
    unlisted = {name.casefold(): name for name in wired if name not in rows}
    known = set(wired)
    for name, row in rows.items():
        if name not in known and (meant := unlisted.get(name.casefold())):
            raise InputError(
                f"{quoted(name)} has no edges, whereas {quoted(meant)} has edges and no row",
                remedy="Spell them alike or, if they are two nodes, give each a row.",
                place=row.place,
            )
