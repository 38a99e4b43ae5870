"""A formula meets its data. The design matrix is kept by term, so that a factor costs one number a row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import DataError, SymstatError
from symstat.linear.coding import CodedTerm, Levels, code_terms
from symstat.linear.formula import Formula, Variable, names_in, parse_formula
from symstat.linear.rows import LARGEST, Rows, complete_rows, frozen, in_columns, read_numbers, read_weights
from symstat.numerics.tables import read_table

MAX_COLUMNS = 5_000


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
        ends = [0, *accumulate(term.width for term in self.terms)]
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

    @cached_property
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
        return np.concatenate([absorbed, others])[self._formula_order]

    @cached_property
    def split_order(self) -> list[int]:
        """The coefficients' positions, those of the absorbed terms first."""
        return [j for i in (*self.absorbed, *self.others) for j in self.spans[i]]

    @cached_property
    def _formula_order(self) -> np.ndarray:
        return np.argsort(self.split_order)

    def leading(self, count: int) -> "Design":
        """The model of the first few terms, on the same rows."""
        return replace(self, formula=replace(self.formula, terms=self.formula.terms[:count]))

    def positive_weights(self, weights: Any) -> tuple[sp.Expr, Rows]:
        """Weights that the design was not built with, and its rows with the columns that they need."""
        table, positions = self.rows.table, self.rows.positions
        weight, rows = read_weights(table, [weights] * len(table) if isinstance(weights, Real) else weights)
        if not (positive := rows.floats(weight)[positions] > 0).all():
            raise DataError(f"{table.where(positions[np.argmin(positive)])}: the weight must be a positive number")
        return weight, Rows(table, positions, {s: column[positions] for s, column in rows.numbers.items()}, {})

    def at(self, data: Any, **options: Any) -> "Design":
        """The same columns for new rows, which need no response. They have a weight if they have its columns."""
        values = [*self.covariates.values(), self.offset]
        table = read_table(data, [symbol.name for value in values for symbol in value.free_symbols], **options)
        if not len(table):
            raise DataError(f"there are no rows in {table.source}")
        weight = self.weight
        if weight is not None and not all(not s.is_Dummy and s.name in table for s in weight.free_symbols):
            weight = None
        numbers = read_numbers(table, values if weight is None else [*values, weight])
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
        return replace(self, rows=rows, weight=weight)


def build_design(text: str, data: Any, weights: Any = None, **options: Any) -> Design:
    """Rows with a missing value, or a weight of zero, are left out."""
    table = read_table(data, names_in(text) if isinstance(text, str) else (), **options)
    weight_name = table.find(weights) if isinstance(weights, str) and weights in table else None
    formula = parse_formula(text, [name for name in table.names if name != weight_name], table.find)
    if formula.groups:
        raise SymstatError("least squares does not fit random effects: see LinearModel(formula).variance_components()")
    factors = [v for v in formula.predictors if v.factor or (v.arithmetic is None and not table.is_numeric(v.key))]
    numeric = [v for v in (formula.response, *formula.predictors, *formula.offsets) if v not in factors]
    values = {variable: in_columns(variable, table) for variable in numeric}
    numbers = read_numbers(table, values.values())
    weight, wanted = None, np.ones(len(table), dtype=bool)
    if weights is not None:
        weight, every = read_weights(table, weights)
        numbers, wanted = {**numbers, **every.numbers}, every.floats(weight) > 0
    rows, levels = complete_rows(table, numbers, factors, wanted)
    values = {variable: frozen(value, rows) for variable, value in values.items()}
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
