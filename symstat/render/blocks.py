"""What a document is made of. Each format writes these four kinds of block."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from symstat.core.notation import Math
from symstat.core.printing import PLAIN, Board
from symstat.core.step import Step
from symstat.results.derivation import Derivation


@dataclass(frozen=True)
class Heading:
    title: str
    level: Literal[1, 2]


@dataclass(frozen=True)
class Span:
    """A stretch of prose. `tex` and `display` hold the author's own LaTeX, and `value` what the engine gave."""

    kind: Literal["words", "emphasis", "strong", "tex", "display", "value"]
    content: "str | Math"
    board: Board = PLAIN
    random: bool = False


@dataclass(frozen=True)
class Prose:
    """One paragraph, or a list."""

    items: tuple[tuple[Span, ...], ...]
    kind: Literal["paragraph", "itemize", "enumerate"] = "paragraph"

    def marker(self, position: int) -> str:
        return {"paragraph": "", "itemize": "- ", "enumerate": f"{position + 1}. "}[self.kind]


@dataclass(frozen=True)
class Worked:
    """Steps. In an exercise sheet they are the solution of the `question`, if there is one.

    `premise` is a step that the question has already said.
    """

    steps: tuple[Step, ...]
    board: Board = PLAIN
    question: tuple[Span, ...] | None = None
    derivation: Derivation | None = None
    premise: Step | None = None


@dataclass(frozen=True)
class Figure:
    """A matplotlib figure, saved beside the document under `name`."""

    figure: Any
    caption: tuple[Span, ...]
    name: str

    def image(self, suffix: str) -> bytes:
        buffer = io.BytesIO()
        # With no date inside, the same figure is the same file.
        metadata = {"CreationDate": None} if suffix == "pdf" else None
        self.figure.savefig(buffer, format=suffix, bbox_inches="tight", dpi=150, metadata=metadata)
        return buffer.getvalue()


Block = Heading | Prose | Worked | Figure


@dataclass(frozen=True)
class Contents:
    """What a format is asked to write. `locate` gives the address of a figure's file."""

    title: str
    author: str
    blocks: tuple[Block, ...]
    preamble: str
    locate: Callable[[Figure], str]
