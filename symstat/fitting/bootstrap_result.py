"""Bootstrap replicates, and the standard errors and intervals that come from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from symstat.core.errors import SymstatError
from symstat.core.levels import percent
from symstat.core.notation import Table
from symstat.core.printing import text
from symstat.core.step import Step, say
from symstat.fitting.arguments import normal_quantile, one_of
from symstat.fitting.resampling import acceleration, resampled
from symstat.fitting.runs import run
from symstat.fitting.summary import Cell, Intervals, cells, count_of
from symstat.numerics.data import Sample
from symstat.results.shown import Shown, cell

KINDS = {"percentile": "percentile", "reflected": "reflected", "t": "bootstrap-t", "bca": "BCa"}
_INNER = 50  # resamples of each resample, for a statistic that has no standard error of its own


@dataclass(frozen=True)
class Source:
    """Where replicates come from: `draw(count, rng)` gives a batch, each of `width` values, to stand for `sample`."""

    sample: Sample
    draw: Callable[[int, np.random.Generator], Sample]
    width: int
    parametric: bool


@dataclass(frozen=True)
class Plan:
    """`measure` gives a batch's values, and their standard errors if it has any."""

    source: Source
    labels: tuple[Cell, ...]
    measure: Callable[[Sample], tuple[np.ndarray, ...]]
    # Only the reflected interval is valid for what depends on an end of the support.
    at_end: bool = False
    # Whether results go by name, as a fit's parameters do, or are plain numbers.
    by_name: bool = False

    def batch(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        with np.errstate(all="ignore"):
            return self.measure(self.source.draw(count, rng))


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Shown):
    """A fit's results are dicts by name. A statistic's are numbers, or arrays if it has several parts."""

    plan: Plan
    found: tuple[np.ndarray, ...]
    results: tuple[np.ndarray, ...]
    seed: np.random.SeedSequence
    jobs: int | None

    @property
    def title(self) -> str:  # type: ignore[override]
        return "Parametric bootstrap" if self.plan.source.parametric else "Nonparametric bootstrap"

    @cached_property
    def _kept(self) -> np.ndarray:
        return np.isfinite(self.results[0]).all(axis=1)

    @property
    def replicates(self) -> np.ndarray:
        """A row for each replicate that gave an estimate."""
        return self.results[0][self._kept]

    @property
    def failed(self) -> int:
        return int((~self._kept).sum())

    @property
    def names(self) -> list[str]:
        return [
            label if isinstance(label, str) else getattr(label, "name", None) or text(label)
            for label in self.plan.labels
        ]

    def _given(self, values: np.ndarray) -> Any:
        if self.plan.by_name:
            return dict(zip(self.names, values.tolist(), strict=True))
        return values.item() if len(values) == 1 else values

    @property
    def estimate(self) -> Any:
        return self._given(self.found[0])

    @property
    def _se(self) -> np.ndarray:
        return self.replicates.std(axis=0, ddof=1)

    @property
    def se(self) -> Any:
        return self._given(self._se)

    @property
    def bias(self) -> Any:
        return self._given((self.replicates - self.found[0]).mean(axis=0))

    @property
    def default_kind(self) -> str:
        return "reflected" if self.plan.at_end else "percentile"

    def interval(self, kind: str | None = None, level: float = 0.95) -> Any:
        """The "percentile", "reflected", "t" or "bca" interval, as (low, high)."""
        kind = one_of(kind or self.default_kind, "the kind of interval", KINDS)
        ends = self._ends(kind, level)
        if self.plan.by_name:
            return Intervals(
                dict(zip(self.names, map(tuple, ends.tolist()), strict=True)), self.plan.labels, KINDS[kind], level
            )
        return tuple(ends[0].tolist()) if len(ends) == 1 else ends

    def _ends(self, kind: str, level: float) -> np.ndarray:
        z, tails = normal_quantile(level), np.array([1 - level, 1 + level]) / 2
        estimate, replicates = self.found[0], self.replicates
        if self.plan.at_end and kind != "reflected":
            raise SymstatError(f"the {KINDS[kind]} interval cannot cover an end of the support: use the reflected one")
        if kind == "percentile":
            return np.quantile(replicates, tails, axis=0).T
        if kind == "reflected":
            return (2 * estimate - np.quantile(replicates, tails[::-1], axis=0)).T
        if kind == "t":
            se, errors = self._standard_errors
            with np.errstate(all="ignore"):
                pivots = (replicates - estimate) / errors[self._kept]
            if not (np.isfinite(se).all() and np.isfinite(pivots).mean(axis=0).min() > 0.9):
                raise SymstatError("the bootstrap-t interval needs standard errors, and too many replicates have none")
            return (estimate - se * np.nanquantile(pivots, tails[::-1], axis=0, method="nearest")).T
        return np.array([_bca(*parts, z) for parts in zip(replicates.T, estimate, self._acceleration, strict=True)])

    @cached_property
    def _standard_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the estimate and of each replicate. If there are none, each replicate is drawn again and bootstrapped."""
        if len(self.results) > 1:
            return self.found[1], self.results[1]
        plan = self.plan

        def nested(count: int, rng: np.random.Generator) -> tuple[np.ndarray]:
            batch = plan.source.draw(count, rng)
            inner = (resampled(batch.replicate((count,), i), _INNER, rng) for i in range(count))
            return (np.array([plan.measure(sample)[0].std(axis=0, ddof=1) for sample in inner]),)

        return self._se, run(nested, len(self._kept), plan.source.width, self.seed, self.jobs, "bootstrap-t")[0]

    @cached_property
    def _acceleration(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return acceleration(self.plan.source.sample, lambda sample: self.plan.measure(sample)[0])

    def argument(self) -> Iterator[Step]:
        parts = zip(
            self.plan.labels,
            self.found[0],
            self.replicates.mean(axis=0),
            self._se,
            self._ends(self.default_kind, 0.95),
            strict=True,
        )
        rows = tuple(
            (label, *cells([value], se), cell(mean - value, 3), cell(se, 4), *cells(ends, se))
            for label, value, mean, se, ends in parts
        )
        header = ("", "Estimate", "Bias", "Std. error", f"Lower {percent(0.95)}", f"Upper {percent(0.95)}")
        source = "samples from the fitted law" if self.plan.source.parametric else "resamples of the data"
        yield say(
            f"From {{count}} bootstrap {source}, with {KINDS[self.default_kind]} intervals:",
            Table(header, rows),
            count=count_of(len(self._kept)),
        )
        if self.failed:
            yield say("Replicates that gave no estimate, and are left out: {count}.", count=count_of(self.failed))

    def to_dict(self) -> dict[str, Any]:
        counts = {"parametric": self.plan.source.parametric, "replicates": len(self._kept), "failed": self.failed}
        return counts | {
            "estimate": self.estimate,
            "bias": self.bias,
            "se": self.se,
            self.default_kind: self.interval(),
        }

    def plot(self, path: str | Path | None = None) -> Any:
        """A histogram of the replicates, with the estimate and the interval marked."""
        from symstat.fitting.plots import of_replicates

        return of_replicates(
            self.plan.labels, self.replicates, self.found[0], self._ends(self.default_kind, 0.95), path
        )


def _bca(replicates: np.ndarray, estimate: float, a: float, z: float) -> np.ndarray:
    below, normal = ((replicates < estimate).mean() + (replicates <= estimate).mean()) / 2, NormalDist()
    if not 0 < below < 1 or not np.isfinite(a):
        raise SymstatError(
            "there is no BCa interval: the replicates lie on one side of the estimate, or the jackknife fails"
        )
    shifted = normal.inv_cdf(below) + np.array([-z, z])
    adjusted = normal.inv_cdf(below) + shifted / np.maximum(1 - a * shifted, 1e-9)
    return np.quantile(replicates, [normal.cdf(value) for value in adjusted])
