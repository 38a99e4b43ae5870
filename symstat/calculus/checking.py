"""Second opinions: comparing a formula with another route at a few seeded points."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.core.domain import Domain, Point, Range
from symstat.core.statistics import SampleStatistic
from symstat.numerics.accurate import accurate
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees

_COMPARISONS, _MOST_TRIED, _MOST_DRAWN = 3, 9, 120
_NOT_POINTWISE = (SampleStatistic, sp.Integral, sp.Sum)


def points_where(conditions: Iterable[sp.Basic], domain: Domain, *expressions: sp.Basic) -> Iterator[Point]:
    """Test points at which the conditions hold, with a value for each symbol of the expressions."""
    conditions = tuple(conditions)
    narrowed = assuming(domain, *conditions).covering(*conditions, *expressions)
    # Narrowing may drop one of the domain's own bounds.
    kept = [c for r in domain if narrowed[r.symbol] != r for c in r.inequalities]
    for point in islice(narrowed.points(), _MOST_DRAWN):
        if all(evaluate(c, point) for c in (*conditions, *kept)):
            yield point


def confirmed(formula: Any, other_route: Callable[[Point], Any], points: Iterable[Point]) -> bool:
    """Whether the formula agrees with the other route wherever that gives a number, and it gives one somewhere."""
    agreements = 0
    for point in islice(points, _MOST_TRIED):
        expected = other_route(point)
        if expected is None or not np.isfinite(expected).all():
            continue
        if not agrees(evaluate(formula, point), expected) and not agrees(accurate(formula, point), expected):
            return False
        agreements += 1
        if agreements == _COMPARISONS:
            break
    return agreements > 0


def seems_zero(total: sp.Expr, domain: Domain) -> bool:
    """Whether the terms of a sum cancel in numbers, by an identity between functions that `is_zero` may not know."""
    if not total.is_Add or not total.has(sp.Function, sp.Pow) or total.has(*_NOT_POINTWISE):
        return False
    return all(_cancels(total, point) for point in islice(domain.covering(total).points(), _COMPARISONS))


def _cancels(total: sp.Expr, point: Mapping[sp.Symbol, Any]) -> Any:
    return abs(evaluate(total, point)) < 1e-12 * abs(evaluate(total.args, point)).max(axis=-1)


def loses_digits(rewritten: sp.Expr, original: sp.Expr, over: Range, domain: Domain) -> bool:
    """Whether it has a new long sum whose terms cancel at an end, as once (1 − exp(−x))² is multiplied out."""
    new_sums = [e for e in rewritten.atoms(sp.Add) - original.atoms(sp.Add) if len(e.args) > 2]
    if over.discrete or not new_sums or original.has(*_NOT_POINTWISE):
        return False
    point = next(domain.including(over).covering(original).points())
    ends = np.array([evaluate(over.low, point) + 1e-100, evaluate(over.high, point) - 1e-100])
    near = point | {over.symbol: ends[np.isfinite(ends)]}
    return any(_cancels(e, near).any() for e in new_sums)
