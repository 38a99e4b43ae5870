"""Tails that no antiderivative gives, for kernels that are known by f′/f or by p(k + 1)/p(k)."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symstat.calculus.canonical import GAMMA_RATIOS, as_gammas, cancelled
from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.signs import is_positive
from symstat.calculus.terms import linear, polynomial, put
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.domain import Domain, Range
from symstat.core.step import Step, say


class Tails(NamedTuple):
    """The shares of a kernel's mass up to x and beyond x, on its natural range from `start` to `end`.

    For a count, `start` is the point before the first.
    """

    below: sp.Expr
    above: sp.Expr
    start: sp.Expr
    end: sp.Expr
    reason: Step


def special_tails(density: sp.Expr, over: Range, domain: Domain) -> Iterator[tuple[sp.Expr, sp.Expr, Step]]:
    """The shares of the mass on the range that lie up to x and beyond x, and the reason. They are unchecked."""
    x, inside = over.symbol, domain.including(over)
    if over.step not in (None, 1):
        return
    if over.discrete:
        density = density.replace(lambda e: isinstance(e, GAMMA_RATIOS), as_gammas)
        found = _of_counts(cancelled(put(density, x, x + 1) / density, inside, completely=True), over, domain)
    else:
        found = _of_densities(cancelled(derivative(log_of(density, inside), x), inside, completely=True), x, domain)
    for below, above, start, end, reason in found:
        low = over.low - (over.step or 0)
        if (low != start and low.is_infinite) or (over.high != end and over.high.is_infinite):
            continue
        before = 0 if low == start else put(below, x, low)
        after = 0 if over.high == end else put(above, x, over.high)
        kept = 1 - before - after
        yield (below - before) / kept, (above - after) / kept, reason


def _ratio(a: sp.Expr, b: sp.Expr, z: sp.Expr) -> sp.Expr:
    return sp.betainc_regularized(a, b, 0, z)


def _of_counts(ratio: sp.Expr, over: Range, domain: Domain) -> Iterator[Tails]:
    """From p(k + 1)/p(k) = (c + qk)/(k + s), where k + s counts the terms up to k."""
    x, (top, bottom) = over.symbol, sp.fraction(ratio)
    above, below = linear(top, x) if top.has(x) else (top, sp.S.Zero), linear(bottom, x)
    if not above or not below or below[1] == 0:
        return
    c, q, s = (tidy(e / below[1], domain) for e in (*above, below[0]))
    count, parts = x + s, "Integrating the incomplete {kind} function by parts, again and again, gives this sum."
    if not s.is_integer:
        return
    if q == 0:
        lower, upper = (f(count, c, evaluate=False) / sp.factorial(count - 1) for f in (sp.uppergamma, sp.lowergamma))
        yield Tails(lower, upper, -s, sp.oo, say(parts, kind="gamma"))
    elif is_positive(-q, domain):
        last, p, rest = (tidy(e, domain) for e in (-c / q, q / (q - 1), 1 / (1 - q)))
        yield Tails(_ratio(last - x, count, rest), _ratio(count, last - x, p), -s, last, say(parts, kind="beta"))
    elif is_positive(1 - q, domain):
        size, p = tidy(c / q - s + 1, domain), tidy(1 - q, domain)
        yield Tails(_ratio(size, count, p), _ratio(count, size, q), -s, sp.oo, say(parts, kind="beta"))


def _of_densities(slope: sp.Expr, x: sp.Symbol, domain: Domain) -> Iterator[Tails]:
    """From f′/f = −(2a + 1)(x − centre)/((x − centre)² + spread)."""
    top, bottom = (polynomial(e, x) or () for e in sp.fraction(slope))
    if (len(top), len(bottom)) != (2, 3):
        return
    constant, rate, last, middle = (e / bottom[2] for e in (*top, *bottom[:2]))
    centre, spread, a = (tidy(e, domain) for e in (-middle / 2, last - middle**2 / 4, -(rate + 1) / 2))
    if is_zero(constant + rate * centre, domain) and is_positive(spread, domain) and is_positive(a, domain):
        z = spread / ((x - centre) ** 2 + spread)
        outer = _ratio(a, sp.S.Half, z) / 2
        below, above = (sp.Piecewise((outer, side), (1 - outer, True)) for side in (x < centre, x > centre))
        reason = say("On each side of {c}, this is a beta integral in {z}.", c=centre, z=z)
        yield Tails(below, above, -sp.oo, sp.oo, reason)
