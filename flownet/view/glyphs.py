"""Small pictures made of characters."""

import numpy as np
from numpy.typing import NDArray

NODES_PER_LINE, TICKS_PER_CELL = 4, 2

_BARS = np.array(list("▁▂▃▄▅▆▇█"))
_BLANK_BRAILLE = 0x2800
_BRAILLE_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


def sparkline(values: NDArray[np.float64], low: float, high: float) -> str:
    """A bar for each value, the shortest at ``low`` and the tallest at ``high``.

    If those are equal, the scale is from 0 to 1.

    >>> sparkline(np.array([0, 0.25, 0.5, 1]), 0, 1)
    '▁▃▅█'
    """
    span = high / 2 - low / 2  # halved, so that it cannot overflow
    heights = (values / 2 - low / 2) / span if span else values.clip(0, 1)
    return "".join(_BARS[(heights * len(_BARS)).astype(int).clip(0, len(_BARS) - 1)])


def raster(active: NDArray[np.bool_]) -> list[str]:
    """Lines of Braille with a dot wherever ``active[node, tick]`` holds.

    >>> raster(np.eye(4, dtype=bool))
    ['⠑⢄']
    """
    nodes, ticks = active.shape
    padded = np.pad(active, [(0, -nodes % NODES_PER_LINE), (0, -ticks % TICKS_PER_CELL)])
    cells = padded.reshape(len(padded) // NODES_PER_LINE, NODES_PER_LINE, -1, TICKS_PER_CELL)
    codes = _BLANK_BRAILLE + np.einsum("lnct,nt->lc", cells, _BRAILLE_DOTS)
    return ["".join(map(chr, line)) for line in codes.tolist()]
