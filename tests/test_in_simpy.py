"""A simulation on the caller's SimPy clock."""

from itertools import permutations

import networkx as nx
import pytest
import simpy

from flownet import InputError, RunError, Simulation


def relay(signal=None, weight=1):
    """y repeats the input x within the tick."""
    graph = nx.DiGraph()
    graph.add_node("x", model="input", signal=signal)
    graph.add_node("y", model="linear")
    graph.add_edge("x", "y", delay=0, weight=weight)
    return graph


def test_ticks_start_now_and_come_every_dt(engine):
    env, log = simpy.Environment(10), []
    sim = Simulation(relay([5, 6, 7]), env=env, dt=2, engine=engine)

    def watcher():
        while True:
            tick = yield sim.next_tick()
            log.append((env.now, tick, sim["y"]))

    env.process(watcher())
    env.run(until=14)
    assert log == [(10, 0, 5), (12, 1, 6)]
    env.run(until=14.5)
    assert sim.trace["y"].tolist() == [5, 6, 7]
    with pytest.raises(InputError, match="caller's clock"):
        sim.run(1)


def test_stepping_never_runs_ahead(engine):
    env = simpy.Environment()
    sim = Simulation(relay(), env=env, engine=engine)
    for value in range(5):
        sim.set_input("x", value)
        env.step()
        assert (env.now, sim.tick, sim["y"]) == (value, value + 1, value)


@pytest.mark.parametrize("dt", [1, 0.1, 1 / 3, 0.007])
@pytest.mark.parametrize("after_a_tick", [False, True])
def test_a_tick_follows_the_events_of_its_time_despite_rounding(engine, dt, after_a_tick):
    env = simpy.Environment()
    sims = [Simulation(relay(), env=env, dt=dt, engine=engine) for _ in range(2)]

    def driver():
        if after_a_tick:
            yield sims[1].next_tick()
        for tick in range(1, 500):
            yield env.timeout(dt)
            yield env.timeout(0)
            for sim in sims:
                sim.set_input("x", tick)

    env.process(driver())
    env.run(until=499.5 * dt)
    assert [sim.trace["y"].tolist() for sim in sims] == [list(range(500))] * 2


@pytest.mark.parametrize("dt", [1, 0.1])
def test_coupled_simulations_do_not_depend_on_the_order_of_creation(engine, dt):
    def couple(sims, source, target):
        while True:
            yield sims[source].next_tick()
            sims[target].set_input("x", sims[source]["y"] + 1)

    traces = set()
    for order in permutations(["a", "b", "ab", "ba"]):
        env, sims = simpy.Environment(), {}
        for part in order:
            if len(part) == 1:
                sims[part] = Simulation(
                    relay(weight=1 + (part == "b")), env=env, dt=dt, engine=engine
                )
            else:
                env.process(couple(sims, *part))
        env.run(until=3.5 * dt)
        traces.add((*sims["a"].trace["y"], *sims["b"].trace["y"]))
    assert traces == {(0, 1, 3, 5, 0, 2, 4, 8)}


@pytest.mark.parametrize(
    ("options", "ticks"),
    [({}, [1, 2, 4, 5]), ({"rising": True}, [1, 4]), ({"above": 1.5}, [2, 5])],
)
def test_fires(engine, options, ticks):
    env, log = simpy.Environment(), []
    sim = Simulation(relay([0, 1, 2, 0, 1, 2]), env=env, engine=engine)

    def alarm():
        while True:
            log.append((yield sim.fires("y", **options)))

    env.process(alarm())
    env.run(until=9)
    assert log == ticks


def test_real_time(engine):
    env = simpy.RealtimeEnvironment(factor=0.002, strict=False)
    sim = Simulation(relay({"constant": 2}), env=env, engine=engine)
    assert env.run(until=sim.next_tick() & env.timeout(4.5))
    assert sim.trace["y"].tolist() == [2] * 5


def test_a_long_record_grows_and_goes_back_with_a_snapshot(engine):
    env = simpy.Environment()
    sim = Simulation(relay(list(range(20_000))), env=env, engine=engine)
    env.run(until=17_000)
    snapshot, early = sim.snapshot(), sim.trace
    sim.clamp("y", -1)
    env.run(until=17_005)
    clamped = sim.trace
    sim.restore(snapshot)
    env.run(until=17_010)
    assert sim.trace["y"].tolist() == list(range(17_005))
    assert clamped["y"][-6:].tolist() == [16_999] + [-1] * 5
    assert len(early.ticks) == 17_000


def test_after_an_overflow_the_environment_can_go_on(engine):
    env = simpy.Environment()
    sim = Simulation(relay([1, 1e300], weight=1e300), env=env, engine=engine)
    with pytest.raises(RunError, match="'y' at tick 1"):
        env.run(until=3)
    sim.set_input("x", 0)
    env.run(until=3)
    assert sim.trace["y"].tolist() == [1e300, 0, 0]


@pytest.mark.parametrize("is_late", [False, True])
def test_after_ctrl_c_within_a_tick_none_is_lost_or_done_twice(engine, monkeypatch, is_late):
    env = simpy.Environment()
    sim = Simulation(relay([1, 2, 3, 4]), env=env, engine=engine)
    env.run(until=2)
    advance = sim._runner.engine.advance

    def interrupted(ticks):
        monkeypatch.undo()
        advance(ticks * is_late)
        raise KeyboardInterrupt

    monkeypatch.setattr(sim._runner.engine, "advance", interrupted)
    sim.pulse("x", 10)
    with pytest.raises(KeyboardInterrupt):
        env.run(until=4)
    env.run(until=4)
    assert sim.trace["y"].tolist() == [1, 2, 13, 4]
