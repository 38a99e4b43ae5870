"""Facts about one matrix, each with its working."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.errors import SymstatError
from symstat.core.notation import Notation
from symstat.core.statistics import SampleStatistic
from symstat.core.step import Step, say
from symstat.language.read import read_ranges
from symstat.linear import definite, spectrum
from symstat.linear.arithmetic import read_matrix
from symstat.linear.board import eq, rewritten, shortened, typed, write
from symstat.linear.elimination import determinant, inverse, neat, nonzero, point_where, reduce_rows
from symstat.linear.fact import Fact
from symstat.linear.result import confirm_close, settled
from symstat.numerics.evaluate import evaluate
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs

MOST_ROWS = 30


def _fact(title: str, needs: str = "") -> Callable[[Callable[..., Fact]], Callable[..., Derivation]]:
    def frame(derive: Callable[..., Fact]) -> Callable[..., Derivation]:
        @wraps(derive)
        def run(self: "Matrix") -> Derivation:
            if needs and not self.value.is_square:
                raise SymstatError(f"{title} needs a square matrix, and this is {self.value.rows} × {self.value.cols}")
            if needs == "symmetric" and not self.value.is_symmetric():
                raise SymstatError(f"{title} needs a symmetric matrix")
            return settled(title, lambda: self._checked(title, derive(self)))

        return run

    return frame


class Matrix:
    """Rows of numbers, text or SymPy, or a derivation whose value is a matrix. `params` gives symbols' ranges."""

    def __init__(self, entries: Any, params: str | Sequence[str] = ()) -> None:
        self.conditions: tuple[sp.Basic, ...] = ()
        if isinstance(entries, Derivation):
            if not isinstance(entries.value, sp.MatrixBase) or entries.value.has(SampleStatistic, sp.MatrixSymbol):
                raise SymstatError(f"{entries.title} is not a matrix of numbers and parameters")
            self.value, self.conditions = sp.ImmutableMatrix(entries.value), entries.conditions
            self.inputs = entries.inputs
            self.domain = entries.inputs.domain.covering(self.value)
            return
        ranges = read_ranges(params, {}) if params else ()
        names = {r.symbol.name: r.symbol for r in ranges}
        self.value = read_matrix(entries, names, (MOST_ROWS, MOST_ROWS))
        self.domain = Domain.of(ranges).covering(self.value)
        self.inputs = Inputs(tuple(names.values()), domain=self.domain, names=names)

    def __repr__(self) -> str:
        return f"Matrix({self.value.tolist()})"

    def _checked(self, title: str, fact: Fact) -> Derivation:
        conditions = tuple(dict.fromkeys((*self.conditions, *fact.conditions)))
        if fact.check is not None:
            point = point_where(conditions, self.domain, self.value)
            matrix = evaluate(self.value, point)
            # Exact arithmetic on fractions needs no second opinion from doubles that cannot give one.
            if self.value.free_symbols or not 1e6 < np.linalg.cond(matrix) < np.inf or not fact.delicate:
                confirm_close(*fact.check(matrix, lambda math: evaluate(math, point)), np.abs(matrix).max())
        inputs = self.inputs
        if fact.symbols:
            names = {**inputs.names, **{symbol.name: symbol for symbol in fact.symbols}}
            inputs = replace(inputs, symbols=(*inputs.symbols, *fact.symbols), names=names)

        def argument() -> Iterable[Step]:
            return (rewritten(step, shortened) for step in (say("Let", eq("A", self.value)), *fact.argument()))

        return Derivation(title, fact.status, fact.value, argument, inputs, conditions, solver=fact.solver)

    @_fact("The transpose")
    def transpose(self) -> Fact:
        value = self.value.T
        steps = [say("Write the rows as columns:", eq("A′", value), result=True)]
        if value == self.value:
            steps.append(write("That is $A$ again, so $A$ is symmetric."))
        return Fact(value, lambda: steps, lambda matrix, at: (at(value), matrix.T))

    @_fact("The trace", "square")
    def trace(self) -> Fact:
        value = sp.Add(*self.value.diagonal())
        step = say("Add the entries on the diagonal:", eq("tr(A)", value), result=True)
        return Fact(value, lambda: [step], lambda matrix, at: (at(value), np.trace(matrix)))

    def _expand_determinant(self, value: sp.Expr, result: bool) -> Step:
        matrix = self.value
        if matrix.rows == 2:
            products = typed("#0 · #1 − #2 · #3", *(_factor(matrix[k]) for k in (0, 3, 1, 2)))
            sentence = "The determinant is the product on the diagonal, less the product off it:"
            plain = all(entry.is_Symbol for entry in matrix)
            return say(sentence, eq("det(A)", *[products] * (not plain), value), result=result)
        if matrix.rows == 3:
            parts = (_factor(part) for j in range(3) for part in (matrix[0, j], neat(matrix.minor(0, j))))
            expansion = typed("#0 · #1 − #2 · #3 + #4 · #5", *parts)
            return say("Expand by the minors of the first row:", eq("det(A)", expansion, value), result=result)
        sentence = "Eliminate below the diagonal. Up to the sign of any row exchanges, the pivots' product is"
        return say(sentence, eq("det(A)", value), result=result)

    @_fact("The determinant", "square")
    def determinant(self) -> Fact:
        value = determinant(self.value)

        def check(matrix: np.ndarray, at: Any) -> tuple[Any, Any]:
            bound = np.prod(np.linalg.norm(matrix, axis=0)) or 1
            return (at(value) / bound, 1), (np.linalg.det(matrix) / bound, 1)

        return Fact(value, lambda: [self._expand_determinant(value, True)], check)

    @_fact("The inverse", "square")
    def inverse(self) -> Fact:
        size = self.value.rows
        singular = reduce_rows(self.value, self.domain).rank < size
        divisor = sp.S.Zero if singular else determinant(self.value)
        if singular:
            steps = [self._expand_determinant(divisor, False), write("So $A$ is singular, and has no inverse.")]
            return Fact(None, lambda: steps, lambda m, _: (np.linalg.matrix_rank(m) < size, True), "nonexistent")
        value = inverse(self.value)

        def argument() -> Iterator[Step]:
            yield self._expand_determinant(divisor, False)
            if size not in (2, 3):
                yield write("The row operations that take $A$ to $I$ take $I$ to", eq("A⁻¹", value), result=True)
                return
            how = (
                "Exchange the entries on the diagonal, change the sign of the others, and divide by the determinant:"
                if size == 2
                else "Transpose the matrix of cofactors, and divide by the determinant:"
            )
            scaled = Notation(r"\frac{1}{#0}#1", "#1/(#0)", divisor, self.value.adjugate().applyfunc(neat))
            yield say(how, eq("A⁻¹", scaled, *[value] * (not value.free_symbols)), result=True)

        conditions = nonzero([divisor], self.domain)
        return Fact(value, argument, lambda m, at: (at(value) @ m, np.eye(size)), conditions=conditions, delicate=True)

    @_fact("The rank")
    def rank(self) -> Fact:
        matrix = self.value
        reduced = reduce_rows(matrix, self.domain)
        value = sp.Integer(reduced.rank)
        conditions: tuple[sp.Basic, ...] = ()
        if matrix.free_symbols and value == matrix.rows == matrix.cols:
            conditions = nonzero([determinant(matrix)], self.domain)
        elif matrix.free_symbols and value:
            # The sum of the squares of the minors of that order, by the Cauchy–Binet formula.
            gram = (matrix.T * matrix if matrix.cols < matrix.rows else matrix * matrix.T).expand()
            conditions = nonzero([gram.charpoly(sp.Dummy()).all_coeffs()[value]], self.domain)

        def argument() -> Iterator[Step]:
            yield write("Row operations keep the rank, and take $A$ to", reduced.echelon)
            yield say("The rank is the number of pivots:", eq("rank(A)", value), result=True)
            if conditions:
                yield say(
                    "Some minor of that order must not vanish, which needs {c}. Otherwise the rank is lower.",
                    c=conditions,
                )

        return Fact(
            value, argument, lambda m, _: (reduced.rank, np.linalg.matrix_rank(m)), conditions=conditions, delicate=True
        )

    @_fact("The Cholesky factor", "symmetric")
    def cholesky(self) -> Fact:
        """The lower triangular T with A = TT′."""
        return definite.cholesky(self.value, self.domain)

    @_fact("The quadratic form", "square")
    def quadratic_form(self) -> Fact:
        return definite.quadratic_form(self.value)

    @_fact("Definiteness", "square")
    def definiteness(self) -> Fact:
        """The value is text: positive definite, positive semi-definite, indefinite, and so on."""
        return definite.definiteness(self.value, self.domain)

    @_fact("The eigenvalues", "square")
    def eigenvalues(self) -> Fact:
        return spectrum.eigenvalues(self.value, self.domain)

    @_fact("Orthogonal diagonalisation", "symmetric")
    def diagonalize(self) -> Fact:
        """An orthogonal P and a diagonal D with A = PDP′."""
        return spectrum.diagonalize(self.value, self.domain)

    @_fact("Orthogonality", "square")
    def is_orthogonal(self) -> Fact:
        product = (self.value.T * self.value).applyfunc(sp.simplify)
        value = product == sp.eye(product.rows)
        verdict = "That is $I$, so $A$ is orthogonal." if value else "That is not $I$, so $A$ is not orthogonal."
        steps = [say("The columns have the inner products", eq("A′A", product)), write(verdict)]
        return Fact(value, lambda: steps, lambda matrix, at: (at(product), matrix.T @ matrix))


def _factor(entry: sp.Expr) -> Any:
    return typed("(#0)", entry) if entry.is_Add or entry.could_extract_minus_sign() else entry
