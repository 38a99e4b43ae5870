"""How Unicode and LaTeX spell the words and signs of the grammar."""

import unicodedata

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", f"{_LOWER} upsilon phi chi psi omega".split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", _UPPER.split(), strict=True)),
}
GREEK_NAMES = frozenset(GREEK.values())


def _small(kind: str) -> dict[str, str]:
    """The raised or lowered characters, and the ordinary ones that they stand for."""
    blocks = (*range(0xAA, 0xBB), *range(0x2B0, 0x2E5), *range(0x1D2C, 0x1DC0), *range(0x2070, 0x209D), 0x2C7C, 0x2C7D)
    small = (chr(code) for code in blocks if unicodedata.decomposition(chr(code)).startswith(kind))
    plain = {character: unicodedata.normalize("NFKC", character) for character in small}
    return {character: meant for character, meant in plain.items() if meant.isascii() or meant in (*GREEK, "−")}


SUPERSCRIPTS, SUBSCRIPTS = _small("<super>"), _small("<sub>")

# Each sign of the grammar, and its other spellings.
_SIGNS = {
    "+": "",
    "-": "− – —",
    "*": r"· ⋅ × ∙ ∗ \cdot \times \ast",
    "/": r"÷ ⁄ ∕ \div",
    "^": "** ˆ",
    "±": r"+- +/- \pm",
    "<": r"\lt",
    ">": r"\gt",
    "<=": r"=< ≤ ⩽ ≦ \le \leq \leqslant",
    ">=": r"=> ≥ ⩾ ≧ \ge \geq \geqslant",
    "=": "==",
    "!=": r"≠ \ne \neq",
    "...": r"… ⋯ \ldots \dots \cdots \dotsc",
    "|": r"∣ \vert \mid",
    "|(": r"\lvert \left| \left\vert \left\lvert \bigl|",
    "|)": r"\rvert \right| \right\vert \right\rvert \bigr|",
    "{(": r"\{ \lbrace",
    "})": r"\} \rbrace",
    "⌊": r"\lfloor",
    "⌋": r"\rfloor",
    "⌈": r"\lceil",
    "⌉": r"\rceil",
    "in": r"in ∈ \in",
    "and": r"and & && ∧ \land \wedge",
    "or": r"or ∨ ∪ \lor \vee \cup",
    "not": r"not ¬ \neg \lnot",
    "for": "for if when where",
    "frac": r"\frac \dfrac \tfrac \cfrac",
    "binom": r"\binom \dbinom \tbinom",
    "choose": r"\choose",
    "root": r"√ \sqrt",
    "bar": r"\bar \overline",
    "sum": r"∑ \sum",
    "prod": r"∏ \prod",
    "begin": r"\begin{cases}",
    "end": r"\end{cases}",
    **dict.fromkeys("()[]{},;:!_'", ""),
}
SIGNS = {spelled: sign for sign, others in _SIGNS.items() for spelled in others.split()}
SIGNS |= {sign: sign for sign in (*"+-*/^±<>=|⌊⌋⌈⌉()[]{},;:!_'", "<=", ">=", "!=", "...")} | {"′": "'"}

NAMES = {
    "∞": "oo",
    r"\infty": "oo",
    "ℝ": "R",
    "ℤ": "Z",
    "ℕ": "N",
    **{f"\\{name}": name for name in ("R", "Z", "N", "Beta")},
    "𝟙": "I",
    "ℓ": "ell",
    r"\ell": "ell",
    r"\arcsin": "asin",
    r"\arccos": "acos",
    r"\arctan": "atan",
    **{f"\\{name}": name for name in GREEK_NAMES},
    **{f"\\var{name}": name for name in ("epsilon", "theta", "phi", "rho", "sigma", "kappa")},
    **{f"\\{name}": name for name in "exp log ln sin cos tan cot sec csc sinh cosh tanh coth min max".split()},
}

# Commands that only choose a font, and those that only space or size.
FONTS = r"mathrm operatorname text textrm textit mathit mathbf mathbb mathbbm mathds boldsymbol mbox mathsf".split()
LAYOUT = r"left right middle bigl bigr Bigl Bigr biggl biggr Biggl Biggr big Big bigg Bigg quad qquad".split()
LAYOUT += r"displaystyle textstyle limits nolimits allowbreak".split()

INFINITIES = frozenset({"oo", "inf", "Inf", "infinity", "Infinity", "infty"})
# Words that follow a name in a range, as in `m is a positive integer`.
KIND_WORDS = frozenset({"real", "integer", "positive", "nonnegative", "negative"})
FILLERS = frozenset({"is", "an", "any", "number"})
