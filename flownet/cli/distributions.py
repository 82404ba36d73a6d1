"""``flownet stationary`` and ``flownet energy``."""

from flownet.cli import analysing, choosing, options, sources


def stationary(
    file: options.File,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Work out the exact long-run distribution of a small stochastic network."""
    from flownet import analysis

    report = analysing.Report(as_json, plot, force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    with analysing.progress("Solving") as progress:
        law = analysis.stationary(scenario, progress=progress)
    report.tell(
        law,
        lambda: {
            "nodes": law.names,
            "states": law.states,
            "probabilities": law.probabilities,
            "update": law.update,
            "means": law.means,
            "entropy": law.entropy,
            "classes": [vars(closed) for closed in law.classes],
        },
        title=scenario.title,
        seed=scenario.seed if scenario.network.was_drawn else law.seed,
    )


def energy(
    argument: sources.Argument,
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
    """Follow the energy of a symmetric network along a trace."""
    from flownet import analysis

    report, choice = analysing.Report(as_json, plot, force), choosing.Choice.of(None, ticks, trial)
    with sources.opened(argument, choice, params, clamps, seed, plugins) as source:
        with analysing.progress("Reading") as progress:
            found = analysis.energy(choice.taken_from(source.whole), progress=progress)
        report.tell(
            found,
            lambda: {
                "ticks": found.ticks,
                "energy": found.values,
                "initial": found.initial,
                "rises": found.rises,
            },
            title=source.title,
        )
