"""Textbook models whose stable states lie far from where they start."""

import numpy as np
import pytest
from scipy import optimize

import flownet
from flownet import Network, RunError, analysis


def cell(equations, dt=None, **state):
    model = flownet.neuron_formula(
        "cell", params={"r": 0.5}, state=state, equations=equations, output=next(iter(state))
    )
    return lambda r: Network.from_arrays(1, [], [], model=model, dt=dt, seed=1, r=r)


def roots_of(change, highest):
    grid = np.geomspace(1e-3, highest, 5000)
    crossings = np.flatnonzero(np.diff(np.sign(change(grid))))
    return [optimize.brentq(change, *grid[k : k + 2]) for k in crossings]


def firsts(found):
    return sorted(point.state[0] for point in found)


def test_a_population_that_levels_off_at_a_million_does_not_count_as_exploding():
    logistic = cell("dN/dt = r * N * (1 - N / 1e6)", dt=0.1, N=10)
    assert firsts(analysis.fixed_points(logistic(0.5))) == pytest.approx([0, 1e6])


def test_rickers_map_doubles_its_period_at_2_whatever_its_capacity():
    ricker = cell("N = N * exp(r * (1 - N / 1e6))", N=100)
    assert "r = 2: period doubling" in str(analysis.bifurcations(ricker, {"r": (0.5, 2.3)}))


def test_an_epidemic_among_millions_has_one_threshold():
    equations = """
        dS/dt = 0.001 * (8e7 - S) - r * S * I / 8e7
        dI/dt = r * S * I / 8e7 - 0.101 * I"""
    found = analysis.bifurcations(cell(equations, dt=0.25, S=8e7 - 10, I=10), {"r": (0.02, 0.15)})
    assert "2 branches and 1 bifurcation" in str(found)
    assert "r = 0.101: branch point" in str(found)


def test_the_outbreak_of_the_budworm_is_found_from_its_refuge():
    budworm = cell("dN/dt = r * N * (1 - N / 15) - N**2 / (1 + N**2)", dt=0.1, N=0.1)
    wanted = roots_of(lambda n: 0.5 * (1 - n / 15) - n / (1 + n**2), 100)
    assert firsts(analysis.fixed_points(budworm(0.5))) == pytest.approx([0, *wanted])


def test_a_gene_that_starts_off_is_found_to_have_an_on_state_a_hundred_times_higher():
    gene = cell("dp/dt = 0.2 + r * p**2.5 / (300**2.5 + p**2.5) - 0.02 * p", dt=1, p=0)
    wanted = roots_of(lambda p: 0.2 + 20 * p**2.5 / (300**2.5 + p**2.5) - 0.02 * p, 2000)
    assert len(wanted) == 3
    assert firsts(analysis.fixed_points(gene(20))) == pytest.approx(wanted)


def test_a_toggle_switch_has_both_states_though_many_starts_have_no_value():
    equations = "du/dt = 156.25 / (1 + v**2.5) - u\ndv/dt = 15.6 / (1 + u) - v"
    wanted = roots_of(lambda u: 156.25 / (1 + (15.6 / (1 + u)) ** 2.5) - u, 200)
    found = analysis.fixed_points(cell(equations, dt=0.05, u=0, v=0)(0))
    assert len(wanted) == 3
    assert firsts(found) == pytest.approx(wanted)


def test_a_phase_gains_no_points_from_far_away():
    pendulum = cell("dx/dt = r - sin(x)", dt=0.1, x=0)
    assert np.abs(firsts(analysis.fixed_points(pendulum(0.5)))).max() < 100  # of 3,000


def test_an_error_names_the_trials_that_fail_together(engine):
    root = flownet.neuron_formula("root", output="sqrt(input)")
    network = Network.from_arrays(1, [0], [0], model=root, initial=[[1], [-1], [1], [-1]])
    with pytest.raises(RunError) as failure:
        flownet.run(network, 1, engine=engine)
    assert failure.value.trials == ((1, 3) if engine == "compiled" else (1,))
