"""Two samples that a statistic cannot tell apart, although the likelihood can."""

from itertools import islice, product

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.statistics import Observation
from symstat.likelihood.decomposition import decompose
from symstat.likelihood.direct import direct_log_likelihood
from symstat.likelihood.trials import Values, draw_observations, draw_parameters, grid, width_of
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

_LONGEST_LIST = 8000


class Twins:
    """Samples are arrays of (variable, ..., observation). Covariates are the same in both of a pair."""

    def __init__(self, model: Declaration, statistics: tuple[sp.Expr, ...]) -> None:
        self.model, self.statistics = model, list(statistics)
        self.rng = np.random.default_rng(6)
        params = grid(model)[0]
        self.known = {s: params[s] if model.domain[s].discrete else np.round(params[s], 2) for s in model.known}
        self.params = draw_parameters(model, self.known, (400,), self.rng, width=1.3)
        self.covariates: Values = {}

    def find(self) -> tuple[Sample, Sample] | None:
        used = [int(o.index) for s in self.statistics for o in s.atoms(Observation) if o.index.is_Integer]
        least = max([2, *used])
        sizes = [least, least + 1, least + 2, least + 5] if self.model.size.is_Symbol else [int(self.model.size)]
        searches = [self._among_round_values] if self.model.discrete else [self._among_round_values, self._by_newton]
        with np.errstate(all="ignore"):
            for search, size in product(searches, (size for size in sizes if size <= 200)):
                self.covariates = {z: np.round(v, 2) for z, v in self._draw(size).items() if z in self.model.covariates}
                if pair := search(size):
                    return self._sample(pair[0]), self._sample(pair[1])
        return None

    def _draw(self, count: int, width: float = 0.8) -> Values:
        positions = width * self.rng.standard_normal((width_of(self.model), count))
        reference = {s: np.median(v) if s in self.known else v[0] for s, v in self.params.items()}
        return draw_observations(
            self.model, reference, positions, self.rng.integers(len(self.model.pieces), size=count)
        )

    def _sample(self, data: np.ndarray) -> Sample:
        return Sample(dict(zip(self.model.variables, data, strict=True)) | self.covariates)

    def _statistic(self, data: np.ndarray) -> np.ndarray:
        values = evaluate(self.statistics, self.known | {self.model.size: data.shape[-1]}, self._sample(data))
        return np.broadcast_to(values, (*data.shape[1:-1], values.shape[-1]))

    def _differ(self, first: np.ndarray, second: np.ndarray) -> bool:
        """Whether both samples are possible, and their likelihood ratio depends on the parameters."""
        a, b = (direct_log_likelihood(self.model, self.params, self._sample(data)) for data in (first, second))
        if not (np.isfinite(a).any() and np.isfinite(b).any()):
            return False
        both = np.isfinite(a) & np.isfinite(b) & (abs(a) < 1e4)
        one_sided = np.any(np.isfinite(a) & np.isneginf(b)) or np.any(np.isfinite(b) & np.isneginf(a))
        return bool((one_sided and decompose(self.model).ends) or (both.any() and np.ptp((a - b)[both]) > 1e-4))

    def _among_round_values(self, size: int) -> tuple[np.ndarray, np.ndarray] | None:
        drawn = self._draw(300, width=1.2)
        points = np.array([drawn[v] for v in self.model.variables])
        if not self.model.discrete:
            unit = 10.0 ** np.floor(np.log10(np.ptp(points, axis=1, keepdims=True) / 4))
            points = np.round(np.round(points / unit) * unit, 12) + 0.0
        points = np.unique(points, axis=1)
        points = points[:, np.argsort(abs(points).sum(axis=0), kind="stable")]
        count = min(points.shape[1], int(_LONGEST_LIST ** (1 / size)), 12)
        if count < 2:
            return None
        samples = points[:, np.array(list(product(range(count), repeat=size)))]
        values = self._statistic(samples)
        usable = np.flatnonzero(np.isfinite(values).all(axis=1))
        groups: dict[tuple, list[int]] = {}
        for index, key in zip(usable.tolist(), _significant(values[usable]).tolist(), strict=True):
            groups.setdefault(tuple(key), []).append(index)
        signatures = direct_log_likelihood(
            self.model, {s: v[:12, None] if v.ndim else v for s, v in self.params.items()}, self._sample(samples)
        )
        contrasts = np.round(np.nan_to_num(signatures - signatures.max(axis=0), neginf=-1e9), 5)
        pairs = (
            (group[0], j)
            for group in groups.values()
            for j in group[1:]
            if np.any(contrasts[:, j] != contrasts[:, group[0]])
        )
        for i, j in islice(pairs, 30):
            if self._differ(samples[:, i], samples[:, j]):
                return samples[:, i], samples[:, j]
        return None

    def _by_newton(self, size: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Move a sample, and then pull it back to the statistic's old value by another way."""
        for move in (0.3, 0.3, 0.1, 0.1, 0.02):
            drawn = self._draw(size)
            first = np.array([drawn[v] for v in self.model.variables])
            target = self._statistic(first)
            second = first * (1 + move * self.rng.standard_normal(first.shape))
            for _ in range(25):
                gap = self._statistic(second) - target
                if np.all(abs(gap) <= 1e-13 * (1 + abs(target))):
                    if self._differ(first, second):
                        return first, second
                    break
                shifts = 1e-7 * np.eye(first.size).reshape(first.size, *first.shape).transpose(1, 0, 2)
                jacobian = (self._statistic(second[:, None] + shifts) - target - gap).T / 1e-7
                if not np.isfinite(jacobian).all():
                    break
                second = second - np.linalg.lstsq(jacobian, gap, rcond=1e-6)[0].reshape(first.shape)
        return None


def _significant(values: np.ndarray) -> np.ndarray:
    """The values to twelve significant digits."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa, 12), exponent)
