"""``flownet run``."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from flownet.cli import console, options
from flownet.cli.following import Outcome, Taker, follow
from flownet.cli.output import Draft, refuse_to_replace
from flownet.errors import InputError, quoted
from flownet.scenario import Checker, ExpectationError, Scenario
from flownet.simulation import Simulation
from flownet.view.description import heading, run_facts
from flownet.view.text import counted

Ticks = Annotated[
    int | None, typer.Option("--ticks", metavar="N", min=0, help="Run this many ticks instead.")
]
Trials = Annotated[
    int | None, typer.Option("--trials", metavar="N", min=1, help="Run this many trials instead.")
]
Engine = Annotated[
    Literal["auto", "process", "compiled"],
    typer.Option("--engine", help="Both engines give the same bits."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", min=1, help="Use at most so many threads.")
]
Out = Annotated[
    str | None,
    typer.Option("-o", "--output", metavar="FILE.csv", help="Write CSV; - is standard output."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


def run(
    file: options.File,
    ticks: Ticks = None,
    trials: Trials = None,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    engine: Engine = "auto",
    threads: Threads = None,
    out: Out = None,
    force: Force = False,
    as_json: options.Json = False,
) -> None:
    """Run a scenario, and show its trace or write it as CSV."""
    _check_destination(out, force, as_json)
    scenario = options.load_scenario(file, params, clamps, seed, plugins)
    ticks = scenario.ticks if ticks is None else ticks
    if ticks is None:
        remedy = "Add a line such as `ticks: 100`, or pass --ticks."
        raise InputError("the scenario does not say how long to run", remedy=remedy, place=file)
    record: list[str] | None = [] if as_json and out is None and not scenario.expectations else None
    simulation = scenario.simulation(trials=trials, record=record, engine=engine, threads=threads)
    checker = scenario.checker(simulation)

    if out is not None:
        outcome = _write(simulation, ticks, checker.see, out, force)
        if simulation.network.is_random:
            console.say(f"The seed was {simulation.seed}.")
    elif as_json:
        outcome = follow(simulation, ticks, [checker.see])
    else:
        outcome = _show(simulation, ticks, checker.see, scenario)
    if as_json:
        console.show_json(_as_json(simulation, outcome))
    _raise_early_end(outcome, ticks)
    _report_expectations(scenario, checker)


def _check_destination(out: str | None, force: bool, as_json: bool) -> None:
    if out == "-" and as_json:
        remedy = "Write the CSV to a file: -o trace.csv"
        raise InputError("--json and -o - cannot share standard output", remedy=remedy)
    if out is None or out == "-":
        return
    if Path(out).suffix.lower() != ".csv":
        remedy = "Give a name that ends in .csv, or - for CSV on standard output."
        raise InputError(f"a trace cannot be written as {quoted(Path(out).name)}", remedy=remedy)
    refuse_to_replace(Path(out), force=force)


def _show(simulation: Simulation, ticks: int, check: Taker, scenario: Scenario) -> Outcome:
    from flownet.view.terminal import TraceView

    view = TraceView()
    outcome = follow(simulation, ticks, [view.add, check])
    console.show(*heading(scenario.title, scenario.description), view, "")
    console.show(run_facts(simulation, outcome.ticks, scenario.params))
    return outcome


def _write(simulation: Simulation, ticks: int, check: Taker, out: str, force: bool) -> Outcome:
    from flownet.view.csv_writer import CsvWriter

    if out == "-":
        return follow(simulation, ticks, [CsvWriter(sys.stdout.buffer).add, check])
    with Draft(Path(out), force=force) as draft:
        outcome = follow(simulation, ticks, [CsvWriter(draft.file).add, check])
        written = draft.keep(is_whole=outcome.stop is None)
    spared = "" if written == Path(out) else f", and left {out} as it was"
    console.say(f"Wrote {counted(outcome.ticks, 'tick')} to {written}{spared}.")
    return outcome


def _as_json(simulation: Simulation, outcome: Outcome) -> dict[str, object]:
    names = outcome.last.network.names
    first_trial = outcome.last.final.reshape(-1, len(names))[0]
    return {
        "seed": simulation.seed,
        "ticks": outcome.ticks,
        "trials": simulation.trials,
        "engine": simulation.engine,
        "complete": outcome.stop is None,
        "final": dict(zip(names, first_trial.tolist(), strict=True)),
    }


def _raise_early_end(outcome: Outcome, ticks: int) -> None:
    if isinstance(outcome.stop, KeyboardInterrupt):
        console.say(f"Interrupted after {outcome.ticks:,} of {counted(ticks, 'tick')}.", "yellow")
    if outcome.stop is not None:
        raise outcome.stop


def _report_expectations(scenario: Scenario, checker: Checker) -> None:
    if misses := checker.finish():
        raise ExpectationError.of(misses)
    if checker.compared:
        console.say(f"As expected: {counted(checker.compared, 'value')} checked.", "green")
    elif scenario.expect and not scenario.as_written:
        console.say("expect is skipped, since it describes the scenario as written.", "dim")
