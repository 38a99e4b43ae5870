"""Steps as text, LaTeX, Markdown and JSON."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.notation import Chain, Math, Table
from symstat.core.printing.breaking import displays, ended
from symstat.core.printing.escaping import portable
from symstat.core.printing.pen import PLAIN, Board, Pen
from symstat.core.printing.structures import links, side
from symstat.core.printing.tables import (
    columns_taken,
    inline_latex,
    inline_markdown,
    inline_text,
    table_latex,
    table_markdown,
    table_text,
)
from symstat.core.printing.width import height, width
from symstat.core.step import Step, say

Inline = Callable[["Math | str", Board, bool], str]
COLUMNS = 100
_SCREEN = 42
_CONNECTIVE = 12  # a sentence shorter than this, such as "So", runs on from the last
_SHORT_GROUP = re.compile(r"\((?:[^()]|\([^()]{0,20}\)){0,30}\)|\[[^][]{0,20}\]")
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Page:
    """Its width in ems and the rows of a table that it holds. If `shrinks`, the document defines \\fitline."""

    width: float
    rows: int
    shrinks: bool
    airy: bool = False  # a slide gives each thought a paragraph


ANY_PAGE = Page(34, 40, shrinks=False)


def _in_words(slot: "Math | str") -> list["Math | str"]:
    """Several statements in one slot are listed as in English: a > 0, b > 0 and c > 0."""
    if isinstance(slot, tuple) and len(slot) > 1 and all(isinstance(s, Chain | Range | sp.Rel) for s in slot):
        return [*(part for s in slot[:-2] for part in (s, ", ")), slot[-2], " and ", slot[-1]]
    return [slot]


def sentence_pieces(step: Step) -> list["Math | str"]:
    """The words of the step's sentence, with what fills its slots between them."""
    pieces = _SLOT.split(step.sentence)
    filled = (step.slots.get(piece, f"{{{piece}}}") if i % 2 else piece for i, piece in enumerate(pieces))
    return [part for piece in filled for part in _in_words(piece)]


def sentence(step: Step, board: Board = PLAIN, inline: Inline = inline_text) -> str:
    return "".join(inline(piece, board, step.random) for piece in sentence_pieces(step))


def _formulas(step: Step) -> list[Math]:
    return [math for math in step.math if not isinstance(math, Table)]


def _tables(step: Step) -> list[Table]:
    return [math for math in step.math if isinstance(math, Table)]


def punctuated(steps: Sequence[Step]) -> Iterator[tuple[Step, str]]:
    """Each step with the mark that ends its display: a comma where the next one goes on with the sentence."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        goes_on = following is not None and (following.sentence[:1].islower() or not following.sentence)
        yield step, "" if step.result else "," if goes_on else "."


def _displayed(step: Step, mark: str, board: Board, room: float) -> Iterator[tuple[str, str]]:
    """Each display of a step, after the word that leads into it."""
    found = displays(_formulas(step), Pen(True, board, step.random), room - 1)
    for i, display in enumerate(found):
        word = "where" if display.defines and not found[i - 1].defines else ""
        if step.result and not display.defines:
            yield word, rf"\boxed{{{display.latex}}}"
        elif i == len(found) - 1:
            yield word, ended(display.latex, mark or ".")
        else:
            yield word, ended(display.latex, "," * found[i + 1].defines)


def _grid_text(matrix: sp.MatrixBase, pen: Pen) -> list[str]:
    lines = table_text(Table((), tuple(map(tuple, matrix.tolist()))), pen.board, pen.random).split("\n")
    widest = max(map(columns_taken, lines))
    sides = [("⎡", "⎤"), *[("⎢", "⎥")] * (len(lines) - 2), ("⎣", "⎦")]
    return [f"{a} {line}{' ' * (widest - columns_taken(line))} {b}" for line, (a, b) in zip(lines, sides, strict=True)]


def _is_grid(math: Math) -> bool:
    return isinstance(math, sp.MatrixBase) and min(math.shape) > 1


def _formula_text(math: Math, pen: Pen) -> list[str]:
    """On one line if it fits, or else with a line for each relation and for each row of a matrix."""
    (_, left), *rest = links(math, pen) if isinstance(math, Chain) else [("", math)]
    if len(whole := pen(math)) <= COLUMNS - 4 and not _is_grid(rest[-1][1] if rest else left):
        return [whole]
    lines: list[str] = []
    label = side(left, pen)
    beside = bool(rest) and len(label) < COLUMNS / 4
    for relation, term in rest if beside else [("", left), *rest]:
        indent = columns_taken(label) + 1 if beside else 2 * bool(relation)
        start = (label + " " if beside and not lines else " " * indent) + (relation and relation + " ")
        room = COLUMNS - 4 - len(start)
        first, *more = _grid_text(term, pen) if _is_grid(term) else _wrapped_formula(side(term, pen), room)
        lines += [start + first, *(" " * columns_taken(start) + line for line in more)]
    return lines


def _wrapped(words: str, room: int) -> list[str]:
    """In lines of this length, never broken at a null character, which then becomes a space."""
    lines = textwrap.wrap(words, room, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _unbreakable(piece: "Math | str", board: Board, random: bool) -> str:
    string = inline_text(piece, board, random)
    return string if isinstance(piece, str) or len(string) > COLUMNS / 2 else string.replace(" ", "\0")


def _wrapped_formula(formula: str, room: int) -> list[str]:
    """Broken only after a comma or before a sign, and never within short brackets."""
    tied = re.sub(r"(?<!,) (?![+−·] )", "\0", formula)
    tied = _SHORT_GROUP.sub(lambda group: group[0].replace(" ", "\0"), tied)
    return _wrapped(tied, room) or [""]


def steps_text(steps: Sequence[Step], board: Board = PLAIN) -> str:
    lines: list[str] = []
    for last, step in zip([None, *steps], steps, strict=False):
        words = sentence(step, board, _unbreakable)
        if last and not last.math and lines and 0 < len(words) < _CONNECTIVE:
            words = f"{lines.pop()} {words}"
        lines += _wrapped(words, COLUMNS)
        formulas = [_formula_text(math, Pen(False, board, step.random, inline=True)) for math in _formulas(step)]
        if formulas and all(len(f) == 1 for f in formulas) and sum(len(f[0]) + 4 for f in formulas) <= COLUMNS:
            formulas = [[",   ".join(f[0] for f in formulas)]]
        for first, *more in formulas:
            lines += [("  ▸ " if step.result else "    ") + first, *("    " + line for line in more)]
        lines += [textwrap.indent(table_text(table, board, step.random), "    ") for table in _tables(step)]
    return "\n".join(lines)


def _shrunk(latex: str, page: Page) -> str:
    """The last resort, for a large matrix or anything else that cannot be broken."""
    box = rf"$\displaystyle {latex}$"
    if height(latex) > 1.4 * page.rows:
        return rf"\fitline{{\resizebox*{{!}}{{0.6\textheight}}{{{box}}}}}"
    return rf"\fitline{{{box}}}" if width(latex) > page.width + 2 * latex.count(r"\begin") else latex


def _sentence_latex(step: Step, board: Board, page: Page) -> str:
    """A formula too long for the middle of a line is displayed."""

    def inline(piece: "Math | str", board: Board, random: bool) -> str:
        string = inline_latex(piece, board, random)
        if isinstance(piece, str) or width(string) < 0.7 * page.width:
            return string
        return "\n" + "\n".join(_display_lines(say("", piece, random=random), "\0", board, page)) + "\n"

    # The mark that follows it in the sentence moves into the display.
    return re.sub(r"(?s)\0(.*?\\\]\n)([.,:;]?) ?", r"\2\1", sentence(step, board, inline)).strip()


def _display_lines(step: Step, mark: str, board: Board, page: Page) -> Iterator[str]:
    for word, latex in _displayed(step, mark, board, page.width):
        yield from filter(None, [word, rf"\[ {_shrunk(latex, page) if page.shrinks else latex} \]"])


def steps_latex(steps: Sequence[Step], board: Board = PLAIN, page: Page = ANY_PAGE) -> str:
    lines: list[str] = []
    for step, mark in punctuated(steps):
        is_new_thought = lines and lines[-1].endswith(".") and step.sentence[:1] not in ascii_lowercase
        gap = "\n" if page.airy and is_new_thought and len(step.sentence) > _CONNECTIVE else ""
        lines.append(gap + _sentence_latex(step, board, page))
        lines += _display_lines(step, mark, board, page)
        for table in _tables(step):
            for i in range(0, len(table.rows) or 1, page.rows):
                tabular = table_latex(Table(table.header, table.rows[i : i + page.rows]), board, step.random)
                # As a display, it stays with the sentence that leads into it.
                lines.append(rf"\[ \fitline{{{tabular}}} \]" if page.shrinks else rf"\[ {tabular} \]")
    return "\n".join(filter(None, lines))


def steps_markdown(steps: Sequence[Step], board: Board = PLAIN) -> str:
    blocks = []
    for step, mark in punctuated(steps):
        blocks.append(sentence(step, board, inline_markdown))
        for word, latex in _displayed(step, mark, board, _SCREEN):
            blocks += [word, f"$$\n{portable(latex)}\n$$"]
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
