import inspect
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import symstat as ss

GAMMA = ss.load("gamma")
PARETO = ss.Model("a c^a / x^(a + 1)", support="x > c", params=["a > 0", "c > 0"])
BINOMIAL = ss.Model(
    "binomial(m, x) p^x (1-p)^(m-x)", support="x = 0, 1, ..., m", params="0 < p < 1", known="m = 1, 2, ..."
)
DATA = np.array([1.2, 0.4, 3.3, 2.0, 0.9])


def names(d):
    return list(inspect.signature(d.numeric).parameters)


def test_signatures():
    assert names(GAMMA.mean()) == ["alpha", "lambda_"]
    assert names(GAMMA.cdf()) == ["alpha", "lambda_", "x"]
    assert names(GAMMA.crlb()) == ["n", "alpha", "lambda_"]
    assert names(BINOMIAL.mle()) == ["data", "m"]
    assert names(BINOMIAL.loglik()) == ["data", "p", "m"]


def test_values_go_by_position_or_by_either_name():
    f = GAMMA.mean().numeric
    assert f(3, 2) == f(3, lambda_=2) == f(**{"alpha": 3, "lambda": 2}) == 1.5
    assert type(f(3, 2)) is float


def test_a_name_that_the_formula_lacks_may_be_left_out_and_still_broadcasts():
    f = ss.load("normal").mean().numeric
    assert f(mu=2) == 2
    assert f(mu=2, sigma2=[1, 2, 3]).tolist() == [2, 2, 2]


def test_a_result_is_never_the_callers_own_array():
    mu = np.zeros(3)
    ss.load("normal").mean().numeric(mu=mu)[:] = 1
    assert not mu.any()


def test_shapes():
    assert GAMMA.fisher().numeric(alpha=[1, 2, 3], lambda_=[[1], [2]]).shape == (2, 3, 2, 2)
    assert ss.load("poisson").fisher().numeric(2).tolist() == [[0.5]]
    assert ss.load("exponential").mle().numeric(DATA) == pytest.approx(1 / DATA.mean())
    assert ss.load("normal").mle().numeric(DATA) == pytest.approx([DATA.mean(), DATA.var()])
    assert ss.load("cauchy").sufficient().numeric(DATA).tolist() == sorted(DATA)


def test_the_likelihood_broadcasts_over_parameters():
    shapes = np.array([0.5, 2, 400])
    expected = [stats.gamma.logpdf(DATA, a, scale=0.5).sum() for a in shapes]
    assert GAMMA.loglik().numeric(DATA, shapes, 2) == pytest.approx(expected)


def test_an_implicit_estimate_is_solved_for_each_replicate():
    samples = np.stack([DATA, DATA**2])
    expected = [(a, 1 / scale) for a, _, scale in (stats.gamma.fit(s, floc=0) for s in samples)]
    assert GAMMA.mle().numeric(samples) == pytest.approx(np.array(expected), rel=1e-6)


def test_no_finite_number_outside_the_conditions():
    assert PARETO.variance().numeric(a=[0.5, 1.5, 2, 3], c=1) == pytest.approx([np.nan] * 3 + [0.75], nan_ok=True)
    assert GAMMA.mgf().numeric(2, 1, t=[0.5, 3]) == pytest.approx([4, np.nan], nan_ok=True)
    assert math.isnan(ss.load("cauchy").mean().numeric(0, 1))


def test_a_moving_support_that_excludes_a_datum():
    expected = [stats.pareto.logpdf(DATA, 2, scale=c).sum() for c in (0.3, 0.4, 0.5)]
    assert expected[-1] == -np.inf
    assert PARETO.loglik().numeric(DATA, a=2, c=[0.3, 0.4, 0.5]) == pytest.approx(expected)
    assert np.isnan(PARETO.score().numeric(DATA, a=2, c=0.5)).all()


def test_covariates_and_several_variables():
    assert ss.load("poisson-exposure").mle().numeric([3, 5], z=[1, 3]) == 2
    assert ss.load("poisson-exposure").crlb().numeric(beta=2, z=[1, 3]).item() == 0.5
    pairs = ss.Model("a b exp(-a x - b y)", variables=["x", "y"], support=["x > 0", "y > 0"], params=["a > 0", "b > 0"])
    table = {"y": [4.0, 4.0, 4.0], "x": [1.0, 2.0, 3.0]}
    for data in (table, pd.DataFrame(table), [[1, 4], [2, 4], [3, 4]]):
        assert pairs.mle().numeric(data) == pytest.approx([0.5, 0.25])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GAMMA.mean().numeric(alpha=[1, -2], lambda_=1), "alpha = -2"),
        (lambda: GAMMA.mean().numeric(alpha=math.nan, lambda_=1), "alpha = nan"),
        (lambda: GAMMA.mean().numeric(alpha="three", lambda_=1), "alpha must be a real number"),
        (lambda: GAMMA.mean().numeric(alpha=1), "needs a value for lambda_"),
        (lambda: GAMMA.mean().numeric(1, 1, beta=1), "no argument 'beta'"),
        (lambda: GAMMA.mean().numeric(1, 1, alpha=1), "twice"),
        (lambda: GAMMA.mean().numeric([1, 2], [1, 2, 3]), "do not broadcast"),
        (lambda: GAMMA.crlb().numeric(2.5, 1, 1), "n = 2.5"),
        (lambda: ss.load("uniform-interval").mean().numeric(a=2, b=1), "b = 1"),
        (lambda: GAMMA.mom().numeric([1, -2.5, 3]), "x = -2.5 in row 2 is outside the support"),
        (lambda: PARETO.mle().numeric([1, -1]), "x = -1 in row 2"),
        (lambda: BINOMIAL.mle().numeric([1, 8], m=7), "x = 8 in row 2"),
        (lambda: BINOMIAL.mle().numeric([0.5], m=7), "x = 0.5 in row 1"),
        (lambda: GAMMA.mom().numeric([1, None]), "row 2 is missing"),
        (lambda: GAMMA.mom().numeric([]), "empty"),
        (lambda: GAMMA.mom().numeric(), "needs the sample"),
        (lambda: GAMMA.mom().numeric(DATA, n=3), "5 values"),
        (lambda: ss.load("poisson-exposure").mle().numeric([3, 5], z=[1, 2, 3]), "z has 3"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ss.SymstatError, match=message):
        call()


def test_results_and_their_functions_pickle():
    assert pickle.loads(pickle.dumps(GAMMA.mom().numeric))(DATA) == pytest.approx(GAMMA.mom().numeric(DATA))
    copy = pickle.loads(pickle.dumps(GAMMA.quantile()))
    assert str(copy) == str(GAMMA.quantile())
    assert copy.numeric(2, 1, 0.3) == pytest.approx(stats.gamma.ppf(0.3, 2))
