"""Intervals from the profile likelihood: the values that a likelihood-ratio test would keep."""

import math
from collections.abc import Callable

import numpy as np

from symstat.core.declaration import Declaration
from symstat.fitting.arguments import normal_quantile
from symstat.likelihood.maximize import ProfileLikelihood
from symstat.likelihood.support import moving_ends

_ROUNDS = 60
_FURTHER = np.cumprod(np.geomspace(2, 1000, 16))  # multiples of the first distance tried, up to 1e26


def profile_interval(profile: ProfileLikelihood, j: int, se: float, drop: float) -> tuple[float, float]:
    """It spans every peak that is high enough.

    An end that the likelihood never falls far enough to give is the end of the parameter's range.
    """
    if math.isnan(drop):
        return math.nan, math.nan
    top, (low, high) = profile.maximum, profile.range_of(j)
    kept = [top.estimates[j], *(theta[j] for theta, value in profile.rivals if value > top.loglik - drop)]
    with np.errstate(invalid="ignore"):
        return _end(profile, j, min(kept), se, drop, -1, low), _end(profile, j, max(kept), se, drop, 1, high)


def allowed_drop(model: Declaration, j: int, irregular: bool, at_end: bool, level: float) -> float:
    """Half the quantile of the likelihood-ratio statistic, or nan where we do not know its law."""
    param, z = model.params[j], normal_quantile(level)
    if model.domain[param].discrete:
        return math.nan
    if not irregular:
        return z * z / 2
    # At a lone end of the support the fall in the log-likelihood is exponential: χ² on two degrees, not one.
    moved = [end.bound.free_symbols & set(model.params) for end in moving_ends(model) or () if end.bound.has(param)]
    return -math.log1p(-level) if at_end and moved == [{param}] else math.nan


def _end(profile: ProfileLikelihood, j: int, origin: float, se: float, drop: float, side: int, end: float) -> float:
    """Where the profile first falls too far, going to one side from an origin where it has not."""
    room = abs(end - origin)
    if room == 0:
        return end

    def place(distance: np.ndarray) -> np.ndarray:
        """Equal steps at first, and shrinking ones as an end of the range comes near."""
        shrunk = 1 + distance / room
        return np.where(shrunk < 2, origin + side * distance / shrunk, end - side * room / shrunk)

    def excess(distance: np.ndarray) -> np.ndarray:
        """The root of the fall is nearly linear in the distance, which suits the secant."""
        height, cramped = profile(j, place(distance))
        excess = np.sqrt(np.maximum(profile.maximum.loglik - height, 0)) - math.sqrt(drop)
        # The search gives out before the profile has clearly fallen far enough, so nothing further can be ruled out.
        return np.where(cramped & (excess < 0.1), np.nan, excess)

    first = se * math.sqrt(2 * drop) * np.array([0.8, 1.25]) if se > 0 else (abs(origin) or 1) * np.logspace(-14, 0, 15)
    near, at_near = 0.0, -math.sqrt(drop)
    for ladder in (first, *(first[-1] * _FURTHER[:, None])):
        for far, at_far in zip(ladder, excess(ladder), strict=True):
            if not at_far < 0:
                distance = _root(excess, near, at_near, far, at_far)
                return end if math.isnan(distance) else float(place(np.array(distance)))
            # Beyond where the profile levels out, there is only rounding to make it fall.
            if far > 100 * first[-1] and abs(at_far - at_near) < -1e-3 * at_far:
                return end
            near, at_near = far, at_far
    return end


def _root(excess: Callable[[np.ndarray], np.ndarray], a: float, at_a: float, b: float, at_b: float) -> float:
    """False position with the Illinois rule, halving where the far value is infinite. A nan ends it."""
    for _ in range(_ROUNDS):
        if math.isnan(at_b):
            return math.nan
        new = b - at_b * (b - a) / (at_b - at_a) if math.isfinite(at_a + at_b) else (a + b) / 2
        at_new = float(excess(np.array([new]))[0])
        if abs(at_new) < 1e-8 or abs(b - a) < 1e-9 * new:
            break
        a, at_a = (b, at_b) if (at_new >= 0) != (at_b >= 0) else (a, at_a / 2)
        b, at_b = new, at_new
    return new
