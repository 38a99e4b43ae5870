"""Functions of the sample, as SymPy objects.

Each binds the `Observed` symbols of its argument: in `SampleSum((x - SampleMean(x))**2)` no x is free.
Test for a free x with `free_symbols`, and substitute with `subs`: `has` and `xreplace` see bound ones too.
"""

from typing import Any

import sympy as sp

from symstat.core.symbols import Observed


def observed_in(expr: sp.Basic) -> set[Observed]:
    """The variables and covariates that are free in the expression."""
    return {s for s in expr.free_symbols if isinstance(s, Observed)}


class SampleStatistic(sp.Expr):
    """One number computed from the values of `term` over the sample."""

    is_commutative = True
    is_number = False

    def __new__(cls, term: sp.Expr, *rest: sp.Expr) -> "SampleStatistic":
        return sp.Expr.__new__(cls, sp.S(term), *map(sp.S, rest))

    @property
    def term(self) -> sp.Expr:
        return self.args[0]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {s for arg in self.args for s in arg.free_symbols if not isinstance(s, Observed)}

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr | None:
        return self if observed_in(old) else None

    def _eval_is_real(self) -> bool:
        return True

    def _eval_is_positive(self) -> bool | None:
        return self.term.is_positive or None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.term.is_nonnegative or None

    def _eval_is_integer(self) -> bool | None:
        return self.term.is_integer or None

    def is_constant(self, *_: Any, **__: Any) -> bool:
        return False


class _Additive(SampleStatistic):
    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        inner = self.term.diff(symbol) if symbol in self.free_symbols else sp.S.Zero
        return self.func(inner) if inner != 0 else inner


class SampleSum(_Additive):
    """Σ term(xᵢ)."""


class SampleMean(_Additive):
    """(1/n) Σ term(xᵢ)."""

    def _eval_is_integer(self) -> None:
        return None


class SampleProduct(SampleStatistic):
    """Π term(xᵢ)."""


class SampleMin(SampleStatistic):
    """The least term(xᵢ)."""


class SampleMax(SampleStatistic):
    """The greatest term(xᵢ)."""


class SampleMedian(SampleStatistic):
    """The middle term(xᵢ); for even n, the mean of the middle two."""

    def _eval_is_integer(self) -> None:
        return None


class OrderStatistics(SampleStatistic):
    """All the term(xᵢ), sorted: the one statistic here that is a vector. The term may be a Tuple, for whole rows."""


class Observation(SampleStatistic):
    """`Observation(x, 1)` is the first observation, not the smallest."""

    @property
    def index(self) -> sp.Expr:
        return self.args[1]


def statistics_in(e: sp.Basic) -> list[SampleStatistic]:
    """The outermost statistics of an expression, in the order in which they appear."""
    if isinstance(e, SampleStatistic):
        return [e]
    return list(dict.fromkeys(s for arg in e.args for s in statistics_in(arg)))


class Indicator(sp.Expr):
    """1 where the condition holds, and 0 elsewhere."""

    is_commutative = True
    is_integer = True
    is_nonnegative = True
    is_number = False

    def __new__(cls, condition: sp.Basic) -> sp.Expr:
        condition = sp.S(condition)
        if condition in (sp.true, sp.false):
            return sp.Integer(bool(condition))
        return sp.Expr.__new__(cls, condition)

    @property
    def condition(self) -> sp.Basic:
        return self.args[0]

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        """Zero away from the jump. A theorem that cares about the jump looks for it."""
        return sp.S.Zero


def as_sums(expr: sp.Basic, size: sp.Expr) -> sp.Basic:
    return expr.replace(SampleMean, lambda term: SampleSum(term) / size)


def as_means(expr: sp.Basic, size: sp.Expr) -> sp.Basic:
    return expr.replace(SampleSum, lambda term: size * SampleMean(term))
