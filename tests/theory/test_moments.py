import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symstat as ss
from symstat.calculus.checking import points_where
from symstat.core.notation import Chain
from symstat.numerics.evaluate import evaluate

FROZEN = {
    "frechet": (("(a/b) (x/b)^(-1-a) exp(-(x/b)^(-a))", "x > 0"), stats.invweibull(4.5, scale=1.3)),
    "burr": (("a b x^(a-1)/(1+x^a)^(b+1)", "x > 0"), stats.burr12(4.5, 1.3)),
    "generalised normal": (("a exp(-(|x|/b)^a)/(2 b gamma(1/a))", "-oo < x < oo"), stats.gennorm(4.5, scale=1.3)),
    "skew normal": (("(2/b) phi(x/b) Phi(a x/b)", "-oo < x < oo"), stats.skewnorm(4.5, scale=1.3)),
    "fatigue life": (
        ("(sqrt(x/b)+sqrt(b/x)) exp(-(x/b+b/x-2)/(2 a^2))/(2 a x sqrt(2 pi))", "x > 0"),
        stats.fatiguelife(4.5, scale=1.3),
    ),
    "beta-binomial": (("binomial(9,x) beta(x+a,9-x+b)/beta(a,b)", "x = 0, 1, ..., 9"), stats.betabinom(9, 4.5, 1.3)),
    "Yule-Simon": (("a beta(x, a+1)", "x = 1, 2, ..."), stats.yulesimon(4.5)),
}


@pytest.mark.parametrize("name", FROZEN)
def test_moments_agree_with_scipy(name):
    declaration, law = FROZEN[name]
    model = ss.Model(*declaration, known=["a > 0", "b > 0"] if name != "Yule-Simon" else ["a > 0"])
    values = {"a": 4.5, "b": 1.3} if name != "Yule-Simon" else {"a": 4.5}
    for result, expected in (
        (model.mean(), law.mean()),
        (model.variance(), law.var()),
        (model.moment(3), law.moment(3)),
    ):
        assert result.status == "closed"
        assert result.numeric(**values) == pytest.approx(expected, rel=1e-6, abs=1e-12)


def test_moments_say_when_they_exist():
    pareto = ss.Model("alpha/x^(alpha+1)", "x > 1", "alpha > 0")
    general = pareto.moment("k")
    assert general.numeric(alpha=5, k=2) == pytest.approx(5 / 3)
    assert not np.isfinite(general.numeric(alpha=2, k=3))
    assert [str(c) for c in pareto.variance().conditions] == ["alpha > 2"]
    assert pareto.mgf().status == "nonexistent"


def test_the_cauchy_has_no_moments():
    cauchy = ss.Model("1/(pi (1 + (x - theta)^2))", "-oo < x < oo", "theta")
    assert {d.status for d in (cauchy.mean(), cauchy.variance(), cauchy.mgf())} == {"nonexistent"}
    assert "diverges" in str(cauchy.mean())


def test_moments_that_sympy_stats_gets_wrong():
    assert float(ss.Model("6 x (1 - x^2)^2", "0 < x < 1").mean().value) == 16 / 35
    assert ss.Model("(3/2) beta(x, 5/2)", "x = 1, 2, ...").variance().status == "nonexistent"


def test_an_mgf_is_not_finite_beyond_its_strip():
    mgf = ss.Model("lambda exp(-lambda x)", "x > 0", "lambda > 0").mgf()
    assert mgf.numeric(lambda_=2, t=1) == 2
    assert not np.isfinite(mgf.numeric(lambda_=2, t=3))


def test_no_closed_form_is_still_an_answer():
    mean = ss.Model("exp(-log(x/(1-x))^2/2 + m log(x/(1-x)) - m^2/2)/(sqrt(2 pi) x (1-x))", "0 < x < 1", "m").mean()
    assert mean.status == "implicit"
    assert mean.numeric(m=0.7) == pytest.approx(
        stats.norm(0.7).expect(lambda z: 1 / (1 + math.exp(-min(max(z, -99), 99))))
    )


def test_the_normaliser_gives_moments_that_no_kernel_does():
    borel = ss.Model("exp(-mu x) (mu x)^(x-1)/x!", "x = 1, 2, ...", "0 < mu < 1")
    assert borel.variance().status == "closed"
    assert borel.variance().numeric(mu=0.3) == pytest.approx(0.3 / 0.7**3)
    consul = ss.Model("a (a + b x)^(x-1) exp(-a - b x)/x!", "x = 0, 1, ...", ["a > 0", "0 < b < 1"])
    assert consul.variance().status == "closed"
    assert consul.variance().numeric(a=2, b=0.3) == pytest.approx(2 / 0.7**3)


def test_a_taken_name_gives_way_or_is_explained():
    model = ss.Model("k exp(-k x/t)/t", "x > 0", "k > 0", known="t > 0")
    assert model.mgf().numeric(k=2, t=1, s=1) == 2
    with pytest.raises(ss.SymstatError, match="taken"):
        model.moment("k")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        (("2 theta exp(-x)", "x > 0", "theta > 0"), "mass is 2θ"),
        (("(1 + omega x)/2", "-1 < x < 1", "-2 < omega < 2"), "negative"),
        (("exp(-m) m^x/x!", "x >= 0", "m > 0"), "is a count"),
        (("1/x", "x > 1"), "infinite"),
        (("|theta| exp(-theta x)", "x > 0", "theta"), "finite only if θ > 0"),
        (("sqrt(x)", "-1 < x < 1"), "not a real number"),
    ],
)
def test_what_is_no_density_is_refused(declaration, message):
    with pytest.raises(ss.ModelError, match=message):
        ss.Model(*declaration)


def test_normalize_finds_the_constant():
    model = ss.Model("x^(a-1) exp(-x^2)", "x > 0", "a > 0", normalize=True)
    assert model.mean().numeric(a=3) == pytest.approx(stats.maxwell(scale=0.5**0.5).mean())
    assert ss.Model("c x^2", "0 < x < 2", "c > 0", normalize=True).mean().numeric() == 1.5
    no_formula = ss.Model("exp(-x^3 - a x)", "x > 0", "a > 0", normalize=True)
    weight = stats.expon(scale=1 / 2).expect
    assert no_formula.mean().numeric(a=2) == pytest.approx(
        weight(lambda x: x * np.exp(-(x**3))) / weight(lambda x: np.exp(-(x**3)))
    )


@pytest.mark.parametrize(
    ("name", "function", "status"),
    [
        ("poisson", "1/x", "nonexistent"),
        ("poisson", "1/(x - 3)", "nonexistent"),
        ("bernoulli", "log(x)", "nonexistent"),
        ("zero-inflated-poisson", "1/x", "nonexistent"),
        ("normal", "1/x", "nonexistent"),
        ("normal", "log(x)", "nonexistent"),
        ("normal", "tan(x)", "undecided"),
        ("poisson", "sqrt(x)", "implicit"),
        ("poisson", "min(1/x, 5)", "undecided"),
    ],
)
def test_a_function_that_is_not_finite_on_the_support_has_no_expectation(name, function, status):
    assert ss.load(name).expect(function).status == status


@pytest.mark.parametrize(
    "name", "weibull frechet gumbel logistic lognormal kumaraswamy burr maxwell pareto normal".split()
)
def test_every_integral_on_the_way_equals_the_result(name):
    mean = ss.load(name).mean()
    point = next(points_where(mean.conditions, mean.inputs.domain))
    chains = [shown for step in mean.steps for shown in step.math if isinstance(shown, Chain)]
    integrals = [term for chain in chains for term in chain.terms if term.has(sp.Integral)]
    assert integrals
    for integral in integrals:
        assert evaluate(integral, point) == pytest.approx(evaluate(mean.value, point))
