"""The multipliers of attractors in models with state or edge models, and how they are listed."""

import numpy as np
import pytest

import flownet
from flownet import Network, analysis


def scenario(tmp_path, text):
    (path := tmp_path / "scenario.yaml").write_text(text)
    return flownet.load(path)


def test_henons_two_cycle_and_saddles_have_their_multipliers(tmp_path):
    a, b = 0.5, 0.3
    text = f"""
    seed: 1
    models:
      henon:
        state: {{x: 0, y: 0}}
        equations: |
          before = x
          x = 1 - {a} * x * x + y
          y = {b} * before
        output: x
    neurons:
      map: {{model: henon, x: {{uniform: [-0.5, 0.5]}}}}
    """
    found = analysis.attractors(scenario(tmp_path, text), samples=5)

    def radius(*xs):
        product = np.linalg.multi_dot([np.eye(2), *([[-2 * a * x, 1], [b, 0]] for x in xs)])
        return np.abs(np.linalg.eigvals(product)).max()

    [cycle] = found
    assert cycle.period == 2
    assert cycle.multiplier == pytest.approx(radius(*cycle.states.ravel()))
    roots = np.sort(np.roots([a, 1 - b, -1]))
    assert [point.states.item() for point in found.other_fixed_points] == pytest.approx(roots)
    multipliers = [point.multiplier for point in found.other_fixed_points]
    assert multipliers == pytest.approx([radius(x) for x in roots])


def test_an_edge_model_without_state_counts_in_the_multiplier():
    squaring = flownet.edge_formula("squaring", sends="weight * pre * pre")
    neuron = Network.from_arrays(1, [0], [0], 1, model="linear", bias=0.16, edge_model=squaring)
    found = analysis.attractors(neuron, samples=5, seed=1)
    points = [(a.states.item(), a.multiplier) for a in [*found, *found.other_fixed_points]]
    assert np.array(points) == pytest.approx(np.array([[0.2, 0.4], [0.8, 1.6]]))


def test_the_bumps_of_a_ring_are_listed_by_where_they_are(tmp_path, cli):
    text = """
    seed: 1
    neurons:
      quiet: {model: relu, size: 45}
      ring: {model: relu, size: 24, leak: 0.3, bias: 1}
    edges:
      - {from: ring, to: ring, weight: (4 * cos(2 * pi * (i - j) / 24) - 2) / 24}
    """
    found = analysis.attractors(scenario(tmp_path, text), samples=6)
    lines = [found.describe(bump) for bump in found]
    assert len(set(lines)) == len(lines) == 6
    for bump, line in zip(found, lines, strict=True):
        assert f"{found.names[bump.states.argmax()]} = " in line
        assert bump.stability == "marginal"
    assert "side by side" in found.note
    assert "ring.23" in cli("attractors", tmp_path / "scenario.yaml", "--samples", 6).out


@pytest.mark.parametrize("unit", [1e-6, 1e-12])
def test_a_cycle_of_tiny_values_is_not_taken_for_rest(unit):
    logistic = flownet.neuron_formula(
        "crowd",
        params={"room": 1},
        state={"x": 0},
        equations="x = 3.2 * x * (1 - x / room)",
        output="x",
    )
    network = Network.from_arrays(1, [], [], model=logistic, room=unit, x={"uniform": [0, unit]})
    found = analysis.attractors(network, samples=10, seed=1)
    [cycle] = found.attractors
    swing = (0.2 * 4.2) ** 0.5
    assert cycle.states.ravel() / unit == pytest.approx([(4.2 - swing) / 6.4, (4.2 + swing) / 6.4])
    assert cycle.multiplier == pytest.approx(4 + 2 * 3.2 - 3.2**2)
    assert [point.states.item() / unit for point in found.other_fixed_points] == pytest.approx(
        [0, 2.2 / 3.2]
    )
