"""The exhaustive search of R's BoolNet, at its fastest: without returning its table."""

import itertools
import shutil
import subprocess

import numpy as np

from benchmarks.report import say

MOST_NEURONS = 29

_SCRIPT = """library(BoolNet)
genes <- paste0("g", seq_len({size}))
network <- structure(
  list(interactions = setNames(list({rules}), genes), genes = genes,
       fixed = setNames(rep(-1, {size}), genes)),
  class = "BooleanNetwork")
took <- system.time(found <- getAttractors(network, method = "exhaustive", returnTable = FALSE))
cat(took[["elapsed"]], "\\n")
for (each in found$attractors) cat(sprintf("%.0f", c(each$basinSize, each$involvedStates)), "\\n")
"""


def set_up(environment):
    """An Rscript that has BoolNet, installed under ``environment`` if need be; or else None."""
    prefix = environment / "boolnet"
    own = prefix / "bin" / "Rscript"
    for rscript in (own, shutil.which("Rscript")):
        if _has_boolnet(rscript):
            return rscript
    if micromamba := shutil.which("micromamba"):
        say(f"Installing R and BoolNet in {prefix}. This takes a few minutes, once.")
        create = [micromamba, "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run(
            [*create, "--channel", "conda-forge", "r-boolnet"], stdout=subprocess.DEVNULL
        )
    return own if _has_boolnet(own) else None


def search(rscript, workload):
    """The attractors in the form of `canonical`, and the seconds that the search alone took."""
    sources, weights = workload.by_neuron(workload.source), workload.by_neuron(workload.weight)
    rows = np.array(list(itertools.product((0, 1), repeat=sources.shape[1])))
    rules = ",\n".join(
        f"list(input = {_vector(source + 1)}, func = {_vector(rows @ weight > 0)})"
        for source, weight in zip(sources, weights, strict=True)
    )
    script = _SCRIPT.format(size=workload.size, rules=rules)
    seconds, *lines = subprocess.check_output([rscript, "-"], input=script, text=True).splitlines()
    numbers = [list(map(int, line.split())) for line in lines]
    return canonical((basin, states) for basin, *states in numbers), float(seconds)


def canonical(attractors):
    """One form for pairs of a basin's size and a cycle, whose states have neuron k as bit k."""
    return sorted(
        (basin, np.roll(cycle, -np.argmin(cycle)).tolist()) for basin, cycle in attractors
    )


def _has_boolnet(rscript):
    if not (rscript and shutil.which(rscript)):
        return False
    return not subprocess.run([rscript, "-e", "library(BoolNet)"], capture_output=True).returncode


def _vector(values):
    return f"c({', '.join(str(int(value)) for value in values)})"
