"""ReservoirPy's Reservoir, which always keeps every tick. Variants: ``csr``, ``dense``, ``jax``."""

import numpy as np

from benchmarks.simulators import timed


def build(workload, settings):
    if settings.variant == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        from reservoirpy.jax.nodes import Reservoir
    else:
        from reservoirpy.nodes import Reservoir

    step = {"activation": lambda v: (v > 0) * 1.0} if workload.model == "threshold" else {}
    node = Reservoir(
        W=workload.matrix(dense=settings.variant != "csr"),
        Win=np.zeros((workload.size, 0)),
        bias=workload.bias,
        **step,
    )
    no_input = np.zeros((workload.ticks, 0))
    node.initialize(no_input)

    def trial(initial):
        node.state = {"out": initial}
        return np.array(node.run(no_input)[-1])

    starts = np.atleast_2d(workload.initial)
    trial(starts[0])  # the JAX form compiles on its first run
    return timed(lambda: np.array([trial(initial) for initial in starts]))
