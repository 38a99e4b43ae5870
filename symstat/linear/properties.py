"""The sampling theory of the least-squares estimator."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.notation import Notation, covariance_of, hat, variance_of
from symstat.core.step import Step, say
from symstat.linear.board import eq, follows, typed, write
from symstat.linear.estimates import by_coefficient, fitted_check
from symstat.linear.layout import SIGMA2, Layout, Trial
from symstat.linear.result import Claim, result
from symstat.linear.sums import Sums

_MOST_WRITTEN = 2
NO_RESIDUALS = Claim(
    None,
    lambda: [write("The rank of $X$ is $n$, so the fit is exact for every $y$ and says nothing of $σ²$.")],
    status="nonexistent",
)


def spare_rows(layout: Layout) -> tuple[sp.Basic, ...]:
    return (sp.Gt(layout.size, layout.rank, evaluate=False),) if layout.size.is_Symbol else ()


def _not_identified(layout: Layout) -> Step:
    return write(
        "Here $Xv = 0$ for {v}. So $β$ and $β + v$ give $y$ the same law, and no statistic can tell them apart.",
        v=eq("v′", layout.null[:, 0].T),
    )


def _recovers_beta(layout: Layout, trial: Trial) -> tuple[Any, Any]:
    """β̂ is linear in y, so it is unbiased if it returns β from y = Xβ."""
    width = trial.X.shape[1]
    if not layout.full_rank:
        return trial.rank < width, True
    return trial(layout.spelled_out(layout.inverse)) @ trial.X.T @ trial.X, np.eye(width)


_LINEAR = write("Put $y = Xβ + ε$ into the estimator:", "β̂ = (X′X)⁻¹X′(Xβ + ε) = β + (X′X)⁻¹X′ε")


@result("Unbiasedness")
def unbiased(layout: Layout) -> Claim:
    def argument() -> Iterator[Step]:
        if layout.full_rank:
            yield _LINEAR
            yield write("$X$ is fixed and $E[ε] = 0$, so", "E[β̂] = β", result=True)
        else:
            yield _not_identified(layout)
            yield write("So $β$ has no unbiased estimator. For an estimable $c′β$, though, $c′β̂$ is unbiased.")

    return Claim(layout.full_rank, argument, check=lambda trial: _recovers_beta(layout, trial))


def _no_law(layout: Layout) -> Claim:
    last = write("So $β̂$ is not determined, and has no law of its own. Each estimable contrast has one.")
    return Claim(None, lambda: [_not_identified(layout), last], status="nonexistent")


def _numerical_covariance(trial: Trial) -> np.ndarray:
    return trial(SIGMA2) * trial.spread(np.eye(trial.X.shape[1]))


def _entries(layout: Layout, covariance: Any) -> tuple[Any, ...]:
    if not isinstance(layout, Sums):
        return (eq("Cov(β̂)", covariance if covariance.is_zero_matrix else typed("σ²#0", layout.inverse)),)
    hats = [hat(beta) for beta in layout.betas]
    shown = [eq(variance_of(b), covariance[j, j]) for j, b in enumerate(hats)]
    return (*shown, eq(covariance_of(*hats), covariance[0, 1])) if len(hats) == 2 else tuple(shown)


@result("The covariance of the estimates")
def covariance(layout: Layout) -> Claim:
    if not layout.full_rank:
        return _no_law(layout)
    value = SIGMA2 * layout.inverse

    def argument() -> Iterator[Step]:
        yield _LINEAR
        yield write(
            "For a fixed matrix $A$, $Cov(Aε) = A Cov(ε)A′ = σ²AA′$. With $A = (X′X)⁻¹X′$,",
            "Cov(β̂) = σ²(X′X)⁻¹X′X(X′X)⁻¹ = σ²(X′X)⁻¹",
            result=not layout.concrete,
        )
        if layout.concrete:
            yield from layout.notation()
            yield write("Invert this model's $X′X$:", *_entries(layout, value), result=True)

    return Claim(value, argument, _numerical_covariance)


@result("The law of the estimates")
def distribution(layout: Layout) -> Claim:
    if not layout.full_rank:
        return _no_law(layout)

    def argument() -> Iterator[Step]:
        yield write(
            "Let the errors be normal. $β̂$ is a linear function of them, so it is normal too, with the mean and "
            "covariance that it has for any errors:",
            "β̂ ~ N(β, σ²(X′X)⁻¹)",
            result=True,
        )
        if layout.df != 0:
            yield _chi_square(layout)

    return Claim(SIGMA2 * layout.inverse, argument, _numerical_covariance)


def _chi_square(layout: Layout) -> Step:
    return write(
        "The estimates depend on $ε$ only through its projection on the columns of $X$, and the residuals $e$ are the "
        "rest of it. Orthogonal parts of a normal vector are independent, so $σ̂²$ is "
        "independent of the estimates, and",
        follows("⟦e′e ÷ σ²⟧", Notation(r"\chi^2_{#0}", "χ²(#0)", layout.df)),
    )


@result("The Gauss–Markov theorem")
def gauss_markov(layout: Layout) -> Claim:
    def argument() -> Iterator[Step]:
        yield write(
            "Let $a′y$ be unbiased for $c′β$. Then $a′Xβ = c′β$ for every $β$, so $a′X = c′$. With the projection "
            f"$P = X{layout.inverse_text}X′$, the least-squares estimator is",
            "c′β̂ = a′Xβ̂ = a′Py",
        )
        yield write(
            "$P$ and $I − P$ are symmetric and idempotent, so",
            "Var(a′y) = σ²a′a = σ²a′Pa + σ²a′(I − P)a = Var(c′β̂) + σ²‖(I − P)a‖²",
        )
        yield write(
            "The last term is zero only if $a = Pa$, when the two estimators are the same. So $c′β̂$ is the best linear "
            "unbiased estimator:",
            "Var(a′y) ≥ Var(c′β̂)",
            result=True,
        )

    def check(trial: Trial) -> tuple[Any, Any]:
        rival = np.cos(np.arange(len(trial.y)))
        weights, unseen = rival @ trial.X, rival - trial.X @ (trial.pseudoinverse @ rival)
        return weights @ trial(layout.spelled_out(layout.inverse)) @ weights + unseen @ unseen, rival @ rival

    return Claim(True, argument, check=check)


@result("The error variance")
def residual_variance(layout: Layout) -> Claim:
    if layout.df == 0:
        return NO_RESIDUALS
    r, value = layout.rank_text, layout.rss / layout.df

    def argument() -> Iterator[Step]:
        yield write(
            f"With $P = X{layout.inverse_text}X′$, $(I − P)X = 0$. So the residuals are free of $β$:",
            "e = y − Xβ̂ = (I − P)y = (I − P)ε",
        )
        yield write(
            "$I − P$ is symmetric and idempotent, so its trace is its rank, and",
            f"E[e′e] = E[ε′(I − P)ε] = σ²tr(I − P) = (n − {r})σ²",
        )
        yield from layout.notation()
        terms = [f"σ̂² = ⟦e′e ÷ n − {r}⟧", *([value] * layout.concrete)]
        yield write("So an unbiased estimator of $σ²$ is", eq(*terms), result=True)

    return Claim(value, argument, lambda trial: trial.s2, conditions=spare_rows(layout))


_LIKELIHOOD = write(
    "Let the errors be independent and normal, with variance $σ²$. The log-likelihood is",
    "ℓ(β, σ²) = −⟦n ÷ 2⟧log(2πσ²) − ⟦SSE(β) ÷ 2σ²⟧",
)


@result("Maximum likelihood under normal errors")
def mle(layout: Layout) -> Claim:
    if layout.df == 0 or layout.rss == 0:
        unbounded = write("Some $β$ fits exactly. There $ℓ$ grows without bound as $σ²$ falls, so it has no maximum.")
        return Claim(None, lambda: [_LIKELIHOOD, unbounded], status="nonexistent")
    variance = layout.rss / layout.size

    def argument() -> Iterator[Step]:
        yield _LIKELIHOOD
        yield write(
            "Whatever $σ²$ is, $ℓ$ is greatest where $SSE(β)$ is least. So the least-squares $β̂$ is "
            f"{'the' if layout.full_rank else 'a'} maximum likelihood estimator. "
            "There, with the residuals $e = y − Xβ̂$,",
            "⟦∂ℓ ÷ ∂σ²⟧ = −⟦n ÷ 2σ²⟧ + ⟦e′e ÷ 2σ⁴⟧",
        )
        yield from layout.notation()
        terms = [hat(SIGMA2, "ML"), "⟦e′e ÷ n⟧", *([variance] * layout.concrete)]
        yield say("This changes sign once, from positive to negative, at", eq(*terms), result=True)
        yield write(f"Its mean is $(n − {layout.rank_text})σ²/n$, so it is biased downwards.")

    def check(trial: Trial) -> tuple[Any, Any]:
        ours, theirs = fitted_check(layout, trial)
        return (*ours, trial(layout.spelled_out(variance))), (*theirs, trial.rss / len(trial.y))

    value = by_coefficient(layout, layout.solution) | {SIGMA2: variance}
    return Claim(value, argument, check=check, conditions=spare_rows(layout))


@result("Fisher information")
def fisher(layout: Layout) -> Claim:
    corner = layout.size / (2 * SIGMA2**2)
    if layout.concrete:
        value = sp.ImmutableMatrix(sp.diag(layout.gram / SIGMA2, corner))
    else:
        value = sp.BlockDiagMatrix(layout.gram / SIGMA2, sp.ImmutableMatrix([corner]))

    def argument() -> Iterator[Step]:
        yield _LIKELIHOOD
        yield say(
            "The second derivatives of the normal log-likelihood are",
            typed("⟦∂²ℓ ÷ ∂β∂β′⟧ = −⟦X′X ÷ σ²⟧"),
            typed("⟦∂²ℓ ÷ ∂β∂σ²⟧ = −⟦X′ε ÷ σ⁴⟧"),
            typed("⟦∂²ℓ ÷ ∂(σ²)²⟧ = ⟦n ÷ 2σ⁴⟧ − ⟦ε′ε ÷ σ⁶⟧"),
        )
        blocks = sp.ImmutableMatrix([[typed("X′X/σ²"), 0], [0, typed("n/(2σ⁴)")]])
        shown = [value] if layout.concrete and layout.width <= _MOST_WRITTEN else []
        yield write(
            "Take minus their means, with $E[ε] = 0$ and $E[ε′ε] = nσ²$. The information in the whole sample is",
            eq("Iₙ(β, σ²)", blocks, *shown),
            result=True,
        )
        if layout.full_rank:
            yield write("Its inverse has the block $σ²(X′X)⁻¹$, so $β̂$ attains the Cramér–Rao bound.")
        else:
            yield write("It is singular, because $β$ is not identifiable.")

    def reference(trial: Trial) -> np.ndarray:
        """The variance of the score, by Gauss–Hermite quadrature in each error."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(5)
        variance, (size, width) = trial(SIGMA2), trial.X.shape
        rows = np.column_stack([trial.X, np.ones(size)])
        scores = np.stack([*[nodes / math.sqrt(variance)] * width, (nodes**2 - 1) / (2 * variance)])
        return (rows.T @ rows) * ((scores * weights / weights.sum()) @ scores.T)

    return Claim(value, argument, reference)
