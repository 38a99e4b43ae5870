"""Moment equations solved numerically, for many samples at once and with no starting values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import assuming
from symstat.core.declaration import Declaration
from symstat.core.domain import Range
from symstat.core.errors import DataError
from symstat.core.statistics import statistics_in
from symstat.likelihood.trials import Values, inside, spread
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

Residuals = Callable[[np.ndarray], np.ndarray]
_STARTS = 4
_ITERATIONS = 80
_GRACE = 6  # further iterations after a root is found, in which other starts may reach another
_DISTINCT = 1e-3


@dataclass(frozen=True)
class MomentSolver:
    """Finds the parameters at which each (population, sample) pair of `equations` agrees.

    A sample with no root, or several, raises a DataError; a replicate gives nan.
    `solved` gives some parameters in terms of the others, and `conditions` say where the moments exist.
    """

    model: Declaration
    equations: Sequence[tuple[sp.Expr, sp.Expr]]
    solved: Mapping[sp.Symbol, sp.Expr]
    conditions: Sequence[sp.Basic]
    vectorised = True

    def __call__(self, values: Mapping[sp.Symbol, Any], sample: Sample) -> np.ndarray:
        params = self.model.params
        with np.errstate(all="ignore"):
            problem = _Problem(self, {s: np.asarray(v, dtype=float) for s, v in values.items()}, sample)
            positions, found = _newton(
                problem.residuals, _starts(problem.residuals, len(problem.unknowns), problem.shape)
            )
            roots = problem.parameters(positions)
        # A root inside the parameter space is preferred to one that an explicit formula carries outside it.
        merit = found * (1 + inside([r for r in self.model.param_ranges if not r.discrete], roots))
        best = merit.argmax(axis=0)[None, ..., None]
        candidates = np.stack([np.where(found, roots[p], np.nan) for p in params], axis=-1)
        estimates = np.take_along_axis(candidates, best, axis=0)[0]
        apart = _size(positions - np.take_along_axis(positions, best, axis=0)) > _DISTINCT
        rivals = found & apart & (merit == merit.max(axis=0))
        if not problem.shape and rivals.any():
            both = (_listed(params, root) for root in sorted(map(tuple, (estimates, candidates[rivals][0]))))
            raise DataError(f"both {' and '.join(both)} have this sample's moments, so there is no single estimate")
        estimates = np.where(rivals.any(axis=0)[..., None], np.nan, estimates)
        if not problem.shape and np.isnan(estimates).any():
            raise DataError("no parameter value was found that has this sample's moments, so there is no estimate")
        return estimates if len(params) > 1 else estimates[..., 0]


def _listed(params: Sequence[sp.Symbol], root: Sequence[float]) -> str:
    return ", ".join(f"{p.name} = {value:.6g}" for p, value in zip(params, root, strict=True))


class _Problem:
    """The equations for given data. Each unknown is sought on the real line, which `spread` maps into its range."""

    def __init__(self, solver: MomentSolver, known: Values, sample: Sample) -> None:
        model, self.sample, self.conditions = solver.model, sample, solver.conditions
        populations, observed = zip(*solver.equations, strict=True)
        statistics = statistics_in(sp.Tuple(*populations, *solver.solved.values()))
        names = {s: sp.Dummy() for s in statistics if not s.free_symbols & set(model.params)}
        self.known = known | {name: evaluate(s, known, sample) for s, name in names.items()}
        self.populations = [e.xreplace(names) for e in populations]
        self.formulas = {p: e.xreplace(names) for p, e in solver.solved.items()}
        self.scales = evaluate([mean.func(abs(mean.term)) for mean in observed], known, sample) + 1e-300
        self.targets = np.arcsinh(evaluate(observed, known, sample) / self.scales)
        self.shape = np.broadcast_shapes(self.targets.shape[:-1], *(v.shape for v in known.values()))
        self.unknowns = [
            replace(Range.assumed(r.symbol) if r.depends_on & self.formulas.keys() else r, step=None)
            for r in assuming(model.domain, *solver.conditions)
            if r.symbol in model.params and r.symbol not in self.formulas
        ]

    def parameters(self, positions: np.ndarray) -> Values:
        values = dict(self.known)
        for i, r in enumerate(self.unknowns):
            values[r.symbol] = spread(r, values, positions[..., i])
        return values | {p: evaluate(e, values, self.sample) for p, e in self.formulas.items()}

    def residuals(self, positions: np.ndarray) -> np.ndarray:
        values = self.parameters(positions)
        gaps = np.arcsinh(evaluate(self.populations, values, self.sample) / self.scales) - self.targets
        for condition in self.conditions:
            gaps = np.where(evaluate(condition, values, self.sample)[..., None], gaps, np.nan)
        return gaps


def _starts(residuals: Residuals, count: int, replicates: tuple[int, ...]) -> np.ndarray:
    """The best few points of a scan that reaches from 1e-12 to 1e12."""
    if count == 1:
        scan = np.sinh(np.linspace(-4, 4, 41))[:, None]
    else:
        rng = np.random.default_rng(0)
        scan = rng.standard_normal((60 * count, count)) * rng.choice([0.7, 2.0, 7.0], (60 * count, count))
    scan = np.broadcast_to(scan.reshape(len(scan), *[1] * len(replicates), count), (len(scan), *replicates, count))
    gaps = residuals(scan)
    sizes = _size(gaps)
    if count == 1:
        # Each change of sign brackets a root of its own, and so comes first.
        sizes[1:] = np.where(gaps[1:, ..., 0] * gaps[:-1, ..., 0] < 0, -1, sizes[1:])
    order = np.argsort(sizes, axis=0)[: _STARTS * count]
    return np.take_along_axis(scan, order[..., None], axis=0)


def _size(gaps: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.sqrt((gaps**2).sum(axis=-1)), nan=np.inf)


def _newton(residuals: Residuals, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method in a trust region, from every start together. Also says which starts reached a root."""
    gaps, radius = residuals(positions), np.ones(positions.shape[:-1])
    found, grace = np.zeros(radius.shape, dtype=bool), _GRACE
    for _ in range(_ITERATIONS):
        shifts = 1e-5 * np.eye(positions.shape[-1])
        jacobian = np.stack([(residuals(positions + h) - residuals(positions - h)) / 2e-5 for h in shifts], axis=-1)
        usable = np.isfinite(jacobian).all(axis=(-1, -2)) & (np.linalg.det(np.nan_to_num(jacobian)) != 0)
        jacobian = np.where(usable[..., None, None], jacobian, np.eye(len(shifts)))
        step = -np.linalg.solve(jacobian, np.nan_to_num(gaps)[..., None])[..., 0]
        length = _size(step)
        # A small residual alone may be an asymptote.
        found = usable & (_size(gaps) < 1e-9) & (length < 1e-5)
        trial = positions + step * np.minimum(1, radius / (length + 1e-300))[..., None]
        trial_gaps = residuals(trial)
        better = usable & (_size(trial_gaps) < _size(gaps))
        positions, gaps = np.where(better[..., None], trial, positions), np.where(better[..., None], trial_gaps, gaps)
        radius = np.where(better, np.minimum(2 * radius, 8), np.minimum(radius, length) / 4)
        stopped = (found | ~usable | (radius < 1e-10)).all(axis=0)
        grace -= bool(np.all(stopped | found.any(axis=0)))
        if stopped.all() or grace < 0:
            break
    return positions, found
