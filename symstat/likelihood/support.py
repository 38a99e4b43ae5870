"""The support as the likelihood sees it: indicators of pieces, and moving ends as bounds on extremes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from symstat.calculus.signs import is_positive, sign
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Domain, Range
from symstat.core.statistics import SampleMax, SampleMin, observed_in
from symstat.likelihood.separation import collected, separate

_LARGEST_TABLE = 12


@dataclass(frozen=True)
class End:
    """The likelihood vanishes unless term(xᵢ) ≤ bound(θ) for all i; or ≥, at a lower end."""

    term: sp.Expr
    bound: sp.Expr
    upper: bool
    closed: bool = True

    @property
    def statistic(self) -> sp.Expr:
        return (SampleMax if self.upper else SampleMin)(self.term)

    @property
    def condition(self) -> sp.Basic:
        """The constraint on the parameters, on the closure of the support."""
        return (sp.Ge if self.upper else sp.Le)(self.bound, self.statistic, evaluate=False)

    @property
    def slack(self) -> sp.Expr:
        """What the constraint keeps from being negative."""
        return self.bound - self.statistic if self.upper else self.statistic - self.bound


def domain_on(model: Declaration, piece: Piece) -> Domain:
    return model.domain.including(*piece.region)


def with_values(model: Declaration, fixed: Mapping[sp.Symbol, sp.Expr]) -> Declaration:
    """The smaller model that is left when these parameters are fixed."""
    pieces = (Piece(tuple(r.substitute(fixed) for r in p.region), p.density.xreplace(fixed)) for p in model.pieces)
    free = tuple(r.substitute(fixed) for r in model.param_ranges if r.symbol not in fixed)
    return replace(model, pieces=tuple(piece for piece in pieces if piece.density != 0), param_ranges=free)


def _meets(below: Range, above: Range) -> bool:
    return below.high == above.low or (below.discrete and sp.expand(above.low - below.high) == 1)


def _free_ends(model: Declaration) -> tuple[list[Range], list[Range]]:
    """The ranges whose low end, and those whose high end, is not a knot between two pieces."""
    ranges = list(dict.fromkeys(r for piece in model.pieces for r in piece.region))
    pairs = [(a, b) for a in ranges for b in ranges if a != b and a.symbol == b.symbol and _meets(a, b)]
    return [r for r in ranges if all(r != b for _, b in pairs)], [r for r in ranges if all(r != a for a, _ in pairs)]


@remembered
def support_domain(model: Declaration) -> Domain:
    """The model's domain with ranges that hold the whole support."""
    if len(model.pieces) == 1:
        return domain_on(model, model.pieces[0])
    lows, highs = _free_ends(model)
    hull = []
    for v in model.variables:
        low = _outermost([(r.low, r.low_closed) for r in lows if r.symbol == v], -1)
        high = _outermost([(r.high, r.high_closed) for r in highs if r.symbol == v], 1)
        hull.append(Range(v, low[0], high[0], low[1], high[1]))
    return model.domain.including(*hull)


def _outermost(ends: list[tuple[sp.Expr, bool]], direction: int) -> tuple[sp.Expr, bool]:
    if len(ends) == 1 or (ends and all(end.is_number for end, _ in ends)):
        return max(ends, key=lambda pair: direction * pair[0]) if len(ends) > 1 else ends[0]
    return direction * sp.oo, False


def membership(model: Declaration, piece: Piece) -> sp.Basic:
    """The condition that tells this piece from the others, for a point of the support."""
    hull = support_domain(model)
    conditions = []
    for r in piece.region:
        if r.is_point:
            conditions.append(sp.Eq(r.symbol, r.low, evaluate=False))
            continue
        outer = hull[r.symbol].inequalities
        conditions += [limit for limit in r.inequalities if limit not in outer]
        if r.discrete and r.step != 1:
            anchor = r.high if r.low.is_infinite else r.low
            conditions.append(sp.Eq(sp.Mod(r.symbol - anchor, r.step), 0, evaluate=False))
    return sp.And(*conditions)


def within(piece: Piece) -> sp.Basic:
    """The condition that a point lies on the closure of this piece."""
    limits = (limit for r in piece.region for limit in r.inequalities)
    return sp.And(*((sp.Ge if limit.rel_op[0] == ">" else sp.Le)(*limit.args) for limit in limits))


def as_table(model: Declaration) -> tuple[Piece, ...] | None:
    """One piece for each value, if the support is a short fixed list of numbers."""
    cells: list[Piece] = []
    for piece in model.pieces:
        r = piece.region[0]
        if len(piece.region) > 1 or not (r.is_point or r.discrete) or not (r.low.is_Rational and r.high.is_Rational):
            return None
        count = 1 if r.is_point else int((r.high - r.low) / r.step) + 1
        if len(cells) + count > _LARGEST_TABLE:
            return None
        for value in (r.low + i * (r.step or 0) for i in range(count)):
            cells.append(Piece((Range.lattice(r.symbol, value, value),), piece.density.xreplace({r.symbol: value})))
    return tuple(cell for cell in cells if cell.density != 0)


@remembered
def moving_ends(model: Declaration) -> tuple[End, ...] | None:
    """The ends of the support that depend on the parameters, or None if bounds on extremes cannot describe them."""
    params, ends = set(model.params), []
    for upper, ranges in enumerate(_free_ends(model)):
        for r in ranges:
            edge, closed = (r.high, r.high_closed) if upper else (r.low, r.low_closed)
            if not edge.free_symbols & params:
                continue
            rivals = {other.high if upper else other.low for other in ranges if other.symbol == r.symbol}
            if len(rivals) > 1 or (r.discrete and not upper and not (edge.is_integer and r.step == 1)):
                return None
            end = _as_end(edge - r.symbol if upper else r.symbol - edge, closed, model)
            if end is None:
                return None
            ends.append(end)
    return _merged(list(dict.fromkeys(ends)), model)


def _as_end(slack: sp.Expr, closed: bool, model: Declaration) -> End | None:
    """Write slack ≥ 0 as a bound on a function of the data."""
    params, domain = set(model.params), support_domain(model)
    parts = collected(separate(slack, params, domain))
    moving = [part for part, factor in parts.items() if factor.free_symbols & params]
    if len(moving) != 1 or any(part.free_symbols & params for part in parts):
        return None
    direction, weight = sign(moving[0], domain), parts.pop(moving[0])
    if not direction:
        return None
    term = -sp.Add(*(factor * part for part, factor in parts.items())) / moving[0]
    flip = -1 if term.could_extract_minus_sign() else 1
    return End(flip * term, flip * weight, flip * direction > 0, closed)


def _merged(ends: list[End], model: Declaration) -> tuple[End, ...]:
    """Two ends that spread from a fixed centre are one constraint: -θ ≤ x ≤ θ is |x| ≤ θ."""
    params = set(model.params)
    for low in (end for end in ends if not end.upper):
        for high in (end for end in ends if end.upper and end.term == low.term):
            (a, down), (b, up) = (sp.expand_mul(end.bound).as_independent(*params, as_Add=True) for end in (low, high))
            ratio = sp.cancel(-up / down)
            if ratio.free_symbols & params or observed_in(ratio) or not is_positive(ratio, model.domain):
                continue
            if ratio == 1:
                joined = End(abs(low.term - (a + b) / 2), up + (b - a) / 2, True, high.closed)
            else:
                scale, bound = up.as_independent(*params, as_Add=False)
                sides = (a - low.term) * ratio / scale, (low.term - b) / scale
                joined = End((sp.Max if scale.is_positive else sp.Min)(*sides), bound, bool(scale.is_positive))
            return _merged([joined, *(end for end in ends if end not in (low, high))], model)
    return tuple(ends)


def binary_symbols(model: Declaration) -> list[sp.Symbol]:
    """The variables and covariates that are 0 or 1."""
    ranges = (*model.covariate_ranges, *(model.pieces[0].region if len(model.pieces) == 1 else ()))
    return [r.symbol for r in ranges if r.step == 1 and (r.low, r.high) == (0, 1)]


def by_cases(e: sp.Expr, binary: list[sp.Symbol], apply: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """apply(e), written as (1 - z)·apply(e at 0) + z·apply(e at 1) for each of these symbols that it holds."""
    for z in binary:
        if z in e.free_symbols:
            off, on = (by_cases(e.xreplace({z: sp.Integer(value)}), binary, apply) for value in (0, 1))
            return (1 - z) * off + z * on
    return apply(e)
