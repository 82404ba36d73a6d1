"""How long the parts of a tick take, in units of one plain edge, so that threads share it well."""

import numpy as np
from numpy.typing import NDArray

from flownet.engine.compiled.placement import Placement
from flownet.models import FormulaModel
from flownet.network import Network
from flownet.network.nodes import Population

OF_A_NODE = 8
OF_A_DRAW = 16

_OF_A_MODELLED_EDGE = 8
_EFFORT_OF_AN_EDGE = 6  # in the units of a formula's `effort`


def of_draws(network: Network) -> int:
    """The work of one trial's random numbers in a tick."""
    return OF_A_DRAW * sum(len(each.nodes) * each.draw_count for each in network.populations)


def before_slots(placement: Placement, *, has_events: bool) -> NDArray[np.int64]:
    """For each slot and for the end, the work of all earlier slots, with their edges and draws.

    Event-driven edges are mostly idle. So they are no reason for more threads, and count as plain
    ones unless ``has_events``.
    """
    network = placement.network
    by_node = np.full(network.size + 1, OF_A_NODE, np.int64)  # the last is for empty slots
    for population in network.populations:
        by_node[population.nodes] = _of_a_neuron(population)
    for edge_set in network.edges.sets:
        if has_events or not edge_set.model.program.is_event_driven:
            by_node[:-1] += (_OF_A_MODELLED_EDGE - 1) * np.diff(edge_set.starts)
    return np.cumsum(np.r_[0, placement.degrees + by_node[placement.node_at]])


def _of_a_neuron(population: Population) -> int:
    model = population.model
    effort = model.program.effort if isinstance(model, FormulaModel) else 0
    return OF_A_NODE + effort // _EFFORT_OF_AN_EDGE + OF_A_DRAW * population.draw_count
