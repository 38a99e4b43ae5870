"""What plots of results share."""

from pathlib import Path
from typing import TYPE_CHECKING

from symstat.core.errors import SymstatError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def saved(figure: "Figure", path: str | Path | None) -> "Figure":
    if path is not None:
        try:
            figure.savefig(path, dpi=150)
        except (OSError, ValueError) as error:
            raise SymstatError(f"cannot write {path}: {error}") from None
    return figure


def literal(text: str) -> str:
    """Users' text, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")
