"""Why a target has no unbiased estimator: it lacks a property that every expectation has."""

import sympy as sp

from symstat.calculus.signs import sign
from symstat.core.notation import equal
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say
from symstat.estimators.additive import Binomial, Gamma, NegativeBinomial, Normal, Poisson
from symstat.estimators.inversion import Problem
from symstat.estimators.limits import is_rough, limit_at
from symstat.estimators.terms import terms_of

_PIECED = (sp.Abs, sp.sign, sp.Piecewise, sp.Max, sp.Min, sp.floor, sp.ceiling, Indicator)
_ORDER = 30


def obstacle(target: sp.Expr, problem: Problem, meaning: sp.Expr, everywhere: bool) -> Step | None:
    """`meaning` is the law's parameter in the model's own. `everywhere` says that it takes every real value."""
    law, z = problem.law, problem.unknown
    if isinstance(law, Normal):
        # An exponent that is left open may be a whole number.
        if any(power.base.has(z) and not power.exp.is_number for power in target.atoms(sp.Pow)):
            return None
        point = next((c for c in _corners(target, z) if everywhere and is_rough(target, z, c, both_sides=True)), None)
        why = "An expectation under a normal law is smooth in the mean. The target is not, at {point}."
        return None if point is None else say(why, point=equal(meaning, point))
    if target.has(*_PIECED):
        return None
    if isinstance(law, Binomial) and _is_no_polynomial(target, problem):
        return say("A finite sum makes every expectation a polynomial in {z}. The target is not one.", z=meaning)
    if isinstance(law, Binomial) and target.is_polynomial(z) and (sp.degree(target, z) > law.trials) == sp.true:
        why = "Every expectation is a polynomial in {z} of degree {k} at most. The target's degree is higher."
        return say(why, z=meaning, k=law.trials)
    if isinstance(law, Poisson | NegativeBinomial):
        series, variable = (target, meaning) if isinstance(law, Poisson) else (target.xreplace({z: 1 - z}), 1 - meaning)
        why = "Every expectation is a power series in {z}, and so is smooth at 0. The target is not."
        return say(why, z=variable) if is_rough(series, z, sp.S.Zero, both_sides=False) else None
    if isinstance(law, Gamma) and _outgrows(target, problem):
        why = "An expectation, over {power}, is a Laplace transform, and tends to 0 as {z} grows. This one would not."
        return say(why, power=meaning**law.shape, z=meaning)
    return None


def _corners(target: sp.Expr, z: sp.Symbol) -> list[sp.Expr]:
    """The zeros of linear arguments, where a function may fail to be smooth."""
    insides = (f.args[0] for f in sp.ordered(target.atoms(sp.Pow, sp.Abs, sp.log, sp.sign)))
    return [-e.xreplace({z: 0}) / e.diff(z) for e in insides if e.is_polynomial(z) and sp.degree(e, z) == 1]


def _is_no_polynomial(target: sp.Expr, problem: Problem) -> bool:
    z = problem.unknown
    if target.is_rational_function(z):
        return sp.denom(sp.cancel(target)).has(z)
    if any(power.base.has(z) and not power.exp.is_number for power in target.atoms(sp.Pow)):
        return False
    # A polynomial in disguise would have a vanishing difference of high order.
    point = {s: sp.Rational(value) for s, value in next(problem.domain.points()).items() if s != z}
    at = target.xreplace(point)
    values = [at.xreplace({z: sp.Rational(k + 1, _ORDER + 2)}).evalf(120) for k in range(_ORDER + 1)]
    difference = abs(sp.Add(*((-1) ** k * sp.binomial(_ORDER, k) * value for k, value in enumerate(values))))
    return bool(difference.is_finite and difference > 1e-90)


def _outgrows(target: sp.Expr, problem: Problem) -> bool:
    assert isinstance(problem.law, Gamma)
    z, shape = problem.unknown, problem.law.shape
    if shape.is_number:
        limit = limit_at(target / z**shape, z, sp.oo)
        return limit is not None and (limit.is_infinite or bool(sign(limit, problem.domain)))
    if len(terms_of(target, [z])) > 1:
        return False
    growth = limit_at(sp.factor(target.diff(z) / target), z, sp.oo)
    return growth is not None and (growth == sp.oo or sign(growth, problem.domain) == 1)
