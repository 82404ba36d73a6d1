"""The knock-out screen: the attractors with each of some neurons clamped in turn."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flownet.analysis.landscape.attractor import Attractor, basin_text
from flownet.analysis.landscape.result import Attractors
from flownet.analysis.landscape.search import attractors, searchable
from flownet.errors import InputError, TooLargeError, UnknownNameError, quoted
from flownet.models.parameters import NUMBER
from flownet.network import Network
from flownet.network.needs import unsuitable
from flownet.progress import Progress, no_progress, share_between
from flownet.results import Interrupted, Result
from flownet.wording import counted

Knockout = str | tuple[str, ...]  # the name of one clamped neuron, or those of several

MOST_PAIRS = 100_000

_DECIMALS = 6  # to which the outputs of continuous neurons count as the same
_MOST_OUTPUTS_TOLD = 4


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """What `knockouts` finds: the attractors of a network as it is, and under each knock-out.

    Attributes
    ----------
    baseline : Attractors
        The search without any knock-out.
    knockouts : mapping
        Each search by its neuron's name, or by a tuple of names if several are clamped together.
        ``screen["A"]`` and ``screen["A", "B"]`` give the same.
    clamps : mapping
        By the same keys, the value of each clamped neuron.
    phenotype_nodes : sequence of str
        The nodes that `phenotype` reports on.
    is_overexpression : bool
        Whether the neurons were held at their highest outputs.
    left_out : int
        How many knock-outs were not searched, because of Ctrl-C.

    Examples
    --------
    >>> from flownet import analysis, load
    >>> screen = analysis.knockouts(load("yeast"), ["Cdh1"])
    >>> len(screen.baseline), len(screen["Cdh1"])
    (7, 4)
    """

    baseline: Attractors
    knockouts: Mapping[Knockout, Attractors]
    clamps: Mapping[Knockout, Mapping[str, float]]
    phenotype_nodes: Sequence[str] = ()
    is_overexpression: bool = False
    left_out: int = 0

    def __getitem__(self, nodes: Any) -> Attractors:
        if str(nodes) in self.knockouts:
            return self.knockouts[str(nodes)]
        if isinstance(nodes, tuple | list | set | frozenset):
            names = set(map(str, nodes))
            for key, clamps in self.clamps.items():
                if clamps.keys() == names:
                    return self.knockouts[key]
        raise UnknownNameError(
            f"this screen has no knock-out of {quoted(nodes)}",
            remedy="Its attribute knockouts lists those that it has.",
        )

    @property
    def searches(self) -> list[Attractors]:
        """The baseline, and then the result of each knock-out."""
        return [self.baseline, *self.knockouts.values()]

    @property
    def is_exact(self) -> bool:
        """Whether all its searches were made, and are exact."""
        return not self.left_out and all(found.is_exact for found in self.searches)

    @property
    def is_sampled(self) -> bool:
        """Whether any of its searches comes from random starts."""
        return any(found.is_sampled for found in self.searches)

    def phenotype(self, nodes: Any = None) -> dict[str, dict[float | None, int]]:
        """Count the attractors of one search by the output of each of the `phenotype_nodes`.

        Parameters
        ----------
        nodes : optional
            The knock-out, as for indexing. By default it is the network as it is.

        Returns
        -------
        dict
            For each node, how many attractors keep it at each output. Those in which it changes
            are counted under None. Of attractors too many to list, only fixed points count.

        Examples
        --------
        >>> screen = knockouts(flownet.load("yeast"), ["Cdh1"], phenotype="Sic1")
        >>> screen.phenotype(), screen.phenotype("Cdh1")
        ({'Sic1': {0.0: 3, 1.0: 4}}, {'Sic1': {0.0: 2, 1.0: 2}})
        """
        found = self.baseline if nodes is None else self[nodes]
        return {name: output_counts(found, name) for name in self.phenotype_nodes}

    def headline(self) -> str:
        """What was screened, and how sure the result is.

        Returns
        -------
        str
            The line with which the result prints.
        """
        sizes = Counter(min(len(clamps), 3) for clamps in self.clamps.values())
        nouns = {1: "neuron", 2: "pair", 3: "larger set"}
        count = " and ".join(counted(sizes[size], nouns[size]) for size in sorted(sizes))
        kind = "Over-expression" if self.is_overexpression else "Knock-out"
        verdict = "exact" if self.is_exact else "sampled" if self.is_sampled else "incomplete"
        if self.left_out:
            verdict = f"interrupted with {self.left_out:,} more to go"
        return f"{kind} screen of {count or '0 neurons'}, {verdict}"

    def lines(self) -> list[str]:
        lines = [self.headline(), f"as it is: {self._summary(self.baseline)}"]
        for key, found in self.knockouts.items():
            lines.append(f"{clamps_text(self.clamps[key])}: {self._summary(found)}")
        return lines

    def _summary(self, found: Attractors) -> str:
        if not found.attractors:
            return "no attractor found"
        count, first = counted(found.count, "attractor"), found[0]
        if not found.complete:
            count = f"at least {count}"
        facts = [f"{name}: {outputs_text(found, name)}" for name in self.phenotype_nodes]
        facts = facts or [f"first: {first.kind}{basin_text(first)}", found.describe(first)]
        return "; ".join([count, *facts])


def knockouts(
    network: Any,
    nodes: Any = None,
    value: float | None = None,
    *,
    pairs: bool = False,
    overexpress: bool = False,
    phenotype: Any = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Screen:
    """The `attractors` with each of some neurons, or sets of neurons, clamped in turn.

    Parameters
    ----------
    network : Network, networkx graph or Scenario
        As for `attractors`.
    nodes : optional
        The neurons to clamp one at a time; by default all free ones but those of ``phenotype``.
        A tuple or list inside this list is clamped together, unless it is the name of a node, as
        on a lattice.
    value : float, optional
        The clamp. By default it is a neuron's lowest output, or 0 if it is continuous.
    pairs : bool
        Whether every two of the single neurons are clamped together as well.
    overexpress : bool
        Whether the clamp is each neuron's highest output instead.
    phenotype : choice of nodes, optional
        The nodes whose outputs in the attractors are reported.
    progress : callable, optional
        Is called now and then with the share of the work that is done.
    **options
        The ``method``, ``samples``, ``ticks`` and ``seed`` of `attractors`.

    Returns
    -------
    Screen
        The attractors of the network as it is, and under each knock-out.

    Raises
    ------
    KeyboardInterrupt
        At Ctrl-C. Once the baseline is known, its attribute ``result`` is the screen so far.

    Examples
    --------
    >>> ring = Network.from_arrays(3, [0, 1, 2], [1, 2, 0], model="step", threshold=1)
    >>> screen = knockouts(ring, [0, (1, 2)])
    >>> screen[0].state_count, screen[1, 2].state_count
    (4, 2)
    """
    if overexpress and value is not None:
        raise InputError("value and overexpress both choose the clamp", remedy="Give only one.")
    network = searchable(network, options.get("seed"))
    watched = [] if phenotype is None else network.select(phenotype).tolist()
    chosen = _clamped_together(network, nodes, watched, pairs)
    given = None if value is None else NUMBER.one("value", value)
    values = {
        node: _extreme_output(network, node, overexpress) if given is None else given
        for node in sorted(set().union(*chosen))
    }

    def search(network: Network, done: int) -> Attractors:
        first, last = done / (len(chosen) + 1), (done + 1) / (len(chosen) + 1)
        progress(first)
        return attractors(network, progress=share_between(progress, first, last), **options)

    def so_far() -> Screen:
        names = [network.names[node] for node in watched]
        done = {key: clamps[key] for key in found}
        return Screen(baseline, found, done, names, overexpress, len(chosen) - len(found))

    found: dict[Knockout, Attractors] = {}
    clamps: dict[Knockout, dict[str, float]] = {}
    try:
        baseline = search(network, 0)
    except Interrupted:  # a part of one search is no screen
        raise KeyboardInterrupt from None
    try:
        for done, together in enumerate(chosen, 1):
            names = tuple(network.names[node] for node in together)
            key: Knockout = names[0] if len(names) == 1 else names
            clamps[key] = {network.names[node]: values[node] for node in together}
            found[key] = search(with_clamps(network, {k: values[k] for k in together}), done)
    except KeyboardInterrupt:
        raise Interrupted(so_far()) from None
    return so_far()


def with_clamps(network: Network, clamps: Mapping[int, float]) -> Network:
    """The same network with some more nodes clamped."""
    for node, value in clamps.items():
        number, place = network.locate(node)
        network = network.with_parameters([(number, np.array([place]), {"clamp": value})])
    return network


def clamps_text(clamps: Mapping[str, float]) -> str:
    """Some nodes with their values, as in ``A = 0, B = 1``."""
    return ", ".join(f"{name} = {value:g}" for name, value in clamps.items())


def output_counts(found: Attractors, name: str) -> dict[float | None, int]:
    """How many attractors keep a node at each output, and under None how many change it."""
    node = found.names.index(name)
    if found.crowd:
        return dict(found.crowd.outputs_at_rest(node).items())
    counts = Counter(_constant_output(attractor, node) for attractor in found.attractors)
    return dict(sorted(counts.items(), key=lambda item: math.inf if item[0] is None else item[0]))


def outputs_text(found: Attractors, name: str) -> str:
    """`output_counts` in a few characters. A count is left out if all attractors agree."""
    counts = output_counts(found, name)
    words = ["~" if output is None else f"{output:.4g}" for output in counts]
    if len(counts) > 1:
        words = [f"{word} ({count:,})" for word, count in zip(words, counts.values(), strict=True)]
    is_whole = found.complete and sum(counts.values()) == found.count
    if None in counts:
        is_whole &= all(each.region.has_all_constants for each in found.attractors if each.region)
    if len(words) > _MOST_OUTPUTS_TOLD or not is_whole:
        words = [*words[:_MOST_OUTPUTS_TOLD], "…"]
    return ", ".join(words)


def _constant_output(attractor: Attractor, node: int) -> float | None:
    outputs = attractor.shown_states[:, node].round(_DECIMALS) + 0.0
    return float(outputs[0]) if (outputs == outputs[0]).all() else None


def _clamped_together(
    network: Network, nodes: Any, watched: Sequence[int], pairs: bool
) -> list[list[int]]:
    """The nodes of each knock-out, with none of them twice."""
    if nodes is None:
        free = np.flatnonzero(~network.is_clamped & ~network.is_input).tolist()
        sets = [[node] for node in free if node not in watched]
    else:
        sets = _chosen_sets(network, nodes)
    if pairs:
        singles = list(dict.fromkeys(together[0] for together in sets if len(together) == 1))
        if (count := math.comb(len(singles), 2)) > MOST_PAIRS:
            raise TooLargeError(
                f"{len(singles):,} neurons make {count:,} pairs, and the limit is {MOST_PAIRS:,}",
                remedy="Choose fewer neurons, or let control find the pairs that reach a goal.",
            )
        sets += map(list, itertools.combinations(singles, 2))
    chosen: dict[frozenset[int], list[int]] = {}
    for together in sets:
        chosen.setdefault(frozenset(together), together)
    return list(chosen.values())


def _chosen_sets(network: Network, nodes: Any) -> list[list[int]]:
    names = set(network.names)

    def is_several(choice: Any) -> bool:
        is_name = isinstance(choice, tuple | frozenset) and str(choice) in names
        return isinstance(choice, Iterable) and not isinstance(choice, str | bytes) and not is_name

    choices = [nodes]
    if is_several(nodes):
        choices = sorted(nodes, key=str) if isinstance(nodes, set | frozenset) else list(nodes)
    sets = []
    for choice in choices:
        selected = network.select(choice).tolist()
        if not selected:
            raise InputError("a knock-out has no neuron", remedy="Leave it out.", key="nodes")
        sets += [selected] if is_several(choice) else [[node] for node in selected]
    return sets


def _extreme_output(network: Network, node: int, is_highest: bool) -> float:
    """The clamp that knocks a node out, or that over-expresses it."""
    levels = network.population_of(node)[0].levels_of(node)
    if levels is not None and not network.is_input[node]:
        return float(levels[-1 if is_highest else 0])
    if is_highest:
        remedy = "Leave it out of the screen, or give knockouts a value in Python."
        raise unsuitable(network, node, "has no highest output to over-express it with", remedy)
    return 0.0
