"""Rank and null space of a matrix of numbers or symbols, with the conditions under which they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from sympy.polys.matrices import DomainMatrix

from symstat.calculus.checking import points_where
from symstat.calculus.signs import sign
from symstat.core.domain import Domain, Point
from symstat.core.errors import SymstatError
from symstat.numerics.evaluate import evaluate

_ANYWHERE = Domain()


class Unsettled(Exception):
    """The algebra and the numbers disagree, as they do when the entries hide an identity."""


@dataclass(frozen=True)
class Reduced:
    """The reduced row echelon form, for all but special values of the symbols. `null` has a column for each vector."""

    echelon: sp.Matrix
    pivots: tuple[int, ...]
    null: sp.Matrix

    @property
    def rank(self) -> int:
        return len(self.pivots)


def _in_field(matrix: sp.Matrix) -> DomainMatrix:
    return DomainMatrix.from_Matrix(sp.Matrix(matrix)).to_field()


def factored(matrix: sp.Matrix) -> sp.Matrix:
    return sp.ImmutableMatrix(matrix).applyfunc(neat)


def neat(entry: sp.Expr) -> sp.Expr:
    if entry.is_Rational:
        return entry
    return sp.factor(entry) if entry.free_symbols else sp.radsimp(sp.together(entry)).expand()


def reduce_rows(matrix: sp.Matrix, domain: Domain = _ANYWHERE) -> Reduced:
    echelon, pivots = _in_field(matrix.applyfunc(sp.expand_log)).rref()
    echelon = factored(echelon.to_Matrix())
    free = [j for j in range(matrix.cols) if j not in pivots]
    null = sp.zeros(matrix.cols, len(free))
    for k, j in enumerate(free):
        null[j, k] = 1
        for row, pivot in enumerate(pivots):
            null[pivot, k] = -echelon[row, j]
    if not all(entry.is_Rational for entry in matrix):
        _confirm_independent(matrix[:, list(pivots)], domain)
    return Reduced(echelon, tuple(pivots), sp.ImmutableMatrix(null))


def point_where(conditions: Sequence[sp.Basic], domain: Domain, *defined: Any) -> Point:
    """A seeded point, not of round numbers, at which the conditions hold, and the matrices are real."""
    for point in points_where(conditions, domain, *defined):
        ordinary = not any(symbol.is_integer is None and round(value, 3) == value for symbol, value in point.items())
        if ordinary and all(np.isfinite(evaluate(matrix, point)).all() for matrix in defined):
            return point
    raise Unsettled


def rational_point(domain: Domain, matrix: sp.Matrix) -> dict[sp.Symbol, sp.Expr]:
    return {symbol: sp.Rational(repr(value)) for symbol, value in point_where((), domain, matrix).items()}


def _confirm_independent(columns: sp.Matrix, domain: Domain) -> None:
    """Elimination takes sin t and cos t for unrelated symbols, so it can find a pivot that is really zero."""
    at_point = columns.xreplace(rational_point(domain, columns))
    coarse, fine = (abs((m.H * m).det(method="berkowitz").expand()) for m in (at_point.evalf(40), at_point.evalf(80)))
    if columns.cols and not abs(coarse - fine) < fine / 1000:
        raise Unsettled


def inverse(matrix: sp.Matrix) -> sp.Matrix:
    return factored(_in_field(matrix).inv().to_Matrix()) if matrix.rows else matrix


def solved(matrix: sp.Matrix, right: sp.Matrix) -> sp.Matrix:
    """The inverse times `right`, over one denominator. Nothing is cancelled or factored, which is what takes long."""
    _, both = _in_field(matrix.row_join(right)).clear_denoms_rowwise(convert=True)
    numerators, denominator = both[:, : matrix.cols].solve_den(both[:, matrix.cols :])
    return sp.ImmutableMatrix(numerators.to_Matrix() / both.domain.to_sympy(denominator))


def determinant(matrix: sp.Matrix) -> sp.Expr:
    field = _in_field(matrix)
    return neat(field.domain.to_sympy(field.det()))


def nonzero(expressions: Iterable[sp.Expr], domain: Domain) -> tuple[sp.Basic, ...]:
    """The conditions under which none of the expressions vanishes: one for each factor that might."""
    conditions = []
    for expression in expressions:
        for factor in sp.Mul.make_args(sp.factor(sp.together(expression).as_numer_denom()[0])):
            base = factor.base if factor.is_Pow and factor.exp.is_positive else factor
            if base.free_symbols and sign(base, domain.covering(base)) not in (1, -1):
                conditions.append(_unequal(base))
    return tuple(dict.fromkeys(conditions))


def _unequal(expression: sp.Expr) -> sp.Basic:
    """a ≠ b for a − b, and a ≠ −1 for a + 1."""
    terms = expression.as_ordered_terms()
    if len(terms) == 2:
        side = -1 if terms[0].could_extract_minus_sign() else 1
        return sp.Ne(side * terms[0], -side * terms[1], evaluate=False)
    return sp.Ne(expression, 0, evaluate=False)


def independent_rows(weights: sp.Matrix, constants: sp.Matrix) -> list[int]:
    """The equations of Cβ = d that do not follow from earlier ones."""
    rows = reduce_rows(weights.T).pivots
    if len(rows) < weights.rows and reduce_rows(weights.row_join(constants).T).rank > len(rows):
        raise SymstatError("the equations of the hypothesis contradict one another")
    return list(rows)
