"""Check that flownet and other simulators agree, time them in turns, and print Markdown tables.

examples:
  python -m benchmarks                          ten workloads against every peer
  python -m benchmarks --peers --no-check       flownet alone, quickly
  python -m benchmarks -w ensemble -p jax scipy
  python -m benchmarks --seed 3 --scale 0.37    other draws, at odd sizes
  python -m benchmarks --avx2                   all contestants without AVX-512
  python -m benchmarks formulas                 neurons with equations, against three peers
  python -m benchmarks edges                    edges that compute and learn, against the same
  python -m benchmarks width simpy scale startup
  python -m benchmarks traces --scale 0.1       a stored trace of 1 GB, in $TMPDIR
  python -m benchmarks analysis                 attractors against BoolNet
  python -m benchmarks exponents bifurcations exchange
  python -m benchmarks asynchronous fates control --models FOLDER    published Boolean models
  python -m benchmarks card                     the cuda engine against JAX and CuPy
  python -m benchmarks learning                 against ReservoirPy and scikit-learn
  python -m benchmarks gradients                backpropagation through time, against JAX
  python -m benchmarks force                    learning while running, against ReservoirPy

The exit status is 1 if a simulator failed or disagreed. A missed target only shows in its table.
"""

import argparse
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers import PEERS
from benchmarks.race import ROOT
from benchmarks.suites import (
    against_peers,
    analysis,
    asynchronous,
    bifurcations,
    building,
    calls,
    card,
    circuits,
    control,
    cores,
    edges,
    exchange,
    exponents,
    fates,
    files,
    force,
    formulas,
    gradients,
    in_simpy,
    learning,
    page,
    parts,
    points,
    scale,
    spikes,
    startup,
    sweeps,
    traces,
    width,
)
from benchmarks.workloads import Variation

SUITES = {
    "peers": against_peers,
    "formulas": formulas,
    "edges": edges,
    "width": width,
    "simpy": in_simpy,
    "scale": scale,
    "cores": cores,
    "parts": parts,
    "circuits": circuits,
    "startup": startup,
    "traces": traces,
    "spikes": spikes,
    "page": page,
    "analysis": analysis,
    "asynchronous": asynchronous,
    "fates": fates,
    "control": control,
    "exponents": exponents,
    "points": points,
    "bifurcations": bifurcations,
    "learning": learning,
    "gradients": gradients,
    "force": force,
    "files": files,
    "exchange": exchange,
    "building": building,
    "calls": calls,
    "card": card,
    "sweeps": sweeps,
}


def main(arguments=None):
    options = _options(arguments)
    print(_method(options), flush=True)
    failed = False
    for name in options.suites:
        table = SUITES[name].measure(options)
        print(f"\n{table}", flush=True)
        failed |= bool(table.faults)
    return int(failed)


def _options(arguments):
    listing = "".join(f"\n  {name}: {' '.join(suite.CASES)}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"suites and their workloads:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", default=["peers"], metavar="SUITE", help="default: peers")
    add("-w", "--workloads", nargs="+", metavar="NAME", help="default: all of a suite's")
    add("-p", "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all")
    add("-r", "--rounds", type=_positive(int), default=5, help="the best one counts (default 5)")
    add("--seed", type=int, default=0, help="draw other networks")
    add("--scale", type=_positive(float), default=1.0, help="multiply the sizes of the networks")
    add("--avx2", action="store_true", help="no AVX-512, in peers, formulas and edges")
    add("--no-check", dest="check", action="store_false", help="skip the check of agreement")
    add("--connectome", type=Path, metavar="CSV", help="a header, then source,target,weight")
    add("--models", type=Path, metavar="FOLDER", help="where published .bnet files are")
    add("--environment", type=Path, default=ROOT / ".peers", help="where the peers are installed")
    options = parser.parse_args(arguments)

    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    cases = [case for name in options.suites for case in SUITES[name].CASES]
    if unknown := set(options.workloads or ()) - set(cases):
        parser.error(f"no workload is called {', '.join(unknown)}; choose from {', '.join(cases)}")
    if options.avx2 and not {"peers", "formulas", "edges"}.issuperset(options.suites):
        parser.error("--avx2 is only for the suites peers, formulas and edges")
    options.environment = options.environment.resolve()
    options.variation = Variation(options.seed, options.scale)
    return options


def _positive(kind):
    def positive(text):
        if not kind(text) > 0:
            raise ValueError(text)
        return kind(text)

    return positive


def _method(options):
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy"))
    return (
        f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores; "
        f"Python {platform.python_version()}, {versions}. Best of {options.rounds} rounds, "
        f"seed {options.seed}, scale {options.scale:g}{', AVX2 only' if options.avx2 else ''}."
    )


if __name__ == "__main__":
    sys.exit(main())
