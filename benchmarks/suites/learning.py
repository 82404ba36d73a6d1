"""Fitting and predicting, against ReservoirPy and scikit-learn on the same data."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.peers import set_up
from benchmarks.race import Contestant, race, result_of
from benchmarks.report import Table, at_least, figure, ratio
from benchmarks.simulators import Settings
from benchmarks.simulators.learners import Task
from benchmarks.suites import chosen

OWN = Contestant("flownet", Settings("learners", variant="flownet"))


def reservoir(density, variation):
    """A product of past inputs, which takes both memory and a nonlinearity."""
    rng, size = variation.random(50), variation.sized(1000)
    matrix = sparse.random_array((size, size), density=density, rng=rng, data_sampler=rng.normal)
    matrix = sparse.csr_matrix(matrix * (0.9 / np.sqrt(density * size)))
    u = rng.uniform(0, 0.5, (2, 20_000, 1))
    y = np.roll(u, 2, axis=1) * np.roll(u, 9, axis=1) + rng.normal(0, 0.01, u.shape)
    options = {"series": True, "washout": 100, "penalty": 1e-6}
    return Task("ridge", u[0], y[0], u[1], y[1], options, (size,), matrix, rng.uniform(-1, 1, size))


def separable_but_for_noise(rows, width, epochs, variation):
    rng, rows = variation.random(51), variation.sized(rows)
    x = rng.normal(size=(2, rows, width))
    y = 1.0 * (x @ rng.normal(size=(width, 1)) + rng.normal(0, 0.1 * width**0.5, (2, rows, 1)) > 0)
    return Task("perceptron", x[0], y[0], x[1], y[1], {"epochs": epochs})


def from_a_teacher(rows, sizes, batch, epochs, variation):
    rng, rows = variation.random(52), variation.sized(rows, least=batch)
    x = rng.normal(size=(2, rows, sizes[0]))
    y = np.tanh(x @ rng.normal(0, 1.5 / sizes[0] ** 0.5, (sizes[0], 8))) @ rng.normal(
        0, 0.4, (8, sizes[-1])
    )
    y += rng.normal(0, 0.2, y.shape)
    options = {"epochs": epochs, "batch": batch, "rate": 0.003}
    return Task("backprop", x[0], y[0], x[1], y[1], options, sizes[1:-1])


# Each task's peer, its target, and the factor by which flownet's error may exceed the peer's.
CASES = {
    "reservoir": (partial(reservoir, 0.1), "reservoirpy", 2, 1.001),
    "reservoir-sparse": (partial(reservoir, 0.01), "reservoirpy", 2, 1.001),
    "perceptron-small": (partial(separable_but_for_noise, 150, 4, 100), "sklearn", 1, 1.25),
    "perceptron-large": (partial(separable_but_for_noise, 50_000, 100, 20), "sklearn", 1, 1.25),
    "backprop-small": (partial(from_a_teacher, 150, (4, 5, 3), 32, 300), "sklearn", 1, 1.25),
    "backprop-deep": (
        partial(from_a_teacher, 5000, (20, 64, 64, 64, 1), 64, 10),
        "sklearn",
        1,
        1.25,
    ),
    "backprop-wide": (partial(from_a_teacher, 10_000, (784, 128, 10), 200, 5), "sklearn", 1, 1.25),
}
_NAMES = {"reservoirpy": "ReservoirPy", "sklearn": "scikit-learn"}


def measure(options):
    set_up(options.environment)
    header = [
        "task",
        "flownet",
        "peer",
        "its time",
        "errors",
        "peer / flownet",
        "target",
        "verdict",
    ]
    table = Table("Learning", header)
    table.notes.append(
        "Milliseconds to fit, and for a reservoir also to predict as many new rows. The errors on "
        "those, flownet's and the peer's, are mean squares over the targets' variance."
    )
    python = options.environment / "bin" / "python"
    for case, (make, peer, target, tolerance) in chosen(CASES, options):
        task = make(options.variation)
        peers = [Contestant(_NAMES[peer], Settings("learners", n, peer), python) for n in (1, 2)]
        result = race(task, [OWN, *peers], options.rounds, check=False)
        table.add_faults(case, result)
        if result.faults:
            continue
        errors = [result_of(who, task.but(checking=True)) for who in (OWN, peers[1])]
        if errors[0] > tolerance * errors[1]:
            table.faults.append(f"{case}: flownet's error is larger than the peer's")
        own, other = (result.best(name) / 1000 for name in (OWN.name, _NAMES[peer]))
        verdict = at_least(ratio(other, own), target, "×")
        table.add(
            case, figure(own), _NAMES[peer], figure(other), ", ".join(map(figure, errors)), *verdict
        )
    return table
