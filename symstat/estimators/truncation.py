"""Families whose parameters only cut off the support: f = h(x)/H on a support with one or two moving ends."""

from dataclasses import dataclass

import sympy as sp

from symstat.calculus.conditions import decide
from symstat.calculus.roots import solve_for
from symstat.calculus.roots_system import eliminate
from symstat.calculus.signs import sign
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.estimators.limits import limit_at
from symstat.estimators.terms import exponential, holds
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.support import End


@dataclass(frozen=True)
class Truncation:
    """`points` stand for the bounds of the `ends`, and `moving` gives the parameters in terms of them.

    With one end, `narrowest` is the bound of the least support. Unless that support is `empty`, an extreme inside it
    says no more than the bound itself would.
    """

    ends: tuple[End, ...]
    points: tuple[sp.Symbol, ...]
    moving: dict[sp.Symbol, sp.Expr]
    log_mass: sp.Expr
    narrowest: sp.Expr = sp.nan
    empty: bool = True

    @property
    def statistics(self) -> tuple[sp.Expr, ...]:
        if self.empty:
            return tuple(end.statistic for end in self.ends)
        return ((sp.Max if self.ends[0].upper else sp.Min)(self.ends[0].statistic, self.narrowest, evaluate=False),)

    @property
    def mass(self) -> sp.Expr:
        return exponential(self.log_mass, self.points)


def solved_for(model: Declaration, equations: dict[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, sp.Expr] | None:
    """The parameters in terms of new symbols, each of which equals a function of them, if that is one to one."""
    unknowns = [p for p in model.params if any(e.has(p) for e in equations.values())]
    if len(unknowns) != len(equations):
        return None
    domain = model.domain.covering(*equations)
    branches = eliminate([e - symbol for symbol, e in equations.items()], unknowns, domain)
    return branches[0].solution if len(branches) == 1 and not branches[0].left else None


@remembered
def truncation(model: Declaration) -> Truncation | None:
    """The model as such a family, perhaps times an exponential family in other parameters."""
    if len(model.pieces) != 1 or len(model.variables) > 1 or model.covariates:
        return None
    parts = decompose(model)
    moving = [p for p in model.params if any(end.bound.has(p) for end in parts.ends)]
    if not moving or not parts.full_rank or any(holds(w, moving) for w in parts.weights):
        return None
    others = set(model.params) - set(moving)
    if any(r.depends_on & (others if r.symbol in moving else set(moving)) for r in model.param_ranges):
        return None
    if len(moving) == 1:
        end = parts.ends[0] if len(parts.ends) == 1 else _nested(model, parts.ends, moving[0])
        return _one_end(model, end, model.domain[moving[0]]) if end else None
    return _two_ends(model, parts.ends) if len(parts.ends) == 2 and not model.discrete else None


class _Point(sp.Symbol):
    """An end of the support. It may be written as a parameter is, but it is no longer one: a statistic replaces it."""

    __slots__ = ()


def _point(model: Declaration, bound: sp.Expr, name: str) -> sp.Symbol:
    if type(bound) is sp.Symbol:
        return _Point(bound.name, **bound.assumptions0)
    kind = {1: "positive", -1: "negative"}.get(sign(bound, model.domain) or 0, "real")
    return model.fresh(name, "u", "v", "e", **{kind: True})


def _nested(model: Declaration, ends: tuple[End, ...], parameter: sp.Symbol) -> End | None:
    """Two ends that open together as one parameter moves are one bound on it."""
    grows = {(sign(end.bound.diff(parameter), model.domain) or 0) * (1 if end.upper else -1) for end in ends}
    roots = [solve_for(end.bound - end.term, parameter, model.domain) for end in ends]
    if grows not in ({1}, {-1}) or any(found is None or len(found) != 1 for found in roots):
        return None
    return End((sp.Max if grows == {1} else sp.Min)(*(found[0] for found in roots if found)), parameter, grows == {1})


def _one_end(model: Declaration, end: End, where: Range) -> Truncation | None:
    slope = end.bound.diff(where.symbol)
    direction, point = sign(slope, model.domain), _point(model, end.bound, "b" if end.upper else "a")
    moving = solved_for(model, {point: end.bound})
    if not direction or moving is None or where.discrete != model.discrete:
        return None
    if where.discrete and not (abs(slope) == where.step == model.pieces[0].region[0].step == 1):
        return None
    edge, side = (where.low, "+") if (direction == 1) == end.upper else (where.high, "-")
    narrowest = limit_at(end.bound, where.symbol, edge, side)
    if narrowest is None:
        return None
    found = Truncation((end,), (point,), moving, -decompose(model).b.xreplace(moving), narrowest)
    (support,) = model.pieces[0].region
    low, high = (limit_at(e, where.symbol, edge, side) for e in (support.low, support.high))
    if low is not None and low == high:
        return found
    if low is None or high is None or narrowest.is_infinite or not decide(low < high, model.domain):
        return None
    return Truncation((end,), (point,), moving, found.log_mass, narrowest, empty=False)


def _two_ends(model: Declaration, ends: tuple[End, ...]) -> Truncation | None:
    """Both ends must be free: every interval inside a possible support is one too."""
    low, high = sorted(ends, key=lambda end: end.upper)
    a, b = _point(model, low.bound, "a"), _point(model, high.bound, "b")
    b = b if b.name != a.name else sp.Symbol(a.name + "_1", **b.assumptions0)
    moving = solved_for(model, {a: low.bound, b: high.bound})
    if moving is None or (low.term, high.term, low.upper, high.upper) != (model.x, model.x, False, True):
        return None
    # The points inherit the signs of the bounds, and that would beg the question.
    u, v = sp.Dummy(real=True), sp.Dummy(real=True)
    inside = model.domain.including(Range(u, low.bound, high.bound), Range(v, u, high.bound))
    moved = {p: e.xreplace({a: u, b: v}) for p, e in moving.items()}
    if not all(decide(limit.xreplace(moved), inside) for p in moving for limit in model.domain[p].inequalities):
        return None
    return Truncation((low, high), (a, b), moving, -decompose(model).b.xreplace(moving))
