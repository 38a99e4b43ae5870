"""The asymptotic variance of a statistic, by the delta method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import applied, chain, covariance_of, equal, expected, variance_of
from symstat.core.statistics import SampleMax, SampleMean, SampleMin
from symstat.core.step import Step, say, steps_of
from symstat.estimators.additive import Normal
from symstat.estimators.checks import follows
from symstat.estimators.conditions import merged, narrowed
from symstat.estimators.consistency import consistent
from symstat.estimators.convergence import Influence, Limit, in_means, influence_of, limit_of
from symstat.estimators.forms import masked, neat
from symstat.estimators.limits import in_large_samples
from symstat.estimators.population import population_mean
from symstat.estimators.terms import holds, terms_of
from symstat.estimators.totals import UNDECIDED, combined
from symstat.estimators.wording import FAILED_CHECK, estimator_name, introduce
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided

TITLE = "Asymptotic variance"


def label_of(model: Declaration) -> sp.Expr:
    return applied(r"\operatorname{AVar}", "AVar", estimator_name(model))


def limit_law(model: Declaration, target: sp.Expr, variance: sp.Expr, drift: sp.Expr = sp.S.Zero) -> sp.Basic:
    error = sp.sqrt(model.size) * (estimator_name(model) - target)
    return chain(error, "->p", drift) if variance == 0 else chain(error, "->d", Normal(drift, variance).notation)


def covariances(model: Declaration, functions: Sequence[sp.Expr], halves: tuple[sp.Expr, ...] = ()) -> Total:
    """The covariance matrix of functions of one observation, from the covariances of their terms."""
    each = [terms_of(function, model.variables) for function in functions]
    terms = list(dict.fromkeys(g for found in each for g in found if g != 1))
    pairs = [(g, h) for i, g in enumerate(terms) for h in terms[i:]]
    needed = dict.fromkeys([*terms, *(g * h for g, h in pairs)])
    means = {g: Total("closed", sp.S.Half) if g in halves else population_mean(model, g) for g in needed}
    if any(mean.status in ("nonexistent", "undecided") for mean in means.values()):
        return UNDECIDED
    table = {(g, h): neat(means[g * h].value - means[g].value * means[h].value, model) for g, h in pairs}
    middle = sp.Matrix(len(terms), len(terms), lambda i, j: table[terms[min(i, j)], terms[max(i, j)]])
    weights = sp.Matrix(len(each), len(terms), lambda i, j: each[i].get(terms[j], 0))
    shown = [equal(variance_of(g) if g == h else covariance_of(g, h), c) for (g, h), c in table.items()]
    value = sp.ImmutableMatrix(weights * middle * weights.T).applyfunc(lambda entry: neat(entry, model))
    return combined(value, list(means.values()), [say("For one observation,", *shown)] if shown else [])


def _variance(model: Declaration, influence: Influence) -> Total:
    """Where a term has no variance, the function as a whole decides: infinite parts may cancel."""
    total = covariances(model, [influence.function], influence.halves)
    if total.status != "undecided":
        return replace(total, value=total.value[0])
    first, second = (population_mean(model, influence.function**k) for k in (1, 2))
    if second.status in ("nonexistent", "undecided") or first.status == "undecided":
        return second if second.status == "nonexistent" else UNDECIDED
    return combined(second.value - first.value**2, [first, second], ())


def _first_order(model: Declaration, influence: Influence) -> sp.Expr:
    """Each slope, times a sample mean's distance from its limit."""
    terms = terms_of(influence.function, model.variables)
    return sp.Add(*(sp.Mul(c, SampleMean(g) - expected(g), evaluate=c == 1) for g, c in terms.items() if g != 1))


def _drift(model: Declaration, statistic: sp.Expr, limit: Limit, target: sp.Expr) -> sp.Expr | None:
    """What the part that depends on n adds on the scale of 1/√n, if that settles at a constant."""
    (expression, meaning), n = masked(in_means(model, statistic)), model.size
    if not expression.has(n) and not target.has(n):
        return sp.S.Zero
    gap = neat(expression.xreplace({s: limit.parts.get(part, s) for s, part in meaning.items()}) - target, model)
    # A rational function of n that tends to zero does so at least as fast as 1/n.
    drift = in_large_samples(gap if gap.is_rational_function(n) else sp.sqrt(n) * gap, n, model.domain)
    if drift is None or holds(drift, meaning) or drift.has(sp.oo, -sp.oo, sp.zoo):
        return None
    return neat(drift, narrowed(model, limit.conditions))


@theorem(TITLE)
def asymptotic_variance(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    settles, w, label = consistent(model, statistic, target), estimator_name(model), label_of(model)
    scaled = sp.sqrt(model.size) * (w - target)
    if settles.value is False:
        closing = say("Then {error} has no limiting law.", error=scaled, result=True)
        steps = (*settles.steps, closing)
        return Derivation(TITLE, "nonexistent", sp.nan, steps, of_population(model), settles.conditions, label=label)
    limit = limit_of(model, statistic) if settles.value else None
    influence = influence_of(model, statistic) if limit else None
    drift = _drift(model, statistic, limit, target) if limit and influence else None
    if limit is None or influence is None or drift is None:
        why = "It was not shown to be a smooth function of means, medians and extremes that tends to the target."
        return undecided(TITLE, introduce(model, statistic), say(why))
    total = _variance(model, influence)
    conditions = merged(model, (*limit.conditions, *influence.conditions, *total.conditions))
    if total.status == "undecided" or conditions is None:
        return undecided(TITLE, say("The variance of {g} could not be found.", g=influence.function, random=True))
    linear = SampleMean(influence.function)
    if total.status != "nonexistent" and total.value != 0 and not follows(model, statistic, linear, conditions):
        return undecided(TITLE, FAILED_CHECK)

    def argument() -> Iterator[Step]:
        yield introduce(model, statistic)
        yield from limit.explain()
        if any(isinstance(part, SampleMin | SampleMax) for part in limit.parts):
            yield say(
                "An extreme reaches its end faster than {rate}, so it adds nothing.", rate=1 / sp.sqrt(model.size)
            )
        if drift != 0:
            yield say("The terms in {n} add a bias of order {bias}.", n=model.size, bias=drift / sp.sqrt(model.size))
        if influence.halves:
            yield say("The median is off by the share of the sample below it, less one half, over the density there.")
        if influence.function != 0:
            yield say(
                "Expand {w} to first order about the limit:",
                chain(w - target - drift / sp.sqrt(model.size), "approx", _first_order(model, influence)),
                w=w,
                random=True,
            )
        yield from steps_of(total.argument)
        if total.status == "nonexistent":
            yield say("So {error} has no limit with a finite variance.", error=scaled, result=True)
            return
        reason = "No term of first order is left, so" if total.value == 0 else "By the central limit theorem,"
        yield say(reason, limit_law(model, target, total.value, drift), result=True)

    return Derivation(TITLE, total.status, total.value, argument, of_population(model), conditions, label=label)
