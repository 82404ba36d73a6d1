"""What a run records, and where the recorded arrays are kept."""

from flownet.store.record import Record

__all__ = ["Record"]
