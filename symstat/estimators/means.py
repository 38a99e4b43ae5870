"""The exact mean of a statistic, for a symbolic sample size."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.notation import equal, expected
from symstat.core.statistics import (
    Indicator,
    Observation,
    SampleMax,
    SampleMin,
    SampleProduct,
    SampleSum,
    statistics_in,
)
from symstat.core.step import Step, say, steps_of
from symstat.core.symbols import Observed
from symstat.estimators.designs import mean_over_a_design
from symstat.estimators.extremes import given_extremes
from symstat.estimators.forms import in_sums, masked, neat, parts_of
from symstat.estimators.iid import Moment, mean_in_moments, moments_in, symmetrised
from symstat.estimators.invariant_means import by_deviations, by_homogeneity
from symstat.estimators.order_means import mean_by_order
from symstat.estimators.order_reductions import on_own_scale
from symstat.estimators.population import population_mean
from symstat.estimators.reduced_means import over
from symstat.estimators.sum_reductions import sum_reductions
from symstat.estimators.terms import terms_of
from symstat.estimators.totals import UNDECIDED, best_of, combined
from symstat.theory.expectation import expectation


@remembered
def mean_of(model: Declaration, statistic: sp.Expr) -> Total:
    """The first closed value or proof that there is none; or else an integral. It is not yet checked."""
    return best_of(attempts(model, statistic))


def attempts(model: Declaration, statistic: sp.Expr) -> Iterator[Total]:
    """The outcome of each method in turn."""
    statistic = in_sums(model, statistic)
    if not statistics_in(statistic):
        yield Total("closed", statistic)
        return
    if model.covariates:
        yield mean_over_a_design(model, statistic)
        return
    yield _by_algebra(model, statistic)
    if not model.pieces:
        return
    for reduction in sum_reductions(model, statistic):
        yield over(model, reduction)
    yield _by_events(model, statistic)
    yield _by_parts(model, statistic)
    if scaled := on_own_scale(model, statistic):
        yield mean_by_order(*scaled)
    yield _given_extremes(model, statistic)
    yield by_homogeneity(model, statistic, mean_of)
    yield by_deviations(model, statistic)
    yield _by_symmetry(model, statistic)
    yield _by_few_observations(model, statistic)


def _by_algebra(model: Declaration, statistic: sp.Expr) -> Total:
    found = mean_in_moments(statistic, model.size)
    if found is None:
        return UNDECIDED
    formula, moments = found
    totals = {m: population_mean(model, m.function) for m in moments}
    if infinite := [m for m in moments if totals[m].status == "nonexistent"]:
        return _infinite(model, statistic, infinite, totals)
    if any(total.status == "undecided" for total in totals.values()):
        return UNDECIDED
    value = neat(formula.xreplace({m: total.value for m, total in totals.items()}), model)

    def argument() -> Iterator[Step]:
        terms = terms_of(formula, moments)
        plain = sp.Add(*(sp.factor(c) * part for part, c in terms.items()))
        if _is_linear(statistic):
            yield say("Expectation is linear, and the observations share one law:", equal(expected(statistic), plain))
        elif not any(isinstance(s, SampleSum) for s in statistics_in(statistic)) or formula.is_Pow:
            yield say(
                "It is a product of functions of different observations. They are independent, so the means multiply:",
                equal(expected(statistic), plain),
            )
        else:
            yield say(
                "Multiply out, and group the terms by which of their indices coincide. "
                "The observations are independent, so the means of different ones multiply:",
                equal(expected(statistic), plain),
            )
        if used := moments_in(plain):
            yield say("For one observation,", *(equal(m, totals[m].value) for m in used))

    return combined(value, list(totals.values()), argument)


def _is_linear(statistic: sp.Expr) -> bool:
    expression, meaning = masked(statistic)
    linear = all(part == 1 or part in meaning for part in terms_of(expression, meaning))
    return linear and not statistic.has(SampleProduct)


def _infinite(model: Declaration, statistic: sp.Expr, infinite: list[Moment], totals: dict[Moment, Total]) -> Total:
    """Hold all but one observation fixed. If what is left has no mean, nor has the statistic."""
    expression, meaning = masked(statistic)
    if not all(isinstance(s, SampleSum | Observation) for s in meaning.values()):
        culprit = infinite[0] if len(totals) == 1 else None
    else:
        first = min((s.index for s in meaning.values() if isinstance(s, Observation)), default=None, key=str)
        moved = {
            symbol: symbol + s.term if isinstance(s, SampleSum) else s.term if s.index == first else symbol
            for symbol, s in meaning.items()
        }
        left = [g for g in terms_of(expression.xreplace(moved), model.variables) if g != 1]
        if all(g.is_polynomial(model.x) for g in left):
            left = [max(left, key=lambda g: sp.degree(g, model.x))] if left else []
        guilty = [g for g in left if population_mean(model, g).status != "closed"]
        culprit = expected(guilty[0]) if len(guilty) == 1 else None
    if culprit is None or (total := population_mean(model, culprit.parts[0])).status != "nonexistent":
        return UNDECIDED
    opening = say("With the other observations held fixed, a mean would need {m} to exist.", m=culprit)
    return Total("nonexistent", sp.nan, (), lambda: (opening, *steps_of(total.argument)))


def _by_parts(model: Declaration, statistic: sp.Expr) -> Total:
    """Linearity, where the terms hold different statistics and so need less than the joint law."""
    expression, meaning = masked(statistic)
    groups: dict[tuple, sp.Expr] = {}
    for part, coefficient in terms_of(parts_of(model, expression), meaning).items():
        key = tuple(s for s in meaning if part.has(s))
        groups[key] = groups.get(key, sp.S.Zero) + coefficient * part
    constant = groups.pop((), sp.S.Zero)
    if len(groups) < 2:
        return UNDECIDED
    parts = {expected(g.xreplace(meaning)): mean_of(model, g.xreplace(meaning)) for g in groups.values()}
    unknown = [total for total in parts.values() if total.status in ("nonexistent", "undecided")]
    if unknown:
        return unknown[0] if len(unknown) == 1 and not any(t.conditions for t in parts.values()) else UNDECIDED

    def argument() -> Iterator[Step]:
        yield say("Take the terms one at a time:", equal(expected(statistic), sp.Add(constant, *parts)))
        shown: list[Step] = []
        for step in (step for total in parts.values() for step in steps_of(total.argument)):
            shown += [] if step in shown else [step]
        yield from shown

    value = neat(sp.Add(constant, *(total.value for total in parts.values())), model)
    return combined(value, list(parts.values()), argument)


def _by_events(model: Declaration, statistic: sp.Expr) -> Total:
    """An event about an extreme is one about every observation, and needs no distribution function."""
    events = {
        event: found for event in sp.ordered(statistic.atoms(Indicator)) if (found := _of_each(event)) is not None
    }
    total = _by_algebra(model, statistic.xreplace(events)) if events else UNDECIDED
    opening = say(
        "An extreme lies within a bound just when all the observations do:",
        *(equal(event, found) for event, found in events.items()),
        random=True,
    )
    return replace(total, argument=lambda: (opening, *steps_of(total.argument))) if total.closed else UNDECIDED


def _of_each(event: Indicator) -> sp.Expr | None:
    """The indicator in products over the sample, if it compares one extreme with a constant."""
    relation = event.condition
    if not relation.is_Relational:
        return None
    relation = relation.reversed if statistics_in(relation.rhs) else relation
    extreme, bound = relation.args
    if not isinstance(extreme, SampleMin | SampleMax) or statistics_in(bound):
        return None
    side = 1 if isinstance(extreme, SampleMax) else -1
    each = (Indicator(op(extreme.term, bound)) for op in ((sp.Le, sp.Lt) if side == 1 else (sp.Ge, sp.Gt)))
    within, strictly = (chance if chance.is_Number else SampleProduct(chance) for chance in each)
    short, exact, beyond = (int(bool(relation.func(side * gap, 0))) for gap in (-1, 0, 1))
    return beyond + (exact - beyond) * within + (short - exact) * strictly


def _given_extremes(model: Declaration, statistic: sp.Expr) -> Total:
    """A polynomial in sums, with extremes in its coefficients: average first with the extremes held fixed."""
    extremes = [s for s in statistics_in(statistic) if s in (SampleMin(model.x), SampleMax(model.x))]
    if not extremes or len(model.pieces) > 1 or not statistic.has(SampleSum):
        return UNDECIDED
    inner = given_extremes(model, statistic, extremes, model.pieces[0].density)
    outer = mean_of(model, inner.value) if inner.closed else UNDECIDED
    if outer.status not in ("closed", "implicit"):
        return UNDECIDED
    bridge = say("So", equal(expected(statistic), expected(inner.value)))
    return combined(outer.value, [inner, outer], lambda: (*steps_of(inner.argument), bridge, *steps_of(outer.argument)))


def _by_symmetry(model: Declaration, statistic: sp.Expr) -> Total:
    """The order of the sample does not matter to a mean, which settles ratios such as X₁/ΣXᵢ of positive terms."""
    if not statistic.has(Observation) or not statistic.is_nonnegative:
        return UNDECIDED
    average = symmetrised(statistic, model.size)
    if average is None:
        return UNDECIDED
    total = mean_of(model, average)
    opening = say("Every ordering of the sample is as likely:", equal(expected(statistic), expected(average)))
    return replace(total, argument=lambda: (opening, *steps_of(total.argument)))


def _by_few_observations(model: Declaration, statistic: sp.Expr) -> Total:
    """A function of two named observations is integrated against their joint density."""
    found = statistics_in(statistic)
    if not all(isinstance(s, Observation) for s in found) or len(model.variables) > 1:
        return UNDECIDED
    copies = {s.index: Observed(f"{model.x.name}_{s.index}", **model.x.assumptions0) for s in found}
    if len(copies) != 2:
        return UNDECIDED
    a, b = ({model.x: copy} for copy in copies.values())
    pieces = tuple(
        Piece(
            (replace(p.region[0], symbol=a[model.x]), replace(q.region[0], symbol=b[model.x])),
            p.density.xreplace(a) * q.density.xreplace(b),
        )
        for p in model.pieces
        for q in model.pieces
    )
    pair = replace(model, variables=tuple(copies.values()), pieces=pieces)
    return expectation(pair, statistic.xreplace({s: s.term.xreplace({model.x: copies[s.index]}) for s in found}))
