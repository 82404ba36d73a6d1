"""The learning rules, as users call them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from flownet.analysis.conditions import bare_network_of
from flownet.errors import InputError, did_you_mean, quoted
from flownet.learning.lesson import Lesson, Options
from flownet.learning.online import learn_online
from flownet.learning.patterns import learn_hebb
from flownet.learning.result import Trained
from flownet.network import Network


def train(network: Any, data: Any, targets: Any = None, *, rule: str, **options: Any) -> Trained:
    """Train a network by the rule of that name, and give the new network.

    Parameters
    ----------
    network
        A `Network`, a networkx graph or a scenario. It is not changed.
    data
        A table file, a DataFrame, a mapping of columns, a list of rows, or an array with a column
        for each input. Columns feed the inputs that they are named like.
    targets
        Maps neurons to columns or to values, or is just one of those for the neurons that send to
        none. A column of text gives classes, as does one column for several neurons.
    inputs
        Maps inputs to columns of other names, or lists the columns of all inputs.
    learn_bias
        Default: true.
    test
        The share of rows to hold out: drawn by the seed, or the tail of a series.
    series, washout, ahead
        In a series row t is tick t, the first ``washout`` ticks are not learnt from, and the target
        is ``ahead`` rows further on. Otherwise each row is held until the outputs settle.
    seed
        Default: the network's.
    progress
        Is called now and then with the share of the work that is done.
    **options
        Also those of the rule's own function.
    """
    if rule not in RULES:
        remedy = did_you_mean(str(rule), RULES)
        raise InputError(f"there is no rule {quoted(rule)}", remedy=remedy, key="rule")
    options |= {} if targets is None and rule == "hebb" else {"targets": targets}
    refuse_unknown(rule, options, options_of(rule))
    return RULES[rule](network, data, **options)


def perceptron(
    network: Any,
    data: Any,
    targets: Any,
    *,
    rate: float = 1,
    epochs: int = 1000,
    steps: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Rosenblatt's rule for threshold neurons: each weight moves by rate · error · its input.

    It stops after an epoch without a mistake, and warns if none comes. See `train` for the rest.

    >>> gate = Network.from_arrays(3, [0, 1], [2, 2], 0, model=["input", "input", "step"])
    >>> perceptron(gate, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).training
    perceptron on 4 rows, 6 epochs: converged
    train error 0 (mean squared, 4 rows)
    """
    lesson = _lesson("perceptron", network, data, targets, options)
    return learn_online("perceptron", lesson, rate, epochs, steps)


def uniform_correction(
    network: Any,
    data: Any,
    targets: Any,
    *,
    rate: float = 0.1,
    epochs: int = 1000,
    steps: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Like `perceptron`, but each weight moves by rate · error, whatever its input."""
    lesson = _lesson("uniform_correction", network, data, targets, options)
    return learn_online("uniform_correction", lesson, rate, epochs, steps)


def lms(
    network: Any,
    data: Any,
    targets: Any,
    *,
    rate: float | None = None,
    epochs: int | None = None,
    steps: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Widrow and Hoff's rule: each weight moves by rate · (target − sum) · its input.

    The default rate cannot diverge. A threshold neuron's sum is aimed 1 off its threshold.
    """
    return learn_online("lms", _lesson("lms", network, data, targets, options), rate, epochs, steps)


def ridge(
    network: Any, data: Any, targets: Any, *, penalty: float = 1e-8, **options: Unpack[Options]
) -> Trained:
    """Fit the edges into the targets at once, minimising Σ error² + penalty · Σ weight².

    The signals on those edges are not kept, so memory does not grow with a reservoir's ticks.
    """
    from flownet.learning.regression import learn_ridge

    return learn_ridge(_lesson("ridge", network, data, targets, options), penalty)


def backprop(
    network: Any,
    data: Any,
    targets: Any,
    *,
    optimizer: str = "adam",
    rate: float | None = None,
    epochs: int | None = None,
    batch: int = 32,
    shuffle: bool | None = None,
    keep_weights: bool = False,
    steps: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Descend the gradient of the squared error, on every edge that leads to a target.

    Parameters
    ----------
    optimizer, rate
        ``"adam"``, by default at the rate 0.01, or ``"sgd"``, at 0.1.
    epochs, batch
        By default at least 100 epochs, and enough for 5,000 batches.
    shuffle
        Whether each epoch takes the rows in a new order. Default: only under Adam.
    keep_weights
        Start from the given weights even if a hidden layer's are all alike, or they saturate.
    """
    from flownet.learning.descent import learn_backprop

    lesson = _lesson("backprop", network, data, targets, options)
    return learn_backprop(lesson, optimizer, rate, epochs, batch, shuffle, keep_weights, steps)


def hebb(network: Any, data: Any) -> Trained:
    """Store patterns: w = Σ xᵢxⱼ / N among the N neurons that have a column, without self-loops.

    If no edges are declared among them, all are made.

    >>> memory = Network.from_arrays(3, [], [], model="sign")
    >>> hebb(memory, [[1, 1, -1]]).edges.weight * 3
    array([ 1., -1.,  1., -1., -1., -1.])
    """
    return learn_hebb(bare_network_of(network), data)


RULES: dict[str, Callable[..., Trained]] = {
    rule.__name__: rule for rule in (perceptron, uniform_correction, lms, backprop, hebb, ridge)
}


def options_of(rule: str) -> list[str]:
    """What a rule takes besides the network and the data."""
    names = list(inspect.signature(RULES[rule]).parameters)[2:]
    return [*names[:-1], *Options.__annotations__] if "options" in names else names


def refuse_unknown(rule: str, options: Iterable[str], known: Sequence[str]) -> None:
    """Refuse an option that the rule does not take."""
    for name in (name for name in options if name not in known):
        remedy = did_you_mean(name, known) or "Remove it."
        raise InputError(f"the rule {rule} takes no {quoted(name)}", remedy=remedy, key=name)


def _lesson(rule: str, source: Any, data: Any, targets: Any, options: Options) -> Lesson:
    refuse_unknown(rule, options, options_of(rule))
    network: Network = bare_network_of(source, options.get("seed"))
    return Lesson.of(network, data, targets, **options)
