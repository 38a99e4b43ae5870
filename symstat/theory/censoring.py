"""Right censoring, as another declaration: every theorem about likelihoods applies to it unchanged."""

from dataclasses import replace

import sympy as sp

from symstat.core.declaration import Declaration, Piece, remembered
from symstat.core.domain import Range
from symstat.core.errors import ModelError
from symstat.core.statistics import Indicator
from symstat.core.symbols import Covariate
from symstat.theory.cumulative import cumulative

CENSORED = Covariate("censored", integer=True, nonnegative=True)


@remembered
def censored(model: Declaration) -> Declaration:
    """The model with a covariate `censored`, which is 1 where we know only that X > x.

    Its "density" is one observation's likelihood, f^(1 - censored) S^censored, and does not have mass 1.
    """
    if len(model.variables) > 1:
        raise ModelError("censoring applies to a model of one variable")
    if CENSORED.name in model.names:
        raise ModelError(f"the name {CENSORED.name} marks the censored observations: rename yours")
    parts = cumulative(model)
    if parts[0].range.low.free_symbols & set(model.params):
        # A censored value may lie below such an end, where the declared pieces say nothing.
        raise ModelError("censoring needs a support whose lower end does not move with a parameter")
    pieces = tuple(Piece((part.range,), _contribution(part.density, part.survival)) for part in parts)
    return replace(model, pieces=pieces, covariate_ranges=(*model.covariate_ranges, Range.lattice(CENSORED, 0, 1)))


def _contribution(density: sp.Expr, survival: sp.Expr) -> sp.Expr:
    """f^(1 - c) S^c, with the factors that f and S share taken out, so that an event adds only its hazard."""
    shared = sp.Mul(*(factor for factor in sp.Mul.make_args(survival) if factor in sp.Mul.make_args(density)))
    return shared * (density / shared) ** Indicator(sp.Eq(CENSORED, 0)) * (survival / shared) ** CENSORED
