"""Numbers and a sample put into a formula: exactly where that reads well, and never at the cost of accuracy."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.total import is_open
from symstat.core import budget
from symstat.core import statistics as st
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

_SMALL = 40  # beyond this, SymPy's exact gamma(k) or 2^k is too long to read, and can take hours
_WRITTEN_OUT = {st.SampleSum: sp.Add, st.SampleProduct: sp.Mul, st.SampleMin: sp.Min, st.SampleMax: sp.Max}
_LONGEST = 50  # observations in a statistic that is written out because it still holds a symbol


def as_number(value: Any) -> sp.Expr:
    """A whole number, a fraction or a SymPy number stays exact."""
    if isinstance(value, sp.Expr):
        return value
    if isinstance(value, Fraction):
        return sp.Rational(value.numerator, value.denominator)
    value = float(value)
    return sp.Integer(int(value)) if value.is_integer() and abs(value) < 1e15 else sp.Float(value)


def same_number(value: float, exact: sp.Basic) -> bool:
    return math.isclose(value, float(evaluate(exact)), rel_tol=1e-10)


@dataclass(frozen=True)
class Substitution:
    numbers: dict[sp.Symbol, sp.Expr]
    sample: Sample | None

    def settles(self, e: sp.Basic) -> bool:
        """Whether nothing in it is left unknown."""
        return e.free_symbols <= self.numbers.keys() and (self.sample is not None or not e.has(st.SampleStatistic))

    def __call__(self, e: sp.Basic) -> Any:
        if e.is_Atom or not self.settles(e) or not isinstance(e, sp.Expr):
            return self.symbolically(e)
        value = accurate(e, {s: float(v) for s, v in self.numbers.items()}, self.sample)
        if value.ndim:
            return sp.Tuple(*map(as_number, value))
        if isinstance(e, st.SampleStatistic):
            return self._statistic(e, float(value))
        if math.isfinite(value) and not is_open(e):
            exact = self._replaced(e, self._replacements(e))
            short = all(max(abs(r.p), r.q) < 10**7 for r in exact.atoms(sp.Rational))
            if short and not exact.has(sp.Float) and same_number(value, exact):
                return exact
        return as_number(value) if abs(value) < 1e7 else sp.Float(float(value))

    def symbolically(self, e: sp.Basic) -> sp.Basic:
        replacements = self._replacements(e)
        result = self._replaced(e, replacements)
        if result is not sp.nan or not replacements:
            return result
        limit = budget.attempt(lambda: _limit(e, replacements), 0.5)  # 0/0, as at t = 0 in an MGF
        return result if limit is None else limit

    def _replacements(self, e: sp.Basic) -> dict[sp.Basic, sp.Basic]:
        replacements: dict[sp.Basic, sp.Basic] = {s: v for s, v in self.numbers.items() if s in e.free_symbols}
        for s in e.atoms(st.SampleStatistic) if self.sample is not None else ():
            replacements[s] = self(s) if self.settles(s) else self._written_out(s)
        grows = [f for f in e.atoms(sp.Function) if not isinstance(f, sp.log | sp.exp | sp.Piecewise | sp.floor)]
        grows += [power.exp for power in e.atoms(sp.Pow)]
        for s, v in replacements.items():
            if v.is_Rational and max(abs(v.p), v.q) > _SMALL and any(part.has(s) for part in grows):
                replacements[s] = sp.Float(v)
        return replacements

    @staticmethod
    def _replaced(e: sp.Basic, replacements: dict[sp.Basic, sp.Basic]) -> sp.Basic:
        try:
            if not e.has(sp.Integral, sp.Sum, sp.Product, sp.Derivative, sp.Limit):
                return e.xreplace(replacements)
            symbols = {s: v for s, v in replacements.items() if s.is_Symbol}  # `subs` leaves bound ones alone
            return e.xreplace({s: v for s, v in replacements.items() if s not in symbols}).subs(symbols)
        except TypeError:  # SymPy refuses to compare something infinite or complex
            return sp.nan

    def _statistic(self, e: st.SampleStatistic, value: float) -> sp.Expr:
        """The mean of whole numbers is a fraction."""
        assert self.sample is not None
        size = float(self.sample.size)
        if isinstance(e, st.SampleMean) and size.is_integer() and size <= _SMALL and abs(value) < 1e6:
            total = self(st.SampleSum(e.term))
            return total / int(size) if total.is_Integer else sp.Float(value)
        return as_number(value)

    def _written_out(self, e: st.SampleStatistic) -> sp.Basic:
        assert self.sample is not None
        sample, kind = self.sample, st.SampleSum if isinstance(e, st.SampleMean) else type(e)
        if kind not in _WRITTEN_OUT or sample.weights is not None or sample.size > _LONGEST:
            return e.xreplace(self.numbers)
        term, columns = self.symbolically(e.term), np.broadcast_arrays(*sample.columns.values())
        rows = (dict(zip(sample.columns, map(as_number, row), strict=True)) for row in zip(*columns, strict=True))
        whole = _WRITTEN_OUT[kind](*(Substitution(row, None).symbolically(term) for row in rows))
        return whole / int(sample.size) if isinstance(e, st.SampleMean) else whole


def _limit(e: sp.Basic, replacements: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    e = e.xreplace({s: v for s, v in replacements.items() if not s.is_Symbol})
    try:
        for s, v in replacements.items():
            e = sp.limit(e, s, v, "+-") if s.is_Symbol else e
    except (ValueError, NotImplementedError):  # the two sides differ, or SymPy cannot tell
        return sp.nan
    return e
