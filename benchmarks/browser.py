"""Headless Chromium without a network, for the tests and the benchmark of the page."""

import os
import shutil
from contextlib import contextmanager

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


def chromium_path():
    """The browser that FLOWNET_CHROMIUM names, or one on the PATH, or None."""
    names = [os.environ.get("FLOWNET_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def offline_browser():
    """A Playwright context that has no network."""
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as root, the sandbox cannot start
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=_QUIET, chromium_sandbox=not is_root
        )
        yield browser.new_context(offline=True, viewport={"width": 1366, "height": 900})
        browser.close()


def open_page(browser, path):
    """A tab with a page that is ready, and a list that fills with errors and requests."""
    tab, faults, address = browser.new_page(), [], path.as_uri()
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda said: said.type in ("error", "warning") and faults.append(said.text))
    tab.on("request", lambda request: request.url == address or faults.append(request.url))
    tab.goto(address)
    tab.wait_for_function("window.player")
    return tab, faults
