"""Goodness of fit: distances between distribution functions, or a chi-square table for counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from symstat.core.budget import attempt
from symstat.core.errors import SymstatError
from symstat.core.notation import Table
from symstat.core.step import Step, say
from symstat.numerics.accurate import accurate
from symstat.numerics.evaluate import evaluate
from symstat.numerics.sampling import GridLaw
from symstat.numerics.stable import stabilised
from symstat.results.shown import Shown, cell, figure, p_cell
from symstat.theory.distribution import cdf, real_argument, survival

if TYPE_CHECKING:
    from symstat.fitting.fit import Fit

_LEAST_EXPECTED = 5
_MOST_CELLS = 40


@dataclass(frozen=True, repr=False)
class Distances(Shown):
    """`ks` is Kolmogorov and Smirnov's, and `ad` is Anderson and Darling's, which censored data do not have."""

    ks: float
    ad: float
    title = "Goodness of fit"

    def argument(self) -> Iterator[Step]:
        rows = (("Kolmogorov–Smirnov", self.ks), ("Anderson–Darling", self.ad))
        table = Table(("Distance", "Value"), tuple((name, cell(v)) for name, v in rows if not math.isnan(v)))
        yield say("Between the fitted and the empirical distribution functions:", table)
        yield say("The parameters were estimated from the same data, so the tabulated p-values do not apply.")

    def to_dict(self) -> dict[str, Any]:
        return {"ks": self.ks, "ad": self.ad}


@dataclass(frozen=True, repr=False)
class ChiSquare(Shown):
    """Pearson's test. Neighbouring values are pooled until each cell expects five."""

    cells: tuple[str, ...]
    observed: np.ndarray
    expected: np.ndarray
    df: int
    title = "Goodness of fit"

    @property
    def chi2(self) -> float:
        return float(((self.observed - self.expected) ** 2 / self.expected).sum())

    @property
    def p(self) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(self.df, self.chi2)) if self.df > 0 else math.nan

    def argument(self) -> Iterator[Step]:
        counts = zip(self.cells, self.observed, self.expected, strict=True)
        rows = tuple((name, cell(seen, 12), f"{due:.2f}") for name, seen, due in counts)
        yield say("With values pooled until each cell expects five:", Table(("Value", "Observed", "Expected"), rows))
        if self.df > 0:
            numbers = {"chi2": figure(cell(self.chi2, 5)), "df": str(self.df), "p": figure(p_cell(self.p))}
            yield say("Pearson's statistic is {chi2}, with degrees of freedom {df} and p-value {p}.", **numbers)  # type: ignore[arg-type]
        else:
            yield say("The cells are too few to leave a degree of freedom for a test.")

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("cells", "observed", "expected", "chi2", "df", "p")}


Goodness: TypeAlias = Distances | ChiSquare


def obstacle(fit: "Fit") -> str | None:
    """Why the fit cannot be set beside one empirical distribution, if it cannot."""
    if len(fit.model.variables) > 1 or fit.model.covariates:
        return "the model has several variables or covariates"
    if not fit.inside:
        return "the estimates lie outside the parameter space"
    return None


def goodness(fit: "Fit") -> Goodness:
    if why := obstacle(fit):
        raise SymstatError(f"there is no measure of goodness of fit here: {why}")
    x, counts, after = empirical(fit)
    if fit.model.discrete and fit.censored is None:
        return _chi_square(fit, x, counts)
    below, above = (_tail(fit, x, upper) for upper in (False, True))
    atoms = any(piece.region[0].discrete for piece in fit.model.pieces)
    just_below = (
        GridLaw(fit.model, fit.point).cdf(x - 1e-6 * np.diff(x, prepend=x[0] - 1).clip(max=1)) if atoms else below
    )
    before = np.r_[0, after[:-1]]
    ks = float(max(np.abs(after - below).max(), np.abs(before - just_below).max()))
    if atoms or fit.censored is not None:
        return Distances(ks, math.nan)
    with np.errstate(divide="ignore"):
        terms = (after + before) * np.log(below) + (2 - after - before) * np.log(above)
    return Distances(ks, float(-fit.n - counts @ terms))


def empirical(fit: "Fit") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values, their counts, and the distribution function at each: Kaplan and Meier's, if censored."""
    x, place = np.unique(fit.sample.columns[fit.model.x], return_inverse=True)
    weights = np.ones(len(place)) if fit.sample.weights is None else fit.sample.weights
    counts = np.bincount(place, weights)
    events = counts if fit.censored is None else np.bincount(place, weights * ~fit.censored)
    x, events, counts = x[counts > 0], events[counts > 0], counts[counts > 0]
    if fit.censored is None:
        return x, counts, np.cumsum(counts) / counts.sum()
    return x, events, 1 - np.cumprod(1 - events / np.cumsum(counts[::-1])[::-1])


def _tail(fit: "Fit", x: np.ndarray, upper: bool) -> np.ndarray:
    """F or 1 - F. Each has its own formula, since the other loses it where it is small."""
    derived, argument = (survival if upper else cdf)(fit.model), real_argument(fit.model)
    if derived.status == "closed":
        tail = evaluate(stabilised(derived.value), fit.point | {argument: x}) + np.zeros(len(x))
    else:
        tail = np.full(len(x), np.nan)
    if not np.isfinite(tail).all():
        tail = np.abs(upper - GridLaw(fit.model, fit.point).cdf(x))
    slight = np.flatnonzero(tail < 1e-5)
    if len(slight) and derived.value is not None:
        exact = attempt(lambda: accurate(derived.value, fit.point | {argument: x[slight]}), 0.4)
        tail[slight] = tail[slight] if exact is None else np.where(np.isfinite(exact), exact, tail[slight])
    return tail.clip(0, 1)


def _chi_square(fit: "Fit", x: np.ndarray, counts: np.ndarray) -> ChiSquare:
    law = GridLaw(fit.model, fit.point)
    values = np.unique(
        law.quantile(
            np.r_[np.geomspace(1e-7, 1e-3, 40), np.linspace(0, 1, 1001)[1:-1], 1 - np.geomspace(1e-3, 1e-7, 40)]
        )
    )
    least = max(_LEAST_EXPECTED / fit.n, 1 / _MOST_CELLS if len(values) > 2 * _MOST_CELLS else 0)
    cuts, reached = [], 0.0
    for value, total in zip(values, law.cdf(values), strict=True):
        if total - reached >= least and 1 - total >= least:
            cuts.append(value)
            reached = total
    tops = np.array(cuts)
    expected = fit.n * np.diff(np.r_[0, law.cdf(tops), 1])
    observed = np.bincount(np.searchsorted(tops, x), counts, len(expected))
    bottoms = law.quantile(np.r_[0, law.cdf(tops)] + 1e-13)
    names = [f"{a:.12g}" if a == b else f"{a:.12g} to {b:.12g}" for a, b in zip(bottoms, tops, strict=False)]
    last = f"{bottoms[-1]:.12g}" + (" or more" if law.cdf(bottoms[-1:])[0] < 1 - 1e-12 else "")
    if len(tops) and bottoms[0] < tops[0]:
        names[0] = f"up to {tops[0]:.12g}"
    return ChiSquare((*names, last), observed, expected, len(expected) - 1 - len(fit.model.params))
