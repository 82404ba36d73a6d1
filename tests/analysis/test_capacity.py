"""Memory capacity, against what is known for linear networks."""

import networkx as nx
import numpy as np
import pytest

import flownet
from flownet import InputError, Network
from flownet.analysis.capacity import memory_capacity
from tests.support.learning import reservoir


def echo(gain, **neuron):
    models = ["input", "linear"]
    return Network.from_arrays(2, [0, 1], [1, 1], [1, gain], [0, 1], model=models, seed=1, **neuron)


@pytest.mark.parametrize("kind", ["rotation", "random"])
def test_twenty_linear_neurons_have_a_memory_capacity_of_twenty(kind):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(20, 20))
    if kind == "rotation":
        matrix = 0.9 * np.linalg.qr(matrix)[0]
    else:  # its oldest memories are a billion times weaker than its newest
        matrix *= 0.5 / np.abs(np.linalg.eigvals(matrix)).max()
    found = memory_capacity(reservoir(matrix, rng.normal(size=20), "linear", bias=0.3))
    assert found.total == pytest.approx(20, abs=0.15)
    assert (found.independent, len(found.names), found.is_complete) == (20, 21, True)


def test_one_neuron_forgets_geometrically_and_noise_takes_its_share():
    shares = (1 - 0.6**2) * 0.6 ** (2 * np.arange(8))
    assert memory_capacity(echo(0.6), lags=8).by_lag == pytest.approx(shares, abs=0.01)
    noisy = memory_capacity(echo(0.6, noise=[0, 2 / 3**0.5]), amplitude=2, lags=8)
    assert noisy.by_lag == pytest.approx(shares / 2, abs=0.01)


def test_the_lags_grow_until_a_long_memory_has_faded():
    found, cut_short = memory_capacity(echo(0.985)), memory_capacity(echo(0.985), lags=20)
    assert found.total == pytest.approx(1, abs=0.1)
    assert len(found.by_lag) > 100
    assert "has not faded" in repr(cut_short)


def test_each_engine_finds_a_long_delay_behind_an_edge_model(engine, monkeypatch):
    monkeypatch.setattr("flownet.engine.batch.best_engine", lambda *_: engine)
    graph = nx.DiGraph()
    graph.add_node("x", model="input")
    graph.add_node("one", model="input", signal={"constant": 1})
    graph.add_edge("x", "y", delay=150, model=flownet.edge_formula("twice", sends="2 * pre"))
    found = memory_capacity(Network.from_graph(graph, model="linear", seed=1), ticks=500)
    assert (found.input, found.reach) == ("x", 150)
    assert found.by_lag[150] == pytest.approx(1)


def test_chance_does_not_make_the_capacity_negative():
    models, weights = ["input", "linear"], [0, -1]
    flipper = Network.from_arrays(2, [0, 1], [1, 1], weights, model=models, initial=[0, 1])
    found = [memory_capacity(flipper, ticks=200, seed=seed) for seed in range(5)]
    assert min(each.by_lag.sum() for each in found) < min(each.total for each in found) == 0


def test_what_never_hears_the_input_has_no_capacity():
    deaf = Network.from_arrays(31, [], [], model=["input"] + ["stochastic"] * 30, seed=1)
    assert memory_capacity(deaf, ticks=5000).total == pytest.approx(0, abs=0.06)
    still = Network.from_arrays(2, [], [], model=["input", "tanh"], bias=[0, 1])
    assert memory_capacity(still, ticks=100).total == 0


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["linear"] * 3, {}, "no input"),
        (["input", "input", "linear"], {}, r"Name one of \['0', '1'\]"),
        (["input", "input", "linear"], {"input": "2"}, "one input"),
        (["input", "linear", "linear"], {"ticks": 5}, "ticks"),
        (["input", "linear", "linear"], {"amplitude": 0}, "amplitude"),
    ],
)
def test_bad_questions_are_refused(models, options, message):
    with pytest.raises(InputError, match=message):
        memory_capacity(Network.from_arrays(3, [], [], model=models), **options)


def test_the_command_reports_the_capacity(cli):
    options = ("echo-state", "--set", "n=10", "--nodes", "res.0,res.1")
    found = cli("capacity", *options, "--json").json
    assert (found["input"], found["nodes"], found["exact"]) == ("x", ["res.0", "res.1"], False)
    assert found["total"] == pytest.approx(sum(found["by_lag"]))
    assert "before the scenario's events" in cli("capacity", *options, "--ticks", "99").out


def test_an_overflow_speaks_of_no_trace():
    growing = flownet.Network.from_arrays(2, [0, 1], [1, 1], [1, 1e9], model=["input", "linear"])
    with pytest.raises(flownet.RunError, match="overflowed") as failure:
        memory_capacity(growing)
    assert failure.value.remedy.endswith("or use a bounded model.")
