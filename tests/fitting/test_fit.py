import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

import symstat as ss

load = cache(ss.load)
SHARED = Path(__file__).parents[3] / "shared" / "data" / "fits"
REFERENCE = json.loads((SHARED / "reference.json").read_text()) if SHARED.is_dir() else []
X = np.random.default_rng(1).gamma(2, 3, 120)


def values(result):
    return np.array(list(result.values()))


@pytest.mark.skipif(not REFERENCE, reason="the reference fits are not beside this checkout")
@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
def test_reference_fits(case):
    fit = ss.Model(**case["model"]).fit(SHARED / case["file"], column=case["column"], weights=case.get("weights"))
    assert values(fit.estimates) == pytest.approx(case["mle"], rel=1e-11)
    assert values(fit.se) == pytest.approx(case["se"], rel=1e-9)
    assert fit.loglik == pytest.approx(case["loglik"], rel=1e-12)


def test_gamma_against_scipy_and_its_information():
    fit = load("gamma").fit(X)
    a, _, scale = stats.gamma.fit(X, floc=0)
    information = len(X) * np.array([[special.polygamma(1, a), -scale], [-scale, a * scale**2]])
    loglik = stats.gamma.logpdf(X, a, scale=scale).sum()
    assert values(fit.estimates) == pytest.approx([a, 1 / scale], rel=1e-9)
    assert values(fit.estimates) == pytest.approx(load("gamma").mle().numeric(X), rel=1e-14)
    assert fit.covariance == pytest.approx(np.linalg.inv(information), rel=1e-8)
    assert [fit.loglik, fit.aic, fit.bic] == pytest.approx([loglik, 4 - 2 * loglik, 2 * np.log(120) - 2 * loglik])
    mean = fit.estimate(load("gamma").mean())
    assert [mean.estimate, mean.se] == pytest.approx([X.mean(), scale * np.sqrt(a / 120)])


def test_expected_information_on_request():
    assert load("cauchy-location").fit(X, information="expected").se["theta"] == pytest.approx(np.sqrt(2 / 120))


def test_weights_are_frequencies():
    counts = np.arange(120) % 4
    weighted, repeated = load("weibull").fit(X, weights=counts), load("weibull").fit(np.repeat(X, counts))
    assert weighted.n == 180
    assert values(weighted.se) == pytest.approx(values(repeated.se), rel=1e-8)
    assert weighted.gof().to_dict() == pytest.approx(repeated.gof().to_dict())


def test_moments_with_the_delta_method():
    fit = load("gamma").fit(X, method="mom")
    a = X.mean() ** 2 / X.var()
    assert [fit.estimates["alpha"], fit.se["alpha"]] == pytest.approx([a, np.sqrt(2 * a * (a + 1) / 120)])
    outside = load("linear-angular").fit([0.9, 0.8, 0.4], method="mom")
    assert outside.estimates["omega"] == pytest.approx(2.1)
    assert "outside the parameter space" in outside.notes[0]


def test_a_function_that_does_not_exist_at_the_estimates_is_refused():
    with pytest.raises(ss.SymstatError, match="at the estimates"):
        load("pareto").fit(X).estimate(load("pareto").mean())


def test_profile_interval():
    def fall(a):
        return stats.gamma.logpdf(X, a, scale=X.mean() / a).sum() - fit.loglik + stats.chi2.ppf(0.9, 1) / 2

    fit = load("gamma").fit(X)
    ends = [optimize.brentq(fall, far, fit.estimates["alpha"]) for far in (0.1, 50)]
    assert fit.interval("profile", 0.9)["alpha"] == pytest.approx(ends, rel=1e-7)


def test_profile_interval_at_an_end_of_the_support_is_the_exact_one():
    assert load("uniform").fit([1, 3, 2]).interval("profile")["theta"] == pytest.approx([3, 3 / 0.05 ** (1 / 3)])


def test_distances():
    fit = load("weibull").fit(X)
    law = stats.weibull_min(fit.estimates["k"], scale=fit.estimates["lambda"])
    x, odd = np.sort(X), 2 * np.arange(120) + 1
    assert fit.gof().ks == pytest.approx(stats.kstest(X, law.cdf).statistic)
    assert fit.gof().ad == pytest.approx(-120 - np.mean(odd * (law.logcdf(x) + law.logsf(x[::-1]))))


def test_chi_square_table():
    counts = np.array([14, 30, 26, 17, 9, 3, 1])
    table = load("poisson").fit(np.arange(7), weights=counts).gof()
    law = stats.poisson(counts @ np.arange(7) / 100)
    expected = stats.chisquare([14, 30, 26, 17, 13], 100 * np.r_[law.pmf(range(4)), law.sf(3)], ddof=1)
    assert table.cells == ("0", "1", "2", "3", "4 or more")
    assert [table.chi2, table.p] == pytest.approx(list(expected), rel=1e-6)


def test_comparison_ranks_by_aic_and_says_what_failed():
    table = ss.compare(load("exponential"), load("gamma"), load("beta"), data=X)
    assert [row["model"] for row in table.rows] == ["Gamma", "Exponential"]
    assert "outside the support" in table.failed["Beta"]
    with pytest.raises(ss.DataError, match="different data"):
        ss.compare(table.best, load("exponential").fit(X + 1))


@pytest.mark.parametrize(("name", "family"), [("logistic-regression", "Binomial"), ("poisson-regression", "Poisson")])
def test_regressions_agree_with_statsmodels(name, family):
    sm, rng = pytest.importorskip("statsmodels.api"), np.random.default_rng(2)
    z = rng.normal(2000, 10, 400)
    y = rng.poisson(np.exp((z - 2000) / 10))
    y = np.minimum(y, 1) if family == "Binomial" else y
    expected = sm.GLM(y, sm.add_constant(z), getattr(sm.families, family)()).fit(tol=1e-13)
    fit = load(name).fit(y, z=z)
    assert values(fit.estimates) == pytest.approx(expected.params, rel=1e-8)
    assert values(fit.se) == pytest.approx(expected.bse, rel=1e-7)


@pytest.mark.parametrize(
    ("name", "y", "z"),
    [
        ("logistic-regression", [0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6]),
        ("logistic-regression", [0, 0, 1, 0, 1, 1], [1, 2, 3, 3, 4, 5]),
        ("poisson-regression", [0, 0, 3, 4], [0, 0, 1, 1]),
    ],
)
def test_separation_is_reported(name, y, z):
    with pytest.raises(ss.DataError, match="separation"):
        load(name).fit(y, z=z)


def test_censoring():
    times, lost = np.minimum(X, 8), X > 8
    exponential = load("exponential").fit(times, censored=lost)
    rate = (~lost).sum() / times.sum()
    assert [exponential.estimates["lambda"], exponential.se["lambda"]] == pytest.approx(
        [rate, rate / np.sqrt((~lost).sum())]
    )
    k, _, scale = stats.weibull_min.fit(stats.CensoredData.right_censored(times, lost), floc=0)
    assert values(load("weibull").fit(times, censored=lost).estimates) == pytest.approx([k, scale], rel=1e-4)


def test_censoring_where_the_survival_function_has_no_derivative_in_the_shape():
    times, lost = np.minimum(X, 8), X > 8
    fit = load("gamma").fit(times, censored=lost)

    def loglik(a, rate):
        return np.where(lost, stats.gamma.logsf(times * rate, a), stats.gamma.logpdf(times, a, scale=1 / rate)).sum()

    best = values(fit.estimates)
    assert fit.loglik == pytest.approx(loglik(*best))
    assert [loglik(*best + h) - loglik(*best - h) for h in 1e-5 * np.eye(2)] == pytest.approx([0, 0], abs=1e-9)


def test_several_variables():
    counts = np.random.default_rng(3).multinomial(6, [0.2, 0.3, 0.5], 50)[:, :2]
    fit = load("trinomial").fit(counts, m=6)
    p = counts.mean(axis=0) / 6
    assert fit.covariance == pytest.approx((np.diag(p) - np.outer(p, p)) / 300)


def test_views(tmp_path):
    fit = ss.Model("t exp(-t x)", "x > 0", "t > 0", name=r"50% $\input{x}_").fit(X)
    results = [fit, fit.interval("profile"), fit.gof(), fit.estimate("1/t"), fit.bootstrap(50, seed=1), ss.compare(fit)]
    assert f"{1 / X.mean():.6g}" in str(fit)
    assert all(json.loads(result.json()) and "|" in result._repr_markdown_() for result in results)
    if shutil.which("pdflatex"):
        ss.Document().add(*results).save(tmp_path / "fit.tex")
        subprocess.run(["pdflatex", "-halt-on-error", "fit.tex"], cwd=tmp_path, check=True, capture_output=True)


def test_the_likelihood_plot_is_the_likelihood():
    axes = load("exponential").fit(X).plot().axes
    rate, height = axes[2].lines[0].get_data()
    assert len(axes) == 3
    assert height == pytest.approx(120 * np.log(rate * X.mean()) - rate * X.sum() + 120, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ml"}, "mle, mom"),
        ({"alpha": 2}, "not an option"),
        ({"censored": X > 8, "method": "mom"}, "censored"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ss.SymstatError, match=message):
        load("gamma").fit(X, **options)
