"""Efficiency: against the Cramér–Rao bound or another estimator, exactly or in the limit."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.signs import sign
from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, applied, equal, variance_of
from symstat.core.step import Step, say
from symstat.estimators.conditions import merged
from symstat.estimators.forms import neat
from symstat.estimators.limits import in_large_samples
from symstat.estimators.wording import estimator_name
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_size
from symstat.results.theorem import undecided


def efficiency(
    model: Declaration, spread: Derivation, rival: Derivation, asymptotic: bool, other: sp.Basic | None, biased: bool
) -> Derivation:
    """The ratio of the rival's variance, or of the bound, to the estimator's `spread`. `other` is the rival itself."""
    bound, name = other is None, Notation("{#0}'", "#0′", estimator_name(model))
    title = ("Asymptotic efficiency" if bound else "Asymptotic relative efficiency") if asymptotic else ""
    title = title or ("Efficiency" if bound else "Relative efficiency")
    w, inputs = estimator_name(model), of_size(model)
    label = applied(
        r"\operatorname{eff}" + "_{\\infty}" * asymptotic, "eff" + "∞" * asymptotic, w, *[name] * (not bound)
    )
    for part in (rival, spread):
        if part.status == "nonexistent":
            closing = say("So there is no ratio to take.", result=True)
            return Derivation(title, "nonexistent", sp.nan, (*part.steps, closing), inputs, label=label)
    if "undecided" in (rival.status, spread.status):
        return undecided(title, *(rival if rival.status == "undecided" else spread).steps)
    top = rival.value * (model.size if bound and asymptotic else 1)
    conditions = merged(model, (*spread.conditions, *rival.conditions))
    if conditions is None or spread.value == 0:
        return undecided(title, say("The ratio is not defined: a variance is zero, or the two never exist together."))
    value = neat(top / spread.value, model)
    kind = "asymptotic variance" if asymptotic else "variance"

    def argument() -> Iterator[Step]:
        yield spread.steps[0]
        yield say("Its {kind} is", equal(spread.label or variance_of(w), spread.value), kind=kind)
        if bound:
            yield say("The Cramér–Rao bound on that is {top}. Divide:", equal(label, value), top=top, result=True)
        else:
            why = "That of {other} is {top}. Divide it by the first:"
            yield say(why, equal(label, value), other=equal(name, other), top=top, result=True, random=True)
        yield from _verdict(model, value, asymptotic, bound, biased)

    status = spread.status if rival.status == "closed" else rival.status
    remarks = (say("The estimator is biased, and the bound is for unbiased ones: it may be beaten."),) * biased
    return Derivation(title, status, value, argument, inputs, conditions, remarks, label)


def _verdict(model: Declaration, value: sp.Expr, asymptotic: bool, bound: bool, biased: bool) -> Iterator[Step]:
    side, w = 0 if value == 1 else sign(value - 1, model.domain), estimator_name(model)
    if not bound:
        if side is not None:
            yield say(
                "So {w} is {how} the other.", w=w, how=("as precise as", "more precise than", "less precise than")[side]
            )
    elif asymptotic and value == 1:
        yield say("So {w} is asymptotically efficient: its limiting variance attains the bound.", w=w)
    elif value == 1 and not biased:
        yield say("The bound is attained, so no unbiased estimator has a smaller variance.")
    elif not biased and value.has(model.size) and in_large_samples(value, model.size, model.domain) == 1:
        yield say("The bound is not attained, but the efficiency tends to 1 as {n} grows.", n=model.size)
    elif not biased:
        yield say("The bound is not attained." if side else "The bound is attained only where that ratio is 1.")
