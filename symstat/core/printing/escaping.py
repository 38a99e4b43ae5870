"""Any text as LaTeX or Markdown that shows it and does nothing else."""

import re
import unicodedata

_LOWER = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_NAMES = f"{_LOWER} upsilon phi chi psi omega {_UPPER} epsilon vartheta varphi ell"
GREEK = dict(zip(_NAMES.split(), "αβγδεζηθικλμνξοπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩεϑφℓ", strict=True))
del GREEK["o"]

_SIGNS = (
    "≤le ≥ge ≠ne ≈approx ∝propto ∼sim →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow ∈in ∉notin ∞infty ±pm ×times "
    "·cdot ∂partial ∑sum ∏prod ∫int √surd ⊥perp ⊂subset ⊆subseteq ∩cap ∪cup ∇nabla ≡equiv µmu ϵepsilon ϕphi ‖Vert"
)
_MATH = (
    {letter: "\\" + name for name, letter in reversed(GREEK.items())}
    | {sign[0]: "\\" + sign[1:] for sign in _SIGNS.split()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−<>|", "ABEZHIKMNOPTXo-<>|", strict=True))
    | {"\\": r"\backslash", "{": r"\lbrace", "}": r"\rbrace"}
    | {"′": "{}'", "″": "{}''", "°": r"{}^\circ", "ℝ": r"\mathbb{R}", "½": r"\frac12"}
)
_TEXT = (
    {c: "\\" + c for c in "#$%&_"}
    | {"^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "[": "{[}", "]": "{]}"}
    | {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", '"': "''", "`": "{`}", "…": r"\dots{}"}
    | {c: f"\\{name}{{}}" for c, name in zip("ßøØłŁæÆœŒı§", "ss o O l L ae AE oe OE i S".split(), strict=True)}
    | {"\xa0": "~"}
)
_TEXT_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
MARKS = {r"\hat": "\u0302", r"\tilde": "\u0303", r"\bar": "\u0304"}
_MATH_ACCENTS = {mark: command for command, mark in MARKS.items()}
SUBSCRIPTS = dict(zip("0123456789+−()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
SUPERSCRIPTS = dict(zip("0123456789+−()nk", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿᵏ", strict=True))
_LOW, _HIGH = "".join(SUBSCRIPTS.values()), "".join(SUPERSCRIPTS.values())
_SPECIAL = re.compile(
    rf"(?P<low>[{_LOW}]+)|(?P<high>[{_HIGH}]+)|.[\u0300-\u036f]+|-(?=-)|[^A-Za-z0-9 .,;:()'!?/=+*-]", re.S
)


def _character(match: re.Match[str]) -> str:
    found = match[0]
    if match.lastgroup:
        script = unicodedata.normalize("NFKC", found).replace("−", "-")
        return rf"\ensuremath{{{{}}{'_' if match['low'] else '^'}{{{script}}}}}"
    if found == "-":
        return "-{}"
    if found in _TEXT:
        return _TEXT[found]
    if found.isspace():
        return " "
    base, *marks = list(found if found in _MATH else unicodedata.normalize("NFD", found))
    is_letter = base.isascii() and base.isalpha()
    # An accent that no alphabet puts on this letter is a statistician's: x̄, p̂.
    statistical = len(unicodedata.normalize("NFC", found)) > 1 and all(mark in _MATH_ACCENTS for mark in marks)
    if base in _MATH or (is_letter and statistical):
        accents = [_MATH_ACCENTS[mark] for mark in marks if mark in _MATH_ACCENTS]
        return r"\ensuremath{" + "".join(a + "{" for a in accents) + _MATH.get(base, base) + "}" * (len(accents) + 1)
    if is_letter:
        for mark in marks:
            base = f"\\{_TEXT_ACCENTS[mark]}{{{base}}}" if mark in _TEXT_ACCENTS else base
        return base
    # pdflatex stops at a character that its fonts lack, so name it.
    return found if found == "@" else "".join(rf"{{[}}U+{ord(c):04X}{{]}}\allowbreak{{}}" for c in found)


def escape(text: str) -> str:
    """Text for LaTeX's text mode, in ASCII, that compiles under pdflatex with amssymb alone."""
    return _SPECIAL.sub(_character, text)


def escape_markdown(text: str) -> str:
    """Text on one line that starts no markup, HTML, mathematics, citation or shortcode."""
    return re.sub(r"[\\`*_{}\[\]<>#|$~^@&]", r"\\\g<0>", re.sub(r"\s", " ", text))


_PORTABLE = {
    r"\\[1ex]": r"\cr ",
    r"\\[2ex]": r"\cr ",
    r"\\": r"\cr ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\,": r"\thinspace ",
    r"\;": r"\enspace ",
    r"\!": "",
    r"\|": r"\Vert ",
    r"\#": r"\sharp ",
    r"\operatorname": r"\mathrm",
    r"\allowbreak": "",
    "<": r"\lt ",
    ">": r"\gt ",
    "|": r"\vert ",
    "*": r"\ast ",
    "}_": "} _ ",
    "\n": " ",
}
_FRAGILE = re.compile("|".join(map(re.escape, _PORTABLE)))


def portable(latex: str) -> str:
    """The same mathematics in commands that survive GitHub, which reads a formula as Markdown first."""
    return _FRAGILE.sub(lambda match: _PORTABLE[match[0]], latex).strip()
