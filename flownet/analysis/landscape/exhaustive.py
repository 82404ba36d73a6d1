"""Exhaustive search: follow every state to its attractor, in the memory of one table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from flownet.analysis.finite import StateSpace
from flownet.analysis.landscape.attractor import Attractor, from_lowest, in_order
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.landscape.successors import NO_STATE, states_of, successors
from flownet.engine.compiled.kernel import Int32Ptr, Int64Ptr, Kernel, UInt32Ptr
from flownet.engine.compiled.program import run_once
from flownet.errors import InputError, TooLargeError
from flownet.limits import require_memory
from flownet.network.edges import Ints
from flownet.progress import Progress, no_progress

if TYPE_CHECKING:
    import networkx as nx

MOST_BITS = 30
MOST_CYCLE_STATES = 2**20  # in all attractors together
MOST_GRAPH_STATES = 2**20

_MOST_RINGS = 2**23
_STATES_AT_ONCE = 2**23
# An entry of the table is a successor; a successor marked as on the path being followed; or, once
# the state is settled, a *ring*: the states at one distance from one attractor.
_ON_PATH, _SETTLED = 1 << 30, NO_STATE
_NUMBER = _ON_PATH - 1


@Kernel
def _settle(
    table: UInt32Ptr,
    first: int,
    stop: int,
    used: Int64Ptr,
    rings: Int32Ptr,
    sizes: Int64Ptr,
    cycles: UInt32Ptr,
) -> int:
    """Follow the states from ``first`` to ``stop``, and enter their rings in the table.

    ``rings`` has triples: the attractor, the distance, and the next ring out if there is one.
    ``sizes`` counts each ring's states. ``used`` counts the rings, the attractors, and their states
    in ``cycles``. Returns 1 if there is no room for more, and otherwise 0.
    """
    for start in range(first, stop):
        entry = table[start]
        if entry & _SETTLED:
            continue
        ahead = table[entry]
        outer = rings[3 * (ahead & _NUMBER) + 2] if ahead & _SETTLED else 0
        if outer:  # as nearly always
            table[start] = _SETTLED | outer
            sizes[outer] += 1
            continue

        state, steps = start, 0
        while not table[state] & (_SETTLED | _ON_PATH):
            table[state] |= _ON_PATH
            state, steps = table[state] & _NUMBER, steps + 1
        if not table[state] & _SETTLED:  # the path has met itself
            ring, member = used[0], state
            rings[3 * ring] = used[1]
            used[0], used[1] = ring + 1, used[1] + 1
            while not table[member] & _SETTLED:
                if used[2] == MOST_CYCLE_STATES:
                    return 1
                cycles[used[2]], used[2] = member, used[2] + 1
                following = table[member] & _NUMBER
                table[member] = _SETTLED | ring
                member, steps = following, steps - 1
                sizes[ring] += 1

        # Turn the path round, since rings can only be counted outwards.
        ring, previous, state = table[state] & _NUMBER, 0, start
        for _ in range(steps):
            following = table[state] & _NUMBER
            table[state] = previous
            previous, state = state, following
        for _ in range(steps):
            if not rings[3 * ring + 2]:
                if used[0] >= _MOST_RINGS:
                    return 1
                new = rings[3 * ring + 2] = used[0]
                rings[3 * new], rings[3 * new + 1] = rings[3 * ring], rings[3 * ring + 1] + 1
                used[0] += 1
            ring, state = rings[3 * ring + 2], previous
            previous = table[state]
            table[state] = _SETTLED | ring
            sizes[ring] += 1
    return 0


def search(space: StateSpace, progress: Progress) -> Attractors:
    """All attractors with their basins and transients."""
    what, remedy = f"a table of 2^{space.bits} states", "Use the method sat, or sampling."
    if space.bits > MOST_BITS:
        raise TooLargeError(
            f"{what} is beyond the 2^{MOST_BITS} of an exhaustive search", remedy=remedy
        )
    require_memory(4.0 * 2**space.bits, what, remedy)
    _, rings, sizes, cycles = _follow_all(space, progress)

    owner, distance = rings[:, 0], rings[:, 1]
    periods, basins = sizes[distance == 0], np.bincount(owner, sizes).astype(np.int64)
    means = np.bincount(owner, sizes * distance) / basins
    longest = np.zeros(len(basins), np.int64)
    np.maximum.at(longest, owner, distance)
    outputs = np.split(space.outputs(states_of(space, cycles)), np.cumsum(periods)[:-1])
    count, names = space.count, space.network.names
    found = [
        Attractor(
            len(states), from_lowest(states), basin, basin / count, None, mean, most, names=names
        )
        for states, basin, mean, most in zip(
            outputs, basins.tolist(), means.tolist(), longest.tolist(), strict=True
        )
    ]
    order = in_order(found)
    return Attractors(
        [found[k] for k in order],
        names,
        "exhaustive",
        complete=True,
        state_count=count,
        transients=np.bincount(distance, sizes).astype(np.int64),
        transitions=partial(_transitions, space, order),
    )


def transition_graph(
    space: StateSpace, states: Ints, owners: Sequence[int | None], pairs: Ints
) -> nx.DiGraph:
    """See `Attractors.to_graph`. ``pairs`` has each transition's places in ``states``."""
    import networkx as nx

    columns = [
        space.levels[node][level] for (node, _), level in zip(space.digits, states.T, strict=True)
    ]
    nodes = list(map(tuple, np.reshape(columns, (len(columns), len(states))).T.tolist()))
    graph = nx.DiGraph(digits=[(space.network.names[node], age) for node, age in space.digits])
    graph.add_nodes_from((node, {"attractor": k}) for node, k in zip(nodes, owners, strict=True))
    graph.add_edges_from((nodes[a], nodes[b]) for a, b in pairs.tolist())
    return graph


def _follow_all(space: StateSpace, progress: Progress) -> tuple[Ints, Ints, Ints, Ints]:
    """The settled table, and the rings, their sizes and the cycles' states: see `_settle`."""
    table = successors(space, lambda share: progress(0.4 * share))
    room = min(len(table), _MOST_RINGS + MOST_CYCLE_STATES) + 1
    rings, sizes = np.zeros((room, 3), np.int32), np.zeros(room, np.int64)
    used, cycles = np.zeros(3, np.int64), np.empty(min(len(table), MOST_CYCLE_STATES), np.uint32)
    for first in range(0, len(table), _STATES_AT_ONCE):
        stop = min(first + _STATES_AT_ONCE, len(table))
        if run_once(_settle(table, first, stop, used, rings, sizes, cycles)):
            raise TooLargeError(
                f"the attractors have more than {MOST_CYCLE_STATES:,} states, "
                f"or their transients more than {_MOST_RINGS:,} lengths, which is too many to list",
                remedy="Use the method sampling, or clamp some neurons.",
            )
        progress(0.4 + 0.6 * stop / len(table))
    return table, rings[: used[0]], sizes[: used[0]], cycles[: used[2]]


def _transitions(space: StateSpace, order: Sequence[int]) -> nx.DiGraph:
    if space.count > MOST_GRAPH_STATES:
        cause = f"{space.count:,} states are too many for a networkx graph"
        raise InputError(
            cause, remedy=f"Clamp neurons until at most {MOST_GRAPH_STATES:,} are left."
        )
    following = successors(space, no_progress)
    numbers = np.flatnonzero(following < NO_STATE)
    settled, rings, _, _ = _follow_all(space, no_progress)
    owners = np.argsort(order)[rings[settled[numbers] & _NUMBER, 0]].tolist()
    pairs = np.c_[np.arange(len(numbers)), numbers.searchsorted(following[numbers])]
    return transition_graph(space, states_of(space, numbers), owners, pairs)
