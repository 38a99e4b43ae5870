import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy.polys.matrices import DomainMatrix

import symstat as ss
from symstat.linear.design import build_design
from symstat.linear.doubles import solve_in_doubles
from symstat.linear.ols import Regression
from symstat.linear.precise import solve_precisely

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"
SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{k}" for k in range(1, 6))]
POINTS = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}


def values(by_name):
    return np.array(list(by_name.values()), dtype=float)


def frame(size, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({name: rng.normal(2, 1, size) for name in "xzy"})
    return data.assign(g=rng.choice(list("abcd"), size), h=rng.choice(list("pqr"), size), w=rng.uniform(0.5, 2, size))


def rational_fit(columns, y):
    """Coefficients and standard errors, by inverting X'X in fractions."""
    design, y = (DomainMatrix.from_Matrix(sp.Matrix(m)).to_field() for m in (list(zip(*columns, strict=True)), y))
    inverse = (design.transpose() * design).inv()
    beta = inverse * (design.transpose() * y)
    rss = sum(e**2 for e in (y - design * beta).to_Matrix())
    errors = [
        math.sqrt(float(rss) * float(v) / (design.shape[0] - design.shape[1])) for v in inverse.to_Matrix().diagonal()
    ]
    return [float(b) for b in beta.to_Matrix()], errors


@pytest.mark.skipif(not NIST.exists(), reason="the NIST sets are not beside the checkout")
@pytest.mark.parametrize("name", SETS)
def test_nist_to_13_digits_from_a_file_or_a_dataframe(name):
    certified = json.loads((NIST / "certified.json").read_text())[name]
    path = NIST / f"{name}.csv"
    for data in (path, pd.read_csv(path)):
        fit = ss.ols(certified["formula"], data)
        ours = [*fit.coef.values(), *fit.se.values(), fit.residual_sd, fit.r2]
        theirs = [*certified["coef"], *certified["se"], certified["residual_sd"], certified["r2"]]
        assert ours == pytest.approx(list(map(float, theirs)), rel=1e-13, abs=0)


@pytest.mark.parametrize("solve", [lambda design: solve_in_doubles(design, 1e3), solve_precisely])
@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("y ~ x + z", None),
        ("y ~ 1", None),
        ("y ~ 0 + x + z", "w"),
        ("y ~ x * g + h", "w"),
        ("y ~ h * g + z", None),
        ("y ~ 0 + h + g + x:z", None),
        ("y ~ g / x", None),
        ("y ~ 0 + x:g", None),
        ("y ~ x + I(x**2) + g", "w"),
    ],
)
def test_both_arithmetics_agree_with_statsmodels(formula, weights, solve):
    import statsmodels.formula.api as smf

    data, new = frame(120), frame(3, seed=1)
    fit = Regression(solve(build_design(formula, data, weights)))
    other = smf.wls(formula, data, weights=data.w if weights else 1.0).fit()
    order = [[name.replace("[T.", "[").replace(" ", "") for name in other.params.index].index(n) for n in fit.coef]
    for ours, theirs in [(fit.coef, other.params), (fit.se, other.bse), (fit.p, other.pvalues)]:
        assert values(ours) == pytest.approx(theirs.to_numpy()[order], rel=1e-9)
    assert fit.covariance == pytest.approx(other.cov_params().to_numpy()[np.ix_(order, order)], abs=1e-12)
    assert values(fit.interval()) == pytest.approx(other.conf_int().to_numpy()[order])
    assert fit.residuals == pytest.approx(other.resid.to_numpy(), abs=1e-11)
    expected = other.get_prediction(new, weights=2.0).summary_frame()
    predicted = fit.predict(new, weights=2)
    assert predicted.confidence == pytest.approx(expected[["mean_ci_lower", "mean_ci_upper"]].to_numpy())
    assert predicted.prediction == pytest.approx(expected[["obs_ci_lower", "obs_ci_upper"]].to_numpy())
    if "0 +" not in formula and formula != "y ~ 1":
        ours = (fit.r2, fit.adjusted_r2, fit.f, fit.f_p)
        assert ours == pytest.approx((other.rsquared, other.rsquared_adj, other.fvalue, other.f_pvalue))


@pytest.mark.parametrize("size", [40, 1500])
@pytest.mark.parametrize("start", ["1", "0"])
def test_the_anova_table_is_the_fall_in_rss_from_term_to_term(size, start):
    data, terms = frame(size), ["x", "h", "g", "z", "x:g"]
    columns = [np.ones((size, int(start))), data[["x"]], pd.get_dummies(data.h), pd.get_dummies(data.g), data[["z"]]]
    columns.append(pd.get_dummies(data.g).mul(data.x, axis=0))
    designs = [np.hstack(columns[: k + 1]).astype(float) for k in range(6)]
    rss = [np.sum((data.y - d @ np.linalg.lstsq(d, data.y)[0]) ** 2) for d in designs]
    table = ss.ols(f"y ~ {start} + " + " + ".join(terms), data).anova().to_dict()
    assert [table[term]["ss"] for term in terms] == pytest.approx(-np.diff(rss), rel=1e-7)
    assert [table[term]["df"] for term in terms] == [1, 3 - int(start), 3, 1, 3]


def test_equal_slopes_are_tested_against_the_fit_that_has_them():
    data = frame(50)
    fit, restricted = ss.ols("y ~ x + z + g", data), ss.ols("y ~ I(x + z) + g", data)
    f = (restricted.rss - fit.rss) / fit.residual_sd**2
    assert fit.test("x = z").f == pytest.approx(f)
    assert fit.contrast("x - z").t ** 2 == pytest.approx(f)
    assert fit.contrast([0, 1, -1, 0, 0, 0]).p == pytest.approx(fit.test("x = z, 2x = 2z").p)
    assert fit.test("g[a] = g[b] = g[c] = C(g)[T.d]").f == pytest.approx(fit.anova().terms["g"].f)
    assert fit.contrast("x = 2").t == pytest.approx((fit.coef["x"] - 2) / fit.se["x"])


@pytest.mark.parametrize("size", [100, 1200])
def test_a_line_far_from_the_origin(size):
    x = 1e9 + np.arange(size)
    y = 3 * np.arange(size) + np.random.default_rng(0).integers(-5, 6, size)
    fit = ss.ols("y ~ x", {"x": x, "y": y})
    coef, se = rational_fit([[1] * size, x.astype(int).tolist()], y.tolist())
    assert [*fit.coef.values(), *fit.se.values()] == pytest.approx([*coef, *se], rel=1e-13)


@pytest.mark.parametrize(("offset", "degree", "size"), [(10**9, 6, 30), (2000, 3, 500), (0, 13, 24)])
def test_polynomials_that_doubles_cannot_hold_keep_their_rank(offset, degree, size):
    rng = np.random.default_rng(1)
    x, y = offset + rng.uniform(0, 30, size), rng.normal(size=size)
    fit = ss.ols(f"y ~ poly(x, {degree}, raw=TRUE)", {"x": x, "y": y})
    coef, se = rational_fit([[sp.Rational(v) ** k for v in x] for k in range(degree + 1)], list(map(sp.Rational, y)))
    assert [*fit.coef.values(), *fit.se.values()] == pytest.approx([*coef, *se], rel=1e-13, abs=0)


def test_columns_that_differ_in_one_last_digit_are_independent():
    a = [10**13 + 7919 * k**3 for k in range(8)]
    b, y = [a[0] + 1, *a[1:]], [1, 3, 2, 5, 4, 7, 9, 8]
    fit = ss.ols("y ~ a + b", {"a": a, "b": b, "y": y})
    assert values(fit.coef) == pytest.approx(rational_fit([[1] * 8, a, b], y)[0], rel=1e-13)


@pytest.mark.parametrize("scale", [1e-170, 1e90])
def test_units_do_not_matter(scale):
    data = frame(1200)
    plain, scaled = ss.ols("y ~ x + z", data), ss.ols("y ~ x + z", data.assign(x=data.x * scale))
    assert values(scaled.t) == pytest.approx(values(plain.t), rel=1e-10)


@pytest.mark.parametrize("size", [30, 2000])
@pytest.mark.parametrize("digits", [17, 15, 2])
def test_a_sum_of_two_columns_is_not_estimable_however_it_was_rounded(size, digits):
    data = frame(size).round(2) if digits == 2 else frame(size)
    data["s"] = data.x + data.z
    if digits == 15:
        data[["x", "z", "s"]] = data[["x", "z", "s"]].map(lambda v: float(f"{v:.15g}"))
    fit, reduced = ss.ols("y ~ x + z + s + w", data), ss.ols("y ~ x + z + w", data)
    assert [name for name, p in fit.p.items() if math.isnan(p) and math.isnan(fit.coef[name])] == ["x", "z", "s"]
    assert (fit.coef["w"], fit.se["w"], fit.df) == pytest.approx((reduced.coef["w"], reduced.se["w"], reduced.df))
    assert fit.contrast("x + s").se == pytest.approx(reduced.se["x"])
    assert list(fit.estimable) == ["Intercept", "x + s", "z + s", "w"]
    with pytest.raises(ss.SymstatError, match=r"not estimable.*x \+ s"):
        fit.contrast("x")
    with pytest.raises(ss.SymstatError, match=r"row 2 .* not estimable"):
        fit.predict({"x": [1, 1], "z": [2, 2], "s": [3, 4], "w": [1, 1]})


@pytest.mark.parametrize("size", [60, 3000])
def test_an_empty_cell_and_a_covariate_of_the_groups(size):
    data = frame(size).query("g != 'd' or h != 'r'")
    fit = ss.ols("y ~ g * h", data)
    assert [name for name, b in fit.coef.items() if math.isnan(b)] == ["g[d]:h[r]"]
    assert fit.predict({"g": ["b"], "h": ["q"]}).mean == pytest.approx(data.query("g == 'b' and h == 'q'").y.mean())
    with pytest.raises(ss.SymstatError, match="not estimable"):
        fit.predict({"g": ["d"], "h": ["r"]})
    fit = ss.ols("y ~ dose + g + x", data.assign(dose=data.g.map({"a": 0, "b": 0, "c": 2.5, "d": 5})))
    assert [name for name, b in fit.coef.items() if math.isnan(b)] == ["dose", "g[c]", "g[d]"]
    assert [test.df for test in fit.anova().terms.values()] == [1, 2, 1]


def test_thousands_of_levels_give_the_within_estimator():
    data = frame(20_000).assign(unit=np.arange(20_000) % 5_000)
    x, y = (data[c] - data.groupby("unit")[c].transform("mean") for c in "xy")
    fit = ss.ols("y ~ x + C(unit)", data)
    assert (fit.coef["x"], fit.df) == pytest.approx((x @ y / (x @ x), 14_999), rel=1e-11)
    assert list(fit.coef)[2:5] == ["unit[1]", "unit[2]", "unit[3]"]


def test_lecture_4_has_no_estimable_coefficient():
    data = {"age": [18, 20, 25], "gender": [1, 0, 1], "distance": [5, 6, 2], "weight": [50, 60, 70]}
    fit = ss.ols("weight ~ .", data)
    assert fit.rank == 3 and np.isnan([*fit.coef.values(), *fit.p.values()]).all()
    assert fit.contrast("Intercept + 20 age + 6 distance").estimate == pytest.approx(60)
    assert all(fit.contrast(text).estimate == pytest.approx(c.estimate) for text, c in fit.estimable.items())


def test_an_exact_fit_is_in_fractions():
    fit = ss.ols("y ~ x", POINTS, exact=True)
    assert fit.coef == {"Intercept": Fraction(11, 5), "x": Fraction(3, 5)}
    assert (fit.rss, fit.r2, fit.residuals[0]) == (Fraction(12, 5), Fraction(3, 5), Fraction(-4, 5))
    assert "X′X" in str(fit) and json.loads(fit.json())["coef"]["x"] == "3/5"
    assert ss.ols("y ~ 0 + I(1/x)", {"x": [3, 7], "y": [1, 1]}, exact=True).coef["I(1/x)"] == Fraction(105, 29)


def test_fractions_in_the_data_stay_fractions():
    data = {"x": [Fraction(1, 3), Fraction(2, 3), 1, None], "y": [1, 2, 4, 0]}
    assert ss.ols("y ~ x", data, exact=True).coef == {"Intercept": Fraction(-2, 3), "x": Fraction(9, 2)}


def test_missing_rows_are_dropped_and_counted():
    data = {"x": [1, 2, None, 3, 4, 5, 6], "y": [2, 4, 9, 5, 4, 5, np.nan], "unused": [None] * 7}
    fit = ss.ols("y ~ x", data)
    assert (fit.n, fit.dropped, fit.coef["x"]) == (5, 2, 0.6)
    assert "2 more were dropped" in str(fit)


def test_offsets_references_and_centring():
    data = frame(40)
    plain = ss.ols("y ~ x + g", data)
    assert ss.ols("y ~ x + g + offset(2 * x)", data).coef["x"] == pytest.approx(plain.coef["x"] - 2)
    assert ss.ols('y ~ x + C(g, ref="c")', data).coef["g[a]"] == pytest.approx(-plain.coef["g[c]"])
    centred = ss.ols("y ~ I(x - mean(x)) + g", data)
    assert centred.predict(data[:2]).mean == pytest.approx(plain.fitted[:2])


def test_the_test_of_lack_of_fit_has_a_row_for_the_line_and_one_for_the_levels():
    data = frame(24).assign(x=np.arange(24) % 6)
    pure_error = ((data.y - data.groupby("x").y.transform("mean")) ** 2).sum()
    about_line = np.polyfit(data.x, data.y, 1, full=True)[1][0]
    table = ss.ols("y ~ x + C(x)", data).anova().to_dict()
    assert {term: row["df"] for term, row in table.items()} == {"x": 1, "C(x)": 4, "Residuals": 18}
    assert table["C(x)"]["ss"] == pytest.approx(about_line - pure_error)


def test_functions_that_r_users_type():
    data = frame(20)
    columns = data.assign(s=(data.x - data.x.mean()) / data.x.std(), hinge=(data.z - 2).clip(lower=0))
    fit = ss.ols("y ~ scale(x) + pmax(z - 2, 0)", data)
    assert values(fit.coef) == pytest.approx(values(ss.ols("y ~ s + hinge", columns).coef))
    assert fit.predict().mean == pytest.approx(fit.fitted)


def test_weights_may_be_arithmetic():
    assert ss.ols("y ~ 0 + x", POINTS, "1/x", exact=True).coef == {"x": Fraction(20, 15)}
    fit = ss.ols("y ~ x", POINTS | {"s": [1, 2, None, 1, 3]}, "(x - 1) / s^2")
    assert values(fit.coef) == pytest.approx(np.polyfit([2, 4, 5], [4, 4, 5], 1, w=np.sqrt([1 / 4, 3, 4 / 9]))[::-1])
    assert fit.dropped == 2
    own = fit.predict({"x": [3], "s": [2]}).prediction
    assert own == pytest.approx(fit.predict({"x": [3]}, weights=0.5).prediction)
    assert np.isnan(fit.predict({"x": [3]}).prediction).all()


@pytest.mark.parametrize(
    ("weights", "message"),
    [("x - 3", "row 0 .* -2"), ("sqrt(x - 3)", "cannot be nan"), (pd.Series(range(5))[::-1], "another order")],
)
def test_weights_that_cannot_be_meant(weights, message):
    with pytest.raises(ss.SymstatError, match=message):
        ss.ols("y ~ x", pd.DataFrame(POINTS), weights)


def test_nullable_columns_keep_their_precision():
    stamps = pd.DataFrame({"x": pd.array([2**53 + 1, 2**53 + 2, 2**53 + 5, None], dtype="Int64"), "y": [1, 2, 4, 0]})
    assert ss.ols("y ~ x", stamps).coef["x"] == pytest.approx(np.polyfit([1, 2, 5], [1, 2, 4], 1)[0])
    single = frame(20).astype({"x": "Float32", "z": "Float32"})
    assert ss.ols("y ~ x + z + s", single.assign(s=single.x + single.z)).rank == 3


def test_many_inflated_columns_keep_their_digits():
    """Each group has its own line, so each is a small exact problem."""
    rng = np.random.default_rng(0)
    group, year, y = np.arange(1700) % 170, rng.integers(1995, 2005, 1700), rng.integers(-9, 9, 1700)
    fit = ss.ols("y ~ 0 + C(g) + C(g):year", {"g": group, "year": year, "y": y})
    assert fit.solution.arithmetic.number is float
    for g in (0, 169):
        ours, own = (f"g[{g}]", f"g[{g}]:year"), group == g
        assert [fit.coef[name] for name in ours] == pytest.approx(
            rational_fit([[1] * 10, year[own].tolist()], y[own].tolist())[0], rel=1e-12
        )
        sxx = Fraction(int(10 * year[own] @ year[own] - year[own].sum() ** 2), 10)
        assert fit.se[ours[1]] == pytest.approx(fit.residual_sd / math.sqrt(sxx), rel=1e-13, abs=0)


def test_a_later_change_to_the_data_does_not_reach_the_fit():
    arrays, table = {name: np.array(column) for name, column in POINTS.items()}, pd.DataFrame(POINTS)
    fits = ss.ols("y ~ x", arrays), ss.ols("y ~ x", table)
    arrays["y"][0] = table.loc[0, "y"] = 0
    assert [fit.residuals[0] for fit in fits] == pytest.approx([-0.8, -0.8])


def test_plots_show_the_residuals_and_the_line(tmp_path):
    fit = ss.ols("y ~ x", POINTS)
    drawn = fit.plot(tmp_path / "residuals.png").axes[0].lines[1]
    assert sorted(drawn.get_ydata()) == pytest.approx([-0.8, -0.6, -0.2, 0.6, 1])
    assert (tmp_path / "residuals.png").stat().st_size > 0
    assert fit.plot(kind="fit").axes[0].lines[0].get_ydata()[[0, -1]] == pytest.approx([2.8, 5.2])


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("y ~ log(x - 1)", POINTS, r"row 1 .* log\(x - 1\)"),
        ("y ~ sqrt(x - 3)", POINTS, "not defined"),
        ("y ~ q", POINTS, "no column 'q'"),
        ("y ~ C(g)", POINTS | {"g": list("aaaaa")}, "two or more"),
        ("g ~ x", POINTS | {"g": list("ababa")}, "'a' in column 'g' is not a number"),
        ("y ~ x", {"x": [1, 2], "y": [1]}, "one length"),
        ("y ~ x", {"x": [], "y": []}, "no row"),
        ("y ~ x", {"x": [1j, 2], "y": [1, 2]}, "not a number"),
        ("y ~ x", np.ones((3, 2)), "DataFrame"),
        ("y ~ Intercept", POINTS | {"Intercept": [1, 0, 2, 5, 1]}, "two coefficients"),
        ("y ~ day", POINTS | {"day": pd.date_range("2020-01-01", periods=5)}, "holds dates"),
        ("y ~ I(g == 'a')", POINTS | {"g": list("ababa")}, "compare levels"),
        ("y ~ x", {"x": ["0", "1", "0", "1", "-", "?", "n.d."], "y": range(7)}, "'-' in column 'x'"),
        ("y ~ x", {"x": [[1], [2], [3]], "y": [1, 2, 4]}, "one value in each row"),
        ("y ~ x + (1 | x)", POINTS, "random effects"),
    ],
)
def test_mistakes_get_a_message(formula, data, message):
    with pytest.raises(ss.SymstatError, match=message):
        ss.ols(formula, data)


@pytest.mark.parametrize("contrast", ["x * x", "q", "", "x =", "2", [1, 2, 3], "x, Intercept", None])
def test_a_contrast_is_one_linear_function(contrast):
    with pytest.raises(ss.SymstatError):
        ss.ols("y ~ x", POINTS).contrast(contrast)
