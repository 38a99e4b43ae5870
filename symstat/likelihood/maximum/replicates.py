"""Samples laid out for the search: a row for each replicate, in floats or in high precision."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.declaration import Declaration
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import Walk, evaluate

Values = dict[sp.Symbol, np.ndarray]


def rows_of(values: Values, owner: np.ndarray) -> Values:
    """An array of length one is shared by all the replicates."""
    return {s: v if len(v) == 1 else v[owner] for s, v in values.items()}


def _shared(values: np.ndarray) -> np.ndarray:
    return values[:1] if (values == values[0]).all() else values


class Replicates:
    """`columns` and `weights` have `count` rows, or one that all share; so have the `known` values, of one number."""

    dtype: type = float
    epsilon = float(np.finfo(float).eps)

    def __init__(
        self, model: Declaration, columns: Values, weights: np.ndarray | None, known: Values, is_part: bool = False
    ) -> None:
        self.is_part = is_part
        self.model, self.columns, self.weights, self.known = model, columns, weights, known
        self.count = max(len(a) for a in (*columns.values(), *known.values(), *([] if weights is None else [weights])))
        self.width = columns[model.x].shape[1]
        self.size = np.broadcast_to(
            float(self.width) if weights is None else weights.sum(axis=1, dtype=float), self.count
        )
        self.statistics: Values = {}

    @classmethod
    def of(cls, model: Declaration, sample: Sample, known: Mapping[sp.Symbol, Any]) -> "Replicates":
        given = {**known, model.size: sample.size} if model.size.is_Symbol else known
        leading = shape_of(sample, known)

        def flat(array: Any, *width: int) -> np.ndarray:
            array = np.asarray(array)
            shape = (leading if array.ndim > len(width) else ()) + width
            return (array if array.shape == shape else np.broadcast_to(array, shape)).reshape(-1, *width)

        columns = {s: flat(column, sample.shape[-1]) for s, column in sample.columns.items()}
        weights = None if sample.weights is None else flat(sample.weights, sample.shape[-1])
        values = {s: flat(value).astype(float) for s, value in given.items()}
        return cls(model, columns, weights, {s: _shared(v) if s == model.size else v for s, v in values.items()})

    @property
    def tolerance(self) -> float:
        """The gain at which a climb stops. Its estimates are then right to about that, and its errors to the root."""
        return 1e-7 if self.count > 1 else 1e-18 if self.width < 10**5 else 1e-16

    @property
    def iterations(self) -> int:
        return 150

    def evaluate(self, formulas: tuple[sp.Expr, ...], values: Values) -> list[Any]:
        return list(map(Walk(values), formulas))

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.columns, self.weights)

    def statistic(self, e: sp.Expr) -> np.ndarray:
        if e not in self.statistics:
            self.statistics[e] = np.atleast_1d(evaluate(e, self.known, self.sample))
        return self.statistics[e]

    def only(self, owner: np.ndarray) -> "Replicates":
        weights = self.weights if self.weights is None or len(self.weights) == 1 else self.weights[owner]
        return Replicates(self.model, rows_of(self.columns, owner), weights, rows_of(self.known, owner))

    def thinned(self, width: int) -> "Replicates":
        """A fixed random choice of the observations, on which to look round before climbing on them all."""
        if self.width <= 2 * width:
            return self
        chosen = np.random.default_rng(0).integers(self.width, size=width)
        weights = None if self.weights is None else self.weights[:, chosen]
        return Replicates(
            self.model, {s: c[:, chosen] for s, c in self.columns.items()}, weights, self.known, is_part=True
        )

    def tallied(self) -> "Replicates":
        """One sample of one variable, with each distinct value once."""
        if self.count > 1 or len(self.columns) > 1:
            return self
        column = self.columns[self.model.x][0]
        if self.weights is None:
            values, counts = np.unique(column, return_counts=True)
        else:
            values, place = np.unique(column, return_inverse=True)
            counts = np.bincount(place, self.weights[0])
        kept = counts > 0
        return Replicates(self.model, {self.model.x: values[None, kept]}, counts[None, kept].astype(float), self.known)

    def quantiles(self, term: sp.Expr, most: int) -> np.ndarray:
        """For each replicate, the sorted values of a function of the observation: all, or `most` evenly spread."""
        few = self.thinned(max(2048, most))
        (values,) = few.evaluate((term,), {s: v[:, None] for s, v in few.known.items()} | few.columns)
        values = np.sort(values, axis=1)
        if few.width > most:
            values = values[:, np.linspace(0, few.width - 1, most).round().astype(int)]
        return np.broadcast_to(values, (self.count, values.shape[1]))


def shape_of(sample: Sample, known: Mapping[sp.Symbol, Any]) -> tuple[int, ...]:
    """The shape of the replicates."""
    return np.broadcast_shapes(sample.shape[:-1], *map(np.shape, known.values()))
