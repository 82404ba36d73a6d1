"""Every layout gives the bits of the process engine, on networks large enough to use it."""

import numpy as np
import pytest

from flownet import Network, Simulation
from flownet.engine.compiled import planner, random_turns, routines
from flownet.engine.compiled.layouts import LAYOUTS, Ahead, Panels, Rows, Slices, ahead, slices

SHAPES = {
    "rate": {"models": ["tanh"]},
    "dense": {"models": ["tanh"], "size": 70, "degree": 90},
    "hubs": {"models": ["tanh", "relu", "sign"], "has_hubs": True},
    "delays": {"models": ["tanh"], "delays": range(1, 21), "degree": 40},
    "long-delays": {"models": ["lif", "tanh"], "delays": [9, 10, 30]},
    "one-long-delay": {"models": ["tanh"], "delays": [8]},
    "middling-delays": {"models": ["tanh"], "delays": [2, 4, 5, 7]},
    "layers": {"models": ["tanh", "step"], "delays": [0, 0, 1], "degree": 30},
    "spiking": {"models": ["lif", "stochastic"], "delays": [1, 2, 3]},
    "whole": {"models": ["step", "sign"], "weights": [-1, 1], "degree": 6},
    "whole-and-wide": {"models": ["signum"], "weights": [-70, -3, 0, 2, 90], "delays": [1, 2]},
    "whole-and-huge": {"models": ["step"], "weights": [-50_000, 1, 40_000]},
    "decimal-ties": {"models": ["sign"], "weights": [0.1, 0.2, -0.3, 0.7, -0.8], "degree": 4},
    "in-turns": {"models": ["stochastic"], "update": "sequential", "degree": 2, "weights": [1]},
}


def random_network(
    seed, models, size=203, degree=12, delays=(1,), weights=None, has_hubs=False, **options
):
    rng = np.random.default_rng(seed)
    count = size * degree
    source = rng.integers(0, size, count)
    target = (size * rng.random(count) ** (4 if has_hubs else 1)).astype(int)
    delay = rng.choice(delays, count)
    delay[(delay == 0) & (source * 3 // size >= target * 3 // size)] = 1
    weight = rng.normal(0, degree**-0.5, count) if weights is None else rng.choice(weights, count)
    model = rng.choice(models, size).tolist()
    initial = {"choice": [0, 1]}
    return Network.from_arrays(
        size, source, target, weight, delay, model=model, initial=initial, seed=seed, **options
    )


@pytest.fixture(params=LAYOUTS, ids=lambda layout: layout.__name__)
def layout(request):
    return request.param


@pytest.fixture
def built(layout, monkeypatch, eager_threads):
    """Make the planner take one layout wherever it suits, and list the bands that got it."""
    build, bands = layout.build, []
    monkeypatch.setattr(planner, "LAYOUTS", {Rows, layout})
    monkeypatch.setattr(layout, "cost", lambda self, activity: 0.0)
    monkeypatch.setattr(layout, "build", lambda self: bands.append(self.band) or build(self))
    return bands


def history(network, **options):
    """Two trials of a run in odd pieces, with a return to a snapshot and a fractional clamp."""
    sim = Simulation(network, record={"variables": ["output", "net_input"]}, **options)
    traces = [sim.run(13)]
    snapshot = sim.snapshot()
    traces.append(sim.run(6))
    sim.restore(snapshot)
    traces.append(sim.run(11))
    sim.clamp([3, 50], 0.25)
    traces.append(sim.run(9))
    pieces = [
        trace.values(name).reshape(sim.trials, -1)[:2]
        for trace in traces
        for name in ("output", "net_input")
    ]
    return np.hstack(pieces).view(np.int64)


@pytest.fixture(scope="module")
def expected():
    networks = {
        name: random_network(seed, **shape) for seed, (name, shape) in enumerate(SHAPES.items())
    }
    return {
        name: (network, history(network, engine="process", trials=2))
        for name, network in networks.items()
    }


def test_a_layout_keeps_every_bit(layout, built, expected):
    runs = [(1, 1), (2, 3)]
    if layout in (Rows, Panels):  # the others take one trial at a time
        runs += [(3, 2), (7, 1), (14, 2), (70, 3), (400, 2)]
    for name, (network, bits) in expected.items():
        for trials, threads in runs:
            got = history(network, engine="compiled", trials=trials, threads=threads)
            np.testing.assert_array_equal(got, bits[:trials], f"{name}, {trials} trials")
    assert len(built) > 5


@pytest.mark.parametrize("layout", [Ahead])
@pytest.mark.parametrize("tiers", ahead._CHOICES)
def test_any_tiers_keep_every_bit_while_their_tables_slide_and_start_anew(
    tiers, built, expected, monkeypatch
):
    monkeypatch.setattr(ahead, "_CHOICES", [tiers])
    network, bits = expected["delays"]
    np.testing.assert_array_equal(history(network, engine="compiled", trials=2), bits)
    summed_ahead = (
        Simulation(network, engine="compiled", threads=1).run(3 * ahead._MOST_SLID).output
    )
    assert built
    monkeypatch.setattr(planner, "LAYOUTS", [Rows])
    by_rows = Simulation(network, engine="compiled", threads=1).run(3 * ahead._MOST_SLID).output
    np.testing.assert_array_equal(summed_ahead, by_rows)


@pytest.mark.parametrize("layout", [Slices])
def test_fetching_the_edges_of_large_networks_early_keeps_every_bit(built, expected, monkeypatch):
    monkeypatch.setattr(slices, "_CACHED_EDGES", 1)
    network, bits = expected["hubs"]
    np.testing.assert_array_equal(history(network, engine="compiled", trials=2), bits)
    assert built


@pytest.mark.parametrize("name", ["decimal-ties", "spiking", "whole"])
def test_kernels_for_parameters_that_are_alike_keep_every_bit(name, expected, monkeypatch):
    monkeypatch.setattr(routines, "MANY_ELEMENTS", 1)
    network, bits = expected[name]
    np.testing.assert_array_equal(history(network, engine="compiled", trials=2), bits)


def test_the_layout_follows_the_activity_without_changing_a_bit():
    network = random_network(1, ["stochastic"], size=600, degree=60, bias=-6)
    traces, layouts = [], []
    for engine in ("process", "compiled"):
        sim = Simulation(network, engine=engine, threads=1)
        for bias in (-6, 6):
            sim.set("*", bias=bias)
            traces.append(sim.run(40).output)
            if engine == "compiled":
                layouts.append(type(sim._stepper.engine._plan.summations[0].chosen).__name__)
    np.testing.assert_array_equal(traces[:2], traces[2:])
    assert layouts[0] == "Push" != layouts[1]


def test_a_layout_that_is_slow_to_build_waits_for_a_long_run(monkeypatch):
    network = random_network(1, ["step"], size=3000, weights=[-1, 1])
    sim, traces, layouts = Simulation(network, engine="compiled", threads=1), [], []
    for ticks in (100, 300):
        traces.append(sim.run(ticks).output)
        layouts.append(type(sim._stepper.engine._plan.summations[0].chosen).__name__)
    assert layouts[0] != "Bits" == layouts[1]
    monkeypatch.setattr(planner, "LAYOUTS", [Rows])
    by_rows = Simulation(network, engine="compiled").run(400).output
    np.testing.assert_array_equal(np.vstack(traces), by_rows)


def test_fetching_the_edges_of_later_turns_changes_nothing(monkeypatch):
    monkeypatch.setattr(random_turns, "CACHED_EDGES", 1)
    network = random_network(1, ["tanh", "sign"], size=30, has_hubs=True, update="random")
    slow, fast = (Simulation(network, engine=each, trials=2) for each in ("process", "compiled"))
    np.testing.assert_array_equal(fast.run(9).output, slow.run(9).output)


@pytest.mark.parametrize("trials", [1, 5, 50])
@pytest.mark.parametrize("most_at_once", [1, 3])
def test_spikes_at_given_times_are_found_in_every_tile(trials, most_at_once):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, most_at_once + 1, (2, 9, 601)) * (rng.random((2, 9, 601)) < 0.1)
    trains = [[np.repeat(np.arange(9), own).tolist() for own in each.T] for each in counts]
    network = Network.from_arrays(601, [], [], model="input", signal={"spikes": trains[0]})
    sim = Simulation(network, engine="compiled", trials=trials)
    first = sim.run(4).output
    sim.set("*", spikes=trains[1])
    outputs = np.concatenate([first, sim.run(5).output], axis=-2)
    expected = np.vstack([counts[0, :4], counts[1, 4:]])
    np.testing.assert_array_equal(outputs, np.broadcast_to(expected, outputs.shape))


def test_a_slice_is_long_enough_to_pay_for_the_copy_that_it_begins_with():
    network = random_network(1, ["tanh"], delays=[500])
    engines = [
        Simulation(network, engine="compiled", trials=trials)._stepper.engine for trials in (1, 200)
    ]
    assert engines[0].fewest_ticks == 1
    assert engines[1].fewest_ticks > network.edges.depth


@pytest.mark.parametrize(("model", "lanes"), [("lif", 1), ("tanh", 16)])
def test_trials_of_spiking_neurons_run_one_at_a_time_beside_any_inputs(model, lanes):
    rng, neurons = np.random.default_rng(0), np.arange(200, 400)
    source, target = np.r_[neurons - 200, rng.choice(neurons, 12_000)], np.tile(neurons, 61)
    models = ["input"] * 200 + [model] * 200
    network = Network.from_arrays(400, source, target, 0.01, model=models, signal={"poisson": 2})
    assert (
        Simulation(network, engine="compiled", trials=16)._stepper.engine._placement.lanes == lanes
    )
