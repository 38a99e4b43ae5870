"""Other peaks than the one found, seen by scanning along one parameter or following its profile."""

import numpy as np

from symstat.likelihood.maximum import starts
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.space import Space

_FEW = 4  # rows that can each afford a fine scan
_MOST_HUMPS = 8
_LOOSE = 0.25  # a standard error, over the distance from an end
_STRIDES = (1.5, 2.0)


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
    """Points far out along the profile of each loosely determined parameter, with their rows, if none is far lower.

    A family often tends to another as a shape goes to 0 or ∞, and the limit may fit better than any peak.
    """
    low, high = space.ends(peaks.owner, peaks.theta)
    se = np.linalg.norm(peaks.root, axis=2) / np.sqrt(space.data.size[peaks.owner, None])
    loose = (se > _LOOSE * np.minimum(peaks.theta - low, high - peaks.theta)) & peaks.converged[:, None]
    row, j = (np.repeat(index, 2) for index in np.nonzero(loose & (peaks.free.sum(axis=1, keepdims=True) > 1)))
    if not len(row) or len(peaks) > _FEW:
        return row[:0], peaks.theta[:0]
    owner, theta, pushed = peaks.owner[row], peaks.theta[row], np.eye(peaks.theta.shape[1], dtype=bool)[j]
    for stride in _STRIDES:
        theta = space.move(owner, theta, pushed * np.resize([-stride, stride], (1, len(row))).T)
        far = climb(objective, space, owner, theta, peaks.free[row] & ~pushed, roughly=True)
        theta = far.theta
    near = far.value > objective.value(owner, peaks.theta[row]) - 1 / space.data.size[owner]
    return row[near], theta[near]
