"""Whether the minimal sufficient statistic is complete: shown, refuted, or left undecided."""

from dataclasses import replace

import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import Observation, OrderStatistics, SampleSum, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.designs import holds_a_response
from symstat.estimators.forms import parts_of
from symstat.estimators.terms import coordinates
from symstat.estimators.truncation import truncation
from symstat.estimators.witnesses import refutation
from symstat.estimators.wording import listed
from symstat.likelihood.decomposition import decompose
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.sufficiency import minimal_statistic

_TITLE = "Completeness"


def sufficient_statistics(model: Declaration) -> tuple[sp.Expr, ...]:
    """The coarsest sufficient statistic that a mean can be taken given."""
    if cut := truncation(model):
        return (*map(SampleSum, decompose(model).statistics), *cut.statistics)
    found = minimal_statistic(model)
    if found is None:
        return (OrderStatistics(model.x),)
    # Given an extreme that is clipped to the parameter space, the law of the sample is known only through completeness.
    return tuple(dict.fromkeys(part for statistic in found.statistics for part in statistics_in(statistic)))


def is_function_of_sufficient(model: Declaration, statistic: sp.Expr) -> bool:
    """For a statistic that is written in sums."""
    sufficient = sufficient_statistics(model)
    if sufficient == (OrderStatistics(model.x),) and not model.covariates:
        return not statistic.has(Observation)
    terms = [parts_of(model, s.term) for s in sufficient if isinstance(s, SampleSum)]
    sorted_terms = [s.term for s in sufficient if isinstance(s, OrderStatistics)]

    def is_known(part: sp.Expr) -> bool:
        if model.covariates:
            return part in sufficient or not holds_a_response(model, part)
        if part in sufficient or (not isinstance(part, Observation) and part.term in sorted_terms):
            return True
        inner, x = statistics_in(part.term), model.x
        if {abs(x), x**2} & set(sorted_terms) and not inner and not isinstance(part, Observation):
            return part.term == part.term.xreplace({x: -x})
        return isinstance(part, SampleSum) and not inner and _spans(model, terms, part.term)

    return all(map(is_known, statistics_in(statistic)))


def _spans(model: Declaration, terms: list[sp.Expr], term: sp.Expr) -> bool:
    return coordinates(parts_of(model, term), terms, model.variables) is not None


@remembered
def why_complete(model: Declaration) -> tuple[Step, ...] | None:
    """The proof that the sufficient statistic is complete, if there is one."""
    if not model.pieces or not model.params:
        return None
    parts, cut = decompose(model), truncation(model)
    if cut is None and not (parts.is_exponential_family and parts.full_rank and parts.terms):
        return None
    t = listed(sufficient_statistics(model))
    weights = tuple(term.weight for term in parts.random_terms)
    natural = "parameter {w} fills an interval" if len(weights) == 1 else "parameters {w} fill an open set"
    if cut is None:
        reason = (
            f"The model is an exponential family whose natural {natural}. A function of {{t}} with mean zero has a "
            "Laplace transform that vanishes there, and so is zero. Hence the statistic is complete and sufficient."
        )
        return (say(reason, w=weights, t=sufficient_statistics(model), random=True),)
    ends = "end" if len(cut.ends) == 1 else "two ends"
    reason = (
        f"The statistic {{t}} is sufficient. If a function of it has mean zero on every support, "
        f"{'taking differences' if model.discrete else 'differentiating'} in the {ends} of the support shows that "
    )
    if not parts.terms:
        return (say(reason + "the function is zero. So it is complete.", t=t, random=True),)
    reason += (
        f"it has mean zero given the {'extreme' if len(cut.ends) == 1 else 'extremes'}. What is left is an exponential "
        f"family whose natural {natural}, so the function is zero, and the statistic is complete."
    )
    return (say(reason, t=t, w=listed(weights), random=True),)


@theorem(_TITLE)
def complete(model: Declaration) -> Derivation:
    if proof := why_complete(model):
        return Derivation(_TITLE, "closed", True, (*proof[:-1], replace(proof[-1], result=True)), of_population(model))
    minimal = minimal_statistic(model)
    if minimal is None or not minimal.minimal:
        return undecided(_TITLE, say("No statistic was shown to be minimal sufficient, so there is none to examine."))
    opening = say("The minimal sufficient statistic is {t}.", t=listed(minimal.statistics), random=True)
    found = refutation(model, minimal.statistics)
    if found is None:
        why = "It was not shown to be complete, and no function of it with mean zero was found."
        return undecided(_TITLE, opening, say(why))
    steps = (opening, *found.steps, say("So the minimal sufficient statistic is not complete.", result=True))
    return Derivation(_TITLE, "closed", False, steps, of_population(model), found.conditions)
