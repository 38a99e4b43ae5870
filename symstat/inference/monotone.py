"""Monotone likelihood ratio: a statistic that orders the samples by how much they favour a larger parameter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.signs import interior, sign, weak_sign
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, remembered
from symstat.core.notation import Notation, applied, chain, equal, partial
from symstat.core.statistics import Indicator, Observation
from symstat.core.step import Step, say
from symstat.estimators.sum_laws import TermLaw
from symstat.inference.sampling_laws import SamplingLaw, law_of_statistic, law_of_sum, law_of_term
from symstat.likelihood.averages import for_size
from symstat.likelihood.decomposition import decompose, log_density, over_sample
from symstat.likelihood.direct import direct_log_densities
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import grid
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided
from symstat.theory.information import LOG_F

TITLE = "Monotone likelihood ratio"


@dataclass(frozen=True)
class Ordering:
    """For θ′ > θ, L(θ′)/L(θ) never falls (direction 1) or never rises (-1) as the statistic grows."""

    model: Declaration
    statistic: sp.Expr
    direction: int
    reason: Step
    term: TermLaw | None = None

    @cached_property
    def sampling_law(self) -> SamplingLaw | None:
        model = self.model
        if self.term is not None and (found := law_of_sum(model, self.term)) is not None:
            return found
        own = model if self.statistic == Observation(model.x, 1) and len(model.variables) == 1 else None
        return None if model.covariates else law_of_statistic(model, self.statistic, own)

    def steps(self, result: bool = False) -> Iterator[Step]:
        (p,) = self.model.params
        larger = Notation("#0'", "#0′", p)
        yield self.reason
        yield say(
            "So for {order} the likelihood ratio {ratio} is a "
            + ("non-decreasing" if self.direction > 0 else "non-increasing")
            + " function of the statistic",
            equal(statistic_name(self.model), self.statistic),
            order=chain(larger, ">", p),
            ratio=applied("L", "L", larger) / applied("L", "L", p),
            result=result,
            random=True,
        )


def statistic_name(model: Declaration) -> sp.Symbol:
    return model.fresh("T", "U", "W")


@remembered
def ordering(model: Declaration) -> Ordering | None:
    if len(model.params) != 1:
        return None
    found = _by_one_term(model) or _by_an_end(model) or _by_the_mixed_derivative(model)
    return (
        None if found is None or _counterexample(model) else replace(found, statistic=for_size(found.statistic, model))
    )


@theorem(TITLE)
def monotone_likelihood_ratio(model: Declaration) -> Derivation:
    """Whether the likelihood ratio is monotone in some statistic."""
    if len(model.params) != 1:
        return undecided(TITLE, say("This is a property of a family with one parameter: declare the others known."))
    if found := ordering(model):
        return Derivation(TITLE, "closed", True, lambda: found.steps(result=True), of_population(model))
    if witness := _counterexample(model):
        return Derivation(TITLE, "closed", False, (witness,), of_population(model))
    return undecided(TITLE, say("No statistic was found in which the likelihood ratio is monotone."))


def _by_one_term(model: Declaration) -> Ordering | None:
    parts, (p,) = decompose(model), model.params
    if not parts.is_exponential_family or len(parts.random_terms) != 1:
        return None
    weight, statistic = parts.random_terms[0]
    term = law_of_term(model, statistic)
    if term is not None and not (term.standard.free_symbols & {p} or term.step.has(*model.covariates)):
        weight, statistic = weight * term.step, term.standard
    else:
        term = None
    if not (direction := sign(derivative(weight, p), interior(model.domain))):
        return None
    reason = say(
        "The data meet {p} in the log-likelihood only through the product of {sum} and {w}, which "
        + ("rises" if direction > 0 else "falls")
        + " with {p}.",
        p=p,
        sum=for_size(over_sample(statistic, model.size), model),
        w=tidy(weight, model.domain),
    )
    return Ordering(model, over_sample(statistic, model.size), direction, reason, term)


def _by_an_end(model: Declaration) -> Ordering | None:
    parts, (p,) = decompose(model), model.params
    if not parts.separates or parts.random_terms or len(parts.ends) != 1:
        return None
    (end,) = parts.ends
    if not (direction := sign(derivative(end.bound, p), interior(model.domain))):
        return None
    reason = say(
        "The data meet {p} in the likelihood only through {indicator}. The ratio of two likelihoods is constant where "
        "both are positive, and 0 or infinite beyond.",
        p=p,
        indicator=Indicator(for_size(end.condition, model)),
    )
    return Ordering(model, end.statistic, direction, reason)


def _by_the_mixed_derivative(model: Declaration) -> Ordering | None:
    """For one observation of one variable."""
    if model.size != 1 or len(model.pieces) > 1 or len(model.variables) > 1 or decompose(model).ends:
        return None
    (p,), x, log_f = model.params, model.x, log_density(model)
    if log_f.has(sp.Abs, sp.Min, sp.Max, sp.Piecewise, sp.floor, sp.ceiling, Indicator) or model.discrete:
        return None
    domain = interior(support_domain(model))
    mixed = tidy(derivative(derivative(log_f, p), x), domain)
    if not (found := weak_sign(mixed, domain)) or not found.direction:
        return None
    line = chain(partial(LOG_F, p, x), "=", mixed, ">=" if found.direction > 0 else "<=", 0)
    return Ordering(model, Observation(x, 1), found.direction, say("The mixed derivative keeps one sign:", line))


@remembered
def _counterexample(model: Declaration) -> Step | None:
    """Two values of one observation, whose densities have a ratio that both rises and falls with the parameter."""
    if model.covariates:
        return None
    (p,), (params, points) = model.params, grid(model)
    values = np.unique(params[p])
    logs = direct_log_densities(model, points | {p: values[:, None]})
    with np.errstate(invalid="ignore"):
        ratios = logs[:, :, None] - logs[:, None, :]
    ratios = np.where(np.abs(ratios) < 200, ratios, np.nan)
    before, after = np.fmin.accumulate(ratios), np.fmin.accumulate(ratios[::-1])[::-1]
    peak = np.nan_to_num(ratios - np.maximum(before, after))
    if peak.max() < 1e-3:
        return None
    middle, i, j = np.unravel_index(peak.argmax(), peak.shape)
    three = (np.nanargmin(ratios[:middle, i, j]), middle, middle + np.nanargmin(ratios[middle:, i, j]))
    first, second = (tuple(float(points[v][k]) for v in model.variables) for k in (i, j))
    return say(
        "Take two samples that differ in one observation, {first} against {second}. At {values} their likelihoods have "
        "the ratios {ratios}. These rise and then fall, so no statistic puts the two samples in order.",
        first=first,
        second=second,
        values=(*(equal(s, float(points[s])) for s in model.known), *(equal(p, float(values[k])) for k in three)),
        ratios=tuple(float(np.exp(ratios[k, i, j])) for k in three),
    )
