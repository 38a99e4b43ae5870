"""Names and sentences that the arguments about estimators share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.notation import Chain, Notation, equal
from symstat.core.step import Step, say

FAILED_CHECK = say("A formula was found, but a seeded simulation disagreed with it, so it was dropped.")


def estimator_name(model: Declaration) -> sp.Symbol:
    return model.fresh("W", "G")


def listed(items: Sequence[sp.Expr]) -> sp.Basic:
    """One thing as itself, and several in brackets."""
    return items[0] if len(items) == 1 else sp.Tuple(*items)


def concluded(steps: Iterable[Step], label: sp.Expr, value: sp.Expr) -> list[Step]:
    """The steps, and then the value under its label, unless the last of them has just reached it."""
    steps = list(steps)
    last = steps[-1].math[0] if steps and steps[-1].math else None
    if isinstance(last, Chain) and last.terms[-1] == value and set(last.relations) == {"="}:
        return [*steps[:-1], replace(steps[-1], math=(equal(label, *last.terms), *steps[-1].math[1:]))]
    return [*steps, say("So", equal(label, value))]


def introduce(model: Declaration, statistic: sp.Expr) -> Step:
    return say("Write {w}.", w=equal(estimator_name(model), statistic), random=True)


def given(inside: sp.Basic, *statistics: sp.Basic) -> Notation:
    return Notation(r"\operatorname{E}\left[#0\,\middle|\,#1\right]", "E[#0 | #1]", inside, statistics, random=True)
