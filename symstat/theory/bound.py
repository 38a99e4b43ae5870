"""The Cramér–Rao bound, for the parameters or any function of them."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import sympy as sp

from symstat.calculus.checking import points_where
from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import inverse
from symstat.calculus.tidy import is_zero, shortened, tidy
from symstat.core.declaration import Declaration
from symstat.core.notation import Notation, applied, chain, equal, tilde, variance_of
from symstat.core.step import Step, say, steps_of
from symstat.likelihood.decomposition import over_sample
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.evaluate import evaluate
from symstat.numerics.quadrature import agrees
from symstat.results.derivation import Derivation
from symstat.results.inputs import of_size
from symstat.results.theorem import theorem, undecided
from symstat.theory.information import Information, information, information_label

TITLE = "Cramér–Rao bound"
_ROWS = 8  # of covariates, in the second opinion


@theorem(TITLE)
def crlb(model: Declaration, target: sp.Expr | None = None) -> Derivation:
    found = information(model)
    if found.matrix is None:
        ending = [say("The Cramér–Rao bound does not apply.")] * (found.status == "nonexistent")
        return Derivation(TITLE, found.status, None, lambda: [*steps_of(found.argument), *ending], of_size(model))
    whole = sample_information(model, found.matrix)
    kept, covariance = _largest_invertible(model, found.matrix)
    gradient = None if target is None else sp.Matrix([derivative(target, p) for p in model.params])
    if len(kept) < len(model.params) and (
        gradient is None or not _is_identified(model, whole, kept, covariance, gradient)
    ):
        return _unidentified(model, found, target)
    if gradient is None:
        value = covariance
    else:
        part = gradient.extract(kept, [0])
        value = shortened((part.T * covariance * part)[0], model.domain) if kept else sp.S.Zero
    if not _is_confirmed(model, found, kept, gradient, value):
        return undecided(
            TITLE, say("The inverse of the information could not be confirmed in numbers: it may be singular.")
        )

    def argument() -> Iterator[Step]:
        yield from steps_of(found.argument)
        if model.covariates:
            yield say(
                "The observations are independent, so their information adds:",
                equal(_whole_label(model), _shown(whole)),
            )
        yield from (
            _for_parameters(model, value) if gradient is None else _for_target(model, target, gradient, value, kept)
        )

    label = Notation(r"\operatorname{CRLB}", "CRLB")
    return Derivation(TITLE, found.status, value, argument, of_size(model), found.conditions, label=label)


def sample_information(model: Declaration, matrix: sp.ImmutableMatrix) -> sp.ImmutableMatrix:
    """The information in the whole sample."""
    return matrix.applyfunc(lambda entry: over_sample(entry, model.size)) if model.covariates else model.size * matrix


def _largest_invertible(model: Declaration, each: sp.ImmutableMatrix) -> tuple[list[int], sp.ImmutableMatrix]:
    """As many parameters as are identified together, and the inverse of the sample's information on them."""
    matrix, factor = (sample_information(model, each), sp.S.One) if model.covariates else (each, 1 / model.size)
    for count in range(len(model.params), 0, -1):
        for kept in map(list, combinations(range(len(model.params)), count)):
            block = matrix if count == matrix.rows else matrix.extract(kept, kept)
            if (covariance := inverse(block, model.domain, factor)) is not None:
                return kept, covariance
    return [], sp.ImmutableMatrix()


def _is_identified(
    model: Declaration, whole: sp.MatrixBase, kept: list[int], covariance: sp.MatrixBase, gradient: sp.MatrixBase
) -> bool:
    """Whether the gradient lies in the range of the information."""
    every = list(range(whole.rows))
    left = gradient - whole.extract(every, kept) * covariance * gradient.extract(kept, [0]) if kept else gradient
    return all(is_zero(entry, model.domain) for entry in left)


def _is_confirmed(
    model: Declaration, found: Information, kept: list[int], gradient: sp.MatrixBase | None, value: sp.Basic
) -> bool:
    """Against NumPy's inverse of the information in numbers, at the first point where that is well conditioned."""
    rows = list(islice(model.domain.points(1), _ROWS))
    design = {z: np.array([row[z] for row in rows]) for z in model.covariates}
    for point in islice(points_where(found.conditions, model.domain), 4):
        each = evaluate(found.matrix, point | design)
        if design:
            point = {s: v for s, v in point.items() if s not in design} | {model.size: float(_ROWS)}
            whole = np.broadcast_to(each, (_ROWS, *each.shape[-2:])).sum(axis=0)
        else:
            whole = each * evaluate(model.size, point)
        block = whole[np.ix_(kept, kept)]
        scale = np.sqrt(np.outer(np.diag(block), np.diag(block)))
        if not kept or (np.isfinite(block).all() and scale.all() and np.linalg.cond(block / scale) < 1e8):
            slope = np.eye(len(kept)) if gradient is None else evaluate(gradient, point)[kept, 0]
            expected = slope @ np.linalg.inv(block) @ slope
            if np.isfinite(expected).all():
                return agrees(accurate(value, point, Sample(design) if design else None), expected)
    return False


def _unidentified(model: Declaration, found: Information, target: sp.Expr | None) -> Derivation:
    def argument() -> Iterator[Step]:
        yield from steps_of(found.argument)
        yield say("This matrix is singular: along some direction the parameters move without changing the law.")
        if target is None:
            yield say(
                "So they have no unbiased estimator, and no bound. A function of them that is identified has one."
            )
        else:
            yield say("{target} changes along it, so it has no unbiased estimator, and no bound.", target=target)

    return Derivation(TITLE, "nonexistent", None, argument, of_size(model))


def _shown(matrix: sp.MatrixBase) -> sp.Basic:
    return matrix[0] if matrix.shape == (1, 1) else matrix


def _whole_label(model: Declaration) -> sp.Expr:
    if model.covariates:
        return applied("I_n", "Iₙ", *model.params)
    return (
        Notation(r"#0\,#1", "#0 #1", model.size, information_label(model))
        if model.size != 1
        else information_label(model)
    )


def _for_parameters(model: Declaration, covariance: sp.MatrixBase) -> Iterator[Step]:
    estimators = tuple(map(tilde, model.params))
    if len(estimators) == 1:
        bound = chain(variance_of(estimators[0]), ">=", 1 / _whole_label(model), "=", covariance[0])
        yield say("For any unbiased estimator {e},", bound, result=True, e=estimators)
        return
    bounds = (chain(variance_of(e), ">=", covariance[i, i]) for i, e in enumerate(estimators))
    sentence = "Invert {whole}. Its diagonal bounds the variances of any unbiased estimators {e}:"
    yield say(sentence, *bounds, result=True, whole=_whole_label(model), e=estimators)


def _for_target(
    model: Declaration, target: sp.Expr, gradient: sp.MatrixBase, value: sp.Expr, kept: list[int]
) -> Iterator[Step]:
    name, estimator = model.fresh("g", "tau", "h"), model.fresh("T", "U", "W")
    slope, whole = tidy(gradient, model.domain), _whole_label(model)
    if len(model.params) == 1:
        symbol = Notation("#0'(#1)", "#0′(#1)", name, model.params[0])
        formula = symbol**2 / whole
        yield say("The target {g} has the derivative {slope}.", g=equal(name, target), slope=equal(symbol, slope[0]))
    else:
        symbol = Notation(r"\nabla #0", "∇#0", name)
        power = ("-1", "⁻¹") if len(kept) == len(model.params) else ("-", "⁻")
        formula = Notation(rf"#0^\top\left(#1\right)^{{{power[0]}}}#0", f"#0ᵀ (#1){power[1]} #0", symbol, whole)
        yield say("The target {g} has the gradient", equal(symbol, slope), g=equal(name, target))
        if len(kept) < len(model.params):
            yield say(
                "The information is singular, but the gradient lies in its range, so any generalised inverse serves."
            )
    bound = chain(variance_of(estimator), ">=", formula, "=", value)
    yield say("For any unbiased estimator {e} of it,", bound, result=True, e=estimator)
