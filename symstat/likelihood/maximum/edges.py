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


def keeps_rising(
    objective: Objective, space: Space, owner: np.ndarray, theta: np.ndarray, j: int, direction: np.ndarray | float
) -> np.ndarray:
    """Whether each cut by 30 in the distance from the end, at which theta lies, adds as much as the cut before."""
    near, middle, far = (
        objective.value(owner, _pushed(space, owner, theta, j, -direction * k * _RATIO)) for k in (0, 1, 2)
    )
    last = near - middle
    return (last > 0.9 * (middle - far)) & (last * objective.data.size[owner] > 1e-2) & (last > 1e-9 * np.abs(near))


def settle(objective: Objective, space: Space, peaks: Peaks) -> Peaks:
    """Put a parameter that was heading for an end on it, and climb on in the others."""
    for j in [j for _ in space.order for j in space.order if space.limited[j]]:
        direction = np.where(peaks.step[:, j] > 0, 1, -1)
        has_end = np.where(direction > 0, space.has_high[j], space.has_low[j])
        rows = np.flatnonzero(~peaks.converged & np.isfinite(peaks.value) & peaks.free[:, j] & has_end)
        if not len(rows):
            continue
        old, direction = peaks[rows], direction[rows]
        at_end = _pushed(space, old.owner, old.theta, j, _ALL_THE_WAY * direction)
        no_lower = objective.value(old.owner, at_end) >= old.value - 1e-9 * (1 + np.abs(old.value))
        unbounded = no_lower & keeps_rising(objective, space, old.owner, at_end, j, direction)
        peaks.value[rows[unbounded]] = np.inf
        peaks.step[rows[unbounded]] = direction[unbounded, None] * (np.arange(old.theta.shape[1]) == j)
        kept = no_lower & ~unbounded
        if kept.any():
            old.free[:, j] = False
            new = climb(objective, space, old.owner[kept], at_end[kept], old.free[kept])
            rising = pressing(objective, space, new, j, direction[kept])
            peaks[rows[kept][rising]] = new[rising]
    return peaks


def at_ends(space: Space, owner: np.ndarray, theta: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """The points, with the pinned parameters exactly at their nearer ends."""
    theta = theta.copy()
    for j in space.order:
        low, high = space.ends_of(j, owner, theta)
        theta[:, j] = np.where(pinned[:, j], np.where(theta[:, j] - low < high - theta[:, j], low, high), theta[:, j])
    return theta


def unbounded_along(objective: Objective, space: Space, theta: np.ndarray, j: int) -> int:
    """The direction in which parameter j takes the likelihood of one sample to infinity from any of these points, or 0."""
    owner = np.zeros(len(theta), dtype=int)
    for direction, has_end in ((-1, space.has_low[j]), (1, space.has_high[j])):
        far = _pushed(space, owner, theta, j, direction * (_ALL_THE_WAY if has_end else 100))
        if keeps_rising(objective, space, owner, far, j, direction).any():
            return direction
    return 0
