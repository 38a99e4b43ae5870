"""An integrand as a sum of terms: coefficient × Π base^exponent × exp(Σ rate × monomial)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import sympy as sp
from sympy.core.relational import Relational

from symstat.calculus.canonical import HYPERBOLIC, cancelled, plain
from symstat.calculus.logs import log_of, positive_factors
from symstat.calculus.rational import ONE, base_and_exponent, power
from symstat.calculus.signs import interior, weak_sign
from symstat.core.domain import Domain, Range
from symstat.core.statistics import SampleStatistic

ZERO = sp.S.Zero
_HIGHEST_POWER = 60  # of a sum that is multiplied out


@lru_cache(maxsize=65536)
def symbols_of(expr: sp.Basic) -> frozenset[sp.Symbol]:
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return frozenset().union(*map(symbols_of, expr.args))
    return frozenset(expr.free_symbols)


def is_natural(expr: sp.Expr) -> bool:
    return bool(expr.is_Integer and expr.p >= 0)


def put(expr: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """The expression at x = value. `xreplace` is far faster than `subs`, but would reach a bound x."""
    if expr.has(sp.Min, sp.Max, Relational):
        # SymPy raises if it must compare a pole, or a number that is not real.
        compared = (put(arg, x, value) for node in expr.atoms(sp.Min, sp.Max, Relational) for arg in node.args)
        if any(arg.has(sp.zoo, sp.nan, sp.I) for arg in compared):
            return sp.nan
    return expr.subs(x, value) if expr.has(SampleStatistic, sp.Integral, sp.Sum) else expr.xreplace({x: value})


@dataclass(frozen=True)
class Span:
    """An open interval or a lattice for x, and what is known of the other symbols."""

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    outer: Domain
    discrete: bool = False

    @cached_property
    def domain(self) -> Domain:
        within = (Range.lattice if self.discrete else Range)(self.x, self.low, self.high)
        return interior(self.outer).including(within)

    @property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        return self.low, self.high

    def holds_x(self, expr: sp.Basic) -> bool:
        return self.x in symbols_of(expr)

    def direction(self, expr: sp.Expr) -> int | None:
        """The expression's sign almost everywhere, if it is proved to have one."""
        found = weak_sign(expr, self.domain)
        return found.direction if found else None


def written(expr: sp.Expr, span: Span) -> sp.Expr:
    """The unevaluated integral or sum, with its constant factor in front and powers of one base joined."""
    exponents: dict[tuple[sp.Expr, bool], sp.Expr] = {}
    for factor in sp.Mul.make_args(expr):
        base, exponent = base_and_exponent(factor)
        key = (base, span.holds_x(factor))
        exponents[key] = exponents.get(key, ZERO) + exponent
    outside, inside = (sp.Mul(*(power(b, e) for (b, held), e in exponents.items() if held == side)) for side in (0, 1))
    return outside * (sp.Sum if span.discrete else sp.Integral)(inside, (span.x, *span.ends))


@dataclass(frozen=True, eq=False)
class Term:
    coefficient: sp.Expr = ONE
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    rates: dict[sp.Expr, sp.Expr] = field(default_factory=dict)

    def __mul__(self, other: "Term") -> "Term":
        coefficient = self.coefficient * other.coefficient
        return Term(coefficient, _added(self.powers, other.powers), _added(self.rates, other.rates))

    def __pow__(self, exponent: sp.Expr) -> "Term":
        """Valid for an integer exponent, or where every factor is positive."""
        if exponent is ONE:
            return self
        powers = {base: plain(e * exponent) for base, e in self.powers.items()}
        return Term(self.coefficient**exponent, powers, {m: c * exponent for m, c in self.rates.items()})

    @cached_property
    def key(self) -> tuple[frozenset, frozenset]:
        return frozenset(self.powers.items()), frozenset(self.rates.items())

    @property
    def shape(self) -> "Term":
        return replace(self, coefficient=ONE)

    def without(self, *bases: sp.Expr) -> "Term":
        return replace(self, powers={b: e for b, e in self.powers.items() if b not in bases})

    @property
    def factors(self) -> list[sp.Expr]:
        exponential = [sp.exp(sp.Add(*(c * m for m, c in self.rates.items())))] if self.rates else []
        return [*(power(base, exponent) for base, exponent in self.powers.items()), *exponential]

    @property
    def expression(self) -> sp.Expr:
        return sp.Mul(self.coefficient, *self.factors)

    @property
    def sums(self) -> list[sp.Expr]:
        """The bases that can be multiplied out."""
        return [b for b, e in self.powers.items() if b.is_Add and is_natural(e) and e <= _HIGHEST_POWER]


def _added(first: dict[sp.Expr, sp.Expr], second: dict[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    if not first or not second:
        return first or second
    merged = first | {key: first[key] + value if key in first else value for key, value in second.items()}
    return {key: value for key, value in merged.items() if value is not ZERO}


def product(terms: Iterable[Term]) -> Term:
    coefficients: list[sp.Expr] = []
    powers: dict[sp.Expr, sp.Expr] = {}
    rates: dict[sp.Expr, sp.Expr] = {}
    for term in terms:
        coefficients.append(term.coefficient)
        powers, rates = _added(powers, term.powers), _added(rates, term.rates)
    return Term(sp.Mul(*coefficients), powers, rates)


@lru_cache(maxsize=8192)
def collect(expr: sp.Expr, span: Span) -> Term:
    """The expression as one term, with each base spelt in the one way that lets equal bases meet."""
    if not span.holds_x(expr):
        return Term(expr)
    if expr.is_Mul:
        return product(collect(factor, span) for factor in expr.args)
    base, exponent = base_and_exponent(expr)
    if span.holds_x(exponent):
        return _exponential(exponent if base is sp.E else exponent * log_of(base, span.domain, True), span)
    return raised(base, plain(exponent), span)


@lru_cache(maxsize=8192)
def raised(base: sp.Expr, exponent: sp.Expr, span: Span) -> Term:
    if not span.holds_x(base):
        return Term(power(base, exponent))
    if base.is_Add and is_natural(exponent) and is_compound(base, span):
        return Term(powers={base: exponent})
    spelt = _spelt(base, span)
    if exponent.is_Integer:
        if spelt is not base or base.is_Mul or base.is_Pow or isinstance(base, sp.exp):
            return product(_whole_power(factor, span) for factor in sp.Mul.make_args(spelt)) ** exponent
        return _whole_power(base, span) ** exponent
    if exponent.is_integer and span.direction(spelt) == -1:
        return Term(sp.S.NegativeOne**exponent) * raised(-spelt, exponent, span)
    factors = []
    for inner, times in positive_factors(spelt, span.domain):
        if inner is sp.E or span.holds_x(times):
            factors.append(collect(sp.Pow(inner, times * exponent), span))
        elif not span.holds_x(inner):
            factors.append(Term(power(inner, times * exponent)))
        elif inner != spelt:
            factors.append(raised(inner, plain(times * exponent), span))
        else:
            factors.append(Term(powers={inner: plain(times * exponent)}))
    return product(factors)


def _whole_power(factor: sp.Expr, span: Span) -> Term:
    base, exponent = base_and_exponent(factor)
    if not span.holds_x(factor) or not exponent.is_Integer:
        return collect(factor, span)
    if base.is_Add:
        turned = span.direction(base) == -1
        return Term(-ONE if turned else ONE, {-base if turned else base: ONE}) ** exponent
    return Term(powers={base: exponent}) if _spelt(base, span) == base else raised(base, exponent, span)


def _spelt(base: sp.Expr, span: Span) -> sp.Expr:
    if base.is_Add or isinstance(base, HYPERBOLIC):
        return cancelled(base, span.domain)
    if isinstance(base, sp.log):
        return log_of(cancelled(base.args[0], span.domain), span.domain)
    if isinstance(base, sp.Abs) and (direction := span.direction(base.args[0])):
        return _spelt(direction * base.args[0], span)
    return base


def is_compound(base: sp.Expr, span: Span) -> bool:
    """Whether a sum is more than a polynomial in x's powers and exponentials, and so is best taken term by term."""
    for term in base.args:
        for inner, _ in map(base_and_exponent, sp.Mul.make_args(term)):
            if inner != span.x and span.holds_x(inner):
                return True
    return False


def _exponential(exponent: sp.Expr, span: Span) -> Term:
    factors = []
    for addend in sp.Add.make_args(exponent):
        for term in expanded(collect(addend, span), span):
            monomial = term.shape.expression
            if monomial is ONE:
                factors.append(Term(sp.exp(term.coefficient)))
            elif isinstance(monomial, sp.log):
                factors.append(raised(monomial.args[0], plain(term.coefficient), span))
            else:
                factors.append(Term(rates={monomial: term.coefficient}))
    return product(factors)


def expanded(term: Term, span: Span) -> list[Term]:
    """The term with its sums multiplied out."""
    parts = expanded_once(term, span)
    return like_terms(t for part in parts for t in expanded(part, span)) if term.sums else parts


def expanded_once(term: Term, span: Span) -> list[Term]:
    """The term with one sum multiplied out. A compound one goes first, since it may cancel a simple one."""
    if not term.sums:
        return [term]
    base = max(term.sums, key=lambda b: (is_compound(b, span), len(b.args)))
    rest = term.without(base)
    return [rest * part for part in _multiplied_out(base, int(term.powers[base]), span)]


@lru_cache(maxsize=1024)
def _multiplied_out(base: sp.Expr, times: int, span: Span) -> list[Term]:
    addends = like_terms(collect(addend, span) for addend in base.args)
    if times == 1:
        return addends
    return like_terms(a * b for a in _multiplied_out(base, times - 1, span) for b in addends)


def like_terms(terms: Iterable[Term]) -> list[Term]:
    groups: dict[tuple, list[Term]] = {}
    for term in terms:
        groups.setdefault(term.key, []).append(term)
    merged = (
        g[0] if len(g) == 1 else replace(g[0], coefficient=sp.Add(*(t.coefficient for t in g))) for g in groups.values()
    )
    return [term for term in merged if term.coefficient is not ZERO]


@lru_cache(maxsize=4096)
def monomials(expr: sp.Expr, span: Span) -> dict[sp.Expr, sp.Expr]:
    """A sum as {function of x: coefficient}, with 1 for its constant."""
    terms = like_terms(t for addend in sp.Add.make_args(expr) for t in expanded(collect(addend, span), span))
    return {term.shape.expression: term.coefficient for term in terms}


@lru_cache(maxsize=4096)
def polynomial(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...] | None:
    """The coefficients of a polynomial in x, from the constant up."""
    if x not in symbols_of(expr):
        return (expr,)
    if expr == x:
        return (ZERO, ONE)
    if expr.is_Pow and is_natural(expr.exp) and expr.exp <= _HIGHEST_POWER:
        parts = [polynomial(expr.base, x)] * int(expr.exp)
    elif expr.is_Add or expr.is_Mul:
        parts = [polynomial(arg, x) for arg in expr.args]
    else:
        return None
    result: tuple[sp.Expr, ...] = (ZERO if expr.is_Add else ONE,)
    for part in parts:
        if part is None:
            return None
        result = _sum_of(result, part) if expr.is_Add else _convolution(result, part)
    return result


def _sum_of(p: tuple[sp.Expr, ...], q: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    return tuple(sp.Add(*p[i : i + 1], *q[i : i + 1]) for i in range(max(len(p), len(q))))


def _convolution(p: tuple[sp.Expr, ...], q: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    return tuple(
        sp.Add(*(a * q[k - i] for i, a in enumerate(p) if 0 <= k - i < len(q))) for k in range(len(p) + len(q) - 1)
    )


def linear(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """The intercept and slope of a + bx."""
    found = polynomial(expr, x)
    return (found[0], found[1]) if found and len(found) == 2 and found[1] != 0 else None
