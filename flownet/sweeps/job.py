"""All that a worker needs in order to do any run of a sweep."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from flownet.errors import InputError, quoted
from flownet.files import read_bytes
from flownet.models import Model
from flownet.network import Network
from flownet.scenario import Scenario
from flownet.scenario.library import find_scenario
from flownet.scenario.loading import Recipe, load_scenario
from flownet.sweeps.grid import Grid
from flownet.sweeps.measures import Measures
from flownet.tables import file_and_sheet


@dataclass(frozen=True)
class Written:
    """A scenario with its data files, by the names that it gives them, and its own models."""

    recipe: Recipe
    files: Mapping[str, bytes]
    models: Sequence[Model]
    folder: Path | None = field(default=None, compare=False)

    @staticmethod
    def gather(
        source: Any, params: Mapping[str, Any], clamp: Mapping[Any, Any]
    ) -> tuple[Written, Scenario]:
        """From a scenario or its path. It is built, untrained, to find its faults and files."""
        if isinstance(source, str | os.PathLike):
            source = load_scenario(find_scenario(source), None, params, clamp)
        if not isinstance(source, Scenario):
            raise InputError(
                f"cannot sweep {quoted(source)}",
                remedy="Give a scenario, or a function from params and a seed to a network.",
            )
        recipe, paths = source.recipe, dict[str, Path]()
        recipe = replace(
            recipe, params={**recipe.params, **params}, clamp={**recipe.clamp, **clamp}
        )

        def noting(name: str) -> Path:
            return paths.setdefault(name, recipe.path.parent / name)

        scenario = replace(recipe, locate=noting).build(source.seed)
        files = {
            name: read_bytes(file_and_sheet(path)[0], memory_per_byte=3)
            for name, path in paths.items()
        }
        models = [p.model for p in scenario.network.populations if not p.model.is_portable]
        return Written(recipe, files, models), scenario

    def unpacked(self, folder: Path) -> Written:
        """The same, with its files written to an empty folder and read from there."""
        paths = {name: folder / str(at) / Path(name).name for at, name in enumerate(self.files)}
        for name, path in paths.items():
            path.parent.mkdir()
            file_and_sheet(path)[0].write_bytes(self.files[name])
        return replace(self, recipe=replace(self.recipe, locate=paths.__getitem__), folder=folder)

    def __call__(self, *, seed: int, params: Mapping[str, Any]) -> Scenario:
        recipe = replace(self.recipe, params={**self.recipe.params, **params})
        return recipe.build(seed).trained()


@dataclass(frozen=True)
class Programmed:
    """A user's function that makes a network or a graph from params and a seed."""

    function: Callable[..., Any]
    params: Mapping[str, Any]

    def __call__(self, *, seed: int, params: Mapping[str, Any]) -> Scenario | Network:
        made = self.function(**{**self.params, **params}, seed=seed)
        return made if isinstance(made, Scenario | Network) else Network.from_graph(made, seed=seed)


@dataclass(frozen=True)
class Job:
    """A sweep's question. Whatever changes its answers is in here, so it also identifies them."""

    make: Written | Programmed
    grid: Grid
    measures: Measures
    ticks: int | None
    transient: int | None
    nodes: Any
