"""Tables in Markdown on standard output; progress on standard error."""

import math
import sys
from dataclasses import dataclass, field


@dataclass
class Table:
    """What a suite found. ``faults`` are failures and disagreements, not missed targets."""

    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, *cells):
        self.rows.append(list(cells))
        say("  " + " | ".join(cells))

    def add_faults(self, case, result):
        self.faults += [f"{case}, {who}: {fault}" for who, fault in result.faults.items()]

    def __str__(self):
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [
            "| " + " | ".join(map(str.ljust, cells, widths)) + " |"
            for cells in (self.header, ["-" * width for width in widths], *self.rows)
        ]
        failures = [f"**Failed:** {fault}" for fault in self.faults]
        return "\n\n".join([f"## {self.title}", "\n".join(lines), *self.notes, *failures])


def say(message):
    print(message, file=sys.stderr, flush=True)


def figure(value, unit=""):
    """Three significant digits, or nothing for what was not measured."""
    if value is None:
        return ""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}{unit}"


def ratio(above, below):
    return None if above is None or below is None else above / below


def at_least(value, target, unit=""):
    """The cells for a measured value, its target and the verdict."""
    return figure(value, unit), f"≥ {target:g}{unit}", _verdict(value, lambda: value >= target)


def at_most(value, target, unit=""):
    """The cells for a measured value, its limit and the verdict."""
    return figure(value, unit), f"≤ {target:g}{unit}", _verdict(value, lambda: value <= target)


def _verdict(value, is_met):
    return "" if value is None else "met" if is_met() else "**missed**"
