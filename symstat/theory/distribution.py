"""The distribution, survival and hazard functions, and the probability of an event."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.conditions import decide
from symstat.calculus.integrate import unevaluated
from symstat.calculus.signs import sign
from symstat.calculus.terms import linear, put
from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total, is_open, status_of
from symstat.core.declaration import Declaration
from symstat.core.domain import Point, Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation, applied, equal, probability_of
from symstat.core.statistics import Indicator, SampleStatistic
from symstat.core.step import Step, say, steps_of
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs, of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.cumulative import by_cases, cumulative, in_order, last_point, stretches, tail_at
from symstat.theory.expectation import expectation, numerically, worked, written_out

_CDF, _SURVIVAL, _HAZARD, _PROBABILITY = "Distribution function", "Survival function", "Hazard function", "Probability"
_UNCONFIRMED = say("The formula did not agree with numerical integration of the density, so it is not shown.")


def real_argument(model: Declaration) -> sp.Symbol:
    """The x of F(x): any real number, where the model's own x keeps to the support."""
    return sp.Symbol(model.x.name, real=True)


def _chance(model: Declaration, event: sp.Basic, point: Point) -> float | None:
    return numerically(model, lambda _: Indicator(event), point)


def _points(model: Declaration, x: sp.Symbol) -> Iterator[Iterator[Point]]:
    """For each stretch of the support, test points with x on it."""
    for part in stretches(model):
        yield points_where((), model.domain.including(replace(part.range, symbol=x)))


@theorem(_CDF)
def cdf(model: Declaration) -> Derivation:
    return _tail(model, upper=False)


@theorem(_SURVIVAL)
def survival(model: Declaration) -> Derivation:
    return _tail(model, upper=True)


def _tail(model: Declaration, upper: bool) -> Derivation:
    x, title = real_argument(model), _SURVIVAL if upper else _CDF
    value, event = tail_at(model, x, upper), (sp.Gt if upper else sp.Le)(model.x, x, evaluate=False)
    # A single stretch has been checked already.
    if len(stretches(model)) > 1 and not all(
        confirmed(value, partial(_chance, model, event), p) for p in _points(model, x)
    ):
        return undecided(title, _UNCONFIRMED)
    label = applied(*"SS" if upper else "FF", x)

    def argument() -> Iterator[Step]:
        yield from tail_steps(model, upper)
        if isinstance(value, sp.Piecewise) or value.has(sp.floor):
            sentence = (
                "It is constant between the points of the support, so" if model.discrete else "On the whole line,"
            )
            yield say(sentence, equal(label, value), result=True)
        else:
            yield say("So", equal(label, value), result=True)

    return Derivation(title, status_of(value), value, argument, of_population(model, x), label=label)


def tail_steps(model: Declaration, upper: bool = False) -> Iterator[Step]:
    """The tail on each stretch of the support, from its definition."""
    x, parts = real_argument(model), stretches(model)
    label = applied(*"SS" if upper else "FF", x)
    definition = probability_of((sp.Gt if upper else sp.Le)(model.x, x, evaluate=False))
    if all(part.range.is_point for part in parts):
        masses = (equal(probability_of(sp.Eq(model.x, p.range.low, evaluate=False)), p.mass) for p in parts)
        yield say("To find {tail}, add up the probabilities", *masses, tail=equal(label, definition))
        return
    said: set[str] = set()
    for i, (part, on) in enumerate(zip(parts, cumulative(model), strict=True)):
        if part.range.is_point:
            yield say("The point {at} has probability {p}.", at=equal(x, part.range.low), p=part.mass)
            continue
        own, other = (part.above, part.below) if upper else (part.below, part.above)
        value = put(on.survival if upper else on.cdf, model.x, x)
        whole = replace(part.range, symbol=part.variable)
        by_the_rest = other.closed and not own.closed
        over = replace(whole, low=model.x + (whole.step or 0)) if upper != by_the_rest else replace(whole, high=model.x)
        written = put(unevaluated(part.integrand, over, model.domain), model.x, x)
        passed = parts[i + 1 :] if upper != by_the_rest else parts[:i]
        terms = [sp.Add(*(p.mass for p in passed)) + written] if in_order(model) else []
        where = replace(part.range, symbol=x)
        opening = "For {where}," if where.inequalities else "By definition,"
        start = (label, *[definition] * (not said), *(1 - t if by_the_rest else t for t in terms))
        reasons = [s for s in steps_of((other if by_the_rest else own).argument) if s.sentence not in said]
        said |= {"", *(s.sentence for s in reasons)}
        if is_open(value) or not reasons:
            yield say(opening, equal(*start, *[value] * (not is_open(value))), where=where)
        else:
            yield say(opening, equal(*start), where=where)
            *first, last = reasons
            yield from first
            if last.math:
                yield from (last, say("This gives", equal(label, value)))
            else:
                yield replace(last, sentence=last.sentence.rstrip(".") + ":", math=(equal(label, value),))


@theorem(_HAZARD)
def hazard(model: Declaration) -> Derivation:
    """f/S. For a discrete law, P(X = x)/P(X ≥ x)."""
    x, parts = real_argument(model), cumulative(model)
    if not model.discrete and any(on.range.discrete for on in parts):
        raise SymstatError("a law that has both a density and points of positive probability has no hazard function")
    pairs = []
    for on in parts:
        domain, r = model.domain.including(on.range), on.range
        at_risk = on.survival
        if r.discrete:
            lone = len(parts) == 1 and not r.is_point and not is_open(at_risk)
            at_risk = put(at_risk, model.x, model.x - r.step) if lone else at_risk + on.density
        rate = on.density / at_risk
        pairs.append((put(rate if is_open(rate) else tidy(rate, domain), model.x, x), _within(r, x)))
    value = by_cases([*pairs, (sp.S.Zero, sp.true)], model.domain)
    last = parts[-1].range.high if in_order(model) else sp.Max(*(on.range.high for on in parts))
    conditions = () if last == sp.oo else ((sp.Le if model.discrete else sp.Lt)(x, last, evaluate=False),)

    def by_quadrature(density: sp.Expr, point: Point) -> float | None:
        at_risk = _chance(model, sp.Ge(model.x, x, evaluate=False), point)
        return evaluate(density, {**point, model.x: point[x]}) / at_risk if at_risk else None

    for on, points in zip(parts, _points(model, x), strict=True):
        if not confirmed(value, partial(by_quadrature, on.density), points):
            return undecided(_HAZARD, _UNCONFIRMED)
    label = applied("h", "h", x)

    def argument() -> Iterator[Step]:
        yield from tail_steps(model, upper=True)
        if model.discrete:
            at, beyond = (probability_of(op(model.x, x, evaluate=False)) for op in (sp.Eq, sp.Ge))
        else:
            at, beyond = applied("f", "f", x), applied("S", "S", x)
        ratio = Notation(r"\frac{#0}{#1}", "#0/#1", at, beyond)
        sentence = "The hazard is the chance of failing at {x}, having lasted until then:"
        if not model.discrete:
            sentence = "The hazard is the rate of failure at {x} among those that have lasted until then:"
        yield say(sentence, equal(label, ratio, value), x=x, result=True)

    return Derivation(_HAZARD, status_of(value), value, argument, of_population(model, x), conditions, label=label)


def _within(r: Range, x: sp.Expr) -> sp.Basic:
    if r.is_point:
        return sp.Eq(x, r.low)
    ends = replace(r, symbol=x, low_closed=True, high_closed=r.discrete).inequalities
    return sp.And(*ends, sp.Eq(x, last_point(r, x)))


@theorem(_PROBABILITY)
def probability(model: Declaration, event: sp.Basic) -> Derivation:
    if event.has(SampleStatistic):
        raise SymstatError("probability takes an event about one observation, such as x > 2")
    # The CDF has the cases ready for an end that may lie off the support. A few points are simply added up.
    by_cdf = None if model.discrete else _by_the_cdf(model, event)
    if by_cdf is not None and by_cdf.status == "closed":
        return by_cdf
    g, label = sp.S(Indicator(event)), probability_of(event)
    found = expectation(model, g)
    if not found.closed or found.conditions:
        if (by_cdf := _by_the_cdf(model, event)) is not None:
            return by_cdf
        found = Total("implicit", written_out(model, g))  # a probability always exists
    argument = partial(worked, model, g, label, found)
    return Derivation(_PROBABILITY, found.status, found.value, argument, _inputs(model, event), label=label)


def _inputs(model: Declaration, event: sp.Basic) -> Inputs:
    return of_population(model, *(event.free_symbols & {model.size}))


def _by_the_cdf(model: Declaration, event: sp.Basic) -> Derivation | None:
    """The probability of a half-line or an interval."""
    ends = _ends(model, event) if len(model.variables) == 1 else None
    if ends is None:
        return None
    low, high = ends
    if low and high:
        value = tail_at(model, high.at, False, high.strictly) - tail_at(model, low.at, False, low.strictly)
        if not decide(sp.Lt(low.at, high.at, evaluate=False), model.domain):
            value = sp.Max(value, 0, evaluate=False)
        through = Notation("#0 - #1", "#0 − #1", applied("F", "F", high.at), applied("F", "F", low.at))
    else:
        (end,) = filter(None, ends)
        value, through = tail_at(model, end.at, not high, end.strictly), applied(*"FF" if high else "SS", end.at)
    value = value if is_open(value) or value.has(sp.Piecewise, sp.Max) else tidy(value, model.domain)
    if not confirmed(value, partial(_chance, model, event), points_where((), model.domain, value)):
        return None
    label = probability_of(event)

    def argument() -> Iterator[Step]:
        yield from tail_steps(model, upper=not high)
        exact = not any(part.range.discrete for part in stretches(model)) or not any(e and e.strictly for e in ends)
        yield say("So", equal(label, *[through] * (exact and not value.has(sp.Max)), value), result=True)

    return Derivation(_PROBABILITY, status_of(value), value, argument, _inputs(model, event), label=label)


class _End(NamedTuple):
    """The line is cut just after `at` or, with `strictly`, just before it."""

    at: sp.Expr
    strictly: bool


def _ends(model: Declaration, event: sp.Basic) -> tuple[_End | None, _End | None] | None:
    """The lower and upper end of an event that is an interval."""
    ends: dict[bool, _End] = {}
    for part in sp.And.make_args(event):
        line = linear(part.lhs - part.rhs, model.x) if isinstance(part, sp.Gt | sp.Ge | sp.Lt | sp.Le) else None
        if not line or not (direction := sign(line[1], model.domain)):
            return None
        is_low = isinstance(part, sp.Gt | sp.Ge) == (direction == 1)
        if is_low in ends:
            return None
        ends[is_low] = _End(tidy(-line[0] / line[1], model.domain), isinstance(part, sp.Ge | sp.Le) == is_low)
    return ends.get(True), ends.get(False)
