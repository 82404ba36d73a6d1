"""Networks that nothing was tuned to, each against the best NumPy or SciPy loop for it."""

import csv
import functools

import numpy as np

from benchmarks import workloads
from benchmarks.race import FLOWNET, Contestant, race
from benchmarks.report import Table, at_least, figure, ratio
from benchmarks.simulators import Settings
from benchmarks.suites import chosen


def power_law(variation):
    """In- and out-degrees both fall off with an exponent of 2.5 (Chung and Lu's model)."""
    rng, size = variation.random(20), variation.sized(10_000)
    appeal = np.arange(1, size + 1) ** (-1 / 1.5)
    ends = [rng.choice(rng.permutation(size), 50 * size, p=appeal / appeal.sum()) for _ in range(2)]
    target, source = np.unique(ends, axis=1)
    weight = rng.normal(0, 1.5 / np.sqrt(np.bincount(target)[target]))
    return workloads.from_edges("tanh", source, target, weight, rng.uniform(-1, 1, size), 1000)


def connectome(variation, path):
    """A CSV file's edges (source, target, weight), scaled to a spectral radius of 1.2."""
    with path.open(newline="") as file:
        rows = [row[:3] for row in csv.reader(file) if row][1:]
    columns = np.char.strip(np.transpose(rows))
    names, (source, target) = np.unique(columns[:2], return_inverse=True)
    order = np.lexsort((source, target))
    edges = source[order], target[order], columns[2, order].astype(float)
    initial = variation.random(21).uniform(-1, 1, len(names))
    network = workloads.from_edges("tanh", *edges, initial, 20_000)
    radius = np.abs(np.linalg.eigvals(network.matrix(dense=True))).max()
    return network.but(weight=network.weight * 1.2 / radius)


def mixed_models(variation):
    """Five models, scattered among the neurons."""
    rng = variation.random(22)
    network = workloads.rate_network(rng, variation.sized(5000), 20, 2000)
    models = rng.choice(["tanh", "logistic", "relu", "piecewise", "threshold"], network.size)
    return network.but(model="mixed", parameters={"models": models})


def deep_feedforward(variation):
    """An input layer and 50 full layers, all passed within one tick."""
    rng, width, depth, ticks = variation.random(23), variation.sized(64), 50, 2000
    target = np.repeat(np.arange(width, (depth + 1) * width), width)
    source = (target // width - 1) * width + np.tile(np.arange(width), depth * width)
    weight = rng.normal(0, 1.1 / np.sqrt(width), len(source))
    initial, signals = np.zeros((depth + 1) * width), rng.uniform(-1, 1, (ticks, width))
    network = workloads.from_edges("tanh", source, target, weight, initial, ticks, signals=signals)
    return network.but(delay=np.zeros_like(network.delay))


def three_trials(variation):
    return workloads.rate_network(variation.random(24), variation.sized(5000), 50, 1000, (3,))


def all_recorded(variation):
    network = workloads.rate_network(variation.random(25), variation.sized(2000), 10, 5000)
    return network.but(record=True)


def driven(variation, size=1000, inputs=20, ticks=20_000):
    """A reservoir whose first nodes are inputs, with a new value on every tick."""
    rng = variation.random(26)
    size = variation.sized(size) + inputs
    network = workloads.rate_network(rng, size, 10, ticks)
    kept = network.target >= inputs
    edges = network.source[kept], network.target[kept], network.weight[kept]
    signals = rng.uniform(-1, 1, (ticks, inputs))
    return workloads.from_edges("tanh", *edges, network.initial, ticks, signals=signals)


def half_active(variation):
    network = workloads.stochastic(variation)
    return network.but(bias=np.zeros(network.size), ticks=500)


def random_order(variation):
    return workloads.glauber(variation).but(update="random", ticks=200)


# Each case comes with the variants of the loop that could be the best for it.
CASES = {
    "power-law": (power_law, ["csr"]),
    "connectome": (connectome, ["csr", "dense"]),
    "mixed-models": (mixed_models, ["csr"]),
    "deep-feedforward": (deep_feedforward, ["csr", "dense"]),
    "deep-feedforward-batched": (deep_feedforward, ["batched"]),
    "three-trials": (three_trials, ["csr"]),
    "all-recorded": (all_recorded, ["csr"]),
    "driven": (driven, ["csr", "dense"]),
    "half-active": (half_active, ["csr", "events"]),
    "random-order": (random_order, ["csr"]),
}


def measure(options):
    header = [
        "workload",
        "flownet",
        "best loop",
        "its settings",
        "loop / flownet",
        "target",
        "verdict",
    ]
    table = Table("Other networks", header, notes=["Microseconds per tick."])
    for case, (make, variants) in chosen(CASES, options):
        if make is connectome:
            if options.connectome is None:
                table.notes.append("The connectome is skipped: give one with `--connectome`.")
                continue
            make = functools.partial(connectome, path=options.connectome)
        loops = [
            Contestant("loop", Settings("scipy_loop", threads, variant))
            for variant in variants
            for threads in ((1, 2) if variant in ("dense", "batched") else (1,))
        ]
        result = race(make(options.variation), [FLOWNET, *loops], options.rounds, options.check)
        own, best = result.best(FLOWNET.name), result.best("loop")
        settings = [str(loop.settings) for loop in loops if best and result.times.get(loop) == best]
        verdict = at_least(ratio(best, own), 1, "×")
        table.add(case, figure(own), figure(best), "".join(settings[:1]), *verdict)
        table.add_faults(case, result)
    return table
