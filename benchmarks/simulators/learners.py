"""Learning, by flownet and by its peers. Variants: ``flownet``, ``reservoirpy``, ``sklearn``.

A run fits a new model, predicts new rows, and gives its error on them. Only for a reservoir is the
prediction timed too. Each variant gives a function that fits, and returns one that predicts.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.simulators import timed


@dataclass(frozen=True)
class Task:
    """Rows to learn from and to predict. With ``ticks`` at 1, a race times the whole task."""

    rule: str
    x: Any
    y: Any
    new_x: Any
    new_y: Any
    options: dict[str, Any] = field(default_factory=dict)
    hidden: tuple[int, ...] = ()
    reservoir: Any = None
    into: Any = None
    ticks: int = 1
    checking: bool = False

    def but(self, **changes):
        return replace(self, **changes)

    def error(self, predicted):
        """The mean squared error over the targets' variance."""
        return (
            np.mean((np.reshape(predicted, self.new_y.shape) - self.new_y) ** 2) / self.new_y.var()
        )


def build(task, settings):
    learn = {"flownet": _flownet, "reservoirpy": _reservoirpy, "sklearn": _sklearn}[
        settings.variant
    ](task)
    learn()()  # loads the kernels

    def run():
        predict, fitting = timed(learn)()
        predicted, predicting = timed(predict)()
        return task.error(predicted), fitting + predicting * (task.reservoir is not None)

    return run


def _flownet(task):
    import flownet.learning.kernels  # noqa: F401 (or else small tasks would not load Numba)
    from flownet import Network, learning

    inputs, outputs = task.x.shape[1], task.y.shape[1]
    sizes = [inputs, *task.hidden, outputs]
    ends = np.cumsum([0, *sizes])
    pairs = [
        np.mgrid[ends[k] : ends[k + 1], ends[k + 1] : ends[k + 2]] for k in range(len(sizes) - 1)
    ]
    source, target = np.concatenate([pair.reshape(2, -1) for pair in pairs], axis=1)
    weight, delay = np.zeros(len(source)), np.zeros(len(source), int)
    if task.reservoir is not None:
        inner, weight[: task.into.size] = task.reservoir.tocoo(), task.into
        source, target = np.r_[source, inputs + inner.col], np.r_[target, inputs + inner.row]
        weight, delay = np.r_[weight, inner.data], np.r_[delay, np.ones(inner.nnz, int)]
    last = "step" if task.rule == "perceptron" else "linear"
    models = ["input"] * inputs + ["tanh"] * sum(task.hidden) + [last] * outputs
    network = Network.from_arrays(len(models), source, target, weight, delay, model=models, seed=1)

    def learn():
        with warnings.catch_warnings(action="ignore", category=learning.NotConvergedWarning):
            trained = learning.train(network, task.x, task.y, rule=task.rule, **task.options)
        return lambda: learning.predict(trained, task.new_x)

    return learn


def _reservoirpy(task):
    from reservoirpy.nodes import Reservoir, Ridge

    def learn():
        reservoir = Reservoir(W=task.reservoir, Win=task.into[:, None], bias=0.0)
        model = reservoir >> Ridge(ridge=task.options["penalty"])
        model.fit(task.x, task.y, warmup=task.options["washout"])
        model.reset()
        return lambda: model.run(task.new_x)

    return learn


def _sklearn(task):
    from sklearn.linear_model import Perceptron
    from sklearn.neural_network import MLPRegressor

    warnings.simplefilter("ignore")  # that it was stopped after the epochs asked for
    epochs, y = task.options["epochs"], task.y[:, 0] if task.y.shape[1] == 1 else task.y

    def model():
        if task.rule == "perceptron":
            return Perceptron(max_iter=epochs, tol=None, shuffle=False)
        return MLPRegressor(
            hidden_layer_sizes=task.hidden,
            activation="tanh",
            alpha=0,
            batch_size=task.options["batch"],
            learning_rate_init=task.options["rate"],
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=1,
        )

    return lambda: partial(model().fit(task.x, y).predict, task.new_x)
