"""The second opinion on a closed MLE, and the data for which it holds."""

from collections.abc import Mapping

import numpy as np
import sympy as sp

from symstat.calculus.conditions import decide
from symstat.core.declaration import Declaration
from symstat.core.statistics import SampleMax, SampleMin
from symstat.likelihood.averages import Atoms
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.trials import Trials, Values, draw_parameters, inside, tied_trials, trials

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
        at, jitter = point[r.symbol], rng.standard_normal(shape) * (rng.random(shape) < 0.7)
        near = at + (np.round(jitter) * float(r.step) if r.discrete else moves * jitter * (abs(at) + 0.01))
        rivals[r.symbol] = np.concatenate([near, far[r.symbol], bed.values[r.symbol][None]])
    others = direct_log_likelihood(model, rivals, bed.sample)
    floor = np.where(np.isfinite(best), best + 1e-7 * (1 + abs(best)), -1e300)
    beaten = (others > floor) & np.isfinite(others) & inside(model.param_ranges, rivals)
    return not np.any(beaten & usable)


def _is_a_law_at(model: Declaration, p: sp.Symbol, end: sp.Expr) -> bool:
    """Whether the family extends to this end of a parameter's range, as the Bernoulli does to p = 0."""
    if model.discrete:
        return True
    densities = [piece.density.xreplace({p: end}) for piece in model.pieces]
    return any(d != 0 for d in densities) and not any(d.has(sp.nan, sp.zoo, sp.oo, -sp.oo) for d in densities)


def conditions_for(model: Declaration, estimates: Estimates) -> tuple[sp.Basic, ...]:
    """What the data must satisfy for the estimates to be a maximum in the closure of the parameter space."""
    bed, tied, atoms = trials(model), tied_trials(model), Atoms(model, generic=False)
    conditions = []
    if needs_spread := _needs_spread(model, tied, estimates):
        conditions += [sp.Lt(SampleMin(v), SampleMax(v), evaluate=False) for v in model.variables]
    wanted = [(end.condition.xreplace(estimates), False) for end in decompose(model).ends]
    for r in model.param_ranges:
        for limit in r.inequalities:
            singular = not _is_a_law_at(model, r.symbol, limit.rhs)
            relation = sp.Rel(limit.lhs, limit.rhs, limit.rel_op[0] + "=" * (not singular), evaluate=False)
            wanted.append(
                (relation.func(*(side.xreplace(estimates) for side in relation.args), evaluate=False), singular)
            )
    for condition, singular in wanted:
        if condition == sp.true or _is_clipped(condition):
            continue
        gap = bed(condition.gts - condition.lts)
        never_fails = not np.any(gap < -1e-9)
        # The estimate moves continuously with the data, so it can reach a singular end only at degenerate data.
        if never_fails and (needs_spread and singular or (not singular and np.any(abs(gap) < 1e-9))):
            continue
        named = atoms.named(condition)
        if not never_fails or not (named == sp.true or decide(named, atoms.domain)):
            conditions.append(condition)
    return tuple(dict.fromkeys(conditions))


def _is_clipped(condition: sp.Basic) -> bool:
    great, less = condition.gts, condition.lts
    clipped = any(less in m.args for m in great.atoms(sp.Max)) or any(great in m.args for m in less.atoms(sp.Min))
    return clipped and condition.rel_op.endswith("=")


def _needs_spread(model: Declaration, tied: Trials, estimates: Estimates) -> bool:
    """Whether a sample of equal values never has a maximum."""
    if model.discrete or model.covariates or model.size == 1:
        return False
    point = _estimated(tied, estimates)
    moderate = np.all([abs(point[p]) < 1e10 for p in model.params], axis=0)
    with np.errstate(invalid="ignore"):
        bounded = direct_log_likelihood(model, point, tied.sample) < 12 * tied.sample.shape[-1]
    return not np.any(inside(model.param_ranges, point, -1e-9) & moderate & bounded)
