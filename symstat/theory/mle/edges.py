"""Maxima where the score is not zero: at a moving end of the support, on a flat stretch, and at a kink."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from symstat.calculus.derivative import derivative
from symstat.calculus.roots import solve_for
from symstat.calculus.roots_system import eliminate
from symstat.calculus.signs import is_nonnegative, is_positive, sign
from symstat.core.notation import chain, equal, hat, partial
from symstat.core.statistics import Indicator, SampleMedian, SampleSum, observed_in
from symstat.core.step import Step, say
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.separation import collected, separate, summands
from symstat.likelihood.support import End, support_domain
from symstat.likelihood.trials import trials
from symstat.theory.loglik import ELL, score_of
from symstat.theory.mle.search import Search, Stage


def ends_of(search: Search, p: sp.Symbol) -> list[End]:
    return [end for end in decompose(search.model).ends if p in end.bound.free_symbols]


def data_limits(search: Search, p: sp.Symbol) -> tuple[list[sp.Expr], list[sp.Expr]] | None:
    """The least and greatest values of p at which the support holds the data, if statistics alone give them."""
    lows: list[sp.Expr] = []
    highs: list[sp.Expr] = []
    for end in ends_of(search, p):
        direction = sign(end.slack.diff(p), search.model.domain)
        slack = search.atoms.named(end.slack.xreplace(search.solved))
        # The limit may lie outside the declared range, which then takes its place.
        roots = solve_for(slack, p, search.atoms.domain) if direction else None
        if roots is None or len(roots) != 1 or roots[0].free_symbols & set(search.model.params):
            return None
        (lows if direction == 1 else highs).append(search.atoms.restored(roots[0]))
    return lows, highs


def _direction(search: Search, p: sp.Symbol, lows: list[sp.Expr], highs: list[sp.Expr]) -> int | None:
    """1 if the likelihood rises with p wherever it is positive, -1 if it falls, and 0 if it is flat."""
    gradient, domain = derivative(search.kernel, p), support_domain(search.model)
    if gradient == 0:
        return 0
    if not observed_in(gradient) and bool(lows) != bool(highs) and not search.model.covariates:
        # p is only in the normalising constant, which grows as the support does.
        return -1 if lows else 1
    on_trials = trials(search.model)(search.score(p))
    direction = int(np.sign(np.nanmedian(on_trials)))
    if not direction or np.any(direction * on_trials < 0):
        return None
    return direction if is_nonnegative(direction * gradient, domain) else None


def at_an_end(search: Search, p: sp.Symbol) -> Stage | None:
    """A likelihood that is monotone in p is greatest at the last value that the data allow."""
    if not ends_of(search, p) or any(p in jump.free_symbols for jump in search.kernel.atoms(Indicator)):
        return None
    limits = data_limits(search, p)
    direction = None if limits is None else _direction(search, p, *limits)
    if limits is None or direction is None:
        return None
    r, params = search.model.domain[p], set(search.model.params)
    low = _tightest(search, limits[0], r.low, upper=False) if not r.low.free_symbols & params else sp.Max(*limits[0])
    high = _tightest(search, limits[1], r.high, upper=True) if not r.high.free_symbols & params else sp.Min(*limits[1])
    if r.discrete:
        if r.step != 1 or not p.is_integer:
            return None
        low, high = sp.ceiling(low), sp.floor(high)
    if direction == 0:
        return _flat(p, low, high, r.discrete)
    value = high if direction == 1 else low

    def words() -> Iterator[Step]:
        trend, last = ("rises", "greatest") if direction == 1 else ("falls", "least")
        consequence = f"so its maximum lies at the {last} value that the data allow:"
        if r.discrete:
            yield say(f"The likelihood {trend} as {{p}} grows, {consequence}", equal(hat(p), value), p=p)
            return
        gradient = chain(partial(ELL, p), "=", score_of(search.model, p), ">" if direction == 1 else "<", 0)
        yield say(
            f"The score has no root in {{p}}, since {{d}}. The likelihood {trend} as {{p}} grows, {consequence}",
            equal(hat(p), value),
            p=p,
            d=gradient,
        )

    return None if value.is_infinite else Stage({p: value}, words)


def _tightest(search: Search, limits: list[sp.Expr], own: sp.Expr, upper: bool) -> sp.Expr:
    if not limits:
        return own
    limit, others = (sp.Min if upper else sp.Max)(*limits), [] if own.is_infinite else [own]
    return search.clipped(limit, [] if upper else others, others if upper else [])


def _flat(p: sp.Symbol, low: sp.Expr, high: sp.Expr, whole: bool) -> Stage | None:
    if low.is_infinite or high.is_infinite:
        return None
    stretch = chain(low, "<=", hat(p), "<=", high)
    middle = sp.floor((low + high) / 2) if whole else sp.together((low + high) / 2)

    def words() -> Iterator[Step]:
        yield say(
            "Wherever it is positive the likelihood is constant in {p}, so every allowed value is a maximum:",
            stretch,
            p=p,
        )
        yield say("Take the middle one:", equal(hat(p), middle))

    return Stage(
        {p: middle}, words, remarks=(say("The MLE is not unique: any value with {s} is a maximum.", s=stretch),)
    )


def between_ends(search: Search) -> Stage | None:
    """Parameters that only place the ends, as many as there are ends, put them on the extremes of the data."""
    ends = [end for end in decompose(search.model).ends if end.bound.free_symbols & set(search.remaining)]
    placing = [p for p in search.remaining if ends_of(search, p)]
    if not ends or len(placing) != len(ends) or any(observed_in(derivative(search.kernel, p)) for p in placing):
        return None
    equations = [search.atoms.named(end.slack.xreplace(search.solved)) for end in ends]
    branches = eliminate(equations, placing, search.atoms.domain)
    if len(branches) != 1 or branches[0].left:
        return None
    values = {p: search.atoms.tidied(search.atoms.restored(branches[0].solution[p])) for p in placing}

    def words() -> Iterator[Step]:
        yield say(
            "Beyond placing the ends of the support, {p} enter only through the normalising constant. The likelihood "
            "therefore grows as the support shrinks, until its ends reach the data:",
            *(equal(end.bound, end.statistic) for end in ends),
            p=tuple(placing),
        )

    return Stage(values, words)


def at_a_kink(search: Search, p: sp.Symbol) -> Stage | None:
    """A sum of absolute deviations is least at the median."""
    model, domain = search.model, support_domain(search.model)
    if search.is_smooth_in(p) or ends_of(search, p) or model.domain[p].discrete:
        return None
    holding = sp.Add(
        *(f * part for f, part in summands(search.kernel, set(model.variables)) if p in (f * part).free_symbols)
    )
    parts = collected(separate(holding, set(model.params), domain))
    if len(parts) != 1:
        return None
    ((distance, weight),) = parts.items()
    if not isinstance(distance, sp.Abs) or p in weight.free_symbols or not is_positive(-weight, domain):
        return None
    centre, term = sp.expand_mul(distance.args[0]).as_independent(*observed_in(distance), as_Add=True)
    if term.could_extract_minus_sign():
        centre, term = -centre, -term
    if term.free_symbols & set(model.params) or centre.free_symbols & set(model.params) != {p}:
        return None
    median = SampleMedian(term)
    equation = search.atoms.named(centre + median)
    roots = solve_for(equation, p, search.atoms.domain) if sign(centre.diff(p), domain) else None
    if roots is None or len(roots) != 1:
        return None
    root = search.atoms.restored(roots[0])
    value = search.clipped(root, search.fixed_limits(p, upper=False), search.fixed_limits(p, upper=True))

    def words() -> Iterator[Step]:
        yield say(
            "{l} depends on {p} only through {s}, which must be made least. That sum has a kink at each observation. "
            "It falls while more observations lie above {c} than below, and then rises, so it is least at the median:",
            equal(hat(p), value),
            l=ELL,
            p=p,
            s=SampleSum(distance),
            c=-centre,
        )

    remark = say("For an even sample size, any value between the two middle observations is a maximum too.")
    return Stage({p: value}, words, remarks=(remark,))
