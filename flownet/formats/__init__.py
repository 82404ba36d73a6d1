"""Graph files, read into plain arrays from which a network is built."""

from flownet.formats.edge_list import EdgeList, read_edge_list
from flownet.formats.node_table import NodeRow, read_node_table

__all__ = ["EdgeList", "NodeRow", "read_edge_list", "read_node_table"]
