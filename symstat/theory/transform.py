"""The law of Y = g(X), by the change of variable on each monotone branch of g."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cmp_to_key, partial
from itertools import islice, pairwise
from typing import Any

import sympy as sp

from symstat.calculus.asymptotics import limit
from symstat.calculus.checking import confirmed
from symstat.calculus.integrate import total
from symstat.calculus.roots import solve_for
from symstat.calculus.terms import Span
from symstat.calculus.tidy import is_zero, tidy
from symstat.core import budget
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Point, Range
from symstat.core.errors import ModelError
from symstat.core.printing import text
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.language.declare import read_names
from symstat.language.labels import labelled
from symstat.language.order import precedes, with_assumptions
from symstat.language.support import disjoint, on_common_variables
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees, quadrature
from symstat.results.formula import read_formula
from symstat.theory.expectation import numerically
from symstat.theory.transform_branches import Branch, branches

_Y = sp.Dummy("y", real=True)
_NO_LIMIT = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I, sp.AccumBounds, sp.Limit)


def transform(model: Declaration, function: Any, variable: str | None = None) -> Declaration:
    """The model of g(X), whose observation keeps its name unless `variable` or a left side `Y =` gives another."""
    if len(model.variables) > 1:
        raise ModelError("transform takes a model of one variable: take a marginal first")
    if isinstance(function, str) and len(parts := labelled(function)) == 1:
        label, function = parts[0]
        variable = variable or (label.lower() if len(label) == 1 else label)
    g = read_formula(function, model.names)
    if g.has(SampleStatistic) or model.x not in g.free_symbols:
        raise ModelError(f"a transformation is a function of one observation {model.x}, and {text(g)} is not")
    name, *others = read_names(variable or model.x.name, "variable")
    if others or (name != model.x.name and name in model.names):
        raise ModelError(f"the new variable needs one name that the model has not taken, and {variable!r} is not")
    try:
        find = _rounded if isinstance(g, sp.floor | sp.ceiling) else _law
        law = budget.attempt(lambda: find(model, g, Observed(name, real=True)))
        if law is None:
            raise ModelError(f"the work did not end within its budget of {budget.allowed():g} seconds")
    except ModelError as reason:
        raise ModelError(f"cannot find the law of {text(g)}: {reason}") from None
    return replace(law, name=model.name and f"{model.name}, transformed by {text(g)}")


def _law(model: Declaration, g: sp.Expr, y: Observed) -> Declaration:
    domain = model.domain
    images = [
        _image(branch, piece.density, domain)
        for piece in model.pieces
        for branch in branches(g, piece.region[0], domain)
    ]
    lattices, intervals = ([p for p in images if p.region[0].discrete == kind] for kind in (True, False))
    law = _declared(model, [*_added(lattices, domain), *map(_without_poles, _added(intervals, domain))], y)
    if not _confirmed(model, g, law):
        raise ModelError("quadrature did not confirm the density that was found")
    return law


def _rounded(model: Declaration, g: sp.floor | sp.ceiling, y: Observed) -> Declaration:
    """A whole number takes the probability of the unit interval that rounds to it."""
    inner, shift = _law(model, g.args[0], y), int(isinstance(g, sp.ceiling))
    pieces = []
    for piece in inner.pieces:
        (where,) = piece.region
        if where.discrete or not all(end.is_integer or end.is_infinite for end in (where.low, where.high)):
            raise ModelError(f"rounding needs a continuous law between whole numbers, and here {text(where)}")
        values = with_assumptions(Range.lattice(_Y, where.low + shift, where.high - 1 + shift), model.domain)
        cell = Range(inner.x, values.symbol - shift, values.symbol + 1 - shift)
        here = model.domain.including(values)
        mass = _mass(piece.density, cell, here)
        if not confirmed(mass, partial(quadrature, piece.density, (cell,)), here.points()):
            raise ModelError("quadrature did not confirm the probabilities that were found")
        pieces.append(Piece((replace(values, symbol=_Y),), mass.xreplace({values.symbol: _Y})))
    return _declared(model, pieces, y)


def _declared(model: Declaration, found: list[Piece], y: Observed) -> Declaration:
    """The model with these pieces, in a variable that has the assumptions of their ranges."""
    domain = model.domain
    (y,), regions = on_common_variables([(with_assumptions(replace(p.region[0], symbol=y), domain),) for p in found])
    pieces = []
    for (where,), piece in zip(disjoint(regions, [text(r) for r in regions], domain), found, strict=True):
        density = piece.density.xreplace({_Y: where.low if where.is_point else y})
        pieces.append(Piece((where,), tidy(density, domain.including(where))))
    return replace(model, variables=(y,), pieces=tuple(pieces))


def _without_poles(piece: Piece) -> Piece:
    """Leave out an end at which the density is infinite, as it is at the image of a turning point."""
    (where,) = piece.region
    low_closed, high_closed = (
        closed and not piece.density.xreplace({_Y: end}).has(sp.zoo, sp.nan)
        for end, closed in ((where.low, where.low_closed), (where.high, where.high_closed))
    )
    return Piece((replace(where, low_closed=low_closed, high_closed=high_closed),), piece.density)


def _image(branch: Branch, density: sp.Expr, domain: Domain) -> Piece:
    """The values that one branch gives to Y, and its share of their density."""
    where, formula, direction = branch
    x = where.symbol
    if direction == 0:
        if formula.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo):
            raise ModelError(f"it is not a real number at {text(where)}")
        return Piece((Range.lattice(_Y, formula, formula),), _mass(density, where, domain))
    (low, low_closed), (high, high_closed) = (_end(branch, upper, domain) for upper in (direction < 0, direction > 0))
    image = Range(_Y, low, high, low_closed, high_closed)
    if where.step is not None:
        step = direction * formula.diff(x) * where.step
        unanchored = low.is_infinite and high.is_infinite and (step != 1 or not formula.subs(x, 0).is_integer)
        if not step.is_Rational or unanchored:
            raise ModelError("its values are not a short list, or evenly spaced by a number, as a support's must be")
        image = replace(image, step=step)
    inverse = _inverse(branch, image, domain)
    jacobian = 1 if where.discrete else direction * inverse.diff(_Y)
    return Piece((image,), _within(density.xreplace({x: inverse}) * jacobian, image, domain))


def _within(e: sp.Expr, image: Range, domain: Domain) -> sp.Expr:
    """The expression, simplified by the sign that Y has on this image."""
    signed = with_assumptions(image, domain)
    return tidy(e.xreplace({_Y: signed.symbol}), domain.including(signed)).xreplace({signed.symbol: _Y})


def _mass(density: sp.Expr, where: Range, domain: Domain) -> sp.Expr:
    if where.is_point:
        return density.xreplace({where.symbol: where.low})
    found = total(density, where, domain)
    if not found.closed:
        raise ModelError(f"the probability of {text(where)} has no closed form here")
    return found.value


def _end(branch: Branch, upper: bool, domain: Domain) -> tuple[sp.Expr, bool]:
    """The limit at one end of a branch, and whether it is attained."""
    where = branch.where
    value = limit(branch.formula, Span(where.symbol, where.low, where.high, domain), upper)
    end = where.high if upper else where.low
    if value is None:
        with suppress(NotImplementedError):
            value = sp.limit(branch.formula, where.symbol, end, "-" if upper else "+")
    if value is None or (value not in (sp.oo, -sp.oo) and value.has(*_NO_LIMIT)):
        raise ModelError(f"its limit at {text(end)} could not be found")
    if value.is_infinite:
        return value, False
    return tidy(value, domain), where.high_closed if upper else where.low_closed


def _inverse(branch: Branch, image: Range, domain: Domain) -> sp.Expr:
    """The root of g(x) = y that leads back into the branch."""
    where, formula, _ = branch
    x, here = where.symbol, domain.including(where)
    signed = with_assumptions(replace(image, low_closed=False, high_closed=False, step=None), domain)
    points = list(islice(here.points(), 6))
    for root in solve_for(formula - signed.symbol, x, here.including(signed)) or ():
        if all(agrees(evaluate(root, p | {signed.symbol: evaluate(formula, p)}), p[x]) for p in points):
            return root.xreplace({signed.symbol: _Y})
    raise ModelError(f"it has no inverse in closed form for {text(where)}")


def _added(images: Sequence[Piece], domain: Domain) -> list[Piece]:
    """Disjoint pieces, with the densities added where images overlap."""
    ranges = [piece.region[0] for piece in images]
    if all(r.is_point for r in ranges):
        masses: dict[Range, sp.Expr] = {}
        for r, piece in zip(ranges, images, strict=True):
            masses[r] = masses.get(r, 0) + piece.density
        return [Piece((r,), masses[r]) for r in sorted(masses, key=lambda r: _in_order(domain)(r.low))]
    step = _common_step(ranges)
    # A lattice is taken up to one step past its last value, so that lattices abut as intervals do.
    spans = [(r.low, r.high + (step or 0)) for r in ranges]
    cuts = sorted(dict.fromkeys(end for span in spans for end in span), key=_in_order(domain))
    pieces: list[Piece] = []
    for i, (low, high) in enumerate(pairwise(cuts)):
        over = [p for p, (a, b) in zip(images, spans, strict=True) if cuts.index(a) <= i < cuts.index(b)]
        if not over:
            continue
        density = sp.Add(*(p.density for p in over))
        low_closed = i > 0 or any(r.low == low and r.low_closed for r in ranges)
        high_closed = high == cuts[-1] and any(r.high == high and r.high_closed for r in ranges)
        found = Range.lattice(_Y, low, high - step, step) if step else Range(_Y, low, high, low_closed, high_closed)
        if pieces and _continues(pieces[-1], found, density, domain):
            before = pieces.pop().region[0]
            found = replace(found, low=before.low, low_closed=before.low_closed)
        pieces.append(Piece((found,), density))
    return pieces


def _continues(before: Piece, found: Range, density: sp.Expr, domain: Domain) -> bool:
    """Whether the piece before ends where this one starts, and this formula serves for both."""
    (last,) = before.region
    if last.high + (found.step or 0) != found.low:
        return False
    difference = density - before.density
    return is_zero(difference.xreplace({_Y: last.low}) if last.is_point else difference, domain.including(last))


def _common_step(ranges: list[Range]) -> sp.Expr | None:
    if not ranges[0].discrete:
        return None
    step, *others = dict.fromkeys(r.step for r in ranges if not r.is_point)
    ends = [end for r in ranges for end in (r.low, r.high) if not end.is_infinite]
    if others or not all(((end - ends[0]) / step).is_integer for end in ends):
        raise ModelError("its values are not evenly spaced, as a support's must be")
    return step


def _in_order(domain: Domain) -> Any:
    def compare(a: sp.Expr, b: sp.Expr) -> int:
        for order, (first, second) in ((-1, (a, b)), (1, (b, a))):
            if precedes(first, second, domain, strictly=False):
                return order
        raise ModelError(f"its support depends on which of {text(a)} and {text(b)} is the greater")

    return cmp_to_key(compare)


def _confirmed(model: Declaration, g: sp.Expr, law: Declaration) -> bool:
    """Whether Y has mass 1 by quadrature, and E[w(Y)] = E[w(g(X))] for a bounded, increasing w."""

    def w(y: sp.Expr) -> sp.Expr:
        return 2 + sp.atan(y - sp.Rational(1, 3))

    def both_ratios(point: Point) -> list[float] | None:
        mass, of_y = numerically(law, lambda _: sp.S.One, point), numerically(law, lambda _: w(law.x), point)
        of_x = numerically(model, lambda _: w(g), point)
        return None if mass is None or of_y is None or of_x is None else [mass, of_y / of_x]

    return confirmed(sp.S.One, both_ratios, model.domain.points())
