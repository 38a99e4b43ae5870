"""The inverse of a distribution function. An exported module gets a copy of its source, so it uses only NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np


def invert(cdf: Callable[[Any], Any], survival: Callable[[Any], Any], u: Any, low: Any, high: Any) -> Any:
    """The least x with cdf(x) >= u. The upper tail is read from the survival function, which keeps its digits there."""
    start = np.where(np.isfinite(low), low, np.minimum(high, 0.0))
    u, low, high, start, _ = np.broadcast_arrays(u, low, high, start, cdf(start))
    inside, lower, lost = (u > 0) & (u < 1), u <= 0.5, np.isnan(u)

    def reached(x: Any) -> Any:
        below = cdf(x) - u * (1 - 1e-15) if lower.any() else 0.0
        excess = np.where(lower, below, (1 - u) * (1 + 1e-15) - survival(x) if not lower.all() else 0.0)
        nonlocal lost
        lost = lost | (np.isnan(excess) & inside)
        return excess >= 0

    left, right, step = start, start, 1.0
    while step < np.inf:
        too_high, too_low = reached(left) & inside & ~lost, ~reached(right) & inside & ~lost
        if not (too_high | too_low).any():
            break
        left, right = (
            np.where(too_high, start - step, np.where(too_low, right, left)),
            np.where(too_low, start + step, np.where(too_high, left, right)),
        )
        step *= 4

    # Floats are ordered as their bits are, so 64 halvings reach neighbours at any scale.
    a, b = (np.sign(end).astype(np.int64) * np.asarray(abs(end)).view(np.int64) for end in (left, right))
    while (a + 1 < b).any():
        middle = (a >> 1) + (b >> 1) + (a & b & 1)
        x = np.sign(middle) * np.asarray(abs(middle)).view(float)
        enough = reached(x)
        a, b, right = np.where(enough, a, middle), np.where(enough, middle, b), np.where(enough, x, right)
    return np.where(lost, np.nan, np.where(inside, right, np.where(lower, low, high)))
