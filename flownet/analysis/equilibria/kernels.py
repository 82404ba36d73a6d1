"""The kernels of `misses`. Each works on a *block* of points, one in each lane of a vector.

So every array of values has a row of `LANES` numbers for each variable or series.
"""

from typing import Annotated, Any

from numba import types

from flownet.engine.compiled.kernel import FloatPtr, Kernel
from flownet.engine.compiled.vectors import lanes_where, load, masked, splat, store

LANES = 16

_MOST_ROUNDS, _ROUGHLY = 150, 1e-2  # of conjugate gradients: a step need not be exact
_WORDS, _FLOATS = types.CPointer(types.int64), types.CPointer(types.float64)
# As `misses.Walk` has it.
Walk = Annotated[Any, types.Tuple([types.int64] * 3 + [_WORDS] * 5 + [_FLOATS])]


def _row(array: Any, row: int) -> Any:
    return load(array, row * LANES, LANES)


def _multiply(out: Any, given: Any, series: Any, walk: Any, values: Any) -> None:
    present, variables, count, entries, exits, rows, sources, columns, factors = walk
    for row in range(variables):
        store(values, row * LANES, splat(0.0, LANES))
    for k in range(present):
        store(values, entries[k] * LANES, _row(given, k))
    first = 0
    for at in range(0, 3 * count, 3):
        row, first_varying, stop = rows[at], rows[at + 1], rows[at + 2]
        total = _row(values, row)
        for link in range(first, first_varying):
            total += splat(factors[link], LANES) * _row(values, sources[link])
        for link in range(first_varying, stop):
            total += _row(series, columns[link]) * _row(values, sources[link])
        store(values, row * LANES, total)
        first = stop
    for k in range(present):
        store(out, k * LANES, _row(values, exits[k]) - _row(given, k))


@Kernel
def multiply(
    out: FloatPtr, given: FloatPtr, series: FloatPtr, walk: Walk, values: FloatPtr
) -> None:
    """The product with the derivatives or with their transpose, by the direction of the walk."""
    _multiply(out, given, series, walk, values)


@Kernel
def fill_columns(
    out: FloatPtr, series: FloatPtr, walk: Walk, values: FloatPtr, unit: FloatPtr, column: FloatPtr
) -> None:
    """Each point's whole matrix, as ``[lane, column, row]``. ``unit`` must be 0, and stays so."""
    present = walk[0]
    for k in range(present):
        store(unit, k * LANES, splat(1.0, LANES))
        _multiply(column, unit, series, walk, values)
        store(unit, k * LANES, splat(0.0, LANES))
        for lane in range(LANES):
            for row in range(present):
                out[(lane * present + k) * present + row] = column[row * LANES + lane]


@Kernel
def solve_roughly(
    solution: FloatPtr,
    rest: FloatPtr,
    series: FloatPtr,
    weights: FloatPtr,
    damping: FloatPtr,
    scale: FloatPtr,
    forth: Walk,
    back: Walk,
    values: FloatPtr,
    direction: FloatPtr,
    image: FloatPtr,
    spare: FloatPtr,
) -> None:
    """Solve (AᵀA + damping) x = ``rest`` by conjugate gradients, for A = weights · slopes · scale.

    ``solution`` must be 0 at first.
    """
    present, squares = forth[0], splat(0.0, LANES)
    for k in range(present):
        store(direction, k * LANES, _row(rest, k))
        squares += _row(rest, k) * _row(rest, k)
    enough = splat(_ROUGHLY**2, LANES) * squares
    for _ in range(_MOST_ROUNDS):
        are_open = lanes_where(squares - enough, ">")
        if not are_open:
            break
        for k in range(present):
            store(spare, k * LANES, _row(direction, k) * splat(scale[k], LANES))
        _multiply(image, spare, series, forth, values)
        for k in range(present):
            store(spare, k * LANES, _row(image, k) * _row(weights, k) * _row(weights, k))
        _multiply(image, spare, series, back, values)

        curvature = splat(0.0, LANES)
        for k in range(present):
            own = _row(image, k) * splat(scale[k], LANES) + _row(damping, 0) * _row(direction, k)
            store(image, k * LANES, own)
            curvature += _row(direction, k) * own
        length = masked(squares / curvature, are_open)
        before, squares = squares, splat(0.0, LANES)
        for k in range(present):
            store(solution, k * LANES, _row(solution, k) + length * _row(direction, k))
            store(rest, k * LANES, _row(rest, k) - length * _row(image, k))
            squares += _row(rest, k) * _row(rest, k)
        kept = masked(squares / before, are_open)
        for k in range(present):
            store(direction, k * LANES, _row(rest, k) + kept * _row(direction, k))
