"""Any statistic, whether a formula, a derivation or a Python function, as a function of a batch of samples."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import DataError, SymstatError
from symstat.core.printing import text
from symstat.core.statistics import OrderStatistics, SampleMax, SampleMin, observed_in
from symstat.core.symbols import Observed
from symstat.language.read import Names
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample, as_numbers
from symstat.results.formula import read_formulas

SIZE = sp.Symbol("n", positive=True, integer=True)


@dataclass(frozen=True)
class Formulas:
    formulas: tuple[sp.Expr, ...]
    size: sp.Expr
    known: Mapping[sp.Symbol, float]

    @classmethod
    def read(cls, statistic: Any, names: Names, size: sp.Expr, known: Mapping[sp.Symbol, float]) -> "Formulas":
        formulas = read_formulas(statistic, names)
        for e in formulas:
            if observed_in(e) or e.has(OrderStatistics):
                raise SymstatError(f"{text(e)} is not one number for the sample: use mean(.), median(.) or the like")
            if unknown := sorted(s.name for s in e.free_symbols - {size, *known}):
                raise SymstatError(f"{text(e)} is not a statistic, since it holds {', '.join(unknown)}")
        return cls(formulas, size, known)

    @property
    def extreme(self) -> bool:
        return any(e.has(SampleMin, SampleMax) for e in self.formulas)

    def __call__(self, sample: Sample) -> np.ndarray:
        values = {**self.known, self.size: sample.size} if self.size.is_Symbol else self.known
        return np.broadcast_to(accurate(self.formulas, values, sample), (*sample.shape[:-1], len(self.formulas)))


@dataclass(frozen=True)
class Function:
    """It is given the data as they were laid out. One of a single column that takes `axis` gets a batch at once."""

    function: Callable[..., Any]
    by_name: bool = False

    def __call__(self, sample: Sample) -> np.ndarray:
        if len(sample.shape) == 1:
            return self._one(sample)
        if len(sample.columns) == 1 and sample.weights is None and not self.by_name and _takes_axis(self.function):
            (batch,) = sample.columns.values()
            values = np.asarray(self.function(batch, axis=-1), dtype=float)
            if values.shape[-1:] == sample.shape[:1]:
                return values.reshape(-1, len(batch)).T
        return np.array([self._one(sample.replicate(sample.shape[:1], i)) for i in range(sample.shape[0])])

    def _one(self, sample: Sample) -> np.ndarray:
        counts = 1 if sample.weights is None else sample.weights.astype(int)
        columns = {s.name: np.repeat(column, counts) for s, column in sample.columns.items()}
        rows = np.column_stack(list(columns.values()))
        value = self.function(columns if self.by_name else rows[:, 0] if len(columns) == 1 else rows)
        try:
            return np.asarray(value, dtype=float).ravel()
        except (TypeError, ValueError):
            raise SymstatError(
                f"a statistic gives a number or several, and this one gave {type(value).__name__}"
            ) from None


def _takes_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except ValueError:  # a built-in with no signature
        return False


def plain_sample(data: Any, weights: Any) -> tuple[Sample, bool]:
    """Data that belong to no model, and whether their columns came with names. Unnamed ones are x, y and z."""
    by_name = isinstance(data, Mapping) or hasattr(data, "columns")
    if by_name:
        columns = {str(name): as_numbers(data[name], str(name)) for name in data}
    else:
        array = np.atleast_1d(as_numbers(data, "x"))
        rows = array[None] if array.ndim == 1 else array.T
        columns = {"xyz"[i] if len(rows) <= 3 else f"x_{i + 1}": column for i, column in enumerate(rows)}
    counts = None if weights is None else as_numbers(weights, "the weights")
    shapes = {a.shape for a in (*columns.values(), counts) if a is not None}
    if not columns or len(shapes) != 1 or len(shapes.pop()) != 1 or (counts is not None and (counts < 0).any()):
        raise DataError("the data must be columns of one length, and any weights must be counts of their rows")
    return Sample({Observed(name, real=True): column for name, column in columns.items()}, counts), by_name
