"""Mathematics as it is written on the board, in LaTeX and in plain Unicode text."""

from symstat.core.notation import Math
from symstat.core.printing import arithmetic, functions, structures  # noqa: F401 (they register their forms)
from symstat.core.printing.escaping import escape
from symstat.core.printing.pen import PLAIN, Board, Pen

__all__ = ["PLAIN", "Board", "escape", "latex", "text"]


def latex(math: Math, random: bool = False, *, inline: bool = False, board: Board = PLAIN) -> str:
    """LaTeX for math mode. `random` writes the variables in capitals, and `inline` the fractions with slashes."""
    return Pen(True, board, random, inline)(math)


def text(math: Math, random: bool = False, *, board: Board = PLAIN) -> str:
    """One line of Unicode text."""
    return Pen(False, board, random, True)(math)
