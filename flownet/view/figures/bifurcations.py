"""The bifurcation diagram: one variable of each branch against the param."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from flownet.analysis.continuation.result import Bifurcation, Bifurcations, value_text
from flownet.errors import UnknownNameError, did_you_mean, quoted
from flownet.models.parameters import Floats
from flownet.view.figures.canvas import BESIDE, named, open_frame
from flownet.view.palette import BLANK, INK, SERIES
from flownet.view.text import sentence

_MARKERS = {
    "fold": "o",
    "branch point": "s",
    "period doubling": "^",
    "Hopf point": "D",
    "border collision": "X",
}
_LINES: dict[str, dict[str, Any]] = {
    "stable": {"ls": "-", "lw": 1.8},
    "marginal": {"ls": ":", "lw": 1.8},
    "unstable": {"ls": "--", "lw": 1.1},
}
_MOST_LABELLED, _MOST_REMARKS = 12, 3
_LABEL_ROOM = (0.07, 0.05)  # as shares of the plot's width and height
_MARK: dict[str, Any] = {"mfc": BLANK, "mec": INK, "ms": 5.5, "zorder": 3}
_LABEL: dict[str, Any] = {
    "textcoords": "offset points",
    "fontsize": 8,
    "color": INK,
    "path_effects": [withStroke(linewidth=2.5, foreground=BLANK)],
}


def draw_bifurcations(ax: Axes, result: Bifurcations, variable: str | None = None) -> list[str]:
    """Solid where stable, dashed where unstable and else dotted. Each period has a colour."""
    if variable is not None and variable not in result.names:
        remedy = did_you_mean(str(variable), result.names)
        raise UnknownNameError(f"the state has no variable {quoted(variable)}", remedy=remedy)
    column = result.most_varied if variable is None else result.names.index(variable)
    periods = sorted({branch.period for branch in result.branches})
    colours = {period: SERIES[k % len(SERIES)] for k, period in enumerate(periods)}
    kinds = {"stable", "unstable"}
    for branch in result.branches:
        for steps, kind in branch.stretches:
            across, upward = branch.values[steps], branch.states[steps, :, column]
            ax.plot(across, upward, color=colours[branch.period], **_LINES[kind])
            kinds.add(kind)
    colour = INK if len(periods) > 1 else SERIES[0]
    keys = [
        Line2D([], [], color=colour, label=kind, **_LINES[kind]) for kind in _LINES if kind in kinds
    ]
    if len(periods) > 1:
        keys += [Line2D([], [], color=colours[k], lw=5, label=f"period {k}") for k in periods]
    if result.is_log:
        ax.set_xscale("log" if result.low > 0 else "symlog", **_log_options(result))
    ax.set(xlabel=named(result.param), ylabel=named(result.names[column]))
    ax.set_xlim(result.low, result.high)
    _leave_out_infinity(ax, result, column)
    ax.legend(handles=[*keys, *_draw_marks(ax, result, column)], **BESIDE)
    open_frame(ax)
    return [sentence(line) for line in (result.lines()[0], *result.remarks()[-_MOST_REMARKS:])]


def _log_options(result: Bifurcations) -> dict[str, Any]:
    return {} if result.low > 0 else {"linthresh": -result.high}


def _leave_out_infinity(ax: Axes, result: Bifurcations, column: int) -> None:
    """Keep a branch that grows without bound from flattening all the rest."""
    shown, near = [], (result.high - result.low) / 50
    for branch in result.branches:
        is_shown = np.ones(len(branch.values), bool)
        for end, value in zip(branch.ends, branch.values[[0, -1]], strict=True):
            if end == "unbounded":
                is_shown &= np.abs(branch.values - value) > near
        shown += branch.states[is_shown, :, column].ravel().tolist()
    if any("unbounded" in branch.ends for branch in result.branches) and len(set(shown)) > 1:
        margin = (max(shown) - min(shown)) / 20
        ax.set_ylim(min(shown) - margin, max(shown) + margin)


def _draw_marks(ax: Axes, result: Bifurcations, column: int) -> list[Line2D]:
    """A mark for each bifurcation, with the param's value beside it if there are few."""
    marks = [(point, _heights(result, point, column)) for point in result.points]
    keys = []
    for kind, marker in _MARKERS.items():
        places = [(p.value, height) for p, heights in marks if p.kind == kind for height in heights]
        if places:
            keys += ax.plot(*np.transpose(places), marker, label=kind, **_MARK)
    if 0 < len(marks) <= _MOST_LABELLED:
        _label(ax, result, np.array([(point.value, heights.max()) for point, heights in marks]))
    return keys


def _label(ax: Axes, result: Bifurcations, places: Floats) -> None:
    """Write the param's value beside each mark that has room for it."""
    ax.autoscale_view()
    spots = (ax.transData + ax.transAxes.inverted()).transform(places)
    for (value, height), spot in zip(places, spots, strict=True):
        if (np.abs(spots - spot) < _LABEL_ROOM).all(axis=1).sum() == 1:
            text = value_text(result, value, 4).replace("-", "−")
            ax.annotate(text, (value, height), (5, 5), **_LABEL)


def _heights(result: Bifurcations, point: Bifurcation, column: int) -> Floats:
    """The variable at a bifurcation, in each tick of its cycle."""
    states = result.branches[point.branch].states
    return np.asarray(states[np.abs(states[:, 0] - point.state).sum(axis=1).argmin(), :, column])
