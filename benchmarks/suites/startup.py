"""How long a user waits for a first result, as whole processes."""

import compileall
import os
import subprocess
import sys
import tempfile

import flownet
from benchmarks.report import Table, at_most, figure
from benchmarks.simulators import timed
from benchmarks.suites import chosen

COMPILED = ("chaos", "--engine", "compiled")


def warm(options, table):
    seconds = min(_run("feedback")[1] for _ in range(options.rounds + 1))
    table.add("`flownet run feedback`", *at_most(seconds, 0.6, " s"))


def first_compiled(options, table):
    command = f"`flownet run {' '.join(COMPILED)}`"
    with tempfile.TemporaryDirectory() as cache:
        first, seconds = _run(*COMPILED, NUMBA_CACHE_DIR=cache)
        table.add(f"{command}, with an empty cache", *at_most(seconds, 15, " s"))
        second, seconds = _run(*COMPILED, NUMBA_CACHE_DIR=cache)
        table.add("the same again", figure(seconds, " s"), "", "")
    if "compiling" not in first.stderr.lower():
        table.faults.append(f"{command} did not say that it was compiling")
    if "compiling" in second.stderr.lower():
        table.faults.append(f"{command} compiled again")


CASES = {"warm": warm, "first-compiled": first_compiled}


def measure(options):
    compileall.compile_dir(flownet.__path__[0], quiet=1)  # as in an installed package
    table = Table("Start-up", ["command", "time", "target", "verdict"])
    for _, case in chosen(CASES, options):
        case(options, table)
    return table


def _run(*arguments, **variables):
    command = [sys.executable, "-m", "flownet", "run", *arguments]
    settings = {"env": os.environ | variables, "capture_output": True, "text": True}
    return timed(lambda: subprocess.run(command, check=True, **settings))()
