"""Rules that have no value below 0, and delays that put thousands of values under way."""

import numpy as np
import pytest
from scipy import optimize, sparse, special

import flownet
from flownet import Network, analysis
from flownet.analysis.equilibria.misses import MissSlopes
from flownet.analysis.equilibria.powers import modes_by_powers
from flownet.analysis.equilibria.tick_map import TickMap
from tests.engine.test_layouts import random_network

HILL = 2.5


def gene(equation, start=0.9, delay=1, size=1, dt=0.1, **params):
    """Copies of a gene that hears only itself."""
    model = flownet.neuron_formula("gene", params={"a": 1}, state={"x": 0}, equations=equation)
    nodes = np.arange(size)
    return Network.from_arrays(size, nodes, nodes, 1, delay, model=model, x=start, dt=dt, **params)


def switch(heard="input", **options):
    equation = f"dx/dt = 3 * {heard} ** {HILL} / (1 + {heard} ** {HILL}) - x + 0 * input"
    return gene(equation, seed=1, **options)


def balances():
    def excess(x):
        return 3 * x**HILL / (1 + x**HILL) - x

    return optimize.brentq(excess, 0.1, 1), optimize.brentq(excess, 1, 5)


@pytest.mark.parametrize("delay", [1, 17, 400])
def test_the_off_state_of_a_switch_with_a_fractional_exponent_is_stable(delay):
    found, (middle, on) = analysis.fixed_points(switch(delay=delay)), balances()
    assert [point.stability for point in found] == ["stable", "stable", "unstable"]
    np.testing.assert_allclose([point.state[0] for point in found], [0, on, middle], atol=1e-9)
    assert found[0].eigenvalues[0] == pytest.approx(np.exp(-0.1))


def test_it_is_an_attractor_with_a_multiplier():
    network = switch("x", start={"uniform": [0, 0.5]})
    (off,) = analysis.attractors(network, samples=10, ticks=2000)
    assert (off.states.item(), off.multiplier) == pytest.approx((0, np.exp(-0.1)), abs=1e-6)


def test_a_run_from_it_has_an_exponent():
    exponent = analysis.lyapunov(switch(start=0, size=20), ticks=500).exponents[0]
    assert exponent == pytest.approx(-0.1, abs=1e-3)


def test_a_point_at_which_a_root_is_infinitely_steep_is_unstable():
    def power_law(a):
        return gene("x = a * input ** 0.7", seed=1, a=a)

    (point,) = analysis.fixed_points(power_law(1), [[1e-30]])
    assert (point.state[0], point.stability) == (pytest.approx(0), "unstable")
    diagram = analysis.bifurcations(power_law, {"a": (0.5, 1.2)})
    assert "fixed points from 0.5 to 1.2, stable" in str(diagram)


@pytest.mark.parametrize("copies", [1, 3])
def test_delayed_feedback_has_the_rates_of_its_characteristic_equation(copies):
    # s = −1 − 2·exp(−4s) is solved by Lambert's W. Its branch 0 is unstable, and the next are not.
    dt, delay = 0.00125, 3200
    network = gene("dx/dt = -x - 2 * input", 0, delay, copies, dt, seed=1)
    (rest,) = analysis.fixed_points(network, [[0] * copies])
    rates = [special.lambertw(-8 * np.exp(4), branch) / 4 - 1 for branch in (0, 1)]
    assert rates[0].real > 0 > rates[1].real
    assert rest.unstable_count == len(rest.unstable_directions) == 2 * copies
    leading = rest.rates[: 2 * copies]
    np.testing.assert_allclose(leading.real + 1j * np.abs(leading.imag), rates[0], atol=1e-3)


@pytest.mark.parametrize("update", ["synchronous", "sequential"])
def test_shorter_delays_leave_the_step_from_a_steady_point_as_it_is(update):
    tick_map = TickMap(random_network(1, ["tanh"], size=30, delays=[1, 2, 9, 40], update=update))
    short, present = tick_map.shortened, np.random.default_rng(0).normal(size=(3, tick_map.present))
    assert short.size <= 2 * tick_map.present < tick_map.size
    ours, full = (each.step(each.steady(present)).points for each in (short, tick_map))
    np.testing.assert_allclose(ours[:, : short.present], full[:, : short.present], atol=1e-14)


def test_the_kernels_multiply_and_solve_with_each_points_own_jacobian():
    tick_map, rng = TickMap(random_network(2, ["tanh"], size=30)), np.random.default_rng(0)
    values, given, weights = rng.uniform(0.2, 1, (3, tick_map.present, 19))
    scale, damping = rng.uniform(1, 2, tick_map.present), rng.uniform(0.1, 1, 19)
    slopes, step = MissSlopes(tick_map), tick_map.step(values.T)
    series = slopes.stacked(step.series, 19)
    forth, back = slopes.times(series, given), slopes.transposed_times(series, given)
    solved = slopes.solve_roughly(series, weights, scale, damping, given)
    for k, own in enumerate(given.T):
        matrix = tick_map.jacobian_in(step, k).toarray() - np.eye(tick_map.present)
        np.testing.assert_allclose([forth[:, k], back[:, k]], [matrix @ own, own @ matrix])
        np.testing.assert_allclose(slopes.transposed(series)[k], matrix.T, atol=1e-15)
        matrix *= weights[:, k, None] * scale
        rest = matrix.T @ matrix @ solved[:, k] + damping[k] * solved[:, k] - own
        assert np.linalg.norm(rest) <= 0.01 * np.linalg.norm(own)


def test_a_kink_counts_even_where_another_neuron_has_no_value_below_it():
    model = flownet.neuron_formula("gene", state={"x": 0}, equations="x = 0.5 * x + input ** 2.5")
    network = Network.from_arrays(2, [0, 1], [0, 1], [2, 1], model=["relu", model], seed=1)
    (point,) = analysis.fixed_points(network, [[0, 0]])
    assert (point.is_on_kink, point.stability) == (True, None)


@pytest.mark.parametrize("members", [1, 50])
def test_a_chain_of_like_rings_is_as_stable_as_each(members):
    nodes, firsts = np.arange(7 * members), members * np.arange(6)
    neighbours = [nodes - nodes % members + (nodes + step) % members for step in (1, -1)]
    others = np.arange(len(nodes), 3200)
    source, target = (
        np.r_[nodes, nodes, firsts, others],
        np.r_[*neighbours, firsts + members, others],
    )
    weight = np.r_[np.full(2 * len(nodes), 0.9997 / 2), np.ones(6), others / 10_000]
    network = Network.from_arrays(3200, source, target, weight, model="linear", seed=1)
    (rest,) = analysis.fixed_points(network, [[0] * 3200])
    assert rest.stability == "stable"
    np.testing.assert_allclose(np.abs(rest.eigenvalues[:7]), 0.9997, rtol=1e-9)
    found = modes_by_powers(rest.jacobian, 12)
    assert found is None or np.abs(found[0]).max() < 1


def test_the_search_by_powers_finds_each_of_several_equal_eigenvalues():
    pair = sparse.csr_array([[0.99, 0.2], [-0.2, 0.99]])
    matrix = sparse.block_diag([pair] * 9 + [sparse.diags_array(np.arange(500) / 501)], "csr")
    values, _ = modes_by_powers(matrix, 12)
    np.testing.assert_allclose(np.abs(values[np.abs(values) > 1]), [abs(0.99 + 0.2j)] * 18)
