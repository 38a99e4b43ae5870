"""The geometry of a design: projections, sums of squares, rank, and what is estimable."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.notation import Table, chain
from symstat.core.step import Step, say
from symstat.linear.board import eq, in_order, typed, write
from symstat.linear.elimination import neat, nonzero
from symstat.linear.explicit import MOST_SHOWN, Explicit
from symstat.linear.general import GENERALIZED_INVERSE, General, X
from symstat.linear.layout import Layout, Trial
from symstat.linear.result import Claim, result
from symstat.linear.sums import Sums

_MOST_PROJECTED = 200


def in_matrices(layout: Layout) -> Layout:
    """For a result of size n × n, a formula is just some X."""
    return General() if isinstance(layout, Sums) else layout


@result("The estimation space and the error space")
def projections(layout: Layout) -> Claim:
    own, r = in_matrices(layout), layout.rank_text
    if isinstance(own, Explicit) and own.size > _MOST_PROJECTED:
        raise SymstatError(f"the projections are written out for at most {_MOST_PROJECTED} observations")
    fit = own.spread(own.matrices[0])
    if not layout.full_rank and own is not layout:
        fit = X * GENERALIZED_INVERSE * X.T
    error = own.tidy((sp.ImmutableMatrix(sp.eye(own.size)) if own.concrete else sp.Identity(own.size)) - fit)

    def argument() -> Iterator[Step]:
        yield write(
            "The estimation space is the span of the columns of $X$, and the error space is all that is orthogonal to "
            "it. The fitted values and the residuals are",
            "ŷ = Py",
            "e = (I − P)y",
            f"P = X{layout.inverse_text}X′",
        )
        yield write(
            "Multiplying out gives $P′ = P$, $P² = P$ and $PX = X$. So $P$ is the orthogonal projection on the "
            "estimation space, and $I − P$ that on the error space. The rank of a projection is its trace:",
            eq("rank(P)", typed(r), layout.rank) if layout.concrete else "rank(P) = tr((X′X)⁻¹X′X) = p",
            eq("rank(I − P)", f"n − {r}", *[layout.df] * layout.concrete),
            result=True,
        )
        if own.concrete and own.size <= MOST_SHOWN:
            yield say("Here", eq("P", fit), eq("I − P", error))
        yield write("A linear function $a′y$ has mean zero for every $β$ just when $a$ lies in the error space.")

    def reference(trial: Trial) -> tuple[Any, Any]:
        directions = np.linalg.svd(trial.X)[0]
        return tuple(part @ part.T for part in np.hsplit(directions, [trial.rank]))

    return Claim((fit, error), argument, reference, layout=own)


@result("The analysis of variance")
def anova(layout: Layout) -> Claim:
    total, model = layout.squares
    centred = int(bool(layout.centred))

    def argument() -> Iterator[Step]:
        yield write("The fitted values $ŷ$ and the residuals $e$ are orthogonal, so by Pythagoras", "y′y = ŷ′ŷ + e′e")
        if centred:
            start = "The estimation space holds the constants" if layout.concrete else "If $X$ has an intercept"
            yield write(
                f"{start}{', so' if layout.concrete else ','} the residuals add to zero, and $ŷ$ has the mean $ȳ$. "
                "Take $nȳ²$ from both sides:",
                "Σ(yᵢ − ȳ)² = Σ(ŷᵢ − ȳ)² + Σ(yᵢ − ŷᵢ)²",
                result=True,
            )
        yield from layout.notation()
        squares = (model, layout.rss, total) if layout.concrete else map(typed, ("ŷ′ŷ − nȳ²", "e′e", "y′y − nȳ²"))
        freedom = (layout.rank - centred, layout.df, layout.size - centred)
        rows = tuple(zip(("Regression", "Error", "Total"), freedom, squares, strict=True))
        yield say(
            "The degrees of freedom are the dimensions of the spaces in which the parts lie:",
            Table(("Source", "df", "Sum of squares"), rows),
        )

    def reference(trial: Trial) -> list[float]:
        centre = centred * trial.y.mean()
        return [np.sum((trial.y - centre) ** 2), np.sum((trial.X @ trial.beta - centre) ** 2), trial.rss]

    return Claim((total, model, layout.rss), argument, reference)


def _find_rank(layout: Layout) -> Iterator[Step]:
    if isinstance(layout, Explicit):
        yield write(
            "$X′X$ has the same null space as $X$, since $X′Xv = 0$ makes $‖Xv‖² = 0$. Row reduction takes it to",
            layout.reduced.echelon,
        )
        yield say("The rank is the number of pivots:", eq("rank(X)", layout.rank), result=True)
    elif layout.full_rank:
        yield write(
            "No relation among the columns is built into the model. If the data add none,",
            eq("rank(X)", layout.rank),
            result=True,
        )
    else:
        assert isinstance(layout, Sums)
        columns = sp.Matrix([[typed("#0", column.whole) for column in layout.columns]])
        yield say("Whatever the data, the columns satisfy", *(eq(relation, 0) for relation in columns * layout.null))
        yield say("If the data add no other relation,", eq("rank(X)", layout.rank), result=True)


def _same_rank(layout: Layout, trial: Trial) -> tuple[Any, Any]:
    unseen = np.zeros(1) if layout.full_rank else trial.X @ trial(layout.null)
    return (trial(layout.rank), unseen), (trial.rank, 0 * unseen)


@result("The rank of the design")
def rank(layout: Layout) -> Claim:
    return Claim(layout.rank, lambda: _find_rank(layout), check=lambda trial: _same_rank(layout, trial))


def _find_null_space(layout: Layout) -> Iterator[Step]:
    yield from _find_rank(layout)
    if layout.full_rank:
        yield write("That is the number of columns, so only $v = 0$ has $Xv = 0$.")
    else:
        vectors = (layout.null[:, k] for k in range(layout.null.cols))
        sentence = "There are {p} columns, so the solutions of $Xv = 0$ form a space of dimension {k}, with the basis"
        yield write(sentence, *vectors, p=layout.width, k=layout.width - layout.rank, result=True)


@result("The null space of the design")
def null_space(layout: Layout) -> Claim:
    value = tuple(layout.null[:, k] for k in range(layout.null.cols))
    return Claim(value, lambda: _find_null_space(layout), check=lambda trial: _same_rank(layout, trial))


@result("Identifiability")
def identifiable(layout: Layout) -> Claim:
    def argument() -> Iterator[Step]:
        yield from _find_null_space(layout)
        yield write(
            "The law of $y$ depends on $β$ only through $Xβ$, "
            + ("so $β$ is identifiable." if layout.full_rank else "which $β + v$ shares. So $β$ is not identifiable.")
        )

    return Claim(layout.full_rank, argument, check=lambda trial: _same_rank(layout, trial))


@result("A generalised inverse")
def generalized_inverse(layout: Layout) -> Claim:
    def argument() -> Iterator[Step]:
        yield write(
            "A generalised inverse of $X′X$ is any $G$ with $X′XGX′X = X′X$. Then $GX′y$ solves the normal equations."
        )
        yield from layout.notation()
        if layout.full_rank:
            sentence = "At full rank the inverse is the only one:"
        else:
            sentence = "Invert the part of $X′X$ that belongs to {r} independent columns, and put zeros elsewhere:"
        yield write(sentence, eq("G", layout.inverse), r=layout.rank, result=True)

    def check(trial: Trial) -> tuple[Any, Any]:
        gram = trial.X.T @ trial.X
        return gram @ trial(layout.spelled_out(layout.inverse)) @ gram, gram

    return Claim(layout.inverse, argument, check=check)


GENERALISED = write("Write $(X′X)⁻$ for any generalised inverse: a matrix $G$ with $X′XGX′X = X′X$.")
_DEFINITION = write(
    "$c′β$ is estimable if some $a′y$ has that mean for every $β$. That asks for $a′X = c′$: $c′$ must be a "
    "combination of the rows of $X$."
)


@result("The estimable functions")
def estimable_functions(layout: Layout) -> Claim:
    if not layout.concrete:
        everything = write("The rows of $X$ span all $p$ dimensions, so every linear function of $β$ is estimable.")
        return Claim((sp.MatrixSymbol("beta", layout.width, 1),), lambda: [_DEFINITION, everything])
    rows = sp.ImmutableMatrix(layout.reduced.echelon[: layout.rank, :])
    value = tuple(rows * sp.Matrix(layout.betas))

    def argument() -> Iterator[Step]:
        yield _DEFINITION
        yield from _find_rank(layout)
        if layout.full_rank:
            yield say("That is the number of coefficients, so every linear function of them is estimable.")
        else:
            yield say(
                "The reduced rows span the same space, so a basis of the estimable functions is", *value, result=True
            )

    def check(trial: Trial) -> tuple[Any, Any]:
        return (trial(rows) @ trial.pseudoinverse @ trial.X, len(value)), (trial(rows), trial.rank)

    return Claim(value, argument, check=check, numbers=rows)


def function_of(layout: Layout, weights: Any) -> Any:
    """Cβ, for display."""
    if not layout.concrete:
        return typed("c′β")
    functions = [in_order(map(sp.Mul, row, layout.betas)) for row in weights.tolist()]
    return functions[0] if len(functions) == 1 else tuple(functions)


def refutation(layout: Layout, weights: Any) -> Claim | None:
    """A null vector on which some row of C does not vanish, if there is one."""
    for k in range(layout.null.cols):
        for i in range(weights.rows):
            if (gap := neat(weights[i, :].dot(layout.null[:, k]))) != 0:
                return _refuted(layout, weights[i, :], layout.null[:, k], gap)
    return None


def _refuted(layout: Layout, weights: Any, vector: Any, gap: sp.Expr) -> Claim:
    def argument() -> Iterator[Step]:
        yield _DEFINITION
        yield write(
            "Then $c′v = a′Xv = 0$ whenever $Xv = 0$. But for {f},",
            eq("c′", weights),
            eq("v′", vector.T),
            "Xv = 0",
            chain(typed("c′v"), "=", gap, "!=", 0),
            f=function_of(layout, weights),
        )
        basis = tuple(layout.reduced.echelon[: layout.rank, :] * sp.Matrix(layout.betas))
        yield say("So it is not estimable. What is estimable is any combination of {basis}.", basis=basis)

    def check(trial: Trial) -> tuple[Any, Any]:
        row = trial(weights)
        return (trial.X @ trial(vector), row @ trial(vector)), (0 * trial.y, trial(gap))

    return Claim(False, argument, check=check, conditions=nonzero([gap], layout.domain), witness=vector)


def one_function(layout: Layout, c: Any) -> tuple[Any, Any]:
    """c′ and the constant that it is set equal to."""
    if not layout.concrete:
        return sp.MatrixSymbol("c", layout.width, 1).T, sp.Symbol("d", real=True)
    weights, constants = layout.read(c)
    if weights.rows > 1:
        raise SymstatError(f"{c!r} has {weights.rows} parts, and one function is needed here: test() takes several")
    return weights, constants[0]


@result("Estimability")
def estimable(layout: Layout, c: Any = None) -> Claim:
    weights, _ = one_function(layout, c)
    if refuted := refutation(layout, weights):
        return refuted
    if isinstance(layout, Sums):
        witness = layout.spread(sp.Matrix([[column.whole for column in layout.columns]]).col_join(weights))[0, 1]
    else:
        witness = layout.tidy(layout.matrices[0] * (layout.inverse * weights.T))

    def argument() -> Iterator[Step]:
        yield _DEFINITION
        if not layout.full_rank:
            yield GENERALISED
        subject = f"For {{f}}, take $a = X{layout.inverse_text}c$."
        slots = {"f": function_of(layout, weights)}
        if isinstance(layout, Sums):
            yield from layout.notation()
            yield write(f"{subject} An observation has the weight", eq("a", witness), **slots)
        elif layout.concrete and layout.size <= MOST_SHOWN:
            yield write(f"{subject} That is", eq("a′", witness.T), **slots)
        else:
            yield write(subject, **slots)
        yield say("It is estimable, because", eq("a′X", *[weights] * layout.concrete, "c′"), result=True)

    def check(trial: Trial) -> tuple[Any, Any]:
        return np.broadcast_to(np.ravel(trial(layout.spelled_out(witness))), len(trial.y)) @ trial.X, trial(weights)

    return Claim(True, argument, check=check, witness=witness)
