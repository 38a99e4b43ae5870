"""Integrals in one variable, for many rows at once, by the double-exponential rule.

The range is cut at kinks and peaks that the formula shows. A segment whose sum changes when every other node is
dropped is cut again, round its roughest spot. Sizes are logarithms, so a peak is seen however far its tails underflow.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.statistics import SampleStatistic
from symstat.numerics.evaluate import Walk
from symstat.numerics.nodes import NOTHING, Rows, Scaled, Terms, nothing, rows_of

_ROUNDS = 24
_SEGMENTS = 60  # for each row; an integrand that needs more oscillates or is noise


@dataclass(frozen=True)
class Rule:
    """Nodes `1/density` apart, out to ±reach. Halving them may change a sum by `tolerance`, about the error's root."""

    density: int
    reach: int
    tolerance: float

    @cached_property
    def table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Offsets and log weights for a unit interval and for the two half-lines, and which nodes are the low end's."""
        t = np.arange(-self.reach * self.density, self.reach * self.density + 1) / self.density
        u, log_speed = np.pi / 2 * np.sinh(t), np.log(np.pi / 2 * np.cosh(t) / self.density)
        offsets = [np.where(t <= 0, 1, -1) / (1 + np.exp(abs(u))), np.exp(u), -np.exp(-u)]
        log_weights = [log_speed - abs(u) - 2 * np.log1p(np.exp(-abs(u))), log_speed + u, log_speed - u]
        return np.array(offsets), np.array(log_weights), np.array([t <= 0, t == t, t != t])

    def nodes(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each segment: the nearer end of each node, the offset from it, and the log weight."""
        kind = (high == np.inf) + 2 * (low == -np.inf)
        offsets, log_weights, from_low = self.table
        width = np.where(kind, 1.0, high - low)[:, None]
        ends = np.where(from_low[kind], low[:, None], high[:, None])
        return ends, offsets[kind] * width, log_weights[kind] + np.log(width)


FINE, MEDIUM, COARSE = Rule(32, 6, 1e-8), Rule(12, 5, 2e-5), Rule(6, 4, 1e-4)


def integrate(
    terms: Terms,
    low: np.ndarray,
    high: np.ndarray,
    formula: sp.Basic,
    x: sp.Symbol,
    rows: Rows,
    rule: Rule,
    importance: np.ndarray | None = None,
) -> Scaled:
    """Each row's integral, or nan. `importance` is its log weight in an outer integral, which spares the negligible."""
    count = len(low)
    total = nothing(count)
    failed = np.isnan(low) | np.isnan(high)
    row, low, high = _segments(low, high, formula, x, rows, rule)
    for _ in range(_ROUNDS):
        if not len(row):
            break
        ends, offsets, log_weight = rule.nodes(low, high)
        nodes = _inside(ends, offsets)
        sign, size = terms(row, nodes, log_weight, (ends, offsets))
        defined = size < np.inf
        if not (everywhere := defined.all()):
            sign, size = np.where(defined, sign, 0.0), np.where(defined, size, -np.inf)
        scale = total.scale.copy()
        np.maximum.at(scale, row, size.max(axis=1))
        total = total.plus(nothing(count)._replace(scale=scale)) if total.mass.any() else total._replace(scale=scale)
        sizes = np.exp(size - scale[row, None])
        values = sign * sizes
        sums, masses = values.sum(axis=1), sizes.sum(axis=1)
        mass = total.mass + np.bincount(row, masses, count)
        if importance is not None:
            mass = np.maximum(mass, np.exp(np.minimum((scale + importance).max() - importance - scale - 12, 600)))
        # Mass at the last node, or beside one where the integrand is undefined, is mass that may lie beyond it.
        spill = np.maximum(sizes[:, 0], sizes[:, -1]) if everywhere else _spill(sizes, defined)
        allowed = rule.tolerance * mass[row]
        failed[row[spill > allowed / 100]] = True
        done = abs(sums - 2 * values[:, ::2].sum(axis=1)) <= allowed
        total.sum[:] += np.bincount(row, sums * done, count)
        total.mass[:] += np.bincount(row, masses * done, count)
        if done.all():
            row = row[:0]
            break
        failed |= np.bincount(row[~done], minlength=count) > _SEGMENTS // 3
        again = ~done & ~failed[row]
        row, low, high = _refined(row[again], low[again], high[again], nodes[again], values[again])
    failed[row] = True
    total.sum[failed], total.scale[failed] = np.nan, NOTHING
    return total


def _inside(ends: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The nodes, none rounded onto its end, where a jump would give it the value of the other side."""
    return ends + np.copysign(np.maximum(abs(offsets), 2e-16 * abs(ends)), offsets)


def _spill(sizes: np.ndarray, defined: np.ndarray) -> np.ndarray:
    beside = np.ones_like(defined)
    beside[:, 1:-1] = ~(defined[:, :-2] & defined[:, 2:])
    return np.where(defined.any(axis=1), (sizes * beside).max(axis=1), np.inf)


def _refined(row: np.ndarray, low: np.ndarray, high: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> Any:
    roughest = abs(np.diff(values, 4, axis=1)).argmax(axis=1)
    each = np.arange(len(row))
    left, right = nodes[each, roughest], nodes[each, roughest + 4]
    row, low, high = np.tile(row, 3), np.concatenate([low, left, right]), np.concatenate([left, right, high])
    wide = low < high
    return row[wide], low[wide], high[wide]


def _segments(low: np.ndarray, high: np.ndarray, formula: sp.Basic, x: sp.Symbol, rows: Rows, rule: Rule) -> Any:
    row = np.flatnonzero(low < high)
    low, high = low[row], high[row]
    at_zero = Walk({**rows, x: 0.0})
    for landmark, linear in _landmarks(formula, x):
        if not landmark.free_symbols - {x} <= rows.keys() or landmark.has(SampleStatistic):
            continue  # it moves with an inner variable, or with the observation
        if linear:
            root = -at_zero(landmark) / _slope(landmark, x, at_zero)
            row, low, high = _cut(row, low, high, root[row] if root.ndim else root)
        else:
            row, low, high = _cut_whole_lines(row, low, high)
            for points in _roots(landmark, x, rows, row, np.add(*rule.nodes(low, high)[:2])):
                row, low, high = _cut(row, low, high, points[row])
    return _cut_whole_lines(row, low, high)


def _cut_whole_lines(row: np.ndarray, low: np.ndarray, high: np.ndarray) -> Any:
    whole = (low == -np.inf) & (high == np.inf)
    return _cut(row, low, high, np.where(whole, 0.0, np.nan)) if whole.any() else (row, low, high)


def _cut(row: np.ndarray, low: np.ndarray, high: np.ndarray, at: Any) -> Any:
    """Cut each segment that holds its point."""
    margin = 1e-14 * abs(at)
    inside = (low < at - margin) & (at + margin < high)
    if not inside.any():
        return row, low, high
    middle = np.where(inside, at, high)
    return (
        np.concatenate([row, row[inside]]),
        np.concatenate([low, middle[inside]]),
        np.concatenate([middle, high[inside]]),
    )


def _roots(e: sp.Expr, x: sp.Symbol, rows: Rows, row: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Where e changes sign between two nodes: each row's first such point, then its second; nan for none."""
    positive = Walk(rows_of(rows, (row, None)) | {x: nodes})(e) > 0
    segment, node = np.nonzero(positive[:, 1:] != positive[:, :-1])
    if not len(segment):
        return np.empty(0)
    left, right, each = nodes[segment, node], nodes[segment, node + 1], np.arange(len(segment))
    owner = row[segment]
    values = rows_of(rows, (owner, None))
    for _ in range(9):
        grid = np.linspace(left, right, 65, axis=1)
        positive = Walk(values | {x: grid})(e) > 0
        crossing = np.maximum((positive != positive[:, :1]).argmax(axis=1), 1)
        left, right = grid[each, crossing - 1], grid[each, crossing]
    order = np.argsort(owner, kind="stable")
    rank = each - np.searchsorted(owner[order], owner[order])
    points = np.full((rank.max() + 1, row.max() + 1), np.nan)
    points[rank, owner[order]] = right[order]
    return points[:_SEGMENTS]


@lru_cache(maxsize=512)
def _landmarks(formula: sp.Basic, x: sp.Symbol) -> tuple[tuple[sp.Expr, bool], ...]:
    """Expressions whose zeros may be kinks, poles or peaks, the innermost first, and whether each is linear in x."""
    found: dict[sp.Expr, bool] = {}

    def visit(e: sp.Basic) -> int:
        """0 if e is free of x, 1 if it is linear in x, and else 2."""
        if not e.args:
            return int(e == x)
        degrees = [visit(arg) for arg in e.args]
        if e.is_Add or e.is_Mul or not any(degrees):
            return min(sum(degrees), 2) if e.is_Mul else max(degrees)
        if isinstance(e, sp.Abs | sp.sign | sp.Heaviside) or (degrees[0] == 1 and (e.is_Pow or isinstance(e, sp.log))):
            found[e.args[0]] = degrees[0] == 1
        elif e.is_Relational or isinstance(e, sp.Min | sp.Max):
            for (a, first), (b, second) in combinations(zip(e.args, degrees, strict=True), 2):
                if (first or second) and (a - b).has(x):
                    found[a - b] = max(first, second) == 1
        return 2

    visit(formula)
    return tuple(found.items())


def _slope(e: sp.Expr, x: sp.Symbol, walk: Walk) -> Any:
    if e.is_Add:
        return sum(_slope(term, x, walk) for term in e.args if term.has(x))
    slope = np.float64(1)
    for factor in e.args:
        slope = slope * (_slope(factor, x, walk) if factor.has(x) else walk(factor))
    return slope
