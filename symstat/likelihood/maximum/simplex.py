"""The last resort where the likelihood has kinks or walls that involve several parameters at once."""

import numpy as np

from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.space import Space

_RESTARTS = 12


def polished(objective: Objective, space: Space, peak: Peaks) -> Peaks:
    """Nelder and Mead's method, restarted until a fresh simplex comes back to the same point."""
    from scipy.optimize import minimize

    free = np.flatnonzero(peak.free[0])
    rng, theta, value = np.random.default_rng(0), peak.theta, peak.value[0]
    unit = _units(objective, space, peak)[free]

    def moved(u: np.ndarray) -> np.ndarray:
        step = np.zeros(theta.shape)
        step[0, free] = u * unit
        return space.move(peak.owner, theta, step)

    def loss(u: np.ndarray) -> float:
        return float(np.nan_to_num(-objective.value(peak.owner, moved(u))[0], nan=np.inf, posinf=np.inf))

    for restart in range(_RESTARTS if len(free) else 0):
        simplex = np.vstack([np.zeros(len(free)), np.linalg.qr(rng.standard_normal((len(free), len(free))))[0]])
        options = {"initial_simplex": simplex, "xatol": 1e-10, "fatol": 1e-13, "maxfev": 400 * len(free)}
        result = minimize(loss, simplex[0], method="Nelder-Mead", options=options)
        theta, rise, value = moved(result.x), -result.fun - value, -result.fun
        if restart and rise < 1e-12 * (1 + abs(value)):
            # A point on a level stretch is not a maximum that the data single out.
            if min(loss(side * u) for u in np.eye(len(free)) for side in (-1, 1)) > 1e-9 - value:
                return _finished(objective, space, peak, theta)
            break
    return peak


def _finished(objective: Objective, space: Space, peak: Peaks, theta: np.ndarray) -> Peaks:
    """The simplex finds a kink exactly but a smooth peak only to half the digits, so Newton takes those parameters."""
    model = space.data.model
    smooth = np.array([p not in limits(model).kinked | limits(model).moving for p in model.params])
    finished = climb(objective, space, peak.owner, theta, peak.free & smooth)
    return finished if finished.converged[0] else peak


def _units(objective: Objective, space: Space, peak: Peaks) -> np.ndarray:
    """For each coordinate, the least step that changes the mean log-likelihood by a hundredth on both sides."""
    lengths = np.geomspace(1e-12, 1e12, 49)
    units = np.ones(peak.theta.shape[1])
    owner, theta = np.repeat(peak.owner, len(lengths)), np.repeat(peak.theta, len(lengths), axis=0)
    for j, direction in enumerate(np.eye(len(units))):
        moved = (space.move(owner, theta, side * lengths[:, None] * direction) for side in (-1, 1))
        small = np.any([np.abs(objective.value(owner, points) - peak.value) < 0.01 for points in moved], axis=0)
        units[j] = lengths[np.argmin(small)]
    return np.where(space.limited, np.clip(units, 1e-3, 1), units)
