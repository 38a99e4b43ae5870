"""The interface, its edge cases, and the results that are not one closed formula."""

import numpy as np
import pytest
from scipy import special, stats
from sympy.functions.combinatorial.numbers import stirling

import symstat as ss
from symstat.estimators.laws import law_of

SPREAD = "sum((x - mean(x))^2)"
normal = ss.Model("exp(-(x - mu)^2/(2 s^2))/(s sqrt(2 pi))", "-oo < x < oo", ["mu", "s > 0"], known="c")
exponential = ss.Model("r exp(-r x)", "x > 0", "r > 0")
uniform = ss.Model("1/t", "0 < x < t", "t > 0")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: normal.estimator("x", "mu"), "no statistic"),
        (lambda: normal.estimator("mean(x)", "mean(x)"), "not of the data"),
        (lambda: normal.umvue("x"), "not of the data"),
        (lambda: normal.estimator("mean(x)").bias(), "target"),
        (lambda: normal.estimator("mean(x)", "mu").consistent("surely"), "probability"),
        (lambda: normal.estimator("x[1] - mu").rao_blackwell(), "unknown parameter"),
        (lambda: uniform.estimator("max(x)").efficiency(exponential.estimator("max(x)")), "one model"),
        (lambda: ss.any_law().estimator("mean(x)", "mu").efficiency(), "no Cram"),
        (lambda: ss.Model("r exp(-r x)", "x > 0", "r > 0", sample_size=2).estimator("x[3]"), "beyond"),
        (lambda: ss.Model("r exp(-r x)", "x > 0", "r > 0", sample_size=2).estimator("x[1]").consistent(), "grow"),
    ],
)
def test_mistakes_get_a_message(ask, message):
    with pytest.raises(ss.SymstatError, match=message):
        ask()


def test_sampling_laws_agree_with_scipy():
    mean = exponential.estimator("mean(x)").distribution()
    assert mean.numeric(n=5, r=2, w=0.7) == pytest.approx(stats.gamma(5, scale=0.1).pdf(0.7))
    assert not np.isfinite(mean.numeric(n=5, r=2, w=-1))
    student = normal.estimator(f"sqrt(n) (mean(x) - mu)/sqrt({SPREAD}/(n - 1))").distribution()
    assert student.numeric(n=6, w=1.3) == pytest.approx(stats.t(5).pdf(1.3))
    spread = uniform.estimator("max(x) - min(x)").distribution()
    assert spread.numeric(n=6, t=2, w=1.5) == pytest.approx(stats.beta(5, 2, scale=2).pdf(1.5))


def test_the_law_of_a_count_keeps_its_shift():
    trials = ss.Model("p (1 - p)^(x - 1)", "x = 1, 2, ...", "0 < p < 1").declaration
    law = ss.Model.of(law_of(trials, ss.SampleSum(trials.x)))
    assert law.mean().numeric(n=4, p=0.25) == pytest.approx(16)


def test_an_extreme_with_no_closed_mean_is_an_integral():
    found = normal.estimator("max(x)").expectation()
    assert found.status == "implicit"
    assert found.numeric(n=2, mu=1, s=3) == pytest.approx(1 + 3 / np.sqrt(np.pi))


def test_the_median_has_a_variance_for_each_parity():
    found = uniform.estimator("median(x)").variance()
    assert found.numeric(n=np.array([1, 2]), t=1) == pytest.approx([1 / 12, 1 / 24])


def test_n_is_not_let_grow_before_an_extreme_settles():
    assert exponential.estimator("max(x)/log(n)", "1/r").consistent()
    assert not exponential.estimator("exp(-n min(x))", "0").consistent()


def test_a_kink_at_the_limit_gets_no_delta_method():
    centred = ss.Model("exp(-abs(x)/b)/(2 b)", "-oo < x < oo", "b > 0")
    assert centred.estimator("abs(mean(x))", "0").asymptotic_variance().status == "undecided"


def test_an_indeterminate_value_is_not_taken_for_an_infinite_one():
    poisson = ss.Model("exp(-m) m^x/x!", "x = 0, 1, ...", "m > 0")
    assert poisson.estimator("1/mean(x)").expectation().status == "nonexistent"
    assert poisson.estimator("I(sum(x) > 0)/sum(x)").expectation().status != "nonexistent"
    assert poisson.estimator("mean(x) log(mean(x))").expectation().status != "nonexistent"


def test_one_observation():
    assert ss.Model("exp(-m) m^x/x!", "x = 0, 1, ...", "m > 0", sample_size=1).umvue("exp(-2 m)").numeric([3]) == -1
    assert ss.Model("r exp(-r x)", "x > 0", "r > 0", sample_size=1).umvue("r").status == "nonexistent"
    binomial = ss.Model(
        "binomial(n, x) p^x (1-p)^(n-x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...", sample_size=1
    )
    assert binomial.estimator("x/n").mse().numeric(n=10, p=0.3) == pytest.approx(0.021)


def test_a_least_support_changes_the_umvue():
    found = ss.Model("1/t", "0 < x < t", "t > 1").umvue("t")
    assert [found.numeric([0.2, 0.5]), found.numeric([0.2, 2.0])] == pytest.approx([1, 3])


def test_a_pole_among_the_parameters_gets_no_umvue():
    assert uniform.umvue("1/(t - 1)").status == "undecided"


def test_the_umvue_of_a_normal_probability():
    data = np.array([2.3, 0.4, 1.9, 3.6, 1.1, 2.8])
    u = (1.5 - data.mean()) * np.sqrt(6) / (5 * data.std(ddof=1))
    found = normal.umvue("(1 + erf((c - mu)/(s sqrt(2))))/2").numeric(data, c=1.5)
    assert found == pytest.approx(stats.t(4).cdf(2 * u / np.sqrt(1 - u**2)))


def test_power_series_families_give_ratios_of_stirling_numbers():
    truncated = ss.Model("m^x/(x! (exp(m) - 1))", "x = 1, 2, ...", "m > 0").umvue("m")
    assert truncated.numeric([1, 3, 2, 2]) == pytest.approx(float(8 * stirling(7, 4) / stirling(8, 4)))
    assert truncated.numeric([1, 1]) == 0
    with pytest.raises(ss.SymstatError, match="limit"):
        truncated.numeric([10**6, 2])


def test_estimators_with_no_closed_form_have_limits():
    gamma = ss.Model("x^(a - 1) exp(-x)/gamma(a)", "x > 0", "a > 0")
    mle = gamma.estimator(gamma.mle())
    assert mle.consistent()
    assert mle.bias().status == "undecided"
    assert gamma.estimator(gamma.mom()).efficiency(mle).numeric(a=2) == pytest.approx(0.5 / special.polygamma(1, 2))
    truncated = ss.Model("m^x/(x! (exp(m) - 1))", "x = 1, 2, ...", "m > 0")
    assert truncated.estimator(truncated.mom()).efficiency().numeric(m=1.5) == pytest.approx(1)
