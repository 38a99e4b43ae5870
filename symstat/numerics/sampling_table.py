"""Numerical inversion of many one-dimensional laws at once, each on its own adaptive grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# The log-density, up to a constant, of law `rows[i]` at `x[i]`.
LogDensity = Callable[[np.ndarray, np.ndarray], np.ndarray]

_FLOOR = -1e300  # stands for log 0, and can be subtracted
_HALVINGS = 90
_MOST_CELLS = 2_000_000
# Distances from an end of the first nodes. Few are needed where a law is seldom found, since cells are then halved.
_NEAR = np.r_[-1000:-100:100, -100:-12:11, -12:13:2, 23:101:11, 200:1001:100]
_FINE = np.r_[-1000:-64:6, -64:65, 70:1001:6]


@dataclass(frozen=True)
class Grid:
    """Cells [left, right) that cover each law's range, sorted by law. Within a cell the log-density is linear."""

    left: np.ndarray
    right: np.ndarray
    rise: np.ndarray
    # Law r has the stretch from r to r + 1.
    cumulative: np.ndarray
    log_mass: np.ndarray
    discrete: bool

    def invert(self, rows: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """The quantile `uniform[i]` of law `rows[i]`."""
        level = np.minimum(rows + uniform, np.nextafter(rows + 1.0, 0))
        cell = np.searchsorted(self.cumulative, level, side="right") - 1
        start, left, right, rise = self.cumulative[cell], self.left[cell], self.right[cell], self.rise[cell]
        within = (level - start) / (self.cumulative[cell + 1] - start)
        x = left + (right - left) * np.clip(np.log1p(within * np.expm1(rise)) / rise, 0, 1)
        return np.minimum(np.floor(x), np.maximum(left, right - 1)) if self.discrete else x

    def below(self, x: np.ndarray) -> np.ndarray:
        """P(X < x) under the first law."""
        cell = np.maximum(np.searchsorted(self.left, x, side="right") - 1, 0)
        start, left, right, rise = self.cumulative[cell], self.left[cell], self.right[cell], self.rise[cell]
        within = np.expm1(rise * np.clip((x - left) / (right - left), 0, 1)) / np.expm1(rise)
        return start + (self.cumulative[cell + 1] - start) * within


def tabulate(
    log_density: LogDensity, low: np.ndarray, high: np.ndarray, hints: np.ndarray, discrete: bool, tolerance: float
) -> Grid:
    """Halve cells until none misplaces more than `tolerance` of its law. `hints` has a row of likely places a law.

    A discrete law lives on the integers from `low` to `high`; a wide cell of it is drawn from as a geometric law.
    """

    def height(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        value = log_density(rows, np.minimum(x, high[rows]))
        return np.where(np.isfinite(value), np.maximum(value, _FLOOR), _FLOOR)

    with np.errstate(all="ignore"):
        rows, x = _first_nodes(low, high, hints, discrete, fine=tolerance < 1e-6)
        at_nodes = height(rows, x)
        inner = np.flatnonzero(rows[:-1] == rows[1:])
        rows, a, b, at_a, at_b = rows[inner], x[inner], x[inner + 1], at_nodes[inner], at_nodes[inner + 1]
        log_total, settled = np.full(len(low), _FLOOR), []
        for halving in range(_HALVINGS):
            middle = _middle(a, b, low[rows], high[rows], discrete)
            at_middle = height(rows, middle)
            divisible = (a < middle) & (middle < b)
            rise, log_mass, log_error = _assess(a, middle, b, at_a, at_middle, at_b, discrete, divisible)
            # The mass found so far can only be too small, which makes for more halving and never for less.
            sure = np.log(b - a) + np.minimum(np.minimum(at_a, at_b), at_middle)
            np.maximum.at(log_total, rows, np.where(divisible, sure, log_mass))
            found = np.bincount(rows, np.exp(sure - log_total[rows]), len(low))
            log_total += np.log(np.maximum(found, 1))
            split = divisible & (log_error > log_total[rows] + np.log(tolerance)) & (log_error > _FLOOR / 2)
            if halving == _HALVINGS - 1 or len(a) > _MOST_CELLS:
                split[:] = False
            settled.append([part[~split] for part in (rows, a, b, rise, log_mass)])
            if not split.any():
                break
            halves = ((rows, rows), (a, middle), (middle, b), (at_a, at_middle), (at_middle, at_b))
            rows, a, b, at_a, at_b = (np.concatenate([first[split], second[split]]) for first, second in halves)
        rows, a, b, rise, log_mass = map(np.concatenate, zip(*settled, strict=True))
        order = np.lexsort((a, rows))
        rows, a, b, rise, log_mass = (part[order] for part in (rows, a, b, rise, log_mass))
        if not discrete:
            _add_poles(log_density, rows, a, b, log_mass)
        return _normalised(rows, a, b, rise, log_mass, len(low), discrete)


def _first_nodes(
    low: np.ndarray, high: np.ndarray, hints: np.ndarray, discrete: bool, fine: bool
) -> tuple[np.ndarray, np.ndarray]:
    gaps = np.exp2(_FINE if fine else _NEAR)
    if discrete:
        gaps, hints, first, last = np.r_[1:8, gaps[gaps >= 8]], np.floor(hints), low, high + 1
    else:
        first, last = np.nextafter(low, high), np.nextafter(high, low)
    first, last = np.maximum(first, -gaps[-1])[:, None], np.minimum(last, gaps[-1])[:, None]
    nodes = [first, last, hints]
    for end, direction in ((low, 1), (high, -1)):
        if np.isfinite(end).any():
            nodes.append(end[:, None] + direction * gaps)
    if len(nodes) == 3:
        nodes += [np.broadcast_to(np.r_[-gaps, 0, gaps], (len(low), 2 * len(gaps) + 1))]
    x = np.sort(np.clip(np.hstack(nodes), first, last), axis=1)
    rows, columns = np.nonzero(np.diff(x, axis=1, prepend=-np.inf) > 0)
    return rows, x[rows, columns]


def _middle(a: np.ndarray, b: np.ndarray, low: np.ndarray, high: np.ndarray, discrete: bool) -> np.ndarray:
    """Halfway, or halfway in the logarithm of the distance from an end where a cell spans many octaves."""
    end = np.where(np.isfinite(low) & (a - low < high - b), low, np.where(np.isfinite(high), high, 0))
    ratio = (b - end) / (a - end)
    wide = np.isfinite(ratio) & (ratio > 0) & (np.abs(np.log(ratio)) > 2)
    middle = np.where(wide, end + (a - end) * np.sqrt(ratio), a + (b - a) / 2)
    return np.floor(middle) if discrete else middle


def _assess(
    a: np.ndarray,
    middle: np.ndarray,
    b: np.ndarray,
    at_a: np.ndarray,
    at_middle: np.ndarray,
    at_b: np.ndarray,
    discrete: bool,
    divisible: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's rise in log-density, its log mass, and the logarithm of a bound on the error in that mass."""
    width = b - a
    rise = np.where(divisible, at_b - at_a, 0)
    rise = np.where(np.abs(rise) < 1e-12, 1e-12, rise)
    bend = np.where(divisible, at_middle - at_a - rise * ((middle - a) / width), 0)
    spread = -np.expm1(-np.abs(rise))
    if discrete:
        shape = np.log(spread / np.abs(np.expm1(rise / width)))
    else:
        shape = np.log(spread / np.abs(rise)) + np.log(width)
    log_mass = np.where(rise > 1e-12, at_b, at_a) + shape
    log_mass += np.where(np.abs(bend) < 0.1, 2 * bend / 3, 0)
    # Three points miss a jump or an oscillation whose ends agree, so no cell is taken to be quite straight.
    doubt = np.minimum(np.abs(bend) + 1e-5 + 0.01 * (discrete & (width <= 16)), 1)
    peak = np.maximum(np.maximum(at_a, at_b), at_middle)
    hidden = np.where((np.minimum(at_a, at_b) > _FLOOR) & (np.abs(rise) < 4 * bend), bend / 4, 0)
    return np.clip(rise, -30, 30), log_mass, peak + hidden + np.log(width) + np.log(doubt)


def _add_poles(log_density: LogDensity, rows: np.ndarray, a: np.ndarray, b: np.ndarray, log_mass: np.ndarray) -> None:
    """Give each outermost cell the mass of a power-law pole that lies beyond the last float."""
    if not len(rows):
        return
    change = np.flatnonzero(np.diff(rows))
    for cells, edge, inwards in ((np.r_[0, change + 1], a, 1), (np.r_[change, len(rows) - 1], b, -1)):
        gap = np.abs(np.spacing(edge[cells]))
        near, far = (log_density(rows[cells], edge[cells] + inwards * k * gap) for k in (0, 1023))
        power = (far - near) / np.log(1024)
        pole = (power > -1) & (power < 0) & (np.abs(edge[cells]) < 1e100)
        beyond = near + np.log(gap) - np.log1p(power)
        log_mass[cells] = np.where(pole, np.logaddexp(log_mass[cells], beyond), log_mass[cells])


def _normalised(
    rows: np.ndarray, a: np.ndarray, b: np.ndarray, rise: np.ndarray, log_mass: np.ndarray, laws: int, discrete: bool
) -> Grid:
    log_mass = np.where(log_mass > _FLOOR, log_mass, _FLOOR)
    top = np.full(laws, _FLOOR)
    np.maximum.at(top, rows, log_mass)
    mass = np.exp(log_mass - top[rows])
    total = np.bincount(rows, mass, laws)
    running = np.r_[0, np.cumsum(mass / total[rows])]
    # Rounding must not let one law's stretch run into the next one's.
    before = running[:-1] - running[np.searchsorted(rows, rows)]
    cumulative = np.r_[rows + np.minimum(before, 1), laws]
    return Grid(a, b, rise, cumulative, np.where(top > _FLOOR / 2, top + np.log(total), -np.inf), discrete)
