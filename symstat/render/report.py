"""A whole model as one document."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import sympy as sp

from symstat.core.declaration import Declaration
from symstat.core.errors import SymstatError
from symstat.render.document import Document
from symstat.render.sections import SECTIONS, Request
from symstat.results.derivation import Derivation
from symstat.results.formula import read_formula

# What people call a section, from the verb that gives it.
_ALIASES = {
    "mean": "moments",
    "variance": "moments",
    "survival": "hazard",
    "loglik": "likelihood",
    "score": "likelihood",
    "information": "fisher",
    "sufficient": "sufficiency",
    "complete": "completeness",
    "bias": "assessment",
    "mse": "assessment",
    "efficiency": "assessment",
    "kl": "consistency",
    "test": "tests",
    "interval": "intervals",
    "jeffreys": "priors",
}


def _section_named(word: str) -> str:
    name = word.strip().lower().replace("_", "-")
    if name in ("all", "default") or name in SECTIONS or name in _ALIASES:
        return _ALIASES.get(name, name)
    near = get_close_matches(name, [*SECTIONS, *_ALIASES], 1)
    hint = f" Did you mean {near[0]}?" if near else ""
    raise SymstatError(f"there is no section {word.strip()!r}.{hint} Choose from all, default, {', '.join(SECTIONS)}")


def _chosen(request: Request, only: str | Sequence[str] | None) -> list[str]:
    words = only.split(",") if isinstance(only, str) else only or ()
    named = {_section_named(word) for word in words if word.strip()} or {"default"}
    if request.estimator is not None:
        named.add("estimator")
    elif "estimator" in named:
        raise SymstatError("the section estimator assesses a statistic of yours: give one, with its target")
    if not request.model.params and (needs := [n for n in SECTIONS if n in named and not SECTIONS[n].applies(request)]):
        raise SymstatError(f"the section {needs[0]} does not apply to this model, which has no parameter")
    return [
        name
        for name, section in SECTIONS.items()
        if name in named or (("all" in named or ("default" in named and section.quick)) and section.applies(request))
    ]


def _title(model: Declaration) -> str:
    """`Gamma (by scale)` gives `Gamma model (by scale)`. A name that is already a phrase is left alone."""
    name, bracket, rest = (model.name or "The").partition(" (")
    is_phrase = len(name.split()) > 2 or name.lower().endswith(("model", "regression", "distribution", "law"))
    return name + " model" * (not is_phrase) + bracket + rest


def report(
    model: Declaration,
    only: str | Sequence[str] | None = None,
    estimator: Any = None,
    target: Any = None,
    progress: Callable[[str], Any] | None = None,
) -> Document:
    """`only` names sections, or is `all`. `progress` is told each section's title before it is derived."""

    def read(formula: Any) -> sp.Expr | None:
        return None if formula is None else read_formula(formula, model.names)

    request = Request(model, read(estimator), read(target))
    document = Document(_title(model)).add(model)
    for name in _chosen(request, only):
        section = SECTIONS[name]
        if progress:
            progress(section.title)
        document.subsection(section.title)
        for item in section.derive(request):
            if isinstance(item, str):
                document.prose(item)
            else:
                document.add(item[1], question=item[0])
    return document


def collect(title: str, derivations: Iterable[Derivation]) -> Document:
    """Derivations, each under its own title."""
    document = Document(title)
    for derivation in derivations:
        document.subsection(derivation.title).add(derivation)
    return document
