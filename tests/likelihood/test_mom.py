import numpy as np
import pytest
from scipy import stats

import symstat as ss

LINE, POSITIVE = "-oo < x < oo", "x > 0"
X = np.array([0.62, 1.9, 0.35, 2.8, 1.15, 0.9, 4.1])
K = np.array([0, 2, 1, 0, 4, 1, 2])
M, V = X.mean(), X.var()
WEIBULL = ("k/l * (x/l)^(k-1) exp(-(x/l)^k)", POSITIVE, ["k > 0", "l > 0"])


@pytest.mark.parametrize(
    ("density", "support", "params", "data", "expected"),
    [
        ("p^x (1-p)^(1-x)", "x = 0, 1", "0 < p < 1", K % 2, 2 / 7),
        ("exp(-t) t^x/x!", "x = 0, 1, ...", "t > 0", K, K.mean()),
        ("exp(-(x - mu)^2/(2 sigma^2))/sqrt(2 pi sigma^2)", LINE, ["mu", "sigma^2 > 0"], X, [M, V]),
        ("l^a x^(a-1) exp(-l x)/gamma(a)", POSITIVE, ["a > 0", "l > 0"], X, [M * M / V, M / V]),
        ("exp(-|x|/b)/(2 b)", LINE, "b > 0", X, np.sqrt(np.mean(X**2) / 2)),
        ("1/(b - a)", "a < x < b", ["a", "a < b"], X, [M - np.sqrt(3 * V), M + np.sqrt(3 * V)]),
        ("t/x^(t + 1)", "x > 1", "t > 0", X + 1, (M + 1) / M),
    ],
)
def test_closed_estimates(density, support, params, data, expected):
    result = ss.Model(density, support, params).mom()
    assert result.status == "closed"
    assert result.numeric(data) == pytest.approx(expected)
    assert result.steps[-1].result


def test_an_estimate_may_leave_the_parameter_space():
    result = ss.Model("(1 + w x)/2", "-1 <= x <= 1", "-1 <= w <= 1").mom()
    assert result.numeric([0.5, 0.7]) == pytest.approx(1.8)
    assert "outside the parameter space" in result.notes[0]
    assert not ss.Model("t exp(-t x)", POSITIVE, "t > 0").mom().notes


def test_no_estimator_without_moments_or_identification():
    assert ss.Model("1/(pi (1 + (x - t)^2))", LINE, "t").mom().status == "nonexistent"
    assert ss.Model("a b exp(-a b x)", POSITIVE, ["a > 0", "b > 0"]).mom().status == "undecided"


@pytest.mark.parametrize("data", [X, X * 1e6, X * 1e-6, X + 40, X**4])
def test_the_solver_needs_no_start(data):
    k, scale = ss.Model(*WEIBULL).mom().numeric(data)
    assert stats.weibull_min.stats(k, scale=scale) == pytest.approx((data.mean(), data.var()), rel=1e-7)


def test_two_equations_are_solved_together():
    result = ss.Model("a b x^(a-1) (1 - x^a)^(b-1)", "0 < x < 1", ["a > 0", "b > 0"]).mom()
    a, b = result.numeric(X / 5)
    for k in (1, 2):
        assert stats.beta.expect(lambda y, k=k: y ** (k / a), (1, b)) == pytest.approx(np.mean((X / 5) ** k), rel=1e-6)


def test_moments_that_no_parameter_has_are_refused():
    result = ss.Model("t exp(-t x)/(1 - exp(-t))", "0 < x < 1", "t > 0").mom()
    with pytest.raises(ss.SymstatError, match="no parameter value"):
        result.numeric([0.7, 0.9])


def test_a_line_gives_least_squares():
    z = np.arange(7.0)
    model = ss.Model("exp(-(x - a - b z)^2/2)/sqrt(2 pi)", LINE, ["a", "b"], covariates="z")
    assert model.mom().numeric(X, z=z) == pytest.approx(np.polyfit(z, X, 1)[::-1])


def test_two_solutions_give_no_estimate():
    # Γ(1 + 1/k) falls to 0.886 and then rises to 1.
    shape = ss.Model("k x^(k-1) exp(-x^k)", "x > 0", "k > 0").mom()
    with pytest.raises(ss.SymstatError, match=r"both k = 1.157.* and k = 9.67"):
        shape.numeric([0.9, 1.0])
    assert shape.numeric([1, 3]) == pytest.approx(0.5)
    # The second root lies far from any ordinary value of t.
    assert ss.Model("exp(-(x - (t - 9)^2)^2/2)/sqrt(2 pi)", "x real", "t > 0").mom().status == "undecided"
