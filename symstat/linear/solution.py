"""The solved normal equations. The same algebra serves doubles, long decimals and fractions."""

import decimal
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from symstat.linear.design import Block, Design
from symstat.linear.exact import ExactColumns

_CONVERSIONS = {number: np.frompyfunc(number, 1, 1) for number in (decimal.Decimal, Fraction)}


@dataclass(frozen=True)
class Arithmetic:
    """`number` is float, Decimal or Fraction. Decimals have this many `digits`."""

    number: Any = float
    digits: int = 28

    @property
    def exact(self) -> bool:
        return self.number is Fraction

    def context(self) -> AbstractContextManager[Any]:
        return decimal.localcontext(decimal.Context(self.digits, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN))

    def array(self, integers: Any) -> np.ndarray:
        if self.number is float:
            return np.asarray(integers, dtype=float)
        return _CONVERSIONS[self.number](np.asarray(integers, dtype=object))

    def of_fractions(self, fractions: Sequence[Fraction]) -> np.ndarray:
        return np.array([self.number(fraction.numerator) / fraction.denominator for fraction in fractions])

    def root(self, squares: np.ndarray) -> np.ndarray:
        with self.context():
            return np.sqrt(squares if self.number is decimal.Decimal else squares.astype(float)).astype(float)

    def column(self, value: Any, columns: ExactColumns) -> np.ndarray:
        if self.number is float:
            return columns.rows.floats(value)
        return self.array(columns[value].numerators) / columns[value].denominator


@dataclass(frozen=True)
class Orthogonal:
    """Gram–Schmidt, in order. Row j of `rows` is column j less its fit on the `kept` ones before it."""

    rows: np.ndarray
    squares: np.ndarray
    kept: list[int]

    def inverse_diagonal(self) -> np.ndarray:
        return (self.rows[self.kept] ** 2 / self.squares[self.kept, None]).sum(axis=0)


def orthogonalise(gram: np.ndarray, keeps: Callable[[int, Any, np.ndarray], bool]) -> Orthogonal:
    """`keeps(j, square, combination)` says whether what is left of column j is more than nothing."""
    size = len(gram)
    rows, squares = gram * 0, gram.diagonal().copy()
    kept: list[int] = []
    basis = rows.copy()
    for j in range(size):
        rows[j, j] += 1
        if kept:
            earlier = basis[: len(kept), :j]
            products = earlier @ gram[j, :j]
            weights = products / squares[kept]
            rows[j, :j] = -(weights @ earlier)
            squares[j] -= weights @ products
        if keeps(j, squares[j], rows[j]):
            basis[len(kept)] = rows[j]
            kept.append(j)
    return Orthogonal(rows, squares, kept)


@dataclass(frozen=True)
class Functions:
    """Linear functions of the fit: each is `base + loadings · slopes`, and `base` has the variance `spread` σ²."""

    base: np.ndarray
    spread: np.ndarray
    loadings: np.ndarray


@dataclass(frozen=True)
class Solution:
    """Each group's total weight and mean of each column, y last; and the fit of what is left within groups.

    `basis` has the orthogonal combinations of the `kept` columns, and `squares` their squared lengths. Each row of
    `null` is a combination of coefficients that the data cannot see, known to the relative error `slack`.
    """

    design: Design
    arithmetic: Arithmetic
    counts: np.ndarray
    centres: np.ndarray
    basis: np.ndarray
    squares: np.ndarray
    kept: list[int]
    slopes: np.ndarray
    gains: np.ndarray
    rss: Any
    null: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    slack: float = 1e-14
    # An estimate whose square is below this multiple of its variance factor is zero, but for rounding.
    floor: Any = 0

    @property
    def rank(self) -> int:
        return len(self.counts) + len(self.kept)

    def estimate(self, functions: Functions) -> tuple[np.ndarray, np.ndarray]:
        """Each function's value, and its variance over σ²."""
        with self.arithmetic.context():
            values = functions.base + functions.loadings @ self.slopes
            factors = functions.spread + ((functions.loadings @ self.basis.T) ** 2 / self.squares).sum(axis=1)
            return np.where(values**2 < self.floor * factors, values * 0, values), factors

    def coefficients(self) -> Functions:
        design, size = self.design, len(self.slopes)
        with self.arithmetic.context():
            spread = 1 / self.counts
            if design.formula.intercept:
                spread = np.concatenate([spread[:1], spread[1:] + spread[0]])
            nothing, unit = self.arithmetic.array(np.zeros(size, int)), self.arithmetic.array(np.eye(size, dtype=int))
            base = design.coefficients(self.centres[:, -1], nothing)
            return Functions(base, design.in_order(spread, nothing), design.coefficients(-self.centres[:, :-1], unit))

    def combinations(self, weights: Sequence[Sequence[Fraction]]) -> tuple[Functions, np.ndarray]:
        """The functions Cβ, and the matrix of their covariances over σ²."""
        groups = len(self.counts)
        with self.arithmetic.context():
            rows = np.array([self.arithmetic.of_fractions(row) for row in weights])
            on_groups, on_slopes = np.hsplit(rows[:, self.design.split_order], [groups])
            if self.design.formula.intercept:
                on_groups[:, 0] -= on_groups[:, 1:].sum(axis=1)
            loadings = on_slopes - on_groups @ self.centres[:, :-1]
            between, rotated = (on_groups / self.counts) @ on_groups.T, loadings @ self.basis.T
            functions = Functions(on_groups @ self.centres[:, -1], between.diagonal(), loadings)
            return functions, between + (rotated / self.squares) @ rotated.T

    def means_at(self, new: Design) -> tuple[Functions, np.ndarray]:
        """The mean response of new rows, and whether each is estimable."""
        size, columns = len(new.rows), ExactColumns(new.rows, self.arithmetic.exact)
        with self.arithmetic.context():
            base = self.arithmetic.column(new.offset, columns)
            zeros = self.arithmetic.array(np.zeros((size, 1), int))
            parts = [spread_out(block, self.arithmetic.column(block.value, columns)) for block in new.blocks]
            loadings = np.hstack([zeros[:, :0], *parts])
            group = np.zeros(size, int) if new.groups.column is None else new.groups.column
            seen = self._seen(group, loadings.astype(float))
            if not len(self.counts):
                return Functions(base, zeros[:, 0], loadings), seen
            centres = self.centres[group]
            return Functions(base + centres[:, -1], 1 / self.counts[group], loadings - centres[:, :-1]), seen

    def _seen(self, group: np.ndarray, others: np.ndarray) -> np.ndarray:
        if not len(self.null):
            return np.ones(len(group), dtype=bool)
        on_groups, on_slopes = np.hsplit(self.null[:, self.design.split_order], [len(self.counts)])
        total, scale = others @ on_slopes.T, np.abs(others) @ np.abs(on_slopes.T)
        if len(self.counts):
            own = on_groups.T[group]
            shared = np.outer(group > 0, on_groups[:, 0]) * self.design.formula.intercept
            total, scale = total + own + shared, scale + np.abs(own) + np.abs(shared)
        return (np.abs(total) <= self.slack * scale).all(axis=1)

    def is_estimable(self, weights: np.ndarray) -> np.ndarray:
        if not len(self.null):
            return np.ones(len(weights), dtype=bool)
        return (np.abs(weights @ self.null.T) <= self.slack * (np.abs(weights) @ np.abs(self.null.T))).all(axis=1)

    def residuals(self) -> np.ndarray:
        design, arithmetic = self.design, self.arithmetic
        columns = ExactColumns(design.rows, arithmetic.exact)
        with arithmetic.context():
            values = [arithmetic.column(block.value, columns) for block in design.blocks]
            left = arithmetic.column(design.outcome.value, columns) - combine(design.blocks, values, self.slopes)
            if len(self.counts):
                intercepts = self.centres[:, -1] - self.centres[:, :-1] @ self.slopes
                left = left - intercepts[0 if design.groups.column is None else design.groups.column]
            return left if self.rss else np.zeros(len(left))


def combine(blocks: Sequence[Block], values: Sequence[np.ndarray], slopes: np.ndarray) -> Any:
    """The blocks' columns times the slopes."""
    total, start = 0, 0
    for block, value in zip(blocks, values, strict=True):
        own, start = slopes[start : start + block.width], start + block.width
        if own.any():
            total = total + value * (own[0] if block.column is None else np.append(own, own[0] * 0)[block.column])
    return total


def spread_out(block: Block, values: np.ndarray) -> np.ndarray:
    """The block's columns, written out."""
    if block.column is None:
        return values[:, None]
    return np.where(block.column[:, None] == np.arange(block.width), values[:, None], values[:, None] * 0)


def cross_totals(a: Block, b: Block, products: np.ndarray, add_up: Callable[..., np.ndarray]) -> np.ndarray:
    """A'B for two blocks, from the product of their values in each row. `add_up` totals values by cell."""
    # Cell 0 of a factor collects the rows of its reference level, and is thrown away.
    row, column = (1 if block.column is None else block.column + 1 for block in (a, b))
    cell = np.broadcast_to(row * (b.width + 1) + column, products.shape[-1])
    return add_up(cell, products, (a.width + 1) * (b.width + 1)).reshape(a.width + 1, b.width + 1)[1:, 1:]
