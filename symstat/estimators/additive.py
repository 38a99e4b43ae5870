"""The laws that sums of iid terms keep: each with its density, its transform, and the law of a sum of copies.

Their names, tail areas and quantiles are those of `theory.named_laws`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.core.domain import Range
from symstat.theory import named_laws as named


@dataclass(frozen=True)
class Additive(ABC):
    kind: ClassVar[type[named.NamedLaw]]
    assumptions: ClassVar[dict[str, bool]] = {"positive": True}

    @property
    def notation(self) -> sp.Expr:
        return self.kind(tuple(map(tidy, vars(self).values()))).notation

    def added(self, count: sp.Expr) -> Self:
        """The law of the sum of this many independent copies. Unless a law says otherwise, its first parameter adds."""
        first = fields(self)[0].name
        return replace(self, **{first: count * getattr(self, first)})

    def range(self, t: sp.Symbol) -> Range:
        return Range(t, sp.S.Zero)

    def density(self, t: sp.Expr) -> sp.Expr:
        return self.kind(tuple(vars(self).values())).density(t)

    @abstractmethod
    def mgf(self, s: sp.Symbol) -> sp.Expr: ...


@dataclass(frozen=True)
class Normal(Additive):
    mean: sp.Expr
    variance: sp.Expr
    kind = named.Normal
    assumptions: ClassVar = {"real": True}

    def added(self, count: sp.Expr) -> "Normal":
        return Normal(count * self.mean, count * self.variance)

    def averaged(self, count: sp.Expr) -> "Normal":
        return Normal(self.mean, self.variance / count)

    def range(self, t: sp.Symbol) -> Range:
        return Range(t)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return sp.exp(self.mean * s + self.variance * s**2 / 2)

    def curve(self, y: sp.Expr) -> sp.Expr:
        """The φ for which Σφ(Yᵢ) − nφ(Ȳ) is independent of Ȳ, with a gamma law of shape (n − 1)/2."""
        return y**2

    @property
    def spread_rate(self) -> sp.Expr:
        return 1 / (2 * self.variance)


class _NamedInverseGaussian(named.NamedLaw):
    templates = r"\operatorname{InverseGaussian}\left(#0,\,#1\right)", "InverseGaussian(#0, #1)"


@dataclass(frozen=True)
class InverseGaussian(Additive):
    mean: sp.Expr
    shape: sp.Expr
    kind = _NamedInverseGaussian

    def added(self, count: sp.Expr) -> "InverseGaussian":
        return InverseGaussian(count * self.mean, count**2 * self.shape)

    def averaged(self, count: sp.Expr) -> "InverseGaussian":
        return InverseGaussian(self.mean, count * self.shape)

    def density(self, t: sp.Expr) -> sp.Expr:
        exponent = -self.shape * (t - self.mean) ** 2 / (2 * self.mean**2 * t)
        return sp.sqrt(self.shape / (2 * sp.pi * t**3)) * sp.exp(exponent)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return sp.exp(self.shape / self.mean * (1 - sp.sqrt(1 - 2 * self.mean**2 * s / self.shape)))

    def curve(self, y: sp.Expr) -> sp.Expr:
        return 1 / y

    @property
    def spread_rate(self) -> sp.Expr:
        return self.shape / 2


@dataclass(frozen=True)
class Gamma(Additive):
    shape: sp.Expr
    rate: sp.Expr
    kind = named.Gamma

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return (1 - s / self.rate) ** -self.shape


@dataclass(frozen=True)
class Counting(Additive):
    """A law on 0, 1, 2, ..."""

    assumptions: ClassVar = {"integer": True, "nonnegative": True}

    def range(self, t: sp.Symbol) -> Range:
        return Range.lattice(t, 0)


@dataclass(frozen=True)
class Poisson(Counting):
    mean: sp.Expr
    kind = named.Poisson

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(-self.mean) * self.mean**t / sp.factorial(t)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return sp.exp(self.mean * (sp.exp(s) - 1))


@dataclass(frozen=True)
class Binomial(Counting):
    trials: sp.Expr
    p: sp.Expr
    kind = named.Binomial

    def range(self, t: sp.Symbol) -> Range:
        return Range.lattice(t, 0, self.trials)

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.binomial(self.trials, t) * self.p**t * (1 - self.p) ** (self.trials - t)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return (1 - self.p + self.p * sp.exp(s)) ** self.trials


@dataclass(frozen=True)
class NegativeBinomial(Counting):
    """The failures before so many successes."""

    successes: sp.Expr
    p: sp.Expr
    kind = named.NegativeBinomial

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.binomial(t + self.successes - 1, t) * self.p**self.successes * (1 - self.p) ** t

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return (self.p / (1 - (1 - self.p) * sp.exp(s))) ** self.successes
