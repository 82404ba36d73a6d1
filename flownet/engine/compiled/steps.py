"""The kernels that surround a model in the tick rule. Each works on one tile of elements."""

import math

from flownet.engine import tick as tick_rule
from flownet.engine.compiled.intrinsics import atomic, bits_of, float_of, no_aliases
from flownet.engine.compiled.kernel import FloatPtr, Int8Ptr, Int32Ptr, Int64Ptr, Kernel, UInt32Ptr
from flownet.engine.compiled.vectors import lanes_where, load

_UNSIGNED = (1 << 63) - 1
_INFINITY = 0x7FF << 52


@Kernel
def clear(count: int, out: FloatPtr) -> None:
    for i in range(count):
        out[i] = 0.0


@Kernel
def add_bias(count: int, v: FloatPtr, bias: FloatPtr) -> None:
    no_aliases()
    for i in range(count):
        v[i] += bias[i]


@Kernel
def add_noise(count: int, v: FloatPtr, noise: FloatPtr, gauss: FloatPtr) -> None:
    no_aliases()
    for i in range(count):
        v[i] = tick_rule.with_noise(v[i], noise[i], gauss[i])


@Kernel
def mix_leak(count: int, out: FloatPtr, last: FloatPtr, leak: FloatPtr) -> None:
    no_aliases()
    for i in range(count):
        out[i] = tick_rule.with_leak(out[i], last[i], leak[i])


@Kernel
def copy(count: int, out: FloatPtr, values: FloatPtr) -> None:
    no_aliases()
    for i in range(count):
        out[i] = values[i]


@Kernel
def pack_planes(
    count: int, start: int, positive: Int8Ptr, negative: Int8Ptr, row: FloatPtr
) -> None:
    """A byte that two tiles share is packed by both, and is right after the second."""
    no_aliases()
    for byte in range(start // 8, (start + count + 7) // 8):
        outputs = load(row, 8 * byte, 8)
        positive[byte], negative[byte] = lanes_where(outputs, ">"), lanes_where(outputs, "<")


@Kernel
def check(
    count: int,
    v: FloatPtr,
    out: FloatPtr,
    tick: int,
    fault: Int64Ptr,
    reach: FloatPtr,
    slack: Int64Ptr,
) -> None:
    """Report a value that is not finite, and keep ``slack`` above every possible tie scale.

    ``reach`` has the largest Σ|weight| and |bias|, with room for rounding.
    """
    largest_v = largest_out = 0
    for i in range(count):
        largest_v = max(largest_v, bits_of(v[i]) & _UNSIGNED)
        largest_out = max(largest_out, bits_of(out[i]) & _UNSIGNED)
    scale = float_of(largest_out) * reach[0] + reach[1]
    if max(largest_v, largest_out) >= _INFINITY:
        atomic("min", fault, tick)
    elif scale > float_of(slack[0]):
        atomic("max", slack, bits_of(scale))


@Kernel
def find_tie_scales(
    count: int,
    start: int,
    lanes: int,
    scales: FloatPtr,
    out: FloatPtr,
    bias: FloatPtr,
    of_models: FloatPtr,
    node_at: Int32Ptr,
    starts: Int64Ptr,
    offsets: UInt32Ptr,
    weights: FloatPtr,
    window: FloatPtr,
) -> None:
    """Σ|weight · y| + |bias| for the outputs that a model has left undecided, as NaN.

    ``of_models`` has the share of the edges with a model, which is known for all outputs.
    """
    for i in range(count):
        scale = 0.0
        if math.isnan(out[i]):
            node, lane = node_at[(start + i) // lanes], (start + i) % lanes
            for edge in range(starts[node], starts[node + 1]):
                scale += abs(weights[edge] * window[offsets[edge] * lanes + lane])
            scale += abs(bias[i])
        scales[i] = scale + of_models[i]


@Kernel
def override(
    count: int,
    start: int,
    lanes: int,
    is_touched: Int8Ptr,
    out: FloatPtr,
    last_row: FloatPtr,
    node_at: Int32Ptr,
    slot_of: Int32Ptr,
    clamp: FloatPtr,
    held: FloatPtr,
    fed: Int64Ptr,
    pulse: FloatPtr,
    hidden: FloatPtr,
    last_hidden: FloatPtr,
    variables: int,
    elements: int,
) -> None:
    """Apply the controls, which are by node, and freeze the hidden state under a clamp."""
    for line in range(0, count, 64):
        if not lanes_where(load(is_touched, line, 64), "!="):
            continue
        for i in range(line, min(line + 64, count)):
            if is_touched[i]:
                node, lane = node_at[(start + i) // lanes], (start + i) % lanes
                echo = last_row[slot_of[fed[node]] * lanes + lane] if fed[node] >= 0 else math.nan
                out[i] = tick_rule.overridden(out[i], clamp[node], held[node], echo, pulse[node])
                for variable in range(0 if math.isnan(clamp[node]) else variables):
                    hidden[variable * elements + i] = last_hidden[variable * elements + i]


@Kernel
def send_clamps(
    count: int, start: int, sent: FloatPtr, lanes: int, node_at: Int32Ptr, clamp: FloatPtr
) -> None:
    """A clamped neuron sends its clamp in place of any state variable."""
    for i in range(count):
        value = clamp[node_at[(start + i) // lanes]]
        if not math.isnan(value):
            sent[i] = value + 0.0


KERNELS = (
    clear,
    add_bias,
    add_noise,
    mix_leak,
    copy,
    pack_planes,
    check,
    find_tie_scales,
    override,
    send_clamps,
)
