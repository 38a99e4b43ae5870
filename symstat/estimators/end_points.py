"""Solve the unbiasedness equation of a truncation family, by differentiating in its end points."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import applied, equal, expected
from symstat.core.statistics import Indicator
from symstat.core.step import Step, say, steps_of
from symstat.estimators.forms import neat
from symstat.estimators.limits import limit_at
from symstat.estimators.totals import UNDECIDED
from symstat.estimators.truncation import Truncation


def _naming(cut: Truncation) -> str:
    renamed = any(str(point) != str(end.bound) for point, end in zip(cut.points, cut.ends, strict=True))
    return "Write {ends}. " if renamed else ""


def _vanishing(model: Declaration, cut: Truncation, target: sp.Expr, edge: sp.Expr, spare: int) -> Total | None:
    """The support shrinks to nothing at the edge. Near it τ is a power of H, and τHⁿ must go to zero."""
    point = cut.points[-1]
    if not cut.empty:
        finite = not target.xreplace({point: edge}).has(sp.zoo, sp.nan, sp.oo, -sp.oo)
        return Total("closed", target) if finite else None
    ratio = tidy(target.diff(point) / (target * cut.log_mass.diff(point)))
    side = "+" if cut.ends[-1].upper else "-"
    order = limit_at(ratio, point, edge, side)
    if order is None or order.has(sp.zoo) or (order.has(sp.oo, -sp.oo) and order not in (sp.oo, -sp.oo)):
        return None
    if order.has(sp.I):
        return None
    condition = model.size + order > spare
    if condition == sp.false:
        # On the borderline, a slowly varying factor such as a logarithm decides.
        if model.size + order == spare and not limit_at(target * cut.mass**-order, point, edge, side):
            return None
        why = "As the support shrinks, any expectation times {power} tends to 0. The target's does not."
        return Total("nonexistent", sp.nan, (), [say(why, power=cut.mass ** (model.size - spare))])
    return Total("closed", target, (condition,))


def at_one_end(model: Declaration, cut: Truncation, target: sp.Expr) -> Total:
    (point,), (end,), n = cut.points, cut.ends, model.size
    if not target.has(point):
        return Total("closed", target)
    if target.has(Indicator, sp.Piecewise, sp.floor, sp.ceiling, sp.sign) and not (
        model.discrete and cut.narrowest.is_finite
    ):
        return UNDECIDED
    mass, delta = tidy(cut.mass, model.domain.covering(point)), applied(r"\delta", "δ", point)
    if model.discrete:
        before = {point: point + (-1 if end.upper else 1)}
        weighted = sp.powsimp(target * mass**n)
        value = (weighted - weighted.xreplace(before)) / (mass**n - (mass**n).xreplace(before))
        near = Total("closed", target, _defined_at(weighted.xreplace(before), point, cut.narrowest))
        if cut.narrowest.is_infinite:  # the differences add up to τHⁿ only if that dies away
            near = _vanishing(model, cut, target, cut.narrowest, 0) or UNDECIDED
        elif cut.empty and not _starts_at_zero(mass.xreplace(before), weighted.xreplace(before), cut):
            first = target.xreplace({point: cut.narrowest})
            value, near = sp.Piecewise((first, sp.Eq(point, cut.narrowest)), (value, True)), Total("closed", target)
        how = "Subtract the same equation for the next narrower support:"
    else:
        value = neat(target + target.diff(point) / (n * cut.log_mass.diff(point)), model, [point])
        near = _vanishing(model, cut, target, cut.narrowest, 0) or UNDECIDED
        how = "Multiply out and differentiate in the end point:"

    def argument() -> Iterator[Step]:
        h, at = applied("H", "H", point), model.fresh("t", "s")
        yield say(
            _naming(cut) + "The density is a fixed function over {mass}, so {t} lies within {at} with "
            "probability {chance}. Unbiasedness asks that",
            equal(expected(applied(r"\delta", "δ", end.statistic)), target),
            ends=equal(point, end.bound),
            mass=equal(h, mass),
            t=end.statistic,
            at=at,
            chance=(applied("H", "H", at) / h) ** n,
            random=True,
        )
        yield from steps_of(near.argument) if near.status == "nonexistent" else [say(how, equal(delta, value))]

    return replace(near, value=value, argument=argument) if near.status != "undecided" else near


def _starts_at_zero(mass: sp.Expr, weighted: sp.Expr, cut: Truncation) -> bool:
    """The narrowest support has none before it, so there the formulas for that one must give nothing to subtract."""
    there = {cut.points[0]: cut.narrowest}
    return mass.xreplace(there) == 0 and not weighted.xreplace(there).has(sp.nan, sp.zoo)


def _defined_at(weighted: sp.Expr, point: sp.Symbol, edge: sp.Expr) -> tuple[sp.Basic, ...]:
    """A power of zero at the narrowest support needs a positive exponent."""
    return tuple(p.exp > 0 for p in sp.ordered(weighted.atoms(sp.Pow)) if p.base.xreplace({point: edge}) == 0)


def at_two_ends(model: Declaration, cut: Truncation, target: sp.Expr) -> Total:
    (a, b), n = cut.points, model.size
    # One observation is both extremes, and they have no joint density.
    if n == 1 or target.has(Indicator, sp.Piecewise, sp.floor, sp.ceiling, sp.sign, sp.Abs, sp.Max, sp.Min):
        return UNDECIDED
    low, high = cut.log_mass.diff(a), cut.log_mass.diff(b)
    first = (target.diff(a) / low + target.diff(b) / high) / (n - 1)
    value = neat(target + first + target.diff(a, b) / (n * (n - 1) * low * high), model, [a, b])
    near = _vanishing(model, cut, target, a, 1) or UNDECIDED

    def argument() -> Iterator[Step]:
        yield say(
            _naming(cut) + "The density is a fixed function over {mass}. Unbiasedness asks that",
            equal(expected(applied(r"\delta", "δ", *cut.statistics)), target),
            ends=tuple(equal(point, end.bound) for point, end in zip(cut.points, cut.ends, strict=True)),
            mass=equal(applied("H", "H", a, b), cut.mass),
        )
        yield say(
            "The left side is a double integral over {power}. Multiply out and differentiate in both ends:",
            equal(applied(r"\delta", "δ", a, b), value),
            power=applied("H", "H", a, b) ** n,
        )

    return replace(near, value=value, conditions=(*near.conditions, n >= 2), argument=argument) if near.closed else near


def above_the_floor(cut: Truncation, above: Total, target: sp.Expr) -> Total:
    (point,), (end,), narrowest = cut.points, cut.ends, cut.narrowest
    inside = end.statistic <= narrowest if end.upper else end.statistic >= narrowest
    least = target.xreplace(cut.moving).xreplace({point: narrowest})
    step = say(
        "That holds beyond {edge}. On the narrowest support {t} is constant, so it must give the target, {least}.",
        edge=narrowest,
        t=cut.statistics,
        least=least,
        random=True,
    )
    value = sp.Piecewise((least, inside), (above.value, True))
    return replace(above, value=value, argument=lambda: (*steps_of(above.argument), step))
