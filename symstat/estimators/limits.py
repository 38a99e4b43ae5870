"""Limits of formulas: as the sample grows, and at the edge of a range."""

import sympy as sp

from symstat.calculus.asymptotics import limit
from symstat.calculus.signs import EMPTY, sign
from symstat.calculus.terms import Span
from symstat.core import budget
from symstat.core.domain import Domain
from symstat.core.statistics import Indicator

_SHARE = 0.15


def limit_at(e: sp.Expr, symbol: sp.Symbol, point: sp.Expr, side: str = "+", domain: Domain = EMPTY) -> sp.Expr | None:
    """The one-sided limit, which may be infinite, or None if it was not found."""
    if symbol not in e.free_symbols:
        return e
    if e.has(Indicator, sp.hyper, sp.Sum, sp.Integral, sp.Piecewise):
        return None
    upper = point == sp.oo or (side == "-" and point != -sp.oo)
    other = (sp.S.One if upper else -sp.S.One) if point.is_infinite else point + (-1 if upper else 1)
    outer = Domain(tuple(r for r in domain if r.symbol != symbol and symbol not in r.depends_on))
    span = Span(symbol, *((other, point) if upper else (point, other)), outer)
    if not e.has(sp.Abs) and (found := limit(e, span, upper)) is not None:
        return found
    found = budget.attempt(lambda: _by_series(e, symbol, point, side), _SHARE)
    if found is None or found.has(sp.Limit, sp.nan, sp.AccumBounds):
        return None
    # The limit of rⁿ comes as exp(∞ sign(log r)), which says nothing until that sign is known.
    found = found.replace(sp.sign, lambda z: sp.S(sign(z, outer) or sp.sign(z)))
    return None if any(f.has(sp.oo, -sp.oo) for f in found.atoms(sp.Function)) else found


def _by_series(e: sp.Expr, symbol: sp.Symbol, point: sp.Expr, side: str) -> sp.Expr | None:
    if any(clip.has(symbol) for clip in e.atoms(sp.Min, sp.Max)):  # SymPy has no series for these
        return None
    z = sp.Dummy(positive=True)
    near = z * sp.sign(point) if point.is_infinite else point + (1 if side == "+" else -1) / z
    moved = e.xreplace({symbol: near}).replace(sp.harmonic, lambda k, m=1: sp.harmonic(k, m).rewrite(sp.polygamma))
    try:
        return sp.limit(moved.rewrite(sp.beta, sp.gamma), z, sp.oo)
    except (NotImplementedError, sp.PoleError, ValueError):  # how `limit` declines
        return None


def in_large_samples(e: sp.Expr, size: sp.Symbol, domain: Domain) -> sp.Expr | None:
    """The limit as n grows. An indicator settles down first, and a formula by parity must have one limit."""
    for indicator in e.atoms(Indicator):
        if indicator.has(size) and isinstance(
            indicator.condition, sp.StrictGreaterThan | sp.GreaterThan | sp.Lt | sp.Le
        ):
            gap = limit_at(indicator.condition.gts - indicator.condition.lts, size, sp.oo, domain=domain)
            side = gap is not None and (sp.sign(gap) if gap in (sp.oo, -sp.oo) else sign(gap, domain))
            if side:
                e = e.xreplace({indicator: sp.Integer(int(bool(side > 0)))})
    if isinstance(e, sp.Piecewise):
        limits = {limit_at(branch, size, sp.oo, domain=domain) for branch, _ in e.args}
        return limits.pop() if len(limits) == 1 else None
    return limit_at(e, size, sp.oo, domain=domain)


def is_rough(e: sp.Expr, symbol: sp.Symbol, point: sp.Expr, both_sides: bool) -> bool:
    """Whether the function or one of its first derivatives is shown to blow up at the point, or to jump there."""
    for _ in range(4):
        limits = [limit_at(e, symbol, point, side) for side in ("+-" if both_sides else "+")]
        if any(value is not None and value.has(sp.oo, -sp.oo, sp.zoo) for value in limits):
            return True
        if None in limits:
            return False
        if (limits[0] - limits[-1]).is_nonzero:  # type: ignore[operator]
            return True
        e = e.diff(symbol).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
    return False
