"""Learning gives the same in mol/l as in µmol/l."""

import pytest

import flownet

ENZYME = """
dt: 1
ticks: 100
seed: 1
params: {unit: 1}
models:
  enzyme:
    params: {Km: 1}
    state: {S: 0}
    equations: dS/dt = input - unit * S / (Km + S)
inputs: {x: {constant: 0.5 * unit, stop: 50}}
neurons: {pupil: {model: enzyme, Km: 5 * unit}, teacher: {model: enzyme, Km: 8 * unit}}
edges: [{from: x, to: [pupil, teacher], delay: 0}]
train: {rule: backprop, data: {ticks: 100}, targets: {pupil: teacher}, learn: [pupil.Km]}
"""


@pytest.mark.parametrize("unit", [1, 1e-6, 1e-9])
def test_adam_finds_a_constant_in_any_unit(unit, tmp_path):
    (tmp_path / "enzyme.yaml").write_text(ENZYME)
    network = flownet.load(tmp_path / "enzyme.yaml", params={"unit": unit}).network
    assert network.parameter("Km")[network.select("pupil")] / unit == pytest.approx(8, rel=0.01)
