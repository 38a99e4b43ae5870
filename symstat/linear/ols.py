"""Least squares on data."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from symstat.core.errors import DataError, SymstatError
from symstat.core.step import Step
from symstat.linear import summary
from symstat.linear.anova import Anova, analyse, explained
from symstat.linear.arithmetic import read_combinations
from symstat.linear.coding import spellings
from symstat.linear.design import build_design
from symstat.linear.inference import Contrast, FTest, Prediction, f_test, ratio
from symstat.linear.laws import t_quantile, t_tail
from symstat.linear.solution import Solution
from symstat.linear.solve import solve
from symstat.results.shown import Shown

_REPORTED = "n dropped rank df rss residual_sd r2 adjusted_r2 f f_p coef se t p"


def ols(
    formula: str,
    data: Any,
    weights: Any = None,
    *,
    exact: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
) -> "Regression":
    """Fit an R formula to a file, a DataFrame or a dict of columns.

    `weights` are inverse variances: a column's name, arithmetic such as "1/x", or a value for each row.
    `exact` works in fractions.
    """
    return Regression(solve(build_design(formula, data, weights, decimal=decimal, sheet=sheet), exact))


class Regression(Shown):
    """A fitted linear model. A coefficient that is not estimable is NaN in `coef`, `se`, `t` and `p`."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.design = solution, solution.design
        self.title = f"Least squares: {self.design.formula.text}"
        self.exact = solution.arithmetic.exact
        self.names = self.design.names
        self.n, self.rank = len(self.design.rows), solution.rank
        self.dropped = len(self.design.rows.table) - self.n
        self.df = self.n - self.rank
        self.rss = self._number(solution.rss)
        values, factors = solution.estimate(solution.coefficients())
        # One solution of the normal equations. Where a coefficient is not estimable it estimates something else.
        self._values, self._errors = [self._number(value) for value in values], self._standard_errors(factors)
        self._seen: Any = ~solution.null.any(axis=0) if len(solution.null) else np.ones(len(values), dtype=bool)
        self.coef, self.se = self._by_name(self._values), self._by_name(self._errors.tolist())
        self.model_df = self.rank - self.design.formula.intercept

    def _number(self, value: Any) -> Any:
        return Fraction(value) if self.exact else float(value) + 0.0

    def _standard_errors(self, factors: np.ndarray) -> np.ndarray:
        if not self.df:
            return np.full(len(factors), np.nan)
        with self.solution.arithmetic.context():
            return self.solution.arithmetic.root(factors * self.solution.rss / self.df)

    def _by_name(self, values: list[Any]) -> dict[str, Any]:
        return {name: v if seen else math.nan for name, v, seen in zip(self.names, values, self._seen, strict=True)}

    @cached_property
    def residual_sd(self) -> float:
        return float(self._standard_errors(self.solution.arithmetic.array([1]))[0])

    @cached_property
    def _overall(self) -> FTest:
        return FTest(
            "every term is zero", explained(self.solution), self.model_df, Fraction(self.solution.rss), self.df
        )

    @property
    def r2(self) -> Any:
        total = self._overall.extra + self._overall.rss
        return self._number(self._overall.extra / total) if total else math.nan

    @property
    def adjusted_r2(self) -> float:
        return 1 - ratio((1 - self.r2) * (self.df + self.model_df), self.df) if self.df else math.nan

    @cached_property
    def t(self) -> dict[str, float]:
        return {name: ratio(self.coef[name], self.se[name]) for name in self.names}

    @cached_property
    def p(self) -> dict[str, float]:
        return dict(zip(self.names, t_tail(np.array(list(self.t.values())), self.df).tolist(), strict=True))

    @property
    def f(self) -> float:
        return self._overall.f

    @property
    def f_p(self) -> float:
        return self._overall.p

    def interval(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """A confidence interval for each coefficient."""
        quantile = t_quantile(level, self.df)
        return {name: (b - quantile * self.se[name], b + quantile * self.se[name]) for name, b in self.coef.items()}

    @cached_property
    def covariance(self) -> np.ndarray:
        """The estimated covariance matrix of the coefficients."""
        _, factors = self.solution.combinations(np.eye(len(self.names), dtype=int).tolist())
        with self.solution.arithmetic.context():
            matrix = (factors * self.solution.rss).astype(float) / (self.df or np.nan)
        return np.where(np.outer(self._seen, self._seen), matrix, np.nan)

    @cached_property
    def estimable(self) -> dict[str, Contrast]:
        """A basis of the estimable functions, each written as `contrast` reads it."""
        solution, found = self.solution, {}
        order = self.design.split_order[len(solution.counts) :]
        aliased = [j for k, j in enumerate(order) if k not in solution.kept]
        for j, name in enumerate(self.names):
            if j not in aliased:
                others = [(-null[j], self.names[k]) for null, k in zip(solution.null, aliased, strict=True) if null[j]]
                text = summary.combination(name, others)
                found[text] = Contrast(text, self._values[j], float(self._errors[j]), self.df)
        return found

    def _read(self, hypothesis: Any) -> tuple[list[list[Fraction]], list[Fraction]]:
        names = spellings(self.names, int(not self.design.formula.intercept), self.design.levels)
        matrix, constants = read_combinations(hypothesis, len(self.names), names)
        if matrix.free_symbols or not all(entry.is_real for entry in (*matrix.values(), *constants)):
            raise SymstatError(f"the weights in {hypothesis!r} must be real numbers")
        if not self.solution.is_estimable(np.array(matrix.tolist(), dtype=float)).all():
            raise DataError(f"{hypothesis!r} is not estimable from these data. {self._what_is_estimable()}")
        rows = [
            [Fraction(*e.as_numer_denom()) if e.is_Rational else Fraction(float(e)) for e in row]
            for row in matrix.row_join(constants).tolist()
        ]
        return [row[:-1] for row in rows], [row[-1] for row in rows]

    def _what_is_estimable(self) -> str:
        basis = list(self.estimable)
        more = f"; and {len(basis) - 12} more" if len(basis) > 12 else ""
        return f"The estimable functions are the combinations of: {'; '.join(basis[:12]) or 'nothing'}{more}"

    def contrast(self, combination: Any, level: float = 0.95) -> Contrast:
        """One linear function of the coefficients, such as "x1 - x2", tested against 0; or "x = 2" against 2."""
        weights, constants = self._read(combination)
        if len(weights) > 1:
            raise SymstatError(f"{combination!r} has {len(weights)} parts: test them together with test(), or --test")
        values, factors = self.solution.estimate(self.solution.combinations(weights)[0])
        error = float(self._standard_errors(factors)[0])
        return Contrast(str(combination), self._number(values[0]), error, self.df, self._number(constants[0]), level)

    def test(self, hypothesis: Any) -> FTest:
        """The F test of several equations at once, such as "x1 = x2, x3 = 0"."""
        return f_test(str(hypothesis), self.solution, *self._read(hypothesis))

    def anova(self) -> Anova:
        """Sums of squares, each term after those before it."""
        return analyse(self.solution)

    def predict(self, data: Any = None, level: float = 0.95, *, weights: Any = None, **options: Any) -> Prediction:
        """The mean response at new rows, or at those of the fit, with confidence and prediction intervals.

        After a weighted fit, a prediction interval needs the new rows' weights, among their columns or as `weights`.
        """
        new = self.design if data is None else self.design.at(data, **options)
        functions, seen = self.solution.means_at(new)
        if not seen.all():
            place = new.rows.table.where(int(np.argmin(seen)))
            raise DataError(f"{place}: the mean response there is not estimable. {self._what_is_estimable()}")
        values, factors = self.solution.estimate(functions)
        weight, rows = (new.weight, new.rows) if weights is None else new.positive_weights(weights)
        if weight is None:
            relative = np.full(len(values), 1.0 if self.design.weight is None else np.nan)
        else:
            relative = rows.floats(weight)
        scatter = self.residual_sd / np.sqrt(np.where(relative > 0, relative, np.nan))
        return Prediction(values.astype(float), self._standard_errors(factors), scatter, self.df, level)

    @cached_property
    def residuals(self) -> np.ndarray:
        """Observed less fitted, for the rows that were used."""
        return self.solution.residuals().astype(object if self.exact else float)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.design.rows.floats(self.design.response) - self.residuals.astype(float)

    def plot(self, path: str | Path | None = None, kind: str = "residuals") -> Any:
        """A Matplotlib figure, saved if there is a path: the "residuals", or the "fit" against one covariate."""
        from symstat.linear.plots import plot

        return plot(self, path, kind)

    def to_dict(self) -> dict[str, Any]:
        found = {"formula": self.design.formula.text} | {name: getattr(self, name) for name in _REPORTED.split()}
        if len(self.solution.null):
            found["estimable"] = [function.to_dict() for function in self.estimable.values()]
        return found

    def argument(self) -> Iterator[Step]:
        return summary.summarise(self)
