"""The Rao–Blackwell improvement: an estimator's mean given the sufficient statistic."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from symstat.calculus.total import Total
from symstat.core import budget
from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, chain, equal, expected, variance_of
from symstat.core.statistics import Observation
from symstat.core.step import Step, say, steps_of
from symstat.estimators.checks import Simulation, holds_up, is_centred, simulations
from symstat.estimators.completeness import is_function_of_sufficient, sufficient_statistics, why_complete
from symstat.estimators.conditioning import (
    at_a_value,
    explain_conditional,
    given_a_sum,
    given_mean_and_spread,
    given_the_ends,
    one_sum,
)
from symstat.estimators.conditions import defined_for, merged
from symstat.estimators.forms import in_sums, neat, shown
from symstat.estimators.iid import symmetrised
from symstat.estimators.means import mean_of
from symstat.estimators.moments import checked_variance
from symstat.estimators.sum_reductions import explain_total
from symstat.estimators.terms import holds
from symstat.estimators.totals import UNDECIDED, best_of
from symstat.estimators.unbiased import unbiased
from symstat.estimators.wording import FAILED_CHECK, estimator_name, given, introduce, listed
from symstat.likelihood.averages import for_size
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided

_TITLE = "Rao–Blackwell"


def _attempts(model: Declaration, statistic: sp.Expr) -> Iterator[Total]:
    if is_function_of_sufficient(model, in_sums(model, statistic)):
        yield Total("closed", statistic, (), [say("{w} is already a function of it.", w=estimator_name(model))])
    average = None if model.covariates else symmetrised(in_sums(model, statistic), model.size)
    average = None if average is None else in_sums(model, average)
    if average is not None and is_function_of_sufficient(model, average):
        yield Total("closed", shown(neat(average, model), model.size), (), lambda: _by_symmetry(model, statistic))
    if average is not None:
        yield given_the_ends(model, average)
        yield given_mean_and_spread(model, average)
        yield at_a_value(model, average)
    yield _by_completeness(model, statistic)
    if average is not None:
        yield given_a_sum(model, average)


def _by_symmetry(model: Declaration, statistic: sp.Expr) -> Iterator[Step]:
    if len(statistic.atoms(Observation)) == 1 and (each := one_sum(model)):
        yield from explain_total(model, each)
        yield from explain_conditional(model, each)
    else:
        yield say("Given it, every ordering of the sample is as likely, and the average over them is a function of it.")


def _by_completeness(model: Declaration, statistic: sp.Expr) -> Total:
    mean = mean_of(model, statistic) if why_complete(model) else UNDECIDED
    if not mean.closed:
        return mean if mean.status == "nonexistent" else UNDECIDED
    total = unbiased(model, mean.value)

    def argument() -> Iterator[Step]:
        yield say(
            "It is complete, so the conditional mean is its only function with the mean",
            equal(expected(estimator_name(model)), mean.value),
        )
        yield from steps_of(total.argument)
        if statistic.has(Observation) and (each := one_sum(model)):
            yield from (replace(step, detail=True) for step in explain_conditional(model, each))

    conditions = (*mean.conditions, *total.conditions)
    return replace(total, conditions=conditions, argument=argument) if total.closed else UNDECIDED


def _is_a_projection(statistic: sp.Expr, improved: sp.Expr, simulation: Simulation) -> bool | None:
    """What was averaged away has mean zero, both where the result is low and where it is high."""
    new = simulation(improved)
    lost = simulation(statistic) - new
    scale, middle = float(np.abs(new).mean()), np.median(new)
    verdicts = [is_centred(lost * side, scale, jumps=True) for side in (new <= middle, new > middle)]
    return False if False in verdicts else verdicts[0]


def _checked(model: Declaration, statistic: sp.Expr, total: Total) -> Total:
    if total.status in ("undecided", "nonexistent"):
        return total
    conditions = merged(model, (*total.conditions, *defined_for(model, statistic, total.value)))
    if conditions is None:
        return UNDECIDED
    if not holds_up(_is_a_projection(statistic, total.value, s) for s in simulations(model, conditions)):
        return replace(UNDECIDED, argument=[FAILED_CHECK])
    return replace(total, conditions=conditions)


@theorem(_TITLE)
def rao_blackwell(model: Declaration, statistic: sp.Expr) -> Derivation:
    if not model.pieces:
        return undecided(_TITLE, say("It needs a declared density."))
    if holds(statistic, model.params):
        raise SymstatError("only a statistic can be improved, and this one holds an unknown parameter")
    total = best_of(_checked(model, statistic, total) for total in _attempts(model, statistic))
    if total.status == "undecided":
        why = steps_of(total.argument) or [say("Its conditional mean could not be found.")]
        return undecided(_TITLE, introduce(model, statistic), *why)
    if total.status == "nonexistent":
        steps = (
            introduce(model, statistic),
            *steps_of(total.argument),
            say("It has no mean to condition.", result=True),
        )
        return Derivation(_TITLE, "nonexistent", sp.nan, steps, of_sample(model))
    w, value = estimator_name(model), for_size(total.value, model)
    label = Notation("{#0}^{*}", "#0*", w)

    def argument() -> Iterator[Step]:
        sufficient = sufficient_statistics(model)
        yield introduce(model, statistic)
        yield say("By the factorisation theorem, {t} is sufficient.", t=listed(sufficient), random=True)
        yield from steps_of(total.argument)
        yield say("So", equal(label, given(w, *sufficient), value), result=True, random=True)
        if total.value != statistic:
            yield _gain(model, statistic, total.value, label)

    kept = tuple(c for c in total.conditions if not holds(c, model.params))
    return Derivation(_TITLE, total.status, value, argument, of_sample(model), kept, label=label)


def _gain(model: Declaration, statistic: sp.Expr, improved: sp.Expr, label: sp.Expr) -> Step:
    """The variances before and after, where they close quickly."""
    pair = budget.attempt(lambda: [checked_variance(model, e) for e in (improved, statistic)], 0.2)
    after, before = variance_of(label), variance_of(estimator_name(model))
    if pair is None or not all(total.closed for total in pair):
        return say("It has the same mean, and by the theorem of Rao and Blackwell", chain(after, "<=", before))
    conditions = merged(model, (c for total in pair for c in total.conditions))
    return say(
        "It has the same mean, and no larger a variance" + (", where {c}:" if conditions else ":"),
        chain(after, "=", pair[0].value, "<=", pair[1].value, "=", before),
        c=conditions or (),
    )
