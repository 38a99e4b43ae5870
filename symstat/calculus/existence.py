"""Whether an integral or sum converges, from its tails and poles."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.asymptotics import End, Order, Unknown
from symstat.calculus.canonical import cancelled
from symstat.calculus.rational import base_and_exponent
from symstat.calculus.terms import Span, collect, expanded, is_natural
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.notation import chain
from symstat.core.step import Step, say


def ends_of(span: Span) -> list[End]:
    """The ends at which convergence is in question."""
    return [end for end in (End(span, False), End(span, True)) if end.infinite or not span.discrete]


def convergence(expr: sp.Expr, end: End) -> sp.Basic | None:
    """A condition for absolute convergence at this end: `false` if it is proved to diverge, None if unknown."""
    found = _at_once(expr, end)
    if found is None:
        # In lowest terms, the cancellation between large terms has already happened.
        expr = cancelled(expr, end.span.domain)
        found = _at_once(expr, end)
    return _term_by_term(expr, end) if found is None else found


def _at_once(expr: sp.Expr, end: End) -> sp.Basic | None:
    return end.either_way(lambda side: side.convergence(expr))


def _term_by_term(expr: sp.Expr, end: End) -> sp.Basic | None:
    span = end.span
    found = []
    for term in expanded(collect(expr, span), span):
        whole = term.shape.expression
        bound = sp.Mul(*(f for f in sp.Mul.make_args(whole) if not _is_bounded(f)))
        condition = _at_once(whole, end)
        if condition is None and bound != whole:
            condition = _at_once(bound, end)
            condition = None if condition is sp.false else condition
        if condition is not sp.true and not is_zero(term.coefficient, span.outer):
            found.append(condition)
    if None in found or (sp.false in found and len(found) > 1):
        return None
    return sp.And(*found)


def _is_bounded(factor: sp.Expr) -> bool:
    base, exponent = base_and_exponent(factor)
    return base == -1 or (is_natural(exponent) and isinstance(base, sp.sin | sp.cos | sp.erf | sp.erfc | sp.atan))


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
