"""Threads are shared by all simulations, and change no bit whatever becomes of them."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from flownet import Network, RunError, Simulation
from flownet.engine.compiled import planner, team
from tests.engine.test_layouts import random_network
from tests.engine.test_same_bits import everything

pytestmark = pytest.mark.usefixtures("eager_threads")


def lattice(side):
    edges = nx.to_scipy_sparse_array(nx.grid_2d_graph(side, side, periodic=True)).tocoo()
    options = {"model": "stochastic", "low": -1, "noise": 0.3, "update": "sequential", "seed": 1}
    return Network.from_arrays(side * side, edges.row, edges.col, 0.9, **options)


def outputs(network, threads):
    return Simulation(network, engine="compiled", threads=threads).run(20).output


@pytest.fixture
def meetings(monkeypatch):
    """How often the threads have met, for each slice of ticks that they shared."""
    run, counts = team.Team.run, []

    def counting(self, first, stop, threads, apart=1):
        run(self, first, stop, threads, apart)
        if threads > 1:
            counts.append(self._assembly.arrivals[0] // threads)

    monkeypatch.setattr(team.Team, "run", counting)
    return counts


@pytest.mark.parametrize("threads", [2, 3])
def test_helpers_draw_for_levels_that_are_too_small_to_split(threads, meetings, monkeypatch):
    monkeypatch.setattr(planner, "SHARED_WORK", 2000)
    network = lattice(40)
    simulation = Simulation(network, engine="compiled", threads=threads)
    np.testing.assert_array_equal(simulation.run(20).output, outputs(network, 1))
    plan = simulation._stepper.engine._plan
    assert (plan.parts, plan.has_helpers) == (threads, True)
    assert sum(meetings) == 20


@pytest.mark.parametrize(("shortest", "count"), [(1, 48), (2, 24), (3, 24), (7, 12), (15, 6)])
def test_threads_meet_only_as_often_as_the_shortest_delay_needs(shortest, count, meetings):
    network = random_network(1, ["tanh"], delays=range(shortest, shortest + 9), noise=0.1)
    simulation = Simulation(network, engine="compiled", threads=3)
    traces = [simulation.run(ticks).output for ticks in (5, 43)]
    assert sum(meetings) == count
    np.testing.assert_array_equal(np.vstack(traces), Simulation(network, threads=1).run(48).output)


@pytest.mark.parametrize("trials", [1, 2])
def test_threads_that_are_apart_stop_at_the_very_tick_that_fails(trials):
    network = random_network(2, ["linear", "lif"], delays=[8, 9], weights=[-1e40])
    ends = []
    for options in ({"engine": "process"}, {"engine": "compiled", "threads": 3}):
        simulation = Simulation(network, trials=trials, record=everything(network), **options)
        with pytest.raises(RunError) as failure:
            simulation.run(200)
        tick = simulation.tick
        simulation.set_edges(True, weight=0.0)
        ends.append((str(failure.value), tick, simulation.run(3).values("potential")))
    np.testing.assert_equal(*ends)
    assert ends[0][1] % 8 != 7  # so it is no tick at which they meet


def test_an_input_that_another_thread_feeds_makes_them_meet_in_every_tick(meetings):
    rng = np.random.default_rng(3)
    source, target = rng.integers(0, 300, 3000), rng.integers(1, 300, 3000)
    options = {"model": ["input"] + ["tanh"] * 299, "noise": [0] + [0.1] * 299, "seed": 1}
    network = Network.from_arrays(300, source, target, 0.3, 8, **options)
    traces = []
    for threads in (1, 3):
        simulation = Simulation(network, engine="compiled", threads=threads)
        simulation.feed(0, 150)
        traces.append(simulation.run(40).output)
    np.testing.assert_array_equal(*traces)
    assert sum(meetings) >= 40


def test_simulations_in_several_threads_do_not_wait_for_each_others_helpers():
    network = lattice(6)
    with ThreadPoolExecutor(3) as callers:
        together = list(callers.map(outputs, [network] * 3, [3] * 3))
    np.testing.assert_array_equal(together, [outputs(network, 1)] * 3)


def test_a_run_goes_on_alone_if_the_system_has_too_few_threads(monkeypatch):
    start, started = threading.Thread.start, []

    def start_only_one(thread):
        started.append(thread)
        if len(started) > 1:
            raise RuntimeError("can't start new thread")
        start(thread)

    team._idle_helpers.cache_clear()
    monkeypatch.setattr(threading.Thread, "start", start_only_one)
    np.testing.assert_array_equal(outputs(lattice(12), 3), outputs(lattice(12), 1))
    assert len(started) > 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_has_helpers_of_its_own():
    network = lattice(12)
    expected = outputs(network, 3)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(outputs(network, 3), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_costly_neurons_are_shared_among_threads_even_without_edges(monkeypatch):
    monkeypatch.setattr(planner, "SHARED_WORK", 10_000)
    parts = []
    for model in ("tanh", "hodgkin_huxley"):
        network = Network.from_arrays(300, [0], [1], model=model, dt=0.01)
        simulation = Simulation(network, engine="compiled", threads=3)
        simulation.run(1)
        parts.append(simulation._stepper.engine._plan.parts)
    assert parts == [1, 3]
