"""How the misses of many points change, without a matrix for each point.

A *miss* is by how much a tick moves one of a point's present values, if its past is like them.
All points share the weights, so one product with those serves them all.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np

from flownet.analysis.equilibria import kernels
from flownet.analysis.equilibria.kernels import LANES
from flownet.analysis.equilibria.tick_map import TickMap
from flownet.engine.compiled.program import aligned, run_once
from flownet.models.parameters import Floats
from flownet.network.edges import Ints

_FIXED = -1  # in place of a series' column


class Walk(NamedTuple):
    """All links in an order in which each source is complete, forwards or backwards.

    Attributes
    ----------
    present, variables, count
        How many present values there are, how many variables, and how many of those have links.
    entries, exits
        The variable at which each present value goes in, and that at which it comes out.
    rows
        For each variable with links: its number, and where its fixed and its varying links end.
    sources, columns, factors
        For each link: its source, and its multiple as a column of the series or as a number.
    """

    present: int
    variables: int
    count: int  # type: ignore[assignment]
    entries: Ints
    exits: Ints
    rows: Ints
    sources: Ints
    columns: Ints
    factors: Floats


class MissSlopes:
    """Products with the derivatives of the misses by the present values, as ``[value, point]``.

    The ``series`` that they take are those of a `Step`, as `stacked` gives them.

    Examples
    --------
    >>> from flownet import Network
    >>> echo = TickMap(Network.from_arrays(1, [0], [0], weight=3, delay=2, model="relu"))
    >>> slopes, step = MissSlopes(echo), echo.step([[1.0, 1.0], [-1.0, -1.0]])
    >>> slopes.times(slopes.stacked(step.series, 2), np.ones((1, 2)))
    array([[ 2., -1.]])
    """

    def __init__(self, tick_map: TickMap) -> None:
        linearised = tick_map.linearised
        new = tick_map.variable[: tick_map.present].astype(np.int64)
        old = linearised.size + np.arange(tick_map.present, dtype=np.int64)
        offsets = np.cumsum([0, *tick_map.series_widths])
        columns = []
        for links in linearised.links:
            # Earlier values of any age are the present ones, which follow the tick's variables.
            earlier = linearised.size + tick_map.place(links.source)
            sources = np.where(links.lag == 0, links.source, earlier)
            is_fixed = links.series is None
            in_series = np.where(is_fixed, _FIXED, offsets[links.series or 0] + links.column)
            columns.append((links.target, sources, links.factor, in_series))
        target, source, factor, in_series = map(np.concatenate, zip(*columns, strict=True))
        rank = np.r_[linearised.rank, np.full(len(old), -1)]
        self._forth = _walk(old, new, target, source, factor, in_series, rank)
        self._back = _walk(new, old, source, target, factor, in_series, -rank)
        #: How many numbers a product holds for each point.
        self.width = len(rank) + int(offsets[-1])

    @staticmethod
    def stacked(series: list[Floats], count: int) -> Floats:
        """The series of so many points as one array, ``[column, point]``."""
        return np.concatenate([np.empty((0, count)), *(each.T for each in series)])

    def times(self, series: Floats, changes: Floats) -> Floats:
        """The changes of the misses, from those of the present values."""
        return _product(self._forth, series, changes)

    def transposed_times(self, series: Floats, misses: Floats) -> Floats:
        """The same with the transposed matrix, which gives the gradient of half their squares."""
        return _product(self._back, series, misses)

    def transposed(self, series: Floats) -> Floats:
        """The transposed matrices themselves, as ``[point, value, miss]``."""
        walk, blocks = self._forth, _in_blocks(series)
        matrices = aligned((len(blocks) * LANES, walk.present, walk.present))
        room = [aligned((rows, LANES)) for rows in (walk.variables, walk.present, walk.present)]
        for number, block in enumerate(blocks):
            run_once(kernels.fill_columns(matrices[number * LANES :], block, walk, *room))
        return matrices[: series.shape[1]]

    def solve_roughly(
        self, series: Floats, weights: Floats, scale: Floats, damping: Floats, right: Floats
    ) -> Floats:
        """For each point, about the x with (AᵀA + damping) x = right.

        A is the matrix of derivatives, with its rows times ``weights`` and its columns times the
        ``scale`` that all points share.
        """
        walks, scale = (self._forth, self._back), np.ascontiguousarray(scale)

        def solve(solution: Floats, *given: Floats) -> None:
            room = [aligned((rows, LANES)) for rows in (self._forth.variables, *[len(right)] * 3)]
            run_once(kernels.solve_roughly(solution, *given, scale, *walks, *room))

        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
            return _by_blocks(solve, [right, series, weights, damping[None]], pool.map)


def _walk(
    entries: Ints,
    exits: Ints,
    target: Ints,
    source: Ints,
    factor: Floats,
    column: Ints,
    rank: Ints,
) -> Walk:
    order = np.lexsort((column != _FIXED, target, rank[target]))
    target, column = target[order], column[order].astype(np.int64)
    firsts = np.flatnonzero(np.diff(target, prepend=-1))
    stops = np.r_[firsts, len(target)][1:]
    varying = np.r_[0, np.cumsum(column != _FIXED)]
    rows = np.stack([target[firsts], stops - (varying[stops] - varying[firsts]), stops], axis=1)
    links = (source[order].astype(np.int64), column, factor[order].astype(float))
    return Walk(len(entries), len(rank), len(rows), entries, exits, rows.astype(np.int64), *links)


def _product(walk: Walk, series: Floats, given: Floats) -> Floats:
    values = aligned((walk.variables, LANES))

    def multiply(*arrays: Floats) -> None:
        run_once(kernels.multiply(*arrays, walk, values))

    return _by_blocks(multiply, [given, series], map)


def _by_blocks(
    work: Callable[..., None], arrays: list[Floats], mapping: Callable[..., Any]
) -> Floats:
    """Call ``work`` with each block of a result and of ``arrays``. It is shaped like the first."""
    rows, points = arrays[0].shape
    blocks = [_in_blocks(each) for each in arrays]
    result = aligned(blocks[0].shape)
    list(mapping(work, result, *blocks))
    return result.transpose(1, 0, 2).reshape(rows, -1)[:, :points]


def _in_blocks(array: Floats) -> Floats:
    """``[row, point]`` as ``[block, row, lane]``, filled up with zeros."""
    rows, points = array.shape
    blocks = aligned((-(-points // LANES), rows, LANES))
    for block, first in zip(blocks, range(0, points, LANES), strict=True):
        block[:, : points - first] = array[:, first : first + LANES]
    return blocks
