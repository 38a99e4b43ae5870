"""Rewrites that keep a formula's value and lose fewer digits in floats."""

from functools import lru_cache

import sympy as sp

from symstat.numerics.functions import expm1, log1mexp, log1p, log_erfc, lower_ratio, upper_ratio


@lru_cache(maxsize=256)
def stabilised(e: sp.Basic) -> sp.Basic:
    """With expm1, log1p, erfc, log-gamma and regularised gamma functions where their patterns occur."""
    if e.is_Atom or isinstance(e, sp.Integral | sp.Sum | sp.hyper | sp.Derivative | sp.Subs) or e.is_Relational:
        return e
    args = tuple(map(stabilised, e.args))
    e = e if args == e.args else e.func(*args)
    if e.is_Add:
        return _difference(e)
    if e.is_Mul:
        return _regularised(_joined_tail(e))
    return _logarithm(e) if isinstance(e, sp.log) else e


def _difference(e: sp.Add) -> sp.Expr:
    constant, terms = e.as_coeff_add()
    for term in terms if constant else ():
        weight, f = term.as_coeff_Mul()
        if isinstance(f, sp.erf) and abs(weight) == abs(constant):
            stable = constant * sp.erfc(-weight / constant * f.args[0], evaluate=False)
        elif weight != -constant:
            continue
        elif isinstance(f, sp.exp):
            stable = weight * expm1(f.exp)
        elif f.is_Pow and not f.exp.is_Number and (f.base.is_positive or not f.exp.is_integer):
            stable = weight * expm1(f.exp * stabilised(sp.log(f.base)))
        elif isinstance(f, lower_ratio | upper_ratio):
            stable = constant * (upper_ratio if isinstance(f, lower_ratio) else lower_ratio)(*f.args)
        else:
            continue
        return sp.Add(stable, *(other for other in terms if other is not term))
    return e


def _joined_tail(e: sp.Mul) -> sp.Expr:
    """e^a erfc(b) as one exponential, since the first may overflow where the second underflows."""
    growth = next((f for f in e.args if isinstance(f, sp.exp) and f.exp.is_positive), None)
    tail = next((f for f in e.args if isinstance(f, sp.erfc)), None)
    if growth is None or tail is None:
        return e
    return sp.Mul(*(f for f in e.args if f not in (growth, tail)), sp.exp(growth.exp + log_erfc(*tail.args)))


def _regularised(e: sp.Expr) -> sp.Expr:
    for f in sp.Mul.make_args(e):
        if isinstance(f, sp.lowergamma | sp.uppergamma):
            ratio = lower_ratio if isinstance(f, sp.lowergamma) else upper_ratio
            for whole in (sp.gamma(f.args[0]), sp.factorial(f.args[0] - 1)):
                if 1 / whole in e.args:
                    return e / f * whole * ratio(*f.args)
    return e


def _logarithm(e: sp.log) -> sp.Expr:
    u = e.args[0]
    if isinstance(-u, expm1):
        return log1mexp((-u).args[0])
    if u.is_Add and u.args[0] == 1:
        return log1p(u - 1)
    if isinstance(u, sp.gamma | sp.factorial):
        return sp.loggamma(u.args[0] + int(isinstance(u, sp.factorial)), evaluate=False)
    if isinstance(u, sp.beta):
        return sp.loggamma(u.args[0]) + sp.loggamma(u.args[1]) - sp.loggamma(sum(u.args))
    if isinstance(u, sp.binomial) and u.args[1].is_nonnegative and not u.args[0].could_extract_minus_sign():
        n, k = u.args
        return sp.loggamma(n + 1) - sp.loggamma(k + 1) - sp.loggamma(n - k + 1)
    return e
