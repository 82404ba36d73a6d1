"""The two calls that most programs need: `run` and `load`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from flownet.errors import InputError, quoted
from flownet.network import Network
from flownet.scenario import ExpectationError, Scenario
from flownet.scenario.library import find_scenario
from flownet.simulation import Simulation, Trace

if TYPE_CHECKING:
    import networkx as nx


def load(
    path: str | os.PathLike[str],
    *,
    seed: int | None = None,
    params: Mapping[str, float | str] | None = None,
    clamp: Mapping[Any, Any] | None = None,
) -> Scenario:
    """Read a scenario file and build its network.

    Parameters
    ----------
    path
        A file, or the name of a bundled scenario.
    seed
        Draws the wiring and parameters, instead of the file's seed.
    params
        New values for the file's params: numbers, or arithmetic as text.
    clamp
        Outputs at which to hold some choices of nodes, before tick 0 too.

    Raises
    ------
    InputError
        With the file, line, cause and remedy.

    Examples
    --------
    >>> load("feedback", params={"w": 0.9}).network.edges.weight
    array([0.9, 0.9])
    """
    from flownet.scenario.loading import load_scenario

    return load_scenario(find_scenario(path), seed, params or {}, clamp or {})


def run(
    source: nx.Graph | Network | Scenario | str | os.PathLike[str],
    ticks: int | None = None,
    *,
    seed: int | None = None,
    trials: int | None = None,
    record: Any = None,
    engine: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Trace:
    """Simulate a network from tick 0.

    Parameters
    ----------
    source
        A networkx graph, a `Network`, a `Scenario`, or what `load` takes.
    ticks
        How many ticks to compute. A scenario may give this itself.
    seed
        With a `Network` it draws only what differs between trials. With anything else it
        draws the wiring and parameters too.
    trials, record, engine, threads, **options
        As for `Simulation`. They override a scenario's.

    Raises
    ------
    ExpectationError
        If a scenario, run as written, misses its ``expect``.

    Examples
    --------
    >>> run("feedback", ticks=3)["y"]
    array([0.5  , 0.25 , 0.125])
    """
    options |= {"trials": trials, "record": record, "engine": engine, "threads": threads}
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, str | os.PathLike):
        return _run_scenario(load(source, seed=seed), ticks, options)
    if isinstance(source, Scenario):
        return _run_scenario(source if seed is None else source.reseeded(seed), ticks, options)
    if not isinstance(source, Network):
        if not hasattr(source, "adjacency"):
            raise InputError(
                f"cannot run {quoted(source)}",
                remedy="Give a networkx graph, a Network, a Scenario or a path. "
                "Network.from_matrix takes a matrix.",
            )
        source = Network.from_graph(source, seed=seed)
    return Simulation(source, seed=seed, **options).run(_required(ticks))


def _run_scenario(scenario: Scenario, ticks: int | None, options: Mapping[str, Any]) -> Trace:
    simulation = scenario.simulation(**options)
    checker = scenario.checker(simulation)
    trace = simulation.run(_required(scenario.ticks if ticks is None else ticks))
    checker.see(trace)
    if misses := checker.finish():
        raise ExpectationError.of(misses, trace)
    return trace


def _required(ticks: int | None) -> int:
    if ticks is None:
        raise InputError("the number of ticks is not given", remedy="Pass ticks=100, or the like.")
    return ticks
