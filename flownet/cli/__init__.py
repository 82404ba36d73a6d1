"""The ``flownet`` command. Each command imports what it needs when it runs, to start quickly."""

from flownet.cli.app import main

__all__ = ["main"]
