"""Which moments the method of moments uses: the lowest that exist and tell the parameters apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.calculus.total import Total
from symstat.core.declaration import Declaration
from symstat.core.notation import equal, expected
from symstat.core.statistics import SampleMean
from symstat.core.step import Step, say
from symstat.likelihood.averages import average
from symstat.likelihood.support import binary_symbols, by_cases
from symstat.likelihood.trials import Trials, Values, draw_parameters, trials
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.theory.expectation import expectation


@dataclass(frozen=True)
class Moment:
    """E[power], and as `value` its mean over any covariates."""

    power: sp.Expr
    total: Total
    value: sp.Expr

    @property
    def observed(self) -> sp.Expr:
        return SampleMean(self.power)


class Selection(NamedTuple):
    """The moments to equate, why others were passed over, and any needed moment that could not be had."""

    chosen: list[Moment]
    passed: list[Step]
    obstacle: Moment | None = None


def selection(model: Declaration) -> Selection:
    chosen: list[Moment] = []
    passed: list[Step] = []
    for moment in _moments(model):
        if moment.total.status == "nonexistent" and len(model.variables) > 1:
            continue
        if moment.total.status in ("undecided", "nonexistent"):
            return Selection(chosen, passed, moment)
        shown = equal(expected(moment.observed if model.covariates else moment.power), moment.value)
        if not _are_informative(model, [*chosen, moment]):
            news = "nothing new" if chosen else "nothing"
            passed.append(say(f"The moment {{m}} says {news} about the parameters, so it is passed over.", m=shown))
        elif len(chosen) + 1 == len(model.params) and _turn_back(model, [*chosen, moment]):
            passed.append(say("The moment {m} would leave more than one solution, so it is passed over.", m=shown))
            if chosen:
                break
        else:
            chosen.append(moment)
            if len(chosen) == len(model.params):
                break
    return Selection(chosen, passed)


def _moments(model: Declaration) -> Iterator[Moment]:
    """Raw moments, lowest first. A symmetric law wastes every other one, so twice as many as parameters, and two.

    Each is followed by its products with the covariates, which for a line give the normal equations.
    """
    for order in range(1, 2 * len(model.params) + 3):
        for factors in sorted(combinations_with_replacement(model.variables, order), key=lambda fs: len(set(fs))):
            total = expectation(model, power := sp.Mul(*factors))
            if not model.covariates or total.status in ("undecided", "nonexistent"):
                yield Moment(power, total, total.value)
                continue
            for weight in (sp.S.One, *model.covariates):
                value = by_cases(weight * total.value, binary_symbols(model), lambda e: tidy(e, model.domain))
                yield Moment(weight * power, total, average(value, set(model.params), model))


def points_for(model: Declaration, chosen: Sequence[Moment], one_setting: bool = False) -> tuple[Values, Sample]:
    """Seeded parameters at which these moments exist, with covariates. Few of them, if each costs a quadrature.

    With `one_setting`, the known constants and covariates are the same at every point.
    """
    bed, rng = trials(model), np.random.default_rng(5)
    shape = (24, bed.sample.shape[0])
    if one_setting:
        first = np.zeros(shape[1], dtype=int)
        bed = Trials(
            {s: v[first] for s, v in bed.values.items()}, Sample({s: c[first] for s, c in bed.sample.columns.items()})
        )
    values = draw_parameters(model, bed.values, shape, rng, width=np.linspace(0.6, 1.8, shape[0])[:, None])
    exists = np.ones(shape, dtype=bool)
    for condition in (c for moment in chosen for c in moment.total.conditions):
        holds = evaluate(condition, {s: v[..., None] for s, v in values.items()} | dict(bed.sample.columns))
        exists &= np.broadcast_to(holds, np.broadcast_shapes(np.shape(holds), (*shape, 1))).all(axis=-1)
    kept = np.flatnonzero(exists.any(axis=0))[: 48 if all(m.total.closed for m in chosen) else 5]
    first = exists.argmax(axis=0)[kept]
    point = {s: np.broadcast_to(v, shape)[first, kept] for s, v in values.items()}
    return point, Sample({s: column[kept] for s, column in bed.sample.columns.items()})


def _sensitivities(model: Declaration, chosen: Sequence[Moment]) -> np.ndarray:
    """At each seeded point, the relative change of each moment (rows) with each parameter (columns)."""
    point, sample = points_for(model, chosen, one_setting=True)
    values, columns = [m.value for m in chosen], []
    with np.errstate(all="ignore"):
        for r in model.param_ranges:
            p = r.symbol
            h = np.full(point[p].shape, float(r.step)) if r.step else 1e-4 * np.maximum(abs(point[p]), 0.05)
            up, down = (evaluate(values, point | {p: point[p] + d}, sample) for d in (h, 0 if r.discrete else -h))
            columns.append((up - down) / (abs(up) + 1e-3) / np.where(r.discrete, 1, 2e-4) * np.ones((len(h), 1)))
    jacobians = np.stack(columns, axis=-1)
    return jacobians[np.isfinite(jacobians).all(axis=(1, 2))]


def _are_informative(model: Declaration, chosen: Sequence[Moment]) -> bool:
    """Whether each moment says something about the parameters that the others do not."""
    if not chosen[-1].value.free_symbols & set(model.params):
        return False
    jacobians = _sensitivities(model, chosen)
    return bool(len(jacobians)) and float(np.median(np.linalg.svd(jacobians, compute_uv=False)[:, -1])) > 2e-6


def _turn_back(model: Declaration, chosen: Sequence[Moment]) -> bool:
    """Whether the moments fold the parameter space over, so that two parameter values share them."""
    determinants = np.linalg.det(_sensitivities(model, chosen))
    # A lone change of sign is a difference taken across a pole.
    return min(np.sum(determinants > 1e-6), np.sum(determinants < -1e-6)) > len(determinants) / 16
