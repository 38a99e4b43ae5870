"""The MLE's normal law, its bias, and the three large-sample tests."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import symstat as ss

POISSON, NORMAL, GAMMA, UNIFORM = map(ss.load, ("poisson", "normal", "gamma", "uniform"))
COUNTS, SIZES = np.array([2, 0, 3, 1, 4, 5, 2]), np.array([0.6, 2.3, 1.1, 4.0, 1.9, 0.8, 2.7, 1.4])


def test_the_poisson_standard_error_and_interval():
    error = (COUNTS.mean() / 7) ** 0.5
    assert POISSON.asymptotic_law().numeric(n=10, lambda_=3)[0, 0] == approx(0.3)
    assert POISSON.standard_error().numeric(COUNTS) == approx(error)
    assert POISSON.standard_error("exp(-lambda)").numeric(COUNTS) == approx(np.exp(-COUNTS.mean()) * error)
    assert POISSON.interval(level=0.9).numeric(COUNTS) == approx(stats.norm.interval(0.9, COUNTS.mean(), error))


def test_an_estimate_on_the_boundary_has_no_standard_error():
    assert np.isnan(POISSON.standard_error().numeric([0, 0, 0]))
    assert np.isnan(POISSON.interval().numeric([0, 0, 0])).all()


def test_joint_intervals_for_an_implicit_mle():
    shape, _, scale = stats.gamma.fit(SIZES, floc=0)
    whole = 8 * np.array([[special.polygamma(1, shape), -scale], [-scale, shape * scale**2]])
    expected = stats.norm.interval(0.95, [shape, 1 / scale], np.diag(np.linalg.inv(whole)) ** 0.5)
    assert pickle.loads(pickle.dumps(GAMMA.interval())).numeric(SIZES) == approx(np.transpose(expected))


def test_nothing_is_claimed_without_regularity():
    asked = UNIFORM.asymptotic_law(), UNIFORM.standard_error(), UNIFORM.interval(), UNIFORM.mle_bias()
    assert {d.status for d in (*asked, UNIFORM.test("theta = 5", "wald"))} == {"nonexistent"}
    ratio = UNIFORM.test("theta = 5")
    assert ratio.numeric(SIZES) == approx(16 * np.log(5 / 4))
    assert ratio.numeric(2 * SIZES) == np.inf
    for test in (ratio, UNIFORM.test("theta = 5", "score")):
        assert test.degrees_of_freedom is None
        with pytest.raises(ss.SymstatError):
            test.p_value(SIZES)


def test_the_three_tests_of_a_poisson_mean():
    mean = COUNTS.mean()
    ratio = 2 * (stats.poisson.logpmf(COUNTS, mean) - stats.poisson.logpmf(COUNTS, 1.5)).sum()
    for kind, expected in {
        "lr": ratio,
        "wald": 7 * (mean - 1.5) ** 2 / mean,
        "score": 7 * (mean - 1.5) ** 2 / 1.5,
    }.items():
        test = POISSON.test("lambda = lambda_0", kind)
        assert test.numeric(COUNTS, lambda_0=1.5) == approx(expected)
        assert test.p_value(COUNTS, lambda_0=1.5) == approx(stats.chi2.sf(expected, 1))
    assert POISSON.test("lambda = 1.5").numeric([0, 0, 0]) == approx(9)
    assert f"{stats.chi2.sf(ratio, 1):.6g}" in str(POISSON.test("lambda = 1.5").at(COUNTS))


def test_a_null_that_fixes_some_parameters_or_all():
    t = stats.ttest_1samp(SIZES, 1).statistic
    assert NORMAL.test("mu = 1").numeric(SIZES) == approx(8 * np.log(1 + t**2 / 7))
    both = NORMAL.test("mu = 1, sigma = 2")
    expected = 2 * (stats.norm.logpdf(SIZES, SIZES.mean(), SIZES.std()) - stats.norm.logpdf(SIZES, 1, 2)).sum()
    assert both.p_value(SIZES) == approx(stats.chi2.sf(expected, 2))


def test_the_gamma_against_the_exponential():
    full = stats.gamma.logpdf(SIZES, *stats.gamma.fit(SIZES, floc=0))
    expected = 2 * (full - stats.expon.logpdf(SIZES, scale=SIZES.mean())).sum()
    assert GAMMA.test("alpha = 1").numeric(SIZES) == approx(expected)


def test_the_score_test_of_cell_probabilities_is_pearsons():
    cells, rows = ss.load("trinomial"), [[3, 5]]
    pearson = stats.chisquare([3, 5, 4], [3, 3, 6])
    assert cells.test("p = 1/4, q = 1/4", "score").p_value(rows, m=12) == approx(pearson.pvalue)
    assert cells.test("p = q", "score").numeric(rows, m=12) == approx(4 / 8)


def test_no_limit_on_the_boundary():
    model = ss.Model("exp(-(x - mu)^2 / 2) / sqrt(2 pi)", "x real", "mu >= 0")
    test = model.test("mu = 0")
    assert test.degrees_of_freedom is None
    assert "boundary" in str(test)
    assert [test.numeric(SIZES), test.numeric(-SIZES)] == approx([8 * SIZES.mean() ** 2, 0])
    assert model.test("mu = 1").degrees_of_freedom == 1


def test_no_limit_where_the_information_vanishes():
    model = ss.Model("exp(-(x - mu^3)^2 / 2) / sqrt(2 pi)", "x real", "mu")
    assert {model.test("mu = 0", kind).degrees_of_freedom for kind in ("lr", "wald", "score")} == {None}


@pytest.mark.parametrize(
    "null",
    ["lambda = -1", "lambda = 0", "lambda < 2", "x = 1", "mu = 1", "lambda = 1, lambda = 2", "lambda = 1, 2", "", 3],
)
def test_a_bad_null_is_refused(null):
    with pytest.raises(ss.SymstatError):
        POISSON.test(null)


def test_bad_options_are_refused():
    for ask in (
        lambda: POISSON.test("lambda = 1", "best"),
        lambda: POISSON.test("lambda = 1", level=0.9),
        lambda: POISSON.interval(level=95),
        lambda: POISSON.interval("profile"),
    ):
        with pytest.raises(ss.SymstatError):
            ask()


def test_first_order_biases_that_are_known():
    assert ss.load("exponential").mle_bias().numeric(n=20, lambda_=3) == approx(3 / 20)
    assert NORMAL.mle_bias().numeric(n=20, mu=1, sigma2=3) == approx([0, -3 / 20])
    # The shape of the Weibull law has the published first-order bias 1.3795 k/n.
    assert ss.load("weibull").mle_bias().numeric(100, 2, 5)[0] == approx(0.02759, rel=1e-4)


def test_an_implicit_bias_against_the_cumulants_of_an_exponential_family():
    model = ss.Model("(1 + x)^(-theta) exp(-x)", "x > 0", "theta > 0", normalize=True)
    grid = np.linspace(0, 60, 600_001)
    weights = np.exp(-grid) * (1 + grid) ** -1.5 * np.r_[0.5, np.ones(600_000)]
    t = -np.log1p(grid)
    t -= np.average(t, weights=weights)
    second, third = (np.average(t**k, weights=weights) for k in (2, 3))
    bias = model.mle_bias()
    assert bias.numeric(n=10, theta=1.5) == approx(-third / (2 * 10 * second**2), rel=1e-5)


def test_a_mixing_weight_has_no_first_order_bias():
    assert list(ss.Model("p exp(-x) + 2 (1 - p) exp(-2 x)", "x > 0", "0 < p < 1").mle_bias().value.values()) == [0]


def test_a_wald_null_with_no_gradient_has_no_chi_squared_limit():
    normal = ss.load("normal")
    assert normal.test("mu^2 = 0", kind="wald").degrees_of_freedom is None
    assert normal.test("mu^2 = 0", kind="lr").degrees_of_freedom == 1
