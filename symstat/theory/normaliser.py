"""Moments of an exponential family's statistics, by differentiating its normalising constant."""

import sympy as sp

from symstat.calculus.canonical import cancelled
from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import inverse
from symstat.calculus.terms import symbols_of
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.step import say
from symstat.likelihood.decomposition import decompose


def from_the_normaliser(model: Declaration, g: sp.Expr) -> Total | None:
    """E[g], where g is a polynomial in the statistics of a full-rank family."""
    parts = decompose(model)
    if model.covariates or parts.ends or not parts.full_rank or len(parts.terms) != len(model.params):
        return None
    letters = [sp.Dummy() for _ in parts.terms]
    for letter, statistic in zip(letters, parts.statistics, strict=True):
        number, first = sp.Add.make_args(statistic)[0].as_coeff_Mul()
        g = g.subs(first, (letter - statistic) / number + first)
    g = cancelled(g, model.domain)
    if symbols_of(g) & set(model.variables) or not g.is_polynomial(*letters):
        return None
    to_natural = inverse(sp.Matrix([[derivative(w, p) for w in parts.weights] for p in model.params]), model.domain)
    if to_natural is None:
        return None

    def slope(expr: sp.Expr, k: int) -> sp.Expr:
        return sp.Add(*(to_natural[k, j] * derivative(expr, p) for j, p in enumerate(model.params)))

    value = sp.S.Zero
    for powers, coefficient in sp.Poly(g, *letters).terms():
        moment = sp.S.One
        for k in (k for k, times in enumerate(powers) for _ in range(times)):
            # E[T h] = ∂E[h]/∂η + E[T] E[h], and E[T] = −∂b/∂η.
            moment = tidy(slope(moment, k) - slope(parts.b, k) * moment, model.domain)
        value += coefficient * moment
    sentence = (
        "The density is a full-rank exponential family in {statistics}. Its mass is always 1, and differentiating that "
        "in the natural parameters gives the moments with no integration."
    )
    return Total("closed", tidy(value, model.domain), (), (say(sentence, statistics=tuple(parts.statistics)),))
