"""Names and sentences that the arguments about estimators share."""

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import equal
from symstat.core.step import Step, say

FAILED_CHECK = say("A formula was found, but a seeded simulation disagreed with it, so it was dropped.")


def estimator_name(model: Declaration) -> sp.Symbol:
    return model.fresh("W", "G")


def introduce(model: Declaration, statistic: sp.Expr) -> Step:
    return say("Write {w}.", w=equal(estimator_name(model), statistic), random=True)
