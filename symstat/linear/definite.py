"""Completing the square in a quadratic form, which gives its definiteness and its Cholesky factor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.conditions import needed
from symstat.calculus.signs import is_nonnegative, sign
from symstat.core.domain import Domain
from symstat.core.step import Step, say
from symstat.linear.board import eq, in_order, write
from symstat.linear.elimination import determinant, neat, nonzero
from symstat.linear.fact import Fact


@dataclass(frozen=True)
class Squares:
    """A = L D L′ as far as it goes. It stops at `stuck`, a zero on the diagonal with the non-zero `crossing` below."""

    lower: sp.ImmutableMatrix
    pivots: tuple[sp.Expr, ...]
    stuck: tuple[int, int] | None = None
    crossing: sp.Expr = sp.S.Zero


def complete_squares(matrix: sp.Matrix) -> Squares:
    rest, size = sp.Matrix(matrix).applyfunc(neat), matrix.rows
    lower = sp.eye(size)
    pivots: list[sp.Expr] = []
    for j in range(size):
        pivot = rest[j, j]
        if pivot == 0 and (others := [k for k in range(j + 1, size) if rest[k, j] != 0]):
            return Squares(sp.ImmutableMatrix(lower), tuple(pivots), (j, others[0]), rest[others[0], j])
        pivots.append(pivot)
        for i in range(j + 1, size) if pivot != 0 else ():
            lower[i, j] = neat(rest[i, j] / pivot)
            for k in range(j + 1, i + 1):
                rest[i, k] = neat(rest[i, k] - lower[i, j] * rest[k, j])
    return Squares(sp.ImmutableMatrix(lower), tuple(pivots))


def all_positive_when(values: list[sp.Expr], domain: Domain) -> tuple[sp.Basic, ...] | None:
    """The conditions that the domain does not already give, or None if they cannot hold."""
    return needed(tuple(dict.fromkeys(sp.Gt(value, 0) for value in values)), domain.covering(*values))


def positive_definite_when(matrix: sp.Matrix, domain: Domain) -> tuple[sp.Basic, ...] | None:
    """Sylvester's criterion."""
    return all_positive_when([determinant(matrix[:k, :k]) for k in range(1, matrix.rows + 1)], domain)


def _variables(matrix: sp.Matrix) -> sp.ImmutableMatrix:
    taken = {symbol.name.replace("_", "") for symbol in matrix.free_symbols}
    letter = next(c for c in "xuvwz" if not any(re.fullmatch(rf"{c}\d*", name) for name in taken))
    return sp.ImmutableMatrix([sp.Symbol(f"{letter}_{j + 1}", real=True) for j in range(matrix.rows)])


def _terms(matrix: sp.Matrix, x: sp.Matrix) -> list[sp.Expr]:
    pairs = combinations_with_replacement(range(matrix.rows), 2)
    return [neat(matrix[j, k] + matrix[k, j] * int(j != k)) * x[j] * x[k] for j, k in pairs]


def _name(x: sp.Matrix) -> str:
    return f"{x[0].name[0]}′A{x[0].name[0]}"


def quadratic_form(matrix: sp.Matrix) -> Fact:
    x = _variables(matrix)
    value, point = sp.Add(*_terms(matrix, x)), np.cos(np.arange(len(x)))
    step = say(
        "Multiply each entry by the variables of its row and column, and add:",
        eq(_name(x), in_order(_terms(matrix, x))),
        result=True,
    )

    def check(numbers: np.ndarray, at: Any) -> tuple[Any, Any]:
        return at(value.xreplace(dict(zip(x, map(sp.Float, point), strict=True)))), point @ numbers @ point

    return Fact(value, lambda: [step], check, symbols=tuple(x))


def _completing(matrix: sp.Matrix, squares: Squares) -> Step:
    x = _variables(matrix)
    if squares.stuck:
        j, k = squares.stuck
        return say(
            "Complete the squares in {form}. That leaves a term in {product} and none in {square}, which can take "
            "either sign.",
            form=eq(_name(x), in_order(_terms(matrix, x))),
            product=x[j] * x[k],
            square=x[j] ** 2,
        )
    forms = [in_order(map(sp.Mul, squares.lower[:, j], x)) for j in range(len(x))]
    parts = [_shorter(pivot) * form**2 for pivot, form in zip(squares.pivots, forms, strict=True)]
    return say(
        "Complete the squares, one variable at a time:", eq(_name(x), in_order(_terms(matrix, x)), in_order(parts))
    )


def _classify(matrix: sp.Matrix, squares: Squares, domain: Domain) -> tuple[str | None, tuple[sp.Basic, ...]]:
    """The kind of form, and when it is so. None if the symbols' ranges do not tell."""
    signs = [sign(pivot, domain) for pivot in squares.pivots]
    unsure = [pivot for pivot, known in zip(squares.pivots, signs, strict=True) if known is None]
    if squares.stuck or {1, -1} <= set(signs):
        return "indefinite", nonzero([*unsure, *[squares.crossing] * bool(squares.stuck)], domain)
    if not any(signs) and not unsure:
        return "zero", ()
    for side, name in ((1, "positive"), (-1, "negative")):
        if -side in signs or any(is_nonnegative(-side * pivot, domain) for pivot in unsure):
            continue
        if 0 in signs:
            conditions = all_positive_when([side * pivot for pivot in unsure], domain)
        else:
            conditions = positive_definite_when(side * matrix, domain) if unsure else ()
        if conditions is not None:
            return f"{name} {'semi-' * (0 in signs)}definite", conditions
    return None, ()


_REASONS = {
    "definite": "Every square has a {side} coefficient, and they all vanish only at zero.",
    "semi-definite": "The squares have {side} coefficients, but there are fewer of them than variables.",
    "indefinite": "So the form takes both signs.",
    "zero": "Nothing is left.",
}
_UNSURE = say("The ranges of the symbols do not settle the signs of these coefficients.")


def _signs_of(numbers: np.ndarray) -> set[int]:
    """Those of the eigenvalues, after a scaling that keeps them and takes out the units."""
    scale = np.sqrt(np.abs(numbers.diagonal()) + (numbers.diagonal() == 0))
    values = np.linalg.eigvalsh(numbers / np.outer(scale, scale))
    return set(np.sign(values * (np.abs(values) > 1e-11 * np.abs(values).max())).astype(int).tolist())


def definiteness(given: sp.Matrix, domain: Domain) -> Fact:
    matrix = (given + given.T) / 2
    squares = complete_squares(matrix)
    kind, conditions = _classify(matrix, squares, domain)
    if kind is None:
        return Fact(None, lambda: [_completing(matrix, squares), _UNSURE], None, "undecided")
    side, _, degree = kind.rpartition(" ")

    def argument() -> Iterator[Step]:
        if matrix != given:
            yield write("A quadratic form depends only on the symmetric part, $(A + A′)/2$.")
        yield _completing(matrix, squares)
        if conditions:
            yield say("Suppose that {c}.", c=conditions)
        yield write(f"{_REASONS[degree].format(side=side)} $A$ is {kind}.")

    def check(numbers: np.ndarray, _: Any) -> tuple[Any, Any]:
        found = _signs_of(numbers + numbers.T)
        expected = (side == "positive" or kind == "indefinite", side == "negative" or kind == "indefinite")
        return (*expected, degree != "definite"), (1 in found, -1 in found, 0 in found or {1, -1} <= found)

    return Fact(kind, argument, check, conditions=conditions, delicate=True)


def cholesky(matrix: sp.Matrix, domain: Domain) -> Fact:
    squares = complete_squares(matrix)
    kind, conditions = _classify(matrix, squares, domain)
    if kind is None:
        return Fact(None, lambda: [_completing(matrix, squares), _UNSURE], None, "undecided")
    if not kind.startswith(("positive", "zero")):
        why = write("If $A = TT′$, then $x′Ax = ‖T′x‖²$ is never negative. This form can be, so there is no such $T$.")
        steps = [_completing(matrix, squares), why]
        return Fact(None, lambda: steps, lambda m, _: (-1 in _signs_of(m), True), "nonexistent", conditions, True)
    value = sp.ImmutableMatrix(squares.lower * sp.diag(*(root(pivot, domain) for pivot in squares.pivots)))

    def argument() -> Iterator[Step]:
        yield _completing(matrix, squares)
        yield write(
            "No coefficient is negative, so each can go inside its square as a root. Each square's own "
            "coefficients then make a column of $T$, and $A = TT′$:",
            eq("T", value),
            result=True,
        )

    return Fact(value, argument, lambda numbers, at: (at(value) @ at(value).T, numbers), conditions=conditions)


def root(square: sp.Expr, domain: Domain) -> sp.Expr:
    """The square root, taken of each factor that is known to be positive."""
    outside, inside = sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(sp.factor(square) if square.free_symbols else square):
        base, power = factor.as_base_exp()
        if power.is_even and (known := sign(base, domain)):
            outside *= (known * base) ** (power / 2)
        else:
            inside *= factor
    number, rest = inside.as_coeff_Mul()
    return outside * sp.sqrt(abs(number)) * sp.sqrt(_shorter(sp.sign(number) * rest))


def _shorter(factored: sp.Expr) -> sp.Expr:
    """1 − ρ², for −(ρ − 1)(ρ + 1)."""
    return min(factored.expand(), factored, key=sp.count_ops)
