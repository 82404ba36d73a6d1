"""All attractors of a network with too many states to visit, by a SAT solver.

The method is that of Dubrova and Teslenko (2011): ask for a path of some length that ends outside
the attractors known so far. Follow it on; if it finds no new one, ask for a longer path. When there
is no such path, every state has reached a known attractor.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np

from flownet.analysis.finite import StateSpace
from flownet.analysis.landscape.attractor import Attractor, from_lowest, in_order
from flownet.analysis.landscape.gates import Gates, decoded
from flownet.analysis.landscape.result import Attractors
from flownet.network.schedule import DRAWN_UPDATES
from flownet.progress import Progress

StateBits = tuple[int, ...]

MOST_STATES = 200_000  # in all attractors together, and on one path
_MOST_VARIABLES = 5_000_000
_CONFLICTS_AT_ONCE = 2000  # between two chances for Ctrl-C
_A_GOOD_MANY = 100
_TRUE = 1


class _GaveUp(Exception):
    """The reason why the search is not complete."""


def search(
    space: StateSpace,
    most_conflicts: float,
    progress: Progress,
    are_too_many: Callable[[], object] = lambda: False,
) -> Attractors:
    """The attractors, without their basins. Where turns are drawn, the fixed points.

    Once it has found a good many, it asks ``are_too_many`` whether to give up.
    """
    from pysat.solvers import Solver

    gates, cycles, note = Gates(space), [], ""
    is_random = space.network.update in DRAWN_UPDATES
    # In the main thread, the solver would take Ctrl-C for itself and end in an error of its own.
    with Solver(name="cadical195") as solver, ThreadPoolExecutor(1) as thread:
        try:
            paths = _Paths(gates, solver, thread, most_conflicts, progress)
            if is_random:
                paths.close()
            known: set[StateBits] = set()
            while (state := paths.end()) is not None:
                if cycle := _new_cycle(gates, state, known):
                    cycles.append(cycle)
                    known.update(cycle)
                    paths.avoid(cycle)
                    if len(cycles) == _A_GOOD_MANY and are_too_many():
                        raise _GaveUp("its attractors are too many to list")
                else:
                    paths.lengthen(paths.length // 2 + 1)
        except _GaveUp as reason:
            note = f"the SAT search gave up: {reason}"
    outputs = (space.outputs(decoded(space, np.array(cycle, np.int64))) for cycle in cycles)
    found = [
        Attractor(len(states), from_lowest(states), names=space.network.names) for states in outputs
    ]
    ordered = [found[k] for k in in_order(found)]
    return Attractors(
        ordered,
        space.network.names,
        "sat",
        complete=not note and not is_random,
        state_count=space.count,
        has_all_fixed_points=not note,
        note=note,
    )


def _new_cycle(gates: Gates, state: StateBits, known: set[StateBits]) -> list[StateBits]:
    """The cycle that a state leads to, unless it is known."""
    seen: dict[StateBits, int] = {}
    while state not in seen:
        if state in known:
            return []
        if len(seen) + len(known) > MOST_STATES:
            raise _GaveUp(f"its attractors or paths have more than {MOST_STATES:,} states")
        seen[state] = len(seen)
        state = gates.step(state)
    return list(seen)[seen[state] :]


class _Paths:
    """Clauses for a path. It grows at its start, so all that is known about its end stays true."""

    def __init__(
        self, gates: Gates, solver: Any, thread: Executor, most_conflicts: float, progress: Progress
    ) -> None:
        self._gates, self._solver, self._progress = gates, solver, progress
        self._thread, self._most_conflicts, self._conflicts = thread, most_conflicts, 0
        self._variables = itertools.count(_TRUE + 1)
        solver.add_clause([_TRUE])
        self._end = self._start = self._new(gates.bits)
        self.length = 0
        self.lengthen(1)

    def lengthen(self, ticks: int) -> None:
        """Add ticks before the start."""
        for _ in range(ticks):
            earlier = self._new(self._gates.bits)
            wires = [-_TRUE, _TRUE, *earlier]
            for gate in self._gates.gates:
                condition, then, otherwise = (wires[wire] for wire in gate)
                [out] = self._new(1)
                self._equate([out], [then], unless=-condition)
                self._equate([out], [otherwise], unless=condition)
                # These follow from the others, but let the solver see further ahead.
                self._solver.append_formula([[-then, -otherwise, out], [then, otherwise, -out]])
                wires.append(out)
            self._solver.add_clause([wires[self._gates.is_valid]])
            self._equate(self._start, [wires[wire] for wire in self._gates.outputs])
            self._start, self.length = earlier, self.length + 1

    def close(self) -> None:
        """Allow only paths that end where they start."""
        self._equate(self._start, self._end)

    def avoid(self, states: Sequence[StateBits]) -> None:
        """Forbid these states as the end."""
        for state in states:
            self._solver.add_clause(
                [-v if bit else v for v, bit in zip(self._end, state, strict=True)]
            )

    def end(self) -> StateBits | None:
        """The last state of some path, if there is one."""
        while True:
            self._progress(min(1.0, self._conflicts / self._most_conflicts))
            self._solver.conf_budget(_CONFLICTS_AT_ONCE)
            is_possible = self._thread.submit(self._solver.solve_limited).result()
            if is_possible is not None:
                break
            self._conflicts += _CONFLICTS_AT_ONCE
            if self._conflicts > self._most_conflicts:
                raise _GaveUp("it takes long; the method sat goes on to the end")
        model = self._solver.get_model()
        return tuple(int(model[v - 1] > 0) for v in self._end) if is_possible else None

    def _new(self, count: int) -> list[int]:
        variables = list(itertools.islice(self._variables, count))
        if variables and variables[-1] > _MOST_VARIABLES:
            raise _GaveUp(f"transients are longer than {self.length:,} ticks")
        return variables

    def _equate(self, left: Sequence[int], right: Sequence[int], unless: int = -_TRUE) -> None:
        for a, b in zip(left, right, strict=True):
            self._solver.append_formula([[unless, -a, b], [unless, a, -b]])
