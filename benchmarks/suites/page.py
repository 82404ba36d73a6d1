"""The size of a page of 300 neurons by 1,000 ticks, and how long it takes to show another tick."""

import statistics
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import flownet
from benchmarks.browser import chromium_path, offline_browser, open_page
from benchmarks.report import Table, at_most, figure
from benchmarks.simulators import timed
from benchmarks.suites import chosen

NEURONS, TICKS = 300, 1000
CASES = {
    "page-dense": (1.0, {"model": "tanh", "initial": {"uniform": [-1, 1]}}),
    "page-spiking": (0.1, {"model": "lif", "noise": 0.25}),
}

# From one animation frame to the next, while each moves the slider: so it includes painting.
_SCRUB = """async () => {
  const slider = document.getElementById("scrub"), times = [];
  let before = await new Promise(requestAnimationFrame);
  for (let step = 1; step <= 120; step++) {
    slider.value = step * 8;
    slider.dispatchEvent(new Event("input"));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - before);
    before = now;
  }
  return times;
}"""


def measure(options):
    header = ["network", "writing", "size", "target", "verdict", "scrub step", "target", "verdict"]
    table = Table(f"A page of {NEURONS} neurons by {TICKS:,} ticks", header)
    table.notes.append("A step is the mean time between frames, which is at least 16.7 ms.")
    if not (has_browser := chromium_path() and find_spec("playwright")):
        table.notes.append("Scrubbing was not measured: it needs Chromium and playwright.")
    for name, (density, neuron) in chosen(CASES, options):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "page.html")
            _, seconds = timed(partial(_trace(density, neuron).view, path, force=True))()
            step = _scrub_step(path, table) if has_browser else None
            size = at_most(path.stat().st_size / 1e6, 10, " MB")
            table.add(name, figure(seconds, " s"), *size, *at_most(step, 33, " ms"))
    return table


def _trace(density, neuron):
    random, shape = np.random.default_rng(0), (NEURONS, NEURONS)
    weights = random.normal(0, 1.5 / np.sqrt(NEURONS * density), shape)
    weights *= random.random(shape) < density
    network = flownet.Network.from_matrix(weights, rows="targets", seed=1, **neuron)
    return flownet.run(network, TICKS)


def _scrub_step(path, table):
    with offline_browser() as browser:
        tab, faults = open_page(browser, path)
        times = tab.evaluate(_SCRUB)
    table.faults += faults
    return statistics.mean(times)
