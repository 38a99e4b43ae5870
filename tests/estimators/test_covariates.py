"""Estimators in models with covariates, against enumeration and least squares."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import symstat as ss

Z = np.array([0.5, 1.0, 2.5])
exposure = ss.Model("(b z)^x exp(-b z)/x!", "x = 0, 1, ...", "b > 0", covariates="z > 0")
line = ss.Model("exp(-(x - a - b z)^2/(2 v))/sqrt(2 pi v)", "-oo < x < oo", ["a", "b", "v > 0"], covariates="z")


@pytest.mark.parametrize(
    ("statistic", "function"),
    [
        ("sum(x)/sum(z)", lambda x: x.sum(axis=1) / Z.sum()),
        ("sum(z x)/sum(z^2)", lambda x: x @ Z / (Z @ Z)),
        ("mean(x) sum(x/z)", lambda x: x.mean(axis=1) * (x / Z).sum(axis=1)),
    ],
)
def test_moments_agree_with_enumeration(statistic, function):
    counts = np.array(list(product(range(22), repeat=3)))
    chances, values = stats.poisson(0.8 * Z).pmf(counts).prod(axis=1), function(counts)
    estimator = exposure.estimator(statistic)
    assert estimator.bias().numeric(z=Z, n=3, b=0.8) == pytest.approx(chances @ values - 0.8, abs=1e-9)
    assert estimator.mse().numeric(z=Z, n=3, b=0.8) == pytest.approx(chances @ (values - 0.8) ** 2)


def test_the_umvues_of_a_line_are_those_of_least_squares():
    data = {"z": np.array([0.0, 1, 3, 4]), "x": np.array([1.0, 0.5, 4, 3])}
    (slope, _), (squares,), *_ = np.polyfit(data["z"], data["x"], 1, full=True)
    assert line.umvue("b").numeric(data) == pytest.approx(slope)
    assert line.umvue("v").numeric(data) == pytest.approx(squares / 2)


def test_cases_that_differ_between_observations_stay_in_their_sum():
    model = ss.Model("1/(b z)", "0 < x < b z", "b > 0", covariates="z > 0")
    share = model.estimator("mean(I(x > 1))").expectation()
    assert share.numeric(z=Z, n=3, b=1.5) == pytest.approx(stats.uniform(0, 1.5 * Z).sf(1).mean())


def test_efficiency_and_limits():
    pooled = exposure.estimator("sum(x)/sum(z)")
    assert pooled.efficiency().value == 1
    assert exposure.estimator("mean(x/z)").rao_blackwell().numeric({"z": Z, "x": [1, 0, 5]}) == pytest.approx(1.5)
    assert pooled.consistent("mse").status == "undecided"  # true just if Σz grows without bound
