"""How long the parts of a tick take, in units of one plain edge, so that threads share it well."""

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.placement import Placement
from flownet.models import FormulaModel
from flownet.network import Network
from flownet.network.nodes import Population

OF_A_NODE = 8
OF_A_DRAW = 16

_OF_A_MODELLED_EDGE = 4
_OF_AN_EVENT_DRIVEN_EDGE = 2  # which is mostly idle, like the plain edges of spiking neurons
_EFFORT_OF_AN_EDGE = 6  # in the units of a formula's `effort`


def of_draws(network: Network) -> int:
    """The work of one trial's random numbers in a tick."""
    return OF_A_DRAW * sum(len(each.nodes) * each.draw_count for each in network.populations)


def before_slots(placement: Placement) -> NDArray[np.int64]:
    """For each slot and for the end, the work of all earlier slots, with their edges and draws."""
    network = placement.network
    by_node = np.full(network.size + 1, OF_A_NODE, np.int64)  # the last is for empty slots
    for population in network.populations:
        by_node[population.nodes] = _of_a_neuron(population)
    for edge_set in network.edges.sets:
        waits = edge_set.model.program.is_event_driven
        each_edge = _OF_AN_EVENT_DRIVEN_EDGE if waits else _OF_A_MODELLED_EDGE
        by_node[:-1] += (each_edge - 1) * np.diff(edge_set.starts)  # the degrees have the 1
    return np.cumsum(np.r_[0, placement.degrees + by_node[placement.node_at]])


def _of_a_neuron(population: Population) -> int:
    model = population.model
    effort = model.program.effort if isinstance(model, FormulaModel) else 0
    return OF_A_NODE + effort // _EFFORT_OF_AN_EDGE + OF_A_DRAW * population.draw_count
