"""Ticks side by side, for networks in which no tick depends on the one before.

Each tick becomes a trial of a second network, whose inputs are written in from outside. So a weight
is fetched once for many ticks, and threads need not meet after every layer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING

import numpy as np

from flownet.engine.interface import Tape, Track
from flownet.engine.state import Controls, Setup, State
from flownet.errors import RunError
from flownet.models.parameters import compact
from flownet.models.signals import KEPT
from flownet.network import Network, variants
from flownet.network.nodes import Initial, Population

if TYPE_CHECKING:
    from flownet.engine.compiled.engine import CompiledEngine

FEWEST_EDGES = 2000  # below this, handing the inputs over costs what is gained
_MOST_NODES = {256: 2**11, 128: 2**14, 16: 2**18}  # for each number of ticks, to bound the memory


def suits_wiring(setup: Setup) -> bool:
    """Whether what never changes in a run allows ticks side by side, and makes them pay."""
    network = setup.network
    if setup.trials > 1 or len(network.edges) < FEWEST_EDGES or not network.is_input.any():
        return False
    return network.update == "synchronous" and not compact(network.edges.delay).any()


def fewest_ticks(network: Network) -> int:
    """How many ticks pay for planning a second network."""
    return 1000 + 20_000_000 // len(network.edges)


def ticks_at_once(setup: Setup) -> int:
    """How many ticks to compute side by side, or 0 if one now depends on another."""
    network = setup.network
    if (setup.controls.fed >= 0).any() or not all(map(_is_timeless, network.populations)):
        return 0
    return next((ticks for ticks, most in _MOST_NODES.items() if network.size <= most), 0)


def _is_timeless(population: Population) -> bool:
    return population.model.is_input or not (population.remembers or population.draw_count)


class Abreast:
    """Computes `ticks_at_once` ticks at a time."""

    def __init__(self, setup: Setup, start: Callable[[Setup, State], CompiledEngine]) -> None:
        self._setup, self._width, network = setup, ticks_at_once(setup), setup.network
        self._network, self._clamp = network, setup.controls.clamp.copy()
        self._inputs = np.flatnonzero(network.is_input)
        plain = replace(network, initial=Initial(np.zeros(network.size), ()))
        alone = variants.part_of(plain, self._inputs)
        self._before = State.before_tick_zero(alone, setup.seed, 1)
        self._controls = self._input_controls()
        self._source = start(Setup(alone, setup.seed, 1, self._controls), self._before)

        wide = variants.with_signals(plain, self._inputs, KEPT, {})
        controls = Controls.of(wide)
        controls.clamp[:] = self._clamp
        controls.touched[:] = ~np.isnan(controls.clamp)
        state = State.before_tick_zero(wide, setup.seed, self._width)
        self._wide = start(Setup(wide, setup.seed, self._width, controls), state)

    @property
    def is_current(self) -> bool:
        """Whether the parameters and clamps are still those that this was made for."""
        is_clamped_alike = np.array_equal(self._setup.controls.clamp, self._clamp, equal_nan=True)
        return self._setup.network is self._network and is_clamped_alike

    def compute(self, first: int, stop: int, tape: Tape) -> int:
        """Record ticks from ``first`` on, and give the first that was not computed.

        That is before ``stop`` if few ticks remain, or if one of the next ones fails.
        """
        self._controls.overwrite(self._input_controls())
        self._source.load(replace(self._before, tick=first))
        signals = Track(
            "output", np.arange(len(self._inputs)), np.zeros((1, self._width, len(self._inputs)))
        )
        tracks = [
            track._replace(values=np.empty((self._width, 1, len(track.nodes)), track.values.dtype))
            for track in tape.tracks
        ]
        while 2 * (count := min(self._width, stop - first)) >= self._width:
            try:
                self._source.attach(Tape(range(first, first + count), [signals]))
                self._source.advance(count)
                self._wide.overwrite_outputs(self._inputs, signals.values[0])
                self._wide.attach(Tape(range(self._wide.tick, self._wide.tick + 1), tracks))
                self._wide.advance(1)
            except RunError:
                break
            _copy(tracks, range(first, first + count), tape)
            first += count
        return first

    def _input_controls(self) -> Controls:
        controls = self._setup.controls
        return Controls(*(getattr(controls, f.name)[self._inputs] for f in fields(controls)))


def _copy(by_trial: list[Track], ticks: range, tape: Tape) -> None:
    """Put those of ``ticks`` that the tape asks for in their rows."""
    start, step = tape.ticks.start, tape.ticks.step
    rows = slice(*(len(range(start, tick, step)) for tick in (ticks.start, ticks.stop)))
    if wanted := tape.ticks[rows]:
        trials = slice(wanted.start - ticks.start, wanted[-1] - ticks.start + 1, step)
        for computed, track in zip(by_trial, tape.tracks, strict=True):
            track.values[0, rows] = computed.values[trials, 0]
