"""The MLE in large samples: its normal law, its plug-in standard error, and the Wald interval."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import shortened
from symstat.calculus.tidy import size
from symstat.core.declaration import Declaration
from symstat.core.levels import percent
from symstat.core.notation import Math, Notation, applied, chain, equal, hat
from symstat.core.step import Step, say
from symstat.inference.levels import plus_or_minus
from symstat.inference.plug_in import Point, agrees_on_trials, at_regular_point, brief, fitted, hats, regular_where
from symstat.inference.premises import FAILED_CHECK, for_want_of, inverse_information, is_missing, quoted
from symstat.likelihood.averages import Atoms, for_size
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_sample
from symstat.results.theorem import theorem, undecided
from symstat.theory.bound import crlb
from symstat.theory.information import information, information_label
from symstat.theory.mle import mle
from symstat.theory.named_laws import STANDARD_NORMAL, Normal

LAW, ERROR, INTERVAL = "Large-sample law of the MLE", "Standard error of the MLE", "Wald interval"


@theorem(LAW)
def asymptotic_law(model: Declaration, target: sp.Expr | None = None) -> Derivation:
    """The value is the covariance of the approximating normal law, (n I₁)⁻¹, or the variance for a target."""
    if is_missing(bound := inverse_information(model, target)):
        return for_want_of(LAW, bound, bound.inputs, "So the usual normal approximation to the MLE does not hold.")
    estimated = _column(model.params) if target is None else target
    estimator = _column(tuple(hats(model).values())) if target is None else hat(target)
    variance = bound.value[0] if target is None and len(model.params) == 1 else bound.value

    def argument() -> Iterator[Step]:
        yield from quoted(information(model).argument)
        yield from _limit_steps(model, target)
        approximately = Notation(r"#0\;\dot\sim\;#1", "#0 ≈ #1", estimator, Normal((estimated, variance)).notation)
        yield say("So in a large sample, approximately,", approximately, result=True)

    remarks: tuple[Step, ...] = ()
    if mle(model).status == "nonexistent":
        remarks = (say("The likelihood has no single maximum, so this is the law of a consistent root of the score."),)
    label = applied(r"\operatorname{AVar}", "AVar", estimator)
    return Derivation(LAW, bound.status, bound.value, argument, bound.inputs, bound.conditions, remarks, label)


def _column(entries: tuple[sp.Expr, ...]) -> Math:
    return entries[0] if len(entries) == 1 else sp.ImmutableMatrix(entries)


def _limit_steps(model: Declaration, target: sp.Expr | None) -> Iterator[Step]:
    n, whole = model.size, crlb(model, None)
    error = _column(tuple(hat(p) - p for p in model.params))
    in_sample, score = (applied(*name, *model.params) for name in (("I_n", "Iₙ"), ("U", "U")))
    yield say(
        "The score {u} is zero at the MLE. Expand it about a true value inside the parameter space, where its slope is "
        "nearly minus {whole}, the information in the sample:",
        chain(error, "approx", Notation(r"{#0}^{-1}\,#1", "#0⁻¹ #1", in_sample, score)),
        u=Notation("U", "U"),
        whole=in_sample,
    )
    yield say("The score is a sum of independent terms with mean zero, so the central limit theorem applies.")
    if model.covariates or not n.is_Symbol:
        yield say("This needs the information in the whole sample to be large, and no small part to dominate it.")
    elif not is_missing(whole):
        limit = whole.value.applyfunc(lambda entry: shortened(n * entry, model.domain))
        limit = limit[0] if len(limit) == 1 else limit
        inverse = Notation("{#0}^{-1}", "#0⁻¹", information_label(model))
        scaled = Notation(r"\sqrt{#0}\left(#1\right)", "√#0 (#1)", n, error)
        if len(model.params) > 1:
            scaled = Notation(r"\sqrt{#0}\,#1", "√#0 #1", n, error)
        yield say("In the limit,", chain(scaled, "->d", Normal((sp.S.Zero, inverse)).notation), equal(inverse, limit))
    if target is not None and target not in model.params:
        slope = _column(tuple(shortened(derivative(target, p), model.domain) for p in model.params))
        name = "derivative" if len(model.params) == 1 else "gradient"
        sentence = "By the delta method the error in {g} is nearly linear in that error, through its " + name
        yield say(sentence, slope, g=target)


@theorem(ERROR)
def standard_error(model: Declaration, target: sp.Expr | None = None) -> Derivation:
    """A dict from each parameter to its standard error, or one expression for a target."""
    law = asymptotic_law(model, target)
    if is_missing(law):
        return for_want_of(ERROR, law, of_sample(model), "There is no standard error of this kind.")
    if is_missing(mle(model)):
        return undecided(ERROR, *mle(model).steps, say("A plug-in standard error needs an estimate of each parameter."))
    errors = _errors(model, target)
    found = _at_the_mle(ERROR, model, law, list(errors.values()))
    if is_missing(found):
        return found
    value = dict(zip(errors, found.value, strict=True))

    def argument() -> Iterator[Step]:
        yield from quoted(law.steps)
        if found.status == "closed":
            yield say("The MLE is", *(equal(hat(p), e) for p, e in mle(model).value.items()), random=True)
        lines = (equal(_se(g), e.xreplace(hats(model)), *brief(value[g])) for g, e in errors.items())
        sentence = "The standard error is the root of the large-sample variance, with the MLE in place of the parameter"
        yield say(sentence + "s" * (len(model.params) > 1) + ":", *lines, result=True, random=True)

    if target is None:
        return replace(found, value=value, argument=argument, label=tuple(map(_se, errors)))
    return replace(found, value=value[target], argument=argument, label=_se(target))


@theorem(INTERVAL)
def wald_interval(model: Declaration, target: sp.Expr | None, level: sp.Rational) -> Derivation:
    """The two ends, or a dict of them if there are several parameters and no target."""
    error = standard_error(model, target)
    if is_missing(error):
        return for_want_of(INTERVAL, error, of_sample(model), "Nor is there a Wald interval.")
    z, errors = STANDARD_NORMAL.quantile((1 + level) / 2), _errors(model, target)
    centres = _at_the_mle(INTERVAL, model, asymptotic_law(model, target), list(errors))
    if is_missing(centres):
        return centres
    widths = [error.value] if target is not None else error.value.values()
    ends = {g: (c - z * w, c + z * w) for g, c, w in zip(errors, centres.value, widths, strict=True)}
    formula: Any = [(g - z * e, g + z * e) for g, e in errors.items()]
    value, formula = (ends, formula) if len(ends) > 1 else (*ends.values(), formula[0])
    solver = error.solver and partial(_in_numbers, model, formula, asymptotic_law(model, target).conditions)

    def argument() -> Iterator[Step]:
        yield from quoted(error.steps)
        yield say(
            "The error divided by its standard error is nearly standard normal, and so lies within {z} of zero with "
            "probability about {level}. That gives the Wald interval:",
            *(
                chain(g, "in", plus_or_minus(c, z * w) if brief(c + w) else plus_or_minus(hat(g), z * _se(g)))
                for g, c, w in zip(errors, centres.value, widths, strict=True)
            ),
            z=chain(z, "approx", round(float(evaluate(z)), 3)),
            level=percent(level),
            result=True,
            random=True,
        )

    return replace(error, title=INTERVAL, value=value, argument=argument, label=None, solver=solver)


def _se(g: sp.Expr) -> Notation:
    return applied(r"\operatorname{se}", "se", hat(g))


def _errors(model: Declaration, target: sp.Expr | None) -> dict[sp.Expr, sp.Expr]:
    """The large-sample standard deviation of the estimate of each thing estimated."""
    bound = crlb(model, target).value
    variances = {target: bound} if target is not None else {p: bound[i, i] for i, p in enumerate(model.params)}
    return {g: shortened(sp.sqrt(variance), model.domain) for g, variance in variances.items()}


def _at_the_mle(title: str, model: Declaration, law: Derivation, formulas: list[sp.Expr]) -> Derivation:
    """The formulas in statistics or, where the MLE or the information is implicit, in hats."""
    fit, recipe = mle(model), partial(_in_numbers, model, formulas, law.conditions)
    if "implicit" in (fit.status, law.status):
        value = [formula.xreplace(hats(model)) for formula in formulas]
        return Derivation(title, "implicit", value, (), of_sample(model), solver=recipe)
    value = [_in_statistics(formula, model, fit.value) for formula in formulas]
    if not agrees_on_trials(model, value, recipe):
        return undecided(title, FAILED_CHECK)
    conditions = dict.fromkeys((*fit.conditions, *regular_where(model, law.conditions, fit.value)))
    return Derivation(title, "closed", value, (), of_sample(model), tuple(conditions))


def _in_statistics(formula: sp.Expr, model: Declaration, estimates: Point) -> sp.Expr:
    """Tidying helps a short formula; in a long one it only scatters the estimates."""
    plain = for_size(formula, model).xreplace(estimates)
    return min(plain, Atoms(model).tidied(plain), key=size) if brief(plain) else plain


def _in_numbers(model: Declaration, formula: Any, conditions: tuple, values: Point, sample: Sample) -> Any:
    return at_regular_point(model, formula, conditions, fitted(model, values, sample), sample)
