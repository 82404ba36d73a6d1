"""The parts of the tick rule that surround a model. Both engines call these."""


def with_noise(v: float, noise: float, gauss: float) -> float:
    """The net input with its noise."""
    return v + noise * gauss


def with_leak(y: float, last: float, leak: float) -> float:
    """The output of a leaky neuron whose model gave ``y``."""
    return (1.0 - leak) * last + leak * y + 0.0


def overridden(y: float, clamp: float, held: float, fed: float, pulse: float) -> float:
    """The output of a node under its controls, of which NaN is one that is not set."""
    y = held if held == held else y
    y = fed if fed == fed else y
    return (clamp if clamp == clamp else y + pulse) + 0.0
