"""The second opinion on a closed MLE, and the data for which it holds."""

from collections.abc import Mapping

import numpy as np
import sympy as sp

from symstat.calculus.signs import is_nonnegative, is_positive
from symstat.core.declaration import Declaration
from symstat.core.statistics import SampleMax, SampleMin
from symstat.core.symbols import Observed
from symstat.likelihood.averages import Atoms
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import Trials, Values, draw_parameters, inside, tied_trials, trials
from symstat.numerics.data import Sample
from symstat.numerics.membership import in_range

Estimates = Mapping[sp.Symbol, sp.Expr]
_RIVALS = 16
_LEAST_TRIALS = 3


def _estimated(bed: Trials, estimates: Estimates) -> Values:
    return bed.values | {p: bed(e) for p, e in estimates.items()}


def is_maximum(model: Declaration, estimates: Estimates) -> bool:
    """Whether no rival, near or far, has a greater likelihood on any trial sample that gives an estimate."""
    bed, rng = trials(model), np.random.default_rng(3)
    point = _estimated(bed, estimates)
    best = direct_log_likelihood(model, point, bed.sample)
    usable = inside(model.param_ranges, point, -1e-9) & ~np.isnan(best) & (best < np.inf)
    if np.sum(usable & np.isfinite(best)) < _LEAST_TRIALS:
        return False
    shape = (_RIVALS, *best.shape)
    far = draw_parameters(model, bed.values, shape, rng, width=1.5)
    rivals = dict(bed.values)
    moves = 10.0 ** rng.uniform(-3, -0.5, shape)
    for r in model.param_ranges:
        at, jitter = np.where(usable, point[r.symbol], np.nan), rng.standard_normal(shape) * (rng.random(shape) < 0.7)
        near = at + (np.round(jitter) * float(r.step) if r.step else moves * jitter * (abs(at) + 0.01))
        rivals[r.symbol] = np.concatenate([near, far[r.symbol], bed.values[r.symbol][None]])
    others = direct_log_likelihood(model, rivals, bed.sample)
    floor = np.where(np.isfinite(best), best + 1e-7 * (1 + abs(best)), -1e300)
    beaten = (others > floor) & np.isfinite(others) & inside(model.param_ranges, rivals)
    return not np.any(beaten & usable)


def is_a_law_at(model: Declaration, p: sp.Symbol, end: sp.Expr) -> bool:
    """Whether the family extends to this end of a parameter's range, as the Bernoulli does to p = 0."""
    if model.discrete:
        return True
    densities = [piece.density.xreplace({p: end}) for piece in model.pieces]
    return any(d != 0 for d in densities) and not any(d.has(sp.nan, sp.zoo, sp.oo, -sp.oo) for d in densities)


def conditions_for(model: Declaration, estimates: Estimates) -> tuple[sp.Basic, ...]:
    """What the data must satisfy for the estimates to be a maximum in the closure of the parameter space."""
    bed, atoms = trials(model), Atoms(model, generic=False)
    point = _estimated(bed, estimates)
    conditions = _against_ties(model, estimates)
    ties_remain = not any(c.has(SampleMin) and c.has(SampleMax) for c in conditions)
    # Observations from different trials seldom fit in one support, unless some parameter value holds any data.
    mixed = Trials(bed.values, Sample({s: c.T.reshape(c.shape) for s, c in bed.sample.columns.items()}))
    for end in decompose(model).ends:
        if np.any(mixed(slack := end.slack.xreplace(estimates)) < -1e-9):
            conditions += _unless_proved(atoms.tidied(slack), atoms, strict=False)
    for r in model.param_ranges:
        for limit in r.inequalities:
            p, end = r.symbol, limit.rhs
            gap = (limit.gts - limit.lts).xreplace(estimates)
            if isinstance(estimates[p], sp.Max | sp.Min) and is_a_law_at(model, p, end) and not np.any(bed(gap) < 0):
                continue
            # The estimate moves continuously with the data, so only degenerate data take it to an end at which the
            # likelihood vanishes. For one variable, those are ties.
            open_end = np.isfinite(direct_log_likelihood(model, point | {p: bed(end, point)}, bed.sample)).mean() > 0.9
            strict = not is_a_law_at(model, p, end)
            joint = len(gap.atoms(Observed)) > 1
            degenerate = joint or (ties_remain and np.mean(tied_trials(model)(gap) < 1e-12) > 0.1)
            if open_end or np.any(bed(gap) < -1e-9) or (strict and degenerate):
                conditions += _unless_proved(gap, atoms, strict)
    return tuple(dict.fromkeys(conditions))


def _unless_proved(gap: sp.Expr, atoms: Atoms, strict: bool) -> list[sp.Basic]:
    """The condition that the gap is positive, with its negative terms moved across."""
    named = atoms.named(gap)
    if (is_positive if strict else is_nonnegative)(named, atoms.domain):
        return []
    terms = sp.Add.make_args((named.base if named.is_Pow and named.exp == sp.S.Half else named).primitive()[1])
    less = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    sides = atoms.restored(less), atoms.restored(sp.Add(*terms, less))
    return [(sp.Lt if strict else sp.Le)(*sides, evaluate=False)]


def _against_ties(model: Declaration, estimates: Estimates) -> list[sp.Basic]:
    """Rule out samples of equal values that have no maximum: all of them, or those at one special point."""
    if model.covariates or model.size == 1:
        return []
    tied = tied_trials(model)
    if not model.discrete and not _has_maximum(model, tied, estimates).any():
        return [sp.Lt(SampleMin(v), SampleMax(v), evaluate=False) for v in model.variables]
    if len(model.variables) > 1:
        return []
    x, domain = model.x, support_domain(model)
    conditions = []
    for value in dict.fromkeys((domain[x].low, domain[x].high, sp.S.Zero, sp.S.One, *model.known)):
        if value.is_infinite or value.free_symbols & set(model.params):
            continue
        if not np.all(in_range(domain[x], tied.values | {x: tied(value)})):
            continue
        stuck = Trials(tied.values, Sample({x: tied(value)[:, None] * np.ones(tied.sample.shape)}))
        if not _has_maximum(model, stuck, estimates).any():
            spread = {domain[x].low: (SampleMax(x), value), domain[x].high: (value, SampleMin(x))}
            conditions.append(sp.Gt(*spread.get(value, (SampleMax(abs(x - value)), 0)), evaluate=False))
    return conditions


def _has_maximum(model: Declaration, bed: Trials, estimates: Estimates) -> np.ndarray:
    """Where the estimates are moderate numbers that give a moderate likelihood. Rounding blurs 0 and ∞."""
    point = _estimated(bed, estimates)
    usable = inside(model.param_ranges, point, -1e-9) & np.all([abs(point[p]) < 1e10 for p in model.params], axis=0)
    if model.discrete:
        return usable
    each = direct_log_likelihood(model, point, bed.sample) / bed.sample.shape[-1]
    return usable & (each > -np.inf) & (each < 25)
