"""How long a tick and its parts take in kernels, in units of one plain edge.

It is a rough guess, by which threads share a tick and long jobs are cut into slices.
"""

import numpy as np
from numpy.typing import NDArray

from flownet.models import FormulaModel
from flownet.network import Network
from flownet.network.edges import EdgeSet
from flownet.network.nodes import Population

OF_A_NODE = 8

_OF_A_DRAW = 16
_OF_A_SINGLE_TURN = 150
_OF_A_MODELLED_EDGE = 4
_OF_AN_EVENT_DRIVEN_EDGE = 2  # which is mostly idle, like the plain edges of spiking neurons
_EFFORT_OF_AN_EDGE = 6  # in the units of a formula's `effort`


def of_a_tick(network: Network) -> int:
    """The work of one trial's tick. Under asynchronous update that is one neuron's turn."""
    work = of_all_nodes(network)
    if network.update != "asynchronous":
        return work
    return _OF_A_SINGLE_TURN + work // network.size + OF_A_NODE * int(network.takes_no_turn.sum())


def of_all_nodes(network: Network) -> int:
    """The work of computing each node once, with its edges and draws."""
    work = len(network.edges)
    work += sum(len(each.nodes) * _of_a_neuron(each) for each in network.populations)
    return work + sum(len(each) * _beyond_a_plain_edge(each) for each in network.edges.sets)


def of_draws(network: Network) -> int:
    """The work of one trial's random numbers in a tick."""
    return _OF_A_DRAW * sum(len(each.nodes) * each.draw_count for each in network.populations)


def by_node(network: Network) -> NDArray[np.int64]:
    """Each node's share of `of_all_nodes`."""
    work = np.diff(network.edges.starts).astype(np.int64)
    for population in network.populations:
        work[population.nodes] += _of_a_neuron(population)
    for edge_set in network.edges.sets:
        work += _beyond_a_plain_edge(edge_set) * np.diff(edge_set.starts)
    return work


def _of_a_neuron(population: Population) -> int:
    model = population.model
    effort = model.program.effort if isinstance(model, FormulaModel) else 0
    return OF_A_NODE + effort // _EFFORT_OF_AN_EDGE + _OF_A_DRAW * population.draw_count


def _beyond_a_plain_edge(edge_set: EdgeSet) -> int:
    waits = edge_set.model.program.is_event_driven
    return (_OF_AN_EVENT_DRIVEN_EDGE if waits else _OF_A_MODELLED_EDGE) - 1
