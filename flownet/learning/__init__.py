"""Learning weights from examples. Each rule takes a network first, and gives a new one."""

from flownet.learning.prediction import classify, predict
from flownet.learning.result import NotConvergedWarning, Step, Trained, Training
from flownet.learning.rules import backprop, hebb, lms, perceptron, ridge, train, uniform_correction

__all__ = [
    "NotConvergedWarning",
    "Step",
    "Trained",
    "Training",
    "backprop",
    "classify",
    "hebb",
    "lms",
    "perceptron",
    "predict",
    "ridge",
    "train",
    "uniform_correction",
]
