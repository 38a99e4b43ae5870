"""`symstat derive`: a whole model, worked through."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import symstat
from symstat.catalog.lookup import find, is_file
from symstat.cli import models
from symstat.cli.progress import progress
from symstat.core.errors import SymstatError
from symstat.linear.named import NAMED, is_linear

if TYPE_CHECKING:
    from symstat.render.document import Document

_SHORT_FORMATS = {"py": "python", "md": "markdown", "tex": "latex", "txt": "text", "slides": "beamer"}


@models.declares_a_model
def derive_command(
    name: models.Name = None,
    *,
    declaring: models.Declaring,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SECTIONS", help="Just these sections, as in mle,fisher; or all.")
    ] = None,
    estimator: Annotated[
        str | None, typer.Option(metavar="FORMULA", help="A statistic of your own to assess: '1/mean(x)'.")
    ] = None,
    target: models.Target = None,
    events: Annotated[
        list[str] | None, typer.Option("--probability", metavar="EVENT", help="Find the chance of this: 'X > 2'.")
    ] = None,
    functions: Annotated[
        list[str] | None, typer.Option("--expect", metavar="FORMULA", help="Find the mean of this: 'log(X)'.")
    ] = None,
    budget: models.Budget = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a .txt .tex .pdf .md .qmd .json or .py file."),
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option("--format", metavar="FORMAT", help="text, latex, beamer, fragment, markdown, json or py."),
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Leave out routine algebra.")] = False,
    exercises: Annotated[bool, typer.Option("--exercises", help="Set each result as a question.")] = False,
    no_solutions: Annotated[bool, typer.Option("--no-solutions", help="Set the questions alone.")] = False,
    preamble: Annotated[Path | None, typer.Option(metavar="FILE", help="LaTeX to add to the preamble.")] = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="A document to put the notes in.")] = None,
    engine: Annotated[str, typer.Option(metavar="PROGRAM", help="The TeX engine for a PDF.")] = "pdflatex",
) -> None:
    """Derive a model's moments, estimators, information and more.

    MODEL may also be a linear model, by name or as a formula such as "y ~ x".
    """
    from symstat.render.formats import format_named, format_of

    # A mistake in the output's name is reported before the work, and not after it.
    chosen = (
        _SHORT_FORMATS.get(output_format, output_format) if output_format else format_of(output) if output else "text"
    )
    format_named(chosen)
    _check_output(output, [name, preamble, template])
    if name and (spelled := "-".join(name.lower().replace("_", " ").split())) in NAMED:
        name = spelled
    sections = [word for text in only or () for word in text.replace(",", " ").split()] or None
    options: dict[str, Any] = {"brief": brief, "exercises": exercises, "solutions": not no_solutions}
    options |= {"preamble": preamble, "template": template}
    with models.within(budget), progress() as working_on:
        if name is not None and not name.lower().endswith(".toml") and is_linear(name):
            if declaring or estimator or target or events or functions:
                raise SymstatError(f"{name} is a linear model, which takes no density, constants or estimator")
            document = _linear_report(name, sections, working_on)
        else:
            if name is not None and not is_file(name):
                find(name, tuple(NAMED))
            working_on("the density")
            model = declaring.model(name)
            asked = [*map(model.probability, events or ()), *map(model.expect, functions or ())]
            if asked and not (sections or estimator or target):
                document = symstat.Document(model.declaration.name or "The model").add(model)
            else:
                document = model.report(only=sections, estimator=estimator, target=target, progress=working_on)
            for derivation in asked:
                document.subsection(derivation.title).add(derivation)
        if output is not None:
            working_on(output.name)
            document.save(output, chosen, engine=engine, **options)
            return
        text = document.render(chosen, **options)
    print(text.rstrip("\n"))


def _check_output(output: Path | None, inputs: list[Any]) -> None:
    if output is None:
        return
    if not output.absolute().parent.is_dir():
        raise SymstatError(f"cannot write {output}: there is no folder {output.parent}")
    if any(given and Path(given).resolve() == output.resolve() for given in inputs):
        raise SymstatError(f"{output} is also an input, and would be overwritten: choose another name")


def _linear_report(name: str, sections: list[str] | None, working_on: Callable[[str], None]) -> "Document":
    from symstat.linear.model import LinearModel
    from symstat.render.report import collect

    working_on(name)
    model = LinearModel(name)
    return collect(model.title, model.sections(sections))
