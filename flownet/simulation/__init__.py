"""Running a network: the clock, interventions, and the trace that comes out."""

from flownet.simulation.generators import Neuron
from flownet.simulation.simulation import Simulation, Snapshot
from flownet.simulation.trace import Trace
from flownet.store import Record

__all__ = ["Neuron", "Record", "Simulation", "Snapshot", "Trace"]
