"""Notes: an author's prose and the engine's results, gathered once and written in any format."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from symstat.core.errors import SymstatError
from symstat.core.notation import Table, random_variable
from symstat.core.printing import PLAIN
from symstat.core.step import say
from symstat.render.blocks import Block, Contents, Figure, Heading, Prose, Span, Worked
from symstat.render.formats import format_named, format_of
from symstat.render.output import read_text, write_atomically
from symstat.render.prose import as_math, called, paragraphs, spans
from symstat.render.worked import outcome, worked
from symstat.results.derivation import Derivation
from symstat.results.views import qualified


class Document:
    """Each method that adds something returns the document, so calls can be chained."""

    def __init__(self, title: str = "", author: str = "") -> None:
        self.title, self.author = title, author
        self.blocks: list[Block] = []

    def _with(self, *blocks: Block) -> "Document":
        self.blocks += blocks
        return self

    def section(self, title: str) -> "Document":
        return self._with(Heading(title, 1))

    def subsection(self, title: str) -> "Document":
        """On slides, this starts a frame."""
        return self._with(Heading(title, 2))

    def prose(self, words: str, /, **results: Any) -> "Document":
        """Your own words, with $LaTeX$, *emphasis*, **bold** and lists. `{name}` calls in the result of that name."""
        return self._with(*paragraphs(words, results))

    def add(
        self, *items: Any, question: str | None = None, brief: bool = False, recalling: Sequence[Derivation] = ()
    ) -> "Document":
        """Models, derivations with their steps, fits, regressions or other documents.

        Steps are left out that the section has shown already, or that belong to a derivation in `recalling`.
        `question` is what an exercise sheet asks.
        """
        for item in items:
            if isinstance(item, Document):
                self.blocks += item.blocks
            else:
                self.blocks.append(worked(item, self.blocks, question, brief, recalling))
        return self

    def result(self, *results: Any) -> "Document":
        """Display results without their arguments: derivations, expressions, matrices or numbers."""
        return self._with(outcome(results))

    def table(self, rows: Iterable[Sequence[Any]], header: Sequence[Any] = ()) -> "Document":
        """A cell is text, a number, an expression, or a derivation, which stands for its value."""

        def cells(row: Sequence[Any]) -> tuple:
            return tuple(_cell(cell) if isinstance(cell, Derivation) else as_math(cell) for cell in row)

        return self._with(Worked((say("", Table(cells(header), tuple(map(cells, rows)))),), PLAIN))

    def figure(self, figure: Any, caption: str = "", /, name: str | None = None, **results: Any) -> "Document":
        """A matplotlib figure. The caption is prose, and `name` names the figure's file."""
        figure = getattr(figure, "figure", figure)
        if not hasattr(figure, "savefig"):
            raise SymstatError(f"a figure is a matplotlib Figure or Axes, not a {type(figure).__name__}")
        return self._with(Figure(figure, spans(caption, results), _file_name(name or "figure")))

    def render(
        self,
        format: str = "text",
        *,
        brief: bool = False,
        exercises: bool = False,
        solutions: bool = True,
        preamble: str | Path | None = None,
        template: str | Path | None = None,
        locate: Callable[[Figure], str] = lambda figure: f"figures/{figure.name}",
    ) -> str:
        """The whole document as a string. `preamble` and `template` are files."""
        row = format_named(format)
        if (preamble or template) and row.body is None:
            raise SymstatError(f"the format {format} takes no preamble or template")
        blocks: Iterable[Block] = _numbered(self.blocks)
        if brief:
            blocks = map(_shortened, blocks)
        if exercises or not solutions:
            blocks = _as_exercises(blocks, solutions)
        contents = Contents(self.title, self.author, tuple(blocks), read_text(preamble) if preamble else "", locate)
        if template is None:
            return row.write(contents)
        from symstat.render.notes import fill_template

        return fill_template(Path(template), contents, row)

    def save(self, path: str | Path, format: str | None = None, *, engine: str = "pdflatex", **options: Any) -> None:
        """Write a file, in the format that its suffix names unless one is given. Figures go to a folder beside it."""
        path = Path(path)
        format = format or format_of(path)
        is_pdf = path.suffix.lower() == ".pdf"
        if is_pdf and format not in ("latex", "beamer"):
            raise SymstatError(f"a PDF is made from the format latex or beamer, not {format}")
        suffix, folder = format_named(format).pictures, _file_name(path.stem) + "-figures"
        files: dict[str, bytes] = {}

        def locate(figure: Figure) -> str:
            address = f"{folder}/{figure.name}.{suffix}"
            files[address] = figure.image(str(suffix))
            return address

        source = self.render(format, locate=locate, **options)
        if is_pdf:
            from symstat.render.pdf import typeset

            own = options.get("template") or options.get("preamble")
            write_atomically(path, typeset(source, files, engine, Path(own).parent if own else None).pdf)
            return
        write_atomically(path, source)
        for address, image in files.items():
            write_atomically(path.parent / address, image, make_folder=True)

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        def embedded(figure: Figure) -> str:
            return "data:image/png;base64," + base64.b64encode(figure.image("png")).decode()

        return self.render("markdown", locate=embedded)


def _cell(d: Derivation) -> Any:
    if d.value is None:
        return "none" if d.status == "nonexistent" else d.status
    span = called(d, labelled=False)
    if isinstance(span.content, str):
        return span.content
    return random_variable(qualified(span.content, d)) if span.random else qualified(span.content, d)


def _file_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "notes"


def _numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    """Give each figure a file of its own."""
    count = 0
    for block in blocks:
        count += isinstance(block, Figure)
        yield replace(block, name=f"{count}-{block.name}") if isinstance(block, Figure) else block


def _shortened(block: Block) -> Block:
    return replace(block, steps=tuple(s for s in block.steps if not s.detail)) if isinstance(block, Worked) else block


def _as_exercises(blocks: Iterable[Block], solutions: bool) -> Iterator[Block]:
    count = 0
    for block in blocks:
        if not isinstance(block, Worked) or block.question is None:
            yield block
            continue
        count += 1
        yield Prose(((Span("strong", f"Exercise {count}."), Span("words", " "), *block.question),))
        if solutions:
            yield Prose(((Span("emphasis", "Solution."),),))
            yield replace(block, steps=tuple(step for step in block.steps if step != block.premise))
