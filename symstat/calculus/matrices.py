"""Determinants and inverses of small symbolic matrices, by cofactors, so that nothing is divided by a hidden zero."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from symstat.calculus.tidy import shortened
from symstat.core.domain import Domain


def _minors(matrix: sp.MatrixBase, domain: Domain) -> Callable[[tuple[int, ...], tuple[int, ...]], sp.Expr]:
    entries = matrix.tolist()

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> sp.Expr:
        if len(rows) < 2:
            return entries[rows[0]][columns[0]] if rows else sp.S.One
        top = [(i, entries[rows[0]][column]) for i, column in enumerate(columns)]
        terms = ((-1) ** i * entry * minor(rows[1:], columns[:i] + columns[i + 1 :]) for i, entry in top if entry != 0)
        return shortened(sp.Add(*terms), domain)

    return minor


def determinant(matrix: sp.MatrixBase, domain: Domain) -> sp.Expr:
    every = tuple(range(matrix.rows))
    return _minors(matrix, domain)(every, every)


def inverse(matrix: sp.MatrixBase, domain: Domain, factor: sp.Expr = sp.S.One) -> sp.ImmutableMatrix | None:
    """`factor` times the inverse, or None if the determinant is proved to vanish."""
    minor, every = _minors(matrix, domain), tuple(range(matrix.rows))
    whole = minor(every, every)
    if whole == 0:
        return None

    def entry(i: int, j: int) -> sp.Expr:
        cofactor = (-1) ** (i + j) * minor(every[:j] + every[j + 1 :], every[:i] + every[i + 1 :])
        return shortened(factor * cofactor / whole, domain)

    return sp.ImmutableMatrix([[entry(i, j) for j in every] for i in every])
