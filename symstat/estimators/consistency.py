"""Consistency: in probability, and in mean square."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import sympy as sp

from symstat.calculus.tidy import is_zero
from symstat.calculus.total import is_open
from symstat.core.declaration import Declaration
from symstat.core.notation import chain, equal
from symstat.core.statistics import Indicator, Observation, SampleMax, SampleMean, SampleMin, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.checks import settles_at, simulations
from symstat.estimators.conditions import merged
from symstat.estimators.convergence import JUMPS, in_means, limit_of
from symstat.estimators.exceptional import closed_ends, eventually, off_ends, off_singularities
from symstat.estimators.forms import masked, neat
from symstat.estimators.limits import in_large_samples, limit_at
from symstat.estimators.moments import mse
from symstat.estimators.order_reductions import quantile_function
from symstat.estimators.population import population_mean
from symstat.estimators.terms import holds
from symstat.estimators.wording import FAILED_CHECK, estimator_name, introduce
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
    conditions: tuple[sp.Basic, ...] = (),
    title: str = _TITLE,
) -> Derivation:
    def argument() -> Iterator[Step]:
        yield introduce(model, statistic)
        yield from reasons()
        how = ("" if answer else "not ") + "consistent" + (" in mean square" if title == _MSE_TITLE else "")
        yield say("So {w} is {how} for {target}.", w=estimator_name(model), how=how, target=target, result=True)

    lasting = eventually(model, conditions)
    kept = None if lasting is None else merged(model, lasting)
    if kept is None:
        why = say("The argument needs {c}, which was not shown to hold in large samples.", c=tuple(conditions))
        return undecided(title, introduce(model, statistic), why)
    return Derivation(title, "closed", answer, argument, of_population(model), kept)


def agrees(model: Declaration, value: sp.Expr, target: sp.Expr, conditions: Iterable[sp.Basic] = ()) -> bool | None:
    """True if the two are proved equal, and False if they differ at a test point."""
    if value.has(sp.oo, -sp.oo, sp.zoo) and not is_open(value):
        return False
    if neat(value - target, model) == 0 or is_zero(value - target, model.domain):
        return True
    points = (p for p in islice(model.domain.points(), 30) if all(evaluate(c, p) for c in conditions))
    pairs = np.array([(evaluate(value, p), evaluate(target, p)) for p in islice(points, 4)]).reshape(-1, 2)
    return False if np.any(np.abs(pairs[:, 0] - pairs[:, 1]) > 1e-6 * np.abs(pairs).sum(axis=1) + 1e-12) else None


@theorem(_TITLE)
def consistent(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation:
    if target.has(model.size):
        error = consistent(model, statistic - target, sp.S.Zero)
        why = say("The target moves with {n}, so ask whether the error tends to zero.", n=model.size)
        return replace(error, argument=lambda: (why, *error.steps))
    for method in (_by_continuity, _by_heavy_tails, _by_rate, _by_mean_square):
        if (found := method(model, statistic, target)) is not None:
            return found
    why = say("Its limit could not be found." + " It may depend on how the covariates go on." * bool(model.covariates))
    return undecided(_TITLE, introduce(model, statistic), why)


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


def _plain_statistics(model: Declaration, statistic: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """The statistic in symbols, with their meanings if they are all statistics of x itself."""
    expression, meaning = masked(in_means(model, statistic))
    plain = model.pieces and len(model.variables) == 1 and not model.covariates
    return expression, meaning if plain and all(part.term == model.x for part in meaning.values()) else {}


def _by_heavy_tails(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    """The weak law has a converse: the mean settles only if x P(|X| > x) tends to zero."""
    expression, meaning = _plain_statistics(model, statistic)
    if list(meaning.values()) != [SampleMean(model.x)] or len(model.pieces) > 1:
        return None
    (piece,), x = model.pieces, model.x
    slope = in_large_samples(expression.diff(*meaning), model.size, model.domain)
    ends = (end for end in (piece.region[0].high, piece.region[0].low) if end.is_infinite)
    tails = ((end, limit_at(x**2 * piece.density, x, end)) for end in ends)
    end, tail = next(((end, tail) for end, tail in tails if tail is not None and tail.is_extended_positive), (0, None))
    if tail is None or slope is None or slope.has(*meaning) or not slope.is_nonzero:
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


def _near(model: Declaration, part: sp.Expr, z: sp.Symbol) -> sp.Expr | None:
    """A mean in terms of its normal error z, or an extreme in terms of z = n times the tail beyond it."""
    n = model.size
    if isinstance(part, SampleMean):
        square = population_mean(model, model.x**2)
        return (
            population_mean(model, model.x).value + z / sp.sqrt(n) if square.closed and not square.conditions else None
        )
    inverse = quantile_function(model) if isinstance(part, SampleMin | SampleMax) else None
    if inverse is None:
        return None
    low = isinstance(part, SampleMin)
    branch = inverse.expr.args[0 if low else -1].expr if inverse.expr.is_Piecewise else inverse.expr
    return branch.xreplace({inverse.variables[0]: z / n if low else 1 - z / n})


def _by_rate(model: Declaration, statistic: sp.Expr, target: sp.Expr) -> Derivation | None:
    """Where errors are multiplied by n or cancel at infinity, as in n·min(x), their own limiting laws decide."""
    (expression, meaning), n = _plain_statistics(model, statistic), model.size
    extremes = all(isinstance(part, SampleMin | SampleMax) for part in meaning.values())
    if not meaning or (len(meaning) > 1 and not extremes):
        return None
    names = (f"Z_{i}" if len(meaning) > 1 else "Z" for i in range(1, len(meaning) + 1))
    errors = {
        s: model.fresh(name, **{"positive" if extremes else "real": True})
        for s, name in zip(meaning, names, strict=True)
    }
    near = {s: found for s, z in errors.items() if (found := _near(model, meaning[s], z)) is not None}
    if len(near) < len(meaning) or _may_straddle(model, expression, near):
        return None
    moved = expression.xreplace(near)
    value = in_large_samples(moved, n, model.domain) if extremes else _on_both_sides(model, moved, *errors.values())
    if value is None:
        return None
    random = value.has(*errors.values())
    answer = False if random else agrees(model, value, target)
    exact = {s: e.xreplace(dict.fromkeys(errors.values(), 0)) for s, e in near.items() if not extremes}
    conditions = off_ends(closed_ends(model)) if extremes else off_singularities(model, expression, exact)
    if answer is None or not (random or settles_at(model, statistic, value, conditions)):
        return None
    exponential = "is standard exponential" if len(errors) == 1 else "are independent and exponential"
    law = exponential if extremes else "is normal"
    steps = (
        say(
            "In large samples {near}, where {z} {law}.",
            near=tuple(chain(meaning[s], "approx", e) for s, e in near.items()),
            z=tuple(errors.values()),
            law=law,
            random=True,
        ),
        say(
            "Let {n} grow" + (". The limit is still random:" if random else ":"),
            chain(estimator_name(model), "->d", value),
            n=n,
        ),
    )
    return _verdict(model, statistic, target, answer, lambda: steps, conditions * answer)


def _may_straddle(model: Declaration, expression: sp.Expr, near: dict[sp.Symbol, sp.Expr]) -> bool:
    """Whether a continuous parameter may put a statistic on a step, which a limit in general position overlooks."""
    free = [r.symbol for r in model.param_ranges if not r.discrete]
    steps = (jump for jump in expression.atoms(*JUMPS) if not isinstance(jump, Indicator))
    return any(holds(step, near) and holds(step.xreplace(near), free) for step in steps)


def _on_both_sides(model: Declaration, e: sp.Expr, z: sp.Symbol) -> sp.Expr | None:
    """The limit as n grows, for each sign of the error z."""
    size = sp.Dummy(positive=True)
    above, below = (in_large_samples(e.xreplace({z: side * size}), model.size, model.domain) for side in (1, -1))
    if above is None or below is None:
        return None
    above, below = above.xreplace({size: z}), below.xreplace({size: -z})
    if above == below:
        return above
    differ = (above - below).has(z) or agrees(model, above, below) is False
    return sp.Piecewise((above, z > 0), (below, True)) if differ else None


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
    if error.status == "closed" and statistics_in(error.value):
        why = say("That depends on how the covariates go on, since", equal(error.label, error.value))
        return undecided(_MSE_TITLE, introduce(model, statistic), why)
    value = in_large_samples(error.value, model.size, model.domain) if error.status == "closed" else None
    answer = None if value is None else agrees(model, value, sp.S.Zero)
    if answer is None:
        why = say("The mean squared error has no closed form whose limit could be found.")
        return undecided(_MSE_TITLE, introduce(model, statistic), why)
    why = say("As {n} grows,", chain(error.label, "=", error.value, "->", value), n=model.size)
    failing = (
        (r, end)
        for r, end in closed_ends(model)
        if answer and in_large_samples(error.value.xreplace({r.symbol: end}), model.size, model.domain) != 0
    )
    return _verdict(
        model, statistic, target, answer, lambda: [why], (*error.conditions, *off_ends(failing)), _MSE_TITLE
    )
