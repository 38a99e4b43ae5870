"""Expectations with no integral: the mass is always 1, so E[score × h] is the derivative of E[h].

That gives every moment of a statistic that is a combination of scores, as those of a full-rank exponential family are.
"""

import sympy as sp

from symstat.calculus.canonical import cancelled
from symstat.calculus.derivative import derivative
from symstat.calculus.terms import Span, monomials, symbols_of
from symstat.calculus.tidy import is_zero, size, tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, remembered
from symstat.core.step import say
from symstat.likelihood.decomposition import decompose
from symstat.theory.regularity import moving_ranges, piece_score, smooth_pieces

_LONGEST_SCORE = 80  # operations


def from_the_normaliser(model: Declaration, g: sp.Expr) -> Total | None:
    """E[g], where g is a polynomial in such statistics."""
    if len(model.pieces) > 1 or len(model.variables) > 1 or moving_ranges(model) or smooth_pieces(model) is not model:
        return None
    letters: dict[sp.Symbol, sp.Expr] = {}
    for statistic in dict.fromkeys((*decompose(model).statistics, model.x)):
        if model.x in symbols_of(g) and _as_scores(model, statistic):
            letter, (number, first) = sp.Dummy(), sp.Add.make_args(statistic)[0].as_coeff_Mul()
            g = cancelled(g.subs(first, (letter - statistic) / number + first), model.domain)
            letters[letter] = statistic
    if not letters or model.x in symbols_of(g) or not g.is_polynomial(*letters):
        return None
    value = sp.S.Zero
    for powers, coefficient in sp.Poly(g, *letters).terms():
        moment = sp.S.One
        for statistic in (s for s, times in zip(letters.values(), powers, strict=True) for _ in range(times)):
            mean, *weights = _as_scores(model, statistic)
            slopes = (w * derivative(moment, p) for w, p in zip(weights, model.params, strict=True))
            moment = tidy(sp.Add(mean * moment, *slopes), model.domain)
        value += coefficient * moment
    sentence = (
        "The mass is 1 for all values of the parameters. Differentiating that brings down {statistics}, which gives "
        "the moments with no integration."
    )
    return Total("closed", tidy(value, model.domain), (), (say(sentence, statistics=tuple(letters.values())),))


@remembered
def _as_scores(model: Declaration, statistic: sp.Expr) -> tuple[sp.Expr, ...]:
    """Its mean and weights, with statistic = mean + Σ weight × score. Empty if there are none."""
    (piece,) = model.pieces
    (within,), scores = piece.region, piece_score(model, piece)
    if not scores or any(r.discrete for r in model.param_ranges) or sum(map(size, scores)) > _LONGEST_SCORE:
        return ()
    span = Span(model.x, within.low, within.high, model.domain, within.discrete)
    unknowns = [sp.Dummy() for _ in range(len(scores) + 1)]
    gap = cancelled(sp.Add(*map(sp.Mul, unknowns, (1, *scores))) - statistic, span.domain)
    numerator = sp.Mul(*(f for f in sp.Mul.make_args(gap) if f.has(*unknowns)))
    equations = list(monomials(numerator, span).values())
    solution: dict[sp.Symbol, sp.Expr] = {}
    for unknown in unknowns:
        pivot = next((e for e in equations if not is_zero(derivative(e, unknown), model.domain)), None)
        root = (
            sp.S.Zero
            if pivot is None
            else cancelled(-pivot.xreplace({unknown: sp.S.Zero}) / derivative(pivot, unknown), model.domain)
        )
        solution = {u: e.xreplace({unknown: root}) for u, e in solution.items()} | {unknown: root}
        equations = [e.xreplace({unknown: root}) for e in equations]
    solved = all(is_zero(e, model.domain) for e in equations)
    return tuple(tidy(e, model.domain) for e in solution.values()) if solved else ()
