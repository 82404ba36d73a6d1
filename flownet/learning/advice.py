"""Telling when a network has learnt next to nothing, and what may be the reason."""

from __future__ import annotations

import numpy as np

from flownet.learning.lesson import Lesson

_POOR = 0.8  # times the error of the best constant answer
_REMEDIES = {
    "lms": "lms is slow on columns that differ in size or lie far from 0; ridge is not.",
    "ridge": "If the signals are small, lower the penalty. If they are large, they may saturate "
    "the neurons that are read out: scale down the data or the weights from the inputs.",
    "backprop": "Check that the output neurons can reach their targets, or try another rate.",
}


def poor_fit_notes(rule: str, lesson: Lesson, train_error: float) -> list[str]:
    """A note if one answer for all rows would do nearly as well."""
    if not 0 < _POOR * _constant_error(lesson) < train_error:
        return []
    remedy = _REMEDIES[rule]
    if lesson.feed.is_series and _is_delayed(lesson):
        remedy = "In a series delays count: an output hears its own row only through 'delay: 0'."
    return [f"That is hardly better than giving one answer for all rows. {remedy}"]


def _constant_error(lesson: Lesson) -> float:
    wanted = lesson.wanted(lesson.train_rows)
    if lesson.targets.are_classes:
        counts = (np.unique_counts(each.chosen(wanted)).counts for each in lesson.targets.classes)
        return float(1 - min(each.max() for each in counts) / len(wanted))
    with np.errstate(over="ignore", invalid="ignore"):
        return float((wanted - wanted[0]).var(axis=0).mean())  # exactly 0 for a constant


def _is_delayed(lesson: Lesson) -> bool:
    """Whether all edges out of the inputs, or all into the targets, take time."""
    edges = lesson.network.edges
    ends = (edges.source, lesson.feed.inputs), (edges.target, lesson.targets.nodes)
    return any(edges.delay[np.isin(end, nodes)].all() for end, nodes in ends if len(nodes))
