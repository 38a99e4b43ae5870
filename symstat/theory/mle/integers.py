"""A parameter that is a whole number: the likelihood rises for as long as L(k)/L(k - 1) is at least 1."""

from collections.abc import Iterator

import sympy as sp

from symstat.calculus.logs import log_of
from symstat.calculus.roots import solve_for
from symstat.calculus.signs import sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.notation import Notation, applied, chain, equal, hat
from symstat.core.statistics import statistics_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import average, board_form, for_size, of_one_observation
from symstat.likelihood.support import support_domain
from symstat.theory.mle.edges import data_limits
from symstat.theory.mle.peaks import falls_through_zero
from symstat.theory.mle.search import Search, Stage


def at_a_floor(search: Search, p: sp.Symbol) -> Stage | None:
    model, atoms, r = search.model, search.atoms, search.model.domain[p]
    if r.step != 1 or not p.is_integer or len(model.params) > 1 or len(model.pieces) > 1:
        return None
    limits = data_limits(search, p)
    if limits is None or not search.is_smooth_in(p):
        return None
    # The ratio is formed from p to p + 1, where what is known of p holds for both.
    density = model.pieces[0].density
    ratio = tidy(density.xreplace({p: p + 1}) / density, support_domain(model))
    gain = _gain(model, ratio, p)
    if gain is None or any(p in s.free_symbols for s in statistics_in(gain)):
        return None
    real = sp.Dummy(p.name, real=True)
    gain, domain = atoms.named(gain).xreplace({p: real}), atoms.domain.including(Range(real, r.low))
    roots = solve_for(gain, real, domain)
    if roots is None or len(roots) != 1 or not falls_through_zero(gain, real, domain, roots[0]):
        return None
    last = board_form(atoms.restored(roots[0] + 1), atoms)
    lows = [*map(sp.ceiling, limits[0]), *[r.low] * bool(r.low.is_finite)]
    highs = [*map(sp.floor, limits[1]), *[r.high] * bool(r.high.is_finite)]
    reached = [low for low in lows if not search.holds(sp.Ge(last, low, evaluate=False))]
    value = sp.Min(sp.Max(sp.floor(last), *reached), *highs)
    last = for_size(last, model)

    def words() -> Iterator[Step]:
        quotient = Notation(r"\frac{#0}{#1}", "#0/#1", applied("L", "L", p), applied("L", "L", p - 1))
        yield say(
            "{p} is a whole number, so compare neighbours. Each observation gives {q} the factor {r}, so",
            chain(quotient, ">=", 1, "<=>", p, "<=", last),
            p=p,
            q=quotient,
            r=ratio.xreplace({p: p - 1}),
        )
        yield say(
            "The likelihood rises up to the last allowed value that satisfies this, and then falls:",
            equal(hat(p), for_size(value, model)),
        )

    tie = say("Where {r} is a whole number, the value below it is a maximum too, if it is allowed.", r=last)
    return Stage({p: value}, words, remarks=(tie,))


def _gain(model: Declaration, ratio: sp.Expr, p: sp.Symbol) -> sp.Expr | None:
    """An expression in sample means with the sign of L(p + 1) - L(p), given one observation's ratio."""
    support = support_domain(model)
    if model.size != 1 or not ratio.is_rational_function(p):
        return average(log_of(ratio, support), {p}, model)
    above, below = sp.fraction(sp.together(ratio))
    if not (direction := sign(below, support)):
        return None
    return of_one_observation(sp.expand(direction * (above - below)))
