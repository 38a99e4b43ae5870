"""How large TeX will set a formula, in ems. The estimates err on the large side."""

import re
from collections.abc import Iterator
from functools import lru_cache

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr]+\})?|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|\S")
_SCRIPT = 0.8
_WIDTHS = {
    0.0: r"\hat \bar \tilde \widehat \widetilde \overline \mathrm \mathit \mathbf \mathbb \mathcal \mathsf \text "
    r"\textit \ensuremath \boxed \displaystyle \allowbreak \! \boldsymbol",
    0.17: r"\, \operatorname \bigl \bigr \Bigl \Bigr",
    0.3: r"' ! | . [ ] \;",
    0.4: r"( ) i l t \left \right \ell",
    0.5: r"0 1 2 3 4 5 6 7 8 9 / , ; \{ \} e c r s \theta \varepsilon",
    0.9: r"m w \#",
    1.05: r"\infty \sqrt \quad \int M W",
    1.5: r"\log \dots \sum \prod \det \lim \sin \cos",
    2.05: r"\exp \min \max \qquad \tan",
    3.0: r"\implies \iff \arctan \arcsin \arccos \sinh \cosh \tanh",
}
_WIDTH = {token: width for width, tokens in _WIDTHS.items() for token in tokens.split()}
_SPACED = frozenset(r"+ - = < > : \le \ge \ne \sim \approx \propto \to \in \pm \times \cdot \xrightarrow".split())
_LIMITS_BELOW = (r"\sum", r"\prod", r"\underbrace", r"\lim", r"\min", r"\max")


def _one(token: str, tokens: Iterator[str], script: bool) -> float:
    """The width of a token, with the arguments that it takes."""
    if token == "{":
        return _run(tokens, script)[0]
    if token in (r"\frac", r"\dfrac", r"\tfrac", r"\binom"):
        return max(_one(next(tokens, ""), tokens, script) for _ in range(2)) + (1.5 if token == r"\binom" else 0.25)
    if token.startswith(r"\begin"):
        return _grid(tokens) + 1.0
    if token in _SPACED:
        return 0.8 if script else 1.3
    return _WIDTH.get(token, 0.85 if token.lstrip("\\")[:1].isupper() else 0.6)


def _run(tokens: Iterator[str], script: bool = False) -> tuple[float, str]:
    """The width up to the end of a group or cell, and the token that ended it."""
    total = nucleus = scripts = 0.0
    stacked = False
    for token in tokens:
        if token in ("}", "&") or token.startswith(("\\\\", r"\end")):
            break
        if token in "^_":
            scripts = max(scripts, _SCRIPT * _one(next(tokens, ""), tokens, True) + 0.05)
            continue
        total += max(nucleus, scripts) + 0.17 if stacked else nucleus + scripts
        stacked = token in _LIMITS_BELOW and not script
        nucleus = _one(next(tokens, "") if token == r"\underbrace" else token, tokens, script)
        scripts = 0.0
        if token in (r"\sum", r"\prod"):  # in a fraction the limits go beside the sign
            stacked, nucleus = False, 1.0
    else:
        token = ""
    return total + (max(nucleus, scripts) if stacked else nucleus + scripts), token


def _grid(tokens: Iterator[str]) -> float:
    columns: dict[int, float] = {}
    column = 0
    while True:
        cell, end = _run(tokens)
        columns[column] = max(columns.get(column, 0), cell + 1.0)
        if not end or end.startswith(r"\end"):
            return sum(columns.values())
        column = column + 1 if end == "&" else 0


@lru_cache(maxsize=1024)
def width(latex: str) -> float:
    return _run(iter(_TOKEN.findall(latex)))[0]


def height(latex: str) -> float:
    """Of one row of a display, roughly."""
    if r"\underbrace" in latex or (latex.count(r"\sum") > 1 and r"\frac" in latex):
        row = 3.8
    else:
        row = 3.3 if re.search(r"\\(sum|prod)", latex) else 2.7 if re.search(r"\\(d?frac|int|binom)", latex) else 1.5
    grids = re.findall(r"\\begin\{(?:pmatrix|cases|array)\}.*?\\end", latex)
    tallest = max(((1 + grid.count("\\\\")) * (2.9 if "frac" in grid else 1.4) for grid in grids), default=0)
    return max(row, tallest)
