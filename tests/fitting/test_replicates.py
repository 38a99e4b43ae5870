"""The bootstrap and simulation studies."""

from functools import cache

import joblib
import numpy as np
import pytest
from scipy import stats

import symstat as ss

load = cache(ss.load)
X = np.random.default_rng(1).gamma(2, 3, 40)
KINDS = ("percentile", "reflected", "t", "bca")


@pytest.mark.parametrize(("kind", "method"), [("percentile", "percentile"), ("reflected", "basic"), ("bca", "BCa")])
def test_intervals_agree_with_scipy(kind, method):
    expected = stats.bootstrap((X,), np.var, n_resamples=20_000, method=method, random_state=1)
    for statistic in (np.var, "mean((x - mean(x))^2)"):
        result = ss.bootstrap(X, statistic, 20_000, seed=1)
        assert result.interval(kind) == pytest.approx(tuple(expected.confidence_interval), abs=0.2 * result.se)
        assert result.se == pytest.approx(expected.standard_error, rel=0.03)


def test_the_parametric_t_interval_of_an_exponential_rate_is_the_exact_one():
    interval = load("exponential").fit(X).bootstrap(20_000, parametric=True, seed=1).interval("t")
    assert interval["lambda"] == pytest.approx(stats.gamma.ppf([0.025, 0.975], 40) / X.sum(), rel=0.01)


def test_a_function_of_rows_and_its_nested_t_interval():
    result = ss.bootstrap({"a": X, "b": X[::-1]}, lambda rows: np.mean(rows["a"] - rows["b"]), 100, seed=1)
    assert result.interval("t") == pytest.approx(stats.ttest_rel(X, X[::-1]).confidence_interval(), abs=0.8)


def test_every_interval_covers_near_its_level():
    model, covered = load("exponential"), {kind: [] for kind in ("wald", "profile", *KINDS)}
    for seed, x in enumerate(model.sample((200, 80), seed=1, lambda_=2)):
        fit = model.fit(x)
        replicates = fit.bootstrap(300, seed=seed)
        for kind, hits in covered.items():
            low, high = (replicates if kind in KINDS else fit).interval(kind, 0.8)["lambda"]
            hits.append(low < 2 < high)
    assert {kind: np.mean(hits) for kind, hits in covered.items()} == pytest.approx(
        dict.fromkeys(covered, 0.8), abs=0.07
    )


def test_an_end_point_gets_the_parametric_reflected_interval():
    fit = load("uniform").fit(X)
    result = fit.bootstrap(20_000, seed=1)
    assert result.interval()["theta"] == pytest.approx(X.max() * (2 - np.array([0.975, 0.025]) ** (1 / 40)), rel=3e-3)
    refused = (
        lambda: result.interval("percentile"),
        lambda: fit.bootstrap(parametric=False),
        lambda: ss.bootstrap(X, "max(x)"),
        lambda: ss.bootstrap(X, max, 200, seed=1),
    )
    for call in refused:
        with pytest.raises(ss.SymstatError, match="cannot cover an end"):
            call()


def test_failed_replicates_are_counted():
    result = load("gamma").fit([1, 2, 4]).bootstrap(900, seed=1)
    assert result.failed == pytest.approx(100, abs=30)  # a ninth of the resamples are constant
    assert len(result.replicates) == 900 - result.failed
    assert f"left out: {result.failed}" in str(result)


def test_frequency_weights_are_resampled_as_observations():
    values, counts = np.arange(5), np.array([40, 70, 50, 30, 10])
    se = load("poisson").fit(values, weights=counts).bootstrap(4000, seed=1).se["lambda"]
    assert se == pytest.approx(np.repeat(values, counts).std() / np.sqrt(200), rel=0.04)


def test_the_same_numbers_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    fit = load("gamma").fit(X)
    alone = fit.bootstrap(4500, parametric=True, seed=7, jobs=1).replicates
    study = {"n": 10, "replicates": 2100, "k": 2, "lambda_": 3, "seed": 7, "derived": False}
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", protocol="tcp", **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert np.array_equal(fit.bootstrap(4500, parametric=True, seed=7, jobs=-1).replicates, alone)
        assert load("weibull").simulate(jobs=-1, **study).json() == load("weibull").simulate(jobs=1, **study).json()


def test_a_study_sets_the_derived_values_beside_the_simulated():
    study = load("exponential").simulate([10, 40], 4000, estimators=["mle", "(n - 1)/sum(x)"], lambda_=2, seed=1)
    assert [row.derived_bias for row in study.rows] == pytest.approx([2 / 9, 0, 2 / 39, 0])
    assert study.rows[1].derived_mse == pytest.approx(4 / 8)
    for row in study.rows:
        assert abs(row.bias - row.derived_bias) < 4 * row.bias_se
        assert abs(row.mse - row.derived_mse) < 4 * row.mse_se
    assert study.rows[2].coverage == pytest.approx(0.95, abs=0.015)
    assert list(study.plot().axes[0].lines[0].get_ydata()) == [study.rows[0].bias, study.rows[2].bias]


def test_a_study_of_an_implicit_mle_has_first_order_values():
    (row,) = load("cauchy-location").simulate(100, 1000, theta=5, seed=1).rows
    assert (row.derived_mse, row.exact) == (pytest.approx(2 / 100), False)
    assert row.mse == pytest.approx(0.02, rel=0.2)
