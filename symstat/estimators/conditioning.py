"""The mean of a statistic given the sufficient statistic, from the conditional law of the sample."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.calculus.integrate import total as integrated
from symstat.calculus.terms import linear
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
from symstat.estimators.reduction import beta_density, new_variable
from symstat.estimators.sum_laws import TermLaw, term_law
from symstat.estimators.sum_reductions import explain_spread, explain_total, spread_of, total_of
from symstat.estimators.terms import coordinates, exponential, holds, terms_of
from symstat.estimators.totals import UNDECIDED
from symstat.estimators.truncation import truncation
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


def _in_the_term(model: Declaration, statistic: sp.Expr) -> tuple[TermLaw, sp.Symbol, sp.Expr] | None:
    """The statistic as the sample mean of g(Z), where Z is linear in x and the sum of the Z is sufficient."""
    each, g = one_sum(model), _linear_in_sums(statistic, model)
    line = each and coordinates(model.x, [each.standard], model.variables)
    if each is None or g is None or not line:
        return None
    z = new_variable(model, "z", "u", **each.law.assumptions)
    return each, z, g.xreplace({model.x: line[0] + line[1] * z})


def _given_the_sum(model: Declaration, each: TermLaw, found: Total) -> Total:
    total = total_of(model, each)
    if found.status not in ("closed", "implicit") or holds(sp.Tuple(*found.conditions), [total.symbol]):
        return UNDECIDED
    value = neat(found.value, model, [total.symbol]).xreplace({total.symbol: total.statistic})

    def argument() -> Iterator[Step]:
        yield from explain_total(model, each)
        yield from explain_conditional(model, each)

    return Total(found.status, shown(value, model.size), (*found.conditions, model.size >= 2), argument)


def at_a_value(model: Declaration, statistic: sp.Expr) -> Total:
    """For the share of the counts that take one value: the conditional probability of that value."""
    found = _in_the_term(model, statistic) if model.discrete else None
    if found is None:
        return UNDECIDED
    each, z, g = found
    line = isinstance(g, Indicator) and isinstance(g.condition, sp.Eq) and linear(g.condition.lhs - g.condition.rhs, z)
    if not line or not isinstance(each.law, Counting) or not (value := -line[0] / line[1]).is_integer:
        return UNDECIDED
    mass = _conditional_mass(each.law, value, total_of(model, each).symbol, model.size)
    return _given_the_sum(model, each, Total("closed", mass))


def given_a_sum(model: Declaration, statistic: sp.Expr) -> Total:
    """For the sample mean of g(x): the mean of g under the law of one term given the sum."""
    found = _in_the_term(model, statistic)
    if found is None:
        return UNDECIDED
    (each, z, g), n = found, model.size
    law, t = each.law, total_of(model, each).symbol
    domain = assuming(model.domain, n >= 2).including(Range.assumed(t))
    if isinstance(law, Normal):
        mean = integrated(g * Normal(t, law.variance * (n - 1) / n).density(z), Range(z), domain)
    elif isinstance(law, Gamma):
        share = beta_density(z, law.shape, (n - 1) * law.shape)
        mean = integrated(g.xreplace({z: t * z}) * share, Range(z, sp.S.Zero, sp.S.One), domain)
    elif isinstance(law, Counting):
        # A closed form for the sum could hide a pole at the least or greatest total, where simulation seldom goes.
        mean = Total("implicit", sp.Sum(g * _conditional_mass(law, z, t, n), (z, 0, t)))
    else:
        return UNDECIDED
    return _given_the_sum(model, each, mean)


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
    parts, cut = decompose(model), truncation(model)
    if cut and not cut.empty:
        return UNDECIDED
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
                return replace(total, argument=(start, *steps_of(total.argument)))
    return UNDECIDED
