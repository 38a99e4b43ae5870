"""The UMVUE in any power-series family, f(x) = a(x) zˣ/g(z), as a ratio of the coefficients of powers of g."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from symstat.calculus.logs import positive_factors
from symstat.calculus.tidy import tidy
from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.core.notation import Notation, applied, equal, probability_of
from symstat.core.statistics import SampleSum
from symstat.core.step import Step, say
from symstat.estimators.checks import holds_up, is_centred, simulations
from symstat.estimators.conditions import merged
from symstat.estimators.terms import exponential, holds
from symstat.likelihood.decomposition import decompose
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import Walk, evaluate

_LARGEST_TOTAL = 5000  # the work grows as its square


class Coefficient(sp.Function):
    """aₙ(t), the coefficient of zᵗ in g(z)ⁿ."""

    def notation(self) -> Notation:
        return Notation(r"a_{#0}\left(#1\right)", "a[#0](#1)", *self.args)


def _log_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([np.logaddexp.reduce(first[: k + 1] + second[k::-1]) for k in range(len(first))])


def _log_power(series: np.ndarray, exponent: int) -> np.ndarray:
    """A power of a series, by squaring. Both are given by the logarithms of their coefficients."""
    if exponent < 2:
        return series if exponent else np.where(np.arange(len(series)) == 0, 0.0, -np.inf)
    half = _log_power(series, exponent // 2)
    square = _log_product(half, half)
    return _log_product(square, series) if exponent % 2 else square


@dataclass(frozen=True)
class CoefficientRatio:
    """The estimator of scale · zᵏ/g(z)ʲ. Calling it gives its value on a sample."""

    model: Declaration
    weight: sp.Expr
    z: sp.Expr
    g: sp.Expr
    scale: sp.Expr
    k: sp.Expr
    j: int

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        """Times gⁿ, the target must be a power series, with no power of z below the least total."""
        return self.model.size >= self.j, self.k >= self.j * self.model.pieces[0].region[0].low

    @property
    def value(self) -> sp.Expr:
        n, t = self.model.size, SampleSum(self.model.x)
        return self.scale * Coefficient(n - self.j, t - self.k) / Coefficient(n, t)

    def __call__(self, values: Mapping[sp.Symbol, Any], sample: Sample) -> np.ndarray:
        (support,), counts = self.model.pieces[0].region, sample.columns[self.model.x]
        n, low = counts.shape[-1], int(support.low)
        # Totals are counted from their least value, so that the series are short.
        above = (counts.sum(axis=-1) - n * low).astype(int)
        shifted = above + self.j * low - int(evaluate(self.k, values))
        top = int(max(above.max(), shifted.max()))
        if top > _LARGEST_TOTAL:
            raise DataError(f"the counts exceed their least values by {top} in all, and the limit is {_LARGEST_TOTAL}")
        x = low + np.arange(top + 1.0)
        with np.errstate(all="ignore"):
            _, series = Walk({**values, self.model.x: x}, None).signed_log(self.weight)
        series = np.where(x <= evaluate(support.high, values), series, -np.inf)
        ratio = np.exp(_log_power(series, n - self.j)[np.maximum(shifted, 0)] - _log_power(series, n)[above])
        return evaluate(self.scale, values) * np.where(shifted < 0, 0.0, ratio)

    def explain(self) -> Iterator[Step]:
        model, n = self.model, self.model.size
        z, t = model.fresh("z", "u"), model.fresh("t", "s")
        g = applied("g", "g", z)
        yield say(
            "The masses are {f}, with {z} and {g}. Write {a} for the coefficient of {power} in {whole}. Then",
            equal(probability_of(equal(SampleSum(model.x), t)), Coefficient(n, t) * z**t / g**n),
            f=self.weight * z**model.x / g,
            z=equal(z, self.z),
            g=equal(g, self.g),
            a=Coefficient(n, t),
            power=z**t,
            whole=g**n,
        )
        yield say(
            "The target is {target}. Multiply the unbiasedness equation by {whole}, and match the powers of {z}:",
            equal(applied(r"\delta", "δ", t) * Coefficient(n, t), self.scale * Coefficient(n - self.j, t - self.k)),
            target=self.scale * z**self.k / g**self.j,
            whole=g**n,
            z=z,
        )


def by_power_series(model: Declaration, target: sp.Expr) -> CoefficientRatio | None:
    """For a power of z, the chance of a value, and their products. The result has been checked by simulation."""
    parts, (piece, *others) = decompose(model), model.pieces
    support = piece.region[0]
    if others or model.covariates or not parts.is_exponential_family or parts.statistics != model.variables:
        return None
    if support.step != 1 or not support.low.is_Integer:
        return None
    z, g = (tidy(exponential(e, model.params), model.domain) for e in (parts.weights[0], -parts.b))
    weight = tidy(piece.density * g / z**model.x, model.domain.including(support))
    base, times = next(pair for pair in positive_factors(z, model.domain) if holds(pair[0], model.params))
    for j in range(3):
        left = tidy(target * g**j, model.domain)
        k = dict(positive_factors(left, model.domain)).get(base, sp.S.Zero) / times
        scale = tidy(left / z**k, model.domain)
        if k.is_integer and not holds(sp.Tuple(scale, weight), model.params):
            found = CoefficientRatio(model, weight, z, g, scale, k, j)
            if merged(model, found.conditions) is not None:
                return found if _is_unbiased(found, target) else None
    return None


def _is_unbiased(found: CoefficientRatio, target: sp.Expr) -> bool:
    trials = islice(simulations(found.model, found.conditions), 5)
    usable = (s for s in trials if s(SampleSum(found.model.x)).max() < _LARGEST_TOTAL / 5)
    return holds_up(is_centred(found(s.point, s.sample) - s(target), jumps=True) for s in usable)
