"""Ways to store edges and add them up. All keep the order of each sum, and so its bits.

A layout knows nothing of models. To add one, write a `Layout` and list it here.
"""

from flownet.engine.compiled.layouts.ahead import Ahead
from flownet.engine.compiled.layouts.base import Band, Layout
from flownet.engine.compiled.layouts.bits import Bits
from flownet.engine.compiled.layouts.panels import Panels
from flownet.engine.compiled.layouts.push import Push
from flownet.engine.compiled.layouts.rows import Rows
from flownet.engine.compiled.layouts.slices import Slices

LAYOUTS: tuple[type[Layout], ...] = (Rows, Slices, Panels, Push, Ahead, Bits)

__all__ = ["LAYOUTS", "Band", "Layout", "Rows"]
