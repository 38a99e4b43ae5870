"""The mean log-likelihood and its exact derivatives, for many parameter values and replicates at once.

Each is written as Σ coefficient(θ) · mean(part). A part that is free of θ is averaged once and for all, so where the
density separates, an iteration never touches the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import Indicator, SampleStatistic, observed_in
from symstat.likelihood.decomposition import decompose, log_density
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.replicates import Replicates, Values, rows_of
from symstat.likelihood.separation import collected, summands
from symstat.numerics.functions import log1p
from symstat.numerics.stable import stabilised

_BLOCK = 16384  # values at a time, so that intermediate arrays stay in the cache
Named = dict[sp.Expr, sp.Dummy]


@dataclass(frozen=True)
class _Sums:
    """Some outputs, as one run of `terms` in which output i begins at `starts[i]`, and the kernels that they hold."""

    kernels: Named
    terms: tuple[sp.Expr, ...]
    starts: np.ndarray


class _Formulas:
    """`statistics` are averaged once; `columns` are computed once; kernels are averaged at each new θ."""

    def __init__(self, model: Declaration, log_f: sp.Expr) -> None:
        self.model, self.params = model, set(model.params)
        self.statistics: Named = {}
        self.columns: Named = {}
        self.names: Named = {}
        walls = [sp.log(Indicator(wall)) for wall in limits(model).walls]
        self.extremes: Named = {
            e: sp.Dummy("extreme") for wall in walls for e in sp.ordered(wall.atoms(SampleStatistic))
        }
        value = self._split(log_f)
        gradient = [self._derivative(value, p) for p in model.params]
        pairs = combinations_with_replacement(range(len(gradient)), 2)
        hessian = [self._derivative(gradient[i], model.params[j]) for i, j in pairs]
        value |= self._split(sp.Add(*walls).xreplace(self.extremes) + value.get(sp.S.One, 0))
        self.value = self._sums([value])
        self.derivatives = self._sums([value, *gradient, *hessian])

    def _split(self, e: sp.Expr) -> dict[sp.Expr, sp.Expr]:
        return collected(summands(e, {*self.model.variables, *self.model.covariates}))

    def _derivative(self, parts: dict[sp.Expr, sp.Expr], param: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
        if self.model.domain[param].discrete:
            return {}
        total = sp.Add(*(derivative(c, param) * part + c * derivative(part, param) for part, c in parts.items()))
        return self._split(total.replace(sp.DiracDelta, lambda *_: sp.S.Zero))

    def _sums(self, outputs: list[dict[sp.Expr, sp.Expr]]) -> _Sums:
        kernels: Named = {}
        runs = []
        for parts in outputs:
            run = [
                stabilised(term) * self._mean(part, kernels)
                for part, coefficient in parts.items()
                for term in sp.Add.make_args(coefficient)
            ]
            runs.append(run or [sp.S.Zero])
        return _Sums(kernels, tuple(t for run in runs for t in run), np.cumsum([0, *map(len, runs[:-1])]))

    def _mean(self, part: sp.Expr, kernels: Named) -> sp.Expr:
        if not observed_in(part):
            return part
        part = self._guarded(stabilised(part))
        if not part.free_symbols & self.params:
            return _name(part, self.statistics)
        kernel = self._with_columns(part)
        kernels[kernel] = _name(kernel, self.names)
        return kernels[kernel]

    def _guarded(self, part: sp.Expr) -> sp.Expr:
        """A count of zero cancels what it multiplies, which need not be finite there."""
        counts = (
            [f for f in part.args if f.is_Symbol and f.is_integer] if part.is_Mul and part.has(sp.log, log1p) else []
        )
        return sp.Mul(part, *(Indicator(sp.Ne(count, 0)) for count in counts))

    def _with_columns(self, e: sp.Expr) -> sp.Expr:
        costly = [
            node
            for node in sp.preorder_traversal(e)
            if node.is_Function and isinstance(node, sp.Expr) and observed_in(node) and not node.has(*self.params)
        ]
        return e if e.has(sp.Integral, sp.Sum) else e.xreplace({node: _name(node, self.columns) for node in costly})


def _name(e: sp.Expr, names: Named) -> sp.Dummy:
    if e not in names:
        names[e] = sp.Dummy("mean", real=True)
    return names[e]


@remembered
def _formulas(model: Declaration, separated: bool) -> _Formulas:
    return _Formulas(model, decompose(model).log_density if separated else log_density(model))


@remembered
def separates_by_expanding(model: Declaration) -> bool:
    """Whether multiplying out frees the iterations from the data, at some cost in rounding: (x - μ)², say."""
    return bool(_formulas(model, False).value.kernels) and decompose(model).rest == 0


def touches_data(model: Declaration, separated: bool) -> bool:
    return bool(_formulas(model, separated).value.kernels)


class Objective:
    """Row i of `theta` is evaluated on replicate `owner[i]`."""

    def __init__(self, data: Replicates, separated: bool) -> None:
        self.data, self.formulas = data, _formulas(data.model, separated)
        statistics, columns, extremes = self.formulas.statistics, self.formulas.columns, self.formulas.extremes
        self.columns = dict(data.columns)
        everyone = np.arange(data.count)
        means = self._means(tuple(statistics), everyone, data.known)
        self.constants = data.known | dict(zip(statistics.values(), means, strict=True))
        self.constants |= {name: data.statistic(e) for e, name in extremes.items()}
        values = {s: v[:, None] for s, v in data.known.items()} | self.columns
        for name, column in zip(columns.values(), data.evaluate(tuple(columns), values), strict=True):
            self.columns[name] = column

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

    def _terms(self, sums: _Sums, owner: np.ndarray, theta: np.ndarray) -> np.ndarray:
        params = dict(zip(self.data.model.params, theta.T, strict=True))
        values = rows_of(self.constants, owner) | params
        if sums.kernels:
            means = self._means(tuple(sums.kernels), owner, rows_of(self.data.known, owner) | params)
            values |= dict(zip(sums.kernels.values(), means, strict=True))
        terms = np.empty((len(sums.terms), len(theta)), dtype=self.data.dtype)
        for i, term in enumerate(self.data.evaluate(sums.terms, values)):
            terms[i] = term
        return terms.T

    def _means(self, parts: tuple[sp.Expr, ...], owner: np.ndarray, values: Values) -> np.ndarray:
        totals = np.zeros((len(parts), len(owner)), dtype=self.data.dtype)
        weights = self.data.weights
        for rows, span in _blocks(len(owner), self.data.width) if parts else ():
            columns = {s: c[:, span] if len(c) == 1 else c[owner[rows], span] for s, c in self.columns.items()}
            block = {s: v[:, None] if len(v) == 1 else v[rows, None] for s, v in values.items()} | columns
            share = None if weights is None else weights[:, span] if len(weights) == 1 else weights[owner[rows], span]
            for total, part in zip(totals, self.data.evaluate(parts, block), strict=True):
                total[rows] += (part if share is None else np.where(share > 0, part * share, 0)).sum(axis=1)
        return totals / self.data.size[owner]


@cache
def _hessian_layout(count: int) -> np.ndarray:
    """Where each entry of the Hessian stands among the outputs."""
    upper = np.zeros((count, count), dtype=int)
    upper[np.triu_indices(count)] = 1 + count + np.arange(count * (count + 1) // 2)
    return np.maximum(upper, upper.T)


def _blocks(rows: int, width: int) -> Iterator[tuple[slice, slice]]:
    together = max(_BLOCK // width, 1)
    for row in range(0, rows, together):
        for start in range(0, width, _BLOCK):
            yield slice(row, row + together), slice(start, start + _BLOCK)
