"""The frame round every theorem: a time budget, and a memory of results."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sympy as sp

from symstat.core import budget
from symstat.core.declaration import Declaration
from symstat.core.step import Step, say
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs
from symstat.results.numeric import expressions

P = ParamSpec("P")
M = TypeVar("M")


def undecided(title: str, *steps: Step) -> Derivation:
    """No answer. The steps say what stopped the engine."""
    return Derivation(title, "undecided", None, steps, Inputs())


def _is_unevaluated(e: sp.Basic) -> bool:
    """Whether it holds an integral, or a series with no last term."""
    return e.has(sp.Integral) or any(sp.Tuple(*s.limits).has(sp.oo, -sp.oo) for s in e.atoms(sp.Sum))


def theorem(title: str) -> Callable[[Callable[Concatenate[M, P], Derivation]], Callable[Concatenate[M, P], Derivation]]:
    """Run a derivation within the budget. A declaration remembers each result that was reached."""

    def frame(derive: Callable[Concatenate[M, P], Derivation]) -> Callable[Concatenate[M, P], Derivation]:
        @wraps(derive)
        def run(model: M, /, *args: P.args, **kwargs: P.kwargs) -> Derivation:
            memo: dict[Any, Any] = model.memo if isinstance(model, Declaration) else {}
            key = (derive, args, tuple(kwargs.items()), budget.allowed())
            result = memo[key] if key in memo else budget.attempt(lambda: derive(model, *args, **kwargs))
            if result is None:
                seconds = f"{budget.allowed():g}"
                return undecided(title, say("The work did not end within its budget of {s} seconds.", s=seconds))
            if result.status == "closed" and any(map(_is_unevaluated, expressions(result.value))):
                result = replace(result, status="implicit")
            if result.status != "undecided":
                memo[key] = result
            return result

        return run

    return frame
