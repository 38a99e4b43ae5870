"""Intervals from the profile likelihood: the values that a likelihood-ratio test would keep."""

import math
from collections.abc import Callable

import numpy as np

from symstat.core.declaration import Declaration
from symstat.fitting.arguments import normal_quantile
from symstat.likelihood.maximize import ProfileLikelihood
from symstat.likelihood.support import moving_ends

_ROUNDS = 60


def profile_interval(
    profile: ProfileLikelihood, model: Declaration, j: int, se: float, irregular: bool, level: float
) -> tuple[float, float]:
    """An end that the likelihood never falls far enough to give is the end of the parameter's range."""
    drop = allowed_drop(model, j, irregular, bool(profile.maximum.boundary[j]), level)
    if math.isnan(drop):
        return math.nan, math.nan
    low, high = (_end(profile, j, se, drop, side, end) for side, end in zip((-1, 1), profile.range_of(j), strict=True))
    return low, high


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


def _end(profile: ProfileLikelihood, j: int, se: float, drop: float, side: int, end: float) -> float:
    estimate, room = float(profile.maximum.estimates[j]), abs(end - profile.maximum.estimates[j])
    if room == 0:
        return end

    def place(distance: np.ndarray) -> np.ndarray:
        """Equal steps at first, and shrinking ones as an end of the range comes near."""
        return estimate + side * (-room * np.expm1(-distance / room) if math.isfinite(room) else distance)

    def excess(distance: np.ndarray) -> np.ndarray:
        """The root of the fall is nearly linear in the distance, which suits the secant."""
        fall = profile.maximum.loglik - profile(j, place(distance))
        return np.sqrt(np.maximum(fall, 0)) - math.sqrt(drop)

    if se > 0:
        ladders = [se * math.sqrt(2 * drop) * np.array(k) for k in ([0.8, 1.25], [2, 4, 8], np.geomspace(16, 1e7, 10))]
    else:
        ladders = [(abs(estimate) or 1) * np.geomspace(1e-14, 1e7, 22)]
    near, at_near = 0.0, -math.sqrt(drop)
    for ladder in ladders:
        for far, at_far in zip(ladder, excess(ladder), strict=True):
            if at_far >= 0:
                return float(place(np.array(_root(excess, near, at_near, far, at_far))))
            near, at_near = far, at_far
    return end


def _root(excess: Callable[[np.ndarray], np.ndarray], a: float, at_a: float, b: float, at_b: float) -> float:
    """False position with the Illinois rule, halving where the far value is infinite."""
    for _ in range(_ROUNDS):
        new = b - at_b * (b - a) / (at_b - at_a) if math.isfinite(at_a + at_b) else (a + b) / 2
        at_new = float(excess(np.array([new]))[0])
        if abs(at_new) < 1e-8 or abs(b - a) < 1e-9 * new:
            break
        a, at_a = (b, at_b) if (at_new >= 0) != (at_b >= 0) else (a, at_a / 2)
        b, at_b = new, at_new
    return new
