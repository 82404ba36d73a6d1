"""Which tick's output an edge carries, where neurons take turns."""

from __future__ import annotations

import numpy as np

from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.edges import Ints
from flownet.network.schedule import edge_lags
from flownet.numerics import random


def turn_draws(network: Network, seed: int, trial: int, tick: int, nodes: Ints) -> Floats:
    """Under ``update: random`` the neuron with the lower draw goes first, or else the earlier."""
    key = random.stream_key(seed, random.Purpose.TURN)
    draws: Floats = random.fractions(key, network.fingerprints(nodes), trial, tick)[0]
    return draws


def arrival_ticks(network: Network, seed: int, trial: int, tick: int, edges: Ints | slice) -> Ints:
    """For some edges, the tick whose output each carries at ``tick``."""
    source, delay = network.edges.source[edges], network.edges.delay[edges]
    places = np.arange(*edges.indices(len(network.edges))) if isinstance(edges, slice) else edges
    target = network.edges.starts.searchsorted(places, side="right") - 1
    lags = edge_lags(network.update, network.is_input, source, target, delay).astype(np.int64)
    if network.update == "random":
        nodes, place = np.unique([source, target], return_inverse=True)
        turns = turn_draws(network, seed, trial, tick, nodes)[place]
        is_earlier = (turns[0] < turns[1]) | (turns[0] == turns[1]) & (source < target)
        lags = np.where(is_earlier, lags, delay)
    arrivals: Ints = tick - lags.astype(np.int64)
    return arrivals
