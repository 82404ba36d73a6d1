"""Simulate networks of neurons tick by tick, on networkx and SimPy."""

from flownet.api import load, run
from flownet.errors import FlownetError, InputError, RunError
from flownet.models import neuron_model, neuron_process
from flownet.network import Network
from flownet.scenario import ExpectationError, Scenario
from flownet.simulation import Neuron, Record, Simulation, Snapshot, Trace

__all__ = [
    "ExpectationError",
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
    "load",
    "neuron_model",
    "neuron_process",
    "run",
]
