"""A document as text for a terminal, as Markdown, or as JSON."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

from symstat.core.printing.escaping import escape_markdown, portable
from symstat.core.printing.steps import COLUMNS, steps_json, steps_markdown, steps_text
from symstat.core.printing.tables import columns_taken, inline_markdown, inline_text
from symstat.render.blocks import Block, Contents, Figure, Heading, Prose, Span, Worked
from symstat.results.views import as_json

_MARKUP = {"emphasis": "*%s*", "strong": "**%s**", "tex": "$%s$", "display": "\n\n$$\n%s\n$$\n\n"}


def _words(spans: Sequence[Span]) -> str:
    return "".join(inline_text(span.content, span.board, span.random) for span in spans)


def _underlined(title: str, rule: str) -> str:
    return f"{title}\n{rule * columns_taken(title)}"


def _text_block(block: Block) -> str:
    match block:
        case Heading(title, level):
            return _underlined(title, "━" if level == 1 else "─")
        case Worked(steps, board):
            return steps_text(steps, board)
        case Figure(_, caption, name):
            return textwrap.fill(f"[Figure: {_words(caption) or name}]", COLUMNS)
    marked = ((block.marker(i), _words(item)) for i, item in enumerate(block.items))
    return "\n".join(textwrap.fill(mark + words, COLUMNS, subsequent_indent=" " * len(mark)) for mark, words in marked)


def text(contents: Contents) -> str:
    whole = _underlined(contents.title, "═") + "\n" if contents.title else ""
    whole += contents.author and contents.author + "\n"
    for last, block in zip((None, *contents.blocks), contents.blocks, strict=False):
        runs_on = isinstance(last, Heading) or not whole
        whole += "\n" * (not runs_on) + _text_block(block) + "\n"
    return whole


def _marked(spans: Sequence[Span]) -> str:
    strings = []
    for span in spans:
        own_tex = span.kind in ("tex", "display")
        string = portable(str(span.content)) if own_tex else inline_markdown(span.content, span.board, span.random)
        strings.append(_MARKUP.get(span.kind, "%s") % string)
    return "".join(strings).strip()


def _markdown_block(block: Block, contents: Contents) -> str:
    match block:
        case Heading(title, level):
            has_sections = any(isinstance(other, Heading) and other.level == 1 for other in contents.blocks)
            return f"{'#' * (level + has_sections)} {escape_markdown(title)}"
        case Worked(steps, board):
            return steps_markdown(steps, board)
        case Figure(_, caption):
            return f"![]({contents.locate(block)})\n\n{_marked(caption)}".strip()
    return "\n".join(block.marker(i) + _marked(item) for i, item in enumerate(block.items))


def markdown_body(contents: Contents) -> str:
    return "\n\n".join(_markdown_block(block, contents) for block in contents.blocks)


def markdown(contents: Contents) -> str:
    title = contents.title and "# " + escape_markdown(contents.title)
    parts = contents.preamble.strip(), title, escape_markdown(contents.author), markdown_body(contents)
    return "\n\n".join(filter(None, parts)) + "\n"


def _json_block(block: Block) -> dict[str, Any]:
    match block:
        case Heading(title, level):
            return {"kind": "heading", "title": title, "level": level}
        case Worked(steps, board, _, None):
            return {"kind": "steps", "steps": steps_json(steps, board)}
        case Worked(derivation=derivation) if derivation is not None:
            return {"kind": "derivation", **as_json(derivation)}
        case Figure(_, caption, name):
            return {"kind": "figure", "name": name, "caption": _words(caption)}
    assert isinstance(block, Prose)
    return {"kind": "prose", "text": "\n".join(map(_words, block.items))}


def data(contents: Contents) -> str:
    whole = {"title": contents.title, "blocks": [_json_block(block) for block in contents.blocks]}
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
