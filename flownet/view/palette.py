"""The colours of figures and pages. They stay apart for the colour-blind."""

from dataclasses import dataclass

import numpy as np

from flownet.models.parameters import Floats

INK, FAINT, BLANK, PANEL = "#22262b", "#7b828c", "#ffffff", "#f4f5f7"
POSITIVE, NEGATIVE = "#c8372d", "#1f6fb5"
#: How much wider the strongest signal makes an edge.
SWELLING = 0.8
#: The share of a scale beyond which its colours need white text.
DARK = 0.8
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d4d4d", "#8c6d31")

_WARM = ((255, 255, 255), (254, 214, 140), (245, 158, 46), (179, 88, 6))
_COLD = ((255, 255, 255), (208, 205, 230), (145, 130, 190), (84, 39, 136))
_SHADES = 127
_HUGE = 1e300  # differences of larger numbers can overflow in a plotting library


@dataclass(frozen=True)
class Scale:
    """Colours for values from ``low`` to ``high``, with white at 0."""

    low: float
    high: float

    @staticmethod
    def of(values: Floats) -> "Scale":
        """The scale that holds these values.

        >>> Scale.of(np.array([0.5, -2])), Scale.of(np.zeros(3))
        (Scale(low=-2.0, high=2.0), Scale(low=0.0, high=1.0))
        """
        known = values[~np.isnan(values)]
        high = min(float(np.abs(known).max(initial=0)), _HUGE) or 1.0
        return Scale(-high if (known < 0).any() else 0.0, high)

    @property
    def colours(self) -> list[str]:
        """Evenly spaced colours from `low` to `high`."""
        stops = np.array(_COLD[:0:-1] + _WARM if self.low else _WARM)
        at = np.linspace(0, len(stops) - 1, 2 * _SHADES + 1)
        channels = [np.interp(at, np.arange(len(stops)), channel) for channel in stops.T]
        return [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in np.rint(channels).astype(int).T]


def drawable(values: Floats) -> Floats:
    """The values, cut off where a plotting library would overflow."""
    return values.clip(-_HUGE, _HUGE)


def is_spiking(values: Floats) -> bool:
    """Whether values are 0 but for rare ones, which an image of many cells would lose."""
    is_one = values == 1
    return bool(values.size > 4000 and is_one.mean() < 0.1 and (is_one | (values == 0)).all())
