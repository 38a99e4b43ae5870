"""A formula meets its data. The design matrix is kept by term, so that a factor costs one number a row."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Rational, Real
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from symstat.core.errors import DataError, SymstatError
from symstat.core.statistics import SampleStatistic
from symstat.core.symbols import Observed
from symstat.linear.arithmetic import expression_of
from symstat.linear.coding import CodedTerm, Levels, code_terms, reference_first
from symstat.linear.formula import Formula, Variable, names_in, parse_formula
from symstat.numerics.columns import Columns
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.tables import read_table

MAX_COLUMNS = 5_000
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


@dataclass(frozen=True)
class Block:
    """A term's columns. Row i has `value` in column `column[i]`, or nothing if that is -1, and zeros elsewhere."""

    value: sp.Expr
    width: int = 1
    column: np.ndarray | None = None

    def take(self, rows: slice) -> "Block":
        return self if self.column is None else replace(self, column=self.column[rows])


@dataclass(frozen=True)
class Design:
    formula: Formula
    rows: Rows
    levels: Levels
    covariates: Mapping[Variable, sp.Expr]
    response: sp.Expr
    offset: sp.Expr
    weight: sp.Expr | None

    @cached_property
    def terms(self) -> tuple[CodedTerm, ...]:
        return code_terms(self.formula, self.levels)

    @cached_property
    def names(self) -> list[str]:
        return [name for term in self.terms for name in term.names()]

    @cached_property
    def spans(self) -> list[range]:
        """Where each term's coefficients stand."""
        ends = np.cumsum([0, *(term.width for term in self.terms)]).tolist()
        return list(map(range, ends, ends[1:]))

    @cached_property
    def absorbed(self) -> tuple[int, ...]:
        """The terms that together give each group its own mean: the intercept and the largest factor.

        They are solved by centring within groups, so that thousands of levels cost no more than two.
        """
        factors = [i for i, term in enumerate(self.terms) if len(term.term) == 1 and term.levels]
        if not self.formula.intercept:
            return tuple(factors[:1])
        return (0, max(factors, key=lambda i: self.terms[i].width)) if factors else (0,)

    @cached_property
    def others(self) -> list[int]:
        return [i for i in range(len(self.terms)) if i not in self.absorbed]

    @cached_property
    def groups(self) -> Block:
        factor = self.terms[self.absorbed[-1]].term if self.absorbed else ()
        if not factor:
            return Block(sp.S.One, len(self.absorbed))
        return Block(sp.S.One, len(self.levels[factor[0]]), self.rows.codes[factor[0]])

    @cached_property
    def blocks(self) -> list[Block]:
        """The terms that are not absorbed."""
        return [self.block(self.terms[i]) for i in self.others]

    @property
    def outcome(self) -> Block:
        return Block(self.response - self.offset)

    def block(self, term: CodedTerm) -> Block:
        column, stride = None, 1
        for factor, kept in term.levels.items():
            code = self.rows.codes[factor] - (len(self.levels[factor]) - len(kept))
            column = code if column is None else np.where((code < 0) | (column < 0), -1, column + stride * code)
            stride *= len(kept)
        return Block(sp.Mul(*(self.covariates[variable] for variable in term.covariates)), term.width, column)

    def coefficients(self, means: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Coefficients in the formula's order, from the groups' own intercepts and the other terms' slopes."""
        if self.formula.intercept:
            means = np.concatenate([means[:1], means[1:] - means[:1]])
        return self.in_order(means, slopes)

    def in_order(self, absorbed: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.concatenate([absorbed, others])[np.argsort(self.split_order)]

    @cached_property
    def split_order(self) -> list[int]:
        """The coefficients' positions, those of the absorbed terms first."""
        return [j for i in (*self.absorbed, *self.others) for j in self.spans[i]]

    def leading(self, count: int) -> "Design":
        """The model of the first few terms, on the same rows."""
        return replace(self, formula=replace(self.formula, terms=self.formula.terms[:count]))

    def positive_weights(self, weights: Any) -> tuple[sp.Expr, Rows]:
        """Weights that the design was not built with, and its rows with the columns that they need."""
        table, positions = self.rows.table, self.rows.positions
        weight, rows = _weights(table, [weights] * len(table) if isinstance(weights, Real) else weights)
        if not (positive := rows.floats(weight)[positions] > 0).all():
            raise DataError(f"{table.where(positions[np.argmin(positive)])}: the weight must be a positive number")
        return weight, Rows(table, positions, {s: column[positions] for s, column in rows.numbers.items()}, {})

    def at(self, data: Any, **options: Any) -> "Design":
        """The same columns for new rows, which need no response."""
        used = _symbols([*self.covariates.values(), self.offset])
        table = read_table(data, [symbol.name for symbol in used], **options)
        if not len(table):
            raise DataError(f"there are no rows in {table.source}")
        numbers = {symbol: _numbers(table, symbol.name) for symbol in used}
        codes = {}
        for factor, levels in self.levels.items():
            found, labels = table.levels(factor.key)
            position = {level: j for j, level in enumerate(levels)}
            codes[factor] = np.array([*(position.get(label, -1) for label in labels), -1])[found]
            if (codes[factor] < 0).any():
                i = int(np.argmin(codes[factor]))
                level = repr(labels[found[i]]) if found[i] >= 0 else "missing"
                raise DataError(f"{table.where(i)}: {factor.label} is {level}, which is not a level of the fit")
        rows = Rows(table, np.arange(len(table)), numbers, codes)
        rows.require_finite((variable.label, value) for variable, value in self.covariates.items())
        rows.require_finite([("the offset", self.offset)])
        return replace(self, rows=rows)


def build_design(text: str, data: Any, weights: Any = None, **options: Any) -> Design:
    """Rows with a missing value, or a weight of zero, are left out."""
    table = read_table(data, names_in(text) if isinstance(text, str) else (), **options)
    weight_name = table.find(weights) if isinstance(weights, str) and weights in table else None
    formula = parse_formula(text, [name for name in table.names if name != weight_name], table.find)
    if formula.groups:
        raise SymstatError("least squares does not fit random effects: see LinearModel(formula).variance_components()")
    factors = [v for v in formula.predictors if v.factor or (v.arithmetic is None and not table.is_numeric(v.key))]
    numeric = [v for v in (formula.response, *formula.predictors, *formula.offsets) if v not in factors]
    values = {variable: _in_columns(variable, table) for variable in numeric}
    numbers = {symbol: _numbers(table, symbol.name) for symbol in _symbols(values.values())}
    weight, wanted = None, np.ones(len(table), dtype=bool)
    if weights is not None:
        weight, every = _weights(table, weights)
        numbers, wanted = {**numbers, **every.numbers}, every.floats(weight) > 0
    rows, levels = _complete_rows(table, numbers, factors, wanted)
    values = {variable: _frozen(value, rows) for variable, value in values.items()}
    rows.require_finite(((variable.label, value) for variable, value in values.items()), LARGEST)
    covariates = {variable: values[variable] for variable in formula.predictors if variable not in factors}
    offset = sp.Add(*(values[variable] for variable in formula.offsets))
    design = Design(formula, rows, levels, covariates, values[formula.response], offset, weight)
    if (width := sum(design.terms[i].width for i in design.others)) > MAX_COLUMNS:
        raise DataError(f"the model has {width} columns besides its largest factor, and the limit is {MAX_COLUMNS}")
    if len(set(design.names)) < len(design.names):
        name = Counter(design.names).most_common(1)[0][0]
        raise DataError(f"two coefficients would be called {name}: drop one of their terms, or rename its column")
    return design


def _in_columns(variable: Variable, table: Columns) -> sp.Expr:
    return expression_of(
        variable, lambda name: None if name == "pi" and name not in table else Observed(table.find(name), real=True)
    )


def _surely_below(column: np.ndarray, bound: float) -> bool:
    """One quick pass, which clears nearly every column of holding NaN or anything too large."""
    with np.errstate(all="ignore"):
        return bool(np.sqrt(column @ column) < bound)


def _symbols(values: Iterable[sp.Expr]) -> list[sp.Symbol]:
    return sorted({symbol for value in values for symbol in value.atoms(Observed)}, key=lambda symbol: symbol.name)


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


def _weights(table: Columns, weights: Any) -> tuple[sp.Expr, Rows]:
    """A column, arithmetic on columns such as 1/x, or a list; and all the rows, with the columns that it needs."""
    if isinstance(weights, str):
        weight = _in_columns(Variable(weights, weights, None if weights in table else weights), table)
        numbers = {symbol: _numbers(table, symbol.name) for symbol in _symbols([weight])}
    else:
        weight = sp.Dummy("weight")
        numbers = {weight: _numbers(read_table({"weights": weights}), "weights")}
        if len(numbers[weight]) != len(table):
            raise DataError(f"there are {len(numbers[weight])} weights for {len(table)} rows")
        if isinstance(weights, pd.Series) and isinstance(table.rows, pd.Index):
            if not weights.index.equals(table.rows) and weights.index.isin(table.rows).all():
                raise DataError("the weights have the data's index in another order: make them a column of the data")
    rows = Rows(table, np.arange(len(table)), numbers, {})
    weight = _frozen(weight, rows)
    values = rows.floats(weight)
    bad = ~((values >= 0) & (values <= LARGEST))
    for symbol in numbers:
        bad &= ~np.isnan(rows.floats(symbol))
    if bad.any():
        i = int(np.argmax(bad))
        raise DataError(f"{table.where(i)}: a weight cannot be {values[i]:g}")
    return weight, rows


def _complete_rows(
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


def _frozen(value: sp.Expr, rows: Rows) -> sp.Expr:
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
