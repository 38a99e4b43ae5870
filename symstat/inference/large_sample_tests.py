"""The likelihood-ratio, Wald and score tests of a null that fixes some parameters, or all."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import inverse, shortened
from symstat.calculus.terms import symbols_of
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration, Piece
from symstat.core.errors import SymstatError
from symstat.core.notation import Math, Notation, applied, equal, tilde
from symstat.core.step import Step, say
from symstat.inference.chi_squared_limit import LargeSampleTest, doubts, has_finite_information, limit_steps
from symstat.inference.nulls import H0, Hypothesis, Restriction, restrict
from symstat.inference.plug_in import (
    Point,
    Recipe,
    agrees_on_trials,
    at_regular_point,
    brief,
    fitted,
    hats,
    regular_where,
)
from symstat.inference.premises import FAILED_CHECK, also_taking, for_want_of, inverse_information, is_missing, quoted
from symstat.inference.statistic_forms import statistic_form
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import decompose, log_likelihood
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.trials import trials
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.bound import crlb
from symstat.theory.information import information
from symstat.theory.loglik import likelihood_steps, score_of
from symstat.theory.mle import mle

RATIO, WALD, SCORE = "Likelihood-ratio test", "Wald test", "Score test"
_NO_TEST = "So this test cannot be formed."
_FLAT_NULL = say(
    "As the null is written, its gradient is singular where it holds, so no chi-squared limit is claimed, and no "
    "p-value. Solve it for a parameter."
)


class _Statistic(NamedTuple):
    """A formula in hats and tildes, the fits that these come from, and the same in numbers."""

    label: Math
    formula: sp.Expr
    uses_full_fit: bool
    uses_null_fit: bool
    recipe: Recipe
    steps: Callable[[sp.Expr], Iterator[Step]]
    # Why this statistic has no χ² limit, even if the model and the null are regular.
    doubt: tuple[Step, ...] = ()


@theorem(RATIO)
def likelihood_ratio_test(model: Declaration, null: Hypothesis) -> Derivation:
    under = restrict(model, null)
    ell, full, small = for_size(log_likelihood(model), model), hats(model), _null_marks(model, under)
    label = Notation(r"-2\log\Lambda", "−2 log Λ")
    at_full, at_null = (applied(r"\ell", "ℓ", *marks.values()) for marks in (full, small))

    def steps(value: sp.Expr) -> Iterator[Step]:
        yield say(
            "The likelihood ratio {ratio} compares the greatest likelihood under {h} with the greatest of all:",
            equal(label, Notation(r"2\left[#0-#1\right]", "2[#0 − #1]", at_full, at_null), value),
            ratio=Notation(r"\Lambda", "Λ"),
            h=H0,
            result=True,
            random=True,
        )

    formula = 2 * (ell.xreplace(full) - for_size(log_likelihood(under.model), model).xreplace(small))
    recipe = partial(_ratio_in_numbers, model, under.model)
    return _finished(RATIO, model, null, _Statistic(label, formula, True, True, recipe, steps))


@theorem(WALD)
def wald_test(model: Declaration, null: Hypothesis) -> Derivation:
    under = restrict(model, null)
    if is_missing(bound := inverse_information(model)):
        return for_want_of(WALD, bound, also_taking(of_sample(model), null.ranges), _NO_TEST)
    gaps = sp.ImmutableMatrix([claim.left - claim.right for claim in null.claims])
    slopes = sp.ImmutableMatrix([[derivative(gap, p) for p in model.params] for gap in gaps])
    spread = (slopes * bound.value * slopes.T).applyfunc(lambda e: shortened(e, model.domain))
    if (precision := inverse(spread, model.domain)) is None:
        raise SymstatError("the equations of the null repeat each other")
    label, marks = Notation("W", "W"), hats(model)
    formula = for_size((gaps.T * precision * gaps)[0], model).xreplace(marks)

    def steps(value: sp.Expr) -> Iterator[Step]:
        h, v = Notation("h", "h"), Notation("V", "V")
        yield from quoted(information(model).argument)
        yield say(
            "Under {null} the departure {h} should be near zero. Its large-sample variance {v} comes from the inverse "
            "of the information, at the MLE:",
            equal(h, _shown(gaps.xreplace(marks))),
            equal(v, _shown(spread.xreplace(marks))),
            null=H0,
            h=h,
            v=v,
        )
        form = h**2 / v if len(gaps) == 1 else Notation(r"h^\top V^{-1}h", "hᵀV⁻¹h")
        yield say(
            "The Wald statistic is the squared departure in those units:",
            equal(label, form, *brief(value)),
            result=True,
            random=True,
        )

    recipe = partial(_wald_in_numbers, model, gaps, slopes)
    flat = (slopes * slopes.T).xreplace(under.fixed)
    doubt = (_FLAT_NULL,) * (flat.has(sp.zoo, sp.nan) or inverse(flat, under.model.domain) is None)
    return _finished(WALD, model, null, _Statistic(label, formula, True, False, recipe, steps, doubt))


@theorem(SCORE)
def score_test(model: Declaration, null: Hypothesis) -> Derivation:
    under = restrict(model, null)
    if is_missing(bound := inverse_information(model)):
        return for_want_of(SCORE, bound, also_taking(of_sample(model), null.ranges), _NO_TEST)
    label, marks = Notation("S", "S"), _null_marks(model, under)
    score = sp.ImmutableMatrix([score_of(model, p) for p in model.params])
    formula = for_size((score.T * bound.value * score)[0], model).xreplace(marks)

    def steps(value: sp.Expr) -> Iterator[Step]:
        u, whole = (applied(*name, *marks.values()) for name in (("U", "U"), ("I_n", "Iₙ")))
        yield from quoted(information(model).argument)
        at_null = _shown(for_size(score, model).xreplace(marks))
        yield say("Under {null} the score should be near zero at the null estimate:", equal(u, at_null), null=H0)
        form = u**2 / whole if len(score) == 1 else Notation(r"U^\top I_n^{-1}U", "UᵀIₙ⁻¹U")
        sentence = "Its variance is the information in the whole sample, so the score statistic is"
        yield say(sentence, equal(label, form, *brief(value)), result=True, random=True)

    if formula.has(sp.zoo, sp.nan) or not has_finite_information(model, under):
        why = say("The information is infinite or singular under {null}. " + _NO_TEST, null=H0)
        return LargeSampleTest(SCORE, "nonexistent", None, (why,), also_taking(of_sample(model), null.ranges))
    recipe = partial(_score_in_numbers, model, under, score)
    return _finished(SCORE, model, null, _Statistic(label, formula, False, True, recipe, steps))


def _finished(title: str, model: Declaration, null: Hypothesis, statistic: _Statistic) -> Derivation:
    """Put the estimates into the statistic, check it, and say what its law is."""
    under, inputs = restrict(model, null), also_taking(of_sample(model), null.ranges)
    lost = tuple(p for p in under.model.params if not any(_holds(piece, p) for piece in under.model.pieces))
    if lost:
        why = say("Under {null} the law does not depend on {p}, so the usual theory does not apply.", null=H0, p=lost)
        return LargeSampleTest(title, "nonexistent", None, (why,), inputs)
    full = mle(model) if statistic.uses_full_fit else None
    small = mle(under.model) if statistic.uses_null_fit and under.model.params else None
    fits = [(fit, mark) for fit, mark in ((full, hats(model)), (small, _tildes(under))) if fit is not None]
    for fit, _ in fits:
        if is_missing(fit):
            return for_want_of(title, fit, inputs, "That is under the null. " * (fit is small) + _NO_TEST)
    closed = all(fit.status == "closed" for fit, _ in fits) and not is_open(statistic.formula)
    value, possible = statistic.formula, _possible(model, under)
    conditions = possible if title == SCORE else ()
    if closed:
        value = value.xreplace({marks[p]: e for fit, marks in fits for p, e in fit.value.items()})
        value = statistic_form(value, replace(model, known_ranges=under.model.known_ranges))
        if title == RATIO and possible:
            value = sp.Piecewise((value, sp.And(*possible)), (sp.oo, True))
        if not agrees_on_trials(model, value, statistic.recipe, {r.symbol: like for r, like in null.constants}):
            return undecided(title, FAILED_CHECK)
        conditions += full.conditions if full is not None else ()
        for condition in small.conditions if small is not None else ():
            # Data too degenerate for the null are so for the full model too, which has said so.
            said = full is not None and full.conditions and trials(under.model)(condition).all()
            conditions += () if said else (condition,)
        if title == WALD and full is not None:
            conditions += regular_where(model, information(model).conditions, full.value)
    doubt = doubts(model, under) or statistic.doubt

    def argument() -> Iterator[Step]:
        yield say("The null hypothesis is {null}: {claims}.", null=H0, claims=tuple(c.written for c in null.claims))
        yield from quoted(full.steps) if full is not None else likelihood_steps(model)
        if small is not None:
            yield _null_fit_step(under, small)
        yield from statistic.steps(value)
        yield from doubt or limit_steps(statistic.label, len(under.fixed))

    return LargeSampleTest(
        title,
        "closed" if closed else "implicit",
        value,
        argument,
        inputs,
        tuple(dict.fromkeys(conditions)),
        label=statistic.label,
        solver=None if closed else statistic.recipe,
        degrees_of_freedom=None if doubt else len(under.fixed),
    )


def _holds(piece: Piece, p: sp.Symbol) -> bool:
    return p in symbols_of(piece.density) or any(p in r.depends_on for r in piece.region)


def _tildes(under: Restriction) -> dict[sp.Symbol, sp.Expr]:
    return {p: tilde(p) for p in under.model.params}


def _null_marks(model: Declaration, under: Restriction) -> dict[sp.Symbol, sp.Expr]:
    return {p: under.fixed.get(p, p).xreplace(_tildes(under)) for p in model.params}


def _shown(matrix: sp.MatrixBase) -> sp.Basic:
    return matrix[0] if len(matrix) == 1 else matrix


def _null_fit_step(under: Restriction, fit: Derivation) -> Step:
    marks = _tildes(under)
    lines = (
        equal(*(side.xreplace(marks) for side in (e.args if isinstance(e, sp.Eq) else (p, e))))
        for p, e in fit.value.items()
    )
    return say("Under {null}, maximising over the parameters that are left gives", *lines, null=H0, random=True)


def _possible(model: Declaration, under: Restriction) -> tuple[sp.Basic, ...]:
    """What the data must satisfy to lie in the null's support."""
    limits = (for_size(end.condition, model).xreplace(under.fixed) for end in decompose(model).ends)
    return tuple(limit for limit in limits if not limit.free_symbols & set(model.params))


def _ratio_in_numbers(model: Declaration, under: Declaration, values: Point, sample: Sample) -> Any:
    best, best_under = (direct_log_likelihood(m, fitted(m, values, sample), sample) for m in (model, under))
    return np.maximum(2 * (best - best_under), 0.0)


def _wald_in_numbers(model: Declaration, gaps: sp.Basic, slopes: sp.Basic, values: Point, sample: Sample) -> Any:
    at, bound = fitted(model, values, sample), crlb(model, None)
    h, slope = evaluate(gaps, at)[:, 0], evaluate(slopes, at)
    spread = slope @ at_regular_point(model, bound.value, bound.conditions, at, sample) @ slope.T
    return h @ np.linalg.solve(spread, h) if np.linalg.det(spread) > 0 else np.nan


def _score_in_numbers(model: Declaration, under: Restriction, score: sp.Basic, values: Point, sample: Sample) -> Any:
    at, bound = fitted(under.model, values, sample), crlb(model, None)
    at |= {p: evaluate(e, at) for p, e in under.fixed.items()}
    u = accurate(score, at, sample)[:, 0]
    return u @ at_regular_point(under.model, bound.value, bound.conditions, at, sample) @ u
