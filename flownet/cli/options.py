"""The argument and options that several commands share."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from flownet.api import load
from flownet.cli import console
from flownet.cli.analysing import progress
from flownet.cli.plugins import load_plugins
from flownet.errors import InputError, quoted
from flownet.scenario import Scenario

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A scenario file, or the name of a bundled one.")
]
Params = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Give one of its params another value."),
]
Clamps = Annotated[
    list[str] | None,
    typer.Option("--clamp", metavar="NODE=VALUE", help="Hold the output of a node or group."),
]
Seed = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", min=0, help="The seed of the wiring and of the run."),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Run a Python file that defines models."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Engine = Annotated[
    Literal["auto", "process", "compiled"],
    typer.Option("--engine", help="Both engines give the same bits."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", min=1, help="Use at most so many threads.")
]


def load_scenario(
    file: str,
    params: list[str] | None,
    clamps: list[str] | None,
    seed: int | None,
    plugins: list[Path] | None,
    *,
    steps: bool = False,
) -> Scenario:
    """The scenario as the options change it, and trained if it says so."""
    values, held = assignments("--set", params), assignments("--clamp", clamps)
    load_plugins(plugins)
    scenario = load(file, seed=seed, params=values, clamp=held, train=False)
    if scenario.lesson is None:
        return scenario
    with warnings.catch_warnings(record=True) as caught, progress("Training") as show:
        warnings.simplefilter("always", UserWarning)
        scenario = scenario.trained(steps=steps, progress=show)
    for warning in caught:
        console.say(str(warning.message), "yellow")
    return scenario


def ticks_to_run(scenario: Scenario, asked: int | None, file: str) -> int:
    """The ticks that were asked for, or else the scenario's."""
    ticks = scenario.ticks if asked is None else asked
    if ticks is None:
        remedy = "Add a line such as `ticks: 100`, or pass --ticks."
        raise InputError("the scenario does not say how long to run", remedy=remedy, place=file)
    return ticks


def assignments(option: str, written: list[str] | None) -> dict[str, str]:
    """The names and values of an option that is given as NAME=VALUE."""
    values = {}
    for assignment in written or ():
        name, _, value = assignment.rpartition("=")  # a node's name may hold an equals sign
        if not name or not value:
            raise InputError(
                f"{option} takes a name and a value, not {quoted(assignment)}",
                remedy=f"Write it like this: {option} name=0.5",
            )
        values[name] = value
    return values
