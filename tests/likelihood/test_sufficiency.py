import numpy as np
import pytest

import symstat as ss
from symstat.likelihood.decomposition import decompose

LINE, POSITIVE = "-oo < x < oo", "x > 0"
BERNOULLI = ("p^x (1-p)^(1-x)", "x = 0, 1", "0 < p < 1")
NORMAL = ("exp(-(x - mu)^2/(2 s^2))/(s sqrt(2 pi))", LINE, ["mu", "s > 0"])
CURVED = ("exp(-(x - t)^2/(2 t^2))/(t sqrt(2 pi))", LINE, "t > 0")
GAMMA = ("l^a x^(a-1) exp(-l x)/gamma(a)", POSITIVE, ["a > 0", "l > 0"])
UNIFORM = ("1/(2 t)", "-t < x < t", "t > 0")
CAUCHY = ("1/(pi (1 + (x - t)^2))", LINE, "t")
X = np.array([0.6, -1.9, 0.3, 2.8])
A, K = abs(X), np.array([0, 2, 1, 1])


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        (BERNOULLI, K % 2, 2),
        (("exp(-|x|/b)/(2 b)", LINE, "b > 0"), X, A.sum()),
        (NORMAL, X, [X.sum(), (X**2).sum()]),
        (("a^a x^(a-1) exp(-a x)/gamma(a)", POSITIVE, "a > 0"), A, (A - np.log(A)).sum()),
        (({"x = 0": "(1-t)^2", "x = 1": "2 t (1-t)", "x = 2": "t^2"}, None, "0 < t < 1"), K, 4),
        (("(t + x)/(3 t + 3)", "x = 0, 1, 2", "t > 0"), K, [2, 1]),
        (UNIFORM, X, 2.8),
        (("1/t", "0 < x < t", "t >= 3"), A, 3),
        (("1/t", "t < x < 2 t", "t > 0"), A + 4, [4.3, 6.8]),
        (CAUCHY, X, np.sort(X)),
        (("exp(-|x - t|)/2", LINE, "t"), X, np.sort(X)),
        (("exp(-x/s)/(s (1 + exp(-x/s))^2)", LINE, "s > 0"), X, np.sort(A)),
        (("b x^(b-1)/(1 + x^b)^2", POSITIVE, "b > 0"), A, np.sort(abs(np.log(A)))),
    ],
)
def test_minimal_statistics(model, data, expected):
    result = ss.Model(*model).sufficient()
    assert result.numeric(data) == pytest.approx(expected)
    assert not result.notes
    assert "minimal" in result.steps[-1].sentence


def test_minimality_is_not_claimed_where_the_parameter_cannot_reach_the_data():
    assert "not shown to be minimal" in ss.Model("exp(-|x - t|)/2", LINE, "0 < t < 1").sufficient().notes[0]


def test_covariates_enter_the_sums():
    model = ss.Model("exp(x (a + b z))/(1 + exp(a + b z))", "x = 0, 1", ["a", "b"], covariates="z")
    assert model.sufficient().numeric(K % 2, z=X) == pytest.approx([2, 3.1])


def test_exponential_families():
    models = [ss.Model(*model) for model in (GAMMA, CURVED, UNIFORM, CAUCHY)]
    assert [bool(model.exponential_family()) for model in models] == [True, True, False, False]
    assert [decompose(model.declaration).full_rank for model in models[:2]] == [True, False]
    assert "curved" in str(models[1].exponential_family())


@pytest.mark.parametrize(
    ("model", "statistic", "expected"),
    [
        (NORMAL, "mean(x), sum((x - mean(x))^2)", True),
        (NORMAL, "mean(x)", False),
        (NORMAL, "mean(x)^2, sum(x^2)", False),
        (GAMMA, "prod(x), 1/mean(x)", True),
        (GAMMA, "sum(x), sum(x^2)", False),
        (BERNOULLI, "sum(x^2)", True),
        (BERNOULLI, "x[1] + 2 x[2]", False),
        (UNIFORM, "min(x), max(x)", True),
        (UNIFORM, "max(x^2)", True),
        (UNIFORM, "max(x)", False),
        (CAUCHY, "median(x)", False),
    ],
)
def test_a_named_statistic(model, statistic, expected):
    result = ss.Model(*model).is_sufficient(statistic)
    assert bool(result) is expected
    assert "sufficient" in result.steps[-1].sentence


@pytest.mark.parametrize("statistic", ["sum(x) - p", "x"])
def test_what_is_not_a_statistic_is_refused(statistic):
    with pytest.raises(ss.SymstatError, match="statistic"):
        ss.Model(*BERNOULLI).is_sufficient(statistic)


def test_rows_that_do_not_separate_are_sorted_whole():
    model = ss.Model("exp(-|x - a|)/2 * exp(-|y - a x|)/2", ["x real", "y real"], "a", variables=["x", "y"])
    result = model.sufficient()
    assert result.numeric([[5, 2], [1, 9], [5, 1]]).tolist() == [1, 9, 5, 1, 5, 2]
    assert "not shown to be minimal" in result.notes[0]


@pytest.mark.parametrize(
    ("density", "support", "params"),
    [
        ("1/t", "0 < x < t", "t = 1, 2, ..."),  # the ceiling of the maximum is enough
        ("1/(2 h)", "m - h < x < m + h", ["0 < m < 1", "h > 1"]),  # a far minimum hides the maximum
        ("(1 + a (x-20)^2 + b (x-20)^4) exp(-x)", "x > 0", ["a > 0", "b > 0"]),  # |x - 20| is enough
    ],
)
def test_a_statistic_that_can_be_coarsened_is_not_called_minimal(density, support, params):
    assert "not shown to be minimal" in ss.Model(density, support, params, normalize=True).sufficient().notes[0]
