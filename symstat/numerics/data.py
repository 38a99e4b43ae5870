"""A sample as arrays, and users' data checked against a model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symstat.core import statistics as st
from symstat.core.declaration import Declaration
from symstat.core.errors import DataError
from symstat.core.symbols import Observed, python_name
from symstat.numerics.membership import in_range, in_support

BLOCK = 16384  # values worked at once: they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Sample:
    """Observations lie along the last axis, and leading axes are replicates. `weights` are frequencies."""

    columns: Mapping[Observed, np.ndarray]
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", {s: np.asarray(c, dtype=float) for s, c in self.columns.items()})

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(c.shape for c in self.columns.values()), getattr(self.weights, "shape", ()))

    @cached_property
    def size(self) -> Any:
        """The number of observations: n."""
        return np.float64(self.shape[-1]) if self.weights is None else self.weights.sum(axis=-1, dtype=float)

    def replicate(self, shape: tuple[int, ...], index: Any) -> "Sample":
        """The sample at this index, or those that a mask picks, when the replicates are broadcast to this shape."""
        if len(self.shape) == 1:
            return self
        whole = shape + self.shape[-1:]
        columns = {s: np.broadcast_to(column, whole)[index] for s, column in self.columns.items()}
        return Sample(columns, None if self.weights is None else np.broadcast_to(self.weights, whole)[index])

    def blocks(self, width: int) -> Iterator["Sample"]:
        """The observations in runs of at most this many."""
        if self.shape[-1] <= width:
            yield self
            return
        for span in (np.s_[..., i : i + width] for i in range(0, self.shape[-1], width)):
            columns = {s: column[span] for s, column in self.columns.items()}
            yield Sample(columns, None if self.weights is None else self.weights[span])

    def statistic(self, kind: type, terms: Any, index: Any = None) -> Any:
        """Reduce one term for each observation to a sum, an extreme or another kind of statistic."""
        if terms.shape[-len(self.shape) :] != self.shape:
            terms = np.broadcast_to(terms, np.broadcast_shapes(terms.shape, self.shape))
        if kind is st.SampleSum:
            return self._counted(terms, 0.0, np.multiply).sum(axis=-1)
        if kind is st.SampleMean:
            return self.statistic(st.SampleSum, terms) / self.size
        if kind is st.SampleProduct:
            return self._counted(terms, 1.0, np.power).prod(axis=-1)
        if kind is st.SampleMin:
            return self._counted(terms, np.inf).min(axis=-1)
        if kind is st.SampleMax:
            return self._counted(terms, -np.inf).max(axis=-1)
        if kind is st.SampleMedian:
            return np.median(terms, axis=-1) if self.weights is None else self._weighted_median(terms)
        if kind is st.OrderStatistics:
            return np.sort(self._repeated(terms), axis=-1)
        terms = self._repeated(terms)
        if not 1 <= index <= terms.shape[-1]:
            raise DataError(f"the formula uses observation {index:g}, and the sample has {terms.shape[-1]}")
        return terms[..., int(index) - 1]

    def sorted_rows(self, columns: list[Any]) -> Any:
        """The observations in the order of their first entries, and then of the next, one after another."""
        whole = np.array([self._repeated(c) for c in np.broadcast_arrays(*columns, np.empty(self.shape))[:-1]])
        rows = np.moveaxis(np.take_along_axis(whole, np.lexsort(whole[::-1])[None], axis=-1), 0, -1)
        return rows.reshape(*rows.shape[:-2], -1)

    def _counted(self, terms: Any, neutral: float, repeat: Any = None) -> Any:
        if self.weights is None:
            return terms
        return np.where(self.weights > 0, repeat(terms, self.weights) if repeat else terms, neutral)

    def _repeated(self, terms: Any) -> Any:
        if self.weights is None:
            return terms
        if self.weights.ndim > 1 or (self.weights % 1).any():
            raise DataError("a statistic of single observations needs weights that are whole numbers")
        return np.repeat(terms, self.weights.astype(int), axis=-1)

    def _weighted_median(self, terms: Any) -> Any:
        assert self.weights is not None
        order = np.argsort(terms, axis=-1)
        reached = np.take_along_axis(np.broadcast_to(self.weights, terms.shape), order, -1).cumsum(axis=-1)
        half = reached[..., -1:] / 2
        middle = np.stack([(reached < half).sum(axis=-1), (reached <= half).sum(axis=-1)], axis=-1)
        return np.take_along_axis(terms, np.take_along_axis(order, middle, -1), -1).mean(axis=-1)


def distinct_rows(columns: Iterable[np.ndarray], weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The place of each distinct row, in sorted order, and its total weight. Weights may have leading axes."""
    table = np.vstack(list(columns))
    order = np.lexsort(table)
    first = np.flatnonzero(np.r_[True, np.diff(table[:, order]).any(axis=0)])
    counts = np.ones(len(order)) if weights is None else weights[..., order]
    return order[first], np.add.reduceat(counts, first, axis=-1, dtype=float)


def as_sample(model: Declaration, data: Any, named: Mapping[str, Any] | None = None, weights: Any = None) -> Sample:
    """Users' data as a sample that the model can have produced.

    `data` is an array, or has a column for each variable. `named` gives the covariates that are not among its
    columns, and any known constants that bound the support.
    """
    named = named or {}
    columns = _variables(model, data)
    count = columns[model.x].shape[-1]
    if count == 0:
        raise DataError("the sample is empty")
    covariates = {z.name: data[z.name] for z in model.covariates if _has_columns(data) and z.name in data}
    columns |= _covariates(model, {**covariates, **named}, count)
    if weights is not None:
        weights = as_numbers(weights, "the weights")
        refuse_where(weights < 0, "the weight", weights, "is negative")
        if not weights.any():
            raise DataError("the weights are all zero")
    sample = _of_one_length(columns, weights)
    known = {s: as_numbers(v, s.name)[..., None] for s, v in _given(model.known, named).items()}
    outside = ~in_support(model, known | columns)
    others = ", ".join(v.name for v in model.variables[1:])
    complaint = f"is outside the support, given that row's {others}" if others else "is outside the support"
    refuse_where(outside if weights is None else outside & (weights > 0), model.x.name, columns[model.x], complaint)
    return sample


def as_design(model: Declaration, named: Mapping[str, Any]) -> Sample:
    """The covariates alone."""
    return _of_one_length(_covariates(model, named, max(map(np.size, _given(model.covariates, named).values()))), None)


def _given(symbols: tuple[sp.Symbol, ...], named: Mapping[str, Any]) -> dict[sp.Symbol, Any]:
    return {s: named[key] for s in symbols for key in (s.name, python_name(s)) if key in named}


def _covariates(model: Declaration, named: Mapping[str, Any], count: int) -> dict[Observed, np.ndarray]:
    given, columns = _given(model.covariates, named), {}
    for r in model.covariate_ranges:
        z = r.symbol
        if z not in given:
            raise DataError(f"the covariate {z.name} needs a value for each observation: pass {python_name(z)}=...")
        values = as_numbers(given[z], z.name)
        columns[z] = values if values.ndim else np.full(count, values)
        refuse_where(~in_range(r, columns), z.name, columns[z], "is outside its declared range")
    return columns


def _of_one_length(columns: dict[Observed, np.ndarray], weights: np.ndarray | None) -> Sample:
    (first, reference), *rest = [*((s.name, c) for s, c in columns.items()), ("the weights", weights)]
    assert reference is not None
    for name, column in rest:
        if column is not None and column.shape[-1:] != reference.shape[-1:]:
            raise DataError(f"{first} has {reference.shape[-1]} values, and {name} has {column.size}")
    return Sample(columns, weights)


def as_numbers(values: Any, name: str) -> np.ndarray:
    """An array of finite floats."""
    if np.ma.is_masked(values) or getattr(getattr(values, "dtype", None), "kind", "") in ("c", "m", "M"):
        raise DataError(f"{name} must hold real numbers, none of them masked")
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{name} must hold real numbers: {error}") from None
    refuse_where(~np.isfinite(array), name, array, "is missing or not finite")
    return array


def refuse_where(bad: Any, name: str, values: np.ndarray, complaint: str) -> None:
    """Name the first offending value and its row, counted from 1."""
    if bad.any():
        bad, values = np.broadcast_arrays(bad, values)
        first = np.unravel_index(bad.argmax(), bad.shape)
        row = f" in row {first[-1] + 1}" if first else ""
        raise DataError(f"{name} = {values[first]:.15g}{row} {complaint}")


def _has_columns(data: Any) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def _variables(model: Declaration, data: Any) -> dict[Observed, np.ndarray]:
    names = [v.name for v in model.variables]
    if _has_columns(data):
        keys = list(data) if len(names) == len(list(data)) == 1 else names
        if missing := [key for key in keys if key not in data]:
            raise DataError(f"the data have no column {missing[0]}, only {', '.join(map(str, data))}")
        return {v: np.atleast_1d(as_numbers(data[key], v.name)) for v, key in zip(model.variables, keys, strict=True)}
    array = np.atleast_1d(as_numbers(data, names[0] if len(names) == 1 else "the data"))
    if len(names) == 1:
        return {model.x: array[:, 0] if array.shape[1:] == (1,) else array}
    if array.ndim < 2 or array.shape[-1] != len(names):
        raise DataError(f"the data need a row for each observation and a column for each of {', '.join(names)}")
    return {v: array[..., i] for i, v in enumerate(model.variables)}
