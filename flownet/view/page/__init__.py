"""A run replayed on its graph, as one offline page."""

from flownet.view.page.document import page_html

__all__ = ["page_html"]
