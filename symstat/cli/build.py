"""`symstat build`: a lecturer's own notes, with the results that they call for put in."""

from pathlib import Path
from typing import Annotated

import typer

import symstat
from symstat.cli import models
from symstat.cli.progress import progress

_CALLABLE = ("load", "Model", "LinearModel", "Matrix", "any_law", "ols")


def build_command(
    source: Annotated[Path, typer.Argument(help='A .tex or .md file with calls such as << load("gamma").mle() >>.')],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .tex, .md or .pdf file.")
    ] = None,
    budget: models.Budget = None,
) -> None:
    """Put the engine's results into your own notes."""
    from symstat.render.notes import build_notes

    with models.within(budget), progress() as working_on:
        working_on(source.name)
        text = build_notes(source, output, {name: getattr(symstat, name) for name in _CALLABLE})
    if output is None:
        print(text.rstrip("\n"))
