"""A saved network gives the same trace."""

import networkx as nx
import numpy as np
import pytest
from cli_support import ODD_NAMES
from hypothesis import given, settings
from networks import graphs

import flownet
from flownet import InputError, Network
from flownet.scenario import bundled, writing


def assert_same_trace(network, path, ticks=12):
    flownet.save(network, path, ticks=ticks, force=True)
    before, after = flownet.run(network, ticks), flownet.run(path)
    assert before.names == after.names
    assert before.output.tobytes() == after.output.tobytes()


@pytest.mark.parametrize(("suffix", "most"), [(".yaml", 5000), (".json", 5000), (".yaml", 0)])
def test_random_networks(tmp_path, monkeypatch, suffix, most):
    monkeypatch.setattr(writing, "MOST_WRITTEN_EDGES", most)
    monkeypatch.setattr(writing, "MOST_WRITTEN_SERIES", most)

    @settings(max_examples=40)
    @given(graphs())
    def check(graph):
        network = Network.from_graph(graph, seed=1)
        try:
            flownet.run(network, 12)
        except flownet.RunError:
            return
        assert_same_trace(network, tmp_path / f"saved{suffix}")

    check()


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_scenario_keeps_its_events_and_expectations(name, tmp_path):
    scenario = flownet.load(name, params={})
    flownet.save(scenario, tmp_path / "saved.yaml")
    again = flownet.load(tmp_path / "saved.yaml")
    assert (again.title, again.expect, again.training) == (scenario.title, scenario.expect, None)
    assert flownet.run(again).output.tobytes() == flownet.run(scenario).output.tobytes()


@pytest.mark.parametrize("most", [5000, 0])
def test_names_stay_as_they_are(tmp_path, monkeypatch, most):
    monkeypatch.setattr(writing, "MOST_WRITTEN_EDGES", most)
    names = [
        *ODD_NAMES,
        "007",
        "null",
        "on",
        " a ",
        "*",
        "a.0",
        "a.1",
        "a",
        "b.1",
        "b.0",
        "<<",
        "x: y",
        "1e3",
    ]
    graph = nx.path_graph(names, nx.DiGraph)
    assert_same_trace(Network.from_graph(graph, model="linear", bias=0.1), tmp_path / "saved.yaml")


def test_groups_keep_what_differs_between_members(tmp_path):
    graph = nx.DiGraph()
    for k in range(3):
        graph.add_node(f"n.{k}", model="step", tie=["low", "high", "hold"][k], initial=[k, 1])
    for k in range(3):
        graph.add_node(f"x.{k}", signal=np.arange(4) * k / 7)
        graph.add_edge(f"x.{k}", f"n.{k}", weight=1 - k)
    assert_same_trace(Network.from_graph(graph), tmp_path / "saved.yaml")
    assert (tmp_path / "saved.yaml").read_text().count("size: 3") == 2


def test_a_flipped_pattern_is_flipped_alike(tmp_path):
    (tmp_path / "p.csv").write_text("1,-1,1,1\n")
    (tmp_path / "s.yaml").write_text(
        "neurons: {p: {model: sign, size: 4, initial: {file: p.csv, flip: 0.5}}}\n"
        "edges: [{from: p, to: p, connect: one_to_one}]"
    )
    assert_same_trace(flownet.load(tmp_path / "s.yaml").network, tmp_path / "saved.yaml")


def test_no_file_is_written_if_one_exists(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_WRITTEN_EDGES", 0)
    (tmp_path / "saved.edges.npz").write_text("precious")
    with pytest.raises(InputError, match=r"saved\.edges\.npz: this file exists"):
        flownet.save(flownet.load("xor"), tmp_path / "saved.yaml")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_ticks_are_checked_before_they_are_written(tmp_path):
    network, path = Network.from_arrays(1, [], [], model="linear"), tmp_path / "one.yaml"
    with pytest.raises(InputError, match="ticks must be a whole number"):
        flownet.save(network, path, ticks=-1)
    flownet.save(network, path, ticks=np.int64(3))
    assert flownet.load(path).ticks == 3
