"""A `Table` as text, LaTeX and Markdown."""

import numbers
import re
import unicodedata
from collections.abc import Callable

import sympy as sp

from symstat.core.notation import Math, Table
from symstat.core.printing.escaping import escape, escape_markdown, portable
from symstat.core.printing.pen import PLAIN, Board, Pen
from symstat.core.printing.width import width

_LONG_LIST = 12  # ems
_NUMERAL = re.compile(r"[<>]? ?[-−+]?[\d.]+(e[-+]?\d+)?%?|")


def inline_text(cell: "Math | str", board: Board = PLAIN, random: bool = False) -> str:
    return Pen(False, board, random, inline=True)(cell)


def inline_latex(cell: "Math | str", board: Board = PLAIN, random: bool = False) -> str:
    """Text or mathematics, for the middle of a sentence or the cell of a table."""
    if isinstance(cell, str):
        return escape(cell)
    latex = Pen(True, board, random, inline=True)(cell)
    # TeX does not break a formula at a comma unless it is told that it may.
    return "$" + (latex.replace(", ", r", \allowbreak ") if width(latex) > _LONG_LIST else latex) + "$"


def inline_markdown(cell: "Math | str", board: Board = PLAIN, random: bool = False) -> str:
    return escape_markdown(cell) if isinstance(cell, str) else f"${portable(inline_latex(cell, board, random)[1:-1])}$"


def _is_numeric(cell: "Math | str") -> bool:
    return bool(_NUMERAL.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, numbers.Real | sp.Number)


def _cells(table: Table, write: Callable[["Math | str"], str]) -> tuple[list[list[str]], str]:
    """The header and rows, all of one length, and l or r for each column."""
    count = max(map(len, (table.header, *table.rows)))
    rows = [[*row, *[""] * (count - len(row))] for row in (table.header, *table.rows)]
    sides = "".join("r" if all(_is_numeric(row[j]) for row in rows[1:]) else "l" for j in range(count))
    return [[write(cell) for cell in row] for row in rows], sides


def columns_taken(string: str) -> int:
    """The width of text in a terminal."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W") for c in string)


def table_text(table: Table, board: Board = PLAIN, random: bool = False) -> str:
    rows, sides = _cells(table, lambda cell: inline_text(cell, board, random))
    widths = [max(map(columns_taken, column)) for column in zip(*rows, strict=True)]
    rows[:1] = [rows[0], ["─" * size for size in widths]] if table.header else []

    def padded(cell: str, size: int, side: str) -> str:
        gap = " " * (size - columns_taken(cell))
        return gap + cell if side == "r" else cell + gap

    return "\n".join("  ".join(map(padded, row, widths, sides)).rstrip() for row in rows)


def table_latex(table: Table, board: Board = PLAIN, random: bool = False) -> str:
    """A tabular that needs no package."""

    def write(cell: "Math | str") -> str:
        if isinstance(cell, str) and cell and _is_numeric(cell):
            signed = cell.replace("−", "-").replace("%", r"\%")
            return "$" + re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", signed) + "$"
        return inline_latex(cell, board, random)

    rows, sides = _cells(table, write)
    # After a line break, LaTeX would take a leading star for part of the command.
    header, *body = ("{}" * row[0].startswith("*") + " & ".join(row) + r" \\" for row in rows if row)
    lines = [r"\hline", *([header, r"\hline"] if table.header else []), *body, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *lines, r"\end{tabular}"])


def table_markdown(table: Table, board: Board = PLAIN, random: bool = False) -> str:
    rows, sides = _cells(table, lambda cell: inline_markdown(cell, board, random))
    rows.insert(1, ["--:" if side == "r" else ":--" for side in sides])
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)
