"""The table of sections in a whole-model report. A new section is a function here, and a row.

Each function imports its theorems itself, so that a report pays only for the sections that it holds.
"""

from collections.abc import Callable
from dataclasses import dataclass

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


def _moments(request: Request) -> Exercises:
    if len(request.model.variables) > 1:
        from symstat.theory.vector_moments import covariance, mean_vector

        yield "Find the mean vector.", mean_vector(request.model)
        yield "Find the covariance matrix.", covariance(request.model)
        return
    from symstat.theory.moments import mean, variance

    yield "Find the mean, where it exists.", mean(request.model)
    yield "Find the variance, where it exists.", variance(request.model)


def _raw_moments(request: Request) -> Exercises:
    from symstat.theory.moments import moment

    yield "Find the raw moment of any order, and say when it exists.", moment(request.model, "k")


def _mgf(request: Request) -> Exercises:
    from symstat.theory.moments import mgf

    yield "Find the moment generating function, and say where it is finite.", mgf(request.model)


def _cdf(request: Request) -> Exercises:
    from symstat.theory.distribution import cdf

    yield "Find the distribution function.", cdf(request.model)


def _quantile(request: Request) -> Exercises:
    from symstat.theory.quantile import quantile

    yield "Find the quantile function.", quantile(request.model)


def _hazard(request: Request) -> Exercises:
    from symstat.theory.distribution import hazard, survival

    yield "Find the survival function.", survival(request.model)
    yield "Find the hazard function.", hazard(request.model)


def _entropy(request: Request) -> Exercises:
    from symstat.theory.entropy import entropy

    yield "Find the entropy.", entropy(request.model)


def _vectors(request: Request) -> Exercises:
    from symstat.theory.independence import independent
    from symstat.theory.vector_moments import correlation

    yield "Find the marginal laws. Are the variables independent?", independent(request.model)
    yield "Find the correlation matrix.", correlation(request.model)


def _mom(request: Request) -> Exercises:
    from symstat.theory.mom import mom

    yield "Estimate by the method of moments.", mom(request.model)


def _likelihood(request: Request) -> Exercises:
    from symstat.theory.loglik import loglik, score

    yield "Write down the log-likelihood.", loglik(request.model)
    yield "Find the score.", score(request.model)


def _mle(request: Request) -> Exercises:
    from symstat.theory.mle import mle

    yield "Estimate by maximum likelihood, and show that you have found a maximum.", mle(request.model)
    if request.target is not None:
        from symstat.theory.invariance import mle_of

        yield "Deduce the maximum likelihood estimator of the target.", mle_of(request.model, request.target)


def _fisher(request: Request) -> Exercises:
    from symstat.theory.information import fisher

    yield "Is the model regular? If so, find the Fisher information in one observation.", fisher(request.model)


def _crlb(request: Request) -> Exercises:
    from symstat.theory.bound import crlb

    yield "Find the Cramér–Rao bound, if it applies.", crlb(request.model, request.target)


def _asymptotics(request: Request) -> Exercises:
    from symstat.inference.wald import asymptotic_law, standard_error

    yield "Find the large-sample law of the MLE.", asymptotic_law(request.model, request.target)
    yield "Give its plug-in standard error.", standard_error(request.model, request.target)


def _consistency(request: Request) -> Exercises:
    from symstat.theory.entropy import mle_consistency

    yield "Find the Kullback–Leibler divergence. Is the MLE consistent?", mle_consistency(request.model)


def _sufficiency(request: Request) -> Exercises:
    from symstat.theory.sufficiency import sufficient

    yield "Find a sufficient statistic, minimal if you can.", sufficient(request.model)


def _exponential_family(request: Request) -> Exercises:
    from symstat.theory.exponential_family import exponential_family

    yield "Is this an exponential family? If so, put it in that form.", exponential_family(request.model)


def _completeness(request: Request) -> Exercises:
    from symstat.estimators.completeness import complete

    yield "Is the sufficient statistic complete?", complete(request.model)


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


def _mle_bias(request: Request) -> Exercises:
    from symstat.inference.cox_snell import mle_bias

    yield "Find the first-order bias of the MLE.", mle_bias(request.model)


def _tests(request: Request) -> Exercises:
    from symstat.inference.hypotheses import test
    from symstat.inference.nulls import any_value

    model, null = request.model, any_value(request.model)
    for kind, name in (("lr", "likelihood-ratio"), ("wald", "Wald"), ("score", "score")):
        yield f"**The {name} test.**"
        yield f"Find the {name} test of a given value of {literal(text(model.params[0]))}.", test(model, null, kind)
    if len(model.params) == 1:
        yield "**The most powerful one-sided test.**"
        yield "Find the uniformly most powerful one-sided test, if there is one.", test(model, null, "ump")


def _intervals(request: Request) -> Exercises:
    from symstat.inference.intervals import interval

    yield "Give the 95% Wald interval.", interval(request.model, "wald", request.target, 0.95)
    yield "Give an exact 95% interval, if there is a pivot.", interval(request.model, "exact", request.target, 0.95)


def _priors(request: Request) -> Exercises:
    from symstat.inference.priors import conjugate_prior, jeffreys

    yield "Find Jeffreys' prior. Is it proper?", jeffreys(request.model)
    yield "Find a conjugate prior.", conjugate_prior(request.model)


def _censoring(request: Request) -> Exercises:
    from symstat.theory.censoring import censored
    from symstat.theory.mle import mle

    yield "Estimate by maximum likelihood when some observations are right-censored.", mle(censored(request.model))


def _always(request: Request) -> bool:
    return True


def _scalar(request: Request) -> bool:
    return len(request.model.variables) == 1


def _vector(request: Request) -> bool:
    return not _scalar(request)


def _parametric(request: Request) -> bool:
    return bool(request.model.params)


def _identical(request: Request) -> bool:
    return _parametric(request) and not request.model.covariates


def _lifetimes(request: Request) -> bool:
    model = request.model
    return _scalar(request) and _parametric(request) and not model.discrete and bool(model.x.is_nonnegative)


def _has_estimator(request: Request) -> bool:
    return request.estimator is not None


@dataclass(frozen=True)
class Section:
    """Where it `applies`, a section is part of `all`, and if `quick` of the default report too."""

    title: str
    derive: Callable[[Request], Exercises]
    applies: Callable[[Request], bool] = _parametric
    quick: bool = False


SECTIONS = {
    "moments": Section("Moments", _moments, _always, quick=True),
    "vectors": Section("Independence and correlation", _vectors, _vector, quick=True),
    "raw-moments": Section("Moments of every order", _raw_moments, _scalar),
    "mgf": Section("Moment generating function", _mgf, _scalar),
    "cdf": Section("Distribution function", _cdf, _scalar),
    "quantile": Section("Quantiles", _quantile, _scalar),
    "hazard": Section("Survival and hazard", _hazard, _lifetimes),
    "entropy": Section("Entropy", _entropy, _always),
    "mom": Section("Method of moments", _mom, _identical, quick=True),
    "likelihood": Section("Likelihood and score", _likelihood),
    "mle": Section("Maximum likelihood", _mle, quick=True),
    "fisher": Section("Fisher information", _fisher, quick=True),
    "crlb": Section("The Cramér–Rao bound", _crlb, quick=True),
    "consistency": Section("Consistency of the MLE", _consistency, _identical),
    "asymptotics": Section("Large samples", _asymptotics),
    "sufficiency": Section("Sufficiency", _sufficiency, quick=True),
    "exponential-family": Section("Exponential family", _exponential_family),
    "completeness": Section("Completeness", _completeness),
    "assessment": Section("The estimators assessed", _own_estimators, _identical),
    "estimator": Section("The proposed estimator", _estimator, _has_estimator, quick=True),
    "umvue": Section("Best unbiased estimation", _umvue, _identical),
    "mle-bias": Section("First-order bias of the MLE", _mle_bias, _identical),
    "tests": Section("Tests", _tests),
    "intervals": Section("Confidence intervals", _intervals),
    "priors": Section("Priors", _priors),
    "censoring": Section("Right-censored samples", _censoring, _lifetimes),
}
