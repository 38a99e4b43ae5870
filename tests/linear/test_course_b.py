"""Lectures 2, 4, 7 and 8, against formulas written out here and NumPy's own algebra."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symstat as ss
from symstat.core.statistics import SampleMean
from symstat.linear.named import NAMED
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

PEOPLE = {"age": [18, 20, 25], "gender": [1, 0, 1], "distance": [5, 6, 2], "weight": [50, 60, 70]}
PEOPLE_X = sp.Matrix([[1, 18, 1, 5], [1, 20, 0, 6], [1, 25, 1, 2]])
ONE_WAY = [[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 0, 1]]
x1, x2, y = np.random.default_rng(0).normal(size=(3, 12)).round(2)
DATA = {"x": x1, "x1": x1, "x2": x2, "y": y, "g": list("abc") * 4}
X = np.column_stack([np.ones(12), x1, x2])
INVERSE = np.linalg.inv(X.T @ X)
BETA = INVERSE @ X.T @ y
RSS = np.sum((y - X @ BETA) ** 2)
LINE, PLANE = ss.LinearModel("y ~ x"), ss.LinearModel("y ~ x1 + x2")


def on_data(formula, **values):
    """The printed formula itself, evaluated. `numeric` would derive afresh from the data."""
    columns = DATA | {f"d_{j + 1}": np.arange(12) % 3 == j for j in range(3)}
    symbols = formula.atoms(sp.Symbol)
    sample = Sample({s: columns[s.name] for s in symbols if s.name in columns})
    return evaluate(formula, {s: ({"n": 12} | values)[s.name] for s in symbols if s.name not in columns}, sample)


def test_lecture_2_the_slope_is_sxy_over_sxx():
    estimates = LINE.estimates()
    assert "β̂₁ = Sxy/Sxx" in str(estimates)
    assert [on_data(b) for b in estimates.value.values()] == pytest.approx(np.polyfit(x1, y, 1)[::-1])
    assert estimates.numeric(y, x=x1) == pytest.approx(np.polyfit(x1, y, 1)[::-1])
    assert estimates.check("beta_1 = sum((x - mean(x)) * y) / Sxx")
    assert not estimates.check("beta_1 = sum(x * y) / sum(x^2)")


def test_lecture_2_several_covariates():
    assert [on_data(b) for b in PLANE.estimates().value.values()] == pytest.approx(BETA)


def test_lecture_2_a_factor_compares_each_group_with_the_first():
    model = ss.LinearModel("y ~ g", levels={"g": ["a", "b", "c"]})
    a, b, c = (y[j::3].mean() for j in range(3))
    assert [on_data(e) for e in model.estimates().value.values()] == pytest.approx([a, b - a, c - a])
    assert "the change from g = a to b in the mean response" in str(model.statement())
    assert on_data(model.test().value) == pytest.approx(stats.f_oneway(y[::3], y[1::3], y[2::3]).statistic)
    reordered = ss.LinearModel("y ~ g", levels={"g": ["c", "a", "b"]})
    assert reordered.estimates().numeric(DATA) == pytest.approx([c, a - c, b - c])


def test_lecture_2_an_interaction_gives_each_group_its_own_line():
    lines = np.array([np.polyfit(x1[j::3], y[j::3], 1)[::-1] for j in range(3)])
    expected = [*lines[0], *(lines[1:] - lines[0]).T.ravel()]
    assert [on_data(b) for b in ss.LinearModel("y ~ x * C(g)").estimates().value.values()] == pytest.approx(expected)


def test_lecture_2_testing_equal_slopes():
    restricted = np.linalg.lstsq(np.column_stack([np.ones(12), x1 + x2]), y)[1][0]
    f = (restricted - RSS) / (RSS / 9)
    assert on_data(PLANE.test("x1 = x2").value) == pytest.approx(f)
    assert PLANE.t_test("β₁ = β₂").numeric(DATA) ** 2 == pytest.approx(f)
    assert f"{stats.f.sf(f, 1, 9):.3g}" in str(PLANE.test("beta1 = beta2").at(DATA))


def test_lecture_2_prediction_and_confidence_intervals():
    fit = stats.linregress(x1, y)
    s2, t = np.sum((y - fit.intercept - fit.slope * x1) ** 2) / 10, stats.t.ppf(0.95, 10) * np.array([-1, 1])
    spread = 1 / 12 + (2 - x1.mean()) ** 2 / np.sum((x1 - x1.mean()) ** 2)
    centre = fit.intercept + 2 * fit.slope
    ends = [on_data(end, x_0=2) for end in LINE.prediction_interval(level=0.9).value]
    assert ends == pytest.approx(centre + t * np.sqrt(s2 * (1 + spread)))
    assert LINE.mean_interval({"x": 2}, 0.9).numeric(DATA) == pytest.approx(centre + t * np.sqrt(s2 * spread))
    assert LINE.interval("x", 0.9).numeric(DATA) == pytest.approx(fit.slope + t * fit.stderr)


def test_lecture_4_the_normal_equations():
    assert PLANE.normal_equations().numeric(DATA) == pytest.approx(np.column_stack([X.T @ X, X.T @ y]))
    assert ss.LinearModel().estimates().numeric(y, X=X) == pytest.approx(BETA)


def test_lecture_4_three_rows_do_not_determine_four_coefficients():
    model = ss.LinearModel("weight ~ age + gender + distance", PEOPLE)
    (null,) = model.null_space().value
    solutions = sp.Matrix(list(model.estimates().value.values()))
    assert model.rank().value == 3 and not model.identifiable() and (PEOPLE_X * null).is_zero_matrix
    assert list((PEOPLE_X * solutions).expand()) == [50, 60, 70] and len(solutions.free_symbols) == 1
    assert np.isnan(model.estimates().numeric()).all()
    gram = PEOPLE_X.T * PEOPLE_X
    assert gram * model.generalized_inverse().value * gram == gram
    assert sp.Matrix(model.estimable_functions().numeric()).rank() == 3
    for nothing in (model.covariance(), model.residual_variance(), model.mle(), model.t_test("age")):
        assert nothing.status == "nonexistent" and np.isnan(nothing.numeric())


def test_lecture_7_the_witness_and_the_refutation():
    model = ss.LinearModel(PEOPLE_X)
    yes, no = model.estimable("2 beta1 - beta2 + beta3"), model.estimable([0, 1, 0, 0])
    assert yes and list(yes.witness.T * PEOPLE_X) == [0, 2, -1, 1]
    assert not no and (PEOPLE_X * no.witness).is_zero_matrix and no.witness[1] != 0


def test_lecture_7_a_contrast_in_the_one_way_layout():
    model = ss.LinearModel(ONE_WAY, names=["mu", "a1", "a2"])
    assert model.contrast("a1 - a2").numeric([1, 2, 4, 7], sigma2=3) == pytest.approx([-4, 3])
    assert model.contrast("a1").status == "nonexistent" and not model.unbiased()
    assert model.residual_variance().numeric([1, 2, 4, 7]) == pytest.approx(2.5)


def test_lecture_7_a_symbolic_design_states_its_rank_condition():
    model = ss.LinearModel([[1, "a"], [1, "b"]])
    assert (model.rank().value, str(model.rank().conditions)) == (2, "(Ne(a, b),)")
    assert model.rank().at(a=3, b=3).value == 1
    assert np.isnan(model.estimates().numeric([1, 2], a=3, b=3)).all()
    assert ss.LinearModel([[1, "a"], [1, "b"]], params="a < b").rank().conditions == ()


def test_lecture_7_a_formula_can_be_singular_whatever_the_data():
    model = ss.LinearModel("y ~ x + I(2*x + 1)")
    assert model.rank().value == 2 and not model.estimable("x") and model.estimable("beta1 + 2 beta2")


def test_lecture_7_sampling_theory():
    assert PLANE.unbiased() and PLANE.gauss_markov()
    assert on_data(PLANE.covariance().value, sigma2=3) == pytest.approx(3 * INVERSE)
    assert PLANE.distribution().numeric(x1=x1, x2=x2, sigma2=3) == pytest.approx(3 * INVERSE)
    assert on_data(PLANE.residual_variance().value) == pytest.approx(RSS / 9)
    assert PLANE.mle().numeric(DATA) == pytest.approx([*BETA, RSS / 12])
    information = PLANE.fisher().numeric(DATA, sigma2=2)
    assert information[:3, :3] == pytest.approx(X.T @ X / 2) and information[3].tolist() == [0, 0, 0, 12 / 8]


def test_lecture_8_the_two_projections():
    fit, error = ss.LinearModel(ONE_WAY).projections().value
    assert fit == sp.diag(sp.ones(2), sp.ones(2)) / 2 and fit + error == sp.eye(4)
    assert PLANE.projections().numeric(DATA)[0] == pytest.approx(X @ INVERSE @ X.T)
    total = np.sum((y - y.mean()) ** 2)
    assert [on_data(s) for s in PLANE.anova().value] == pytest.approx([total, total - RSS, RSS])


def test_lecture_8_weighted_and_generalised_least_squares():
    w = np.arange(1, 13)
    assert LINE.wls().numeric(DATA, w=w) == pytest.approx(np.polyfit(x1, y, 1, w=np.sqrt(w))[::-1])
    correlated = 0.5 ** np.abs(np.subtract.outer(w, w))
    precision = np.linalg.inv(correlated)
    expected = np.linalg.solve(X.T @ precision @ X, X.T @ precision @ y)
    assert PLANE.gls().numeric(DATA, V=correlated) == pytest.approx(expected)
    two = ss.LinearModel([[1], [1]]).gls([[1, "rho"], ["rho", "1/4"]])
    assert two.numeric([1, 0], rho=0) == pytest.approx(0.2) and np.isnan(two.numeric([1, 0], rho=0.6))


def test_lecture_8_variance_components():
    groups = y.reshape(4, 3).T
    among, within = 4 * groups.mean(axis=1).var(ddof=1), groups.var(axis=1, ddof=1).mean()
    model = ss.LinearModel("y ~ (1 | g)")
    assert model.variance_components().numeric(DATA) == pytest.approx([(among - within) / 4, within])
    assert model.expected_mean_squares().numeric(n=4, tau2=2, sigma2=1).tolist() == [9, 1]
    with pytest.raises(ss.SymstatError, match="one size"):
        model.variance_components().at(y=[1, 2, 3, 4, 5], g=list("aabbb"))


def test_lecture_8_the_posterior_is_a_conditional_normal():
    mean, prior = np.array([1, 0, -1]), np.diag([4, 1, 2])
    gain = prior @ X.T @ np.linalg.inv(X @ prior @ X.T + 3 * np.eye(12))
    location, spread = PLANE.posterior(mean, prior).numeric(DATA, sigma2=3)
    assert location == pytest.approx(mean + gain @ (y - X @ mean))
    assert spread == pytest.approx(prior - gain @ X @ prior)


@pytest.mark.parametrize("design", [*NAMED, "y ~ x1 * x2", "y ~ C(a) + C(b)", "y ~ C(a):C(b)", "log(y) ~ 1", ONE_WAY])
def test_every_section_is_reached_and_worded(design):
    for section in ss.LinearModel(design).sections():
        assert section.status != "undecided"
        assert section.latex().isascii() and "#" not in str(section)


def test_a_wrong_formula_fails_the_self_check():
    model = ss.LinearModel("y ~ x")
    model.layout.rss += 1
    assert model.residual_variance().status == "undecided"


def test_a_later_value_replaces_an_earlier_one():
    assert LINE.covariance().at(x=[0, 1], sigma2=2).at(sigma2=3).value[0, 0] == 3


def test_a_result_can_be_pickled():
    assert pickle.loads(pickle.dumps(PLANE.estimates())).numeric(DATA) == pytest.approx(BETA)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ss.LinearModel("simple-regresion"),
        lambda: ss.LinearModel([[1, 2], [3]]),
        lambda: ss.LinearModel(ONE_WAY, [1, 2]),
        lambda: LINE.estimates().numeric(),
        lambda: LINE.estimates().at(DATA, theta=1),
        lambda: LINE.covariance().at(sigma2=-1),
        lambda: LINE.residual_variance().at(n=2),
        lambda: LINE.residual_variance().at(DATA, n=5),
        lambda: LINE.contrast("z"),
        lambda: LINE.test("x = 1, x = 2"),
        lambda: LINE.interval("x", 95),
        lambda: LINE.variance_components(),
        lambda: LINE.sections(["moments"]),
        lambda: ss.LinearModel([[1], [1]]).gls([[1, 2], [2, 1]]),
    ],
)
def test_mistakes_get_a_message(mistake):
    with pytest.raises(ss.SymstatError):
        mistake()


def test_variance_in_proportion_to_x_gives_the_ratio_estimator():
    (slope,) = ss.LinearModel("y ~ 0 + x").wls("1/x").value.values()
    assert on_data(slope) == pytest.approx(y.sum() / x1.sum())
    assert list(ss.LinearModel("y ~ 0 + x", {"x": [3, 7], "y": [1, 2]}).wls("1/x").value.values()) == [sp.S(3) / 10]
    with pytest.raises(ss.SymstatError, match="cannot depend"):
        LINE.wls("1/y")


def test_a_centred_covariate_makes_the_estimates_uncorrelated():
    model = ss.LinearModel("y ~ I(x - mean(x))")
    intercept, slope = model.estimates().value.values()
    assert isinstance(intercept, SampleMean) and model.covariance().value.is_diagonal()
    assert [on_data(intercept), on_data(slope)] == pytest.approx([y.mean(), np.polyfit(x1, y, 1)[0]])


def test_a_posterior_in_symbols_is_the_ridge_estimate():
    mean, covariance = ss.LinearModel("y ~ x1 + x2", DATA).posterior().numeric(sigma2=2, tau2=5)
    inverse = np.linalg.inv(X.T @ X + 2 / 5 * np.eye(3))
    assert mean == pytest.approx(inverse @ X.T @ y) and covariance == pytest.approx(2 * inverse)
