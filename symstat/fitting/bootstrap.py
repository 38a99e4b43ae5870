"""The bootstrap, of a fit or of any statistic."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from symstat.core.errors import DataError, SymstatError
from symstat.fitting import covariance
from symstat.fitting.arguments import seeded, whole
from symstat.fitting.bootstrap_result import Bootstrap, Plan, Source
from symstat.fitting.resampling import Statistic, require_counts, resampled, reweighted
from symstat.fitting.runs import MOST_REPLICATES, run
from symstat.fitting.statistic import SIZE, Formulas, Function, plain_sample
from symstat.numerics.data import Sample
from symstat.numerics.sampling import sampler

if TYPE_CHECKING:
    from symstat.fitting.fit import Fit

_EXTREME = (
    "no resample can go beyond the sample's own extreme, so the nonparametric bootstrap cannot cover an end point"
)


def bootstrap(
    data: Any, statistic: Any, replicates: int = 2000, *, weights: Any = None, seed: Any = None, jobs: int | None = None
) -> Bootstrap:
    """The nonparametric bootstrap of a formula such as "median(x)", or of a Python function of the data."""
    sample, by_name = plain_sample(data, weights)
    names = {"n": SIZE} | {s.name: s for s in sample.columns}
    function = Function(statistic, by_name) if callable(statistic) else Formulas.read(statistic, names, SIZE, {})
    return _of_statistic(function, _resampling(sample), replicates, seed, jobs)


def of_fit(
    fit: "Fit",
    replicates: int,
    parametric: bool | None,
    *,
    target: Any = None,
    statistic: Any = None,
    seed: Any = None,
    jobs: int | None = None,
) -> Bootstrap:
    """Nonparametric unless asked, or unless an estimate is at an end of the support, where that is not valid."""
    model, maximum = fit.model, fit.found.maximum
    at_end = bool(fit.irregular.any())
    source = (
        _simulating(fit)
        if (at_end if parametric is None else parametric)
        else _resampling(fit.sample, reweighted if statistic is None else resampled)
    )
    if statistic is not None:
        if target is not None:
            raise SymstatError("give a target, which is a function of the parameters, or a statistic, but not both")
        known = fit.procedure.known
        function = (
            Function(statistic) if callable(statistic) else Formulas.read(statistic, model.names, model.size, known)
        )
        return _of_statistic(function, source, replicates, seed, jobs)
    if maximum is not None and (maximum.boundary & ~fit.irregular).any():
        raise SymstatError(
            "the bootstrap is not valid at a maximum on the boundary of the parameter space: use the profile interval"
        )
    if at_end and not source.parametric:
        raise SymstatError(f"{_EXTREME}: use parametric=True, and the reflected interval")
    procedure = replace(fit.procedure, start=fit.found.values, delicate=bool(maximum and maximum.delicate))
    wanted = None if target is None else fit.function_of_parameters(target)
    conditions = getattr(target, "conditions", ())

    def measured(sample: Sample, found: Any) -> tuple[np.ndarray, np.ndarray]:
        if wanted is None:
            return found.values, found.se
        point = procedure.point(sample, found.values)
        se = covariance.of_function(model, wanted, point, found.root)
        return covariance.value_of(wanted, conditions, point)[..., None], se[..., None]

    labels = model.params if wanted is None else (wanted,)
    plan = Plan(source, labels, lambda sample: measured(sample, procedure(sample)), at_end, by_name=wanted is None)
    return _carried_out(plan, measured(fit.sample, fit.found), replicates, seed, jobs)


def _resampling(sample: Sample, draw: Callable[..., Sample] = resampled) -> Source:
    require_counts(sample)
    return Source(sample, partial(draw, sample), sample.shape[-1], parametric=False)


def _simulating(fit: "Fit") -> Source:
    if fit.censored is not None:
        raise SymstatError(
            "the parametric bootstrap would need the law of the censoring, which the model does not give"
        )
    if not fit.inside:
        raise SymstatError("the estimates lie outside the parameter space, so there is no fitted law to draw from")
    weights, size = fit.sample.weights, whole(fit.n, "the sum of the weights", 1, 10**8)
    counts = 1 if weights is None else weights.astype(int)
    draw = sampler(fit.model, fit.point | {z: np.repeat(fit.sample.columns[z], counts) for z in fit.model.covariates})
    return Source(fit.sample, lambda count, rng: draw((count, size), rng), size, parametric=True)


def _of_statistic(function: Statistic, source: Source, replicates: int, seed: Any, jobs: int | None) -> Bootstrap:
    extreme = isinstance(function, Formulas) and function.extreme
    refusal = SymstatError(f"{_EXTREME}: fit a model, and use its parametric bootstrap")
    if extreme and not source.parametric:
        raise refusal
    value = function(source.sample)
    numbered = tuple("statistic" + f" {i + 1}" * (len(value) > 1) for i in range(len(value)))
    labels = function.formulas if isinstance(function, Formulas) else numbered
    plan = Plan(source, labels, lambda sample: (function(sample),), at_end=extreme)
    result = _carried_out(plan, (value,), replicates, seed, jobs)
    # A Python function shows itself to be an extreme by replicates that pile up on its value and never pass it.
    side = np.sign(result.replicates - value)
    piled = ((side == 0).mean(axis=0) > 0.2) & (np.abs(side.sum(axis=0)) == np.abs(side).sum(axis=0)) & side.any(axis=0)
    if piled.any() and len(side) >= 50 and isinstance(function, Function) and not source.parametric:
        raise refusal
    return result


def _carried_out(plan: Plan, found: tuple[np.ndarray, ...], replicates: int, seed: Any, jobs: int | None) -> Bootstrap:
    if not np.isfinite(found[0]).all():
        raise DataError("what is to be bootstrapped has no finite value on the data")
    total, stream = whole(replicates, "the number of replicates", 2, MOST_REPLICATES), seeded(seed)
    results = run(plan.batch, total, plan.source.width, stream, jobs, "bootstrap")
    if np.isfinite(results[0]).all(axis=1).sum() < max(2, total / 2):
        raise DataError(f"most of the {total} replicates gave no estimate, so the bootstrap says nothing here")
    return Bootstrap(plan, found, results, stream, jobs)
