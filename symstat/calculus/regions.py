"""Changing the order of integration: the same region, described with its variables in another order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from symstat.calculus.roots import solve_for
from symstat.calculus.signs import is_nonnegative, sign
from symstat.calculus.tidy import tidy
from symstat.core.budget import attempt
from symstat.core.domain import Domain, Range
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees

Region = tuple[Range, ...]


class Tangled(Exception):
    """The region has no description in that order that these rules can find."""


def reorder(region: Region, order: Sequence[sp.Symbol], domain: Domain) -> list[Region]:
    """Disjoint regions that make up this one, each with its variables in the given order."""
    for i, (outer, inner) in enumerate(pairwise(region)):
        if order.index(outer.symbol) > order.index(inner.symbol):
            pairs = _swap(outer, inner, domain.including(*region[:i]))
            return [done for pair in pairs for done in reorder((*region[:i], *pair, *region[i + 2 :]), order, domain)]
    return [region]


def overlay(regions: Sequence[Region], depth: int, domain: Domain) -> list[tuple[Region, list[int]]]:
    """Disjoint cells in the first `depth` variables, each with the positions of the regions that lie over it."""
    if depth == 0:
        return [((), list(range(len(regions))))]
    return [
        ((cell, *rest), [over[i] for i in inner])
        for cell, over in _cells([region[0] for region in regions], domain)
        for rest, inner in overlay([regions[i][1:] for i in over], depth - 1, domain.including(cell))
    ]


def _cells(ranges: list[Range], domain: Domain) -> list[tuple[Range, list[int]]]:
    distinct = list(dict.fromkeys(ranges))
    if len(distinct) == 1 or all(r.is_point and r.low.is_number for r in distinct):
        return [(cell, [i for i, r in enumerate(ranges) if r == cell]) for cell in distinct]
    symbol, gap = ranges[0].symbol, int(ranges[0].discrete)
    if gap:
        _require_integers(*ranges)
    cuts = _sorted((end for r in ranges for end in (r.low, r.high + gap)), domain)
    cells = []
    for i, (low, high) in enumerate(pairwise(cuts)):
        over = [j for j, r in enumerate(ranges) if cuts.index(r.low) <= i < cuts.index(r.high + gap)]
        if over:
            cells.append((Range.lattice(symbol, low, high - 1) if gap else Range(symbol, low, high, i > 0), over))
    return cells


def _swap(outer: Range, inner: Range, domain: Domain) -> list[Region]:
    if outer.symbol not in inner.depends_on:
        return [(inner, outer)]
    if outer.is_point:
        return [(inner.substitute({outer.symbol: outer.low}), outer)]
    if outer.discrete or inner.discrete:
        _require_integers(outer, inner)
    return [pair for stretch in _stretches(outer, inner, domain) for pair in _swap_monotone(stretch, inner, domain)]


def _stretches(outer: Range, inner: Range, domain: Domain) -> Iterator[Range]:
    """The outer range, cut wherever an end of the inner one turns."""
    u, turns = outer.symbol, []
    for end in (inner.low, inner.high):
        if u in end.free_symbols and sign(end.diff(u), domain.including(outer)) is None:
            for e in [kink.args[0] for kink in end.atoms(sp.Abs)] or [end.diff(u)]:
                turns += _roots(e, u, domain.including(outer))
    if not turns:
        yield outer
        return
    if outer.discrete:
        raise Tangled
    cuts = _sorted((outer.low, *turns, outer.high), domain)
    for low, high in pairwise(cuts[cuts.index(outer.low) : cuts.index(outer.high) + 1]):
        yield Range(u, low, high)


def _swap_monotone(outer: Range, inner: Range, domain: Domain) -> Iterator[Region]:
    """Between the values that the inner ends take at the outer ones, each end either binds throughout or not at all."""
    u, v, within = outer.symbol, inner.symbol, domain.including(outer)
    floor, ceiling = (end.replace(sp.Abs, lambda e: _sign(e, within) * e) for end in (inner.low, inner.high))
    floors, ceilings = ([_limit(end, outer, side, domain) for side in (1, -1)] for end in (floor, ceiling))
    cuts = _sorted((*floors, *ceilings), domain)
    for i, (low, high) in enumerate(list(pairwise(cuts)) or [(cuts[0], cuts[0])]):
        cell = Range.lattice(v, low + (i > 0), high) if inner.discrete else Range(v, low, high, i > 0)
        section = outer
        binding = ((floor, 1, i < max(map(cuts.index, floors))), (ceiling, -1, i >= min(map(cuts.index, ceilings))))
        for end, side, binds in binding:
            if binds and u in end.free_symbols:
                bound = _inverse(end, outer, cell, domain)
                if side * _sign(end.diff(u), within) > 0:
                    section = replace(section, high=bound, high_closed=outer.discrete)
                else:
                    section = replace(section, low=bound, low_closed=outer.discrete)
        yield cell, section


def _inverse(end: sp.Expr, outer: Range, cell: Range, domain: Domain) -> sp.Expr:
    """The outer variable at which the end equals the inner variable."""
    u, v, slope = outer.symbol, cell.symbol, end.diff(outer.symbol)
    if u not in slope.free_symbols:
        if outer.discrete and slope not in (1, -1):
            raise Tangled
        return tidy((v - end.xreplace({u: 0})) / slope, domain.including(cell))
    if outer.discrete:
        raise Tangled
    point = next(domain.including(outer).points())
    point[v] = float(evaluate(end, point))
    for root in _roots(end - v, u, domain.including(outer, cell)):
        if agrees(evaluate(root, point), point[u]):
            return root
    raise Tangled


def _limit(end: sp.Expr, outer: Range, side: int, domain: Domain) -> sp.Expr:
    """The inner end at the low (1) or high (-1) end of the outer range."""
    at = outer.low if side == 1 else outer.high
    if outer.symbol not in end.free_symbols:
        return end
    value = end.xreplace({outer.symbol: at})
    if value.has(sp.nan, sp.zoo):
        value = attempt(lambda: sp.limit(end, outer.symbol, at, "+" if side == 1 else "-"), 0.2)
    if value is None or (value not in (sp.oo, -sp.oo) and value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit)):
        raise Tangled
    return value if value.is_infinite else tidy(value, domain)


def _sorted(values: Iterable[sp.Expr], domain: Domain) -> list[sp.Expr]:
    def compare(a: sp.Expr, b: sp.Expr) -> int:
        if a.is_infinite or b.is_infinite:
            return -1 if a == -sp.oo or b == sp.oo else 1
        if is_nonnegative(b - a, domain):
            return -1
        if is_nonnegative(a - b, domain):
            return 1
        raise Tangled

    return sorted(dict.fromkeys(values), key=cmp_to_key(compare))


def _sign(e: sp.Expr, domain: Domain) -> int:
    if not (known := sign(e, domain)):
        raise Tangled
    return known


def _roots(e: sp.Expr, symbol: sp.Symbol, domain: Domain) -> list[sp.Expr]:
    if (roots := solve_for(e, symbol, domain)) is None:
        raise Tangled
    return list(roots)


def _require_integers(*ranges: Range) -> None:
    if not all(r.step == 1 and all(end.is_infinite or end.is_integer for end in (r.low, r.high)) for r in ranges):
        raise Tangled
