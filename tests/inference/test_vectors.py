"""Joint densities, against hand calculation, SciPy and direct enumeration."""

import numpy as np
import pytest
import sympy as sp
from pytest import approx
from scipy import stats

import symstat as ss

XY = {"variables": ["x", "y"]}
TRIANGLE = ss.Model("8 x y", ["0 < x < 1", "0 < y < x"], **XY)
NORMAL, CELLS = ss.load("bivariate-normal"), ss.load("trinomial")
AT = {"mu_1": 0.5, "mu_2": -1.0, "sigma_1": 2.0, "sigma_2": 0.7, "rho": 0.6}
COVARIANCE = np.array([[4, 0.84], [0.84, 0.49]])
PAIRS = np.random.default_rng(1).multivariate_normal([0.5, -1], COVARIANCE, 12)


def test_the_triangle_has_the_textbook_moments():
    assert list(TRIANGLE.mean().value) == [sp.Rational(4, 5), sp.Rational(8, 15)]
    assert TRIANGLE.covariance().value * 225 == sp.Matrix([[6, 4], [4, 11]])
    assert TRIANGLE.correlation().numeric()[0, 1] == approx(4 / 66**0.5)


def test_the_triangle_has_the_textbook_marginals_and_conditionals():
    assert TRIANGLE.marginal("x").cdf().numeric(x=0.5) == approx(0.5**4)
    assert TRIANGLE.marginal("y").probability("y < 1/2").value == sp.Rational(7, 16)
    assert TRIANGLE.conditional("y", given="x").mean().numeric(x=0.6) == approx(0.4)
    assert TRIANGLE.conditional("x", given="y = 1/2").mean().value == sp.Rational(7, 9)
    assert not TRIANGLE.independent()


@pytest.mark.parametrize(
    ("density", "support", "below", "mass"),
    [
        ("1", ["0 < x < 1", "x < y < x + 1"], 1.5, 7 / 8),
        ("(21/4) x^2 y", ["-1 < x < 1", "x^2 < y < 1"], 0.25, 0.25**3.5),
        ("1", ["-1 < x < 1", "0 < y < 1 - |x|"], 0.5, 3 / 4),
        ("exp(-y)", ["x > 0", "y > x"], 2, stats.gamma.cdf(2, 2)),
    ],
)
def test_the_order_of_integration_is_changed(density, support, below, mass):
    assert ss.Model(density, support, **XY).marginal("y").cdf().numeric(y=below) == approx(mass)


def test_a_thinned_count_is_poisson():
    support = ["x = 0, 1, ...", "y = 0, 1, ..., x"]
    model = ss.Model("exp(-c) c^x p^y (1-p)^(x-y) / (y! (x-y)!)", support, ["c > 0", "0 < p < 1"], **XY)
    assert model.marginal("y").probability("y = 2").numeric(c=3, p=0.4) == approx(stats.poisson.pmf(2, 1.2))
    assert model.conditional("x", given="y").mean().numeric(c=3, p=0.4, y=2) == approx(2 + 1.8)


def test_a_table_is_conditioned_on_one_row():
    table = ss.Model({"x = 0, y = 0": "1/8", "x = 0, y = 1": "3/8", "x = 1, y = 0": "1/4", "x = 1, y = 1": "1/4"}, **XY)
    assert table.conditional("y", given="x = 0").mean().value == sp.Rational(3, 4)
    assert not table.independent()
    with pytest.raises(ss.SymstatError, match="another form"):
        table.conditional("y", given="x")
    with pytest.raises(ss.SymstatError, match="not in the support"):
        table.conditional("y", given="x = 1/2")


def test_independence_is_not_lack_of_correlation():
    assert ss.Model("a b exp(-a x - b y)", ["x > 0", "y > 0"], ["a > 0", "b > 0"], **XY).independent()
    tent = ss.Model("1", ["-1 < x < 1", "0 < y < 1 - |x|"], **XY)
    assert tent.covariance().value[0, 1] == 0
    assert not tent.independent()


def test_heavy_tails_have_no_covariance():
    assert ss.Model("2 / (x^2 y^3)", ["x > 1", "y > 1"], **XY).covariance().status == "nonexistent"


def test_the_bivariate_normal_as_a_population():
    assert NORMAL.covariance().numeric(**AT) == approx(COVARIANCE)
    assert [p.name for p in NORMAL.marginal("x").declaration.params] == ["mu_1", "sigma_1"]
    given = NORMAL.conditional("y", given="x")
    assert given.mean().numeric(**AT, x=2) == approx(-1 + 0.84 / 4 * 1.5)
    assert given.variance().numeric(**AT, x=2) == approx(0.49 * 0.64)
    assert not NORMAL.independent()
    assert "ρ = 0" in NORMAL.independent().notes[0]


def test_the_bivariate_normal_is_estimated_in_closed_form():
    expected = [*PAIRS.mean(axis=0), *PAIRS.std(axis=0), np.corrcoef(PAIRS.T)[0, 1]]
    for estimator in (NORMAL.mle(), NORMAL.mom()):
        assert estimator.status == "closed"
        assert estimator.numeric(PAIRS) == approx(expected)
    assert len(NORMAL.sufficient().value) == 5


def test_the_bivariate_normal_information():
    s, t, r, precision = 2.0, 0.7, 0.6, np.linalg.inv(COVARIANCE)
    slopes = np.array([[[2 * s, r * t], [r * t, 0]], [[0, r * s], [r * s, 2 * t]], [[0, s * t], [s * t, 0]]])
    expected = np.zeros((5, 5))
    expected[:2, :2] = precision
    expected[2:, 2:] = np.einsum("ab,ibc,cd,jda->ij", precision, slopes, precision, slopes) / 2
    assert NORMAL.fisher().status == "closed"
    assert NORMAL.fisher().numeric(**AT) == approx(expected)


def test_three_cells():
    at, rows = {"p": 0.2, "q": 0.5, "m": 6}, [[1, 3], [2, 2], [0, 5]]
    covariance = stats.multinomial(6, [0.2, 0.5, 0.3]).cov()[:2, :2]
    assert CELLS.covariance().numeric(**at) == approx(covariance)
    assert CELLS.fisher().numeric(**at) == approx(36 * np.linalg.inv(covariance))
    assert CELLS.mle().numeric(rows, m=6) == approx([3 / 18, 10 / 18])
    assert CELLS.mom().numeric(rows, m=6) == approx([3 / 18, 10 / 18])
    assert sorted(CELLS.sufficient().numeric(rows, m=6)) == approx([3, 10])
    assert CELLS.marginal("y").probability("y = 2").numeric(q=0.5, m=6) == approx(stats.binom.pmf(2, 6, 0.5))
    assert CELLS.conditional("y", given="x").mean().numeric(**at, x=2) == approx(4 * 0.5 / 0.8)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: TRIANGLE.marginal("z"),
        lambda: TRIANGLE.conditional("x", given="x"),
        lambda: TRIANGLE.conditional("y", given="x = 2"),
        lambda: TRIANGLE.conditional("x", given="y = 0 + 1"),
        lambda: ss.load("poisson").independent(),
    ],
)
def test_mistakes_are_refused(ask):
    with pytest.raises(ss.SymstatError):
        ask()


def test_a_given_value_limits_the_parameter():
    model = ss.Model("2/t^2", ["0 < x < t", "0 < y < x"], "t > 0", variables=["x", "y"])
    assert model.conditional("x", given="y").mle().numeric([2, 5, 3], y=1) == 5
