"""A trace as one HTML file that replays it on its graph, offline."""

from flownet.view.page.document import page_html, save_page

__all__ = ["page_html", "save_page"]
