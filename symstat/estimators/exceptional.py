"""The parameter values at which a large-sample argument breaks down, as conditions that leave them out."""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice

import numpy as np
import sympy as sp

from symstat.calculus.signs import interior, is_positive, sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.estimators.limits import in_large_samples
from symstat.estimators.terms import holds
from symstat.numerics.evaluate import evaluate

_TRIALS = 30


def off_singularities(
    model: Declaration, expression: sp.Expr, limits: dict[sp.Symbol, sp.Expr], smooth: bool = False
) -> tuple[sp.Basic, ...]:
    """Conditions for the expression to be continuous at these limits of its symbols; with `smooth`, differentiable."""
    found = []
    for quantity in _must_not_vanish(expression, smooth):
        at_limit = holds(quantity, limits) and in_large_samples(quantity.xreplace(limits), model.size, model.domain)
        if at_limit is not None and at_limit is not False:
            found += [sp.Ne(factor, 0) for factor in _zero_factors(model, at_limit)]
    return tuple(dict.fromkeys(found))


def _must_not_vanish(expression: sp.Expr, smooth: bool) -> Iterator[sp.Expr]:
    for part in sp.preorder_traversal(expression):
        if part.is_Pow and (part.exp.is_negative or (smooth and (part.exp - 1).is_negative)):
            yield part.base
        elif isinstance(part, sp.log) or (smooth and isinstance(part, sp.Abs)):
            yield part.args[0]
        elif smooth and isinstance(part, sp.Max | sp.Min):
            yield from (a - b for a, b in combinations(part.args, 2))


def _zero_factors(model: Declaration, e: sp.Expr) -> Iterator[sp.Expr]:
    """Those factors of unknown sign that are polynomials in the parameters, or are seen to take both signs."""
    if not holds(e, model.params) or sign(e, model.domain):
        return
    for factor in sp.Mul.make_args(sp.factor(sp.numer(sp.together(tidy(e, model.domain))))):
        base = factor.base if factor.is_Pow and factor.exp.is_positive else factor
        base = base.args[0] if isinstance(base, sp.Abs) else base
        if holds(base, model.params) and not sign(base, model.domain):
            values = (evaluate(base, point) for point in islice(model.domain.points(), _TRIALS))
            if base.is_polynomial(*model.params) or {-1, 1} <= set(np.sign(list(values))):
                yield base


def closed_ends(model: Declaration) -> Iterator[tuple[Range, sp.Expr]]:
    """The values on the edge of the parameter space, where the law may collapse, as a coin's does at p = 0."""
    for r in (r for r in model.param_ranges if not r.discrete):
        yield from ((r, end) for end, closed in ((r.low, r.low_closed), (r.high, r.high_closed)) if closed)


def off_ends(ends: Iterable[tuple[Range, sp.Expr]]) -> tuple[sp.Basic, ...]:
    return tuple((sp.Gt if end == r.low else sp.Lt)(r.symbol, end, evaluate=False) for r, end in ends)


def keeping_mass(model: Declaration, density: sp.Expr) -> tuple[sp.Basic, ...]:
    """Leave out the edges of the parameter space at which this density is not shown to stay positive."""
    inside = interior(model.domain.including(*model.pieces[0].region) if len(model.pieces) == 1 else model.domain)
    return off_ends(
        (r, end) for r, end in closed_ends(model) if not is_positive(density.xreplace({r.symbol: end}), inside)
    )


def eventually(model: Declaration, conditions: Iterable[sp.Basic]) -> tuple[sp.Basic, ...] | None:
    """What the parameters must meet for the conditions to hold from some n on. None if that is not found."""
    found = []
    for condition in map(sp.S, conditions):
        if not condition.has(model.size):
            found.append(condition)
        # A parity does no harm: an even sample's median is the mean of the medians that leave one observation out.
        elif condition.free_symbols != {model.size}:
            if not isinstance(condition, sp.Gt | sp.Ge | sp.Lt | sp.Le):
                return None
            margin = in_large_samples(condition.gts - condition.lts, model.size, model.domain)
            if margin is None or (margin != sp.oo and (margin == 0 or margin.has(sp.oo, -sp.oo, sp.zoo))):
                return None
            found.append(margin > 0)
    return tuple(found)
