"""Most powerful tests and exact intervals, against SciPy's distributions."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import symstat as ss

EXPONENTIAL, UNIFORM, NORMAL, COIN = map(ss.load, ("exponential", "uniform", "normal", "bernoulli"))
SIZES = np.array([0.6, 2.3, 1.1, 4.0, 1.9, 0.8, 2.7, 1.4])
TAILS = np.array([0.025, 0.975])


def test_the_exponential_rate():
    test = EXPONENTIAL.test("lambda <= 2", "ump")
    critical = stats.gamma.ppf(0.05, 8, scale=1 / 2)
    assert test.region.rel_op == "<"
    assert test.critical_value.numeric(n=8) == approx(critical)
    assert test.power.numeric(n=8, lambda_=[2, 3]) == approx([0.05, stats.gamma.cdf(critical, 8, scale=1 / 3)])
    assert test.p_value(SIZES) == approx(stats.gamma.cdf(SIZES.sum(), 8, scale=1 / 2))
    assert EXPONENTIAL.interval("exact").numeric(SIZES) == approx(stats.gamma.ppf(TAILS, 8) / SIZES.sum())


def test_the_uniform_end_point():
    test = UNIFORM.test("theta = theta_0", "ump", alpha=0.1)
    assert test.power.numeric(n=5, theta=[1, 2, 3], theta_0=2) == approx([0, 0.1, 1 - 0.9 * (2 / 3) ** 5])
    assert UNIFORM.interval("exact").numeric(SIZES) == approx(4 / stats.beta.ppf(TAILS[::-1], 8, 1))


def test_the_normal_mean_and_variance():
    mean = stats.ttest_1samp(SIZES, 0).confidence_interval(0.95)
    variance = 8 * SIZES.var() / stats.chi2.ppf(TAILS[::-1], 7)
    assert NORMAL.interval("exact").numeric(SIZES) == approx(np.array([mean, variance]))
    assert NORMAL.interval("exact", "1/sigma").numeric(SIZES) == approx(variance[::-1] ** -0.5)
    assert np.isnan(NORMAL.interval("exact").numeric([1.0])).all()


def test_neyman_pearson_for_two_normal_laws():
    test = NORMAL.test("mu = 1, sigma = 2", "ump", alternative="mu = 0, sigma = 2")
    critical = stats.norm.ppf(0.05, 9, 6)
    assert test.critical_value.numeric(n=9) == approx(critical)
    assert test.power.numeric(n=9, mu=0) == approx(stats.norm.cdf(critical, 0, 6))


@pytest.mark.parametrize("null", ["p <= 0.3", "p >= 0.3"])
def test_a_randomised_test_has_exactly_its_size(null):
    test, counts = COIN.test(null, "ump"), np.arange(21)
    c, chance = test.critical_value.numeric(n=20), test.randomisation.numeric(n=20)
    rejects = (counts > c if "<" in null else counts < c) + chance * (counts == c)
    assert 0 <= chance <= 1
    assert rejects @ stats.binom.pmf(counts, 20, 0.3) == approx(0.05)
    assert test.power.numeric(n=20, p=0.45) == approx(rejects @ stats.binom.pmf(counts, 20, 0.45))
    expected = stats.binomtest(9, 20, 0.3, "greater" if "<" in null else "less").pvalue
    assert test.p_value([1] * 9 + [0] * 11) == approx(expected)


@pytest.mark.parametrize("successes", [0, 3, 10])
def test_clopper_pearson(successes):
    data = [1] * successes + [0] * (10 - successes)
    assert COIN.interval("exact").numeric(data) == approx(stats.binomtest(successes, 10).proportion_ci())


def test_a_count_with_exposures():
    low, high = ss.load("poisson-exposure").interval("exact").numeric([2, 5], z=[1.5, 2.5])
    assert [stats.poisson.sf(6, 4 * low), stats.poisson.cdf(7, 4 * high)] == approx([0.025, 0.025])


def test_a_pivot_within_the_mle():
    spread = np.log(SIZES / SIZES.min()).sum()
    assert ss.load("pareto").interval("exact", "alpha").numeric(SIZES) == approx(stats.gamma.ppf(TAILS, 7) / spread)


def test_the_cauchy_has_no_monotone_ratio_and_only_a_neyman_pearson_region():
    cauchy = ss.Model("1 / (pi (1 + (x - theta)^2))", "x real", "theta")
    assert EXPONENTIAL.monotone_likelihood_ratio()
    assert not cauchy.monotone_likelihood_ratio()
    assert cauchy.test("theta <= 0", "ump").status == cauchy.interval("exact").status == "undecided"
    test = cauchy.test("theta = 0", "ump", alternative="theta = 1")
    assert test.numeric(SIZES) == approx((stats.cauchy.logpdf(SIZES, 1) - stats.cauchy.logpdf(SIZES)).sum())
    assert test.power.status == "undecided"


def test_no_test_is_best_on_both_sides():
    assert EXPONENTIAL.test("lambda = 2", "ump", alternative="lambda != 2").status == "nonexistent"


@pytest.mark.parametrize(
    "options", [{"alternative": "lambda < 2"}, {"alternative": "lambda > 5"}, {"alpha": 5}, {"alternative": 1}]
)
def test_a_bad_alternative_or_size_is_refused(options):
    with pytest.raises(ss.SymstatError):
        EXPONENTIAL.test("lambda <= 2", "ump", **options)


@pytest.mark.parametrize(
    ("mean", "target", "low", "high"),
    [
        ("t^2", "t", 0, lambda m: m**0.5),
        ("t", "t^2", 0, lambda m: m**2),
        ("t", "1/t", lambda m: 1 / m, np.inf),
    ],
)
def test_an_end_that_no_parameter_gives_stops_at_the_edge(mean, target, low, high):
    model = ss.Model(f"exp(-(x - {mean})^2/2)/sqrt(2 pi)", "-oo < x < oo", "t > 0")
    largest = 0.1 + stats.norm.ppf(0.975) / 2  # the interval for the mean reaches below 0
    expected = [end(largest) if callable(end) else end for end in (low, high)]
    assert list(model.interval("exact", target=target).numeric([0.3, -0.1, 0.6, -0.4])) == pytest.approx(expected)


def test_a_strict_null_does_not_reach_its_bound_in_whole_numbers():
    model = ss.Model("exp(-(x - t)^2/2)/sqrt(2 pi)", "-oo < x < oo", "t = 0, 1, ...")
    with pytest.raises(ss.SymstatError, match="last value"):
        model.test("t < 2", "ump")
    assert model.test("t <= 1", "ump").critical_value.numeric(n=4) == approx(stats.norm.ppf(0.95, 4, 2))
