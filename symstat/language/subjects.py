"""Which names a text such as `0 < q < 1 - p` declares. It needs no SymPy, so the catalogue can ask too."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from symstat.core.errors import ParseError
from symstat.language.spelling import FILLERS, GREEK, INFINITIES, KIND_WORDS
from symstat.language.tokens import Token, tokenize

_BREAKS = frozenset({",", ";", "and", "or", "stop"})
_EDGES = _BREAKS | {"<", "<=", ">", ">=", "=", "!=", "in"}
_BARS = frozenset({"|", "|(", "|)"})
_SQUARES = (["^", "2"], ["^", "{", "2", "}"], ["**", "2"])


class Subject(NamedTuple):
    """`squared` is for `sigma^2 > 0`. `alone` says that no other name stands by itself in its clause."""

    name: str
    squared: bool
    alone: bool


def key_of(name: str) -> str:
    """`theta_1`, `theta1` and `θ1` are one name, as are `lambda` and `lambda_`."""
    return "".join(GREEK.get(letter, letter) for letter in name if letter not in "_\\{}")


def as_texts(given: Any, what: str) -> list[str]:
    """One text or several, as a list. SymPy symbols and relations stand for their printed form."""
    if what == "known" and isinstance(given, Mapping):
        return [f"{name} = {value}" for name, value in given.items()]
    items = [] if given is None else given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    for item in items:
        if not isinstance(item, str) and not hasattr(item, "free_symbols"):
            raise ParseError(f"{what} must be text or a list of texts, such as 'theta > 0', and not {item!r:.60}")
    texts = (item if isinstance(item, str) else str(item).replace("lamda", "lambda") for item in items)
    return [text for text in texts if text.strip()]


def subjects_in(text: str, taken: Container[str] = ()) -> Iterator[Subject]:
    """The names that stand by themselves beside a relation or a comma, and whose keys are not taken."""
    for clause in _clauses(tokenize(text)):
        found = list(_standing_alone(clause))
        named = [pair for pair in found if pair[0] not in ("pi", "e")] or found
        for name, squared in named:
            if key_of(name) not in taken:
                yield Subject(name, squared, len(named) == 1)


def _clauses(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each clause, cut after `in` or `=`. The later values of a list are no clause."""
    clause: list[Token] = []
    depth, listing, dotted, ended = 0, False, False, False
    for token in tokens:
        depth += token.nesting
        if token.kind not in _BREAKS or (depth > 0 and token.kind != "stop"):
            clause.append(token)
            continue
        kinds = [t.kind for t in clause]
        stated = _EDGES.intersection(kinds) or any(t.text in KIND_WORDS for t in clause)
        if stated or not listing or ended:
            cut = next((i for i, kind in enumerate(kinds) if kind in ("in", "=")), len(clause))
            yield clause[:cut]
            listing, ended, dotted = "=" in kinds, False, False
        ended = ended or (dotted and "..." not in kinds)
        dotted = dotted or kinds[-1:] == ["..."]
        listing = listing and token.kind == ","
        clause, depth = [], 0


def _standing_alone(clause: list[Token]) -> Iterator[tuple[str, bool]]:
    words = next((i for i, t in enumerate(clause) if i and (t.text in KIND_WORDS or t.text in FILLERS)), len(clause))
    terms: list[list[Token]] = [[]]
    relations = []
    for token in clause[:words]:
        if token.kind in _EDGES:
            relations.append(token.kind[0])
            terms.append([])
        elif token.kind not in _BARS:
            terms[-1].append(token)
    for i, term in enumerate(terms):
        term = term[2:-1] if [t.text for t in term[:2]] == ["abs", "("] else term
        if not term or term[0].kind != "name" or term[0].text in INFINITIES:
            continue
        if len(term) == 1:
            yield term[0].text, False
        elif [t.text for t in term[1:]] in _SQUARES:
            # `sigma^2 > 0` declares the square, and `rho^2 < 1` only bounds it.
            bounded_below = relations[i - 1 : i] == ["<"] if i else False
            yield term[0].text, not relations or bounded_below or relations[i : i + 1] == [">"]
