"""Rewrites after which equal powers, logarithms and gamma functions are spelt alike, and so can cancel."""

from fractions import Fraction
from functools import lru_cache

import sympy as sp
from sympy.core.mul import _keep_coeff

from symstat.calculus.logs import log_of, positive_factors
from symstat.calculus.rational import ONE, addends, factors_of, power, rational
from symstat.calculus.signs import interior, is_positive, weak_sign
from symstat.core.domain import Domain
from symstat.core.statistics import Indicator, SampleStatistic

_LONGEST_RECURRENCE = 12
GAMMA_RATIOS = (sp.factorial, sp.binomial, sp.beta, sp.RisingFactorial)
HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh, sp.sech, sp.csch, sp.coth)
_OPAQUE = (SampleStatistic, Indicator, sp.Integral, sp.Sum, sp.Piecewise, sp.hyper, sp.Product, sp.Derivative)


def canonical(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """An equal expression, left unevaluated: it is for `RationalForm`, not for reading."""
    return _with_recurrences(_rewrite(expr, domain))


@lru_cache(maxsize=4096)
def cancelled(expr: sp.Expr, domain: Domain, completely: bool = False) -> sp.Expr:
    """The expression in lowest terms, as an ordinary product."""
    number, factors = factors_of(canonical(expr, domain), completely)
    return _keep_coeff(number, sp.Mul(*(power(*pair) for pair in factors)))


def _times(*factors: sp.Expr) -> sp.Expr:
    return sp.Mul._from_args(factors, True)


def _raise(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return base if exponent is ONE else sp.Pow(base, exponent, evaluate=False)


@lru_cache(maxsize=4096)
def plain(expr: sp.Expr) -> sp.Expr:
    """An argument or exponent, cancelled and multiplied out."""
    if expr.is_Atom:
        return expr
    if any(p.base.is_Add and p.exp.is_negative for p in expr.atoms(sp.Pow)):
        number, factors = factors_of(expr, completely=True)
        expr = sp.Mul(number, *(power(*pair) for pair in factors))
    return sp.Add(*(monomial * rational(number) for monomial, number in addends(expr)))


@lru_cache(maxsize=16384)
def _rewrite(expr: sp.Expr, domain: Domain) -> sp.Expr:
    if expr.is_Atom or isinstance(expr, _OPAQUE):
        return expr
    if expr.is_Add or expr.is_Mul:
        args = tuple(_rewrite(arg, domain) for arg in expr.args)
        return expr if args == expr.args else expr._from_args(args, True)
    if expr.is_Pow and expr.exp.is_Integer:
        return _raise(_rewrite(expr.base, domain), expr.exp)
    if expr.is_Pow:
        factors = positive_factors(expr.base, domain) if expr.base != 0 else [(expr.base, ONE)]
        return _times(*(_power(base, times * expr.exp, domain) for base, times in factors))
    if isinstance(expr, sp.exp):
        return _power(sp.E, expr.args[0], domain)
    if isinstance(expr, sp.log):
        return log_of(expr.args[0], domain, sums=True)
    if isinstance(expr, sp.Abs | sp.sign) and (found := weak_sign(expr.args[0], domain)):
        if isinstance(expr, sp.Abs):
            return _rewrite(found.direction * expr.args[0], domain)
        return sp.Integer(found.direction) if found.strict else expr
    # Where a binomial coefficient is simply zero, its gamma functions have poles.
    if isinstance(expr, GAMMA_RATIOS) and (
        not isinstance(expr, sp.binomial) or expr.args[1].is_Integer or is_positive(expr, interior(domain))
    ):
        return _rewrite(as_gammas(expr), domain)
    if isinstance(expr, HYPERBOLIC):
        return _rewrite(expr.rewrite(expr.func, sp.exp), domain)
    if isinstance(expr, sp.erfc):
        return 1 - sp.erf(plain(expr.args[0]))
    if isinstance(expr, sp.Ei) and is_positive(-expr.args[0], interior(domain)):
        return -sp.expint(1, plain(-expr.args[0]), evaluate=False)
    if isinstance(expr, sp.besseli) and expr.args[0].is_Integer and expr.args[0] >= 2:
        order, z = expr.args
        return _rewrite(sp.besseli(order - 2, z) - 2 * (order - 1) / z * sp.besseli(order - 1, z), domain)
    if isinstance(expr, sp.expint) and expr.args[0].is_Integer and expr.args[0] >= 2:
        order, z = expr.args
        return _rewrite((sp.exp(-z) - z * sp.expint(order - 1, z)) / (order - 1), domain)
    if isinstance(expr, sp.Function) and all(isinstance(arg, sp.Expr) for arg in expr.args):
        args = tuple(map(plain, expr.args))
        return expr if args == expr.args else expr.func(*args)
    return expr


def _power(base: sp.Expr, exponent: sp.Expr, domain: Domain) -> sp.Expr:
    if exponent.is_Integer:
        return _raise(_rewrite(base, domain), exponent)
    if exponent.has(sp.log) or any(not (p.exp.is_Integer or p.base.is_Atom) for p in exponent.atoms(sp.Pow)):
        exponent = cancelled(exponent, domain)
    if base is not sp.E and not exponent.has(sp.log):
        return _raise(base, plain(exponent))
    # In an exponent a logarithm is a power in disguise.
    kept, factors = [], []
    for monomial, number in addends(plain(exponent if base is sp.E else exponent * log_of(base, domain))):
        logs = [f for f in sp.Mul.make_args(monomial) if isinstance(f, sp.log)]
        if len(logs) == 1 and not (monomial / logs[0]).has(sp.log):
            factors.append(_rewrite(sp.Pow(logs[0].args[0], rational(number) * monomial / logs[0]), domain))
        else:
            kept.append(rational(number) * monomial)
    return _times(*factors, sp.exp(sp.Add(*kept), evaluate=False)) if kept else _times(*factors)


def as_gammas(expr: sp.Expr) -> sp.Expr:
    """One of `GAMMA_RATIOS`, written out."""
    a, b = expr.args[0], expr.args[-1]
    if isinstance(expr, sp.factorial):
        return sp.gamma(a + 1)
    if isinstance(expr, sp.binomial):
        if b.is_Integer and 0 <= b <= _LONGEST_RECURRENCE:
            return sp.Mul(*(a - i for i in range(b))) / sp.factorial(b)
        return sp.gamma(a + 1) / (sp.gamma(b + 1) * sp.gamma(a - b + 1))
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) if isinstance(expr, sp.beta) else sp.gamma(a + b) / sp.gamma(a)


def stepped(function: sp.Expr, between: list[sp.Expr], direction: int = 1) -> sp.Expr:
    """Γ or a polygamma function, moved up or down by its recurrence over these arguments."""
    if isinstance(function, sp.gamma):
        return function * sp.Mul(*between) ** direction
    m = function.args[0]
    return function + direction * (-1) ** m * sp.factorial(m) * sp.Add(*(z ** -(m + 1) for z in between))


def _with_recurrences(expr: sp.Expr) -> sp.Expr:
    """Γ(a + 2) in terms of Γ(a) where both appear, and the same for ψ and its derivatives."""
    classes: dict[tuple, dict[Fraction, sp.Expr]] = {}
    for function in _free_gammas(expr):
        shift, rest = function.args[-1].as_coeff_Add(rational=True)
        offset = Fraction(shift.p, shift.q)
        classes.setdefault((function.func, function.args[:-1], rest, offset % 1), {})[offset] = function
    images = {}
    for members in classes.values():
        least = members[min(members)]
        for offset, function in members.items():
            if 0 < offset - min(members) <= _LONGEST_RECURRENCE:
                between = [least.args[-1] + i for i in range(int(offset - min(members)))]
                images[function] = stepped(least, between)
    return _replaced(expr, images) if images else expr


@lru_cache(maxsize=8192)
def _free_gammas(expr: sp.Expr) -> frozenset[sp.Expr]:
    if isinstance(expr, sp.gamma) or (isinstance(expr, sp.polygamma) and expr.args[0].is_Integer):
        return frozenset([expr])
    inner = expr.args if expr.is_Add or expr.is_Mul else expr.args[:1] if expr.is_Pow and expr.exp.is_Integer else ()
    return frozenset().union(*map(_free_gammas, inner))


def _replaced(expr: sp.Expr, images: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    if expr in images or not _free_gammas(expr) & images.keys():
        return images.get(expr, expr)
    if expr.is_Pow:
        return _raise(_replaced(expr.base, images), expr.exp)
    return expr._from_args(tuple(_replaced(arg, images) for arg in expr.args), True)
