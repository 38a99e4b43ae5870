"""Given the extremes, the other observations are independent, with the density cut off at them."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symstat.calculus.integrate import total as integrated
from symstat.calculus.terms import linear
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.domain import Domain, Range
from symstat.core.notation import chain, equal
from symstat.core.statistics import Indicator, SampleMax, SampleMin, SampleSum
from symstat.core.step import say
from symstat.estimators.forms import neat
from symstat.estimators.iid import mean_in_moments, monomials
from symstat.estimators.terms import holds
from symstat.estimators.totals import UNDECIDED
from symstat.estimators.wording import given


def threshold(model: Declaration, g: sp.Expr) -> tuple[sp.Expr, bool] | None:
    """(c, True) for the indicator of x < c, and (c, False) for that of x > c."""
    if not isinstance(g, Indicator) or not isinstance(g.condition, sp.Le | sp.Lt | sp.Ge | sp.Gt):
        return None
    line = linear(g.condition.gts - g.condition.lts, model.x)
    return (-line[0] / line[1], bool(line[1] < 0)) if line and line[1].is_number else None


def given_extremes(model: Declaration, statistic: sp.Expr, extremes: Sequence[sp.Expr], base: sp.Expr) -> Total:
    """The conditional mean of a polynomial in sums. `base` is the density, up to a factor."""
    x, support, others = model.x, model.pieces[0].region[0], model.size - len(extremes)
    if model.discrete or len(model.variables) > 1 or monomials(statistic, others=True) is None:
        return UNDECIDED
    names = {SampleMin(x): "au", SampleMax(x): "bv"}
    points = {s: model.fresh(*names[s], **x.assumptions0) for s in names if s in extremes}
    low, high = points.get(SampleMin(x), support.low), points.get(SampleMax(x), support.high)
    domain = model.domain.including(
        *(Range(p, low if p == high else support.low, support.high) for p in points.values())
    )
    inner = {s: s + sp.Add(*(s.term.xreplace({x: p}) for p in points.values())) for s in statistic.atoms(SampleSum)}
    found = mean_in_moments(statistic.xreplace(inner | points), others)
    if found is None:
        return UNDECIDED
    between, symbols = Range(x, low, high), list(points.values())
    mass = integrated(base, between, domain)
    totals = {m: _cut_integral(model, m.function, base, between, domain) for m in found[1]}
    conditions = (model.size >= len(extremes), *(c for total in totals.values() for c in total.conditions))
    if not all(total.closed for total in (mass, *totals.values())) or holds(sp.Tuple(*conditions), symbols):
        return UNDECIDED
    means = {m: neat(total.value / mass.value, model, symbols) for m, total in totals.items()}
    back = {p: s for s, p in points.items()}
    ends = [*[SampleMin(x), "<"] * (SampleMin(x) in points), x, *["<", SampleMax(x)] * (SampleMax(x) in points)]
    inside = chain(*ends)
    step = say(
        "Given {t}, the other {k} observations are independent, with the density cut off there. For each of them,",
        *(equal(given(m.function, inside, *points), mean.xreplace(back)) for m, mean in means.items()),
        t=tuple(points),
        k=others,
        random=True,
    )
    whole = found[0].xreplace(means)
    why = "Each observation is as likely as another to be an extreme. Average over which it is:"
    steps = [step, say(why, equal(given(statistic, *points), whole.xreplace(back)), random=True)]
    return Total("closed", neat(whole, model, symbols).xreplace(back), conditions, steps)


def _cut_integral(model: Declaration, g: sp.Expr, base: sp.Expr, between: Range, domain: Domain) -> Total:
    """∫ g·base over the range. A threshold may fall on either side of a random end, so it is clamped."""
    cut = threshold(model, g)
    if cut is None:
        return integrated(g * base, between, domain)
    edge = sp.Dummy(**model.x.assumptions0)
    part = replace(between, high=edge) if cut[1] else replace(between, low=edge)
    found = integrated(base, part, domain.including(replace(between, symbol=edge)))
    clamped = cut[0]
    for end, clamp in ((between.low, sp.Max), (between.high, sp.Min)):
        clamped = clamped if end.is_infinite else clamp(clamped, end)
    return replace(found, value=found.value.xreplace({edge: clamped}))
