"""The normal equations, from the sum of squares, and their solution."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.notation import Notation, chain, hat, partial
from symstat.core.statistics import SampleSum
from symstat.core.step import Step, say
from symstat.linear.board import eq, in_order, typed, write
from symstat.linear.general import BETA
from symstat.linear.layout import Layout, Trial
from symstat.linear.result import Arbitrary, Claim, result
from symstat.linear.sums import Sums, determinant_of

_SSE = typed("SSE")
MOST_WRITTEN = 4


@result("The model")
def statement(layout: Layout) -> Claim:
    return Claim(layout.matrices[0], layout.introduce, any_rank=True)


def _equations(layout: Layout) -> tuple[sp.Eq, ...]:
    sides = zip(layout.gram * sp.Matrix(layout.betas), layout.moment, strict=True)
    return tuple(sp.Eq(left, right, evaluate=False) for left, right in sides)


def as_written(layout: Layout) -> Iterator[Any]:
    for row, right in zip(layout.gram.tolist(), layout.moment, strict=True):
        yield chain(in_order(map(sp.Mul, row, layout.betas)), "=", right)


def _differentiate(layout: Layout) -> Iterator[Step]:
    if isinstance(layout, Sums):
        yield from _differentiate_sums(layout)
        return
    yield write(
        "Least squares chooses $β$ to make the sum of squared errors least:",
        "SSE(β) = (y − Xβ)′(y − Xβ) = y′y − 2β′X′y + β′X′Xβ",
    )
    yield write("As $X′X$ is symmetric, the gradient is", "⟦∂SSE ÷ ∂β⟧ = −2X′y + 2X′Xβ")
    yield write("It vanishes at a minimum, which gives the normal equations:", "X′Xβ = X′y", result=not layout.concrete)
    if layout.concrete:
        yield say("Here", eq("X′X", layout.gram), eq("X′y", layout.moment))
        if layout.width <= 2 * MOST_WRITTEN:
            yield say("So the equations are", *as_written(layout), result=True)


def _differentiate_sums(layout: Sums) -> Iterator[Step]:
    error = in_order([layout.response, *(-term for term in layout.mean_terms)])
    yield say(
        "Least squares chooses the coefficients to make the sum of squared errors least:", eq(_SSE, SampleSum(error**2))
    )
    if layout.width > MOST_WRITTEN:
        yield write(
            "The derivative in the coefficient of a column $u$ is $−2Σuᵢeᵢ$, where $eᵢ$ is the term in brackets. "
            "Each vanishes at a minimum, which gives the normal equations:",
            "X′Xβ = X′y",
            result=True,
        )
        return
    pairs = zip(layout.betas, layout.columns, strict=True)
    yield say(
        "Differentiate with respect to each coefficient:" if layout.width > 1 else "Differentiate:",
        *(eq(partial(_SSE, beta), -2 * SampleSum(sp.Mul(column.whole, error))) for beta, column in pairs),
    )
    yield write(
        "At a minimum each derivative is zero. Sum term by term, to get the normal equations $X′Xβ = X′y$:",
        *as_written(layout),
        result=True,
    )


@result("The normal equations")
def normal_equations(layout: Layout) -> Claim:
    value = _equations(layout) if layout.concrete else (sp.Eq(layout.gram * BETA, layout.moment, evaluate=False),)

    def check(trial: Trial) -> tuple[Any, Any]:
        ours = (trial(layout.spelled_out(layout.gram)), trial(layout.spelled_out(layout.moment)))
        return ours, (trial.X.T @ trial.X, trial.X.T @ trial.y)

    numbers = layout.gram.row_join(layout.moment) if layout.concrete else None
    return Claim(value, lambda: _differentiate(layout), check=check, numbers=numbers, any_rank=True)


def _arbitrary(layout: Layout) -> sp.Matrix:
    letter = "c" if any(name.startswith("t") for name in layout.symbols) else "t"
    count = layout.null.cols
    return sp.Matrix(
        count, 1, [Arbitrary(f"{letter}_{k + 1}" if count > 1 else letter, real=True) for k in range(count)]
    )


def by_coefficient(layout: Layout, solution: Any) -> dict[Any, Any]:
    """All the solutions, as a value."""
    if not isinstance(solution, sp.MatrixBase):
        return {BETA: solution}
    return dict(zip(layout.betas, solution + layout.null * _arbitrary(layout), strict=True))


def stated(estimates: dict[Any, Any]) -> tuple[Any, ...]:
    return tuple(eq(hat(beta), value) for beta, value in estimates.items())


def solve_sums(layout: Sums) -> Iterator[Step]:
    yield from layout.notation()
    free = layout.free
    if layout.by_cell:
        lines = " less the slopes times the covariates' means there" * bool(free)
        yield say(
            "The indicator columns make the residuals add to zero within each group. So each group's "
            f"{'intercept' if free else 'fitted value'} is its mean response{lines}."
        )
    elif layout.groups:
        unknown = dict(zip(layout.slopes, (b.parts[0] for b in layout.slopes), strict=True))
        start = "Divide the first equation by $n$:" if layout.weight == 1 else "Divide the first equation by $Σwᵢ$:"
        yield write(start, eq(layout.betas[0], layout.intercepts[0].xreplace(unknown)))
    if not free:
        return
    unknowns = sp.Matrix([b.parts[0] if isinstance(b, Notation) else b for b in layout.slopes])
    others = "the second" if len(free) == 1 and not layout.by_cell else "the other equations"
    if layout.named is not None:
        yield write(
            f"Put that into {others}. They become a system in the slopes alone, which is solved by inverting $S$:"
            if layout.groups
            else "Solve by inverting $S$:",
            eq(sp.ImmutableMatrix(layout.slopes), typed("S⁻¹#0", layout.right)),
        )
        return
    if layout.groups:
        sides = zip(layout.scatter * unknowns, layout.right, strict=True)
        yield say(f"Put that into {others}, and collect the sums about the means:", *(eq(a, b) for a, b in sides))
    divisors = [determinant_of(layout.scatter.extract(sorted(b), sorted(b))) for b in layout.blocks]
    reason = "the columns are linearly independent"
    if len(free) == 1 and layout.groups:
        reason = "{x} is not constant" + " within every group" * layout.by_cell
    yield say(
        f"As {reason}, {{positive}}, and there is one solution.",
        positive=tuple(sp.Gt(divisor, 0, evaluate=False) for divisor in divisors),
        x=layout.letters[0],
    )


def written_out(layout: Layout, estimates: dict[Any, Any]) -> tuple[Any, ...]:
    """The estimates for a box: each slope by its formula, and the intercept in terms of the slopes."""
    if not isinstance(layout, Sums):
        return stated(estimates)
    slopes = {beta: layout.definitions[hat(beta)] for beta, value in estimates.items() if value == hat(beta)}
    rest = {beta: value for beta, value in estimates.items() if beta not in slopes}
    return stated(rest if layout.named is not None and rest else slopes | rest)


def _solve(layout: Layout, estimates: dict[Any, Any]) -> Iterator[Step]:
    if not layout.full_rank:
        yield write(
            "$X$ has rank {r} and {p} columns, so $X′X$ is singular and the equations have many solutions. Adding a "
            "vector $v$ with $Xv = 0$ to one of them changes no fitted value, and these $v$ are spanned by",
            *(layout.null[:, k] for k in range(layout.null.cols)),
            r=layout.rank,
            p=layout.width,
        )
    if isinstance(layout, Sums):
        yield from solve_sums(layout)
    elif layout.full_rank:
        yield write(
            "The columns of $X$ are linearly independent, so $X′X$ has an inverse"
            + (":" if layout.concrete else ", and"),
            eq("(X′X)⁻¹", layout.inverse) if layout.concrete else "β̂ = (X′X)⁻¹X′y",
            result=not layout.concrete,
        )
    if not layout.full_rank:
        sentence = "Set the redundant coefficients to zero and solve for the rest, and add such a vector. For any {t},"
        yield say(sentence, *written_out(layout, estimates), t=tuple(_arbitrary(layout)), result=True)
    elif layout.concrete:
        sentence = "The estimates are" if isinstance(layout, Sums) else "Then $β̂ = (X′X)⁻¹X′y$ gives"
        yield write(sentence, *written_out(layout, estimates), result=True)


def _is_minimum(layout: Layout) -> Step:
    which = "This is the one minimum" if layout.full_rank else "Every solution is a minimum"
    return write(
        f"{which}. The normal equations say that $X′(y − Xβ̂) = 0$, so for any $β$ the cross term vanishes in",
        "SSE(β) = SSE(β̂) + ‖X(β − β̂)‖² ≥ SSE(β̂)",
        detail=True,
    )


def fitted_check(layout: Layout, trial: Trial) -> tuple[Any, Any]:
    """Fitted values are the same for every solution."""
    fitted = trial.X @ trial(layout.spelled_out(layout.solution))[:, 0]
    unseen = trial.X @ trial(layout.null) if not layout.full_rank else np.zeros(1)
    return (fitted, unseen), (trial.X @ trial.beta, 0 * unseen)


@result("The least-squares estimates")
def estimates(layout: Layout) -> Claim:
    value = by_coefficient(layout, layout.solution)

    def argument() -> Iterator[Step]:
        yield from _differentiate(layout)
        yield from _solve(layout, value)
        yield _is_minimum(layout)

    return Claim(value, argument, check=lambda trial: fitted_check(layout, trial))


def worked_example(layout: Layout) -> Iterator[Step]:
    """The arithmetic of a fit in fractions."""
    yield next(layout.introduce())
    yield write("The normal equations are $X′Xβ = X′y$, with", eq("X′X", layout.gram), eq("X′y", layout.moment))
    yield from _solve(layout, by_coefficient(layout, layout.solution))
