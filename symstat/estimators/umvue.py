"""The uniformly minimum-variance unbiased estimator, by the theorem of Lehmann and Scheffé."""

from collections.abc import Iterator

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import equal, hat
from symstat.core.step import Step, say, steps_of
from symstat.estimators.checks import averages_to
from symstat.estimators.completeness import why_complete
from symstat.estimators.conditioning import by_an_event
from symstat.estimators.conditions import defined_for, merged
from symstat.estimators.power_series import CoefficientRatio, by_power_series
from symstat.estimators.terms import holds
from symstat.estimators.unbiased import unbiased
from symstat.estimators.wording import FAILED_CHECK
from symstat.likelihood.averages import for_size
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided

_TITLE = "Minimum-variance unbiased estimator"
_CONCLUSION = "An unbiased function of a complete sufficient statistic is the UMVUE, by Lehmann and Scheffé:"


@theorem(_TITLE)
def umvue(model: Declaration, target: sp.Expr) -> Derivation:
    reason, label = why_complete(model), hat(target, "UMVU")
    if reason is None:
        why = "No complete sufficient statistic was found, so the theorem of Lehmann and Scheffé does not apply."
        return undecided(_TITLE, say(why))
    total = unbiased(model, target)
    total = by_an_event(model, target) if total.status == "undecided" else total
    if total.status == "undecided" and (series := by_power_series(model, target)):
        return _from_a_series(model, series, reason, label)
    conditions = merged(model, (*total.conditions, *defined_for(model, total.value)))
    if total.status == "undecided" or conditions is None:
        return undecided(_TITLE, *reason, say("No function of it with the mean {t} was found.", t=target))
    if total.status != "nonexistent" and not averages_to(model, total.value, target, conditions):
        return undecided(_TITLE, FAILED_CHECK)
    value = for_size(total.value, model) if total.closed else sp.nan

    def argument() -> Iterator[Step]:
        yield from reason
        yield from steps_of(total.argument)
        if total.status == "nonexistent":
            closing = "An unbiased estimator, averaged given that statistic, would be such a function. So {t} has none."
            yield say(closing, t=target, result=True)
        else:
            if unknown := tuple(c for c in conditions if holds(c, model.params)):
                why = "That function is shown to have this mean only where {c}, so narrow the family to those values."
                yield say(why, c=unknown)
            yield say(_CONCLUSION, equal(label, value), result=True, random=True)

    return Derivation(_TITLE, total.status, value, argument, of_sample(model), conditions, label=label)


def _from_a_series(
    model: Declaration, series: CoefficientRatio, reason: tuple[Step, ...], label: sp.Expr
) -> Derivation:
    steps = (*reason, *series.explain(), say(_CONCLUSION, equal(label, series.value), result=True, random=True))
    conditions = merged(model, series.conditions) or ()
    return Derivation(_TITLE, "implicit", series.value, steps, of_sample(model), conditions, label=label, solver=series)
