"""Why a root of the score is the maximum: by a proof where one is found, and otherwise by trials, said as such."""

import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.signs import sign
from symstat.calculus.terms import polynomial
from symstat.calculus.tidy import tidy
from symstat.core.domain import Domain
from symstat.core.notation import chain, hat, partial
from symstat.core.statistics import statistics_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import for_size
from symstat.theory.loglik import ELL, score_of
from symstat.theory.mle.search import Search

CONCAVE = say(
    "In a full-rank exponential family {l} is strictly concave in the natural parameters, "
    "so a root is the unique maximum.",
    l=ELL,
)
BY_TRIALS = say("Numerical trials on many samples, which are not a proof, find no higher value of {l}.", l=ELL)


def why_a_maximum(search: Search, p: sp.Symbol, score: sp.Expr, root: sp.Expr, alone: bool) -> Step:
    """`score` has its statistics named, and `alone` says that it is proved to have no other root."""
    atoms, size = search.atoms, search.model.size
    curvature = derivative(score, p)
    held = tuple(q for q in search.remaining if q != p and q in root.free_symbols)
    claim = "For fixed {held} this is the maximum" if held else "This is the maximum"
    profiled = any(p in e.free_symbols for e in search.solved.values())
    second = derivative(score_of(search.model, p), p)
    # Counts show the sign in the terms that ℓ was written in, and other statistics in those of the score.
    forms = [curvature, *[atoms.named(second)] * all(p not in s.free_symbols for s in statistics_in(second))]
    fixed = not profiled and not second.free_symbols & search.solved.keys()
    if fixed and any(sign(form, atoms.domain) == -1 for form in forms):
        shown = chain(partial(ELL, p, p), "=", for_size(second, search.model), "<", 0)
        return say(claim + ", because {l} is concave in {p}:", shown, l=ELL, p=p, held=held)
    named_root = atoms.named(root)
    short = alone and not profiled and sp.count_ops(named_root) < 6
    if short and sign(at_root := tidy(curvature.xreplace({p: named_root}), atoms.domain), atoms.domain) == -1:
        if named_root in atoms.symbols.values():
            at_root = at_root.xreplace({named_root: p if held else hat(p)})
        shown = chain(partial(ELL, p, p), "=", atoms.restored(size * at_root), "<", 0)
        return say(claim + ", because it is the only stationary point, and there", shown, held=held)
    if falls_through_zero(score, p, atoms.domain, named_root if alone else None):
        return say(claim + ", because the score is positive to its left and negative to its right.", held=held)
    return CONCAVE if search.is_full_rank else BY_TRIALS


def falls_through_zero(e: sp.Expr, p: sp.Symbol, domain: Domain, only_root: sp.Expr | None = None) -> bool:
    """Whether e is proved to change sign at most once as p grows, and then from positive to negative."""
    factors = sp.Mul.make_args(tidy(e, domain))
    changing = sp.Mul(*(f for f in factors if not sign(f, domain)), *(sign(f, domain) or 1 for f in factors))
    if sp.denom(changing).has(p):
        return False
    slope = derivative(changing, p)
    if sign(slope, domain) == -1:
        return True
    if only_root is not None and sign(tidy(slope.xreplace({p: only_root}), domain), domain) == -1:
        return True
    r, coefficients = domain[p], polynomial(changing, p)
    if coefficients is None or len(coefficients) != 3 or r.low.is_infinite:
        return False
    # A quadratic with opposite signs at the two ends has one root between them.
    last = derivative(slope, p) if r.high.is_infinite else changing.xreplace({p: r.high})
    return sign(changing.xreplace({p: r.low}), domain) == 1 and sign(last, domain) == -1
