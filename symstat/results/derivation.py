"""The answer to one question: its value, when it holds, and the argument for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from symstat.core.errors import SymstatError
from symstat.core.notation import Math
from symstat.core.step import Argument, Status, Step, steps_of
from symstat.results.inputs import Inputs
from symstat.results.numeric import Numeric

if TYPE_CHECKING:
    from symstat.results.verdict import Verdict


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
    # Computes the value where evaluating it cannot, from the symbols' values and the sample. It is given one
    # problem at a time, unless its `vectorised` is true.
    solver: Callable[..., Any] | None = None
    # What `numeric` gives at parameters whose support excludes an observation; if infinite, outside the conditions too.
    outside: float = math.nan
    # Any one-to-one function of the value is as right as the value: true of a minimal sufficient statistic.
    up_to_bijection: bool = False
    # A function of the parameters and the sample that the value maximises. Any other maximiser is as right.
    objective: sp.Expr | None = None

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(self.argument)

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks that restrict nothing."""
        from symstat.core.printing import Board
        from symstat.core.printing.steps import sentence

        return tuple(sentence(remark, Board.of(self.inputs.declaration)) for remark in self.remarks)

    @cached_property
    def numeric(self) -> Numeric:
        """The result as a NumPy function: of the sample first, if it has one, and then of values by name."""
        if self.status == "undecided":
            raise SymstatError(f"{self.title} is undecided, so it has no numerical value")
        if self.status == "nonexistent":
            return Numeric(self.title, sp.nan, self.inputs)
        return Numeric(self.title, self.value, self.inputs, self.conditions, self.solver, self.outside)

    def at(self, data: Any = None, /, **values: Any) -> "Derivation":
        """The same derivation with this sample and these values put in: a worked numerical example."""
        from symstat.results.example import worked_example

        return worked_example(self, data, values)

    def check(self, claim: Any) -> "Verdict":
        """Whether someone's formula is this result. If it is not, the verdict gives a point where they differ."""
        from symstat.results.check import check

        return check(self, claim)

    def latex(self) -> str:
        """The worked steps, for a document that loads amsmath and amssymb."""
        from symstat.results.views import as_latex

        return as_latex(self)

    def __repr__(self) -> str:
        from symstat.results.views import as_text

        return as_text(self)

    def _repr_markdown_(self) -> str:
        from symstat.results.views import as_markdown

        return as_markdown(self)

    def __reduce__(self) -> tuple[type, tuple]:
        """Pickle the steps, since the function that words them is usually a local one."""
        return type(self), tuple(self.steps if f.name == "argument" else getattr(self, f.name) for f in fields(self))

    def __bool__(self) -> bool:
        if not isinstance(self.value, bool):
            why = "is undecided" if self.status == "undecided" else "is not a yes-or-no question"
            raise SymstatError(f"{self.title} {why}, so it is neither true nor false")
        return self.value
