"""An author's own words, with results called into them."""

import numbers
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sympy as sp

from symstat.core.domain import Range
from symstat.core.errors import SymstatError
from symstat.core.notation import Chain
from symstat.core.printing import latex
from symstat.render.blocks import Prose, Span
from symstat.results.derivation import Derivation
from symstat.results.views import board_of, conclusion, qualified

_MARKUP = re.compile(
    r"\\(?P<literal>[$*{])|\$\$(?P<display>.+?)\$\$|\$(?P<tex>[^$\s](?:[^$]*[^$\s])?)\$(?!\d)"
    r"|\*\*(?P<strong>\w[^*]*)\*\*|(?<!\w)\*(?P<emphasis>\w[^*]*)\*|\{(?P<slot>[^\W\d]\w*)\}"
)
# In a formula, braces after a command, a script sign or another group are LaTeX's own.
_SLOT_IN_TEX = re.compile(r"(?<![\w}^\]])\{(\w+)\}")


def as_math(value: Any) -> Any:
    """A number, array, expression, or list of them, in the form that the printers take."""
    if isinstance(value, np.ndarray):
        return sp.Matrix(value) if value.ndim == 2 else as_math(value.tolist())
    if isinstance(value, Mapping):
        return tuple(Chain((sp.Symbol(k) if isinstance(k, str) else k, as_math(v)), ("=",)) for k, v in value.items())
    if isinstance(value, tuple | list):
        return tuple(map(as_math, value))
    if isinstance(value, str | numbers.Real | sp.Basic | sp.MatrixBase | Chain | Range):
        return value
    raise SymstatError(f"a {type(value).__name__} cannot be written as a formula")


def called(value: Any, labelled: bool = True) -> Span:
    """What stands in a sentence for a result. One with no value is refused, so that the sentence stays true."""
    if not isinstance(value, Derivation):
        return Span("value", as_math(value))
    if isinstance(value.value, bool):
        return Span("value", "yes" if value.value else "no")
    if not (result := conclusion(value)):
        raise SymstatError(f"{value.title} is {value.status}, so it has no value to put in a sentence")
    bare = tuple(value.value.values()) if isinstance(value.value, dict) else value.value
    return Span("value", qualified(result.math, value) if labelled else bare, board_of(value), result.random)


def literal(words: str) -> str:
    """Words that go into prose with no markup read in them."""
    return re.sub(r"[$*{]", r"\\\g<0>", words)


def spans(words: str, results: Mapping[str, Any]) -> tuple[Span, ...]:
    return tuple(span for span in _spans(" ".join(words.split()), results) if span.content != "")


def _spans(words: str, results: Mapping[str, Any]) -> Iterator[Span]:
    def in_tex(slot: re.Match[str]) -> str:
        if slot[1] not in results:
            return slot[0]
        span = called(results[slot[1]])
        if isinstance(span.content, str) and re.fullmatch(r"-?[\d.]+", span.content):
            return span.content
        return latex(span.content, span.random, inline=True, board=span.board)

    end = 0
    for match in _MARKUP.finditer(words):
        yield Span("words", words[end : match.start()])
        end, kind = match.end(), match.lastgroup
        if kind == "slot":
            if match[kind] not in results:
                raise SymstatError(f"the prose calls for {match[0]}: pass {match[kind]}=..., or write \\{match[0]}")
            yield called(results[match[kind]])
        elif kind == "tex":
            yield Span("tex", _SLOT_IN_TEX.sub(in_tex, match[kind]))
        elif kind == "display":
            yield Span("display", _SLOT_IN_TEX.sub(in_tex, match[kind]).strip())
        elif kind == "literal":
            yield Span("words", match[kind])
        else:
            yield Span("strong", match["strong"]) if kind == "strong" else Span("emphasis", match["emphasis"])
    yield Span("words", words[end:])


def paragraphs(words: str, results: Mapping[str, Any]) -> Iterator[Prose]:
    """Blank lines part paragraphs, and a line that starts with `- ` or `1. ` is an item of a list."""
    for paragraph in re.split(r"\n\s*\n", textwrap.dedent(words).strip()):
        is_numbered = re.search(r"^\s*1\. ", paragraph, re.M)
        lead, *items = re.split(r"^\s*\d+\. " if is_numbered else r"^\s*- ", paragraph, flags=re.M)
        if lead.strip():
            yield Prose((spans(lead, results),))
        if items:
            yield Prose(tuple(spans(item, results) for item in items), "enumerate" if is_numbered else "itemize")
