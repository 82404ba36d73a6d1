"""``flownet linear``."""

from typing import Annotated

import typer

from flownet.cli import analysing, options


def linear(
    file: options.File,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="NODE", help="Where the signal enters: the first input."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option("--to", metavar="NODE", help="Where it is read: the last output neuron."),
    ] = None,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    plot: analysing.Plot = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Work out the closed loop of a linear network: its operator, poles and growth."""
    from flownet import analysis

    report = analysing.Report(as_json, plot, force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    with analysing.progress("Solving"):
        loop = analysis.linear(scenario, source, target)

    def facts() -> dict[str, object]:
        return {
            "from": loop.source,
            "to": loop.target,
            **analysing.attributes(loop, "operator", "numerator", "denominator", "radius"),
            "poles": [[pole.real, pole.imag] for pole in loop.poles.tolist()],
            "impulse_response": loop.impulse_growth,
            "step_response": loop.step_growth,
            "notes": loop.notes,
        }

    drawn_with = scenario.seed if scenario.network.was_drawn else None
    report.tell(loop, facts, title=scenario.title, seed=drawn_with)
