"""The kinds of confidence interval, by the names that users give them."""

from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.inference.levels import read_probability
from symstat.inference.wald import wald_interval
from symstat.results.derivation import Derivation


def interval(model: Declaration, kind: str = "wald", target: sp.Expr | None = None, level: Any = 0.95) -> Derivation:
    if kind not in ("wald", "exact"):
        raise SymstatError(f"the kind of an interval is wald or exact, and not {kind!r:.60}")
    if not model.params:
        raise SymstatError("this model has no unknown parameter to give an interval for")
    if target is not None and not target.has(*model.params):
        raise SymstatError("the target of an interval is a function of the parameters")
    level = read_probability(level, "level", 0.95)
    if kind == "wald":
        return wald_interval(model, target, level)
    from symstat.inference.exact_intervals import exact_interval

    return exact_interval(model, target, level)
