"""What the printers know while they write, and the brackets that they share."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache, singledispatch
from typing import Any, NamedTuple

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.statistics import Observation, SampleSum

_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin|underbrace)")
_NESTED = re.compile(r"(?<!_\{)\(.* [-+] | [-+] .*(?<!_\{)\(")
_COMMAND_AT_END = re.compile(r"\\[A-Za-z]+$")
_SLOT = re.compile(r"#(\d)")


class Binding(IntEnum):
    """How tightly a piece of writing holds together, which decides where it needs brackets."""

    RELATION = 0
    SUM = 1  # or anything with a leading minus
    OPEN = 2  # log x and Σxᵢ, which would swallow a factor written after them
    QUOTIENT = 3
    PRODUCT = 4
    POWER = 5
    ATOM = 6


class Written(NamedTuple):
    string: str
    binding: Binding = Binding.ATOM


@dataclass(frozen=True)
class Board:
    """What a model changes in the notation: its sample size, the letters it has taken, its symbols below 1.

    `shortfalls` are what a bounded count leaves over, such as the failures n − x.
    """

    size: sp.Expr
    taken: frozenset[str]
    below_one: frozenset[str]
    shortfalls: frozenset[sp.Expr] = frozenset()

    @classmethod
    def of(cls, model: Declaration | None) -> "Board":
        if model is None:
            return PLAIN
        support = [r for piece in model.pieces[-1:] for r in piece.region]
        small = (r for r in (*model.domain, *support) if not r.discrete and r.high.as_coeff_Add()[0] == 1)
        counts = [r for r in support if r.discrete and not r.high.is_infinite]
        shortfalls = {r.high - x for r in counts for x in (r.symbol, Observation(r.symbol, 1))}
        shortfalls |= {model.size * r.high - SampleSum(r.symbol) for r in counts}
        return cls(model.size, frozenset(model.names), frozenset(r.symbol.name for r in small), frozenset(shortfalls))

    def index(self, depth: int) -> str:
        """The index of a sum over the sample that lies inside `depth` others."""
        free = [letter for letter in "ijklrshuvw" if letter not in self.taken] or ["i"]
        return free[depth % len(free)]


PLAIN = Board(sp.Symbol("n", positive=True, integer=True), frozenset(), frozenset({"p", "q", "rho"}))


@dataclass(frozen=True)
class Pen:
    """Writes LaTeX if `tex`, else text. `depth` counts the enclosing sample sums, and `bound` holds dummies."""

    tex: bool
    board: Board = PLAIN
    random: bool = False
    inline: bool = False
    depth: int = 0
    subscript: str = ""
    bound: frozenset[sp.Symbol] = frozenset()

    def __call__(self, math: Any, needs: Binding = Binding.RELATION) -> str:
        """The mathematics, in brackets if it binds less tightly than `needs`."""
        return self.hold(write(math, self), needs)

    def but(self, **changes: Any) -> "Pen":
        return replace(self, **changes)

    def pick(self, latex: str, text: str) -> str:
        return latex if self.tex else text

    def fill(self, latex: str, text: str, *parts: str) -> str:
        """One of two templates, with the parts in place of #0, #1, ..."""
        pieces = _SLOT.split(self.pick(latex, text))
        return self.glue(*(parts[int(piece)] if i % 2 else piece for i, piece in enumerate(pieces)))

    def glue(self, *strings: str) -> str:
        """Concatenate, keeping a letter from running into the LaTeX command before it."""
        whole = ""
        for string in strings:
            apart = self.tex and string[:1].isalpha() and _COMMAND_AT_END.search(whole[-20:])
            whole += " " + string if apart else string
        return whole

    def hold(self, written: Written, needs: Binding) -> str:
        return self.bracket(written.string) if written.binding < needs else written.string

    def is_tall(self, string: str) -> bool:
        return self.tex and not self.inline and bool(_TALL.search(string))

    def bracket(self, string: str, left: str = "(", right: str = ")") -> str:
        if self.is_tall(string):
            return self.glue(r"\left" + left, string, r"\right" + right)
        if self.tex and not self.inline and left == "(" and _NESTED.search(string):
            return self.glue(r"\bigl(", string, r"\bigr" + right)
        return self.glue(left, string, right)

    def compact(self, *maths: Any, limit: int = 14) -> "Pen":
        """A pen that writes fractions with slashes, if these are short enough to read well so."""
        if self.inline:
            return self
        plain = self.but(tex=False, inline=True)
        short = all(len(s := plain(math)) <= limit and not set(s) & set("ΣΠ∫") for math in maths)
        return self.but(inline=True) if short else self

    def listed(self, maths: Any) -> str:
        return ", ".join(self(math) for math in maths)


def write(math: Any, pen: Pen) -> Written:
    """An expression of a class that the printers do not know can give its own `notation()`."""
    if hasattr(math, "notation"):
        return form(math.notation(), pen)
    return _remembered(math, pen) if isinstance(math, sp.Add | sp.Mul | sp.Pow | sp.Function) else form(math, pen)


@lru_cache(maxsize=4096)
def _remembered(e: sp.Expr, pen: Pen) -> Written:
    """Choosing a layout means writing the parts more than once, which would double the work at each depth."""
    return form(e, pen)


@singledispatch
def form(math: Any, pen: Pen) -> Written:
    """Each kind of mathematics registers its form. SymPy writes the kinds that statistics seldom meets."""
    return Written(sp.latex(math) if pen.tex else sp.sstr(math), Binding.SUM)
