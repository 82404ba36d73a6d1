"""The progress of work that has several stages."""

from flownet.analysis.conditions import Progress


def share_between(progress: Progress, first: float, last: float) -> Progress:
    """The `Progress` of a stage that takes the whole work from one share to another."""
    return lambda share: progress(first + share * (last - first))
