"""Beyond equal, uncorrelated errors: weighted and generalised least squares, and a normal prior."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.step import Step, say
from symstat.core.symbols import Covariate, Squared
from symstat.linear.arithmetic import read_entry, read_matrix, read_vector
from symstat.linear.board import eq, write
from symstat.linear.definite import positive_definite_when
from symstat.linear.elimination import factored, inverse, solved
from symstat.linear.estimates import MOST_WRITTEN, as_written, by_coefficient, solve_sums, stated, written_out
from symstat.linear.explicit import Explicit
from symstat.linear.general import BETA, WIDTH, General, X, Y
from symstat.linear.layout import SIGMA2, SIZE, Layout, Trial
from symstat.linear.result import Claim, result
from symstat.linear.sums import Sums

_MOST_CORRELATED = 60
# With more coefficients than this, a posterior in symbols is too long to read once it is solved.
_MOST_SOLVED = 2


def _whitened_check(solution: Any, whiten: Any) -> Any:
    """Compare with ordinary least squares, after `whiten(trial, array)` has made the errors alike."""

    def check(trial: Trial) -> tuple[Any, Any]:
        design, response = whiten(trial, trial.X), whiten(trial, trial.y[:, None])
        return design @ trial(solution), design @ np.linalg.lstsq(design, response, rcond=1e-10)[0]

    return check


def _by_covariance(covariance: Any) -> Any:
    return lambda trial, array: np.linalg.solve(np.linalg.cholesky(trial(covariance)), array)


def _by_weights(weights: Any) -> Any:
    return lambda trial, array: np.sqrt(np.reshape(trial(weights), (-1, 1))) * array


def _conclude(layout: Layout, metric: str) -> Iterator[Step]:
    inverse_text = f"(X′{metric}X)⁻" + "¹" * layout.full_rank
    yield write(
        "So ordinary least squares on the transformed model is the best linear unbiased estimator. Its normal "
        f"equations are $X′{metric}Xβ = X′{metric}y$, and",
        f"β̂ = {inverse_text}X′{metric}y",
        *[f"Cov(β̂) = σ²{inverse_text}"] * layout.full_rank,
        result=not layout.concrete,
    )
    estimates = by_coefficient(layout, layout.solution)
    if isinstance(layout, Sums):
        if layout.width <= MOST_WRITTEN:
            yield say("For this model they are", *as_written(layout))
        yield from solve_sums(layout)
        yield say("The weighted estimates are", *written_out(layout, estimates), result=True)
    elif layout.concrete:
        yield say("Here", eq(f"X′{metric}X", layout.gram), eq(f"X′{metric}y", layout.moment))
        yield say("Solving gives", *stated(estimates), result=True)


def _general(metric: Any) -> Any:
    return sp.MatMul(sp.Inverse(X.T * metric * X), X.T, metric, Y)


@result("Weighted least squares")
def wls(layout: Layout, weights: Any = "w") -> Claim:
    def argument() -> Iterator[Step]:
        yield write(
            "Let the errors be uncorrelated, with $Var(εᵢ) = σ²/wᵢ$ for known weights, and let $W = diag(wᵢ)$. "
            "Multiply observation $i$ by $√⟨wᵢ⟩$. The errors then share the variance $σ²$, and the sum of squares is",
            "(y − Xβ)′W(y − Xβ)",
        )
        if isinstance(own, Sums) and own.weight != Covariate("w", positive=True):
            yield say("Here each observation has the weight {w}, which must be positive.", w=own.weight)
        yield from _conclude(own, "W")

    own: Layout = layout
    if isinstance(layout, Sums):
        own = Sums(layout.formula, layout.declared, weights if isinstance(weights, str) else "w")
        check = _whitened_check(own.spelled_out(own.solution), _by_weights(own.weight))
        return Claim(by_coefficient(own, own.solution), argument, check=check, layout=own)
    if not isinstance(layout, Explicit):
        matrix = sp.MatrixSymbol("W", SIZE, SIZE)
        return Claim(
            {BETA: _general(matrix)}, argument, check=_whitened_check(_general(matrix), _by_covariance(matrix.I))
        )
    given = layout.weights_from(weights) if isinstance(weights, str) else weights
    vector = read_vector(given, layout.size, "the list of weights", dict(layout.symbols))
    if any(weight.is_positive is False for weight in vector):
        raise SymstatError("weights are inverse variances, so they must be positive")
    own = layout.with_entries(
        layout.design,
        layout.observed,
        sp.ImmutableMatrix(*layout.design.shape, lambda i, j: vector[i] * layout.design[i, j]),
    )
    conditions = tuple(dict.fromkeys(sp.Gt(weight, 0) for weight in vector if not weight.is_positive))
    check = _whitened_check(own.solution, _by_weights(vector))
    return Claim(by_coefficient(own, own.solution), argument, check=check, conditions=conditions)


def _read_covariance(layout: Layout, entries: Any, size: int, what: str) -> tuple[Any, tuple[sp.Basic, ...]]:
    matrix = read_matrix(entries, dict(layout.symbols), (_MOST_CORRELATED, _MOST_CORRELATED))
    if matrix.shape != (size, size):
        raise SymstatError(f"{what} must be {size} × {size}, and is {matrix.rows} × {matrix.cols}")
    conditions = positive_definite_when(matrix, layout.domain) if matrix.is_symmetric() else None
    if conditions is None:
        raise SymstatError(f"{what} must be symmetric and positive definite")
    return matrix, conditions


@result("Generalised least squares")
def gls(layout: Layout, V: Any = None) -> Claim:
    def argument() -> Iterator[Step]:
        yield write(
            "Let $Cov(ε) = σ²V$, with $V$ known and positive definite. Write $V = TT′$, and multiply the model by "
            "$T⁻¹$. The new errors are uncorrelated, with equal variances:",
            "T⁻¹y = T⁻¹Xβ + T⁻¹ε",
            "Cov(T⁻¹ε) = σ²T⁻¹V(T⁻¹)′ = σ²I",
        )
        yield from _conclude(own, "V⁻¹")

    if not isinstance(layout, Explicit) or V is None:
        own: Layout = General()
        matrix = sp.MatrixSymbol("V", SIZE, SIZE)
        if not layout.full_rank:
            raise SymstatError("this design is not of full rank, so generalised least squares needs its data and V")
        check = _whitened_check(_general(matrix.I), _by_covariance(matrix))
        return Claim({BETA: _general(matrix.I)}, argument, check=check, layout=own)
    matrix, conditions = _read_covariance(layout, V, layout.size, "V")
    own = layout.with_entries(layout.design, layout.observed, factored(inverse(matrix) * layout.design))
    check = _whitened_check(own.solution, _by_covariance(matrix))
    return Claim(by_coefficient(own, own.solution), argument, check=check, conditions=conditions)


def _read_prior(layout: Explicit, mean: Any, covariance: Any) -> tuple[Any, Any, tuple[sp.Basic, ...]]:
    """One number stands for the same mean, or the same variance, of each coefficient."""
    width = int(layout.width)
    mean = 0 if mean is None else mean
    centre = read_vector(mean if np.ndim(mean) else [mean] * width, width, "the prior mean", dict(layout.symbols))
    if covariance is None:
        return centre, sp.ImmutableMatrix(Squared("tau2", positive=True) * sp.eye(width)), ()
    entries = covariance if np.ndim(covariance) else read_entry(covariance, dict(layout.symbols)) * sp.eye(width)
    return centre, *_read_covariance(layout, entries, width, "the prior covariance")


@result("The posterior under a normal prior")
def posterior(layout: Layout, mean: Any = None, covariance: Any = None, sigma2: Any = None) -> Claim:
    conditions: tuple[sp.Basic, ...] = ()
    variance = SIGMA2 if sigma2 is None else read_entry(sigma2, dict(layout.symbols))
    if variance.is_positive is False:
        raise SymstatError(f"the error variance must be positive, not {sigma2}")
    if isinstance(layout, Explicit):
        own: Layout = layout
        centre, prior, conditions = _read_prior(layout, mean, covariance)
        prior_precision = inverse(prior)
        precision, pull = layout.gram / variance + prior_precision, layout.moment / variance + prior_precision * centre
        both = solved(precision, pull.row_join(sp.eye(layout.width)))
        readable = layout.width <= _MOST_SOLVED or not precision.free_symbols
        both = factored(both) if readable else both
        location, spread = both[:, :1], both[:, 1:]
    else:
        own, centre, prior = General(), sp.MatrixSymbol("m_0", WIDTH, 1), sp.MatrixSymbol("V_0", WIDTH, WIDTH)
        spread = sp.Inverse(own.gram / variance + prior.I)
        location = spread * (own.moment / variance + prior.I * centre)

    def argument() -> Iterator[Step]:
        yield write(
            "Let the errors be normal with a known $σ²$, and give $β$ the prior $N(m₀, V₀)$. The posterior is "
            "proportional to the likelihood times the prior, so up to a constant",
            "−2 log p(β | y) = ⟦(y − Xβ)′(y − Xβ) ÷ σ²⟧ + (β − m₀)′V₀⁻¹(β − m₀)",
        )
        yield write(
            "That is quadratic in $β$. Complete the square as $(β − m₁)′V₁⁻¹(β − m₁)$, by matching the terms of the "
            "second and the first degree:",
            "V₁⁻¹ = ⟦X′X ÷ σ²⟧ + V₀⁻¹",
            "V₁⁻¹m₁ = ⟦X′y ÷ σ²⟧ + V₀⁻¹m₀",
        )
        yield write(
            "$V₀⁻¹$ is positive definite, so $V₁$ exists whatever the rank of $X$, and",
            "β | y ~ N(m₁, V₁)",
            "m₁ = V₁(X′y/σ² + V₀⁻¹m₀)",
            result=not own.concrete,
        )
        if own.concrete:
            slots: dict[str, Any] = {"m": eq("m₀′", centre.T), "v": eq("V₀", prior), "s": eq(SIGMA2, variance)}
            shown = (("m₁", location), ("V₁", spread)) if readable else (("V₁⁻¹", precision), ("V₁⁻¹m₁", pull))
            sentence = f"With {'{s}, ' * (sigma2 is not None)}{{m}} and {{v}},"
            yield say(sentence, *(eq(*sides) for sides in shown), result=True, **slots)
        elif layout.full_rank:
            yield write(
                "As the prior flattens, $V₀⁻¹$ vanishes, and at full rank $m₁$ tends to the least-squares estimate."
            )

    def reference(trial: Trial) -> tuple[Any, Any]:
        """The prior is p more observations, so least squares on all of them gives the posterior."""
        root, sd = np.linalg.inv(np.linalg.cholesky(trial(prior))), np.sqrt(trial(variance))
        solver = np.linalg.pinv(np.vstack([trial.X / sd, root]))
        return solver @ np.r_[trial.y / sd, root @ trial(centre)[:, 0]], solver @ solver.T

    return Claim((location, spread), argument, reference, conditions=conditions, layout=own, any_rank=True)
