"""Where a statistic goes as the sample grows, and its influence function: the first-order term on the way there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import sympy as sp

from symstat.calculus.signs import interior, is_nonnegative, is_positive
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.notation import chain
from symstat.core.statistics import Indicator, SampleMax, SampleMean, SampleMedian, SampleMin, as_means, statistics_in
from symstat.core.step import Step, say
from symstat.estimators.conditions import narrowed
from symstat.estimators.exceptional import keeping_mass, off_singularities
from symstat.estimators.forms import in_sums, masked, neat
from symstat.estimators.limits import in_large_samples, limit_at
from symstat.estimators.order_reductions import centre_of_symmetry, on_own_scale, quantile_function
from symstat.estimators.population import population_mean
from symstat.estimators.terms import apart, collected, holds
from symstat.likelihood.support import support_domain

JUMPS = (Indicator, sp.floor, sp.ceiling, sp.sign, sp.Mod, sp.frac, sp.Heaviside, sp.Piecewise)
_REASONS = {
    SampleMean: "By the law of large numbers,",
    SampleMedian: "The law has mass just below its median and just above it, so",
    SampleMin: "Every neighbourhood of the lower end of the support has positive probability, so",
    SampleMax: "Every neighbourhood of the upper end of the support has positive probability, so",
}


@dataclass(frozen=True)
class Limit:
    """A statistic tends in probability to `value`, because it tends to `function` of the statistics in `parts`."""

    value: sp.Expr
    function: sp.Expr
    parts: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    conditions: tuple[sp.Basic, ...] = ()

    def explain(self) -> Iterator[Step]:
        for kind, reason in _REASONS.items():
            if found := [chain(s, "->p", value) for s, value in self.parts.items() if isinstance(s, kind)]:
                yield say(reason, *found, random=True)


def in_means(model: Declaration, statistic: sp.Expr) -> sp.Expr:
    expression, meaning = masked(as_means(in_sums(model, statistic), model.size))
    return sp.factor_terms(collected(expression, meaning)).xreplace(meaning)


@remembered
def limit_of(model: Declaration, statistic: sp.Expr) -> Limit | None:
    """By the continuous mapping theorem. A single observation stays in the value, as it never settles."""
    expression, meaning = masked(in_means(model, statistic))
    settling = {s: part for s, part in meaning.items() if type(part) in _REASONS}
    limits = {s: part_limit(model, part) for s, part in settling.items()}
    found = {s: limit for s, limit in limits.items() if limit is not None}
    if len(found) < len(limits) or model.covariates:
        return None
    conditions = tuple(c for limit in found.values() for c in limit.conditions)
    values = {s: limit.value for s, limit in found.items()}
    signs = {s: sp.Dummy(positive=True) for s in found if is_positive(found[s].value, model.domain)}
    function = in_large_samples(expression.xreplace(signs), model.size, model.domain)
    if function is None or function.has(sp.oo, -sp.oo, sp.zoo):
        return None
    function = function.xreplace({positive: s for s, positive in signs.items()})
    inside = narrowed(model, conditions)
    function = _unclipped(function, values, inside)
    if any(holds(jump, found) for jump in function.atoms(*JUMPS)):
        return None
    value = function.xreplace(values)
    if value.has(sp.nan, sp.AccumBounds):
        return None
    if expression.has(model.size) and not _is_uniform(model, expression, function, values):
        return None
    return Limit(
        neat(value, inside).xreplace(meaning),
        function.xreplace(meaning),
        {part: value for limit in found.values() for part, value in limit.parts.items()},
        (*conditions, *off_singularities(inside, expression, values)),
    )


def _is_uniform(model: Declaration, expression: sp.Expr, function: sp.Expr, limits: dict[sp.Symbol, sp.Expr]) -> bool:
    """Whether n may grow before the statistics settle, as it may not in max(x)/log n or exp(−n min(x))."""
    n = model.size
    if any(value.has(sp.oo, -sp.oo) for value in limits.values()):
        return False
    # A factor that depends on n alone does no harm if it converges, unless it may be divided by.
    plain, factors = _factors_in_n(expression, n, limits)
    settled = [in_large_samples(factor, n, model.domain) for factor in factors.values()]
    if all(value is not None and not value.has(sp.oo, -sp.oo, sp.zoo) for value in settled):
        at_limit = plain.xreplace(dict(zip(factors, settled, strict=True)) | limits)
        if not at_limit.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            return True
    wanted = function.xreplace(limits)
    for gap in (1 / n, 1 / sp.sqrt(n)):
        moved = expression.xreplace({s: value + (i + 1) * gap for i, (s, value) in enumerate(limits.items())})
        found = in_large_samples(moved, n, model.domain)
        if found is None or (found != wanted and neat(found - wanted, model) != 0):
            return False
    return True


def _factors_in_n(e: sp.Expr, n: sp.Symbol, statistics: Collection[sp.Symbol]) -> tuple[sp.Expr, dict]:
    """The expression with a symbol for each greatest part that holds n and no statistic, and those parts."""
    factors: dict[sp.Symbol, sp.Expr] = {}

    def named(part: sp.Basic) -> sp.Basic:
        if not part.has(n):
            return part
        if not holds(part, statistics):
            factors[symbol := sp.Dummy(real=True)] = part
            return symbol
        if part.is_Add or part.is_Mul:
            free, others = apart(part.args, statistics)
            return part.func(named(part.func(*free)), *map(named, others))
        return part.func(*map(named, part.args))

    return named(e), factors


def _unclipped(function: sp.Expr, limits: dict[sp.Symbol, sp.Expr], model: Declaration) -> sp.Expr:
    """An estimator that is clipped to the parameter space, near a limit inside it."""

    def active(clip: sp.Expr) -> sp.Expr:
        values = {arg: neat(arg.xreplace(limits), model) * (1 if isinstance(clip, sp.Max) else -1) for arg in clip.args}
        wins = (a for a in values if all(is_positive(values[a] - values[b], inside) for b in values if b != a))
        return next(wins, clip)

    inside = interior(model.domain)
    return function.replace(lambda e: isinstance(e, sp.Max | sp.Min), active)


@remembered
def part_limit(model: Declaration, part: sp.Expr) -> Limit | None:
    if isinstance(part, SampleMean):
        return _of_a_mean(model, part)
    scaled = on_own_scale(model, part)
    if scaled is None:
        return None
    law = scaled[0]
    piece: Piece | None
    if isinstance(part, SampleMedian):
        value, piece = _median(law), law.pieces[0]
    else:
        support = support_domain(law)[law.x]
        value = support.low if isinstance(part, SampleMin) else support.high
        piece = _ending_at(law, value)
    if value is None or piece is None or _may_have_gaps(law, piece):
        return None
    return Limit(value, part, {part: value}, keeping_mass(law, piece.density))


def _ending_at(model: Declaration, end: sp.Expr) -> Piece | None:
    return next((p for p in model.pieces if end in (p.region[0].low, p.region[0].high)), None)


def _may_have_gaps(model: Declaration, piece: Piece) -> bool:
    """A smooth factor of a density has isolated zeros. One with corners or jumps may be zero on a whole stretch."""
    inside = interior(model.domain.including(*piece.region))
    bases = (f.base if f.is_Pow else f for f in sp.Mul.make_args(piece.density))
    factors = (f.args[0] if isinstance(f, sp.Abs) else f for f in bases)
    return any(f.has(*JUMPS, sp.Abs, sp.Max, sp.Min) and not is_positive(f, inside) for f in factors)


def _of_a_mean(model: Declaration, part: SampleMean) -> Limit | None:
    inner = [limit_of(model, s) for s in statistics_in(part.term)]
    found = [limit for limit in inner if limit is not None and not statistics_in(limit.value)]
    if len(found) < len(inner) or part.term.has(model.size):
        return None
    if inner and model.discrete and part.term.has(Indicator, sp.sign, sp.floor):
        return None
    parts = {s: value for limit in found for s, value in limit.parts.items()}
    term = part.term.xreplace(parts)
    mean = population_mean(model, term)
    if mean.status == "nonexistent" and is_nonnegative(term, support_domain(model)):
        return Limit(sp.oo, part, parts | {part: sp.oo})
    if mean.status in ("nonexistent", "undecided"):
        return None
    conditions = (*mean.conditions, *(c for limit in found for c in limit.conditions))
    value = neat(mean.value, model)
    return Limit(value, part, parts | {part: value}, conditions)


def _median(model: Declaration) -> sp.Expr | None:
    """The centre of symmetry if there is one, and otherwise the quantile at one half."""
    if model.discrete or len(model.pieces) > 1:
        return None
    if (centre := centre_of_symmetry(model)) is not None:
        return centre
    inverse = quantile_function(model)
    return None if inverse is None else tidy(inverse(sp.S.Half), model.domain)


@dataclass(frozen=True)
class Influence:
    """The statistic less its limit is the sample mean of `function`, less its expectation, up to o(1/√n)."""

    function: sp.Expr
    halves: tuple[sp.Expr, ...] = ()  # indicators known to have mean 1/2
    conditions: tuple[sp.Basic, ...] = ()


def influence_of(model: Declaration, statistic: sp.Expr) -> Influence | None:
    """By the chain rule, from the influence of each mean, median and extreme."""
    limit = limit_of(model, statistic)
    if limit is None or statistics_in(limit.value) or limit.value.has(sp.oo, -sp.oo, sp.zoo):
        return None
    expression, meaning = masked(limit.function)
    kinks = (kink.args[0].xreplace(meaning).xreplace(limit.parts) for kink in expression.atoms(sp.Abs))
    if any(neat(kink, model) == 0 for kink in kinks):
        return None
    slopes = {part: expression.diff(s).xreplace(meaning).xreplace(limit.parts) for s, part in meaning.items()}
    inside = narrowed(model, limit.conditions)
    whole, parts = masked(in_means(model, statistic))
    smooth = off_singularities(inside, whole, {s: limit.parts.get(part, s) for s, part in parts.items()}, smooth=True)
    # Off its corner, |u| has a slope that squares to 1.
    slopes = {part: neat(slope, inside).replace(sp.sign, lambda u: u / abs(u)) for part, slope in slopes.items()}
    found = _chained(model, sp.S.Zero, slopes)
    return found and replace(found, conditions=smooth)


def _chained(model: Declaration, own: sp.Expr, slopes: dict[sp.Expr, sp.Expr]) -> Influence | None:
    parts = [(slope, _part_influence(model, part)) for part, slope in slopes.items()]
    found = [
        (slope, part)
        for slope, part in parts
        if part is not None and not slope.has(sp.nan, sp.zoo, sp.oo, sp.Heaviside)
    ]
    if len(found) < len(parts):
        return None
    function = sp.Add(own, *(slope * part.function for slope, part in found))
    return Influence(function, tuple(half for _, part in found for half in part.halves))


def _part_influence(model: Declaration, part: sp.Expr) -> Influence | None:
    limit = part_limit(model, part)
    if limit is None or limit.value.is_infinite:
        return None
    if isinstance(part, SampleMean):
        return _through_a_mean(model, part, limit)
    law, _ = on_own_scale(model, part) or (model, part)
    if isinstance(part, SampleMedian):
        height, below = law.pieces[0].density.xreplace({law.x: limit.value}), Indicator(part.term <= limit.value)
        steady = is_positive(height, model.domain) and not law.pieces[0].density.has(*JUMPS)
        return Influence(-below / tidy(height, model.domain), (below,)) if steady else None
    # An extreme closes in faster than 1/√n unless the density vanishes at least linearly at its end.
    piece, side = _ending_at(law, limit.value), "+" if isinstance(part, SampleMin) else "-"
    assert piece is not None
    ratio = sp.oo if law.discrete else limit_at(piece.density / (law.x - limit.value), law.x, limit.value, side)
    return Influence(sp.S.Zero) if ratio is not None and ratio.has(sp.oo, -sp.oo, sp.zoo) else None


def _through_a_mean(model: Declaration, part: SampleMean, limit: Limit) -> Influence | None:
    """A statistic inside the term, as in the mean of |x − x̄|, acts through the slope of the term's expectation."""
    term, meaning = masked(part.term)
    if meaning and (model.discrete or term.has(Indicator, sp.sign, sp.floor)):
        return None
    at_limit = {s: limit.parts[inner] for s, inner in meaning.items()}
    slopes = {}
    for s, inner in meaning.items():
        slope = term.diff(s).replace(sp.sign, lambda z: 2 * Indicator(z > 0) - 1)
        mean = population_mean(model, slope.xreplace(at_limit))
        if not mean.closed:
            return None
        slopes[inner] = neat(mean.value, model)
    return _chained(model, term.xreplace(at_limit), slopes)
