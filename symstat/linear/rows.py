"""The rows of a table that a fit uses: their numbers, levels and weights."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Rational
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from symstat.core.errors import DataError
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.linear.arithmetic import expression_of
from symstat.linear.coding import Levels, reference_first
from symstat.linear.formula import Variable
from symstat.numerics.columns import Columns
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.tables import read_table

LARGEST = 1e100


@dataclass(frozen=True)
class Rows:
    """The complete rows of a table: each numeric column, each factor's level numbers, and where they stood."""

    table: Columns
    positions: np.ndarray
    numbers: Mapping[sp.Symbol, np.ndarray]
    codes: Mapping[Variable, np.ndarray]

    def __len__(self) -> int:
        return len(self.positions)

    def floats(self, value: sp.Expr) -> np.ndarray:
        if value.is_Symbol:
            return self.numbers[value].astype(float, copy=False)
        with np.errstate(all="ignore"):
            result = evaluate(value, {symbol: self.floats(symbol) for symbol in value.free_symbols})
        return np.broadcast_to(np.asarray(result, dtype=float), len(self))

    def require_finite(self, values: Iterable[tuple[str, sp.Expr]], largest: float = np.inf) -> None:
        for label, value in values:
            column = self.floats(value)
            if not _surely_below(column, largest) and (bad := ~(np.abs(column) < largest)).any():
                i = int(np.argmax(bad))
                found = "not defined" if np.isnan(column[i]) else f"{column[i]:g}, which is too large to fit"
                raise DataError(f"{self.table.where(self.positions[i])}: {label} is {found}")


def in_columns(variable: Variable, table: Columns) -> sp.Expr:
    return expression_of(
        variable, lambda name: None if name == "pi" and name not in table else Observed(table.find(name), real=True)
    )


def _surely_below(column: np.ndarray, bound: float) -> bool:
    """One quick pass, which clears nearly every column of holding NaN or anything too large."""
    return math.sqrt(np.vdot(column, column)) < bound


def read_numbers(table: Columns, values: Iterable[sp.Expr]) -> dict[sp.Symbol, np.ndarray]:
    """Each column that these values hold."""
    symbols = {symbol for value in values for symbol in ([value] if value.is_Symbol else value.atoms(Observed))}
    return {symbol: _numbers(table, symbol.name) for symbol in sorted(symbols, key=lambda symbol: symbol.name)}


def _numbers(table: Columns, name: str) -> np.ndarray:
    """Whole numbers, fractions and single precision keep their type, which says how exact they are."""
    cells = table[name]
    if cells.dtype.kind in "iuf" and not isinstance(cells.dtype, np.dtype):  # a nullable type of pandas
        stored = getattr(cells.dtype, "numpy_dtype", np.dtype(float))
        if not cells.hasnans:
            return cells.to_numpy(stored)
        if stored.kind == "f":
            return cells.to_numpy(stored, na_value=np.nan)
        return cells.to_numpy(object, na_value=np.nan) if cells.abs().max() > 2**53 else table.numbers(name)
    if cells.dtype.kind in "iuf":
        return np.ascontiguousarray(cells.to_numpy())
    if cells.dtype == object and all(isinstance(cell, Rational | Decimal) for cell in cells.dropna()):
        return np.where(cells.isna(), np.nan, cells.to_numpy())
    return table.numbers(name)


def read_weights(table: Columns, weights: Any) -> tuple[sp.Expr, Rows]:
    """A column, arithmetic on columns such as 1/x, or a list; and all the rows, with the columns that it needs."""
    if isinstance(weights, str):
        weight = in_columns(Variable(weights, weights, None if weights in table else weights), table)
        numbers = read_numbers(table, [weight])
    else:
        weight = sp.Dummy("weight")
        numbers = {weight: _numbers(read_table({"weights": weights}), "weights")}
        if len(numbers[weight]) != len(table):
            raise DataError(f"there are {len(numbers[weight])} weights for {len(table)} rows")
        indexed = isinstance(weights, pd.Series) and isinstance(table.rows, pd.Index)
        if indexed and not weights.index.equals(table.rows) and weights.index.isin(table.rows).all():
            raise DataError("the weights have the data's index in another order: make them a column of the data")
    rows = Rows(table, np.arange(len(table)), numbers, {})
    weight = frozen(weight, rows)
    values = rows.floats(weight)
    bad = ~((values >= 0) & (values <= LARGEST))
    for symbol in numbers:
        bad &= ~np.isnan(rows.floats(symbol))
    if bad.any():
        i = int(np.argmax(bad))
        raise DataError(f"{table.where(i)}: a weight cannot be {values[i]:g}")
    return weight, rows


def complete_rows(
    table: Columns, numbers: dict[sp.Symbol, np.ndarray], factors: list[Variable], wanted: np.ndarray
) -> tuple[Rows, Levels]:
    read = {factor: table.levels(factor.key) for factor in factors}
    complete = wanted.copy()
    for column in numbers.values():
        if column.dtype == object or (column.dtype.kind == "f" and not _surely_below(column, np.inf)):
            complete &= ~np.isnan(column.astype(float))
    for found, _ in read.values():
        complete &= found >= 0
    if not complete.any():
        empty = [
            symbol.name for symbol, column in numbers.items() if len(column) and np.isnan(column.astype(float)).all()
        ]
        raise DataError(
            f"{table.source} has no row with all the model's values" + "".join(f"; {name} is empty" for name in empty)
        )
    keep = slice(None) if complete.all() else complete
    codes, levels = {}, {}
    for factor, (found, labels) in read.items():
        present = np.flatnonzero(np.bincount(found[keep]))
        levels[factor] = reference_first(factor, [labels[j] for j in present])
        position = {level: j for j, level in enumerate(levels[factor])}
        codes[factor] = np.array([position.get(label, -1) for label in labels])[found[keep]]
    kept = {symbol: column[keep] for symbol, column in numbers.items()}
    return Rows(table, np.flatnonzero(complete), kept, codes), levels


def frozen(value: sp.Expr, rows: Rows) -> sp.Expr:
    """Put in the value of each statistic, such as mean(x), so that a prediction uses the fit's own."""
    if value.is_Symbol:
        return value
    numbers = {}
    for statistic in value.atoms(SampleStatistic):
        # sum(1) names no column, and still needs the number of rows.
        columns = {symbol: rows.floats(symbol) for symbol in statistic.atoms(Observed)}
        sample = Sample(columns or {Observed("row"): rows.positions})
        number = np.asarray(evaluate(statistic, {}, sample), dtype=float)
        if number.ndim or not np.isfinite(number):
            raise DataError(f"{statistic} is not one finite number on these data")
        numbers[statistic] = sp.Rational(repr(float(number)))
    return value.xreplace(numbers)
