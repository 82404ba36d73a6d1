"""The stability of a continuous network's attractors, and the fixed points that attract nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from flownet.analysis.batch import Batch, state_of
from flownet.analysis.landscape.result import Attractor, Attractors
from flownet.analysis.landscape.sampling import are_alike, random_history
from flownet.analysis.linearisation import advanced, slopes
from flownet.errors import RunError
from flownet.models.parameters import Floats
from flownet.network import Network, seeds

_MOST_DENSE = 400  # numbers in a state whose whole Jacobian is worked out
_MOST_RATED = 100  # attractors that get a multiplier
_NEWTON_STARTS, _NEWTON_STEPS = 200, 60
_NEWTON_WORK = 3e9


def with_stability(found: Attractors, network: Network, held: Floats) -> Attractors:
    """Add multipliers, and the other fixed points that Newton's method finds in a small network."""
    rated = [
        replace(a, multiplier=_multiplier(network, a.states))
        for a in found.attractors[:_MOST_RATED]
    ]
    known, others = [a.states for a in found.attractors if a.period == 1], []
    for point in _fixed_points(network, held, found.seed or 0):
        if not any(are_alike(point, states[0]) for states in known):
            known.append(point[None])
            others.append(Attractor(1, point[None], multiplier=_multiplier(network, point[None])))
    others.sort(key=lambda attractor: attractor.states.tolist())
    return replace(
        found, attractors=[*rated, *found.attractors[_MOST_RATED:]], other_fixed_points=others
    )


def _multiplier(network: Network, cycle: Floats) -> float:
    """The spectral radius of the Jacobian of one period."""
    from scipy.sparse import linalg

    depth, size = network.edges.depth, network.edges.depth * network.size
    history = cycle[np.arange(-depth, 0) % len(cycle)][None]
    batch = Batch(network, state_of(network, history), len(cycle))
    cycle_slopes = slopes(network, _net_inputs(network, batch, len(cycle))[1][0])

    def after_a_period(changes: Floats) -> Floats:
        moved = changes.reshape(depth, network.size, -1)
        for slope in cycle_slopes:
            moved = advanced(network, slope, moved)
        return moved.reshape(changes.shape)

    if size <= _MOST_DENSE:
        return float(np.abs(np.linalg.eigvals(after_a_period(np.eye(size)))).max())
    operator = linalg.LinearOperator((size, size), after_a_period, dtype=float)
    start = np.random.default_rng(0).standard_normal(size)
    try:
        return float(
            np.abs(linalg.eigs(operator, 6, v0=start, ncv=60, tol=1e-8, maxiter=100)[0]).max()
        )
    except linalg.ArpackError:  # as when no loop is left, and every eigenvalue is 0
        changes = start
        logs: list[float] = []
        while len(logs) < 1000 and (length := np.linalg.norm(changes)):
            logs.append(np.log(length))
            changes = after_a_period(changes / length)
        return float(np.exp(np.mean(logs[500:]))) if length else 0.0


def _net_inputs(network: Network, batch: Batch, ticks: int) -> tuple[Floats, Floats]:
    everyone = np.arange(network.size)
    outputs, net_inputs = batch.advance(ticks, [("output", everyone), ("net_input", everyone)])
    return outputs, net_inputs


def _fixed_points(network: Network, held: Floats, seed: int) -> Floats:
    """Solutions of y = tick(y) from random starts, all advanced together."""
    size, depth = network.size, network.edges.depth
    count = min(_NEWTON_STARTS, int(_NEWTON_WORK / _NEWTON_STEPS / size**3))
    if not count or size * depth > _MOST_DENSE:
        return np.empty((0, size))
    points = random_history(network, held, seeds.stream(seed, "fixed points"), count)[:, -1]
    batch = Batch(network, state_of(network, points[:, None]), _NEWTON_STEPS)
    same = np.broadcast_to(np.eye(size), (depth, size, size))
    for _ in range(_NEWTON_STEPS):
        batch.engine.load(state_of(network, points[:, None]))
        try:
            outputs, net_inputs = _net_inputs(network, batch, 1)
        except RunError:
            return np.empty((0, size))
        misses = outputs[:, 0] - points
        is_found = (np.abs(misses) <= 1e-12 * (1 + np.abs(points))).all(axis=1)
        if is_found.all():
            break
        moving = slopes(network, net_inputs[~is_found, 0])
        jacobians = np.array([advanced(network, slope, same)[-1] for slope in moving])
        steps = (np.linalg.pinv(np.eye(size) - jacobians) @ misses[~is_found, :, None])[..., 0]
        # Long steps overshoot on sigmoids, so none may be longer than the point is far out.
        reach = 0.25 * (1 + np.abs(points[~is_found]).max(axis=1, keepdims=True))
        points[~is_found] += (
            steps * reach / np.maximum(reach, np.abs(steps).max(axis=1, keepdims=True))
        )
    found: Floats = points[is_found]
    return np.where(np.abs(found) < 1e-11, 0.0, found)
