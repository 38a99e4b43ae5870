"""Whether values lie in a range, or in a model's support."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.numerics.evaluate import Values, evaluate

_ROUNDING = 4 * np.finfo(float).eps


def in_range(r: Range, values: Values) -> Any:
    """Whether the symbol's value lies in its range. An end that holds a symbol with no value restricts nothing."""
    value = np.asarray(values[r.symbol], dtype=float)
    inside = ~np.isnan(value)
    for end, side, closed in ((r.low, 1, r.low_closed), (r.high, -1, r.high_closed)):
        if end.is_infinite or not end.free_symbols <= values.keys():
            continue
        bound = evaluate(end, values)
        if closed and not (end.is_Symbol or end.is_Rational):  # a computed end may be off by a rounding
            size = sum(abs(evaluate(term, values)) for term in sp.Add.make_args(end))
            bound = bound - side * _ROUNDING * size
        above, below = (value, bound) if side == 1 else (bound, value)
        inside = inside & (above >= below if closed else above > below)
    if r.step is None:
        return inside
    origin = next((e for e in (r.low, r.high) if not e.is_infinite and e.free_symbols <= values.keys()), None)
    if origin is None and not r.symbol.is_integer:
        return inside
    steps = value - np.round(value) if origin is None else evaluate((r.symbol - origin) / r.step, values)
    return inside & (abs(steps - np.round(steps)) < 1e-9)


def in_support(model: Declaration, values: Values) -> Any:
    """Whether observations lie in the closure of the support, for some value of the symbols that are not given."""
    regions = closed_support(model, values.keys())
    return reduce(np.logical_or, (reduce(np.logical_and, (in_range(r, values) for r in region)) for region in regions))


def closed_support(model: Declaration, given: Collection[sp.Symbol]) -> list[list[Range]]:
    """Each piece's region with its ends included, and widened until they hold only the given symbols."""

    def closure(r: Range) -> Range:
        low, high = _widest(r.low, -1, model.domain, given), _widest(r.high, 1, model.domain, given)
        if r.discrete and (low != r.low or (low.is_infinite and high != r.high)):  # the lattice itself moves
            whole = bool(r.symbol.is_integer)
            r, low = replace(r, step=sp.S.One if whole else None), sp.floor(low) if whole else low
        return replace(r, low=low, high=high, low_closed=True, high_closed=True)

    return [list(map(closure, piece.region)) for piece in model.pieces]


def _widest(end: sp.Expr, side: int, domain: Domain, given: Collection[sp.Symbol]) -> sp.Expr:
    """The furthest to that side that an end can move, where it is linear in the symbols that are not given."""
    for r in reversed(domain.ranges):
        if r.symbol in end.free_symbols and r.symbol not in given:
            slope = end.diff(r.symbol)
            if not slope.is_Number or slope == 0:
                return side * sp.oo
            extreme = r.high if slope * side > 0 else r.low
            if extreme.is_infinite:
                return side * sp.oo
            end = end.xreplace({r.symbol: extreme})
    return end
