"""The ``train`` section."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from flownet.errors import InputError
from flownet.learning import Trained, rules
from flownet.learning.data import Columns
from flownet.network import Network, variants
from flownet.progress import Progress
from flownet.scenario import kinds
from flownet.scenario.document import Entries, Items, Node, Text, blaming
from flownet.scenario.kinds import Context
from flownet.scenario.spec import OwnSignals, Train
from flownet.simulation import Simulation
from flownet.tables import decimal, read_table


def train_as_written(
    section: Train, context: Context, network: Network, steps: bool, progress: Progress | None
) -> Trained:
    """The network after the training that a scenario describes."""
    options = section.model_dump(exclude={"written", "rule", "data"}, exclude_none=True)
    for key in options.keys() & {"targets", "inputs"}:
        for choice in section.written[key]:
            kinds.selected([choice], network.select)
        options[key] = {
            k: titles if titles[1:] else titles[0] for k, titles in options[key].items()
        }
    known = rules.options_of(section.rule)
    with blaming(section.written):
        rules.refuse_unknown(section.rule, options, [k for k in known if k in Train.model_fields])
        if steps and "steps" not in known:
            remedy = "Leave out --steps."
            raise InputError(f"{section.rule} learns all at once", remedy=remedy, key="rule")
        options |= {k: v for k, v in (("steps", steps), ("progress", progress)) if k in known}
        return rules.train(
            network, _data(section, network, context), rule=str(section.rule), **options
        )


def _data(section: Train, network: Network, context: Context) -> Any:
    node = section.data
    if isinstance(node, Entries):
        return _signals(network, OwnSignals.read(node, context).ticks)
    if not isinstance(node, Items):
        titles = chain(
            network.names, *(section.targets or {}).values(), *(section.inputs or {}).values()
        )
        return read_table(kinds.file(node, "data", context), titles, context.mark)
    written = []
    for row in node:
        if not isinstance(row, Entries):
            raise kinds.wrong_shape(row, "a row", "columns and values, as in {x1: 0, z: 1}")
        written.append(row)
    aimed_at = {str(title) for titles in (section.targets or {}).values() for title in titles}
    classes = {t for t in aimed_at if _are_classes([r[t] for r in written if t in r], context)}
    rows = [
        {str(title): _cell(cell, context, title in classes) for title, cell in row.items()}
        for row in written
    ]
    return Columns.of_rows(rows, [row.place for row in written])


def _signals(network: Network, ticks: int) -> Columns:
    """A column for each input, with what its own signal gives."""
    if not network.is_input.any():
        raise InputError("there are no inputs to take data from", remedy="Give a file.", key="data")
    inputs = variants.part_of(network, np.flatnonzero(network.is_input))
    outputs = Simulation(inputs, trials=1).run(ticks).output
    return Columns(dict(zip(inputs.names, outputs.T, strict=True)))


def _cell(node: Node, context: Context, is_class: bool) -> Any:
    """Numbers, or else the name of a class."""
    if isinstance(node, Text) and node.is_null:
        return None
    if isinstance(node, Text) and (is_class or not _is_number(node, context)):
        return str(node)
    return kinds.numbers(node, "a cell", context)


def _are_classes(cells: Sequence[Node], context: Context) -> bool:
    """Beside a word such as ``p``, an ``e`` is a class too. Beside a plain number it is a slip."""
    texts = [cell for cell in cells if isinstance(cell, Text) and not cell.is_null]
    return all(decimal(text) is None for text in texts) and not all(
        _is_number(text, context) for text in texts
    )


def _is_number(text: Text, context: Context) -> bool:
    try:
        kinds.number(text, "a cell", context)
    except InputError:
        return False
    return True
