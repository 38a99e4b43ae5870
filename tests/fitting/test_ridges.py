"""Lifetime families that tend to other families: far limits, the intervals that reach them, and censoring."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import symstat as ss
from symstat.core.errors import DataError
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.stable import stabilised

DROP = stats.chi2.ppf(0.95, 1) / 2
X = stats.gamma.ppf((np.arange(100) + 0.5) / 100, 2, scale=5)


def highest(loglik, start):
    options = {"xatol": 1e-9, "fatol": 1e-12}
    return -optimize.minimize(lambda u: -loglik(*np.exp(u)), np.log(start), method="Nelder-Mead", options=options).fun


def test_a_higher_limit_beyond_a_valley_is_found():
    x = np.array(
        "2.43 1.38 .666 .334 2.23 2.18 1.35 1.63 1.68 .109 .624 .639 .183 2.66 1.09 2 .773 1.51 2.57 1.75 .333 1.11 "
        ".269 2.16 1 .614 .948 2.78 .794 .46 .889 .541 .11 .679 .59 .724 .661 1.48 1.37 .454 2.02".split(),
        dtype=float,
    )
    model = ss.load("generalized-gamma")
    limit = stats.powerlaw.logpdf(x, -1 / np.log(x / x.max()).mean(), scale=x.max()).sum()
    assert model.fit(x, local=True).loglik < limit
    with pytest.raises(DataError, match=f"p → ∞, where the log-likelihood reaches {limit:.2f}"[:-1]):
        model.fit(x)


def test_an_interval_reaches_a_limit_that_fits_well_enough():
    fit = ss.Model("a b (1 + b x)^(a-1) exp(1 - (1 + b x)^a)", "x > 0", "a, b > 0").fit(X)
    assert highest(lambda c, s: stats.gompertz.logpdf(X, c, scale=s).sum(), [2, 30]) > fit.loglik - DROP
    ends = fit.interval("profile")
    assert (ends["a"][1], ends["b"][0]) == (np.inf, 0)


def test_rounding_far_along_a_ridge_does_not_widen_an_interval():
    fit = ss.Model("(a b/s) (x/s)^(a-1)/(1 + (x/s)^a)^(b+1)", "x > 0", "a, b, s > 0").fit(X)
    low = fit.interval("profile")["a"][0]
    weibull = highest(lambda s: stats.weibull_min.logpdf(X, low, scale=s).sum(), [10])
    assert fit.loglik - weibull == pytest.approx(DROP, abs=1e-4)


def test_an_interval_spans_every_peak_that_is_high_enough():
    x = [-5, -4.9, 5, 5.2]
    fit = ss.Model("1/(pi (1 + (x - t)^2))", "x real", "t").fit(x)
    grid = np.linspace(-8, 8, 16001)
    kept = grid[stats.cauchy.logpdf(x, grid[:, None]).sum(axis=1) > fit.loglik - DROP]
    assert np.diff(kept).max() > 1
    assert fit.interval("profile")["t"] == pytest.approx((kept[0], kept[-1]), abs=2e-3)


def test_logarithms_beside_one_keep_their_digits_at_both_extremes():
    u = sp.Symbol("u", real=True)
    assert evaluate(stabilised(sp.log(1 + sp.exp(u))), {u: [-50, 900]}) == pytest.approx([np.exp(-50), 900], abs=0)
    # 1 - (1 - t)^3 is 3t for a small t, here too small for a float.
    tail = sp.log(1 - sp.exp(3 * sp.log(1 - sp.exp(-u)), evaluate=False))
    assert evaluate(stabilised(tail), {u: 5000}) == pytest.approx(np.log(3) - 5000, abs=1e-9)


@pytest.mark.parametrize("name", ["weibull", "log-logistic"])
def test_a_value_censored_at_zero_says_nothing(name):
    model = ss.load(name)
    without = model.fit([1, 2, 3], censored=[0, 0, 1])
    assert model.fit([0, 1, 2, 3], censored=[1, 0, 0, 1]).se == pytest.approx(without.se)


def test_tied_and_weighted_censored_values_are_all_counted():
    x, lost, counts = np.array([9, 1, 4, 9, 2, 6, 5.0]), np.array([1, 0, 1, 1, 0, 0, 0]), np.arange(1, 8)

    def loglik(shape, scale):
        law = stats.gamma(shape, scale=scale)
        return counts @ np.where(lost, law.logsf(x), law.logpdf(x))

    assert ss.load("gamma").fit(x, censored=lost, weights=counts).loglik == pytest.approx(highest(loglik, [2, 3]))


def test_a_mean_with_no_closed_form_can_be_estimated():
    model = ss.Model("a k x^(k-1) exp(-x^k) (1 - exp(-x^k))^(a-1)", "x > 0", "a, k > 0")
    fit = model.fit(X)
    mean = integrate.quad(stats.exponweib(*fit.estimates.values()).sf, 0, np.inf)[0]
    assert model.mean().status == "implicit"
    assert fit.estimate(model.mean()).estimate == pytest.approx(mean)


def test_a_quantile_with_no_formula_can_be_estimated():
    model = ss.Model("t^2/(1 + t) * (1 + x) exp(-t x)", "x > 0", "t > 0")
    fit = model.fit(X)

    def median(t):
        return optimize.brentq(lambda x: (1 + t * x / (1 + t)) * np.exp(-t * x) - 0.5, 0, 100, xtol=1e-14)

    t, found = fit.estimates["t"], fit.estimate(model.quantile().at(u=0.5))
    slope = (median(t + 1e-6) - median(t - 1e-6)) / 2e-6
    assert (found.estimate, found.se) == pytest.approx((median(t), -slope * fit.se["t"]))


def test_a_wald_interval_that_leaves_the_range_is_remarked_on():
    model = ss.load("exponential")
    assert "leaves the range" in model.fit([1, 2]).notes[0]
    assert not model.fit(X).notes


def test_resamples_of_censored_data_are_fitted_as_they_would_be_alone():
    model, x = ss.load("gamma"), np.minimum(X[::4], 12)
    fit = model.fit(x, censored=x == 12)
    counts = np.random.default_rng(0).integers(3, size=(2, len(x)))
    together = fit.procedure(Sample(fit.sample.columns, counts)).values
    alone = [list(model.fit(np.repeat(x, k), censored=np.repeat(x == 12, k)).estimates.values()) for k in counts]
    assert together == pytest.approx(np.array(alone), rel=1e-5)
