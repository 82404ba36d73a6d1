"""Fixed and slow points against closed forms, from Python and the command line."""

import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure

import flownet
from flownet import InputError, Network, analysis
from flownet.analysis.equilibria import modes
from tests.support.cli import assert_refused

REST = 0.9575040240772688  # solves y = tanh(2 y)

EVENTS = """
ticks: 20
neurons:
  y: {model: tanh, initial: 0.3}
edges:
  - {from: y, to: y, weight: 2}
events:
  - {at: 10, set: {y: {bias: 2}}}
"""


def switches(count):
    return Network.from_matrix(2 * np.eye(count), rows="targets", model="tanh")


def test_all_81_points_of_four_switches_are_found():
    found = analysis.fixed_points(switches(4), seed=0)
    signs = [tuple(np.sign(point.state.round(6))) for point in found]
    assert sorted(signs) == list(itertools.product([-1, 0, 1], repeat=4))
    for point, sign in zip(found, signs, strict=True):
        assert point.state == pytest.approx(REST * np.array(sign), abs=1e-9)
        assert point.unstable_count == sign.count(0)


@pytest.mark.parametrize(
    ("unit", "start"), [(1e-3, 0.9), (1e-6, 0.9), (1e-12, 0.9), (1e6, 0.9), (1, 1e-6)]
)
def test_the_points_depend_neither_on_the_unit_nor_on_a_start_near_0(unit, start):
    cubic = "dx/dt = -x * (x / unit - 0.3) * (x / unit - 1)"
    model = flownet.neuron_formula(
        "switch", params={"unit": 1}, state={"x": start * unit}, equations=cubic, output="x"
    )
    network = Network.from_arrays(1, [], [], model=model, dt=0.1, unit=unit)
    found = analysis.fixed_points(network, ticks=100, samples=30, seed=1)
    assert [point.state.item() / unit for point in found] == pytest.approx([0, 1, 0.3], abs=1e-9)
    assert [point.stability for point in found] == ["stable", "stable", "unstable"]
    assert not found.slow


@pytest.mark.parametrize("threshold", [0.3, 0.003])
def test_a_small_start_hides_no_large_point_where_the_rule_bends(threshold):
    equations = [f"dx/dt = -x * (x - {threshold}) * (x - 1)", "de/dt = x * x - e"]
    model = flownet.neuron_formula("m", state={"x": 2e-3, "e": 0}, equations=equations, output="x")
    network = Network.from_arrays(1, [], [], model=model, dt=0.1)
    found = analysis.fixed_points(network, ticks=100, samples=40, seed=1)
    assert [point.outputs.item() for point in found] == pytest.approx([0, 1, threshold], abs=1e-9)


def test_a_point_far_beyond_the_run_is_found_through_an_edge_model():
    squaring = flownet.edge_formula("squaring", sends="weight * pre * pre")
    neuron = Network.from_arrays(1, [0], [0], 0.25, model="linear", bias=0.75, edge_model=squaring)
    facts = [(p.state.item(), p.eigenvalues[0]) for p in analysis.fixed_points(neuron, seed=1)]
    assert np.array(facts) == pytest.approx(np.array([[1, 0.5], [3, 1.5]]))


def test_a_slow_point_is_where_the_slope_is_one():
    tilted = Network.from_arrays(1, [0], [0], weight=2, bias=0.6, model="tanh")
    [slow] = analysis.fixed_points(tilted, seed=1).slow
    place = (-np.arctanh(0.5**0.5) - 0.6) / 2
    assert slow.state.item() == pytest.approx(place, abs=1e-3)
    assert slow.residual == pytest.approx(-(0.5**0.5) - place, rel=1e-4)


def test_ports_and_delays_are_in_the_jacobian(tmp_path):
    (path := tmp_path / "product.yaml").write_text("""
    neurons:
      y: {model: product}
    edges:
      - {from: y, to: y, port: a}
      - {from: y, to: y, port: b, delay: 2}
    """)
    found = analysis.fixed_points(flownet.load(path), [[0.1], [1.2]])
    assert found.names == ("y", "y[-1]")
    assert found[1].jacobian.toarray() == pytest.approx(np.array([[1, 1], [1, 0]]))
    golden = (1 + 5**0.5) / 2
    assert found[1].unstable_directions[0] == pytest.approx([golden, 1] / np.hypot(golden, 1))


def test_the_weight_of_a_plastic_edge_is_part_of_the_state(tmp_path):
    (path := tmp_path / "oja.yaml").write_text("""
    inputs:
      x: {constant: 2}
    neurons:
      y: {model: linear}
    edges:
      - {from: x, to: y, weight: 0.3, model: oja}
    """)
    found = analysis.fixed_points(flownet.load(path), {"x->y.weight": [-1.1, 0.01, 0.9]})
    weights = [point.state[found.names.index("x->y.weight")] for point in found]
    assert weights == pytest.approx([-1, 1, 0], abs=1e-9)
    assert [point.stability for point in found] == ["stable", "stable", "unstable"]


@pytest.mark.parametrize("most_dense", [300, 5000])
def test_a_large_state_gets_its_leading_eigenvalues_and_directions(most_dense, monkeypatch):
    monkeypatch.setattr(modes, "_MOST_DENSE", most_dense)
    weights = np.random.default_rng(0).normal(0, 0.4 / 20, (400, 400)) + 2 / 400
    network = Network.from_matrix(weights, rows="targets", model="tanh")
    *memories, saddle = analysis.fixed_points(network, {"*": [-1, 0.01, 1]})
    assert [point.stability for point in memories] == ["stable", "stable"]
    assert memories[0].state == pytest.approx(np.tanh(weights @ memories[0].state), abs=1e-10)
    [direction] = saddle.unstable_directions
    assert weights @ direction == pytest.approx(saddle.eigenvalues[0].real * direction)


def test_events_need_a_tick_and_a_trace_is_taken_at_its_end(tmp_path, cli):
    (path := tmp_path / "events.yaml").write_text(EVENTS)
    assert_refused(cli("fixed-points", path), "--at")
    before = cli("fixed-points", path, "--at", 5, "--json").json["points"]
    assert [point["state"][0] for point in before] == pytest.approx([-REST, REST, 0])
    assert len(cli("fixed-points", path, "--at", 15, "--json").json["points"]) == 1
    assert cli("run", path, "-o", tmp_path / "run.zarr").status == 0
    assert len(cli("fixed-points", tmp_path / "run.zarr", "--json").json["points"]) == 1
    given = cli("fixed-points", tmp_path / "run.zarr", "--at", 5, "--start", "y=0.1", "--json")
    assert [point["jacobian"] for point in given.json["points"]] == [[[2]]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"starts": [[1, 2, 3]]}, r"shape \(1, 3\)"),
        ({"starts": {"z": 1}}, "no variable 'z'"),
        ({"starts": [[np.nan, 0]]}, "finite numbers"),
        ({"inputs": {0: 1}}, "is not an input"),
        ({"samples": 10**6}, "limit of 10,000"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        analysis.fixed_points(switches(2), **options)


def test_the_nullclines_of_two_switches_are_straight_lines_through_their_points():
    ax = Figure().subplots()
    analysis.fixed_points(switches(2), seed=1).plot(ax=ax)
    for axis, contour in enumerate(ax.collections[:2]):
        places = contour.get_paths()[0].vertices[:, axis]
        assert np.unique(places.round(2)).tolist() == [-0.96, 0, 0.96]
