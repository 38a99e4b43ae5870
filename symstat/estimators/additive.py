"""The laws that sums of iid terms keep: each with its density, its transform, and the law of a sum of copies."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import sympy as sp

from symstat.calculus.tidy import tidy
from symstat.core.domain import Range
from symstat.core.notation import Notation, applied


@dataclass(frozen=True)
class Additive(ABC):
    name: ClassVar[str]
    assumptions: ClassVar[dict[str, bool]] = {"positive": True}

    @property
    def notation(self) -> Notation:
        return applied(rf"\operatorname{{{self.name}}}", self.name, *map(tidy, vars(self).values()))

    def added(self, count: sp.Expr) -> Self:
        """The law of the sum of this many independent copies. Unless a law says otherwise, its first parameter adds."""
        first = fields(self)[0].name
        return replace(self, **{first: count * getattr(self, first)})

    def range(self, t: sp.Symbol) -> Range:
        return Range(t, sp.S.Zero)

    @abstractmethod
    def density(self, t: sp.Expr) -> sp.Expr: ...

    @abstractmethod
    def mgf(self, s: sp.Symbol) -> sp.Expr: ...


@dataclass(frozen=True)
class Normal(Additive):
    mean: sp.Expr
    variance: sp.Expr
    name = "N"
    assumptions: ClassVar = {"real": True}

    def added(self, count: sp.Expr) -> "Normal":
        return Normal(count * self.mean, count * self.variance)

    def averaged(self, count: sp.Expr) -> "Normal":
        return Normal(self.mean, self.variance / count)

    def range(self, t: sp.Symbol) -> Range:
        return Range(t)

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(-((t - self.mean) ** 2) / (2 * self.variance)) / sp.sqrt(2 * sp.pi * self.variance)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return sp.exp(self.mean * s + self.variance * s**2 / 2)

    def curve(self, y: sp.Expr) -> sp.Expr:
        """The φ for which Σφ(Yᵢ) − nφ(Ȳ) is independent of Ȳ, with a gamma law of shape (n − 1)/2."""
        return y**2

    @property
    def spread_rate(self) -> sp.Expr:
        return 1 / (2 * self.variance)


@dataclass(frozen=True)
class InverseGaussian(Additive):
    mean: sp.Expr
    shape: sp.Expr
    name = "InverseGaussian"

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
    name = "Gamma"

    def density(self, t: sp.Expr) -> sp.Expr:
        return self.rate**self.shape * t ** (self.shape - 1) * sp.exp(-self.rate * t) / sp.gamma(self.shape)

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
    name = "Poisson"

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(-self.mean) * self.mean**t / sp.factorial(t)

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return sp.exp(self.mean * (sp.exp(s) - 1))


@dataclass(frozen=True)
class Binomial(Counting):
    trials: sp.Expr
    p: sp.Expr
    name = "Binomial"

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
    name = "NegativeBinomial"

    def density(self, t: sp.Expr) -> sp.Expr:
        return sp.binomial(t + self.successes - 1, t) * self.p**self.successes * (1 - self.p) ** t

    def mgf(self, s: sp.Symbol) -> sp.Expr:
        return (self.p / (1 - (1 - self.p) * sp.exp(s))) ** self.successes
