import numpy as np
import pytest
from scipy import stats

import symstat as ss
from symstat.numerics.sampling import GridLaw

LINE = "-oo < x < oo"
NORMAL = ("exp(-(x - a)^2 / (2 b^2)) / (b sqrt(2 pi))", LINE, ["a", "b > 0"])
GAMMA = ("b^a x^(a - 1) exp(-b x) / gamma(a)", "x > 0", ["a > 0", "b > 0"])
POISSON = ("exp(-a) a^x / x!", "x = 0, 1, ...", "a > 0")
LAWS = [
    (NORMAL, {"a": 1e9, "b": 1}, stats.norm(1e9, 1)),
    (NORMAL, {"a": 5, "b": 1e-6}, stats.norm(5, 1e-6)),
    (GAMMA, {"a": 0.05, "b": 3}, stats.gamma(0.05, scale=1 / 3)),
    (GAMMA, {"a": 1e5, "b": 1e-3}, stats.gamma(1e5, scale=1e3)),
    (("a / x^(a + 1)", "x > 1", "a > 0"), {"a": 0.2}, stats.pareto(0.2)),
    (("1 / a", "0 < x < a", "a > 0"), {"a": 3}, stats.uniform(0, 3)),
    (({"0 < x <= a": "2 x / a", "a < x < 1": "2 (1 - x) / (1 - a)"}, None, "0 < a < 1"), {"a": 0.3}, stats.triang(0.3)),
    (POISSON, {"a": 2.5}, stats.poisson(2.5)),
    (POISSON, {"a": 1e7}, stats.poisson(1e7)),
    (("a (1 - a)^(x - 1)", "x = 1, 2, ...", "0 < a < 1"), {"a": 1e-6}, stats.geom(1e-6)),
]


@pytest.mark.parametrize(("declared", "values", "law"), LAWS)
def test_draws_follow_the_law(declared, values, law):
    model = ss.Model(*declared)
    x, levels = model.sample(20_000, seed=1, **values), np.array([0.01, 0.2, 0.5, 0.8, 0.99])
    points = law.ppf(levels)
    assert (x[:, None] <= points).mean(axis=0) == pytest.approx(law.cdf(points), abs=0.015)
    point = {p: values[p.name] for p in model.declaration.params}
    assert GridLaw(model.declaration, point).cdf(points) == pytest.approx(law.cdf(points), abs=1e-6)


def test_two_variables_on_a_triangle():
    x, y = ss.Model("8 x y", ["0 < x < 1", "0 < y < x"], variables=["x", "y"]).sample(4000, seed=1).T
    assert (y < x).all()
    assert [x.mean(), y.mean(), (x * y).mean()] == pytest.approx([4 / 5, 8 / 15, 4 / 9], abs=0.015)


def test_each_observation_has_its_covariates_law():
    z = np.linspace(1, 50, 3000)
    x = ss.Model("exp(-b z) (b z)^x / x!", "x = 0, 1, ...", "b > 0", covariates="z > 0").sample(3000, seed=1, b=2, z=z)
    residuals = (x - 2 * z) / np.sqrt(2 * z)
    assert [residuals.mean(), residuals.var()] == pytest.approx([0, 1], abs=0.1)


def test_a_seed_repeats_and_a_shape_is_kept():
    model = ss.Model(*POISSON)
    first = model.sample((3, 50), seed=4, a=3)
    assert first.shape == (3, 50)
    assert np.array_equal(first, model.sample((3, 50), seed=4, a=3))
    assert not np.array_equal(first, model.sample((3, 50), seed=5, a=3))


@pytest.mark.parametrize(
    ("size", "values", "message"),
    [
        (5, {}, "a needs a value"),
        (5, {"a": -1}, "outside its range"),
        (-1, {"a": 1}, "whole number"),
        (10**12, {"a": 1}, "whole number"),
    ],
)
def test_mistakes(size, values, message):
    with pytest.raises(ss.SymstatError, match=message):
        ss.Model(*POISSON).sample(size, **values)
