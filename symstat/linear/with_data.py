"""A formula in symbols meets a user's data, for a worked example."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from symstat.core.errors import DataError
from symstat.core.step import Step
from symstat.linear import digits
from symstat.linear.board import write
from symstat.linear.design import Design, build_design
from symstat.linear.exact import ExactColumns
from symstat.linear.explicit import MOST_COLUMNS, MOST_ROWS, MOST_SHOWN, Explicit
from symstat.linear.formula import Formula, names_in
from symstat.linear.layout import Trial, coefficient_symbols
from symstat.linear.meaning import explain_coefficients, new_values
from symstat.linear.solution import spread_out
from symstat.linear.solve import solve
from symstat.numerics.columns import Columns
from symstat.numerics.tables import read_table


class FromData(Explicit):
    """Sums of products come straight from the columns, so that X is written out only if it is wanted."""

    def __init__(self, source: Design, has_response: bool = True) -> None:
        if len(source.names) > MOST_COLUMNS:
            raise DataError(f"a worked example has at most {MOST_COLUMNS} coefficients: fit these data with ols")
        self.source, self.has_response = source, has_response
        self.size, self.width = sp.Integer(len(source.rows)), sp.Integer(len(source.names))
        self.first = int(not source.formula.intercept)
        self.betas = coefficient_symbols(len(source.names), self.first)
        self.names, self.levels = tuple(source.names), source.levels
        blocks = [*map(source.block, source.terms), source.outcome]
        exact = ExactColumns(source.rows, self.size <= MOST_SHOWN and all(_is_rational(b.value) for b in blocks))
        self._integers = np.hstack([spread_out(block, exact[block.value].numerators) for block in blocks]).T
        self._denominators = [exact[block.value].denominator for block in blocks for _ in range(block.width)]
        columns, scales = [*self._integers, np.ones(len(source.rows), dtype=np.int64)], [*self._denominators, 1]
        columns = list(map(digits.of_integers, columns))
        products = digits.sums_of_products(columns, columns)
        sums = sp.ImmutableMatrix(*products.shape, lambda i, j: sp.Rational(products[i, j], scales[i] * scales[j]))
        self.gram = sums[:-2, :-2]
        if has_response:
            self.moment, self.totals = sums[:-2, -2], (sums[:-2, -1], sums[-2, -1], sums[-2, -2])
        if solve(source).rank != self.rank:
            raise DataError("some columns are dependent but for their rounding, so fractions would mislead: use ols")

    def _entries(self, columns: slice) -> Any:
        if self.size > MOST_ROWS:
            raise DataError(f"this needs X written out, which takes at most {MOST_ROWS} rows")
        pairs = zip(self._integers[columns], self._denominators[columns], strict=True)
        return sp.ImmutableMatrix([[sp.Rational(top, bottom) for top in column] for column, bottom in pairs]).T

    @cached_property
    def design(self) -> Any:
        return self._entries(slice(-1))

    @property
    def weighted(self) -> Any:
        return self.design

    @cached_property
    def observed(self) -> Any:
        return self._entries(slice(-1, None)) if self.has_response else None

    @property
    def symbols(self) -> Mapping[str, sp.Expr]:
        return {}

    @cached_property
    def unobserved(self) -> tuple[sp.Symbol, ...]:
        return () if self.has_response else super().unobserved

    @cached_property
    def rss(self) -> Any:
        return self.totals[2] - self.solution.dot(self.moment) if self.has_response else super().rss

    def floats(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        source = self.source
        design = np.hstack([spread_out(b, source.rows.floats(b.value)) for b in map(source.block, source.terms)])
        return design, source.rows.floats(source.outcome.value) if self.has_response else trial(self.unobserved)

    def weights_from(self, text: str) -> Any:
        weight, rows = self.source.positive_weights(text)
        column = ExactColumns(rows, fractions=_is_rational(weight))[weight]
        return [sp.Rational(top, column.denominator) for top in column.numerators]

    def new_row(self, at: Any) -> Any:
        return new_values(self.source.terms, self.source.covariates, self.levels, at)

    def introduce(self) -> Iterator[Step]:
        yield from super().introduce()
        if dropped := len(self.source.rows.table) - self.size:
            yield write("Rows with a missing value are left out: {k} of them.", k=str(dropped))
        yield from explain_coefficients(self.source.terms, self.levels, self.betas, self.full_rank)


def _is_rational(value: sp.Expr) -> bool:
    return bool(value.is_rational_function()) and not value.atoms(sp.NumberSymbol)


def gather(formula: str, data: Any, values: dict[str, Any]) -> Columns | None:
    """A table, or the response, with any columns that were given by name. Those are taken from `values`."""
    wanted = names_in(formula)
    named = {name: values.pop(name) for name in list(values) if np.ndim(values[name]) == 1}
    if data is None:
        return read_table(named) if named else None
    if not isinstance(data, str | Path | Mapping | pd.DataFrame | Columns):
        return read_table({wanted[0]: data} | named)
    table = read_table(data, wanted)
    for name, column in named.items():
        table = _with_column(table, name, column)
    return table


def _with_column(table: Columns, name: str, values: Any) -> Columns:
    if len(values) != len(table) or name in table:
        raise DataError(f"{name} must be a new column, with a value for each of the {len(table)} rows")
    return replace(table, names=(*table.names, name), cells=(*table.cells, pd.Series(values)))


def on_data(formula: Formula, declared: Mapping[str, tuple[str, ...]], table: Columns) -> FromData:
    """`declared` has the levels that the user listed, whose order decides what the coefficients mean."""
    response = names_in(formula.text)[0]
    has_response = response in table
    if not has_response:
        table = _with_column(table, response, np.linspace(0.25, 0.75, len(table)))
    for name, levels in declared.items():
        codes, found = table.levels(name)
        if len(found) != len(levels) or (set(found) != set(levels) and not _numbered(levels)):
            raise DataError(f"{name} was declared with the levels {', '.join(levels)}, and has {', '.join(found)}")
        column = pd.Series(pd.Categorical.from_codes(codes.tolist(), pd.Index(found)))
        ordered = column if _numbered(levels) else column.cat.reorder_categories(list(levels))
        place = table.names.index(table.find(name))
        table = replace(table, cells=(*table.cells[:place], ordered, *table.cells[place + 1 :]))
    return FromData(build_design(formula.text, table), has_response)


def _numbered(levels: tuple[str, ...]) -> bool:
    return levels == tuple(str(j + 1) for j in range(len(levels)))
