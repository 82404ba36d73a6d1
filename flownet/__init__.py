"""Simulate networks of neurons tick by tick, on networkx and SimPy."""

import importlib
from types import ModuleType

from flownet.api import load, open_trace, read_graph, resume, run, save
from flownet.errors import FlownetError, InputError, RunError
from flownet.models import neuron_model, neuron_process
from flownet.network import Network
from flownet.scenario import ExpectationError, Scenario
from flownet.simulation import Neuron, Record, Simulation, Snapshot, Trace
from flownet.simulation.difference import Difference, diff
from flownet.simulation.why import Explanation

__all__ = [
    "Difference",
    "ExpectationError",
    "Explanation",
    "FlownetError",
    "InputError",
    "Network",
    "Neuron",
    "Record",
    "RunError",
    "Scenario",
    "Simulation",
    "Snapshot",
    "Trace",
    "diff",
    "load",
    "neuron_model",
    "neuron_process",
    "open_trace",
    "read_graph",
    "resume",
    "run",
    "save",
]


def __getattr__(name: str) -> ModuleType:
    """Import the toolboxes when they are first used, so that a plain run starts quickly."""
    if name in ("analysis", "learning", "logic"):
        return importlib.import_module(f"flownet.{name}")
    raise AttributeError(f"module 'flownet' has no attribute {name!r}")
