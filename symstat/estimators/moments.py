"""The exact expectation, bias, variance, mean squared error and standard error of an estimator."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, remembered
from symstat.core.notation import Math, applied, equal, expected, variance_of
from symstat.core.statistics import SampleSum
from symstat.core.step import Step, say, steps_of
from symstat.estimators.checks import averages_to
from symstat.estimators.conditions import defined_for, merged
from symstat.estimators.designs import holds_a_response, over_the_design
from symstat.estimators.forms import in_sums, masked, neat
from symstat.estimators.means import attempts, mean_of
from symstat.estimators.population import population_mean
from symstat.estimators.terms import holds, terms_of
from symstat.estimators.totals import UNDECIDED, best_of, combined
from symstat.estimators.wording import FAILED_CHECK, concluded, estimator_name, introduce
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_size
from symstat.results.theorem import theorem, undecided

_NO_ROUTE = say(
    "The statistic is not a polynomial in sample sums, and no exact law was found for the statistics in it. "
    "Its limit and asymptotic variance may still be found."
)


def _checked(model: Declaration, statistic: sp.Expr, total: Total, averaged: sp.Expr) -> Total:
    """The total with its conditions in order, if simulation agrees that it is the mean of `averaged`."""
    if total.status in ("undecided", "nonexistent"):
        return replace(total, value=sp.nan, conditions=tuple(c for c in total.conditions if sp.S(c).has(sp.Mod)))
    conditions = merged(model, (*total.conditions, *defined_for(model, statistic, total.value)))
    if conditions is None:
        closing = say("That needs {c}, which does not hold here.", c=tuple(c for c in total.conditions if c != sp.true))
        return replace(UNDECIDED, argument=lambda: (*steps_of(total.argument), closing))
    if not averages_to(model, averaged, total.value, conditions):
        return replace(UNDECIDED, argument=[FAILED_CHECK])
    return replace(total, conditions=conditions)


@remembered
def checked_mean(model: Declaration, statistic: sp.Expr) -> Total:
    return best_of(_checked(model, statistic, total, statistic) for total in attempts(model, statistic))


@remembered
def checked_variance(model: Declaration, statistic: sp.Expr) -> Total:
    mean = checked_mean(model, statistic)
    if mean.status in ("nonexistent", "undecided"):
        return mean
    total = _of_a_sum(model, statistic) or _from_the_square(model, statistic, mean)
    return _checked(model, statistic, total, (statistic - mean.value) ** 2)


def _of_a_sum(model: Declaration, statistic: sp.Expr) -> Total | None:
    expression, meaning = masked(in_sums(model, statistic))
    terms = terms_of(expression, [s for s, part in meaning.items() if holds_a_response(model, part)])
    terms.pop(sp.S.One, None)
    if len(terms) != 1:
        return None
    ((symbol, factor),) = terms.items()
    if not isinstance(meaning.get(symbol), SampleSum) or masked(meaning[symbol].term)[1]:
        return None
    g, w, factor = meaning[symbol].term, estimator_name(model), factor.xreplace(meaning)
    first, second = population_mean(model, g), population_mean(model, g**2)
    if second.status in ("nonexistent", "undecided"):
        return second
    if model.covariates and (not second.closed or holds(sp.Tuple(*second.conditions), model.covariates)):
        return UNDECIDED
    each = neat(second.value - first.value**2, model)

    def argument() -> Iterator[Step]:
        yield say("For one observation,", equal(variance_of(g), expected(g**2) - expected(g) ** 2, each))
        whole = factor**2 * SampleSum(each) if model.covariates else sp.factor(model.size * factor**2) * variance_of(g)
        yield say("The variances of independent terms add:", equal(variance_of(w), whole))

    return combined(neat(factor**2 * over_the_design(model, each), model), [first, second], argument)


def _from_the_square(model: Declaration, statistic: sp.Expr, mean: Total) -> Total:
    second, w = mean_of(model, statistic**2), estimator_name(model)
    if second.status in ("nonexistent", "undecided"):
        return second

    def argument() -> Iterator[Step]:
        first = steps_of(mean.argument)
        yield from concluded(first, expected(w), mean.value)
        yield from concluded((s for s in steps_of(second.argument) if s not in first), expected(w**2), second.value)

    return combined(neat(second.value - mean.value**2, model), [mean, second], argument)


def _derivation(
    title: str, model: Declaration, statistic: sp.Expr, total: Total, label: Math, ending: Callable[[], Iterator[Step]]
) -> Derivation:
    def argument() -> Iterator[Step]:
        yield introduce(model, statistic)
        yield from steps_of(total.argument) or [_NO_ROUTE] * (total.status == "undecided")
        if total.status == "nonexistent":
            yield say("So {what} does not exist.", what=label, result=True)
        elif total.status != "undecided":
            yield from ending()

    if total.status == "undecided":
        return undecided(title, *argument())
    return Derivation(title, total.status, total.value, argument, of_size(model), total.conditions, label=label)


@theorem("Expectation")
def expectation_of(model: Declaration, statistic: sp.Expr) -> Derivation:
    total, label = checked_mean(model, statistic), expected(estimator_name(model))

    def ending() -> Iterator[Step]:
        yield say("So", equal(label, total.value), result=True)

    return _derivation("Expectation", model, statistic, total, label, ending)


def _bias_label(model: Declaration) -> sp.Expr:
    return applied(r"\operatorname{Bias}", "Bias", estimator_name(model))


@theorem("Bias")
def bias(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    mean, w, label = checked_mean(model, statistic), estimator_name(model), _bias_label(model)
    value = neat(mean.value - target, model)

    def ending() -> Iterator[Step]:
        verdict = ", and {w} is unbiased:" if value == 0 else ". Take off the target:"
        yield say(
            "So {mean}" + verdict,
            equal(label, expected(w) - target, value),
            mean=equal(expected(w), mean.value),
            w=w,
            result=True,
        )

    return _derivation("Bias", model, statistic, replace(mean, value=value), label, ending)


@theorem("Variance")
def variance(model: Declaration, statistic: sp.Expr) -> Derivation:
    total, label = checked_variance(model, statistic), variance_of(estimator_name(model))

    def ending() -> Iterator[Step]:
        squared = _of_a_sum(model, statistic) is None
        yield say("Take off the square of the mean:" if squared else "So", equal(label, total.value), result=True)

    return _derivation("Variance", model, statistic, total, label, ending)


@theorem("Standard error")
def standard_error(model: Declaration, statistic: sp.Expr) -> Derivation:
    spread, w = checked_variance(model, statistic), estimator_name(model)
    total, label = replace(spread, value=sp.sqrt(spread.value)), applied(r"\operatorname{se}", "se", w)

    def ending() -> Iterator[Step]:
        yield say(
            "So {variance}, and the standard error is its root:",
            equal(label, total.value),
            variance=equal(variance_of(w), spread.value),
            result=True,
        )

    return _derivation("Standard error", model, statistic, total, label, ending)


def _mse_label(model: Declaration) -> sp.Expr:
    return applied(r"\operatorname{MSE}", "MSE", estimator_name(model))


@theorem("Mean squared error")
def mse(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    spread, w, label = checked_variance(model, statistic), estimator_name(model), _mse_label(model)
    error = neat(checked_mean(model, statistic).value - target, model)
    total = replace(spread, value=neat(spread.value + error**2, model))

    def ending() -> Iterator[Step]:
        yield say("So", equal(variance_of(w), spread.value), equal(_bias_label(model), error))
        yield say(
            "The mean squared error is the variance plus the squared bias:", equal(label, total.value), result=True
        )

    return _derivation("Mean squared error", model, statistic, total, label, ending)
