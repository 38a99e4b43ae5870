"""The frame round every theorem: a time budget, and a memory of results."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from symstat.core import budget
from symstat.core.declaration import Declaration
from symstat.core.step import Step, say
from symstat.results.derivation import Derivation
from symstat.results.inputs import Inputs

P = ParamSpec("P")
M = TypeVar("M")


def undecided(title: str, *steps: Step) -> Derivation:
    """No answer. The steps say what stopped the engine."""
    return Derivation(title, "undecided", None, steps, Inputs())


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
            if result.status != "undecided":
                memo[key] = result
            return result

        return run

    return frame
