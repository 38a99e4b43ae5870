"""Whether the mass of the density can be differentiated under the integral sign."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import sympy as sp

from symstat.calculus.asymptotics import End, Unknown, limit
from symstat.calculus.conditions import positive
from symstat.calculus.derivative import derivative
from symstat.calculus.kinks import CannotCut, cases
from symstat.calculus.logs import log_of
from symstat.calculus.signs import interior
from symstat.calculus.terms import Span, put, symbols_of
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Range
from symstat.core.statistics import Indicator
from symstat.numerics.accurate import accurate
from symstat.numerics.quadrature import agrees

_POINTS = 12
_SWITCHES = (sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise, sp.Heaviside, sp.floor, sp.ceiling, Indicator)


@dataclass(frozen=True)
class Knot:
    """A place that moves with the parameters, and the density's limits just below and above it."""

    variable: sp.Symbol
    at: sp.Expr
    below: sp.Expr | None
    above: sp.Expr | None
    is_end: bool
    conditions: tuple[sp.Basic, ...] = ()  # under which these are the limits

    @property
    def known(self) -> bool:
        return self.below is not None and self.above is not None


@remembered
def piece_score(model: Declaration, piece: Piece) -> tuple[sp.Expr, ...]:
    """∂ log f/∂θ for one observation on this piece."""
    log_density = log_of(piece.density, model.domain.including(*piece.region))
    return tuple(derivative(log_density, p) for p in model.params)


@remembered
def smooth_pieces(model: Declaration) -> Declaration | None:
    """The same model, cut wherever a parameter moves a kink of the density. None if those cannot be placed."""
    pieces = []
    for piece in model.pieces:
        moving = [s for s in piece.density.atoms(*_SWITCHES) if symbols_of(s) & set(model.params)]
        moving = [s for s in moving if symbols_of(s) & set(model.variables)]
        if not moving:
            pieces += [piece] if piece.density != 0 else []
            continue
        *outer, last = piece.region
        try:
            found = cases(piece.density, Span(last.symbol, last.low, last.high, model.domain.including(*outer)))
        except CannotCut:
            return None
        if last.discrete or len(found) > 1 or any(expr.has(*moving) for expr, _ in found[0].cells):
            return None
        pieces += [Piece((*outer, Range(last.symbol, *span.ends)), expr) for expr, span in found[0].cells]
    return model if tuple(pieces) == model.pieces else replace(model, pieces=tuple(pieces))


def moving_ranges(model: Declaration) -> list[Range]:
    return [r for piece in model.pieces for r in piece.region if r.depends_on & set(model.params)]


def knots(model: Declaration) -> Iterator[Knot]:
    """For a continuous model whose pieces are smooth."""
    sides: dict[tuple[sp.Symbol, sp.Expr], dict[bool, sp.Expr | None]] = {}
    conditions: list[sp.Basic] = []
    for piece in model.pieces:
        for r in piece.region:
            others = [o for o in piece.region if o is not r and r.symbol not in o.depends_on]
            span = Span(r.symbol, r.low, r.high, model.domain.including(*others))
            for upper, end in enumerate(span.ends):
                if symbols_of(end) & set(model.params) and not _is_a_corner(piece, r.symbol, end):
                    value = limit(piece.density, span, bool(upper))
                    if (
                        value is None
                        and (vanishes := End(span, bool(upper)).either_way(partial(_vanishing, piece.density)))
                        is not None
                    ):
                        value = sp.S.Zero
                        conditions.append(vanishes)
                    same = (at for symbol, at in sides if symbol == r.symbol and is_zero(at - end, model.domain))
                    sides.setdefault((r.symbol, next(same, end)), {})[bool(upper)] = value and tidy(
                        value, interior(span.outer)
                    )
    for (variable, end), found in sides.items():
        yield Knot(
            variable, end, found.get(True, sp.S.Zero), found.get(False, sp.S.Zero), len(found) == 1, tuple(conditions)
        )


def _is_a_corner(piece: Piece, variable: sp.Symbol, end: sp.Expr) -> bool:
    """Whether another variable's range shrinks to a point here, which leaves no edge for the density to jump across."""
    return any(
        is_zero(put(r.high - r.low, variable, end)) for r in piece.region if variable in r.depends_on and not r.discrete
    )


def _vanishing(density: sp.Expr, end: End) -> sp.Basic:
    """The condition for a power of the distance from the end to tend to zero."""
    order = end.lead(density)[1]
    if order.exponent:
        raise Unknown
    return positive(-order.power)


def is_continuous(knot: Knot, model: Declaration) -> bool:
    """Whether the density is proved to have no jump here. An infinite peak is left to the score's variance."""
    if knot.below is None or knot.above is None:
        return False
    return knot.below == knot.above or is_zero(knot.below - knot.above, model.domain)


def is_a_jump(knot: Knot, model: Declaration) -> bool:
    """Whether the two limits are seen to differ. That they were not proved equal is not enough."""
    sides = sp.Tuple(knot.below, knot.above)
    points = islice(model.domain.covering(sides).points(), _POINTS)
    limits = (accurate([knot.below, knot.above], point) for point in points)
    return any(not np.isnan(pair).any() and not agrees(*pair) for pair in limits)
