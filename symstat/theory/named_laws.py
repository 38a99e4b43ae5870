"""Putting a name to a derived density, by the equation that it obeys: f'/f, or p(k + 1)/p(k).

Neither depends on the constant or on the spelling, so a kernel is recognised as well as a density.
"""

from dataclasses import dataclass
from typing import ClassVar

import sympy as sp

from symstat.calculus.logs import log_of
from symstat.calculus.signs import is_positive
from symstat.calculus.tidy import is_zero, tidy
from symstat.core.domain import Domain, Range
from symstat.core.notation import Notation
from symstat.theory import tabulated as tab


@dataclass(frozen=True)
class NamedLaw:
    """The law of T - origin. `meaning` says in words what the parameters are, with a slot for each."""

    parameters: tuple[sp.Expr, ...]
    origin: sp.Expr = sp.S.Zero
    templates: ClassVar[tuple[str, str]]
    meaning: ClassVar[str]

    @property
    def notation(self) -> sp.Expr:
        law = Notation(*self.templates, *self.parameters)
        return law if self.origin == 0 else Notation("#0+#1", "#0 + #1", self.origin, law)

    @property
    def slots(self) -> dict[str, sp.Expr]:
        return dict(zip("ab", self.parameters, strict=False))

    def density(self, t: sp.Expr) -> sp.Expr | None:
        """As textbooks write it, where that reads better than any rearrangement of the kernel."""
        return None


class TabulatedLaw(NamedLaw):
    """A law whose tail areas and quantiles are at hand."""

    functions: ClassVar[tuple[type[tab.Tabulated], ...]]

    def cdf(self, t: sp.Expr) -> sp.Expr:
        return self.functions[0](t - self.origin, *self.parameters)

    def tail(self, t: sp.Expr) -> sp.Expr:
        """P(T > t)."""
        return self.functions[1](t - self.origin, *self.parameters)

    def quantile(self, p: sp.Expr) -> sp.Expr:
        return self.origin + self.functions[2](p, *self.parameters)


class CountLaw(TabulatedLaw):
    def at_least(self, t: sp.Expr) -> tuple[sp.Expr, TabulatedLaw]:
        """(g, Y) such that P(T ≥ t) = P(Y ≤ g), where Y is continuous and only g holds the chance or the mean."""
        raise NotImplementedError


def _written(latex: str, text: str, count: int = 2) -> tuple[str, str]:
    if count == 1:
        return latex + r"\left(#0\right)", text + "(#0)"
    return latex + r"\left(#0,\,#1\right)", text + "(#0, #1)"


class Normal(TabulatedLaw):
    templates, meaning = _written("N", "N"), "the normal law with mean {a} and variance {b}"

    def density(self, t: sp.Expr) -> sp.Expr:
        mean, variance = self.parameters
        return sp.exp(-((t - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)

    @property
    def standard(self) -> "Normal":
        return STANDARD_NORMAL

    def standardised(self, t: sp.Expr) -> sp.Expr:
        mean, variance = self.parameters
        return (t - mean) / sp.sqrt(variance)

    def cdf(self, t: sp.Expr) -> sp.Expr:
        return tab.NormalCDF(self.standardised(t))

    def tail(self, t: sp.Expr) -> sp.Expr:
        return tab.NormalCDF(-self.standardised(t))

    def quantile(self, p: sp.Expr) -> sp.Expr:
        mean, variance = self.parameters
        return mean + symmetric(tab.NormalQuantile, p) * sp.sqrt(variance)


class Student(NamedLaw):
    templates, meaning = ("t_{#0}", "t(#0)"), "Student's law with {a} degrees of freedom"

    def quantile(self, p: sp.Expr) -> sp.Expr:
        return symmetric(tab.StudentQuantile, p, *self.parameters)


class ChiSquared(TabulatedLaw):
    templates, meaning = (r"\chi^2_{#0}", "χ²(#0)"), "the chi-squared law with {a} degrees of freedom"
    functions = tab.ChiSquaredCDF, tab.ChiSquaredTail, tab.ChiSquaredQuantile


class Gamma(TabulatedLaw):
    templates, meaning = _written(r"\operatorname{Gamma}", "Gamma"), "the gamma law with shape {a} and rate {b}"

    def density(self, t: sp.Expr) -> sp.Expr:
        (shape, rate), gap = self.parameters, t - self.origin
        return rate**shape * gap ** (shape - 1) * sp.exp(-rate * gap) / sp.gamma(shape)

    @property
    def standard(self) -> ChiSquared:
        return ChiSquared((2 * self.parameters[0],))

    def standardised(self, t: sp.Expr) -> sp.Expr:
        return 2 * self.parameters[1] * (t - self.origin)

    def cdf(self, t: sp.Expr) -> sp.Expr:
        return self.standard.cdf(self.standardised(t))

    def tail(self, t: sp.Expr) -> sp.Expr:
        return self.standard.tail(self.standardised(t))

    def quantile(self, p: sp.Expr) -> sp.Expr:
        return self.origin + self.standard.quantile(p) / (2 * self.parameters[1])


class InverseGamma(NamedLaw):
    templates = _written(r"\operatorname{InvGamma}", "InvGamma")
    meaning = "the inverse gamma law with shape {a} and scale {b}"

    def density(self, t: sp.Expr) -> sp.Expr:
        shape, scale = self.parameters
        return scale**shape * t ** (-shape - 1) * sp.exp(-scale / t) / sp.gamma(shape)


class Beta(TabulatedLaw):
    templates, meaning = _written(r"\operatorname{Beta}", "Beta"), "the beta law with parameters {a} and {b}"
    functions = tab.BetaCDF, tab.BetaTail, tab.BetaQuantile

    def density(self, t: sp.Expr) -> sp.Expr:
        a, b = self.parameters
        return t ** (a - 1) * (1 - t) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))


class Pareto(NamedLaw):
    templates, meaning = (
        _written(r"\operatorname{Pareto}", "Pareto"),
        "the Pareto law with index {a} and least value {b}",
    )

    def density(self, t: sp.Expr) -> sp.Expr:
        index, least = self.parameters
        return index * least**index / t ** (index + 1)


class Poisson(CountLaw):
    templates, meaning = _written(r"\operatorname{Poisson}", "Poisson", 1), "the Poisson law with mean {a}"
    functions = tab.PoissonCDF, tab.PoissonTail, tab.PoissonQuantile

    def at_least(self, t: sp.Expr) -> tuple[sp.Expr, TabulatedLaw]:
        return 2 * self.parameters[0], ChiSquared((2 * (t - self.origin),))


class Binomial(CountLaw):
    templates, meaning = (
        _written(r"\operatorname{Binomial}", "Binomial"),
        "the binomial law with {a} trials and chance {b}",
    )
    functions = tab.BinomialCDF, tab.BinomialTail, tab.BinomialQuantile

    def at_least(self, t: sp.Expr) -> tuple[sp.Expr, TabulatedLaw]:
        trials, chance = self.parameters
        return chance, Beta((t - self.origin, trials - t + self.origin + 1))


class NegativeBinomial(CountLaw):
    templates = _written(r"\operatorname{NB}", "NB")
    meaning = "the negative binomial law of the failures before {a} successes of chance {b}"
    functions = tab.FailuresCDF, tab.FailuresTail, tab.FailuresQuantile

    def at_least(self, t: sp.Expr) -> tuple[sp.Expr, TabulatedLaw]:
        successes, chance = self.parameters
        return 1 - chance, Beta((t - self.origin, successes))


STANDARD_NORMAL = Normal((sp.S.Zero, sp.S.One))


def symmetric(quantile: type[tab.Tabulated], p: sp.Expr, *parameters: sp.Expr) -> sp.Expr:
    """A quantile of a law that is symmetric about 0, in terms of the positive ones that tables list."""
    return -quantile(1 - p, *parameters) if p < sp.S.Half else quantile(p, *parameters)


def recognise(kernel: sp.Expr, support: Range, domain: Domain) -> NamedLaw | None:
    """The named law whose density on this range is proportional to the kernel, given that the kernel is integrable."""
    domain = domain.including(support).covering(kernel)
    law = _count_law(kernel, support, domain) if support.discrete else _continuous_law(kernel, support, domain)
    return law and type(law)(tuple(tidy(parameter, domain) for parameter in law.parameters), law.origin)


def _continuous_law(kernel: sp.Expr, support: Range, domain: Domain) -> NamedLaw | None:
    t, low, high = support.symbol, support.low, support.high
    slope = log_of(kernel, domain).diff(t)
    if not slope.is_rational_function(t):
        return None
    if (low, high) == (0, 1) and (line := _line(slope * t * (1 - t), t)):
        return Beta((line[0] + 1, 1 - line[0] - line[1]))
    if high != sp.oo:
        return None
    if low == -sp.oo:
        line = _line(slope, t)
        return Normal((-line[0] / line[1], -1 / line[1])) if line and line[1] != 0 else None
    if (line := _line(slope.xreplace({t: t + low}) * t, t)) and line[1] != 0:
        return Gamma((line[0] + 1, -line[1]), low)
    if low == 0 and (line := _line(slope * t**2, t)) and line[0] != 0:
        return InverseGamma((-line[1] - 1, line[0]))
    if low != 0 and (line := _line(slope * t, t)) and line[1] == 0:
        return Pareto((-line[0] - 1, low))
    return None


def _count_law(kernel: sp.Expr, support: Range, domain: Domain) -> NamedLaw | None:
    """The three laws for which (k + 1) p(k + 1)/p(k) is linear in k."""
    k, low = support.symbol, support.low
    if support.step != 1 or low.is_infinite:
        return None
    ratio = kernel.xreplace({k: k + low + 1}) / kernel.xreplace({k: k + low})
    ratio = sp.gammasimp(sp.powsimp(sp.expand_power_exp(ratio.rewrite(sp.gamma))))
    if not (line := _line(ratio * (k + 1), k)):
        return None
    a, b = line
    if support.high != sp.oo:
        trials = support.high - low
        return Binomial((trials, b / (b - 1)), low) if is_zero(a + b * trials, domain) else None
    if b == 0:
        return Poisson((a,), low)
    return NegativeBinomial((a / b, 1 - b), low) if is_positive(b, domain) else None


def _line(e: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """The intercept and the gradient, if the expression is linear in t."""
    top, bottom = sp.fraction(sp.cancel(e))
    if t in bottom.free_symbols or not top.is_polynomial(t) or t in top.diff(t).free_symbols:
        return None
    return sp.cancel(top.xreplace({t: 0}) / bottom), sp.cancel(top.diff(t) / bottom)
