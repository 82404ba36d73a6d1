"""Showing rows to one neuron. This runs as plain Python or compiled, with the same bits."""

from typing import Any

from flownet.models.neurons import threshold_output

PERCEPTRON, UNIFORM, LMS = range(3)
#: A step is logged as its sum, output and error, then the weights and the bias.
LOGGED_BEFORE_WEIGHTS = 3


def show_rows(
    rule: int,
    epochs: int,
    rows: int,
    width: int,
    features: Any,
    wanted: Any,
    weights: Any,
    settings: Any,
    totals: Any,
    is_logged: int,
    log: Any,
) -> int:
    """Correct ``weights``, which end in the bias, after each row. Gives the epochs that were run.

    ``totals`` gets each epoch's summed squared error and its number of errors.
    """
    rate, bias_rate, threshold, tie, low = (
        settings[0],
        settings[1],
        settings[2],
        settings[3],
        settings[4],
    )
    at = 0
    for epoch in range(epochs):
        squares = mistakes = 0.0
        for row in range(rows):
            first, v, spread = row * width, 0.0, 0.0
            for k in range(width):
                term = weights[k] * features[first + k]
                v += term
                spread += abs(term)
            v += weights[width]
            spread += abs(weights[width])
            y = v if rule == LMS else threshold_output(v, spread, 0.0, threshold, tie, low)
            error = wanted[row] - y + (v - v)  # NaN after an overflow
            if error != 0.0:
                squares += error * error
                mistakes += 1.0
                change = rate * error
                for k in range(width):
                    weights[k] += change if rule == UNIFORM else change * features[first + k]
                weights[width] += bias_rate * error
            if is_logged:
                log[at], log[at + 1], log[at + 2] = v, y, error
                for k in range(width + 1):
                    log[at + LOGGED_BEFORE_WEIGHTS + k] = weights[k]
                at += LOGGED_BEFORE_WEIGHTS + width + 1
        totals[2 * epoch], totals[2 * epoch + 1] = squares, mistakes
        if not mistakes and rule != LMS:
            return epoch + 1
    return epochs
