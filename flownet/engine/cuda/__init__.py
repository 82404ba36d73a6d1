"""The engine for NVIDIA's graphics cards. One kernel computes many ticks, and state stays there.

Nodes lie as in the compiled engine. `sums` stores the edges, `writing` puts a network's kernel
together from its models and `steps`, `compiler` compiles it, and `card` runs it. Importing this
package loads neither Numba nor CUDA.
"""

import importlib.util
import math

from flownet.engine import compiled, work
from flownet.engine.interface import Engine
from flownet.engine.state import Setup, State
from flownet.errors import FlownetError
from flownet.limits import MOST_TICKS
from flownet.models.model import NumbaRule
from flownet.network.needs import Feature

FEATURES = {
    Feature.STATE,
    Feature.NOISE,
    Feature.CHANCE,
    Feature.TIME,
    Feature.PORTS,
    Feature.WIDE_RULES,
    Feature.CARRIES,
    Feature.EDGE_MODELS,
}

_SECONDS_TO_START = 10.0  # to wake the card and compile
_SECONDS_TO_LAY_OUT_AN_EDGE = 1e-7
_SECONDS_FOR_A_LEVEL = 3e-6
_SECONDS_FOR_AN_EDGE = 1e-11


def seconds(setup: Setup, ticks: int) -> float:
    """The time for so many ticks, or infinity if no card here can run the network."""
    network = setup.network
    each_tick = _SECONDS_FOR_A_LEVEL * (1 + int(network.levels.max()))
    each_tick += _SECONDS_FOR_AN_EDGE * setup.trials * work.of_a_tick(setup.network)
    start = _SECONDS_TO_START + _SECONDS_TO_LAY_OUT_AN_EDGE * len(network.edges)
    estimate = start + ticks * each_tick
    if estimate >= compiled.seconds(setup, ticks):
        return estimate
    # Whether the card's compiler takes a user's function shows only once the run has begun.
    if any(isinstance(each.model.rule, NumbaRule) for each in network.populations):
        return math.inf
    # Waking the card takes a second, so it is not done for a run that is only imagined.
    is_able = is_installed() and (ticks == MOST_TICKS or _fits_the_card(setup))
    return estimate if is_able else math.inf


def start(setup: Setup, state: State, threads: int | None) -> Engine:
    """The engine, on the first card that CUDA shows."""
    from flownet.engine.cuda import card, engine

    return engine.CudaEngine(setup, state, card.first_card())


def _fits_the_card(setup: Setup) -> bool:
    from flownet.engine.cuda import card, engine

    try:
        engine.require_fit(setup, card.first_card())
    except FlownetError:
        return False
    return True


def is_installed() -> bool:
    """Whether the extra ``cuda`` is."""
    return importlib.util.find_spec("numba_cuda_mlir") is not None
