"""Formulas come out as they are written on the board."""

import pytest
import sympy as sp
from sympy import exp, gamma, log, pi, sqrt

from symstat.core.declaration import Declaration, Piece
from symstat.core.domain import Range
from symstat.core.notation import Notation, chain, equal, expected, hat, partial
from symstat.core.printing import Board, escape, latex, text
from symstat.core.printing.escaping import escape_markdown
from symstat.core.statistics import Indicator, Observation, SampleMax, SampleMean, SampleMin, SampleSum
from symstat.core.symbols import Covariate, Observed, Squared

alpha, rate, theta, p, k, t, mu = sp.symbols("alpha lambda theta p k t mu", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
x, z, sigma2 = Observed("x", nonnegative=True), Covariate("z"), Squared("sigma2", positive=True)
X, y = sp.MatrixSymbol("X", n, 3), sp.MatrixSymbol("y", n, 1)
SPREAD = SampleMean((x - SampleMean(x)) ** 2)


@pytest.mark.parametrize(
    ("math", "written"),
    [
        (rate**alpha * x ** (alpha - 1) * exp(-rate * x) / gamma(alpha), "λ^α/Γ(α) · x^(α − 1) e^(−λx)"),
        (
            n * alpha * log(rate) - n * sp.loggamma(alpha) + (alpha - 1) * SampleSum(log(x)) - rate * SampleSum(x),
            "nα log λ − n log Γ(α) + (α − 1) Σ log xᵢ − λ Σxᵢ",
        ),
        ((n - 1) * sigma2 / n, "(n − 1)σ²/n"),
        (2 * sigma2**2 / (1 - n), "−2σ⁴/(n − 1)"),
        (1 - exp(-rate * x), "1 − e^(−λx)"),
        (-1 / (p * (p - 1)), "1/(p(1 − p))"),
        (-rate / (t - rate), "λ/(λ − t)"),
        ((p - 1) ** 2, "(1 − p)²"),
        (SampleSum((x - SampleMean(x)) ** 2) / (n - 1), "Σ(xᵢ − x̄)²/(n − 1)"),
        (1 / (SampleMean(log(x)) - log(SampleMin(x))), "n/(Σ log xᵢ − n log x₍₁₎)"),
        ((mu - x) ** 2, "(x − μ)²"),
        (1 - p + p * exp(t), "1 − p + p e^t"),
        (1 / sqrt(2 * pi * sigma2), "1/√(2πσ²)"),
        (sqrt(SampleMean(x) / n), "√(x̄/n)"),
        (SampleMean(x) ** 2 / SPREAD, "n x̄²/Σ(xᵢ − x̄)²"),
        (gamma(1 + 2 / k) - gamma(1 + 1 / k) ** 2, "Γ(1 + 2/k) − Γ(1 + 1/k)²"),
        (gamma((n - 1) / 2), "Γ((n − 1)/2)"),
        (n * mu / SPREAD, "n²μ/Σ(xᵢ − x̄)²"),
        (SampleMean(x * z) / sqrt(SampleMean(x**2)) / sqrt(SampleMean(x**4)), "(Σ xᵢzᵢ)/√((Σ xᵢ²) Σ xᵢ⁴)"),
        (2 * k * (theta - x) / theta**2, "2k(θ − x)/θ²"),
        (SampleMean(x) / (SPREAD - SampleMean(x)), "nx̄/(Σ(xᵢ − x̄)² − nx̄)"),
        (SampleMax(x) - SampleMin(x), "x₍ₙ₎ − x₍₁₎"),
        (SampleSum(Indicator(sp.Eq(x, 0))), "#{i : xᵢ = 0}"),
        (SampleSum(x) * SampleSum(z), "(Σxᵢ) Σzᵢ"),
        (log((1 - p) ** 2), "log((1 − p)²)"),
        (sigma2 * (X.T * X).I * X.T * y, "σ²(X′X)⁻¹X′y"),
        (expected(x**2 * z), "E[X²z]"),
        (Range.lattice(x, 0, n), "x = 0, 1, …, n"),
        (Range(p, sp.S.Zero, sp.S.One, high_closed=True), "0 < p ≤ 1"),
        (chain((alpha, rate), "=", (1, 2.5e-7)), "(α, λ) = (1, 2.5e-7)"),
    ],
)
def test_text(math, written):
    assert text(math) == written


@pytest.mark.parametrize(
    ("math", "written"),
    [
        (exp(-x / theta) / theta, r"\frac{1}{\theta}\,e^{-x/\theta}"),
        (SPREAD, r"\frac{1}{n} \sum_{i=1}^{n} (x_i - \bar{x})^2"),
        (
            sp.Matrix([[sp.polygamma(1, alpha), -1 / rate], [-1 / rate, alpha / rate**2]]),
            r"\begin{pmatrix} \psi'(\alpha) & -1/\lambda \\ -1/\lambda & \alpha/\lambda^2 \end{pmatrix}",
        ),
        (hat(sigma2) ** 2, r"\hat{\sigma}^4"),
        (hat(sp.Symbol("beta0"), "MOM"), r"\hat{\beta}_{0,\mathrm{MOM}}"),
        (partial(Notation(r"\ell", "ℓ"), sigma2, sigma2), r"\frac{\partial^2 \ell}{\partial {(\sigma^2)}^2}"),
        (sp.Symbol("rate") * x, r"\mathit{rate}\,x"),
        (theta**-n * Indicator(theta >= SampleMax(x)), r"\theta^{-n} \mathbf{1}\{\theta \ge x_{(n)}\}"),
    ],
)
def test_latex(math, written):
    assert latex(math) == written


def test_capitals_go_to_variables_but_not_to_covariates_or_dummies():
    assert text(SampleSum(x * z) + Observation(x, 1), random=True) == "X₁ + Σ Xᵢzᵢ"
    assert text(sp.Integral(x, (x, 0, 1)), random=True) == "∫[0, 1] x dx"


def board(size, *names):
    ranges = tuple(Range(sp.Symbol(name)) for name in names)
    return Board.of(Declaration((x,), (Piece((Range(x),), x),), ranges, size=size))


def test_sums_use_the_models_size_and_a_free_index():
    assert latex(SampleSum(x), board=board(sp.Symbol("m"), "i")) == r"\sum_{j=1}^{m} x_j"
    assert text(SampleSum(x) / n, random=True, board=board(sp.S.One, "n")) == "X/n"
    assert text(SampleSum(x * SampleSum(z))) == "Σ xᵢ Σzⱼ"


def test_a_chain_does_not_repeat_itself():
    assert text(equal(theta, n * SampleMean(x**2), SampleSum(x**2))) == "θ = Σ xᵢ²"


def test_escaping():
    assert escape(r"50% \a_b Cramér–Rao") == r"50\% \ensuremath{\backslash}a\_b Cram\'{e}r--Rao"
    assert escape_markdown("<b>$x$ [a](b)\n# c") == r"\<b\>\$x\$ \[a\](b) \# c"
