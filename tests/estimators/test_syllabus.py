"""The estimator results of the two courses."""

import numpy as np
import pytest
import sympy as sp

import symstat as ss

SPREAD = "sum((x - mean(x))^2)"
COUNTS = np.array([2, 0, 3, 1, 1, 4])
poisson = ss.Model("lambda^x exp(-lambda)/x!", "x = 0, 1, ...", "lambda > 0")
bernoulli = ss.Model("p^x (1-p)^(1-x)", "x = 0, 1", "0 < p < 1")
uniform = ss.Model("1/theta", "0 < x < theta", "theta > 0")
exponential = ss.Model("lambda exp(-lambda x)", "x > 0", "lambda > 0")
normal = ss.Model("exp(-(x - mu)^2/(2 sigma^2))/sqrt(2 pi sigma^2)", "-oo < x < oo", ["mu", "sigma^2 > 0"])


def test_poisson_standard_error_and_sampling_law():
    mean = poisson.estimator("mean(x)")
    assert mean.standard_error().numeric(n=8, lambda_=2) == pytest.approx(0.5)
    assert mean.distribution().numeric(n=4, lambda_=0.5, t=3) == pytest.approx(np.exp(-2) * 8 / 6)


def test_mse_is_variance_plus_squared_bias():
    terms = sp.Add.make_args(ss.any_law().mse_decomposition().value)
    assert sorted((term.as_base_exp()[0].text[:3], term.as_base_exp()[1]) for term in terms) == [("Bia", 2), ("Var", 1)]


def test_sample_variance_under_any_law():
    law = ss.any_law()
    assert law.estimator(SPREAD + "/(n - 1)", "sigma^2").bias().value == 0
    divisor_n = law.estimator(SPREAD + "/n", "sigma^2")
    assert divisor_n.expectation().numeric(n=5, sigma2=3) == pytest.approx(12 / 5)
    assert divisor_n.consistent()
    assert divisor_n.consistent("mse")


def test_variance_of_the_sample_variance_against_enumeration():
    values = np.array([0.0, 1.0, 4.0])
    samples = np.stack(np.meshgrid(*[values] * 4), axis=-1).reshape(-1, 4)
    found = ss.any_law().estimator(SPREAD + "/(n - 1)", "sigma^2").variance()
    moments = {"sigma2": values.var(), "mu_4": ((values - values.mean()) ** 4).mean()}
    assert found.numeric(n=4, **moments) == pytest.approx(samples.var(axis=1, ddof=1).var())


def test_equal_weights_are_best():
    assert ss.any_law().blue().numeric(COUNTS) == pytest.approx(COUNTS.mean())


def test_exponential_mle_is_biased_upwards():
    bias = exponential.estimator(exponential.mle()).bias()
    assert bias.numeric(n=5, lambda_=2) == pytest.approx(0.5)
    assert not np.isfinite(bias.numeric(n=1, lambda_=2))


def test_normal_mle_of_the_variance_is_biased_downwards():
    assert normal.estimator(normal.mle(), "sigma^2").bias().numeric(n=4, sigma2=2) == pytest.approx(-0.5)


def test_uniform_maximum_and_its_correction():
    assert uniform.estimator(uniform.mle()).bias().numeric(n=4, theta=10) == pytest.approx(-2)
    assert uniform.umvue("theta").numeric([1, 3, 2]) == pytest.approx(4)
    assert uniform.estimator(uniform.umvue("theta")).bias().value == 0


def test_the_bound_is_attained_or_not():
    assert poisson.estimator("mean(x)").efficiency().value == 1
    assert "is attained" in str(poisson.estimator("mean(x)").efficiency())
    assert "not attained" in str(normal.estimator(SPREAD + "/(n - 1)", "sigma^2").efficiency())


def test_relative_efficiency_is_the_other_variance_over_this_one():
    assert uniform.estimator("(n + 1)/n * max(x)").efficiency("2 mean(x)").numeric(n=7) == pytest.approx(3)
    median = normal.estimator("median(x)", "mu")
    assert median.efficiency("mean(x)", asymptotic=True).value == 2 / sp.pi


def test_best_asymptotically_normal():
    assert exponential.estimator(exponential.mle()).efficiency(asymptotic=True).value == 1


def test_rao_blackwell_shows_the_conditional_law_and_both_variances():
    improved = poisson.estimator("x[1]").rao_blackwell()
    assert improved.numeric(COUNTS) == pytest.approx(COUNTS.mean())
    assert "Binomial(T, 1/n)" in str(improved)
    assert "λ/n ≤ λ" in str(improved)
    assert uniform.estimator("2 x[1]").rao_blackwell().numeric([1, 3, 2]) == pytest.approx(4)


def test_bernoulli_sum_is_complete_and_the_mean_is_best():
    assert bernoulli.complete()
    assert bernoulli.umvue("p").numeric([1, 0, 1, 1]) == pytest.approx(0.75)


def test_the_odds_are_consistent_but_not_in_mean_square():
    odds = bernoulli.estimator("mean(x)/(1 - mean(x))", "p/(1 - p)")
    assert odds.consistent()
    assert odds.expectation().status == "nonexistent"
    assert not odds.consistent("mse")


def test_unbiased_does_not_make_consistent():
    first = poisson.estimator("x[1]")
    assert first.bias().value == 0
    assert not first.consistent()
    assert not first.consistent("mse")
