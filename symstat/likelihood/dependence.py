"""Linear relations between functions, found from their values at many points."""

from fractions import Fraction

import numpy as np
import sympy as sp

from symstat.likelihood.trials import Values
from symstat.numerics.evaluate import evaluate

_TOLERANCE = 1e-10
_LARGEST_DENOMINATOR = 720


def columns_of(functions: list[sp.Expr], points: Values) -> np.ndarray:
    """A column of values for each function, at the points where all are finite. Rows have comparable sizes."""
    shape = np.broadcast_shapes(*(np.shape(v) for v in points.values()))
    table = np.column_stack([np.broadcast_to(evaluate(f, points), shape).ravel() for f in functions])
    table = table[np.isfinite(table).all(axis=1)]
    return table / np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-300)


def combination(basis: np.ndarray, column: np.ndarray) -> np.ndarray | None:
    """The coefficients that give the column from those of the basis, or None if it is independent of them."""
    scales = np.maximum(np.linalg.norm(basis, axis=0), 1e-300)
    coefficients = np.linalg.lstsq(basis / scales, column, rcond=None)[0] / scales
    residual = np.linalg.norm(basis @ coefficients - column)
    return coefficients if residual <= _TOLERANCE * np.linalg.norm(column) else None


def are_independent(functions: list[sp.Expr], points: Values) -> bool:
    """Whether no combination of the functions is constant."""
    table = columns_of([sp.S.One, *functions], points)
    return all(combination(table[:, :j], table[:, j]) is None for j in range(1, table.shape[1]))


def relations(functions: list[sp.Expr], points: Values) -> dict[sp.Expr, dict[sp.Expr, sp.Rational]]:
    """Each function that is a rational combination of 1 and earlier ones, with that combination."""
    functions = [sp.S.One, *functions]
    table = columns_of(functions, points)
    basis, found = [0], {}
    for j in range(1, len(functions)):
        coefficients = combination(table[:, basis], table[:, j]) if len(table) > 2 * len(functions) else None
        rough = np.zeros(0) if coefficients is None else coefficients
        fractions = [Fraction(c).limit_denominator(_LARGEST_DENOMINATOR) for c in rough]
        if fractions and np.allclose(np.array(fractions, dtype=float), rough, rtol=1e-9, atol=1e-9):
            found[functions[j]] = {functions[i]: sp.Rational(c) for i, c in zip(basis, fractions, strict=True) if c}
        else:
            basis.append(j)
    return found
