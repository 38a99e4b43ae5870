"""The mass below and above x on each stretch of the support, and the formulas for all real x that follow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import sympy as sp

from symstat.calculus.checking import confirmed, points_where
from symstat.calculus.conditions import decide
from symstat.calculus.integrate import total, unevaluated
from symstat.calculus.kinks import CannotCut, cases
from symstat.calculus.signs import is_nonnegative
from symstat.calculus.terms import Span, put
from symstat.calculus.tidy import size, tidy
from symstat.calculus.total import Total, is_open
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Domain, Range
from symstat.core.errors import SymstatError
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import quadrature
from symstat.theory.special_tails import special_tails

_LISTED = 4  # a lattice of so few points is taken point by point


@dataclass(frozen=True)
class Stretch:
    """Where the density has one smooth formula. `below` and `above` are its own mass up to x, and beyond x."""

    range: Range
    density: sp.Expr
    mass: sp.Expr
    below: Total
    above: Total
    integrand: sp.Expr  # the density in the variable of integration
    variable: sp.Symbol


@dataclass(frozen=True)
class Cumulative:
    """P(X ≤ x) and P(X > x), in the model's own variable, for x in the range."""

    range: Range
    density: sp.Expr
    cdf: sp.Expr
    survival: sp.Expr


@remembered
def cumulative(model: Declaration) -> tuple[Cumulative, ...]:
    """The CDF and the survival function on each stretch of the support, from left to right.

    Either may hold an `Integral` or a `Sum`.
    """
    parts, found = stretches(model), []
    for i, part in enumerate(parts):
        domain = model.domain.including(part.range)
        if in_order(model):
            before, after = (sp.Add(*(p.mass for p in others)) for others in (parts[:i], parts[i + 1 :]))
        else:
            others = [p for p in parts if p is not part]
            before, after = (sp.Add(*(share(p, model.x, upper) for p in others)) for upper in (False, True))
        cdf, survival = _neat(before + part.below.value, domain), _neat(after + part.above.value, domain)
        found.append(Cumulative(part.range, part.density, _or_rest(cdf, survival), _or_rest(survival, cdf)))
    return tuple(found)


def _neat(e: sp.Expr, domain: Domain) -> sp.Expr:
    return e if is_open(e) or e.has(sp.Piecewise) else tidy(e, domain)


def _or_rest(tail: sp.Expr, other: sp.Expr) -> sp.Expr:
    """A tail's own formula, unless one minus the other tail is closed where it is not, or is shorter."""
    if is_open(other):
        return tail
    return 1 - other if is_open(tail) or size(1 - other) < size(tail) else tail


@remembered
def stretches(model: Declaration) -> tuple[Stretch, ...]:
    if len(model.variables) > 1:
        raise SymstatError("this needs a model of one variable: take a marginal first")
    cells = [cell for piece in model.pieces for cell in _cells(piece.density, piece.region[0], model.domain)]
    point = next(model.domain.points())
    cells.sort(key=lambda cell: (float(evaluate(cell[1].low, point)), float(evaluate(cell[1].high, point))))
    return tuple(_stretch(model, density, over, alone=len(cells) == 1) for density, over in cells)


@remembered
def in_order(model: Declaration) -> bool:
    """Whether each stretch ends before the next begins, as the even and the odd numbers do not."""
    ends = [(a.range.high, b.range.low) for a, b in pairwise(stretches(model))]
    return all(not (high - low).is_infinite and is_nonnegative(low - high, model.domain) for high, low in ends)


def _cells(density: sp.Expr, over: Range, domain: Domain) -> Iterator[tuple[sp.Expr, Range]]:
    x = over.symbol
    if over.step is not None or over.is_point:
        count = sp.S.One if over.is_point else (over.high - over.low) / over.step + 1
        if not (count.is_Integer and count <= _LISTED):
            yield density, over
            return
        for point in (over.low + i * (over.step or 0) for i in range(count)):
            yield tidy(put(density, x, point), domain), Range.lattice(x, point, point)
        return
    try:
        found = cases(density, Span(x, over.low, over.high, domain, False))
    except CannotCut:
        found = []
    if len(found) != 1:
        yield density, over
        return
    yield from ((smooth, replace(over, low=span.low, high=span.high)) for smooth, span in found[0].cells)


def _stretch(model: Declaration, density: sp.Expr, over: Range, alone: bool) -> Stretch:
    x = model.x
    variable = model.fresh(*("kji" if over.discrete else "tvw"), **x.assumptions0)
    integrand, whole = put(density, x, variable), replace(over, symbol=variable)
    if over.is_point:
        return Stretch(
            over, density, density, Total("closed", density), Total("closed", sp.S.Zero), integrand, variable
        )
    domain = model.domain.including(over)
    tails = replace(whole, high=x), replace(whole, low=x + (over.step or 0))
    below, above = (_checked(integrand, tail, domain) for tail in tails)
    mass = sp.S.One if alone else _checked(integrand, whole, model.domain).value
    if not (below.closed or above.closed or is_open(mass)):
        for *shares, reason in special_tails(density, over, model.domain):
            values = [mass * part for part in shares]
            if all(_agrees(value, integrand, tail, domain) for value, tail in zip(values, tails, strict=True)):
                below, above = (Total("closed", value, argument=(reason,)) for value in values)
    return Stretch(over, density, mass, below, above, integrand, variable)


def _agrees(value: sp.Expr, integrand: sp.Expr, over: Range, domain: Domain) -> bool:
    return confirmed(value, partial(quadrature, integrand, (over,)), points_where((), domain))


def _checked(integrand: sp.Expr, over: Range, domain: Domain) -> Total:
    """Part of a mass of 1 always converges, so what does not close is implicit."""
    found = total(integrand, over, domain)
    if found.closed and not found.conditions and _agrees(found.value, integrand, over, domain):
        return found
    return Total("implicit", unevaluated(integrand, over, domain))


def tail_at(model: Declaration, x: sp.Expr, upper: bool = False, strictly: bool = False) -> sp.Expr:
    """P(X ≤ x) for any real x, or with `strictly` P(X < x). With `upper`, one minus that."""
    if not in_order(model):
        return sp.Add(*(share(part, x, upper, strictly) for part in stretches(model)))
    parts, cases_, passed = stretches(model), [], sp.S.Zero
    level = sp.Integer(upper)
    for i, (part, on) in enumerate(zip(parts, cumulative(model), strict=True)):
        inside = on.survival if upper else on.cdf
        touches = i and parts[i - 1].range.high == part.range.low and not part.range.discrete
        cases_ += _cases(part.range, x, None if touches else level, inside, strictly)
        passed += part.mass
        level = _neat(1 - passed if upper else passed, model.domain)
    return by_cases([*cases_, (sp.Integer(not upper), sp.true)], model.domain)


def share(part: Stretch, x: sp.Expr, upper: bool, strictly: bool = False) -> sp.Expr:
    """One stretch's part of a tail, for any real x."""
    first, inside, last = (part.mass, part.above.value, 0) if upper else (sp.S.Zero, part.below.value, part.mass)
    return by_cases([*_cases(part.range, x, first, inside, strictly), (sp.S(last), sp.true)], Domain())


def _cases(r: Range, x: sp.Expr, before: sp.Expr | None, inside: sp.Expr, strictly: bool) -> list[tuple]:
    """The value left of the range, and the value within it."""
    short_of = sp.Le if strictly and r.discrete else sp.Lt
    found = []
    if before is not None and r.low != -sp.oo:
        found.append((before, (short_of if r.discrete else sp.Le)(x, r.low, evaluate=False)))
    if not r.is_point:
        value = put(inside, r.symbol, last_point(r, x, strictly))
        found.append((value, sp.true if r.high == sp.oo else short_of(x, r.high, evaluate=False)))
    return found


def last_point(r: Range, x: sp.Expr, strictly: bool = False) -> sp.Expr:
    """The last point of a lattice that is at most x, or below x. On an interval, x itself."""
    if r.step is None:
        return x
    origin = next((end for end in (r.low, r.high) if not end.is_infinite), sp.S.Zero)
    origin = sp.S.Zero if r.step == 1 and origin.is_integer else origin
    steps = (x - origin) / r.step
    return origin + r.step * (sp.ceiling(steps) - 1 if strictly else sp.floor(steps))


def by_cases(pairs: list[tuple[sp.Expr, sp.Basic]], domain: Domain) -> sp.Expr:
    """The first value whose condition holds, without the cases that the domain rules out."""
    kept: list[tuple[sp.Expr, sp.Basic]] = []
    for value, condition in pairs:
        answer = decide(condition, domain)
        if answer is not False:
            kept.append((value, sp.true if answer else condition))
        if answer:
            break
    return kept[0][0] if len({value for value, _ in kept}) == 1 else sp.Piecewise(*kept, evaluate=False)
