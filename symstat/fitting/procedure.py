"""A way of estimating, applied alike to the user's sample and to a batch of replicates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import DataError, ModelError
from symstat.core.printing.steps import steps_text
from symstat.fitting import covariance
from symstat.likelihood.maximize import Maximum, examine, maximize
from symstat.likelihood.maximum.limits import limits
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.theory.mle import mle, profile
from symstat.theory.mom import mom


@dataclass(frozen=True)
class Estimates:
    """Leading axes are replicates, and one that failed is nan. The covariance is `root @ root.T`."""

    values: np.ndarray
    root: np.ndarray
    maximum: Maximum | None = None

    @property
    def se(self) -> np.ndarray:
        return np.linalg.norm(self.root, axis=-1)


@dataclass(frozen=True)
class Procedure:
    """`formulas` is the closed form of the MLE where there is one; else `start` and `profile` speed the search."""

    model: Declaration
    known: Mapping[sp.Symbol, float]
    method: str = "mle"
    information: str = "observed"
    local: bool = False
    formulas: tuple[sp.Expr, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()
    profile: Mapping[sp.Symbol, sp.Expr] | None = None
    start: np.ndarray | None = None
    delicate: bool = False

    def derived(self) -> "Procedure":
        """With what the derivation knows, so that workers need not derive it again."""
        if self.method == "mom":
            return self
        result = mle(self.model)
        if result.status == "closed":
            return replace(
                self, formulas=tuple(result.value[p] for p in self.model.params), conditions=result.conditions
            )
        return replace(self, profile=profile(self.model) if result.status == "implicit" else None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, model=_first_equal(state["model"]))

    def values(self, sample: Sample) -> dict[sp.Symbol, Any]:
        return {**self.known, self.model.size: sample.size} if self.model.size.is_Symbol else dict(self.known)

    def point(self, sample: Sample, estimates: np.ndarray) -> dict[sp.Symbol, Any]:
        return self.values(sample) | dict(zip(self.model.params, np.moveaxis(estimates, -1, 0), strict=True))

    def __call__(self, sample: Sample) -> Estimates:
        """One sample that gives no estimate raises a DataError."""
        with np.errstate(all="ignore"):
            if self.method == "mom":
                values = self._by_moments(sample)
                return Estimates(values, covariance.of_moments(self.model, self.point(sample, values), sample))
            maximum = self._closed(sample) if self.formulas else self._searched(sample)
            point = self.point(sample, maximum.estimates)
            expected = self.information == "expected" or bool(limits(self.model).kinked)
            return Estimates(
                maximum.estimates, covariance.of_maximum(self.model, maximum, point, sample, expected), maximum
            )

    def _searched(self, sample: Sample) -> Maximum:
        start, local, delicate = self.start, self.local, self.delicate
        return maximize(self.model, sample, self.known, self.profile, start=start, local=local, delicate=delicate)

    def _closed(self, sample: Sample) -> Maximum:
        values = self.values(sample)
        holds = covariance.hold(self.conditions, values, sample)
        estimates = np.broadcast_to(evaluate(self.formulas, values, sample), (*sample.shape[:-1], len(self.formulas)))
        maximum = examine(self.model, sample, self.known, np.where(holds[..., None], estimates, np.nan), self.delicate)
        failed = np.isnan(maximum.loglik)
        if not failed.any():
            return maximum
        # Where the formula does not hold, the search finds a maximum on the boundary or says why there is none.
        if not failed.ndim:
            return self._searched(sample)
        rest = self._searched(sample.replicate(failed.shape, failed))
        for name in ("estimates", "loglik", "root", "boundary", "smooth"):
            getattr(maximum, name)[failed] = getattr(rest, name)
        return maximum

    def _by_moments(self, sample: Sample) -> np.ndarray:
        result = mom(self.model)
        if result.status not in ("closed", "implicit"):
            raise ModelError(f"the method of moments gives no estimator here. {steps_text(result.steps[-1:]).strip()}")
        values = {s: np.asarray(v) for s, v in self.values(sample).items()}
        shape = sample.shape[:-1]
        if not shape:
            estimates = result.numeric.at(values, sample).reshape(-1)
            if not np.isfinite(estimates).all():
                raise DataError("the moment equations have no solution for these data")
            return estimates
        if result.solver is None:
            estimates = result.numeric.at(values, sample).reshape(*shape, -1)
            return np.where(np.isfinite(estimates).all(axis=-1, keepdims=True), estimates, np.nan)
        estimates = np.full((*shape, len(self.model.params)), np.nan)
        for index in np.ndindex(shape):
            try:
                estimates[index] = self._by_moments(sample.replicate(shape, index))
            except DataError:
                continue  # it stays nan, and is counted as failed
        return estimates


@lru_cache(maxsize=8)
def _first_equal(model: Declaration) -> Declaration:
    """A worker is sent the model with every batch, and keeps the copy that remembers its derivatives."""
    return model
