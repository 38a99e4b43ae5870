"""The mean of a statistic given the sufficient statistic, from the conditional law of the sample."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.integrate import total as integrated
from symstat.calculus.tidy import is_zero
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.notation import applied, chain
from symstat.core.statistics import Indicator, Observation, SampleMean, SampleSum
from symstat.core.step import Step, say, steps_of
from symstat.estimators.additive import Additive, Binomial, Counting, Gamma, NegativeBinomial, Normal, Poisson
from symstat.estimators.extremes import given_extremes, threshold
from symstat.estimators.forms import masked, neat, parts_of, shown
from symstat.estimators.population import population_mean
from symstat.estimators.reduction import new_variable
from symstat.estimators.sum_laws import TermLaw, term_law
from symstat.estimators.sum_reductions import explain_spread, explain_total, spread_of, total_of
from symstat.estimators.terms import coordinates, exponential, holds, terms_of
from symstat.estimators.totals import UNDECIDED
from symstat.likelihood.decomposition import decompose


def one_sum(model: Declaration) -> TermLaw | None:
    """The law of the term, if one sum is sufficient and its law is known."""
    parts = decompose(model)
    each = term_law(model, parts.statistics[0]) if parts.is_exponential_family and len(parts.terms) == 1 else None
    return None if each is None or holds(each.standard, model.params) else each


def explain_conditional(model: Declaration, each: TermLaw) -> Iterator[Step]:
    """The law of the first term given the sum, where it has a name."""
    law, n, t = each.law, model.size, total_of(model, each).symbol
    first = each.standard.subs(model.x, Observation(model.x, 1))
    if isinstance(law, Poisson):
        named = Binomial(t, 1 / n).notation
    elif isinstance(law, Normal):
        named = Normal(t, law.variance * (n - 1) / n).notation
    elif isinstance(law, Gamma):
        first, named = first / t, applied(r"\operatorname{Beta}", "Beta", law.shape, (n - 1) * law.shape)
    elif isinstance(law, Binomial):
        named = applied(r"\operatorname{Hypergeometric}", "Hypergeometric", n * law.trials, t, law.trials)
    elif isinstance(law, NegativeBinomial):
        named = applied(r"\operatorname{BetaBinomial}", "BetaBinomial", t, law.successes, (n - 1) * law.successes)
    else:
        return
    yield say(
        "Divide the joint density of one term and the sum of the others by that of {t}. The parameter cancels, and "
        "given {t},",
        chain(first, "~", named),
        t=t,
        random=True,
    )


def _conditional_mass(law: Additive, z: sp.Expr, t: sp.Expr, n: sp.Expr) -> sp.Expr:
    if isinstance(law, Binomial):
        return sp.binomial(law.trials, z) * sp.binomial(law.trials * (n - 1), t - z) / sp.binomial(law.trials * n, t)
    if isinstance(law, NegativeBinomial):
        r = law.successes
        return sp.binomial(z + r - 1, z) * sp.binomial(t - z + r * (n - 1) - 1, t - z) / sp.binomial(t + r * n - 1, t)
    return Binomial(t, 1 / n).density(z)


def _linear_in_sums(statistic: sp.Expr, model: Declaration) -> sp.Expr | None:
    """g, if the statistic is the sample mean of g(x)."""
    expression, meaning = masked(statistic)
    terms = terms_of(expression, meaning)
    if not all(part == 1 or isinstance(meaning.get(part), SampleSum) for part in terms):
        return None
    g = sp.Add(*(c * (1 if part == 1 else model.size * meaning[part].term) for part, c in terms.items()))
    return None if masked(g)[1] else g


def given_a_sum(model: Declaration, statistic: sp.Expr) -> Total:
    """For the sample mean of g(x): the mean of g under the law of one term given the sum."""
    each, g = one_sum(model), _linear_in_sums(statistic, model)
    line = each and coordinates(model.x, [each.standard], model.variables)
    if each is None or g is None or not line or not isinstance(each.law, Counting | Gamma | Normal):
        return UNDECIDED
    law, n, total = each.law, model.size, total_of(model, each)
    t, z = total.symbol, new_variable(model, "z", "u", **each.law.assumptions)
    g, domain = g.xreplace({model.x: line[0] + line[1] * z}), total.declaration.domain.including(law.range(t))
    domain = domain.including(Range.lattice(n, 2)) if n.is_Symbol else domain
    if isinstance(law, Normal):
        found = integrated(g * Normal(t, law.variance * (n - 1) / n).density(z), Range(z), domain)
    elif isinstance(law, Gamma):
        a, b = law.shape, (n - 1) * law.shape
        weight = z ** (a - 1) * (1 - z) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))
        found = integrated(g.xreplace({z: t * z}) * weight, Range(z, sp.S.Zero, sp.S.One), domain)
    elif isinstance(g, Indicator) and isinstance(g.condition, sp.Eq) and not g.condition.lhs.diff(z).has(z):
        gap = g.condition.lhs - g.condition.rhs
        found = Total("closed", _conditional_mass(law, -gap.xreplace({z: 0}) / gap.diff(z), t, n))
    else:
        found = integrated(g * _conditional_mass(law, z, t, n), Range.lattice(z, 0, t), domain)
    if found.status not in ("closed", "implicit") or holds(sp.Tuple(*found.conditions), [t]):
        return UNDECIDED
    value = neat(found.value, model, [t]).xreplace({t: total.statistic})
    steps = lambda: (*explain_total(model, each), *explain_conditional(model, each))  # noqa: E731
    return Total(found.status, shown(value, n), (*found.conditions, n >= 2), steps)


def given_mean_and_spread(model: Declaration, statistic: sp.Expr) -> Total:
    """A threshold on a normal term: given the mean and spread, the sample is uniform on a sphere."""
    parts, g, n = decompose(model), _linear_in_sums(statistic, model), model.size
    terms = parts.statistics if parts.is_exponential_family and len(parts.terms) == 2 else ()
    each = next((term_law(model, y) for y in terms if y**2 in terms), None)
    if each is None or g is None or not isinstance(each.law, Normal):
        return UNDECIDED
    mean, spread, value = total_of(model, each).statistic, spread_of(model, each).statistic, sp.S.Zero
    for part, coefficient in terms_of(g, model.variables).items():
        cut = threshold(model, part)
        if part != 1 and (cut is None or each.standard.diff(model.x).is_positive is not True):
            return UNDECIDED
        below = sp.S.One
        if cut is not None:
            u = (each.standard.xreplace({model.x: cut[0]}) - mean) * sp.sqrt(n / ((n - 1) * spread))
            below = sp.betainc_regularized((n - 2) / 2, (n - 2) / 2, 0, sp.Max(0, sp.Min(1, (1 + u) / 2)))
        value += coefficient * (below if cut is None or cut[1] else 1 - below)
    first = (each.standard.subs(model.x, Observation(model.x, 1)) - mean) * sp.sqrt(n / ((n - 1) * spread))
    law = chain((1 + first) / 2, "~", applied(r"\operatorname{Beta}", "Beta", (n - 2) / 2, (n - 2) / 2))
    sphere = say("Given both, the sample is uniform on a sphere, and so", law, random=True)
    return Total("closed", value, (n >= 3,), lambda: (*explain_spread(model, each), sphere))


def given_the_ends(model: Declaration, statistic: sp.Expr) -> Total:
    """Where the parameters only move the ends of the support."""
    parts = decompose(model)
    if parts.terms or parts.rest != 0 or len(model.pieces) > 1 or {end.term for end in parts.ends} != {model.x}:
        return UNDECIDED
    base = exponential(parts_of(model, parts.c), model.variables)
    return given_extremes(model, statistic, [end.statistic for end in parts.ends], base)


def by_an_event(model: Declaration, target: sp.Expr) -> Total:
    """If the target is a tail probability at a constant in it, improve the share of the sample in that tail."""
    x = model.x
    if not target.has(sp.erf, sp.erfc) or model.discrete:
        return UNDECIDED
    numbers = {abs(a) for f in target.atoms(sp.erf, sp.erfc) for a in sp.Tuple(*f.args).atoms(sp.Rational)}
    for c in (*(k for k in model.known if target.has(k)), sp.S.Zero, *sorted({*numbers, *(-a for a in numbers)})):
        for event in (Indicator(x <= c), Indicator(x > c)):
            chance = population_mean(model, event)
            if chance.closed and is_zero((chance.value - target).rewrite(sp.erf), model.domain):
                total = given_mean_and_spread(model, SampleSum(event) / model.size)
                start = say(
                    "The estimator {w} is unbiased. Take its mean given the statistic.",
                    w=SampleMean(event),
                    random=True,
                )
                return replace(total, argument=lambda total=total, start=start: (start, *steps_of(total.argument)))
    return UNDECIDED
