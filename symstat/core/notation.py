"""The notation of the board: things that are written in a step, and never computed with."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy as sp

from symstat.core.domain import Range


class Notation(sp.Symbol):
    """A piece of notation that can stand in a SymPy expression. Substitution does not look inside it.

    `#0`, `#1`, ... in the two templates are the printed `parts`. The templates are ours, never a user's text.
    With `random`, variables in the parts are written in capitals.
    """

    __slots__ = ("latex", "parts", "random", "text")
    latex: str
    text: str
    parts: tuple["Math", ...]
    random: bool

    def __new__(cls, latex: str, text: str, *parts: "Math", random: bool = False, commutative: bool = True) -> Any:
        self = sp.Symbol.__xnew__(cls, text, commutative=commutative)
        self.latex, self.text, self.parts, self.random = latex, text, parts, random
        return self

    def _sympystr(self, printer: Any) -> str:
        return re.sub(r"#(\d)", lambda slot: printer.doprint(self.parts[int(slot[1])]), self.text)

    def __getnewargs_ex__(self) -> tuple[tuple, dict[str, bool]]:
        return (self.latex, self.text, *self.parts), {"random": self.random, "commutative": self.is_commutative}

    def _hashable_content(self) -> tuple:
        # SymPy orders terms by comparing these, so each must be a string or a SymPy object.
        parts = (p if isinstance(p, sp.Basic) else sp.Symbol(repr(p)) for p in self.parts)
        return (self.latex, self.text, *parts)


@dataclass(frozen=True)
class Chain:
    """a = b ≥ c, unevaluated: `relations[i]` stands between `terms[i]` and `terms[i + 1]`.

    Relations: = < <= > >= != ~ (is distributed as), approx, propto, ->, ->p, ->d, =>, <=>, in.
    """

    terms: tuple["Math", ...]
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Rows under a header. A cell that is a `str` is text."""

    header: tuple["Math | str", ...]
    rows: tuple[tuple["Math | str", ...], ...]


# A tuple is written as a list with commas.
Math: TypeAlias = "sp.Basic | sp.MatrixBase | Chain | Range | Table | int | float | tuple[Math, ...]"


def chain(*items: "Math | str") -> Chain:
    """`chain(a, "=", b, ">=", c)`."""
    return Chain(tuple(items[::2]), tuple(map(str, items[1::2])))


def equal(*terms: Math) -> Chain:
    """a = b = c, leaving out a term that repeats the one before it."""
    kept = tuple(term for i, term in enumerate(terms) if i == 0 or term != terms[i - 1])
    return Chain(kept, ("=",) * (len(kept) - 1))


def expected(inside: Math) -> Notation:
    return Notation(r"\operatorname{E}\left[#0\right]", "E[#0]", inside, random=True)


def variance_of(inside: Math) -> Notation:
    return Notation(r"\operatorname{Var}\left(#0\right)", "Var(#0)", inside, random=True)


def covariance_of(*inside: Math) -> Notation:
    return Notation(r"\operatorname{Cov}\left(#0\right)", "Cov(#0)", inside, random=True)


def probability_of(event: Math) -> Notation:
    return Notation(r"\operatorname{P}\left(#0\right)", "P(#0)", event, random=True)


def random_variable(inside: Math) -> Notation:
    """The same expression, with its variables in capitals."""
    return Notation("#0", "#0", inside, random=True)


def applied(latex: str, text: str, *arguments: Math, given: tuple[Math, ...] = ()) -> Notation:
    """A named function at its arguments: ℓ(α, λ), or f(x; α, λ)."""
    if given:
        return Notation(latex + r"\left(#0;\,#1\right)", text + "(#0; #1)", arguments, given)
    return Notation(latex + r"\left(#0\right)", text + "(#0)", arguments)


def partial(of: Math, *by: sp.Symbol) -> Notation:
    """A first or second partial derivative."""
    if len(by) == 1:
        return Notation(r"\frac{\partial #0}{\partial #1}", "∂#0/∂#1", of, *by)
    if by[0] == by[1]:
        return Notation(r"\frac{\partial^2 #0}{\partial #1}", "∂²#0/∂#1", of, Notation("{#0}^2", "#0²", by[0]))
    return Notation(r"\frac{\partial^2 #0}{\partial #1\,\partial #2}", "∂²#0/∂#1∂#2", of, *by)


def underbrace(inside: Math, label: Math) -> Notation:
    return Notation(r"\underbrace{#0}_{#1}", "[#0]", inside, label)


class Accent(Notation):
    """A hat or tilde on a parameter, which the printers place on its letter alone."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return "_".join(filter(None, (printer.doprint(self.parts[0]), self.latex.lstrip("\\"), self.text)))


def hat(of: Math, tag: str = "") -> Notation:
    """An estimator of `of`. The tag, such as MOM, is a subscript."""
    return Accent(r"\hat", tag, of)


def tilde(of: Math) -> Notation:
    return Accent(r"\tilde", "", of)
