"""A network as shapes on a canvas, for the figure and the page to draw alike."""

from flownet.view.diagram.diagram import Diagram, diagram_of
from flownet.view.diagram.layout import HEIGHT, WIDTH

__all__ = ["HEIGHT", "WIDTH", "Diagram", "diagram_of"]
