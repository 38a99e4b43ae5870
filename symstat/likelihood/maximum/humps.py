"""Other peaks than the one found, seen by scanning along one parameter or following its profile."""

import numpy as np

from symstat.likelihood.maximum import starts
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.space import Space

_FEW = 4  # rows that can each afford a fine scan
_MOST_HUMPS = 8
_LOOSE = 0.25  # a standard error, over the distance from an end
_STRIDES = (1.0, 1.0, 1.5, 2.0, 3.0, 4.0)
_CORRECTIONS = 20  # Newton's steps back onto a ridge after a stride
_DEEPEST = 6.0  # the fall in the log-likelihood at which a ridge is given up


def other_humps(objective: Objective, space: Space, peaks: Peaks, j: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `peaks` that have other humps along parameter j, once for each, and a point on each hump."""
    if len(peaks) > _FEW and _is_concave(*_scan(objective, space, peaks[:_FEW], j), j):
        return np.zeros(0, dtype=int), peaks.theta[:0]
    points, values = _scan(objective, space, peaks, j)
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
    before, after, margin = padded[:, :-2], padded[:, 2:], 1e-12 * np.abs(values)
    humps = (values > before + margin) & (values >= after - margin)
    valleys = np.cumsum((values < before - margin) & (values <= after + margin), axis=1)
    own = np.arange(len(peaks))[:, None], np.abs(points[:, :, j] - peaks.theta[:, [j]]).argmin(axis=1)[:, None]
    # Thinning the data shifts a peak a little, which does not make it another.
    allowance = 8 / objective.data.width if objective.data.is_part else 0
    humps &= (valleys != valleys[own]) | (values > values[own] + margin + allowance)
    lowest = np.sort(np.where(humps, values, -np.inf), axis=1)[:, -_MOST_HUMPS, None]
    row, place = np.nonzero(humps & (values >= lowest))
    return row, points[row, place]


def _scan(objective: Objective, space: Space, peaks: Peaks, j: int) -> tuple[np.ndarray, np.ndarray]:
    points = starts.line(space, peaks, j, 100 if len(peaks) <= _FEW else 32)
    values = objective.value(np.repeat(peaks.owner, len(points) // len(peaks)), points).reshape(len(peaks), -1)
    return points.reshape(*values.shape, -1), np.where(np.isfinite(values), values, -np.inf)


def _is_concave(points: np.ndarray, values: np.ndarray, j: int) -> bool:
    """Whether no point lies below the chord of its neighbours. If so for a few replicates, we take it so for all."""
    x = points[:, :, j]
    share = (x[:, 1:-1] - x[:, :-2]) / (x[:, 2:] - x[:, :-2])
    chord = (1 - share) * values[:, :-2] + share * values[:, 2:]
    return not (values[:, 1:-1] < chord - 1e-9 * (1 + np.abs(chord))).any()


def far_ridges(objective: Objective, space: Space, peaks: Peaks) -> tuple[np.ndarray, np.ndarray]:
    """Points where the profile of a loosely determined parameter has begun to rise again, with their rows.

    A family often tends to another as a shape goes to 0 or ∞, and the limit may fit better than any peak.
    """
    size = space.data.size[peaks.owner]
    low, high = space.ends(peaks.owner, peaks.theta)
    se = np.linalg.norm(peaks.root, axis=2) / np.sqrt(size[:, None])
    loose = (se > _LOOSE * np.minimum(peaks.theta - low, high - peaks.theta)) & peaks.converged[:, None]
    row, j = (np.repeat(index, 2) for index in np.nonzero(loose & (peaks.free.sum(axis=1, keepdims=True) > 1)))
    if not len(row) or len(peaks) > _FEW:
        return row[:0], peaks.theta[:0]
    owner, theta, pushed = peaks.owner[row], peaks.theta[row], np.eye(peaks.theta.shape[1], dtype=bool)[j]
    free, value = peaks.free[row] & ~pushed, objective.value(owner, theta)
    floor, risen = value - _DEEPEST / size[row], np.full(len(row), -np.inf)
    course, found, on = pushed * np.resize([-1.0, 1.0], (len(row), 1)), theta.copy(), np.arange(len(row))
    for stride in _STRIDES:
        # A ridge is nearly straight in these coordinates, so each stride keeps the course of the last.
        guess = space.move(owner[on], theta[on], stride * course[on])
        far = climb(objective, space, owner[on], guess, free[on], roughly=True, iterations=_CORRECTIONS)
        course[on] = space.between(owner[on], theta[on], far.theta) / stride
        higher = far.value > np.maximum(value[on], risen[on])
        found[on[higher]], risen[on[higher]] = far.theta[higher], far.value[higher]
        level = np.abs(far.value - value[on]) * size[row[on]] < 1e-3
        theta[on], value[on] = far.theta, far.value
        on = on[(far.value > floor[on]) & ~level]
        if not len(on):
            break
    return row[risen > floor], found[risen > floor]
