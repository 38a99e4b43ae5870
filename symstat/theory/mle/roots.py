"""Maxima at roots of the score. A root counts only if it is the one stationary point, and a peak."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import inverse
from symstat.calculus.roots import solve_for
from symstat.calculus.roots_system import eliminate
from symstat.calculus.signs import sign
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.domain import Domain
from symstat.core.notation import equal, hat
from symstat.core.statistics import statistics_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import board_form, for_size, in_totals
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.separation import collected, summands
from symstat.likelihood.trials import inside, trials
from symstat.theory.loglik import ELL
from symstat.theory.mle.edges import data_limits, ends_of
from symstat.theory.mle.peaks import falls_through_zero, why_a_maximum
from symstat.theory.mle.search import Search, Stage


def _explicit_score(search: Search, p: sp.Symbol) -> sp.Expr | None:
    """The score with its statistics named, if p is in none of them."""
    if not search.has_score_equation(p):
        return None
    score = search.score(p)
    return None if any(p in s.free_symbols for s in statistics_in(score)) else search.atoms.named(score)


def is_idle(search: Search, p: sp.Symbol) -> bool:
    """Whether the profile likelihood does not depend on p at all."""
    model, bed = search.model, trials(search.model)
    if not search.is_smooth_in(p) or ends_of(search, p):
        return False
    here, there = (
        direct_log_likelihood(model, search.point(bed, {p: bed.values[p] * k}), bed.sample) for k in (1, 1.01)
    )
    usable = np.isfinite(here) & np.isfinite(there)
    if not np.allclose(here[usable], there[usable], rtol=1e-7, atol=1e-7):
        return False
    score = search.atoms.named(search.score(p))
    return bool(is_zero(score, search.atoms.domain))


def at_a_root(search: Search, p: sp.Symbol) -> Stage | None:
    score, limits = _explicit_score(search, p), data_limits(search, p)
    if score is None or limits is None:
        return None
    roots = solve_for(tidy(score, search.atoms.domain) if search.solved else score, p, search.atoms.domain)
    if not roots or any(root.has(sp.LambertW) for root in roots):
        return None
    root = _only_maximum(search, p, [search.atoms.restored(root) for root in roots])
    if root is None:
        return None
    root = value = board_form(root, search.atoms)
    lows, highs = (search.fixed_limits(p, bool(upper)) + limits[upper] for upper in (0, 1))
    if not root.free_symbols & set(search.remaining):
        value = search.clipped(root, lows, highs)
    elif any(limits):
        return None
    limited = lows or highs or search.model.domain[p].depends_on & set(search.model.params)
    safe = value != root or (not limited and _stays_inside(search, p, root))

    def words() -> Iterator[Step]:
        alone = len(roots) == 1 or falls_through_zero(score, p, search.atoms.domain)
        ending = (
            ". Only one root can lie in the parameter space:"
            if alone
            else ", and keep the root in the parameter space:"
        )
        yield _solution_step(search, p, root, ending if len(roots) > 1 or _has_radical(root) else ":")
        if len(search.model.params) == 1 or not search.is_full_rank:
            yield why_a_maximum(search, p, score, root, alone)
        if value != root:
            yield say(
                "{l} falls on both sides of the root, so if that is not allowed, the nearest allowed value is best:",
                equal(hat(p), value),
                l=ELL,
            )
            strict = (c for c in search.model.domain[p].inequalities if isinstance(c, sp.Gt | sp.Lt))
            if ends := tuple(equal(p, c.rhs) for c in strict if c.rhs in (*lows, *highs) and value.has(c.rhs)):
                yield say("The declared range leaves out {e}, so there the maximum is only approached.", e=ends)

    return Stage({p: value}, words, stationary=True, safe=safe)


def _stays_inside(search: Search, p: sp.Symbol, root: sp.Expr) -> bool:
    bed = trials(search.model)
    return bool(inside([search.model.domain[p]], bed.values | {p: bed(root)}, -1e-9).all())


def _has_radical(e: sp.Expr, params: frozenset[sp.Symbol] | None = None) -> bool:
    """Whether e holds the root of a sum; or, given parameters, the root of anything that holds one."""
    radicals = [power.base for power in e.atoms(sp.Pow) if power.exp.is_Rational and not power.exp.is_Integer]
    return any(base.is_Add if params is None else base.free_symbols & params for base in radicals)


def complicates(search: Search, stage: Stage) -> bool:
    """Whether the stage would put the remaining parameters under a radical."""
    return any(_has_radical(e, frozenset(search.remaining)) for e in stage.values.values())


@np.errstate(all="ignore")
def _only_maximum(search: Search, p: sp.Symbol, roots: list[sp.Expr]) -> sp.Expr | None:
    bed, score = trials(search.model), search.score(p)
    found = []
    for root in roots:
        at = bed(root)
        step = 1e-5 * np.maximum(abs(at), 1e-3)
        before, after = bed(score, {p: at - step}), bed(score, {p: at + step})
        allowed = inside([search.model.domain[p]], bed.values | {p: at}, 1e-4)
        falls, rises = (before > 0) & (after < 0), (before < 0) & (after > 0)
        if np.any(allowed & rises):
            return None
        if np.any(falls & (allowed | (len(roots) == 1))):
            found.append(root)
    return found[0] if len(found) == 1 else None


def _solution_step(search: Search, p: sp.Symbol, root: sp.Expr, ending: str) -> Step:
    shown = for_size(in_totals(search.with_hats(root, p), search.atoms), search.model)
    result = equal(p if root.free_symbols & set(search.remaining) else hat(p), shown)
    earlier = tuple(q for q in search.solved if q in derivative(search.kernel, p).free_symbols)
    subject = "it" if len(search.model.params) == 1 else "the equation for {p}"
    opening = "Put in the value of {q}, and solve " if len(earlier) == 1 else "Put in the values of {q}, and solve "
    return say((opening if earlier else "Solve ") + subject + ending, result, p=p, q=earlier)


def at_an_angle(search: Search, p: sp.Symbol) -> Stage | None:
    """A cos p + B sin p is greatest in the direction of (A, B)."""
    r = search.model.domain[p]
    score = _explicit_score(search, p) if r.high - r.low == 2 * sp.pi and not ends_of(search, p) else None
    parts = {} if score is None else collected(summands(score, {p}))
    if set(parts) != {sp.cos(p), sp.sin(p)}:
        return None
    sides = [sp.factor_terms(parts[sp.cos(p)]), sp.factor_terms(-parts[sp.sin(p)])]
    scale = sides[0].as_independent(*search.atoms.symbols.values(), as_Add=False)[0]
    direction = sign(scale, search.atoms.domain)
    if not direction:
        return None
    b, a = (search.atoms.restored(direction * side / scale) for side in sides)
    angle = sp.atan2(b, a) if r.low == -sp.pi else r.low + sp.Mod(sp.atan2(b, a) - r.low, 2 * sp.pi)

    def words() -> Iterator[Step]:
        yield say(
            "{l} depends on {p} only through a positive multiple of {w}, which is greatest in the direction of {v}:",
            equal(hat(p), angle),
            l=ELL,
            p=p,
            w=a * sp.cos(p) + b * sp.sin(p),
            v=sp.Tuple(a, b),
        )

    return Stage({p: angle}, words, stationary=True)


def by_mean_values(search: Search) -> Stage | None:
    """In a full-rank family, the score equations say that each statistic equals its expectation."""
    model, atoms, remaining = search.model, search.atoms, search.remaining
    parts = decompose(model)
    if len(remaining) < 2 or not parts.full_rank or parts.rest != 0 or any(ends_of(search, p) for p in remaining):
        return None
    scores = [_explicit_score(search, p) for p in remaining]
    if any(score is None or score.has(sp.polygamma) for score in scores):
        return None
    means = list(dict.fromkeys(atoms.named(s) for p in remaining for s in statistics_in(search.score(p))))
    expectations = _linear_solution(scores, means, atoms.domain) if len(means) == len(remaining) else None
    if expectations is None:
        return None
    bed, found = trials(model), []
    for branch in eliminate([e - mean for e, mean in zip(expectations, means, strict=True)], remaining, atoms.domain):
        if branch.left:
            return None
        values = {p: atoms.restored(branch.solution[p]) for p in remaining}
        point = search.point(bed, {p: bed(e) for p, e in values.items()})
        solves = np.all([abs(bed(search.score(p), point)) < 1e-7 for p in remaining], axis=0)
        if np.any(solves & inside(model.param_ranges, point, 1e-6)):
            found.append(values)
    if len(found) != 1:
        return None
    values = {p: board_form(e, atoms) for p, e in found[0].items()}

    def words() -> Iterator[Step]:
        yield say(
            "The equations for {p} are linear in the statistics, and can be rearranged as",
            *(equal(e, atoms.restored(mean)) for e, mean in zip(expectations, means, strict=True)),
            p=remaining,
        )
        yield say("These have one solution in the parameter space:", *(equal(hat(p), e) for p, e in values.items()))

    return Stage(values, words, stationary=True)


def _linear_solution(equations: list[sp.Expr], unknowns: list[sp.Symbol], domain: Domain) -> list[sp.Expr] | None:
    matrix = sp.Matrix([[derivative(e, u) for u in unknowns] for e in equations])
    inverted = None if matrix.free_symbols & set(unknowns) else inverse(matrix, domain)
    if inverted is None:
        return None
    constants = sp.Matrix(equations).xreplace(dict.fromkeys(unknowns, sp.S.Zero))
    return [tidy(-e, domain) for e in inverted * constants]
