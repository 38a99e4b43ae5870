"""The covariance of estimates, as a square root: a row of nan is a parameter that has no standard error."""

from collections.abc import Mapping
from functools import reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.errors import SymstatError
from symstat.core.statistics import SampleMean, observed_in
from symstat.likelihood.maximize import Maximum
from symstat.likelihood.maximum.limits import limits
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.results.numeric import Numeric
from symstat.theory.expectation import expectation
from symstat.theory.information import information
from symstat.theory.mom import equated

Point = Mapping[sp.Symbol, Any]
_STEP = 1e-5  # of a standard error


def of_maximum(model: Declaration, maximum: Maximum, point: Point, sample: Sample, expected: bool) -> np.ndarray:
    irregular = irregular_parameters(model, maximum, point)
    if expected:
        root = from_expected(model, point, sample)
        missing = irregular.any(axis=-1, keepdims=True)
    else:
        root, missing = maximum.root, irregular | ~maximum.smooth
    # An end of the support is found so fast that the other estimates behave as if it were known. Not so a boundary.
    missing = missing | (maximum.boundary & ~irregular).any(axis=-1, keepdims=True)
    return np.where(missing[..., None], np.nan, root)


def irregular_parameters(model: Declaration, maximum: Maximum, point: Point) -> np.ndarray:
    """Those that move an end of the support, unless the density vanishes there fast enough for the usual theory."""
    moving = np.array([p in limits(model).moving for p in model.params])
    at_end = (maximum.boundary & moving).any(axis=-1, keepdims=True)
    if not moving.any() or at_end.all():
        return moving & at_end
    found = information(model)
    regular = hold(found.conditions, point) if found.regular else np.array(False)
    return moving & (at_end | ~regular[..., None])


def hold(conditions: tuple[sp.Basic, ...], point: Point, sample: Sample | None = None) -> np.ndarray:
    """Where all the conditions hold, but those on a single observation."""
    truths = (evaluate(c, point, sample) for c in conditions if not observed_in(c))
    return reduce(np.logical_and, truths, np.array(True))


def from_expected(model: Declaration, point: Point, sample: Sample) -> np.ndarray:
    lower = _at(*_information_root(model), point, sample)
    usable = np.isfinite(lower).all(axis=(-2, -1)) & (lower.diagonal(axis1=-2, axis2=-1) > 0).all(axis=-1)
    root = np.linalg.inv(np.where(usable[..., None, None], lower, np.eye(len(model.params)))).swapaxes(-1, -2)
    return np.where(usable[..., None, None], root, np.nan) / np.sqrt(sample.size)[..., None, None]


@remembered
def _information_root(model: Declaration) -> tuple[sp.Matrix, tuple[sp.Basic, ...]]:
    found = information(model)
    return (
        (_unknown(model), ())
        if found.matrix is None
        else (_cholesky(found.matrix.applyfunc(_averaged)), found.conditions)
    )


def _unknown(model: Declaration) -> sp.Matrix:
    return sp.Matrix(len(model.params), len(model.params), lambda *_: sp.nan)


def _averaged(e: sp.Expr) -> sp.Expr:
    """Over the covariates, where it holds any."""
    return SampleMean(e) if observed_in(e) else e


def _cholesky(matrix: sp.MatrixBase) -> sp.Matrix:
    """As formulas, so that `accurate` can repair the pivots of a matrix that is all but singular."""
    lower = sp.zeros(*matrix.shape)
    for j, i in combinations_with_replacement(range(matrix.rows), 2):
        rest = matrix[i, j] - sp.Add(*(lower[i, k] * lower[j, k] for k in range(j)))
        lower[i, j] = sp.sqrt(rest, evaluate=False) if i == j else rest / lower[j, j]
    return lower


def _at(matrix: sp.Matrix, conditions: tuple[sp.Basic, ...], point: Point, sample: Sample) -> np.ndarray:
    holds = np.broadcast_to(hold(conditions, point, sample), sample.shape[:-1])
    return np.where(holds[..., None, None], accurate(matrix, point, sample, wanted=holds), np.nan)


def of_moments(model: Declaration, point: Point, sample: Sample) -> np.ndarray:
    """By the delta method, from the covariance that the fitted law gives the sample moments."""
    root, conditions = _delta_method(model)
    inside = tuple(c for r in model.param_ranges for c in r.inequalities)
    return _at(root, (*conditions, *inside), point, sample) / np.sqrt(sample.size)[..., None, None]


@remembered
def _delta_method(model: Declaration) -> tuple[sp.Matrix, tuple[sp.Basic, ...]]:
    """D⁻¹ L, where D is the slope of the equated moments in the parameters and L Lᵀ is their covariance."""
    functions, count = equated(model), len(model.params)
    totals = {g: expectation(model, g) for g in (*functions, *(g * h for g in functions for h in functions))}
    if any(total.status not in ("closed", "implicit") for total in totals.values()):
        return _unknown(model), ()
    mean = {g: total.value for g, total in totals.items()}
    slopes = sp.Matrix([[_averaged(mean[g].diff(p)) for p in model.params] for g in functions])
    spread = sp.Matrix([[_averaged(mean[g * h] - mean[g] * mean[h]) for h in functions] for g in functions])
    letters = sp.Matrix(count, count, lambda *_: sp.Dummy("slope"))
    inverse = (letters.adjugate() / letters.det(method="laplace")).xreplace(dict(zip(letters, slopes, strict=True)))
    return inverse * _cholesky(spread), tuple(dict.fromkeys(c for t in totals.values() for c in t.conditions))


def of_function(model: Declaration, function: sp.Expr, point: Point, root: np.ndarray) -> np.ndarray:
    """The delta method's standard error."""
    used = [j for j, p in enumerate(model.params) if p in function.free_symbols]
    gradient = evaluate([function.diff(model.params[j]) for j in used], point)
    return np.linalg.norm((gradient[..., None] * root[..., used, :]).sum(axis=-2), axis=-1)


def by_differences(model: Declaration, solve: Numeric, point: Point, root: np.ndarray) -> tuple[float, float]:
    """The value and the delta method's standard error, for a result that has no formula, such as most quantiles."""
    steps = _STEP * np.hstack([np.zeros((len(root), 1)), root, -root])
    moved = {**point, **{p: point[p] + np.nan_to_num(step) for p, step in zip(model.params, steps, strict=True)}}
    values = solve(**{s.name: moved[s] for s in solve.needed if s in moved})
    if np.shape(values) != steps.shape[1:]:
        raise SymstatError(f"{solve.title} must be one function of the parameters")
    above, below = values[1:].reshape(2, -1)
    return float(values[0]), float(np.linalg.norm(above - below) / (2 * _STEP) if np.isfinite(root).all() else np.nan)


def value_of(function: sp.Expr, conditions: tuple[sp.Basic, ...], point: Point) -> np.ndarray:
    """A function of the parameters, which is nan outside the conditions under which it was derived."""
    return np.where(hold(conditions, point), accurate(function, point), np.nan)
