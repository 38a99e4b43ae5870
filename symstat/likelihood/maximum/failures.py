"""Why a sample's likelihood has no maximum."""

import numpy as np

from symstat.calculus.derivative import derivative
from symstat.core.errors import DataError
from symstat.likelihood.decomposition import log_density
from symstat.likelihood.maximum import starts
from symstat.likelihood.maximum.edges import unbounded_along
from symstat.likelihood.maximum.formulas import formulas
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.newton import Peaks
from symstat.likelihood.maximum.replicates import Replicates
from symstat.likelihood.maximum.search import Search
from symstat.likelihood.maximum.space import TINY, Space
from symstat.numerics.data import Sample, refuse_where
from symstat.numerics.evaluate import evaluate

_DRIFT = 0.04  # in the logarithm of a parameter: last steps that add up to less were going nowhere
_FAR = 7.0  # likewise, a distance that is well on the way to a limit
_REMEDY = "Narrow the parameter space to rule that out, or ask fit for the highest local maximum with local=True"


def refuse_unbounded(search: Search, space: Space, peaks: Peaks) -> None:
    """Look for the two kinds of pole that a climb seldom meets, since each draws it only from very near."""
    data, model = search.data, search.model
    if not search.rough or not peaks.converged[0] or _all_equal(data):
        return
    smooth = [j for j, p in enumerate(model.params) if not model.domain[p].discrete]
    for j in (j for j in smooth if model.params[j] in limits(model).moving):
        points = starts.cloud(space, peaks.owner, peaks.theta, 32 if data.width < 20_000 else 8)
        if direction := unbounded_along(search.objective, space, points, j):
            raise DataError(f"{_unbounded(space, peaks, {j: direction})}. {_REMEDY}")
    for param, term in starts.locations(model).items():
        others = [j for j in smooth if space.limited[j] and model.params[j] not in starts.locations(model)]
        if not others or param in limits(model).moving:
            continue
        objective = search.stages[0]
        values, counts = np.unique(objective.data.quantiles(term, 800)[0], return_counts=True)
        point = peaks.theta.copy()
        point[:, model.params.index(param)] = values[counts.argmax()]
        for j in others:
            if direction := unbounded_along(objective, space, space.inside(peaks.owner, point), j):
                raise DataError(
                    f"{_unbounded(space, peaks, {j: direction})}, with {param} at an observation. {_REMEDY}"
                )


def explained(search: Search, space: Space, peaks: Peaks, sample: Sample) -> DataError:
    data, model = space.data, space.data.model
    value = peaks.value[0]
    if not value > -np.inf:
        _refuse_impossible_value(space, peaks, sample)
        return DataError("no value of the parameters gives these data a positive, finite likelihood")
    if _all_equal(data):
        subject = "there is only one observation" if data.size[0] == 1 else "all the observations are equal"
        return DataError(f"the likelihood has no maximum: {subject}")
    heading = _heading(space, peaks)
    anywhere = np.full(peaks.theta.shape, np.nan)
    local = Search(data, False, search.profile, local=True).best(space, peaks.owner, anywhere)
    remedy = f". {_REMEDY}" if local.converged[0] and local.error[0] < 1e-8 and not search.local else ""
    if value == np.inf:
        return DataError(_unbounded(space, peaks, heading) + remedy)
    if not heading or not _identified(space, peaks):
        names = ", ".join(p.name for p in model.params)
        return DataError(f"the likelihood has no single maximum: these data do not identify {names}")
    if peaks.beyond_floats[0]:
        limit = _limits(space, peaks, heading)
        return DataError(f"the likelihood has no maximum that a float can hold: it is still rising as {limit}{remedy}")
    message = f"the likelihood has no maximum: it keeps rising as {_limits(space, peaks, heading)}"
    if model.discrete and model.covariates and not space.limited[list(heading)].any():
        message += ". This is separation: the covariates predict some of the outcomes perfectly"
    elif abs(value) > 1e-9 and peaks.gain[0] * data.size[0] < 0.01:
        message += f", where the log-likelihood reaches {value * data.size[0]:.6g}"
    return DataError(message + remedy)


def _heading(space: Space, peaks: Peaks) -> dict[int, int]:
    """The parameters that were on their way to a limit, each with its direction."""
    step, theta = peaks.heading[0], peaks.theta[0]
    size = np.abs(theta) + 1e-4 * np.abs(theta * ~space.limited).max() + TINY
    stride = np.abs(step) / np.where(space.limited, 1, size)
    moving = stride > max(0.25 * stride.max(), _DRIFT * space.limited.all())
    # Where floats gave out the last steps are noise, and the distance from every ordinary point says more.
    points = starts.cloud(space, peaks.owner, peaks.theta, 24)
    away = space.between(np.zeros(len(points), dtype=int), points, np.tile(theta, (len(points), 1)))
    far = (np.abs(away).min(axis=0) > _FAR) & space.limited & peaks.free[0] & np.isfinite(peaks.value)
    return {j: int(np.sign(away[0, j] if far[j] else step[j])) for j in np.flatnonzero(moving | far).tolist()}


def _identified(space: Space, peaks: Peaks) -> bool:
    """Whether the observations' scores span every direction, at any of a few ordinary points."""
    data, model = space.data.thinned(2000), space.data.model
    if formulas(model, False).strides:  # then the exact scores take minutes
        return True
    scores = [derivative(log_density(model), p) for p in model.params if not model.domain[p].discrete]
    known = {s: v[0] for s, v in data.known.items()} | {s: c[0] for s, c in data.columns.items()}
    verdicts = []
    for point in starts.cloud(space, peaks.owner, peaks.theta, 24) if scores else ():
        table = np.atleast_2d(evaluate(scores, known | dict(zip(model.params, point, strict=True))))
        if np.isfinite(table).all():
            table = table / (np.abs(table).max(axis=0) + 1e-300)
            verdicts.append(np.linalg.matrix_rank(table, rtol=1e-12) == len(scores))
    return any(verdicts) or not verdicts


def _all_equal(data: Replicates) -> bool:
    counted = slice(None) if data.weights is None else data.weights[0] > 0
    return all(np.ptp(column[0, counted]) == 0 for column in data.columns.values())


def _unbounded(space: Space, peaks: Peaks, heading: dict[int, int]) -> str:
    return f"the likelihood has no maximum: it grows without bound as {_limits(space, peaks, heading)}"


def _limits(space: Space, peaks: Peaks, heading: dict[int, int]) -> str:
    ends = space.ends(peaks.owner, peaks.theta)
    limit = {j: f"{ends[direction > 0][0, j]:.10g}".replace("inf", "∞") for j, direction in heading.items()}
    return " and ".join(f"{space.data.model.params[j]} → {end}" for j, end in limit.items())


def _refuse_impossible_value(space: Space, peaks: Peaks, sample: Sample) -> None:
    """Name an observation at which the density is zero or infinite, whatever the parameters."""
    data, model = space.data, space.data.model
    points = starts.cloud(space, peaks.owner, peaks.theta, 8)
    known = {s: v[0] for s, v in data.known.items()} | dict(sample.columns)
    bad = np.ones(sample.shape, dtype=bool) if sample.weights is None else sample.weights > 0
    for point in points:
        bad &= ~np.isfinite(evaluate(log_density(model), known | dict(zip(model.params, point, strict=True))))
    if np.isfinite(points).all(axis=1).any():
        complaint = "is outside the support, or at an end of it where the density is zero or infinite"
        refuse_where(bad, model.x.name, sample.columns[model.x], complaint)
