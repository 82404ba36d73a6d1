"""Measures of how nodes vary together, which are found without going through all pairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from flownet.errors import InputError, quoted
from flownet.measures.activity import Activity
from flownet.measures.firing import left_out, require_windows
from flownet.measures.result import Findings, length_text, ratio
from flownet.measures.windows import group_sums, node_sums, ticks_near
from flownet.models.parameters import Floats
from flownet.network.names import Indices
from flownet.numerics.products import add_products

_MILLISECONDS = 5
_ROWS_AT_ONCE = 1024


class _Deviations:
    """How far each node's sum in each window is from its mean in that trial.

    ``squares`` has for each node the sum of their squares.
    """

    def __init__(self, activity: Activity, window: int | None) -> None:
        require_pair(activity)
        usual = ticks_near(activity, _MILLISECONDS) if activity.is_spiking else None
        self.window = window or usual or 1
        require_windows(activity, self.window)
        self._sums = partial(node_sums, activity, self.window, of_spikes=activity.is_spiking)
        # Counting from the first value keeps the digits of a small swing, and a constant at 0.
        first: Floats | None = None
        sums, squares = np.zeros((2, activity.trials, len(activity.nodes)))
        for block in self._sums():
            first = block[:, :1].copy() if first is None else first
            shifted = block - first
            sums += shifted.sum(axis=1)
            squares += np.einsum("twn,twn->tn", shifted, shifted)
        assert first is not None
        windows = len(activity.ticks) // self.window
        self._means = first + sums[:, None] / windows
        self.squares: Floats = (squares - sums**2 / windows).sum(axis=0)

    def __iter__(self) -> Iterator[Floats]:
        """Blocks ``[sample, node]``, where a sample is a window in a trial."""
        for block in self._sums():
            yield (block - self._means).reshape(-1, block.shape[-1])


def correlation(activity: Activity, window: int | None) -> Findings:
    """Pearson's coefficient, averaged over a group's pairs and over each node's partners."""
    deviations = _Deviations(activity, window)
    varies = deviations.squares > 0
    scale = np.nan_to_num(ratio(np.ones(len(varies)), np.sqrt(deviations.squares.clip(0))))
    # Once each node is scaled to length 1, a sum of coefficients is a product with a sum of nodes.
    of_groups, of_nodes = np.zeros(len(activity.groups)), np.zeros(len(varies))
    for block in deviations:
        block *= scale
        totals = group_sums(activity, block)
        of_groups += (totals**2).sum(axis=0)
        of_nodes += np.einsum("sn,s->n", block, totals[:, -1])
    counts = group_sums(activity, varies)
    by_group = ratio(of_groups - counts, counts * (counts - 1)).clip(-1, 1)
    by_node = ratio(of_nodes - 1, varies * (counts[-1] - 1)).clip(-1, 1)
    notes = _window_notes(activity, "Correlation", deviations.window)
    notes += left_out("It", np.where(varies, 0, np.nan), "without any change")
    pairs = partial(_coefficients, deviations, scale)
    return Findings(by_group, by_node, pairs=pairs, window=deviations.window, notes=notes)


def synchrony(activity: Activity, window: int | None) -> Findings:
    """Golomb's χ: the root of the variance of a group's mean over the mean of its variances."""
    deviations = _Deviations(activity, window)
    of_sums = np.zeros(len(activity.groups))
    for block in deviations:
        of_sums += (group_sums(activity, block) ** 2).sum(axis=0)
    sizes = group_sums(activity, np.ones(len(activity.nodes)))
    chi = np.sqrt(ratio(of_sums, sizes * group_sums(activity, deviations.squares))).clip(0, 1)
    chi[sizes < 2] = np.nan
    notes = _window_notes(activity, "Synchrony", deviations.window)
    notes.append(f"Independent nodes would give about {sizes[-1] ** -0.5:.2g}.")
    return Findings(chi, window=deviations.window, is_share=True, notes=notes)


def require_pair(activity: Activity) -> None:
    """Refuse a single node."""
    if len(activity.nodes) < 2:
        cause = f"the measure compares nodes, and {quoted(activity.names[0])} is the only one"
        raise InputError(cause, remedy="Choose at least two.")


def _window_notes(activity: Activity, measure: str, window: int) -> list[str]:
    what = "the counts of spikes" if activity.is_spiking else activity.signal_name
    if window == 1:
        return [f"{measure} is of {what} at each tick."]
    return [f"{measure} is of {what} in windows of {length_text(window, activity.network.dt)}."]


def _coefficients(deviations: _Deviations, scale: Floats, places: Indices) -> Floats:
    """The matrix for the nodes at some places. Nothing else of its size is held."""
    matrix = np.zeros((len(places), len(places)))
    waiting: list[Floats] = []

    def add_waiting() -> None:
        samples = np.concatenate(waiting)
        add_products(matrix, samples, samples)
        waiting.clear()

    for block in deviations:
        if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
            add_waiting()
        waiting.append(block[:, places] * scale[places])
    add_waiting()
    for row in range(1, len(places)):
        matrix[row, :row] = matrix[:row, row]
    np.fill_diagonal(matrix, 1)
    is_constant = scale[places] == 0
    matrix[is_constant] = matrix[:, is_constant] = np.nan
    return matrix.clip(-1, 1, out=matrix)
