"""The bias of the MLE to order 1/n, by the formula of Cox and Snell."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, islice, product

import numpy as np
import sympy as sp

from symstat.calculus.checking import points_where
from symstat.calculus.conditions import needed
from symstat.calculus.derivative import derivative
from symstat.calculus.matrices import shortened
from symstat.calculus.signs import interior
from symstat.calculus.tidy import is_zero, size
from symstat.calculus.total import Total, is_open
from symstat.core.budget import attempt
from symstat.core.declaration import Declaration, Piece
from symstat.core.notation import Notation, applied, chain, equal, hat
from symstat.core.step import Status, Step, say, steps_of
from symstat.inference.premises import FAILED_CHECK, for_want_of, inverse_information, is_missing, quoted
from symstat.likelihood.decomposition import over_sample
from symstat.numerics.accurate import accurate
from symstat.numerics.data import Sample
from symstat.numerics.quadrature import agrees
from symstat.results.derivation import Derivation
from symstat.results.theorem import theorem, undecided
from symstat.theory.expectation import numerically, unchecked
from symstat.theory.information import LOG_F, information
from symstat.theory.regularity import moving_ranges, piece_score, smooth_pieces

TITLE = "First-order bias of the MLE"
Triple = tuple[int, ...]
Cumulants = dict[Triple, Total]
_BULKY = 80  # operations

_FORMULA = Notation(
    r"\sum_{r,j,l}V_{sr}V_{jl}\left(\tfrac12\kappa_{rjl}+\kappa_{rj,l}\right)", "Σ V_sr V_jl (κ_rjl/2 + κ_rj,l)"
)


@theorem(TITLE)
def mle_bias(model: Declaration) -> Derivation:
    """A dict from each parameter to the term of order 1/n in the bias of its MLE."""
    if is_missing(bound := inverse_information(model)):
        return for_want_of(TITLE, bound, bound.inputs, "So the expansion of Cox and Snell does not apply.")
    if smooth_pieces(model) != model or moving_ranges(model):
        return undecided(TITLE, say("The expansion needs three derivatives, and the parameters move a kink or an end."))
    found = attempt(lambda: _expectations(model, search=True), 0.6) if bound.status == "closed" else None
    third, weights = found or _expectations(model, search=False)
    totals = (*third.values(), *weights.values())
    if failed := next((total for total in totals if total.status in ("nonexistent", "undecided")), None):
        return undecided(TITLE, say("The expansion needs finite third cumulants."), *steps_of(failed.argument))
    conditions = needed((*bound.conditions, *(c for t in totals for c in t.conditions)), interior(model.domain))
    closed = bound.status == "closed" and all(total.closed for total in totals)
    value = _bias(model, bound.value, {t: over_sample(w.value, model.size) for t, w in weights.items()}, closed)
    if conditions is None or (closed and not _is_confirmed(model, value, conditions)):
        return undecided(TITLE, FAILED_CHECK)
    labels = tuple(applied(r"\operatorname{bias}", "bias", hat(p)) for p in model.params)

    def argument() -> Iterator[Step]:
        yield from quoted(information(model).argument)
        yield say(
            "Expand the score equations to second order about the true value, and take expectations. With {v} the "
            "inverse of the information in the sample, the bias of estimate {s} is, to order {order},",
            _FORMULA,
            v=Notation("V", "V"),
            s=Notation("s", "s"),
            order=1 / model.size if model.size.is_Symbol else Notation("1/n", "1/n"),
        )
        yield say(
            "where {third} adds up the expected third derivatives of {log} over the sample, and {mixed} the expected "
            "products of a second derivative and a first.",
            third=Notation(r"\kappa_{rjl}", "κ_rjl"),
            mixed=Notation(r"\kappa_{rj,l}", "κ_rj,l"),
            log=LOG_F,
        )
        yield from _cumulant_steps(model, third, weights)
        if closed and sum(map(size, value.values())) < _BULKY * len(value):
            lines = (chain(label, "approx", bias) for label, bias in zip(labels, value.values(), strict=True))
            yield say("Adding up the terms gives", *lines, result=True)
        else:
            yield say("Put these into the formula, and evaluate it numerically.")
        yield say("Subtracting this bias, evaluated at the MLE, leaves one of smaller order.")

    status: Status = "closed" if closed else "implicit"
    return Derivation(TITLE, status, value, argument, bound.inputs, conditions, label=labels)


def _second(model: Declaration, r: int, j: int, piece: Piece) -> sp.Expr:
    return derivative(piece_score(model, piece)[r], model.params[j])


def _third(model: Declaration, t: Triple, piece: Piece) -> sp.Expr:
    return derivative(_second(model, t[0], t[1], piece), model.params[t[2]])


def _mixed(model: Declaration, t: Triple, piece: Piece) -> sp.Expr:
    return _second(model, t[0], t[1], piece) * piece_score(model, piece)[t[2]]


def _summand(model: Declaration, t: Triple, piece: Piece) -> sp.Expr:
    return _third(model, t, piece) / 2 + _mixed(model, t, piece)


def _expectations(model: Declaration, search: bool) -> tuple[Cumulants, Cumulants]:
    """κ_rjl, and κ_rjl/2 + κ_rj,l, for one observation. Without `search` they are left as integrals."""
    indices, matrix = range(len(model.params)), information(model).matrix
    assert matrix is not None

    def expected(g: Callable[[Declaration, Triple, Piece], sp.Expr], t: Triple) -> Total:
        found = unchecked(model, lambda piece: g(model, t, piece), model.domain, search)
        return replace(found, value=shortened(found.value, model.domain)) if found.closed else found

    def weight(t: Triple) -> Total:
        """Differentiating the information saves a second expectation, if that stays short."""
        cube = third[tuple(sorted(t))]
        special = not matrix[t[:2]].is_rational_function()
        if special and all(is_zero(_summand(model, t, piece), model.domain) for piece in model.pieces):
            return Total("closed", sp.S.Zero)  # as where the density is linear in the parameters
        if cube.closed and not is_open(matrix[t[:2]]):
            value = shortened(-derivative(matrix[t[:2]], model.params[t[2]]) - cube.value / 2, model.domain)
            if size(value) < _BULKY:
                return replace(cube, value=value)
        return expected(_summand, t)

    third: Cumulants = {t: expected(_third, t) for t in combinations_with_replacement(indices, 3)}
    return third, {t: weight(t) for t in product(indices, repeat=3) if t[0] <= t[1]}


def _bias(
    model: Declaration, v: sp.MatrixBase, weights: dict[Triple, sp.Expr], closed: bool
) -> dict[sp.Symbol, sp.Expr]:
    def neat(e: sp.Expr) -> sp.Expr:
        return shortened(e, model.domain) if closed else e

    indices = range(v.rows)
    inner = [neat(sp.Add(*(v[j, k] * weights[*sorted((r, j)), k] for j in indices for k in indices))) for r in indices]
    return {p: neat(sp.Add(*(v[s, r] * inner[r] for r in indices))) for s, p in enumerate(model.params)}


def _is_confirmed(model: Declaration, value: dict[sp.Symbol, sp.Expr], conditions: tuple[sp.Basic, ...]) -> bool:
    """One combination of the biases, against the quadrature of the same combination of derivatives of log f."""
    design = [{z: p[z] for z in model.covariates} for p in islice(model.domain.points(1), 5 if model.covariates else 1)]
    sample = Sample({z: np.array([row[z] for row in design]) for z in model.covariates}) if model.covariates else None
    for point in islice(points_where(conditions, model.domain), 4):
        count = len(design) if model.covariates else float(model.size.xreplace(point))
        values = {s: x for s, x in point.items() if s not in model.covariates} | {model.size: count}
        v = accurate(inverse_information(model).value, values, sample)
        if not np.isfinite(v).all() or np.linalg.cond(v) > 1e6:
            continue
        mix = np.cos(np.arange(len(v))) / np.sqrt(np.diag(v))
        combined = partial(_combination, model, np.einsum("s,sr,jl->rjl", mix, v, v))
        parts = np.array([numerically(model, combined, point | row) for row in design], dtype=float)
        if np.isfinite(parts).all():
            return agrees(1 + mix @ accurate(list(value.values()), values, sample), 1 + count * parts.mean())
    return True


def _combination(model: Declaration, coefficients: np.ndarray, piece: Piece) -> sp.Expr:
    terms = (float(c) * _summand(model, t, piece) for t, c in np.ndenumerate(coefficients) if c)
    return sp.Add(*terms)


def _cumulant_steps(model: Declaration, third: Cumulants, weights: Cumulants) -> Iterator[Step]:
    def kappa(*indices: int, last: int | None = None) -> Notation:
        names = [model.params[i] for i in indices]
        subscript = "".join(f"#{i}" for i in range(len(names))) + ("" if last is None else f",#{len(names)}")
        extra = [] if last is None else [model.params[last]]
        return Notation(r"\kappa_{" + subscript + "}", f"κ[{subscript}]", *names, *extra)

    mixed = {t: w.value - third[tuple(sorted(t))].value / 2 for t, w in weights.items()}
    found = [(kappa(*t), total.value) for t, total in third.items()]
    found += [(kappa(*t[:2], last=t[2]), shortened(e, model.domain)) for t, e in mixed.items()]
    lines = [equal(name, e) for name, e in found if e != 0]
    if not lines:
        yield say("Here all of these are zero.")
        return
    yield say(
        "For one observation" + (", those that are not zero are" if len(lines) < len(found) else ","),
        *lines,
        detail=len(lines) > 8,
    )
