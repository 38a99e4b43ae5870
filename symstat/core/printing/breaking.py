"""Displays that fit the page: broken at relations, terms and factors, or else with their large parts named."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symstat.core.notation import Accent, Chain, Math, Notation, chain
from symstat.core.printing.arithmetic import signed_terms, spaced_factors, unsigned
from symstat.core.printing.order import Fraction, lay_out
from symstat.core.printing.pen import Pen
from symstat.core.printing.structures import Cases, as_chain, links, side
from symstat.core.printing.width import height, width
from symstat.core.statistics import SampleStatistic, observed_in
from symstat.core.symbols import Observed

_TALLEST = 14.0  # ems in one display, so that it fits a slide
_APART = r",\qquad "
_INDENT = 2.0
_NAMES = "ABCDGHJKLMQRSUVWYZ"


@dataclass(frozen=True)
class Display:
    """One displayed formula. If `defines`, it says what a named part of the one before stands for."""

    latex: str
    defines: bool = False


def _chunks(term: Math, pen: Pen) -> list[tuple[str, str]]:
    """The pieces between which a line may break, each as it is written within a line and at the start of one."""
    if isinstance(term, tuple) and len(term) > 1:
        strings = [side(part, pen) + end for part, end in zip(term, [","] * (len(term) - 1) + [r"\Bigr)"], strict=True)]
        return [(s, s) for s in (r"\Bigl(" + strings[0], *strings[1:])]
    if isinstance(term, Notation) and term.latex == "#0":
        return _chunks(term.parts[0], pen.but(random=pen.random or term.random))
    if isinstance(term, sp.Add):
        return [(s, "{}" + s) for s in signed_terms(term, pen)]
    if isinstance(term, sp.Mul):
        fraction = lay_out(term, pen.board)
        head = [unsigned(Fraction(False, fraction.above, fraction.below), pen).string] if fraction.below else []
        first, *rest = head + spaced_factors(fraction.after if head else fraction.above, pen)
        first = "-" * fraction.negative + first
        return [(first, first), *((" " + s, r"{}\times " + s.removeprefix(r" \cdot ")) for s in rest)]
    return [(pen(term), "")]


def _lines(term: Math, pen: Pen, room: float) -> list[str]:
    if width(whole := side(term, pen)) <= room:
        return [whole]
    (first, _), *rest = _chunks(term, pen)
    lines = [first]
    for within, starting in rest:
        if width(lines[-1] + within) <= room:
            lines[-1] += within
        else:
            lines.append(r"\quad " + starting)
    return lines


def _rows(math: Math, pen: Pen, room: float) -> list[str]:
    """The rows of an `aligned`, one for each relation and for each line of a long side."""
    math = as_chain(math) if isinstance(math, sp.Rel) else math
    (_, left), *rest = links(math, pen) if isinstance(math, Chain) else [("", math)]
    label = side(left, pen)
    beside = bool(rest) and width(label) <= room / 4
    beside |= bool(rest) and all(width(label + side(term, pen)) + _INDENT <= room for _, term in rest)
    rows = [] if beside else ["&" + line for line in _lines(left, pen, room - _INDENT)]
    for relation, term in rest:
        first, *more = _lines(term, pen, room - _INDENT - (width(label) if beside else 1))
        if rows and not beside and width(first) < 3 and width(rows[-1][1:] + relation + first) < room:
            rows[-1] += f" {relation} {first}"
            continue
        start = "" if rows else label
        gap = "" if beside else r"\quad "
        rows += [f"{start} &{gap}{relation} {first}", *("&" + gap + line for line in more)]
    return rows


def _aligned(rows: Sequence[str]) -> str:
    if len(rows) == 1:
        return rows[0].replace("&", "", 1)
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _batches(blocks: Sequence[str]) -> list[list[str]]:
    """Rows or alignments, in runs that are low enough for one display."""
    batches: list[list[str]] = []
    filled = _TALLEST
    for block in blocks:
        tall = sum(height(row) for row in block.split("\\\\\n")) + 0.4
        if filled + tall > _TALLEST:
            batches.append([])
            filled = 0
        batches[-1].append(block)
        filled += tall
    return batches


def _gathered(blocks: Sequence[str]) -> str:
    return blocks[0] if len(blocks) == 1 else "\\begin{gathered}\n" + " \\\\[1ex]\n".join(blocks) + "\n\\end{gathered}"


def _parts(math: Any, pen: Pen, whole: bool = True) -> Iterator[tuple[sp.Expr, Pen]]:
    """Each expression that could be given a name, with the pen that writes it. A whole side is not one."""
    if isinstance(math, Chain | tuple | sp.Rel):
        children = math.terms if isinstance(math, Chain) else math if isinstance(math, tuple) else math.args
        yield from (found for child in children for found in _parts(child, pen, whole))
        return
    if isinstance(math, sp.MatrixBase):
        children = tuple(math)
    elif isinstance(math, Notation) and not isinstance(math, Accent):
        children, pen = math.parts, pen.but(random=pen.random or math.random)
    else:
        children = getattr(math, "args", ())
        if children and not whole and isinstance(math, sp.Expr) and math.is_commutative:
            yield math, pen
        if isinstance(math, SampleStatistic) and pen.board.size != 1:
            pen = pen.but(subscript=pen.board.index(pen.depth), depth=pen.depth + 1)
        elif isinstance(math, sp.Integral | sp.Sum | sp.Product):
            children, pen = (math.function,), pen.but(bound=pen.bound | set(math.variables))
    yield from (found for child in children for found in _parts(child, pen, False))


def _replaced(math: Any, part: sp.Expr, name: sp.Symbol) -> Any:
    """With no evaluation, which would tidy away what the step means to show."""
    if isinstance(math, Chain):
        return Chain(_replaced(math.terms, part, name), math.relations)
    if isinstance(math, tuple):
        return tuple(_replaced(m, part, name) for m in math)
    if isinstance(math, sp.MatrixBase):
        return math.applyfunc(lambda entry: _replaced(entry, part, name))
    if math == part:
        return name
    if isinstance(math, Notation):
        parts = _replaced(math.parts, part, name)
        return type(math)(math.latex, math.text, *parts, random=math.random, commutative=math.is_commutative)
    old = getattr(math, "args", ())
    if (new := _replaced(old, part, name)) == old:
        return math
    if isinstance(math, Cases):
        return Cases(new)
    return math.func(*new, evaluate=False) if isinstance(math, sp.Add | sp.Mul | sp.Pow | sp.Rel) else math.func(*new)


def _worth_naming(math: Math, pen: Pen, room: float) -> list[tuple[sp.Expr, Pen]]:
    """The long entries of a matrix, all alike; or else the one part whose name saves the most."""
    matrices = [term for term in getattr(math, "terms", (math,)) if isinstance(term, sp.MatrixBase)]
    entries = dict.fromkeys(e for m in matrices if len(m) > 1 and width(pen(m)) > room / 2 for e in m)
    if long := [(entry, pen) for entry in entries if width(pen(entry)) > 7]:
        return long
    counts = Counter(_parts(math, pen))

    def saving(found: tuple[sp.Expr, Pen]) -> float:
        size = width(found[1](found[0]))
        # A sum can be broken over lines, and anything else should fit on one.
        return (size - 4) * counts[found] * (1.5 if found[0].is_Add else 1 if size < 0.8 * room else 0.1)

    best = max(counts, key=saving, default=None)
    return [best] if best and saving(best) > 0 else []


def _fitted(math: Math, pen: Pen, room: float, letters: Iterator[str]) -> tuple[list[str], list[Display]]:
    """The formula's rows, and the definitions of the parts that had to be named."""
    definitions: list[Display] = []
    while width(whole := pen(math)) > room:
        rows = _rows(math, pen, room)
        fits = width(_aligned(rows)) <= room + 3
        named = [] if fits else list(zip(_worth_naming(math, pen, room), letters, strict=False))
        if not named:
            return rows, definitions
        for (part, writer), letter in named:
            name = Observed(letter) if writer.subscript and observed_in(part) else sp.Symbol(letter)
            math = _replaced(math, part, name)
            rows, inner = _fitted(chain(name, "=", part), writer, room, letters)
            definitions += [Display(_aligned(batch), True) for batch in _batches(rows)] + inner
    return ["&" + whole], definitions


def displays(maths: Sequence[Math], pen: Pen, room: float) -> list[Display]:
    """The formulas of one step in displays at most `room` ems wide, side by side where they fit so."""
    maths = [m for math in maths for m in (math if isinstance(math, tuple) and width(pen(math)) > room else (math,))]
    strings = [pen(math) for math in maths]
    used = set(re.findall(r"[A-Z]", "".join(strings))) | pen.board.taken
    letters = (letter for letter in _NAMES if letter not in used)
    # A few long equations that need more than one line get a line each.
    stacked = len(maths) <= 4 and width(_APART.join(strings)) > room and max(map(width, strings)) > room / 3
    blocks: list[str] = []
    definitions: list[Display] = []
    for math, string in zip(maths, strings, strict=True):
        rows, more = (["&" + string], []) if width(string) <= room else _fitted(math, pen, room, letters)
        definitions += more
        first, *others = map(_aligned, _batches(rows))
        joins = blocks and not others and "\n" not in blocks[-1] + first and width(blocks[-1] + _APART + first) <= room
        if joins and (not stacked or width(first) < room / 4):
            blocks[-1] += _APART + first
        else:
            blocks[-1:] = [*(ended(last, ",") for last in blocks[-1:]), first, *others]
    return [Display(_gathered(batch)) for batch in _batches(blocks)] + definitions


def ended(latex: str, mark: str) -> str:
    """With a comma or full stop at the end of its last line."""
    return re.sub(
        r"( \\end\{cases\})?(\n\\end\{(aligned|gathered)\})*\Z", lambda match: mark + match[0], latex, count=1
    )
