"""The simulated annealer of dwave-samplers, held at one temperature, with spins in index order.

The variant is its acceptance criterion.
"""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler


def build(workload, settings):
    once = workload.source < workload.target
    bonds = (workload.source[once], workload.target[once], -workload.weight[once])
    model = dimod.BQM.from_numpy_vectors(-workload.bias, bonds, 0, "SPIN")

    def run():
        samples = SimulatedAnnealingSampler().sample(
            model,
            beta_schedule_type="custom",
            beta_schedule=np.full(workload.ticks, 1 / workload.parameters["temperature"]),
            proposal_acceptance_criteria=settings.variant,
            randomize_order=False,
            seed=1,
            initial_states=(workload.initial.astype(np.int8), range(workload.size)),
        )
        spins = samples.record.sample[0][np.argsort(list(samples.variables))]
        return spins, samples.info["timing"]["sampling_ns"] / 1e9

    return run
