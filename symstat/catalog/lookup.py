"""From a catalogue name or the path of a model file to the arguments of `Model`."""

import difflib
import os
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from symstat.catalog.files import read_model_file, read_toml
from symstat.core.errors import ModelError
from symstat.language.subjects import as_texts, key_of, subjects_in
from symstat.language.tokens import tokenize

# A folder, and none of the signs of a formula such as x^2/9.
_PATH = re.compile(r"[^*^]*[/\\][^*^]*")


class Entry(NamedTuple):
    """`about` states the parametrisation, and `arguments` are those of `Model`."""

    key: str
    group: str
    aliases: tuple[str, ...]
    about: str
    arguments: dict[str, Any]


@cache
def entries() -> tuple[Entry, ...]:
    """The catalogue, in the order in which it is listed."""
    found = []
    for group in ("discrete", "continuous", "multivariate"):
        for key, table in read_toml(Path(__file__).with_name(f"{group}.toml")).items():
            found.append(Entry(key, group, tuple(table.pop("aliases", ())), table.pop("about"), table))
    return tuple(found)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]|distribution$", "", name.casefold().replace("é", "e"))


def find(name: str, others: tuple[str, ...] = ()) -> Entry:
    """The entry with this name or alias, in any letter case. `others` are further names to suggest."""
    known = {_folded(alias): entry for entry in entries() for alias in (entry.key, *entry.aliases)}
    if _folded(name) in known:
        return known[_folded(name)]
    choices = {_folded(other): other for other in others} | {alias: entry.key for alias, entry in known.items()}
    nearest = dict.fromkeys(choices[match] for match in difflib.get_close_matches(_folded(name), choices, cutoff=0.7))
    advice = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
    if _folded(name.partition("(")[0]) in known or re.fullmatch(r"\w+\(.*,.*\)", name):
        advice = "Give the name alone, and any values as known, such as 'sigma = 1'. "
    elif re.search(r"[*^+=]|^\d", name):
        advice = "A formula goes after --density, or to Model. "
    elif ".toml." in name.lower():
        advice = "A model file's name must end in .toml. "
    raise ModelError(f"there is no model named {name!r:.80}. {advice}`symstat list` shows the catalogue")


def is_file(name: str | os.PathLike) -> bool:
    """Whether this is a path. The form alone decides, so that a stray file never hides a catalogue model."""
    return isinstance(name, os.PathLike) or name.lower().endswith(".toml") or bool(_PATH.fullmatch(name))


def model_arguments(name: str | os.PathLike, known: Any = ()) -> dict[str, Any]:
    """`known` names parameters to treat as known, gives them values (`alpha = 2`), or adds constants (`c > 0`)."""
    if not isinstance(name, str | os.PathLike):
        raise ModelError(f"expected the name of a model or the path of a .toml file, and got {name!r:.60}")
    arguments = read_model_file(Path(name)) if is_file(name) else dict(find(str(name)).arguments)
    own, extra = as_texts(arguments.get("known"), "known"), as_texts(known, "known")
    _check_known(extra, [*as_texts(arguments.get("params"), "params"), *own])
    return arguments | {"known": [*own, *extra]}


def _check_known(texts: list[str], declared: list[str]) -> None:
    """A bare name that the model lacks is a slip, and would quietly leave the parameter unknown."""
    if not texts:
        return
    subjects = [subject for text in declared for subject in subjects_in(text)]
    keys = {key_of(subject.name + ending) for subject in subjects for ending in ("", "2" * subject.squared)}
    for text in texts:
        if {token.kind for token in tokenize(text)} & {"<", "<=", ">", ">=", "in"} or "..." in text or "real" in text:
            continue
        for subject in subjects_in(text, keys):
            names = ", ".join(dict.fromkeys(s.name + "^2" * s.squared for s in subjects))
            raise ModelError(
                f"the model has no parameter {subject.name!r}: it has {names}. "
                f"To add a constant, give its range, as in '{subject.name} > 0' or '{subject.name} real'"
            )
