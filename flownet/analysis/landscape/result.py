"""What a search for attractors finds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from flownet.analysis import contrast
from flownet.analysis.landscape.attractor import Attractor, basin_text
from flownet.errors import InputError, UnknownNameError, quoted
from flownet.models.parameters import Floats
from flownet.network.edges import Ints
from flownet.results import Result
from flownet.wording import counted

if TYPE_CHECKING:
    import networkx as nx

MOST_LINES = 12
_MOST_NAMED = 10


class Crowd(Protocol):
    """All attractors of a search where they are too many to list."""

    @property
    def fixed_point_count(self) -> int:
        """How many are fixed points."""

    def count_with(self, outputs: Mapping[int, float]) -> int:
        """How many have these outputs of some inputs, which go by their indices."""

    def outputs_at_rest(self, node: int) -> dict[float, int]:
        """How many of the fixed points have each output of a node. Empty if that is not known."""


@dataclass(frozen=True, eq=False, repr=False)
class Attractors(Result):
    """What `attractors` finds: a sequence of `Attractor`, with the largest known basin first.

    Attributes
    ----------
    attractors : sequence of Attractor
        The attractors that are listed, which indexing and iteration also give. `count` can be more.
    names : sequence of str
        The nodes, in the order of the columns of each attractor's ``states``.
    method : str
        ``"exhaustive"``, ``"sat"``, ``"symbolic"`` or ``"sampling"``.
    complete : bool
        Whether there are certainly no others.
    state_count : int or None
        The number of states of the free neurons and their delayed edges, if it is finite.
    transients : ndarray or None
        From an exhaustive search: how many states are 0, 1, 2 … ticks from their attractor.
    samples, ticks : int
        From sampling: the number of starts, and the most ticks that each was given.
    unsettled, diverged : int
        How many of those starts had not come round by then, and how many overflowed.
    seed : int or None
        The seed that drew the samples.
    other_fixed_points : sequence of Attractor
        Fixed points of a continuous network that no sample ended in, such as unstable ones.
    has_all_fixed_points : bool
        From a SAT or symbolic search: whether there are certainly no other fixed points.
    note : str
        Why the search is not complete, if that is not plain from the method, and which
        multipliers are undecided.
    scope : sequence of str
        What the schedule or held initial outputs mean for the search, as sentences.
    transitions : callable or None
        What makes the state-transition graph, if there is one. Ask `to_graph` for the graph.
    trap_space_count : int or None
        From a symbolic search: the number of minimal trap spaces, if all have been found.
    inputs : mapping
        From a symbolic search: the free neurons that always keep their output, each with the
        outputs that it can have.
    unlisted : int
        How many attractors were only counted, since they are too many.
    crowd
        What stands for those. Ask `count_where` and `by_input` about them.

    Examples
    --------
    >>> from flownet import analysis, load
    >>> found = analysis.attractors(load("yeast"))
    >>> len(found), found.method, found.complete
    (7, 'exhaustive', True)
    """

    attractors: Sequence[Attractor]
    names: Sequence[str]
    method: str
    complete: bool
    state_count: int | None = None
    transients: Ints | None = None
    samples: int = 0
    ticks: int = 0
    unsettled: int = 0
    diverged: int = 0
    seed: int | None = None
    other_fixed_points: Sequence[Attractor] = ()
    has_all_fixed_points: bool = False
    note: str = ""
    scope: Sequence[str] = ()
    transitions: Callable[[], nx.DiGraph] | None = field(default=None, repr=False)
    trap_space_count: int | None = None
    inputs: Mapping[str, Sequence[float]] = field(default_factory=dict)
    unlisted: int = 0
    crowd: Crowd | None = None

    def __len__(self) -> int:
        return len(self.attractors)

    def __getitem__(self, index: int) -> Attractor:
        return self.attractors[index]

    @property
    def count(self) -> int:
        """How many attractors were found, listed or not."""
        return len(self) + self.unlisted

    @property
    def fixed_point_count(self) -> int:
        """How many of them are fixed points."""
        if self.crowd:
            return self.crowd.fixed_point_count
        return sum(attractor.period == 1 for attractor in self.attractors)

    @property
    def proved(self) -> str | None:
        """Of what all were found: ``"attractors"``, ``"trap spaces"`` or ``"fixed points"``."""
        if self.complete:
            return "attractors"
        if self.trap_space_count is not None:
            return "trap spaces"
        return "fixed points" if self.has_all_fixed_points else None

    def count_where(self, outputs: Mapping[str, float]) -> int:
        """How many attractors there are for given values of some `inputs`.

        Parameters
        ----------
        outputs : mapping
            The value of each of those inputs, by its name.

        Returns
        -------
        int
            The number of attractors, listed or not.

        Examples
        --------
        >>> latch = flownet.Network.from_arrays(
        ...     2, model="boolean", rule=['"0"', '"0" & "1"'], update="asynchronous"
        ... )
        >>> flownet.analysis.attractors(latch, "symbolic").count_where({"0": 1})
        2
        """
        for name in outputs:
            if name not in self.inputs:
                remedy = "Its attribute inputs lists them. Clamp any other node, and search again."
                raise UnknownNameError(f"this search has no input {quoted(name)}", remedy=remedy)
        if any(value not in self.inputs[name] for name, value in outputs.items()):
            return 0
        by_node = {self.names.index(name): value for name, value in outputs.items()}
        if self.crowd:
            return self.crowd.count_with(by_node)
        return int((self._outlines[:, [*by_node]] == [*by_node.values()]).all(axis=1).sum())

    @cached_property
    def by_input(self) -> dict[str, dict[float, int]]:
        """For each of the `inputs`, the number of attractors for each of its values."""
        return {
            name: {value: self.count_where({name: value}) for value in values}
            for name, values in self.inputs.items()
        }

    @cached_property
    def _outlines(self) -> Floats:
        return np.reshape([each.outline for each in self.attractors], (-1, len(self.names)))

    @property
    def is_exact(self) -> bool:
        """Whether there are certainly no other attractors."""
        return self.complete

    @property
    def is_sampled(self) -> bool:
        """Whether the result comes from random starts."""
        return self.method == "sampling"

    @property
    def has_shares(self) -> bool:
        """Whether the method tells what part of the states or samples ends in each attractor."""
        return self.method not in ("sat", "symbolic")

    @cached_property
    def _is_boolean(self) -> bool:
        """Whether 0 means off. It does not for a spin that holds its initial 0."""
        if not self.state_count or not self.attractors:
            return False
        values = np.concatenate(
            [a.outline[None] if a.region else a.states for a in self.attractors]
        )
        return bool((np.isin(values, (0, 1)) | np.isnan(values)).all())

    @property
    def basin_entropy(self) -> float | None:
        """−Σ p · log₂ p over the basins' shares, if each state or sample has one basin."""
        shares = [attractor.share or 0.0 for attractor in self.attractors]
        if abs(sum(shares) - 1) > 1e-9:
            return None
        return -sum(share * math.log2(share) for share in shares if share) + 0.0

    def to_graph(self) -> nx.DiGraph:
        """The state-transition graph of an exhaustive search.

        Returns
        -------
        networkx.DiGraph
            A node is a tuple of the free neurons' outputs, followed by older ones that are still on
            delayed edges; ``graph.graph["digits"]`` lists the neuron and the age of each. A node's
            attribute ``attractor`` is the place of its attractor in this result, or None if it can
            reach several.

        Raises
        ------
        InputError
            If the search was not exhaustive, or there are more than 2²⁰ states.

        Examples
        --------
        >>> from flownet import Network, analysis
        >>> inverter = Network.from_arrays(1, [0], [0], weight=-1, model="sign")
        >>> list(analysis.attractors(inverter).to_graph().edges)
        [((-1.0,), (1.0,)), ((1.0,), (-1.0,))]
        """
        if self.transitions is None:
            raise InputError("only an exhaustive search has the state-transition graph")
        return self.transitions()

    def describe(self, attractor: Attractor) -> str:
        """A cycle's first state, or what is constant in a set of states, in a few words.

        Parameters
        ----------
        attractor : Attractor
            One of this result's.

        Returns
        -------
        str
            The nodes that are on, if all outputs are 0 or 1, and otherwise the nodes' outputs. At
            most ten nodes are named, which are those that tell it from the others best.

        Examples
        --------
        >>> from flownet import analysis, load
        >>> found = analysis.attractors(load("yeast"))
        >>> found.describe(found[0])
        'on: Cdh1, Sic1'
        """
        outputs = attractor.shown_states[0]
        return outline_text(self.names, outputs, self._first_states, self._is_boolean, "changing")

    @cached_property
    def _first_states(self) -> Floats:
        everything = [*self.attractors, *self.other_fixed_points]
        return contrast.filled(np.array([attractor.shown_states[0] for attractor in everything]))

    def headline(self) -> str:
        """One line on how many attractors were found, and how.

        Returns
        -------
        str
            The line with which the result prints.
        """
        count = counted(self.count, "attractor")
        if self.is_sampled:
            found = count if self.attractors else f"No attractor found in {self.ticks:,} ticks"
            return f"{found}, sampled from {self.samples:,} random states"
        states = self.state_count or 0
        size = f"{states:,}" if states < 10**13 else f"about 10^{math.log10(states):.0f}"
        method = self.method.replace("sat", "SAT")
        search = f"{method} search of {size} {'state' if states == 1 else 'states'}"
        if self.complete:
            return f"{count}, exact, by {search}"
        if self.trap_space_count is not None:
            spaces = counted(self.trap_space_count, "minimal trap space")
            return f"At least {count}, in exactly {spaces}; other attractors are not ruled out"
        if self.has_all_fixed_points and self.count == self.fixed_point_count:
            points = counted(self.count, "fixed point") if self.count else "No fixed point"
            return f"{points}, by {search}; other attractors are unknown"
        found = f"At least {count}" if self.count else "No attractor found"
        return f"{found}, by an unfinished {search}"

    def lines(self) -> list[str]:
        lines = [self.headline()]
        for attractor in [*self.attractors, *self.other_fixed_points][:MOST_LINES]:
            facts = filter(None, [attractor.stability, attractor.kind])
            lines.append(f"{' '.join(facts)}{basin_text(attractor)}; {self.describe(attractor)}")
        rest = self.count + len(self.other_fixed_points) - (len(lines) - 1)
        if rest > 0:
            lines.append(f"… and {rest:,} more")
        return lines + self.remarks()

    def remarks(self) -> list[str]:
        """A sentence on each thing that the list of attractors leaves out.

        Returns
        -------
        list[str]
            The sentences, of which there may be none.
        """
        remarks, points = [], self.fixed_point_count
        if self.method == "symbolic" and MOST_LINES < self.count > points:
            others = counted(self.count - points, "set")
            remarks.append(f"they are {counted(points, 'fixed point')} and {others} of states")
        if self.unlisted:
            remarks.append(f"only {len(self):,} are listed; clamp inputs to see the others")
        if self.unsettled:
            remarks.append(f"{self.unsettled:,} samples had not come round in {self.ticks:,} ticks")
        if self.diverged:
            remarks.append(f"{self.diverged:,} samples overflowed")
        if self.note:
            remarks.append(self.note)
        return [*remarks, *self.scope]


def outline_text(
    names: Sequence[str], outputs: Floats, others: Floats, is_boolean: bool, varying: str
) -> str:
    """Outputs in a few words, which tell them from the ``others`` best.

    The nodes that have NaN follow under the heading ``varying``.
    """

    def named(nodes: Ints) -> str:
        own = contrast.filled(outputs[nodes])
        shown = nodes[contrast.marking(own, others[:, nodes], _MOST_NAMED)]
        rest = f" and {len(nodes) - len(shown):,} more" if len(nodes) > len(shown) else ""
        return ", ".join(names[node] for node in shown.tolist()) + rest

    known, parts = np.flatnonzero(~np.isnan(outputs)), []
    if is_boolean:
        parts.append(f"on: {named(np.flatnonzero(outputs == 1)) or 'none'}")
    elif len(known):
        own_names = [names[node] for node in known.tolist()]
        parts.append(contrast.listed(own_names, outputs[known], others[:, known], _MOST_NAMED))
    if len(known) < len(names):
        parts.append(f"{varying}: {named(np.flatnonzero(np.isnan(outputs)))}")
    return "; ".join(parts)
