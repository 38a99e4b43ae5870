"""Right censoring, as another declaration: every theorem about likelihoods applies to it unchanged."""

from dataclasses import replace

import sympy as sp

from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Range
from symstat.core.errors import ModelError
from symstat.core.symbols import Covariate

CENSORED = Covariate("censored", integer=True, nonnegative=True)


@remembered
def censored(model: Declaration) -> Declaration:
    """The model with a covariate `censored`, which is 1 where we know only that X > x.

    Its "density" is one observation's likelihood, f^(1 - censored) S^censored, and does not have mass 1.
    """
    from symstat.theory.distribution import survival

    _require_lifetimes(model)
    derived = survival(model)
    if derived.status not in ("closed", "implicit"):
        raise ModelError("the censored likelihood needs the survival function, which could not be derived")
    pieces = tuple(Piece(piece.region, _contribution(piece.density, derived.value)) for piece in model.pieces)
    return replace(model, pieces=pieces, covariate_ranges=(*model.covariate_ranges, Range.lattice(CENSORED, 0, 1)))


def _require_lifetimes(model: Declaration) -> None:
    if len(model.variables) > 1:
        raise ModelError("censoring applies to a model of one variable")
    if CENSORED.name in model.names:
        raise ModelError(f"the name {CENSORED.name} marks the censored observations: rename yours")
    if any(piece.region[0].low.free_symbols & set(model.params) for piece in model.pieces):
        # A censored value may lie below such an end, where the declared pieces say nothing.
        raise ModelError("censoring needs a support whose lower ends do not move with a parameter")


def _contribution(density: sp.Expr, survival: sp.Expr) -> sp.Expr:
    """f^(1 - c) S^c, with the factors that f and S share taken out, so that an event adds only its hazard."""
    shared = sp.Mul(*(factor for factor in sp.Mul.make_args(survival) if factor in sp.Mul.make_args(density)))
    return shared * (density / shared) ** (1 - CENSORED) * (survival / shared) ** CENSORED
