"""The likelihood, its logarithm and the score."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.logs import log_of
from symstat.calculus.total import status_of
from symstat.core.declaration import Declaration, remembered
from symstat.core.domain import Range
from symstat.core.errors import ModelError
from symstat.core.notation import Notation, applied, equal, partial
from symstat.core.printing.symbols import is_censoring_flag
from symstat.core.statistics import Indicator, observed_in
from symstat.core.step import Step, say
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import log_density, log_likelihood, over_sample
from symstat.likelihood.direct import direct_log_likelihood, mostly_agree
from symstat.likelihood.products import joint_density
from symstat.likelihood.support import moving_ends
from symstat.likelihood.trials import trials
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_likelihood
from symstat.results.theorem import theorem, undecided

ELL = Notation(r"\ell", "ℓ")
_LOGLIK, _SCORE = "Log-likelihood", "Score"


def require_parameters(model: Declaration) -> None:
    if not model.params:
        raise ModelError("the model has no unknown parameter: declare one in params")


def ell_of(model: Declaration) -> Notation:
    return applied(r"\ell", "ℓ", *model.params)


def _why_a_product(model: Declaration) -> str:
    one, many = ("probability", "probabilities") if model.discrete else ("density", "densities")
    if any(map(is_censoring_flag, model.covariates)):
        return f"An event contributes its {one}, and a censored observation its chance of lasting longer. Multiply:"
    if model.size == 1:
        return f"With one observation, the likelihood is its {one}:"
    return f"The observations are independent, so the likelihood is the product of their {many}:"


def likelihood_steps(model: Declaration) -> Iterator[Step]:
    """From the density to ℓ."""
    ell, ends = for_size(log_likelihood(model), model), _possible(model)
    product = for_size(sp.Mul(joint_density(model), *(Indicator(end) for end in ends)), model)
    likelihood = applied("L", "L", *model.params)
    yield say(_why_a_product(model), equal(likelihood, product), detail=True)
    if ends:
        yield say(
            "The likelihood is positive only if the support holds all the data: {c}. There, take logarithms:",
            equal(ell_of(model), ell),
            c=ends,
        )
    else:
        yield say("Take logarithms, for the log-likelihood:", equal(ell_of(model), ell))


@theorem(_LOGLIK)
def loglik(model: Declaration) -> Derivation:
    """ℓ with all its constants. Where the data lie beyond a moving end it is -∞."""
    ell, bed = log_likelihood(model), trials(model)
    direct = direct_log_likelihood(model, bed.values, bed.sample)
    if not mostly_agree(bed(ell), direct, 1e-7):
        return undecided(_LOGLIK, say("The expanded logarithm did not agree with the density, so it is not shown."))

    def argument() -> Iterator[Step]:
        *first, last = likelihood_steps(model)
        yield from first
        yield replace(last, result=True)

    value, inputs = for_size(ell, model), of_likelihood(model)
    return Derivation(
        _LOGLIK, status_of(ell), value, argument, inputs, _possible(model), label=ell_of(model), outside=-np.inf
    )


def _possible(model: Declaration) -> tuple[sp.Basic, ...]:
    """The conditions under which the support holds the data."""
    return tuple(for_size(end.condition, model) for end in moving_ends(model) or ())


def _with_common_numbers(e: sp.Expr) -> sp.Expr:
    """-(2θ - 2x) is 2(x - θ)."""

    def rewritten(factor: sp.Expr) -> list[sp.Expr]:
        if not (factor.is_Add and observed_in(factor)):
            return [factor]
        number, rest = factor.primitive()
        data = rest.as_independent(*observed_in(rest), as_Add=True)[1]
        return (
            [-number, -rest]
            if rest.free_symbols - data.free_symbols and data.could_extract_minus_sign()
            else [number, rest]
        )

    return sp.Add(
        *(sp.Mul(*(f for factor in sp.Mul.make_args(term) for f in rewritten(factor))) for term in sp.Add.make_args(e))
    )


@remembered
def score_of(model: Declaration, param: sp.Symbol) -> sp.Expr:
    """∂ℓ/∂θ in sample sums, away from kinks and jumps."""
    log, shaped = log_density(model), _incomplete_in(model, param)
    masks = {f: sp.Dummy(positive=True) for f in shaped}
    log = log.xreplace(masks)
    slope = derivative(log, param) + sp.Add(
        *(derivative(log, m) * _as_integral(f, param, model) for f, m in masks.items())
    )
    return over_sample(_with_common_numbers(slope.xreplace({m: f for f, m in masks.items()})), model.size)


def _as_integral(f: sp.Expr, param: sp.Symbol, model: Declaration) -> sp.Expr:
    """The derivative of an incomplete gamma or beta function, by Leibniz's rule."""
    t = model.fresh("t", "u", "v", "w", positive=True)
    if isinstance(f, sp.betainc | sp.betainc_regularized):
        a, b, low, high = f.args
        integrand = t ** (a - 1) * (1 - t) ** (b - 1) / (1 if isinstance(f, sp.betainc) else sp.beta(a, b))
    elif isinstance(f, sp.expint):
        integrand, low, high = sp.exp(-f.args[1] * t) / t ** f.args[0], sp.S.One, sp.oo
    else:
        integrand = t ** (f.args[0] - 1) * sp.exp(-t)
        low, high = (f.args[1], sp.oo) if isinstance(f, sp.uppergamma) else (sp.S.Zero, f.args[1])
    inner = model.domain.including(Range(t, sp.S.Zero, sp.S.One if len(f.args) == 4 else sp.oo))
    ends = ((1, high), (-1, low))
    moving = (s * derivative(end, param) * integrand.xreplace({t: end}) for s, end in ends if end.has(param))
    return sp.Add(sp.Integral(integrand * derivative(log_of(integrand, inner), param), (t, low, high)), *moving)


def _incomplete_in(model: Declaration, param: sp.Symbol) -> list[sp.Expr]:
    """The incomplete gamma and beta functions that have this parameter in a shape."""
    found = log_density(model).atoms(sp.uppergamma, sp.lowergamma, sp.expint, sp.betainc, sp.betainc_regularized)
    return sorted((f for f in found if sp.Tuple(*f.args[: len(f.args) // 2]).has(param)), key=sp.default_sort_key)


def has_closed_score(model: Declaration, param: sp.Symbol) -> bool:
    return not _incomplete_in(model, param)


@theorem(_SCORE)
def score(model: Declaration) -> Derivation:
    """The gradient of ℓ: one expression, or a column for several parameters."""
    require_parameters(model)
    if whole := [r.symbol for r in model.param_ranges if r.discrete]:
        reason = say("The parameter {p} takes only separate values, so {l} has no derivative in it.", p=whole[0], l=ELL)
        return Derivation(_SCORE, "nonexistent", None, (reason,), of_likelihood(model))
    bed, scores = trials(model), [score_of(model, p) for p in model.params]
    for p, gradient in zip(model.params, scores, strict=True):
        h = 1e-6 * np.maximum(abs(bed.values[p]), 1e-2)
        up, down = (direct_log_likelihood(model, bed.values | {p: bed.values[p] + d}, bed.sample) for d in (h, -h))
        with np.errstate(invalid="ignore"):
            if not mostly_agree(bed(gradient), (up - down) / (2 * h), 1e-3):
                return undecided(_SCORE, say("The derivative did not agree with differences of {l}.", l=ELL))
    scores = [for_size(s, model) for s in scores]

    def argument() -> Iterator[Step]:
        yield from likelihood_steps(model)
        rough = log_density(model).atoms(sp.Abs, Indicator, sp.Max, sp.Min)
        where = ", away from its kinks" if any(part.free_symbols & set(model.params) for part in rough) else ""
        lines = (equal(partial(ELL, p), s) for p, s in zip(model.params, scores, strict=True))
        yield say("The score is the derivative of {l}" + where + ":", *lines, l=ELL, result=True)

    value = scores[0] if len(scores) == 1 else sp.ImmutableMatrix(scores)
    label = applied("U", "U", *model.params)
    return Derivation(_SCORE, status_of(value), value, argument, of_likelihood(model), _possible(model), label=label)
