"""The answer to one question: its value, when it holds, and the argument for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.notation import Math
from symstat.core.step import Argument, Status, Step, steps_of
from symstat.results.inputs import Inputs


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """A worked result. `status` is closed, implicit, nonexistent or undecided."""

    title: str
    status: Status
    value: Any
    argument: Argument
    inputs: Inputs
    conditions: tuple[sp.Basic, ...] = ()
    remarks: tuple[Step, ...] = ()
    label: "Math | None" = None
    # Computes the value where evaluating it cannot, from the symbols' values and the sample.
    solver: Callable[..., Any] | None = None

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(self.argument)

    def __bool__(self) -> bool:
        if not isinstance(self.value, bool):
            why = "is undecided" if self.status == "undecided" else "is not a yes-or-no question"
            raise SymstatError(f"{self.title} {why}, so it is neither true nor false")
        return self.value
