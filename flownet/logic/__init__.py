"""From Boolean functions to threshold networks, and back."""

from flownet.logic.circuits import Circuit, circuit
from flownet.logic.functions import truth_table
from flownet.logic.separation import Unit, threshold_unit
from flownet.logic.table import TruthTable

__all__ = ["Circuit", "TruthTable", "Unit", "circuit", "threshold_unit", "truth_table"]
