"""One value of a formula in mpmath, at whatever precision it needs, and its limit where it is 0/0."""

import math
import operator
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.numerics.data import Sample, distinct_rows
from symstat.numerics.evaluate import Walk, of_whole_sample
from symstat.numerics.functions import FUNCTIONS, RELATIONS, as_function, expm1, log1mexp

_BITS = (128, 256, 512, 1400)
_STEP = 2.0**-35
_FEW = 1500  # terms of a sum or a sample that are worth computing one by one
_local = threading.local()


def context() -> Any:
    """This thread's own mpmath, whose precision nobody else sees."""
    if not hasattr(_local, "mp"):
        _local.mp = mpmath.MPContext()
    return _local.mp


def precise_value(e: sp.Expr, values: Mapping[sp.Symbol, float], sample: Sample | None = None) -> float:
    """The value to a float's precision; at a removable singularity, the limit; else nan."""
    problem = _Problem(values, sample)
    value = _settled(e, problem, values, _BITS)
    if not math.isnan(value) or not values:
        return value
    near, other_side, nearer = (
        _settled(e, problem, _moved(values, by), _BITS[2:]) for by in (2**-60, -(2**-60), 2**-90)
    )
    if math.isnan(near):  # the limit is from the other side alone
        near, nearer = other_side, _settled(e, problem, _moved(values, -(2**-90)), _BITS[2:])
    other_side = near if math.isnan(other_side) else other_side
    if abs(nearer) < 1e-6 * abs(near) and abs(other_side) <= 2 * abs(near):
        return 0.0
    return nearer if math.isclose(near, nearer) and math.isclose(near, other_side) else math.nan


def unrounded(formulas: Sequence[sp.Expr], values: Mapping[sp.Symbol, Any]) -> list[Any]:
    """mpmath numbers in and out, at 256 bits; nan where a formula is complex or has a pole."""
    mp = context()
    mp.prec = _BITS[1]
    walk = _Precise(mp, _Problem({s: float(v) for s, v in values.items()}, None), values)
    return [_real(mp, walk.or_nan(e)) for e in formulas]


def by_differences(e: sp.Expr, values: Mapping[sp.Symbol, Any]) -> Any:
    """A derivative that has no formula, such as a Bessel function's in its order. There are bits to spare."""
    if isinstance(e, sp.Subs):
        return by_differences(e.expr, {**values, **dict(zip(e.variables, unrounded(e.point, values), strict=True))})
    if not isinstance(e, sp.Derivative):
        return unrounded([e], values)[0]
    symbol, *others = e.variables
    inner = sp.Derivative(e.expr, *others) if others else e.expr
    (middle,) = unrounded([symbol], values)
    above, below = (by_differences(inner, {**values, symbol: middle + side * _STEP}) for side in (1, -1))
    return (above - below) / (2 * _STEP)


def _moved(values: Mapping[sp.Symbol, float], by: float) -> dict[sp.Symbol, Any]:
    """Each value moves by its own multiple, so that a = b is left too."""
    mp = context()
    mp.prec = _BITS[-1]
    shifts = {s: mp.sqrt(2 + 3 * i) * by for i, s in enumerate(sorted(values, key=str))}
    return {s: math.copysign(1 / by, v) if math.isinf(v) else v + (abs(v) or 1) * shifts[s] for s, v in values.items()}


def _settled(e: sp.Expr, problem: "_Problem", values: Mapping[sp.Symbol, Any], precisions: tuple[int, ...]) -> float:
    mp, earlier = context(), math.nan
    for bits in precisions:
        mp.prec = bits
        walk = _Precise(mp, problem, values)
        value = float(_real(mp, walk.or_nan(e)))
        trusted = walk.cancelled < bits - 70 or bits == precisions[-1]
        if trusted and (math.isnan(value) or math.isclose(value, earlier, rel_tol=1e-14)):
            return value
        earlier = value
    return earlier


def _real(mp: Any, value: Any) -> Any:
    return mp.re(value) if abs(mp.im(value)) <= 1e-25 * abs(value) else mp.nan


@dataclass
class _Problem:
    """What does not change with the precision."""

    values: Mapping[sp.Symbol, float]
    sample: Sample | None
    sums: dict[sp.Expr, tuple[int, int]] = field(default_factory=dict)

    @cached_property
    def floats(self) -> Walk:
        return Walk(self.values, self.sample)

    @cached_property
    def distinct(self) -> list[tuple[dict[sp.Symbol, float], float]] | None:
        """Each distinct observation with its count, or None if there are too many."""
        assert self.sample is not None
        columns, weights = self.sample.columns, self.sample.weights
        if any(len(np.unique(column[: 4 * _FEW])) > _FEW for column in columns.values()):
            return None
        places, counts = distinct_rows(columns.values(), weights)
        if len(places) > _FEW:
            return None
        counted = zip(places, counts.tolist(), strict=True)
        return [({s: float(column[i]) for s, column in columns.items()}, count) for i, count in counted if count]

    def exact_sum(self, term: sp.Expr) -> tuple[int, int]:
        """The term's sum as m·2^k. Its factors are rounded but their powers are not, so Σu² - (Σu)²/n stays right."""
        assert self.sample is not None
        if term not in self.sums:
            along, factors = self.floats.observations, [] if self.sample.weights is None else [self.sample.weights]
            for factor in sp.Mul.make_args(term):
                base, power = factor.as_base_exp()
                factors += [along(base)] * int(power) if power.is_Integer and 0 < power < 9 else [along(factor)]
            if not all(np.isfinite(factor).all() for factor in factors):
                raise OverflowError
            fractions, exponents = zip(*(np.frexp(f + np.zeros(self.sample.shape)) for f in factors), strict=True)
            whole = reduce(operator.mul, ((f * 2.0**53).astype(np.int64).astype(object) for f in fractions))
            exponent = np.sum(exponents, axis=0) - 53 * len(factors)
            self.sums[term] = (whole << (exponent - exponent.min()).astype(object)).sum(), int(exponent.min())
        return self.sums[term]


class _Precise:
    def __init__(
        self, mp: Any, problem: _Problem, values: Mapping[sp.Symbol, Any], whole: "_Precise | None" = None
    ) -> None:
        self.mp, self.problem, self.whole = mp, problem, whole
        self.memo: dict[sp.Basic, Any] = {s: mp.convert(v) for s, v in values.items()}
        self.cancelled = 0.0  # the most bits that one subtraction lost

    def __call__(self, e: sp.Basic) -> Any:
        if e not in self.memo:
            self.memo[e] = self.whole(e) if self.whole and of_whole_sample(e) else self._compute(e)
        return self.memo[e]

    def or_nan(self, e: sp.Basic) -> Any:
        try:
            return self(e)
        except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):  # a pole, or 0/0
            return self.mp.nan

    def _float(self, e: sp.Basic) -> float:
        return float(_real(self.mp, self(e)))

    def _compute(self, e: sp.Basic) -> Any:
        mp = self.mp
        if e.is_Add:
            return self._add(list(map(self, e.args)))
        if e.is_Mul:
            return self._multiply(e.args)
        if e.is_Pow:
            return mp.power(self(e.base), self._capped(self(e.exp)))
        if e.is_Rational:
            return mp.mpf(e.p) / e.q
        if e.is_Atom and isinstance(e, sp.Expr):
            return mp.j if e is sp.I else mp.nan if e is sp.zoo else mp.make_mpf(e._as_mpf_val(mp.prec))
        if isinstance(e, sp.exp | expm1 | log1mexp | sp.sinh | sp.cosh):
            return FUNCTIONS[type(e)].precisely(mp, self._capped(self(e.args[0])))
        if isinstance(e, sp.log):
            self._add([self(e.args[0]), -mp.one])  # near 1, a logarithm is a subtraction
        if isinstance(e, sp.floor | sp.ceiling) and mp.isfinite(u := self(e.args[0])):
            # 0.3/0.1 is meant to be 3, though neither is a float.
            return FUNCTIONS[type(e)].precisely(mp, mp.nint(u) if mp.almosteq(u, mp.nint(u), 2**-51, 0) else u)
        if type(e) in FUNCTIONS:
            arguments = list(map(self, e.args))
            # Some of mpmath's series never end at a nan.
            undefined = any(not isinstance(u, list) and mp.isnan(u) for u in arguments)
            return mp.nan if undefined else FUNCTIONS[type(e)].precisely(mp, *arguments)
        if isinstance(e, sp.Tuple):
            return list(map(self, e))
        if isinstance(e, sp.Min | sp.Max):
            return (min if isinstance(e, sp.Min) else max)(map(self, e.args), key=mp.re)
        if isinstance(e, sp.Piecewise):
            return next((self(branch) for branch, condition in e.args if self._holds(condition)), mp.nan)
        if isinstance(e, st.Indicator):
            return mp.mpf(self._holds(e.condition))
        if isinstance(e, st.SampleSum | st.SampleMean | st.SampleProduct):
            return self._over_sample(e)
        if isinstance(e, sp.Sum) and (indices := self._indices(e)) is not None:
            inner = sp.Sum(e.function, *e.limits[:-1]) if len(e.limits) > 1 else e.function
            return self._add(list(self._each(inner, [{e.limits[-1][0]: k} for k in indices])))
        if (function := as_function(e)) is not None:
            return self(function)
        if self.whole and e.free_symbols & self.memo.keys():
            return mp.mpf(float(Walk({s: self._float(s) for s in e.free_symbols})(e)))
        if isinstance(e, sp.Integral | sp.Sum):
            total = self.problem.floats.total(e)
            return float(total.sum) * mp.exp(float(total.scale))
        return mp.mpf(float(self.problem.floats(e)))

    def _add(self, terms: list[Any]) -> Any:
        total, top = self.mp.fsum(terms), self.whole or self
        if any(terms) and self.mp.isfinite(total):
            top.cancelled = max(top.cancelled, float(max(map(self.mp.mag, terms)) - self.mp.mag(total)))
        return total

    def _multiply(self, factors: tuple[sp.Expr, ...]) -> Any:
        """An indicator switches off anything, and 0 log 0 is 0."""
        if any(isinstance(f, st.Indicator) and not self(f) for f in factors):
            return self.mp.zero
        infinite = [f for f in factors if self.mp.isinf(self(f))]
        only_logs = infinite and all(isinstance(f, sp.log | sp.Add) and f.has(sp.log) for f in infinite)
        if only_logs and any(self(f) == 0 and f.has(st.SampleStatistic) and not f.has(sp.log) for f in factors):
            return self.mp.zero
        return self.mp.fprod(map(self, factors))

    def _capped(self, exponent: Any) -> Any:
        """mpmath would try to write out the exponent of exp(exp(10^9))."""
        return self.mp.sign(exponent) * self.mp.ldexp(1, 2000) if 2000 < self.mp.mag(exponent) < math.inf else exponent

    def _holds(self, condition: sp.Basic) -> bool:
        if condition.is_Relational:
            return RELATIONS[type(condition)](*map(self._float, condition.args))
        if isinstance(condition, sp.Not):
            return not self._holds(condition.args[0])
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self._holds, condition.args))
        return bool(self.problem.floats(condition))

    def _indices(self, e: sp.Sum) -> range | None:
        low, high = map(self._float, e.limits[-1][1:])
        return range(round(low), math.floor(high) + 1) if abs(high - low) < _FEW and low % 1 == 0 else None

    def _each(self, term: sp.Expr, points: list[dict[sp.Symbol, Any]]) -> Iterator[Any]:
        bound = {s: v for s, v in self.memo.items() if s.is_Symbol} if self.whole else {}
        return (_Precise(self.mp, self.problem, bound | point, self.whole or self)(term) for point in points)

    def _over_sample(self, e: st.SampleStatistic) -> Any:
        distinct, mp = self.problem.distinct, self.mp
        assert self.problem.sample is not None
        if distinct is not None:
            counted = zip(self._each(e.term, [point for point, _ in distinct]), distinct, strict=True)
            if isinstance(e, st.SampleProduct):
                return mp.fprod(term**count for term, (_, count) in counted)
            total = self._add([term * count for term, (_, count) in counted])
        elif isinstance(e, st.SampleProduct):
            sign, size = self.problem.floats.signed_log(e)
            return float(sign) * mp.exp(float(size))
        else:
            total = mp.ldexp(*self.problem.exact_sum(e.term))
        return total / float(self.problem.sample.size) if isinstance(e, st.SampleMean) else total
