"""Choosing an engine. The bits are the same, so only the time matters."""

from __future__ import annotations

import importlib
import sys

from flownet.engine.interface import Engine
from flownet.engine.state import Setup, State

ENGINES = ("auto", "process", "compiled")

_KERNELS = "flownet.engine.compiled.kernel"
_SECONDS_TO_LOAD_NUMBA = 0.5
_SECONDS_TO_PLAN = 0.02


def best_engine(setup: Setup, ticks: int) -> str:
    """The engine that would be done sooner with this many ticks, counting its start-up."""
    network = setup.network
    if not all(p.model.is_portable or p.model.is_process for p in network.populations):
        return "compiled"  # a user's formula is compiled on either engine
    draws = sum(
        len(p.nodes) * (p.draw_count + (network.update == "random")) for p in network.populations
    )
    wiring = 15.0 * network.size + 0.5 * len(network.edges)
    each_tick = 8.0 + 1.2 * network.size + 0.05 * len(network.edges) + 4.0 * draws
    past = network.edges.depth * (1.0 + 0.05 * network.size)
    seconds = 1e-6 * setup.trials * (100.0 + wiring + past + ticks * each_tick)
    return "compiled" if pays_to_compile(seconds, _SECONDS_TO_PLAN) else "process"


def pays_to_compile(seconds: float, to_prepare: float = 1e-4) -> bool:
    """Whether work that takes plain Python this long is done sooner by kernels."""
    return seconds >= (to_prepare if _KERNELS in sys.modules else _SECONDS_TO_LOAD_NUMBA)


def load_kernels() -> None:
    """Pay for Numba now, so that every later choice counts it as loaded."""
    importlib.import_module(_KERNELS)


def start_engine(name: str, setup: Setup, state: State, threads: int | None) -> Engine:
    """The engine of that name. Numba is imported only for the compiled one."""
    if name == "process":
        from flownet.engine.process import ProcessEngine

        return ProcessEngine(setup, state)
    from flownet.engine.compiled.engine import CompiledEngine

    return CompiledEngine(setup, state, threads)
