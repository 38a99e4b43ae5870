"""Contrasts and their law; t and F tests; confidence and prediction intervals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.levels import check_level
from symstat.core.notation import Notation
from symstat.core.step import Step, say
from symstat.linear.board import eq, follows, typed, write
from symstat.linear.elimination import independent_rows
from symstat.linear.laws import StudentQuantile, f_tail, t_quantile, t_tail
from symstat.linear.layout import SIGMA2, Layout, Trial, scalar
from symstat.linear.properties import NO_RESIDUALS, spare_rows
from symstat.linear.result import Claim, result
from symstat.linear.spaces import GENERALISED, function_of, one_function, refutation
from symstat.linear.sums import Sums
from symstat.results.shown import figure, p_cell

_S2 = typed("σ̂²")
_NO_SCATTER = Claim(
    None, lambda: [write("The fit is exact, so $σ̂² = 0$ and the statistic is not defined.")], status="nonexistent"
)


def _obstacle(layout: Layout, weights: Any, needs_variance: bool = True) -> Claim | None:
    if refuted := refutation(layout, weights):
        return replace(refuted, value=None, status="nonexistent")
    return NO_RESIDUALS if needs_variance and layout.df == 0 else None


def _moments(layout: Layout, weights: Any) -> tuple[sp.Expr, sp.Expr]:
    """c′β̂, and its variance over σ²."""
    return layout.tidy(scalar(weights * layout.solution)), scalar(layout.spread(weights))


def _root(square: sp.Expr) -> sp.Expr:
    """SymPy would look for square factors in a fraction of any length."""
    return square.evalf(30) ** sp.S.Half if square.is_Rational and square.q > 10**30 else sp.sqrt(square)


def _law(layout: Layout, weights: Any) -> Iterator[Step]:
    yield write(
        "Let the errors be normal. An estimable $c′β$ has the estimator $c′β̂$, which is linear in $y$, so",
        f"c′β̂ ~ N(c′β, σ²c′{layout.inverse_text}c)",
    )
    if not layout.full_rank:
        yield GENERALISED
    if layout.concrete:
        estimate, spread = _moments(layout, weights)
        yield from layout.notation()
        yield write(
            "For {f},", eq("c′β̂", estimate), eq(f"c′{layout.inverse_text}c", spread), f=function_of(layout, weights)
        )


def _studentise(layout: Layout) -> Iterator[Step]:
    shown = [layout.rss / layout.df] * layout.concrete
    yield write(
        "With $e$ the residuals, $e′e/σ²$ is $χ²$ on {df} degrees of freedom, independently of $β̂$. "
        "So estimate $σ²$ by",
        eq(_S2, f"⟦e′e ÷ n − {layout.rank_text}⟧", *shown),
        df=layout.df,
    )


def _variance_as_shown(layout: Layout) -> sp.Expr:
    """σ̂² by its value where that is a number, and otherwise by its name."""
    return layout.rss / layout.df if layout.rss.is_number else _S2


@result("A contrast")
def contrast(layout: Layout, c: Any = None) -> Claim:
    weights, _ = one_function(layout, c)
    if obstacle := _obstacle(layout, weights, needs_variance=False):
        return obstacle
    estimate, spread = _moments(layout, weights)

    def argument() -> Iterator[Step]:
        yield from _law(layout, weights)
        if layout.concrete:
            yield say("So", follows("c′β̂", "N(#0, #1)", function_of(layout, weights), SIGMA2 * spread), result=True)

    def reference(trial: Trial) -> tuple[Any, Any]:
        return trial(weights) @ trial.beta, trial(SIGMA2) * trial.spread(trial(weights))

    return Claim((estimate, SIGMA2 * spread), argument, reference)


@result("The t test")
def t_test(layout: Layout, hypothesis: Any = None) -> Claim:
    weights, constant = one_function(layout, hypothesis)
    if obstacle := _obstacle(layout, weights) or (_NO_SCATTER if layout.rss == 0 else None):
        return obstacle
    estimate, spread = _moments(layout, weights)
    value = (estimate - constant) / _root(spread * layout.rss / layout.df)

    def argument() -> Iterator[Step]:
        yield from _law(layout, weights)
        yield from _studentise(layout)
        shown = value if value.is_number else (estimate - constant) / sp.sqrt(_S2 * spread)
        yield say(
            "If {h}, this has Student's law on {df} degrees of freedom:",
            eq("t", f"⟦c′β̂ − d ÷ √⟨σ̂²c′{layout.inverse_text}c⟩⟧", *[shown] * layout.concrete),
            h=eq(function_of(layout, weights), "d", constant) if layout.concrete else typed("c′β = d"),
            df=layout.df,
            result=True,
        )
        if value.is_number:
            yield say("The two-sided p-value is {p}.", p=figure(p_cell(float(t_tail(float(value), int(layout.df))))))

    def reference(trial: Trial) -> Any:
        row = trial(weights)
        return (row @ trial.beta - trial(constant)) / np.sqrt(trial.s2 * trial.spread(row))

    return Claim(value, argument, reference, conditions=spare_rows(layout))


def _all_slopes(layout: Layout) -> tuple[Any, Any]:
    """The estimable functions that leave out the intercept."""
    rows = sp.ImmutableMatrix(layout.reduced.echelon[1 - layout.first : layout.rank, :])
    if not rows.rows:
        raise SymstatError("the model has no slopes, so name the hypothesis to test")
    return rows, sp.ImmutableMatrix.zeros(rows.rows, 1)


def _extra_squares(layout: Layout, weights: Any, constants: Any) -> tuple[sp.Expr, Any, Any]:
    """What the hypothesis adds to the residual sum of squares, with Cβ̂ − d and its covariance over σ²."""
    gaps, spread = layout.tidy(weights * layout.solution - constants), layout.spread(weights)
    if not layout.concrete:
        return scalar(gaps.T * sp.Inverse(spread) * gaps), gaps, spread
    if weights.rows == 1:
        return gaps[0] ** 2 / spread[0], gaps, spread
    if isinstance(layout, Sums):
        return scalar(sp.MatMul(gaps.T, sp.Inverse(spread), gaps)), gaps, spread
    return layout.tidy(scalar(gaps.T * spread.inv() * gaps)), gaps, spread


@result("The F test")
def f_test(layout: Layout, hypothesis: Any = None) -> Claim:
    overall = hypothesis is None and layout.concrete
    weights, constants = _all_slopes(layout) if overall else layout.read(hypothesis)
    if obstacle := _obstacle(layout, weights) or (_NO_SCATTER if layout.rss == 0 else None):
        return obstacle
    if layout.concrete:
        kept = independent_rows(weights, constants)
        weights, constants = weights[kept, :], constants[kept, :]
    by_table = overall and bool(layout.centred) == (layout.first == 0)
    extra, gaps, spread = (layout.squares[1], None, None) if by_table else _extra_squares(layout, weights, constants)
    count = sp.S(weights.rows)
    value = extra / (count * layout.rss / layout.df)

    def argument() -> Iterator[Step]:
        inverse = layout.inverse_text
        yield write(
            "Let the errors be normal, and let $Cβ = d$ be $q$ independent equations in estimable functions. If they "
            f"hold, $Cβ̂ − d$ is normal with mean zero and covariance $σ²C{inverse}C′$. So $Q/σ²$ is $χ²$ on $q$ "
            "degrees of freedom, where",
            f"Q = (Cβ̂ − d)′[C{inverse}C′]⁻¹(Cβ̂ − d)",
        )
        yield write("$Q$ is also the amount by which the residual sum of squares rises when the equations are imposed.")
        if layout.concrete:
            yield from layout.notation()
            stated = tuple(eq(f, d) for f, d in zip(weights * sp.Matrix(layout.betas), constants, strict=True))
            if by_table:
                yield write("For {h} it is the regression sum of squares:", eq("Q", extra), h=stated)
            else:
                shown = [eq("Q", extra)] if count == 1 or not isinstance(layout, Sums) else []
                yield say("For {h},", eq("Cβ̂ − d", gaps), eq(f"C{inverse}C′", spread), *shown, h=stated)
        yield from _studentise(layout)
        ratio = eq("F", typed("Q") / (count * _S2), *[value] * value.is_number)
        sentence = "Under the hypothesis this ratio has the law {law}, and large values count against it:"
        yield say(sentence, ratio, law=Notation(r"F_{#0,\,#1}", "F(#0, #1)", count, layout.df), result=True)
        if count == 1:
            yield write("With one equation, $F$ is the square of the $t$ statistic.")
        if value.is_number:
            yield say("The p-value is {p}.", p=figure(p_cell(f_tail(float(value), int(count), int(layout.df)))))

    def reference(trial: Trial) -> float:
        """From a second fit, which obeys the equations."""
        rows = trial(weights)
        start = np.linalg.lstsq(rows, trial(constants)[:, 0])[0]
        free = trial.X @ np.linalg.svd(rows)[2][len(rows) :].T
        directions, sizes, _ = np.linalg.svd(free, full_matrices=False)
        directions = directions[:, sizes > 1e-10 * np.abs(trial.X).max()]
        left = trial.y - trial.X @ start
        return (np.sum((left - directions @ (directions.T @ left)) ** 2) - trial.rss) / len(rows) / trial.s2

    return Claim(value, argument, reference, conditions=spare_rows(layout))


def _interval(layout: Layout, weights: Any, level: float, new: bool) -> Claim:
    """For c′β or, if `new`, for an observation that has that mean."""
    check_level(level)
    if obstacle := _obstacle(layout, weights):
        return obstacle
    estimate, spread = _moments(layout, weights)
    quantile = StudentQuantile(layout.df, (1 + sp.Rational(str(level))) / 2)
    half = quantile * _root(layout.rss / layout.df * (int(new) + spread))

    def argument() -> Iterator[Step]:
        yield from _law(layout, weights)
        factor = "1 + " * new + f"c′{layout.inverse_text}c"
        if new:
            yield write(
                "A new observation $y₀ = c′β + ε₀$ is independent of the fit, so the variances add:",
                f"y₀ − c′β̂ ~ N(0, σ²({factor}))",
            )
        yield from _studentise(layout)
        root = f"√⟨σ̂²({factor})⟩" if new else f"√⟨σ̂²{factor}⟩"
        pivot = f"⟦{'y₀ − c′β̂' if new else 'c′β̂ − c′β'} ÷ {root}⟧"
        yield write(
            "That gives a pivot, whose law is free of the parameters:",
            follows(pivot, Notation("t_{#0}", "t(#0)", layout.df)),
        )
        shown = typed(f"c′β̂ ± #0{root}", quantile)
        if layout.concrete:
            shown = typed("#0 ± #1√⟨#2⟩", estimate, quantile, _variance_as_shown(layout) * (int(new) + spread))
        if half.is_number and estimate.is_number:
            shown = eq(shown, sp.Interval(*((estimate + sign * half).evalf(6) for sign in (-1, 1))))
        sentence = f"So a {{level}} {'prediction' if new else 'confidence'} interval for {{f}} is"
        target = typed("y₀") if new else function_of(layout, weights)
        yield say(sentence, shown, level=f"{100 * level:g}%", f=target, result=True)

    def reference(trial: Trial) -> Any:
        row = trial(weights)
        error = np.sqrt(trial.s2 * (new + trial.spread(row)[0]))
        return row @ trial.beta + np.array([-1, 1]) * t_quantile(level, len(trial.y) - trial.rank) * error

    return Claim((estimate - half, estimate + half), argument, reference, conditions=spare_rows(layout))


@result("A confidence interval")
def interval(layout: Layout, c: Any = None, level: float = 0.95) -> Claim:
    return _interval(layout, one_function(layout, c)[0], level, new=False)


@result("A confidence interval for the mean response")
def mean_interval(layout: Layout, new: Any = None, level: float = 0.95) -> Claim:
    return _interval(layout, layout.new_row(new), level, new=False)


@result("A prediction interval")
def prediction_interval(layout: Layout, new: Any = None, level: float = 0.95) -> Claim:
    return _interval(layout, layout.new_row(new), level, new=True)
