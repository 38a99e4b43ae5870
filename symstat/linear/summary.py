"""A fit, as sentences and tables."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from symstat.core.notation import Notation, Table, equal
from symstat.core.step import Step, say
from symstat.linear.inference import ratio
from symstat.linear.laws import t_tail
from symstat.results.shown import cell, figure, p_cell

if TYPE_CHECKING:
    from symstat.linear.ols import Regression

_HEADER = ("Estimate", "Std. error", "t", "p")


def combination(first: str, others: Iterable[tuple[float, str]]) -> str:
    """`x1 - 2*x3`, with all the digits that keep it estimable when it is typed back."""
    text = first
    for weight, name in others:
        size, simple = f"{abs(weight):.15g}", Fraction(abs(weight)).limit_denominator(10_000)
        if len(size) > 10 and math.isclose(simple, abs(weight), rel_tol=1e-15):
            size = f"({simple})"
        text += f" {'-' if weight < 0 else '+'} {'' if size == '1' else size + '*'}{name}"
    return text


def summarise(fit: "Regression") -> Iterator[Step]:
    yield from _rows_used(fit)
    if fit.exact and fit.design.weight is None:
        from symstat.linear.estimates import worked_example
        from symstat.linear.with_data import FromData

        yield from worked_example(FromData(fit.design))
    rows = tuple(_row(name, fit.coef[name], fit.se[name], fit.df) for name in fit.names)
    yield say("The coefficients are:", Table(("Term", *_HEADER), rows))
    for factor, levels in fit.design.levels.items():
        if any(len(term.levels.get(factor, levels)) < len(levels) for term in fit.design.terms):
            yield say("The reference level of {factor} is {level}.", factor=factor.label, level=levels[0])
    if fit.rank < len(fit.names):
        yield from _deficiency(fit)
    if not fit.df:
        yield say("No degrees of freedom are left, so the fit is exact and the error variance cannot be estimated.")
        return
    if not fit.solution.rss:
        yield say("The fit is exact, so there is no scatter from which to judge the estimates.")
        return
    yield say(
        "The residual standard deviation is {s}, on {df} degrees of freedom.",
        s=figure(cell(fit.residual_sd)),
        df=str(fit.df),
    )
    if fit.model_df and not math.isnan(fit.r2):
        yield say(
            "The model explains {r2} of the variation about {centre} (adjusted: {adjusted}), and {f} on {q} and {df} "
            "degrees of freedom has the p-value {p}.",
            r2=equal(Notation("R^2", "R²"), figure(cell(fit.r2))),
            centre="the mean" if fit.design.formula.intercept else "zero",
            adjusted=figure(cell(fit.adjusted_r2)),
            f=equal(Notation("F", "F"), figure(cell(fit.f, 5))),
            q=str(fit.model_df),
            df=str(fit.df),
            p=figure(p_cell(fit.f_p)),
        )


def _rows_used(fit: "Regression") -> Iterator[Step]:
    weighted = fit.design.weight is not None
    sentence = f"The {'weighted ' * weighted}fit of {{y}} uses {{n}} row{'s' * (fit.n > 1)}."
    if fit.dropped:
        sentence += f" {{k}} more {'were' if fit.dropped > 1 else 'was'} dropped for a missing value"
        sentence += " or a weight of zero." if weighted else "."
    yield say(sentence, y=fit.design.formula.response.label, n=str(fit.n), k=str(fit.dropped))


def _row(name: str, estimate: Any, error: float, df: int) -> tuple[Any, ...]:
    if math.isnan(estimate):
        return (name, "not estimable", "", "", "")
    t = ratio(estimate, error) if error else math.nan
    return (name, cell(estimate), cell(error), cell(t, 4), p_cell(float(t_tail(t, df))))


def _deficiency(fit: "Regression") -> Iterator[Step]:
    sentence = "The design has rank {rank} and {p} columns, so the data do not determine every coefficient."
    rows = tuple(_row(text, c.estimate, c.se, fit.df) for text, c in fit.estimable.items() if text not in fit.coef)
    if rows:
        sentence += " What is estimable is any combination of the coefficients that have a number, and of these:"
    tables = [Table(("Function", *_HEADER), rows)] if rows else []
    yield say(sentence, *tables, rank=str(fit.rank), p=str(len(fit.names)))
