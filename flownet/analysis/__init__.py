"""Studying a network's dynamics. Each function takes the network first, and gives a typed result."""

from flownet.analysis.damage import Damage, Derrida, damage, derrida
from flownet.analysis.landscape.result import Attractor, Attractors, Screen
from flownet.analysis.landscape.search import attractors, knockouts
from flownet.analysis.lyapunov import Exponents, lyapunov

__all__ = [
    "Attractor",
    "Attractors",
    "Damage",
    "Derrida",
    "Exponents",
    "Screen",
    "attractors",
    "damage",
    "derrida",
    "knockouts",
    "lyapunov",
]
