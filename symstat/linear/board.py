"""Matrix algebra for the steps, typed as it is read: `β̂ = (X′X)⁻¹X′y`. The text is always ours, never a user's."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.core.notation import Chain, Math, Notation, Table, chain, equal
from symstat.core.printing import text as plain_text
from symstat.core.printing.escaping import GREEK
from symstat.core.step import Step, say

_RELATIONS = {"=": "=", "≥": ">=", "≤": "<=", "≠": "!=", "~": "~", "∝": "propto", ">": ">"}
_SIGNS = {"′": "'", "−": "-", "±": r"\pm ", "∂": r"\partial ", "ℓ": r"\ell ", "Σ": r"\sum ", "·": r"\cdot "}
_SIGNS |= {"‖": r"\|", "|": r"\mid ", "𝟏": r"\mathbf{1}", "½": r"\tfrac12 ", "ȳ": r"\bar{y}", "ŷ": r"\hat{y}"}
_SIGNS = {letter: f"\\{name} " for name, letter in GREEK.items()} | _SIGNS | {"ε": r"\varepsilon "}
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙₚᵣₐ₋", "0123456789ijknpra-")
_RAISED = str.maketrans("⁻¹²⁴⁶", "-1246")
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_LONG = 99_999


def _latex(text: str) -> str:
    text = re.sub(r"⟦(.*?) ÷ (.*?)⟧", r"\\frac{\1}{\2}", text)
    text = re.sub(r"√⟨(.*?)⟩", r"\\sqrt{\1}", text)
    text = re.sub(r"(Var|Cov|rank|tr|det|diag|log|exp|E(?=\[))", r"\\operatorname{\1}", text)
    text = re.sub(r"(SSE|MS[AE])", r"\\mathrm{\1}", text)
    text = re.sub(r"(.)([\u0302-\u0304])", lambda m: rf"\{_ACCENTS[m[2]]}{{{m[1]}}}", text)
    text = re.sub(r"[₀-₉ᵢⱼₖₙₚᵣₐ₋]+", lambda m: f"_{{{m[0].translate(_LOWERED)}}}", text)
    text = re.sub(r"[⁻¹²⁴⁶]+", lambda m: f"^{{{m[0].translate(_RAISED)}}}", text)
    return text.translate(str.maketrans(_SIGNS))


def _plain(text: str) -> str:
    def fraction(match: re.Match[str]) -> str:
        top, bottom, following = match.groups()
        top = f"({top})" if " " in _outline(top) else top
        bottom = bottom if re.fullmatch(r"∂.*|√\S*|\d|\w[²⁴⁶]?", _outline(bottom)) else f"({bottom})"
        return f"({top}/{bottom}) {following}" if following else f"{top}/{bottom}"

    return re.sub(r"⟦(.*?) ÷ (.*?)⟧(\w?)", fraction, text).replace("⟨", "(").replace("⟩", ")")


def _outline(text: str) -> str:
    return re.sub(r"⟨.*?⟩|\([^()]*\)", "()", text)


def typed(text: "Math | str", *parts: Math) -> Any:
    """Mathematics from its text, in which ⟦a ÷ b⟧ is a fraction, √⟨a⟩ a root, and #0 the first of the parts."""
    if not isinstance(text, str):
        return text
    pieces = re.split(rf" ([{''.join(_RELATIONS)}]) ", text)
    terms = [Notation(_latex(piece), _plain(piece), *parts) for piece in pieces[::2]]
    return Chain(tuple(terms), tuple(_RELATIONS[r] for r in pieces[1::2])) if pieces[1:] else terms[0]


def eq(*terms: "Math | str") -> Chain:
    """A chain of equalities. One that ends in an awkward number goes on to its decimal."""
    flat = [part for term in map(typed, terms) for part in (term.terms if isinstance(term, Chain) else [term])]
    result, last = equal(*flat), flat[-1]
    if isinstance(last, sp.Expr) and not last.is_Matrix and last.is_number and not last.is_Integer:
        decimal = last.evalf(6)
        if _is_long(last) or last.is_Float:
            return Chain((*result.terms[:-1], decimal), (*result.relations[:-1], "approx"))
        return Chain((*result.terms, decimal), (*result.relations, "=" if _terminates(last) else "approx"))
    return result


def _terminates(number: sp.Expr) -> bool:
    return bool(number.is_Rational and sp.Rational(f"{float(number):.6g}") == number)


def in_order(terms: Iterable[sp.Expr]) -> Any:
    """A sum that is written in this order."""
    total, *rest = [term for term in terms if term != 0] or [sp.S.Zero]
    for term in rest:
        if not plain_text(term).startswith("−"):
            total = typed("#0 + #1", total, term)
        else:
            total = typed("#0 + (#1)", total, term) if term.is_Add else typed("#0 − #1", total, -term)
    return total


def follows(variable: "Math | str", law: "Math | str", *parts: Math) -> Chain:
    return chain(typed(variable), "~", typed(law, *parts))


def write(sentence: str, /, *math: "Math | str", **options: Any) -> Step:
    """`say`, for a sentence with $mathematics$ in it, and with displays that may be typed."""
    pieces = sentence.split("$")
    inline = {f"m{i}": typed(piece) for i, piece in enumerate(pieces) if i % 2}
    wording = "".join(f"{{m{i}}}" if i % 2 else piece for i, piece in enumerate(pieces))
    return say(wording, *map(typed, math), **inline, **options)


def _is_long(number: sp.Basic) -> bool:
    return not number.is_Integer and any(max(abs(r.p) // 100, r.q) > _LONG for r in number.atoms(sp.Rational))


def shortened(math: Any) -> Any:
    """Decimals for fractions that are too long to read. If one entry of a matrix needs them, all get them."""
    if not _is_long(math):
        return math
    return (
        math.xreplace({r: r.evalf(6) for r in math.atoms(sp.Rational) if r.q > 2})
        if math.free_symbols
        else math.evalf(6)
    )


def rewritten(step: Step, change: Callable[[Any], Any]) -> Step:
    """The step with a change made to each expression in it."""

    def walk(math: Any) -> Any:
        if isinstance(math, tuple):
            return tuple(map(walk, math))
        if isinstance(math, Chain):
            return replace(math, terms=walk(math.terms))
        if isinstance(math, Table):
            return replace(math, rows=walk(math.rows))
        if type(math) is Notation and math.parts:
            return Notation(math.latex, math.text, *walk(math.parts), random=math.random)
        return change(math) if isinstance(math, sp.Expr | sp.MatrixBase) else math

    return replace(step, math=walk(step.math), slots={name: walk(slot) for name, slot in step.slots.items()})
