"""Sweeps on real processes: local workers and a Dask cluster, with workers killed on the way."""

import logging
import math
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import xarray as xr
from distributed import Client

import flownet
from flownet.sweeps import dispatch
from tests.support.cli import assert_refused, write

SCENARIO = """
ticks: 5
seed: 1
params: {w: 1}
inputs: {x: {file: data/x.csv, after: repeat}}
neurons: {y: {model: halving, noise: 0.1}}
edges: [{from: x, to: y, weight: w}]
"""
PLUGIN = """
import os, signal, time, flownet
from neighbour_of_plugin import HALF, peak_of

@flownet.neuron_model
def halving(v):
    return HALF * v

def peak(trace):
    print("a remark")
    time.sleep(0.02)
    return peak_of(trace["y"])

def fatal(trace):
    if trace.network.edges.weight[0] == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return 1
"""
SWEEP = "sweep", "s.yaml", "--vary", "w=0:1:60", "--measure", "peak", "--plugin", "plugin.py"


@pytest.fixture
def study(cli):
    """A scenario with a data file and a plugin, and the results of running it point by point."""
    Path("data").mkdir()
    write("x\n1\n-2\n3\n", "data/x.csv")
    write("HALF = 0.5\ndef peak_of(y): return y.max()", "neighbour_of_plugin.py")
    write(PLUGIN, "plugin.py")
    assert cli("check", write(SCENARIO, "s.yaml"), "--plugin", "plugin.py").status == 0
    return lambda w: flownet.run("s.yaml", params={"w": w})["y"].max()


def assert_right(runs, study):
    assert [run["peak"] for run in runs] == [study(run["w"]) for run in runs]
    assert len(runs) == 60


def started(*arguments, **options):
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", *arguments], **quiet | options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stored_batches():
    journal = Path("o.csv.unfinished/runs.jsonl")
    return journal.read_text().count("\n") - 1 if journal.exists() else 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_that_is_cut_off_goes_on_to_the_same_results(cli, study, ending):
    (scratch := Path("scratch").absolute()).mkdir()
    options = {"start_new_session": True, "env": os.environ | {"TMPDIR": str(scratch)}}
    sweep = started("flownet", *SWEEP, "-o", "o.csv", "--workers", "1", **options)
    wait_until(lambda: stored_batches() > 1)
    (os.killpg if ending == signal.SIGINT else os.kill)(sweep.pid, ending)
    err = sweep.communicate(timeout=15)[1]  # which waits for the workers too
    assert list(scratch.iterdir()) == []
    if ending == signal.SIGINT:
        assert (sweep.returncode, "Traceback" in err, "same command goes on" in err) == (
            130,
            False,
            True,
        )
    printed = cli(*SWEEP, "-o", "o.csv", "--json", "--workers", "1")
    assert (printed.status, "Going on" in printed.err) == (0, True)
    assert_right(printed.json["runs"], study)
    assert_refused(cli(*SWEEP, "-o", "o.csv"), "--force")


def test_a_killed_local_worker_loses_nothing(study):
    module, killed = sys.modules["flownet_plugin_plugin"], []

    def kill_one(share):
        if not killed:  # afterwards, the dead worker has no command line to ask for
            children = psutil.Process().children()
            workers = [each for each in children if "LokyProcess" in "".join(each.cmdline())]
            killed.append(workers[0].kill())

    found = flownet.sweep("s.yaml", {"w": "0:1:60"}, module.peak, workers=2, progress=kill_one)
    assert_right(found.to_dataframe().reset_index().to_dict("records"), study)
    assert killed


def test_a_run_that_kills_its_worker_is_marked_and_no_other(cli, study, monkeypatch):
    monkeypatch.setattr(dispatch, "_DEATHS_TO_FAIL", 3)
    printed = cli(
        "sweep",
        "s.yaml",
        "--vary",
        "w=2,3,4",
        "--measure",
        "fatal",
        "--plugin",
        "plugin.py",
        "--json",
    )
    assert [run["fatal"] for run in printed.json["runs"]] == [1, None, 1]
    assert "its worker died" in printed.json["runs"][1]["error"]


@pytest.fixture
def cluster(tmp_path_factory):
    """`dask scheduler` and two `dask worker`s on loopback, away from the study's files."""
    home = tmp_path_factory.mktemp("cluster")
    shared = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    )
    quiet = {"cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    quiet["env"] = os.environ | {"TMPDIR": str(home)}  # for what the killed workers leave
    processes = [started("dask", "scheduler", "--port", "0", *shared, **quiet)]
    try:
        wait_until((home / "s.json").exists)
        options = "--no-nanny", "--nthreads", "1", "--local-directory", "."
        processes += [started("dask", "worker", *options, *shared, **quiet) for _ in range(2)]
        with Client(scheduler_file=home / "s.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_cluster_needs_no_files_and_may_lose_a_worker(
    cli, study, cluster, monkeypatch, caplog
):
    client, scheduler, *workers = cluster
    printed = cli(*SWEEP, "--scheduler", client.scheduler.address, "--json")
    assert_right(printed.json["runs"], study)

    decay = "{time: ms, state: {x: 0}, equations: dx/dt = (input - x) / tau}"
    Path("decay.yaml").write_text(
        f"{{dt: step ms, params: {{tau: 1, step: 1}}, models: {{decay: {decay}}}, "
        "inputs: {u: {formula: tau}}, neurons: {y: decay}, edges: [{from: u, to: y, delay: 0}]}"
    )
    vary = {"tau": [1, 4], "step": [0.5, 1]}
    final = flownet.sweep("decay.yaml", vary, "final", ticks="2 ms", scheduler=client)["final"]
    charged = [tau * (1 - math.exp(-2 / tau)) for tau in (1, 1, 4, 4)]
    assert final.values.ravel().tolist() == pytest.approx(charged)

    fatal = sys.modules["flownet_plugin_plugin"].fatal
    with monkeypatch.context() as patch:
        patch.setattr(dispatch, "_DEATHS_TO_FAIL", 2)
        found = flownet.sweep("s.yaml", {"w": [2, 3]}, fatal, scheduler=client)
    assert found["fatal"].isnull().values.tolist() == [False, True]
    assert [worker.poll() for worker in workers] == [None, None]

    def hide_files_and_kill(share):
        if Path("data").exists():
            Path("data").rename("hidden")
        elif share > 0.3:
            workers[0].kill()

    monkeypatch.setattr(dispatch, "_ALWAYS_SENT", 0)  # as for a job with large files
    measure = sys.modules["flownet_plugin_plugin"].peak
    found = flownet.sweep(
        "s.yaml",
        {"w": "0:1:60"},
        measure,
        scheduler=client,
        to="o.zarr",
        progress=hide_files_and_kill,
    )
    assert workers[0].wait(10) == -signal.SIGKILL
    assert found["peak"].values.tolist() == [run["peak"] for run in printed.json["runs"]]
    xr.testing.assert_equal(xr.open_zarr("o.zarr").load(), found)

    options = {"scheduler": client.scheduler.address, "progress": lambda _: scheduler.kill()}
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    client.close()
    with pytest.raises(flownet.FlownetError, match="their scheduler are running"):
        flownet.sweep("feedback", {"w": "0:1:999"}, **options)
    assert "Traceback" not in caplog.text


def test_a_param_that_is_varied_twice_is_refused(cli):
    assert_refused(cli("sweep", "feedback", "--vary", "w=1", "--vary", "w=2"), "varied twice")


def test_an_address_at_which_no_scheduler_answers_is_refused(cli, monkeypatch):
    monkeypatch.setattr("flownet.sweeps.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert_refused(
            cli("sweep", "feedback", "--scheduler", address, "-o", "o.csv"), "dask scheduler"
        )
    assert list(Path().iterdir()) == []
