"""Giving a scenario's declared nodes their models and values."""

from __future__ import annotations

from typing import Any

import numpy as np

from flownet.errors import InputError
from flownet.models import Model, find_model
from flownet.models.parameters import CLAMP, Floats
from flownet.network.builder import NetworkBuilder
from flownet.network.names import Indices
from flownet.scenario.kinds import Context
from flownet.scenario.settings import Settings
from flownet.scenario.spec import Nodes


def named_model(name: str) -> Model:
    """The model of that name, which must not be an input."""
    if name == "input":
        raise InputError("an input is no neuron", remedy="Declare it under 'inputs'.", key="model")
    return find_model(str(name))


class Assigner:
    """Hands declared nodes to the builder, with the clamps that were given from outside."""

    def __init__(self, builder: NetworkBuilder, forced: Floats | None, context: Context) -> None:
        self.builder, self._forced, self._context = builder, forced, context

    def settings(self, entry: Nodes, label: str, nodes: Indices) -> Settings:
        """The reader of an entry's values for these nodes."""
        names = [self.builder.names.names[node] for node in nodes.tolist()]
        return Settings(entry, label, names, self.builder, self._context)

    def assign(self, nodes: Indices, model: str | Model, values: dict[str, Any]) -> None:
        """As `NetworkBuilder.assign`."""
        if self._forced is not None and not np.isnan(forced := self._forced[nodes]).all():
            own = values.get("clamp")
            own = CLAMP.column("clamp", np.nan if own is None else own, len(nodes))
            values = {**values, "clamp": np.where(np.isnan(forced), own, forced)}
        self.builder.assign(nodes, model, values)
