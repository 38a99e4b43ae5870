"""The exact mean of a statistic, for a symbolic sample size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.calculus.total import Total
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Range
from symstat.core.notation import equal, expected
from symstat.core.statistics import Observation, SampleMedian, SampleSum
from symstat.core.step import Argument, Step, say, steps_of
from symstat.core.symbols import Observed
from symstat.estimators.forms import in_sums, masked, neat, parts_of
from symstat.estimators.iid import Moment, mean_in_moments, moments_in, symmetrised
from symstat.estimators.order_reductions import Ranked, in_ranks, on_own_scale, order_reductions
from symstat.estimators.population import population_mean
from symstat.estimators.reduction import Reduction, together
from symstat.estimators.sum_reductions import sum_reductions
from symstat.estimators.terms import holds, terms_of
from symstat.likelihood.averages import statistics_in
from symstat.theory.expectation import expectation, worked

UNDECIDED = Total("undecided", sp.nan)
_BEST_FIRST = ("closed", "nonexistent", "implicit", "undecided")


@remembered
def mean_of(model: Declaration, statistic: sp.Expr) -> Total:
    """The first closed value or proof that there is none; or else an integral. It is not yet checked."""
    statistic = in_sums(model, statistic)
    if not statistics_in(statistic):
        return Total("closed", statistic)
    return best_of(_attempts(model, statistic))


def best_of(attempts: Iterator[Total]) -> Total:
    best = UNDECIDED
    for total in attempts:
        if total.status in _BEST_FIRST[:2]:
            return total
        best = min(best, total, key=lambda t: _BEST_FIRST.index(t.status))
    return best


def _attempts(model: Declaration, statistic: sp.Expr) -> Iterator[Total]:
    if model.covariates:
        return
    yield _by_algebra(model, statistic)
    if not model.pieces:
        return
    for reduction in sum_reductions(model, statistic):
        yield over(model, reduction)
    yield _by_parts(model, statistic)
    if scaled := on_own_scale(model, statistic):
        yield _by_order(*scaled)
    yield _by_symmetry(model, statistic)
    yield _by_few_observations(model, statistic)


def _by_algebra(model: Declaration, statistic: sp.Expr) -> Total:
    found = mean_in_moments(statistic, model.size)
    if found is None:
        return UNDECIDED
    formula, moments = found
    totals = {m: population_mean(model, m.function) for m in moments}
    if infinite := [m for m in moments if totals[m].status == "nonexistent"]:
        return _infinite(model, statistic, infinite, totals)
    if any(total.status == "undecided" for total in totals.values()):
        return UNDECIDED
    value = neat(formula.xreplace({m: total.value for m, total in totals.items()}), model)

    def argument() -> Iterator[Step]:
        terms = terms_of(formula, moments)
        plain = sp.Add(*(sp.factor(c) * part for part, c in terms.items()))
        if _is_linear(statistic):
            yield say("Expectation is linear, and the observations share one law:", equal(expected(statistic), plain))
        elif not any(isinstance(s, SampleSum) for s in statistics_in(statistic)) or formula.is_Pow:
            yield say(
                "It is a product of functions of different observations. They are independent, so the means multiply:",
                equal(expected(statistic), plain),
            )
        else:
            yield say(
                "Multiply out, and group the terms by which of their indices coincide. "
                "The observations are independent, so the means of different ones multiply:",
                equal(expected(statistic), plain),
            )
        if used := moments_in(plain):
            yield say("For one observation,", *(equal(m, totals[m].value) for m in used))

    return combined(value, list(totals.values()), argument)


def _is_linear(statistic: sp.Expr) -> bool:
    expression, meaning = masked(statistic)
    return all(part == 1 or part in meaning for part in terms_of(expression, meaning))


def combined(value: sp.Expr, parts: list[Total], argument: Argument) -> Total:
    status = "implicit" if value.has(sp.Integral, sp.Sum) and not all(p.closed for p in parts) else "closed"
    return Total(status, value, tuple(c for p in parts for c in p.conditions), argument)


def _infinite(model: Declaration, statistic: sp.Expr, infinite: list[Moment], totals: dict[Moment, Total]) -> Total:
    """Hold all but one observation fixed. If what is left has no mean, nor has the statistic."""
    expression, meaning = masked(statistic)
    if not all(isinstance(s, SampleSum | Observation) for s in meaning.values()):
        culprit = infinite[0] if len(totals) == 1 else None
    else:
        first = min((s.index for s in meaning.values() if isinstance(s, Observation)), default=None, key=str)
        moved = {
            symbol: symbol + s.term if isinstance(s, SampleSum) else s.term if s.index == first else symbol
            for symbol, s in meaning.items()
        }
        left = [g for g in terms_of(expression.xreplace(moved), model.variables) if g != 1]
        if all(g.is_polynomial(model.x) for g in left):
            left = [max(left, key=lambda g: sp.degree(g, model.x))] if left else []
        guilty = [g for g in left if population_mean(model, g).status != "closed"]
        culprit = expected(guilty[0]) if len(guilty) == 1 else None
    if culprit is None or (total := population_mean(model, culprit.parts[0])).status != "nonexistent":
        return UNDECIDED
    opening = say("With the other observations held fixed, a mean would need {m} to exist.", m=culprit)
    return Total("nonexistent", sp.nan, (), lambda: (opening, *steps_of(total.argument)))


def over(model: Declaration, reduction: Reduction) -> Total:
    """The mean of a reduced statistic."""
    laws, expression = reduction.laws, reduction.expression
    if len(laws) > 1:
        total = _independent(model, reduction)
    else:
        total = _under(laws[0], expression) if laws else Total("closed", expression)
    return replace(
        total,
        value=neat(total.value, model),
        conditions=(*total.conditions, model.size >= reduction.least),
        argument=lambda: (*steps_of(reduction.argument), *steps_of(total.argument)),
    )


def _under(law: Declaration, function: sp.Expr) -> Total:
    support = law.pieces[0].region[0]
    for end in (support.low, support.high) if law.discrete else ():
        if not end.is_infinite and function.xreplace({law.x: end}).has(sp.zoo, sp.nan):
            why = "With positive probability {event}, and there {g} has no finite value."
            return Total("nonexistent", sp.nan, (), [say(why, event=equal(law.x, end), g=function, random=True)])
    found = expectation(law, function)
    return replace(found, argument=partial(worked, law, function, expected(function), found, result=False))


def _independent(model: Declaration, reduction: Reduction) -> Total:
    """The mean of a product of functions of independent variables is the product of their means."""
    joint = together(reduction.laws)
    factors: dict[sp.Expr, Total] = {}
    products = []
    for part, coefficient in terms_of(parts_of(joint, reduction.expression), joint.variables).items():
        each = {law: sp.Mul(*(f for f in sp.Mul.make_args(part) if holds(f, law.variables))) for law in reduction.laws}
        if sp.Mul(*each.values()) != part:
            return expectation(joint, reduction.expression)
        used = {expected(g): _under(law, g) for law, g in each.items() if g != 1}
        factors |= used
        products.append((coefficient, list(used)))
    formula = sp.Add(*(sp.Mul(c, *means) for c, means in products))
    opening = say("By independence,", equal(expected(reduction.expression), formula))
    unknown = [means for _, means in products if any(factors[m].status in ("nonexistent", "undecided") for m in means)]
    if unknown:
        infinite = [factors[m] for m in unknown[0] if factors[m].status == "nonexistent"]
        alone = len(unknown) == 1 and infinite
        return replace(infinite[0], argument=lambda: (opening, *steps_of(infinite[0].argument))) if alone else UNDECIDED
    value = formula.xreplace({m: total.value for m, total in factors.items()})
    return combined(
        value, list(factors.values()), lambda: (opening, say("Here", *(equal(m, t.value) for m, t in factors.items())))
    )


def _by_parts(model: Declaration, statistic: sp.Expr) -> Total:
    """Linearity, where the terms hold different statistics and so need less than the joint law."""
    expression, meaning = masked(statistic)
    groups: dict[tuple, sp.Expr] = {}
    for part, coefficient in terms_of(parts_of(model, expression), meaning).items():
        key = tuple(s for s in meaning if part.has(s))
        groups[key] = groups.get(key, sp.S.Zero) + coefficient * part
    constant = groups.pop((), sp.S.Zero)
    if len(groups) < 2:
        return UNDECIDED
    parts = {expected(g.xreplace(meaning)): mean_of(model, g.xreplace(meaning)) for g in groups.values()}
    unknown = [total for total in parts.values() if total.status in ("nonexistent", "undecided")]
    if unknown:
        return unknown[0] if len(unknown) == 1 and not any(t.conditions for t in parts.values()) else UNDECIDED

    def argument() -> Iterator[Step]:
        yield say("Take the terms one at a time:", equal(expected(statistic), sp.Add(constant, *parts)))
        shown: list[Step] = []
        for step in (step for total in parts.values() for step in steps_of(total.argument)):
            shown += [] if step in shown else [step]
        yield from shown

    value = neat(sp.Add(constant, *(total.value for total in parts.values())), model)
    return combined(value, list(parts.values()), argument)


def _by_order(model: Declaration, statistic: sp.Expr) -> Total:
    n = model.size
    if not statistic.has(SampleMedian):
        return _by_ranks(model, in_ranks(model, statistic))
    if not n.is_Symbol:
        return _by_ranks(model, in_ranks(model, statistic, ((n + 1) / 2,) if n % 2 else (n / 2, n / 2 + 1)))
    odd, even = _with_parity(model, statistic, 1), None
    if odd.status in ("closed", "nonexistent"):
        even = _with_parity(model, statistic, 0)
    if even is None or not even.closed or not odd.closed:
        whole = even is not None and even.status == odd.status
        return odd if whole else replace(odd, conditions=(*odd.conditions, sp.Eq(sp.Mod(n, 2), 1)))
    same = sp.factor(odd.value - even.value) == 0
    value = odd.value if same else sp.Piecewise((odd.value, sp.Eq(sp.Mod(n, 2), 1)), (even.value, True))
    conditions = [c for c in (*odd.conditions, *even.conditions) if c not in (n >= 2, n >= 3, n >= 4)]
    return Total("closed", value, tuple(conditions), lambda: (*steps_of(odd.argument), *steps_of(even.argument)))


def _with_parity(model: Declaration, statistic: sp.Expr, remainder: int) -> Total:
    n, k = model.size, model.fresh("k", "m", "j", positive=True, integer=True)
    size = 2 * k - remainder
    halved = replace(model, size=size, known_ranges=(Range.lattice(k, 1), *model.known_ranges))
    ranked = in_ranks(halved, statistic.xreplace({n: size}), (k,) if remainder else (k, k + 1))
    total, back = _by_ranks(halved, ranked), {k: (n + remainder) / 2}
    opening = say(
        "For {n} the median is {m}.",
        n=equal(n, size),
        m=in_ranks(halved, SampleMedian(model.x), (k,) if remainder else (k, k + 1)),
        random=True,
    )
    return replace(
        total,
        value=neat(total.value.xreplace(back), model),
        conditions=tuple(sp.S(c).xreplace(back) for c in total.conditions),
        argument=lambda: (opening, *steps_of(total.argument)),
    )


def _by_ranks(model: Declaration, statistic: sp.Expr) -> Total:
    assert statistic.has(Ranked)
    return best_of(over(model, reduction) for reduction in order_reductions(model, statistic))


def _by_symmetry(model: Declaration, statistic: sp.Expr) -> Total:
    """The order of the sample does not matter to a mean, which settles ratios such as X₁/ΣXᵢ of positive terms."""
    if not statistic.has(Observation) or not statistic.is_nonnegative:
        return UNDECIDED
    average = symmetrised(statistic, model.size)
    if average is None:
        return UNDECIDED
    total = mean_of(model, average)
    opening = say("Every ordering of the sample is as likely:", equal(expected(statistic), expected(average)))
    return replace(total, argument=lambda: (opening, *steps_of(total.argument)))


def _by_few_observations(model: Declaration, statistic: sp.Expr) -> Total:
    """A function of two named observations is integrated against their joint density."""
    found = statistics_in(statistic)
    if not all(isinstance(s, Observation) for s in found) or len(model.variables) > 1:
        return UNDECIDED
    copies = {s.index: Observed(f"{model.x.name}_{s.index}", **model.x.assumptions0) for s in found}
    if len(copies) != 2:
        return UNDECIDED
    a, b = ({model.x: copy} for copy in copies.values())
    pieces = tuple(
        Piece(
            (replace(p.region[0], symbol=a[model.x]), replace(q.region[0], symbol=b[model.x])),
            p.density.xreplace(a) * q.density.xreplace(b),
        )
        for p in model.pieces
        for q in model.pieces
    )
    pair = replace(model, variables=tuple(copies.values()), pieces=pieces)
    return expectation(pair, statistic.xreplace({s: s.term.xreplace({model.x: copies[s.index]}) for s in found}))
