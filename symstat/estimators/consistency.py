"""Consistency: in probability, and in mean square."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
import sympy as sp

from symstat.calculus.tidy import is_zero
from symstat.core.declaration import Declaration
from symstat.core.notation import chain
from symstat.core.statistics import Observation, SampleMax, SampleMean, SampleMin
from symstat.core.step import Step, say
from symstat.estimators.checks import settles_at, simulations
from symstat.estimators.conditions import merged
from symstat.estimators.convergence import in_means, limit_of
from symstat.estimators.forms import masked, neat
from symstat.estimators.limits import in_large_samples, limit_at
from symstat.estimators.moments import mse
from symstat.estimators.order_reductions import quantile_function
from symstat.estimators.population import population_mean
from symstat.estimators.wording import FAILED_CHECK, estimator_name, introduce
from symstat.likelihood.averages import statistics_in
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_population
from symstat.results.theorem import theorem, undecided

_TITLE, _MSE_TITLE = "Consistency", "Consistency in mean square"


def _verdict(
    model: Declaration,
    statistic: sp.Expr,
    target: sp.Expr,
    answer: bool,
    reasons: Callable[[], Iterable[Step]],
    conditions: Iterable[sp.Basic] = (),
    title: str = _TITLE,
) -> Derivation:
    def argument() -> Iterator[Step]:
        yield introduce(model, statistic)
        yield from reasons()
        how = ("" if answer else "not ") + "consistent" + (" in mean square" if title == _MSE_TITLE else "")
        yield say("So {w} is {how} for {target}.", w=estimator_name(model), how=how, target=target, result=True)

    kept = merged(model, (c for c in conditions if not sp.S(c).has(model.size))) or ()
    return Derivation(title, "closed", answer, argument, of_population(model), kept)


def agrees(model: Declaration, value: sp.Expr, target: sp.Expr, conditions: Iterable[sp.Basic] = ()) -> bool | None:
    """True if the two are proved equal, and False if they differ at a test point."""
    if value.has(sp.oo, -sp.oo, sp.zoo) and not value.has(sp.Integral, sp.Sum):
        return False
    if neat(value - target, model) == 0 or is_zero(value - target, model.domain):
        return True
    points = (p for p in islice(model.domain.points(), 30) if all(evaluate(c, p) for c in conditions))
    pairs = np.array([(evaluate(value, p), evaluate(target, p)) for p in islice(points, 4)]).reshape(-1, 2)
    return False if np.any(np.abs(pairs[:, 0] - pairs[:, 1]) > 1e-6 * np.abs(pairs).sum(axis=1) + 1e-12) else None


@theorem(_TITLE)
def consistent(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    for method in (_by_continuity, _by_heavy_tails, _by_rate, _by_mean_square):
        if (found := method(model, statistic, target)) is not None:
            return found
    return undecided(_TITLE, introduce(model, statistic), say("Its limit could not be found."))


def _by_continuity(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    limit, w = limit_of(model, statistic), estimator_name(model)
    if limit is None:
        return None
    left = statistics_in(limit.value)
    if not all(isinstance(s, Observation) for s in left):
        return None
    if left:
        random = any(np.ptp(s(limit.value)) > 1e-9 for s in islice(simulations(model, limit.conditions), 3))
        answer = False if random else None
    else:
        answer = agrees(model, limit.value, target, limit.conditions)
        if not settles_at(model, statistic, limit.value, limit.conditions):
            return undecided(_TITLE, FAILED_CHECK)

    def reasons() -> Iterator[Step]:
        yield from limit.explain()
        if left:
            yield say("However large the sample, a random part is left:", chain(w, "->p", limit.value), random=True)
        elif statistic not in limit.parts:
            yield say("Limits in probability pass through continuous functions:", chain(w, "->p", limit.value))

    return None if answer is None else _verdict(model, statistic, target, answer, reasons, limit.conditions)


def _only_statistic(model: Declaration, statistic: sp.Expr) -> tuple[sp.Expr, sp.Symbol, sp.Expr] | None:
    expression, meaning = masked(in_means(model, statistic))
    if len(meaning) != 1 or len(model.pieces) != 1 or len(model.variables) > 1 or model.covariates:
        return None
    ((symbol, part),) = meaning.items()
    return (expression, symbol, part) if part.term == model.x else None


def _by_heavy_tails(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    """The weak law has a converse: the mean settles only if x P(|X| > x) tends to zero."""
    found = _only_statistic(model, statistic)
    if found is None or not isinstance(found[2], SampleMean):
        return None
    (piece,), x = model.pieces, model.x
    slope = in_large_samples(found[0].diff(found[1]), model.size, model.domain)
    ends = (end for end in (piece.region[0].high, piece.region[0].low) if end.is_infinite)
    tails = ((end, limit_at(x**2 * piece.density, x, end)) for end in ends)
    end, tail = next(((end, tail) for end, tail in tails if tail is not None and tail.is_extended_positive), (0, None))
    if tail is None or slope is None or slope.has(found[1]) or not slope.is_nonzero:
        return None
    why = say(
        "A sample mean settles at a constant only if the chance of an observation of size {n} is small beside {small}. "
        "Here it is not, so one observation keeps moving the mean: as {x},",
        chain(x**2 * piece.density, "->", tail),
        n=model.size,
        small=1 / model.size,
        x=chain(x, "->", end),
    )
    return _verdict(model, statistic, target, False, lambda: [why])


def _by_rate(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    """Where n multiplies a vanishing error, as in n·min(x), the error's own limiting law decides."""
    found, n = _only_statistic(model, statistic), model.size
    if found is None:
        return None
    expression, symbol, part = found
    z, conditions = model.fresh("Z", "E", positive=True), ()
    if isinstance(part, SampleMean) and (square := population_mean(model, model.x**2)).closed:
        near, law, conditions = population_mean(model, model.x).value + z / sp.sqrt(n), "normal", square.conditions
    elif isinstance(part, SampleMin | SampleMax) and (inverse := quantile_function(model)):
        near, law = inverse(z / n if isinstance(part, SampleMin) else 1 - z / n), "standard exponential"
    else:
        return None
    value = in_large_samples(expression.xreplace({symbol: near}), n, model.domain)
    answer = None if value is None else False if value.has(z) else agrees(model, value, target)
    if answer is None or not (value.has(z) or settles_at(model, statistic, value, conditions)):
        return None
    steps = (
        say(
            "In large samples {near}, where {z} is {law}.", near=chain(part, "approx", near), z=z, law=law, random=True
        ),
        say(
            "Put that in and let {n} grow" + (". The limit is still random:" if value.has(z) else ":"),
            chain(estimator_name(model), "->d", value),
            n=n,
        ),
    )
    return _verdict(model, statistic, target, answer, lambda: steps, conditions)


def _by_mean_square(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    stronger = consistent_in_mse(model, statistic, target)
    if stronger.value is not True:
        return None
    chebyshev = say("By Chebyshev's inequality, a vanishing mean squared error gives convergence in probability.")
    return _verdict(model, statistic, target, True, lambda: (*stronger.steps[1:-1], chebyshev), stronger.conditions)


@theorem(_MSE_TITLE)
def consistent_in_mse(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    error = mse(model, statistic, target)
    if error.status == "nonexistent":
        return _verdict(model, statistic, target, False, lambda: error.steps[1:-1], title=_MSE_TITLE)
    value = in_large_samples(error.value, model.size, model.domain) if error.status == "closed" else None
    answer = None if value is None else agrees(model, value, sp.S.Zero)
    if answer is None:
        why = say("The mean squared error has no closed form whose limit could be found.")
        return undecided(_MSE_TITLE, introduce(model, statistic), why)
    why = say("As {n} grows,", chain(error.label, "=", error.value, "->", value), n=model.size)
    return _verdict(model, statistic, target, answer, lambda: [why], error.conditions, _MSE_TITLE)
