"""The one reader of tables: wiring, input series, patterns, training data and truth tables."""

from flownet.tables.numbers import decimal, is_number
from flownet.tables.reading import SUFFIXES, file_and_sheet, read_table, suffix_of
from flownet.tables.table import Table

__all__ = [
    "SUFFIXES",
    "Table",
    "decimal",
    "file_and_sheet",
    "is_number",
    "read_table",
    "suffix_of",
]
