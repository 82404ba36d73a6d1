"""Compiling a model: as a loop over a tile for this engine, and as a function for the other."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from flownet.engine.compiled.intrinsics import (
    DOUBLE,
    WORD,
    bits_of,
    callee,
    each,
    no_aliases,
    typed,
)
from flownet.engine.compiled.kernel import FloatPtr, Kernel
from flownet.engine.compiled.translate import Translation
from flownet.engine.compiled.usual import UsualTranslation, has_usual_form
from flownet.errors import InputError, quoted
from flownet.models import FormulaModel, Model
from flownet.models.model import INPUT_PORT, PlainRule, Rule

USUAL_OUTPUT = 1024.0

_FLOATS = types.CPointer(types.float64)
_TABLES = types.CPointer(types.int64)  # an address and a length for each element
_TIE_SCALES = types.UniTuple(_FLOATS, 1)
_ONE_FOR_ALL = types.UniTuple(_TIE_SCALES, 1)  # a type of its own, for `_row` to tell it by
_ONE_TIE_SCALE = types.UniTuple(_ONE_FOR_ALL, 1)
_TABLE = types.Array(types.float64, 1, "C", readonly=True)
_NUMBA = Path(numba.__file__).resolve().parent
_CALLABLES: dict[str, Any] = {}
_PLAIN_KERNELS: dict[tuple[Rule, frozenset[str]], Kernel] = {}
_USUAL_KERNELS: dict[tuple[Rule, frozenset[str]], Kernel | None] = {}


def argument_names(model: Model) -> tuple[str, ...]:
    """All arguments of a model's rule, the net input as ``net_input``."""
    sums = ["net_input" if port == INPUT_PORT else port for port in model.ports]
    return (*sums, *model.arguments)


def model_kernel(model: Model, alike: frozenset[str] = frozenset()) -> Kernel:
    """A kernel that applies a model to a tile. See `_loop` for its operands.

    Of each constant in ``alike`` it reads only the first value, which then stays in a register.
    """
    if isinstance(model.rule, PlainRule):
        if (model.rule, alike) not in _PLAIN_KERNELS:
            _PLAIN_KERNELS[model.rule, alike] = _loop(model, alike)
        return _PLAIN_KERNELS[model.rule, alike]
    kernel = _loop(model, alike)  # not kept: the function's globals may have changed since
    try:
        assert kernel.address
    except Exception:
        python_callable(model)  # fails too, with a report on the user's function alone
        raise
    return kernel


def usual_kernel(model: Model, alike: frozenset[str]) -> Kernel | None:
    """A quicker `model_kernel`, if the model has one. Like any error in a kernel, that for an
    unusual argument becomes NaN, so that no call is skipped.
    """
    if not isinstance(model.rule, PlainRule):
        return None
    if (model.rule, alike) not in _USUAL_KERNELS:
        has_one = has_usual_form(model.rule.function)
        _USUAL_KERNELS[model.rule, alike] = (
            _loop(model, alike, UsualTranslation) if has_one else None
        )
    return _USUAL_KERNELS[model.rule, alike]


def python_callable(model: Model) -> Callable[..., Any]:
    """The compiled rule, for calling from Python."""
    kinds = [_scalar_type(_column_type(model, name)) for name in argument_names(model)]
    with _explaining(model):
        translation = Translation(_checked_rule(model))
        if (key := repr((translation.digest, kinds))) not in _CALLABLES:
            rule = translation.compiled()
            _CALLABLES[key] = numba.njit([(types.Tuple(kinds),)])(lambda values: rule(values))
    compiled = _CALLABLES[key]
    if model.state:
        return lambda *values: compiled(values)
    return lambda *values: compiled(values)[0]


def _checked_rule(model: Model) -> Callable[[Any], Any]:
    """The rule from a tuple to a tuple of floats, with NaN for an output that is no level."""
    rule, count = model.rule.function, 1 + len(model.state)
    levels = None if isinstance(model.rule, PlainRule) else model.levels

    def as_floats(arguments: Any) -> Any:
        return _floats(rule(*arguments), count)

    def on_a_level(arguments: Any) -> Any:
        results = _floats(rule(*arguments), count)
        is_level = False
        for level in levels:  # type: ignore[union-attr]
            is_level |= results[0] == level
        return (results[0] if is_level else math.nan,) + results[1:]  # noqa: RUF005

    return on_a_level if levels else as_floats


def _loop(
    model: Model, alike: frozenset[str], translation: type[Translation] = Translation
) -> Kernel:
    rule, has_ties = _checked_rule(model), "tie_scale" in model.arguments
    port_count = len(model.ports) if model.named_ports else 0
    vectors = _vectors_at_once(model)
    kinds = [_column_type(model, name, name in alike) for name in argument_names(model)]
    Columns = Annotated[Any, types.Tuple(kinds)]
    Results = Annotated[Any, types.UniTuple(_FLOATS, 1 + len(model.state))]

    def apply_once(i: int, v: Any, columns: Any, results: Any, slack: float) -> int:
        values = _or_nan(rule, _row(columns, i, 0.0))
        y = values[0]
        if has_ties:
            y = y if y == _or_nan(rule, _row(columns, i, slack))[0] else math.nan
        _write(results, i, y, values)
        others = -0.0 if port_count else v[i]
        if port_count:
            for total in _row(columns, i, 0.0)[:port_count]:
                others += total
        for k in range(1, len(values)):
            others += values[k]
        # x − x is 0 unless x is not finite.
        return bits_of(USUAL_OUTPUT) - bits_of(abs(y + (others - others)))

    def apply(
        count: int, v: FloatPtr, columns: Columns, results: Results, slack: FloatPtr, skip: int
    ) -> int:
        """Skips ``skip`` calls unless a value is not finite or an output above `USUAL_OUTPUT`.

        A tie depends on the tie scale, which is costly to find. So the rule is tried with the scale
        given and with ``slack`` more. Where the outputs differ, NaN is left for `find_tie_scales`.
        """
        no_aliases()
        return 0 if each(count, apply_once, (v, columns, results, slack[0]), vectors) < 0 else skip

    apply.__name__ = re.sub(r"[^A-Za-z0-9]", "_", model.name)[:40]
    return Kernel(apply, translation)


def _vectors_at_once(model: Model) -> int:
    """Several vectors hide the wait for a chain of results, as long as they fit the registers."""
    if not isinstance(model, FormulaModel):
        return 4
    effort = model.program.effort
    if effort > 600 or (effort < 40 and len(model.state) > 2):
        return 1
    return 2 if effort > 150 else 4


def _column_type(model: Model, name: str, is_alike: bool = False) -> Any:
    if model.takes_table(name):
        return _TABLES
    if name == "tick":
        return types.int64
    if name == "tie_scale":
        return _ONE_TIE_SCALE if is_alike else _TIE_SCALES
    return _ONE_FOR_ALL if is_alike else _FLOATS


def _scalar_type(column: Any) -> Any:
    return {_TABLES: _TABLE, types.int64: types.int64}.get(column, types.float64)


@intrinsic
def _row(_: Any, columns: Any, index: Any, slack: Any) -> Any:
    """One element's arguments, with ``slack`` added to its tie scale."""
    row = types.Tuple([_scalar_type(column) for column in columns])

    def emit(context: Any, builder: Any, pointers: Any, index: Any, slack: Any) -> Any:
        def value(kind: Any, column: Any) -> Any:
            if kind == _FLOATS:
                return builder.load(builder.gep(column, [index]))
            if kind in (_TIE_SCALES, _ONE_TIE_SCALE):
                return builder.fadd(value(kind.dtype, builder.extract_value(column, 0)), slack)
            if kind == _ONE_FOR_ALL:
                return builder.load(builder.extract_value(column, [0, 0]))
            if kind == _TABLES:
                pair = builder.gep(column, [builder.mul(index, WORD(2))])
                data = builder.inttoptr(builder.load(pair), DOUBLE.as_pointer())
                length = builder.load(builder.gep(pair, [WORD(1)]))
                table = context.make_array(_TABLE)(context, builder)
                populate_array(table, data, [length], [WORD(8)], WORD(8), None)
                return table._getvalue()
            return column

        parts = cgutils.unpack_tuple(builder, pointers, len(columns))
        return context.make_tuple(builder, row, list(map(value, columns, parts)))

    return typed(row, (columns, types.int64, types.float64), emit)


@intrinsic
def _write(_: Any, results: Any, index: Any, output: Any, values: Any) -> Any:
    """Store an element's output and hidden state."""

    def emit(
        context: Any, builder: Any, pointers: Any, index: Any, output: Any, values: Any
    ) -> None:
        for k in range(len(results)):
            value = builder.extract_value(values, k) if k else output
            builder.store(value, builder.gep(builder.extract_value(pointers, k), [index]))

    return typed(types.void, (results, types.int64, types.float64, values), emit)


@intrinsic(prefer_literal=True)
def _floats(_: Any, returned: Any, count: Any) -> Any:
    """What a rule returned, as a tuple of floats without negative zeros."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    kinds = list(returned) if isinstance(returned, types.BaseTuple) else [returned]
    are_numbers = all(isinstance(k, types.Float | types.Integer | types.Boolean) for k in kinds)
    if len(kinds) != count.literal_value or not are_numbers:
        state = ", followed by each state variable," if count.literal_value > 1 else ""
        raise InputError(f"it must return one number{state} on every path, not {returned}")
    floats = types.UniTuple(types.float64, len(kinds))

    def emit(context: Any, builder: Any, value: Any, _: Any) -> Any:
        is_tuple = isinstance(returned, types.BaseTuple)
        parts = cgutils.unpack_tuple(builder, value) if is_tuple else [value]
        cast = (
            context.cast(builder, *pair, types.float64) for pair in zip(parts, kinds, strict=True)
        )
        return context.make_tuple(builder, floats, [builder.fadd(x, DOUBLE(0.0)) for x in cast])

    return typed(floats, (returned, count), emit)


@intrinsic
def _or_nan(typing: Any, function: Any, arguments: Any) -> Any:
    """``function(arguments)``, or NaNs if it raises: an exception cannot leave a kernel."""
    floats, call = callee(typing, function, (arguments,))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        status, result = call(context, builder, values)
        nans = context.make_tuple(builder, floats, [DOUBLE(math.nan)] * len(floats))
        return builder.select(status.is_error, nans, result)

    return typed(floats, (function, arguments), emit)


@contextmanager
def _explaining(model: Model) -> Iterator[None]:
    """Turn Numba's report on a user's model into a few lines that name the user's line."""
    refusal = f"the model {quoted(model.name)} cannot be compiled"
    try:
        yield
    except InputError as error:
        error.cause, error.place = f"{refusal}: {error.cause}", model.origin
        raise
    except Exception as error:  # Numba raises many kinds
        report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        places = re.findall(r'File "([^"]+)", line (\d+)', report)
        places = [(Path(file).resolve(), line) for file, line in places]
        own = [
            f"{file}:{line}"
            for file, line in places
            if file.parent != Path(__file__).resolve().parent and not file.is_relative_to(_NUMBA)
        ]
        lines = (line.strip() for line in report.splitlines())
        reason = next((line for line in lines if line and "nopython mode" not in line), "")
        if reason.startswith("No implementation of function"):
            reason = f"Numba has no {report.partition('>>> ')[2].partition(chr(10))[0]}"
        raise InputError(
            f"{refusal}: {reason[:200]}",
            remedy="Keep to numbers, math and NumPy, or write it as a generator with "
            "@flownet.neuron_process, which runs any Python.",
            place=own[0] if own else model.origin,
        ) from error
