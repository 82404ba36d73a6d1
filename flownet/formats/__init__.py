"""Graph files, read into plain arrays from which a network is built."""

from flownet.formats.edge_list import EdgeList, read_edge_list
from flownet.formats.node_table import NodeRow, read_node_table
from flownet.formats.patterns import read_patterns

__all__ = ["EdgeList", "NodeRow", "read_edge_list", "read_node_table", "read_patterns"]
