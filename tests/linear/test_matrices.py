"""Lecture 3's matrix facts."""

import numpy as np
import pytest
import sympy as sp

import symstat as ss

COVARIANCE = np.array([[4, 2, 1], [2, 3, 0], [1, 0, 5]])
CORRELATION = [[1, "rho"], ["rho", 1]]


def test_a_covariance_matrix_agrees_with_numpy():
    matrix = ss.Matrix(COVARIANCE)
    assert (matrix.trace().value, matrix.determinant().value, matrix.rank().value) == (12, 37, 3)
    assert matrix.inverse().numeric() == pytest.approx(np.linalg.inv(COVARIANCE))
    assert matrix.cholesky().numeric() == pytest.approx(np.linalg.cholesky(COVARIANCE))
    assert matrix.eigenvalues().numeric() == pytest.approx(np.linalg.eigvalsh(COVARIANCE)[::-1])
    assert matrix.quadratic_form().numeric(1, 2, 3) == [1, 2, 3] @ COVARIANCE @ [1, 2, 3]
    assert ss.Matrix([[1, 2, 3]]).transpose().value == sp.Matrix([1, 2, 3])


def test_the_inverse_of_a_two_by_two_and_its_slip():
    inverse = ss.Matrix([["a", "b"], ["c", "d"]]).inverse()
    assert inverse.check("[[d/(ad - bc), -b/(ad - bc)], [-c/(ad - bc), a/(ad - bc)]]")
    assert not inverse.check("[[d/(ad - bc), -c/(ad - bc)], [-b/(ad - bc), a/(ad - bc)]]")
    assert np.isnan(inverse.numeric(1, 2, 2, 4)).all()
    assert ss.Matrix([[1, 2], [2, 4]]).inverse().status == "nonexistent"


def test_the_rank_comes_with_its_conditions():
    assert str(ss.Matrix([[1, "a"], [1, "b"]]).rank().conditions) == "(Ne(a, b),)"
    assert ss.Matrix([["a", 1], ["2a", 2]]).rank().conditions == ()
    assert ss.Matrix([["log(2)", "log(4)"], [1, 2]]).rank().value == 1
    assert ss.Matrix([["sin(t)^2 + cos(t)^2", 1], [1, 1]]).rank().value != 2


def test_ill_conditioning_is_not_singularity():
    hilbert = ss.Matrix(sp.Matrix(13, 13, lambda i, j: sp.Rational(1, i + j + 1)))
    assert (hilbert.rank().value, hilbert.definiteness().value) == (13, "positive definite")
    assert hilbert.inverse().value[0, 0] == 169


@pytest.mark.parametrize(
    ("entries", "kind"),
    [
        ([[2, 1], [1, 2]], "positive definite"),
        ([[1, 1], [1, 1]], "positive semi-definite"),
        ([[0, 0], [0, -1]], "negative semi-definite"),
        ([[-2, 1], [1, -2]], "negative definite"),
        ([[1, 2], [2, 1]], "indefinite"),
        ([[0, 1], [1, 0]], "indefinite"),
        ([[1, 4], [0, 1]], "indefinite"),
    ],
)
def test_definiteness(entries, kind):
    assert ss.Matrix(entries).definiteness().value == kind


def test_tt_needs_more_than_symmetry():
    assert ss.Matrix([[1, 2], [2, 1]]).cholesky().status == "nonexistent"
    assert ss.Matrix([[1, 1], [1, 1]]).cholesky().value == sp.Matrix([[1, 0], [1, 0]])
    factor = ss.Matrix(CORRELATION).cholesky()
    assert factor.numeric(rho=0.6) == pytest.approx(np.array([[1, 0], [0.6, 0.8]]))
    assert np.isnan(factor.numeric(rho=2)).all()
    assert ss.Matrix(CORRELATION, "-1 < rho < 1").definiteness().conditions == ()


@pytest.mark.parametrize("entries", [CORRELATION, [[2, 1, 1], [1, 2, 1], [1, 1, 2]], [[4, 2], [2, 3]], COVARIANCE])
def test_orthogonal_diagonalisation(entries):
    matrix = ss.Matrix(entries)
    point = dict.fromkeys(matrix.value.free_symbols, 0.3)
    p, d, a = (np.array(m.subs(point), dtype=float) for m in (*matrix.diagonalize().value, matrix.value))
    assert p @ d @ p.T == pytest.approx(a) and p.T @ p == pytest.approx(np.eye(len(a)))


def test_a_rotation_is_orthogonal():
    assert ss.Matrix([["cos(t)", "-sin(t)"], ["sin(t)", "cos(t)"]]).is_orthogonal()
    assert not ss.Matrix([[1, 1], [0, 1]]).is_orthogonal()


def test_a_derivation_gives_its_matrix():
    covariance = ss.LinearModel([[1, 0], [1, 1], [1, 2]]).covariance()
    assert ss.Matrix(covariance).determinant().numeric(sigma2=3) == pytest.approx(9 / 6)


@pytest.mark.parametrize("ask", [lambda: ss.Matrix([[1, 2]]).trace(), lambda: ss.Matrix([[1, 2], [0, 1]]).cholesky()])
def test_the_shape_is_checked(ask):
    with pytest.raises(ss.SymstatError, match="needs a"):
        ask()
