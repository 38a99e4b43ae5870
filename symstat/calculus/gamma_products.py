"""Derivatives of a product of gamma functions in its exponents, which is what powers of logarithms ask for."""

from functools import cache
from math import comb, factorial
from typing import NamedTuple

import sympy as sp

from symstat.calculus.canonical import plain, stepped
from symstat.calculus.derivative import polygamma
from symstat.calculus.rational import ONE

_EPSILON = sp.Dummy("epsilon", positive=True)


class Gamma(NamedTuple):
    """Γ(argument + i·first + j·second)^power, as a function of i and j near zero."""

    argument: sp.Expr
    power: int
    first: int
    second: int = 0


def log_moment(gammas: list[Gamma], logs: tuple[sp.Expr, sp.Expr], orders: tuple[int, int]) -> sp.Expr:
    """The mixed derivative at i = j = 0 of exp(i·logs[0] + j·logs[1]) Π gammas.

    At a pole it is the finite part, so a sum of terms that converges as a whole still comes out right.
    """
    gammas = [g._replace(argument=plain(g.argument)) for g in gammas]
    poles = [g for g in gammas if _is_pole(g.argument)]
    if not poles:
        return _regular(gammas, logs, orders)
    # Only the exponent at the divergent end moves, so that every term's finite part is cut off in the same way.
    ends = {int(g.first == 0) for g in poles if g.power > 0} or {0}
    if len(ends) > 1:
        return sp.nan
    (end,) = ends
    moved = [g._replace(argument=g.argument + _EPSILON * (g.first, g.second)[end]) for g in gammas]
    return _finite_part(sp.exp(_EPSILON * logs[end]) * _regular(moved, logs, orders))


def _is_pole(argument: sp.Expr) -> bool:
    return bool(argument.is_Integer and argument <= 0)


def _regular(gammas: list[Gamma], logs: tuple[sp.Expr, sp.Expr], orders: tuple[int, int]) -> sp.Expr:
    @cache
    def cumulant(i: int, j: int) -> sp.Expr:
        weights = [(g.power * g.first**i * g.second**j, g.argument) for g in gammas]
        terms = [weight * polygamma(i + j - 1, argument) for weight, argument in weights if weight]
        return sp.Add(*terms, logs[j] if i + j == 1 else 0)

    @cache
    def moment(i: int, j: int) -> sp.Expr:
        if i == 0:
            return sp.Add(*(comb(j - 1, q) * cumulant(0, q + 1) * moment(0, j - 1 - q) for q in range(j))) if j else ONE
        pairs = ((p, q) for p in range(i) for q in range(j + 1))
        return sp.Add(*(comb(i - 1, p) * comb(j, q) * cumulant(p + 1, q) * moment(i - 1 - p, j - q) for p, q in pairs))

    return sp.Mul(*(sp.gamma(g.argument) ** g.power for g in gammas), moment(*orders))


def _finite_part(expr: sp.Expr) -> sp.Expr:
    """The constant term of a Laurent series in ε."""
    images = {}
    for function in expr.atoms(sp.gamma, sp.polygamma):
        z = function.args[-1]
        if _is_pole(at := z.xreplace({_EPSILON: sp.S.Zero})):
            between, clear = [z + i for i in range(1 - at)], z + 1 - at
            images[function] = stepped(function.func(*function.args[:-1], clear), between, -1)
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(expr.xreplace(images), power_base=False, power_exp=False, log=False)):
        term = sp.factor_terms(term)
        pole = -int(term.as_powers_dict()[_EPSILON])
        if pole >= 0:
            smooth = term * _EPSILON**pole
            total += smooth.diff(_EPSILON, pole).xreplace({_EPSILON: sp.S.Zero}) / factorial(pole)
    return total
