"""``flownet train``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flownet.api import save
from flownet.cli import analysing, console, options
from flownet.errors import InputError

if TYPE_CHECKING:
    from flownet.learning import Training


def train(
    file: options.File,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show each row's sum, error and weights.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE.yaml", help="Write the trained scenario."),
    ] = None,
    plot: analysing.Plot = None,
    params: options.Params = None,
    clamps: options.Clamps = None,
    seed: options.Seed = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Train a scenario's network by its `train` section, and show what it learnt."""
    from flownet.scenario.writing import require_scenario_suffix
    from flownet.view.training import training_parts

    report = analysing.Report(as_json, plot, force)
    if output is not None:
        require_scenario_suffix(output)
        analysing.require_writable(output, force=force)
    scenario = options.load_scenario(file, params, clamps, seed, plugins, steps=steps)
    if (training := scenario.training) is None:
        raise InputError(
            "the scenario has no 'train' section",
            remedy="'flownet examples or-gate' prints one to start from.",
            place=str(scenario.path),
        )
    written = [] if output is None else save(scenario, output, force=force)
    report.tell(
        training,
        lambda: _facts(training),
        title=scenario.title,
        seed=scenario.seed if scenario.network.is_random else None,
        shown=lambda: training_parts(training),
    )
    for path in written:
        console.say(f"Wrote {path}.")


def _facts(training: "Training") -> dict[str, Any]:
    keys = "rule", "biases", "train_error", "test_error", "converged", "curve", "mistakes", "notes"
    return {
        "weights": [{"from": a, "to": b, "weight": weight} for a, b, weight in training.weights],
        **analysing.attributes(training, *keys),
        "epochs": len(training.curve),
        "test_rows": training.test_rows,
        "steps": [step._asdict() for step in training.steps],
    }
