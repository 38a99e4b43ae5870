"""The table of sections in a whole-model report. A new section is a row here.

Theorems are imported when their section is derived, so that a report pays only for the sections that it holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.printing import text
from symstat.render.prose import literal
from symstat.render.worked import Exercises


@dataclass(frozen=True)
class Request:
    """The model, with the user's own statistic and the function of the parameters that they care about."""

    model: Declaration
    estimator: sp.Expr | None = None
    target: sp.Expr | None = None


def _asks(*questions: tuple[str, str], targeted: bool = False) -> Callable[[Request], Exercises]:
    """Each question is answered by the theorem at that path, from the model and, if `targeted`, the target."""

    def derive(request: Request) -> Exercises:
        for path, question in questions:
            module, _, name = path.rpartition(".")
            theorem = getattr(import_module(f"symstat.{module}"), name)
            yield question, theorem(request.model, request.target) if targeted else theorem(request.model)

    return derive


def _moments(request: Request) -> Exercises:
    if _vector(request):
        mean = "theory.vector_moments.mean_vector", "Find the mean vector."
        spread = "theory.vector_moments.covariance", "Find the covariance matrix."
    else:
        mean = "theory.moments.mean", "Find the mean, where it exists."
        spread = "theory.moments.variance", "Find the variance, where it exists."
    return _asks(mean, spread)(request)


def _raw_moments(request: Request) -> Exercises:
    from symstat.theory.moments import moment

    order = request.model.fresh("k", "r").name
    yield "Find the raw moment of any order, and say when it exists.", moment(request.model, order)


def _mle(request: Request) -> Exercises:
    yield from _asks(("theory.mle.mle", "Estimate by maximum likelihood. Why is it a maximum?"))(request)
    if request.target is not None:
        question = f"Deduce the MLE of {literal(text(request.target))}."
        yield from _asks(("theory.invariance.mle_of", question), targeted=True)(request)


def _own_estimators(request: Request) -> Exercises:
    from symstat.render.assessment import own_estimators

    return own_estimators(request.model, request.target)


def _estimator(request: Request) -> Exercises:
    from symstat.render.assessment import users_estimator

    return users_estimator(request.model, request.estimator, request.target)


def _umvue(request: Request) -> Exercises:
    from symstat.estimators.umvue import umvue

    for target in request.model.params if request.target is None else (request.target,):
        yield f"Find the UMVUE of {literal(text(target))}, if there is one.", umvue(request.model, target)


def _tests(request: Request) -> Exercises:
    from symstat.inference.hypotheses import test
    from symstat.inference.nulls import any_value

    model = request.model
    kinds = {"lr": "likelihood-ratio", "wald": "Wald", "score": "score"}
    if len(model.params) == 1:
        kinds["ump"] = "most powerful one-sided"
    for kind, name in kinds.items():
        yield f"**The {name} test.**"
        question = f"Find the {name} test of a given value of {literal(text(model.params[0]))}."
        yield question, test(model, any_value(model), kind)


def _intervals(request: Request) -> Exercises:
    from symstat.inference.intervals import interval

    yield "Give the 95% Wald interval.", interval(request.model, "wald", request.target, 0.95)
    yield "Give an exact 95% interval, if you can.", interval(request.model, "exact", request.target, 0.95)


def _censoring(request: Request) -> Exercises:
    from symstat.theory.censoring import censored

    question = "Estimate by maximum likelihood when some observations are right-censored."
    return _asks(("theory.mle.mle", question))(Request(censored(request.model)))


def _always(request: Request) -> bool:
    return True


def _vector(request: Request) -> bool:
    return len(request.model.variables) > 1


def _scalar(request: Request) -> bool:
    return not _vector(request)


def _parametric(request: Request) -> bool:
    return bool(request.model.params)


def _identical(request: Request) -> bool:
    return _parametric(request) and not request.model.covariates


def _lifetimes(request: Request) -> bool:
    model = request.model
    return _scalar(request) and _parametric(request) and not model.discrete and bool(model.x.is_nonnegative)


@dataclass(frozen=True)
class Section:
    """Where it `applies`, a section is part of `all`, and if `quick` of the default report too."""

    title: str
    derive: Callable[[Request], Exercises]
    applies: Callable[[Request], bool] = _parametric
    quick: bool = False


SECTIONS = {
    "moments": Section("Moments", _moments, _always, quick=True),
    "vectors": Section(
        "Independence and correlation",
        _asks(
            ("theory.independence.independent", "Find the marginal laws. Are the variables independent?"),
            ("theory.vector_moments.correlation", "Find the correlation matrix."),
        ),
        _vector,
        quick=True,
    ),
    "raw-moments": Section("Moments of every order", _raw_moments, _scalar),
    "mgf": Section(
        "Moment generating function", _asks(("theory.moments.mgf", "Find the MGF. Where is it finite?")), _scalar
    ),
    "cdf": Section("Distribution function", _asks(("theory.distribution.cdf", "Find the CDF.")), _scalar),
    "quantile": Section("Quantiles", _asks(("theory.quantile.quantile", "Find the quantile function.")), _scalar),
    "hazard": Section(
        "Survival and hazard",
        _asks(
            ("theory.distribution.survival", "Find the survival function."),
            ("theory.distribution.hazard", "Find the hazard function."),
        ),
        _lifetimes,
    ),
    "entropy": Section("Entropy", _asks(("theory.entropy.entropy", "Find the entropy.")), _always),
    "mom": Section("Method of moments", _asks(("theory.mom.mom", "Estimate by moments.")), _identical, quick=True),
    "likelihood": Section(
        "Likelihood and score",
        _asks(("theory.loglik.loglik", "Find the log-likelihood."), ("theory.loglik.score", "Find the score.")),
    ),
    "mle": Section("Maximum likelihood", _mle, quick=True),
    "fisher": Section(
        "Fisher information",
        _asks(("theory.information.fisher", "Is the model regular? If so, find the information in one observation.")),
        quick=True,
    ),
    "crlb": Section(
        "The Cramér–Rao bound",
        _asks(("theory.bound.crlb", "Find the Cramér–Rao bound, if it applies."), targeted=True),
        quick=True,
    ),
    "consistency": Section(
        "Consistency of the MLE", _asks(("theory.entropy.mle_consistency", "Is the MLE consistent?")), _identical
    ),
    "asymptotics": Section(
        "Large samples",
        _asks(
            ("inference.wald.asymptotic_law", "Find the large-sample law of the MLE."),
            ("inference.wald.standard_error", "Give its plug-in standard error."),
            targeted=True,
        ),
    ),
    "sufficiency": Section(
        "Sufficiency", _asks(("theory.sufficiency.sufficient", "Find a minimal sufficient statistic.")), quick=True
    ),
    "exponential-family": Section(
        "Exponential family", _asks(("theory.exponential_family.exponential_family", "Is this an exponential family?"))
    ),
    "completeness": Section(
        "Completeness", _asks(("estimators.completeness.complete", "Is the sufficient statistic complete?"))
    ),
    "assessment": Section("The estimators assessed", _own_estimators, _identical),
    "estimator": Section("The proposed estimator", _estimator, lambda request: request.estimator is not None),
    "umvue": Section("Best unbiased estimation", _umvue, _identical),
    "mle-bias": Section(
        "First-order bias of the MLE",
        _asks(("inference.cox_snell.mle_bias", "Find the bias of the MLE, to order 1/n.")),
    ),
    "tests": Section("Tests", _tests),
    "intervals": Section("Confidence intervals", _intervals),
    "priors": Section(
        "Priors",
        _asks(
            ("inference.priors.jeffreys", "Find Jeffreys' prior. Is it proper?"),
            ("inference.priors.conjugate_prior", "Find a conjugate prior."),
        ),
    ),
    "censoring": Section("Right-censored samples", _censoring, _lifetimes),
}
