"""The covariance of estimates, as a square root: a row of nan is a parameter that has no standard error."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration, remembered
from symstat.core.statistics import SampleMean, observed_in
from symstat.likelihood.maximize import Maximum
from symstat.likelihood.maximum.limits import limits
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.theory.expectation import expectation

Point = Mapping[sp.Symbol, Any]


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
    found = _information(model)
    regular = _hold(found.conditions, point) if found.regular else np.False_
    return moving & (at_end | ~regular[..., None])


def _information(model: Declaration) -> Any:
    from symstat.theory.information import information

    return information(model)


def _hold(conditions: tuple[sp.Basic, ...], point: Point) -> np.ndarray:
    return reduce(np.logical_and, (evaluate(c, point) for c in conditions if not observed_in(c)), np.True_)


def from_expected(model: Declaration, point: Point, sample: Sample) -> np.ndarray:
    found, count = _information(model), len(model.params)
    if found.matrix is None:
        return np.full((*sample.shape[:-1], count, count), np.nan)
    matrix = found.matrix.applyfunc(lambda e: SampleMean(e) if observed_in(e) else e)
    per_observation = np.where(_hold(found.conditions, point)[..., None, None], accurate(matrix, point, sample), np.nan)
    lower = _cholesky(np.broadcast_to(per_observation, (*sample.shape[:-1], count, count)))
    usable = np.isfinite(lower).all(axis=(-2, -1), keepdims=True)
    root = np.linalg.inv(np.where(usable, lower, np.eye(count))).swapaxes(-1, -2)
    return np.where(usable, root, np.nan) / np.sqrt(sample.size)[..., None, None]


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """As NumPy's, but a matrix that is singular to within rounding gives nan, and does not stop the others."""
    lower = np.zeros(matrix.shape)
    for j in range(matrix.shape[-1]):
        column = matrix[..., j:, j] - (lower[..., j:, :] * lower[..., j, None, :]).sum(axis=-1)
        pivot = np.where(column[..., 0] > 1e-12 * matrix[..., j, j], column[..., 0], np.nan)
        lower[..., j:, j] = column / np.sqrt(pivot)[..., None]
    return lower


def of_moments(model: Declaration, point: Point, sample: Sample) -> np.ndarray:
    """By the delta method, from the covariance that the fitted law gives the sample moments."""
    count = len(model.params)
    matrix, conditions = _delta_method(model)
    inside = reduce(np.logical_and, (evaluate(c, point) for r in model.param_ranges for c in r.inequalities), np.True_)
    holds = np.broadcast_to(inside & _hold(conditions, point), sample.shape[:-1])
    covariance = np.broadcast_to(accurate(matrix, point, sample, wanted=holds), (*holds.shape, count, count))
    return np.where(holds[..., None, None], _cholesky(covariance), np.nan) / np.sqrt(sample.size)[..., None, None]


@remembered
def _delta_method(model: Declaration) -> tuple[sp.Matrix, tuple[sp.Basic, ...]]:
    """D⁻¹ Σ D⁻ᵀ, where D is the slope of the equated moments in the parameters and Σ is their covariance."""
    from symstat.theory.mom import equated

    functions, count = equated(model), len(model.params)
    totals = {g: expectation(model, g) for g in (*functions, *(g * h for g in functions for h in functions))}
    if any(total.status not in ("closed", "implicit") for total in totals.values()):
        return sp.Matrix(count, count, lambda *_: sp.nan), ()

    def averaged(e: sp.Expr) -> sp.Expr:
        return SampleMean(e) if observed_in(e) else e

    mean = {g: total.value for g, total in totals.items()}
    slopes = sp.Matrix([[averaged(mean[g].diff(p)) for p in model.params] for g in functions])
    spread = sp.Matrix([[averaged(mean[g * h] - mean[g] * mean[h]) for h in functions] for g in functions])
    letters = sp.Matrix(count, count, lambda *_: sp.Dummy("slope"))
    inverse = (letters.adjugate() / letters.det(method="laplace")).xreplace(dict(zip(letters, slopes, strict=True)))
    return inverse * spread * inverse.T, tuple(dict.fromkeys(c for t in totals.values() for c in t.conditions))


def of_function(model: Declaration, function: sp.Expr, point: Point, root: np.ndarray) -> np.ndarray:
    """The delta method's standard error."""
    used = [j for j, p in enumerate(model.params) if p in function.free_symbols]
    gradient = evaluate([function.diff(model.params[j]) for j in used], point)
    return np.linalg.norm((gradient[..., None] * root[..., used, :]).sum(axis=-2), axis=-1)


def value_of(function: sp.Expr, conditions: tuple[sp.Basic, ...], point: Point) -> np.ndarray:
    """A function of the parameters, which is nan outside the conditions under which it was derived."""
    return np.where(_hold(conditions, point), accurate(function, point), np.nan)
