"""Sweeps as whole commands, with the start of their workers and the writing of their output."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.report import Table, at_least, at_most, figure
from benchmarks.simulators import timed
from benchmarks.suites import chosen


def bifurcation(options, table):
    points = options.variation.sized(10_000)
    arguments = "bifurcation", "--vary", f"b=-10:0:{points}", "--measure", "orbit"
    for name in ("out.csv", "out.zarr"):
        seconds = min(_seconds(name, *arguments) for _ in range(options.rounds))
        table.add(
            f"{points:,} points of a bifurcation diagram, to {name}", *at_most(seconds, 5, " s")
        )


def two_workers(options, table):
    size = options.variation.sized(300)
    arguments = "edge-of-chaos", "--set", f"n={size}", "--vary", "g=0.5:3:16", "--repeats", "8"
    rounds = [
        [_seconds("out.csv", *arguments, "--ticks", "20000", "--workers", n) for n in "12"]
        for _ in range(options.rounds)
    ]
    one, two = map(min, zip(*rounds, strict=True))
    what = f"2 workers over 1, on 128 runs ({figure(two, ' s')} against {figure(one, ' s')})"
    table.add(what, *at_least(one / two, 1.8, "×"))


CASES = {"bifurcation": bifurcation, "two-workers": two_workers}


def measure(options):
    table = Table("Sweeps", ["measure", "result", "target", "verdict"])
    for _, case in chosen(CASES, options):
        case(options, table)
    return table


def _seconds(name, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "flownet", "sweep", *arguments, "-o", Path(folder, name)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))()[1]
