"""A column that says which edges excite, and which inhibit."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from flownet.errors import InputError, quoted
from flownet.models.parameters import Floats
from flownet.tables import Table

_PLUS = re.compile(r"\+|->|\+?1([.,]0+)?|positive|(activat|excit|stimulat)[a-z]*", re.I)
_MINUS = re.compile(r"[-−](1([.,]0+)?)?|-\||negative|(inhibit|repress|inactivat)[a-z]*", re.I)


def read_signs(table: Table, column: int) -> Floats:
    """Each row's 1 or -1."""
    cells = table.cells(column)
    signs = {cell: _sign(cell) for cell in dict.fromkeys(cells)}
    for cell, sign in signs.items():
        if not sign:
            raise InputError(
                f"{quoted(cell)} is not a sign",
                remedy="Write + or -, or words such as activates and inhibits.",
                place=table.place(cells.index(cell)),
            )
    return np.array([signs[cell] for cell in cells], np.float64)


def refuse_unread_signs(table: Table, columns: Sequence[int]) -> None:
    """Raise `InputError` if one of these columns says that some edges inhibit."""
    for column in columns:
        title, cells = table.header[column], set(table.column(column)) - {""}
        minus = max(filter(_MINUS.fullmatch, cells), default="")
        # A dash may only mean "nothing", and -1 may be any number.
        if minus and (
            minus[0].isalpha()
            or minus == "-|"
            or title.casefold() == "sign"
            or "+" in cells
            or set(map(_sign, cells)) == {1, -1}
        ):
            raise InputError(
                f"{table.path.name} has {quoted(minus)} under {quoted(title)}, "
                "but no weight is negative",
                remedy=f"Take the signs with 'sign: {title}', or write 'ignore: {title}'.",
                key="file",
            )


def _sign(cell: str) -> int:
    return 1 if _PLUS.fullmatch(cell) else -1 if _MINUS.fullmatch(cell) else 0
