"""GML. networkx's parser refuses repeated edges, and takes igraph's ``1e-05`` for 1."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flownet.errors import InputError, quoted
from flownet.files import read_text
from flownet.formats.elements import MOST_DEPTH, Attributes, Edge, Elements, Node, drawn_at

_TOKEN = re.compile(r'\n|#.*|"[^"]*"|[\[\]"]|[^\s\[\]"]+')
_MEMORY_PER_BYTE = 25


class _Block(NamedTuple):
    """A list in brackets: its plain values, and the lists within it."""

    key: str
    line: int
    values: Attributes
    blocks: list[_Block]

    def within(self, key: str) -> Iterator[_Block]:
        return (block for block in self.blocks if block.key.lower() == key.lower())


def read_gml(path: Path) -> Elements:
    """Edges are undirected unless the graph says ``directed 1``."""
    graphs = list(_parse(path).within("graph"))
    if len(graphs) != 1:
        cause = f"the file holds {len(graphs)} graphs"
        raise InputError(cause, remedy="GML has one 'graph [ … ]'.", place=str(path))
    found = Elements(path, "GML", attributes=graphs[0].values)
    is_undirected = found.attributes.get("directed", "0").lower() in ("0", "false")
    for node in graphs[0].within("node"):
        for drawn in (block.values for block in node.within("graphics")):
            node.values.update(drawn_at(drawn.get("x"), drawn.get("y"), is_y_down=True))
        found.nodes.append(Node(node.values.pop("id", ""), node.values, node.line))
    for edge in graphs[0].within("edge"):
        source, target = edge.values.pop("source", ""), edge.values.pop("target", "")
        found.edges.append(Edge(source, target, is_undirected, edge.values, edge.line))
    return found


def _parse(path: Path) -> _Block:
    opened, key, line = [_Block("", 1, {}, [])], "", 1
    for token in _TOKEN.findall(read_text(path, memory_per_byte=_MEMORY_PER_BYTE)):
        if token == "\n":
            line += 1
        elif token[0] == "#":
            continue
        elif token == "]" and not key and len(opened) > 1:
            opened.pop()
        elif not key and (token[0].isalpha() or token[0] == "_"):
            key = token
        elif key and token == "[" and len(opened) <= MOST_DEPTH:
            opened[-1].blocks.append(block := _Block(key, line, {}, []))
            opened.append(block)
            key = ""
        elif key and token not in ("[", "]", '"'):
            value = html.unescape(token[1:-1]) if token[0] == '"' else token
            values = opened[-1].values
            # A key that is repeated makes a list, as networkx writes one.
            values[key] = f"[{values[key].strip('[]')}, {value}]" if key in values else value
            key, line = "", line + token.count("\n")
        else:
            is_deep = len(opened) > MOST_DEPTH
            raise InputError(
                f"lists are nested over {MOST_DEPTH} deep"
                if is_deep
                else f"{quoted(token)} cannot stand here",
                remedy='GML has pairs of a key and a number, a "text" or a [ list ].',
                place=f"{path}:{line}",
            )
    if key or len(opened) > 1:
        place = f"{path}:{line if key else opened[-1].line}"
        raise InputError(
            "the file ends before this is complete", remedy="Export it again.", place=place
        )
    return opened[0]
