"""Priors and posteriors, against SciPy's distributions and quadrature."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

import symstat as ss

COIN, POISSON, NORMAL, UNIFORM = map(ss.load, ("bernoulli", "poisson", "normal", "uniform"))
COUNTS, SIZES = np.array([2, 0, 3, 1, 4]), np.array([0.6, 2.3, 1.1, 4.0, 1.9])


def test_jeffreys_prior_and_its_propriety():
    assert COIN.jeffreys().proper is True
    assert COIN.jeffreys().numeric(p=0.2) == approx(stats.beta.pdf(0.2, 0.5, 0.5))
    assert POISSON.jeffreys().proper is NORMAL.jeffreys().proper is False
    assert POISSON.jeffreys().numeric(lambda_=4) == approx(0.5)
    assert UNIFORM.jeffreys().status == "nonexistent"


def test_conjugate_priors_in_their_usual_parameters():
    assert POISSON.conjugate_prior().numeric(lambda_=2, a=3, b=4) == approx(stats.gamma.pdf(2, 3, scale=1 / 4))
    after = POISSON.posterior(POISSON.conjugate_prior()).numeric(COUNTS, lambda_=2, a=3, b=4)
    assert after == approx(stats.gamma.pdf(2, 13, scale=1 / 9))
    after = UNIFORM.posterior(UNIFORM.conjugate_prior()).numeric(SIZES, theta=[3, 5], a=2, b=1)
    assert after == approx(stats.pareto.pdf([3, 5], 7, scale=4))


def test_a_prior_as_text_with_a_large_sample():
    data, prior = np.repeat([1, 0], [3000, 7000]), {"prior": "p^(a-1) (1-p)^(b-1)", "known": "a > 0, b > 0"}
    assert COIN.posterior(**prior).numeric(data, p=0.31, a=2, b=3) == approx(stats.beta.pdf(0.31, 3002, 7003))
    assert COIN.posterior_mean(**prior).numeric(data, a=2, b=3) == approx(3002 / 10005)


def test_a_prior_as_a_model_whose_names_are_taken():
    mean = ss.load("normal", known="sigma").posterior_mean(NORMAL).numeric(SIZES, sigma2=2, mu_0=1, sigma_02=3)
    assert mean == approx((1 / 3 + SIZES.sum() / 2) / (1 / 3 + 5 / 2))


def test_a_prior_on_two_points():
    odds = 2 * np.prod(stats.poisson.pmf(COUNTS, 3) / stats.poisson.pmf(COUNTS, 1))
    after = POISSON.posterior(ss.Model({"x = 1": "1/3", "x = 3": "2/3"})).numeric(COUNTS, lambda_=[1, 2, 3])
    assert after == approx(np.array([1, 0, odds]) / (1 + odds))


def test_two_parameters_under_an_improper_prior():
    mean = NORMAL.posterior_mean("1/sigma^2")
    assert mean.numeric(SIZES) == approx([SIZES.mean(), 5 * SIZES.var() / 2])
    assert np.isnan(mean.numeric(SIZES[:3])).all()


def test_an_improper_posterior_is_no_answer():
    assert np.isnan(POISSON.posterior("1/lambda").numeric([0, 0], lambda_=1))
    assert POISSON.posterior("exp(lambda^2)").status == "nonexistent"


@pytest.mark.parametrize(
    ("model", "prior", "data", "kernel", "low"),
    [
        (
            ss.Model("1 / (pi (1 + (x - theta)^2))", "x real", "theta"),
            "exp(-theta^2 / 8)",
            SIZES,
            lambda t: np.exp(-(t**2) / 8) * stats.cauchy.pdf(SIZES, t).prod(),
            -20,
        ),
        (POISSON, "1 / (1 + lambda^3)", COUNTS, lambda t: stats.poisson.pmf(COUNTS, t).prod() / (1 + t**3), 0),
    ],
)
def test_an_implicit_posterior(model, prior, data, kernel, low):
    mass, first = (integrate.quad(lambda t, k=k: t**k * kernel(t), low, 20, epsabs=0)[0] for k in (0, 1))
    assert model.posterior_mean(prior).numeric(data) == approx(first / mass)
    assert model.posterior(prior).numeric(data, 1.5) == approx(kernel(1.5) / mass)


@pytest.mark.parametrize(
    ("prior", "options"),
    [("1 - lambda", {}), ("x", {}), ("exp(-b lambda)", {}), (NORMAL, {}), ("1", {"b": 2}), (COIN.jeffreys(), {})],
)
def test_a_bad_prior_is_refused(prior, options):
    with pytest.raises(ss.SymstatError):
        POISSON.posterior(prior, **options)


def test_a_posterior_is_zero_where_the_data_exclude_the_parameter():
    posterior = ss.Model("1/t", "t < x < 2 t", "t > 0").posterior("1/t")
    assert posterior.numeric([1.2, 1.9], t=[0.5, 1, 2]) == pytest.approx([0, 2 / (0.95**-2 - 1.2**-2), 0])
    assert np.isnan(posterior.numeric([1, 3], t=[0.5, 2])).all()
