"""Means of functions of one observation, under a declared density or under any law with named moments."""

import sympy as sp

from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, remembered
from symstat.theory.expectation import expectation


@remembered
def population_mean(model: Declaration, function: sp.Expr) -> Total:
    """A declaration without pieces stands for any law: its parameters are the mean and the central moments."""
    if model.pieces:
        return expectation(model, function)
    mean, *central = model.params
    about_mean = function.xreplace({model.x: model.x + mean}).as_poly(model.x)
    if about_mean is None or about_mean.degree() > len(model.params):
        return Total("undecided", sp.nan)
    moments = [sp.S.One, sp.S.Zero, *central]
    return Total("closed", sp.Add(*(c * moments[k] for (k,), c in about_mean.terms())))
