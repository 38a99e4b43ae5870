"""The helpers of an exported module, which gets a copy of the source of those that it calls.

They use only NumPy, SciPy and each other.
"""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import integrate, optimize, special


def floats(*values: Any) -> Any:
    """The values as arrays of one shape."""
    return np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in values))


def require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise ValueError(f"expected {what}")


def array_of(entries: Any) -> Any:
    """A list, or a list of rows, as one array whose last axes are the list's."""
    if isinstance(entries[0], list):
        return np.stack(np.broadcast_arrays(*(array_of(row) for row in entries)), axis=-2)
    return np.stack(floats(*entries), axis=-1)


def gamma_ratio(above: Any, below: Any, log_factor: Any = 0.0) -> Any:
    """A ratio of gamma functions times exp(log_factor), through logarithms so that it does not overflow."""
    size, sign = log_factor, np.ones(())
    for direction, arguments in ((1, above), (-1, below)):
        for u in arguments:
            size, sign = size + direction * special.gammaln(u), sign * np.where(u > 0, 1.0, (-1.0) ** np.floor(u))
    return sign * np.exp(size)


def integral(f: Callable[..., Any], low: Any, high: Any, *values: Any) -> Any:
    """The integral of f(x, *values), cut round the place where a scan finds the most mass."""

    def one(low: float, high: float, *values: float) -> float:
        if not low < high:
            return -one(high, low, *values) if high < low else 0.0
        marks = [mark for mark in (low, high, 0.0, *values) if np.isfinite(mark)]
        gaps = np.geomspace(1e-9, 1e9, 250)
        scan = np.unique(np.add.outer(marks, [*-gaps, 0.0, *gaps]))
        scan = scan[(low < scan) & (scan < high)]
        numbers = [np.float64(value) for value in values]
        mass = np.cumsum(abs(np.nan_to_num(f(scan[1:], *numbers), posinf=0, neginf=0)) * np.diff(scan))
        shares = (1e-9, 0.001, 0.5, 0.999, 1 - 1e-9) if len(mass) else ()
        cuts = sorted({low, high, *(scan[np.searchsorted(mass, share * mass[-1])] for share in shares)})

        def finite(x: float) -> float:
            return np.nan_to_num(f(np.float64(x), *numbers), posinf=0, neginf=0)

        def piece(a: float, b: float) -> float:
            scale = 1.0 if np.isfinite(b - a) else max(min(abs(a), abs(b)), 1.0)  # a far tail is wide
            return scale * integrate.quad(lambda t: finite(t * scale), a / scale, b / scale, epsabs=0, epsrel=1e-10)[0]

        with warnings.catch_warnings(action="ignore", category=integrate.IntegrationWarning):
            return sum(piece(a, b) for a, b in itertools.pairwise(cuts))

    return np.vectorize(one, otypes=[float])(low, high, *values)


def series(f: Callable[..., Any], low: Any, high: Any, *values: Any) -> Any:
    """The sum of f(k, *values) over whole k. A tail that 10^5 terms do not exhaust is added as an integral."""

    def one(low: float, high: float, *values: float) -> float:
        if low == -np.inf:
            middle = min(high, 0.0)
            return series(lambda k, *rest: f(-k, *rest), -middle, np.inf, *values) + one(middle + 1, high, *values)
        k = np.arange(low, min(high, low + 1e5 - 1) + 0.5)
        terms = np.nan_to_num(f(k, *map(np.float64, values)) + 0 * k)
        finished = low + len(k) > high or abs(terms[-2:]).sum() < 1e-20 * abs(terms).sum()
        return terms.sum() + (0.0 if finished else integral(f, k[-1] + 0.5, min(high + 0.5, 1e12), *values))

    return np.vectorize(one, otypes=[float])(low, high, *values)


def starting_points(count: int, x: Any) -> Any:
    """Many points to search from, on the scales that the data suggest."""
    quantiles, spread = np.quantile(x, np.linspace(0, 1, 11)), np.std(x) or 1.0
    unit = np.geomspace(0.011, 91, 9)
    sizes = np.outer([1.0, spread, 1 / spread], unit).ravel()
    beyond = [*(quantiles[0] - spread * unit), *(quantiles[-1] + spread * unit)]
    marks = np.unique([*quantiles, *beyond, *sizes, *-sizes, 0.5, 0.9])
    return marks[:, None] if count == 1 else np.random.default_rng(0).choice(marks, (800 * count, count))


def maximise(height: Callable[..., Any], count: int, x: Any) -> Any:
    """Where a log-likelihood is greatest. It is -inf outside the parameter space."""

    def depth(point: Any, unit: Any = 1.0) -> float:
        value = float(height(*(point * unit)))
        return np.inf if np.isnan(value) else -value

    def climb(point: Any) -> Any:
        unit = np.where(point == 0, np.std(x) or 1.0, abs(point))
        options = {"xatol": 1e-9, "fatol": np.inf, "maxiter": 1000 * count}
        return unit * optimize.minimize(depth, point / unit, (unit,), "Nelder-Mead", options=options).x

    def is_peak(point: Any) -> bool:
        """Not a place where rounding, overflow or a flat ridge halted a climb towards infinity."""
        moves = np.vstack([np.eye(count), -np.eye(count), np.ones(count)])
        near, far = ([height(*moved) - height(*point) for moved in point * (1 + by * moves)] for by in (1e-12, 0.5))
        beside = [height(*moved) for moved in point * (1 + 1e-3 * moves)]
        flat = any(fall > -1e-9 and abs(point * move).max() > 1e-6 for fall, move in zip(far, moves, strict=True))
        return not (flat or np.isnan(beside).any() or any(1e-5 < abs(change) < np.inf for change in near))

    ends = map(climb, sorted(starting_points(count, x), key=depth)[: 2 + count])
    for end in sorted(ends, key=depth):
        peak = climb(end)  # a fresh simplex frees one that has collapsed
        if np.isfinite(depth(peak)) and is_peak(peak):
            return peak
    raise ValueError("expected a sample whose likelihood has a maximum")


def solve(sides: Callable[..., Any], count: int, x: Any) -> Any:
    """Where the two sides of each equation agree. They are nan outside the parameter space."""

    def misfit(point: Any, unit: Any = 1.0) -> Any:
        left, right = np.transpose(sides(*(point * unit)))
        return np.nan_to_num((left - right) / (abs(left) + abs(right) + 1e-3 * np.std(x)), nan=10.0)

    for start in sorted(starting_points(count, x)[:150], key=lambda point: np.abs(misfit(point)).sum())[:8]:
        unit = np.where(start == 0, 1.0, abs(start))
        found = optimize.least_squares(misfit, start / unit, args=(unit,), xtol=1e-13, ftol=None, gtol=None)
        if abs(found.fun).max() < 1e-10:
            return found.x * unit
    raise ValueError("expected a sample for which the equations have a solution")
