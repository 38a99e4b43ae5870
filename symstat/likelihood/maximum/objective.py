"""The mean log-likelihood and its derivatives, for many parameter values and replicates at once."""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
import sympy as sp

from symstat.core.symbols import Covariate, Observed
from symstat.likelihood.maximum.formulas import Sums, formulas
from symstat.likelihood.maximum.replicates import Replicates, Values, rows_of
from symstat.numerics.data import BLOCK, distinct_rows
from symstat.numerics.evaluate import Walk
from symstat.numerics.logspace import INCOMPLETE_GAMMAS

_COSTLY = (sp.Integral, sp.Sum, sp.hyper, sp.betainc, sp.betainc_regularized, *INCOMPLETE_GAMMAS)


class Objective:
    """Row i of `theta` is evaluated on replicate `owner[i]`."""

    def __init__(self, data: Replicates, separated: bool) -> None:
        self.data, self.formulas = data, formulas(data.model, separated)
        statistics, columns, extremes = self.formulas.statistics, self.formulas.columns, self.formulas.extremes
        self.columns = dict(data.columns)
        values = {s: v[:, None] for s, v in data.known.items()} | self.columns
        self.columns |= zip(columns.values(), data.evaluate(tuple(columns), values), strict=True)
        self.switched_on: dict[sp.Symbol | None, tuple[Values, np.ndarray | None]] = {
            None: (self.columns, data.weights)
        }
        means = self._statistics(tuple(columns.get(e, e) for e in statistics))
        self.constants = data.known | dict(zip(statistics.values(), means, strict=True))
        self.constants |= {name: data.statistic(e) for e, name in extremes.items()}

    def _statistics(self, parts: tuple[sp.Expr, ...]) -> np.ndarray:
        data = self.data
        if (
            parts
            and data.weights is not None
            and data.count > 1 == max(map(len, (*self.columns.values(), *data.known.values())))
        ):
            # Resamples that count the same rows share each row's terms.
            terms = np.vstack(data.evaluate(parts, data.known | self.columns))
            if np.isfinite(terms).all():
                blocks = np.array_split(data.weights, min(data.count, data.weights.size // BLOCK + 1))
                return np.hstack([terms @ block.T.astype(float) for block in blocks]) / data.size
        return self._means(parts, np.arange(data.count), data.known)

    def value(self, owner: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """As floats, with nan where the formula has no value."""
        terms = self._terms(self.formulas.value, owner, theta)
        return np.asarray(self._sure(terms.sum(axis=1), np.abs(terms).sum(axis=1)), dtype=float)

    def _sure(self, total: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Less what rounding may have added, so that no climb is lured to where huge terms cancel."""
        return total - 2 * self.data.epsilon * size

    def derivatives(self, owner: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, ...]:
        """The value, gradient and Hessian, and the size of the terms that cancel in the gradient."""
        sums, count = self.formulas.derivatives, theta.shape[1]
        terms = self._terms(sums, owner, theta)
        totals = np.add.reduceat(terms, sums.starts, axis=1)
        sizes = np.add.reduceat(np.abs(terms), sums.starts, axis=1)
        value = self._sure(totals[:, 0], sizes[:, 0])
        return value, totals[:, 1 : count + 1], totals[:, _hessian_layout(count)], sizes[:, 1 : count + 1]

    def _terms(self, sums: Sums, owner: np.ndarray, theta: np.ndarray) -> np.ndarray:
        shared = len(theta) > 100 and (theta == theta[0]).all()  # as when replicates set out from one start
        params = dict(zip(self.data.model.params, np.ascontiguousarray(theta[: 1 if shared else None].T), strict=True))
        values = rows_of(self.constants, owner) | params
        if sums.kernels:
            means = self._means(tuple(sums.kernels), owner, rows_of(self.data.known, owner) | params)
            values |= dict(zip(sums.kernels.values(), means, strict=True))
        terms: np.ndarray = np.empty((len(sums.terms), len(theta)), dtype=self.data.dtype)
        for i, term in enumerate(self.data.evaluate(sums.terms, values)):
            terms[i] = term
        return terms.T

    def _means(self, parts: tuple[sp.Expr, ...], owner: np.ndarray, values: Values) -> np.ndarray:
        totals: np.ndarray = np.zeros((len(parts), len(owner)), dtype=self.data.dtype)
        for switch, places in _by_switch(parts).items():
            if switch not in self.switched_on:
                self.switched_on[switch] = _distinct_where(switch, self.columns, self.data.weights)
            totals[places] = self._totals(tuple(parts[i] for i in places), owner, values, *self.switched_on[switch])
        return totals / self.data.size[owner]

    def _totals(
        self, parts: tuple[sp.Expr, ...], owner: np.ndarray, values: Values, columns: Values, weights: np.ndarray | None
    ) -> np.ndarray:
        totals: np.ndarray = np.zeros((len(parts), len(owner)), dtype=self.data.dtype)
        for rows, span in _blocks(len(owner), columns[self.data.model.x].shape[1]):
            block = {s: v[:, None] if len(v) == 1 else v[rows, None] for s, v in values.items()}
            block |= {s: _cut(c, owner[rows], span) for s, c in columns.items()}
            share = None if weights is None else _cut(weights, owner[rows], span).astype(float)
            walk = Walk(block)
            for total, part, value in zip(totals, parts, self.data.evaluate(parts, block), strict=True):
                added = _sum(value, share)
                if part.is_Mul and value.dtype == float and not np.isfinite(added).all():
                    added = _sum(_through_logarithms(part, walk), share)
                total[rows] += added
        return totals


@lru_cache(maxsize=64)
def _by_switch(parts: tuple[sp.Expr, ...]) -> dict[sp.Symbol | None, list[int]]:
    """The places of costly parts, by a whole-numbered covariate that multiplies them, such as `censored`."""
    places: dict[sp.Symbol | None, list[int]] = {}
    for i, part in enumerate(parts):
        switches = (f for f in sp.Mul.make_args(part) if isinstance(f, Covariate) and f.is_integer)
        places.setdefault(next(switches, None) if part.has(*_COSTLY) else None, []).append(i)
    return places


def _distinct_where(switch: sp.Symbol, columns: Values, weights: np.ndarray | None) -> tuple[Values, np.ndarray | None]:
    """The observations at which the switch is not zero, each once: those censored at one time cost no more than one."""
    if any(len(column) > 1 or column.dtype != float for column in columns.values()) or not columns[switch].any():
        return columns, weights
    on = np.flatnonzero(columns[switch][0])
    observed = (column[0, on] for s, column in columns.items() if isinstance(s, Observed))
    places, counts = distinct_rows(observed, None if weights is None else weights[:, on])
    return {s: column[:, on[places]] for s, column in columns.items()}, np.atleast_2d(counts)


def _cut(column: np.ndarray, owner: np.ndarray, span: slice) -> np.ndarray:
    return column[:, span] if len(column) == 1 else column[owner, span]


def _through_logarithms(product: sp.Expr, walk: Walk) -> np.ndarray:
    """For a ratio whose parts overflow, as e^z/(1 + e^z) does, and for x^k log x at x = 0."""
    sign, size = walk.signed_log(product)
    vanishes, pole = np.False_, np.False_
    for factor in product.args if np.isnan(size).any() else ():
        if isinstance(factor, sp.exp):
            vanishes = vanishes | (walk(factor.exp) == -np.inf)
        elif factor.is_Pow and factor.exp.is_negative:
            pole = pole | (walk(factor.base) == 0)
    return np.where(vanishes & ~pole, 0, sign * np.exp(size))


def _sum(part: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """An observation of weight zero is not there, whatever its value."""
    if weights is None:
        return part.sum(axis=1)
    total = np.vecdot(weights, part) if part.dtype == float else None
    if total is None or np.isnan(total).any():
        return np.where(weights > 0, part * weights, 0).sum(axis=1)
    return total


@cache
def _hessian_layout(count: int) -> np.ndarray:
    """Where each entry of the Hessian stands among the outputs."""
    upper = np.zeros((count, count), dtype=int)
    upper[np.triu_indices(count)] = 1 + count + np.arange(count * (count + 1) // 2)
    return np.maximum(upper, upper.T)


def _blocks(rows: int, width: int) -> Iterator[tuple[slice, slice]]:
    together = max(BLOCK // width, 1)
    for row in range(0, rows, together):
        for start in range(0, width, BLOCK):
            yield slice(row, row + together), slice(start, start + BLOCK)
