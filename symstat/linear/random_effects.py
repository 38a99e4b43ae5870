"""The balanced one-way random-effects model, and its variance components by expected mean squares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Domain
from symstat.core.errors import DataError, SymstatError
from symstat.core.notation import Table, hat
from symstat.core.step import Step, say
from symstat.core.symbols import Squared
from symstat.linear import digits
from symstat.linear.board import eq, typed, write
from symstat.linear.formula import Formula
from symstat.linear.layout import SIGMA2, SIZE, Trial
from symstat.linear.result import Claim, result

BETWEEN = Squared("tau2", nonnegative=True)
GROUPS = sp.Symbol("k", positive=True, integer=True)
MSA, MSE = (sp.Symbol(name, nonnegative=True) for name in ("MSA", "MSE"))
_OBSERVATION = typed("yᵢⱼ")


@dataclass(frozen=True)
class RandomGroups:
    """k groups of n observations. The two mean squares are symbols until there are data."""

    formula: Formula
    groups: sp.Expr = GROUPS
    size: sp.Expr = SIZE
    among: sp.Expr = MSA
    within: sp.Expr = MSE
    domain = Domain()

    def __post_init__(self) -> None:
        if self.formula.terms or self.formula.offsets or len(self.formula.groups) > 1 or not self.formula.intercept:
            raise SymstatError("the one model with random effects is the balanced one-way layout, y ~ (1 | group)")

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        return tuple(sp.Ge(count, 2) for count in (self.groups, self.size) if count.is_Symbol)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        return {"tau2": BETWEEN}

    @property
    def trial(self) -> Trial:
        """X marks the groups."""
        groups, size = 3, 4
        return Trial(np.kron(np.eye(groups), np.ones((size, 1))), np.ones(groups * size), {GROUPS: groups, SIZE: size})

    def spelled_out(self, math: Any) -> Any:
        return math

    def claim_names(self) -> dict[str, sp.Expr]:
        return {"k": GROUPS, "n": SIZE}

    def given(self, data: Any, values: dict[str, Any]) -> "RandomGroups":
        from symstat.linear.design import build_design  # pandas is slow to import
        from symstat.linear.with_data import gather

        table = gather(self.formula.text, data, values)
        if table is None:
            return self
        design = build_design(f"{self.formula.text.partition('~')[0]} ~ C(`{self.formula.groups[0].key}`)", table)
        counts = np.bincount(*design.rows.codes.values())
        if counts.min() != counts.max() or counts[0] < 2:
            raise DataError(
                f"the groups must be of one size, 2 or more, and have {counts.min()} to {counts.max()} rows"
            )
        among, within = _mean_squares(design)
        return replace(self, groups=sp.Integer(len(counts)), size=sp.Integer(counts[0]), among=among, within=within)

    def introduce(self) -> Iterator[Step]:
        yield write(
            "There are {k} groups of {n} observations. Each group has a random effect $aᵢ$ of variance $τ²$, and each "
            "observation an error of variance $σ²$. All have mean zero, and are uncorrelated:",
            eq(_OBSERVATION, "μ + aᵢ + εᵢⱼ"),
            k=eq("k", self.groups) if self.groups.is_number else self.groups,
            n=eq("n", self.size) if self.size.is_number else self.size,
        )


def _mean_squares(design: Any) -> tuple[sp.Expr, sp.Expr]:
    from symstat.linear.exact import ExactColumns

    response, groups = ExactColumns(design.rows)[design.response], design.groups
    count, scale = len(design.rows), response.denominator**2
    totals, numerators = digits.totals(groups.column, response.digits, groups.width), response.numerators
    fitted = sp.Rational((totals @ totals) * groups.width, count * scale)
    among = (fitted - sp.Rational(totals.sum() ** 2, count * scale)) / (groups.width - 1)
    return among, (sp.Rational(numerators @ numerators, scale) - fitted) / (count - groups.width)


def _expectations(size: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """A sample variance of uncorrelated terms is unbiased for their variance."""
    variance_of_group_mean = BETWEEN + SIGMA2 / size
    return sp.expand(size * variance_of_group_mean), SIGMA2


def _derive(layout: RandomGroups) -> Iterator[Step]:
    k, n = layout.groups, layout.size
    among, within = _expectations(n)
    yield from layout.introduce()
    yield write(
        "The mean squares among the groups and within them are",
        eq("MSA", "⟦n ÷ k − 1⟧Σᵢ(ȳᵢ − ȳ)²", *[layout.among] * layout.among.is_number),
        eq("MSE", "⟦1 ÷ k(n − 1)⟧ΣᵢΣⱼ(yᵢⱼ − ȳᵢ)²", *[layout.within] * layout.within.is_number),
    )
    yield write(
        "Within a group $aᵢ$ cancels, so $MSE$ is the average of $k$ sample variances of errors, each unbiased:",
        eq("E[MSE]", within),
    )
    yield write(
        "The group means are uncorrelated, with the variance $τ² + σ²/n$, and $MSA$ is $n$ times their sample "
        "variance:",
        eq("E[MSA]", among),
    )
    rows = (("Among groups", k - 1, typed("MSA"), among), ("Within groups", k * (n - 1), typed("MSE"), within))
    yield say("In a table:", Table(("Source", "df", "Mean square", "Its mean"), rows), detail=True)


def _by_traces(trial: Trial) -> list[float]:
    """E[y′Ay] = tr(AV), where A takes out the mean."""
    count, groups = trial.X.shape
    covariance = trial(BETWEEN) * trial.X @ trial.X.T + trial(SIGMA2) * np.eye(count)
    fit = trial.X @ trial.pseudoinverse
    among, within = (fit - 1 / count) / (groups - 1), (np.eye(count) - fit) / (count - groups)
    return [np.trace(among @ covariance), np.trace(within @ covariance)]


@result("Expected mean squares")
def expected_mean_squares(layout: RandomGroups) -> Claim:
    def check(trial: Trial) -> tuple[Any, Any]:
        return trial(_expectations(SIZE)), _by_traces(trial)

    return Claim(_expectations(layout.size), lambda: _derive(layout), check=check)


@result("Variance components")
def variance_components(layout: RandomGroups) -> Claim:
    weights, _ = sp.linear_eq_to_matrix(_expectations(SIZE), [BETWEEN, SIGMA2])
    solved = dict(zip((BETWEEN, SIGMA2), map(sp.factor, weights.inv() * sp.Matrix([MSA, MSE])), strict=True))
    numbers = {MSA: layout.among, MSE: layout.within, SIZE: layout.size}
    value = {component: formula.xreplace(numbers) for component, formula in solved.items()}

    def argument() -> Iterator[Step]:
        yield from _derive(layout)
        names = {MSA: typed("MSA"), MSE: typed("MSE")}
        shown = (eq(hat(c), solved[c].xreplace(names), *[v] * v.is_number) for c, v in value.items())
        yield say(
            "Set each mean square equal to its mean, and solve. These estimators are unbiased:", *shown, result=True
        )
        yield write(
            "$τ̂²$ is negative whenever $MSE > MSA$. It is given as it is, since cutting it at zero would bias it."
        )

    def check(trial: Trial) -> tuple[Any, Any]:
        trial.values |= dict(zip((MSA, MSE), _by_traces(trial), strict=True))
        return trial(solved), trial(tuple(solved))

    return Claim(value, argument, check=check)
