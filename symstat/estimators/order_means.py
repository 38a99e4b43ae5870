"""The mean of a function of the minimum, the maximum and the median."""

from dataclasses import replace

import sympy as sp

from symstat.calculus.tidy import is_zero
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.notation import equal
from symstat.core.statistics import SampleMax, SampleMedian, SampleMin
from symstat.core.step import say, steps_of
from symstat.estimators.conditions import least_size
from symstat.estimators.forms import masked, neat
from symstat.estimators.order_reductions import centre_of_symmetry, in_ranks, order_reductions
from symstat.estimators.reduced_means import over
from symstat.estimators.terms import terms_of
from symstat.estimators.totals import best_of
from symstat.theory.expectation import expectation


def mean_by_order(model: Declaration, statistic: sp.Expr) -> Total:
    n = model.size
    if centred := _by_symmetry(model, statistic):
        return centred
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
    same = is_zero(odd.value - even.value, model.domain)
    value = odd.value if same else sp.Piecewise((odd.value, sp.Eq(sp.Mod(n, 2), 1)), (even.value, True))
    # Each parity needs its own least n, and the other parity may start one below it.
    least = [least_size(model, total.conditions) for total in (even, odd)]
    start = max(k + (k + parity) % 2 for parity, k in enumerate(least)) - 1
    conditions = (n >= start, *(c for c in (*odd.conditions, *even.conditions) if sp.S(c).free_symbols != {n}))
    return Total("closed", value, conditions, lambda: (*steps_of(odd.argument), *steps_of(even.argument)))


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
    return best_of(over(model, reduction) for reduction in order_reductions(model, statistic))


def _by_symmetry(model: Declaration, statistic: sp.Expr) -> Total | None:
    """Reflecting a symmetric law swaps the extremes and reflects the median."""
    x, (expression, meaning) = model.x, masked(statistic)
    terms = {meaning.get(part, part): c for part, c in terms_of(expression, meaning).items()}
    if not set(terms) <= {sp.S.One, *meaning.values()} or terms.get(SampleMin(x)) != terms.get(SampleMax(x)):
        return None
    centre = centre_of_symmetry(model)
    if centre is None:
        return None
    mean = expectation(model, x)
    if mean.status == "nonexistent" and SampleMin(x) not in terms and model.size.is_Symbol:
        # The middle pair of an even sample has the tails of the median of one observation fewer.
        mean = _with_parity(model, statistic, 1)
        if any(sp.S(c).free_symbols - {model.size} for c in mean.conditions):
            return None
        mean = replace(mean, conditions=(model.size >= least_size(model, mean.conditions) // 2 * 2 + 1,))
    if mean.status not in ("closed", "implicit"):
        return None
    why = "The law is symmetric about {centre}, so reflecting the sample there reflects {w}, and its mean exists."
    return Total(
        "closed",
        neat(expression.xreplace(dict.fromkeys(meaning, centre)), model),
        mean.conditions,
        [say(why, centre=centre, w=statistic, random=True)],
    )
