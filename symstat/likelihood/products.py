"""Likelihoods as products, for display: the exponential of a sum, written as powers."""

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.statistics import SampleProduct, SampleSum
from symstat.likelihood.decomposition import log_likelihood


def exponentiated(logarithm: sp.Expr) -> sp.Expr:
    """exp of a sum, with a·log b as b^a and Σ log g(xᵢ) as Π g(xᵢ)."""
    powers: dict[sp.Expr, sp.Expr] = {}
    exponent = sp.S.Zero
    for term in _terms(logarithm):
        factors = sp.Mul.make_args(term)
        logs = [f for f in factors if isinstance(f.term if isinstance(f, SampleSum) else f, sp.log | sp.loggamma)]
        if len(logs) != 1:
            exponent += term
            continue
        base = SampleProduct(_antilog(logs[0].term)) if isinstance(logs[0], SampleSum) else _antilog(logs[0])
        powers[base] = powers.get(base, sp.S.Zero) + term / logs[0]
    return sp.Mul(*(base**power for base, power in powers.items()), sp.exp(exponent))


def _antilog(log: sp.Expr) -> sp.Expr:
    return sp.gamma(log.args[0]) if isinstance(log, sp.loggamma) else log.args[0]


def _terms(e: sp.Expr) -> list[sp.Expr]:
    """The terms, with sums of logarithms multiplied out."""
    if e.is_Add:
        return [term for arg in e.args for term in _terms(arg)]
    for factor in sp.Mul.make_args(e):
        if factor.is_Add and factor.has(sp.log, sp.loggamma):
            return [term * (e / factor) for term in _terms(factor)]
    return [e]


def joint_density(model: Declaration) -> sp.Expr:
    """Π f(xᵢ), where the data lie in the support."""
    return exponentiated(log_likelihood(model))
