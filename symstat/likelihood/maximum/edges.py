"""Maxima at the ends of the parameter space, and likelihoods that have no upper bound."""

import numpy as np

from symstat.likelihood.maximum.newton import Peaks, climb, pressing
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.space import Space

_ALL_THE_WAY = 600.0
_RATIO = np.log(30)


def _pushed(space: Space, owner: np.ndarray, theta: np.ndarray, j: int, by: np.ndarray | float) -> np.ndarray:
    step = np.zeros(theta.shape)
    step[:, j] = by
    return space.move(owner, theta, step)


def _rises(
    objective: Objective, space: Space, owner: np.ndarray, theta: np.ndarray, j: int, direction: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """With theta at an end: what the last cut by 30 in the distance added, and whether the rise never slows."""
    near, middle, far = (
        objective.value(owner, _pushed(space, owner, theta, j, -direction * k * _RATIO)) for k in (0, 1, 2)
    )
    last = near - middle
    noticeable = (last * objective.data.size[owner] > 1e-2) & (last > 1e-9 * np.abs(near))
    return last, noticeable & (last > 0.9 * (middle - far))


def _nearer_end(space: Space, owner: np.ndarray, theta: np.ndarray, j: int) -> np.ndarray:
    """The direction of parameter j's nearer end."""
    low, high = space.ends_of(j, owner, theta)
    return np.where(theta[:, j] - low < high - theta[:, j], -1, 1)


def degenerate(objective: Objective, space: Space, theta: np.ndarray, at_end: np.ndarray) -> np.ndarray:
    """The replicates in which the likelihood goes to infinity or to zero at an end on which a parameter lies."""
    owner, result = np.arange(len(theta)), np.zeros(len(theta), dtype=bool)
    for j in np.flatnonzero(at_end.any(axis=0)).tolist():
        direction = _nearer_end(space, owner, theta, j)
        last, endless = _rises(objective, space, owner, space.inside(owner, theta), j, direction)
        result |= at_end[:, j] & (endless | (last < -1e-3))
    return result


def settle(objective: Objective, space: Space, peaks: Peaks) -> Peaks:
    """Put a parameter that was heading for an end on it, and climb on in the others."""
    limited = [j for j in space.order if space.limited[j] and j not in space.held]
    for j in limited * min(len(limited), 2):
        rows = np.flatnonzero(~peaks.converged & np.isfinite(peaks.value) & peaks.free[:, j])
        if not len(rows):
            continue
        old = peaks[rows]
        direction = _nearer_end(space, old.owner, old.theta, j)
        at_end = _pushed(space, old.owner, old.theta, j, _ALL_THE_WAY * direction)
        no_lower = objective.value(old.owner, at_end) >= old.value - 1e-9 * (1 + np.abs(old.value))
        if not no_lower.any():
            continue
        last, endless = _rises(objective, space, old.owner, at_end, j, direction)
        unbounded, kept = no_lower & endless, no_lower & ~endless & (np.abs(last) < 1e-3)
        peaks.value[rows[unbounded]] = np.inf
        peaks.heading[rows[unbounded]] = direction[unbounded, None] * np.eye(old.theta.shape[1])[j]
        if kept.any():
            old.free[:, j] = False
            new = climb(objective, space, old.owner[kept], at_end[kept], old.free[kept])
            new.heading = np.where(new.free, new.heading + old.heading[kept], 0)
            rising = pressing(objective, space, new, j, direction[kept])
            peaks[rows[kept][rising]] = new[rising]
    for j in limited:
        rows = np.flatnonzero(peaks.converged & ~peaks.free[:, j])
        if len(rows):
            peaks.converged[rows] = _falls_inwards(objective, space, peaks[rows], j)
    return peaks


def _falls_inwards(objective: Objective, space: Space, peaks: Peaks, j: int) -> np.ndarray:
    """If it does not, the likelihood is level in parameter j, and the end is no better than any other value."""
    direction = _nearer_end(space, peaks.owner, peaks.theta, j)
    values = [
        objective.value(peaks.owner, _pushed(space, peaks.owner, peaks.theta, j, -by * direction)) for by in (30, 370)
    ]
    return ~(np.array(values) > peaks.value - 1e-10).all(axis=0)


def at_ends(space: Space, owner: np.ndarray, theta: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """The points, with the pinned parameters exactly at their nearer ends."""
    theta = theta.copy()
    for j in space.order:
        low, high = space.ends_of(j, owner, theta)
        theta[:, j] = np.where(pinned[:, j], np.where(theta[:, j] - low < high - theta[:, j], low, high), theta[:, j])
    return theta


def unbounded_along(objective: Objective, space: Space, theta: np.ndarray, j: int) -> int:
    """The direction in which parameter j takes one sample's likelihood to infinity from any of the points, or 0."""
    owner = np.zeros(len(theta), dtype=int)
    for direction, has_end in ((-1, space.has_low[j]), (1, space.has_high[j])):
        far = _pushed(space, owner, theta, j, direction * (_ALL_THE_WAY if has_end else 100))
        if _rises(objective, space, owner, far, j, direction)[1].any():
            return direction
    return 0
