"""The sequential analysis of variance of a fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from symstat.core.notation import Table
from symstat.core.step import Step, say
from symstat.linear.inference import FTest
from symstat.linear.solution import Solution
from symstat.linear.solve import solve
from symstat.results.shown import Shown, cell, p_cell


def between_groups(solution: Solution) -> Fraction:
    """What the absorbed terms explain: about the mean or, with no intercept, about zero."""
    counts, means = solution.counts, solution.centres[:, -1]
    with solution.arithmetic.context():
        if solution.design.formula.intercept:
            means = means - means[0]
            means = means - counts @ means / counts.sum()
        return _exactly(solution, (counts * means**2).sum())


def explained(solution: Solution) -> Fraction:
    return between_groups(solution) + sum(_exactly(solution, gain) for gain in solution.gains)


def _exactly(solution: Solution, square: Any) -> Fraction:
    return Fraction(square if square > solution.floor else 0)


@dataclass(frozen=True, repr=False)
class Anova(Shown):
    """`terms` maps each term to its F test, whose `extra` is its sum of squares."""

    terms: dict[str, FTest]
    rss: Fraction
    residual_df: int
    exact: bool
    title = "Analysis of variance"

    def to_dict(self) -> dict[str, Any]:
        number = Fraction if self.exact else float
        rows = {name: {"df": t.df, "ss": number(t.extra), "f": t.f, "p": t.p} for name, t in self.terms.items()}
        return rows | {"Residuals": {"df": self.residual_df, "ss": number(self.rss)}}

    def argument(self) -> Iterator[Step]:
        rows = []
        for name, row in self.to_dict().items():
            mean = cell(row["ss"] / row["df"]) if row["df"] else ""
            test = (cell(row["f"], 5), p_cell(row["p"])) if "f" in row else ("", "")
            rows.append((name, row["df"], cell(row["ss"]), mean, *test))
        header = ("Source", "df", "Sum of squares", "Mean square", "F", "p")
        yield say("Each term is fitted after those above it.", Table(header, tuple(rows)))


def analyse(solution: Solution) -> Anova:
    design, rss = solution.design, Fraction(solution.rss)
    df = len(design.rows) - solution.rank
    tests = {}
    for term, (rank, squares) in zip(design.formula.terms, _sequence(solution), strict=True):
        label = design.formula.term_label(term)
        # A column may have the name of the table's last row.
        label = f"`{label}`" if label == "Residuals" else label
        tests[label] = FTest(f"{label} adds nothing", squares, rank, rss, df)
    return Anova(tests, rss, df, solution.arithmetic.exact)


def _sequence(solution: Solution) -> list[tuple[int, Fraction]]:
    """The rank and the sum of squares that each term adds to those before it."""
    design, intercept = solution.design, solution.design.formula.intercept
    owners = np.repeat(design.others, [block.width for block in design.blocks])[solution.kept]
    gains = [[_exactly(solution, gain) for gain in solution.gains[owners == i]] for i in range(len(design.terms))]
    added = [(len(own), sum(own, Fraction())) for own in gains[intercept:]]
    if design.groups.column is None:
        return added
    # The absorbed factor was fitted first, so the terms that precede it need a fit without it.
    place = design.absorbed[-1] - intercept
    before = _sequence(solve(design.leading(place), solution.arithmetic.exact)) if place else []
    rank = design.groups.width - intercept + sum(r for r, _ in added[:place]) - sum(r for r, _ in before)
    squares = between_groups(solution) + sum(s for _, s in added[:place]) - sum(s for _, s in before)
    return [*before, (rank, max(squares, Fraction()) if rank else Fraction()), *added[place + 1 :]]
