"""`symstat list`: the catalogue."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from symstat.catalog.lookup import Entry, entries, find
from symstat.language.subjects import as_texts
from symstat.linear.named import NAMED

_HEADINGS = {"discrete": "Discrete", "continuous": "Continuous", "multivariate": "Vectors and covariates"}


def list_command(
    word: Annotated[str, typer.Argument(help="Show the declarations of the models that mention this.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Give the declarations as JSON.")] = False,
) -> None:
    """Show the named models."""
    wanted = word.casefold()
    laws = [e for e in entries() if wanted in " ".join((e.key, *e.aliases, e.arguments["name"], e.about)).casefold()]
    linear = {key: named.description for key, named in NAMED.items() if wanted in f"{key} {named.description}"}
    if not laws and not linear:
        laws = [find(word, tuple(NAMED))]
    if as_json:
        found = {e.key: {"aliases": e.aliases, "about": e.about, **e.arguments} for e in laws}
        print(
            json.dumps(found | {key: {"about": about} for key, about in linear.items()}, indent=2, ensure_ascii=False)
        )
        return
    width = max(map(len, [*(entry.key for entry in laws), *linear]))
    groups = {
        heading: [line for e in laws if e.group == group for line in _lines(e, width, declared=bool(word))]
        for group, heading in _HEADINGS.items()
    }
    groups["Linear models"] = [f"  {key:{width}}  {about}" for key, about in linear.items()]
    print("\n\n".join("\n".join((heading, *lines)) for heading, lines in groups.items() if lines))
    if not word:
        print("\n`symstat list NAME` shows a density, and `symstat derive NAME` works it through.")


def _lines(entry: Entry, width: int, declared: bool) -> Iterator[str]:
    also = f" (also {', '.join(entry.aliases)})" if entry.aliases else ""
    yield f"  {entry.key:{width}}  {entry.about}{also}"
    if declared:
        for key, value in entry.arguments.items():
            if key != "name":
                yield f"  {'':{width}}    {key}: {_written(value)}"


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{formula} for {where}" for where, formula in value.items())
    return "; ".join(as_texts(value, "a declaration"))
