"""The maximum of a likelihood on data, with no starting values. `fit` and every implicit MLE come here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.likelihood.maximum import failures
from symstat.likelihood.maximum.edges import at_ends, degenerate
from symstat.likelihood.maximum.formulas import separates_by_expanding, touches_data
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.precise import refined
from symstat.likelihood.maximum.replicates import Replicates, shape_of
from symstat.likelihood.maximum.search import Search
from symstat.likelihood.maximum.simplex import polished
from symstat.likelihood.maximum.space import TINY, Space
from symstat.numerics.data import Sample

_EXACT = 1e-11  # a relative error that calls for no more work
_USABLE = 1e-6


@dataclass(frozen=True)
class Maximum:
    """Leading axes are the sample's replicates, and the last is the parameters. A replicate with no maximum is nan.

    The inverse of the observed information is `root @ root.T`. A parameter that is an integer, or that lies on
    the `boundary` or at a kink, is not `smooth`, and has a row of zeros there.
    """

    estimates: np.ndarray
    loglik: np.ndarray
    root: np.ndarray
    boundary: np.ndarray
    smooth: np.ndarray
    # Whether floats were not enough, so that they will not be for similar samples either.
    delicate: bool = False


def maximize(
    model: Declaration,
    sample: Sample,
    known: Mapping[sp.Symbol, Any],
    profile: Mapping[sp.Symbol, sp.Expr] | None = None,
    *,
    start: np.ndarray | None = None,
    local: bool = False,
    delicate: bool = False,
) -> Maximum:
    """The highest point of the likelihood. For one sample that has none, raises a DataError that says why.

    `profile` gives parameters in terms of the others, and `start` a point near the maximum: both only save time.
    With `local`, an unbounded likelihood gives its highest peak.
    Replicates are finished in high precision only if `delicate`.
    """
    shape = shape_of(sample, _knowns(model, known))
    with np.errstate(all="ignore"):
        data = _laid_out(model, sample, known)
        owner, space = np.arange(data.count), Space(data)
        theta = np.full((data.count, len(model.params)), np.nan if start is None else start)
        search = Search(data, separates_by_expanding(model), profile or {}, local)
        peaks = search.best(space, owner, theta)
        if search.separated and len(rows := np.flatnonzero(peaks.error > _EXACT)):
            search = Search(data, False, profile or {}, local)
            peaks[rows] = search.best(space, owner[rows], theta[rows])
        if not shape and not local:
            failures.refuse_unbounded(search, space, peaks)
        if limits(model).kinked or limits(model).moving:
            for row in np.flatnonzero(np.isinf(peaks.error) & np.isfinite(peaks.value))[:, None]:
                peaks[row] = polished(search.objective, space, peaks[row])
        delicate = _refine(space, peaks) if delicate or not shape else False
        peaks.converged &= peaks.error < _USABLE
        if not shape and not peaks.converged[0]:
            raise failures.explained(search, space, peaks, sample)
        return _maximum(space, peaks, shape, delicate)


def examine(
    model: Declaration, sample: Sample, known: Mapping[sp.Symbol, Any], estimates: np.ndarray, delicate: bool = False
) -> Maximum:
    """The log-likelihood and its curvature at a maximum known in closed form; nan where the formula gave none."""
    shape = estimates.shape[:-1]
    with np.errstate(all="ignore"):
        data = _laid_out(model, sample, known)
        theta = estimates.reshape(data.count, -1)
        owner, found = np.arange(data.count), limits(model)
        rough = [j for j, p in enumerate(model.params) if p in found.kinked or model.domain[p].discrete]
        space = Space(data)
        low, high = space.ends(owner, theta)
        rounding = 1e-14 * np.abs(theta)
        allowed = ((low - rounding <= theta) & (theta <= high + rounding)).all(axis=1)
        inner = (low + rounding < theta) & (theta < high - rounding)
        free = inner & ~np.isin(np.arange(theta.shape[1]), rough)
        objective = Objective(data, separated=False)
        peaks = climb(objective, space, owner, space.inside(owner, theta), free, at_peak=True)
        delicate = _refine(space, peaks) if delicate or not shape else False
        # The curvature may be nil, as where the maximum is not unique, without the formula being wrong.
        peaks.root[~peaks.converged | (peaks.error > _USABLE)] = np.nan
        # The climb mends a formula that lost digits. One that did not keeps its own last digit.
        # Beside an end it is the climb that is less exact, since it stands one float inside.
        doubt = np.where(inner.all(axis=1, keepdims=True), 1e-13, 1e-6)
        mended = peaks.converged[:, None] & free & (np.abs(peaks.theta - theta) > doubt * np.abs(theta))
        peaks.theta = np.where(mended, peaks.theta, theta)
        level = np.isfinite(peaks.value) & (peaks.converged | (peaks.gain < 1e-10))
        peaks.converged = allowed & level & ~degenerate(objective, space, theta, ~inner)
        return _maximum(space, peaks, shape, delicate)


class ProfileLikelihood:
    """One sample's log-likelihood with one parameter fixed, and the others at their best.

    The `rivals` are other peaks and limits of the likelihood, which are not sought beside a `local` maximum.
    """

    def __init__(
        self, model: Declaration, sample: Sample, known: Mapping[sp.Symbol, Any], maximum: Maximum, local: bool
    ) -> None:
        self.maximum, top, owner = maximum, maximum.estimates[None], np.zeros(1, dtype=int)
        # The points found so far on each profile. Far from the maximum, only they show where its ridge has gone.
        self.trails = [top for _ in model.params]
        self.rivals: list[tuple[np.ndarray, float]] = []
        with np.errstate(all="ignore"):
            data = _laid_out(model, sample, known)
            self.search, self.space, self.size = Search(data, False, {}, local=False), Space(data), data.size[0]
            if self.search.rough and maximum.smooth.all() and not local:
                peak = climb(self.search.objective, self.space, owner, top, maximum.smooth[None], at_peak=True)
                for _, others in self.search.elsewhere(self.space, peak):
                    self.rivals += zip(others.theta, others.value * self.size, strict=True)
        self.search.follows_ridges = False

    def __call__(self, j: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At these values of parameter j; -inf where the data or the declaration rule one out.

        Also where that is only a lower bound, since the climb in the other parameters ran out of steps or of floats.
        """
        space = self.space.holding(j)
        with np.errstate(all="ignore"):
            peaks = self.search.best(space, np.zeros(len(values), dtype=int), self._starts(space, j, values))
            for row in np.arange(len(values))[:, None] if self.maximum.delicate else ():
                peaks[row] = refined(space, peaks[row])
        self.trails[j] = np.vstack([self.trails[j], peaks.theta[peaks.converged]])
        stuck = peaks.beyond_floats | ((peaks.gain * self.size > 0.01) & self.maximum.smooth.all())
        return peaks.value * self.size, stuck & np.isfinite(peaks.value) & ~peaks.converged

    def _starts(self, held: Space, j: int, values: np.ndarray) -> np.ndarray:
        """The best of a few steps from the maximum, from each rival, and from the trail carried on in a line."""
        trail, owner = self.trails[j], np.zeros(len(values), dtype=int)
        order = np.argsort(np.abs(trail[:, j] - values[:, None]), axis=1)
        nearest, second = trail[order[:, 0]], trail[order[:, min(1, len(trail) - 1)]]
        here = np.arange(trail.shape[1]) == j
        course = self.space.between(owner, second, nearest)
        share = self.space.between(owner, nearest, np.where(here, values[:, None], nearest))[:, [j]] / course[:, [j]]
        guesses = [trail[0], self.space.move(owner, nearest, share * course), *(theta for theta, _ in self.rivals)]
        points = np.stack([np.where(here, values[:, None], guess) for guess in guesses], axis=1).reshape(-1, len(here))
        owner, free = np.repeat(owner, len(guesses)), np.tile(self.maximum.smooth & ~here, (len(points), 1))
        peaks = climb(self.search.stages[0], held, owner, held.inside(owner, points), free, roughly=True, iterations=12)
        return np.where(here, values[:, None], peaks.best_of(len(guesses)).theta)

    def range_of(self, j: int) -> tuple[float, float]:
        """The ends of parameter j that hold whatever the others are."""
        anywhere = np.full((1, len(self.maximum.estimates)), np.nan)
        with np.errstate(all="ignore"):
            low, high = self.space.ends_of(j, np.zeros(1, dtype=int), anywhere)
        return float(low[0]), float(high[0])


def _knowns(model: Declaration, known: Mapping[sp.Symbol, Any]) -> dict[sp.Symbol, Any]:
    return {s: known[s] for s in model.known if s in known}


def _laid_out(model: Declaration, sample: Sample, known: Mapping[sp.Symbol, Any]) -> Replicates:
    if not model.params:
        raise DataError("the model has no parameter to estimate")
    data = Replicates.of(model, sample, _knowns(model, known))
    return data.tallied() if model.discrete and data.width > 50 and touches_data(model, False) else data


def _refine(space: Space, peaks: Peaks) -> bool:
    """Finish in high precision where rounding may have decided the outcome. Says whether that changed any."""
    changed = False
    for row in np.flatnonzero((peaks.error > _EXACT) & np.isfinite(peaks.value))[:, None]:
        changed |= bool(peaks.error[row[0]] > 1e-6)
        peaks[row] = refined(space, peaks[row])
    return changed


def _maximum(space: Space, peaks: Peaks, shape: tuple[int, ...], delicate: bool) -> Maximum:
    model, size = space.data.model, space.data.size[peaks.owner]
    low, high = space.ends(peaks.owner, peaks.theta)
    gap = np.minimum(peaks.theta - low, high - peaks.theta)
    boundary = ~peaks.free & (gap <= 1e-14 * np.abs(peaks.theta) + 2 * TINY)
    missing = np.where(peaks.converged, 0, np.nan)
    estimates = at_ends(space, peaks.owner, peaks.theta, boundary) + missing[:, None]
    root = peaks.root / np.sqrt(size)[:, None, None] + missing[:, None, None]
    smooth = peaks.free & ~np.array([p in limits(model).kinked for p in model.params])
    # A climb stops a hair short of an end, where the likelihood may be exactly 1.
    value = np.where(boundary.any(axis=1) & (np.abs(peaks.value) < 1e-14), 0, peaks.value)
    parts = (estimates, value * size + missing, root, boundary, smooth)
    estimates, loglik, root, boundary, smooth = (part.reshape(shape + part.shape[1:]) for part in parts)
    return Maximum(estimates, loglik, root, boundary, smooth, delicate)
