"""Elementary functions and random numbers that give the same bits on every machine."""

from flownet.numerics.elementary import exp, log, sine, tanh

__all__ = ["exp", "log", "sine", "tanh"]
