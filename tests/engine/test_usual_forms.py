"""The quick forms of %, // and poisson have Python's bits, and leave the rest to the full ones."""

import math
import operator

import numpy as np
import pytest

import flownet
from flownet.engine.compiled import routines
from flownet.engine.compiled.models import usual_kernel

SIZE = routines.SOME_ELEMENTS


def population(output, **values):
    model = flownet.neuron_formula("sample", params={"a": 1, "b": 1}, output=output)
    size = len(next(iter(values.values())))
    return flownet.Network.from_arrays(size, [], [], model=model, seed=1, **values)


def outputs(network, engine="compiled", ticks=1):
    return flownet.Simulation(network, engine=engine).run(ticks).output


def awkward_pairs(largest_quotient):
    """Multiples of the divisor and their nearest neighbours, of both signs and all sizes."""
    rng = np.random.default_rng(1)
    b = rng.choice([-1, 1], 2000) * 2.0 ** rng.uniform(-60, 8, 2000)
    whole = rng.choice([-1, 0, 1], 2000) * np.floor(largest_quotient ** rng.random(2000))
    near = [np.nextafter(whole * b, side) for side in (-np.inf, np.inf)]
    return np.concatenate([whole * b, *near, (whole + rng.random(2000)) * b]), np.tile(b, 4)


@pytest.mark.parametrize("largest_quotient", [1000, 2.0**49, 2.0**70])
@pytest.mark.parametrize(("sign", "function"), [("%", operator.mod), ("//", operator.floordiv)])
def test_remainders_and_quotients_are_those_of_python(sign, function, largest_quotient):
    a, b = awkward_pairs(largest_quotient)
    # A power of two changes no digit, and keeps the output small enough to count as usual.
    network = population(f"((a * (tick + 1)) {sign} b) * 2 ** -62", a=a, b=b)
    assert usual_kernel(network.populations[0].model, frozenset())
    expected = np.array(list(map(function, a.tolist(), b.tolist()))) * 2.0**-62
    np.testing.assert_array_equal(outputs(network)[0], expected)


def test_a_result_that_is_only_compared_is_worked_out_in_full_too():
    a = np.r_[np.arange(SIZE), 2.0**60 + 256]
    network = population("(a + tick) % 3 > 0.5", a=a)
    np.testing.assert_array_equal(outputs(network)[0], [x % 3 > 0.5 for x in a.tolist()])


def test_a_division_by_zero_stops_the_run_only_if_it_reaches_the_output():
    b = np.arange(SIZE) % 5
    guarded = population("(7 + tick) % b if b else -1", b=b)
    np.testing.assert_array_equal(outputs(guarded)[0], [7 % x if x else -1 for x in b])
    with pytest.raises(flownet.RunError, match="'0'"):
        outputs(population("7 % (b + input)", bias=np.zeros(SIZE) - 1))


@pytest.mark.parametrize("largest_mean", [3, 12, 100])
def test_counts_are_those_of_the_process_engine(largest_mean):
    network = population("poisson(a)", a=np.linspace(0, largest_mean, SIZE))
    counts = outputs(network, ticks=20)
    np.testing.assert_array_equal(counts, outputs(network, "process", ticks=20))
    assert math.isclose(counts.mean(), largest_mean / 2, rel_tol=0.05)


def test_a_model_without_such_a_function_is_compiled_only_once():
    assert usual_kernel(population("tanh(input)", a=[1]).populations[0].model, frozenset()) is None
