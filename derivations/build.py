"""Rebuild every generated file in this folder, or those named: `python derivations/build.py course-a.tex`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import catalogue
import course_a
import course_b

import symstat as ss

HERE = Path(__file__).parent
EXAMPLES = ("gamma", "normal", "uniform", "poisson", "weibull")


def _example(name: str) -> ss.Document:
    return ss.load(name).report()


def _regression() -> ss.Document:
    notes = ss.Document("Simple linear regression")
    for result in ss.LinearModel("simple-regression").sections():
        notes.subsection(result.title).add(result)
    return notes


# Each file, with its format and the function that gathers it.
OUTPUTS: dict[str, tuple[str, Callable[[], ss.Document]]] = {
    **{f"models/{name}.tex": ("latex", partial(_example, name)) for name in EXAMPLES},
    "models/gamma.md": ("markdown", partial(_example, "gamma")),
    "models/simple-regression.tex": ("latex", _regression),
    "course-a.tex": ("latex", course_a.course),
    "course-b.tex": ("beamer", course_b.course),
    "catalogue.md": ("markdown", catalogue.table),
}


def build(name: str, folder: Path = HERE) -> None:
    format, gather = OUTPUTS[name]
    (folder / name).parent.mkdir(exist_ok=True)
    # A slow machine must write the same notes as a fast one.
    with ss.budget(120):
        gather().save(folder / name, format)


if __name__ == "__main__":
    for output in sys.argv[1:] or OUTPUTS:
        print(output)
        build(output)
