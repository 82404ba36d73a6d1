"""A network with its examples, split into those to learn from and those held out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from flownet.analysis.conditions import unsuitable
from flownet.errors import InputError, quoted
from flownet.learning.data import Data
from flownet.learning.feeding import Feed
from flownet.learning.targets import Targets, read_targets, target_nodes
from flownet.limits import MOST_TICKS, require_memory
from flownet.models.parameters import Floats, Parameter, whole_number
from flownet.network import Network, seeds, variants
from flownet.network.edges import Ints, spans
from flownet.progress import Progress, no_progress


class Options(TypedDict, total=False):
    """What every rule with targets takes. See `flownet.learning.train`."""

    inputs: Any
    learn_bias: bool
    test: float | None
    series: bool
    washout: int
    ahead: int
    seed: int | None
    progress: Progress | None


class Taps(NamedTuple):
    """The distinct signals on some edges, and for each of those edges the one that it carries."""

    sources: Ints
    delays: Ints
    of_edge: Ints


@dataclass(frozen=True)
class Lesson:
    """What a rule is given.

    Attributes
    ----------
    train_rows, test_rows
        Rows of input. Each one's target is ``ahead`` rows further on.
    """

    network: Network
    data: Data
    feed: Feed
    targets: Targets
    train_rows: Ints
    test_rows: Ints
    ahead: int
    learn_bias: bool
    progress: Progress

    @staticmethod
    def of(
        network: Network,
        data: Any,
        targets: Any,
        *,
        inputs: Any = None,
        learn_bias: bool = True,
        test: float | None = None,
        series: bool = False,
        washout: int = 0,
        ahead: int = 0,
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> Lesson:
        """Read and check the examples."""
        for name, flag in (("series", series), ("learn_bias", learn_bias)):
            if flag not in (True, False):
                cause = f"{name} must be True or False, not {quoted(flag)}"
                raise InputError(cause, key=name)
        for name, value in (("washout", washout), ("ahead", ahead)):
            if whole_number(name, value, 0, MOST_TICKS) and not series:
                remedy = "Say 'series: true' if the rows are steps in time."
                raise InputError(f"only a series has {quoted(name)}", remedy=remedy, key=name)
        share = Parameter(low=0, high=1).one("test", 0 if test is None else test)
        seed = network.seed if seed is None else seeds.checked_seed(seed)
        feed, data = Feed.read(network, data, target_nodes(network, targets), inputs, series, seed)
        rows = np.arange(int(washout), data.row_count - int(ahead))
        held_out = max(1, round(share * len(rows))) if share else 0
        if held_out >= len(rows):
            raise InputError(
                f"none of the {data.row_count:,} rows is left to learn from",
                remedy="Give more rows, or lower 'test', 'washout' or 'ahead'.",
                key="test" if len(rows) else "washout" if washout else "ahead",
            )
        if held_out and not series:
            rows = seeds.stream(seed, "train", "split").permutation(rows)
        learnt, unseen = map(np.sort, np.split(rows, [len(rows) - held_out]))
        read = read_targets(network, data, targets)
        progress = progress or no_progress
        return Lesson(network, data, feed, read, learnt, unseen, int(ahead), learn_bias, progress)

    def wanted(self, rows: Ints) -> Floats:
        """The targets for some rows of input, as ``[row, target]``."""
        return self.targets.wanted.take(rows + self.ahead, axis=0)

    def taps(self, edges: Ints) -> Taps:
        """The signals on some edges. Outside a series, delays make no difference."""
        own, size = self.network.edges, self.network.size
        keys = own.delay[edges].astype(np.int64) * self.feed.is_series * size + own.source[edges]
        distinct, of_edge = np.unique(keys, return_inverse=True)
        return Taps(distinct % size, distinct // size, of_edge)

    def by_target(self, taps: Taps) -> list[Ints]:
        """For the taps of `last_edges`, those that each target hears."""
        counts = np.diff(self.network.edges.starts)[self.targets.nodes]
        return np.split(taps.of_edge, np.cumsum(counts)[:-1])

    def features(self, taps: Taps) -> Floats:
        """The signals in all the rows to learn from, as ``[row, tap]``. Do not change them."""
        feed = self.feed
        are_the_inputs = np.array_equal(taps.sources, feed.inputs) and not taps.delays.any()
        if are_the_inputs and len(self.train_rows) == len(feed.values):
            return feed.values
        size = 16.0 * len(self.train_rows) * len(taps.sources)
        require_memory(size, "the examples", "Use fewer rows, or 'ridge', which keeps none.")
        pieces = self.feed.carried(self.network, taps.sources, taps.delays, self.train_rows)
        return np.concatenate([*pieces])

    def last_edges(self) -> Ints:
        """The edges into the targets, for a rule that changes no others."""
        network, targets = self.network, self.targets.nodes
        edges = spans(network.edges.starts, targets)
        for node in targets[np.diff(network.edges.starts)[targets] == 0][:1].tolist():
            remedy = "Declare its edges. One with 'weight: 0' exists, and can learn."
            raise unsuitable(network, node, "is a target, but no edge leads to it", remedy)
        heard = variants.upstream(network, np.unique(network.edges.source[edges]))
        for node in np.intersect1d(heard, targets)[:1].tolist():
            raise unsuitable(
                network,
                node,
                "is a target, and its output reaches a target again",
                "Remove that path. To close a loop after training, use a 'feed' event.",
            )
        return edges

    def error(self, network: Network, rows: Ints) -> float:
        """A network's mean squared error in some rows, or the share of them in a wrong class."""
        outputs = self.feed.outputs(network, self.targets.nodes, rows)
        return float(self.targets.misses(outputs, self.wanted(rows)).mean())
