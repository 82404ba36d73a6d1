"""The attractors of a graph in which a state has several successors: the sets that none leaves.

A graph is an array of ``successors``, as ``[state, choice]``.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from flownet.analysis.finite import StateSpace
from flownet.analysis.landscape.attractor import Attractor, in_order
from flownet.analysis.landscape.result import Attractors
from flownet.limits import require_memory
from flownet.network.edges import Ints
from flownet.progress import Progress

if TYPE_CHECKING:
    import networkx as nx

#: In the place of an attractor, for a state that lies in none or that can reach several.
NONE = -1


def closed_sets(
    space: StateSpace,
    states_at: Callable[[Ints], Ints],
    successors: Ints,
    transitions: Callable[[list[int | None]], nx.DiGraph],
    progress: Progress,
) -> Attractors:
    """The attractors. A basin has the states that reach no other.

    ``states_at`` gives the states at some places, and ``transitions`` their graph, given the
    attractor that each is sure to end in.
    """
    count, names = space.count, space.network.names
    attractor_of = terminal_components(successors)
    progress(0.7)
    owner = owners(successors, attractor_of, progress)
    members = np.flatnonzero(attractor_of >= 0)
    members = members[np.argsort(attractor_of[members], kind="stable")]
    sizes, basins = np.bincount(attractor_of[members]), np.bincount(owner[owner != NONE])
    require_memory(
        24.0 * len(members) * len(names), "the attractors' states", "Clamp some neurons."
    )
    found = []
    for states, basin in zip(
        np.split(space.outputs(states_at(members)), np.cumsum(sizes)[:-1]),
        basins.tolist(),
        strict=True,
    ):
        period, states = 1 if len(states) == 1 else None, states[np.lexsort(states.T[::-1])]
        found.append(Attractor(period, states, basin, basin / count, names=names))
    order = in_order(found)
    return Attractors(
        [found[k] for k in order],
        names,
        "exhaustive",
        complete=True,
        state_count=count,
        transitions=partial(_with_owners, transitions, owner, np.argsort(order)),
    )


def _with_owners(
    transitions: Callable[[list[int | None]], nx.DiGraph], owner: Ints, places: Ints
) -> nx.DiGraph:
    return transitions([None if k == NONE else places.item(k) for k in owner.tolist()])


def terminal_components(successors: Ints) -> Ints:
    """For each state, the number of the set that it lies in and nothing leaves, or `NONE`."""
    from scipy import sparse
    from scipy.sparse import csgraph

    count, choices = successors.shape
    entries = np.ones(successors.size, bool), successors.flatten(), choices * np.arange(count + 1)
    graph = sparse.csr_array(entries, (count, count))
    graph.sum_duplicates()  # the search for components would not end with them
    _, component = csgraph.connected_components(graph, connection="strong")
    is_left = np.zeros(component.max() + 1, bool)
    is_left[component[(component[successors] != component[:, None]).any(axis=1)]] = True
    terminal = np.flatnonzero(~is_left)
    return np.where(is_left[component], NONE, terminal.searchsorted(component))


def owners(successors: Ints, attractor_of: Ints, progress: Progress) -> Ints:
    """The one attractor that each state can reach: the lowest and the highest must be the same."""
    bounds: list[Ints] = []
    for pick, unknown in ((np.minimum, len(successors)), (np.maximum, -1)):
        reached = np.where(attractor_of == NONE, unknown, attractor_of).astype(np.int32)
        before = None
        while before is None or (reached != before).any():
            progress(0.7 + 0.15 * len(bounds))
            before = reached
            reached = pick(before, pick.reduce(before[successors], axis=1, initial=unknown))
        bounds.append(reached)
    return np.where(bounds[0] == bounds[1], bounds[0], NONE)
