"""Whether an integral or sum converges, from its tails and poles."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import sympy as sp
from sympy import ordered

from symstat.calculus.asymptotics import End, Order, Unknown, across
from symstat.calculus.canonical import cancelled, plain
from symstat.calculus.conditions import decide, positive
from symstat.calculus.rational import base_and_exponent, factors_of
from symstat.calculus.signs import sign
from symstat.calculus.terms import Span, collect, expanded, is_natural, linear, put, symbols_of
from symstat.calculus.tidy import is_zero, tidy
from symstat.calculus.total import Total
from symstat.core.domain import Point
from symstat.core.notation import chain, equal
from symstat.core.step import Status, Step, say
from symstat.numerics.evaluate import evaluate

_SCANNED = 60


def ends_of(span: Span) -> list[End]:
    """The ends at which convergence is in question."""
    return [end for end in (End(span, False), End(span, True)) if end.infinite or not span.discrete]


def convergence(expr: sp.Expr, end: End) -> sp.Basic | None:
    """A condition for absolute convergence at this end: `false` if it is proved to diverge, None if unknown."""
    if (found := _at_once(expr, end)) is not None:
        return found
    # Term by term gives conditions that suffice, and perhaps no more. In lowest terms, what cancels has cancelled.
    if (enough := _term_by_term(expr, end)) is sp.true:
        return enough
    reduced = cancelled(expr, end.span.domain)
    others = (way(reduced, end) for way in (_at_once, _term_by_term))
    return next((condition for condition in others if condition is not None), enough)


def _at_once(expr: sp.Expr, end: End) -> sp.Basic | None:
    return end.either_way(lambda side: side.convergence(expr))


def _term_by_term(expr: sp.Expr, end: End) -> sp.Basic | None:
    span = end.span
    found = []
    for term in expanded(collect(expr, span), span):
        whole = term.shape.expression
        bound = sp.Mul(*(f for f in sp.Mul.make_args(whole) if not _is_at_most_two(f)))
        condition = _at_once(whole, end)
        if condition is None and bound != whole:
            condition = _at_once(bound, end)
            condition = None if condition is sp.false else condition
        if condition is not sp.true and not is_zero(term.coefficient, span.outer):
            found.append(condition)
    if None in found or (sp.false in found and len(found) > 1):
        return None
    return sp.And(*found)


def _is_at_most_two(factor: sp.Expr) -> bool:
    base, exponent = base_and_exponent(factor)
    return base == -1 or (is_natural(exponent) and isinstance(base, sp.sin | sp.cos | sp.erf | sp.erfc | sp.atan))


def inner_fault(expr: sp.Expr, span: Span) -> Total | None:
    """The verdict if the expression is not real and finite inside the span, where no cut has made that an end."""
    x = span.x
    poles = [p.base for p in expr.atoms(sp.Pow) if is_natural(-p.exp)] + [sp.cos(*f.args) for f in expr.atoms(sp.tan)]
    radicands = [p.base for p in expr.atoms(sp.Pow) if not p.exp.is_integer] + [f.args[0] for f in expr.atoms(sp.log)]
    doubtful = [e for e in ordered({*poles, *radicands}) if span.holds_x(e) and not _is_safe(e, e in radicands, span)]
    for part in doubtful:
        places = _scanned(part, span)
        if span.discrete and (fault := _pole_on_the_lattice(expr, part, places, span)):
            return fault
        negative = [point for point, value in places if value < 0]
        if negative and part in radicands:
            status: Status = (
                "nonexistent" if symbols_of(part) == {x} and all(e.is_number for e in span.ends) else "undecided"
            )
            return Total(status, sp.nan, (), (say("It is not a real number where {part} is negative.", part=part),))
        if not span.discrete and 0 < len(negative) < len(places):
            sentence = "It has a pole where {part} changes sign, and that place could not be found."
            return Total("undecided", sp.nan, (), (say(sentence, part=part),))
    return None


def _pole_on_the_lattice(expr: sp.Expr, part: sp.Expr, places: list[tuple[Point, float]], span: Span) -> Total | None:
    x = span.x
    seen = [sp.Integer(place) for place in sorted({point[x] for point, value in places if value == 0})]
    lines = (linear(base, x) for base, _ in factors_of(part, completely=True)[1])
    for root in (*seen, *(plain(-a / b) for a, b in filter(None, lines))):
        if root.is_integer and put(expr, x, root).has(sp.zoo, sp.oo, -sp.oo):
            gaps = (gap for gap in (root - span.low, span.high - root) if not gap.has(sp.oo))
            inside = decide(sp.And(*(positive(gap, strictly=False) for gap in gaps)), span.outer)
            if inside:
                return infinite_term(x, root)
            if inside is None:
                sentence = "The term at {at} is infinite, and may be among those summed."
                return Total("undecided", sp.nan, (), (say(sentence, at=equal(x, root)),))
    return None


def is_bounded(expr: sp.Expr, span: Span) -> bool:
    return (
        inner_fault(expr, span) is None
        and not expr.has(sp.gamma, sp.polygamma, sp.zeta)
        and across(expr, span) is not None
    )


def infinite_term(x: sp.Symbol, place: sp.Expr) -> Total:
    return Total("nonexistent", sp.nan, (), (say("The term at {at} is infinite.", at=equal(x, place)),))


def _is_safe(part: sp.Expr, is_radicand: bool, span: Span) -> bool:
    return sign(part, span.domain) in ((1,) if is_radicand else (1, -1))


def _scanned(part: sp.Expr, span: Span) -> list[tuple[Point, float]]:
    points = list(islice(span.domain.covering(part).points(), _SCANNED))
    if span.discrete and span.low.is_Integer:
        points += [points[0] | {span.x: float(span.low + i)} for i in range(2)]
    values = evaluate(part, {symbol: np.array([point[symbol] for point in points]) for symbol in points[0]})
    return list(zip(points, values.tolist(), strict=True))


def diverging(expr: sp.Expr, end: End) -> Iterator[Step]:
    """Why it diverges at this end."""
    x, kind = end.x, "sum" if end.span.discrete else "integral"
    place = chain(x, "->", end.at)
    try:
        order = end.lead(expr)[1]
    except Unknown:
        order = Order(rough=True)
    distance = (x if end.upper else -x) if end.infinite else 1 / (end.at - x if end.upper else x - end.at)
    if order.exponent or order.rough:
        yield say("As {place} the terms do not die away fast enough, so the {kind} diverges.", place=place, kind=kind)
    else:
        like = tidy(distance**order.power * sp.log(distance) ** order.logs, end.span.domain)
        subject = "terms behave" if end.span.discrete else "integrand behaves"
        sentence = f"As {{place}} the {subject} like a multiple of {{like}}, so the {kind} diverges."
        yield say(sentence, place=place, like=like)
