"""The equations that are left when the MLE has no closed form, and what can be said of their roots."""

from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np
import sympy as sp

from symstat.calculus.asymptotics import limit
from symstat.calculus.derivative import derivative
from symstat.calculus.logs import split_logs
from symstat.calculus.signs import interior, sign
from symstat.calculus.terms import Span
from symstat.calculus.tidy import is_zero, size, tidy
from symstat.core.budget import attempt
from symstat.core.notation import Notation, equal, hat
from symstat.core.statistics import SampleMean, observed_in, statistics_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import Atoms
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import spread
from symstat.numerics.evaluate import evaluate
from symstat.theory.loglik import ELL, ell_of, score_of
from symstat.theory.mle.check import is_a_law_at
from symstat.theory.mle.edges import ends_of
from symstat.theory.mle.peaks import CONCAVE
from symstat.theory.mle.search import Search


def equation_for(search: Search, p: sp.Symbol) -> sp.Basic:
    """What the estimate of p satisfies, with parameters and statistics on opposite sides if they part."""
    model, atoms = search.model, search.atoms
    if not search.has_score_equation(p):
        best = Notation(r"\operatorname*{arg\,max}_{#0} #1", "arg max over #0 of #1", p, ell_of(model))
        return sp.Eq(p, best, evaluate=False)
    remaining = set(search.remaining)
    statistics = statistics_in(search.score(p))
    score = atoms.named(search.score(p))
    if any(s.free_symbols & remaining for s in statistics):
        forms = [sp.expand_mul(split_logs(score, atoms.domain))]
        forms.append(sp.expand_mul(forms[0] * _common_denominator(forms[0], remaining)))
        if not derivative(search.kernel, p).free_symbols & search.solved.keys():
            forms = [atoms.named(score_of(model, p))]
        return sp.Eq(atoms.restored(min(forms, key=size)).as_coeff_Mul()[1], 0, evaluate=False)
    score = tidy(score, atoms.domain) if search.solved else score
    means = [mean for mean in atoms.symbols.values() if mean in score.free_symbols]
    weight = derivative(score, means[0]) if len(means) == 1 else sp.S.Zero
    # Dividing by a weight that can vanish would lose a root.
    if not weight.free_symbols & set(means) and sign(weight, interior(model.domain)):
        left, right = tidy(-score.xreplace({means[0]: sp.S.Zero}) / weight, model.domain), means[0]
    elif len(means) == 1 and (factored := sp.factor(_numerator(score, atoms))).is_Mul:
        left, right = factored.as_coeff_Mul()[1], sp.S.Zero
    else:
        data, left = sp.expand_mul(split_logs(score, atoms.domain)).as_independent(*remaining, as_Add=True)
        flip = -1 if left.could_extract_minus_sign() and not left.has(sp.log) else 1
        left, right = (flip * left, -flip * data) if data != 0 else (_numerator(score, atoms), data)
    return sp.Eq(atoms.restored(left), atoms.restored(right), evaluate=False)


def _numerator(score: sp.Expr, atoms: Atoms) -> sp.Expr:
    """The factors of the score that can vanish."""
    factors = sp.Mul.make_args(tidy(score, atoms.domain))
    return sp.Mul(*(f for f in factors if not (f.is_Pow and f.exp.is_negative) and not sign(f, atoms.domain)))


def _common_denominator(e: sp.Expr, params: set[sp.Symbol]) -> sp.Expr:
    """The powers of positive parameters that clear them from the denominators."""
    terms = sp.Add.make_args(e)
    exponents = {p: [t.as_coeff_exponent(p)[1] for t in terms] for p in params if p.is_positive}
    return sp.Mul(*(p ** -min(es) for p, es in exponents.items() if all(e.is_Rational for e in es)))


def _existence_steps(search: Search, value: Mapping[sp.Symbol, sp.Basic]) -> Iterator[Step]:
    """For one equation g(θ) = statistic, the values that g takes."""
    p, *others = search.remaining
    r, (left, right) = search.model.domain[p], value[p].args
    if others or statistics_in(left) or p in right.free_symbols or r.depends_on & set(search.model.params):
        return
    span = Span(p, r.low, r.high, search.model.domain)
    ends = None if left.has(sp.Derivative) else attempt(lambda: [_limit(left, span, up) for up in (False, True)], 0.2)
    if not ends or None in ends:
        return
    gap_sign = _jensen_sign(right, search) if sp.S.Zero in ends else None
    if gap_sign and gap_sign * sp.oo in ends:
        yield say(
            "The left side runs from {a} to {b}, so there is a root whenever the right side is "
            + ("positive" if gap_sign == 1 else "negative")
            + ". By Jensen's inequality it is, unless all the observations are equal.",
            a=ends[0],
            b=ends[1],
        )
    else:
        sentence = "The left side runs from {a} to {b}, so there is a root whenever the right side lies between them."
        yield say(sentence, a=ends[0], b=ends[1])


def _jensen_sign(e: sp.Expr, search: Search) -> int | None:
    """The sign of g(ū) - mean g(u), if e has that form with u monotone in x, and g strictly concave or convex."""
    means, x, domain = statistics_in(e), search.model.x, support_domain(search.model)
    if len(means) != 2 or not all(isinstance(m, SampleMean) and observed_in(m.term) == {x} for m in means):
        return None
    if not is_zero(split_logs(e.xreplace({m: m.term for m in means}), domain), domain):
        return None
    named = search.atoms.named(e)
    for inner, outer in permutations(means):
        weight, slope = derivative(named, search.atoms.named(outer)), derivative(inner.term, x)
        if weight.is_number and sign(slope, domain):
            return sign(weight * derivative(derivative(outer.term, x) / slope, x) / slope, domain)
    return None


def _limit(e: sp.Expr, span: Span, upper: bool) -> sp.Expr | None:
    """A limit by our own rules or, for the digamma function, by SymPy's if the values near the end bear it out."""
    found = limit(e, span, upper)
    if found is not None or e.free_symbols != {span.x} or e.atoms(sp.Function) - e.atoms(sp.log, sp.polygamma):
        return found
    found = sp.limit(e, span.x, span.ends[upper], "-" if upper else "+")
    near = evaluate(e, {span.x: spread(span.domain[span.x], {}, np.array(25.0 if upper else -25.0))})
    if found in (sp.oo, -sp.oo):
        return found if near * sp.sign(found) > 10 else None
    return found if found.is_number and found.is_real and abs(near - float(found)) < 1e-6 else None


def implicit_steps(search: Search, value: Mapping[sp.Symbol, sp.Basic]) -> Iterator[Step]:
    model = search.model
    hats = {p: hat(p) for p in model.params}
    smooth = [p for p in search.remaining if search.has_score_equation(p)]
    lines = [equal(*(side.xreplace(hats) for side in value[p].args)) for p in smooth]
    lines += [equal(hat(p), value[p].xreplace(hats)) for p in search.solved]
    if rough := tuple(p for p in search.remaining if p not in smooth):
        sentence = (
            "There is no score equation to solve for {p}, so the maximum of {l} in {p} is found by a numerical search."
        )
        yield say(sentence + " There," * bool(lines), *lines, l=ELL, p=rough, result=bool(lines), random=True)
        return
    count = "one equation" if len(smooth) == 1 else "these equations"
    opening = f"That leaves {count}," if search.solved else f"No closed form was found. The estimate satisfies {count},"
    yield say(opening + " to be solved numerically:", *lines, result=True, random=True)
    if search.is_full_rank:
        yield CONCAVE
        yield from _existence_steps(search, value)
        if any(is_a_law_at(model, *limit.args) for r in model.param_ranges for limit in r.inequalities):
            yield say("If no root lies in the parameter space, any maximum is on its boundary.")
    elif any(ends_of(search, p) for p in search.remaining):
        yield say("The maximum is the best of its roots and of the limits that the data set.")
    else:
        yield say(
            "The maximum is the root with the greatest likelihood, unless an edge of the parameter space does better."
        )
