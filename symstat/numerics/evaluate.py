"""SymPy expressions on NumPy arrays, by walking the tree. No code is generated or run."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.statistics import Indicator, OrderStatistics, SampleStatistic
from symstat.core.symbols import Observed
from symstat.numerics.functions import FUNCTIONS, RELATIONS, as_function, log1mexp, log1p
from symstat.numerics.logspace import INCOMPLETE_GAMMAS, UNDERFLOW, Signed, signed_log

if TYPE_CHECKING:
    from symstat.numerics.data import Sample
    from symstat.numerics.nodes import Scaled

Values = Mapping[sp.Symbol, Any]
NAN = np.float64("nan")


def evaluate(e: Any, values: Values | None = None, sample: "Sample | None" = None) -> Any:
    """The expression's value as a float or an array; nan where it is not a real number.

    A condition gives booleans. A matrix, list or tuple gives an array whose last axes are its own.
    """
    walk = Walk(values or {}, sample)
    with np.errstate(all="ignore"):
        return gathered(walk, e)


def gathered(compute: Callable[[sp.Basic], Any], e: Any) -> Any:
    """Apply `compute` to an expression, or to each entry of a matrix or sequence, stacking them on the last axes."""
    if isinstance(e, sp.MatrixBase):
        flat = gathered(compute, list(e))
        return flat.reshape(flat.shape[:-1] + e.shape)
    if not isinstance(e, list | tuple | sp.Tuple):
        return compute(e if isinstance(e, sp.Basic) else sp.S(e))[()]
    if not e:
        return np.zeros(0)
    parts = [gathered(compute, part) for part in e]
    if not any(isinstance(part, sp.Basic) and part.has(OrderStatistics) for part in e):
        return np.stack(np.broadcast_arrays(*parts), axis=-1 - _own_axes(e[0]))
    parts = [p if part.has(OrderStatistics) else p[..., None] for part, p in zip(e, parts, strict=True)]
    shape = np.broadcast_shapes(*(p.shape[:-1] for p in parts))
    return np.concatenate([np.broadcast_to(p, shape + p.shape[-1:]) for p in parts], axis=-1)


def _own_axes(e: Any) -> int:
    if isinstance(e, sp.MatrixBase):
        return 2
    return 1 + _own_axes(e[0]) if isinstance(e, list | tuple | sp.Tuple) else 0


class Walk:
    """The values of expressions at one set of values. A shared subexpression is computed once."""

    def __init__(self, values: Values, sample: "Sample | None" = None, whole: "Self | None" = None) -> None:
        self.values, self.sample, self.whole = values, sample, whole
        self.memo: dict[sp.Basic, Any] = {}
        self.logs: dict[sp.Basic, Signed] = {}
        self.totals: dict[sp.Basic, Scaled] = {}

    def __call__(self, e: sp.Basic) -> Any:
        value = self.memo.get(e)
        if value is None:
            value = self.memo[e] = self.compute(e)
        return value

    def signed_log(self, e: sp.Basic) -> Signed:
        """The sign and the logarithm of the size, which stay finite where the value itself overflows."""
        if e not in self.logs:
            self.logs[e] = signed_log(self, e)
        return self.logs[e]

    def total(self, e: sp.Basic) -> "Scaled":
        """An integral or a sum."""
        from symstat.numerics.quadrature import total_of  # it walks the integrand, so it imports this module

        if e not in self.totals:
            with np.errstate(all="ignore"):
                self.totals[e] = total_of(self, e)
        return self.totals[e]

    @cached_property
    def observations(self) -> Self:
        """The walk for the term of a statistic, whose arrays have one more axis, along the sample."""
        if self.sample is None:
            raise SymstatError("this formula holds a statistic, so it needs a sample")
        return type(self)({}, self.sample, self)

    def compute(self, e: sp.Basic) -> Any:
        if self.whole is not None and of_whole_sample(e):
            return along_sample(self.whole(e))
        if e.is_Symbol:
            return self.symbol(e)
        if e.is_Mul:
            return self.product(e)
        if e.is_Add:
            return self.sum(e)
        if e.is_Pow:
            return self.power(e)
        if e.is_Atom:
            return constant(e)
        kind = type(e)
        if kind is sp.log:
            return self.log(e)
        if kind in _RULES:
            return _RULES[kind](self, e)
        if kind in FUNCTIONS:
            return FUNCTIONS[kind](*map(self, e.args))
        if isinstance(e, SampleStatistic):
            if isinstance(e.term, sp.Tuple):
                columns = [self.observations(term) for term in e.term]
                assert self.sample is not None
                return self.sample.sorted_rows(columns)
            terms = self.observations(e.term)
            assert self.sample is not None
            return self.sample.statistic(kind, terms, *map(self, e.args[1:]))
        if hasattr(kind, "_imp_"):  # SymPy's convention for a function that brings its own NumPy version
            return np.asarray(e._imp_(*map(self, e.args)), dtype=float)[()]
        if isinstance(e, sp.Tuple):
            return tuple(map(self, e))
        function = as_function(e)
        return self.unlisted(e) if function is None else self(function)

    def symbol(self, e: sp.Symbol) -> Any:
        if e in self.values:
            value = self.values[e]
            return np.float64(value) if isinstance(value, float | int) else np.asarray(value, dtype=float)
        if self.sample is not None and e in self.sample.columns:
            return self.sample.columns[e]
        raise SymstatError(f"no value was given for {e.name}")

    def sum(self, e: sp.Add) -> Any:
        return reduce(operator.add, map(self, e.args))

    def product(self, e: sp.Mul) -> Any:
        value = reduce(operator.mul, map(self, e.args))
        for factor in e.args:
            if type(factor) is Indicator:  # it switches off even an infinite or undefined factor
                value = np.where(self(factor) == 0, 0.0, value)
        return value

    def power(self, e: sp.Pow) -> Any:
        base = self(e.base)
        if e.exp is sp.S.NegativeOne:
            return 1 / base
        if e.exp is sp.S.Half:
            return np.sqrt(base)
        if e.exp.is_Integer and 2 <= abs(e.exp.p) <= 4:  # far quicker than pow
            power = reduce(operator.mul, [base] * abs(e.exp.p))
            return power if e.exp.p > 0 else 1 / power
        return np.power(base, self(e.exp))

    def log(self, e: sp.log) -> Any:
        value = np.log(self(e.args[0]))
        if not (
            value.min(initial=0) > -700 and value.max(initial=0) < 700
        ):  # the argument may have overflowed or underflowed
            sign, size = self.signed_log(e.args[0])
            value = np.where(sign < 0, np.nan, size)
        return value / np.log(self(e.args[1])) if len(e.args) > 1 else value

    def unlisted(self, e: sp.Basic) -> Any:
        """A rare function, such as Meijer's G: SymPy's own numerics, a point at a time."""
        symbols = list(e.free_symbols)

        def at(*point: float) -> float:
            if not all(map(math.isfinite, point)):
                return math.nan
            if isinstance(e, sp.Derivative | sp.Subs):
                from symstat.numerics.precise import by_differences  # it falls back on this module

                return float(by_differences(e, dict(zip(symbols, point, strict=True))))
            exact = {s: sp.Integer(v) if v % 1 == 0 else sp.Float(v) for s, v in zip(symbols, point, strict=True)}
            return constant(e.subs(exact).evalf())

        return np.vectorize(at, otypes=[float])(*map(self, symbols)) if symbols else np.float64(at())


def of_whole_sample(e: sp.Basic) -> bool:
    """Whether this part of a statistic's term is the same for every observation."""
    return isinstance(e, SampleStatistic) or (e.is_Symbol and not isinstance(e, Observed))


def along_sample(value: Any) -> Any:
    return value[..., None] if np.ndim(value) else value


def constant(e: sp.Basic) -> Any:
    if e.is_Rational and max(abs(e.p), e.q) < 1e300:
        return np.float64(e.p / e.q)
    if e is sp.true or e is sp.false:
        return np.bool_(e is sp.true)
    return np.float64(float(e)) if e.is_Number or e.is_NumberSymbol else NAN


def _log_beside_one(walk: Walk, e: log1p | log1mexp) -> Any:
    """Far from zero each is the logarithm of its argument's size, which need not be a float."""
    value = FUNCTIONS[type(e)](walk(e.args[0]))
    extreme = value > 700 if type(e) is log1p else value < -700
    return np.where(extreme, walk.signed_log(e.args[0])[1], value) if extreme.any() else value


def _incomplete_gamma(walk: Walk, e: sp.Basic) -> Any:
    a, u = map(walk, e.args)
    value, tiny = FUNCTIONS[type(e)](a, u), u < UNDERFLOW
    return np.where(tiny, np.exp(walk.signed_log(e)[1]), value) if tiny.any() and (a > 0).all() else value


def _piecewise(walk: Walk, e: sp.Piecewise) -> Any:
    value: Any = NAN
    for branch, condition in reversed(e.args):
        holds = walk(condition)
        if holds.any():
            value = walk(branch) if holds.ndim == 0 else np.where(holds, walk(branch), value)
        elif holds.ndim:
            value = np.where(holds, NAN, value)
    return value


def _product(walk: Walk, e: sp.Product) -> Any:
    return np.exp(walk(sp.Sum(sp.log(e.function), *e.limits)))


def _across(combine: Callable[[Any, Any], Any]) -> Callable[[Walk, sp.Basic], Any]:
    return lambda walk, e: reduce(combine, map(walk, e.args))


_RULES: dict[type, Callable[[Walk, Any], Any]] = {
    **{kind: _across(compare) for kind, compare in RELATIONS.items()},
    sp.And: _across(np.logical_and),
    sp.Or: _across(np.logical_or),
    sp.Min: _across(np.minimum),
    sp.Max: _across(np.maximum),
    sp.Not: lambda walk, e: np.logical_not(walk(e.args[0])),
    sp.ITE: lambda walk, e: np.where(*map(walk, e.args)),
    sp.UnevaluatedExpr: lambda walk, e: walk(e.args[0]),
    Indicator: lambda walk, e: walk(e.condition).astype(float),
    **dict.fromkeys((log1p, log1mexp), _log_beside_one),
    **dict.fromkeys(INCOMPLETE_GAMMAS, _incomplete_gamma),
    sp.Piecewise: _piecewise,
    **dict.fromkeys((sp.Integral, sp.Sum), lambda walk, e: walk.total(e).value),
    sp.Product: _product,
}
