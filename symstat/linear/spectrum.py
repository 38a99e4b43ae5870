"""Eigenvalues, and the orthogonal diagonalisation of a symmetric matrix."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.step import Step, say
from symstat.core.symbols import unused_name
from symstat.linear.board import eq, typed, write
from symstat.linear.definite import root
from symstat.linear.elimination import Unsettled, neat, nonzero, rational_point
from symstat.linear.fact import Fact
from symstat.numerics.evaluate import evaluate


def _characteristic(matrix: sp.Matrix) -> tuple[sp.Symbol, sp.Expr]:
    unknown = sp.Symbol(unused_name(["lambda", "t", "z"], [symbol.name for symbol in matrix.free_symbols]))
    return unknown, sp.factor(matrix.charpoly(unknown).as_expr(unknown))


def _roots(matrix: sp.Matrix, domain: Domain) -> list[sp.Expr] | None:
    """With multiplicity, falling at a typical point. None for a cubic factor or worse, whose radicals say little."""
    unknown, polynomial = _characteristic(matrix)
    roots = []
    for factor in sp.Mul.make_args(polynomial):
        base, power = factor.as_base_exp()
        if base.has(unknown):
            leading, *rest = sp.Poly(base, unknown).all_coeffs()
            if len(rest) > 2:
                return None
            gap = root(rest[0] ** 2 - 4 * leading * rest[1], domain) if rest[1:] else None
            own = [-rest[0] / leading] if gap is None else [(s * gap - rest[0]) / (2 * leading) for s in (1, -1)]
            roots += own * int(power)
    point = rational_point(domain, matrix)
    return sorted(roots, key=lambda value: -complex(value.xreplace(point)).real)


def _equation(matrix: sp.Matrix) -> Step:
    unknown, polynomial = _characteristic(matrix)
    return say("The eigenvalues solve the characteristic equation", eq(typed("det(#0 I − A)", unknown), polynomial, 0))


def _in_doubles(matrix: sp.Matrix, values: Any, _: Any = None) -> np.ndarray:
    found = np.sort(np.linalg.eigvals(evaluate(matrix, values)))[::-1]
    return np.where(np.abs(found.imag) > 1e-9 * np.abs(found), np.nan, found.real)


def _listed(values: list[sp.Expr]) -> list[Any]:
    return [eq(sp.Symbol(f"lambda_{j}"), value) for j, value in enumerate(values, 1)]


def eigenvalues(matrix: sp.Matrix, domain: Domain) -> Fact:
    roots = _roots(matrix, domain)
    if roots is None and matrix.free_symbols:
        steps = [_equation(matrix), say("It has a factor of degree three or more, whose roots are found numerically.")]
        equation = sp.Eq(_characteristic(matrix)[1], 0)
        return Fact(equation, lambda: steps, None, "implicit", solver=partial(_in_doubles, matrix))
    exact = roots is not None
    if roots is None:
        unknown, polynomial = _characteristic(matrix)
        found = (r for f, k in sp.sqf_list(polynomial)[1] for r in sp.Poly(f, unknown).nroots(maxsteps=500) * k)
        roots = sorted(found, key=lambda value: -sp.re(value))
    values = tuple(roots)

    def check(numbers: np.ndarray, at: Any) -> tuple[Any, Any]:
        """Sums of powers are traces, which stay accurate and real where single eigenvalues do not."""
        scale, powers = np.abs(numbers).sum(axis=0).max() or 1, range(1, len(values) + 1)
        point = {symbol: at(symbol) for symbol in matrix.free_symbols}
        found = np.array([complex(value.xreplace(point)) for value in values]) / scale
        traces = [np.trace(np.linalg.matrix_power(numbers / scale, k)) for k in powers]
        return [np.sum(found**k) for k in powers], traces

    def argument() -> Iterator[Step]:
        yield _equation(matrix)
        yield say("Its roots are" if exact else "Numerically, its roots are", *_listed(list(values)), result=True)

    return Fact(values, argument, check, "closed" if exact else "implicit")


def _orthogonal_vectors(matrix: sp.Matrix, value: sp.Expr) -> list[sp.Matrix]:
    vectors: list[sp.Matrix] = []
    for vector in (matrix - value * sp.eye(matrix.rows)).nullspace(simplify=True):
        vector = sum((-v * v.dot(vector) / v.dot(v) for v in vectors), vector).applyfunc(neat)
        vector = (vector * sp.lcm([sp.denom(entry) for entry in vector])).applyfunc(neat)
        vectors.append(-vector if next(e for e in vector if e != 0).could_extract_minus_sign() else vector)
    return vectors


def diagonalize(matrix: sp.Matrix, domain: Domain) -> Fact:
    roots = _roots(matrix, domain)
    conditions: tuple[sp.Basic, ...] = ()
    vectors: list[sp.Matrix] = []
    if roots is None and matrix.free_symbols:
        stop = say(
            "It has a factor of degree three or more. Give the symbols values, and its roots are found numerically."
        )
        return Fact(None, lambda: [_equation(matrix), stop], None, "undecided")
    if roots is None:
        found, directions = np.linalg.eigh(evaluate(matrix))
        diagonal, basis = sp.diag(*found[::-1].tolist()), sp.Matrix(directions[:, ::-1])
    else:
        vectors = [vector for value in dict.fromkeys(roots) for vector in _orthogonal_vectors(matrix, value)]
        if len(vectors) != matrix.rows:
            raise Unsettled
        squares = [neat(vector.dot(vector).expand()) for vector in vectors]
        conditions = nonzero(squares, domain)
        diagonal = sp.diag(*roots)
        basis = sp.Matrix.hstack(*(v / root(square, domain) for v, square in zip(vectors, squares, strict=True)))
    value = sp.ImmutableMatrix(basis), sp.ImmutableMatrix(diagonal)

    awkward = not matrix.free_symbols and any(power.base.is_Add for power in basis.atoms(sp.Pow))

    def argument() -> Iterator[Step]:
        yield _equation(matrix)
        yield say("Its roots are" if vectors else "Numerically, its roots are", *_listed(list(diagonal.diagonal())))
        yield write(
            "A symmetric matrix has orthogonal eigenvectors, which solve $Av = λv$" + (":" if vectors else "."),
            *(eq(sp.Symbol(f"v_{j}"), vector) for j, vector in enumerate(vectors, 1)),
        )
        yield write(
            "Scale them to length one, as the columns of $P$. Then $P′P = I$ and $A = PDP′$, with",
            eq("P", value[0].evalf(6) if awkward else value[0]),
            eq("D", value[1]),
            result=True,
        )

    def check(numbers: np.ndarray, at: Any) -> tuple[Any, Any]:
        p, d = map(at, value)
        return (p @ d @ p.T, p.T @ p), (numbers, np.eye(len(p)))

    return Fact(value, argument, check, "closed" if vectors else "implicit", conditions)
