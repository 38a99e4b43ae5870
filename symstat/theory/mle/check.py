"""The second opinion on a closed MLE, and the data for which it holds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from symstat.calculus.signs import is_nonnegative, is_positive
from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import SampleMax, SampleMin, observed_in
from symstat.core.symbols import Observed
from symstat.likelihood.averages import Atoms, for_size
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.support import support_domain
from symstat.likelihood.trials import Trials, Values, draw_parameters, far_trials, inside, tied_trials, trials
from symstat.numerics.data import Sample
from symstat.numerics.membership import in_range

Estimates = Mapping[sp.Symbol, sp.Expr]
_RIVALS = 16
_LEAST_TRIALS = 3


def _estimated(bed: Trials, estimates: Estimates) -> Values:
    return bed.values | {p: bed(e) for p, e in estimates.items()}


def is_maximum(model: Declaration, estimates: Estimates) -> bool:
    """Whether no rival, near or far, has a greater likelihood on any trial sample that gives an estimate."""
    # A formula with cases may never meet some of them on ordinary samples.
    cases = any(e.has(sp.Max, sp.Min, sp.Piecewise) for e in estimates.values())
    beds = [trials(model), far_trials(model)] if cases else [trials(model)]
    wins = [_wins(model, estimates, bed) for bed in beds]
    return None not in wins and sum(filter(None, wins)) >= _LEAST_TRIALS


def _wins(model: Declaration, estimates: Estimates, bed: Trials) -> int | None:
    """On how many of the samples the estimate beats all its rivals, or None if it loses on one."""
    point, rng = _estimated(bed, estimates), np.random.default_rng(3)
    within = inside([replace(r, step=None) for r in model.param_ranges], point, -1e-9)
    if np.any(within & ~inside(model.param_ranges, point, -1e-9)):  # between two whole numbers
        return None
    best = direct_log_likelihood(model, point, bed.sample)
    usable = within & ~np.isnan(best) & (best < np.inf)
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
    return None if np.any(beaten & usable) else int(np.sum(usable & np.isfinite(best)))


def is_a_law_at(model: Declaration, p: sp.Symbol, end: sp.Expr) -> bool:
    """Whether the family extends to this end of a parameter's range, as the Bernoulli does to p = 0."""
    if model.discrete:
        return True
    densities = [piece.density.xreplace({p: end}) for piece in model.pieces]
    return any(d != 0 for d in densities) and not any(d.has(sp.nan, sp.zoo, sp.oo, -sp.oo) for d in densities)


class Validity(NamedTuple):
    """What the data must satisfy for formulas to give the maximum over the closure of the parameter space.

    Without `possible` they give no law. `inside` keeps the formulas real and in the space; where it fails, there
    may still be a maximum on one of the `faces`, which are limits of the parameters.
    """

    possible: tuple[sp.Basic, ...]
    inside: tuple[sp.Basic, ...]
    faces: tuple[sp.Basic, ...]


def validity(model: Declaration, estimates: Estimates) -> Validity:
    return _validity(model, tuple((p, estimates[p]) for p in model.params))


@remembered
def _validity(model: Declaration, pairs: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> Validity:
    estimates = dict(pairs)
    bed, atoms = trials(model), Atoms(model, generic=False)
    point = _estimated(bed, estimates)
    spread = _against_ties(model, estimates)
    possible, faces = list(spread), []
    # Observations from different trials seldom fit in one support, unless some parameter value holds any data.
    mixed = Trials(bed.values, Sample({s: c.T.reshape(c.shape) for s, c in bed.sample.columns.items()}))
    for end in decompose(model).ends:
        if np.any(mixed(slack := end.slack.xreplace(estimates)) < -1e-9):
            possible += _unless_proved(atoms.tidied(slack), atoms, strict=False)
    within = list(_to_be_real(model, estimates, atoms))
    complex_somewhere = bool(within)
    for limit in (limit for r in model.param_ranges for limit in r.inequalities):
        p, end = limit.args
        gap, strict = (limit.gts - limit.lts).xreplace(estimates), not is_a_law_at(model, p, end)
        if complex_somewhere and not strict:
            faces.append(limit)
        if isinstance(estimates[p], sp.Max | sp.Min | sp.Piecewise) and not strict and not np.any(bed(gap) < 0):
            continue
        # The estimate moves continuously with the data, so only degenerate data take it to an end at which the
        # likelihood vanishes. For one variable, those are ties.
        open_end = np.isfinite(direct_log_likelihood(model, point | {p: bed(end, point)}, bed.sample)).mean() > 0.9
        joint = len(gap.atoms(Observed)) > 1
        degenerate = strict and (joint or (not spread and np.mean(tied_trials(model)(gap) < 1e-12) > 0.1))
        if open_end or degenerate or np.any(bed(gap) < -1e-9):
            unproved = _unless_proved(gap, atoms, strict)
            (possible if strict else within).extend(unproved)
            faces += [limit] * (bool(unproved) and not strict)
    if not spread:
        possible += _to_be_finite(model, estimates, atoms) if not (possible or within) else []
        possible += _against_one_value(model, estimates, [*possible, *within])
    return Validity(*(tuple(dict.fromkeys(found)) for found in (possible, within, faces)))


def _to_be_real(model: Declaration, estimates: Estimates, atoms: Atoms) -> Iterator[sp.Basic]:
    """The signs that radicals and logarithms need, and some trial does not give."""
    unguarded = [estimate for estimate in estimates.values() if not isinstance(estimate, sp.Piecewise)]
    nodes = (e for estimate in unguarded for e in sp.postorder_traversal(estimate) if not observed_in(e))
    for e in dict.fromkeys(e for e in nodes if isinstance(e, sp.log) or (e.is_Pow and not e.exp.is_integer)):
        if any(np.any(bed(e.args[0]) < -1e-6) for bed in (trials(model), far_trials(model))):
            yield from _unless_proved(e.args[0], atoms, strict=not e.is_Pow)


def _to_be_finite(model: Declaration, estimates: Estimates, atoms: Atoms) -> list[sp.Basic]:
    """Denominators that vanish on some samples of equal values."""
    if model.discrete or model.covariates:
        return []
    powers = (e for estimate in estimates.values() for e in sp.postorder_traversal(estimate) if e.is_Pow)
    below = dict.fromkeys(e.base for e in powers if e.exp.is_negative and not observed_in(e))
    vanishing = (e for e in below if np.mean(abs(tied_trials(model)(e)) < 1e-12) > 0.1)
    return [c for e in vanishing if np.all(trials(model)(e) > -1e-12) for c in _unless_proved(e, atoms, strict=True)]


def collapses(model: Declaration, estimates: Estimates) -> sp.Basic | None:
    """A limit that a lone observation puts its estimate on, and where the family has no law."""
    for limit in (limit for r in model.param_ranges for limit in r.inequalities) if model.size == 1 else ():
        p, end = limit.args
        gap = for_size((p - end).xreplace(estimates), model)
        if gap == 0 and not is_a_law_at(model, p, end):
            return limit
    return None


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
    """Rule out samples of equal values, if none of them has a maximum."""
    if (
        model.covariates
        or model.size == 1
        or model.discrete
        or _has_maximum(model, tied_trials(model), estimates).any()
    ):
        return []
    return [sp.Lt(SampleMin(v), SampleMax(v), evaluate=False) for v in model.variables]


def _against_one_value(model: Declaration, estimates: Estimates, others: list[sp.Basic]) -> list[sp.Basic]:
    """Rule out a sample that sits at one special point and has no maximum, unless the other conditions do."""
    if model.covariates or len(model.variables) > 1:
        return []
    x, domain, tied = model.x, support_domain(model), tied_trials(model)
    conditions = []
    for value in dict.fromkeys((domain[x].low, domain[x].high, sp.S.Zero, sp.S.One, *model.known)):
        if value.is_infinite or value.free_symbols & set(model.params):
            continue
        if not np.all(in_range(domain[x], tied.values | {x: tied(value)})):
            continue
        stuck = Trials(tied.values, Sample({x: tied(value)[:, None] * np.ones(tied.sample.shape)}))
        if not _has_maximum(model, stuck, estimates).any() and all(stuck(c).any() for c in others):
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
