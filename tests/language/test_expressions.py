from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import Rational, exp, gamma, log, pi, sqrt

import symstat as ss
from symstat.core.symbols import Observed
from symstat.language.read import read_condition, read_expression, read_expressions

x, y = Observed("x", real=True), Observed("y", real=True)
a, b, c, theta, lam, g, be, N, E, S, t1 = sp.symbols("a b c theta lambda gamma beta N E S theta_1", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
NAMES = {s.name: s for s in (x, y, a, b, c, theta, lam, g, be, N, E, S, t1, n)}
mean = ss.SampleMean(x)

SPELLINGS = {
    "theta x^(theta-1)": theta * x ** (theta - 1),
    "θ·x**(θ−1)": theta * x ** (theta - 1),
    "𝜃𝑥²": theta * x**2,
    "x⁻¹ + ½": 1 / x + Rational(1, 2),
    "aʸ (b)ₓ": a**y * sp.rf(b, x),
    "Γ(a, x) γ(a, x)": sp.uppergamma(a, x) * sp.lowergamma(a, x),
    "(n choose x)": sp.binomial(n, x),
    "-x^2": -(x**2),
    "a^b^c": a ** (b**c),
    "a^-b x": a**-b * x,
    "a - b - c": a - b - c,
    "a / b / c": a / (b * c),
    "a b / c": a * b / c,
    "a / b * c": a * c / b,
    "a / -b": -a / b,
    "a/b (1)": a / b,
    "8xy": 8 * x * y,
    "xy^2": x * y**2,
    "xe^(-x)": x * exp(-x),
    "2pi": 2 * pi,
    "thetaexp(-thetax)": theta * exp(-theta * x),
    "x 2^x": x * 2**x,
    "e^-lambda lambda^x / x!": exp(-lam) * lam**x / sp.factorial(x),
    "lambda (1+x)": lam * (1 + x),
    "lambda_(1+x)": lam * (1 + x),
    "gamma(gamma) gamma": gamma(g) * g,
    "γ(1+x)": g * (1 + x),
    "beta(a, b) + beta(1+x)": sp.beta(a, b) + be * (1 + x),
    "Γ(a) B(a,b)": gamma(a) * sp.beta(a, b),
    "C(n,x) + choose(n, x)": 2 * sp.binomial(n, x),
    "N E S": N * E * S,
    "0.1 + 2.5e-3 + .5": Rational(6025, 10000),
    "2e^x": 2 * exp(x),
    "||x| - 1| |y|": abs(abs(x) - 1) * abs(y),
    "√x + √(2π)": sqrt(x) + sqrt(2 * pi),
    "ln x^2": log(x**2),
    "log(x)^2": log(x) ** 2,
    "log x / 2": log(x) / 2,
    "log(a, 2)": log(a) / log(2),
    "sin^2 x": sp.sin(x) ** 2,
    "Phi(x)": (1 + sp.erf(x / sqrt(2))) / 2,
    "φ(x)": exp(-(x**2) / 2) / sqrt(2 * pi),
    "besselk(1, a) zeta(b) digamma(c)": sp.besselk(1, a) * sp.zeta(b) * sp.digamma(c),
    "⌊x⌋ + sign(x)": sp.floor(x) + sp.sign(x),
    "min(x, a) + max(x)": sp.Min(x, a) + ss.SampleMax(x),
    "θ₁ + theta1 + θ1 + \\theta_{1}": 4 * t1,
    "sum((x - mean(x))^2)/(n - 1)": ss.SampleSum((x - mean) ** 2) / (n - 1),
    "I(x[1] == 0)": ss.Indicator(sp.Eq(ss.Observation(x, 1), 0)),
    "mean(I(x > c))": ss.SampleMean(ss.Indicator(x > c)),
    "xbar + x̄ + X_2": 2 * mean + ss.Observation(x, 2),
    "x_(n) - x₍₁₎": ss.SampleMax(x) - ss.SampleMin(x),
    "Σx/n": ss.SampleSum(x) / n,
    r"\frac{\lambda^x e^{-\lambda}}{x!}": lam**x * exp(-lam) / sp.factorial(x),
    r"$\dfrac12 \frac1\theta\,\mathrm{e}^{-\left|x\right|/\theta}$": exp(-abs(x) / theta) / (2 * theta),
    r"\binom{n}{x} + {n \choose x}": 2 * sp.binomial(n, x),
    r"\exp\left\{-\frac{x^2}{2}\right\}": exp(-(x**2) / 2),
    r"\exp\Bigl[-ax\Bigr]": exp(-a * x),
    r"\sqrt[3]{a}\cdot\sqrt2": sp.cbrt(a) * sqrt(2),
    r"\log{\left(x \right)}^{2} \operatorname{B}{\left(a, b\right)}": log(x) ** 2 * sp.beta(a, b),
    r"I_0(a) K_{b}(c) \psi'(a)": sp.besseli(0, a) * sp.besselk(b, c) * sp.polygamma(1, a),
    r"\mathbf 1\{x > a\} \mathbb{1}_{\{y<b\}}": ss.Indicator(x > a) * ss.Indicator(y < b),
    r"\frac{1}{n}\sum_{i=1}^n (X_i - \bar X)^2": ss.SampleSum((x - mean) ** 2) / n,
    r"X_{(n)} + \overline{x}^2": ss.SampleMax(x) + mean**2,
    r"\sum_i \log x_i - \sum x_i": ss.SampleSum(log(x)) - ss.SampleSum(x),
}


@pytest.mark.parametrize("text", SPELLINGS)
def test_spelling(text):
    assert read_expression(text, NAMES) == SPELLINGS[text]


def marked(error):
    """The characters above the carets."""
    line, carets = str(error.value).splitlines()[1:3]
    return "".join(c for c, mark in zip(line, carets, strict=False) if mark == "^")


@pytest.mark.parametrize(
    "text, message, spot",
    [
        ("a exp(-lamda x)", "did you mean 'lambda'", "lamda"),
        ("gama(a)", "did you mean 'gamma'", "gama"),
        ("a + zz", "The declared names are x, y", "zz"),
        ("1/2 theta", r"\(1/2\) \* theta or 1/\(2 \* theta\)", "2 theta"),
        ("e^-a x", r"e\^\(-a x\) or e\^\(-a\) \* x", "e^-a x"),
        ("log 2 x", r"log\(2 x\) or log\(2\) \* x", "log 2 x"),
        ("gamma (1 + x)", "two ways", "gamma"),
        ("exp(-(x - a)", "never closed", "("),
        ("a + * b", "did not expect", "*"),
        ("(a]", "did not expect", "]"),
        ("1 000", "side by side", "1 000"),
        ("1½", "cannot read", "½"),
        ("a ? b", "cannot read", "?"),
        (r"\input{a}", "LaTeX command", r"\input"),
        ("\frac{a}{b}", 'r"..."', " "),
        ("a + log(1, 2, 3)", "takes 1 or 2 arguments", "log(1, 2, 3)"),
        ("a/(b - b)", "division by zero", "/(b - b)"),
        ("x sqrt(-1)", "not a real number", "sqrt(-1)"),
        ("x[0]", "counted from 1", "x[0]"),
        ("var(x)", "n - 1", "var"),
    ],
)
def test_error_points_at_the_spot(text, message, spot):
    with pytest.raises(ss.ParseError, match=message) as error:
        read_expression(text, NAMES)
    assert marked(error) == spot


def test_text_is_never_run(tmp_path):
    witness = tmp_path / "ran"
    for text in (f"open('{witness}', 'w')", f"__import__('pathlib').Path('{witness}').touch()", "x.__class__"):
        with pytest.raises(ss.ParseError):
            read_expression(text, NAMES)
    assert not witness.exists()


def test_sympy_and_numbers_are_rebound_exactly():
    foreign = sp.Symbol("lamda") * exp(-0.1 * sp.Symbol("x"))
    assert read_expression(foreign, NAMES) == lam * exp(-x / 10)
    assert read_expression(ss.SampleMean(Observed("x")), NAMES) == mean
    numbers = [0.1, np.float64(-0.25), np.int64(3), Fraction(1, 3)]
    assert read_expressions(numbers, {}) == (Rational(1, 10), Rational(-1, 4), 3, Rational(1, 3))
    for wrong in (sp.Symbol("zz"), sp.Function("f")(x), float("nan"), True, None, lambda x: x):
        with pytest.raises(ss.ParseError):
            read_expression(wrong, NAMES)


@pytest.mark.parametrize("text", ["sum(x), min(x, a)", "(sum(x), min(x, a))", ["sum(x)", "min(x, a)"]])
def test_lists(text):
    assert read_expressions(text, NAMES) == (ss.SampleSum(x), sp.Min(x, a))


@pytest.mark.parametrize(
    "text, inside",
    [
        ("0 < X ≤ 2", [1, 2]),
        ("x < 0 or x = 3", [-2, -1, 3]),
        ("(x > 0) and not (x >= 2)", [1]),
        ("(x + 1)^2 < 2", [-2, -1, 0]),
        ("|x| > 1, x != 3", [-2, 2]),
        ("x in [1, 3)", [1, 2]),
        ("x in {-1, 2}", [-1, 2]),
        ("x = 0, 2, 4, ...", [0, 2]),
    ],
)
def test_conditions(text, inside):
    condition = read_condition(text, NAMES)
    assert [value for value in range(-2, 4) if condition.subs(x, value)] == inside
