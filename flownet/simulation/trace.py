"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flownet.errors import UnknownNameError, did_you_mean, quoted
from flownet.models.parameters import Floats
from flownet.network import Network
from flownet.network.names import Indices
from flownet.store.memory import Recording
from flownet.store.record import Selection

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class Trace:
    """The recorded ticks of a run.

    Arrays are float64 and have a leading trial axis only if there are several trials.
    ``trace["y"]`` is one node's output by tick, ``trace["res"]`` a group's by tick and member,
    and ``trace.values("potential", "y")`` another variable's.

    Attributes
    ----------
    network, seed, trials
        What was run.
    span
        The ticks that were computed, recorded or not.
    initial, final
        The outputs of all nodes, recorded or not, just before and at the end of `span`.
    """

    def __init__(
        self,
        network: Network,
        seed: int,
        span: range,
        selection: Selection,
        recording: Recording,
        initial: Floats,
        final: Floats,
    ) -> None:
        self.network, self.seed, self.span, self.trials = network, seed, span, len(final)
        self._selection, self._recording = selection, recording
        self.initial, self.final = self._squeezed(initial), self._squeezed(final)

    def __repr__(self) -> str:
        trials = f" × {self.trials:,} trials" if self.trials > 1 else ""
        recorded = f"{len(self._selection.nodes):,} of {self.network.size:,} nodes recorded"
        return f"<Trace: {len(self.span):,} ticks{trials}; {recorded}; seed {self.seed}>"

    def __getitem__(self, choice: Any) -> Floats:
        return self.values("output", choice)

    def __contains__(self, node: object) -> bool:
        return str(node) in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    @cached_property
    def ticks(self) -> NDArray[np.int64]:
        """The recorded ticks."""
        return self._recording.ticks

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The recorded nodes' names."""
        return tuple(map(self.network.names.__getitem__, self._selection.nodes.tolist()))

    @property
    def nbytes(self) -> int:
        """The memory of the record, in which an output that is only −1, 0 or 1 takes a byte."""
        return self._recording.nbytes

    @cached_property
    def output(self) -> Floats:
        """The recorded outputs as ``[(trial,) tick, node]``."""
        return self.values("output")

    @property
    def variables(self) -> Mapping[str, Floats]:
        """Each recorded variable as ``[(trial,) tick, node]``."""
        return {variable: self.values(variable) for variable in self._selection.holders}

    def values(self, variable: str, choice: Any = None) -> Floats:
        """A recorded variable of the chosen nodes (default: all that were recorded).

        It is NaN for a node that has no such variable, such as an input's net input.
        """
        if variable not in self._selection.holders:
            raise UnknownNameError(
                f"{quoted(variable)} was not recorded",
                remedy=f"{did_you_mean(variable, self._selection.holders)} "
                'To record more, pass record={"variables": […]}.',
            )
        nodes = self._selection.nodes if choice is None else self._recorded(choice)
        values = self._squeezed(self._recording.read(variable, nodes))
        is_one = choice is not None and not isinstance(choice, list)
        return values[..., 0] if is_one and str(choice) in self.network.index else values

    def to_xarray(self) -> xr.Dataset:
        """A Dataset with each variable over (``trial``,) ``tick`` and ``node``."""
        import xarray as xr

        axes: dict[str, Any] = {"trial": np.arange(self.trials)} if self.trials > 1 else {}
        axes |= {"tick": self.ticks, "node": np.array(self.names, object)}
        nodes, across = self._selection.nodes, [axis for axis in axes if axis != "tick"]
        arrays = {name: (list(axes), values) for name, values in self.variables.items()}
        arrays["initial"] = (across, self.initial[..., nodes])
        arrays["final"] = (across, self.final[..., nodes])
        return xr.Dataset(arrays, axes, {"seed": self.seed})

    def to_pandas(self, variable: str = "output") -> pd.DataFrame:
        """A DataFrame with a column per node, and a row per (trial and) tick."""
        import pandas as pd

        rows = pd.Index(self.ticks, name="tick")
        if self.trials > 1:
            rows = pd.MultiIndex.from_product([range(self.trials), rows], names=["trial", "tick"])
        values = self.values(variable).reshape(len(rows), len(self.names))
        return pd.DataFrame(values, rows, pd.Index(self.names, name="node"))

    def _recorded(self, choice: Any) -> Indices:
        nodes = self.network.select(choice)
        for node in nodes[~self._is_recorded[nodes]][:1]:
            raise UnknownNameError(
                f"the node {quoted(self.network.names[node])} was not recorded",
                remedy="Add it to record. Its last output is in trace.final.",
            )
        return nodes

    @cached_property
    def _is_recorded(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(self.network.size), self._selection.nodes)

    def _squeezed(self, array: Floats) -> Floats:
        first: Floats = array[0]
        return first if self.trials == 1 else array
