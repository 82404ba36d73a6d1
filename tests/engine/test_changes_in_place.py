"""New parameters are written into the program that is running, wherever they fit it."""

import numpy as np
import pytest

import flownet
from flownet import Network, Simulation
from flownet.engine.compiled import assembly, routines

SIZE = 12
RAMP = np.linspace(0.5, 1.5, SIZE)
GATED = flownet.edge_formula(
    "gated",
    params={"gain": 1, "rate": 0.01, "tau": 5},
    state={"x": 0},
    fade={"x": "tau"},
    sends="gain * weight * pre",
    on_pre="x += 1",
    on_post="weight += rate * x",
)
STEADY = flownet.edge_formula(
    "steady",
    params={"gain": 1, "rate": 0.01, "tau": 5},
    sends="gain * weight * pre",
    equations="weight += rate * (pre * post - weight / tau)",
)


@pytest.fixture
def assemblies(monkeypatch):
    """A list that grows whenever a tick is put together."""
    made, make = [], assembly.Assembly.__init__

    def counting(self, *parts):
        made.append(self)
        make(self, *parts)

    monkeypatch.setattr(assembly.Assembly, "__init__", counting)
    monkeypatch.setattr(routines, "MANY_ELEMENTS", 1)
    return made


def after_each(network, changes, engine, assemblies):
    """The outputs of a run with these changes, and for which of them it was put together anew."""
    sim = Simulation(network, engine=engine, trials=2, threads=1)
    outputs, are_new = [sim.run(6).output], []
    for change in changes:
        count = len(assemblies)
        change(sim)
        outputs.append(sim.run(3).output)
        are_new.append(len(assemblies) > count)
    return np.hstack(outputs), are_new


def check(network, changes_and_novelty, assemblies):
    changes, expected = zip(*changes_and_novelty, strict=True)
    outputs, are_new = after_each(network, changes, "compiled", assemblies)
    np.testing.assert_array_equal(outputs, after_each(network, changes, "process", assemblies)[0])
    assert tuple(are_new) == expected


def setting(**values):
    return lambda sim: sim.set("*", **values)


def setting_edges(choice=True, **values):
    return lambda sim: sim.set_edges(choice, **values)


def ring(**options):
    nodes = np.arange(SIZE)
    return Network.from_arrays(SIZE, nodes, np.roll(nodes, 1), RAMP, seed=1, **options)


@pytest.mark.parametrize("update", ["synchronous", "sequential", "random", "asynchronous"])
def test_parameters_of_neurons_keep_the_program_while_the_same_are_alike(update, assemblies):
    changes = [
        (setting(slope=2), False),
        (setting(bias=0.3), False),
        (setting(slope=RAMP), True),
        (setting(slope=-RAMP), False),
        (setting(noise=0.1), True),
        (setting(noise=0.2, leak=0.25), False),
        (Simulation.reset, True),
        (setting(bias=-1), False),
        (Simulation.reset, False),
    ]
    check(ring(model="tanh", bias=0.1, leak=0.5, update=update), changes, assemblies)


def test_a_larger_bias_widens_what_counts_as_a_tie(assemblies):
    # The threshold and the bias each allow for a rounding error of 0.001, and only both reach it.
    network = Network.from_arrays(1, [], [], model="lif", decay=0, bias=1, threshold=1e9 + 0.0015)
    outputs, are_new = after_each(network, [setting(bias=1e9)], "compiled", assemblies)
    assert (outputs[0, :, 0].tolist(), are_new) == ([0] * 6 + [1] * 3, [False])


def test_new_tables_take_the_place_of_the_old(assemblies):
    network = Network.from_arrays(SIZE, [], [], model="table", table=[0, 1], seed=1)
    check(network, [(setting(table=[1, 0]), False), (setting(table=[0]), False)], assemblies)


@pytest.mark.parametrize("model", [GATED, STEADY], ids=lambda model: model.name)
def test_parameters_that_all_edges_share_keep_the_plan(model, assemblies):
    changes = [
        (setting_edges(gain=2), False),
        (setting_edges(rate=0.05, gain=0.5), False),
        (Simulation.reset, False),
        (setting_edges(tau=3), model is GATED),
        (setting_edges([0, 1], gain=3), True),
        (setting_edges(rate=0.02), False),
        (setting_edges(gain=1), True),
        (Simulation.reset, model is GATED),
    ]
    check(ring(model="lif", bias=0.3 * RAMP, edge_model=model), changes, assemblies)


def test_a_setting_keeps_stretches_of_edges_and_not_each_index():
    sim = Simulation(ring(model="tanh"))
    sim.set_edges([7, 8, 9, 2, 3], weight=[1, 2, 3, 4, 5])
    ((_, change),) = sim.run(1).interventions
    assert change.values.runs.tolist() == [[7, 10], [2, 4]]
    assert sim.edge_values([2, 3, 7, 8, 9]).tolist() == [4, 5, 1, 2, 3]
