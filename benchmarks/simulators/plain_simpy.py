"""The SimPy program that one would write first: a process per neuron, waking on every tick."""

import math
import random

import simpy

from benchmarks.simulators import timed

FORMULAS = {
    "tanh": math.tanh,
    "threshold": lambda v: 1.0 if v > 0 else 0.0,
    "bernoulli": lambda v: 1.0 if random.random() < 1 / (1 + math.exp(-v)) else 0.0,
}


def build(workload, settings):
    workload = workload.side_by_side()
    formula, slots = FORMULAS[workload.model], int(workload.delay.max()) + 1
    env, ring = simpy.Environment(), [workload.initial.tolist() for _ in range(slots)]

    def neuron(place, bias, edges):
        while True:
            yield env.timeout(1)
            now, v = int(env.now) % slots, bias
            for source, weight, delay in edges:
                v += weight * ring[now - delay][source]
            ring[now][place] = formula(v)

    columns = (workload.source, workload.weight, workload.delay)
    rows = zip(*(workload.by_neuron(column).tolist() for column in columns), strict=True)
    for place, (bias, row) in enumerate(zip(workload.bias.tolist(), rows, strict=True)):
        env.process(neuron(place, bias, list(zip(*row, strict=True))))
    env.run(until=0.5)

    def advance():
        env.run(until=env.now + workload.ticks)
        return ring[int(env.now) % slots]

    return timed(advance)
