"""Studying a network's dynamics. Each function takes a network or trace, and gives a result."""

from flownet.analysis.capacity import MemoryCapacity, memory_capacity
from flownet.analysis.continuation.result import Bifurcation, Bifurcations, Branch
from flownet.analysis.continuation.search import bifurcations
from flownet.analysis.control.result import Control
from flownet.analysis.control.screen import Screen, knockouts
from flownet.analysis.control.search import control
from flownet.analysis.damage import Damage, Derrida, damage, derrida
from flownet.analysis.energy import Energy, energy
from flownet.analysis.equilibria.result import Continuum, FixedPoint, FixedPoints
from flownet.analysis.equilibria.search import fixed_points
from flownet.analysis.fates.result import Fate, Fates
from flownet.analysis.fates.search import fates
from flownet.analysis.landscape.attractor import Attractor
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.landscape.search import attractors
from flownet.analysis.landscape.traps import TrapSpaces, trap_spaces
from flownet.analysis.likeness import Similarity, similarity
from flownet.analysis.lyapunov import Exponents, lyapunov
from flownet.analysis.markov.result import ClosedClass, Stationary
from flownet.analysis.markov.stationary import stationary
from flownet.analysis.recurrences import Recurrence, recurrence
from flownet.analysis.structure import Structure, structure
from flownet.analysis.transfer.closed_loop import ClosedLoop, linear
from flownet.analysis.transfer.collapse import collapse

__all__ = [
    "Attractor",
    "Attractors",
    "Bifurcation",
    "Bifurcations",
    "Branch",
    "ClosedClass",
    "ClosedLoop",
    "Continuum",
    "Control",
    "Damage",
    "Derrida",
    "Energy",
    "Exponents",
    "Fate",
    "Fates",
    "FixedPoint",
    "FixedPoints",
    "MemoryCapacity",
    "Recurrence",
    "Screen",
    "Similarity",
    "Stationary",
    "Structure",
    "TrapSpaces",
    "attractors",
    "bifurcations",
    "collapse",
    "control",
    "damage",
    "derrida",
    "energy",
    "fates",
    "fixed_points",
    "knockouts",
    "linear",
    "lyapunov",
    "memory_capacity",
    "recurrence",
    "similarity",
    "stationary",
    "structure",
    "trap_spaces",
]
