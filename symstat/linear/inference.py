"""t and F tests and intervals, on a fit's numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.levels import check_level
from symstat.core.notation import Notation, Table, equal
from symstat.core.step import Step, say
from symstat.linear.elimination import independent_rows
from symstat.linear.laws import f_tail, t_quantile, t_tail
from symstat.linear.solution import Solution, orthogonalise
from symstat.results.shown import Shown, cell, figure, p_cell


def ratio(top: Any, bottom: Any) -> float:
    with np.errstate(all="ignore"):
        return float(np.float64(top) / np.float64(bottom))


@dataclass(frozen=True, repr=False)
class Contrast(Shown):
    """A linear function of the coefficients, and the t test that it equals `null`."""

    text: str
    estimate: Any
    se: float
    df: int
    null: Any = 0
    level: float = 0.95
    title = "Contrast"

    def __post_init__(self) -> None:
        check_level(self.level)

    @property
    def t(self) -> float:
        return ratio(self.estimate - self.null, self.se)

    @property
    def p(self) -> float:
        return float(t_tail(self.t, self.df))

    @property
    def interval(self) -> tuple[float, float]:
        half = t_quantile(self.level, self.df) * self.se
        return self.estimate - half, self.estimate + half

    def to_dict(self) -> dict[str, Any]:
        return {"contrast": self.text} | {
            k: getattr(self, k) for k in ["estimate", "se", "t", "df", "p", "interval", "level"]
        }

    def argument(self) -> Iterator[Step]:
        row = (cell(self.estimate), cell(self.se), cell(self.t, 4), p_cell(self.p), *map(cell, self.interval))
        header = ("Estimate", "Std. error", "t", "p", *interval_header(self.level))
        yield say("For {c}, on {df} degrees of freedom:", Table(header, (row,)), c=self.text, df=str(self.df))


def interval_header(level: float) -> tuple[str, str]:
    return f"{50 * (1 - level):g}%", f"{50 * (1 + level):g}%"


@dataclass(frozen=True, repr=False)
class FTest(Shown):
    """The rise in the residual sum of squares that a hypothesis costs, against the residual mean square."""

    text: str
    extra: Fraction
    df: int
    rss: Fraction
    residual_df: int
    title = "F test"

    @property
    def f(self) -> float:
        if not self.df or not self.residual_df:
            return math.nan
        largest = max(self.extra, self.rss) or 1
        return ratio(self.extra / largest / self.df, self.rss / largest / self.residual_df)

    @property
    def p(self) -> float:
        return f_tail(self.f, self.df, self.residual_df)

    def to_dict(self) -> dict[str, Any]:
        return {"hypothesis": self.text, "f": self.f, "df": self.df, "residual_df": self.residual_df, "p": self.p}

    def argument(self) -> Iterator[Step]:
        if math.isnan(self.f):
            yield say("There is no residual variation against which to test that {h}.", h=self.text)
            return
        yield say(
            "Against the hypothesis that {h}, {f} on {q} and {df} degrees of freedom, with the p-value {p}.",
            h=self.text,
            f=equal(Notation("F", "F"), figure(cell(self.f, 5))),
            q=str(self.df),
            df=str(self.residual_df),
            p=figure(p_cell(self.p)),
        )


def f_test(text: str, solution: Solution, weights: list[list[Fraction]], constants: list[Fraction]) -> FTest:
    rows = independent_rows(sp.Matrix(weights), sp.Matrix(constants))
    functions, covariance = solution.combinations([weights[i] for i in rows])
    values, _ = solution.estimate(functions)
    with solution.arithmetic.context():
        gaps = values - solution.arithmetic.of_fractions([constants[i] for i in rows])
        result = orthogonalise(covariance, lambda *_: True)
        extra = ((result.rows @ gaps) ** 2 / result.squares).sum()
    return FTest(text, Fraction(extra), len(rows), Fraction(solution.rss), len(solution.design.rows) - solution.rank)


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Shown):
    """For each new row: the `mean` response, its `se`, and the `scatter` of a new observation about that mean."""

    mean: np.ndarray
    se: np.ndarray
    scatter: np.ndarray
    df: int
    level: float
    title = "Predictions"

    def __post_init__(self) -> None:
        check_level(self.level)

    def _interval(self, error: np.ndarray) -> np.ndarray:
        return self.mean[:, None] + np.outer(t_quantile(self.level, self.df) * error, [-1, 1])

    @property
    def confidence(self) -> np.ndarray:
        """The ends of an interval for the mean, a row for each new row."""
        return self._interval(self.se)

    @property
    def prediction(self) -> np.ndarray:
        """The ends of an interval for a new observation."""
        return self._interval(np.hypot(self.se, self.scatter))

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("mean", "se", "confidence", "prediction", "level")}

    def argument(self) -> Iterator[Step]:
        numbers = np.column_stack([self.mean, self.se, self.confidence, self.prediction])
        header = ("Row", "Mean", "Std. error", "Mean from", "to", "New value from", "to")
        rows = tuple((str(i), *map(cell, row)) for i, row in enumerate(numbers.tolist(), 1))
        yield say(
            "With {level} confidence and prediction intervals:", Table(header, rows), level=f"{100 * self.level:g}%"
        )
        if self.df and np.isnan(self.scatter).any():
            yield say("After a weighted fit, the interval for a new value needs a positive weight for its row.")
