"""The network: its nodes and edges as checked arrays, and the ways to make one."""

from flownet.network.network import Network

__all__ = ["Network"]
