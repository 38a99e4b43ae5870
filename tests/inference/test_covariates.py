"""Observations with different laws, and censored ones, against closed forms and SciPy's optimisers."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

import symstat as ss

Z = np.array([0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0])
COUNTS, BINARY = np.array([1, 0, 2, 3, 2, 6, 5, 9]), np.array([0, 0, 1, 0, 1, 0, 1, 1])
REAL = np.array([0.9, 1.7, 3.4, 3.6, 5.5, 5.8, 7.4, 7.7])
TIMES, LOST = np.array([0.4, 1.1, 1.7, 2.3, 3.0, 3.0, 4.2]), np.array([0, 0, 1, 0, 1, 0, 1])


def test_poisson_with_exposure():
    model = ss.load("poisson-exposure")
    assert model.mle().status == "closed"
    assert model.mle().numeric(COUNTS, z=Z) == approx(COUNTS.sum() / Z.sum())
    assert model.fisher().numeric(beta=2, z=3)[0, 0] == approx(1.5)
    assert model.crlb().numeric(beta=2, z=Z)[0, 0] == approx(2 / Z.sum())
    assert model.standard_error().numeric(COUNTS, z=Z) == approx(COUNTS.sum() ** 0.5 / Z.sum())
    assert model.sufficient().numeric(COUNTS, z=Z) == approx(COUNTS.sum())


def test_a_line_through_the_origin():
    model, slope = ss.load("normal-through-origin"), Z @ REAL / (Z @ Z)
    variance = np.mean((REAL - slope * Z) ** 2)
    assert model.mle().numeric(REAL, z=Z) == approx([slope, variance])
    assert model.standard_error("beta").numeric(REAL, z=Z) == approx((variance / (Z @ Z)) ** 0.5)


def test_two_samples_by_an_indicator():
    density = "exp(-(x - mu - delta g)^2 / (2 sigma^2)) / sqrt(2 pi sigma^2)"
    model = ss.Model(density, "x real", ["mu", "delta", "sigma^2 > 0"], covariates="g = 0, 1")
    first, second = REAL[BINARY == 0], REAL[BINARY == 1]
    assert model.mle().status == "closed"
    expected = [first.mean(), second.mean() - first.mean(), (first.var() + second.var()) / 2]
    assert model.mle().numeric(REAL, g=BINARY) == approx(expected)
    t = stats.ttest_ind(first, second).statistic
    assert model.test("delta = 0").numeric(REAL, g=BINARY) == approx(8 * np.log(1 + t**2 / 6))


@pytest.mark.parametrize(
    ("name", "y", "mean", "variance"),
    [
        ("logistic-regression", BINARY, special.expit, lambda mu: mu * (1 - mu)),
        ("poisson-regression", COUNTS, np.exp, lambda mu: mu),
    ],
)
def test_regressions_with_the_canonical_link(name, y, mean, variance):
    model, design = ss.load(name), np.stack([np.ones(8), Z], axis=1)
    best = optimize.fsolve(lambda b: design.T @ (y - mean(design @ b)), [0.0, 0.0], xtol=1e-12)
    covariance = np.linalg.inv(design.T @ (variance(mean(design @ best))[:, None] * design))
    score = model.score().numeric(y, alpha=0.1, beta=0.2, z=Z)
    assert score.ravel() == approx(design.T @ (y - mean(0.1 + 0.2 * Z)))
    assert sorted(model.sufficient().numeric(y, z=Z)) == approx(design.T @ y)
    assert model.mle().numeric(y, z=Z) == approx(best)
    assert model.standard_error().numeric(y, z=Z) == approx(np.diag(covariance) ** 0.5)
    assert model.test("beta = 0", "wald").numeric(y, z=Z) == approx(best[1] ** 2 / covariance[1, 1])
    trend = (Z @ (y - y.mean())) ** 2 / (variance(y.mean()) * 8 * Z.var())
    assert model.test("beta = 0", "score").numeric(y, z=Z) == approx(trend)


def test_the_censored_exponential_is_events_over_total_time():
    estimate = ss.load("exponential").mle(censored=True)
    assert estimate.status == "closed"
    assert estimate.numeric(TIMES, censored=LOST == 1) == approx(4 / TIMES.sum())


def test_the_censored_weibull_profiles_to_one_equation():
    model, seen = ss.load("weibull"), LOST == 0

    def profiled(k):
        return 1 / k + np.log(TIMES[seen]).mean() - TIMES**k @ np.log(TIMES) / np.sum(TIMES**k)

    k, estimate = optimize.brentq(profiled, 0.1, 20), model.mle(censored=True)
    assert [e.is_Relational for e in estimate.value.values()] == [True, False]
    assert estimate.numeric(TIMES, censored=LOST) == approx([k, (np.sum(TIMES**k) / 4) ** (1 / k)])
    law = stats.weibull_min(1.3, scale=2)
    expected = law.logpdf(TIMES[seen]).sum() + law.logsf(TIMES[~seen]).sum()
    assert model.loglik(censored=True).numeric(TIMES, 1.3, 2, censored=LOST) == approx(expected)


def test_a_censored_count_is_known_only_to_be_larger():
    x, lost = np.array([1, 4, 2, 6]), np.array([0, 1, 0, 1])
    assert ss.load("geometric").mle(censored=True).numeric(x, censored=lost) == approx(2 / 13)


def test_censoring_below_a_moving_end_is_refused():
    with pytest.raises(ss.SymstatError, match="lower end"):
        ss.Model("exp(theta - x)", "x > theta", "theta").mle(censored=True)
