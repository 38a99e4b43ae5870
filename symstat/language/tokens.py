"""Text, plain or LaTeX, to tokens that remember where they stood."""

import re
import unicodedata
from typing import NamedTuple

from symstat.core.errors import ParseError
from symstat.language import limits, spelling


class Token(NamedTuple):
    """`kind` is number, name, stop (the end of the text), or one of the signs of `spelling`."""

    kind: str
    text: str
    start: int
    end: int
    spaced: bool = False  # white space comes before it
    typeset: bool = False  # a Greek letter or a LaTeX command, and not a word typed out
    font: tuple[int, int] | None = None  # the span of a command such as \text{...} that it stands in

    @property
    def nesting(self) -> int:
        """1 if it opens a bracket, and -1 if it closes one."""
        return (self.kind in ("(", "[", "{", "{(")) - (self.kind in (")", "]", "}", "})"))

    @property
    def outer(self) -> tuple[int, int]:
        """Its span, widened so that a cut there leaves the braces balanced."""
        return (self.font[0], max(self.end, self.font[1])) if self.font else (self.start, self.end)


def _one_of(words: list[str]) -> str:
    """Longest first, and never the start of a longer word."""
    ordered = sorted(words, key=lambda word: (-len(word), word))
    return "|".join(re.escape(word) + "(?![A-Za-z])" * word[-1].isalpha() * word.isascii() for word in ordered)


_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<word>[A-Za-z][A-Za-z0-9]*)"
    r"|(?P<dots>\.(?: ?\.){1,3})"
    r"|(?P<row>\\\\(?:\[[0-9.]+[a-z]{2}\])?)"
    r"|(?P<environment>\\(?:begin|end)\{(?:aligned|align|split|gathered|gather|multline|equation)\*?\})"
    r"|(?P<space>\s+|\\[,;:! \[\]()]|[$~]|\{\}|\\(?:left|right)\.|\.(?=[\s$]*(?:\\[\])]\s*)?$))"
    rf"|\\(?:{'|'.join(spelling.FONTS)})(?![A-Za-z])\s*(?P<font>\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}}|\w)"
    r"|(?P<command>\\(?:begin|end)\{\w+\}|\\(?:left|right|bigl|bigr)(?:\||\\[lr]?vert)|\\[A-Za-z]+|\\[{}_])"
    rf"|(?P<raised>[{''.join(spelling.SUPERSCRIPTS)}]+)"
    rf"|(?P<lowered>[{''.join(spelling.SUBSCRIPTS)}]+)"
    rf"|(?P<other>{_one_of([s for s in spelling.SIGNS if len(s) > 1 and not s[-1].isalpha() and s[0] != chr(92)])}|.)",
    re.DOTALL,
)
_LOST_BACKSLASH = re.compile(r"[\a\b\f\v]|\t(?=heta|au|ext|imes|frac)|\r(?=ho|ight)|\n(?=u\b|eq)")


def pointing(text: str, start: int, end: int, message: str) -> ParseError:
    """An error that shows the text with a mark under the spot."""
    left, right = max(0, start - 50), min(len(text), start + 60)
    before, after = "..." * (left > 0), "..." * (right < len(text))
    shown = "".join(c if c.isprintable() else " " for c in text[left:right])
    mark = " " * (len(before) + start - left) + "^" * max(1, min(end, right) - start)
    return ParseError(f"{message}\n    {before}{shown}{after}\n    {mark}")


def tokenize(text: str) -> list[Token]:
    """The tokens of the text, ending with a `stop`."""
    if len(text) > limits.LONGEST_TEXT:
        raise ParseError(f"the text has {len(text):,} characters, and the limit is {limits.LONGEST_TEXT:,}")
    if lost := _LOST_BACKSLASH.search(text):
        advice = 'write r"..." in Python, and single quotes in a model file'
        raise pointing(text, *lost.span(), f"a backslash has turned into a control character: {advice}")
    return [*_join_subscripts(_scan(text, 0, len(text))), Token("stop", "", len(text), len(text))]


def _scan(text: str, start: int, end: int) -> list[Token]:
    tokens: list[Token] = []
    spaced = False
    for match in _TOKEN.finditer(text, start, end):
        group, found = match.lastgroup, match.group()
        # Only `cases` gives a line break a meaning.
        broken = group == "environment" or (group == "row" and r"\begin{cases}" not in text)
        if broken or group == "space" or (group == "command" and found[1:] in spelling.LAYOUT):
            spaced = spaced or group == "space"
            continue
        if group == "font":
            tokens += _in_font(text, match, spaced)
        elif found == "\u0304" and tokens:
            tokens.insert(-1, tokens[-1]._replace(kind="bar"))
        else:
            typeset = group != "word"
            tokens += [Token(*pair, *match.span(), spaced, typeset) for pair in _meaning(text, match)]
        spaced = False
    return tokens


def _in_font(text: str, match: re.Match[str], spaced: bool) -> list[Token]:
    start, end = match.span("font")
    braced = text[start] == "{"
    inside = _scan(text, start + braced, end - braced)
    if [token.text for token in inside] == ["1"]:
        return [Token("name", "I", *match.span(), spaced, True)]
    return [token._replace(spaced=token.spaced if i else spaced, font=match.span()) for i, token in enumerate(inside)]


def _meaning(text: str, match: re.Match[str]) -> list[tuple[str, str]]:
    """The kind and text of each token that one match stands for."""
    group, found = match.lastgroup, match.group()
    if group == "number":
        return [("number", found)]
    if group in ("dots", "row"):
        return [("row" if group == "row" else "...", found)]
    if found in spelling.SIGNS:
        return [(spelling.SIGNS[found], found)]
    if group == "word":
        return [("name", found)]
    if found in spelling.NAMES:
        return [("name", spelling.NAMES[found])]
    if found == r"\_":
        return [("_", found)]
    if group in ("raised", "lowered"):
        sign, table = ("^", spelling.SUPERSCRIPTS) if group == "raised" else ("_", spelling.SUBSCRIPTS)
        return _plain(f"{sign}{{{''.join(table[c] for c in found)}}}")
    # Letters copied from a PDF are often mathematical italics, which normalise to plain ones.
    plain = unicodedata.normalize("NFKC", found)
    if plain in spelling.GREEK:
        return [("name", spelling.GREEK[plain])]
    if "⁄" in plain and not text[: match.start()].rstrip()[-1:].isdigit():
        return _plain(f"({plain})")
    if plain != found and plain.replace("′", "'").isascii():
        return _plain(plain)
    what = f"the LaTeX command {found}" if group == "command" else repr(found)
    raise pointing(text, *match.span(), f"cannot read {what}")


def _plain(text: str) -> list[tuple[str, str]]:
    return [(token.kind, token.text) for token in _scan(text, 0, len(text))]


def _join_subscripts(tokens: list[Token]) -> list[Token]:
    r"""One name from each of `theta_1`, `\theta_{1}`, `θ₁` and `θ1`."""
    joined: list[Token] = []
    i = 0
    while i < len(tokens):
        subscript, used = _subscript(tokens[i : i + 6], joined[-1]) if joined and joined[-1].kind == "name" else ("", 0)
        if used:
            joined[-1] = joined[-1]._replace(text=joined[-1].text + subscript, end=tokens[i + used - 1].end)
        else:
            joined.append(tokens[i])
        i += used or 1
    return joined


def _subscript(ahead: list[Token], name: Token) -> tuple[str, int]:
    """What the next tokens add to the name, and how many of them do."""
    first = ahead[0]
    if first.text.isdigit() and name.end == first.start == name.start + 1 and name.text in spelling.GREEK_NAMES:
        return first.text, 1
    if first.kind != "_":
        return "", 0
    kinds = ["part" if t.kind in ("name", "number") and "." not in t.text else t.kind for t in ahead[1:]]
    if kinds[:1] == ["part"] and not ahead[1].spaced:
        return "_" + ahead[1].text, 2
    for parts in (1, 2):
        if kinds[: parts + 2] == ["{", *["part"] * parts, "}"]:
            return "_" + "".join(t.text for t in ahead[2 : 2 + parts]), parts + 3
    return ("", 1) if name.text == "lambda" else ("", 0)


def names_in(text: str) -> list[str]:
    """Every name in the text, once each and in order, whether or not it is a function or declared."""
    return list(dict.fromkeys(token.text for token in tokenize(text) if token.kind == "name"))
