"""Newton's method from many starting points at once, on floats or on arrays of mpmath numbers."""

from dataclasses import dataclass, fields

import numpy as np

from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.replicates import Replicates
from symstat.likelihood.maximum.space import TINY, Space

# A gain is twice the rise in mean log-likelihood that a full step promises. It has no units.
_NOISE = 1e-12
_LEVEL = 1e-13
_LONGEST = 3.0  # a step in the logarithm of the distance from an end
_PATIENCE = 25


@dataclass
class Peaks:
    """Where climbs ended, one to a row. `owner` is the replicate, and `value` its mean log-likelihood."""

    owner: np.ndarray
    theta: np.ndarray
    free: np.ndarray
    value: np.ndarray
    converged: np.ndarray
    # The inverse of the information per observation is root @ root.T.
    root: np.ndarray
    # A bound on the relative error that rounding leaves in the estimates.
    error: np.ndarray
    gain: np.ndarray
    # The last few steps together: where a climb that did not converge was going.
    heading: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Peaks":
        return Peaks(*(getattr(self, f.name)[rows] for f in fields(self)))

    def __setitem__(self, rows: np.ndarray, other: "Peaks") -> None:
        for f in fields(self):
            getattr(self, f.name)[rows] = getattr(other, f.name)

    def __len__(self) -> int:
        return len(self.owner)

    @property
    def merit(self) -> np.ndarray:
        """The value, with ties going to a climb that converged."""
        return self.value + self.converged * 1e-11 * (1 + np.abs(np.nan_to_num(self.value, neginf=0)))

    @property
    def beyond_floats(self) -> np.ndarray:
        """Whether a free parameter is about as large or as small as a climb can make it."""
        size = np.where(self.free & (self.theta != 0), np.abs(self.theta), 1)
        return ((size < TINY**0.9) | (size > TINY**-0.9)).any(axis=1)

    def best_of(self, count: int) -> "Peaks":
        """The best of each run of `count` rows."""
        merit = self.merit.reshape(-1, count)
        return self[merit.argmax(axis=1) + count * np.arange(len(merit))]

    def improve(self, rows: np.ndarray, other: "Peaks") -> None:
        """Take over those of `other` that beat the `rows` they belong to."""
        order = np.argsort(other.merit)
        order = order[other.merit[order] > self.merit[rows[order]]]
        self[rows[order]] = other[order]


@dataclass
class _Local:
    """The quadratic model of the log-likelihood round each row's point, in the coordinates of the space."""

    value: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    step: np.ndarray
    gain: np.ndarray
    concave: np.ndarray
    noise: np.ndarray

    def update(self, rows: np.ndarray, other: "_Local", taken: np.ndarray) -> None:
        if len(rows) == len(self.value):
            vars(self).update(vars(other))
            return
        for name, array in vars(self).items():
            array[rows] = getattr(other, name)[taken]


def floats(array: np.ndarray) -> np.ndarray:
    return np.asarray(array, dtype=float)


def climb(
    objective: Objective,
    space: Space,
    owner: np.ndarray,
    theta: np.ndarray,
    free: np.ndarray,
    *,
    rivals: bool = False,
    at_peak: bool = False,
    roughly: bool = False,
    iterations: int | None = None,
) -> Peaks:
    """Go uphill from each row of `theta`, in the coordinates that are `free`.

    A climb has converged only once the curvature has settled too, which it never does on the way to a supremum at
    infinity. That is not asked of points known to be `at_peak`. Rows of one replicate are `rivals` if only the best
    of them is wanted. A climb that is only to give a start for another is made `roughly`.
    """
    tolerance = 1e-2 / objective.data.width if roughly else objective.data.tolerance
    theta = theta.copy()
    here = _examine(objective, space, owner, theta, free)
    finite = np.isfinite(floats(here.value))
    converged = finite & (~free.any(axis=1) | (at_peak & here.concave & (here.gain < 1e-18)))
    active = np.flatnonzero(finite & ~converged)
    length, levelled = np.ones(len(owner)), np.zeros(len(owner), dtype=int)
    heading = np.zeros(theta.shape)
    for iteration in range(iterations or objective.data.iterations):
        if not len(active):
            break
        value, gain, step = here.value[active], here.gain[active], here.step[active]
        longest = np.abs(step * space.limited).max(axis=1)
        stride = length[active] / np.maximum(1, longest / _LONGEST)
        trial = space.move(owner[active], theta[active], stride[:, None] * step)
        there = _examine(objective, space, owner[active], trial, free[active])
        rise = floats(there.value - value)
        closer = there.concave & (there.gain < gain / 2) & (rise > -1e-7 * (1 + np.abs(floats(value))))
        better = (rise > 0) | (closer & (gain < 1e-6))
        # Where it is concave, the curvature along a full step is the gain.
        settled = np.abs(_quadratic(there.curvature, step) - gain) <= 0.05 * gain
        steady = here.concave[active] & there.concave & settled & (length[active] >= 1)
        done = steady & (longest < 0.2) & ((there.gain < tolerance) | ((gain < _NOISE) & (there.gain > gain / 4)))
        still_rising = floats(np.einsum("ri,ri->r", there.gradient, step)) > 0.3 * gain

        taken = active[better]
        theta[taken] = trial[better]
        memory = np.where(gain[better] < 1e-4, 0.8, 0.3)[:, None]
        heading[taken] = memory * heading[taken] + (stride[:, None] * step)[better]
        here.update(taken, there, better)
        longer = np.where(still_rising, np.minimum(2 * length[active], 8), np.minimum(4 * length[active], 1))
        shorter = np.where(length[active] > 1, 1, length[active] / np.where(length[active] < 0.01, 32, 4))
        length[active] = np.where(better, longer, shorter)
        levelled[active] = np.where((here.gain[active] < _LEVEL) & here.concave[active], levelled[active] + 1, 0)
        converged[active[done]] = True
        active = active[~done & (levelled[active] < 4) & (length[active] > 1e-13)]
        if iteration >= _PATIENCE and rivals:
            active = _hopeful(active, owner, here, converged)
    root, error = _accuracy(space, owner, theta, free, here, objective.data)
    theta = np.where(converged[:, None], space.move(owner, theta, here.step), theta)
    error = np.where(converged & (error >= 0), error, np.inf)
    return Peaks(owner, theta, free.copy(), floats(here.value), converged, root, error, here.gain, heading)


def _hopeful(active: np.ndarray, owner: np.ndarray, here: _Local, converged: np.ndarray) -> np.ndarray:
    """Give up on slow climbs that lie far below another's peak."""
    best = np.full(owner.max() + 1, -np.inf)
    np.maximum.at(best, owner[converged], floats(here.value[converged]))
    return active[floats(here.value[active]) + 20 * here.gain[active] > best[owner[active]]]


def _quadratic(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.einsum("ri,rij,rj->r", vector, matrix, vector).astype(float)


def _examine(objective: Objective, space: Space, owner: np.ndarray, theta: np.ndarray, free: np.ndarray) -> _Local:
    value, gradient, hessian, noise = objective.derivatives(owner, theta)
    gradient, curvature, noise = space.pull_back(owner, theta, free, gradient, hessian, noise)
    sound = np.isfinite(floats(value + np.einsum("ri->r", gradient) + np.einsum("rij->r", curvature)))
    directions, pivots = _conjugate(curvature)
    slopes = np.einsum("ri,rij->rj", gradient, directions)
    # Where the curvature has the wrong sign or is all but nil, go uphill by a step that promises a credible rise.
    scale = np.maximum(np.abs(pivots), slopes * slopes / (10 + 10 * np.abs(value))[:, None]) + 1e-300
    step = floats(np.einsum("rij,rj->ri", directions, slopes / scale))
    gain = floats(np.einsum("rj,rj->r", slopes, slopes / scale))
    concave = sound & (pivots > 0).all(axis=1)
    return _Local(np.where(sound, value, -np.inf), gradient, curvature, step, gain, concave, noise)


def _conjugate(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A unit triangular V, and the diagonal of V'MV, which is diagonal. The result is the same in any units."""
    size = matrix.shape[1]
    rest, directions = matrix.copy(), np.zeros_like(matrix) + np.eye(size)
    for j in range(size - 1):
        pivot = rest[:, j, j, None]
        ratios = (rest[:, j, j + 1 :] / np.where(pivot == 0, np.inf, pivot))[:, None, :]
        rest[:, j + 1 :, j + 1 :] -= rest[:, j + 1 :, j, None] * ratios
        directions[:, :, j + 1 :] -= directions[:, :, j, None] * ratios
    return directions, rest.diagonal(axis1=1, axis2=2)


def pressing(objective: Objective, space: Space, peaks: Peaks, j: int, direction: np.ndarray) -> np.ndarray:
    """Whether the likelihood still rises in that direction of coordinate j, as it must at a maximum on an end."""
    free = peaks.free | (np.arange(peaks.free.shape[1]) == j)
    here = _examine(objective, space, peaks.owner, peaks.theta, free)
    return direction * here.gradient[:, j] >= -1e-9 * here.noise[:, j]


def _accuracy(
    space: Space, owner: np.ndarray, theta: np.ndarray, free: np.ndarray, here: _Local, data: Replicates
) -> tuple[np.ndarray, np.ndarray]:
    """The root of the inverse information, and the relative error in the estimates."""
    jacobian = space.jacobian(owner, theta, free)
    directions, pivots = map(floats, _conjugate(here.curvature))
    spread = directions / np.sqrt(pivots)[:, None, :]
    root = jacobian @ spread
    # Rounding in the gradient moves the root of the score, and rounding in the Hessian spoils a small pivot.
    shift = data.epsilon * np.abs(root) @ np.abs(spread).transpose(0, 2, 1) @ floats(here.noise)[:, :, None]
    shift += np.abs(jacobian @ here.step[:, :, None]) * (here.gain >= data.tolerance)[:, None, None]
    size = np.abs(theta) + np.linalg.norm(root, axis=2) * ~space.limited + 1e-300
    conditioning = floats(here.curvature.diagonal(axis1=1, axis2=2)) / pivots
    return root, np.maximum(shift[:, :, 0] / size, data.epsilon * conditioning / 100).max(axis=1)
