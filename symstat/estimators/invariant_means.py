"""Means that follow from a symmetry of the law: scaling for gamma terms, and shifting for normal ones."""

from collections.abc import Callable

import sympy as sp

from symstat.calculus.terms import linear
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import chain, equal, expected
from symstat.core.statistics import SampleMean, SampleProduct, SampleStatistic, SampleSum, statistics_in
from symstat.core.step import say
from symstat.estimators.additive import Gamma, Normal
from symstat.estimators.forms import masked, neat
from symstat.estimators.reduced_means import over
from symstat.estimators.reduction import Reduction, with_law
from symstat.estimators.sum_laws import term_law
from symstat.estimators.terms import apart, terms_of
from symstat.estimators.totals import UNDECIDED, combined


def _degree(model: Declaration, e: sp.Expr) -> sp.Expr | None:
    """d, if multiplying every observation by c multiplies the expression by cᵈ."""
    if e == model.x or not e.has(model.x):
        return sp.Integer(int(e == model.x))
    if isinstance(e, sp.exp):
        expression, meaning = masked(e.exp)
        line = linear(expression, *meaning) if list(meaning.values()) == [SampleSum(sp.log(model.x))] else None
        return line and line[1] * model.size
    degrees = [_degree(model, arg) for arg in (e.args[:1] if isinstance(e, SampleStatistic) else e.args)]
    if None in degrees:
        return None
    if isinstance(e, SampleProduct):
        return degrees[0] * model.size
    if e.is_Mul:
        return sp.Add(*degrees)
    if e.is_Pow:
        return None if e.exp.has(model.x) else degrees[0] * e.exp
    return degrees[0] if len(set(degrees)) == 1 and isinstance(e, sp.Add | sp.Abs | SampleStatistic) else None


def by_homogeneity(model: Declaration, statistic: sp.Expr, mean_of: Callable[[Declaration, sp.Expr], Total]) -> Total:
    """A gamma sum T is independent of the sample's shape, so E[A Tᵃ] = E[A] E[Tᵃ⁺ᵈ]/E[Tᵈ] for A of degree d."""
    expression, meaning = masked(statistic)
    terms = terms_of(expression, meaning)
    for symbol, total in meaning.items() if len(terms) == 1 and len(meaning) > 1 else ():
        ((part, coefficient),) = terms.items()
        rest, (power, *others) = apart(sp.Mul.make_args(part), [symbol])
        shape, (base, exponent) = sp.Mul(*rest).xreplace(meaning), power.as_base_exp()
        degrees = _degree(model, shape), _degree(model, total)
        if others or base != symbol or not isinstance(total, SampleSum) or degrees[0] is None or not degrees[1]:
            continue
        each = None if statistics_in(total.term) else term_law(model, total.term)
        if each is None or not isinstance(each.law, Gamma) or each.shift != 0:
            continue
        d = tidy(degrees[0] / degrees[1])
        functions = (shape, total ** (exponent + d), total**d)
        means = [mean_of(model, function) for function in functions]
        if all(mean.closed for mean in means):
            step = say(
                "{t} is a sum of gamma terms, and so is independent of {ratio}, which no change of scale alters. Hence",
                equal(
                    expected(shape * total**exponent), expected(shape) * expected(functions[1]) / expected(functions[2])
                ),
                *(equal(expected(f), mean.value) for f, mean in zip(functions, means, strict=True) if f != 1),
                t=total,
                ratio=shape / total**d,
                random=True,
            )
            return combined(neat(coefficient * means[0].value * means[1].value / means[2].value, model), means, [step])
    return UNDECIDED


def by_deviations(model: Declaration, statistic: sp.Expr) -> Total:
    """A sum of functions of x − x̄, each of which is normal if x is."""
    expression, meaning = masked(statistic)
    line = linear(expression, *meaning) if len(meaning) == 1 else None
    x, n, total = model.x, model.size, next(iter(meaning.values()))
    if line is None or not isinstance(total, SampleSum) or statistics_in(total.term) != [SampleSum(x)]:
        return UNDECIDED
    each = term_law(model, x)
    if each is None or not isinstance(each.law, Normal):
        return UNDECIDED
    named = Normal(sp.S.Zero, each.law.variance * (n - 1) / n)
    law = with_law(model, named, "d", "z", least=2)
    function = total.term.xreplace({SampleSum(x): n * (x - law.x)}).replace(lambda e: e.is_Add, sp.expand_mul)
    if function.has(x):
        return UNDECIDED
    deviation = chain(law.x, "=", x - SampleMean(x), "~", named.notation)
    why = say("Each deviation is a linear function of normal variables, so", deviation, random=True)
    return over(model, Reduction(line[0] + line[1] * n * function, (law,), [why], least=2))
