"""Backpropagation: descending the gradient in mini-batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from flownet.engine.compiled.program import bound
from flownet.errors import InputError, did_you_mean, quoted
from flownet.learning import epochs, kernels
from flownet.learning.gradients import Graph, Pass
from flownet.learning.lesson import Lesson
from flownet.learning.result import Step, Trained, learnt
from flownet.learning.starting import Scaling, prepare_start
from flownet.limits import MOST_TRIALS
from flownet.models.parameters import Floats, whole_number
from flownet.network import seeds
from flownet.network.edges import Ints

RATES = {"adam": 0.01, "sgd": 0.1}
_DEFAULT_BATCHES = 5000


def learn_backprop(
    lesson: Lesson,
    optimizer: str,
    rate: float | None,
    epoch_count: int | None,
    batch: int,
    shuffle: bool | None,
    keep_weights: bool,
    steps: bool,
) -> Trained:
    """See `flownet.learning.backprop`."""
    if optimizer not in RATES:
        remedy = did_you_mean(str(optimizer), RATES)
        raise InputError(
            f"there is no optimizer {quoted(optimizer)}", remedy=remedy, key="optimizer"
        )
    if steps and optimizer != "sgd":
        remedy = "Say 'optimizer: sgd' and 'batch: 1' for the textbook's steps."
        raise InputError("Adam has no steps to work through by hand", remedy=remedy, key="rule")
    network, rows, graph = lesson.network, len(lesson.train_rows), Graph(lesson)
    batch = min(rows, whole_number("batch", batch, 1, MOST_TRIALS))
    epoch_count = epochs.checked_epochs(epoch_count, _DEFAULT_BATCHES, -(-rows // batch))
    if steps:
        epochs.require_room_for_steps(epoch_count * rows * (len(graph.edges) + 8))
    if not len(graph.edges):
        lesson.last_edges()  # says that there are none

    biases = network.parameter("bias", 0.0)
    features, wanted = lesson.features(graph.taps), lesson.wanted(lesson.train_rows)
    values = np.r_[network.edges.weight[graph.edges], biases[graph.neurons]]
    rng = seeds.stream(lesson.feed.seed, "train", "backprop")
    scaling = Scaling(graph, lesson, features, wanted, is_wanted=optimizer == "adam")
    features, wanted, given = scaling.features, scaling.wanted, values.copy()
    scaling.apply(values)
    notes = [] if keep_weights else prepare_start(graph, lesson, scaling, given, values, rng)
    is_shuffled = batch < rows and (optimizer == "adam" if shuffle is None else shuffle)

    descent = _Descent(
        graph, lesson, values, optimizer, epochs.checked_rate(rate, RATES[optimizer])
    )
    curve, table = np.empty(epoch_count), list[Step]()
    with np.errstate(over="ignore", invalid="ignore"):
        for epoch in range(epoch_count):
            order = rng.permutation(rows) if is_shuffled else np.arange(rows)
            squares = np.zeros(wanted.shape[1])
            for first in range(0, rows, batch):
                chosen = order[first : first + batch]
                misses = descent.step(features.take(chosen, axis=0), wanted.take(chosen, axis=0))
                squares += np.vecdot(misses, misses)
                if steps:
                    table += descent.steps(epoch + 1, chosen)
            curve[epoch] = squares @ scaling.spread_wanted**2 / wanted.size
            descent.refuse_divergence(epoch, squares.sum() / wanted.size, wanted)
            lesson.progress((epoch + 1) / epoch_count)

    scaling.undo(values)
    weights, biases[graph.neurons] = np.split(values, [len(graph.edges)])
    is_random = is_shuffled or bool(notes)
    notes += [*scaling.notes, *epochs.notes_on(curve)]
    report = {"curve": curve, "steps": table, "remarks": notes, "is_random": is_random}
    return learnt("backprop", lesson, graph.edges, weights, biases, **report)


class _Descent:
    """Moves ``values``, the weights and then the biases, against the gradient."""

    def __init__(
        self, graph: Graph, lesson: Lesson, values: Floats, optimizer: str, rate: float
    ) -> None:
        self._graph, self._lesson, self._values, self._rate = graph, lesson, values, rate
        self._gradient = gradient = np.zeros(len(values))
        self._passes: dict[int, Pass] = {}
        self._at_first: float | None = None
        count = len(values) if lesson.learn_bias else len(graph.edges)

        def plain_step() -> None:
            values[:count] -= rate * gradient[:count]

        averages, state = np.zeros((2, count)), np.array([rate, 1.0, 1.0])
        self._move: Callable[[], object] = plain_step
        if optimizer == "adam":
            self._move = bound(kernels.adam(count, values, gradient, *averages, state))

    def step(self, features: Floats, wanted: Floats) -> Floats:
        """Learn from a batch, and give its misses beforehand, as ``[target, row]``."""
        if (rows := len(features)) not in self._passes:
            targets = self._lesson.targets.nodes
            self._passes[rows] = Pass(self._graph, targets, rows, self._values, self._gradient)
        misses = self._passes[rows](features, wanted)
        if self._at_first is None:
            self._at_first = float(np.square(misses).mean())
        self._move()
        return misses

    def refuse_divergence(self, epoch: int, error: float, wanted: Floats) -> None:
        """Stop if an epoch's error is far above the first batch's, or a weight is not finite."""
        if not epoch:
            self._at_first = (self._at_first or 0.0) + float(np.square(wanted).mean()) + 1e-6
        error += 0.0 * np.add.reduce(self._values)
        epochs.refuse_divergence(np.array([error]), epoch, self._at_first or 0.0, self._rate)

    def steps(self, epoch: int, chosen: Ints) -> Iterator[Step]:
        """The last batch as each target met it."""
        graph, lesson, done = self._graph, self._lesson, self._passes[len(chosen)]
        network, rows = lesson.network, lesson.train_rows[chosen]
        for column, (row, wanted) in enumerate(
            zip(rows.tolist(), lesson.wanted(rows).tolist(), strict=True)
        ):
            for node, target in zip(lesson.targets.nodes.tolist(), wanted, strict=True):
                place = graph.place[node]
                edges = slice(graph.starts[place], graph.starts[place + 1])
                output = done.units.item(graph.tap_count + place, column)
                yield Step(
                    *(epoch, row, network.names[node]),
                    tuple(network.names[k] for k in network.edges.source[graph.edges[edges]]),
                    tuple(done.units[graph.source[edges], column].tolist()),
                    *(target, done.sums.item(place, column), output, target - output),
                    tuple(self._values[edges].tolist()),
                    self._values.item(len(graph.edges) + place),
                )
