"""What a tick would gain from 16 cores at best, as far as a machine with fewer can tell.

The engine plans for 16 threads, and each thread's part is then timed by itself. That shows serial
and repeated work, and uneven shares. It leaves out all traffic between cores, which ``cores`` has.
"""

import importlib
import itertools
import math
from unittest import mock

import numba

import flownet
from benchmarks.report import Table, figure
from benchmarks.simulators import timed
from benchmarks.suites import chosen, cores
from flownet.engine.compiled import program

THREADS = 16
FIRST = 400  # ticks, after which the layouts are those of a long run
SECONDS = 0.02  # for each timing
# The threads of ensemble never meet, and small-long has only one. A part of million would have to
# fetch from memory by itself what all parts share in the last cache.
LEFT_OUT = ("ensemble", "small-long", "million")
CASES = {name: case for name, case in cores.CASES.items() if name not in LEFT_OUT}


def measure(options):
    header = ["workload", "parts", "meetings a tick", "whole tick", "slowest part", "gain at best"]
    table = Table(f"In parts for {THREADS} threads", header, notes=["Microseconds per tick."])
    for case, (make, module, variant) in chosen(CASES, options):
        workload = make(options.variation)
        simulator = importlib.import_module(f"benchmarks.simulators.{module}")
        network = simulator.network_of(workload, variant)
        (whole,), _ = _parts(network, 1, options.rounds)
        parts, meetings = _parts(network, THREADS, options.rounds)
        times = figure(1e6 * whole), figure(1e6 * max(parts)), figure(whole / max(parts), "×")
        table.add(case, str(len(parts)), f"{meetings:g}", *times)
    return table


def _parts(network, threads, rounds):
    """The seconds that each part takes for a tick, and how many meetings a tick has."""
    with mock.patch.object(numba.config, "NUMBA_NUM_THREADS", threads):
        simulation = flownet.Simulation(network, engine="compiled", threads=threads, record=[])
        simulation.run(FIRST)
    engine = simulation._stepper.engine
    start, team = engine.state(), engine._assembled()
    ticks = 8 * (1 + int(SECONDS / timed(lambda: engine.advance(8))()[1]))
    workers = team._workers_for(team.size)
    seconds = [math.inf] * len(workers)
    for _, (number, worker) in itertools.product(range(rounds), enumerate(workers)):
        engine.load(start)
        # As the only thread of its team, it waits for no other.
        worker.registers[program.THREADS] = 1
        worker.registers[program.TICKS_APART] = engine._placement.ticks_apart
        team._assembly.arrivals[0] = worker.registers[program.ARRIVALS] = 0
        team._assembly.claims[:] = FIRST + ticks  # with threads to spare, others take all that on
        worker.aim(FIRST, FIRST + ticks)
        seconds[number] = min(seconds[number], timed(worker.drive)()[1] / ticks)
    return seconds, worker.registers[program.ARRIVALS] / ticks
