"""Names, with their Greek letters, subscripts, accents and capitals."""

import re

import sympy as sp

from symstat.core.notation import Accent
from symstat.core.printing.escaping import GREEK, MARKS, SUBSCRIPTS, SUPERSCRIPTS, escape
from symstat.core.printing.pen import Binding, Pen, Written, form
from symstat.core.symbols import Covariate, Observed, Squared, unused_name

_NAME = re.compile(r"([^\W\d_]+)(?:_?(\d+)|_([^\W_]+))?")
_GREEK_NAME = {letter: name for name, letter in GREEK.items() if name not in ("varepsilon", "varphi")}


def _word(word: str, pen: Pen, font: str) -> str:
    word = _GREEK_NAME.get(word, word)
    if word in GREEK:
        return pen.pick("\\" + word.replace("epsilon", "varepsilon").replace("varvar", "var"), GREEK[word])
    if not pen.tex or (word.isascii() and (word.isdigit() or (len(word) == 1 and word.isalpha()))):
        return word
    return rf"\{font}{{{word}}}" if word.isascii() and word.isalnum() else rf"\textit{{{escape(word)}}}"


def subscripted(string: str, subscript: str, pen: Pen) -> str:
    if not subscript:
        return string
    if pen.tex:
        return f"{string}_{subscript}" if len(subscript) == 1 else f"{string}_{{{subscript}}}"
    tight = subscript.replace(" ", "")
    if all(c in SUBSCRIPTS for c in tight):
        return string + "".join(SUBSCRIPTS[c] for c in tight)
    return f"{string}_{tight}" if tight.replace(",", "").isalnum() or tight[0] == "(" else f"{string}_({tight})"


def raised(string: str, exponent: Written, pen: Pen) -> str:
    if pen.tex:
        return f"{string}^{exponent.string}" if len(exponent.string) == 1 else f"{string}^{{{exponent.string}}}"
    if exponent.string.lstrip("−").isdigit():
        return string + "".join(SUPERSCRIPTS[c] for c in exponent.string)
    return f"{string}^{pen.hold(exponent, Binding.ATOM)}"


def named(name: str, pen: Pen, accent: str = "", subscript: str = "") -> str:
    """`beta_0` as β₀. The accent goes on the letter, and the subscript after the name's own."""
    match = _NAME.fullmatch(name)
    stem, own = (match[1], match[2] or match[3] or "") if match else (name, "")
    letter = _word(stem, pen, "mathit")
    if accent:
        letter = accented(letter, accent, pen, wide=len(stem) > 1 and stem not in GREEK)
    own = own and _word(own, pen, "mathrm")
    apart = own and subscript and not (own.isdigit() and len(subscript) == 1 and subscript.isalpha())
    return subscripted(letter, own + "," * bool(apart) + subscript, pen)


def accented(string: str, accent: str, pen: Pen, wide: bool) -> str:
    if pen.tex:
        command = (
            {r"\hat": r"\widehat", r"\tilde": r"\widetilde", r"\bar": r"\overline"}.get(accent) if wide else accent
        )
        return f"{command or accent}{{{string}}}"
    return f"{accent[1:]}({string})" if wide or accent not in MARKS else string + MARKS[accent]


def is_censoring_flag(math: object) -> bool:
    """The engine's own covariate, whose name is too long for a formula."""
    return isinstance(math, Covariate) and math.name == "censored"


def variable(symbol: sp.Symbol, pen: Pen, accent: str = "", subscript: str = "") -> str:
    """An observed quantity, in capitals where it is random."""
    name = symbol.name
    if is_censoring_flag(symbol):
        name = unused_name(("c", "w"), pen.board.taken)
    is_random = pen.random and not isinstance(symbol, Covariate) and symbol not in pen.bound
    if is_random and re.fullmatch(r"[a-z](_?\d+)?", name) and name.upper() not in pen.board.taken:
        name = name.upper()
    return named(name, pen, accent, subscript)


def root_of(square: sp.Basic, pen: Pen) -> str | None:
    """σ for σ², and σ̂ for σ̂². None for what is not declared as a square."""
    if isinstance(square, Squared):
        return named(square.root_name, pen)
    if isinstance(square, Accent) and isinstance(square.parts[0], Squared):
        return named(square.parts[0].root_name, pen, square.latex, _tag(square, pen))
    return None


def _tag(accent: Accent, pen: Pen) -> str:
    return accent.text and _word(accent.text, pen, "mathrm")


@form.register(sp.Symbol)
def _symbol(symbol: sp.Symbol, pen: Pen) -> Written:
    if root := root_of(symbol, pen):
        return Written(raised(root, Written("2"), pen), Binding.POWER)
    if isinstance(symbol, Observed):
        return Written(variable(symbol, pen, subscript="" if symbol in pen.bound else pen.subscript))
    return Written(named(symbol.name, pen))


@form.register(Accent)
def _accent(accent: Accent, pen: Pen) -> Written:
    (of,) = accent.parts
    if isinstance(of, Squared):
        return _symbol(accent, pen)
    if type(of) in (sp.Symbol, sp.Dummy, sp.MatrixSymbol, Observed, Covariate):
        return Written(named(getattr(of, "name", ""), pen, accent.latex, _tag(accent, pen)))
    inside = pen.but(inline=True)(of)
    wide = len(pen.but(tex=False)(of)) > 1
    return Written(subscripted(accented(inside, accent.latex, pen, wide), _tag(accent, pen), pen))


@form.register(sp.MatrixSymbol)
def _matrix_symbol(symbol: sp.MatrixSymbol, pen: Pen) -> Written:
    return Written(named(symbol.name, pen))


@form.register(sp.Indexed)
def _indexed(e: sp.Indexed, pen: Pen) -> Written:
    return Written(named(e.base.name, pen, subscript="".join(map(pen.but(inline=True), e.indices))))


@form.register(str)
def _words(words: str, pen: Pen) -> Written:
    return Written(rf"\text{{{escape(words)}}}" if pen.tex else words)
