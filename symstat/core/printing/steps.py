"""Steps as text, LaTeX, Markdown and JSON."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from symstat.core.notation import Math, Table
from symstat.core.printing.escaping import portable
from symstat.core.printing.pen import PLAIN, Board, Pen
from symstat.core.printing.tables import (
    inline_latex,
    inline_markdown,
    inline_text,
    table_latex,
    table_markdown,
    table_text,
)
from symstat.core.step import Step

Inline = Callable[["Math | str", Board, bool], str]
COLUMNS = 100
_SLOT = re.compile(r"\{(\w+)\}")


def sentence(step: Step, board: Board = PLAIN, inline: Inline = inline_text) -> str:
    """The step's sentence with its slots filled."""
    pieces = _SLOT.split(step.sentence)
    filled = (step.slots.get(piece, f"{{{piece}}}") if i % 2 else piece for i, piece in enumerate(pieces))
    return "".join(inline(piece, board, step.random) for piece in filled)


def _formulas(step: Step) -> list[Math]:
    return [math for math in step.math if not isinstance(math, Table)]


def _tables(step: Step) -> list[Table]:
    return [math for math in step.math if isinstance(math, Table)]


def punctuated(steps: Sequence[Step]) -> Iterator[tuple[Step, str]]:
    """Each step with the mark that ends its display: a comma where the next one goes on with the sentence."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        goes_on = following is not None and (following.sentence[:1].islower() or not following.sentence)
        yield step, "" if step.result else "," if goes_on else "."


def _display(step: Step, mark: str, board: Board) -> str:
    body = r",\qquad ".join(map(Pen(True, board, step.random), _formulas(step)))
    return rf"\boxed{{{body}}}" if step.result else body + mark


def steps_text(steps: Sequence[Step], board: Board = PLAIN) -> str:
    lines = []
    for step in steps:
        lines += textwrap.wrap(sentence(step, board), COLUMNS, break_long_words=False, break_on_hyphens=False)
        formulas = [inline_text(math, board, step.random) for math in _formulas(step)]
        if formulas and sum(len(f) + 4 for f in formulas) <= COLUMNS:
            formulas = [",   ".join(formulas)]
        lines += [("  ▸ " if step.result else "    ") + formula for formula in formulas]
        lines += [textwrap.indent(table_text(table, board, step.random), "    ") for table in _tables(step)]
    return "\n".join(lines)


def steps_latex(steps: Sequence[Step], board: Board = PLAIN) -> str:
    lines = []
    for step, mark in punctuated(steps):
        lines.append(sentence(step, board, inline_latex))
        if _formulas(step):
            lines.append(rf"\[ {_display(step, mark, board)} \]")
        lines += [f"\\begin{{center}}\n{table_latex(t, board, step.random)}\n\\end{{center}}" for t in _tables(step)]
    return "\n".join(filter(None, lines))


def steps_markdown(steps: Sequence[Step], board: Board = PLAIN) -> str:
    blocks = []
    for step, mark in punctuated(steps):
        blocks.append(sentence(step, board, inline_markdown))
        if _formulas(step):
            blocks.append(f"$$\n{portable(_display(step, mark, board))}\n$$")
        blocks += [table_markdown(table, board, step.random) for table in _tables(step)]
    return "\n\n".join(filter(None, blocks))


def math_json(math: Math, board: Board = PLAIN, random: bool = False) -> dict[str, str]:
    return {"text": inline_text(math, board, random), "latex": Pen(True, board, random)(math)}


def steps_json(steps: Sequence[Step], board: Board = PLAIN) -> list[dict[str, Any]]:
    return [
        {
            "text": sentence(step, board),
            "latex": sentence(step, board, inline_latex),
            "math": [math_json(math, board, step.random) for math in step.math],
            "result": step.result,
            "detail": step.detail,
        }
        for step in steps
    ]
