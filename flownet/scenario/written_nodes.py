"""A network's nodes as the entries of a scenario, in groups wherever that is possible."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from flownet.models import Model, find_model
from flownet.network import Network
from flownet.network.attributes import Attributes, node_attributes


class Entry(NamedTuple):
    """What stands under ``inputs`` or ``neurons`` for one node or group."""

    name: str
    is_input: bool
    values: dict[str, Any]


def node_entries(network: Network) -> list[Entry]:
    """The entries, in the order of the nodes."""
    attributes, names, entries = node_attributes(network), network.names, []
    for stem, run in groupby(range(network.size), lambda node: names[node].rpartition(".")[0]):
        nodes = list(run)
        is_whole = [names[node] for node in nodes] == [f"{stem}.{k}" for k in range(len(nodes))]
        is_group = is_whole and network.groups.get(stem) == nodes and stem not in network.index
        if is_group and (values := _merged([attributes[node] for node in nodes])):
            entries.append(_entry(stem, {"size": len(nodes), **values}))
        else:
            entries += (_entry(names[node], _merged([attributes[node]]) or {}) for node in nodes)
    return entries


def _entry(name: str, values: dict[str, Any]) -> Entry:
    model = values.pop("model")
    if model == "input":
        signal = values.pop("signal")
        return Entry(name, True, {**values, **({} if signal == {"constant": 0} else signal)})
    return Entry(
        name, False, {"model": model.name if isinstance(model, Model) else model, **values}
    )


def _merged(members: Sequence[Attributes]) -> dict[str, Any] | None:
    """One value for each key, or a list with one for each member, or None if there is no such."""
    model, merged = members[0]["model"], {}
    if any(member["model"] != model for member in members):
        return None
    parameters = {} if model == "input" else find_model(model).parameters
    for key in dict.fromkeys(key for member in members for key in member):
        default = (
            0.0 if key == "initial" else parameters[key].default if key in parameters else np.nan
        )
        values = [member.get(key, default) for member in members]
        if key == "initial" and isinstance(values[0], list):  # by trial
            merged[key] = np.transpose(values).tolist()
        elif all(value is values[0] or value == values[0] for value in values):
            merged[key] = values[0]
        elif key == "signal" and (series := _series(values)):
            merged[key] = series
        elif any(isinstance(value, dict) or value != value for value in values) or (
            key in parameters and parameters[key].is_object
        ):
            return None
        else:
            merged[key] = values
    return merged


def _series(signals: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """Series of one length and ending, as ``[tick][member]``."""
    shapes = {(len(signal.get("values", ())), signal.get("after")) for signal in signals}
    if len(shapes) > 1 or not all(
        signal.keys() <= {"values", "after"} and signal for signal in signals
    ):
        return None
    return signals[0] | {"values": np.transpose([signal["values"] for signal in signals]).tolist()}
