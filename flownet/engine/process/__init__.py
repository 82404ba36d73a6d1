"""The process engine: each neuron a SimPy process. Read `circuit` first."""

from flownet.engine.process.engine import ProcessEngine

__all__ = ["ProcessEngine"]
