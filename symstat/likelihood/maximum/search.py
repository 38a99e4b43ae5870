"""The search for the highest peak: many starts, few observations first, and lists where nothing is smooth."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

import numpy as np
import sympy as sp

from symstat.likelihood.decomposition import decompose
from symstat.likelihood.maximum import starts
from symstat.likelihood.maximum.edges import settle
from symstat.likelihood.maximum.formulas import touches_data
from symstat.likelihood.maximum.humps import far_ridges, other_humps
from symstat.likelihood.maximum.limits import limits
from symstat.likelihood.maximum.newton import Peaks, climb
from symstat.likelihood.maximum.objective import Objective
from symstat.likelihood.maximum.replicates import Replicates
from symstat.likelihood.maximum.space import TINY, Space

_WIDTHS = (400, 20_000)
_LISTED = 200  # values of an integer or a kink tried in one round
_MOST_STEPS = 2**20  # of an integer parameter from its end


class Search:
    """Each method takes rows: a replicate, and a point that gives the held parameters and perhaps a start."""

    def __init__(self, data: Replicates, separated: bool, profile: Mapping[sp.Symbol, sp.Expr], local: bool) -> None:
        self.local, self.follows_ridges = local, True
        self.data, self.model, self.separated, self.profile = data, data.model, separated, profile
        self.objective = Objective(data, separated)
        self.rough = touches_data(self.model, separated)

    @cached_property
    def stages(self) -> list[Objective]:
        """The objective on more and more of the data."""
        fewer = [self.data.thinned(width) for width in _WIDTHS if self.rough]
        return [*(Objective(data, self.separated) for data in fewer if data is not self.data), self.objective]

    def best(self, space: Space, owner: np.ndarray, theta: np.ndarray) -> Peaks:
        for j, param in enumerate(self.model.params):
            if j not in space.held and self.model.domain[param].discrete:
                return self._over_integers(space, owner, theta, j)
            if j not in space.held and param in limits(self.model).knots:
                return self._over_knots(space, owner, theta, j)
        return self._smooth(space, owner, theta)

    def _free(self, space: Space, rows: int) -> np.ndarray:
        return np.tile([j not in space.held for j in range(len(self.model.params))], (rows, 1))

    def _smooth(self, space: Space, owner: np.ndarray, theta: np.ndarray) -> Peaks:
        moving = len(self.model.params) - len(space.held)
        # In a full-rank exponential family any peak inside the space is the highest.
        single = not moving or (not self.rough and not space.held and decompose(self.model).full_rank)
        if single or np.isfinite(theta).all():
            first = space.inside(owner, theta) if np.isfinite(theta).all() else self._starts(space, owner, theta, 1)
            peaks = self._ascend(space, owner, first, 1)
            again = np.flatnonzero(~peaks.converged | (peaks.free.sum(axis=1) < moving))
            if len(again) and moving:
                peaks.improve(again, self._scattered(space, owner[again], theta[again], moving))
        else:
            peaks = self._scattered(space, owner, theta, moving)
        return peaks if single else self._look_further(space, peaks)

    def _scattered(self, space: Space, owner: np.ndarray, theta: np.ndarray, moving: int) -> Peaks:
        count = min(2 * moving if moving < 3 else 5 * moving, 24)
        return self._ascend(space, np.repeat(owner, count), self._starts(space, owner, theta, count), count)

    def _starts(self, space: Space, owner: np.ndarray, theta: np.ndarray, count: int) -> np.ndarray:
        """For each row, the best point of each of `count` clouds."""
        objective = self.stages[0]
        each = 24 * min(len(self.model.params) - len(space.held), 3) * (2 if count == 1 else 1)
        owners = np.repeat(owner, count * each)
        points = starts.cloud(space, owner, theta, count * each)
        if self.profile:
            points[1::2] = starts.profiled(
                space, self.data.thinned(_WIDTHS[0]), owners[1::2], points[1::2], self.profile
            )
        values = np.nan_to_num(objective.value(owners, points), nan=-np.inf, posinf=-np.inf).reshape(-1, each)
        return points[values.argmax(axis=1) + each * np.arange(len(values))]

    def _ascend(self, space: Space, owner: np.ndarray, first: np.ndarray, count: int) -> Peaks:
        """The best of the peaks reached from each run of `count` starting points."""
        free = self._free(space, len(owner))
        rivals = count > 1 and len(owner) == count * len(np.unique(owner))
        theta = first.copy()
        for objective in self.stages[:-1]:
            rows = np.flatnonzero(np.isfinite(theta).all(axis=1))
            peaks = climb(objective, space, owner[rows], theta[rows], free[rows], rivals=rivals, roughly=True)
            theta[rows] = np.where(peaks.converged[:, None], peaks.theta, theta[rows])
            if rivals and self.data.count == 1:
                theta[rows[_redundant(peaks, objective.data.width)]] = np.nan
        rows = (
            np.flatnonzero(np.isfinite(theta).all(axis=1)) if self.data.count == 1 and rivals else np.arange(len(owner))
        )
        if not len(rows):
            rows = np.arange(count)
        peaks = climb(self.objective, space, owner[rows], theta[rows], free[rows], rivals=rivals)
        peaks = settle(self.objective, space, peaks)
        if self.local and peaks.converged.any():
            peaks.value[~peaks.converged] = -np.inf
        return peaks.best_of(min(count, len(rows)))

    def _look_further(self, space: Space, peaks: Peaks) -> Peaks:
        for rows, others in self.elsewhere(space, peaks):
            wanted = others.converged | (not self.local)
            peaks.improve(rows[wanted], others[wanted])
        return peaks

    def elsewhere(self, space: Space, peaks: Peaks) -> Iterator[tuple[np.ndarray, Peaks]]:
        """Climbs from far ridges, and from other humps along each parameter that is a location or has two ends.

        Each batch comes with the rows of `peaks` that it belongs to.
        """
        rows = np.flatnonzero(np.isfinite(peaks.value))
        located = np.array([param in starts.locations(self.model) for param in self.model.params])
        suspects = np.flatnonzero(located | (space.has_low & space.has_high)).tolist()
        looks: list[Callable] = [partial(other_humps, j=j) for j in suspects if j not in space.held]
        for look in looks + [far_ridges] * self.follows_ridges if len(rows) else ():
            row, points = look(self.stages[0], space, peaks[rows])
            if len(row):
                yield rows[row], self._ascend(space, peaks.owner[rows[row]], points, 1)

    def _over_values(self, space: Space, owner: np.ndarray, theta: np.ndarray, j: int, values: np.ndarray) -> Peaks:
        """The peak in the other parameters at each of a row's values of parameter j."""
        points = np.repeat(theta, values.shape[1], axis=0)
        points[:, j] = values.ravel()
        return self.best(space.holding(j), np.repeat(owner, values.shape[1]), points)

    def _zoom(
        self, space: Space, owner: np.ndarray, theta: np.ndarray, j: int, at: Callable, places: np.ndarray
    ) -> Peaks:
        """Narrow in on the best place in a sorted list of values of parameter j, from a coarse choice of places."""
        rows = np.arange(len(owner))
        while True:
            peaks = self._over_values(space, owner, theta, j, at(places))
            best = peaks.merit.reshape(len(owner), -1).argmax(axis=1)
            peaks = peaks.best_of(places.shape[1])
            window = places[rows[:, None], np.clip(best[:, None] + np.arange(-2, 3), 0, places.shape[1] - 1)]
            if (np.diff(window) <= 1).all():
                return peaks
            low, high = window[:, 0], window[:, -1]
            places = np.linspace(low, high, min(int((high - low).max()) + 1, 33), axis=1).round()
            theta = np.where(np.isfinite(peaks.value)[:, None], peaks.theta, theta)

    def _over_integers(self, space: Space, owner: np.ndarray, theta: np.ndarray, j: int) -> Peaks:
        declared = self.model.domain[self.model.params[j]]
        step = float(declared.step or 1)
        low, high = space.ends_of(j, owner, theta)
        anchor = next((float(end) for end in (declared.low, declared.high) if end.is_number and end.is_finite), 0.0)
        first, last = np.ceil((low - anchor) / step - 1e-9), np.floor((high - anchor) / step + 1e-9)
        reach = np.maximum(_MOST_STEPS, 1000 * np.abs(np.nan_to_num(first, neginf=0)))
        offsets = np.geomspace(np.ones(len(owner)), reach, 64, axis=1).round() + np.arange(64) - 1
        if space.has_low[j]:
            places = np.minimum(first[:, None] + offsets, last[:, None])
        elif space.has_high[j]:
            places = last[:, None] - offsets[:, ::-1]
        else:
            places = np.hstack([-offsets[:, :0:-1], offsets])
        peaks = self._zoom(space, owner, theta, j, lambda at: anchor + step * at, places)
        for column, direction, has_end in ((0, -1, space.has_low[j]), (-1, 1, space.has_high[j])):
            if not has_end:
                far = self._over_values(space, owner, theta, j, anchor + step * places[:, [column]])
                endless = far.value > peaks.value - 1e-8
                peaks.converged &= ~endless
                peaks.heading[endless, j], peaks.error[endless] = (
                    3 * direction * (1 + ~space.limited[j] * reach[endless]),
                    0,
                )
        return peaks

    def _over_knots(self, space: Space, owner: np.ndarray, theta: np.ndarray, j: int) -> Peaks:
        terms = limits(self.model).knots[self.model.params[j]]
        knots = np.sort(np.hstack([self.data.quantiles(term, self.data.width) for term in terms]), axis=1)
        if (knots == knots[0]).all():  # ties would make a level stretch in the list
            knots = np.unique(knots[0]) + np.zeros((len(knots), 1))
        rows = owner[:, None]

        def beside(places: np.ndarray) -> np.ndarray:
            # Just below and just above each knot, since the density may jump there and derivatives may not exist.
            knot = knots[rows, places.astype(int) // 2]
            return knot + np.where(places % 2, 1, -1) * (np.abs(np.spacing(knot)) + TINY)

        count = 2 * knots.shape[1]
        listed = _LISTED if len(owner) < 8 and self.data.width < 5000 else 24
        places = np.tile(np.linspace(0, count - 1, min(count, 2 * listed)).round(), (len(owner), 1))
        peaks = self._zoom(space, owner, theta, j, beside, places)
        # The peak may lie between two knots: beside the best, or anywhere if the parameter's range holds few of them.
        rivals = []
        for side in (-1, 1):
            point = peaks.theta.copy()
            point[:, j] += side * 4 * (np.abs(np.spacing(point[:, j])) + TINY)
            smooth = climb(self.objective, space, owner, space.inside(owner, point), self._free(space, len(owner)))
            rivals.append((np.arange(len(owner)), settle(self.objective, space, smooth)))
        lost = np.flatnonzero(~np.isfinite(peaks.value) | (len(owner) == 1))
        if len(lost):
            rivals.append((lost, self._scattered(space, owner[lost], theta[lost], theta.shape[1] - len(space.held))))
        for among, rival in rivals:
            higher = rival.value - 1e-11 * (1 + np.abs(rival.value)) > peaks.value[among]
            peaks[among[higher]] = rival[higher]
        nearest = knots[owner, np.abs(knots[owner] - peaks.theta[:, [j]]).argmin(axis=1)]
        on_knot = np.abs(nearest - peaks.theta[:, j]) <= 2 * (np.abs(np.spacing(nearest)) + TINY)
        peaks.theta[on_knot, j] = nearest[on_knot]
        return peaks


def _redundant(peaks: Peaks, width: int) -> np.ndarray:
    """Climbs that reached the same peak as another, or that are lower by more than thinning the data can explain."""
    merit, se = peaks.merit, np.linalg.norm(peaks.root, axis=2) / np.sqrt(width)
    near = (np.abs(peaks.theta[:, None] - peaks.theta) <= se / 2).all(axis=2) & peaks.converged
    alike = near | ((np.abs(peaks.value[:, None] - peaks.value) < 1e-9) & ~peaks.converged[:, None])
    rank = np.argsort(np.argsort(-merit))
    return (alike & (rank < rank[:, None])).any(axis=1) | (merit < merit.max(initial=-np.inf) - 8 / np.sqrt(width))
