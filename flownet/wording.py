"""Wording that errors, reports and views share."""


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "tick"), counted(2000, "tick")
    ('1 tick', '2,000 ticks')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
