"""The compiled engine. A tick is a short program of calls to separately cached Numba kernels.

`placement` decides where nodes lie, `planner` how their sums are made, `routines` lists the calls
for each population, and `driver` runs them. Importing this package does not load Numba.
"""

import importlib
import os
import sys

from flownet.engine import work
from flownet.engine.interface import Engine
from flownet.engine.state import Setup, State
from flownet.network.needs import Feature

FEATURES = {
    Feature.STATE,
    Feature.NOISE,
    Feature.CHANCE,
    Feature.TIME,
    Feature.GENERATORS,
    Feature.SINGLE_TURNS,
    Feature.PORTS,
    Feature.WIDE_RULES,
    Feature.CARRIES,
    Feature.EDGE_MODELS,
}

_KERNELS = "flownet.engine.compiled.kernel"
_SECONDS_TO_LOAD_NUMBA = 0.5
_SECONDS_TO_PLAN = 0.02
_SECONDS_FOR_AN_EDGE = 5e-10
_WORK_FOR_A_THREAD = 40_000


def seconds(setup: Setup, ticks: int) -> float:
    """The time to start, and that of the ticks if all cores work on them."""
    start = _SECONDS_TO_PLAN if _KERNELS in sys.modules else _SECONDS_TO_LOAD_NUMBA
    each_tick = setup.trials * work.of_a_tick(setup.network)
    threads = max(1, min(os.cpu_count() or 1, each_tick // _WORK_FOR_A_THREAD))
    return start + ticks * _SECONDS_FOR_AN_EDGE * each_tick / threads


def start(setup: Setup, state: State, threads: int | None) -> Engine:
    """The engine, on at most so many threads."""
    from flownet.engine.compiled.engine import CompiledEngine

    return CompiledEngine(setup, state, threads)


def pays_to_compile(seconds: float) -> bool:
    """Whether work that takes plain Python this long is done sooner by kernels."""
    return seconds >= (1e-4 if _KERNELS in sys.modules else _SECONDS_TO_LOAD_NUMBA)


def load_kernels() -> None:
    """Pay for Numba now, so that every later choice counts it as loaded."""
    importlib.import_module(_KERNELS)
