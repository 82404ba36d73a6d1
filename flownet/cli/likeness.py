"""``flownet similarity`` and ``flownet recurrence``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from flownet import tables
from flownet.cli import analysing, choosing, options, sources
from flownet.errors import InputError

Compared = Annotated[
    str,
    typer.Argument(metavar="TRACE", help=f"{sources.HELP} Or a table with a pattern in each row."),
]
Measure = Annotated[
    str,
    typer.Option(
        "--measure",
        metavar="NAME",
        help="euclidean, reciprocal, dot, cosine, overlap or mahalanobis.",
    ),
]
Against = Annotated[
    Path | None,
    typer.Option("--against", metavar="TABLE", help="Compare with the patterns of this table."),
]
Group = Annotated[
    str | None,
    typer.Option("--group", metavar="COLUMN", help="The column that sorts a table into groups."),
]
Means = Annotated[bool, typer.Option("--means", help="Compare the groups' means.")]
Radius = Annotated[
    float | None,
    typer.Option("--radius", metavar="R", help="By default a tenth of the largest distance."),
]
Rate = Annotated[
    float | None,
    typer.Option("--rate", metavar="P", help="Take the radius that holds this share of the pairs."),
]
Size = Annotated[int, typer.Option("--size", metavar="N", help="Compare at most so many ticks.")]


def similarity(
    argument: Compared,
    measure: Measure = "euclidean",
    against: Against = None,
    group: Group = None,
    means: Means = False,
    nodes: choosing.Nodes = None,
    ticks: choosing.Ticks = None,
    trial: choosing.Trial = None,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Compare the states of a trace, or the patterns of a table."""
    from flownet import analysis
    from flownet.analysis.patterns import Patterns

    report, choice = analysing.Report(as_json, plot, force), choosing.Choice.of(nodes, ticks, trial)
    others = None if against is None else Patterns.read(against)

    def compare(patterns: Any, title: str) -> None:
        with analysing.progress("Comparing") as progress:
            found = analysis.similarity(
                patterns, others, measure=measure, means=means, progress=progress
            )
        facts = {"measure": measure, "nodes": found.names, "values": found.values}
        labels = {"rows": list(found.rows), "columns": list(found.columns)}
        report.tell(found, lambda: facts | labels | {"note": found.note}, title=title)

    if tables.suffix_of(path := Path(argument)) in tables.SUFFIXES:
        if params or clamps or seed is not None or replace(choice, nodes=None) != choosing.Choice():
            remedy = "--ticks, --trial, --set, --clamp and --seed apply to a trace or scenario."
            raise InputError("a table is compared as it is", remedy=remedy, place=argument)
        columns = nodes and [name for written in nodes for name in written.split(",")]
        return compare(Patterns.read(path, columns, group), path.name)
    if group is not None:
        raise InputError("--group names a column of a table", remedy="Leave it out for a trace.")
    with sources.opened(argument, choice, params, clamps, seed, plugins) as source:
        return compare(choice.taken_from(source.whole), source.title)


def recurrence(
    argument: sources.Argument,
    radius: Radius = None,
    rate: Rate = None,
    size: Size = 2000,
    nodes: choosing.Nodes = None,
    ticks: choosing.Ticks = None,
    trial: choosing.Trial = None,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Find when a trace comes back near to its earlier states."""
    from flownet import analysis

    report, choice = analysing.Report(as_json, plot, force), choosing.Choice.of(nodes, ticks, trial)
    with sources.opened(argument, choice, params, clamps, seed, plugins) as source:
        trace = choice.taken_from(source.whole)
        with analysing.progress("Comparing") as progress:
            found = analysis.recurrence(
                trace, radius=radius, rate=rate, size=size, progress=progress
            )
        report.tell(
            found,
            lambda: {
                "ticks": found.ticks,
                "radius": found.radius,
                "rate": found.rate,
                "return_time": found.return_time,
                "note": found.note,
                "matrix": [
                    (row + ord("0")).astype("u1").tobytes().decode() for row in found.matrix
                ],
            },
            title=source.title,
            seed=None if found.is_exact else trace.seed,
        )
