"""A trace as CSV, written piece by piece."""

import csv
import io
from typing import BinaryIO

import numpy as np
import orjson

from flownet.simulation import Trace
from flownet.tables import decimal
from flownet.view import columns

_VALUES_AT_ONCE = 2**16  # their text stays in the cache
_FORMULA_MARKS = ("=", "+", "-", "@")


class CsvWriter:
    """Writes ``trial`` (if there are several), ``tick`` and the recorded columns, in UTF-8.

    Rows are in the order of their ticks, then of their trials, so that a run of any length can be
    written while it goes on. Every number reads back to the same bits.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._has_header = False

    def add(self, piece: Trace) -> None:
        """Write the next ticks."""
        if not self._has_header:
            self._file.write(_header(piece))
            self._has_header = True
        values, trials = columns.values(piece), piece.trials
        row_count, width = trials * len(piece.ticks), values.shape[-1]
        step = _VALUES_AT_ONCE // (width + 1) + 1
        for start in range(0, row_count, step):
            at, trial = np.divmod(np.arange(start, min(start + step, row_count)), trials)
            keys = np.c_[trial, piece.ticks[at]] if trials > 1 else piece.ticks[at, None]
            parts = [_rows(keys), _rows(values[trial, at])] if width else [_rows(keys)]
            self._file.write(b"\n".join(map(b",".join, zip(*parts, strict=True))) + b"\n")
        self._file.flush()


def _rows(numbers: np.ndarray) -> list[bytes]:
    # A JSON list of numbers is a CSV row in brackets, and orjson finds the shortest digits that
    # read back exactly ten times as fast as repr.
    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    if b"n" in text:  # null stands for NaN: a variable that a node's model does not have
        text = text.replace(b"null", b"")
    return text[2:-2].split(b"],[")


def _header(trace: Trace) -> bytes:
    keys = ["trial", "tick"] if trace.trials > 1 else ["tick"]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([*keys, *map(_as_text, columns.labels(trace))])
    return line.getvalue().encode()


def _as_text(label: str) -> str:
    """Keep a spreadsheet from computing a name.

    >>> _as_text("=1+1"), _as_text("-1")
    ("'=1+1", '-1')
    """
    is_formula = label.lstrip().startswith(_FORMULA_MARKS) and decimal(label) is None
    return f"'{label}" if is_formula else label
