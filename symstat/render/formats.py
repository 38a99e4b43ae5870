"""The table of output formats. A new format is a function of `Contents`, and a row here."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from symstat.core.errors import SymstatError
from symstat.core.printing import escape
from symstat.core.printing.escaping import escape_markdown
from symstat.render import plain, tex
from symstat.render.blocks import Contents, Worked


@dataclass(frozen=True)
class Format:
    """`body` and `escape` fill a user's template. `pictures` is the kind of file that its figures go to."""

    write: Callable[[Contents], str]
    suffixes: tuple[str, ...] = ()
    pictures: str | None = None
    body: Callable[[Contents], str] | None = None
    escape: Callable[[str], str] = str


def _module(contents: Contents) -> str:
    from symstat.render.module import as_module

    derivations = [b.derivation for b in contents.blocks if isinstance(b, Worked) and b.derivation is not None]
    return as_module(contents.title, derivations)


FORMATS = {
    "text": Format(plain.text, (".txt",)),
    "latex": Format(tex.article, (".tex", ".pdf"), "pdf", tex.article_body, escape),
    "beamer": Format(tex.beamer, (), "pdf", tex.slides_body, escape),
    "fragment": Format(tex.fragment, (), "pdf"),
    "markdown": Format(plain.markdown, (".md", ".qmd"), "png", plain.markdown_body, escape_markdown),
    "json": Format(plain.data, (".json",)),
    "python": Format(_module, (".py",)),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise SymstatError(f"there is no format {name!r}. The formats are {', '.join(FORMATS)}")
    return FORMATS[name]


def format_of(path: Path) -> str:
    by_suffix = {suffix: name for name, row in FORMATS.items() for suffix in row.suffixes}
    if path.suffix.lower() not in by_suffix:
        raise SymstatError(f"cannot tell a format from {str(path)!r}: end it in {', '.join(by_suffix)}, or name one")
    return by_suffix[path.suffix.lower()]
