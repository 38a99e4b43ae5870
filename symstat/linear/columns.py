"""The columns of a formula's design, as functions of the covariates and of indicators of the factors' levels."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.symbols import Covariate, Observed, unused_name
from symstat.linear.arithmetic import expression_of
from symstat.linear.coding import code_terms, reference_first
from symstat.linear.elimination import Reduced, Unsettled, reduce_rows
from symstat.linear.formula import Formula, Variable
from symstat.linear.layout import SIZE, Trial
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate

MOST_CELLS, MOST_COLUMNS = 64, 24
_DEFAULT_LEVELS = 3
_TRIAL_RANGES = ((-1.3, 1.4), (0.05, 0.95), (0.2, 3), (1, 10), (5, 100), (50, 3000), (-100, 100))


@dataclass(frozen=True)
class Column:
    """`value` times the `indicator` of some levels, which is 1 in the cells where `pattern` is."""

    value: sp.Expr
    indicator: sp.Expr
    pattern: tuple[int, ...]

    @property
    def whole(self) -> sp.Expr:
        return self.value * self.indicator


class SymbolicColumns:
    """A cell is one combination of the levels of all the factors."""

    def __init__(self, formula: Formula, declared: Mapping[str, Any]) -> None:
        if formula.offsets:
            raise SymstatError("in symbols, move an offset to the left side, as in I(y - z) ~ x")
        if unknown := sorted(set(declared) - {variable.key for variable in formula.predictors}):
            raise SymstatError(f"levels are given for {unknown[0]!r}, which is not in the formula")
        factors = [v for v in formula.predictors if v.factor or v.key in declared]
        self.listed = {factor: labels_of(declared.get(factor.key, _DEFAULT_LEVELS)) for factor in factors}
        self.levels = {factor: reference_first(factor, levels) for factor, levels in self.listed.items()}
        self.terms = code_terms(formula, self.levels)
        if math.prod(map(len, self.levels.values())) > MOST_CELLS or sum(t.width for t in self.terms) > MOST_COLUMNS:
            raise SymstatError(f"a formula in symbols has at most {MOST_COLUMNS} coefficients and {MOST_CELLS} cells")
        self.symbols: dict[str, Observed] = {}
        self.covariates = {v: self._read(v, Covariate) for v in formula.predictors if v not in factors}
        self.response = self._read(formula.response, Observed)
        self.cells = [dict(zip(factors, cell, strict=True)) for cell in product(*self.levels.values())]
        letters = [letter for letter in "dfghkm" if not any(re.match(rf"{letter}_?\d", name) for name in self.symbols)]
        self.indicators = {
            (factor, level): Covariate(unused_name([f"{letter}_{j}"], self.symbols), nonnegative=True)
            for factor, letter in zip(factors, letters, strict=False)
            for j, level in enumerate(self.levels[factor], 1)
        }
        self.columns = [
            self.column(sp.Mul(*(self.covariates[v] for v in term.covariates)), cell)
            for term in self.terms
            for cell in term.cells()
        ]

    def _read(self, variable: Variable, kind: type[Observed]) -> sp.Expr:
        return expression_of(
            variable, lambda name: None if name == "pi" else self.symbols.setdefault(name, kind(name, real=True))
        )

    def read_weight(self, text: str) -> sp.Expr:
        """A name, or arithmetic on the covariates and new names, such as 1/x."""
        weight = expression_of(
            Variable(text, text, text), lambda name: self.symbols.get(name, Covariate(name, positive=True))
        )
        if not all(isinstance(symbol, Covariate) for symbol in weight.free_symbols):
            raise SymstatError("the weights must be known before the response is, so they cannot depend on it")
        if weight.is_positive is False:
            raise SymstatError("weights are inverse variances, so they must be positive")
        return weight

    def column(self, value: sp.Expr, levels: Mapping[Variable, str]) -> Column:
        pattern = tuple(int(levels.items() <= cell.items()) for cell in self.cells)
        return Column(value, sp.Mul(*(self.indicators[pair] for pair in levels.items())), pattern)

    def times(self, a: Column, b: Column) -> sp.Expr:
        """The product of two columns. An indicator is its own square, and two levels never meet."""
        if not any(p and q for p, q in zip(a.pattern, b.pattern, strict=True)):
            return sp.S.Zero
        return a.value * b.value * sp.Mul(*(a.indicator * b.indicator).free_symbols)

    def dependence(self, columns: Sequence[Column]) -> Reduced:
        """The linear relations that hold whatever the data."""
        parts = [sp.expand(sp.expand_log(column.value, force=True)).as_coefficients_dict() for column in columns]
        atoms = sorted({atom for part in parts for atom in part}, key=sp.default_sort_key)
        rows = {
            tuple(part.get(atom, 0) * column.pattern[cell] for part, column in zip(parts, columns, strict=True))
            for atom in atoms
            for cell in range(len(self.cells))
        }
        return reduce_rows(sp.Matrix(list(rows)))

    def trial(self, rank: int, weight: sp.Expr) -> Trial:
        """Seeded data on which every column is defined and the design has this rank."""
        rng = np.random.default_rng(0)
        cell = np.r_[np.tile(np.arange(len(self.cells)), 3 * len(self.columns) + 4), 0]
        indicators = {
            symbol: np.array([levels[factor] == level for levels in self.cells])[cell]
            for (factor, level), symbol in self.indicators.items()
        }
        for low, high in _TRIAL_RANGES:
            drawn = {symbol: rng.uniform(low, high, len(cell)) for symbol in self.symbols.values()}
            drawn |= {symbol: rng.uniform(0.5, 2, len(cell)) for symbol in weight.free_symbols}
            sample = Sample(drawn | indicators)
            values = [*(column.whole for column in self.columns), self.response]
            matrix = np.broadcast_to(evaluate(values, {}, sample), (len(cell), len(values)))
            if np.isfinite(matrix).all():
                sizes = np.linalg.svd(matrix[:, :-1], compute_uv=False)
                if sizes[rank - 1] > 1e-5 * sizes[0]:
                    return Trial(matrix[:, :-1], matrix[:, -1], {SIZE: len(cell)}, sample)
        raise Unsettled


def labels_of(levels: Any) -> tuple[str, ...]:
    if isinstance(levels, int) and levels <= MOST_CELLS:
        return tuple(str(j + 1) for j in range(levels))
    if not isinstance(levels, list | tuple):
        raise SymstatError(f'a factor\'s levels are a number up to {MOST_CELLS}, or a list such as ["a", "b"]')
    return tuple(map(str, levels))
