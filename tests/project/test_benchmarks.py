"""The benchmarks' own logic. Nothing here is timed."""

import tempfile

import pytest

from benchmarks import agreement
from benchmarks.__main__ import main
from benchmarks.simulators import Settings, own, scipy_loop
from benchmarks.suites import against_peers, in_simpy, width
from benchmarks.workloads import Variation

SMALL = Variation(seed=1, scale=0.023)


def result_of(simulator, workload, variant):
    return simulator.build(workload, Settings("", variant=variant))()[0]


@pytest.mark.parametrize(
    "make",
    [
        against_peers.CASES["delayed"][0],
        against_peers.CASES["ensemble"][0],
        width.mixed_models,
        width.deep_feedforward,
        width.all_recorded,
        width.driven,
        width.random_order,
        in_simpy.quiet,
    ],
)
def test_flownet_agrees_with_the_scipy_loop(make):
    workload = agreement.short_form(make(SMALL))
    results = result_of(own, workload, "process"), result_of(scipy_loop, workload, "csr")
    assert agreement.disagreement(workload, *results) is None


@pytest.mark.parametrize("case", ["sparse-rate", "threshold", "stochastic", "spiking", "glauber"])
def test_the_check_accepts_another_run_and_notices_other_weights(case):
    workload = agreement.short_form(against_peers.CASES[case][0](Variation(scale=0.1)))
    expected, again = (result_of(scipy_loop, workload, "csr") for _ in range(2))
    wrong = result_of(scipy_loop, workload.but(weight=-workload.weight), "csr")
    assert agreement.disagreement(workload, again, expected) is None
    assert agreement.disagreement(workload, wrong, expected) is not None


def test_the_quiet_network_keeps_one_neuron_in_a_hundred_active():
    assert result_of(scipy_loop, in_simpy.quiet(Variation(scale=0.1)), "csr").mean() == 0.01


@pytest.mark.skipif("sys.platform != 'linux'", reason="the benchmarks pin processes to cores")
def test_the_command_prints_a_markdown_table(capsys):
    assert main(["simpy", "-w", "process-quiet", "--scale", "0.01", "-r", "1"]) == 0
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if "|" in line]
    assert [row[1].strip(" -") for row in rows] == ["workload", "", "process-quiet"]
    assert all(cell.strip() for cell in rows[-1][1:-1])


@pytest.mark.skipif("sys.platform != 'linux'", reason="the benchmarks read /proc")
def test_the_traces_suite_cleans_up_and_needs_room(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main(["traces", "-w", "streaming", "--scale", "0.001", "-r", "1"]) == 0
    assert "MB/s" in capsys.readouterr().out
    assert main(["traces", "--scale", "1e9"]) == 1
    assert capsys.readouterr().out.count("has no room") == 3
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif("sys.platform != 'linux'", reason="the benchmarks read /proc")
def test_the_analysis_suite_says_that_it_skipped_boolnet(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    small = ["--scale", "0.001", "-r", "1", "--environment", str(tmp_path)]
    assert main(["analysis", "-w", "landscape-24", "sat-60", *small]) == 0
    out = capsys.readouterr().out
    assert "BoolNet was skipped" in out
    assert out.count("by SAT") == 5


@pytest.mark.skipif("sys.platform != 'linux'", reason="the benchmarks read /proc")
def test_the_parts_suite_counts_the_meetings(capsys):
    assert main(["parts", "-w", "spiking", "--scale", "0.1", "-r", "1"]) == 0
    [row] = [line for line in capsys.readouterr().out.splitlines() if "spiking" in line]
    assert [cell.strip() for cell in row.split("|")[1:4]] == ["spiking", "3", "1"]
