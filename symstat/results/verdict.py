"""The answer to "is this formula right?"."""

from dataclasses import dataclass, field
from typing import Any

from symstat.core.printing import PLAIN, Board
from symstat.core.printing.steps import steps_latex, steps_markdown, steps_text
from symstat.core.step import Step


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the claim is right. If not, `point` has the values and sample at which it differs from the result."""

    right: bool
    steps: tuple[Step, ...]
    point: dict[str, Any] = field(default_factory=dict)
    claimed: Any = None
    actual: Any = None
    board: Board = PLAIN
    title: str = "Check"

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return steps_text(self.steps, self.board)

    def latex(self) -> str:
        return steps_latex(self.steps, self.board)

    def _repr_markdown_(self) -> str:
        return steps_markdown(self.steps, self.board)
