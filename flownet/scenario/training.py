"""The ``train`` section."""

from __future__ import annotations

from typing import Any

import numpy as np

from flownet.analysis.conditions import Progress, no_progress
from flownet.errors import InputError
from flownet.learning import Trained, rules
from flownet.learning.data import Columns
from flownet.network import Network, variants
from flownet.scenario import kinds
from flownet.scenario.document import Entries, Items, Node, Text, blaming
from flownet.scenario.kinds import Context
from flownet.scenario.spec import OwnSignals, Train
from flownet.simulation import Simulation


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
    if "progress" in known:
        options["progress"] = progress or no_progress
    with blaming(section.written):
        if steps and "steps" not in known:
            remedy = "Leave out --steps."
            raise InputError(f"{section.rule} learns all at once", remedy=remedy, key="rule")
        options |= {"steps": True} if steps else {}
        return rules.train(
            network, _data(section.data, network, context), rule=str(section.rule), **options
        )


def _data(node: Node, network: Network, context: Context) -> Any:
    if isinstance(node, Entries):
        return _signals(network, OwnSignals.read(node, context).ticks)
    if not isinstance(node, Items):
        return kinds.file(node, "data", context)
    rows = []
    for row in node:
        if not isinstance(row, Entries):
            raise kinds.wrong_shape(row, "a row", "columns and values, as in {x1: 0, z: 1}")
        rows.append({str(title): _cell(cell, context) for title, cell in row.items()})
    return Columns.of_rows(rows, [row.place for row in node])


def _signals(network: Network, ticks: int) -> Columns:
    """A column for each input, with what its own signal gives."""
    if not network.is_input.any():
        raise InputError("there are no inputs to take data from", remedy="Give a file.", key="data")
    inputs = variants.part_of(network, np.flatnonzero(network.is_input))
    outputs = Simulation(inputs, trials=1).run(ticks).output
    return Columns(dict(zip(inputs.names, outputs.T, strict=True)))


def _cell(node: Node, context: Context) -> Any:
    """Numbers, or else the name of a class."""
    if isinstance(node, Text) and (node.is_null or not context.arithmetic.is_arithmetic(node)):
        return None if node.is_null else str(node)
    return kinds.numbers(node, "a cell", context)
