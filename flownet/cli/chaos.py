"""``flownet lyapunov``, ``flownet damage`` and ``flownet derrida``."""

from typing import Annotated

import typer

from flownet.cli import analysing, options

Count = Annotated[
    int, typer.Option("--count", metavar="K", min=1, help="How many, from the largest down.")
]
Ticks = Annotated[int, typer.Option("--ticks", metavar="N", min=1, help="The ticks to measure.")]
Transient = Annotated[
    int, typer.Option("--transient", metavar="N", min=0, help="The ticks that pass before.")
]
Flips = Annotated[
    int, typer.Option("--flips", metavar="N", min=1, help="The outputs to flip in one twin.")
]
Pairs = Annotated[int, typer.Option("--pairs", metavar="N", min=2, help="The pairs of twins.")]
Points = Annotated[
    int, typer.Option("--points", metavar="N", min=1, help="The most distances to try.")
]


def lyapunov(
    file: options.File,
    count: Count = 1,
    ticks: Ticks = 10_000,
    transient: Transient = 1000,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Estimate the Lyapunov exponents of a continuous network."""
    from flownet import analysis

    report = analysing.Report(as_json, plot, force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    with analysing.progress("Following small changes") as progress:
        found = analysis.lyapunov(
            scenario, count, ticks=ticks, transient=transient, progress=progress
        )
    facts = analysing.attributes(found, "exponents", "errors", "ticks", "transient")
    report.tell(found, lambda: facts, title=scenario.title, seed=found.seed)


def damage(
    file: options.File,
    flips: Flips = 1,
    ticks: Ticks = 100,
    transient: Transient = 0,
    pairs: Pairs = 200,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Follow flipped outputs through twin runs of a discrete network."""
    from flownet import analysis
    from flownet.view.spreading import damage_table

    report = analysing.Report(as_json, plot, force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    with analysing.progress("Running twins") as progress:
        found = analysis.damage(
            scenario, flips, ticks=ticks, transient=transient, pairs=pairs, progress=progress
        )
    report.tell(
        found,
        lambda: analysing.attributes(found, "distance", "errors", "healed", "pairs"),
        title=scenario.title,
        seed=found.seed,
        shown=lambda: [*analysing.summary(found), "", damage_table(found)],
    )


def derrida(
    file: options.File,
    points: Points = 20,
    pairs: Pairs = 1000,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Tell order from chaos in a discrete network, by its Derrida curve."""
    from flownet import analysis
    from flownet.view.spreading import derrida_table

    report = analysing.Report(as_json, plot, force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    with analysing.progress("Running twins") as progress:
        found = analysis.derrida(scenario, points=points, pairs=pairs, progress=progress)
    keys = "slope", "slope_error", "before", "after", "errors", "pairs"
    report.tell(
        found,
        lambda: analysing.attributes(found, *keys),
        title=scenario.title,
        seed=found.seed,
        shown=lambda: [*analysing.summary(found), "", derrida_table(found)],
    )
