"""The law of Y = g(X), by the change of variable on each monotone branch of g."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cmp_to_key
from itertools import islice, pairwise
from typing import Any

import sympy as sp

from symstat.calculus.integrate import total
from symstat.calculus.roots import solve_for
from symstat.calculus.tidy import is_zero, tidy
from symstat.core import budget
from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Domain, Range
from symstat.core.errors import ModelError
from symstat.core.printing import text
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.language.declare import read_names
from symstat.language.order import precedes, with_assumptions
from symstat.language.support import disjoint, on_common_variables
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees, quadrature
from symstat.results.formula import read_formula
from symstat.theory.transform_branches import Branch, branches

_Y = sp.Dummy("y", real=True)


def transform(model: Declaration, function: Any, variable: str | None = None) -> Declaration:
    """The model of g(X), whose observation keeps its name unless `variable` gives another."""
    if len(model.variables) > 1:
        raise ModelError("transform takes a model of one variable: take a marginal first")
    g = read_formula(function, model.names)
    if g.has(SampleStatistic) or model.x not in g.free_symbols:
        raise ModelError(f"a transformation is a function of one observation {model.x}, and {text(g)} is not")
    name, *others = read_names(variable or model.x.name, "variable")
    if others or (name != model.x.name and name in model.names):
        raise ModelError(f"the new variable needs one name that the model has not taken, and {variable!r} is not")
    try:
        law = budget.attempt(lambda: _law(model, g, Observed(name, real=True)))
        if law is None:
            raise ModelError(f"the work did not end within its budget of {budget.allowed():g} seconds")
    except ModelError as reason:
        raise ModelError(f"cannot find the law of {text(g)}: {reason}") from None
    return law


def _law(model: Declaration, g: sp.Expr, y: Observed) -> Declaration:
    domain = model.domain
    images = [
        _image(branch, piece.density, domain)
        for piece in model.pieces
        for branch in branches(g, piece.region[0], domain)
    ]
    lattices, intervals = ([p for p in images if p.region[0].discrete == kind] for kind in (True, False))
    added = [*_added(lattices, domain), *_added(intervals, domain)]
    (y,), regions = on_common_variables([(with_assumptions(replace(p.region[0], symbol=y), domain),) for p in added])
    regions = disjoint(regions, [text(region[0]) for region in regions], domain)
    pieces = tuple(
        Piece(
            region,
            tidy(p.density.xreplace({_Y: region[0].low if region[0].is_point else y}), domain.including(*region)),
        )
        for region, p in zip(regions, added, strict=True)
    )
    law = replace(model, variables=(y,), pieces=pieces, name=model.name and f"{model.name}, transformed by {text(g)}")
    if not _confirmed(model, g, law):
        raise ModelError("quadrature did not confirm the density that was found")
    return law


def _image(branch: Branch, density: sp.Expr, domain: Domain) -> Piece:
    """The values that one branch gives to Y, and its share of their density."""
    where, formula, direction = branch
    x = where.symbol
    if direction == 0:
        if formula.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo):
            raise ModelError(f"it is not a real number at {text(where)}")
        return Piece((Range.lattice(_Y, formula, formula),), _mass(density, where, domain))
    rising = direction > 0
    at_low = _end(formula, x, where.low, "+", -direction * sp.oo, domain), where.low_closed
    at_high = _end(formula, x, where.high, "-", direction * sp.oo, domain), where.high_closed
    (low, low_closed), (high, high_closed) = (at_low, at_high) if rising else (at_high, at_low)
    image = Range(_Y, low, high, low_closed and not low.is_infinite, high_closed and not high.is_infinite)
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


def _end(formula: sp.Expr, x: sp.Symbol, end: sp.Expr, side: str, infinity: sp.Expr, domain: Domain) -> sp.Expr:
    """The limit at one end. The branch is monotone, so an infinite limit has a known sign."""
    value = formula.xreplace({x: end})
    unsettled = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds, sp.Limit)
    if value not in (sp.zoo, sp.oo, -sp.oo) and value.has(*unsettled):
        try:
            value = sp.limit(formula, x, end, side)
        except NotImplementedError:
            value = sp.nan
    if value is sp.zoo or (value.as_coeff_Mul()[0] in (sp.oo, -sp.oo)):
        return infinity
    if value.has(*unsettled):
        raise ModelError(f"its limit at {text(end)} could not be found")
    return tidy(value, domain)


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
    """Whether E[w(g(X))] = E[w(Y)] by quadrature, for a constant w and for a bounded, increasing one."""

    def expected(of: Declaration, y: sp.Expr, weight: int, point: dict) -> float | None:
        w = 2 + weight * sp.atan(y - sp.Rational(1, 3))
        parts = [quadrature(w * piece.density, piece.region, point) for piece in of.pieces]
        return None if None in parts else sum(part or 0.0 for part in parts)

    verdicts = []
    for point in islice(model.domain.points(), 3):
        pairs = [(expected(model, g, weight, point), expected(law, law.x, weight, point)) for weight in (0, 1)]
        if all(None not in pair for pair in pairs):
            verdicts.append(all(agrees(*pair) for pair in pairs))
    return bool(verdicts) and all(verdicts)
