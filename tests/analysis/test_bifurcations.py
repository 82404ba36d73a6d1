"""Branches of fixed points against bifurcations that are known in closed form."""

import json
from math import atanh, cos, log, pi, sqrt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flownet
from flownet import InputError, Network
from flownet.analysis import bifurcations as all_bifurcations
from flownet.analysis.continuation import family, following, search
from flownet.view.figures import new_axes

approx = pytest.approx


@pytest.fixture(autouse=True)
def _long_steps(monkeypatch):
    """They take less time, and leave more to the control of steps."""
    monkeypatch.setattr(family, "_LEAST_STEPS", 6)
    monkeypatch.setattr(search, "_SEARCHED_SHARES", (0.0, 1.0))


def bifurcations(source, vary, **options):
    return all_bifurcations(source, vary, **{"samples": 4} | options)


def neuron(weight, model="tanh", **parameters):
    return Network.from_arrays(1, [0], [0], weight=weight, model=model, **parameters)


def named(found):
    return [(point.kind, point.value) for point in found.points]


def near(*pairs, within=1e-8):
    return [(kind, approx(value, abs=within)) for kind, value in pairs]


def scenario(folder, text):
    (folder / "own.yaml").write_text(text)
    return flownet.load(folder / "own.yaml")


def test_the_reference_pair_doubles_its_period_three_times():
    def pair(b):
        return Network.from_matrix(
            [[-20, 6], [-6, 0]], rows="targets", model="logistic", bias=[b, 3]
        )

    found = bifurcations(pair, {"b": (-8, -4.9)}, period=4)
    values = (-7.1566, -5.4579, -4.9445)
    assert named(found) == near(*(("period doubling", b) for b in values), within=5e-5)
    assert [point.period for point in found.points] == [2, 4, 8]
    assert [branch.period for branch in found.branches] == [1, 2, 4]
    assert [set(branch.ends) for branch in found.branches[1:]] == [{"halved", "range"}] * 2
    assert found.branches[2].stable_ranges == [approx(values[1:], abs=5e-5)]


@pytest.mark.parametrize(("weight", "reach"), [(2, 1), (1.01, 3)])
def test_a_neuron_that_excites_itself_has_two_folds_however_close(weight, reach):
    found = bifurcations(lambda b: neuron(weight, bias=b), {"b": (-reach, reach)})
    output = sqrt(1 - 1 / weight)
    bias = weight * output - atanh(output)
    assert named(found) == near(("fold", -bias), ("fold", bias))
    assert [point.state[0] for point in found.points] == approx([output, -output])
    (branch,) = found.branches
    outputs = branch.states[:, 0, 0]
    assert outputs == approx(np.tanh(weight * outputs + branch.values), abs=1e-9)
    assert np.array_equal(branch.unstable, np.abs(outputs) < output - 1e-6)
    assert branch.stable_ranges == [approx((-reach, bias)), approx((-bias, reach))]


def test_a_pitchfork_is_one_branch_point_and_its_prongs_are_found_from_there():
    found = bifurcations(lambda w: neuron(w), {"w": "0.01:100:log"}, samples=1)
    assert named(found) == near(("branch point", 1))
    trunk, prongs = found.branches
    assert trunk.stable_ranges == [approx((0.01, 1))]
    assert prongs.stable_ranges == [approx((1, 100), abs=1e-6)]
    assert sorted(prongs.states[[0, -1], 0, 0]) == approx([-1, 1])
    assert found.is_complete
    assert found.plot(new_axes()).get_xscale() == "log"


def test_a_small_bias_breaks_the_pitchfork_into_a_fold():
    found = bifurcations(lambda w: neuron(w, bias=1e-5), {"w": (0.5, 1.5)}, samples=12)
    (fold,) = found.points
    output = fold.state[0]
    assert fold.kind == "fold"
    assert len(found.branches) == 2
    assert fold.value * (1 - output**2) == approx(1)
    assert fold.value * output + 1e-5 == approx(atanh(output))


def test_the_logistic_map_exchanges_stability_and_doubles():
    model = flownet.neuron_formula(
        "parabola", state={"x": 0}, equations="x = input * (1 - x)", output="x"
    )
    found = bifurcations(lambda r: neuron(r, model), {"r": (0.5, 3.5)}, period=2)
    doublings = ("period doubling", 3), ("period doubling", 1 + sqrt(6))
    assert named(found) == near(("branch point", 1), *doublings)


def test_rivals_part_and_meet_again_on_a_closed_branch():
    def rivals(b):
        return Network.from_arrays(2, [0, 1], [1, 0], weight=-8, bias=b, model="logistic")

    found = bifurcations(rivals, {"b": (-3, 12)})
    output = (1 - sqrt(0.5)) / 2  # where the slope is 1/8
    bias = log(output / (1 - output)) + 8 * output
    # In synchronous ticks, both neurons also begin to alternate together at the same place.
    assert sorted(named(found)) == near(
        *((kind, b) for kind in ("branch point", "period doubling") for b in (bias, 8 - bias))
    )
    assert found.branches[1].ends == ("closed", "closed")
    assert found.branches[1].stable_ranges == [approx((bias, 8 - bias), abs=1e-5)]


@pytest.mark.parametrize(("method", "dt"), [("rk4", 0.01), ("euler", 0.5)])
def test_fitzhugh_nagumo_has_the_hopf_points_of_its_integrator(method, dt):
    a, b, tau = 0.7, 0.8, 12.5
    model = flownet.neuron_formula(
        "cell",
        state={"v": -1.2, "w": -0.6},
        equations=f"dv/dt = v - v**3 / 3 - w + input\ndw/dt = (v + {a} - {b} * w) / {tau}",
        output="v",
        method=method,
    )
    found = bifurcations(lambda i: neuron(0, model, bias=i, dt=dt), {"I": (0, 2)})
    # The flow's Jacobian has the trace 0 there. That of Euler's map has the determinant 1.
    error = dt if method == "euler" else 0
    slope = (b - error) / (tau - error * b)
    rests = -sqrt(1 - slope), sqrt(1 - slope)
    assert named(found) == near(*(("Hopf point", (v + a) / b - v + v**3 / 3) for v in rests))
    speed = sqrt((1 - slope * b) / tau)
    angle = 2 * np.arcsin(dt * speed / 2) if error else dt * speed
    assert found.points[0].period == approx(2 * pi / angle)
    assert found.points[1].frequency == approx(angle / dt / (2 * pi))


def test_delayed_inhibition_oscillates_where_levin_and_may_say():
    def loop(w):
        return Network.from_arrays(1, [0, 0], [0, 0], weight=[1, -w], delay=[1, 5], model="tanh")

    found = bifurcations(loop, {"w": (0.1, 0.6)})
    assert named(found) == near(("Hopf point", 2 * cos(4 * pi / 9)))
    assert found.points[0].period == approx(18)
    assert found.names == ("0",)


def test_a_weight_that_learns_too_fast_alternates(tmp_path):
    learner = scenario(
        tmp_path,
        """
        params: {r: 0.1}
        edge_models: {oja: {equations: weight += r * post * (pre - post * weight)}}
        inputs: {x: {constant: 2}}
        neurons: {y: linear}
        edges: [{from: x, to: y, model: oja, weight: 0.9, delay: 0}]
        """,
    )
    found = bifurcations(learner, {"r": (0.1, 0.3)}, samples=1)
    assert named(found) == near(("period doubling", 0.25))
    assert found.points[0].state[found.names.index("x->y.weight")] == approx(1)


def test_a_branch_turns_at_the_kink_of_a_relu():
    found = bifurcations(lambda b: neuron(2, "relu", bias=b), {"b": (-1, 1)})
    assert named(found) == near(("border collision", 0), within=1e-6)
    assert sorted(found.branches[0].states[[0, -1], 0, 0]) == approx([0, 1])


def test_a_branch_that_runs_away_says_so():
    found = bifurcations(lambda w: neuron(w, "linear", bias=1), {"w": (0, 1)})
    assert found.remarks() == ["branch 0 grows without bound near w = 1"]
    assert found.plot(new_axes()).get_ylim()[1] < 60


def test_what_is_not_followed_is_said(monkeypatch):
    found = bifurcations(lambda b: neuron(0.5, bias=b + (b > 0.3)), {"b": (0, 1)}, branches=1)
    stuck, more = found.remarks()
    assert stuck == "branch 0 was not followed beyond b = 0.3, where no step succeeds"
    assert "raise --branches" in more
    assert not found.is_complete
    monkeypatch.setattr(following, "_SPARE_STEPS", -28)
    found = bifurcations(lambda b: neuron(0.5, bias=b), {"b": (0, 1)}, branches=1)
    assert "too many steps" in found.remarks()[0]
    assert not found.branches[0].is_complete


@pytest.mark.parametrize(
    ("source", "vary", "message"),
    [
        ("chaos", {"n": (2, 4)}, "not those at n = 2|That is at n ="),
        ("feedback", {"v": (0, 1)}, "no param 'v'"),
        ("feedback", {"w": 1}, "w has no range"),
        ("feedback", {"w": "0:1:log"}, "must not reach 0"),
        ("feedback", {"w": (0, 1), "v": (0, 1)}, "exactly one param"),
        ("or-gate", {"w": (0, 1)}, "is trained"),
        (neuron(1), {"w": (0, 1)}, "a function from a value to a network"),
        (lambda w: neuron(w, "step"), {"w": (0, 1)}, "not smooth"),
        (lambda d: neuron(1, delay=round(d)), {"d": (1, 3)}, "delays at d = 3 are not those"),
        (lambda w: neuron({"normal": [w, 1]}), {"w": (0, 1)}, "a fixed seed"),
    ],
)
def test_what_has_no_branches_is_refused(source, vary, message):
    with pytest.raises(InputError, match=message):
        bifurcations(flownet.load(source) if isinstance(source, str) else source, vary)


def test_the_command_gives_json_a_table_and_a_figure(cli):
    arguments = ["bifurcations", "bifurcation", "--vary", "b=-8:-7", "--samples", 2, "--json"]
    facts = json.loads(
        cli(*arguments, "-o", "b.csv", "--plot", "b.svg", "--variable", "second").out
    )
    (point,), (branch,) = facts["points"], facts["branches"]
    assert facts["complete"]
    assert point["eigenvalue"] == [-1, 0]
    assert point["value"] == approx(-7.1566, abs=5e-5)
    table = pd.read_csv("b.csv")
    assert table["b"].tolist() == approx(branch["values"])
    assert table.dropna()[["bifurcation", "first"]].to_numpy().tolist() == [
        ["period doubling", approx(point["state"][0])]
    ]
    assert "period doubling" in Path("b.svg").read_text()


def test_an_input_that_starts_later_is_held_as_it_is_at_a_tick(tmp_path):
    text = """
        params: {I: 0}
        inputs: {x: {constant: I, start: 5}}
        neurons: {y: linear}
        edges: [{from: x, to: y}, {from: y, to: y, weight: 0.5}]
    """
    before, after = (bifurcations(scenario(tmp_path, text), {"I": (1, 2)}, at=at) for at in (0, 5))
    assert before.notes[-1].startswith("I changes neither")
    assert after.notes == ("at I = 1, inputs that change with time were held: x = 1",)
    assert after.branches[0].states.ravel() == approx(2 * after.branches[0].values)


def test_a_branch_of_centres_is_called_marginal_as_its_fixed_points_are():
    def rotation(b):
        return Network.from_matrix([[0, 1], [-1, 0]], rows="targets", model="linear", bias=b)

    found = bifurcations(rotation, {"b": (0, 1)})
    assert "from 0 to 1, marginal" in str(found)
    assert found.branches[0].stable_ranges == []
    assert found.plot(new_axes()).lines[0].get_linestyle() == ":"


def test_the_steps_beside_a_branch_point_do_not_make_a_slow_branch_marginal():
    model = flownet.neuron_formula(
        "slow", params={"r": 0}, state={"x": 0.5}, equations="dx/dt = r * x - x**3", output="x"
    )
    found = bifurcations(
        lambda r: Network.from_arrays(1, model=model, dt=1e-3, r=r), {"r": (-1, 1)}
    )
    assert {kind for branch in found.branches for _, kind in branch.stretches} == {
        "stable",
        "unstable",
    }


def test_the_folds_of_a_switch_do_not_depend_on_its_unit():
    model = flownet.neuron_formula(
        "nanomolar",
        state={"x": 1e-9},
        equations="x = x + 1e-10 * (input + x / 1e-9 - (x / 1e-9) ** 3)",
        output="x",
    )
    found = bifurcations(lambda b: neuron(0, model, bias=b), {"b": (-1, 1)})
    assert named(found) == near(("fold", -2 / sqrt(27)), ("fold", 2 / sqrt(27)))
