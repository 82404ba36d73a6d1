import functools
import gc
import os
import signal
from pathlib import Path

import pytest
import typer
from hypothesis import HealthCheck, settings

from flownet.cli import main
from tests.support.cli import Printed

# Seeded, so that a failure repeats. A first example may have to wait for the compiler.
settings.register_profile(
    "flownet", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("flownet")

# Typer would work out all commands from their signatures again for each call of the fixture cli.
typer.main.get_command = functools.cache(typer.main.get_command)


def pytest_configure():
    # For the processes that start from here. With every core busy, more threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)


@pytest.fixture(scope="module", autouse=True)
def lasting_objects_are_set_aside():
    """Keep the garbage collector from walking all libraries and kernels over and over."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell ignores SIGINT in what it starts in the background, and children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["process", "compiled"])
def engine(request):
    return request.param


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs the command line inside the test's own process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def call(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Printed(ending.value.code, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def reference():
    """The folder of outside data files, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the outside reference data is not beside this checkout")
    return folder


@pytest.fixture
def eager_threads(monkeypatch):
    """Use three threads and every layout on networks that are far too small for that to pay."""
    import numba

    from flownet.engine.compiled import governor, layouts, planner

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    monkeypatch.setattr(planner, "SHARED_WORK", 1)
    monkeypatch.setattr(planner, "FEWEST_BAND_EDGES", 1)
    monkeypatch.setattr(planner, "TICKS_FOR_A_COPY", 0)
    monkeypatch.setattr(layouts.Bits, "ticks_to_pay", 0)
    monkeypatch.setattr(governor.Governor, "next_slice", lambda self, *most: most)
